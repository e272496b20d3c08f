//! Runs the state machine that divides a tab's activity into steps. It carries out the machine's outputs, and feeds
//! their results back in as inputs.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use tokio::sync::{OwnedMutexGuard, oneshot};
use tokio::time::{sleep_until, timeout};
use tokio_util::task::AbortOnDropHandle;
use tracing::debug;

use super::blank_pages::BlankPages;
use super::capture::PendingCapture;
use super::frozen_clock::{FrozenClock, Occasion};
use super::pacing::Pace;
use super::page::Page;
use super::recording::Recording;
use super::step_writer::{EditedFiles, StepWriter};
use super::steps::{CaptureId, Command, CommandId, Input, Intent, Machine, Moment, Output};
use super::traffic::Traffic;
use crate::model::run::{Step, StepAction};
use crate::system::clock;
use crate::system::locked::Locked;

/// How long the page has to report whether it has scrolled.
const SCROLL_QUERY_TIMEOUT: Duration = Duration::from_millis(400);
/// How long a client's screenshot waits for the recorder's to end.
const SCREENSHOT_LOCK_TIMEOUT: Duration = Duration::from_secs(4);

pub(super) struct Tab {
    pub(super) page: Arc<Page>,
    clock: Option<Arc<FrozenClock>>,
    /// The tab that opened this one, if this is a popup.
    opener: Weak<Tab>,
    recording: Arc<Recording>,
    /// The step machine counts its time from this moment.
    opened_at: Instant,
    next_command_id: AtomicU64,
    state: Mutex<State>,
}

/// A command on its way to the browser. Drop it when the browser has answered.
pub(crate) struct InFlight {
    tab: Arc<Tab>,
    id: CommandId,
    _screenshot_lock: Option<OwnedMutexGuard<()>>,
}

struct State {
    machine: Machine,
    steps: StepWriter,
    captures: HashMap<CaptureId, RunningCapture>,
    /// For each delayed command, the channel that releases it.
    releases: HashMap<CommandId, oneshot::Sender<()>>,
    timer: Option<Timer>,
}

struct RunningCapture {
    capture: PendingCapture,
    /// The task that reports the capture's progress to the machine.
    _reporting: AbortOnDropHandle<()>,
}

/// A task that sends the machine its next [`Input::Tick`].
struct Timer {
    /// When the tick is due, counted from the opening of the tab.
    due: Duration,
    _task: AbortOnDropHandle<()>,
}

impl Tab {
    pub(super) fn new(
        page: Arc<Page>,
        clock: Option<Arc<FrozenClock>>,
        opener: Weak<Self>,
        recording: Arc<Recording>,
    ) -> Arc<Self> {
        let state = State {
            machine: Machine::default(),
            steps: StepWriter::new(page.clone(), recording.clone()),
            captures: HashMap::new(),
            releases: HashMap::new(),
            timer: None,
        };
        Arc::new(Self {
            page,
            clock,
            opener,
            recording,
            opened_at: clock::now(),
            next_command_id: AtomicU64::new(0),
            state: Mutex::new(state),
        })
    }

    /// The tab's number in the record. It is assigned at the first step, so a blank tab that nobody uses has none.
    pub(super) fn number(&self) -> Option<u32> {
        self.state.locked().steps.tab_number
    }

    /// The number of the last action's step. The requests and errors that follow are attributed to it.
    pub(super) fn last_action(&self) -> Option<u32> {
        self.state.locked().steps.last_action
    }

    pub(super) fn has_open_step(&self) -> bool {
        self.state.locked().machine.has_open_step()
    }

    /// The test that the tab's last step belongs to.
    pub(super) fn test(&self) -> Option<u32> {
        self.state.locked().steps.test
    }

    /// Returns the last step that has ended, once it is written.
    pub(super) async fn last_step(&self) -> Option<Step> {
        let written = self.state.locked().steps.last_written.clone();
        written?.await
    }

    /// Returns when the command may go to the browser, which is often at once.
    pub(super) async fn delay(self: &Arc<Self>, command: Command) -> InFlight {
        self.delay_aimed(command, async || false).await
    }

    /// Like [`Self::delay`], for a command that is aimed at an element. `is_under_pointer` says whether the pointer is
    /// on that element, and is only called while the command waits for a click to settle.
    pub(super) async fn delay_aimed(
        self: &Arc<Self>,
        command: Command,
        is_under_pointer: impl AsyncFnOnce() -> bool,
    ) -> InFlight {
        let id = CommandId(self.next_command_id.fetch_add(1, Ordering::Relaxed));
        // Create this before the first `await`, so that its `Drop` notifies the machine if the caller is cancelled.
        let mut in_flight = InFlight {
            tab: self.clone(),
            id,
            _screenshot_lock: None,
        };
        let is_screenshot = matches!(command, Command::Screenshot);
        let is_input = matches!(command, Command::Act(_));

        let (release, mut released) = oneshot::channel();
        self.state.locked().releases.insert(id, release);
        self.handle(Input::Command(id, Box::new(command)));
        if released.is_empty() {
            let since = clock::now();
            let check_aim = async {
                let is_settling_a_click = self.state.locked().machine.is_settling_a_click();
                if is_settling_a_click && is_under_pointer().await {
                    self.handle(Input::Aimed(id));
                }
                // Only the release ends the wait.
                std::future::pending().await
            };
            tokio::select! {
                biased;
                _ = &mut released => {}
                () = check_aim => {}
            }
            debug!(tab = self.page.ordinal, command = id.0, waited = ?clock::since(since), "released the client");
        }

        if is_input {
            if let Some(clock) = &self.clock {
                clock.advance(&self.page, Occasion::RestOfAction).await;
            }
            self.page.activity.traffic().note_input();
        }
        if is_screenshot {
            let lock = self.page.screenshot_lock.clone().lock_owned();
            in_flight._screenshot_lock = timeout(SCREENSHOT_LOCK_TIMEOUT, lock).await.ok();
        }
        in_flight
    }

    /// Applies `change` to the tab's requests, and tells the machine if that begins or ends a navigation.
    pub(super) fn update_traffic<T>(self: &Arc<Self>, change: impl FnOnce(&mut Traffic) -> T) -> T {
        let mut traffic = self.page.activity.traffic();
        let was_navigating = traffic.is_navigating();
        let result = change(&mut traffic);
        let is_navigating = traffic.is_navigating();
        drop(traffic);
        if is_navigating != was_navigating {
            self.handle(Input::Navigating(is_navigating));
        }
        result
    }

    /// Notes that a client's script has run as far as it can at once. Returns whether it is still to be answered.
    pub(super) fn note_script_awaits(&self, command: CommandId) -> bool {
        self.state.locked().machine.note_script_awaits(command)
    }

    /// Begins the step of an edit to the project's files.
    pub(super) fn begin_edit(self: &Arc<Self>, label: &str, files: Option<EditedFiles>) {
        self.state.locked().steps.next_files = files;
        self.handle(Input::Edited(Box::new(Intent::plain(StepAction::Edit, label))));
    }

    /// Notes that the page differs from its last capture.
    pub(super) fn note_change(self: &Arc<Self>) {
        let version = self.page.activity.note_change();
        self.handle(Input::Changed(version));
    }

    /// Sends the machine an input, and carries out what it asks for. This never waits.
    pub(super) fn handle(self: &Arc<Self>, input: Input) {
        let state = &mut *self.state.locked();
        state.machine.is_paused = self.recording.is_paused();
        for output in state.machine.handle(input, clock::since(self.opened_at)) {
            self.carry_out(output, state);
        }
        let next_tick = state.machine.next_tick();
        if next_tick != state.timer.as_ref().map(|timer| timer.due) {
            state.timer = next_tick.map(|due| self.start_timer(due));
        }
    }

    fn start_timer(self: &Arc<Self>, due: Duration) -> Timer {
        let tab = self.clone();
        let task = tokio::spawn(async move {
            sleep_until((tab.opened_at + due).into()).await;
            tab.handle(Input::Tick);
        });
        Timer {
            due,
            _task: AbortOnDropHandle::new(task),
        }
    }

    fn carry_out(self: &Arc<Self>, output: Output, state: &mut State) {
        match output {
            Output::Delay(id) => debug!(
                tab = self.page.ordinal,
                command = id.0,
                "delaying the client for a capture"
            ),
            Output::Release(id) => {
                if let Some(release) = state.releases.remove(&id) {
                    let _ = release.send(());
                }
            }
            Output::Capture(id, moment) => {
                let is_unused = state.steps.tab_number.is_none() && self.opener.strong_count() == 0;
                let capture = match BlankPages::key_of(&self.page).filter(|_| is_unused) {
                    Some(key) => self.capture_blank_page(key, moment),
                    None => self.start_capture(moment),
                };
                let reporting = tokio::spawn(self.clone().report_progress(id, capture.clone()));
                let running = RunningCapture {
                    capture,
                    _reporting: AbortOnDropHandle::new(reporting),
                };
                state.captures.insert(id, running);
            }
            Output::Hurry(id, within, pace) => {
                if let Some(capture) = state.capture(id) {
                    capture.hurry(within, pace);
                }
            }
            Output::Abandon(id) => {
                if let Some(capture) = state.capture(id) {
                    capture.abandon();
                }
            }
            Output::Discard(id) => {
                state.captures.remove(&id);
            }
            Output::Begin(intent, id) => {
                if let Some(before) = state.capture(id) {
                    state.steps.begin(&intent, before);
                }
            }
            Output::Relabel(intent) => state.steps.relabel(&intent),
            Output::Locate { frame, rect } => state.steps.locate(frame, rect),
            Output::Reach(id) => {
                if let Some(capture) = state.capture(id) {
                    state.steps.reach(capture);
                }
            }
            Output::ForgetStates => state.steps.forget_states(),
            Output::Save(intent) => state.steps.save(intent),
            Output::End(intent, id, ending) => {
                if let Some(after) = state.capture(id) {
                    state.steps.end(intent, after, ending);
                }
            }
            Output::AskScrolled(command) => {
                tokio::spawn(self.clone().report_scrolling(command));
            }
            Output::MoveClock { command, is_navigation } => {
                let occasion = if is_navigation {
                    Occasion::Navigation
                } else {
                    Occasion::Action
                };
                tokio::spawn(self.clone().move_clock(command, occasion));
            }
        }
    }

    /// Captures a blank tab, unless one with this key has been captured before.
    fn capture_blank_page(&self, key: String, moment: Moment) -> PendingCapture {
        if let Some(captured) = self.recording.blank_pages.get(&key) {
            return PendingCapture::reusing(captured, &self.page);
        }
        let capture = self.start_capture(moment);
        let (pending, recording) = (capture.clone(), self.recording.clone());
        tokio::spawn(async move {
            if let Ok(captured) = pending.result().await {
                recording.blank_pages.remember(key, captured);
            }
        });
        capture
    }

    fn start_capture(&self, moment: Moment) -> PendingCapture {
        let redactor = &self.recording.writer.redactor;
        let at_once = |page| PendingCapture::at_once(page, redactor.clone());
        let settled = |page, delay, pace| PendingCapture::when_settled(page, delay, pace, redactor.clone());
        let opener = self.opener.upgrade().filter(|opener| !opener.page.liveness.has_ended());
        match (moment, &opener) {
            (Moment::Now, _) | (Moment::BeforeOpening | Moment::AfterClosing, None) => at_once(&self.page),
            (Moment::Settled(delay), _) => settled(&self.page, delay, Pace::Usual),
            (Moment::AtRest, _) => settled(&self.page, Duration::ZERO, Pace::Leisurely),
            (Moment::BeforeOpening, Some(opener)) => opener.latest_capture().unwrap_or_else(|| at_once(&opener.page)),
            (Moment::AfterClosing, Some(opener)) => settled(&opener.page, Duration::ZERO, Pace::Usual),
        }
    }

    fn latest_capture(&self) -> Option<PendingCapture> {
        let state = self.state.locked();
        state.capture(state.machine.latest_capture()?)
    }

    async fn report_progress(self: Arc<Self>, id: CaptureId, capture: PendingCapture) {
        let taken = capture.taken().await;
        self.handle(Input::Taken(id, taken));
        let fingerprint = capture.result().await.ok().map(|captured| captured.fingerprint());
        self.handle(Input::Decoded(id, fingerprint));
    }

    async fn report_scrolling(self: Arc<Self>, command: CommandId) {
        let question = self.page.ask_observers("webwitnessObserver.hasScrolled()");
        let answers = timeout(SCROLL_QUERY_TIMEOUT, question).await.unwrap_or_default();
        let has_scrolled = answers.contains(&true.into());
        self.handle(Input::Scrolled(command, has_scrolled));
    }

    async fn move_clock(self: Arc<Self>, command: CommandId, occasion: Occasion) {
        if let Some(clock) = &self.clock {
            clock.advance(&self.page, occasion).await;
        }
        self.handle(Input::ClockMoved(command));
    }
}

impl State {
    fn capture(&self, id: CaptureId) -> Option<PendingCapture> {
        self.captures.get(&id).map(|running| running.capture.clone())
    }
}

impl InFlight {
    pub(super) fn id(&self) -> CommandId {
        self.id
    }
}

impl Drop for InFlight {
    fn drop(&mut self) {
        self.tab.state.locked().releases.remove(&self.id);
        self.tab.handle(Input::Answered(self.id));
    }
}
