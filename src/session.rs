//! A recording from start-up to seal, shared by `run`, `demo`, `proxy` and `mcp`.

mod child;
mod clients;
pub(crate) mod command;
pub(crate) mod control;
pub(crate) mod live_run;
pub(crate) mod playwright;
mod reproduction;
pub(crate) mod stand_in;
pub(crate) mod stand_in_socket;
pub(crate) mod summary;

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use futures_util::future::join_all;

use crate::browser::{Browser, Launch, process};
use crate::config::{FailOn, Settings};
use crate::locked::Locked;
use crate::record::{Note, Recording};
use crate::redact::FinalStatus;
use crate::run::{Run, Status, Step};
use crate::terminal::{BOLD, printable, say};
pub(crate) use child::{Janitor, Signals};
use live_run::LiveRun;
use reproduction::Baseline;

/// We could not guard or record.
pub(crate) const OUR_FAILURE: u8 = 125;
const CONDITION_HOLDS: u8 = 3;
/// Every capture has a shorter deadline of its own.
const FILING_DEADLINE: Duration = Duration::from_secs(30);

/// A run with browsers in it.
pub(crate) struct Supervisor {
    pub(crate) recording: Arc<Recording>,
    browsers: Mutex<Vec<Arc<Browser>>>,
    /// The browser that no client launched.
    own: tokio::sync::Mutex<Option<Arc<Browser>>>,
    /// Shared by launches, and taken for good by the end of the run, when it becomes false.
    is_open: tokio::sync::RwLock<bool>,
    has_had_browser: AtomicBool,
    failure: OnceLock<String>,
    baseline: Option<Baseline>,
}

/// How the wrapped command, or the server, came to its end.
pub(crate) enum Ending {
    Exited(u8),
    /// We were sent a signal, or it died of one. It then ended with this status.
    Interrupted {
        status: u8,
        signal: &'static str,
    },
    /// With the status that `env` would give.
    NotStarted {
        status: u8,
        why: String,
    },
}

impl Supervisor {
    pub(crate) async fn start(settings: Settings, runs_dir: &Path, command: Vec<String>) -> Result<Arc<Self>> {
        let program = process::find(settings.browser.as_deref())?;
        let baseline = Baseline::open(&settings, runs_dir)?;
        let freeze = reproduction::freeze(&settings, runs_dir, baseline.as_ref());
        let guarded = LiveRun::start(settings, runs_dir, command, freeze.clone()).await?;
        let (id, frozen) = (printable(guarded.writer.id()), reproduction::announcement(freeze.as_ref()));
        say(format_args!("recording {BOLD}{id}{BOLD:#}; {frozen}"));
        Ok(Arc::new(Self {
            recording: Arc::new(Recording::new(guarded, freeze, program)),
            browsers: Mutex::default(),
            own: tokio::sync::Mutex::default(),
            is_open: tokio::sync::RwLock::new(true),
            has_had_browser: AtomicBool::new(false),
            failure: OnceLock::new(),
            baseline,
        }))
    }

    /// Starts it at the first call, and again if it has ended.
    pub(crate) async fn own_browser(&self) -> Result<Arc<Browser>> {
        let mut own = self.own.lock().await;
        match own.clone().filter(|browser| browser.is_running()) {
            Some(browser) => Ok(browser),
            None => Ok(own.insert(self.launch(Launch::own()).await?).clone()),
        }
    }

    /// Settles and captures the tab that was acted on last.
    pub(crate) async fn mark(&self, label: String) -> Result<Step> {
        let current = |browser: Arc<Browser>| Some((browser.recorder.current_tab()?, browser));
        let latest = self.running().into_iter().filter_map(current).max_by_key(|((step, _), _)| *step);
        let ((_, target), browser) = latest.context("there is no tab to mark; open a page first")?;
        browser.recorder.note(&target, Note { action: "mark", label, answer: None }).await
    }

    /// Ends the browsers, seals the run and sums it up. Returns the run with our exit status.
    pub(crate) async fn finish(&self, ending: Ending) -> Result<(Run, u8)> {
        let guarded = &self.recording.guarded;
        *self.is_open.write().await = false;
        let browsers = std::mem::take(&mut *self.browsers.locked());
        join_all(browsers.iter().map(|browser| browser.close())).await;
        let _ = tokio::time::timeout(FILING_DEADLINE, self.recording.filed()).await;
        guarded.drain().await;

        let mut outcome = self.outcome(&ending);
        if let Some(baseline) = &self.baseline {
            let difference = baseline.compare(guarded.writer.dir(), outcome.status);
            match difference {
                Some(why) if outcome.exit_code == 0 && guarded.settings.fail_on.contains(&FailOn::Diff) => {
                    outcome = failed(CONDITION_HOLDS, format!("--fail-on diff: {why}"));
                }
                Some(why) => guarded.writer.warn(format!("against the baseline: {why}")),
                None => {}
            }
        }
        let exit_code = outcome.exit_code;
        let run = guarded.seal(outcome)?;
        let has_frozen_page = self.recording.freeze.is_some() && self.has_had_browser.load(Ordering::Relaxed);
        if has_frozen_page && run.manifest.status == Status::Failed && matches!(ending, Ending::Exited(1..)) {
            say("if the command passes without webwitness, the freeze may be why: try --clock now, or --no-freeze");
        }
        Ok((run, exit_code))
    }

    async fn launch(&self, launch: Launch) -> Result<Arc<Browser>> {
        let is_open = self.is_open.read().await;
        if !*is_open || self.recording.guarded.gate.stopped().is_cancelled() {
            bail!("the run has been stopped");
        }
        let launched = Browser::launch(&self.recording, launch).await;
        let browser = launched.inspect_err(|error| drop(self.failure.set(format!("{error:#}"))))?;
        self.has_had_browser.store(true, Ordering::Relaxed);
        let mut browsers = self.browsers.locked();
        browsers.retain(|browser| browser.is_running());
        browsers.push(browser.clone());
        Ok(browser)
    }

    fn running(&self) -> Vec<Arc<Browser>> {
        self.browsers.locked().iter().filter(|browser| browser.is_running()).cloned().collect()
    }

    fn outcome(&self, ending: &Ending) -> FinalStatus {
        let guarded = &self.recording.guarded;
        if let Some(failure) = self.failure.get().map(String::as_str).or(guarded.writer.failure()) {
            return failed(OUR_FAILURE, failure.replace('\n', ";"));
        }
        let is_unused = !self.has_had_browser.load(Ordering::Relaxed) && guarded.proxy.requests_seen() == 0;
        let outcome = match ending {
            Ending::NotStarted { status, why } => failed(*status, why.clone()),
            Ending::Exited(status @ 1..) | Ending::Interrupted { status: status @ 1.., .. } => {
                failed(*status, format!("the command exited with {status}"))
            }
            _ if is_unused => failed(
                OUR_FAILURE,
                "nothing was guarded: no browser attached and no request reached the proxy; \
                 `webwitness doctor` shows how each client attaches"
                    .into(),
            ),
            _ => match guarded.failed_condition() {
                Some(condition) => failed(CONDITION_HOLDS, condition),
                None => FinalStatus { status: Status::Passed, exit_code: 0, failure: None },
            },
        };
        match ending {
            Ending::Interrupted { signal, .. } => {
                FinalStatus { status: Status::Interrupted, failure: Some(format!("by {signal}")), ..outcome }
            }
            _ if guarded.gate.stopped().is_cancelled() => {
                FinalStatus { status: Status::Interrupted, failure: Some("a person stopped it".into()), ..outcome }
            }
            _ => outcome,
        }
    }
}

fn failed(exit_code: u8, why: String) -> FinalStatus {
    FinalStatus { status: Status::Failed, exit_code, failure: Some(why) }
}
