//! Judges each finding as new, accepted or unstable, and groups the findings of one change into one `Difference`. A
//! finding is unstable if the same spot also differs, in the same way, between the baseline's own runs.

use std::cmp::Reverse;
use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use super::accepted::Coverage;
use super::confirmation::Confirmation;
use super::finding::{Finding, Observed};
use super::identity::What;
use super::ignores;
use super::impact::Impact;
use super::kind::FindingKind;
use super::likeness::{Area, Cause, Spot};
use super::noise::Noise;
use super::options::Options;
use super::release_0_1::sentences;
use super::summary::{Difference, Judgement, Sighting, Summary, TestPair, TestState};
use super::variation::{self, Variation};
use crate::model::run::Outcome;

/// Collects the findings of every test, and judges them once it is known which spots are unstable.
pub(super) struct Judge<'a> {
    options: &'a Options,
    tests: Vec<TestPair>,
    cases: Vec<Case>,
    /// The accepted files that have covered a finding.
    used_files: BTreeSet<&'a Path>,
    /// How each spot differs between the baseline's own runs.
    variations: HashMap<Spot, Vec<Variation>>,
}

/// A finding that is yet to be judged.
struct Case {
    sighting: Sighting,
    is_accepted: bool,
}

/// The key by which findings are grouped into differences.
#[derive(PartialEq, Eq, Hash)]
enum Group {
    Steady {
        judgement: Judgement,
        what: What,
        cause: Cause,
    },
    /// The same words changed, whatever the rest of each text is.
    Reworded { judgement: Judgement, rewording: u64 },
    /// An unstable spot has different values in each run, so such findings are grouped by area alone.
    Unstable(Area),
}

impl<'a> Judge<'a> {
    pub(super) fn new(options: &'a Options) -> Self {
        Self {
            options,
            tests: Vec::new(),
            cases: Vec::new(),
            used_files: BTreeSet::new(),
            variations: HashMap::new(),
        }
    }

    /// Returns the test's index.
    pub(super) fn add_test(&mut self, test: TestPair) -> usize {
        self.tests.push(test);
        self.tests.len() - 1
    }

    /// `noise` must have the same evidence as when the finding was made.
    pub(super) fn add_finding(&mut self, test: Option<usize>, finding: Finding, noise: &Noise) {
        let accepted = &self.options.accepted;
        let test_name = test.map(|index| self.tests[index].name.to_string());
        let old_wording = accepted
            .has_files_without_keys()
            .then(|| sentences::of(&finding, noise));
        let mut files = accepted.covering(Some(finding.key()), old_wording.as_ref(), test_name.as_deref());
        // Release 0.1 listed a layout change only at its first step in a tab, so its files name no later place.
        if let Some(wording) = &old_wording
            && matches!(&finding.observed, Observed::Layout(change) if change.repeats_earlier)
        {
            files.extend(accepted.described_as(&wording.description, test_name.as_deref()));
        }
        self.cases.push(Case {
            sighting: Sighting { test, finding },
            is_accepted: !files.is_empty(),
        });
        self.used_files.extend(files);
    }

    /// Marks the spots of these findings as unstable. They come from comparing two runs of the baseline.
    pub(super) fn add_unstable(&mut self, findings: &[Finding]) {
        for finding in findings {
            let variation = Variation::of(&finding.identity.what);
            self.variations.entry(Spot::of(finding)).or_default().push(variation);
        }
    }

    fn is_unstable(&self, Sighting { test, finding }: &Sighting, second: &Confirmation) -> bool {
        if test.is_some_and(|index| second.refutes(&self.tests[index].name, finding)) {
            return true;
        }
        let variations = self.variations.get(&Spot::of(finding));
        variations.is_some_and(|variations| variation::explain(variations, &finding.identity.what))
    }

    pub(super) fn summarise(mut self, second: &Confirmation, has_other_command: bool) -> Summary {
        let mut differences = Vec::<Difference>::new();
        let mut indexes = HashMap::<Group, usize>::new();
        for Case { sighting, is_accepted } in std::mem::take(&mut self.cases) {
            let judgement = if is_accepted {
                Judgement::Accepted
            } else if self.is_unstable(&sighting, second) {
                Judgement::Unstable
            } else {
                Judgement::New
            };
            self.mark_test(&sighting, judgement);
            match indexes.entry(Group::of(&sighting.finding, judgement)) {
                Entry::Occupied(known) => differences[*known.get()].further.push(sighting),
                Entry::Vacant(unknown) => {
                    unknown.insert(differences.len());
                    differences.push(difference(sighting, judgement));
                }
            }
        }
        // `Test` and `Unlisted` are the last two kinds, and `min` gives them the same rank.
        differences.sort_by_key(|difference| {
            let kind = difference.kind().min(FindingKind::Test);
            let is_undrawn =
                matches!(&difference.first.finding.observed, Observed::Page(change) if change.position.is_none());
            (difference.judgement, Reverse(difference.impact()), kind, is_undrawn)
        });
        Summary {
            stale: self
                .options
                .accepted
                .stale(&self.used_files, &self.coverage(has_other_command)),
            has_other_command,
            tests: self.tests,
            differences,
            ..Summary::default()
        }
    }

    /// Gives a test the state of its most severe finding. An added or removed test keeps that state.
    fn mark_test(&mut self, sighting: &Sighting, judgement: Judgement) {
        let Some(index) = sighting.test else { return };
        if sighting.finding.kind() == FindingKind::Test {
            return;
        }
        let state = match judgement {
            Judgement::New => TestState::Changed,
            Judgement::Accepted => TestState::Accepted,
            Judgement::Unstable => TestState::Unstable,
        };
        let test = &mut self.tests[index];
        test.state = test.state.min(state);
    }

    fn coverage(&self, has_other_command: bool) -> Coverage {
        let is_looked_at = |test: &TestPair| match test.state {
            TestState::Elsewhere | TestState::Unchecked => false,
            // Another command may only have left the test out.
            TestState::Removed => !has_other_command,
            _ => test.b.as_ref().is_none_or(|side| side.outcome != Outcome::Skipped),
        };
        let looked_at = self.tests.iter().filter(|test| is_looked_at(test));
        Coverage {
            tests: looked_at.map(|test| test.name.to_string()).collect(),
            is_whole_suite: !self.tests.is_empty()
                && self.options.tests.is_empty()
                && self.tests.iter().all(is_looked_at),
        }
    }
}

impl Group {
    fn of(finding: &Finding, judgement: Judgement) -> Self {
        if judgement == Judgement::Unstable {
            return Self::Unstable(Spot::of(finding).area);
        }
        if let Observed::Page(change) = &finding.observed
            && let Some(rewording) = change.rewording()
        {
            return Self::Reworded { judgement, rewording };
        }
        Self::Steady {
            judgement,
            what: finding.identity.what.clone(),
            cause: Cause::of(finding),
        }
    }
}

fn difference(first: Sighting, judgement: Judgement) -> Difference {
    let observed = &first.finding.observed;
    let ignore = match judgement {
        Judgement::Unstable if Impact::of(observed) > Impact::Imperceptible => ignores::proposal(observed),
        _ => None,
    };
    Difference {
        judgement,
        first,
        further: Vec::new(),
        ignore,
    }
}
