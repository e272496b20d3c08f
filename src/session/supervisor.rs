//! Starts a run that uses browsers. At its end, decides its status and seals it, which writes its checksums.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::baseline_check::{BaselineCheck, GateFailure};
use super::browsers::Browsers;
use super::child::Ending;
use super::foreign::ForeignBrowserWatch;
use super::hand_over;
use super::intended;
use super::janitor::Janitor;
use super::live_run::LiveRun;
use super::output::Output;
use super::reproduction;
use super::sealing::SealingDeadline;
use crate::config::Settings;
use crate::model::run::{RunFailure, Status};
use crate::record::browser::Candidates;
use crate::store::redact::{FinalStatus, Writer};
use crate::store::run::Run;
use crate::system::terminal::{BOLD, counted, printable, say};

/// The exit status when we could not guard, record or compare.
pub(crate) const OUR_FAILURE: u8 = 125;
/// The exit status when the command succeeded but a `--fail-on` condition is met.
const FAIL_ON_STATUS: u8 = 3;
const STOPPED_A_BROWSER: &str = "the command tried to use a browser that is not guarded";
const NOTHING_GUARDED: &str = "nothing was guarded: no browser attached and no request reached the proxy; \
    `webwitness doctor` shows how each client attaches";

/// Owns the parts of a run that must be shut down in a fixed order.
pub(crate) struct Supervisor {
    pub(crate) run: Arc<LiveRun>,
    pub(crate) browsers: Arc<Browsers>,
    pub(super) janitor: Janitor,
    pub(super) output: Output,
    /// This is set only in a run that wraps a command.
    pub(super) foreign_browser_watch: Option<ForeignBrowserWatch>,
    pub(super) baseline: Option<BaselineCheck>,
}

impl Supervisor {
    /// Creates the run and prints its id. `command` is the command line to store in its manifest.
    pub(crate) async fn start(settings: Settings, runs_dir: &Path, command: Vec<String>) -> Result<Self> {
        let candidates = find_browsers(&settings)?;
        let baseline = BaselineCheck::open(&settings, runs_dir)?;
        let baseline_run = baseline.as_ref().and_then(BaselineCheck::latest_run);
        let freeze = reproduction::choose_freeze(&settings, runs_dir, baseline_run)?;
        let run = LiveRun::start(settings, runs_dir, command, freeze.clone()).await?;

        let id = printable(run.writer.id());
        let what_is_frozen = reproduction::describe_freeze(freeze.as_ref());
        say(format_args!("recording {BOLD}{id}{BOLD:#}; {what_is_frozen}"));

        let janitor = Janitor::spawn(&run)?;
        let browsers = Browsers::new(run.clone(), candidates, freeze);
        let parts = (Arc::downgrade(&run), Arc::downgrade(&browsers));
        run.control.allow_take_over(Box::new(move |user| {
            let parts = parts.0.upgrade().zip(parts.1.upgrade());
            Box::pin(async move {
                let (run, browsers) = parts.context("the run has ended")?;
                hand_over::take_over(run, browsers, user).await
            })
        }));
        let output = Output::new(run.writer.clone());
        Ok(Self {
            run,
            browsers,
            janitor,
            output,
            foreign_browser_watch: None,
            baseline,
        })
    }

    /// Closes the browsers, seals the run, prints its summary and cleans up. Returns the run with our exit status.
    pub(crate) async fn finish(self, ending: Ending) -> Result<(Run, u8)> {
        let (run, exit_code, ()) = self.finish_after_review(ending, |_, _| ()).await?;
        Ok((run, exit_code))
    }

    /// Does what [`Self::finish`] does, but first calls `review`, which may read the whole record and amend the manifest.
    /// It is given the status that the run has so far.
    pub(crate) async fn finish_after_review<T>(
        mut self,
        ending: Ending,
        review: impl FnOnce(&Writer, Status) -> T,
    ) -> Result<(Run, u8, T)> {
        let deadline = SealingDeadline::start()?;
        let ending = self.wind_up(ending, &deadline).await;
        let reviewed = tokio::task::block_in_place(|| review(&self.run.writer, self.final_status(&ending).status));
        let (run, exit_code) = self.conclude(&ending)?;
        Ok((run, exit_code, reviewed))
    }

    /// Closes the browsers and the logs. The ending becomes our own failure if the watch for foreign browsers broke.
    pub(super) async fn wind_up(&mut self, mut ending: Ending, deadline: &SealingDeadline) -> Ending {
        let last_lines = async {
            self.browsers.close().await;
            self.run.proxy.drain().await;
        };
        deadline.wind_up(&self.run.writer, last_lines).await;
        self.output.finish();
        if let Some(watch) = self.foreign_browser_watch.take()
            && let Err(error) = watch.finish()
        {
            ending = Ending::NotStarted {
                status: OUR_FAILURE,
                why: error.to_string(),
            };
        }
        tokio::task::block_in_place(|| self.run.writer.close());
        ending
    }

    /// Seals a run that has been wound up, prints its summary and cleans up.
    pub(super) fn conclude(self, ending: &Ending) -> Result<(Run, u8)> {
        let sealed = tokio::task::block_in_place(|| self.seal(ending));
        self.janitor.clean_up();
        sealed
    }

    fn seal(&self, ending: &Ending) -> Result<(Run, u8)> {
        let mut outcome = self.final_status(ending);
        // A failed run is still compared with the baseline, but it keeps its original failure.
        if let Some(baseline) = &self.baseline
            && let Some(failure) = baseline.judge(&self.run.writer, outcome.status)
            && outcome.exit_code == 0
        {
            outcome = match failure {
                GateFailure::ConditionMet(why) => failed(FAIL_ON_STATUS, why),
                GateFailure::NothingCompared(why) => failed(OUR_FAILURE, why),
            };
        }
        let run = self.run.seal(&outcome)?;
        Ok((run, outcome.exit_code))
    }

    /// Decides the run's status. A failure of webwitness itself takes precedence, then an interruption, then the rest.
    pub(super) fn final_status(&self, ending: &Ending) -> FinalStatus {
        let launch_failure = self.browsers.first_failure.get().map(String::as_str);
        if let Some(failure) = launch_failure.or(self.run.writer.failure()) {
            return failed(OUR_FAILURE, failure.replace('\n', ";"));
        }
        let outcome = self.status_unless_interrupted(ending);
        let interruption = if let Ending::Interrupted { signal, .. } = ending {
            RunFailure::Other(format!("by {signal}"))
        } else if self.run.guard.stopped().is_cancelled() {
            RunFailure::StoppedByPerson
        } else {
            return outcome;
        };
        FinalStatus {
            status: Status::Interrupted,
            exit_code: outcome.exit_code,
            failure: Some(interruption),
        }
    }

    fn status_unless_interrupted(&self, ending: &Ending) -> FinalStatus {
        if self.run.writer.has_stopped_a_browser() {
            return failed(OUR_FAILURE, STOPPED_A_BROWSER.into());
        }
        if let Some(why) = self.run.writer.manifest().doubt {
            return failed(OUR_FAILURE, format!("this says nothing about the app: {why}"));
        }
        let command_status = match ending {
            Ending::NotStarted { status, why } => return failed(*status, why.clone()),
            Ending::Exited(status) | Ending::Interrupted { status, .. } => *status,
        };
        if command_status != 0 {
            return FinalStatus {
                status: Status::Failed,
                exit_code: command_status,
                failure: Some(RunFailure::CommandExited(command_status)),
            };
        }
        if !self.browsers.has_launched() && self.run.proxy.requests_seen() == 0 {
            return failed(OUR_FAILURE, NOTHING_GUARDED.into());
        }
        if let Some(condition) = self.run.failed_condition() {
            return failed(FAIL_ON_STATUS, condition);
        }
        let failed_checks = self.run.writer.failed_checks().len();
        if failed_checks > 0 {
            // `--fail-on none` asks for the command's own exit status.
            let exit_code = if self.run.settings.fail_on.is_empty() {
                0
            } else {
                FAIL_ON_STATUS
            };
            return failed(exit_code, counted(failed_checks, "failed check"));
        }
        FinalStatus {
            status: Status::Passed,
            exit_code: 0,
            failure: None,
        }
    }
}

fn find_browsers(settings: &Settings) -> Result<Candidates> {
    let mut candidates = match (Candidates::find(settings.browser.as_deref()), intended::any_named()) {
        (Err(_), Some(named)) if settings.browser.is_none() => Candidates::find(Some(&named))?,
        (found, _) => found?,
    };
    if let Some(program) = &settings.earlier_browser {
        candidates.prefer(program);
    }
    Ok(candidates)
}

fn failed(exit_code: u8, why: String) -> FinalStatus {
    FinalStatus {
        status: Status::Failed,
        exit_code,
        failure: Some(RunFailure::Other(why)),
    }
}
