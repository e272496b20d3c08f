//! The driver's model of a browser's tabs and frames, kept up to date from CDP events.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::mocks::{self, Route};
use crate::record::at_document_start;
use crate::record::browser::cdp::dom::BackendNodeId;
use crate::record::browser::cdp::emulation::{MediaFeature, SetFocusEmulationEnabledParams};
use crate::record::browser::cdp::runtime::{ExecutionContextId, RunIfWaitingForDebuggerParams};
use crate::record::browser::cdp::target::{CloseTargetParams, SetAutoAttachParams};
use crate::record::browser::cdp::{self, Encoded, Event, Session, StyleSheet, TargetInfo, css, debugger, dom, page};

/// How many caught exceptions are kept until a caller takes them.
const MAX_CAUGHT: usize = 50;

/// The state of one browser.
#[derive(Default)]
pub(super) struct State {
    pub(super) tabs: Vec<Tab>,
    /// The number of the tab that actions go to. It does not change when that tab closes, so that an action cannot land
    /// in another tab by accident.
    pub(super) current: u32,
    /// A tab that opens beyond this many is closed at once.
    pub(super) max_tabs: usize,
    pub(super) role: Role,
    /// The exceptions that pages have thrown and caught themselves. They are collected only on request.
    pub(super) caught: Vec<String>,
    /// The out-of-process iframes, each after its parent.
    pub(super) remote_frames: Vec<RemoteFrame>,
    /// The active emulation commands, which are sent to each new tab and frame.
    pub(super) overrides: Vec<Encoded>,
    pub(super) media: EmulatedMedia,
    /// The mocked routes, the oldest first.
    pub(super) routes: Vec<Route>,
    /// The style sheets of all pages, by sheet id.
    pub(super) sheets: HashMap<IdInSession, StyleSheet>,
    /// The execution contexts in which the pages' own scripts run, by frame id.
    pub(super) worlds: HashMap<IdInSession, ExecutionContextId>,
    /// The field whose file chooser opened last.
    pub(super) chooser: Option<FileField>,
    /// The notices that no caller has taken yet.
    pub(super) notices: Vec<Notice>,
    /// How many dialogs have ever opened.
    pub(super) dialogs_opened: u32,
    /// How many tabs have ever opened, which is also the number of the newest.
    pub(super) tabs_opened: u32,
}

/// A frame that has a process, and so a CDP session, of its own.
pub(super) struct RemoteFrame {
    /// The number of the tab that it is in.
    pub(super) tab: u32,
    pub(super) session: Session,
}

/// The emulated CSS media type and features.
#[derive(Clone, Default)]
pub(super) struct EmulatedMedia {
    /// This is `print`, `screen`, or empty for no override.
    pub(super) media_type: String,
    pub(super) features: Vec<MediaFeature>,
}

/// A CDP id that is unique only within its session.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct IdInSession {
    pub(super) session: String,
    pub(super) id: String,
}

/// An `<input type=file>`.
#[derive(Clone)]
pub(super) struct FileField {
    pub(super) session: Session,
    pub(super) node: BackendNodeId,
}

/// On whose behalf the driver acts, which decides what it changes in the browser's pages.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Role {
    /// It acts for an agent. Pages may neither go full screen nor lock the pointer.
    #[default]
    Agent,
    /// It substitutes for another client, as in a rerun of Playwright tests. Pages are not restricted, because that
    /// client did not restrict them.
    StandIn,
    /// It is attached to one tab that a person or another client drives, and only reads.
    Guest,
}

/// An open tab.
#[derive(Clone)]
pub(crate) struct Tab {
    /// Tabs are numbered from 1 in the order in which they open, and no number is used twice.
    pub(crate) number: u32,
    /// The CDP target id, which is also the id of the tab's main frame.
    pub(crate) target: String,
    pub(crate) session: Session,
    /// The id of the frame that selectors, snapshots and scripts start from, if that is not the main frame.
    pub(crate) frame: Option<String>,
    pub(crate) dialog: Option<Dialog>,
    pub(crate) is_loading: bool,
    pub(crate) has_crashed: bool,
}

/// An open `alert`, `confirm`, `prompt` or `beforeunload` dialog.
#[derive(Clone)]
pub(crate) struct Dialog {
    /// The dialog's kind and message, such as `confirm "Delete it?"`.
    pub(crate) description: String,
    /// The text that a prompt's field starts with.
    pub(super) default_prompt: String,
}

/// A change to the tabs that the caller may not expect, and should be told about.
pub(crate) enum Notice {
    /// A page opened the tab with this number.
    Opened(u32),
    Closed(u32),
    /// A new tab was closed at once, because the limit of this many tabs had been reached.
    OverLimit(usize),
}

impl State {
    pub(super) fn current_tab(&self) -> Option<&Tab> {
        self.tab(self.current)
    }

    /// Whether the current tab shows a dialog.
    pub(super) fn shows_dialog(&self) -> bool {
        self.current_tab().is_some_and(|tab| tab.dialog.is_some())
    }

    pub(super) fn tab(&self, number: u32) -> Option<&Tab> {
        self.tabs.iter().find(|tab| tab.number == number)
    }

    /// Finds the number of the tab with this CDP target id.
    pub(super) fn number_of(&self, target: &str) -> Option<u32> {
        let tab = self.tabs.iter().find(|tab| tab.target == target)?;
        Some(tab.number)
    }

    /// Iterates over the sessions of all tabs, and then of all frames in other processes.
    pub(super) fn sessions(&self) -> impl Iterator<Item = &Session> {
        let of_tabs = self.tabs.iter().map(|tab| &tab.session);
        let of_frames = self.remote_frames.iter().map(|frame| &frame.session);
        of_tabs.chain(of_frames)
    }

    /// Applies an event from the CDP session with this id. If the event has paused something, such as a request, this
    /// also sends the command that resumes it.
    pub(super) fn apply(&mut self, root: &Session, session: String, event: Event) {
        match event {
            Event::Attached {
                session_id,
                target_info,
                ..
            } => self.attach(root, &session, &session_id, target_info),
            Event::Detached { session_id } => self.detach(&session_id),
            Event::RequestPaused {
                request_id, request, ..
            } => {
                let answer = mocks::answer(&self.routes, request_id, &request);
                root.sibling(&session).send(answer);
            }
            Event::StyleSheetAdded { header } => {
                let id = header.style_sheet_id.clone();
                self.sheets.insert(IdInSession { session, id }, header);
            }
            Event::StyleSheetRemoved { style_sheet_id: id } => {
                self.sheets.remove(&IdInSession { session, id });
            }
            Event::ContextCreated { context } if context.aux_data.is_default => {
                let id = context.aux_data.frame_id;
                self.worlds.insert(IdInSession { session, id }, context.id);
            }
            Event::Paused { data } => {
                root.sibling(&session).send(debugger::ResumeParams::default());
                self.note_exception(&data);
            }
            Event::FileChooserOpened { backend_node_id } => {
                self.chooser = Some(FileField {
                    session: root.sibling(&session),
                    node: backend_node_id,
                });
            }
            other => self.apply_to_tab(&session, other),
        }
    }

    /// Applies an event that changes one tab. It is ignored if `session` is an iframe's or the browser's.
    fn apply_to_tab(&mut self, session: &str, event: Event) {
        let Some(tab) = self.tabs.iter_mut().find(|tab| *tab.session.id == *session) else {
            return;
        };
        match event {
            Event::DialogOpened {
                r#type: kind,
                message,
                default_prompt,
            } => {
                let description = format!("{kind} {}", json!(message));
                tab.dialog = Some(Dialog {
                    description,
                    default_prompt,
                });
                self.dialogs_opened += 1;
            }
            Event::DialogClosed { .. } => tab.dialog = None,
            Event::StartedLoading { frame_id } if frame_id == tab.target => tab.is_loading = true,
            Event::StoppedLoading { frame_id } if frame_id == tab.target => tab.is_loading = false,
            Event::DomContentLoaded {} => tab.is_loading = false,
            Event::FrameNavigated { frame } if frame.id == tab.target => tab.frame = None,
            Event::Crashed {} => {
                tab.has_crashed = true;
                tab.is_loading = false;
            }
            Event::Restarted {} => tab.has_crashed = false,
            _ => {}
        }
    }

    /// Stores the exception that the debugger paused on, if the page catches it. Uncaught ones already appear in the
    /// console.
    fn note_exception(&mut self, exception: &Value) {
        if exception["uncaught"] == true || self.caught.len() >= MAX_CAUGHT {
            return;
        }
        if let Some(text) = exception["description"].as_str().or(exception["value"].as_str()) {
            self.caught.push(text.into());
        }
    }

    /// Registers a new target, which was attached through the session with the id `parent`.
    fn attach(&mut self, root: &Session, parent: &str, session: &str, info: TargetInfo) {
        let session = root.sibling(session);
        match info.r#type.as_str() {
            "page" if self.tabs.len() >= self.max_tabs => {
                self.notices.push(Notice::OverLimit(self.max_tabs));
                session.send(RunIfWaitingForDebuggerParams {});
                root.send(CloseTargetParams::new(info.target_id));
                return;
            }
            "page" => self.add_tab(session.clone(), info),
            "iframe" => {
                if let Some(tab) = self.tab_of_session(parent) {
                    self.remote_frames.push(RemoteFrame {
                        tab,
                        session: session.clone(),
                    });
                }
            }
            _ => {}
        }
        self.start_target(&session);
    }

    fn add_tab(&mut self, session: Session, info: TargetInfo) {
        self.tabs_opened += 1;
        let number = self.tabs_opened;
        if info.opener_id.is_some() {
            self.notices.push(Notice::Opened(number));
        }
        if self.role != Role::Guest {
            session.send(SetFocusEmulationEnabledParams::new(true));
        }
        self.tabs.push(Tab {
            number,
            target: info.target_id,
            session,
            frame: None,
            dialog: None,
            is_loading: false,
            has_crashed: false,
        });
    }

    /// Finds the number of the tab that a session belongs to, as its own or as that of one of its frames.
    fn tab_of_session(&self, id: &str) -> Option<u32> {
        if let Some(tab) = self.tabs.iter().find(|tab| *tab.session.id == *id) {
            return Some(tab.number);
        }
        let frame = self.remote_frames.iter().find(|frame| *frame.session.id == *id)?;
        Some(frame.tab)
    }

    /// Prepares a new target: enables the CDP domains that the driver uses, applies the active emulation, and lets the
    /// target run.
    fn start_target(&self, session: &Session) {
        session.send(page::EnableParams::default());
        if self.role == Role::Agent {
            session.send(at_document_start(include_str!("confine.js").into()));
        }
        session.send(dom::EnableParams::default());
        // If the CSS domain were enabled after a page had loaded, it would request the style sheets again. A guest
        // comes to a loaded page, and so waits until it needs them.
        if self.role != Role::Guest {
            session.send(css::EnableParams {});
        }
        session.send(SetAutoAttachParams {
            wait_for_debugger_on_start: self.role != Role::Guest,
            ..cdp::auto_attach(&[])
        });
        for command in &self.overrides {
            session.send(command.clone());
        }
        session.send(RunIfWaitingForDebuggerParams {});
    }

    /// Removes all the state that belongs to the session with this id.
    fn detach(&mut self, id: &str) {
        if let Some(tab) = self.tabs.extract_if(.., |tab| *tab.session.id == *id).next() {
            self.notices.push(Notice::Closed(tab.number));
            self.remote_frames.retain(|frame| frame.tab != tab.number);
        }
        self.remote_frames.retain(|frame| *frame.session.id != *id);
        self.sheets.retain(|key, _| key.session != id);
        self.worlds.retain(|key, _| key.session != id);
    }
}
