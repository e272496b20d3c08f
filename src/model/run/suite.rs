//! The tests of a run, and which of them a step or a request belongs to.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

/// A line of `tests.jsonl`: one attempt at a test.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Test {
    pub(crate) t: u64,
    pub(crate) ended: Option<u64>,
    /// Attempts are numbered from 0, in the order in which they began. The other logs name an attempt by this number.
    pub(crate) test: u32,
    #[serde(flatten)]
    pub(crate) name: TestName,
    /// Which try at the test this is, from 1.
    pub(crate) attempt: u32,
    pub(crate) outcome: Outcome,
    /// The number of the process that ran it, from 1.
    pub(crate) worker: u32,
    /// The part of the suite that the run covered, such as `1/3`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) shard: Option<String>,
    /// The hooks that turned out to be set up for this test alone, and not to be shared.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) own_hooks: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) error: Option<String>,
}

/// Identifies a test across runs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct TestName {
    /// The path is relative to the run's working directory.
    pub(crate) file: Option<String>,
    pub(crate) title: String,
    /// The test runner's project, such as Playwright's `chromium`.
    pub(crate) project: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Outcome {
    Passed,
    Failed,
    Skipped,
    /// Also a test that has not ended.
    #[default]
    #[serde(other)]
    Interrupted,
}

/// The tests of a run that is still being recorded.
#[derive(Default)]
pub(crate) struct Suite {
    pub(crate) tests: Vec<Test>,
    /// Maps a step's number to the number of the test attempt that it belongs to.
    pub(crate) test_by_step: HashMap<u32, u32>,
}

impl TestName {
    /// Whether the title contains one of the patterns, ignoring case. An empty list matches every test.
    pub(crate) fn is_among(&self, patterns: &[String]) -> bool {
        let title = self.title.to_lowercase();
        patterns.is_empty() || patterns.iter().any(|pattern| title.contains(&pattern.to_lowercase()))
    }
}

impl std::fmt::Display for TestName {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if let Some(project) = &self.project {
            write!(formatter, "[{project}] ")?;
        }
        if let Some(file) = &self.file {
            write!(formatter, "{file} › ")?;
        }
        formatter.write_str(&self.title)
    }
}

impl Outcome {
    pub(crate) fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::Interrupted)
    }
}

/// Returns the last attempt of each test, which decides its outcome. They are sorted by test name.
pub(crate) fn last_attempts(tests: &[Test]) -> Vec<&Test> {
    let last: BTreeMap<_, _> = tests.iter().map(|test| (&test.name, test)).collect();
    last.into_values().collect()
}

impl Suite {
    /// Returns the test that an event belongs to, given its time `t` and the step that it followed. If there is no
    /// step, the result is `None` unless exactly one test was running at `t`.
    pub(crate) fn test_of(&self, step: Option<u32>, t: u64) -> Option<u32> {
        let begun_count = self.tests.partition_point(|test| test.t <= t);
        let latest_first = self.tests[..begun_count].iter().rev();
        let Some(step) = step else {
            let mut running = latest_first.filter(|test| test.ended.is_none_or(|ended| t < ended));
            let first = running.next()?;
            return running.next().is_none().then_some(first.test);
        };
        // Tests can share a tab. So if the step's worker has since begun another test, the event belongs to that one.
        let own = self.tests.get(*self.test_by_step.get(&step)? as usize)?;
        let mut later = latest_first.take_while(|test| test.test > own.test);
        Some(later.find(|test| test.worker == own.worker).unwrap_or(own).test)
    }
}
