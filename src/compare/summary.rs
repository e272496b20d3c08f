//! The summary of a comparison: each test's state, and each distinct change, listed once however many tests have it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::finding::Finding;
use super::impact::Impact;
use super::kind::FindingKind;
use crate::model::run::{Decision, Outcome, TestName};

#[derive(Debug, Default)]
pub(crate) struct Summary {
    /// Describes the commit that the baseline's runs come from, if they were found through git.
    pub(crate) baseline: Option<String>,
    /// This is empty unless both sides have tests.
    pub(crate) tests: Vec<TestPair>,
    /// Whether the later run's command is not the baseline's, so that it may have run only some of the tests.
    pub(crate) has_other_command: bool,
    /// Sorted by judgement, with the new ones first, and then by severity.
    pub(crate) differences: Vec<Difference>,
    /// The write requests and blocked requests that appear nowhere in the baseline.
    pub(crate) new_writes: Vec<NewWrite>,
    /// The files of `webwitness.accepted/` that no longer apply.
    pub(crate) stale: Vec<String>,
}

/// A test, and its result on each side.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct TestPair {
    #[serde(flatten)]
    pub(crate) name: TestName,
    /// Whether this is a hook (set-up or tear-down steps that tests share) rather than a test.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_hook: bool,
    pub(crate) state: TestState,
    /// The test's name on the first side, if it has been renamed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) renamed_from: Option<TestName>,
    pub(crate) a: Option<TestSide>,
    pub(crate) b: Option<TestSide>,
}

/// The attempt at a test that was used for the comparison on one side.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct TestSide {
    pub(crate) run: String,
    pub(crate) attempt: u32,
    pub(crate) outcome: Outcome,
}

/// The first four states are those of a test that was compared, the most severe first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum TestState {
    Changed,
    Accepted,
    Unstable,
    Same,
    Added,
    /// The second side lacks the test.
    Removed,
    /// The test is in another shard.
    Elsewhere,
    /// The baseline lacks the test, and is not whole enough to show that the test is new. Release 0.1 stored
    /// `uncompared` for a test that it had not checked.
    #[serde(alias = "uncompared")]
    Unchecked,
}

/// One change, with every place where it appears.
#[derive(Debug)]
pub(crate) struct Difference {
    pub(crate) judgement: Judgement,
    /// The first occurrence, which represents the others.
    pub(crate) first: Sighting,
    pub(crate) further: Vec<Sighting>,
    /// The setting that would suppress it, if it is unstable.
    pub(crate) ignore: Option<Ignore>,
}

/// A finding, and the test that has it.
#[derive(Debug)]
pub(crate) struct Sighting {
    /// An index into the tests.
    pub(crate) test: Option<usize>,
    pub(crate) finding: Finding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Judgement {
    New,
    /// A file in `webwitness.accepted/` covers it.
    Accepted,
    /// The same spot differs between the baseline's own runs, or did not differ when the test was run again.
    Unstable,
}

/// A value to add to one of the `ignore_` settings.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Ignore {
    pub(crate) setting: IgnoreSetting,
    pub(crate) value: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum IgnoreSetting {
    #[serde(rename = "ignore_patterns")]
    Patterns,
    #[serde(rename = "ignore_selectors")]
    Selectors,
}

/// A write that went through, or a request that was blocked, of a kind that the baseline does not have.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct NewWrite {
    pub(crate) decision: Decision,
    /// The request's method and address.
    pub(crate) request: String,
    pub(crate) test: Option<String>,
}

impl Summary {
    /// Counts the differences with this judgement. Added and removed tests are excluded, since they are counted as
    /// tests.
    pub(crate) fn count(&self, judgement: Judgement) -> usize {
        let changes = self
            .differences
            .iter()
            .filter(|difference| difference.kind() != FindingKind::Test);
        changes.filter(|difference| difference.judgement == judgement).count()
    }

    /// Yields the new changes that have at least this impact. Added and removed tests are not among them.
    pub(crate) fn new_with(&self, least: Impact) -> impl Iterator<Item = &Difference> {
        let new = self
            .differences
            .iter()
            .filter(|difference| difference.judgement == Judgement::New);
        new.filter(move |difference| difference.kind() != FindingKind::Test && difference.impact() >= least)
    }

    /// Yields the tests that have a new change with at least this impact.
    pub(crate) fn tests_with_new(&self, least: Impact) -> impl Iterator<Item = &TestPair> {
        let sightings = self.new_with(least).flat_map(Difference::sightings);
        let indexes = BTreeSet::from_iter(sightings.filter_map(|sighting| sighting.test));
        indexes.into_iter().map(|index| &self.tests[index])
    }

    /// Whether some tests needed a baseline, and none of them had one.
    pub(crate) fn has_checked_no_test(&self) -> bool {
        let mut tests = self.tests.iter().filter(|test| !test.is_hook);
        tests.clone().any(|test| test.state == TestState::Unchecked)
            && !tests.any(|test| test.a.is_some() && test.b.is_some())
    }

    /// Whether a test took more attempts on one side than on the other.
    pub(crate) fn has_other_retries(&self) -> bool {
        self.tests.iter().any(|test| match (&test.a, &test.b) {
            (Some(a), Some(b)) => a.attempt != b.attempt,
            _ => false,
        })
    }
}

impl TestPair {
    /// Whether to count and list the test under this state. A hook is listed only if it differs.
    pub(crate) fn counts_as(&self, state: TestState) -> bool {
        let is_quiet_hook = self.is_hook
            && matches!(
                self.state,
                TestState::Same | TestState::Elsewhere | TestState::Unchecked
            );
        self.state == state && !is_quiet_hook
    }
}

impl Difference {
    pub(crate) fn kind(&self) -> FindingKind {
        self.first.finding.kind()
    }

    pub(crate) fn impact(&self) -> Impact {
        let impacts = self.sightings().map(|sighting| Impact::of(&sighting.finding.observed));
        impacts.max().unwrap_or_default()
    }

    pub(crate) fn sightings(&self) -> impl Iterator<Item = &Sighting> {
        std::iter::once(&self.first).chain(&self.further)
    }
}
