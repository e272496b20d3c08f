//! Splits a comparison into parts: one for each test, or a single one for the whole runs if a side has no tests.

use std::collections::{BTreeMap, BTreeSet};

use super::attempts::{self, Attempt, TestKey};
use super::caveats::{Caveats, Note, Warning};
use super::logs::Logs;
use super::noise::Noise;
use super::options::Options;
use super::summary::{TestPair, TestState};
use crate::model::run::{Outcome, Status, TestName};

/// The logs of one test, or of whole runs, on both sides.
pub(super) struct Part<'a> {
    /// This is absent for whole runs.
    pub(super) test: Option<TestPair>,
    /// The baseline's logs to compare with, followed by those of its other runs, which are used to detect unstable
    /// spots. This is empty if there is nothing to compare.
    pub(super) olds: Vec<Logs<'a>>,
    pub(super) new: Option<Logs<'a>>,
}

/// Every attempt at one test or hook.
#[derive(Default)]
struct Sides<'a> {
    olds: Vec<Attempt<'a>>,
    news: Vec<Attempt<'a>>,
}

/// Pairs the new run's logs with the baseline's. `olds` has the latest run first.
pub(super) fn pair<'a>(mut olds: Vec<Logs<'a>>, new: Logs<'a>, noise: &Noise) -> (Vec<Part<'a>>, Caveats) {
    if new.tests.is_empty() || olds.iter().all(|old| old.tests.is_empty()) {
        return whole_runs(olds, new);
    }
    olds.retain(|old| !old.tests.is_empty());
    let caveats = caveats_of_suites(&olds, &new);
    let is_sharded = new.tests.iter().any(|test| test.shard.is_some()) || are_shards(&olds);

    let mut by_key = BTreeMap::<TestKey, Sides>::new();
    for old in olds {
        for attempt in attempts::of(&old, noise) {
            by_key.entry(attempt.key.clone()).or_default().olds.push(attempt);
        }
    }
    for attempt in attempts::of(&new, noise) {
        by_key.entry(attempt.key.clone()).or_default().news.push(attempt);
    }
    let mut parts = Vec::new();
    for (key, sides) in by_key {
        if key.name.is_among(&noise.options.tests) {
            parts.extend(part_of_test(key, sides, is_sharded, noise.options));
        }
    }
    (parts, caveats)
}

/// Makes a single part of the whole runs. Among the baseline's runs, it prefers those that ran the same command, and
/// then those that passed.
fn whole_runs<'a>(mut olds: Vec<Logs<'a>>, new: Logs<'a>) -> (Vec<Part<'a>>, Caveats) {
    olds.sort_by_key(|old| {
        let manifest = &old.run.manifest;
        (
            manifest.command != new.run.manifest.command,
            manifest.status != Status::Passed,
        )
    });
    // Only runs with the same command and the same status can show what is unstable.
    if let Some(best) = olds.first().map(|old| &old.run.manifest) {
        olds.retain(|old| old.run.manifest.command == best.command && old.run.manifest.status == best.status);
    }

    let mut caveats = Caveats::default();
    let compared = Vec::from_iter(olds.first().into_iter().chain([&new]));
    caveats.gaps.extend(compared.iter().flat_map(|logs| logs.gaps_of_run()));
    if let Some(without_tests) = compared.iter().find(|logs| logs.tests.is_empty())
        && compared.iter().any(|logs| !logs.tests.is_empty())
    {
        let run = without_tests.run_id().to_owned();
        caveats.notes.push(Note::NoTests { run });
    }
    let part = Part {
        test: None,
        olds,
        new: Some(new),
    };
    (vec![part], caveats)
}

fn caveats_of_suites(olds: &[Logs], new: &Logs) -> Caveats {
    let mut caveats = Caveats {
        gaps: new.gaps_of_run(),
        ..Caveats::default()
    };
    let missing = missing_shards(olds);
    if !missing.is_empty() {
        caveats.warnings.push(Warning::MissingShards(missing));
    }
    caveats
        .warnings
        .extend(olds.iter().flat_map(Logs::gaps_of_run).map(Warning::BaselineGap));
    let sent = new.exchanges.iter().filter(|exchange| exchange.decision.went_through());
    let outside_steps = sent.filter(|exchange| exchange.step.is_none()).count();
    if outside_steps > 0 {
        caveats.notes.push(Note::RequestsOutsideSteps(outside_steps));
    }
    caveats
}

/// Returns `None` for a test that neither side ran.
fn part_of_test<'a>(key: TestKey, sides: Sides<'a>, is_sharded: bool, options: &Options) -> Option<Part<'a>> {
    let Sides { mut olds, news } = sides;
    let has_run = |attempt: &Attempt| attempt.side.outcome != Outcome::Skipped;
    let has_passed = |attempt: &Attempt| attempt.side.outcome == Outcome::Passed;
    let is_in_new_run = !news.is_empty();
    let new = news.into_iter().find(has_run);
    olds.retain(has_run);
    if olds.iter().any(has_passed) {
        olds.retain(has_passed);
    }

    let a = olds.first().map(|attempt| attempt.side.clone());
    let b = new.as_ref().map(|attempt| attempt.side.clone());
    let state = match (&a, &b) {
        (None, None) => return None,
        (None, Some(_)) => TestState::Added,
        (Some(_), None) if is_sharded && !is_in_new_run => TestState::Elsewhere,
        (Some(_), None) => TestState::Removed,
        (Some(a), Some(_)) if options.skips_failed && a.outcome.is_failure() => TestState::Uncompared,
        (Some(_), Some(_)) => TestState::Same,
    };
    if state != TestState::Same {
        olds.clear();
    }
    let test = TestPair {
        name: key.name,
        is_hook: key.actions_of_hook.is_some(),
        state,
        a,
        b,
    };
    Some(Part {
        test: Some(test),
        olds: olds.into_iter().map(|attempt| attempt.logs).collect(),
        new: new.map(|attempt| attempt.logs),
    })
}

/// Whether the latest run shares no test with one of the others. That reveals sharding when the test runner does not
/// report it.
fn are_shards(olds: &[Logs]) -> bool {
    fn names<'l>(logs: &'l Logs) -> BTreeSet<&'l TestName> {
        logs.tests.iter().map(|test| &test.name).collect()
    }
    let Some((first, rest)) = olds.split_first() else {
        return false;
    };
    rest.iter().any(|other| names(first).is_disjoint(&names(other)))
}

/// Returns the shards, each written as `2/3`, for which the baseline's commit has no run. Their tests would be mistaken
/// for new ones.
fn missing_shards(olds: &[Logs]) -> Vec<String> {
    let present: Option<BTreeSet<_>> = olds.iter().map(|old| old.tests.first()?.shard.as_deref()).collect();
    let Some(present) = present else { return Vec::new() };
    if olds.iter().any(|old| old.run.commit_shown().is_none()) {
        return Vec::new();
    }
    let total_in = |shard: &&str| {
        let (_, total) = shard.split_once('/')?;
        total.parse::<u8>().ok()
    };
    let total = present.first().and_then(total_in).unwrap_or(0);
    let all = (1..=total).map(|number| format!("{number}/{total}"));
    all.filter(|shard| !present.contains(shard.as_str())).collect()
}
