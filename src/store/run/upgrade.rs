//! Handles the differences in runs recorded by earlier releases, so that no other code has to guess a run's age.
//!
//! Every release writes format 1 and only adds optional fields, so a run's age shows only in what it lacks. This module
//! derives what it can of the missing fields, and states the rest as omissions. It never changes a run's files.
//!
//! - Steps' inputs are derived from their labels and DOM files by [`fill_in_inputs`]. That is slow, so it is done only
//!   for a reader that asks for inputs.
//! - Readings of the page's clock are estimated by [`StepClock`]. They are not put into the steps, where `show` would
//!   print them as if they had been recorded.
//! - [`Omissions`] and [`omits_flashes`] say what was not recorded.

mod inputs;

use crate::model::run::{Manifest, Step};

/// How far each action moved the page's clock, in the releases that recorded no readings of it.
const CLOCK_ADVANCE_PER_ACTION_MS: i64 = 1000;

/// The things that a run's recorder did not record. Finding none of them in the run does not mean that there were none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Omissions {
    /// No step has a stored input, the description of its action and its element's locator from which it can be
    /// repeated.
    pub(crate) step_inputs: bool,
    /// No step says which browser context its tab was in, or what the tab emulated.
    pub(crate) tab_setups: bool,
    /// The logs have no lines for the requests that a client sent or aborted by itself, or for the command's writes.
    pub(crate) client_requests: bool,
}

/// Gives the time on the page's frozen clock after a step, estimating it if the step did not record it.
#[derive(Clone, Copy)]
pub(crate) struct StepClock {
    /// The time at which the pages' clock started, in ms since the epoch, if the manifest records it.
    start: Option<i64>,
}

impl Omissions {
    pub(super) fn of(manifest: &Manifest) -> Self {
        // The release that began to record inputs and set-ups also began to write `display_flags`.
        let is_before_inputs = manifest.display_flags.is_none();
        Self {
            step_inputs: is_before_inputs,
            tab_setups: is_before_inputs,
            client_requests: !manifest.hears_clients,
        }
    }
}

impl StepClock {
    pub(crate) fn of(manifest: &Manifest) -> Self {
        let start = manifest.freeze.as_ref().and_then(|freeze| freeze.clock);
        Self { start }
    }

    /// Returns the step's own reading, or else an estimate. `actions_so_far` includes the step, if that is an action.
    pub(crate) fn after(self, step: &Step, actions_so_far: i64) -> Option<i64> {
        if step.clock.is_some() {
            return step.clock;
        }
        let advance = CLOCK_ADVANCE_PER_ACTION_MS * actions_so_far;
        Some(self.start?.saturating_add(advance))
    }
}

/// Whether the run was recorded by a release that did not record flashes (content that appears only briefly). The
/// manifest does not say, but flashes and layouts were added in the same release, so this looks for a layout.
pub(crate) fn omits_flashes(steps: &[Step]) -> bool {
    let mut captures = steps.iter().filter_map(|step| step.after.as_ref());
    !captures.any(|capture| capture.layout.is_some())
}

/// Derives the inputs of a run's steps, if its recorder stored none. `read_file` reads a file of the run by its path.
pub(super) fn fill_in_inputs(manifest: &Manifest, steps: &mut [Step], read_file: impl Fn(&str) -> Option<Vec<u8>>) {
    if Omissions::of(manifest).step_inputs {
        inputs::derive_all(steps, &read_file);
    }
}
