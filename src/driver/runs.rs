//! What lasts from one call to the next: the run, its browser and the refs.
//!
//! A run starts at the first `browser_open`, so a host that only lists the tools leaves nothing behind.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use rmcp::model::{CallToolResult, JsonObject};
use serde_json::json;

use super::connection::{Connection, State};
use super::element::OBJECT_GROUP;
use super::page::{Page, Refs};
use super::{navigation, storage};
use crate::browser::cdp::CallError;
use crate::config::Settings;
use crate::mcp::reply::{PageError, Reply};
use crate::mcp::tools::Call;
use crate::mcp::updates::Updates;
use crate::redact::Redactor;
use crate::run::Run;
use crate::session::{Ending, Janitor, Supervisor};

const CRASHED: &str = "The browser crashed or was closed. Call browser_open to start a new one.";
const NEEDS_A_DISPLAY: &str =
    "--headed needs a display, and on Linux DISPLAY or WAYLAND_DISPLAY in this server's environment";
const ANSWER_THE_DIALOG: &str = "A dialog is open. Answer it with browser_run \"dialog accept\" or \"dialog dismiss\".";

pub(crate) struct Driver {
    pub(crate) settings: Settings,
    pub(crate) runs_dir: PathBuf,
    pub(crate) live: Option<Live>,
    /// The runs that have ended, oldest first.
    pub(crate) sealed: Vec<PathBuf>,
    command: Vec<String>,
    refs: Arc<Mutex<Refs>>,
}

pub(crate) struct Live {
    pub(crate) supervisor: Arc<Supervisor>,
    connection: Option<Arc<Connection>>,
    updates: Updates,
    janitor: Janitor,
}

impl Driver {
    /// `command` is what the runs say was run.
    pub(crate) fn new(settings: Settings, runs_dir: PathBuf, command: Vec<String>) -> Self {
        Self { settings, runs_dir, live: None, sealed: Vec::new(), command, refs: Arc::default() }
    }

    /// Seals the run, if one is being recorded.
    pub(crate) async fn end_run(&mut self, ending: Ending) -> Result<Option<Run>> {
        self.keep_sign_in().await;
        let Some(Live { supervisor, janitor, .. }) = self.live.take() else { return Ok(None) };
        self.sealed.push(supervisor.recording.guarded.writer.dir().to_owned());
        // A cancelled call must not leave the run half sealed.
        let sealing = tokio::spawn(async move {
            let finished = supervisor.finish(ending).await;
            janitor.clean_up();
            finished
        });
        Ok(Some(sealing.await??.0))
    }

    pub(crate) async fn answer(&mut self, tool: &str, arguments: JsonObject) -> CallToolResult {
        let (call, remark) = match Call::parse(tool, arguments) {
            Ok(parsed) => parsed,
            Err(error) => return self.result(Reply::failure(error)),
        };
        let acts = call.acts();
        let dialog = dialog_opening(self.connection().ok());
        let work = async {
            let outcome = call.run(self).await;
            let page = self.page().ok();
            // A script that threw, or an aim that missed, may have changed the page all the same.
            let has_acted =
                acts && outcome.as_ref().err().is_none_or(|error| error.is::<PageError>() && page.is_some());
            if let Some(page) = page.filter(|_| has_acted) {
                navigation::settle(&page).await;
            }
            (outcome, has_acted)
        };
        // A page answers nothing while it shows a dialog, so whatever waits for it is given up.
        let (outcome, has_acted) = tokio::select! {
            done = work => done,
            () = dialog, if acts => (Ok(Reply::default()), true),
        };
        let mut reply = outcome.unwrap_or_else(|error| Reply::failure(self.explained(error)));
        self.add_updates(&mut reply, has_acted).await;
        remark.into_iter().for_each(|remark| reply.say(remark));
        self.result(reply)
    }

    /// Starts the run and the browser if need be.
    pub(crate) async fn connect(&mut self, reply: &mut Reply) -> Result<Arc<Connection>> {
        self.check_not_stopped()?;
        if let Ok(connection) = self.connection() {
            return Ok(connection);
        }
        let live = match self.live.take() {
            Some(live) => live,
            None => {
                let live = self.start_run().await?;
                reply.say(format!("Recording run {}.", live.supervisor.recording.guarded.writer.id()));
                live
            }
        };
        let live = self.live.insert(live);
        let browser = live.supervisor.own_browser().await.map_err(|error| match self.settings.headed {
            true => error.context(NEEDS_A_DISPLAY),
            false => error,
        })?;
        let connection = Connection::open(browser, self.settings.max_tabs).await?;
        Ok(live.connection.insert(connection).clone())
    }

    pub(crate) fn connection(&self) -> Result<Arc<Connection>> {
        self.check_not_stopped()?;
        let connection = self.live.as_ref().and_then(|live| live.connection.clone());
        let connection = connection.context("No page is open. Call browser_open with a URL.")?;
        ensure!(connection.browser.is_running(), CRASHED);
        Ok(connection)
    }

    /// The current tab, if it can answer.
    pub(crate) fn page(&self) -> Result<Page> {
        let page = self.page_in_any_state()?;
        ensure!(!page.tab.has_crashed, "The tab crashed. Call browser_open to load it again.");
        match &page.tab.dialog {
            Some((dialog, _)) => bail!(PageError { advice: ANSWER_THE_DIALOG.into(), quoted: dialog.clone() }),
            None => Ok(page),
        }
    }

    pub(crate) fn page_in_any_state(&self) -> Result<Page> {
        let connection = self.connection()?;
        let tab = connection.current_tab();
        let tab =
            tab.context("The tab is closed. browser_run \"tab\" lists the others, and browser_open opens a new one.")?;
        Ok(Page::new(connection, tab, self.refs.clone()))
    }

    pub(crate) async fn close_browser(&mut self) -> Reply {
        self.keep_sign_in().await;
        let Some(connection) = self.live.as_mut().and_then(|live| live.connection.take()) else {
            return Reply::saying("No browser is open.");
        };
        connection.browser.close().await;
        connection.browser.ended().await;
        Reply::saying("The browser is closed.")
    }

    /// The run being recorded, or else the last one.
    pub(crate) fn latest_run(&self) -> Result<Run> {
        let dir = self.live_dir().or(self.sealed.last().map(PathBuf::as_path));
        Run::open(dir.context("Nothing is recorded yet. Call browser_open with a URL.")?)
    }

    pub(crate) fn live_dir(&self) -> Option<&Path> {
        self.live.as_ref().map(|live| live.supervisor.recording.guarded.writer.dir())
    }

    /// Only a restart by a person undoes that, not a new run.
    pub(crate) fn check_not_stopped(&self) -> Result<()> {
        let is_stopped =
            self.live.as_ref().is_some_and(|live| live.supervisor.recording.guarded.gate.stopped().is_cancelled());
        ensure!(
            !is_stopped,
            "A person has stopped this run. Do nothing more in the browser, and ask them how to go on."
        );
        Ok(())
    }

    async fn keep_sign_in(&self) {
        let Some(connection) = self.connection().ok().filter(|_| self.settings.profile.is_some()) else { return };
        if let Err(error) = storage::keep_session_cookies(&connection).await {
            connection
                .browser
                .recorder
                .recording
                .guarded
                .writer
                .warn(format!("the profile will lack its session cookies: {error:#}"));
        }
    }

    fn result(&self, reply: Reply) -> CallToolResult {
        match &self.live {
            Some(live) => reply.into_result(&live.supervisor.recording.guarded.writer.redactor),
            None => reply.into_result(&Redactor::default()),
        }
    }

    async fn start_run(&self) -> Result<Live> {
        let mut settings = self.settings.clone();
        if let Some(id) = settings.run_id.as_mut().filter(|_| !self.sealed.is_empty()) {
            *id += &format!("-{}", self.sealed.len() + 1);
        }
        let supervisor = Supervisor::start(settings, &self.runs_dir, self.command.clone()).await;
        let supervisor = supervisor.context("Cannot start a run; the person who set this server up must see to it")?;
        let guarded = &supervisor.recording.guarded;
        guarded.gate.protect_sign_in_hosts();
        Ok(Live {
            updates: Updates::of(guarded)?,
            janitor: Janitor::spawn(guarded.scratch.path())?,
            supervisor,
            connection: None,
        })
    }

    /// Turns a call that went unanswered into what to do about it.
    fn explained(&self, error: anyhow::Error) -> anyhow::Error {
        match (error.downcast_ref(), self.page()) {
            (Some(CallError::Gone | CallError::Late(_) | CallError::Refused(_)), Err(cause)) => cause,
            (Some(CallError::Late(_)), _) => anyhow!(
                "{error:#}: it is busy or still loading. Try again, or leave it with browser_open or browser_close."
            ),
            (Some(CallError::Refused(why)), _) if !why.starts_with("webwitness") => {
                error.context("The browser could not do that. Call browser_snapshot to see the page as it is")
            }
            _ => error,
        }
    }

    async fn add_updates(&mut self, reply: &mut Reply, has_acted: bool) {
        let page = self.page_in_any_state().ok();
        let Some(Live { updates, connection, .. }) = &mut self.live else { return };
        if let Some(connection) = connection.as_ref().filter(|connection| connection.browser.is_running()) {
            connection.catch_up().await;
            connection.state.send_modify(|state| {
                state.notices.drain(..).for_each(|notice| reply.say(notice));
                state
                    .sessions()
                    .for_each(|it| it.notify("Runtime.releaseObjectGroup", json!({ "objectGroup": OBJECT_GROUP })));
            });
        }
        match page.filter(|_| has_acted) {
            Some(Page { tab, .. }) if tab.dialog.is_some() => {
                reply.quote(tab.dialog.map(|(dialog, _)| dialog).unwrap_or_default());
                reply.say(ANSWER_THE_DIALOG);
            }
            Some(page) => updates.tell_of_steps(&page, reply).await,
            None => {}
        }
        updates.tell_of_trouble(reply);
    }
}

/// Resolves when the current tab opens a dialog that was not open before.
pub(crate) async fn dialog_opening(connection: Option<Arc<Connection>>) {
    let Some(connection) = connection else { return std::future::pending().await };
    let before = connection.state.borrow().dialogs_opened;
    let has_new =
        |state: &State| state.dialogs_opened > before && state.current_tab().is_some_and(|tab| tab.dialog.is_some());
    connection.until(Duration::MAX, |state| has_new(state).then_some(())).await;
}
