//! Decides when a tab's steps begin and end, and how long its client waits for their captures.
//!
//! A step's `after` is taken as soon as the page has settled, while the client thinks, and is the
//! next step's `before` unless the page has changed or time has passed.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::join_all;
use tokio::sync::OwnedMutexGuard;
use tokio::time::{Instant, sleep_until, timeout, timeout_at};
use tokio_util::task::AbortOnDropHandle;

use super::Note;
use super::capture::pending::PendingCapture;
use super::command::Gesture;
use super::frozen_clock::FrozenClock;
use super::page::Page;
use super::step_writer::Timeline;
use super::steps::intent::{DomEvent, Intent};
use crate::locked::Locked;
use crate::run::Step;

/// How long a client is held: for the page to settle, and in all.
#[derive(Clone, Copy)]
struct Patience {
    settling: Duration,
    in_all: Duration,
}

/// Clients time their input out, and may then report as failed what lands later.
const BEFORE_INPUT: Patience = Patience { settling: Duration::from_millis(400), in_all: Duration::from_millis(900) };
/// What is not captured now never can be, and clients allow these commands far longer.
const BEFORE_LEAVING: Patience = Patience { settling: Duration::from_millis(1500), in_all: Duration::from_secs(4) };
const FOR_A_NOTE: Patience = Patience { settling: Duration::from_secs(5), in_all: Duration::from_secs(15) };

/// How long a capture stands for a page that has reported no change, and a step takes in late changes.
const FRESH: Duration = Duration::from_millis(500);
/// The longest pause within a burst of keys, or between a client's preparing and its action.
const BURST_PAUSE: Duration = Duration::from_secs(2);
/// The next event of a burst usually comes sooner than this, which saves a capture.
const BURST_DELAY: Duration = Duration::from_millis(40);
const MIDWAY_DELAY: Duration = Duration::from_millis(500);
/// An event this soon after a client's script began is that script's doing.
const SCRIPT_WINDOW: Duration = Duration::from_millis(150);

pub(crate) struct Tab {
    pub(crate) page: Arc<Page>,
    pub(crate) clock: Option<Arc<FrozenClock>>,
    state: Mutex<State>,
    /// One hold at a time, whichever session it comes by.
    turnstile: tokio::sync::Mutex<()>,
}

struct State {
    timeline: Timeline,
    prepared: Option<Prepared>,
    /// Whether the clock has moved for an action that has yet to come.
    is_clock_moved: bool,
    /// Commands of the open step that the browser has not answered.
    unanswered: u32,
    script_began: Option<Instant>,
    size: Option<Gesture>,
}

/// The page as it was before the client began to focus, scroll or run a script in it.
struct Prepared {
    shot: PendingCapture,
    at: Instant,
    is_scroll: bool,
}

/// Kept until the browser has answered a command.
pub(crate) struct Ticket {
    acting_in: Option<Arc<Tab>>,
    _screenshot_lock: Option<OwnedMutexGuard<()>>,
}

impl Tab {
    pub(crate) fn new(page: Arc<Page>, clock: Option<Arc<FrozenClock>>) -> Arc<Self> {
        let timeline = Timeline::new(page.clone());
        let state =
            State { timeline, prepared: None, is_clock_moved: false, unanswered: 0, script_began: None, size: None };
        Arc::new(Self { page, clock, state: Mutex::new(state), turnstile: tokio::sync::Mutex::default() })
    }

    pub(crate) fn number(&self) -> Option<u32> {
        self.state.locked().timeline.number
    }

    pub(crate) fn cause(&self) -> Option<u32> {
        self.state.locked().timeline.cause
    }

    pub(crate) async fn last_step(&self) -> Option<Step> {
        let filed = self.state.locked().timeline.filed.clone();
        filed?.await
    }

    pub(crate) fn must_hold(&self, gesture: &Gesture) -> bool {
        let state = self.state.locked();
        let goes_on = state.timeline.open.as_ref().is_some_and(|open| open.intent.continued_by(gesture).is_some());
        match gesture {
            _ if goes_on || self.page.recording.is_paused() => false,
            Gesture::Prepare { is_scroll } => {
                state.prepared.as_ref().is_none_or(|it| it.is_scroll || *is_scroll || it.at.elapsed() > BURST_PAUSE)
            }
            // Clients size a tab as they open it, and say its size again now and then.
            Gesture::Resize { .. } => {
                state.timeline.cause.is_some() && state.size.as_ref().is_some_and(|size| size != gesture)
            }
            _ => Intent::begun_by(gesture).is_some(),
        }
    }

    pub(crate) fn pass(self: &Arc<Self>, gesture: &Gesture) -> Option<Ticket> {
        let mut state = self.state.locked();
        match gesture {
            Gesture::Prepare { .. } => state.script_began = Some(Instant::now()),
            Gesture::Resize { .. } => state.size = Some(gesture.clone()),
            _ => {}
        }
        let open = state.timeline.open.as_mut()?;
        open.intent = open.intent.continued_by(gesture)?;
        (open.after, open.absorbs_until, open.ending) = (None, None, None);
        Some(self.ticket(&mut state))
    }

    pub(crate) fn script_began(&self) -> Option<Ticket> {
        self.state.locked().script_began = Some(Instant::now());
        None
    }

    pub(crate) async fn hold(self: &Arc<Self>, gesture: &Gesture) -> Option<Ticket> {
        let _turn = self.turnstile.lock().await;
        if !self.must_hold(gesture) {
            return self.pass(gesture);
        }
        let patience = if matches!(gesture, Gesture::Navigate { .. }) { BEFORE_LEAVING } else { BEFORE_INPUT };
        let intent = Intent::begun_by(gesture);
        let before = self.present_state(patience, intent.is_some()).await;
        let is_clock_moved = std::mem::replace(&mut self.state.locked().is_clock_moved, intent.is_none());
        if let Some(clock) = self.clock.as_ref().filter(|_| !is_clock_moved) {
            clock.step(&self.page).await;
        }
        let mut state = self.state.locked();
        let Some(intent) = intent else {
            let is_scroll = *gesture == Gesture::Prepare { is_scroll: true };
            state.prepared = Some(Prepared { shot: before, at: Instant::now(), is_scroll });
            state.script_began = Some(Instant::now());
            return None;
        };
        if matches!(gesture, Gesture::Resize { .. }) {
            state.size = Some(gesture.clone());
        }
        state.timeline.account_for(&before);
        state.timeline.begin(intent, before);
        state.script_began = None;
        Some(self.ticket(&mut state))
    }

    /// Lets our capture finish before the client's screenshot, and keeps the next one until after it.
    pub(crate) async fn yield_shutter(&self) -> Option<Ticket> {
        let deadline = Instant::now() + BEFORE_INPUT.in_all;
        let after = self.state.locked().timeline.open.as_ref().and_then(|open| open.after.clone());
        if let Some(after) = after {
            after.hurry(BEFORE_INPUT.settling);
            let _ = timeout_at(deadline, after.until_taken()).await;
        }
        let screenshot_lock = timeout(BEFORE_LEAVING.in_all, self.page.screenshot_lock.clone().lock_owned()).await.ok();
        Some(Ticket { acting_in: None, _screenshot_lock: screenshot_lock })
    }

    /// Ends the open step, and records what has changed since the last one.
    pub(crate) async fn finish(self: &Arc<Self>) {
        let _turn = self.turnstile.lock().await;
        let is_unused = self.number().is_none();
        if is_unused && !["http", "file"].iter().any(|scheme| self.page.address().starts_with(scheme)) {
            return;
        }
        let seen = self.present_state(BEFORE_LEAVING, false).await;
        let timeline = &mut self.state.locked().timeline;
        timeline.account_for(&seen);
        if is_unused && seen.state().is_some() {
            timeline.begin(Intent::plain("change", "the page changed"), seen.clone());
            timeline.end(seen);
        }
    }

    /// For a client that closes this tab alone.
    pub(crate) async fn close(self: &Arc<Self>) {
        self.finish().await;
        let timeline = &mut self.state.locked().timeline;
        if let Some(last) = timeline.last.clone() {
            timeline.begin(Intent::plain("close", "close the tab"), last.clone());
            timeline.end(last);
        }
    }

    pub(crate) async fn note(self: &Arc<Self>, note: Note) -> Option<Step> {
        let turn = self.turnstile.lock().await;
        self.end_open_step(FOR_A_NOTE, Instant::now() + FOR_A_NOTE.in_all).await;
        self.end_scroll(true).await;
        let seen = PendingCapture::settled(&self.page, Duration::ZERO);
        drop(seen.outcome().await);
        self.developed().await;
        {
            let mut state = self.state.locked();
            state.prepared = None;
            state.timeline.account_for(&seen);
            state.timeline.begin(Intent::plain(note.action, note.label), seen.clone());
            state.timeline.open.as_mut()?.answer = note.answer;
            state.timeline.end(seen);
        }
        drop(turn);
        self.last_step().await
    }

    /// A page has opened this tab.
    pub(crate) fn popped_up(self: &Arc<Self>, opener: &Self) {
        let before = opener.latest().unwrap_or_else(|| PendingCapture::at_once(&opener.page));
        self.page.traffic.locked().expect_navigation();
        self.happened(Intent::plain("popup", "popup opens"), before);
    }

    /// Nothing can be captured while a dialog is open, so its step and the one that opened it share a capture.
    pub(crate) fn dialog_closed(self: &Arc<Self>, label: String) {
        self.happened(Intent::plain("dialog", label), PendingCapture::settled(&self.page, Duration::ZERO));
    }

    pub(crate) fn dialog_opened(&self) {
        if let Some(open) = &mut self.state.locked().timeline.open {
            (open.after, open.ending) = (None, None);
        }
    }

    /// The tab is gone. What a popup that closed itself leaves in view is its opener.
    pub(crate) fn ended(&self, why: &str, opener: Option<&Self>) {
        self.page.end.get_or_init(|| why.into());
        let timeline = &mut self.state.locked().timeline;
        let Some(open) = &timeline.open else { return };
        let taken = open.after.clone().filter(|after| after.taken().is_some());
        timeline.end(taken.unwrap_or_else(|| match opener {
            Some(opener) => PendingCapture::settled(&opener.page, Duration::ZERO),
            None => PendingCapture::at_once(&self.page),
        }));
    }

    pub(crate) fn see(self: &Arc<Self>, seen: &DomEvent, frame: &str) {
        let mut state = self.state.locked();
        if seen.is_trusted || state.unanswered > 0 {
            return state.timeline.see(seen, frame);
        }
        let prepared = state.prepared.as_ref().filter(|prepared| prepared.at.elapsed() < BURST_PAUSE);
        let intent = match prepared {
            Some(prepared) if seen.event == "scroll" => prepared.is_scroll.then(scrolling).flatten(),
            Some(_) => Intent::scripted(seen),
            None => state.script_began.filter(|at| at.elapsed() < SCRIPT_WINDOW).and(Intent::scripted(seen)),
        };
        let Some(intent) = intent else { return };
        // One scripted action fires several events, and the page's handlers may fire more.
        (state.script_began, state.is_clock_moved) = (None, false);
        let taken = state.timeline.open.as_ref().map(|open| open.after.clone().filter(|after| after.taken().is_some()));
        let before =
            state.prepared.take().map(|prepared| prepared.shot).or(taken.unwrap_or(state.timeline.last.clone()));
        let before = before.unwrap_or_else(|| PendingCapture::at_once(&self.page));
        state.timeline.account_for(&before);
        state.timeline.begin(intent, before);
        state.timeline.outline(seen, frame);
        self.capture_soon(&mut state);
    }

    /// Opens a step that no command announced.
    fn happened(self: &Arc<Self>, intent: Intent, before: PendingCapture) {
        if !self.page.recording.is_paused() {
            let mut state = self.state.locked();
            state.prepared = None;
            state.timeline.begin(intent, before);
            self.capture_soon(&mut state);
        }
    }

    fn latest(&self) -> Option<PendingCapture> {
        let timeline = &self.state.locked().timeline;
        timeline.open.as_ref().map(|open| open.before.clone()).or(timeline.last.clone())
    }

    fn ticket(self: &Arc<Self>, state: &mut State) -> Ticket {
        state.unanswered += 1;
        Ticket { acting_in: Some(self.clone()), _screenshot_lock: None }
    }

    /// Ends what is under way, and gives the page as it now is.
    async fn present_state(self: &Arc<Self>, patience: Patience, is_for_action: bool) -> PendingCapture {
        let deadline = Instant::now() + patience.in_all;
        let look = async |wait_for_all: bool| {
            let shot = PendingCapture::at_once(&self.page);
            let _ = timeout_at(deadline, shot.until_taken()).await;
            shot.overtaken();
            if wait_for_all {
                let _ = timeout_at(deadline, async { (shot.outcome().await, self.developed().await) }).await;
            }
            shot
        };
        if let Some((prepared, has_moved)) = self.end_scroll(!is_for_action).await.filter(|_| is_for_action) {
            if !has_moved {
                return prepared;
            }
            // Scrolling to the element belongs to the action, whose `before` must show that element.
            self.state.locked().timeline.account_for(&prepared);
            let before = look(false).await;
            self.state.locked().timeline.last = Some(before.clone());
            return before;
        }
        let began = Instant::now();
        self.end_open_step(patience, deadline).await;
        let last = self.state.locked().timeline.last.clone();
        match last {
            Some(last) if last.taken().is_none_or(|(at, _)| at >= began) || self.is_fresh(&last) => last,
            last => look(last.is_some()).await,
        }
    }

    /// Takes back what was prepared. If it scrolled the page for its own sake, that becomes a step.
    /// If it is still good for an action, gives it with whether the page has scrolled since.
    async fn end_scroll(&self, is_over: bool) -> Option<(PendingCapture, bool)> {
        let prepared = self.state.locked().prepared.take()?;
        let observers = self.page.contexts(|context| context.is_observer);
        let asked = observers.iter().map(|context| self.page.evaluate(context, "webwitnessObserver.hasScrolled()"));
        let answers = timeout(BEFORE_INPUT.settling, join_all(asked)).await.unwrap_or_default();
        let has_moved = answers.into_iter().flatten().any(|answer| answer == true);
        let is_good = !is_over && prepared.at.elapsed() < BURST_PAUSE;
        if has_moved && (prepared.is_scroll || !is_good) {
            let mut state = self.state.locked();
            state.is_clock_moved = false;
            state.timeline.account_for(&prepared.shot);
            state.timeline.begin(scrolling()?, prepared.shot);
            return None;
        }
        is_good.then_some((prepared.shot, has_moved))
    }

    async fn end_open_step(&self, patience: Patience, deadline: Instant) {
        let (number, before, after) = {
            let mut state = self.state.locked();
            let Some(open) = &mut state.timeline.open else { return };
            open.ending = None;
            let is_absorbing = open.absorbs_until.is_none_or(|until| Instant::now() < until);
            let is_outdated = |after: &PendingCapture| is_absorbing && after.taken().is_some() && !self.is_fresh(after);
            let after = open.after.take().filter(|after| !is_outdated(after));
            let after = open.after.insert(after.unwrap_or_else(|| PendingCapture::settled(&self.page, Duration::ZERO)));
            (open.number, open.before.clone(), after.clone())
        };
        // A step that no command announced may still be waiting for its `before`.
        before.hurry(patience.settling);
        after.hurry(patience.settling);
        let _ = timeout_at(deadline, async { (before.until_taken().await, after.until_taken().await) }).await;
        after.overtaken();
        let timeline = &mut self.state.locked().timeline;
        if timeline.open.as_ref().is_some_and(|open| open.number == number) {
            timeline.end(after);
        }
    }

    /// Resolves when the last step's capture can be compared with.
    async fn developed(&self) {
        let last = self.state.locked().timeline.last.clone();
        if let Some(last) = last {
            drop(last.outcome().await);
        }
    }

    fn is_fresh(&self, shot: &PendingCapture) -> bool {
        shot.taken().is_some_and(|(at, changes)| at.elapsed() < FRESH && changes == *self.page.changes.borrow())
    }

    /// Starts on the open step's `after`, and ends the step if the client leaves it at that.
    fn capture_soon(self: &Arc<Self>, state: &mut State) {
        let Some(open) = state.timeline.open.as_mut().filter(|_| self.page.dialog.borrow().is_none()) else { return };
        let (delay, pause) = match open.intent.is_burst() {
            true if open.intent.is_midway() => (MIDWAY_DELAY, BURST_PAUSE),
            true => (BURST_DELAY, BURST_PAUSE),
            false => (Duration::ZERO, FRESH),
        };
        let after = open.after.insert(PendingCapture::settled(&self.page, delay)).clone();
        open.ending = Some(AbortOnDropHandle::new(tokio::spawn(self.clone().linger(open.number, after, pause))));
    }

    async fn linger(self: Arc<Self>, number: u32, mut after: PendingCapture, pause: Duration) {
        let with_open = |change: &dyn Fn(&mut Timeline)| {
            let timeline = &mut self.state.locked().timeline;
            if timeline.open.as_ref().is_some_and(|open| open.number == number && open.ending.is_some()) {
                change(timeline);
            }
        };
        after.until_taken().await;
        let (absorbs_until, ends_at) = (Instant::now() + FRESH, Instant::now() + pause);
        with_open(&|timeline| {
            timeline.open.iter_mut().for_each(|open| open.absorbs_until = Some(absorbs_until));
            timeline.relabel();
        });
        let mut changes = self.page.changes.subscribe();
        while let Some((_, seen)) = after.taken().filter(|_| Instant::now() < absorbs_until)
            && timeout_at(absorbs_until, changes.wait_for(|count| *count != seen)).await.is_ok()
        {
            after = PendingCapture::settled(&self.page, BURST_DELAY);
            with_open(&|timeline| timeline.open.iter_mut().for_each(|open| open.after = Some(after.clone())));
            after.until_taken().await;
        }
        sleep_until(ends_at).await;
        with_open(&|timeline| timeline.end(after.clone()));
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let Some(tab) = &self.acting_in else { return };
        let mut state = tab.state.locked();
        state.unanswered -= 1;
        if state.unanswered == 0 {
            tab.capture_soon(&mut state);
        }
    }
}

fn scrolling() -> Option<Intent> {
    Intent::begun_by(&Gesture::Wheel)
}
