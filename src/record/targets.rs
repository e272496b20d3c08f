//! Our own sessions: one on every page, cross-site frame and worker, set up before it runs.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::{Value, json};

use super::frozen_clock::FrozenClock;
use super::page::{Frame, Page};
use super::tab::Tab;
use super::{Recorder, text, udp};
use crate::browser::cdp::Session;
use crate::locked::Locked;

/// The name of our isolated world, and of the function by which it reports.
pub(crate) const WORLD: &str = "webwitness";
const OBSERVER: &str = include_str!("observer.js");

#[derive(Default)]
pub(crate) struct Targets {
    by_session: HashMap<String, Target>,
    /// By browser context.
    clocks: HashMap<String, Arc<FrozenClock>>,
    tabs_seen: u32,
}

#[derive(Clone)]
pub(crate) struct Target {
    pub(crate) id: String,
    pub(crate) kind: Kind,
    pub(crate) session: Session,
    /// Shared workers and service workers have none.
    pub(crate) tab: Option<Arc<Tab>>,
    pub(crate) clock: Option<Arc<FrozenClock>>,
    opener: Option<String>,
    url: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Page,
    Frame,
    Worker,
}

impl Targets {
    pub(crate) fn get(&self, session: &str) -> Option<Target> {
        self.by_session.get(session).cloned()
    }

    pub(crate) fn tab_of(&self, target: &str) -> Option<Arc<Tab>> {
        self.by_session.values().find(|known| known.id == target)?.tab.clone()
    }

    pub(crate) fn tabs(&self) -> Vec<Arc<Tab>> {
        self.by_session
            .values()
            .filter(|target| target.kind == Kind::Page)
            .filter_map(|page| page.tab.clone())
            .collect()
    }

    /// Whether a client has heard of this target before us.
    pub(crate) fn is_awaited(&self, target: &str) -> bool {
        !target.is_empty() && !self.by_session.values().any(|known| known.id == target)
    }
}

impl Recorder {
    pub(crate) fn attached(&self, parent: Option<&Target>, event: &Value) {
        let (info, session) = (&event["targetInfo"], self.root.sibling(text(&event["sessionId"])));
        let kind = match text(&info["type"]) {
            "page" => Some(Kind::Page),
            "iframe" => Some(Kind::Frame),
            "worker" | "shared_worker" | "service_worker" => Some(Kind::Worker),
            _ => None,
        };
        let mut targets = self.targets.locked();
        // A client's session on a single page is announced here as well.
        let is_known = kind == Some(Kind::Page) && !targets.is_awaited(text(&info["targetId"]));
        let Some(kind) = kind.filter(|_| !is_known) else {
            if event["waitingForDebugger"] == true {
                session.notify("Runtime.runIfWaitingForDebugger", json!({}));
            }
            return;
        };
        // A context's clock goes when its last target does.
        targets
            .clocks
            .retain(|context, clock| context == text(&info["browserContextId"]) || Arc::strong_count(clock) > 1);
        let clock = self.recording.freeze.as_ref().map(|freeze| {
            let context = targets.clocks.entry(text(&info["browserContextId"]).into());
            context.or_insert_with(|| FrozenClock::new(freeze.clone())).clone()
        });
        let tab = if kind == Kind::Page {
            targets.tabs_seen += 1;
            let page = Page::new(info, targets.tabs_seen, session.clone(), self.recording.clone());
            Some(Tab::new(Arc::new(page), clock.clone()))
        } else {
            parent.and_then(|parent| parent.tab.clone())
        };
        let (id, url) = (text(&info["targetId"]).into(), text(&info["url"]).to_owned());
        let twins = targets.by_session.values().filter(|other| other.url == url).count();
        let opener = info["openerId"].as_str().map(Into::into);
        let target = Target { id, kind, session, tab, clock, opener, url };
        let opener = target.opener.as_ref().and_then(|opener| targets.tab_of(opener));
        targets.by_session.insert(target.session.id.to_string(), target.clone());
        drop(targets);

        if let (Kind::Frame, Some(tab)) = (kind, &target.tab) {
            let parent = info["parentFrameId"].as_str().or(parent.map(|parent| parent.id.as_str())).map(Into::into);
            let frame = Frame { parent, url: target.url.clone(), session: target.session.clone() };
            tab.page.frames.locked().insert(target.id.clone(), frame);
        }
        self.set_up(&target, twins);
        if let (Kind::Page, Some(tab), Some(opener)) = (kind, &target.tab, opener) {
            tab.popped_up(&opener);
        }
    }

    pub(crate) fn detached(&self, session: &str) {
        let Some(target) = self.targets.locked().by_session.remove(session) else { return };
        if let Some(clock) = &target.clock {
            clock.forget(session);
        }
        let Some(tab) = &target.tab else { return };
        tab.page.contexts.locked().retain(|context| *context.session.id != *session);
        if target.kind == Kind::Page {
            let opener = target.opener.and_then(|opener| self.tab(&opener));
            tab.ended("the tab closed", opener.as_deref());
        } else {
            tab.page.frames.locked().retain(|_, frame| *frame.session.id != *session);
        }
    }

    /// All is sent at once: a target that waits for its debugger may answer nothing until it runs.
    pub(crate) fn set_up(&self, target: &Target, twins: usize) {
        let session = &target.session;
        session.notify("Runtime.enable", json!({}));
        if let Some(tab) = &target.tab {
            // The buffers only have to hold what a service worker or a mock has just answered.
            let buffers =
                json!({ "maxTotalBufferSize": 8 << 20, "maxResourceBufferSize": 2 << 20, "maxPostDataSize": 1 });
            session.notify("Network.enable", buffers);
            let filter = json!([{ "type": "iframe" }, { "type": "worker" }]);
            let attach =
                json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": filter });
            session.notify("Target.setAutoAttach", attach);
            if target.kind != Kind::Worker {
                self.observe(session);
                udp::watch_peers(session);
                target.clock.iter().for_each(|clock| clock.freeze_documents(session, &tab.page));
            }
        } else {
            // For word of WebTransport alone.
            session.notify("Network.enable", json!({ "maxTotalBufferSize": 1, "maxPostDataSize": 1 }));
        }
        if let (Kind::Worker, Some(clock)) = (target.kind, &target.clock) {
            clock.freeze_worker(session, target.tab.as_ref().map_or(0, |tab| tab.page.ordinal), &target.url, twins);
        }
        session.notify("Runtime.runIfWaitingForDebugger", json!({}));
    }

    /// A client is about to let `target` run. A service worker takes its sessions' commands in no
    /// order, so each session that may be the first carries the freeze.
    pub(crate) fn resuming(&self, target: &str, clients: &Session) {
        let is_lone_worker = |known: &&Target| known.id == target && known.tab.is_none();
        let worker = self.targets.locked().by_session.values().find(is_lone_worker).cloned();
        if let Some(Target { clock: Some(clock), session, .. }) = worker {
            clock.freeze_worker_by(clients, &session.id);
        }
    }

    fn observe(&self, session: &Session) {
        session.notify("Page.enable", json!({}));
        session.notify("Log.enable", json!({}));
        session.notify("Runtime.addBinding", json!({ "name": WORLD, "executionContextName": WORLD }));
        let source =
            format!("(() => {{{OBSERVER}\nobserve('{WORLD}', {});}})()", json!(self.recording.guarded.settings.mask));
        let script = json!({ "source": source, "worldName": WORLD, "runImmediately": true });
        session.notify("Page.addScriptToEvaluateOnNewDocument", script);
    }
}
