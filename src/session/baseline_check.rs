//! Compares a run with its baseline before it is sealed, and says whether that fails it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::baseline::{self, Baseline, Places, Search};
use crate::config::{FailOn, Settings};
use crate::diff::{self, Check, Comparison, Judgement, TestState};
use crate::redact::Writer;
use crate::report;
use crate::run::{Run, Status};
use crate::terminal::{BOLD, eprint_text, printable, say, warn};

const MAX_NAMED_TESTS: usize = 3;

pub(super) struct BaselineCheck {
    search: Search,
    options: diff::Options,
    fail_on: Vec<FailOn>,
    runs_dir: PathBuf,
}

impl BaselineCheck {
    pub(super) fn open(settings: &Settings, runs_dir: &Path) -> Result<Option<Self>> {
        let Some(name) = &settings.baseline else { return Ok(None) };
        let places = Places { runs_dir, store: settings.store.as_deref() };
        let search = baseline::find(name, places, None).context("cannot use --baseline")?;
        let (mut options, fail_on) = (diff::Options::from_settings(settings)?, settings.fail_on.clone());
        options.skips_failed = name.starts_with("git:") || fail_on.contains(&FailOn::Changed);
        match &search {
            Search::Found(baseline) => {
                baseline.origin.iter().for_each(|it| say(format_args!("baseline: {}", printable(it))))
            }
            Search::NoneYet(why) => say(printable(why)),
        }
        Ok(Some(Self { search, options, fail_on, runs_dir: runs_dir.into() }))
    }

    pub(super) fn latest_run(&self) -> Option<&Run> {
        if let Search::Found(baseline) = &self.search { baseline.runs.first() } else { None }
    }

    /// Prints how the run differs, and keeps that in it. Returns the `--fail-on` condition that holds, in words.
    pub(super) fn judge(&self, writer: &Writer, status: Status) -> Option<String> {
        let baseline = match &self.search {
            Search::Found(baseline) => baseline,
            Search::NoneYet(why) => {
                writer.warn(why.clone());
                return None;
            }
        };
        self.compare(baseline, writer, status).unwrap_or_else(|error| {
            let why = format!("the baseline could not be compared: {error:#}");
            writer.warn(why.clone());
            let condition = self.fail_on.iter().find(|it| matches!(it, FailOn::Diff | FailOn::Changed))?;
            Some(format!("--fail-on {condition}: {why}"))
        })
    }

    fn compare(&self, baseline: &Baseline, writer: &Writer, status: Status) -> Result<Option<String>> {
        let mut run = Run::open(writer.dir())?;
        run.manifest.status = status;
        let comparison = diff::against(baseline, &run, &self.options)?;
        say("against the baseline:");
        eprint_text(&comparison.to_text());

        let (failure, headline) = (self.failure(&comparison), comparison.headline());
        let has_changed = comparison.summary.judged(Judgement::New).next().is_some();
        if comparison.differs()
            && (failure.is_none() || status != Status::Passed)
            && (has_changed || !comparison.gaps.is_empty())
        {
            writer.warn(format!("against the baseline: {headline}"));
        }
        let mut check = Check {
            a: baseline.name.clone(),
            verdict: comparison.verdict,
            headline,
            fails: failure.is_some(),
            warnings: comparison.warnings.clone(),
            gaps: comparison.gaps.clone(),
            summary: comparison.summary.clone(),
            accept: (has_changed || failure.is_some() && comparison.gaps.is_empty() && comparison.differs())
                .then(|| self.accept_command(baseline, &run)),
            report: None,
        };
        if !comparison.summary.differences.is_empty() {
            if status == Status::Passed && failure.is_some() {
                (run.manifest.status, run.manifest.failure) = (Status::Failed, failure.clone());
            }
            let path = self.runs_dir.join(format!("{}.diff.html", run.file_name()?));
            let written = report::write_diff(&baseline.runs, &run, comparison, &path);
            check.report =
                written.inspect_err(|error| warn(&format!("{error:#}"))).ok().map(|()| path.to_string_lossy().into());
        }
        for (words, value) in [("to see the changes, open", &check.report), ("if they are meant, run", &check.accept)] {
            value.iter().for_each(|value| say(format_args!("{words}: {BOLD}{}{BOLD:#}", printable(value))));
        }
        writer.baseline(serde_json::to_value(&check)?)?;
        Ok(failure)
    }

    fn failure(&self, comparison: &Comparison) -> Option<String> {
        let summary = &comparison.summary;
        let holds = |condition: &&FailOn| match condition {
            FailOn::Diff => comparison.differs() || summary.has_other_retries(),
            FailOn::Changed => summary.judged(Judgement::New).next().is_some() || !comparison.gaps.is_empty(),
            _ => false,
        };
        let condition = self.fail_on.iter().rfind(holds)?;
        let mut names: Vec<_> = summary.tests_that(TestState::Changed).map(|test| test.name.to_string()).collect();
        if names.len() > MAX_NAMED_TESTS {
            names.splice(MAX_NAMED_TESTS.., ["…".to_owned()]);
        }
        Some(match comparison.headline() {
            _ if !comparison.differs() => format!("--fail-on {condition}: a test took another number of attempts"),
            headline if names.is_empty() => format!("--fail-on {condition}: {headline}"),
            headline => format!(
                "--fail-on {condition}: {}: {}",
                headline.split(';').next().unwrap_or_default(),
                names.join(", ")
            ),
        })
    }

    fn accept_command(&self, baseline: &Baseline, run: &Run) -> String {
        let folder = self.runs_dir.to_string_lossy();
        let elsewhere = (folder != "runs").then_some(["--runs-dir", &folder]).into_iter().flatten();
        let words = ["webwitness", "accept", &baseline.name, &run.manifest.id].into_iter().chain(elsewhere);
        shlex::try_join(words).unwrap_or_default()
    }
}
