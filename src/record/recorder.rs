//! One browser's recorder, as the relay, the proxy and our own client see it.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use futures_util::future::join_all;
use tokio::time::{sleep, timeout};
use url::Url;

use super::command::{Closing, CommandKind};
use super::downloads::Downloads;
use super::origins::Origins;
use super::page::{is_sensitive, parsed};
use super::recording::{Pause, Recording};
use super::setup::{self, Effect};
use super::steps::{Command, Gesture, Input, Intent, Navigation};
use super::tab::{InFlight, Tab};
use super::targets::Targets;
use super::test_log::Ancestry;
use super::traffic;
use crate::browser::cdp::browser::{SetDownloadBehaviorBehavior, SetDownloadBehaviorParams};
use crate::browser::cdp::page::{GetNavigationHistoryParams, NavigateParams};
use crate::browser::cdp::runtime::CallFunctionOnParams;
use crate::browser::cdp::target::CreateTargetParams;
use crate::browser::cdp::{self, Evaluation, Session};
use crate::clock;
use crate::gate::HandedTab;
use crate::locked::Locked;
use crate::run::{Rect, Step};

/// How long a client's command may wait until we too have heard of its target.
const ATTACH_WAIT: Duration = Duration::from_millis(500);
/// The browser tells of a request about when the proxy gets it.
const REQUEST_EVENT_WAIT: Duration = Duration::from_millis(20);
const POLL: Duration = Duration::from_millis(2);

pub(crate) struct Recorder {
    pub(crate) origins: Origins,
    pub(super) recording: Arc<Recording>,
    pub(super) downloads: Downloads,
    pub(super) targets: Targets,
    root: Session,
    /// Since when the client has had nothing to wait for, if it has not spoken since.
    pub(super) idle_since: Mutex<Option<Instant>>,
}

impl Recorder {
    pub(crate) fn new(recording: Arc<Recording>, root: Session, launcher: Ancestry) -> Arc<Self> {
        let downloads = Downloads::new(recording.clone(), root.clone());
        let targets = Targets::new(recording.clone(), root.clone(), launcher);
        Arc::new(Self {
            origins: Origins::default(),
            targets,
            downloads,
            recording,
            root,
            idle_since: Mutex::default(),
        })
    }

    /// Attaches to every target, now and later. `downloads` is where they go until a client says otherwise.
    pub(crate) async fn start(&self, downloads: Option<&Path>) -> Result<()> {
        use SetDownloadBehaviorBehavior::{Allow, Default};
        self.root.send(SetDownloadBehaviorParams {
            download_path: downloads.map(|folder| folder.to_string_lossy().into()),
            events_enabled: Some(true),
            ..SetDownloadBehaviorParams::new(if downloads.is_some() { Allow } else { Default })
        });
        let attached = self.root.call(cdp::auto_attach(&[])).await;
        attached.map(drop).context("the browser would not let its tabs be recorded; try a newer one")
    }

    /// Opens an address from the browser's command line.
    pub(crate) async fn open_first_page(&self, url: &str) {
        let target = match self.targets.tabs().into_iter().find(|tab| tab.number().is_none()) {
            Some(unused) => Ok(unused.page.id.clone()),
            None => self.root.call(CreateTargetParams::default()).await.map(|created| created.target_id.into()),
        };
        self.navigate(&target.unwrap_or_default(), url).await;
    }

    /// Navigates a new tab, as a step, and returns once the navigation is under way.
    pub(crate) async fn navigate(&self, target: &str, url: &str) {
        let Some(tab) = self.attached_tab(target).await else { return };
        let _in_flight = tab.hold(Command::Act(Gesture::navigate(url))).await;
        // Clients read a new tab's address as soon as they are answered.
        let _ = tab.page.session.within(ATTACH_WAIT).call(NavigateParams::new(url)).await;
    }

    /// A client has had an answer. Its silence from now on is a wait, which the pages' clocks count.
    pub(crate) fn client_answered(&self) {
        *self.idle_since.locked() = Some(clock::now());
    }

    pub(crate) fn client_spoke(&self) {
        let silence = self.idle_since.locked().take().map(clock::since);
        silence.into_iter().for_each(|silence| self.targets.clocks().iter().for_each(|it| it.client_waited(silence)));
    }

    /// A client has been told that a new target waits for it.
    pub(crate) fn client_paused(&self, target: &str, session: &str) {
        self.targets.pauses.begin(target, session);
    }

    /// It has let that target run, or has left it.
    pub(crate) fn client_resumed(&self, session: &str) {
        self.targets.pauses.end(session);
    }

    /// In a browser that several workers share, this one is acting on the target's tab, or with none is opening a tab.
    pub(crate) fn claim(&self, target: Option<&str>, worker: &Ancestry) {
        match target {
            Some(target) => {
                self.targets.tab_of(target).iter().for_each(|tab| tab.page.client.locked().clone_from(worker))
            }
            None => self.targets.creator.locked().clone_from(worker),
        }
    }

    /// Ends the open steps of the tabs that a test has acted on, so that none runs on into the next.
    pub(crate) async fn finish_test(&self, test: u32) {
        self.finish_where(|tab| tab.test() == Some(test)).await;
    }

    /// Captures what a client's command would destroy, within a bound. Most commands do not wait at all.
    pub(crate) async fn hold(&self, target: &str, session: &str, kind: &CommandKind) -> Option<InFlight> {
        let (tab, command) = match kind {
            CommandKind::None | CommandKind::OpenTab(_) => return None,
            CommandKind::Script => {
                self.targets.tab_of(target)?.handle(Input::Script);
                return None;
            }
            CommandKind::Resume => {
                self.attached_tab(target).await;
                self.targets.freeze_lone_worker(target, &self.root.sibling(session));
                return None;
            }
            CommandKind::Act(gesture) => (self.attached_tab(target).await?, Command::Act(gesture.clone())),
            CommandKind::Aim(object) => {
                let (tab, session) = (self.targets.tab_of(target)?, self.root.sibling(session));
                let prepare = Command::Act(Gesture::Prepare { is_scroll: false });
                return Some(tab.hold_aimed(prepare, || is_hovered(session, object.clone())).await);
            }
            CommandKind::Traverse(entry) => {
                let tab = self.attached_tab(target).await?;
                let by = distance_to(&tab.page.session, *entry).await.unwrap_or_default();
                (tab, Command::Act(Gesture::Navigate(Navigation::History(by))))
            }
            CommandKind::ResizeWindow => (self.targets.tab_of(target)?, Command::Finish),
            CommandKind::Screenshot => (self.attached_tab(target).await?, Command::Screenshot),
            CommandKind::ShowTab(named) => {
                let tab = self.named_tab(target, named).await.filter(|tab| tab.number().is_some())?;
                self.acted_last().filter(|last| !Arc::ptr_eq(last, &tab))?;
                (tab, Command::Act(Gesture::ShowTab))
            }
            CommandKind::Close(Closing::Tab(named)) => {
                self.targets.leave_worker(named.as_deref().unwrap_or(target));
                (self.named_tab(target, named).await?, Command::Close)
            }
            CommandKind::Close(closing) => {
                self.finish_where(|tab| !matches!(closing, Closing::Context(id) if *id != tab.page.context)).await;
                return None;
            }
        };
        Some(tab.hold(command).await)
    }

    /// Notes what a client's command sets up, for the next step of its tab or else of any.
    pub(crate) fn note_setup(&self, target: &str, method: &str, params: &str) {
        match (setup::effect_of(method, params), self.targets.tab_of(target)) {
            // A frame's session repeats its tab's emulation.
            (Some(Effect::Emulates(_)), Some(tab)) if tab.page.id != target => {}
            (Some(effect), Some(tab)) => tab.page.setup.locked().note(method, effect),
            (Some(Effect::Unrecorded(what)), None) if target.is_empty() => {
                self.recording.unrecorded.locked().extend([what])
            }
            _ => {}
        }
    }

    pub(crate) fn context_made(&self, id: &str) {
        self.recording.steps.context(id, true);
    }

    /// The next tab that opens gets these random numbers.
    pub(crate) fn seed_next_tab(&self, seed: Option<u32>) {
        *self.targets.next_seed.locked() = seed;
    }

    /// Opens a step for an action that its commands do not show.
    pub(crate) async fn begin(&self, target: &str, action: &'static str, label: String) -> Option<InFlight> {
        Some(self.attached_tab(target).await?.hold(Command::Act(Gesture::Named { action, label })).await)
    }

    /// Captures a tab before a script focuses or scrolls it for an action.
    pub(crate) async fn prepare(&self, target: &str) {
        if let Some(tab) = self.attached_tab(target).await {
            tab.hold(Command::Act(Gesture::Prepare { is_scroll: false })).await;
        }
    }

    /// Ends the open step of one tab or of all, and captures what has changed since.
    pub(crate) async fn finish(&self, target: Option<&str>) {
        self.finish_where(|tab| target.is_none_or(|target| tab.page.id == target)).await;
    }

    /// Settles and captures a tab as a step that changes nothing, and returns when that is written.
    pub(crate) async fn note(
        &self,
        tab: &str,
        action: &'static str,
        label: String,
        answer: Option<String>,
    ) -> Result<Step> {
        let tab = self.targets.tab_of(tab).context("the tab is closed")?;
        tab.hold(Command::Note(Intent::plain(action, label).answering(answer))).await;
        tab.last_step().await.context("the step could not be written")
    }

    /// The tab's last step that has ended, once it is written.
    pub(crate) async fn last_step(&self, target: &str) -> Option<Step> {
        self.targets.tab_of(target)?.last_step().await
    }

    /// The tab that a `mark` is about, with the number of the last action in it.
    pub(crate) fn current_tab(&self) -> Option<(Option<u32>, String)> {
        self.acted_last().map(|tab| (tab.cause(), tab.page.id.clone()))
    }

    pub(crate) fn pause(&self) -> Pause {
        self.recording.pause()
    }

    /// This tab, or the newest that opens from now on for as long as that is open.
    pub(crate) fn handed_tab(self: &Arc<Self>, target: &str) -> HandedTab {
        let (recorder, target) = (Arc::downgrade(self), target.to_owned());
        let last = self.targets.tabs().iter().map(|tab| tab.page.ordinal).max();
        Arc::new(move || {
            let tabs = recorder.upgrade()?.targets.tabs().into_iter().filter(|tab| tab.page.end.get().is_none());
            let theirs = tabs.filter(|tab| tab.page.id == target || Some(tab.page.ordinal) > last);
            Some(theirs.max_by_key(|tab| tab.page.ordinal)?.page.session.clone())
        })
    }

    /// Keeps what a person has typed within `period`, and left in the page, out of every later capture.
    pub(crate) async fn conceal_typed(&self, period: Duration) {
        let script = format!("webwitnessObserver.concealTyped({})", period.as_millis());
        join_all(self.targets.tabs().iter().map(|tab| tab.page.ask_observers(&script))).await;
    }

    /// Whether a download was refused, and so deleted. A client's session may hear of its end before ours.
    pub(crate) fn is_download_refused(&self, guid: &str, file: Option<&str>, size: f64) -> bool {
        if file.is_some() {
            self.downloads.ended(guid, true, file, size);
        }
        self.downloads.is_refused(guid)
    }

    pub(crate) fn browser_ended(&self, why: &str) {
        self.targets.end_all(why);
    }

    /// The browser context of the target's tab.
    pub(crate) async fn context_of(&self, target: &str) -> Option<String> {
        Some(self.attached_tab(target).await?.page.context.clone())
    }

    /// The step of the last action in the target's tab.
    pub(crate) fn step_in(&self, target: &str) -> Option<u32> {
        self.targets.tab_of(target)?.cause()
    }

    /// The address of a frame in the target's tab. A frame that has no site of its own acts for that tab.
    /// A worker's is that of its script, unless it is a tab's own.
    pub(crate) fn address_of(&self, target: &str, frame: &str) -> Url {
        let has_site = |address: &String| !address.starts_with("about:");
        let tab = self.targets.tab_of(target);
        let in_tab = tab.map(|tab| tab.page.address_of(frame).filter(has_site).unwrap_or(tab.page.address()));
        parsed(self.targets.worker_address(target).or(in_tab))
    }

    /// The address of the frame that keys go to.
    pub(crate) fn focused_address(&self, target: &str) -> Url {
        parsed(self.targets.tab_of(target).map(|tab| tab.page.focused_address()))
    }

    /// The tab's frames that show a sign-in or payment page.
    pub(crate) fn sensitive_frames(&self, target: &str) -> Vec<String> {
        let Some(tab) = self.targets.tab_of(target) else { return Vec::new() };
        let frames = tab.page.frames.locked();
        frames.iter().filter(|(_, frame)| is_sensitive(&frame.url)).map(|(id, _)| id.clone()).collect()
    }

    /// Where a subframe may be in its tab's viewport.
    pub(crate) async fn box_of(&self, target: &str, frame: &str) -> Option<Rect> {
        self.targets.tab_of(target)?.page.place_of(frame, None).await
    }

    /// The step that caused a request, or a socket's message, which has just reached the proxy.
    pub(crate) async fn step_of(&self, url: &str) -> Option<u32> {
        let causes: Vec<_> = self.targets.tabs().iter().filter_map(|tab| tab.cause()).collect();
        let sender = if causes.len() > 1 { self.tab_requesting(url).await } else { None };
        sender.and_then(|tab| tab.cause()).or(causes.into_iter().max())
    }

    /// Under stepped timers, a response waits here for those that were asked for before it.
    pub(crate) async fn await_turn(&self, url: &str) {
        if self.recording.freeze.as_ref().is_some_and(|freeze| freeze.stepped_timers)
            && let Some(tab) = self.tab_requesting(url).await
        {
            traffic::turn(&tab.page.traffic, url).await;
        }
    }

    /// A response of this type is about to be handed to the browser.
    pub(crate) fn note_response(&self, url: &str, content_type: &str) {
        self.downloads.note_response(url, content_type);
    }

    async fn finish_where(&self, is_wanted: impl Fn(&Tab) -> bool) {
        join_all(self.targets.tabs().iter().filter(|tab| is_wanted(tab)).map(|tab| tab.hold(Command::Finish))).await;
    }

    async fn attached_tab(&self, target: &str) -> Option<Arc<Tab>> {
        let attached = async {
            while self.targets.is_awaited(target) {
                sleep(POLL).await;
            }
        };
        let _ = timeout(ATTACH_WAIT, attached).await;
        self.targets.tab_of(target)
    }

    /// The tab that a command names, or else its own.
    async fn named_tab(&self, own: &str, named: &Option<String>) -> Option<Arc<Tab>> {
        let own = self.attached_tab(own).await;
        named.as_ref().map_or(own, |named| self.targets.tab_of(named))
    }

    fn acted_last(&self) -> Option<Arc<Tab>> {
        self.targets.tabs().into_iter().max_by_key(|tab| (tab.cause(), tab.page.ordinal))
    }

    async fn tab_requesting(&self, url: &str) -> Option<Arc<Tab>> {
        let found = async {
            loop {
                let sent = |tab: Arc<Tab>| Some((tab.page.traffic.locked().began(url)?, tab.clone()));
                match self.targets.tabs().into_iter().filter_map(sent).max_by_key(|(began, _)| *began) {
                    Some((_, tab)) => return tab,
                    None => sleep(POLL).await,
                }
            }
        };
        timeout(REQUEST_EVENT_WAIT, found).await.ok()
    }
}

/// `object` is an element's id in `session`.
async fn is_hovered(session: Session, object: String) -> bool {
    let question = CallFunctionOnParams::new("function () { return this.matches?.(':hover') }");
    let asked = CallFunctionOnParams {
        object_id: Some(object.into()),
        return_by_value: Some(true),
        silent: Some(true),
        ..question
    };
    session.call_as::<Evaluation>(asked).await.is_ok_and(|answer| answer.result.value == true)
}

async fn distance_to(session: &Session, entry: i64) -> Option<i64> {
    let history: cdp::History = session.within(ATTACH_WAIT).call_as(GetNavigationHistoryParams {}).await.ok()?;
    Some(history.entries.iter().position(|it| it.id == entry)? as i64 - history.current_index)
}
