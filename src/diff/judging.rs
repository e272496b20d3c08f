//! Judges each observation as new, accepted or unstable, and folds those of one change together.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;

use super::noise::Noise;
use super::observations::{Observation, request_name};
use super::options::Options;
use super::ranking::gravity;
use super::summary::{Difference, Judgement, NewWrite, Sighting, Summary, TEST_KIND, TestPair, TestState};
use crate::run::{Decision, JournalEntry, Kind, Run};

/// Each observation is with its test's index. `unstable` is what differs between the baseline's own runs.
pub(super) fn summarise(
    mut tests: Vec<TestPair>,
    observed: Vec<(Option<usize>, Observation)>,
    unstable: &[Observation],
    options: &Options,
) -> Summary {
    let unstable: HashSet<_> = unstable.iter().map(Observation::spot).collect();
    let (mut differences, mut places, mut used) = (Vec::<Difference>::new(), HashMap::new(), BTreeSet::new());
    for (index, observation) in observed {
        let (test, place) = (index.and_then(|index| tests.get_mut(index)), observation.place());
        let name = test.as_ref().map(|test| test.name.to_string());
        let files = options.accepted.covering(&observation.what, &place, name.as_deref());
        let (judgement, state) = match files.is_empty() {
            false => (Judgement::Accepted, TestState::Accepted),
            true if unstable.contains(&observation.spot()) => (Judgement::Unstable, TestState::Unstable),
            true => (Judgement::New, TestState::Changed),
        };
        used.extend(files);
        test.filter(|_| observation.what.kind != TEST_KIND)
            .into_iter()
            .for_each(|test| test.state = state.min(test.state));
        // An unstable spot has other values each time.
        let spot = (judgement == Judgement::Unstable).then(|| observation.spot().1);
        let key =
            (judgement, spot.is_none().then(|| observation.what.clone()), spot.unwrap_or(observation.cause().into()));
        let sighting = Sighting { test: index, step: observation.step, place };
        let place = *places.entry(key).or_insert(differences.len());
        match differences.get_mut(place) {
            Some(known) => known.sightings.push(sighting),
            None => differences.push(difference(observation, judgement, sighting)),
        }
    }
    differences.sort_by_key(|difference| (difference.judgement, gravity(&difference.what)));
    let is_looked_at = |test: &&TestPair| !matches!(test.state, TestState::Elsewhere | TestState::Uncompared);
    let looked_at = tests.iter().filter(is_looked_at).map(|test| test.name.to_string()).collect();
    let is_whole = !tests.is_empty() && options.tests.is_empty() && tests.iter().all(|test| is_looked_at(&test));
    Summary { stale: options.accepted.stale(&used, &looked_at, is_whole), tests, differences, ..Summary::default() }
}

fn difference(
    Observation { what, lines, ignore, .. }: Observation,
    judgement: Judgement,
    sighting: Sighting,
) -> Difference {
    let text =
        anstream::adapter::strip_str(&Vec::from_iter(lines.iter().map(|line| line.trim())).join("  ")).to_string();
    let ignore = ignore.filter(|_| judgement == Judgement::Unstable);
    Difference { what, judgement, text, sightings: vec![sighting], ignore, lines }
}

pub(super) fn new_writes(olds: &[Run], new: &Run, noise: &Noise) -> Result<Vec<NewWrite>> {
    let key = |entry: &JournalEntry| {
        let address = entry.url.split('?').next().unwrap_or_default();
        let name = request_name(&entry.method, address, entry.operation.as_deref(), noise);
        (entry.decision.went_through(), name.split(|it: char| it.is_ascii_digit()).collect::<String>())
    };
    let mut known = HashSet::new();
    for old in olds {
        old.journal()?.try_for_each(|entry| entry.map(|entry| known.extend([key(&entry)])))?;
    }
    let (tests, mut writes) = (new.tests()?, Vec::new());
    for entry in new.journal()? {
        let entry = entry?;
        let test = entry.test.and_then(|index| tests.get(index as usize)).map(|test| &test.name);
        let is_told = entry.decision == Decision::Blocked || entry.kind == Kind::Write && entry.decision.went_through();
        if is_told && test.is_none_or(|test| test.is_among(&noise.options.tests)) && known.insert(key(&entry)) {
            let operation = entry.operation.map(|name| format!("#{name}")).unwrap_or_default();
            let request = format!("{} {}{operation}", entry.method, entry.url);
            writes.push(NewWrite { decision: entry.decision, request, test: test.map(ToString::to_string) });
        }
    }
    Ok(writes)
}
