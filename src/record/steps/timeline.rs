//! A tab's open step, and the progress of its captures.
//!
//! A step stays open until the tab's next action. The page is captured as soon as it has settled, without waiting for
//! the client, and again whenever it changes. The last of these states is the step's `after`, and the next step's
//! `before`.

use std::collections::BTreeMap;
use std::time::Duration;

use super::dom_event::DomEvent;
use super::intent::Intent;
use super::messages::{CaptureId, Ending, Moment, Output, Time};
use crate::model::run::StepAction;
use crate::record::pacing::Taken;

/// How long a capture stays valid if the page reports no change. It cannot report some, such as to a canvas.
const FRESH: Duration = Duration::from_millis(500);
/// The longest pause within a burst of keys, or between a client's focusing or scrolling and the action that follows.
pub(super) const BURST_PAUSE: Duration = Duration::from_secs(2);
/// How long a capture is put off during a burst. The next gesture usually comes sooner, which saves the capture.
const BURST_DELAY: Duration = Duration::from_millis(40);
/// How long a capture is put off while a button is down.
const BUTTON_DOWN_DELAY: Duration = Duration::from_millis(500);
/// How often a page that keeps changing is captured again in one step. Its last state is always captured.
const MAX_RECAPTURES: u32 = 8;

#[derive(Default)]
pub(super) struct Timeline {
    /// The time of the input that is being handled.
    pub(super) now: Time,
    pub(super) open: Option<OpenStep>,
    /// The capture on which the last step ended.
    pub(super) last_after: Option<CaptureId>,
    pub(super) steps_begun: u64,
    /// Whether any step so far was an action.
    pub(super) has_acted: bool,
    /// The page's version, which counts its changes.
    pub(super) page_version: u64,
    pub(super) is_dialog_open: bool,
    /// The newest capture, which may still be under way. It is `None` while the open step's action is being sent.
    newest: Option<CaptureId>,
    /// The newest capture that has been taken.
    last_taken: Option<CaptureId>,
    /// The outputs of the input that is being handled.
    outputs: Vec<Output>,
    captures: BTreeMap<CaptureId, Progress>,
    captures_begun: u64,
}

pub(super) struct OpenStep {
    pub(super) intent: Intent,
    pub(super) before: CaptureId,
    /// Whether the client has paused for so long that its next gesture begins another step.
    pub(super) is_action_complete: bool,
    /// When the states that have been reached so far are to be saved.
    save_at: Option<Time>,
    recaptures: u32,
}

/// The progress of a capture.
#[derive(Default)]
struct Progress {
    /// What the browser delivered, and when.
    taken: Option<(Taken, Time)>,
    is_decoded: bool,
    /// Equal pages have equal fingerprints. A capture that failed has none.
    fingerprint: Option<String>,
}

impl Timeline {
    pub(super) fn emit(&mut self, output: Output) {
        self.outputs.push(output);
    }

    pub(super) fn take_outputs(&mut self) -> Vec<Output> {
        std::mem::take(&mut self.outputs)
    }

    /// Opens a step. A step that is still open ends where this one begins.
    pub(super) fn begin(&mut self, intent: Intent, before: CaptureId) {
        self.end(before, Ending::Usual);
        self.steps_begun += 1;
        self.has_acted |= intent.is_action();
        self.emit(Output::Begin(intent.clone(), before));
        self.newest = None;
        self.last_taken = None;
        self.open = Some(OpenStep::new(intent, before));
    }

    /// Ends the open step, if there is one.
    pub(super) fn end(&mut self, after: CaptureId, ending: Ending) {
        if let Some(open) = self.open.take() {
            self.last_after = Some(after);
            self.newest = Some(after);
            self.last_taken = None;
            self.emit(Output::End(open.intent, after, ending));
        }
    }

    /// Adds a step whose `before` and `after` are the same capture.
    pub(super) fn add_instant_step(&mut self, intent: Intent, page: CaptureId) {
        self.begin(intent, page);
        self.end(page, Ending::Usual);
    }

    /// Adds a `change` step if no step is open, and `current` differs from the page that the last one left.
    pub(super) fn record_any_change(&mut self, current: CaptureId) {
        if self.open.is_none()
            && let Some(last_after) = self.last_after
            && self.are_known_to_differ(last_after, current)
        {
            self.begin(Intent::plain(StepAction::Change, "the page changed"), last_after);
            self.end(current, Ending::Usual);
        }
    }

    /// Notes that the client has added to the open step. The states so far were only part of its action.
    pub(super) fn extend(&mut self, intent: Intent) {
        let Some(open) = &mut self.open else { return };
        *open = OpenStep::new(intent, open.before);
        self.newest = None;
        if self.last_taken.take().is_some() {
            self.emit(Output::ForgetStates);
        }
    }

    /// Notes that the client has turned to something else, so that no gesture continues the open step.
    pub(super) fn complete_action(&mut self) {
        if let Some(open) = &mut self.open {
            open.is_action_complete = true;
        }
    }

    /// Announces that the event's element is the one that the open step acts on.
    pub(super) fn locate(&mut self, event: &DomEvent) {
        let Some(open) = &self.open else { return };
        self.outputs.push(Output::Locate {
            frame: event.frame.clone(),
            rect: event.element.rect,
        });
        self.outputs.push(Output::Relabel(open.intent.clone()));
    }

    pub(super) fn is_button_down(&self) -> bool {
        self.open.as_ref().is_some_and(|open| open.intent.is_button_down())
    }

    /// The newest capture of the open step's states, which may still be under way.
    pub(super) fn open_state(&self) -> Option<CaptureId> {
        self.open.as_ref().and(self.newest)
    }

    /// The newest capture of the page that no later action can have affected.
    pub(super) fn last_known_state(&self) -> Option<CaptureId> {
        let at_last_boundary = self.open.as_ref().map(|open| open.before).or(self.last_after);
        self.last_taken.or(at_last_boundary)
    }

    /// Starts to capture the state that the open step's action leads to.
    pub(super) fn capture_after_action(&mut self) {
        let Some(open) = &self.open else { return };
        if self.is_dialog_open {
            return;
        }
        let delay = if open.intent.is_button_down() {
            BUTTON_DOWN_DELAY
        } else if open.intent.is_burst() {
            BURST_DELAY
        } else {
            Duration::ZERO
        };
        self.capture_state(Moment::Settled(delay));
    }

    /// Returns a capture of the page as it is, and starts one only if the page may have changed since the last.
    pub(super) fn present_state(&mut self, moment: Moment) -> CaptureId {
        match self.newest {
            Some(newest) if !self.is_taken(newest) || self.is_fresh(newest) => newest,
            _ => self.capture_state(moment),
        }
    }

    /// Like [`Self::present_state`], but trusts a capture of any age if the page has reported no change.
    pub(super) fn reported_state(&mut self) -> CaptureId {
        match self.newest {
            Some(newest) if self.is_unchanged_since(newest) => newest,
            _ => self.present_state(Moment::Now),
        }
    }

    /// Abandons the capture that is under way, since nothing can be captured while a dialog is open.
    pub(super) fn dialog_opened(&mut self) {
        self.is_dialog_open = true;
        self.newest = None;
    }

    /// Saves the open step's states when that is due.
    pub(super) fn save_if_due(&mut self) {
        if let Some(open) = &mut self.open
            && open.save_at.take_if(|time| *time <= self.now).is_some()
        {
            open.is_action_complete = true;
            self.outputs.push(Output::Save(open.intent.clone()));
        }
    }

    /// Captures the open step's page again if it has changed.
    pub(super) fn follow_changes(&mut self) {
        let is_outdated = self.newest.and_then(|newest| self.taken(newest)).is_some_and(|taken| {
            // A capture that was cut short for a client's script or screenshot is followed by a settled one.
            taken.version != self.page_version || taken.was_cut_short
        });
        let Some(open) = &mut self.open else { return };
        if is_outdated && open.recaptures < MAX_RECAPTURES {
            open.recaptures += 1;
            let delay = BURST_DELAY * open.recaptures;
            self.capture_state(Moment::Settled(delay));
        }
    }

    /// When the open step is due to be saved.
    pub(super) fn next_tick(&self) -> Option<Time> {
        self.open.as_ref()?.save_at
    }

    /// Starts a capture of this tab's page, which becomes its newest state.
    pub(super) fn capture_state(&mut self, moment: Moment) -> CaptureId {
        let capture = self.capture(moment);
        self.newest = Some(capture);
        capture
    }

    /// Starts a capture that is not a state of the open step.
    pub(super) fn capture(&mut self, moment: Moment) -> CaptureId {
        self.captures_begun += 1;
        let capture = CaptureId(self.captures_begun);
        self.captures.insert(capture, Progress::default());
        self.emit(Output::Capture(capture, moment));
        capture
    }

    /// Notes that the browser has delivered a capture. If it is the open step's newest, the step has reached that state.
    pub(super) fn note_taken(&mut self, capture: CaptureId, taken: Taken) {
        if let Some(progress) = self.captures.get_mut(&capture) {
            progress.taken = Some((taken, self.now));
        }
        if self.newest != Some(capture) {
            return;
        }
        self.last_taken = Some(capture);
        let Some(open) = &mut self.open else { return };
        self.outputs.push(Output::Reach(capture));
        self.outputs.push(Output::Relabel(open.intent.clone()));
        if let Some(pause) = open.pause_before_saving() {
            open.save_at.get_or_insert(self.now + pause);
        }
    }

    pub(super) fn note_decoded(&mut self, capture: CaptureId, fingerprint: Option<String>) {
        if let Some(progress) = self.captures.get_mut(&capture) {
            progress.is_decoded = true;
            progress.fingerprint = fingerprint;
        }
    }

    /// Abandons a capture that has not been taken, since the client's next action could show in it.
    pub(super) fn stop_waiting_for(&mut self, capture: CaptureId) {
        if !self.is_taken(capture) {
            self.emit(Output::Abandon(capture));
        }
    }

    /// Discards every capture that is not in `needed`, and that neither the open step nor the last one uses.
    pub(super) fn discard_all_but(&mut self, mut needed: Vec<CaptureId>) {
        needed.extend(self.open.as_ref().map(|open| open.before));
        needed.extend([self.newest, self.last_taken, self.last_after].into_iter().flatten());
        for (capture, _) in self.captures.extract_if(.., |capture, _| !needed.contains(capture)) {
            self.outputs.push(Output::Discard(capture));
        }
    }

    pub(super) fn is_taken(&self, capture: CaptureId) -> bool {
        self.taken(capture).is_some()
    }

    pub(super) fn is_decoded(&self, capture: CaptureId) -> bool {
        self.captures.get(&capture).is_some_and(|progress| progress.is_decoded)
    }

    /// Whether a capture is recent and was not cut short, and the page has not changed since.
    pub(super) fn is_fresh(&self, capture: CaptureId) -> bool {
        let taken = self.captures.get(&capture).and_then(|progress| progress.taken);
        let is_recent = taken.is_some_and(|(taken, at)| self.now < at + FRESH && !taken.was_cut_short);
        is_recent && self.is_unchanged_since(capture)
    }

    pub(super) fn is_unchanged_since(&self, capture: CaptureId) -> bool {
        self.taken(capture)
            .is_some_and(|taken| taken.version == self.page_version)
    }

    fn taken(&self, capture: CaptureId) -> Option<Taken> {
        let (taken, _) = self.captures.get(&capture)?.taken?;
        Some(taken)
    }

    fn are_known_to_differ(&self, first: CaptureId, second: CaptureId) -> bool {
        match (self.fingerprint(first), self.fingerprint(second)) {
            (Some(first), Some(second)) => first != second,
            _ => false,
        }
    }

    fn fingerprint(&self, capture: CaptureId) -> Option<&str> {
        self.captures.get(&capture)?.fingerprint.as_deref()
    }
}

impl OpenStep {
    fn new(intent: Intent, before: CaptureId) -> Self {
        Self {
            intent,
            before,
            is_action_complete: false,
            save_at: None,
            recaptures: 0,
        }
    }

    /// How long the client may still add to the action, which would discard its states. While a button is down, that
    /// has no limit.
    fn pause_before_saving(&self) -> Option<Duration> {
        if self.intent.is_button_down() {
            None
        } else if self.is_action_complete {
            Some(Duration::ZERO)
        } else if self.intent.is_burst() {
            Some(BURST_PAUSE)
        } else {
            Some(FRESH)
        }
    }
}
