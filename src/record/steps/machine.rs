//! Holds a client's action until the page before it is captured, and makes steps of what no command announced.
//!
//! Held commands take their turns. Each goes through the stages of [`Wait`] in order, passing over
//! those that it does not need.

use std::collections::VecDeque;
use std::time::Duration;

use super::dom_event::DomEvent;
use super::gesture::{Gesture, Point};
use super::intent::Intent;
use super::messages::{CaptureId, Command, CommandId, Input, Moment, Output, Time};
use super::timeline::{BURST_PAUSE, Timeline};

/// How long a client is held: for the page to settle, and in all.
#[derive(Clone, Copy)]
struct Timeouts {
    settling: Duration,
    total: Duration,
}

/// The most that a page is given to settle before input.
pub(crate) const INPUT_SETTLING: Duration = Duration::from_millis(400);
/// Clients time their input out, and may then report as failed what lands later.
const BEFORE_INPUT: Timeouts = Timeouts { settling: INPUT_SETTLING, total: Duration::from_millis(900) };
/// The page may be timing the gap between two clicks on one thing.
const BEFORE_ANOTHER_CLICK: Duration = Duration::from_millis(100);
/// What is not captured now never can be, and clients allow these commands far longer.
const BEFORE_LEAVING: Timeouts = Timeouts { settling: Duration::from_millis(1500), total: Duration::from_secs(4) };
const FOR_A_NOTE: Timeouts = Timeouts { settling: Duration::from_secs(5), total: Duration::from_secs(15) };
/// An event this soon after a client's script began is that script's doing.
const SCRIPT_WINDOW: Duration = Duration::from_millis(150);

#[derive(Default)]
pub(crate) struct Machine {
    /// While a person has the browser, nothing makes a step.
    pub(crate) is_paused: bool,
    timeline: Timeline,
    holds: VecDeque<Hold>,
    /// A client's screenshots wait apart from its actions: each for one capture, and until a time.
    screenshots: Vec<(CommandId, CaptureId, Time)>,
    /// The open step's commands that the browser has not answered.
    unanswered: Vec<CommandId>,
    prepared: Option<Prepared>,
    /// Whether the clock has moved for an action that has yet to come.
    is_clock_moved: bool,
    script_began: Option<Time>,
    size: Option<Gesture>,
    pressed_at: Option<Point>,
    /// The end of the last scroll, which may come before it is known to be a step.
    scrolled: Option<DomEvent>,
    is_leaving: bool,
}

/// The page as it was before the client began to focus, scroll or run a script in it.
#[derive(Clone, Copy)]
struct Prepared {
    capture: CaptureId,
    until: Time,
    is_scroll: bool,
}

struct Hold {
    id: CommandId,
    command: Command,
    wait: Wait,
    /// When it gives up waiting for captures.
    deadline: Option<Time>,
    /// The page's version when the command came, which its client may have seen.
    seen_version: u64,
}

#[derive(Clone, Copy)]
enum Wait {
    Turn,
    /// Whether the page has scrolled since it was prepared.
    Scroll(Prepared, Option<bool>),
    /// The page as the client has scrolled it to an element.
    ScrolledPage(CaptureId),
    /// The captures of the open step, which has this number.
    StepEnd {
        step: u64,
        captures: [CaptureId; 2],
        since: Time,
    },
    /// The page as it now is, to be compared with the last step's.
    Page(CaptureId),
    /// Whether the clock has moved for the action, with the page before that.
    Clock(CaptureId, bool),
}

impl Machine {
    pub(crate) fn handle(&mut self, input: Input, now: Time) -> Vec<Output> {
        self.timeline.now = now;
        let arrived = if let Input::Command(id, _) = input { Some(id) } else { None };
        self.take_in(input);
        self.advance();
        let held = self.holds.iter().map(|hold| hold.id).chain(self.screenshots.iter().map(|(id, ..)| *id));
        self.timeline.outputs.extend(held.filter(|id| Some(*id) == arrived).map(Output::Hold));
        let awaited = self.holds.iter().flat_map(|hold| hold.wait.captures());
        let others = self.screenshots.iter().map(|(_, capture, _)| *capture).chain(self.prepared.map(|it| it.capture));
        self.timeline.discard_all_but(awaited.chain(others).collect());
        std::mem::take(&mut self.timeline.outputs)
    }

    /// When [`Input::Tick`] is next due.
    pub(crate) fn next_tick(&self) -> Option<Time> {
        let deadlines = self.screenshots.iter().map(|(.., deadline)| *deadline);
        let times = deadlines.chain(self.holds.front().and_then(|hold| hold.deadline)).chain(self.timeline.next_tick());
        times.filter(|time| *time > self.timeline.now).min()
    }

    /// The page before the open step, or else after the last.
    pub(crate) fn latest_capture(&self) -> Option<CaptureId> {
        self.timeline.open.as_ref().map(|open| open.before).or(self.timeline.last)
    }

    /// Whether a command that came now would wait for a click to settle.
    pub(crate) fn is_settling_a_click(&self) -> bool {
        let open = self.timeline.open.as_ref().filter(|open| open.intent.action() == "click");
        open.is_some_and(|open| !open.after.is_some_and(|after| self.timeline.is_fresh(after)))
    }

    fn hurry_for_another_click(&mut self) {
        let after = self.timeline.open.as_ref().filter(|_| self.is_settling_a_click()).and_then(|open| open.after);
        self.timeline.outputs.extend(after.map(|after| Output::Hurry(after, BEFORE_ANOTHER_CLICK)));
    }

    fn take_in(&mut self, input: Input) {
        match input {
            Input::Command(id, command) => self.receive(id, command),
            Input::Answered(id) => self.answered(id),
            Input::Script => self.script_began = Some(self.timeline.now),
            Input::DomEvent(event) if !self.is_paused => self.see(&event),
            Input::Changed(version) => self.timeline.page_version = version,
            Input::Opened => self.happened(Intent::plain("popup", "popup opens"), Moment::BeforeOpening),
            Input::Leaving(is_leaving) => self.is_leaving = is_leaving,
            Input::Aimed(id) if self.wait_of(id).is_some() => self.hurry_for_another_click(),
            Input::DialogOpened => self.timeline.dialog_opened(),
            // Its step and the one that opened the dialog share a capture.
            Input::DialogClosed(intent) => {
                self.timeline.is_dialog_open = false;
                self.happened(*intent, Moment::Settled(Duration::ZERO));
            }
            Input::Closed => {
                let Some(open) = &self.timeline.open else { return };
                let taken = open.after.filter(|after| self.timeline.is_taken(*after));
                let after = taken.unwrap_or_else(|| self.timeline.capture(Moment::AfterClosing));
                self.timeline.end(after);
            }
            Input::Taken(capture, version) => self.timeline.note_taken(capture, version),
            Input::Decoded(capture, fingerprint) => self.timeline.note_decoded(capture, fingerprint),
            Input::Scrolled(id, answer) => {
                if let Some(Wait::Scroll(_, has_moved)) = self.wait_of(id) {
                    *has_moved = Some(answer);
                }
            }
            Input::ClockMoved(id) => {
                if let Some(Wait::Clock(_, has_moved)) = self.wait_of(id) {
                    *has_moved = true;
                }
            }
            Input::DomEvent(_) | Input::Aimed(_) | Input::Tick => {}
        }
    }

    fn receive(&mut self, id: CommandId, command: Command) {
        if let Command::Act(Gesture::Move(at) | Gesture::Down { at, .. }) = command
            && self.pressed_at == Some(at)
        {
            self.hurry_for_another_click();
        }
        if let Command::Act(Gesture::Down { at, .. }) = command {
            self.pressed_at = Some(at);
        }
        match (command, self.timeline.open.as_ref().and_then(|open| open.after)) {
            (Command::Act(gesture), _) if !self.must_hold(&gesture) => self.pass(id, &gesture),
            (Command::Screenshot, Some(after)) => {
                self.timeline.outputs.push(Output::Hurry(after, BEFORE_INPUT.settling));
                return self.screenshots.push((id, after, self.timeline.now + BEFORE_INPUT.total));
            }
            (Command::Screenshot, None) => {}
            (command, _) => {
                let seen_version = self.timeline.page_version;
                return self.holds.push_back(Hold { id, command, wait: Wait::Turn, deadline: None, seen_version });
            }
        }
        self.timeline.outputs.push(Output::Release(id));
    }

    fn answered(&mut self, id: CommandId) {
        self.holds.retain(|hold| hold.id != id);
        self.screenshots.retain(|(held, ..)| *held != id);
        if self.unanswered.extract_if(.., |sent| *sent == id).count() > 0 && self.unanswered.is_empty() {
            self.timeline.capture_after();
        }
    }

    fn must_hold(&self, gesture: &Gesture) -> bool {
        match gesture {
            _ if self.is_paused || self.continued_by(gesture).is_some() => false,
            Gesture::Prepare { is_scroll } => {
                self.prepared.is_none_or(|it| it.is_scroll || *is_scroll || self.timeline.now > it.until)
            }
            // Clients size a tab as they open it, and say its size again now and then.
            Gesture::Resize { .. } => self.timeline.has_acted && self.size.as_ref().is_some_and(|size| size != gesture),
            _ => Intent::begun_by(gesture).is_some(),
        }
    }

    fn continued_by(&self, gesture: &Gesture) -> Option<Intent> {
        self.timeline.open.as_ref()?.intent.continued_by(gesture)
    }

    /// For a gesture that begins no step.
    fn pass(&mut self, id: CommandId, gesture: &Gesture) {
        match gesture {
            Gesture::Prepare { .. } => self.script_began = Some(self.timeline.now),
            Gesture::Resize { .. } => self.size = Some(gesture.clone()),
            _ => {}
        }
        if let Some(intent) = self.continued_by(gesture) {
            self.timeline.extend(intent);
            self.unanswered.push(id);
        }
    }

    /// An event that no command caused shows that a client's script has acted.
    fn see(&mut self, event: &DomEvent) {
        let timeline = &mut self.timeline;
        if event.kind == "scrollend" {
            self.scrolled = Some(event.clone());
        }
        if event.is_trusted || !self.unanswered.is_empty() {
            if timeline.open.as_mut().is_some_and(|open| open.intent.see(event)) {
                timeline.locate(event);
            }
            return;
        }
        let intent = match self.prepared.filter(|prepared| timeline.now < prepared.until) {
            Some(prepared) if event.kind == "scroll" => prepared.is_scroll.then(Intent::scroll),
            Some(_) => Intent::scripted(event),
            None => {
                self.script_began.filter(|began| timeline.now < *began + SCRIPT_WINDOW).and(Intent::scripted(event))
            }
        };
        let Some(intent) = intent else { return };
        // One scripted action fires several events, and the page's handlers may fire more.
        (self.script_began, self.is_clock_moved) = (None, false);
        let latest =
            timeline.open.as_ref().map_or(timeline.last, |open| open.after.filter(|it| timeline.is_taken(*it)));
        let before = self.prepared.take().map(|prepared| prepared.capture).or(latest);
        let before = before.unwrap_or_else(|| timeline.capture(Moment::Now));
        timeline.account_for(before);
        timeline.begin(intent, before);
        timeline.locate(event);
        timeline.capture_after();
    }

    /// Opens a step for what the page itself did.
    fn happened(&mut self, intent: Intent, before: Moment) {
        if !self.is_paused {
            self.prepared = None;
            let before = self.timeline.capture(before);
            self.timeline.begin(intent, before);
            self.timeline.capture_after();
        }
    }

    fn advance(&mut self) {
        let timeline = &self.timeline;
        let free =
            self.screenshots.extract_if(.., |(_, after, until)| timeline.is_taken(*after) || timeline.now >= *until);
        let released: Vec<_> = free.map(|(id, ..)| Output::Release(id)).collect();
        self.timeline.outputs.extend(released);
        while self.holds.front().is_some_and(|hold| self.is_wait_over(hold))
            && let Some(mut hold) = self.holds.pop_front()
        {
            match self.next_wait(&mut hold) {
                Some(wait) => self.holds.push_front(Hold { wait, ..hold }),
                None => self.timeline.outputs.push(Output::Release(hold.id)),
            }
        }
        self.timeline.advance();
    }

    fn is_wait_over(&self, hold: &Hold) -> bool {
        let timeline = &self.timeline;
        match (hold.wait, timeline.last) {
            (Wait::Turn, _) => true,
            (Wait::Scroll(_, has_moved), _) => has_moved.is_some(),
            (Wait::Clock(_, has_moved), _) => has_moved,
            _ if self.interrupts(hold) => true,
            _ if hold.deadline.is_some_and(|deadline| timeline.now >= deadline) => true,
            (Wait::Page(page), Some(last)) => timeline.is_decoded(page) && timeline.is_decoded(last),
            (wait, _) => wait.captures().into_iter().all(|capture| timeline.is_taken(capture)),
        }
    }

    /// Whether it would end a navigation that is under way, and so must not wait for that.
    fn interrupts(&self, hold: &Hold) -> bool {
        self.is_leaving && matches!(hold.command, Command::Act(Gesture::Navigate(_)))
    }

    /// `None` once the command may go.
    fn next_wait(&mut self, hold: &mut Hold) -> Option<Wait> {
        match hold.wait {
            Wait::Turn => self.take_turn(hold),
            Wait::Scroll(prepared, has_moved) => self.end_scroll(hold, prepared, has_moved == Some(true)),
            Wait::ScrolledPage(page) => {
                self.timeline.overtake(page);
                self.timeline.last = Some(page);
                self.conclude(hold, page)
            }
            // The page is still the one that the interrupted step began on.
            Wait::StepEnd { captures: [before, after], .. }
                if self.interrupts(hold) && !self.timeline.is_taken(after) =>
            {
                self.timeline.end(before);
                self.conclude(hold, before)
            }
            // A push that showed while the screenshot was on its way may be what the client was waiting for.
            Wait::StepEnd { step, captures: [_, after], .. }
                if self.timeline.steps_begun == step
                    && hold.deadline.is_some_and(|deadline| self.timeline.now < deadline)
                    && self.timeline.has_missed(after, hold.seen_version) =>
            {
                self.end_step(hold)
            }
            Wait::StepEnd { step, captures: [_, after], since } => {
                self.timeline.overtake(after);
                if self.timeline.steps_begun == step {
                    self.timeline.end(after);
                }
                self.capture_page(hold, since)
            }
            Wait::Page(page) => {
                let page = self.timeline.last.filter(|_| self.interrupts(hold)).unwrap_or(page);
                self.timeline.overtake(page);
                self.conclude(hold, page)
            }
            Wait::Clock(before, _) => self.act(hold, before),
        }
    }

    fn take_turn(&mut self, hold: &mut Hold) -> Option<Wait> {
        match &hold.command {
            Command::Act(gesture) if !self.must_hold(gesture) => {
                self.pass(hold.id, gesture);
                return None;
            }
            Command::Finish | Command::Close if self.timeline.steps_begun == 0 => return None,
            _ => hold.deadline = Some(self.timeline.now + hold.timeouts().total),
        }
        let Some(prepared) = self.prepared.take() else { return self.end_step(hold) };
        self.timeline.outputs.push(Output::AskScrolled(hold.id));
        Some(Wait::Scroll(prepared, None))
    }

    /// Scrolling for its own sake is a step. Scrolling to an element belongs to the action, whose `before`
    /// must show that element.
    fn end_scroll(&mut self, hold: &mut Hold, prepared: Prepared, has_moved: bool) -> Option<Wait> {
        let is_action = matches!(&hold.command, Command::Act(gesture) if Intent::begun_by(gesture).is_some());
        let is_for_this = is_action && self.timeline.now < prepared.until;
        if !has_moved {
            return if is_for_this { self.conclude(hold, prepared.capture) } else { self.end_step(hold) };
        }
        self.timeline.account_for(prepared.capture);
        if is_for_this && !prepared.is_scroll {
            return Some(Wait::ScrolledPage(self.timeline.capture(Moment::Now)));
        }
        self.is_clock_moved = false;
        let mut scroll = Intent::scroll();
        self.scrolled.take().iter().for_each(|event| _ = scroll.see(event));
        self.timeline.begin(scroll, prepared.capture);
        self.end_step(hold)
    }

    fn end_step(&mut self, hold: &mut Hold) -> Option<Wait> {
        let since = self.timeline.now;
        let Some(captures) = self.timeline.last_captures() else { return self.capture_page(hold, since) };
        // A step that no command announced may still be waiting for its `before`.
        self.timeline.outputs.extend(captures.map(|capture| Output::Hurry(capture, hold.timeouts().settling)));
        Some(Wait::StepEnd { step: self.timeline.steps_begun, captures, since })
    }

    /// The last step's capture serves if it is fresh, or was not yet taken at `since`.
    fn capture_page(&mut self, hold: &mut Hold, since: Time) -> Option<Wait> {
        let timeline = &mut self.timeline;
        match (&hold.command, timeline.last) {
            (Command::Note(_), _) => {
                hold.deadline = None;
                Some(Wait::Page(timeline.capture(Moment::AtRest)))
            }
            (_, Some(last)) if timeline.is_fresh(last) || timeline.taken(last).is_none_or(|(at, _)| at >= since) => {
                self.conclude(hold, last)
            }
            _ => Some(Wait::Page(timeline.capture(Moment::Now))),
        }
    }

    /// `page` shows the page as it now is.
    fn conclude(&mut self, hold: &Hold, page: CaptureId) -> Option<Wait> {
        if let Command::Act(gesture) = &hold.command {
            if std::mem::replace(&mut self.is_clock_moved, Intent::begun_by(gesture).is_none()) {
                return self.act(hold, page);
            }
            self.timeline
                .outputs
                .push(Output::MoveClock { command: hold.id, is_navigation: matches!(gesture, Gesture::Navigate(_)) });
            return Some(Wait::Clock(page, false));
        }
        self.timeline.account_for(page);
        let (intent, page) = match &hold.command {
            Command::Note(intent) => (intent.clone(), page),
            Command::Close => (Intent::plain("close", "close the tab"), self.timeline.last?),
            _ => return None,
        };
        self.timeline.begin(intent, page);
        self.timeline.end(page);
        None
    }

    fn act(&mut self, hold: &Hold, before: CaptureId) -> Option<Wait> {
        let Command::Act(gesture) = &hold.command else { return None };
        let Some(intent) = Intent::begun_by(gesture) else {
            let (now, is_scroll) = (self.timeline.now, *gesture == Gesture::Prepare { is_scroll: true });
            self.prepared = Some(Prepared { capture: before, until: now + BURST_PAUSE, is_scroll });
            self.script_began = Some(now);
            return None;
        };
        if matches!(gesture, Gesture::Resize { .. }) {
            self.size = Some(gesture.clone());
        }
        self.timeline.account_for(before);
        self.timeline.begin(intent, before);
        self.script_began = None;
        self.unanswered.push(hold.id);
        None
    }

    fn wait_of(&mut self, id: CommandId) -> Option<&mut Wait> {
        self.holds.front_mut().filter(|hold| hold.id == id).map(|hold| &mut hold.wait)
    }
}

impl Hold {
    fn timeouts(&self) -> Timeouts {
        match self.command {
            Command::Act(Gesture::Navigate(_)) | Command::Finish | Command::Close => BEFORE_LEAVING,
            Command::Act(_) | Command::Screenshot => BEFORE_INPUT,
            Command::Note(_) => FOR_A_NOTE,
        }
    }
}

impl Wait {
    fn captures(self) -> Vec<CaptureId> {
        match self {
            Self::Turn => Vec::new(),
            Self::Scroll(prepared, _) => vec![prepared.capture],
            Self::ScrolledPage(page) | Self::Page(page) | Self::Clock(page, _) => vec![page],
            Self::StepEnd { captures, .. } => captures.into(),
        }
    }
}
