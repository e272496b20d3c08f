//! Reads and reports `baseline.json`, the result of comparing a run with its baseline (the earlier run that it is
//! expected to match). The file is stored in the run, so that the exports and `webwitness accept` work without the
//! baseline.

use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::diff_text::{MAX_PRINTED, diff_text_with_ids};
use super::worded::WordedSummary;
use super::wording::{caveats, headline};
use crate::compare::{Comparison, Impact, Judgement, Verdict};
use crate::config::FailOn;
use crate::model::run::BASELINE;
use crate::store::baseline::Search;
use crate::store::run::Run;
use crate::system::terminal::{BOLD, eprint_text, printable, say};

/// A `--fail-on` message names at most this many changed tests.
const MAX_NAMED_TESTS: usize = 3;
pub(crate) const NO_TEST_IN_BASELINE: &str = "the baseline has none of this run's tests";

/// The contents of `baseline.json`.
#[derive(Serialize, Deserialize)]
pub(crate) struct Check {
    /// The baseline's name, in the form that `webwitness accept` expects as an argument.
    pub(crate) a: String,
    pub(crate) verdict: Verdict,
    pub(crate) headline: String,
    /// Whether the comparison failed the run.
    pub(crate) fails: bool,
    /// A new change with a lesser impact than this did not fail the run.
    #[serde(default)]
    pub(crate) least_failing: Impact,
    pub(crate) warnings: Vec<String>,
    /// A sentence for each part of the runs that could not be compared.
    pub(crate) gaps: Vec<String>,
    #[serde(flatten)]
    pub(crate) summary: WordedSummary,
    /// The command that accepts the changes.
    pub(crate) accept: Option<String>,
    /// The path of the HTML report that shows the changes.
    pub(crate) report: Option<String>,
}

impl Check {
    /// Summarises a comparison. The caller fills in `fails`, `least_failing`, `accept` and `report`.
    pub(crate) fn new(baseline_name: &str, comparison: &Comparison) -> Self {
        Self {
            a: baseline_name.to_owned(),
            verdict: comparison.verdict,
            headline: headline::of(comparison),
            fails: false,
            least_failing: Impact::Imperceptible,
            warnings: comparison.caveats.warnings.iter().map(caveats::warning).collect(),
            gaps: comparison.caveats.gaps.iter().map(caveats::gap).collect(),
            summary: WordedSummary::of(&comparison.summary),
            accept: None,
            report: None,
        }
    }

    /// Reads a run's `baseline.json`. Returns `None` if the run was not compared with a baseline.
    pub(crate) fn of(run: &Run) -> Result<Option<Self>> {
        if !run.dir.join(BASELINE).exists() {
            return Ok(None);
        }
        let damaged = || {
            format!(
                "{BASELINE} in {} is damaged (`webwitness verify` shows what changed)",
                run.dir.display()
            )
        };
        Ok(Some(
            serde_json::from_slice(&run.file(BASELINE)?).with_context(damaged)?,
        ))
    }

    /// The warning to record for a run that differs from its baseline, if that does not fail the run.
    pub(crate) fn warning(&self) -> String {
        format!("against the baseline: {}", self.headline)
    }

    /// Says on stderr where the report is, and how to accept the changes.
    pub(crate) fn say_what_next(&self) {
        if let Some(report) = &self.report {
            say(format_args!(
                "to see the changes, open: {BOLD}{}{BOLD:#}",
                printable(report)
            ));
        }
        let Some(command) = self.accept.as_deref().map(printable) else {
            return;
        };
        let count = self.summary.judged(Judgement::New).count();
        if count <= MAX_PRINTED {
            say(format_args!("if they are meant, run: {BOLD}{command}{BOLD:#}"));
        }
        if count > 1 {
            say(format_args!(
                "to accept one of them, run: {BOLD}{command} --only ID{BOLD:#}"
            ));
        }
    }
}

/// Writes the shell command that accepts the changes between the runs with these names.
pub(crate) fn accept_command([a, b]: [&str; 2], runs_dir: &Path) -> String {
    let folder = runs_dir.to_string_lossy();
    let mut words = vec!["webwitness", "accept", a, b];
    if folder != "runs" {
        words.extend(["--runs-dir", &folder]);
    }
    shlex::try_join(words).unwrap_or_default()
}

/// Prints on stderr which commit the baseline came from, or why there is no baseline yet.
pub(crate) fn say_search(search: &Search) {
    match search {
        Search::Found(baseline) => {
            if let Some(origin) = &baseline.origin {
                say(format_args!("baseline: {}", printable(origin)));
            }
        }
        Search::NoneYet(why) => say(printable(why)),
    }
}

/// Prints the comparison with the baseline on stderr.
pub(crate) fn say_comparison(comparison: &Comparison) {
    say("against the baseline:");
    eprint_text(&diff_text_with_ids(comparison));
}

/// The failure message for a run whose comparison meets a `--fail-on` condition.
pub(crate) fn failure(condition: &FailOn, comparison: &Comparison) -> String {
    // With no differences, the condition can only have been met by a change in a test's number of retries.
    if !comparison.differs() {
        return failure_for(condition, "a test took another number of attempts");
    }
    let changed = comparison.summary.tests_with_new(least_impact(condition));
    let mut names = Vec::from_iter(changed.map(|test| test.name.to_string()));
    if names.is_empty() {
        return failure_for(condition, &headline::of(comparison));
    }
    if names.len() > MAX_NAMED_TESTS {
        names.truncate(MAX_NAMED_TESTS);
        names.push("…".into());
    }
    failure_for(
        condition,
        &format!("{}: {}", headline::main_clause(comparison), names.join(", ")),
    )
}

/// The least that a change must matter to meet a `--fail-on` condition.
pub(crate) fn least_impact(condition: &FailOn) -> Impact {
    match condition {
        FailOn::Broken => Impact::Broken,
        FailOn::Changed => Impact::Perceptible,
        _ => Impact::Imperceptible,
    }
}

pub(crate) fn failure_for(condition: &FailOn, why: &str) -> String {
    format!("--fail-on {condition}: {why}")
}

/// The failure message for a run that found nothing to compare with.
pub(crate) fn nothing_compared(condition: &FailOn, why: &str) -> String {
    let remedy = "record the same command on the baseline's branch, or add --missing-baseline allow";
    failure_for(condition, &format!("{why}; {remedy}"))
}

pub(crate) fn not_compared(error: &anyhow::Error) -> String {
    format!("the baseline could not be compared: {error:#}")
}
