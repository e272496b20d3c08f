//! Decides what a rerun waits for after each step.
//!
//! A run does not record what the original client waited for. A rerun therefore waits for the same texts to appear and
//! disappear as in the recording, for up to about twice as long as they took then.

use std::time::Duration;

use crate::agent::driver::Page;
use crate::agent::rerun::outcomes::{Outcome, TextReader};
use crate::agent::rerun::plan::PlannedStep;
use crate::compare::ShownText;

/// The upper limit of every wait. It matches the usual default timeout of clients such as Playwright.
pub(super) const MAX_TIMEOUT: Duration = Duration::from_secs(30);
/// Added to each timeout, so that a change that was instant in the recording still gets some time.
const TIMEOUT_MARGIN: Duration = Duration::from_millis(700);
/// The longest sleep for a change that affects no text, and so cannot be detected.
const MAX_PAUSE: Duration = Duration::from_secs(3);
/// How many appearing texts are waited for, and how many disappearing ones.
const MAX_AWAITED_TEXTS: usize = 3;

/// The wait for the state in which a recorded step ended. The default waits for nothing.
#[derive(Default)]
pub(super) struct Waits {
    /// The texts that must appear.
    shown: Vec<String>,
    /// The texts that must disappear.
    gone: Vec<String>,
    /// How long the texts are waited for. The rerun then goes on without them.
    timeout: Duration,
    /// How long to sleep afterwards.
    pause: Duration,
}

impl Waits {
    /// Works the wait out from the recorded captures of a step.
    pub(super) fn after(planned: &PlannedStep, reader: &mut TextReader) -> Self {
        let step = &planned.step;
        // If the page never settled, the client did not wait for any of its states, so neither do we.
        if step.unsettled.is_some() && step.states.is_empty() {
            return Self::default();
        }
        let changed_after = Duration::from_millis(step.last_state_reached().saturating_sub(step.t));
        let took = changed_after.max(Duration::from_millis(planned.busy_ms));
        let texts = reader.around(planned);
        let outcome = Outcome::between(&texts.before, &texts.after);
        // Settling covers the action's own effect. A later change that shows no new text can only be slept through.
        let is_detectable = reader.last_change_affects_text(planned);
        Self {
            shown: last_texts(&outcome.appeared),
            gone: last_texts(&outcome.disappeared),
            timeout: (2 * took.min(MAX_TIMEOUT) + TIMEOUT_MARGIN).min(MAX_TIMEOUT),
            pause: if is_detectable {
                Duration::ZERO
            } else {
                changed_after.min(MAX_PAUSE)
            },
        }
    }

    pub(super) async fn wait_in(&self, page: &Page) {
        page.await_texts(&self.shown, &self.gone, self.timeout).await;
        tokio::time::sleep(self.pause).await;
    }
}

/// Takes up to [`MAX_AWAITED_TEXTS`] texts from the end of the page.
fn last_texts(texts: &[&ShownText]) -> Vec<String> {
    let last = texts.iter().rev().take(MAX_AWAITED_TEXTS);
    last.map(|shown| shown.text.clone()).collect()
}
