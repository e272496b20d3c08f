//! Moves delayed commands through the stages of [`Wait`], one command at a time, and releases them.
//!
//! A method that returns `Option<Wait>` returns the command's next stage, or `None` once the command can be released.

use std::time::Duration;

use super::Machine;
use super::delayed::{DelayedCommand, MAX_DELAY, NAVIGATION_GRACE, Prepared, Wait};
use crate::model::run::StepAction;
use crate::record::steps::gesture::Gesture;
use crate::record::steps::intent::Intent;
use crate::record::steps::messages::{CaptureId, Command, Ending, Moment, Output, Time};
use crate::record::steps::timeline::BURST_PAUSE;

impl Machine {
    /// Advances and releases commands until the first one has to wait, or the queue is empty.
    pub(super) fn advance_queue(&mut self) {
        while self.queue.front().is_some_and(|delayed| self.is_wait_over(delayed))
            && let Some(mut delayed) = self.queue.pop_front()
        {
            match self.next_wait(&mut delayed) {
                Some(wait) => self.queue.push_front(DelayedCommand { wait, ..delayed }),
                None => self.timeline.emit(Output::Release(delayed.id)),
            }
        }
    }

    /// When a command that has had its turn stops waiting for captures.
    pub(super) fn deadline_of(&self, delayed: &DelayedCommand) -> Time {
        let patience = match delayed.command {
            _ if !self.is_navigating => MAX_DELAY,
            // This command would end the navigation that is under way, so it must not wait for that to finish.
            Command::Act(Gesture::Navigate(_)) => Duration::ZERO,
            Command::Note(_) => MAX_DELAY,
            _ => delayed.allowance().settling + NAVIGATION_GRACE,
        };
        delayed.turn_began + patience
    }

    fn is_wait_over(&self, delayed: &DelayedCommand) -> bool {
        match delayed.wait {
            Wait::Turn => true,
            Wait::ScrollAnswer { has_scrolled, .. } => has_scrolled.is_some(),
            Wait::Clock { has_moved, .. } => has_moved,
            Wait::ScrolledPage(_) | Wait::StepEnd { .. } | Wait::CurrentPage(_) => {
                self.timeline.now >= self.deadline_of(delayed) || self.are_captures_ready(delayed.wait)
            }
        }
    }

    fn are_captures_ready(&self, wait: Wait) -> bool {
        let timeline = &self.timeline;
        // Two captures can only be compared once they are decoded.
        if let Wait::CurrentPage(page) = wait
            && let Some(last_after) = timeline.last_after
        {
            return timeline.is_decoded(page) && timeline.is_decoded(last_after);
        }
        wait.captures().into_iter().all(|capture| timeline.is_taken(capture))
    }

    fn next_wait(&mut self, delayed: &mut DelayedCommand) -> Option<Wait> {
        match delayed.wait {
            Wait::Turn => self.take_turn(delayed),
            Wait::ScrollAnswer {
                prepared,
                has_scrolled: Some(true),
            } => self.after_scrolling(delayed, prepared),
            Wait::ScrollAnswer { prepared, .. } => {
                if self.is_prepared_for(delayed, prepared) {
                    self.conclude(delayed, prepared.capture)
                } else {
                    self.await_step_end(delayed)
                }
            }
            Wait::ScrolledPage(page) => {
                self.timeline.stop_waiting_for(page);
                self.timeline.last_after = Some(page);
                self.conclude(delayed, page)
            }
            Wait::StepEnd { step, after, .. } => self.end_step(delayed, step, after),
            Wait::CurrentPage(page) => {
                // A tab that is navigating cannot be captured, so the last capture is used instead.
                let page = match self.timeline.last_after {
                    Some(last_after) if self.is_navigating && !self.timeline.is_taken(page) => last_after,
                    _ => page,
                };
                self.timeline.stop_waiting_for(page);
                self.conclude(delayed, page)
            }
            Wait::Clock { before, .. } => {
                self.begin_action(delayed, before);
                None
            }
        }
    }

    /// Starts on a command that has reached the front of the queue.
    fn take_turn(&mut self, delayed: &mut DelayedCommand) -> Option<Wait> {
        match &delayed.command {
            // An earlier command in the queue may have opened a step that this gesture is part of.
            Command::Act(gesture) if !self.must_delay(gesture) => {
                self.let_pass(delayed.id, gesture);
                return None;
            }
            Command::Finish | Command::Close if self.timeline.steps_begun == 0 => return None,
            _ => {}
        }
        delayed.turn_began = self.timeline.now;
        let Some(prepared) = self.prepared.take() else {
            return self.await_step_end(delayed);
        };
        self.timeline.emit(Output::AskScrolled(delayed.id));
        Some(Wait::ScrollAnswer {
            prepared,
            has_scrolled: None,
        })
    }

    /// Whether the command is the action that the client was preparing.
    fn is_prepared_for(&self, delayed: &DelayedCommand, prepared: Prepared) -> bool {
        let is_action = matches!(&delayed.command, Command::Act(gesture) if Intent::begun_by(gesture).is_some());
        is_action && self.timeline.now < prepared.until
    }

    /// Scrolling to an element belongs to the action on that element, whose `before` must show it. Any other
    /// scrolling is a step of its own.
    fn after_scrolling(&mut self, delayed: &DelayedCommand, prepared: Prepared) -> Option<Wait> {
        let scrolled_to_element = self.is_prepared_for(delayed, prepared) && !prepared.is_scroll;
        self.timeline.record_any_change(prepared.capture);
        self.timeline.end(prepared.capture, Ending::Usual);
        if scrolled_to_element {
            return Some(Wait::ScrolledPage(self.timeline.capture_state(Moment::Now)));
        }
        self.is_clock_moved = false;
        let mut scroll = Intent::scroll();
        if let Some(scroll_end) = self.last_scroll_end.take() {
            scroll.observe(&scroll_end);
        }
        self.timeline.begin(scroll, prepared.capture);
        self.await_step_end(delayed)
    }

    /// Hurries the open step's captures, if a step is open.
    fn await_step_end(&mut self, delayed: &DelayedCommand) -> Option<Wait> {
        let Some(before) = self.timeline.open.as_ref().map(|open| open.before) else {
            return self.await_current_page(delayed);
        };
        let after = self.timeline.present_state(Moment::Settled(Duration::ZERO));
        // A step that did not start with a command, such as a popup's, may still be waiting for its `before`.
        self.hurry(before, delayed.allowance());
        self.hurry(after, delayed.allowance());
        Some(Wait::StepEnd {
            step: self.timeline.steps_begun,
            before,
            after,
        })
    }

    /// Ends the step that the command has waited for.
    fn end_step(&mut self, delayed: &DelayedCommand, step: u64, after: CaptureId) -> Option<Wait> {
        let has_time = self.timeline.now < self.deadline_of(delayed);
        // Another step, such as a dialog's, has begun meanwhile.
        if self.timeline.steps_begun != step && has_time {
            return self.await_step_end(delayed);
        }
        if self.is_navigating
            && !self.timeline.is_taken(after)
            && let Some(last_known) = self.timeline.last_known_state()
        {
            self.timeline.end(last_known, Ending::DuringNavigation);
            return self.conclude(delayed, last_known);
        }
        self.timeline.stop_waiting_for(after);
        // The action that is being prepared may never come, so only that action ends the step.
        if matches!(delayed.command, Command::Act(Gesture::Prepare { .. })) {
            self.timeline.complete_action();
            return self.conclude(delayed, after);
        }
        self.timeline.end(after, Ending::Usual);
        if matches!(delayed.command, Command::Note(_)) {
            return self.await_current_page(delayed);
        }
        self.conclude(delayed, after)
    }

    /// Captures the page while no step is open, unless the last capture still holds.
    fn await_current_page(&mut self, delayed: &DelayedCommand) -> Option<Wait> {
        if matches!(delayed.command, Command::Note(_)) {
            return Some(Wait::CurrentPage(self.timeline.capture_state(Moment::AtRest)));
        }
        let page = self.timeline.present_state(Moment::Settled(Duration::ZERO));
        if self.timeline.last_after == Some(page) && self.timeline.is_taken(page) {
            return self.conclude(delayed, page);
        }
        self.hurry(page, delayed.allowance());
        Some(Wait::CurrentPage(page))
    }

    /// Finishes handling the command. `page` is a capture of the page's current state.
    fn conclude(&mut self, delayed: &DelayedCommand, page: CaptureId) -> Option<Wait> {
        if let Command::Act(gesture) = &delayed.command {
            return self.move_clock_for(delayed, gesture, page);
        }
        self.timeline.record_any_change(page);
        match &delayed.command {
            Command::Note(intent) => self.timeline.add_instant_step(intent.clone(), page),
            Command::Close => {
                self.is_closing = true;
                if let Some(last_after) = self.timeline.last_after {
                    let intent = Intent::plain(StepAction::Close, "close the tab");
                    self.timeline.add_instant_step(intent, last_after);
                }
            }
            Command::Act(_) | Command::Screenshot | Command::Script | Command::Finish => {}
        }
        None
    }

    /// Advances the frozen clock, only once for an action and the gestures that prepare it.
    fn move_clock_for(&mut self, delayed: &DelayedCommand, gesture: &Gesture, before: CaptureId) -> Option<Wait> {
        let was_clock_moved = self.is_clock_moved;
        let is_only_preparing = Intent::begun_by(gesture).is_none();
        self.is_clock_moved = is_only_preparing;
        if was_clock_moved {
            self.begin_action(delayed, before);
            return None;
        }
        self.timeline.emit(Output::MoveClock {
            command: delayed.id,
            is_navigation: matches!(gesture, Gesture::Navigate(_)),
        });
        Some(Wait::Clock {
            before,
            has_moved: false,
        })
    }

    /// Opens the step of the command's gesture. If the gesture only prepares an action, keeps `before` for that action.
    fn begin_action(&mut self, delayed: &DelayedCommand, before: CaptureId) {
        let Command::Act(gesture) = &delayed.command else {
            return;
        };
        let Some(intent) = Intent::begun_by(gesture) else {
            self.prepared = Some(Prepared {
                capture: before,
                until: self.timeline.now + BURST_PAUSE,
                is_scroll: *gesture == Gesture::Prepare { is_scroll: true },
            });

            return;
        };
        if matches!(gesture, Gesture::Resize { .. }) {
            self.last_resize = Some(gesture.clone());
        }
        self.timeline.record_any_change(before);
        self.timeline.begin(intent, before);

        self.unanswered.push(delayed.id);
    }
}
