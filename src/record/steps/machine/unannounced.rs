//! Creates the steps that are detected from events and not from a client's command: actions by a client's scripts,
//! popups, closed dialogs, and edits.

use std::time::Duration;

use super::Machine;
use super::delayed::RunningScript;
use crate::model::run::StepAction;
use crate::record::steps::dom_event::DomEvent;
use crate::record::steps::intent::Intent;
use crate::record::steps::messages::{CaptureId, CommandId, Moment};

impl Machine {
    /// Notes that a script is awaiting a promise. Returns false if it has been answered already.
    pub(crate) fn note_script_awaits(&mut self, id: CommandId) -> bool {
        let Some(script) = self.running_script.as_mut().filter(|script| script.id == id) else {
            return false;
        };
        script.is_awaiting = true;
        true
    }

    /// Whether a script has yet to be answered, and no step has begun since it came.
    pub(super) fn is_script_running(&self) -> bool {
        self.running_script
            .is_some_and(|script| script.step == self.timeline.steps_begun)
    }

    /// Makes a step of a script if the page changed while it was awaiting a promise.
    pub(super) fn on_script_answered(&mut self, id: CommandId) {
        let is_latest = self.is_script_running();
        let Some(RunningScript {
            before, is_awaiting, ..
        }) = self.running_script.take_if(|script| script.id == id)
        else {
            return;
        };
        let has_changed = self.timeline.is_taken(before) && !self.timeline.is_unchanged_since(before);
        let is_page_in_reach = !self.timeline.is_dialog_open && !self.is_paused && self.queue.is_empty();
        if is_latest && is_awaiting && has_changed && is_page_in_reach && self.prepared.is_none() {
            self.timeline.record_any_change(before);
            self.timeline.begin(Intent::script(), before);
            self.timeline.capture_after_action();
        }
    }

    /// An event that a command caused adds detail to the open step. Any other event may show that a script has acted.
    pub(super) fn on_dom_event(&mut self, event: &DomEvent) {
        if self.is_paused {
            return;
        }
        if event.kind == "scrollend" {
            self.last_scroll_end = Some(event.clone());
        }
        let is_caused_by_command = event.is_trusted || !self.unanswered.is_empty();
        if is_caused_by_command {
            if let Some(open) = &mut self.timeline.open
                && open.intent.observe(event)
            {
                self.timeline.locate(event);
            }
        } else if let Some(intent) = self.scripted_action(event) {
            self.begin_scripted_step(intent, event);
        }
    }

    pub(super) fn on_opened(&mut self) {
        self.begin_unannounced_step(Intent::plain(StepAction::Popup, "popup opens"), Moment::BeforeOpening);
    }

    /// Records the closing of a dialog as a step. Its `before` is also the `after` of the step that opened the dialog.
    pub(super) fn on_dialog_closed(&mut self, answer: Intent) {
        self.timeline.is_dialog_open = false;
        // The browser does not always report the answer that lets a closing tab go, so that is never a step.
        if std::mem::take(&mut self.is_closing) && answer.accepts_dialog() {
            return;
        }
        self.begin_unannounced_step(answer, Moment::Settled(Duration::ZERO));
    }

    /// The step before an edit ends on the last state that is known to have come before it.
    pub(super) fn on_edited(&mut self, edit: Intent) {
        let before = self.capture_before_script();
        self.timeline.begin(edit, before);
        self.timeline.capture_after_action();
    }

    /// Interprets a synthetic event as an action, if a client's script caused it.
    fn scripted_action(&self, event: &DomEvent) -> Option<Intent> {
        if let Some(prepared) = self.pending_preparation() {
            if event.kind == "scroll" {
                return prepared.is_scroll.then(Intent::scroll);
            }
            return Intent::scripted(event);
        }
        // What a script does while a button is down is part of that click or drag.
        if event.is_from_client_script && !self.timeline.is_button_down() {
            Intent::scripted(event)
        } else {
            None
        }
    }

    fn begin_scripted_step(&mut self, intent: Intent, event: &DomEvent) {
        self.is_clock_moved = false;
        let before = self.capture_before_script();
        self.timeline.record_any_change(before);
        self.timeline.begin(intent, before);
        self.timeline.locate(event);
        self.timeline.capture_after_action();
    }

    /// Returns the best available `before` for a script's action or an edit, which has already happened.
    fn capture_before_script(&mut self) -> CaptureId {
        let preparation = self.pending_preparation();
        self.prepared = None;
        if let Some(prepared) = preparation {
            return prepared.capture;
        }
        // A step that has no state of its own yet must not end on the page from before its action.
        let before_open_step = self.timeline.open.as_ref().map(|open| open.before);
        let latest = self
            .timeline
            .last_known_state()
            .filter(|state| Some(*state) != before_open_step);
        latest.unwrap_or_else(|| self.timeline.capture(Moment::Now))
    }

    fn begin_unannounced_step(&mut self, intent: Intent, before: Moment) {
        if self.is_paused {
            return;
        }
        self.prepared = None;
        // One dialog may follow another before the page could be captured. They then share the capture.
        let before = match &self.timeline.open {
            Some(open) if open.intent.action() == StepAction::Dialog && !self.timeline.is_taken(open.before) => {
                open.before
            }
            _ => self.timeline.capture(before),
        };
        self.timeline.begin(intent, before);
        self.timeline.capture_after_action();
    }
}
