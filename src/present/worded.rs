//! A comparison's summary, with each change rendered as text. `diff --json` prints it and `baseline.json` stores it, so
//! these types must stay able to read the files of earlier releases.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::spans::Line;
use super::wording::{descriptions, lines};
use crate::compare::{
    Description, Difference, Digest, FindingKind, Ignore, IgnoreSetting, Impact, Judgement, NewWrite, Observed,
    Sighting, Summary, TestPair, TestState,
};

/// How many hexadecimal digits of a key make a difference's id.
const ID_DIGITS: usize = 12;

/// The serialisable form of [`Summary`], with the same fields.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct WordedSummary {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) baseline: Option<String>,
    pub(crate) tests: Vec<TestPair>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) has_other_command: bool,
    pub(crate) differences: Vec<WordedDifference>,
    pub(crate) new_writes: Vec<NewWrite>,
    /// The files in `webwitness.accepted/` that match no change any more.
    pub(crate) stale: Vec<String>,
}

/// One distinct change, with every place where it occurs.
#[derive(Serialize, Deserialize)]
pub(crate) struct WordedDifference {
    /// The start of the first sighting's key. Release 0.1 stored none.
    #[serde(default)]
    pub(crate) id: Option<String>,
    #[serde(flatten)]
    pub(crate) description: Description,
    pub(crate) judgement: Judgement,
    /// Release 0.1 stored none, and failed a run on every change.
    #[serde(default)]
    pub(crate) impact: Impact,
    /// The change on one line, without colour.
    pub(crate) text: String,
    pub(crate) sightings: Vec<WordedSighting>,
    /// A value for one of the `ignore_` settings that would hide this change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    ignore: Option<Ignore>,
    /// The lines that `text` was made of. They are not stored.
    #[serde(skip)]
    pub(super) lines: Vec<Line>,
}

/// One occurrence of a change.
#[derive(Serialize, Deserialize)]
pub(crate) struct WordedSighting {
    /// An index into the tests.
    pub(crate) test: Option<usize>,
    /// The step's number in `b`, unless only `a` has it.
    pub(crate) step: Option<u32>,
    /// The page and the element, or the request.
    pub(crate) place: String,
    /// The hash that identifies this change across runs, which `accept` needs. Release 0.1 stored none.
    #[serde(default)]
    pub(crate) key: Option<Digest>,
}

impl WordedSummary {
    pub(crate) fn of(summary: &Summary) -> Self {
        Self {
            baseline: summary.baseline.clone(),
            tests: summary.tests.clone(),
            has_other_command: summary.has_other_command && !summary.tests.is_empty(),
            differences: summary.differences.iter().map(WordedDifference::of).collect(),
            new_writes: summary.new_writes.clone(),
            stale: summary.stale.clone(),
        }
    }

    /// The differences with this judgement, except added and removed tests, which are listed with the tests.
    pub(crate) fn judged(&self, judgement: Judgement) -> impl Iterator<Item = &WordedDifference> {
        let changes = self
            .differences
            .iter()
            .filter(|difference| !difference.is_of_kind(FindingKind::Test));
        changes.filter(move |difference| difference.judgement == judgement)
    }

    pub(crate) fn tests_of(&self, difference: &WordedDifference) -> Vec<&TestPair> {
        difference
            .tests()
            .into_iter()
            .filter_map(|index| self.tests.get(index))
            .collect()
    }

    pub(super) fn tests_in_state(&self, state: TestState) -> impl Iterator<Item = &TestPair> {
        self.tests.iter().filter(move |test| test.counts_as(state))
    }

    /// The `ignore_` settings for `webwitness.toml` that would hide the unstable changes: those that also occur between
    /// the baseline's own runs.
    pub(super) fn ignore_lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for setting in [IgnoreSetting::Patterns, IgnoreSetting::Selectors] {
            let ignores = self.differences.iter().flat_map(|difference| &difference.ignore);
            let for_setting = ignores.filter(|ignore| ignore.setting == setting);
            let values = BTreeSet::from_iter(for_setting.map(|ignore| &ignore.value));
            if !values.is_empty() {
                lines.push(setting_line(setting, values.into_iter()));
            }
        }
        lines
    }
}

/// Writes one of the `ignore_` settings as a line of TOML.
pub(super) fn setting_line<'a>(setting: IgnoreSetting, values: impl Iterator<Item = &'a String>) -> String {
    let name = match setting {
        IgnoreSetting::Patterns => "ignore_patterns",
        IgnoreSetting::Selectors => "ignore_selectors",
    };
    let quoted = values.map(|value| toml::Value::from(value.as_str()).to_string());
    format!("{name} = [{}]", Vec::from_iter(quoted).join(", "))
}

/// The id by which a person names a change.
pub(super) fn id_of(difference: &Difference) -> String {
    format!("{:.ID_DIGITS$}", difference.first.finding.key())
}

impl WordedDifference {
    fn of(difference: &Difference) -> Self {
        let first = &difference.first.finding;
        let mut lines = lines::finding(&first.observed);
        if matches!(first.observed, Observed::Page(_)) {
            let in_first_test = difference
                .further
                .iter()
                .filter(|other| other.test == difference.first.test);
            lines = lines::with_others(lines, in_first_test.count());
        }
        Self {
            id: Some(id_of(difference)),
            description: descriptions::change(&first.identity.what),
            judgement: difference.judgement,
            impact: difference.impact(),
            text: Line::joined(&lines).to_plain(),
            sightings: difference.sightings().map(WordedSighting::of).collect(),
            ignore: difference.ignore.clone(),
            lines,
        }
    }

    pub(crate) fn is_of_kind(&self, kind: FindingKind) -> bool {
        self.description.kind == kind.name()
    }

    /// The change on one line, for the test with this index. `text` describes the first sighting, so if this test has
    /// the change in another place, that place is named too.
    pub(super) fn text_for_test(&self, test: usize) -> String {
        let own = self.sightings.iter().find(|sighting| sighting.test == Some(test));
        match (self.sightings.first(), own) {
            (Some(first), Some(own)) if own.place != first.place => {
                format!("{}, like this change in another test: {}", own.place, self.text)
            }
            _ => self.text.clone(),
        }
    }

    /// The indexes of the tests in which this change occurs.
    pub(super) fn tests(&self) -> Vec<usize> {
        let mut tests = Vec::from_iter(self.sightings.iter().filter_map(|sighting| sighting.test));
        tests.dedup();
        tests
    }
}

impl WordedSighting {
    fn of(Sighting { test, finding }: &Sighting) -> Self {
        Self {
            test: *test,
            step: finding.step,
            place: descriptions::place(&finding.identity.site),
            key: Some(finding.key()),
        }
    }
}
