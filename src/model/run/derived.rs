//! The dates and random numbers that a page used. A diff needs them to ignore text that differs only because of the
//! clock or the random seed.

use serde::{Deserialize, Serialize};

/// The most dates that a step stores, and also the most random numbers.
const MAX_PER_STEP: usize = 512;
/// A date whose formatted text is longer than this is not stored.
const MAX_TEXT_BYTES: usize = 200;

/// The dates and random numbers of one step.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Derived {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) dates: Vec<HandledDate>,
    /// The results of `Math.random`, in order, each multiplied by 2^53 to make it an integer.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) draws: Vec<u64>,
    /// How many minutes the page's time zone is ahead of UTC.
    #[serde(skip_serializing_if = "is_zero")]
    pub(crate) utc_offset: i16,
}

/// A date that the page constructed, read parts of, or formatted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct HandledDate {
    /// The date itself, in ms since the epoch.
    pub(crate) at: i64,
    /// How many minutes ahead of UTC the page's time zone is at that date.
    #[serde(skip_serializing_if = "is_zero")]
    pub(crate) utc_offset: i16,
    /// The text that the browser formatted it as.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) text: Option<String>,
    /// Identifies the format: texts formatted with the same locale and options have the same number.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) format: Option<u32>,
    /// For a relative text such as "3 days ago", this is the length of its unit in ms.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) unit: Option<u64>,
}

impl Derived {
    pub(crate) fn is_empty(&self) -> bool {
        self.dates.is_empty() && self.draws.is_empty() && self.utc_offset == 0
    }

    /// Appends a page's latest report, dropping whatever exceeds the limits.
    pub(crate) fn add(&mut self, more: Self) {
        let is_short = |date: &HandledDate| date.text.as_ref().is_none_or(|text| text.len() <= MAX_TEXT_BYTES);
        let room_for_dates = MAX_PER_STEP - self.dates.len();
        self.dates
            .extend(more.dates.into_iter().filter(is_short).take(room_for_dates));
        let room_for_draws = MAX_PER_STEP - self.draws.len();
        self.draws.extend(more.draws.into_iter().take(room_for_draws));
        self.utc_offset = more.utc_offset;
    }
}

#[expect(clippy::trivially_copy_pass_by_ref, reason = "serde passes a reference")]
fn is_zero(minutes: &i16) -> bool {
    *minutes == 0
}
