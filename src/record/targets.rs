//! Our own sessions: one on every page, cross-site frame and worker, set up before it runs.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};

use serde_json::json;
use tracing::debug;

use super::client_pauses::ClientPauses;
use super::frozen_clock::FrozenClock;
use super::page::{Frame, Page, at_document_start};
use super::recording::Recording;
use super::steps::Input;
use super::tab::Tab;
use super::test_log::Ancestry;
use super::udp;
use crate::browser::cdp::page::{self, AddScriptToEvaluateOnNewDocumentParams};
use crate::browser::cdp::runtime::{self, AddBindingParams, RunIfWaitingForDebuggerParams};
use crate::browser::cdp::target::DetachFromTargetParams;
use crate::browser::cdp::{self, Session, TargetInfo, log, network, service_worker};
use crate::locked::Locked;
use crate::run::TAB_CLOSED;
use crate::{javascript, locator};

/// The name of our isolated world, and of the function by which it reports.
pub(super) const WORLD: &str = "webwitness";
/// A function of the masks.
static OBSERVER: LazyLock<String> = LazyLock::new(|| {
    let parts = [
        include_str!("aims.js"),
        include_str!("appearance.js"),
        include_str!("flashes.js"),
        include_str!("observer.js"),
    ];
    format!(
        "((masks) => {{{}\nobserve('{WORLD}', masks, () => {});}})",
        parts.concat(),
        javascript::library(&locator::SCRIPTS)
    )
});

pub(super) struct Targets {
    recording: Arc<Recording>,
    root: Session,
    pub(super) pauses: Arc<ClientPauses>,
    /// Of the process that last asked for a tab, or else that launched the browser.
    pub(super) creator: Mutex<Ancestry>,
    /// For the next tab, in a rerun.
    pub(super) next_seed: Mutex<Option<u32>>,
    table: Mutex<Table>,
}

#[derive(Default)]
struct Table {
    by_session: HashMap<String, Target>,
    /// By browser context.
    clocks: HashMap<String, Arc<FrozenClock>>,
    tabs_seen: u32,
}

#[derive(Clone)]
pub(super) struct Target {
    pub(super) id: String,
    pub(super) kind: Kind,
    pub(super) session: Session,
    /// Shared workers and service workers have none.
    pub(super) tab: Option<Arc<Tab>>,
    pub(super) clock: Option<Arc<FrozenClock>>,
    url: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Page,
    Frame,
    Worker,
}

impl Targets {
    pub(super) fn new(recording: Arc<Recording>, root: Session, launcher: Ancestry) -> Self {
        Self {
            recording,
            root,
            pauses: Arc::default(),
            creator: launcher.into(),
            next_seed: Mutex::default(),
            table: Mutex::default(),
        }
    }

    pub(super) fn get(&self, session: &str) -> Option<Target> {
        self.table.locked().by_session.get(session).cloned()
    }

    pub(super) fn tab_of(&self, target: &str) -> Option<Arc<Tab>> {
        self.table.locked().by_session.values().find(|known| known.id == target)?.tab.clone()
    }

    /// Of a service worker or a shared worker, which may outlive the tab that started it.
    pub(super) fn worker_address(&self, target: &str) -> Option<String> {
        let table = self.table.locked();
        table
            .by_session
            .values()
            .find(|known| known.id == target && known.tab.is_none())
            .map(|worker| worker.url.clone())
    }

    pub(super) fn tabs(&self) -> Vec<Arc<Tab>> {
        let table = self.table.locked();
        table.by_session.values().filter(|it| it.kind == Kind::Page).filter_map(|page| page.tab.clone()).collect()
    }

    pub(super) fn clocks(&self) -> Vec<Arc<FrozenClock>> {
        self.table.locked().clocks.values().cloned().collect()
    }

    /// Whether a client has heard of this target before us.
    pub(super) fn is_awaited(&self, target: &str) -> bool {
        !target.is_empty() && !self.table.locked().by_session.values().any(|known| known.id == target)
    }

    pub(super) fn attached(&self, parent: Option<&Target>, session: &str, info: TargetInfo, is_waiting: bool) {
        let session = self.root.sibling(session);
        let kind = match info.r#type.as_str() {
            // A client's session on a single page is announced here as well.
            "page" if self.is_awaited(&info.target_id) => Kind::Page,
            "iframe" => Kind::Frame,
            "worker" | "shared_worker" | "service_worker" => Kind::Worker,
            _ if is_waiting => return session.send(RunIfWaitingForDebuggerParams {}),
            _ => return,
        };
        debug!(kind = %info.r#type, url = %info.url, "attached to a target");
        let opener = info.opener_id.as_ref().filter(|_| kind == Kind::Page).and_then(|opener| self.tab_of(opener));
        let mut table = self.table.locked();
        // A context's clock goes when its last target does.
        table.clocks.retain(|context, clock| *context == info.browser_context_id || Arc::strong_count(clock) > 1);
        let clock = self.recording.freeze.as_ref().map(|freeze| {
            let context = table.clocks.entry(info.browser_context_id.clone());
            context.or_insert_with(|| FrozenClock::new(freeze.clone())).clone()
        });
        let tab = if kind == Kind::Page {
            table.tabs_seen += 1;
            let mut page =
                Page::new(&info, table.tabs_seen, session.clone(), clock.is_some(), !self.recording.masks.is_empty());
            let client = opener.as_ref().map_or(&self.creator, |opener| &opener.page.client).locked().clone();
            // A tab that was there before us came with the browser, and not with a test.
            let seed = || self.next_seed.locked().take().or_else(|| self.recording.tests.next_seed(&client));
            page.seed = is_waiting.then(seed).flatten().unwrap_or(page.seed);
            (page.client, page.came_with_browser) = (client.into(), !is_waiting);
            let opener = opener.as_ref().map(Arc::downgrade).unwrap_or_default();
            Some(Tab::new(Arc::new(page), clock.clone(), opener, self.recording.clone()))
        } else {
            parent.and_then(|parent| parent.tab.clone())
        };
        let twins = table.by_session.values().filter(|other| other.url == info.url).count();
        let target = Target { id: info.target_id, kind, session, tab, clock, url: info.url };
        table.by_session.insert(target.session.id.to_string(), target.clone());
        drop(table);

        if let (Kind::Frame, Some(tab)) = (kind, &target.tab) {
            let parent = info.parent_frame_id.or(parent.map(|parent| parent.id.clone()));
            let frame = Frame { parent, url: target.url.clone(), session: target.session.clone() };
            tab.page.frames.locked().insert(target.id.clone(), frame);
        }
        self.set_up(&target, twins);
        if info.r#type == "service_worker" {
            // Only a page's session hears that one is unregistered.
            let tabs = self.tabs().into_iter().filter(|tab| tab.page.context == info.browser_context_id);
            tabs.for_each(|tab| tab.page.session.send(service_worker::EnableParams {}));
        }
        // The first session to let one of these run does so for all, and a client may have more to set up.
        if is_waiting && (opener.is_some() || kind == Kind::Worker) {
            tokio::spawn(self.pauses.clone().resume_after_clients(
                self.root.clone(),
                target.id.clone(),
                target.session.clone(),
            ));
        } else {
            target.session.send(RunIfWaitingForDebuggerParams {});
        }
        if let Some(tab) = target.tab.filter(|_| opener.is_some()) {
            tab.page.traffic.locked().expect_navigation();
            tab.handle(Input::Opened);
        }
    }

    pub(super) fn detached(&self, session: &str) {
        let Some(target) = self.table.locked().by_session.remove(session) else { return };
        target.clock.iter().for_each(|clock| clock.forget(session));
        let Some(tab) = &target.tab else { return };
        tab.page.contexts.locked().retain(|context| *context.session.id != *session);
        if target.kind == Kind::Page {
            tab.page.end.get_or_init(|| TAB_CLOSED.into());
            tab.handle(Input::Closed);
        } else {
            tab.page.frames.locked().retain(|_, frame| *frame.session.id != *session);
        }
    }

    /// A service worker cannot end while we are attached to it.
    pub(super) fn leave_worker(&self, target: &str) {
        let worker = self.table.locked().by_session.values().find(|it| it.id == target && it.tab.is_none()).cloned();
        worker.into_iter().for_each(|it| {
            self.root.send(DetachFromTargetParams { session_id: Some(it.session.id.to_string().into()) })
        });
    }

    pub(super) fn end_all(&self, why: &str) {
        let tabs = self.tabs();
        *self.table.locked() = Table::default();
        tabs.iter().for_each(|tab| drop(tab.page.end.set(why.into())));
        tabs.iter().for_each(|tab| tab.handle(Input::Closed));
    }

    /// All is sent at once: a target that waits for its debugger may answer nothing until it runs.
    pub(super) fn set_up(&self, target: &Target, twins: usize) {
        let session = &target.session;
        session.send(runtime::EnableParams {});
        // The buffers only have to hold what a service worker or a mock has just answered. A worker with no tab
        // is watched for WebTransport alone.
        session.send(network::EnableParams {
            max_total_buffer_size: Some(if target.tab.is_some() { 8 << 20 } else { 1 }),
            max_resource_buffer_size: target.tab.as_ref().map(|_| 2 << 20),
            max_post_data_size: Some(1),
            ..Default::default()
        });
        if let Some(tab) = &target.tab {
            session.send(cdp::auto_attach(&["iframe", "worker"]));
            if target.kind != Kind::Worker {
                self.observe(session);
                udp::watch_peers(session);
                target.clock.iter().for_each(|clock| clock.freeze_documents(session, &tab.page));
            }
        }
        if let (Kind::Worker, Some(clock)) = (target.kind, &target.clock) {
            clock.freeze_worker(session, target.tab.as_ref().map_or(0, |tab| tab.page.seed), &target.url, twins);
        }
    }

    /// A service worker takes its sessions' commands in no order, so each session that may be the first
    /// carries the freeze.
    pub(super) fn freeze_lone_worker(&self, target: &str, through: &Session) {
        let worker = self.table.locked().by_session.values().find(|it| it.id == target && it.tab.is_none()).cloned();
        if let Some(Target { clock: Some(clock), session, .. }) = worker {
            clock.freeze_worker_by(through, &session.id);
        }
    }

    fn observe(&self, session: &Session) {
        session.send(page::EnableParams::default());
        session.send(log::EnableParams {});
        session.send(AddBindingParams { name: WORLD.into(), execution_context_name: Some(WORLD.into()) });
        let source = format!("{}({})", *OBSERVER, json!(self.recording.masks));
        let world_name = Some(WORLD.into());
        session.send(AddScriptToEvaluateOnNewDocumentParams { world_name, ..at_document_start(source) });
    }
}
