//! A comparison in brief: each test's state, and each change once, however many tests show it.

use serde::{Deserialize, Serialize};

use crate::run::{Decision, Outcome, TestName};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Summary {
    /// Which commit's runs the first side is, if git found it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) baseline: Option<String>,
    /// Empty unless both sides have tests.
    pub(crate) tests: Vec<TestPair>,
    /// The gravest first.
    pub(crate) differences: Vec<Difference>,
    /// The writes and blocks that the first side has nowhere.
    pub(crate) new_writes: Vec<NewWrite>,
    /// The files of `webwitness.accepted/` that no longer apply.
    pub(crate) stale: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct TestPair {
    #[serde(flatten)]
    pub(crate) name: TestName,
    /// No test, but steps that tests share.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_hook: bool,
    pub(crate) state: TestState,
    pub(crate) a: Option<TestSide>,
    pub(crate) b: Option<TestSide>,
}

/// The attempt that counted.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct TestSide {
    pub(crate) run: String,
    pub(crate) attempt: u32,
    pub(crate) outcome: Outcome,
}

/// Of those that were compared, the gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum TestState {
    Changed,
    Accepted,
    Unstable,
    Same,
    Added,
    /// Or skipped.
    Removed,
    /// In another shard.
    Elsewhere,
    /// It failed in the baseline.
    Uncompared,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Difference {
    #[serde(flatten)]
    pub(crate) what: What,
    pub(crate) judgement: Judgement,
    /// On one line.
    pub(crate) text: String,
    pub(crate) sightings: Vec<Sighting>,
    /// Of an unstable one: the setting that would quiet it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) ignore: Option<Ignore>,
    /// For a terminal.
    #[serde(skip)]
    pub(super) lines: Vec<String>,
}

/// A change from one value to another, without the noise of either.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct What {
    pub(crate) kind: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) property: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) from: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) to: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Judgement {
    New,
    Accepted,
    Unstable,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Sighting {
    /// An index into the tests.
    pub(crate) test: Option<usize>,
    /// `b`'s, unless only `a` has it.
    pub(crate) step: Option<u32>,
    /// The page and the element, or the request.
    pub(crate) place: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Ignore {
    pub(crate) setting: String,
    pub(crate) value: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct NewWrite {
    pub(crate) decision: Decision,
    /// Its method and address.
    pub(crate) request: String,
    pub(crate) test: Option<String>,
}

/// The `kind` of the difference that a test which only one side has makes.
pub(super) const TEST_KIND: &str = "test";

impl Summary {
    pub(crate) fn judged(&self, judgement: Judgement) -> impl Iterator<Item = &Difference> {
        self.differences.iter().filter(move |it| it.judgement == judgement && it.what.kind != TEST_KIND)
    }

    /// Of hooks, only those that differ.
    pub(crate) fn tests_that(&self, state: TestState) -> impl Iterator<Item = &TestPair> {
        let is_told = move |test: &TestPair| !test.is_hook || !matches!(state, TestState::Same | TestState::Elsewhere);
        self.tests.iter().filter(move |test| test.state == state && is_told(test))
    }

    pub(crate) fn tests_of(&self, difference: &Difference) -> Vec<&TestPair> {
        difference.tests().into_iter().filter_map(|index| self.tests.get(index)).collect()
    }

    /// Whether a test took more attempts on one side than on the other.
    pub(crate) fn has_other_retries(&self) -> bool {
        self.tests.iter().any(|test| test.a.as_ref().zip(test.b.as_ref()).is_some_and(|(a, b)| a.attempt != b.attempt))
    }

    /// The lines for `webwitness.toml` that would quiet what is unstable.
    pub(crate) fn ignore_lines(&self) -> Vec<String> {
        let mut by_setting = std::collections::BTreeMap::<_, std::collections::BTreeSet<_>>::new();
        for Ignore { setting, value } in self.differences.iter().flat_map(|difference| &difference.ignore) {
            by_setting.entry(setting).or_default().insert(toml::Value::from(value.as_str()).to_string());
        }
        by_setting
            .into_iter()
            .map(|(setting, values)| format!("{setting} = [{}]", Vec::from_iter(values).join(", ")))
            .collect()
    }
}

impl Difference {
    pub(crate) fn tests(&self) -> Vec<usize> {
        let mut tests: Vec<_> = self.sightings.iter().filter_map(|sighting| sighting.test).collect();
        tests.dedup();
        tests
    }
}

impl TestState {
    /// Those that are listed and not compared, each with its heading.
    pub(crate) const LISTED: [(Self, &str); 4] = [
        (Self::Added, "new"),
        (Self::Removed, "removed or skipped"),
        (Self::Uncompared, "not compared, having failed in the baseline"),
        (Self::Elsewhere, "in other shards"),
    ];
}
