//! Launches a run's browsers. A client gets a browser only after it is shown to use the proxy and recording has
//! started.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use futures_util::TryFutureExt;
use futures_util::future::join_all;
use rustix::process::{Pid, getpgid};
use tokio::time::timeout;

use super::edits::EditWatch;
use super::intended;
use super::live_run::LiveRun;
use crate::model::run::{Freeze, Message, MessageKind, Step, StepAction};
use crate::proxy::http::{Listener, Role};
use crate::proxy::relay::{Ports, Relay};
use crate::record::browser::cdp::target::{CloseTargetParams, CreateTargetParams};
use crate::record::browser::cdp::{Cdp, Session};
use crate::record::browser::{Browser, Candidates, Launch, Offline, Plan, RunOptions, is_headless_shell};
use crate::record::{Ancestry, Announcement, Notes, Recorder, Recording, RunView, TestLog};
use crate::system::locked::Locked;

/// How long a new browser has to send its first request through the proxy.
const PROBE_DEADLINE: Duration = Duration::from_secs(20);

/// Launches the browsers of one run, and keeps track of them until the run ends.
pub(crate) struct Browsers {
    /// The installed browser executables, which are tried in turn until one starts.
    candidates: Candidates,
    /// Whether the run freezes the pages' clock, randomness and animations.
    is_frozen: bool,
    /// The error of the first launch that failed.
    pub(super) first_failure: OnceLock<String>,
    run: Arc<LiveRun>,
    recording: Arc<Recording>,
    edits: EditWatch,
    /// The browsers that are running, and the latest one even if it has ended.
    launched: Mutex<Vec<Arc<Relay>>>,
    /// The browsers' process groups. The lock is held across a spawn, so that the scan for foreign browsers cannot see
    /// one of ours before it is listed.
    process_groups: Mutex<Vec<Pid>>,
    /// The browser that we launch ourselves, for clients that connect to `WEBWITNESS_CDP_URL`.
    own: tokio::sync::Mutex<Option<Arc<Relay>>>,
    /// Whether a browser may still be launched. Each launch takes the read lock, so that closing waits for it.
    is_open: tokio::sync::RwLock<bool>,
}

impl Browsers {
    pub(crate) fn new(run: Arc<LiveRun>, candidates: Candidates, freeze: Option<Freeze>) -> Arc<Self> {
        let is_frozen = freeze.is_some();
        let recording = Recording::new(
            run.writer.clone(),
            run.guard.clone(),
            run.network.clone(),
            freeze,
            &run.settings,
        );
        Arc::new_cyclic(|browsers: &Weak<Self>| Self {
            edits: EditWatch::start(run.clone(), recording.clone(), browsers.clone()),
            candidates,
            is_frozen,
            first_failure: OnceLock::new(),
            run,
            recording,
            launched: Mutex::default(),
            process_groups: Mutex::default(),
            own: tokio::sync::Mutex::default(),
            is_open: tokio::sync::RwLock::new(true),
        })
    }

    /// Returns the run's own browser. It is started at the first call, and again if it has ended.
    pub(crate) async fn own(&self) -> Result<Arc<Relay>> {
        let mut own = self.own.lock().await;
        if let Some(relay) = own.as_ref()
            && relay.browser.is_running()
        {
            return Ok(relay.clone());
        }
        let launch = Launch::own(self.run.settings.display_flags.as_deref());
        let relay = self.launch(launch, Ancestry::default()).await?;
        *own = Some(relay.clone());
        Ok(relay)
    }

    /// Returns the path of the browser executable in use. If there are several candidates and none has been launched
    /// yet, it does a trial launch to find one that works.
    pub(crate) async fn program(&self) -> Result<PathBuf> {
        if self.candidates.chosen().is_none() {
            let trial = Offline::start(&self.candidates, self.run.scratch.path()).await?;
            trial.close().await;
        }
        Ok(self.candidates.chosen().context("no browser has started")?.into())
    }

    /// Ends every browser, and returns when their steps are written.
    pub(crate) async fn close(&self) {
        *self.is_open.write().await = false;
        self.edits.finish().await;
        let launched = self.launched.locked().clone();
        join_all(launched.iter().map(|relay| relay.close())).await;
        self.recording.written().await;
        if let Some(coverage) = &self.recording.coverage
            && let Some(project) = self.edits.project().await
        {
            let (files, extent) = tokio::task::block_in_place(|| coverage.of_files(&project.listed_again()));
            self.run.writer.coverage(files, extent);
        }
    }

    /// Starts a browser. `launcher` is the process that asked for it, with its ancestors.
    pub(super) async fn launch(&self, launch: Launch, launcher: Ancestry) -> Result<Arc<Relay>> {
        let is_open = self.is_open.read().await;
        if !*is_open || self.run.guard.stopped().is_cancelled() {
            bail!("the run has been stopped");
        }
        self.warn_if_tests_are_unknown(&launch);
        let intended = launch.intended.as_ref().and_then(|path| self.intended_program(path));
        let attempt = |program| self.start(program, launch.clone(), launcher.clone());
        let started = self.candidates.first_that_starts(intended, attempt);
        let relay = started.await.inspect_err(|error| {
            self.first_failure.get_or_init(|| format!("{error:#}"));
        })?;
        // An edit could otherwise go unnoticed, and be taken for what a page did by itself.
        self.edits.project().await;
        let mut launched = self.launched.locked();
        launched.retain(|relay| relay.browser.is_running());
        launched.push(relay.clone());
        Ok(relay)
    }

    /// The browser that a client would have launched, if it is installed and the settings do not overrule it.
    pub(super) fn intended_program(&self, path: &Path) -> Option<PathBuf> {
        let settings = &self.run.settings;
        let program = intended::resolve(self.run.scratch.path(), path)?;
        let lacks_window = settings.headed && is_headless_shell(&program);
        (settings.browser.is_none() && !lacks_window).then_some(program)
    }

    fn warn_if_tests_are_unknown(&self, launch: &Launch) {
        if let Some(runner) = launch.test_runner()
            && self.recording.tests.is_empty()
        {
            self.run.writer.warn(format!(
                "a worker of {runner} started a browser, but no test was announced, so steps are recorded without their \
                 tests; keep NODE_OPTIONS and PYTHONPATH as webwitness sets them, and let pytest load its plugins"
            ));
        }
    }

    /// Whether a process is part of one of these browsers.
    pub(super) fn owns(&self, pid: i32) -> bool {
        let process_groups = self.process_groups.locked();
        let Some(pid) = Pid::from_raw(pid) else {
            return false;
        };
        getpgid(Some(pid)).is_ok_and(|group| process_groups.contains(&group))
    }

    pub(super) fn has_launched(&self) -> bool {
        !self.launched.locked().is_empty()
    }

    /// Implements `webwitness mark`: waits for the most recently used tab to settle, and records its state as a step.
    pub(super) async fn mark(&self, label: String) -> Result<Step> {
        let (relay, target) = self
            .current_tab()
            .context("there is no tab to mark; open a page first")?;
        relay
            .recorder
            .note(&target, StepAction::Mark, label, Notes::default())
            .await
    }

    /// Returns the tab that a client acted on last, as its browser and its target's id.
    pub(crate) fn current_tab(&self) -> Option<(Arc<Relay>, String)> {
        let launched = self.launched.locked().clone();
        let mut current_tabs = Vec::new();
        for relay in launched.iter().filter(|relay| relay.browser.is_running()) {
            if let Some((last_step, target)) = relay.recorder.current_tab() {
                current_tabs.push((last_step, target, relay));
            }
        }
        let (_, target, relay) = current_tabs.into_iter().max_by_key(|(last_step, ..)| *last_step)?;
        Some((relay.clone(), target))
    }

    /// Records a test runner's event, such as a test beginning or ending. It first waits for the open steps of that
    /// worker's current test, so that they are attributed to that test.
    pub(crate) async fn announce(&self, worker: i32, announcement: Announcement) {
        if let Some((test, _)) = self.recording.tests.current(&[worker]) {
            let launched = self.launched.locked().clone();
            join_all(launched.iter().map(|relay| relay.recorder.finish_test(test))).await;
        }
        self.recording.tests.announce(worker, announcement);
    }

    /// Starts one candidate with a proxy port and a recorder of its own, and kills it if it does not use that port.
    async fn start(&self, program: PathBuf, launch: Launch, launcher: Ancestry) -> Result<Arc<Relay>> {
        let LiveRun {
            settings,
            writer,
            guard,
            proxy,
            scratch,
            ..
        } = &*self.run;
        let (cdp, outgoing) = Cdp::new();
        let recorder = Recorder::new(self.recording.clone(), cdp.root(), launcher);
        let listener = Arc::new(proxy.listen(Role::Browser(recorder.clone())).await?);
        let setup = RunOptions {
            program: &program,
            settings,
            scratch: scratch.path(),
            is_frozen: self.is_frozen,
            proxy: listener.address(),
            spki_hash: proxy.spki_hash(),
        };
        let ports = Ports::new(proxy.clone(), recorder.clone(), listener.clone());
        ports.ignore_certificate_errors(None, launch.flag("ignore-certificate-errors").is_some());
        writer.amend(|manifest| {
            manifest.display_flags.get_or_insert_with(|| launch.display_flags());
        });
        let plan = Plan::new(launch, &setup)?;
        for warning in &plan.warnings {
            writer.warn(warning.clone());
        }
        let (browser, mut incoming) = {
            let mut process_groups = self.process_groups.locked();
            let (browser, incoming) = Browser::spawn(&plan, cdp, outgoing)?;
            process_groups.extend(browser.group);
            (browser, incoming)
        };
        let relay = Relay::new(browser, recorder, ports, guard.clone());

        // Forward the browser's CDP messages to the relay until its pipe closes, and then record any crash.
        tokio::spawn({
            let relay = relay.clone();
            let writer = writer.clone();
            async move {
                while let Some(message) = incoming.next().await {
                    relay.receive(&message);
                }
                relay.disconnect_all();
                if !relay.browser.is_exit_expected.load(Ordering::Relaxed) {
                    let text = "the browser crashed or was killed";
                    writer.message(Message::ours(MessageKind::Gap, text));
                    relay.recorder.browser_ended(text);
                }
            }
        });
        if let Err(error) = self.prepare(&relay, &plan, &listener).await {
            relay.browser.kill().await;
            return Err(error);
        }
        relay.browser.is_exit_expected.store(false, Ordering::Relaxed);
        Ok(relay)
    }

    /// Proves that a new browser uses the proxy, starts recording it, and opens the pages that it was asked for.
    async fn prepare(&self, relay: &Relay, plan: &Plan, listener: &Listener) -> Result<()> {
        let root = relay.browser.cdp.root();
        let program = plan.program.display();
        let version = relay.browser.version().await?;
        self.run.writer.amend(|manifest| {
            manifest.browser_program.get_or_insert_with(|| plan.program.clone());
            // A suite may use several browsers, in any order.
            let earlier = manifest.versions.browser.take().unwrap_or_default();
            let mut versions = BTreeSet::from_iter(earlier.split_terminator(", "));
            versions.insert(&version);
            manifest.versions.browser = Some(Vec::from_iter(versions).join(", "));
        });
        probe(&root.within(PROBE_DEADLINE), listener).await.map_err(|cause| {
            anyhow!(
                "the browser {program} does not use the guard's proxy ({cause}), so it was stopped; \
                 give --browser a program that passes all its flags on, and lift any proxy policy"
            )
        })?;
        relay.recorder.start(plan.downloads.as_deref()).await?;
        for url in &plan.first_pages {
            relay.recorder.open_first_page(url).await;
        }
        Ok(())
    }
}

impl RunView for Browsers {
    fn tests(&self) -> &TestLog {
        &self.recording.tests
    }

    fn recorders(&self) -> Vec<Arc<Recorder>> {
        self.launched
            .locked()
            .iter()
            .map(|relay| relay.recorder.clone())
            .collect()
    }
}

/// Checks that the browser uses the proxy, by opening a page that only the proxy serves. The page is on loopback,
/// because that is where a browser is most likely to bypass its proxy.
async fn probe(root: &Session, listener: &Listener) -> Result<()> {
    let open = |is_hidden| {
        root.call(CreateTargetParams {
            hidden: Some(is_hidden),
            background: Some(true),
            ..listener.probe_url().into()
        })
    };
    // A hidden tab is cheaper, but Chromium refuses to create one when no other tab is open.
    let created = open(true).or_else(|_| open(false)).await?;
    let is_proxied = timeout(PROBE_DEADLINE, listener.probed()).await;
    let _ = root.call(CloseTargetParams::new(created.target_id)).await;
    match is_proxied {
        Ok(true) => Ok(()),
        Ok(false) => bail!("the start-up probe went round it"),
        Err(_) => bail!("the start-up probe never arrived"),
    }
}
