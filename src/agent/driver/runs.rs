//! [`Driver`] owns the state that persists between tool calls: the run being recorded, its browser, and the element
//! refs.
//!
//! A run starts when a page is first opened, so a caller that opens none leaves nothing behind.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, bail, ensure};
use url::Url;

use super::connection::{Connection, RunHandles, Setup};
use super::failure::Failure;
use super::page::Page;
use super::refs::Refs;
use super::state::Role;
use super::{address, storage};
use crate::config::Settings;
use crate::model::run::{Source, Status};
use crate::proxy::relay::Relay;
use crate::record::Announcement;
use crate::session::{Ending, HandOver, LiveRun, Supervisor};
use crate::store::redact::Writer;
use crate::store::run::Run;

const NEEDS_A_DISPLAY: &str =
    "--headed needs a display, and on Linux DISPLAY or WAYLAND_DISPLAY in this server's environment";

/// Starts and ends runs, one at a time, and owns the browser of the current one.
pub(crate) struct Driver {
    pub(crate) settings: Settings,
    pub(crate) runs_dir: PathBuf,
    /// The folders of the runs that have ended, oldest first.
    pub(crate) sealed: Vec<PathBuf>,
    pub(crate) role: Role,
    /// The hand-over to a person that is under way. It lasts beyond the call that began it.
    pub(crate) hand_over: Option<HandOver>,
    /// Each text that the agent has entered, with the time just before. A run has no secrets, and its rerun needs them.
    pub(crate) typed: Vec<(u64, String)>,
    /// The command line that each run's manifest records.
    command: Vec<String>,
    /// The supervisor of the run that is being recorded.
    supervisor: Option<Supervisor>,
    browser: Option<OpenBrowser>,
    refs: Arc<Mutex<Refs>>,
}

/// A browser of the current run, and our connection to it through its relay.
struct OpenBrowser {
    relay: Arc<Relay>,
    connection: Arc<Connection>,
}

impl Driver {
    /// Starts nothing yet. `command` is the command line that each run's manifest will record.
    pub(crate) fn new(settings: Settings, runs_dir: PathBuf, command: Vec<String>) -> Self {
        Self {
            settings,
            runs_dir,
            sealed: Vec::new(),
            role: Role::Agent,
            hand_over: None,
            typed: Vec::new(),
            command,
            supervisor: None,
            browser: None,
            refs: Arc::default(),
        }
    }

    /// Returns the run that is being recorded, if there is one.
    pub(crate) fn run(&self) -> Option<&LiveRun> {
        Some(&self.supervisor.as_ref()?.run)
    }

    /// Tells the recorder that a test or a hook has begun or ended, so that it can attribute the steps.
    pub(crate) async fn announce(&self, announcement: Announcement) {
        if let Some(supervisor) = &self.supervisor {
            supervisor.browsers.announce(0, announcement).await;
        }
    }

    /// Ends the run, if one is being recorded, and seals its folder.
    pub(crate) async fn end_run(&mut self, ending: Ending) -> Result<Option<Run>> {
        let ended = self.end_run_after_review(ending, |_, _| ()).await?;
        Ok(ended.map(|(run, ())| run))
    }

    /// Does what [`Self::end_run`] does, with a `review` as [`Supervisor::finish_after_review`] takes.
    pub(crate) async fn end_run_after_review<T: Send + 'static>(
        &mut self,
        ending: Ending,
        review: impl FnOnce(&Writer, Status) -> T + Send + 'static,
    ) -> Result<Option<(Run, T)>> {
        if let Some(hand_over) = self.hand_over.take() {
            let _ = hand_over.take_back().await;
        }
        self.persist_session_cookies().await;
        self.browser = None;
        let Some(supervisor) = self.supervisor.take() else {
            return Ok(None);
        };
        self.sealed.push(supervisor.run.writer.dir().to_owned());
        // Seal in a separate task, so that cancelling the caller cannot leave the run half sealed.
        let (run, _, reviewed) = tokio::spawn(supervisor.finish_after_review(ending, review)).await??;
        Ok(Some((run, reviewed)))
    }

    /// Parses an address as a person would type it, and fails if it may not be opened.
    pub(crate) fn address(&self, typed: &str) -> Result<Url> {
        address::parse(typed, &self.settings.upload_dirs)
    }

    /// Returns the connection to the browser, and first starts the run and the browser if need be.
    pub(crate) async fn connect(&mut self) -> Result<Arc<Connection>> {
        self.check_not_stopped()?;
        if let Ok(connection) = self.connection() {
            return Ok(connection);
        }
        let supervisor = match self.supervisor.take() {
            Some(running) => running,
            None => self.start_run().await?,
        };
        let Supervisor { run, browsers, .. } = self.supervisor.insert(supervisor);
        let relay = match browsers.own().await {
            Ok(relay) => relay,
            Err(error) if self.settings.headed => return Err(error.context(NEEDS_A_DISPLAY)),
            Err(error) => return Err(error),
        };
        let setup = Setup {
            run: Some(RunHandles {
                guard: run.guard.clone(),
                recorder: relay.recorder.clone(),
            }),
            redactor: run.writer.redactor.clone(),
            max_tabs: self.settings.max_tabs,
            role: self.role,
            refs: self.refs.clone(),
        };
        let (root, events) = relay.connect_own().await?;
        let connection = Connection::open(root, events, setup).await?;
        self.browser = Some(OpenBrowser {
            relay,
            connection: connection.clone(),
        });
        Ok(connection)
    }

    /// Returns the connection to the browser, and fails if none is running.
    pub(crate) fn connection(&self) -> Result<Arc<Connection>> {
        self.check_not_stopped()?;
        let browser = self.browser.as_ref().ok_or(Failure::NoPage)?;
        ensure!(browser.relay.browser.is_running(), Failure::BrowserGone);
        Ok(browser.connection.clone())
    }

    /// Returns the current tab. It fails if the tab has crashed or shows a dialog.
    pub(crate) fn page(&self) -> Result<Page> {
        Page::current(self.connection()?)
    }

    /// Returns the current tab, even if it has crashed or shows a dialog.
    pub(crate) fn page_in_any_state(&self) -> Result<Page> {
        Page::in_any_state(self.connection()?)
    }

    /// Opens an address. It fails if the response came from the proxy and not from the site, as for a blocked host.
    pub(crate) async fn visit(&mut self, typed: &str) -> Result<Page> {
        let url = self.address(typed)?;
        let page = Page::current(self.connect().await?)?;
        let navigation = async {
            page.go(url.as_str()).await?;
            page.settle().await;
            if let Some(why) = self.why_proxy_answered(&page).await {
                bail!("{why}");
            }
            Ok(())
        };
        tokio::select! {
            arrived = navigation => arrived.with_context(|| format!("cannot open {typed}"))?,
            () = page.connection.dialog_opening() => bail!("cannot inspect {typed}: it opens a dialog as it loads"),
        }
        self.page()
    }

    /// Says why the tab shows the proxy's own error page in place of the site's, or returns `None` if it does not.
    pub(crate) async fn why_proxy_answered(&self, page: &Page) -> Option<String> {
        let state = page.state().await.ok()?;
        if state.status < 400 {
            return None;
        }
        // The exchange is in the network log only once the page has loaded.
        page.settle().await;
        let without_fragment = state.url.split('#').next()?;
        let logged_url = page.redactor().text(without_fragment);
        let run = Run::open(self.run()?.writer.dir()).ok()?;
        let exchanges = run.exchanges().ok()?.flatten();
        let exchange = exchanges.filter(|exchange| exchange.url == logged_url).last()?;
        if !exchange.decision.went_through() {
            Some(exchange.reason)
        } else if exchange.source == Source::ReplayMiss {
            Some("it is not in the replayed run".into())
        } else {
            exchange.error.map(String::from)
        }
    }

    /// Closes the browser, and leaves the run going. Returns whether a browser was open.
    pub(crate) async fn close_browser(&mut self) -> bool {
        self.persist_session_cookies().await;
        let Some(open) = self.browser.take() else {
            return false;
        };
        open.relay.close().await;
        open.relay.browser.ended().await;
        true
    }

    /// Fails if a person has stopped the run. A new run does not undo that: a person has to restart the process.
    pub(crate) fn check_not_stopped(&self) -> Result<()> {
        ensure!(
            !self.run().is_some_and(|run| run.guard.stopped().is_cancelled()),
            "A person has stopped this run. Do nothing more in the browser, and ask them how to go on."
        );
        Ok(())
    }

    /// With a persistent profile, gives session cookies an expiry so that a sign-in survives closing the browser.
    async fn persist_session_cookies(&self) {
        if self.settings.profile.is_some()
            && let Ok(connection) = self.connection()
            && let Some(run) = self.run()
            && let Err(error) = storage::keep_session_cookies(&connection).await
        {
            run.writer
                .warn(format!("the profile will lack its session cookies: {error:#}"));
        }
    }

    async fn start_run(&self) -> Result<Supervisor> {
        let mut settings = self.settings.clone();
        // A fixed id can name only the first run, so later ones get `-2`, `-3` and so on.
        if let Some(id) = &mut settings.run_id
            && !self.sealed.is_empty()
        {
            *id += &format!("-{}", self.sealed.len() + 1);
        }
        let started = Supervisor::start(settings, &self.runs_dir, self.command.clone()).await;
        let supervisor = started.context(Failure::NoRun)?;
        supervisor.run.guard.serve_own_driver(self.role == Role::Agent);
        Ok(supervisor)
    }
}
