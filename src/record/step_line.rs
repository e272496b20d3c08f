//! Stores a step's captures, and writes its line in `steps.jsonl`.

use std::sync::Arc;

use super::capture::{CaptureResult, Captured, PendingCapture};
use super::recording::Recording;
use super::steps::{Ending, Intent};
use crate::model::run::{Awaited, Capture, CaptureFailure, EarlierState, Gap, Loss, Step, StepAction, edit_label};
use crate::store::run::slug;
use crate::system::terminal::shortened;

const MAX_LABEL_CHARS: usize = 300;

/// A step that is ready to be written.
pub(super) struct StepLine {
    pub(super) intent: Intent,
    pub(super) captures: StepCaptures,
    /// It is `None` while the step is open, and its line provisional.
    pub(super) ending: Option<Ending>,
    /// How often the step has been written before.
    pub(super) earlier_saves: u32,
    /// The fields that need no capture.
    pub(super) partial: Step,
}

/// A step's captures, or why they are missing.
pub(super) struct StepCaptures {
    before: CaptureResult,
    /// The states in which the page settled before its last, with no two equal ones in a row.
    earlier: Vec<Arc<Captured>>,
    after: CaptureResult,
    /// When the page was first seen in its last state.
    after_since: Option<u64>,
    /// Whether `after` is an earlier capture, because the tab closed before its last state could be captured.
    has_tab_closed: bool,
}

/// Stores the captures of one step, and collects what is missing from them.
struct Storing<'a> {
    recording: &'a Recording,
    /// How the names of the step's files begin, as in `003-click-apply`.
    stem: String,
    /// What follows a capture's role in its names, to keep them apart from those of an earlier save.
    suffix: String,
    losses: Vec<Loss>,
}

impl StepCaptures {
    /// Waits for the captures. Where the tab closed too soon for one, the last that was taken stands in for it. That
    /// may be `previous`, from an earlier step.
    pub(super) async fn when_ready(
        previous: Option<Arc<Captured>>,
        before: &PendingCapture,
        states: &[PendingCapture],
        after: &PendingCapture,
    ) -> Self {
        let before = or_if_closed(before.result().await, previous.as_ref());
        let mut earlier = Vec::new();
        for state in states {
            earlier.extend(state.result().await.ok().filter(|state| !state.was_cut_short()));
        }
        earlier.dedup_by_key(|state| state.fingerprint());
        let after = after.result().await;
        let has_tab_closed = matches!(after, Err(CaptureFailure::TabClosed));
        let after = or_if_closed(after, earlier.last().or(before.as_ref().ok()));
        let after_since = after.as_ref().ok().map(|last| {
            let first_sight = earlier.pop_if(|state| state.fingerprint() == last.fingerprint());
            first_sight.as_ref().unwrap_or(last).since
        });
        Self {
            before,
            earlier,
            after,
            after_since,
            has_tab_closed,
        }
    }

    pub(super) fn last(&self) -> Option<Arc<Captured>> {
        self.after.clone().ok()
    }
}

fn or_if_closed(result: CaptureResult, stand_in: Option<&Arc<Captured>>) -> CaptureResult {
    match (result, stand_in) {
        (Err(CaptureFailure::TabClosed), Some(stand_in)) => Ok(stand_in.clone()),
        (result, _) => result,
    }
}

impl StepLine {
    /// Returns the step if it has ended. Does blocking file I/O.
    pub(super) fn write(self, recording: &Recording) -> Option<Step> {
        let number = self.partial.step;
        let is_open = self.ending.is_none();
        // A state that was cut short is replaced soon, and its files would be left with no line to name them.
        if is_open && !self.captures.after.as_ref().is_ok_and(|after| !after.was_cut_short()) {
            return None;
        }
        let step = self.stored(recording);
        let fill_in = |provisional: &mut Step| {
            *provisional = Step {
                t: provisional.t,
                test: provisional.test,
                hook: provisional.hook.take(),
                tab: provisional.tab,
                gap: if is_open { Some(Gap::Unfinished) } else { step.gap },
                ..step
            };
        };
        if is_open {
            recording.steps.amend(number, fill_in);
            return None;
        }
        recording.steps.finish(number, fill_in)
    }

    /// Stores the captures, and returns the step with their paths and all that they show.
    fn stored(self, recording: &Recording) -> Step {
        let (intent, captures) = (&self.intent, &self.captures);
        let words = slug(&recording.writer.redactor.text(&intent.file_name_words())).to_lowercase();
        let mut storing = Storing {
            recording,
            stem: format!("{:03}-{words}", self.partial.step),
            suffix: match self.earlier_saves {
                0 => String::new(),
                saves => format!("-{}", saves + 1),
            },
            losses: Vec::new(),
        };
        let mut step = self.partial;
        step.action = intent.action();
        step.before = storing.store(&captures.before, "before", Loss::CaptureBefore);
        step.after = storing.store(&captures.after, "after", Loss::CaptureAfter);
        for (number, state) in (1..).zip(&captures.earlier) {
            let stored = storing.store(&Ok(state.clone()), &format!("state-{number}"), Loss::CaptureAfter);
            step.states.extend(stored.map(|capture| EarlierState {
                t: state.since,
                url: state.url.clone(),
                clock: state.reading.clock,
                capture,
            }));
        }
        step.gap = (!storing.losses.is_empty()).then_some(Gap::Losses(storing.losses));

        step.viewport = captures.before.as_ref().ok().and_then(|before| before.viewport);
        let mut label = intent.label();
        if let Ok(after) = &captures.after {
            let ending = if captures.has_tab_closed {
                Some(Ending::TabClosed)
            } else {
                self.ending
            };
            describe_last_state(&mut step, after, ending);
            // A popup's address is not known until it has loaded.
            if step.action == StepAction::Popup && !step.closed {
                label = format!("popup opens {}", after.url);
            }
        }
        if !step.files.is_empty() {
            label = edit_label(step.files.iter().map(|file| file.path.as_str()));
        }
        if step.action == StepAction::Change || !step.states.is_empty() {
            step.changed_at = captures.after_since;
        }
        step.label = redacted_label(recording, &label);
        step
    }
}

fn describe_last_state(step: &mut Step, after: &Captured, ending: Option<Ending>) {
    step.url.clone_from(&after.url);
    step.clock = after.reading.clock;
    step.derived.utc_offset = after.reading.utc_offset;
    step.viewport = after.viewport;
    match ending {
        Some(Ending::TabClosed) => step.closed = true,
        Some(Ending::DuringNavigation) => step.unsettled = Some(Awaited::Navigation),
        Some(Ending::Usual) | None => {
            step.outlines.last.clone_from(&after.outlines);
            step.idle = after.reading.is_idle;
            if let Some(unsettled) = &after.unsettled {
                step.unsettled = Some(unsettled.awaited.clone());
                step.stalled = !unsettled.was_cut_short;
            }
        }
    }
}

impl Storing<'_> {
    /// Stores a capture in files that are named after its `role`. `whole_loss` builds the step's gap if the capture is
    /// missing entirely.
    fn store(&mut self, result: &CaptureResult, role: &str, whole_loss: fn(CaptureFailure) -> Loss) -> Option<Capture> {
        let stem = format!("{}.{role}{}", self.stem, self.suffix);
        let stored = result.clone().and_then(|captured| {
            if let Some(lost_part) = &captured.gap {
                self.note(Loss::Part(lost_part.clone()));
            }
            let files = &self.recording.capture_files;
            files.store(&captured, &stem).map_err(CaptureFailure::Other)
        });
        stored.map_err(|failure| self.note(whole_loss(failure))).ok()
    }

    /// Several captures may lack the same part, such as one frame, which is noted only once.
    fn note(&mut self, loss: Loss) {
        if !self.losses.contains(&loss) {
            self.losses.push(loss);
        }
    }
}

/// Redacts a label before it shortens it, since the redactor would not recognise half of a secret.
pub(super) fn redacted_label(recording: &Recording, label: &str) -> String {
    shortened(&recording.writer.redactor.text(label), MAX_LABEL_CHARS)
}
