//! The recorder's own CDP sessions: one on every page, cross-site frame and worker, each set up before its target runs.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use tracing::debug;

use super::client_pauses::ClientPauses;
use super::frozen_clock::FrozenClock;
use super::page::{Frame, Page, PageOptions};
use super::recording::Recording;
use super::steps::Input;
use super::tab::Tab;
use super::test_log::Ancestry;
use super::{observer, udp};
use crate::model::run::CaptureFailure;
use crate::record::browser::cdp::runtime::{self, RunIfWaitingForDebuggerParams};
use crate::record::browser::cdp::target::DetachFromTargetParams;
use crate::record::browser::cdp::{self, Session, TargetInfo, log, network, page, service_worker};
use crate::system::locked::Locked;

/// How many bytes of responses the browser keeps for a session. The recorder only reads a body that a service worker
/// has just served, so these are small.
const NETWORK_BUFFER_BYTES: i64 = 8 << 20;
const RESOURCE_BUFFER_BYTES: i64 = 2 << 20;

pub(super) struct Targets {
    pub(super) client_pauses: Arc<ClientPauses>,
    recording: Arc<Recording>,
    root: Session,
    /// The process that launched the browser. A tab that no test worker has asked for is its own.
    launcher: Ancestry,
    /// The tabs that test workers have asked for and that have not opened yet, oldest first.
    expected_tabs: Mutex<Vec<ExpectedTab>>,
    /// The seed that a rerun has chosen for the next tab.
    next_seed: Mutex<Option<u32>>,
    table: Mutex<Table>,
}

struct ExpectedTab {
    /// The id of its browser context, unless that is the default one.
    context: Option<String>,
    worker: Ancestry,
}

#[derive(Clone)]
pub(super) struct Target {
    pub(super) id: String,
    pub(super) kind: TargetKind,
    pub(super) session: Session,
    /// The tab that the target belongs to. Shared workers and service workers have none.
    pub(super) tab: Option<Arc<Tab>>,
    /// The clock of the target's browser context, if the run is frozen.
    pub(super) clock: Option<Arc<FrozenClock>>,
    /// The target's address when the recorder attached to it.
    url: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum TargetKind {
    Page,
    /// A frame that lives in another process than its parent.
    Frame,
    Worker,
}

#[derive(Default)]
struct Table {
    by_session: HashMap<String, Target>,
    clocks_by_context: HashMap<String, Arc<FrozenClock>>,
    tabs_seen: u32,
}

impl Targets {
    pub(super) fn new(recording: Arc<Recording>, root: Session, launcher: Ancestry) -> Self {
        Self {
            client_pauses: Arc::default(),
            recording,
            root,
            launcher,
            expected_tabs: Mutex::default(),
            next_seed: Mutex::default(),
            table: Mutex::default(),
        }
    }

    /// The target that one of the recorder's sessions is attached to.
    pub(super) fn get(&self, session: &str) -> Option<Target> {
        self.table.locked().by_session.get(session).cloned()
    }

    /// The target with this id.
    pub(super) fn find(&self, target: &str) -> Option<Target> {
        self.table.locked().find(target).cloned()
    }

    pub(super) fn tab_of(&self, target: &str) -> Option<Arc<Tab>> {
        self.table.locked().find(target)?.tab.clone()
    }

    /// The address of the target's script, if the target is a service worker or a shared worker.
    pub(super) fn worker_address(&self, target: &str) -> Option<String> {
        self.tabless_worker(target).map(|worker| worker.url)
    }

    /// The open tabs, in no order.
    pub(super) fn tabs(&self) -> Vec<Arc<Tab>> {
        let table = self.table.locked();
        let pages = table
            .by_session
            .values()
            .filter(|target| target.kind == TargetKind::Page);
        pages.filter_map(|page| page.tab.clone()).collect()
    }

    /// The sessions of the wanted tabs, and of their frames in other processes.
    pub(super) fn document_sessions(&self, is_wanted: impl Fn(&Tab) -> bool) -> Vec<Session> {
        let mut targets = Vec::from_iter(self.table.locked().by_session.values().cloned());
        targets.retain(|target| target.kind != TargetKind::Worker && target.tab.as_deref().is_some_and(&is_wanted));
        targets.into_iter().map(|target| target.session).collect()
    }

    /// The clocks of the wanted tabs, each only once.
    pub(super) fn clocks_of(&self, is_wanted: impl Fn(&Tab) -> bool) -> Vec<Arc<FrozenClock>> {
        let tabs = self.tabs();
        let wanted = tabs.iter().filter(|tab| is_wanted(tab));
        let contexts: HashSet<_> = wanted.map(|tab| &tab.page.browser_context).collect();
        let clocks = &self.table.locked().clocks_by_context;
        contexts
            .into_iter()
            .filter_map(|context| clocks.get(context).cloned())
            .collect()
    }

    /// Whether the recorder has yet to attach to this target. The empty id stands for the browser, which is known.
    pub(super) fn is_unknown(&self, target: &str) -> bool {
        !target.is_empty() && self.table.locked().find(target).is_none()
    }

    /// Notes that a test worker has asked for a tab in this browser context, or else in the default one.
    pub(super) fn expect_tab(&self, context: Option<&str>, worker: &Ancestry) {
        self.expected_tabs.locked().push(ExpectedTab {
            context: context.map(String::from),
            worker: worker.clone(),
        });
    }

    pub(super) fn set_next_seed(&self, seed: Option<u32>) {
        *self.next_seed.locked() = seed;
    }

    /// Registers a target that the browser has attached a session to, sets it up, and resumes it.
    ///
    /// `parent` is the target on whose session the browser announced it. `is_paused` says that it waits for a debugger.
    pub(super) fn attached(&self, parent: Option<&Target>, session: &str, info: TargetInfo, is_paused: bool) {
        let session = self.root.sibling(session);
        let Some(kind) = self.kind_to_record(&info) else {
            if is_paused {
                session.send(RunIfWaitingForDebuggerParams {});
            }
            return;
        };
        debug!(kind = %info.r#type, url = %info.url, "attached to a target");
        let opener = match &info.opener_id {
            Some(opener) if kind == TargetKind::Page => self.tab_of(opener),
            _ => None,
        };
        let is_popup = opener.is_some();

        let mut table = self.table.locked();
        let clock = table.clock_for(&info.browser_context_id, &self.recording);
        let tab = if kind == TargetKind::Page {
            table.tabs_seen += 1;
            let options = self.page_options(table.tabs_seen, &info.browser_context_id, opener.as_deref(), is_paused);
            let page = Page::new(&info, session.clone(), options);
            let opener = opener.as_ref().map(Arc::downgrade).unwrap_or_default();
            Some(Tab::new(Arc::new(page), clock.clone(), opener, self.recording.clone()))
        } else {
            parent.and_then(|parent| parent.tab.clone())
        };
        let same_url_count = table.by_session.values().filter(|other| other.url == info.url).count();
        let target = Target {
            id: info.target_id,
            kind,
            session,
            tab,
            clock,
            url: info.url,
        };
        table.by_session.insert(target.session.id.to_string(), target.clone());
        drop(table);

        if kind == TargetKind::Frame
            && let Some(tab) = &target.tab
        {
            let frame = Frame {
                parent: info.parent_frame_id.or(parent.map(|parent| parent.id.clone())),
                url: target.url.clone(),
                session: target.session.clone(),
            };
            tab.page.frames.insert(target.id.clone(), frame);
        }
        if let Some(coverage) = self.recording.coverage.as_ref().filter(|_| kind != TargetKind::Worker) {
            coverage.start(&target.session, is_popup);
        }
        self.set_up(&target, same_url_count);
        if info.r#type == "service_worker" {
            self.watch_service_workers(&info.browser_context_id);
        }

        let popup = target.tab.clone().filter(|_| is_popup);
        if let Some(popup) = &popup {
            popup.page.activity.traffic().set_unstarted(is_paused);
            popup.handle(Input::Opened);
        }
        // Resuming a popup or a worker in one session resumes it for all, and a client may still be setting it up.
        if is_paused && (is_popup || kind == TargetKind::Worker) {
            let pauses = self.client_pauses.clone();
            let resumed = pauses.resume_after_clients(self.root.clone(), target.id, target.session);
            tokio::spawn(async move {
                resumed.await;
                if let Some(popup) = popup {
                    popup.page.activity.traffic().set_unstarted(false);
                }
            });
        } else {
            target.session.send(RunIfWaitingForDebuggerParams {});
        }
    }

    /// Forgets the target of a session that has ended.
    pub(super) fn detached(&self, session: &str) {
        let Some(target) = self.table.locked().by_session.remove(session) else {
            return;
        };
        if let Some(clock) = &target.clock {
            clock.forget(session);
        }
        let Some(tab) = &target.tab else { return };
        tab.page.worlds.remove_all_in(session);
        if target.kind == TargetKind::Page {
            tab.page.liveness.end(CaptureFailure::TabClosed);
            tab.handle(Input::Closed);
        } else {
            tab.page.frames.remove_all_in(session);
        }
    }

    /// Detaches from the target if it is a service worker or a shared worker, which cannot end while it is attached.
    pub(super) fn detach_from_worker(&self, target: &str) {
        if let Some(worker) = self.tabless_worker(target) {
            self.root.send(DetachFromTargetParams {
                session_id: Some(worker.session.id.to_string().into()),
            });
        }
    }

    /// Forgets every target, because the browser is gone.
    pub(super) fn end_all(&self, why: &str) {
        let tabs = self.tabs();
        *self.table.locked() = Table::default();
        // Every tab is marked first, since a popup that closes would otherwise try to capture its opener.
        for tab in &tabs {
            tab.page.liveness.end(CaptureFailure::Other(why.into()));
        }
        for tab in &tabs {
            tab.handle(Input::Closed);
        }
    }

    /// Enables the events and installs the scripts that recording needs. `same_url_count` is how many other targets
    /// have this one's address, which distinguishes workers that run the same script.
    ///
    /// No answer is awaited, because a target that waits for its debugger may answer nothing until it runs.
    pub(super) fn set_up(&self, target: &Target, same_url_count: usize) {
        let session = &target.session;
        session.send(runtime::EnableParams {});
        // A worker with no tab is watched for WebTransport alone, so none of its bodies need be kept.
        let has_tab = target.tab.is_some();
        session.send(network::EnableParams {
            max_total_buffer_size: Some(if has_tab { NETWORK_BUFFER_BYTES } else { 1 }),
            max_resource_buffer_size: has_tab.then_some(RESOURCE_BUFFER_BYTES),
            max_post_data_size: Some(1),
            ..Default::default()
        });
        if has_tab {
            session.send(cdp::auto_attach(&["iframe", "worker"]));
        }

        if target.kind == TargetKind::Worker {
            if let Some(clock) = &target.clock {
                let tab_seed = match &target.tab {
                    Some(tab) => tab.page.seed,
                    None => self.recording.seeds.for_tab(0),
                };
                clock.freeze_worker(session, tab_seed, &target.url, same_url_count);
            }
        } else if let Some(tab) = &target.tab {
            session.send(page::EnableParams::default());
            session.send(log::EnableParams {});
            observer::install(session, &self.recording.masks);
            udp::watch_peers(session);
            if let Some(clock) = &target.clock {
                clock.freeze_documents(session, &tab.page);
            }
        }
    }

    /// Sends the freeze script to a service worker or a shared worker through a client's session as well. Such a worker
    /// does not order commands across sessions, so every session that might resume it has to send the script first.
    pub(super) fn freeze_tabless_worker(&self, target: &str, client_session: &Session) {
        if let Some(worker) = self.tabless_worker(target)
            && let Some(clock) = &worker.clock
        {
            clock.send_worker_freeze(client_session, &worker.session.id);
        }
    }

    /// Returns `None` for a target that is not recorded, such as the browser itself.
    fn kind_to_record(&self, info: &TargetInfo) -> Option<TargetKind> {
        match info.r#type.as_str() {
            // The browser also announces a client's session on a page that the recorder already has.
            "page" if self.is_unknown(&info.target_id) => Some(TargetKind::Page),
            "iframe" => Some(TargetKind::Frame),
            "worker" | "shared_worker" | "service_worker" => Some(TargetKind::Worker),
            _ => None,
        }
    }

    /// Decides who drives a new tab, and which random numbers it gets.
    fn page_options(&self, ordinal: u32, context: &str, opener: Option<&Tab>, is_paused: bool) -> PageOptions {
        let client = match opener {
            Some(opener) => opener.page.client.locked().clone(),
            None => self.take_creator(context),
        };
        // A tab that is running already came with the browser, and not with a test or a rerun.
        let came_with_browser = !is_paused;
        let chosen_seed = if came_with_browser {
            None
        } else {
            self.next_seed
                .locked()
                .take()
                .or_else(|| self.recording.tests.next_seed(&client))
        };
        PageOptions {
            ordinal,
            seed: self.recording.seeds.for_tab(chosen_seed.unwrap_or(ordinal)),
            came_with_browser,
            is_frozen: self.recording.freeze.is_some(),
            has_masks: !self.recording.masks.is_empty(),
            client,
            driver: opener
                .map(|opener| opener.page.driver.locked().clone())
                .unwrap_or_default(),
        }
    }

    /// The process that asked for the tab which has just opened in this browser context.
    fn take_creator(&self, context: &str) -> Ancestry {
        let mut expected = self.expected_tabs.locked();
        let in_context = expected.iter().position(|tab| tab.context.as_deref() == Some(context));
        match in_context.or_else(|| expected.iter().position(|tab| tab.context.is_none())) {
            Some(position) => expected.remove(position).worker,
            None => self.launcher.clone(),
        }
    }

    /// Enables `ServiceWorker` events in a context's tabs. Only a page's session is notified when one is unregistered.
    fn watch_service_workers(&self, browser_context: &str) {
        for tab in self.tabs() {
            if tab.page.browser_context == browser_context {
                tab.page.session.send(service_worker::EnableParams {});
            }
        }
    }

    /// The target with this id, if it is a service worker or a shared worker. These outlive the tab that starts them.
    fn tabless_worker(&self, id: &str) -> Option<Target> {
        let table = self.table.locked();
        let mut targets = table.by_session.values();
        targets.find(|target| target.id == id && target.tab.is_none()).cloned()
    }
}

impl Table {
    fn find(&self, id: &str) -> Option<&Target> {
        self.by_session.values().find(|target| target.id == id)
    }

    /// The clock of a browser context, if the run is frozen. This also drops the clocks of other contexts that have no
    /// target left.
    fn clock_for(&mut self, browser_context: &str, recording: &Arc<Recording>) -> Option<Arc<FrozenClock>> {
        let clocks = &mut self.clocks_by_context;
        clocks.retain(|context, clock| context == browser_context || Arc::strong_count(clock) > 1);
        let freeze = recording.freeze.as_ref()?;
        let entry = clocks.entry(browser_context.to_owned());
        let clock = entry.or_insert_with(|| FrozenClock::new(freeze.clone(), recording.clone()));
        Some(clock.clone())
    }
}
