//! Tells a change that repeats from a flake, given a second run of the tests that changed.

use std::collections::{HashMap, HashSet};

use super::comparison::Comparison;
use super::finding::Finding;
use super::likeness::Spot;
use super::summary::{Difference, TestPair};
use crate::model::run::{Outcome, TestName};

/// Where each test that was run again differed from the baseline that second time.
#[derive(Debug, Default)]
pub(crate) struct Confirmation(HashMap<TestName, HashSet<Spot>>);

impl Confirmation {
    /// Takes the comparison of the second run with the baseline. A test that failed there, and any test of a run with a
    /// gap, shows nothing about the first run.
    pub(crate) fn of(second: &Comparison) -> Self {
        let tests = &second.summary.tests;
        let has_passed =
            |test: &&TestPair| test.a.is_some() && test.b.as_ref().is_some_and(|side| side.outcome == Outcome::Passed);
        // One name can stand for several hooks, so only tests are confirmed.
        let usable = tests
            .iter()
            .filter(has_passed)
            .filter(|test| !test.is_hook && !second.has_gaps());
        let mut spots = HashMap::<_, HashSet<_>>::from_iter(usable.map(|test| (test.name.clone(), HashSet::new())));
        for sighting in second.summary.differences.iter().flat_map(Difference::sightings) {
            if let Some(own) = sighting.test.and_then(|index| spots.get_mut(&tests[index].name)) {
                own.insert(Spot::of(&sighting.finding));
            }
        }
        Self(spots)
    }

    /// Whether the test was run again, and did not differ in this finding's spot.
    pub(super) fn refutes(&self, test: &TestName, finding: &Finding) -> bool {
        self.0
            .get(test)
            .is_some_and(|spots| !spots.contains(&Spot::of(finding)))
    }
}
