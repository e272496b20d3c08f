//! A run's browsers. None is handed out before it is proven to use the proxy, and is being recorded.

use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use futures_util::TryFutureExt;
use futures_util::future::join_all;
use rustix::process::{Pid, getpgid};
use tokio::time::timeout;

use super::live_run::LiveRun;
use crate::browser::cdp::target::{CloseTargetParams, CreateTargetParams};
use crate::browser::cdp::{Cdp, Session};
use crate::browser::{Browser, Candidates, Launch, Offline, Plan, Setup};
use crate::locked::Locked;
use crate::proxy::{Listener, Role};
use crate::record::{Ancestry, Announcement, Recorder, Recording};
use crate::relay::{Ports, Relay};
use crate::run::{Freeze, Message, MessageKind, Step};

const PROBE_DEADLINE: Duration = Duration::from_secs(20);
/// Every capture has a shorter deadline of its own.
const WRITING_DEADLINE: Duration = Duration::from_secs(30);

pub(crate) struct Browsers {
    candidates: Candidates,
    is_frozen: bool,
    /// Why the first launch that failed did.
    pub(super) failure: OnceLock<String>,
    run: Arc<LiveRun>,
    recording: Arc<Recording>,
    /// Those that run, and the latest whether or not it does.
    launched: Mutex<Vec<Arc<Relay>>>,
    /// Their process groups. It is held during a launch, so that no browser is seen before it is listed.
    groups: Mutex<Vec<Pid>>,
    /// The browser that no client launched.
    own: tokio::sync::Mutex<Option<Arc<Relay>>>,
    /// Shared by launches, and taken for good by the end of the run, when it becomes false.
    is_open: tokio::sync::RwLock<bool>,
}

impl Browsers {
    pub(crate) fn new(run: Arc<LiveRun>, candidates: Candidates, freeze: Option<Freeze>) -> Arc<Self> {
        let (is_frozen, masks) = (freeze.is_some(), run.settings.mask.clone());
        let recording = Recording::new(run.writer.clone(), run.gate.clone(), run.network.clone(), freeze, masks);
        let (failure, launched, groups, own) = Default::default();
        Arc::new(Self { candidates, is_frozen, failure, run, recording, launched, groups, own, is_open: true.into() })
    }

    /// Starts it at the first call, and again if it has ended.
    pub(crate) async fn own(&self) -> Result<Arc<Relay>> {
        let mut own = self.own.lock().await;
        match own.clone().filter(|relay| relay.browser.is_running()) {
            Some(relay) => Ok(relay),
            None => Ok(own
                .insert(
                    self.launch(Launch::own(self.run.settings.display_flags.as_deref()), Ancestry::default()).await?,
                )
                .clone()),
        }
    }

    /// The one that starts. Before any launch, finding that out may take a launch of its own.
    pub(crate) async fn program(&self) -> Result<PathBuf> {
        if self.candidates.chosen().is_none() {
            Offline::start(&self.candidates, self.run.scratch.path()).await?.close().await;
        }
        Ok(self.candidates.chosen().context("no browser has started")?.into())
    }

    /// Ends them all, and returns when their steps are written.
    pub(crate) async fn close(&self) {
        *self.is_open.write().await = false;
        let launched = self.launched.locked().clone();
        join_all(launched.iter().map(|relay| relay.close())).await;
        let _ = timeout(WRITING_DEADLINE, self.recording.written()).await;
    }

    pub(super) async fn launch(&self, launch: Launch, launcher: Ancestry) -> Result<Arc<Relay>> {
        let is_open = self.is_open.read().await;
        if !*is_open || self.run.gate.stopped().is_cancelled() {
            bail!("the run has been stopped");
        }
        let started =
            self.candidates.first_that_starts(|program| self.start(program, launch.clone(), launcher.clone()));
        let relay = started.await.inspect_err(|error| drop(self.failure.set(format!("{error:#}"))))?;
        let mut launched = self.launched.locked();
        launched.retain(|relay| relay.browser.is_running());
        launched.push(relay.clone());
        Ok(relay)
    }

    pub(super) fn owns(&self, pid: i32) -> bool {
        let groups = self.groups.locked();
        Pid::from_raw(pid).and_then(|pid| getpgid(Some(pid)).ok()).is_some_and(|group| groups.contains(&group))
    }

    pub(super) fn has_launched(&self) -> bool {
        !self.launched.locked().is_empty()
    }

    /// Settles and captures the tab that was acted on last.
    pub(super) async fn mark(&self, label: String) -> Result<Step> {
        let running = self.launched.locked().clone().into_iter().filter(|relay| relay.browser.is_running());
        let tabs = running.filter_map(|relay| Some((relay.recorder.current_tab()?, relay)));
        let ((_, target), relay) =
            tabs.max_by_key(|((step, _), _)| *step).context("there is no tab to mark; open a page first")?;
        relay.recorder.note(&target, "mark", label, None).await
    }

    /// Takes a test runner's word, once the steps that came before it have ended.
    pub(crate) async fn announce(&self, worker: i32, announcement: Announcement) {
        if let Some((test, _)) = self.recording.tests.current(&[worker]) {
            let launched = self.launched.locked().clone();
            join_all(launched.iter().map(|relay| relay.recorder.finish_test(test))).await;
        }
        self.recording.tests.announce(worker, announcement);
    }

    async fn start(&self, program: PathBuf, launch: Launch, launcher: Ancestry) -> Result<Arc<Relay>> {
        let LiveRun { settings, writer, gate, proxy, scratch, .. } = &*self.run;
        let (cdp, outgoing) = Cdp::new();
        let recorder = Recorder::new(self.recording.clone(), cdp.root(), launcher);
        let listener = Arc::new(proxy.listen(Role::Browser(recorder.clone())).await?);
        let (program, is_frozen, spki_hash) = (&program, self.is_frozen, proxy.spki_hash());
        let setup =
            Setup { program, settings, scratch: scratch.path(), is_frozen, proxy: listener.address(), spki_hash };
        let ports = Ports::new(proxy.clone(), recorder.clone(), listener.clone());
        ports.ignore_certificate_errors(None, launch.flag("ignore-certificate-errors").is_some());
        writer.amend(|manifest| _ = manifest.display_flags.get_or_insert_with(|| launch.display_flags()));
        let plan = Plan::new(launch, &setup)?;
        plan.warnings.iter().cloned().for_each(|warning| writer.warn(warning));
        let (browser, mut incoming) = {
            let mut groups = self.groups.locked();
            Browser::spawn(&plan, cdp, outgoing).inspect(|(browser, _)| groups.extend(browser.group))?
        };
        let relay = Relay::new(browser, recorder, ports, gate.clone());

        let (reader, writer) = (relay.clone(), writer.clone());
        tokio::spawn(async move {
            while let Some(message) = incoming.next().await {
                reader.receive(&message);
            }
            reader.disconnect_all();
            if !reader.browser.is_exit_expected.load(Ordering::Relaxed) {
                let text = "the browser crashed or was killed";
                writer.message(Message::ours(MessageKind::Gap, text));
                reader.recorder.browser_ended(text);
            }
        });
        if let Err(error) = self.prepare(&relay, &plan, &listener).await {
            relay.browser.kill().await;
            return Err(error);
        }
        relay.browser.is_exit_expected.store(false, Ordering::Relaxed);
        Ok(relay)
    }

    async fn prepare(&self, relay: &Relay, plan: &Plan, listener: &Listener) -> Result<()> {
        let (root, program) = (relay.browser.cdp.root(), plan.program.display());
        let version = relay.browser.version().await?;
        self.run.writer.amend(|manifest| manifest.versions.browser = Some(version));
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

/// Loopback is what a browser is keenest to reach directly, so that is what the probe asks for.
async fn probe(root: &Session, listener: &Listener) -> Result<()> {
    let open = |is_hidden| {
        root.call(CreateTargetParams { hidden: Some(is_hidden), background: Some(true), ..listener.probe_url().into() })
    };
    // A hidden tab is cheaper, but Chromium refuses one while it has no other.
    let created = open(true).or_else(|_| open(false)).await?;
    let is_proxied = timeout(PROBE_DEADLINE, listener.probed()).await;
    let _ = root.call(CloseTargetParams::new(created.target_id)).await;
    match is_proxied {
        Ok(true) => Ok(()),
        Ok(false) => bail!("the start-up probe went round it"),
        Err(_) => bail!("the start-up probe never arrived"),
    }
}
