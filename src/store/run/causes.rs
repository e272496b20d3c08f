//! Explains why a run failed, by quoting its tests' errors or the end of the wrapped command's output.

use anyhow::Result;
use regex::regex;
use serde::Serialize;

use super::reader::Run;
use crate::model::run::{Outcome, RunFailure, Status, Step, Test, last_attempts};

/// A cause quotes at least this many of the command's last lines.
const LAST_LINES: usize = 20;
/// How many of the last lines are searched for an error. A stack trace or a dump of values may follow the error.
const SEARCHED_LINES: usize = 60;
const NO_OUTPUT: &str = "No output was kept: it printed nothing, or to a terminal. Add `2>&1 | cat` to record that.";
/// We exit with this status when a condition of `--fail-on` is met.
const FAIL_ON_STATUS: u8 = 3;

/// One reason for a run's failure.
#[derive(Debug, Serialize)]
pub(crate) struct Cause {
    /// The name of the failed test. If it is `None`, `text` is the end of the command's output.
    pub(crate) test: Option<String>,
    /// The last step before the failure.
    pub(crate) step: Option<u32>,
    /// The most informative line of `text`.
    pub(crate) headline: String,
    pub(crate) text: String,
    /// The file and the line at which a test failed, as in `cart.spec.js:12`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) place: Option<String>,
}

impl Cause {
    pub(crate) fn all_of(run: &Run, steps: &[Step]) -> Result<Vec<Self>> {
        let manifest = &run.manifest;
        let tests = run.tests()?;
        let mut failed = last_attempts(&tests);
        // While a run is being recorded, a running test is stored as interrupted, but has not failed.
        failed.retain(|test| test.outcome.is_failure() && (test.ended.is_some() || manifest.status != Status::Running));
        let mut causes: Vec<_> = failed.iter().map(|test| Self::of_test(test, steps)).collect();

        let could_output_explain = match manifest.failure {
            None => false,
            Some(RunFailure::CommandExited(_)) => true,
            // If `--fail-on` failed the run, the command itself succeeded.
            Some(_) => manifest.exit_code != Some(FAIL_ON_STATUS),
        };
        if could_output_explain && failed.iter().all(|test| test.error.is_none()) {
            causes.extend(Self::of_output(run, steps)?);
        }
        Ok(causes)
    }

    /// Returns the first failure of each test that passed at a later attempt.
    pub(crate) fn of_flaky_tests(tests: &[Test], steps: &[Step]) -> Vec<Self> {
        let retried = last_attempts(tests)
            .into_iter()
            .filter(|test| test.attempt > 1 && test.outcome == Outcome::Passed);
        let first_failure = |last: &Test| {
            tests
                .iter()
                .find(|test| test.name == last.name && test.outcome.is_failure())
        };
        retried
            .filter_map(first_failure)
            .map(|test| Self::of_test(test, steps))
            .collect()
    }

    fn of_test(test: &Test, steps: &[Step]) -> Self {
        let text = test.error.clone().unwrap_or_else(|| test.outcome.to_string());
        let last_step = steps.iter().rfind(|step| step.test == Some(test.test));
        let first_line = text.lines().find(|line| !line.trim().is_empty());
        Self {
            test: Some(test.name.to_string()),
            step: last_step.map(|step| step.step),
            headline: first_line.unwrap_or_default().into(),
            place: regex!(r"(?m)^at (.+:\d+)$")
                .captures(&text)
                .map(|found| found[1].to_owned()),
            text,
        }
    }

    /// Quotes the end of the command's output. The headline is the last line that reads as an error, if one does.
    fn of_output(run: &Run, steps: &[Step]) -> Result<Option<Self>> {
        let output = run.output()?;
        let all_lines = output.iter().flat_map(|printed| printed.text.lines());
        let lines: Vec<_> = all_lines.filter(|line| !line.trim().is_empty()).collect();
        let Some(last) = lines.len().checked_sub(1) else {
            let has_exited = matches!(run.manifest.failure, Some(RunFailure::CommandExited(_)));
            return Ok(has_exited.then(|| Self {
                test: None,
                step: steps.last().map(|step| step.step),
                headline: NO_OUTPUT.into(),
                text: NO_OUTPUT.into(),
                place: None,
            }));
        };
        // Matches `TypeError: …`, `error …`, `FAIL…`, pytest's `E   …` lines and Rust's panics.
        let error = regex!(r"^\s*(\S*(Error|Exception)\b.*:|error\b|FAIL|E  )|panicked");
        let mut searched = (0..=last).rev().take(SEARCHED_LINES);
        let headline = searched.find(|&index| error.is_match(lines[index])).unwrap_or(last);
        let first_quoted = headline.min(lines.len().saturating_sub(LAST_LINES));
        Ok(Some(Self {
            test: None,
            step: steps.last().map(|step| step.step),
            headline: lines[headline].trim().into(),
            text: lines[first_quoted..].join("\n"),
            place: None,
        }))
    }
}
