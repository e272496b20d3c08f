//! Our client's view of one browser: its tabs and frames, kept up to date from its events.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot, watch};

use super::mocks::{self, Route};
use crate::browser::cdp::{OwnedEvent, Session};
use crate::browser::{self, Browser};
use crate::diagnose::cascade::Sheet;

pub(crate) struct Connection {
    pub(crate) browser: Arc<Browser>,
    pub(crate) root: Session,
    pub(crate) state: watch::Sender<State>,
    barriers: mpsc::UnboundedSender<oneshot::Sender<()>>,
}

#[derive(Default)]
pub(crate) struct State {
    pub(crate) tabs: Vec<Tab>,
    /// The number of the tab that tools act on. It outlives the tab, so that no action lands in another.
    pub(crate) current: u32,
    /// The sessions of frames in other processes, parents first, each with its tab's number.
    pub(crate) remote_frames: Vec<(u32, Session)>,
    /// Emulation commands, sent to every tab and frame, now and to come.
    pub(crate) overrides: Vec<(&'static str, Value)>,
    pub(crate) routes: Vec<Route>,
    /// By session and id.
    pub(crate) sheets: HashMap<(String, String), Sheet>,
    /// The page's own world, by session and frame.
    pub(crate) worlds: HashMap<(String, String), i64>,
    /// The session and node of the field whose file chooser has opened.
    pub(crate) chooser: Option<(Session, Value)>,
    /// What the agent has yet to be told.
    pub(crate) notices: Vec<String>,
    pub(crate) dialogs_opened: u32,
    max_tabs: usize,
    tabs_opened: u32,
}

#[derive(Clone)]
pub(crate) struct Tab {
    pub(crate) number: u32,
    pub(crate) target: String,
    pub(crate) session: Session,
    /// The frame that selectors, snapshots and scripts start from, if not the main one.
    pub(crate) frame: Option<String>,
    /// Such as `confirm "Delete it?"`, and what its prompt holds at first.
    pub(crate) dialog: Option<(String, String)>,
    pub(crate) is_loading: bool,
    pub(crate) has_crashed: bool,
}

impl Connection {
    pub(crate) async fn open(browser: Arc<Browser>, max_tabs: usize) -> Result<Arc<Self>> {
        let (root, events) = browser::connect(&browser).await?;
        let state = watch::Sender::new(State { max_tabs, current: 1, ..State::default() });
        let (barriers, waiting) = mpsc::unbounded_channel();
        tokio::spawn(follow(root.clone(), state.clone(), events, waiting));
        let mut pages = auto_attach();
        pages["filter"] = json!([{ "type": "page" }]);
        root.call::<Value>("Target.setAutoAttach", pages).await?;
        let connection = Self { browser, root, state, barriers };
        connection.catch_up().await;
        Ok(Arc::new(connection))
    }

    /// Returns once the state shows every event that came before the last answer.
    pub(crate) async fn catch_up(&self) {
        let (barrier, passed) = oneshot::channel();
        let _ = self.barriers.send(barrier);
        let _ = passed.await;
    }

    /// What `probe` finds in the state, as soon as it finds something.
    pub(crate) async fn until<T>(&self, deadline: Duration, mut probe: impl FnMut(&State) -> Option<T>) -> Option<T> {
        let (mut states, mut found) = (self.state.subscribe(), None);
        let has_found = |state: &State| {
            found = probe(state);
            found.is_some()
        };
        let _ = tokio::time::timeout(deadline, states.wait_for(has_found)).await;
        found
    }

    pub(crate) fn current_tab(&self) -> Option<Tab> {
        self.state.borrow().current_tab().cloned()
    }

    pub(crate) fn change_tab(&self, number: u32, change: impl FnOnce(&mut Tab)) {
        self.state
            .send_modify(|state| state.tabs.iter_mut().find(|tab| tab.number == number).map(change).unwrap_or(()));
    }
}

impl State {
    pub(crate) fn current_tab(&self) -> Option<&Tab> {
        self.tabs.iter().find(|tab| tab.number == self.current)
    }

    pub(crate) fn emulated(&self, method: &str) -> Option<Value> {
        self.overrides.iter().find(|(known, _)| *known == method).map(|(_, params)| params.clone())
    }

    pub(crate) fn sessions(&self) -> impl Iterator<Item = &Session> {
        self.tabs.iter().map(|tab| &tab.session).chain(self.remote_frames.iter().map(|(_, session)| session))
    }

    fn apply(&mut self, root: &Session, OwnedEvent { session, method, params }: OwnedEvent) {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let tab = self.tabs.iter_mut().find(|tab| *tab.session.id == session);
        match (method.as_str(), tab) {
            ("Target.attachedToTarget", _) => self.attach(root, &session, &params),
            ("Target.detachedFromTarget", _) => self.detach(&text(&params["sessionId"])),
            ("Fetch.requestPaused", _) => mocks::answer(&root.sibling(&session), &self.routes, &params),
            ("CSS.styleSheetAdded", _) => {
                let header = &params["header"];
                self.sheets.insert((session, text(&header["styleSheetId"])), Sheet::of(header));
            }
            ("CSS.styleSheetRemoved", _) => drop(self.sheets.remove(&(session, text(&params["styleSheetId"])))),
            ("Runtime.executionContextCreated", _) if params["context"]["auxData"]["isDefault"] == true => {
                let frame = text(&params["context"]["auxData"]["frameId"]);
                self.worlds.insert((session, frame), params["context"]["id"].as_i64().unwrap_or_default());
            }
            ("Page.fileChooserOpened", _) => {
                self.chooser = Some((root.sibling(&session), params["backendNodeId"].clone()))
            }
            ("Page.javascriptDialogOpening", Some(tab)) => {
                tab.dialog =
                    Some((format!("{} {}", text(&params["type"]), params["message"]), text(&params["defaultPrompt"])));
                self.dialogs_opened += 1;
            }
            ("Page.javascriptDialogClosed", Some(tab)) => tab.dialog = None,
            ("Page.frameStartedLoading", Some(tab)) if params["frameId"] == tab.target => tab.is_loading = true,
            ("Page.frameStoppedLoading", Some(tab)) if params["frameId"] == tab.target => tab.is_loading = false,
            ("Page.domContentEventFired", Some(tab)) => tab.is_loading = false,
            ("Page.frameNavigated", Some(tab)) if params["frame"]["id"] == tab.target => tab.frame = None,
            ("Inspector.targetCrashed", Some(tab)) => (tab.has_crashed, tab.is_loading) = (true, false),
            ("Inspector.targetReloadedAfterCrash", Some(tab)) => tab.has_crashed = false,
            _ => {}
        }
    }

    fn attach(&mut self, root: &Session, parent: &str, params: &Value) {
        let session = root.sibling(params["sessionId"].as_str().unwrap_or_default());
        let info = &params["targetInfo"];
        let target = info["targetId"].as_str().unwrap_or_default().to_owned();
        if info["type"] == "page" && self.tabs.len() >= self.max_tabs {
            self.notices
                .push(format!("A new tab was closed, since {} are open; max_tabs sets the limit.", self.max_tabs));
            session.notify("Runtime.runIfWaitingForDebugger", json!({}));
            return root.notify("Target.closeTarget", json!({ "targetId": target }));
        }
        if info["type"] == "page" {
            self.tabs_opened += 1;
            let number = self.tabs_opened;
            if info["openerId"].is_string() {
                self.notices
                    .push(format!("The page opened tab {number}; browser_run \"tab {number}\" switches to it."));
            }
            session.notify("Emulation.setFocusEmulationEnabled", json!({ "enabled": true }));

            let session = session.clone();
            self.tabs.push(Tab {
                number,
                target,
                session,
                frame: None,
                dialog: None,
                is_loading: false,
                has_crashed: false,
            });
        } else if info["type"] == "iframe" {
            let tabs = self.tabs.iter().map(|tab| (tab.number, &tab.session));
            let mut parents = tabs.chain(self.remote_frames.iter().map(|(tab, session)| (*tab, session)));
            let tab = parents.find(|(_, session)| *session.id == *parent).map(|(tab, _)| tab);
            self.remote_frames.extend(tab.map(|tab| (tab, session.clone())));
        }
        // Enabled only once a page has loaded, the CSS domain would request its style sheets again.
        for method in ["Page.enable", "DOM.enable", "CSS.enable"] {
            session.notify(method, json!({}));
        }
        session.notify("Target.setAutoAttach", auto_attach());
        self.overrides.iter().for_each(|(method, params)| session.notify(method, params.clone()));
        session.notify("Runtime.runIfWaitingForDebugger", json!({}));
    }

    fn detach(&mut self, id: &str) {
        if let Some(tab) = self.tabs.extract_if(.., |tab| *tab.session.id == *id).next() {
            self.notices.push(format!("Tab {} closed.", tab.number));
            self.remote_frames.retain(|(number, _)| *number != tab.number);
        }
        self.remote_frames.retain(|(_, session)| *session.id != *id);
        self.sheets.retain(|(session, _), _| session != id);
        self.worlds.retain(|(session, _), _| session != id);
    }
}

async fn follow(
    root: Session,
    state: watch::Sender<State>,
    mut events: mpsc::UnboundedReceiver<OwnedEvent>,
    mut barriers: mpsc::UnboundedReceiver<oneshot::Sender<()>>,
) {
    loop {
        tokio::select! {
            biased;
            event = events.recv() => match event {
                Some(event) => state.send_modify(|state| state.apply(&root, event)),
                None => break,
            },
            barrier = barriers.recv() => match barrier {
                Some(barrier) => drop(barrier),
                None => break,
            },
        }
    }
    state.send_modify(|state| state.tabs.clear());
}

fn auto_attach() -> Value {
    json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true })
}
