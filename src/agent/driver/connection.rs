//! The driver's CDP connection to one browser. It also opens, switches and closes tabs.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures_util::future::join_all;
use tokio::sync::{mpsc, oneshot, watch};

use super::element::OBJECT_GROUP;
use super::failure::Failure;
use super::refs::Refs;
use super::state::{IdInSession, Notice, Role, State, Tab};
use crate::guard::Guard;
use crate::record::Recorder;
use crate::record::browser::cdp::browser::{
    PermissionDescriptor, PermissionSetting, SetDownloadBehaviorBehavior, SetDownloadBehaviorParams,
    SetPermissionParams,
};
use crate::record::browser::cdp::page::BringToFrontParams;
use crate::record::browser::cdp::runtime::ReleaseObjectGroupParams;
use crate::record::browser::cdp::target::{
    CloseTargetParams, CreateBrowserContextParams, CreateTargetParams, CreateTargetReturns,
    DisposeBrowserContextParams, GetTargetsParams,
};
use crate::record::browser::cdp::{self, Encoded, Events, Session, StyleSheet, TargetInfo, Targets, css};
use crate::store::redact::Redactor;

/// How long a tab has to open or to close.
const TAB_TIMEOUT: Duration = Duration::from_secs(5);

pub(crate) struct Connection {
    /// The session of the browser itself, as opposed to that of a tab.
    pub(super) root: Session,
    /// A background task keeps this up to date from the browser's events.
    pub(super) state: watch::Sender<State>,
    pub(super) setup: Setup,
    /// Used by [`Self::catch_up`]. The background task drops each sender from this channel once its event queue is
    /// empty.
    barriers: mpsc::UnboundedSender<oneshot::Sender<()>>,
}

/// The configuration of a [`Connection`].
pub(super) struct Setup {
    /// This is `None` if another process owns the browser. If that process is recording a run, its relay checks and
    /// records our actions as it does any client's.
    pub(super) run: Option<RunHandles>,
    pub(super) redactor: Arc<Redactor>,
    pub(super) max_tabs: usize,
    pub(super) role: Role,
    /// The element refs, such as `@e1`. They are shared across browser restarts, so that no number is reused.
    pub(super) refs: Arc<Mutex<Refs>>,
}

/// The guard and the recorder of a run in this process.
pub(super) struct RunHandles {
    pub(super) guard: Arc<Guard>,
    pub(super) recorder: Arc<Recorder>,
}

/// Whether a new tab takes the focus.
#[derive(PartialEq)]
pub(crate) enum TabFocus {
    Focused,
    Unfocused,
}

impl Connection {
    /// Starts the task that processes the browser's events. Except in [`Role::Guest`], it also attaches to every
    /// current and future tab.
    pub(super) async fn open(root: Session, events: Events, setup: Setup) -> Result<Arc<Self>> {
        let state = watch::Sender::new(State {
            max_tabs: setup.max_tabs,
            role: setup.role,
            current: 1,
            ..State::default()
        });
        let (barriers, waiting) = mpsc::unbounded_channel();
        tokio::spawn(follow_events(root.clone(), state.clone(), events, waiting));
        if setup.role != Role::Guest {
            root.call(cdp::auto_attach(&["page"])).await?;
        }
        let connection = Self {
            root,
            state,
            setup,
            barriers,
        };
        connection.catch_up().await;
        Ok(Arc::new(connection))
    }

    pub(crate) fn recorder(&self) -> Result<&Arc<Recorder>> {
        let run = self.setup.run.as_ref().context("the run is in another process")?;
        Ok(&run.recorder)
    }

    /// Waits until `state` reflects every event that arrived before the most recent CDP response.
    pub(crate) async fn catch_up(&self) {
        let (barrier, passed) = oneshot::channel();
        let _ = self.barriers.send(barrier);
        let _ = passed.await;
    }

    /// Cleans up after a tool call or a rerun step. It releases all element handles, and returns the notices about tabs
    /// that opened or closed meanwhile.
    pub(crate) async fn wind_up(&self) -> Vec<Notice> {
        self.catch_up().await;
        let mut notices = Vec::new();
        self.state.send_modify(|state| {
            notices.append(&mut state.notices);
            for session in state.sessions() {
                session.send(ReleaseObjectGroupParams::new(OBJECT_GROUP));
            }
        });
        notices
    }

    /// Whether this is a person's own browser, in which nothing may be changed.
    pub(crate) fn is_guest(&self) -> bool {
        self.setup.role == Role::Guest && self.setup.run.is_none()
    }

    /// Removes and returns the exceptions that pages have caught since the last call, each with its stack trace.
    pub(crate) fn take_caught(&self) -> Vec<String> {
        let mut caught = Vec::new();
        self.state.send_modify(|state| caught.append(&mut state.caught));
        caught
    }

    /// Resolves when the current tab opens a dialog that was not open before.
    pub(crate) async fn dialog_opening(&self) {
        let opened_before = self.state.borrow().dialogs_opened;
        let has_new_dialog = |state: &State| state.dialogs_opened > opened_before && state.shows_dialog();
        self.wait_until(Duration::MAX, has_new_dialog).await;
    }

    /// Makes sure that the pages' style sheets are known. Only a guest does not follow them from the start.
    pub(crate) async fn follow_styles(&self) {
        if self.setup.role == Role::Guest {
            let sessions = Vec::from_iter(self.state.borrow().sessions().cloned());
            let enabling = sessions
                .iter()
                .map(|session| async { session.within(TAB_TIMEOUT).call(css::EnableParams {}).await });
            join_all(enabling).await;
            self.catch_up().await;
        }
    }

    /// Looks up the header of a style sheet by its CDP id.
    pub(crate) fn style_sheet(&self, session: &Session, id: &str) -> Option<StyleSheet> {
        let key = IdInSession {
            session: session.id.to_string(),
            id: id.to_owned(),
        };
        self.state.borrow().sheets.get(&key).cloned()
    }

    /// Returns the number of the tab that actions go to.
    pub(crate) fn current_number(&self) -> u32 {
        self.state.borrow().current
    }

    /// Lists each tab with its address and title, which the browser knows even while the page is stuck.
    pub(crate) async fn tabs(&self) -> Result<Vec<(Tab, TargetInfo)>> {
        let Targets { target_infos } = self.root.call_as(GetTargetsParams::default()).await?;
        let mut tabs = Vec::new();
        for tab in &self.state.borrow().tabs {
            if let Some(info) = target_infos.iter().find(|info| info.target_id == tab.target) {
                tabs.push((tab.clone(), info.clone()));
            }
        }
        Ok(tabs)
    }

    /// Lets pages read the location without a prompt, in this browser context or else in the default one.
    pub(crate) async fn allow_geolocation(&self, context: Option<&str>) -> Result<()> {
        let mut grant = SetPermissionParams::new(PermissionDescriptor::new("geolocation"), PermissionSetting::Granted);
        grant.browser_context_id = context.map(|id| id.to_owned().into());
        self.root.call(grant).await?;
        Ok(())
    }

    /// Opens a blank tab, and switches to it.
    pub(crate) async fn add_tab(&self) -> Result<()> {
        let number = self.open_tab(None, TabFocus::Focused).await?;
        self.switch(number)
    }

    /// Opens a blank tab in a context from [`Self::add_context`], or else in the default one. Returns the tab's number.
    pub(crate) async fn open_tab(&self, context: Option<&str>, focus: TabFocus) -> Result<u32> {
        let open_tabs = self.state.borrow().tabs.len();
        ensure!(open_tabs < self.setup.max_tabs, Failure::TabLimit(self.setup.max_tabs));
        let create = CreateTargetParams {
            browser_context_id: context.map(|id| id.to_owned().into()),
            ..Default::default()
        };
        // The published CDP types lack `focus`, so the parameters are edited as JSON.
        let mut params = serde_json::to_value(create)?;
        if focus == TabFocus::Unfocused {
            // A window of its own keeps the tab visible, though it has no focus.
            params["newWindow"] = true.into();
            params["focus"] = false.into();
        }
        let create = Encoded {
            method: CreateTargetParams::IDENTIFIER.into(),
            params: cdp::raw(&params),
        };
        let created: CreateTargetReturns = self.root.call_as(create).await?;
        let target = String::from(created.target_id);
        let number = self.wait_for(TAB_TIMEOUT, |state| state.number_of(&target)).await;
        Ok(number.ok_or(Failure::TabNotOpened)?)
    }

    /// Creates a browser context, which shares no cookies or storage with the others, and returns its id. Its downloads
    /// go to `folder`.
    pub(crate) async fn add_context(&self, folder: &Path) -> Result<String> {
        let id = self
            .root
            .call(CreateBrowserContextParams::default())
            .await?
            .browser_context_id;
        let downloads = SetDownloadBehaviorParams {
            browser_context_id: Some(id.clone()),
            download_path: Some(folder.to_string_lossy().into()),
            events_enabled: Some(true),
            ..SetDownloadBehaviorParams::new(SetDownloadBehaviorBehavior::AllowAndName)
        };
        self.root.call(downloads).await?;
        Ok(id.into())
    }

    /// Closes a browser context, with all its tabs.
    pub(crate) async fn close_context(&self, id: &str) -> Result<()> {
        self.root.call(DisposeBrowserContextParams::new(id.to_owned())).await?;
        Ok(())
    }

    /// Waits for the tab that opens next after the one numbered `last`, and returns its number.
    pub(crate) async fn tab_after(&self, last: u32) -> Option<u32> {
        let has_opened = self.wait_until(TAB_TIMEOUT, |state| state.tabs_opened > last).await;
        has_opened.then_some(last + 1)
    }

    /// Returns the number of the tab that opened last.
    pub(crate) fn last_number(&self) -> u32 {
        self.state.borrow().tabs_opened
    }

    /// Makes this the current tab, without bringing it to the front. The `emulation` commands are sent to each tab and
    /// frame that opens from here on.
    pub(crate) fn select_tab(&self, number: u32, emulation: Vec<Encoded>) {
        self.state.send_modify(|state| {
            state.current = number;
            state.overrides = emulation;
        });
    }

    /// Leaves no tab current, and no emulation for the tabs that open next.
    pub(crate) fn select_no_tab(&self) {
        // Tabs are numbered from 1.
        self.select_tab(0, Vec::new());
    }

    /// Whether the current tab shows a dialog, or opens one within `timeout`.
    pub(crate) async fn has_dialog(&self, timeout: Duration) -> bool {
        self.wait_until(timeout, State::shows_dialog).await
    }

    /// Brings a tab to the front, and makes it the current tab.
    pub(crate) fn switch(&self, number: u32) -> Result<()> {
        self.tab_by_number(number)?.session.send(BringToFrontParams {});
        self.state.send_modify(|state| state.current = number);
        Ok(())
    }

    /// Closes this tab, or else the current one. If the current tab closes, the newest remaining tab takes its place.
    pub(crate) async fn close_tab(&self, number: Option<u32>) -> Result<()> {
        let current = self.current_number();
        let number = number.unwrap_or(current);
        let tab = self.tab_by_number(number)?;
        self.root.call(CloseTargetParams::new(tab.target)).await?;
        let has_closed = self.wait_until(TAB_TIMEOUT, |state| state.tab(number).is_none()).await;
        ensure!(has_closed, Failure::TabNotClosed);

        let newest = self.state.borrow().tabs.last().map(|tab| tab.number);
        match newest {
            Some(newest) if number == current => self.switch(newest),
            _ => Ok(()),
        }
    }

    /// Waits until `probe` finds something in the state, and returns that. Returns `None` once `timeout` has passed.
    pub(super) async fn wait_for<T>(&self, timeout: Duration, mut probe: impl FnMut(&State) -> Option<T>) -> Option<T> {
        let mut found = None;
        self.wait_until(timeout, |state| {
            found = probe(state);
            found.is_some()
        })
        .await;
        found
    }

    /// Waits until the state meets `condition`, and returns whether it did within `timeout`.
    pub(super) async fn wait_until(&self, timeout: Duration, condition: impl FnMut(&State) -> bool) -> bool {
        let mut states = self.state.subscribe();
        let outcome = tokio::time::timeout(timeout, states.wait_for(condition)).await;
        matches!(outcome, Ok(Ok(_)))
    }

    /// Updates our record of a tab, if the tab is still open.
    pub(super) fn change_tab(&self, number: u32, change: impl FnOnce(&mut Tab)) {
        self.state.send_modify(|state| {
            if let Some(tab) = state.tabs.iter_mut().find(|tab| tab.number == number) {
                change(tab);
            }
        });
    }

    fn tab_by_number(&self, number: u32) -> Result<Tab, Failure> {
        self.state
            .borrow()
            .tab(number)
            .cloned()
            .ok_or(Failure::NoSuchTab(number))
    }
}

/// Applies the browser's events to `state`, until the browser or the connection is gone.
async fn follow_events(
    root: Session,
    state: watch::Sender<State>,
    mut events: Events,
    mut barriers: mpsc::UnboundedReceiver<oneshot::Sender<()>>,
) {
    loop {
        tokio::select! {
            biased;
            event = events.recv() => {
                let Some((session, event)) = event else { break };
                state.send_modify(|state| state.apply(&root, session, event));
            }
            // `biased` polls events first, so the event queue is empty here. Dropping the barrier wakes `catch_up`.
            barrier = barriers.recv() => if barrier.is_none() { break },
        }
    }
    state.send_modify(|state| state.tabs.clear());
}
