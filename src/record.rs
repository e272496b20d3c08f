//! Turns what a client does in a browser into steps, each with the page before and after it.
//!
//! A [`Recorder`] has a session of its own on every target. The relay tells it of each command, and
//! lets it hold an action until the state before that action is captured.

pub(crate) mod bands;
pub(crate) mod capture;
pub(crate) mod command;
pub(crate) mod console;
pub(crate) mod downloads;
pub(crate) mod events;
pub(crate) mod frozen_clock;
pub(crate) mod network;
pub(crate) mod page;
pub(crate) mod step_log;
pub(crate) mod step_writer;
pub(crate) mod steps;
pub(crate) mod tab;
pub(crate) mod targets;
pub(crate) mod traffic;
pub(crate) mod udp;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::future::{BoxFuture, join_all};
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};
use url::Url;

use crate::browser::cdp::Session;
use crate::locked::Locked;
use crate::proxy::Observer;
use crate::run::{Freeze, Rect, Step};
use crate::session::live_run::LiveRun;
use command::Gesture;
pub(crate) use command::{Closing, CommandKind};
use downloads::Downloads;
use step_log::StepLog;
use tab::Tab;
pub(crate) use tab::Ticket;
use targets::Targets;

/// How long a client's command may wait for word of its target to reach us.
const ATTACH_WAIT: Duration = Duration::from_millis(500);
/// The browser tells of a request about when the proxy gets it.
const REQUEST_NEWS_WAIT: Duration = Duration::from_millis(20);

/// What all the browsers of a run share.
pub(crate) struct Recording {
    pub(crate) guarded: LiveRun,
    pub(crate) freeze: Option<Freeze>,
    pub(crate) program: PathBuf,
    steps: StepLog,
    tabs_numbered: AtomicU32,
    /// While above 0, a person has the browser.
    pauses: AtomicU32,
}

pub(crate) struct Recorder {
    pub(crate) recording: Arc<Recording>,
    downloads: Downloads,
    root: Session,
    targets: Mutex<Targets>,
}

/// A step that changes nothing.
pub(crate) struct Note {
    pub(crate) action: &'static str,
    pub(crate) label: String,
    pub(crate) answer: Option<String>,
}

/// While it lives, what is done in the browser makes no step.
pub(crate) struct Pause(Arc<Recording>);

impl Recording {
    pub(crate) fn new(guarded: LiveRun, freeze: Option<Freeze>, program: PathBuf) -> Self {
        let steps = StepLog::new(guarded.writer.clone());
        Self { guarded, freeze, program, steps, tabs_numbered: AtomicU32::new(0), pauses: AtomicU32::new(0) }
    }

    /// Resolves when every step that has ended is on disk.
    pub(crate) async fn filed(&self) {
        self.steps.filed().await;
    }

    fn is_paused(&self) -> bool {
        self.pauses.load(Ordering::Relaxed) > 0
    }
}

impl Recorder {
    pub(crate) fn new(recording: Arc<Recording>, root: Session) -> Arc<Self> {
        Arc::new(Self { recording, root, downloads: Downloads::default(), targets: Mutex::default() })
    }

    /// Attaches to every target, now and later.
    pub(crate) async fn start(&self, downloads: Option<&Path>) -> Result<()> {
        let behaviour = match downloads {
            Some(folder) => json!({ "behavior": "allow", "downloadPath": folder, "eventsEnabled": true }),
            None => json!({ "behavior": "default", "eventsEnabled": true }),
        };
        self.root.notify("Browser.setDownloadBehavior", behaviour);
        let attach = json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true });
        let attached = self.root.call::<Value>("Target.setAutoAttach", attach).await;
        attached.map(drop).context("the browser would not let its tabs be recorded; try a newer one")
    }

    /// Opens an address from the browser's command line.
    pub(crate) async fn open_first_page(&self, url: &str) {
        let unused = self.tabs().into_iter().find(|tab| tab.number().is_none());
        let target = match unused {
            Some(tab) => tab.page.id.clone(),
            None => {
                let created = self.root.call::<Value>("Target.createTarget", json!({ "url": "about:blank" })).await;
                created.unwrap_or_default()["targetId"].as_str().unwrap_or_default().to_owned()
            }
        };
        self.navigate(&target, url).await;
    }

    /// Navigates a new tab, as a step, and returns once the navigation is under way.
    pub(crate) async fn navigate(&self, target: &str, url: &str) {
        let ticket = self.hold(target, &CommandKind::Act(Gesture::navigate(url))).await;
        if let Some(tab) = self.tab(target) {
            let committed = tab.page.session.call_raw("Page.navigate", json!({ "url": url }));
            // Clients read a new tab's address as soon as they are answered.
            let _ = timeout(ATTACH_WAIT, committed).await;
        }
        drop(ticket);
    }

    pub(crate) fn must_hold(&self, target: &str, kind: &CommandKind) -> bool {
        match kind {
            CommandKind::None | CommandKind::Script => false,
            CommandKind::Resume => self.targets.locked().is_awaited(target),
            CommandKind::Act(gesture) => self.tab(target).is_some_and(|tab| tab.must_hold(gesture)),
            CommandKind::Screenshot
            | CommandKind::OpenTab { .. }
            | CommandKind::ShowTab { .. }
            | CommandKind::Close(_) => true,
        }
    }

    /// For a command that need not wait. The ticket is dropped when the browser has answered it.
    pub(crate) fn pass(&self, target: &str, kind: &CommandKind) -> Option<Ticket> {
        match kind {
            CommandKind::Script => self.tab(target).and_then(|tab| tab.script_began()),
            CommandKind::Act(gesture) => self.tab(target)?.pass(gesture),
            _ => None,
        }
    }

    /// Captures what the command would destroy, within a bound.
    pub(crate) async fn hold(&self, target: &str, kind: &CommandKind) -> Option<Ticket> {
        let _ = timeout(ATTACH_WAIT, async {
            while self.targets.locked().is_awaited(target) {
                sleep(Duration::from_millis(2)).await;
            }
        })
        .await;
        match kind {
            CommandKind::Act(gesture) => self.tab(target)?.hold(gesture).await,
            CommandKind::Screenshot => self.tab(target)?.yield_shutter().await,
            CommandKind::ShowTab { target: named } => {
                let tab = self.tab(named.as_deref().unwrap_or(target))?;
                let is_switch =
                    tab.number().is_some() && self.acted_last().is_some_and(|last| !Arc::ptr_eq(&last, &tab));
                is_switch.then_some(())?;
                tab.hold(&Gesture::ShowTab).await
            }
            CommandKind::Close(Closing::Tab(named)) => {
                self.tab(named.as_deref().unwrap_or(target))?.close().await;
                None
            }
            CommandKind::Close(closing) => {
                let is_doomed = |tab: &&Arc<Tab>| !matches!(closing, Closing::Context(id) if *id != tab.page.context);
                join_all(self.tabs().iter().filter(is_doomed).map(Tab::finish)).await;
                None
            }
            _ => self.pass(target, kind),
        }
    }

    /// Opens a step for an action that its commands do not show. The action lasts as long as the ticket.
    pub(crate) async fn begin(&self, target: &str, action: &'static str, label: String) -> Option<Ticket> {
        self.hold(target, &CommandKind::Act(Gesture::Named { action, label })).await
    }

    /// Captures a tab before a script focuses or scrolls it for an action.
    pub(crate) async fn prepare(&self, target: &str) {
        self.hold(target, &CommandKind::Act(Gesture::Prepare { is_scroll: false })).await;
    }

    /// Ends the open step of one tab or of all, and captures what has changed since.
    pub(crate) async fn finish(&self, target: Option<&str>) {
        let tabs = target.map_or_else(|| self.tabs(), |target| self.tab(target).into_iter().collect());
        join_all(tabs.iter().map(Tab::finish)).await;
    }

    /// Settles and captures a tab as a step, and returns when that is written.
    pub(crate) async fn note(&self, target: &str, note: Note) -> Result<Step> {
        let tab = self.tab(target).context("the tab is closed")?;
        tab.note(note).await.context("the step could not be written")
    }

    /// The tab's last step that has ended, once it is written.
    pub(crate) async fn last_step(&self, target: &str) -> Option<Step> {
        self.tab(target)?.last_step().await
    }

    /// The tab that a `mark` is about, with the number of the last action in it.
    pub(crate) fn current_tab(&self) -> Option<(Option<u32>, String)> {
        self.acted_last().map(|tab| (tab.cause(), tab.page.id.clone()))
    }

    pub(crate) fn pause(&self) -> Pause {
        self.recording.pauses.fetch_add(1, Ordering::Relaxed);
        Pause(self.recording.clone())
    }

    /// Keeps what a person has typed within `period`, and left in the page, out of every later capture.
    pub(crate) async fn conceal_typed(&self, period: Duration) {
        let script = format!("webwitnessObserver.concealTyped({})", period.as_millis());
        let tabs = self.tabs();
        let observers = tabs.iter().flat_map(|tab| {
            tab.page.contexts(|context| context.is_observer).into_iter().map(move |context| (tab, context))
        });
        join_all(observers.map(|(tab, context)| tab.page.evaluate(&context, &script))).await;
    }

    pub(crate) fn browser_ended(&self, why: &str) {
        let tabs = std::mem::take(&mut *self.targets.locked()).tabs();
        for tab in tabs {
            tab.ended(why, None);
        }
    }

    pub(crate) fn step_in(&self, target: &str) -> Option<u32> {
        self.tab(target)?.cause()
    }

    /// The address of a frame in the target's tab. A frame that has no site of its own acts for that tab.
    pub(crate) fn address_of(&self, target: &str, frame: &str) -> Url {
        let has_site = |address: &String| !address.starts_with("about:");
        parsed(self.tab(target).map(|tab| tab.page.address_of(frame).filter(has_site).unwrap_or(tab.page.address())))
    }

    /// The address of the frame that keys go to.
    pub(crate) fn focused_address(&self, target: &str) -> Url {
        parsed(self.tab(target).map(|tab| tab.page.focused_address()))
    }

    /// The tab's frames that show a sign-in or payment page.
    pub(crate) fn sensitive_frames(&self, target: &str) -> Vec<String> {
        let Some(tab) = self.tab(target) else { return Vec::new() };
        let frames = tab.page.frames.locked();
        frames.iter().filter(|(_, frame)| page::is_sensitive(&frame.url)).map(|(id, _)| id.clone()).collect()
    }

    /// Where a subframe is in its tab's viewport, if it is drawn.
    pub(crate) async fn box_of(&self, target: &str, frame: &str) -> Option<Rect> {
        self.tab(target)?.page.box_of(frame).await
    }

    fn tab(&self, target: &str) -> Option<Arc<Tab>> {
        self.targets.locked().tab_of(target)
    }

    fn tabs(&self) -> Vec<Arc<Tab>> {
        self.targets.locked().tabs()
    }

    fn acted_last(&self) -> Option<Arc<Tab>> {
        self.tabs().into_iter().max_by_key(|tab| (tab.cause(), tab.page.ordinal))
    }

    async fn tab_requesting(&self, url: &str) -> Option<Arc<Tab>> {
        let found = async {
            loop {
                let sent = |tab: Arc<Tab>| Some((tab.page.traffic.locked().began(url)?, tab.clone()));
                match self.tabs().into_iter().filter_map(sent).max_by_key(|(began, _)| *began) {
                    Some((_, tab)) => return tab,
                    None => sleep(Duration::from_millis(2)).await,
                }
            }
        };
        timeout(REQUEST_NEWS_WAIT, found).await.ok()
    }
}

impl Observer for Recorder {
    fn step_of<'a>(&'a self, _: &'a str, url: &'a str) -> BoxFuture<'a, Option<u32>> {
        Box::pin(async move {
            let causes: Vec<_> = self.tabs().iter().filter_map(|tab| tab.cause()).collect();
            let sender = if causes.len() > 1 { self.tab_requesting(url).await } else { None };
            sender.and_then(|tab| tab.cause()).or(causes.into_iter().max())
        })
    }

    fn answered(&self, url: &str, content_type: &str) {
        self.downloads.note_response(url, content_type);
    }

    fn turn<'a>(&'a self, _: &'a str, url: &'a str) -> BoxFuture<'a, ()> {
        Box::pin(async move {
            if self.recording.freeze.as_ref().is_some_and(|freeze| freeze.stepped_timers)
                && let Some(tab) = self.tab_requesting(url).await
            {
                traffic::turn(&tab.page.traffic, url).await;
            }
        })
    }
}

impl Drop for Pause {
    fn drop(&mut self) {
        self.0.pauses.fetch_sub(1, Ordering::Relaxed);
    }
}

fn parsed(address: Option<String>) -> Url {
    static BLANK: LazyLock<Url> = LazyLock::new(|| Url::parse("about:blank").expect("this is a URL"));
    address.and_then(|address| Url::parse(&address).ok()).unwrap_or_else(|| BLANK.clone())
}

/// A string of a CDP message, or nothing.
fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
