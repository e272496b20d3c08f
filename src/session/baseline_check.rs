//! Compares a finished run with its baseline, the earlier run that `--baseline` names, and decides whether the
//! differences fail it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::compare::{self, Comparison, Judgement};
use crate::config::{FailOn, Settings};
use crate::model::run::{RunFailure, Status};
use crate::present;
use crate::present::check::{self, Check};
use crate::store::baseline::{self, Baseline, Places, Search};
use crate::store::redact::Writer;
use crate::store::run::Run;
use crate::system::terminal::warn;

/// The baseline and the comparison settings. They are resolved at start-up, so that a wrong name fails early.
pub(super) struct BaselineCheck {
    /// The baseline's runs, or the reason why there are none yet.
    search: Search,
    options: compare::Options,
    fail_on: Vec<FailOn>,
    runs_dir: PathBuf,
}

impl BaselineCheck {
    /// Looks up the baseline. Returns `None` if the settings name none.
    pub(super) fn open(settings: &Settings, runs_dir: &Path) -> Result<Option<Self>> {
        let Some(name) = &settings.baseline else {
            return Ok(None);
        };
        let places = Places {
            runs_dir,
            store: settings.store.as_deref(),
        };
        let search = baseline::find(name, places, None).context("cannot use --baseline")?;
        let mut options = compare::Options::from_settings(settings)?;
        options.skips_failed = name.starts_with("git:") || settings.fail_on.contains(&FailOn::Changed);
        check::say_search(&search);
        Ok(Some(Self {
            search,
            options,
            fail_on: settings.fail_on.clone(),
            runs_dir: runs_dir.into(),
        }))
    }

    /// The latest of the baseline's runs.
    pub(super) fn latest_run(&self) -> Option<&Run> {
        match &self.search {
            Search::Found(baseline) => baseline.runs.first(),
            Search::NoneYet(_) => None,
        }
    }

    /// Prints the differences from the baseline and stores them in the run. If they meet a `--fail-on` condition,
    /// returns the failure message.
    pub(super) fn judge(&self, writer: &Writer, status: Status) -> Option<String> {
        let baseline = match &self.search {
            Search::Found(baseline) => baseline,
            Search::NoneYet(why) => {
                writer.warn(why.clone());
                return None;
            }
        };
        self.compare(baseline, writer, status).unwrap_or_else(|error| {
            let why = check::not_compared(&error);
            writer.warn(why.clone());
            // If the user asked to fail on differences, a comparison that could not be made is a failure too.
            let condition = self
                .fail_on
                .iter()
                .find(|condition| matches!(condition, FailOn::Diff | FailOn::Changed))?;
            Some(check::failure_for(condition, &why))
        })
    }

    /// Does the work of [`Self::judge`] once a baseline is found, and writes the HTML diff if anything differs.
    fn compare(&self, baseline: &Baseline, writer: &Writer, status: Status) -> Result<Option<String>> {
        let mut run = Run::open(writer.dir())?;
        run.manifest.status = status;
        let comparison = compare::against(baseline, &run, &self.options)?;
        check::say_comparison(&comparison);

        let condition = self.fail_on.iter().rfind(|condition| is_met(condition, &comparison));
        let failure = condition.map(|condition| check::failure(condition, &comparison));
        let mut check = Check::new(&baseline.name, &comparison);
        check.fails = failure.is_some();
        let has_changed = has_new_changes(&comparison);
        let is_only_failure = check.fails && status == Status::Passed;
        if (has_changed || comparison.has_gaps()) && !is_only_failure {
            writer.warn(check.warning());
        }
        // If the runs differ with no new change and no missing data, a test was added or removed. That can be accepted
        // too.
        if has_changed || (check.fails && comparison.differs() && !comparison.has_gaps()) {
            check.offer_to_accept(&run.manifest.id, &self.runs_dir);
        }

        if !comparison.summary.differences.is_empty() {
            // The report shows the status that the run is about to get.
            if is_only_failure {
                run.manifest.status = Status::Failed;
                run.manifest.failure = failure.clone().map(RunFailure::Other);
            }
            let path = self.runs_dir.join(format!("{}.diff.html", run.file_name()?));
            match present::write_diff(&baseline.runs, &run, comparison, &path) {
                Ok(()) => check.report = Some(path.to_string_lossy().into()),
                Err(error) => warn(&format!("{error:#}")),
            }
        }
        check.say_what_next();
        writer.baseline(serde_json::to_value(&check)?)?;
        Ok(failure)
    }
}

fn is_met(condition: &FailOn, comparison: &Comparison) -> bool {
    match condition {
        FailOn::Diff => comparison.differs() || comparison.summary.has_other_retries(),
        FailOn::Changed => has_new_changes(comparison) || comparison.has_gaps(),
        _ => false,
    }
}

fn has_new_changes(comparison: &Comparison) -> bool {
    comparison.summary.count(Judgement::New) > 0
}
