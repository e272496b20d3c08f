//! Splits a comparison into parts: one for each test, or a single one for the whole runs if a side has no tests.

use std::collections::{BTreeMap, BTreeSet};

use super::attempts::{self, Attempt, TestKey};
use super::caveats::{Caveats, Gap, Note, Warning};
use super::logs::Logs;
use super::noise::Noise;
use super::renamed;
use super::summary::{TestPair, TestSide, TestState};
use super::unplaced::{UnplacedWrites, is_sent_by_a_test};
use crate::model::run::{Kind, Outcome, Status, TestName};
use crate::store::baseline;

/// The logs of one test, or of whole runs, on both sides.
pub(super) struct Part<'a> {
    /// This is absent for whole runs, and for the writes that belong to no test.
    pub(super) test: Option<TestPair>,
    /// The baseline's logs to compare with, followed by those of its other runs, which are used to detect unstable
    /// spots. This is empty if there is nothing to compare.
    pub(super) olds: Vec<Logs<'a>>,
    pub(super) new: Option<Logs<'a>>,
}

/// The attempts at one test or hook that are compared.
#[derive(Default)]
struct Sides<'a> {
    /// The first is the one to compare with.
    olds: Vec<Attempt<'a>>,
    new: Option<Attempt<'a>>,
    /// The new run's entry for the test, if it skipped it.
    skipped: Option<TestSide>,
}

/// What is known about the runs as wholes, which decides what it means that one side lacks a test.
#[derive(Clone, Copy)]
struct Extent {
    is_baseline_whole: bool,
    is_sharded: bool,
}

/// Pairs the new run's logs with the baseline's. `olds` has the nearest commit's runs first, and the latest of those.
pub(super) fn pair<'a>(mut olds: Vec<Logs<'a>>, new: Logs<'a>, noise: &Noise) -> (Vec<Part<'a>>, Caveats) {
    if new.tests.is_empty() || olds.iter().all(|old| old.tests.is_empty()) {
        return whole_runs(olds, new);
    }
    olds.retain(|old| !old.tests.is_empty());
    let mut caveats = caveats_of_suites(&olds, &new);
    let runs_until_whole = count_until_whole(&olds, &new);
    let extent = Extent {
        is_baseline_whole: runs_until_whole.is_some(),
        is_sharded: new.tests.iter().any(|test| test.shard.is_some()) || are_shards(&olds),
    };
    let unplaced = UnplacedWrites::of(&olds, &new, noise);

    let mut by_key = BTreeMap::<TestKey, Sides>::new();
    for attempt in attempts::of(&new, &unplaced, noise) {
        let sides = by_key.entry(attempt.key.clone()).or_default();
        sides.skipped = (!attempt.has_run()).then(|| attempt.side.clone());
        if attempt.has_run() {
            sides.new.get_or_insert(attempt);
        }
    }
    for (index, old) in olds.iter().enumerate() {
        // A test that only a commit before a whole one has was removed on the baseline's own branch.
        let is_current = runs_until_whole.is_none_or(|count| index < count);
        for attempt in attempts::of(old, &unplaced, noise) {
            if attempt.has_run() && (is_current || by_key.contains_key(&attempt.key)) {
                by_key.entry(attempt.key.clone()).or_default().olds.push(attempt);
            }
        }
    }
    for sides in by_key.values_mut() {
        keep_best_attempts(&mut sides.olds, &new);
    }
    pair_renamed(&mut by_key, extent, noise);

    let mut parts = Vec::new();
    for (key, sides) in by_key {
        if key.name.is_among(&noise.options.tests) {
            parts.extend(part_of_test(key, sides, extent));
        }
    }
    let tests = parts.iter().filter_map(|part| part.test.as_ref());
    let unchecked = tests.filter(|test| test.counts_as(TestState::Unchecked)).count();
    if unchecked > 0 {
        caveats.gaps.push(Gap::UncheckedTests(unchecked));
    }
    let new_unplaced = unplaced.new_ones(&olds, &new);
    if noise.options.tests.is_empty() && !new_unplaced.exchanges.is_empty() {
        parts.push(Part {
            test: None,
            olds: vec![olds[0].emptied()],
            new: Some(new_unplaced),
        });
    }
    (parts, caveats)
}

/// Counts the baseline's runs up to and including those of the first commit that has the whole suite, if one has.
fn count_until_whole(olds: &[Logs], new: &Logs) -> Option<usize> {
    let mut count = 0;
    for runs in olds.chunk_by(|a, b| a.run.manifest.git_commit == b.run.manifest.git_commit) {
        count += runs.len();
        if baseline::is_whole(&Vec::from_iter(runs.iter().map(Logs::as_suite_run)), new.as_suite_run()) {
            return Some(count);
        }
    }
    None
}

/// Keeps the attempts of the nearest commit at which the test passed, or else at which it ran. Of those it keeps the
/// ones of a single command, by preference the new run's, since only they can show what is unstable.
fn keep_best_attempts(olds: &mut Vec<Attempt>, new: &Logs) {
    let has_passed = |attempt: &Attempt| attempt.side.outcome == Outcome::Passed;
    if olds.iter().any(has_passed) {
        olds.retain(has_passed);
    }
    let Some(nearest) = olds.first().map(|attempt| &attempt.logs.run.manifest.git_commit) else {
        return;
    };
    olds.retain(|attempt| attempt.logs.run.manifest.git_commit == *nearest);
    olds.sort_by_key(|attempt| !attempt.logs.as_suite_run().has_command_of(new.as_suite_run()));
    let best = olds[0].logs.emptied();
    olds.retain(|attempt| attempt.logs.as_suite_run().has_command_of(best.as_suite_run()));
}

/// Gives each test that was renamed the baseline's attempts under its old name.
fn pair_renamed(by_key: &mut BTreeMap<TestKey, Sides>, extent: Extent, noise: &Noise) {
    let mut gone = Vec::new();
    let mut arrived = Vec::new();
    for sides in by_key.values() {
        match (sides.olds.first(), &sides.new) {
            (Some(old), None) if sides.skipped.is_none() => gone.push(old),
            (None, Some(new)) => arrived.push(new),
            _ => {}
        }
    }
    for [old_key, new_key] in renamed::pairs(&gone, &arrived, extent.is_sharded, noise) {
        if let Some(Sides { olds, .. }) = by_key.remove(&old_key) {
            by_key.entry(new_key).or_default().olds = olds;
        }
    }
}

/// Makes a single part of the whole runs. Among the baseline's runs, it prefers those that ran the same command, and
/// then those that passed.
fn whole_runs<'a>(mut olds: Vec<Logs<'a>>, new: Logs<'a>) -> (Vec<Part<'a>>, Caveats) {
    olds.sort_by_key(|old| {
        let manifest = &old.run.manifest;
        (
            manifest.command != new.run.manifest.command,
            !old.as_suite_run().has_command_of(new.as_suite_run()),
            manifest.status != Status::Passed,
        )
    });
    // Only runs with the same commit, command and status can show what is unstable.
    if let Some(best) = olds.first().map(|old| &old.run.manifest) {
        olds.retain(|old| {
            let own = &old.run.manifest;
            own.git_commit == best.git_commit && own.command == best.command && own.status == best.status
        });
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
    caveats
        .warnings
        .extend(olds.iter().flat_map(Logs::gaps_of_run).map(Warning::BaselineGap));
    let sent = new.exchanges.iter().filter(|exchange| exchange.decision.went_through());
    let outside_steps = sent
        .filter(|exchange| exchange.step.is_none() && exchange.kind != Kind::Write && !is_sent_by_a_test(exchange))
        .count();
    if outside_steps > 0 {
        caveats.notes.push(Note::RequestsOutsideSteps(outside_steps));
    }
    caveats
}

/// Returns `None` for a test that neither side ran.
fn part_of_test<'a>(key: TestKey, sides: Sides<'a>, extent: Extent) -> Option<Part<'a>> {
    let Sides { olds, new, skipped } = sides;
    let old = olds.first();
    let state = match (old, &new) {
        (None, None) => return None,
        (None, Some(_)) if extent.is_baseline_whole => TestState::Added,
        (None, Some(_)) => TestState::Unchecked,
        (Some(_), None) if extent.is_sharded && skipped.is_none() => TestState::Elsewhere,
        (Some(_), None) => TestState::Removed,
        (Some(_), Some(_)) => TestState::Same,
    };
    let test = TestPair {
        is_hook: key.actions_of_hook.is_some(),
        state,
        renamed_from: old.map(|old| old.key.name.clone()).filter(|name| *name != key.name),
        name: key.name,
        a: old.map(|attempt| attempt.side.clone()),
        b: new.as_ref().map(|attempt| attempt.side.clone()).or(skipped),
    };
    let compared = olds.into_iter().filter(|_| new.is_some());
    Some(Part {
        test: Some(test),
        olds: compared.map(|attempt| attempt.logs).collect(),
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
