//! Limits how much of the pages' console output is stored in a run.

use crate::model::run::{Message, MessageKind};

/// Errors and other messages each have a budget of this size, so that noisy logging cannot crowd out the errors.
const MAX_BYTES: usize = 32 << 20;
/// The approximate size of a line of `console.jsonl` without its text, stack and location.
const OVERHEAD_BYTES: usize = 150;

/// How many bytes the pages have logged, including those that were not kept.
#[derive(Default)]
pub(super) struct ConsoleBudget {
    error_bytes: usize,
    other_bytes: usize,
}

/// Whether a message fits in its budget.
pub(super) enum Admission {
    Fits,
    /// The first message that does not fit. The caller must record that messages are missing from here on.
    FirstOverLimit,
    OverLimit,
}

impl ConsoleBudget {
    /// Counts a message against the limit, and says whether it is to be kept.
    pub(super) fn admit(&mut self, message: &Message) -> Admission {
        let texts = [Some(&message.text), message.stack.as_ref(), message.location.as_ref()];
        let size = OVERHEAD_BYTES + texts.into_iter().flatten().map(String::len).sum::<usize>();
        let used = if message.is_error() {
            &mut self.error_bytes
        } else {
            &mut self.other_bytes
        };
        let was_within_limit = *used <= MAX_BYTES;
        *used = used.saturating_add(size);
        if *used <= MAX_BYTES {
            Admission::Fits
        } else if was_within_limit {
            Admission::FirstOverLimit
        } else {
            Admission::OverLimit
        }
    }
}

/// Returns the notice that is stored in place of the first message over the budget. It says that later ones are
/// missing.
pub(super) fn gap_in_place_of(message: &Message) -> Message {
    let what = if message.is_error() { "errors" } else { "messages" };
    let limit = MAX_BYTES >> 20;
    let why = format!("later console {what} are missing: the pages logged over the limit of {limit} MiB");
    Message {
        step: message.step,
        tab: message.tab,
        ..Message::ours(MessageKind::Gap, why)
    }
}
