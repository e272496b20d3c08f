//! Why a run failed, in its tests' or its command's own words.

use anyhow::Result;
use regex::regex;
use serde::Serialize;

use super::format::{COMMAND_FAILED, Status, Step};
use super::reader::Run;
use super::suite::last_attempts;

const LAST_LINES: usize = 20;
/// A stack or a dump of values may have pushed the error this far from the end.
const SEARCHED_LINES: usize = 60;

#[derive(Debug, Serialize)]
pub(crate) struct Cause {
    /// The failed test. Without one, `text` is the end of the command's output.
    pub(crate) test: Option<String>,
    /// The last one before it.
    pub(crate) step: Option<u32>,
    /// The one line that says most.
    pub(crate) headline: String,
    pub(crate) text: String,
}

impl Cause {
    pub(crate) fn all_of(run: &Run, steps: &[Step]) -> Result<Vec<Self>> {
        let (tests, manifest) = (run.tests()?, &run.manifest);
        let has_failed = |test: &&super::suite::Test| {
            test.outcome.is_failure() && (test.ended.is_some() || manifest.status != Status::Running)
        };
        let failed: Vec<_> = last_attempts(&tests).into_iter().filter(has_failed).collect();
        let mut causes = Vec::from_iter(failed.iter().map(|test| {
            let text = test.error.clone().unwrap_or_else(|| test.outcome.to_string());
            Self {
                test: Some(test.name.to_string()),
                step: steps.iter().rfind(|step| step.test == Some(test.test)).map(|step| step.step),
                headline: text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default().into(),
                text,
            }
        }));
        // With status 3 of our own, the command did well and a condition of `--fail-on` held.
        let is_commands = manifest.failure.as_ref().is_some_and(|why| why.starts_with(COMMAND_FAILED));
        let could_tell = manifest.failure.is_some() && (is_commands || manifest.exit_code != Some(3));
        if could_tell && failed.iter().all(|test| test.error.is_none()) {
            causes.extend(Self::last_lines(run, steps)?);
        }
        Ok(causes)
    }

    fn last_lines(run: &Run, steps: &[Step]) -> Result<Option<Self>> {
        let output = run.output()?;
        let lines: Vec<_> = output.iter().flat_map(|it| it.text.lines()).filter(|it| !it.trim().is_empty()).collect();
        let Some(last) = lines.len().checked_sub(1) else { return Ok(None) };
        let complaint = regex!(r"^\s*(\S*(Error|Exception)\b.*:|error\b|FAIL|E  )|panicked");
        let error = (0..=last).rev().take(SEARCHED_LINES).find(|&line| complaint.is_match(lines[line])).unwrap_or(last);
        Ok(Some(Self {
            test: None,
            step: steps.last().map(|step| step.step),
            headline: lines[error].trim().into(),
            text: lines[error.min(lines.len().saturating_sub(LAST_LINES))..].join("\n"),
        }))
    }
}
