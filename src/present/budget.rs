//! Chooses which tests of a large suite a report shows in full, so that it stays small and opens quickly.

use std::collections::HashMap;

use anyhow::Result;

use crate::model::run::{Status, Test, TestName};
use crate::store::run::Run;

/// A report holds at most this many lines of a run's logs, outside its list of tests and its findings.
const MAX_LINES: usize = 24_000;
/// A step takes as much room, and as long to show, as this many requests.
const LINES_OF_A_STEP: usize = 10;

/// How much of a test a report has.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Detail {
    /// It failed or changed, or it is outside any test. Its pictures come first.
    Notable,
    /// It has its steps and logs, and its pictures while there is room.
    Passed,
    /// It has only its line among the tests.
    LeftOut,
}

/// The detail of each test, by its number.
pub(super) struct Details(HashMap<u32, Detail>);

impl Details {
    /// A test that failed at any attempt is notable, whatever `has_changed` says of it.
    pub(super) fn of(run: &Run, has_changed: impl Fn(&TestName) -> bool) -> Result<Self> {
        let mut tests = run.tests()?;
        if tests.is_empty() {
            return Ok(Self(HashMap::new()));
        }
        let mut lines = HashMap::<Option<u32>, usize>::new();
        for step in run.steps()? {
            *lines.entry(step.test).or_default() += LINES_OF_A_STEP;
        }
        for exchange in run.exchanges()? {
            *lines.entry(exchange?.test).or_default() += 1;
        }
        for message in run.messages()? {
            *lines.entry(message?.test).or_default() += 1;
        }
        // The live page follows the newest tests.
        if run.manifest.status == Status::Running {
            tests.reverse();
        }
        let has_failed = |test: &Test| test.outcome.is_failure() || test.attempt > 1;
        tests.sort_by_key(|test| (!has_failed(test), !has_changed(&test.name)));
        let mut spent = 0;
        let mut details = HashMap::new();
        for test in &tests {
            let detail = if spent >= MAX_LINES {
                Detail::LeftOut
            } else if has_failed(test) || has_changed(&test.name) {
                Detail::Notable
            } else {
                Detail::Passed
            };
            spent += lines.get(&Some(test.test)).unwrap_or(&0);
            details.insert(test.test, detail);
        }
        Ok(Self(details))
    }

    pub(super) fn of_test(&self, test: Option<u32>) -> Detail {
        test.and_then(|test| self.0.get(&test).copied())
            .unwrap_or(Detail::Notable)
    }

    pub(super) fn includes(&self, test: Option<u32>) -> bool {
        self.of_test(test) != Detail::LeftOut
    }

    pub(super) fn is_suite(&self) -> bool {
        !self.0.is_empty()
    }
}
