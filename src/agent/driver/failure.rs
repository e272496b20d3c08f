//! The driver's errors, which callers match on in order to add their own advice.

use std::time::Duration;

use serde::Deserialize;

use crate::model::locator::Doubt;
use crate::record::browser::cdp::CallError;

/// The guard begins each of its explanations with this.
const GUARD_PREFIX: &str = "webwitness";

/// Something that the driver could not do. Each message is a whole sentence, so that advice can follow it.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("Cannot start a run.")]
    NoRun,
    #[error("No page is open.")]
    NoPage,
    #[error("The browser crashed or was closed.")]
    BrowserGone,
    #[error("The tab crashed.")]
    TabCrashed,
    #[error("The tab is closed.")]
    TabClosed,
    #[error("There is no tab {0}.")]
    NoSuchTab(u32),
    #[error("{0} tabs are open, which is the limit (max_tabs).")]
    TabLimit(usize),
    #[error("The tab did not open.")]
    TabNotOpened,
    #[error("The tab did not close.")]
    TabNotClosed,
    /// The site did not answer a navigation within this many seconds.
    #[error("The site did not answer within {0} s. Check that its server runs.")]
    SiteSilent(u64),
    #[error("The page did not load. Check the address.")]
    NotLoaded(#[source] PageText),
    #[error("A dialog is open.")]
    DialogOpen(#[source] PageText),
    #[error("The chosen frame is gone.")]
    ChosenFrameGone,
    #[error("The element's frame is gone.")]
    FrameGone,
    /// Nothing matches this selector. It is worth trying again, since the element may yet appear.
    #[error("No element matches the selector {0:?}.")]
    NoMatch(String),
    /// A rerun cannot identify with certainty the element that a recorded step acted on. It may yet appear.
    #[error("{doubt}")]
    Uncertain {
        doubt: Doubt,
        /// A description of the recorded element.
        sought: String,
        /// Descriptions of the most similar elements on the page.
        nearest: Vec<String>,
    },
    #[error("The ref @e{0} is stale: its element is no longer in the page.")]
    StaleRef(u32),
    #[error("The ref @e{0} is unknown.")]
    UnknownRef(u32),
    #[error("The ref @e{number} belongs to tab {tab}.")]
    RefInOtherTab { number: u32, tab: u32 },
    /// The action does not apply to the element, as with filling a button, and waiting would not help.
    #[error("Nothing was done.")]
    Unfit(#[source] PageText),
    /// The element was hidden, covered, disabled or moving for as long as it was waited for.
    #[error("Nothing was done: it stayed so for {} s.", waited.as_secs_f32())]
    Obstructed {
        waited: Duration,
        #[source]
        obstacle: PageText,
    },
    #[error("The element is not visible, so there is nothing to show.")]
    Invisible,
    #[error("The element lies outside the page.")]
    OutsidePage,
    #[error("Only Control, Shift, Alt and Meta can be held.")]
    NotAModifier,
    #[error("The script threw.")]
    Threw(#[source] PageText),
    #[error("The script did not end within {0} s, and was stopped.")]
    ScriptStopped(u64),
}

/// An error's detail that includes text from the page. It is untrusted, and must never be presented as webwitness's own
/// words.
#[derive(Debug, Deserialize, thiserror::Error)]
#[error("{0}")]
pub(crate) struct PageText(pub(super) String);

/// Which side rejected a CDP command.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Refusal {
    /// The guard blocked the command, and would block it again.
    ByGuard,
    /// The browser could not carry the command out, most often because the document was replaced meanwhile.
    ByBrowser,
}

impl Refusal {
    /// Classifies an error, or returns `None` if it is not a refused CDP command.
    ///
    /// The relay passes on the guard's refusals as ordinary CDP errors, with the same code as Chromium's. Only the
    /// message tells them apart, and this is the one place that reads it.
    pub(crate) fn of(error: &anyhow::Error) -> Option<Self> {
        let Some(CallError::Refused(message)) = error.downcast_ref() else {
            return None;
        };
        if message.starts_with(GUARD_PREFIX) {
            Some(Self::ByGuard)
        } else {
            Some(Self::ByBrowser)
        }
    }
}

/// Whether a search failed only because there is no such element.
pub(crate) fn is_absence(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(Failure::NoMatch(_) | Failure::StaleRef(_)))
}
