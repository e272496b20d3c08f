//! Our client's connection to one browser, and the opening, switching and closing of its tabs.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tokio::sync::{mpsc, oneshot, watch};

use super::element::OBJECT_GROUP;
use super::failure::Failure;
use super::refs::Refs;
use super::state::{Notice, Role, State, Tab};
use crate::browser::cdp::browser::{
    PermissionDescriptor, PermissionSetting, SetDownloadBehaviorBehavior, SetDownloadBehaviorParams,
    SetPermissionParams,
};
use crate::browser::cdp::page::BringToFrontParams;
use crate::browser::cdp::runtime::ReleaseObjectGroupParams;
use crate::browser::cdp::target::{
    CloseTargetParams, CreateBrowserContextParams, CreateTargetParams, CreateTargetReturns,
    DisposeBrowserContextParams, GetTargetsParams,
};
use crate::browser::cdp::{self, Encoded, Events, Session, StyleSheet, TargetInfo, Targets};
use crate::gate::Gate;
use crate::record::Recorder;
use crate::redact::Redactor;

const TAB_TIMEOUT: Duration = Duration::from_secs(5);

pub(crate) struct Connection {
    pub(super) root: Session,
    pub(super) state: watch::Sender<State>,
    pub(super) setup: Setup,
    barriers: mpsc::UnboundedSender<oneshot::Sender<()>>,
}

pub(super) struct Setup {
    /// `None` in a wrapped command, whose actions the relay judges and records unaided, as it does any client's.
    pub(super) run: Option<(Arc<Gate>, Arc<Recorder>)>,
    pub(super) redactor: Arc<Redactor>,
    /// Selectors of what pictures must not show.
    pub(super) masks: Vec<String>,
    pub(super) max_tabs: usize,
    pub(super) role: Role,
    /// They outlive a browser, so that none is given twice.
    pub(super) refs: Arc<Mutex<Refs>>,
}

impl Connection {
    pub(super) async fn open(root: Session, events: Events, setup: Setup) -> Result<Arc<Self>> {
        let state =
            watch::Sender::new(State { max_tabs: setup.max_tabs, role: setup.role, current: 1, ..State::default() });
        let (barriers, waiting) = mpsc::unbounded_channel();
        tokio::spawn(follow(root.clone(), state.clone(), events, waiting));
        if setup.role != Role::Guest {
            root.call(cdp::auto_attach(&["page"])).await?;
        }
        let connection = Self { root, state, setup, barriers };
        connection.catch_up().await;
        Ok(Arc::new(connection))
    }

    pub(crate) fn recorder(&self) -> Result<&Arc<Recorder>> {
        Ok(&self.setup.run.as_ref().context("the run is in another process")?.1)
    }

    /// Returns once the state shows every event that came before the last answer.
    pub(crate) async fn catch_up(&self) {
        let (barrier, passed) = oneshot::channel();
        let _ = self.barriers.send(barrier);
        let _ = passed.await;
    }

    /// For when a piece of work is done: lets go of its elements, and says what has become of the tabs meanwhile.
    pub(crate) async fn wind_up(&self) -> Vec<Notice> {
        self.catch_up().await;
        let mut notices = Vec::new();
        self.state.send_modify(|state| {
            notices.append(&mut state.notices);
            state.sessions().for_each(|session| session.send(ReleaseObjectGroupParams::new(OBJECT_GROUP)));
        });
        notices
    }

    pub(crate) fn is_guest(&self) -> bool {
        self.setup.role == Role::Guest
    }

    /// The exceptions that pages have caught since the last call, each with its stack.
    pub(crate) fn take_caught(&self) -> Vec<String> {
        let mut caught = Vec::new();
        self.state.send_modify(|state| caught.append(&mut state.caught));
        caught
    }

    /// Resolves when the current tab opens a dialog that was not open before.
    pub(crate) async fn dialog_opening(&self) {
        let before = self.state.borrow().dialogs_opened;
        let has_dialog = |state: &State| state.current_tab().is_some_and(|tab| tab.dialog.is_some());
        self.until(Duration::MAX, |state| (state.dialogs_opened > before && has_dialog(state)).then_some(())).await;
    }

    pub(crate) fn style_sheet(&self, session: &Session, id: &str) -> Option<StyleSheet> {
        self.state.borrow().sheets.get(&(session.id.to_string(), id.to_owned())).cloned()
    }

    pub(crate) fn current_number(&self) -> u32 {
        self.state.borrow().current
    }

    /// Each tab with its address and title, which the browser knows even while the page is stuck.
    pub(crate) async fn tabs(&self) -> Result<Vec<(Tab, TargetInfo)>> {
        let Targets { target_infos } = self.root.call_as(GetTargetsParams::default()).await?;
        let info = |tab: &Tab| target_infos.iter().find(|info| info.target_id == tab.target).cloned();
        Ok(self.state.borrow().tabs.iter().filter_map(|tab| Some((tab.clone(), info(tab)?))).collect())
    }

    pub(crate) async fn allow_geolocation(&self, context: Option<&str>) -> Result<()> {
        let granted = SetPermissionParams::new(PermissionDescriptor::new("geolocation"), PermissionSetting::Granted);
        let browser_context_id = context.map(|id| id.to_owned().into());
        Ok(self.root.call(SetPermissionParams { browser_context_id, ..granted }).await.map(drop)?)
    }

    /// Opens a blank tab, and switches to it.
    pub(crate) async fn add_tab(&self) -> Result<()> {
        self.switch(self.open_tab(None, true).await?)
    }

    /// In a context of [`Self::add_context`]'s, or else the usual one. Returns its number.
    pub(crate) async fn open_tab(&self, context: Option<&str>, is_focused: bool) -> Result<u32> {
        let (count, limit) = (self.state.borrow().tabs.len(), self.setup.max_tabs);
        ensure!(count < limit, Failure::TabLimit(limit));
        let create =
            CreateTargetParams { browser_context_id: context.map(|id| id.to_owned().into()), ..Default::default() };
        let mut params = serde_json::to_value(create)?;
        if !is_focused {
            // In a window of its own it still shows. The published types lack `focus`.
            (params["newWindow"], params["focus"]) = (true.into(), false.into());
        }
        let create = Encoded { method: CreateTargetParams::IDENTIFIER.into(), params: cdp::raw(&params) };
        let target = String::from(self.root.call_as::<CreateTargetReturns>(create).await?.target_id);
        let attached =
            self.until(TAB_TIMEOUT, |state| Some(state.tabs.iter().find(|tab| tab.target == target)?.number));
        Ok(attached.await.ok_or(Failure::TabNotOpened)?)
    }

    /// One that shares nothing with the others. Its downloads go to `folder`.
    pub(crate) async fn add_context(&self, folder: &Path) -> Result<String> {
        let id = self.root.call(CreateBrowserContextParams::default()).await?.browser_context_id;
        let downloads = SetDownloadBehaviorParams {
            browser_context_id: Some(id.clone()),
            download_path: Some(folder.to_string_lossy().into()),
            events_enabled: Some(true),
            ..SetDownloadBehaviorParams::new(SetDownloadBehaviorBehavior::AllowAndName)
        };
        self.root.call(downloads).await?;
        Ok(id.into())
    }

    pub(crate) async fn close_context(&self, id: &str) -> Result<()> {
        Ok(self.root.call(DisposeBrowserContextParams::new(id.to_owned())).await.map(drop)?)
    }

    /// The first tab with a number above `last`, as soon as a page has opened one.
    pub(crate) async fn tab_after(&self, last: u32) -> Option<u32> {
        self.until(TAB_TIMEOUT, |state| (state.tabs_opened > last).then_some(last + 1)).await
    }

    pub(crate) fn last_number(&self) -> u32 {
        self.state.borrow().tabs_opened
    }

    /// Has actions go to this tab, and leaves it where it is. The tabs and frames that open next get `emulation`.
    pub(crate) fn turn_to(&self, number: u32, emulation: Vec<Encoded>) {
        self.state.send_modify(|state| (state.current, state.overrides) = (number, emulation));
    }

    /// Whether the current tab shows one, or does within this time.
    pub(crate) async fn has_dialog(&self, patience: Duration) -> bool {
        self.until(patience, |state| state.current_tab()?.dialog.as_ref().map(drop)).await.is_some()
    }

    pub(crate) fn switch(&self, number: u32) -> Result<()> {
        self.numbered(number)?.session.send(BringToFrontParams {});
        self.state.send_modify(|state| state.current = number);
        Ok(())
    }

    /// Closes this tab, or else the current one.
    pub(crate) async fn close_tab(&self, number: Option<u32>) -> Result<()> {
        let current = self.current_number();
        let tab = self.numbered(number.unwrap_or(current))?;
        self.root.call(CloseTargetParams::new(tab.target)).await?;
        let is_gone = |tabs: &[Tab]| tabs.iter().all(|open| open.number != tab.number);
        let last = self.until(TAB_TIMEOUT, |state| is_gone(&state.tabs).then(|| state.tabs.last().map(|it| it.number)));
        match last.await.context(Failure::TabNotClosed)? {
            Some(last) if tab.number == current => self.switch(last),
            _ => Ok(()),
        }
    }

    /// What `probe` finds in the state, as soon as it finds something.
    pub(super) async fn until<T>(&self, deadline: Duration, mut probe: impl FnMut(&State) -> Option<T>) -> Option<T> {
        let (mut states, mut found) = (self.state.subscribe(), None);
        let has_found = |state: &State| {
            found = probe(state);
            found.is_some()
        };
        let _ = tokio::time::timeout(deadline, states.wait_for(has_found)).await;
        found
    }

    pub(super) fn change_tab(&self, number: u32, change: impl FnOnce(&mut Tab)) {
        self.state.send_modify(|state| state.tabs.iter_mut().find(|tab| tab.number == number).map_or((), change));
    }

    fn numbered(&self, number: u32) -> Result<Tab, Failure> {
        self.state.borrow().tabs.iter().find(|tab| tab.number == number).cloned().ok_or(Failure::NoSuchTab(number))
    }
}

async fn follow(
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
            // Dropping a barrier passes it.
            barrier = barriers.recv() => if barrier.is_none() { break },
        }
    }
    state.send_modify(|state| state.tabs.clear());
}
