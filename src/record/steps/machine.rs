//! The state machine that divides a client's commands into steps. It delays each action until the page has been
//! captured. A step's first capture is called its `before`, and its last one its `after`.
//!
//! This file dispatches the inputs. [`queue`] moves delayed commands towards their release, and [`unannounced`] creates
//! the steps that do not start with a command.

mod delayed;
mod queue;
mod unannounced;

use std::collections::VecDeque;

use super::dom_event::DomEvent;
use super::gesture::{Gesture, Point};
use super::intent::Intent;
use super::messages::{CaptureId, Command, CommandId, Ending, Input, Moment, Output, Time};
use super::timeline::Timeline;
use crate::model::run::StepAction;
use delayed::{
    Allowance, BEFORE_A_SCRIPT, BEFORE_ANOTHER_CLICK, BEFORE_INPUT, DelayedCommand, DelayedLook, MAX_DELAY, Prepared,
    RunningScript, Wait,
};

#[derive(Default)]
pub(crate) struct Machine {
    /// Whether a person controls the browser. No steps are recorded meanwhile.
    pub(crate) is_paused: bool,
    timeline: Timeline,
    /// The delayed commands, in the order in which they came. Only the first one makes progress.
    queue: VecDeque<DelayedCommand>,
    /// The client's delayed screenshots and scripts, which do not queue with its actions.
    looks: Vec<DelayedLook>,
    /// The open step's commands that the browser has not answered.
    unanswered: Vec<CommandId>,
    /// Set when the client has focused, scrolled or run a script, and the action that this leads up to has not come
    /// yet.
    prepared: Option<Prepared>,
    /// Whether the frozen clock has already been advanced for the upcoming action.
    is_clock_moved: bool,

    /// The client's latest script, until it is answered.
    running_script: Option<RunningScript>,
    /// The client's last [`Gesture::Resize`].
    last_resize: Option<Gesture>,
    /// Where a button last went down.
    pressed_at: Option<Point>,
    /// The last `scrollend` event, which may come before the scroll is known to be a step.
    last_scroll_end: Option<DomEvent>,
    /// Whether the tab awaits the response to a navigation.
    is_navigating: bool,
    /// Whether the client has asked to close the tab, and the page may yet ask whether to leave.
    is_closing: bool,
}

impl Machine {
    /// Handles an input that arrived at `now`, and returns the outputs to carry out, in order.
    pub(crate) fn handle(&mut self, input: Input, now: Time) -> Vec<Output> {
        self.timeline.now = now;
        let new_command = match input {
            Input::Command(id, _) => Some(id),
            _ => None,
        };
        self.dispatch(input);
        self.release_looks();
        self.advance_queue();
        self.timeline.save_if_due();
        // What changes while an action is being prepared, such as the focus, belongs to that action. The same goes for a script.
        if self.queue.is_empty() && self.pending_preparation().is_none() && !self.is_script_running() {
            self.timeline.follow_changes();
        }
        if let Some(id) = new_command
            && self.is_delayed(id)
        {
            self.timeline.emit(Output::Delay(id));
        }
        self.timeline.discard_all_but(self.awaited_captures());
        self.timeline.take_outputs()
    }

    /// When [`Input::Tick`] is next due.
    pub(crate) fn next_tick(&self) -> Option<Time> {
        let look_deadlines = self.looks.iter().map(|look| look.deadline);
        let command_deadline = self.queue.front().map(|delayed| self.deadline_of(delayed));
        let times = look_deadlines.chain(command_deadline).chain(self.timeline.next_tick());
        times.filter(|time| *time > self.timeline.now).min()
    }

    /// The capture from before the open step, or else from after the last step.
    pub(crate) fn latest_capture(&self) -> Option<CaptureId> {
        match &self.timeline.open {
            Some(open) => Some(open.before),
            None => self.timeline.last_after,
        }
    }

    pub(crate) fn has_open_step(&self) -> bool {
        self.timeline.open.is_some()
    }

    /// Whether a command that came at this moment would wait for a click to settle.
    pub(crate) fn is_settling_a_click(&self) -> bool {
        let Some(open) = &self.timeline.open else {
            return false;
        };
        let has_settled = self
            .timeline
            .open_state()
            .is_some_and(|state| self.timeline.is_fresh(state));
        open.intent.action() == StepAction::Click && !open.is_action_complete && !has_settled
    }

    fn dispatch(&mut self, input: Input) {
        match input {
            Input::Command(id, command) => self.on_command(id, *command),
            Input::Answered(id) => self.on_answer(id),

            Input::DomEvent(event) => self.on_dom_event(&event),
            Input::Changed(version) => self.timeline.page_version = version,
            Input::Opened => self.on_opened(),
            Input::Navigating(is_navigating) => self.is_navigating = is_navigating,
            Input::Aimed(id) => {
                if self.wait_of(id).is_some() {
                    self.hurry_for_another_click();
                }
            }
            Input::DialogOpened => self.timeline.dialog_opened(),
            Input::DialogClosed(intent) => self.on_dialog_closed(*intent),
            Input::Edited(intent) => self.on_edited(*intent),
            Input::Closed => self.on_closed(),
            Input::Taken(capture, taken) => self.timeline.note_taken(capture, taken),
            Input::Decoded(capture, fingerprint) => self.timeline.note_decoded(capture, fingerprint),
            Input::Scrolled(id, answer) => {
                if let Some(Wait::ScrollAnswer { has_scrolled, .. }) = self.wait_of(id) {
                    *has_scrolled = Some(answer);
                }
            }
            Input::ClockMoved(id) => {
                if let Some(Wait::Clock { has_moved, .. }) = self.wait_of(id) {
                    *has_moved = true;
                }
            }
            Input::Tick => {}
        }
    }

    fn on_command(&mut self, id: CommandId, command: Command) {
        if let Command::Act(Gesture::Move(at) | Gesture::Down { at, .. }) = command
            && self.pressed_at == Some(at)
        {
            self.hurry_for_another_click();
        }
        if let Command::Act(Gesture::Down { at, .. }) = command {
            self.pressed_at = Some(at);
        }
        match command {
            Command::Act(gesture) if !self.must_delay(&gesture) => {
                self.let_pass(id, &gesture);
                self.timeline.emit(Output::Release(id));
            }
            Command::Screenshot => self.on_screenshot(id),
            Command::Script => self.on_script(id),
            command => self.queue.push_back(DelayedCommand {
                id,
                command,
                wait: Wait::Turn,
                turn_began: self.timeline.now,
            }),
        }
    }

    /// A client's screenshot waits for the capture that is under way, which it would otherwise disturb.
    fn on_screenshot(&mut self, id: CommandId) {
        match self.timeline.open_state() {
            Some(capture) => self.delay_look(id, capture, BEFORE_INPUT),
            None => self.timeline.emit(Output::Release(id)),
        }
    }

    /// A client's script waits until the page's state is captured, in case the script turns out to be a step.
    fn on_script(&mut self, id: CommandId) {
        let is_preparing = self.pending_preparation().is_some();
        let timeline = &mut self.timeline;
        let is_inside_action = !self.unanswered.is_empty() || is_preparing || timeline.is_button_down();
        let is_recorded = timeline.steps_begun > 0 && !self.is_paused;
        if is_inside_action || !is_recorded || self.is_navigating || timeline.is_dialog_open {
            return timeline.emit(Output::Release(id));
        }
        let capture = timeline.reported_state();
        self.running_script = Some(RunningScript {
            id,
            before: capture,
            step: self.timeline.steps_begun,
            is_awaiting: false,
        });
        self.delay_look(id, capture, BEFORE_A_SCRIPT);
    }

    fn delay_look(&mut self, id: CommandId, capture: CaptureId, allowance: Allowance) {
        self.hurry(capture, allowance);
        let deadline = self.timeline.now + MAX_DELAY;
        self.looks.push(DelayedLook { id, capture, deadline });
    }

    fn hurry(&mut self, capture: CaptureId, Allowance { settling, pace }: Allowance) {
        if !self.timeline.is_taken(capture) {
            self.timeline.emit(Output::Hurry(capture, settling, pace));
        }
    }

    /// Starts to capture the open step's result once the last of its commands is answered.
    fn on_answer(&mut self, id: CommandId) {
        self.queue.retain(|delayed| delayed.id != id);
        self.looks.retain(|look| look.id != id);
        self.on_script_answered(id);
        let is_of_open_step = self.unanswered.contains(&id);
        self.unanswered.retain(|unanswered| *unanswered != id);
        if is_of_open_step && self.unanswered.is_empty() {
            self.timeline.capture_after_action();
        }
    }

    /// Ends the open step of a tab that has closed by itself.
    fn on_closed(&mut self) {
        if self.timeline.open.is_some() {
            let after = self.timeline.capture(Moment::AfterClosing);
            self.timeline.end(after, Ending::TabClosed);
        }
    }

    /// Shortens the wait for a click to settle, because the client is about to click the same element again.
    fn hurry_for_another_click(&mut self) {
        if self.is_settling_a_click()
            && let Some(state) = self.timeline.open_state()
        {
            self.hurry(state, BEFORE_ANOTHER_CLICK);
        }
    }

    /// The client's preparation for an action, while that action can still be expected.
    fn pending_preparation(&self) -> Option<Prepared> {
        self.prepared.filter(|prepared| self.timeline.now < prepared.until)
    }

    /// Whether the page must be captured before this gesture reaches it.
    fn must_delay(&self, gesture: &Gesture) -> bool {
        if self.is_paused || self.open_step_continued_by(gesture).is_some() {
            return false;
        }
        match gesture {
            // Several preparations for one action share a capture, but a scroll may be a step of its own.
            Gesture::Prepare { is_scroll } => match self.prepared {
                Some(prepared) => prepared.is_scroll || *is_scroll || self.timeline.now > prepared.until,
                None => true,
            },
            // Clients size a tab as they open it, and repeat its size from time to time.
            Gesture::Resize { .. } => {
                let is_new_size = self.last_resize.as_ref().is_some_and(|last| last != gesture);
                self.timeline.has_acted && is_new_size
            }
            _ => Intent::begun_by(gesture).is_some(),
        }
    }

    /// The open step with the gesture added, if the gesture is part of it.
    fn open_step_continued_by(&self, gesture: &Gesture) -> Option<Intent> {
        let open = self.timeline.open.as_ref().filter(|open| !open.is_action_complete)?;
        open.intent.continued_by(gesture)
    }

    /// Handles a gesture that does not begin a step, and adds it to the open step if it is part of that.
    fn let_pass(&mut self, id: CommandId, gesture: &Gesture) {
        if let Gesture::Resize { .. } = gesture {
            self.last_resize = Some(gesture.clone());
        }
        if let Some(intent) = self.open_step_continued_by(gesture) {
            self.timeline.extend(intent);
            self.unanswered.push(id);
        }
    }

    /// Releases each look whose capture has been taken, or cannot be taken for the present.
    fn release_looks(&mut self) {
        let timeline = &mut self.timeline;
        let is_page_out_of_reach = self.is_navigating || timeline.is_dialog_open;
        for look in std::mem::take(&mut self.looks) {
            if timeline.is_taken(look.capture) || timeline.now >= look.deadline || is_page_out_of_reach {
                timeline.emit(Output::Release(look.id));
            } else {
                self.looks.push(look);
            }
        }
    }

    fn is_delayed(&self, id: CommandId) -> bool {
        self.queue.iter().any(|delayed| delayed.id == id) || self.looks.iter().any(|look| look.id == id)
    }

    /// The captures that a delayed command or a coming action needs.
    fn awaited_captures(&self) -> Vec<CaptureId> {
        let mut captures: Vec<_> = self.queue.iter().flat_map(|delayed| delayed.wait.captures()).collect();
        captures.extend(self.looks.iter().map(|look| look.capture));
        captures.extend(self.running_script.map(|script| script.before));
        if let Some(prepared) = self.prepared {
            captures.push(prepared.capture);
        }
        captures
    }

    /// What a command waits for, if it is at the front of the queue.
    fn wait_of(&mut self, id: CommandId) -> Option<&mut Wait> {
        let first = self.queue.front_mut()?;
        (first.id == id).then_some(&mut first.wait)
    }
}
