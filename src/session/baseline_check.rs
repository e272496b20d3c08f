//! Compares a finished run with its baseline, the earlier run that `--baseline` names, and decides whether the
//! differences fail it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::compare::{self, Comparison, Confirmation, Impact};
use crate::config::{FailOn, MissingBaseline, Settings};
use crate::model::run::{RunFailure, Status, TestName};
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
    confirmation: Confirmation,
    /// The conditions of `--fail-on` that need a baseline.
    conditions: Vec<FailOn>,
    /// Whether the run may pass with nothing to compare with.
    may_lack_baseline: bool,
    runs_dir: PathBuf,
    store: Option<String>,
}

/// Why the baseline keeps a run from passing, in words for the user.
pub(super) enum GateFailure {
    ConditionMet(String),
    NothingCompared(String),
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
        let options = compare::Options::from_settings(settings)?;
        check::say_search(&search);
        let mut conditions = settings.fail_on.clone();
        conditions.retain(|condition| condition.needs_baseline());
        Ok(Some(Self {
            search,
            options,
            confirmation: Confirmation::default(),
            conditions,
            may_lack_baseline: settings.missing_baseline == MissingBaseline::Allow || baseline::is_branch_of_head(name),
            runs_dir: runs_dir.into(),
            store: settings.store.clone(),
        }))
    }

    /// The latest of the baseline's runs.
    pub(super) fn latest_run(&self) -> Option<&Run> {
        match &self.search {
            Search::Found(baseline) => baseline.runs.first(),
            Search::NoneYet(_) => None,
        }
    }

    /// Prints the differences from the baseline and stores them in the run. Returns why they fail it, if they do.
    pub(super) fn judge(&self, writer: &Writer, status: Status) -> Option<GateFailure> {
        let baseline = match &self.search {
            Search::Found(baseline) => baseline,
            Search::NoneYet(why) => {
                let failure = self.for_lack_of_baseline(why);
                if failure.is_none() || status != Status::Passed {
                    writer.warn(why.clone());
                }
                return failure;
            }
        };
        self.compare(baseline, writer, status).unwrap_or_else(|error| {
            let why = check::not_compared(&error);
            writer.warn(why.clone());
            // If the user asked to fail on differences, a comparison that could not be made is a failure too.
            let condition = self.conditions.first()?;
            Some(GateFailure::ConditionMet(check::failure_for(condition, &why)))
        })
    }

    /// Returns the tests whose changes would fail this run, whose logs are complete.
    pub(super) fn failing_tests(&self, run: &Run) -> Vec<TestName> {
        let Some(comparison) = self.compare_quietly(run) else {
            return Vec::new();
        };
        let tests = comparison
            .summary
            .tests_with_new(self.least_failing())
            .filter(|test| !test.is_hook);
        tests.map(|test| test.name.clone()).collect()
    }

    /// Makes a change count only if it shows in this second run of its test too.
    pub(super) fn confirm_with(&mut self, second: &Run) {
        if let Some(comparison) = self.compare_quietly(second) {
            self.confirmation = Confirmation::of(&comparison);
        }
    }

    /// Any error is dropped here, since [`Self::judge`] meets it too and reports it.
    fn compare_quietly(&self, run: &Run) -> Option<Comparison> {
        let Search::Found(baseline) = &self.search else {
            return None;
        };
        compare::against(&self.baseline_for(baseline, run).ok()?, run, &self.options).ok()
    }

    fn least_failing(&self) -> Impact {
        self.conditions
            .iter()
            .map(check::least_impact)
            .min()
            .unwrap_or_default()
    }

    fn baseline_for(&self, nearest: &Baseline, run: &Run) -> Result<Baseline> {
        let places = Places {
            runs_dir: &self.runs_dir,
            store: self.store.as_deref(),
        };
        nearest.clone().reach_back(run, places)
    }

    fn for_lack_of_baseline(&self, why: &str) -> Option<GateFailure> {
        let condition = self.conditions.first().filter(|_| !self.may_lack_baseline)?;
        Some(GateFailure::NothingCompared(check::nothing_compared(condition, why)))
    }

    fn failure_of(&self, comparison: &Comparison) -> Option<GateFailure> {
        if comparison.summary.has_checked_no_test() {
            return self.for_lack_of_baseline(check::NO_TEST_IN_BASELINE);
        }
        let condition = self
            .conditions
            .iter()
            .rfind(|condition| is_met(condition, comparison))?;
        Some(GateFailure::ConditionMet(check::failure(condition, comparison)))
    }

    /// Does the work of [`Self::judge`] once a baseline is found, and writes the HTML diff if anything differs.
    fn compare(&self, baseline: &Baseline, writer: &Writer, status: Status) -> Result<Option<GateFailure>> {
        let mut run = Run::open(writer.dir())?;
        run.manifest.status = status;
        let baseline = self.baseline_for(baseline, &run)?;
        let comparison = compare::against_twice(&baseline, &run, &self.confirmation, &self.options)?;
        check::say_comparison(&comparison);

        let failure = self.failure_of(&comparison);
        let mut check = Check::new(&baseline.name, &comparison);
        check.fails = failure.is_some();
        check.least_failing = self.least_failing();
        let has_changed = comparison.summary.new_with(self.least_failing()).next().is_some();
        let is_only_failure = check.fails && status == Status::Passed;
        if (has_changed || comparison.has_gaps()) && !is_only_failure {
            writer.warn(check.warning());
        }
        // If the runs differ with no new change and no missing data, a test was added or removed. That can be accepted
        // too.
        if has_changed || (check.fails && comparison.differs() && !comparison.has_gaps()) {
            check.accept = Some(check::accept_command(
                [&baseline.name, &run.manifest.id],
                &self.runs_dir,
            ));
        }

        if !comparison.summary.differences.is_empty() {
            // The report shows the status that the run is about to get.
            if is_only_failure {
                run.manifest.status = Status::Failed;
                run.manifest.failure = failure.as_ref().map(|failure| RunFailure::Other(failure.why().into()));
            }
            let path = self.runs_dir.join(format!("{}.diff.html", run.file_name()?));
            let accept = check::accept_command([&baseline.name, &run.manifest.id], &self.runs_dir);
            match present::write_diff(&baseline.runs, &run, comparison, Some(accept), &path) {
                Ok(()) => check.report = Some(path.to_string_lossy().into()),
                Err(error) => warn(&format!("{error:#}")),
            }
        }
        check.say_what_next();
        writer.baseline(serde_json::to_value(&check)?)?;
        Ok(failure)
    }
}

impl GateFailure {
    pub(super) fn why(&self) -> &str {
        let (Self::ConditionMet(why) | Self::NothingCompared(why)) = self;
        why
    }
}

fn is_met(condition: &FailOn, comparison: &Comparison) -> bool {
    if *condition == FailOn::Diff {
        return comparison.differs() || comparison.summary.has_other_retries();
    }
    comparison
        .summary
        .new_with(check::least_impact(condition))
        .next()
        .is_some()
        || comparison.has_gaps()
}
