//! The tests of a run, and which of them a step or a request belongs to.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

/// A line of `tests.jsonl`: one attempt at a test.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Test {
    pub(crate) t: u64,
    pub(crate) ended: Option<u64>,
    /// From 0, in order of beginning. The other logs name it by this.
    pub(crate) test: u32,
    #[serde(flatten)]
    pub(crate) name: TestName,
    /// From 1.
    pub(crate) attempt: u32,
    pub(crate) outcome: Outcome,
    /// From 1: the process that ran it.
    pub(crate) worker: u32,
    /// Such as `1/3`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) shard: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) error: Option<String>,
}

/// What makes a test the same one in another run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct TestName {
    /// Relative to the run's working directory.
    pub(crate) file: Option<String>,
    pub(crate) title: String,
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

/// The tests of a run that is being written.
#[derive(Default)]
pub(crate) struct Suite {
    pub(crate) tests: Vec<Test>,
    pub(crate) test_by_step: HashMap<u32, u32>,
}

impl TestName {
    /// Whether its title holds one of the patterns, in any case. With none, every test does.
    pub(crate) fn is_among(&self, patterns: &[String]) -> bool {
        let title = self.title.to_lowercase();
        patterns.is_empty() || patterns.iter().any(|pattern| title.contains(&pattern.to_lowercase()))
    }
}

impl std::fmt::Display for TestName {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let project = self.project.as_ref().map(|project| format!("[{project}] ")).unwrap_or_default();
        let file = self.file.as_ref().map(|file| format!("{file} › ")).unwrap_or_default();
        write!(formatter, "{project}{file}{}", self.title)
    }
}

impl Outcome {
    pub(crate) fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::Interrupted)
    }
}

/// The attempt that counted at each test, which is its last, in the order of their names.
pub(crate) fn last_attempts(tests: &[Test]) -> Vec<&Test> {
    let last: std::collections::BTreeMap<_, _> = tests.iter().map(|test| (&test.name, test)).collect();
    last.into_values().collect()
}

impl Suite {
    /// The test of something that happened at `t`, after this step.
    pub(crate) fn test_of(&self, step: Option<u32>, t: u64) -> Option<u32> {
        let begun = self.tests[..self.tests.partition_point(|test| test.t <= t)].iter().rev();
        let Some(step) = step else {
            let mut running = begun.filter(|test| test.ended.is_none_or(|ended| t < ended));
            return running.next().filter(|_| running.next().is_none()).map(|test| test.test);
        };
        // A tab that tests share goes on into the worker's next test.
        let own = self.tests.get(*self.test_by_step.get(&step)? as usize)?;
        let mut later = begun.take_while(|test| test.test > own.test);
        Some(later.find(|test| test.worker == own.worker).unwrap_or(own).test)
    }
}
