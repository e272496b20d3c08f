//! Runs a tab's step machine: carries out what it asks for, and tells it what came of that.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use tokio::sync::{OwnedMutexGuard, oneshot};
use tokio::time::{sleep_until, timeout};
use tokio_util::task::AbortOnDropHandle;
use tracing::debug;

use super::capture::PendingCapture;
use super::frozen_clock::{FrozenClock, Occasion};
use super::page::Page;
use super::recording::Recording;
use super::step_writer::StepWriter;
use super::steps::{CaptureId, Command, CommandId, INPUT_SETTLING, Input, Machine, Moment, Output};
use super::traffic::Traffic;
use crate::clock;
use crate::locked::Locked;
use crate::run::Step;

const SCROLL_QUERY_TIMEOUT: Duration = Duration::from_millis(400);
const SCREENSHOT_LOCK_TIMEOUT: Duration = Duration::from_secs(4);

pub(super) struct Tab {
    pub(super) page: Arc<Page>,
    clock: Option<Arc<FrozenClock>>,
    opener: Weak<Tab>,
    recording: Arc<Recording>,
    opened: Instant,
    commands_seen: AtomicU64,
    state: Mutex<State>,
}

struct State {
    machine: Machine,
    steps: StepWriter,
    /// Each with the task that reports its progress.
    captures: HashMap<CaptureId, (PendingCapture, AbortOnDropHandle<()>)>,
    held: HashMap<CommandId, oneshot::Sender<()>>,
    timer: Option<(Duration, AbortOnDropHandle<()>)>,
}

/// A command on its way. Drop it when the browser has answered.
pub(crate) struct InFlight {
    tab: Arc<Tab>,
    id: CommandId,
    _screenshot_lock: Option<OwnedMutexGuard<()>>,
}

impl Tab {
    pub(super) fn new(
        page: Arc<Page>,
        clock: Option<Arc<FrozenClock>>,
        opener: Weak<Self>,
        recording: Arc<Recording>,
    ) -> Arc<Self> {
        let steps = StepWriter::new(page.clone(), recording.clone());
        let (machine, captures, held, commands_seen) = Default::default();
        let state = Mutex::new(State { machine, steps, captures, held, timer: None });
        Arc::new(Self { page, clock, opener, recording, opened: clock::now(), commands_seen, state })
    }

    /// Given at first use, so that a blank tab which nobody touches takes none.
    pub(super) fn number(&self) -> Option<u32> {
        self.state.locked().steps.tab_number
    }

    /// The step of the last action.
    pub(super) fn cause(&self) -> Option<u32> {
        self.state.locked().steps.cause
    }

    /// That of its last step.
    pub(super) fn test(&self) -> Option<u32> {
        self.state.locked().steps.test
    }

    /// The last step that has ended, once it is written.
    pub(super) async fn last_step(&self) -> Option<Step> {
        let written = self.state.locked().steps.last_written.clone();
        written?.await
    }

    /// Returns when the command may go to the browser, which is often at once.
    pub(super) async fn hold(self: &Arc<Self>, command: Command) -> InFlight {
        self.hold_aimed(command, async || false).await
    }

    /// `is_under_pointer` tells of the command's element, and is asked only if that matters.
    pub(super) async fn hold_aimed(
        self: &Arc<Self>,
        command: Command,
        is_under_pointer: impl AsyncFnOnce() -> bool,
    ) -> InFlight {
        let id = CommandId(self.commands_seen.fetch_add(1, Ordering::Relaxed));
        let mut in_flight = InFlight { tab: self.clone(), id, _screenshot_lock: None };
        let is_screenshot = matches!(command, Command::Screenshot);
        let is_input = matches!(command, Command::Act(_));
        let (release, mut released) = oneshot::channel();
        self.state.locked().held.insert(id, release);
        self.handle(Input::Command(id, command));
        if released.is_empty() {
            let since = clock::now();
            let aiming = async {
                if self.state.locked().machine.is_settling_a_click() && is_under_pointer().await {
                    self.handle(Input::Aimed(id));
                }
                std::future::pending().await
            };
            tokio::select! { biased; _ = &mut released => {}, () = aiming => {} }
            debug!(tab = self.page.ordinal, command = id.0, waited = ?clock::since(since), "released the client");
        }
        if let Some(clock) = self.clock.as_ref().filter(|_| is_input) {
            clock.advance(&self.page, Occasion::RestOfAction).await;
        }
        if is_input {
            self.page.traffic.locked().note_input();
        }
        if is_screenshot {
            let lock = self.page.screenshot_lock.clone().lock_owned();
            in_flight._screenshot_lock = timeout(SCREENSHOT_LOCK_TIMEOUT, lock).await.ok();
        }
        in_flight
    }

    /// Tells the machine if `change` begins or ends a navigation.
    pub(super) fn with_traffic<T>(self: &Arc<Self>, change: impl FnOnce(&mut Traffic) -> T) -> T {
        let mut traffic = self.page.traffic.locked();
        let (was_leaving, result, is_leaving) = (traffic.is_leaving(), change(&mut traffic), traffic.is_leaving());
        drop(traffic);
        if is_leaving != was_leaving {
            self.handle(Input::Leaving(is_leaving));
        }
        result
    }

    pub(super) fn changed(self: &Arc<Self>) {
        self.handle(Input::Changed(self.page.version.fetch_add(1, Ordering::Relaxed) + 1));
    }

    pub(super) fn handle(self: &Arc<Self>, input: Input) {
        let state = &mut *self.state.locked();
        state.machine.is_paused = self.recording.is_paused();
        for output in state.machine.handle(input, clock::since(self.opened)) {
            self.carry_out(output, state);
        }
        let tick = state.machine.next_tick();
        if tick != state.timer.as_ref().map(|(time, _)| *time) {
            let tab = self.clone();
            let wake = |time: Duration| async move {
                sleep_until((tab.opened + time).into()).await;
                tab.handle(Input::Tick);
            };
            state.timer = tick.map(|time| (time, AbortOnDropHandle::new(tokio::spawn(wake(time)))));
        }
    }

    fn carry_out(self: &Arc<Self>, output: Output, state: &mut State) {
        let (tab, capture) = (self.clone(), |id| state.captures.get(&id).map(|(capture, _)| capture.clone()));
        match output {
            Output::Hold(id) => debug!(tab = self.page.ordinal, command = id.0, "holding the client for a capture"),
            Output::Release(id) => drop(state.held.remove(&id).map(|release| release.send(()))),
            Output::Capture(id, moment) => {
                let capture = self.capture(moment);
                let reporting = AbortOnDropHandle::new(tokio::spawn(tab.report(id, capture.clone())));
                state.captures.insert(id, (capture, reporting));
            }
            Output::Hurry(id, within) => {
                capture(id).into_iter().for_each(|capture| capture.hurry(within, within <= INPUT_SETTLING))
            }
            Output::Overtake(id) => capture(id).iter().for_each(PendingCapture::overtaken),
            Output::Discard(id) => drop(state.captures.remove(&id)),
            Output::Begin(intent, id) => capture(id).into_iter().for_each(|before| state.steps.begin(&intent, before)),
            Output::Relabel(intent) => state.steps.relabel(&intent),
            Output::Locate(frame, rect) => state.steps.locate(frame, rect),
            Output::End(intent, id) => capture(id).map_or((), |after| state.steps.end(intent, after)),
            Output::AskScrolled(id) => {
                tokio::spawn(async move { tab.handle(Input::Scrolled(id, tab.has_scrolled().await)) });
            }
            Output::MoveClock { command, is_navigation } => {
                tokio::spawn(async move {
                    if let Some(clock) = &tab.clock {
                        clock
                            .advance(&tab.page, if is_navigation { Occasion::Navigation } else { Occasion::Action })
                            .await;
                    }
                    tab.handle(Input::ClockMoved(command));
                });
            }
        }
    }

    fn capture(&self, moment: Moment) -> PendingCapture {
        let start =
            |page: &Arc<Page>, delay| PendingCapture::start(page, delay, self.recording.writer.redactor.clone());
        match (moment, self.opener.upgrade().filter(|opener| opener.page.end.get().is_none())) {
            (Moment::Settled(delay), _) => start(&self.page, Some(delay)),
            (Moment::AtRest, _) => start(&self.page, Some(Duration::ZERO)).at_leisure(),
            (Moment::BeforeOpening, Some(opener)) => {
                opener.latest_capture().unwrap_or_else(|| start(&opener.page, None))
            }
            (Moment::AfterClosing, Some(opener)) => start(&opener.page, Some(Duration::ZERO)),
            (Moment::Now | Moment::BeforeOpening | Moment::AfterClosing, _) => start(&self.page, None),
        }
    }

    fn latest_capture(&self) -> Option<PendingCapture> {
        let state = self.state.locked();
        Some(state.captures.get(&state.machine.latest_capture()?)?.0.clone())
    }

    async fn report(self: Arc<Self>, id: CaptureId, capture: PendingCapture) {
        self.handle(Input::Taken(id, capture.taken().await));
        let captured = capture.result().await.ok();
        if let Some(date) = captured.as_ref().and_then(|captured| captured.reading.compared_with) {
            self.recording.network.date_check().page_compared(date);
        }
        self.handle(Input::Decoded(id, captured.map(|captured| captured.fingerprint())));
    }

    async fn has_scrolled(&self) -> bool {
        let asked = self.page.ask_observers("webwitnessObserver.hasScrolled()");
        timeout(SCROLL_QUERY_TIMEOUT, asked).await.is_ok_and(|answers| answers.contains(&true.into()))
    }
}

impl Drop for InFlight {
    fn drop(&mut self) {
        self.tab.state.locked().held.remove(&self.id);
        self.tab.handle(Input::Answered(self.id));
    }
}
