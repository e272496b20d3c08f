//! What lasts from one piece of work to the next: the run, its browser and the refs.
//!
//! A run starts when a page is first opened, so a caller that opens none leaves nothing behind.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, bail, ensure};
use url::Url;

use super::connection::{Connection, Setup};
use super::failure::Failure;
use super::page::Page;
use super::refs::Refs;
use super::state::Role;
use super::{address, storage};
use crate::config::Settings;
use crate::record::Announcement;
use crate::relay::Relay;
use crate::run::{Run, Source};
use crate::session::{Ending, LiveRun, Supervisor};

const NEEDS_A_DISPLAY: &str =
    "--headed needs a display, and on Linux DISPLAY or WAYLAND_DISPLAY in this server's environment";

pub(crate) struct Driver {
    pub(crate) settings: Settings,
    pub(crate) runs_dir: PathBuf,
    /// The runs that have ended, oldest first.
    pub(crate) sealed: Vec<PathBuf>,
    pub(crate) role: Role,
    command: Vec<String>,
    supervisor: Option<Supervisor>,
    browser: Option<(Arc<Relay>, Arc<Connection>)>,
    refs: Arc<Mutex<Refs>>,
}

impl Driver {
    /// `command` is what the runs say was run.
    pub(crate) fn new(settings: Settings, runs_dir: PathBuf, command: Vec<String>) -> Self {
        Self {
            settings,
            runs_dir,
            sealed: Vec::new(),
            role: Role::Agent,
            command,
            supervisor: None,
            browser: None,
            refs: Arc::default(),
        }
    }

    /// The run that is being recorded.
    pub(crate) fn run(&self) -> Option<&LiveRun> {
        Some(&self.supervisor.as_ref()?.run)
    }

    /// Says which test the steps from here on belong to.
    pub(crate) async fn announce(&self, announcement: Announcement) {
        if let Some(supervisor) = &self.supervisor {
            supervisor.browsers.announce(0, announcement).await;
        }
    }

    /// Seals the run, if one is being recorded.
    pub(crate) async fn end_run(&mut self, ending: Ending) -> Result<Option<Run>> {
        self.keep_sign_in().await;
        self.browser = None;
        let Some(supervisor) = self.supervisor.take() else { return Ok(None) };
        self.sealed.push(supervisor.run.writer.dir().to_owned());
        // A caller that gives up must not leave the run half sealed.
        Ok(Some(tokio::spawn(supervisor.finish(ending)).await??.0))
    }

    /// Takes an address as people type it.
    pub(crate) fn address(&self, typed: &str) -> Result<Url> {
        address::parse(typed, &self.settings.upload_dirs)
    }

    /// Starts the run and the browser if need be.
    pub(crate) async fn connect(&mut self) -> Result<Arc<Connection>> {
        self.check_not_stopped()?;
        if let Ok(connection) = self.connection() {
            return Ok(connection);
        }
        let supervisor = if let Some(running) = self.supervisor.take() { running } else { self.start_run().await? };
        let Supervisor { run, browsers, .. } = self.supervisor.insert(supervisor);
        let explained =
            |error: anyhow::Error| if self.settings.headed { error.context(NEEDS_A_DISPLAY) } else { error };
        let relay = browsers.own().await.map_err(explained)?;
        let setup = Setup {
            run: Some((run.gate.clone(), relay.recorder.clone())),
            redactor: run.writer.redactor.clone(),
            masks: self.settings.mask.clone(),
            max_tabs: self.settings.max_tabs,
            role: self.role,
            refs: self.refs.clone(),
        };
        let (root, events) = relay.connect_own().await?;
        Ok(self.browser.insert((relay, Connection::open(root, events, setup).await?)).1.clone())
    }

    pub(crate) fn connection(&self) -> Result<Arc<Connection>> {
        self.check_not_stopped()?;
        let (relay, connection) = self.browser.as_ref().ok_or(Failure::NoPage)?;
        ensure!(relay.browser.is_running(), Failure::BrowserGone);
        Ok(connection.clone())
    }

    /// The current tab, if it can answer.
    pub(crate) fn page(&self) -> Result<Page> {
        Page::current(self.connection()?)
    }

    pub(crate) fn page_in_any_state(&self) -> Result<Page> {
        Page::in_any_state(self.connection()?)
    }

    /// Opens an address, and fails unless the site itself answered.
    pub(crate) async fn visit(&mut self, typed: &str) -> Result<Page> {
        let url = self.address(typed)?;
        let page = Page::current(self.connect().await?)?;
        let arrival = async {
            page.go(url.as_str()).await?;
            page.settle().await;
            self.why_proxy_answered(&page).await.map_or(Ok(()), |why| bail!("{why}"))
        };
        tokio::select! {
            arrived = arrival => arrived.with_context(|| format!("cannot open {typed}"))?,
            () = page.connection.dialog_opening() => bail!("cannot inspect {typed}: it opens a dialog as it loads"),
        }
        self.page()
    }

    /// Why the tab shows the proxy's own page in place of the site's, if it does.
    pub(crate) async fn why_proxy_answered(&self, page: &Page) -> Option<String> {
        let state = page.state().await.ok().filter(|state| state.status >= 400)?;
        // The exchange has its line once the page has loaded.
        page.settle().await;
        let (url, run) =
            (page.redactor().text(state.url.split('#').next()?), Run::open(self.run()?.writer.dir()).ok()?);
        let exchange = run.exchanges().ok()?.flatten().filter(|exchange| exchange.url == url).last()?;
        match exchange.source {
            _ if !exchange.decision.went_through() => Some(exchange.reason),
            Source::ReplayMiss => Some("it is not in the replayed run".into()),
            _ => exchange.error,
        }
    }

    /// Returns whether there was one.
    pub(crate) async fn close_browser(&mut self) -> bool {
        self.keep_sign_in().await;
        let Some((relay, _connection)) = self.browser.take() else { return false };
        relay.close().await;
        relay.browser.ended().await;
        true
    }

    /// Only a restart by a person undoes that, not a new run.
    pub(crate) fn check_not_stopped(&self) -> Result<()> {
        ensure!(
            !self.run().is_some_and(|run| run.gate.stopped().is_cancelled()),
            "A person has stopped this run. Do nothing more in the browser, and ask them how to go on."
        );
        Ok(())
    }

    async fn keep_sign_in(&self) {
        if let (Some(_), Ok(connection), Some(run)) = (&self.settings.profile, self.connection(), self.run())
            && let Err(error) = storage::keep_session_cookies(&connection).await
        {
            run.writer.warn(format!("the profile will lack its session cookies: {error:#}"));
        }
    }

    async fn start_run(&self) -> Result<Supervisor> {
        let mut settings = self.settings.clone();
        if let Some(id) = settings.run_id.as_mut().filter(|_| !self.sealed.is_empty()) {
            *id += &format!("-{}", self.sealed.len() + 1);
        }
        let started = Supervisor::start(settings, &self.runs_dir, self.command.clone()).await;
        let supervisor = started.context(Failure::NoRun)?;
        supervisor.run.gate.serve_own_driver();
        Ok(supervisor)
    }
}
