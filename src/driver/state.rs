//! What our client knows of a browser's tabs and frames, kept up to date from its events.

use std::collections::HashMap;

use serde_json::json;

use super::mocks::{self, Route};
use crate::browser::cdp::dom::BackendNodeId;
use crate::browser::cdp::emulation::{MediaFeature, SetFocusEmulationEnabledParams};
use crate::browser::cdp::runtime::{ExecutionContextId, RunIfWaitingForDebuggerParams};
use crate::browser::cdp::target::{CloseTargetParams, SetAutoAttachParams};
use crate::browser::cdp::{self, Encoded, Event, Session, StyleSheet, TargetInfo, css, debugger, dom, page};
use crate::record::at_document_start;

const MAX_CAUGHT: usize = 50;

#[derive(Default)]
pub(super) struct State {
    pub(super) tabs: Vec<Tab>,
    /// The number of the tab that actions go to. It outlives the tab, so that none lands in another.
    pub(super) current: u32,
    pub(super) max_tabs: usize,
    pub(super) role: Role,
    /// What the page has thrown and caught itself, while that is asked for.
    pub(super) caught: Vec<String>,
    /// The sessions of frames in other processes, parents first, each with its tab's number.
    pub(super) remote_frames: Vec<(u32, Session)>,
    /// Emulation commands, sent to every tab and frame, now and to come.
    pub(super) overrides: Vec<Encoded>,
    /// The emulated media type and features.
    pub(super) media: (String, Vec<MediaFeature>),
    pub(super) routes: Vec<Route>,
    /// By session and id.
    pub(super) sheets: HashMap<(String, String), StyleSheet>,
    /// The page's own world, by session and frame.
    pub(super) worlds: HashMap<(String, String), ExecutionContextId>,
    /// The field whose file chooser has opened.
    pub(super) chooser: Option<(Session, BackendNodeId)>,
    pub(super) notices: Vec<Notice>,
    pub(super) dialogs_opened: u32,
    pub(super) tabs_opened: u32,
}

/// What we are to the browser's pages.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Role {
    /// An agent's hands, on pages that may take neither the screen nor the pointer.
    #[default]
    Agent,
    /// In place of another client, which set no such limit.
    StandIn,
    /// In a person's own browser, where we only read.
    Guest,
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

/// What has become of a tab, which the caller may not expect.
pub(crate) enum Notice {
    Opened(u32),
    Closed(u32),
    /// A new one was closed, since this many are open.
    OverLimit(usize),
}

impl State {
    pub(super) fn current_tab(&self) -> Option<&Tab> {
        self.tabs.iter().find(|tab| tab.number == self.current)
    }

    pub(super) fn sessions(&self) -> impl Iterator<Item = &Session> {
        self.tabs.iter().map(|tab| &tab.session).chain(self.remote_frames.iter().map(|(_, session)| session))
    }

    pub(super) fn apply(&mut self, root: &Session, session: String, event: Event) {
        match (event, self.tabs.iter_mut().find(|tab| *tab.session.id == session)) {
            (Event::Attached { session_id, target_info, .. }, _) => {
                self.attach(root, &session, &session_id, target_info)
            }
            (Event::Detached { session_id }, _) => self.detach(&session_id),
            (Event::RequestPaused { request_id, request }, _) => {
                root.sibling(&session).send(mocks::answer(&self.routes, request_id, &request));
            }
            (Event::StyleSheetAdded { header }, _) => {
                drop(self.sheets.insert((session, header.style_sheet_id.clone()), header))
            }
            (Event::StyleSheetRemoved { style_sheet_id }, _) => drop(self.sheets.remove(&(session, style_sheet_id))),
            (Event::ContextCreated { context }, _) if context.aux_data.is_default => {
                self.worlds.insert((session, context.aux_data.frame_id), context.id);
            }
            (Event::Paused { data }, _) => {
                root.sibling(&session).send(debugger::ResumeParams::default());
                let thrown = data["description"].as_str().or(data["value"].as_str());
                let is_wanted = data["uncaught"] != true && self.caught.len() < MAX_CAUGHT;
                self.caught.extend(thrown.filter(|_| is_wanted).map(Into::into));
            }
            (Event::FileChooserOpened { backend_node_id }, _) => {
                self.chooser = Some((root.sibling(&session), backend_node_id))
            }
            (Event::DialogOpened { r#type: kind, message, default_prompt }, Some(tab)) => {
                tab.dialog = Some((format!("{kind} {}", json!(message)), default_prompt));
                self.dialogs_opened += 1;
            }
            (Event::DialogClosed { .. }, Some(tab)) => tab.dialog = None,
            (Event::StartedLoading { frame_id }, Some(tab)) if frame_id == tab.target => tab.is_loading = true,
            (Event::StoppedLoading { frame_id }, Some(tab)) if frame_id == tab.target => tab.is_loading = false,
            (Event::DomContentLoaded {}, Some(tab)) => tab.is_loading = false,
            (Event::FrameNavigated { frame }, Some(tab)) if frame.id == tab.target => tab.frame = None,
            (Event::Crashed {}, Some(tab)) => (tab.has_crashed, tab.is_loading) = (true, false),
            (Event::Restarted {}, Some(tab)) => tab.has_crashed = false,
            _ => {}
        }
    }

    fn attach(&mut self, root: &Session, parent: &str, session: &str, info: TargetInfo) {
        let session = root.sibling(session);
        if info.r#type == "page" && self.tabs.len() >= self.max_tabs {
            self.notices.push(Notice::OverLimit(self.max_tabs));
            session.send(RunIfWaitingForDebuggerParams {});
            return root.send(CloseTargetParams::new(info.target_id));
        }
        if info.r#type == "page" {
            self.tabs_opened += 1;
            let (number, target, session) = (self.tabs_opened, info.target_id, session.clone());
            self.notices.extend(info.opener_id.map(|_| Notice::Opened(number)));
            if self.role != Role::Guest {
                session.send(SetFocusEmulationEnabledParams::new(true));
            }
            let (frame, dialog, is_loading, has_crashed) = Default::default();
            self.tabs.push(Tab { number, target, session, frame, dialog, is_loading, has_crashed });
        } else if info.r#type == "iframe" {
            let tabs = self.tabs.iter().map(|tab| (tab.number, &tab.session));
            let mut parents = tabs.chain(self.remote_frames.iter().map(|(tab, session)| (*tab, session)));
            let tab = parents.find(|(_, session)| *session.id == *parent).map(|(tab, _)| tab);
            self.remote_frames.extend(tab.map(|tab| (tab, session.clone())));
        }
        session.send(page::EnableParams::default());
        if self.role == Role::Agent {
            session.send(at_document_start(include_str!("confine.js").into()));
        }
        session.send(dom::EnableParams::default());
        // Enabled only once a page has loaded, the CSS domain would request its style sheets again.
        session.send(css::EnableParams {});
        session.send(SetAutoAttachParams {
            wait_for_debugger_on_start: self.role != Role::Guest,
            ..cdp::auto_attach(&[])
        });
        self.overrides.iter().for_each(|command| session.send(command.clone()));
        session.send(RunIfWaitingForDebuggerParams {});
    }

    fn detach(&mut self, id: &str) {
        if let Some(tab) = self.tabs.extract_if(.., |tab| *tab.session.id == *id).next() {
            self.notices.push(Notice::Closed(tab.number));
            self.remote_frames.retain(|(number, _)| *number != tab.number);
        }
        self.remote_frames.retain(|(_, session)| *session.id != *id);
        self.sheets.retain(|(session, _), _| session != id);
        self.worlds.retain(|(session, _), _| session != id);
    }
}
