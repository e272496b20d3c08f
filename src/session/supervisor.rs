//! A run with browsers in it, from start-up to its status.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::baseline_check::BaselineCheck;
use super::browsers::Browsers;
use super::child::{Ending, Janitor};
use super::foreign::Watch;
use super::live_run::LiveRun;
use super::output::Output;
use super::reproduction;
use crate::browser::Candidates;
use crate::config::Settings;
use crate::redact::FinalStatus;
use crate::run::{COMMAND_FAILED, Run, STOPPED, Status};
use crate::terminal::{BOLD, printable, say};

/// We could not guard or record.
pub(crate) const OUR_FAILURE: u8 = 125;
const CONDITION_HOLDS: u8 = 3;
const STOPPED_A_BROWSER: &str = "the command started a browser that is not guarded";

pub(crate) struct Supervisor {
    pub(crate) run: Arc<LiveRun>,
    pub(crate) browsers: Arc<Browsers>,
    pub(super) janitor: Janitor,
    pub(super) output: Output,
    /// Where a command is run.
    pub(super) watch: Option<Watch>,
    baseline: Option<BaselineCheck>,
}

impl Supervisor {
    /// `command` is what the run says was run.
    pub(crate) async fn start(settings: Settings, runs_dir: &Path, command: Vec<String>) -> Result<Self> {
        let candidates = Candidates::find(settings.browser.as_deref())?;
        let baseline = BaselineCheck::open(&settings, runs_dir)?;
        let freeze = reproduction::freeze(&settings, runs_dir, baseline.as_ref().and_then(BaselineCheck::latest_run));
        let run = LiveRun::start(settings, runs_dir, command, freeze.clone()).await?;
        let (id, frozen) = (printable(run.writer.id()), reproduction::announcement(freeze.as_ref()));
        say(format_args!("recording {BOLD}{id}{BOLD:#}; {frozen}"));
        let (janitor, browsers) = (Janitor::spawn(run.scratch.path())?, Browsers::new(run.clone(), candidates, freeze));
        Ok(Self { run, browsers, janitor, output: Output::default(), watch: None, baseline })
    }

    /// Ends the browsers, seals the run, sums it up and cleans up. Returns the run with our exit status.
    pub(crate) async fn finish(mut self, ending: Ending) -> Result<(Run, u8)> {
        self.browsers.close().await;
        self.run.proxy.drain().await;
        self.output.write(&self.run.writer);
        let watched = self.watch.take().map_or(Ok(()), Watch::finish);
        let sealed = self.seal(
            &watched
                .map_or_else(|error| Ending::NotStarted { status: OUR_FAILURE, why: error.to_string() }, |()| ending),
        );
        self.janitor.clean_up();
        sealed
    }

    fn seal(&self, ending: &Ending) -> Result<(Run, u8)> {
        let mut last = self.status(ending);
        let failure = self.baseline.as_ref().and_then(|baseline| baseline.judge(&self.run.writer, last.status));
        if let Some(why) = failure.filter(|_| last.exit_code == 0) {
            last = failed(CONDITION_HOLDS, why);
        }
        Ok((self.run.seal(&last)?, last.exit_code))
    }

    fn status(&self, ending: &Ending) -> FinalStatus {
        if let Some(failure) = self.browsers.failure.get().map(String::as_str).or(self.run.writer.failure()) {
            return failed(OUR_FAILURE, failure.replace('\n', ";"));
        }
        let is_unused = !self.browsers.has_launched() && self.run.proxy.requests_seen() == 0;
        let last = match ending {
            _ if self.run.writer.has_stopped_a_browser() => failed(OUR_FAILURE, STOPPED_A_BROWSER.into()),
            Ending::NotStarted { status, why } => failed(*status, why.clone()),
            Ending::Exited(status @ 1..) | Ending::Interrupted { status: status @ 1.., .. } => {
                failed(*status, format!("{COMMAND_FAILED} {status}"))
            }
            _ if is_unused => failed(
                OUR_FAILURE,
                "nothing was guarded: no browser attached and no request reached the proxy; \
                 `webwitness doctor` shows how each client attaches"
                    .into(),
            ),
            _ => match self.run.failed_condition() {
                Some(condition) => failed(CONDITION_HOLDS, condition),
                None => FinalStatus { status: Status::Passed, exit_code: 0, failure: None },
            },
        };
        let interruption = match ending {
            Ending::Interrupted { signal, .. } => format!("by {signal}"),
            _ if self.run.gate.stopped().is_cancelled() => STOPPED.into(),
            _ => return last,
        };
        FinalStatus { status: Status::Interrupted, failure: Some(interruption), ..last }
    }
}

fn failed(exit_code: u8, why: String) -> FinalStatus {
    FinalStatus { status: Status::Failed, exit_code, failure: Some(why) }
}
