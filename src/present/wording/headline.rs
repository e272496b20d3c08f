//! Summarises a comparison in one line, such as `1 change in 2 of 3 tests; 1 accepted change`.

use crate::compare::{Comparison, Impact, Judgement, State, Summary, TestState, Verdict};
use crate::system::terminal::counted;

/// The states in which a test is listed but not compared, each with its label.
pub(in crate::present) const UNCOMPARED_STATES: [(TestState, &str); 4] = [
    (TestState::Added, "new"),
    (TestState::Removed, "removed or left out"),
    (TestState::Unchecked, "unchecked"),
    (TestState::Elsewhere, "in other shards"),
];

pub(in crate::present) fn of(comparison: &Comparison) -> String {
    with_verdict(comparison, &clauses(comparison).join("; "))
}

/// The headline's first clause alone, which counts the changes.
pub(in crate::present) fn main_clause(comparison: &Comparison) -> String {
    with_verdict(comparison, &clauses(comparison)[0])
}

/// The headline without the `Inconclusive:` prefix, for a caller that shows the verdict separately.
pub(in crate::present) fn without_verdict(comparison: &Comparison) -> String {
    clauses(comparison).join("; ")
}

/// Whether to organise the output by change instead of by step. This applies if the runs have tests, or if any change
/// is accepted or unstable: a list of steps would repeat a change for every test that has it, and could not separate
/// new changes from accepted ones.
pub(in crate::present) fn is_told_by_change(Comparison { summary, .. }: &Comparison) -> bool {
    !summary.tests.is_empty()
        || summary
            .differences
            .iter()
            .any(|difference| difference.judgement != Judgement::New)
}

fn with_verdict(comparison: &Comparison, words: &str) -> String {
    if comparison.verdict == Verdict::Inconclusive {
        format!("Inconclusive: {words}")
    } else {
        words.to_owned()
    }
}

/// The parts of the headline. There is always at least one.
fn clauses(comparison: &Comparison) -> Vec<String> {
    let mut clauses = if is_told_by_change(comparison) {
        by_change(comparison)
    } else {
        vec![by_step(comparison)]
    };
    let count = |least| comparison.summary.new_with(least).count();
    if comparison.verdict == Verdict::Different && comparison.caveats.has_unlike_browsers() {
        clauses[0] = format!("In different browsers: {}", clauses[0]);
    }
    if count(Impact::Imperceptible) > 0 && count(Impact::Perceptible) == 0 {
        clauses.insert(1, "none that a person could see or feel".into());
    }
    clauses
}

/// Such as `1 step changed, 2 requests appeared`.
fn by_step(comparison: &Comparison) -> String {
    let steps = |state| comparison.steps.iter().filter(|pair| pair.state == state).count();
    let requests = |state| {
        comparison
            .requests
            .iter()
            .filter(|request| request.state == state)
            .count()
    };
    let errors = |state| {
        comparison
            .console_errors
            .iter()
            .filter(|error| error.state == state)
            .count()
    };
    let mut parts = Vec::new();
    let mut add = |count: usize, noun: &str, suffix: &str| {
        if count > 0 {
            parts.push(counted(count, noun) + suffix);
        }
    };
    add(steps(State::Changed), "step", " changed");
    add(steps(State::Added), "step", " added");
    add(steps(State::Removed), "step", " removed");
    add(requests(State::Changed), "request", " changed");
    add(requests(State::Added), "request", " appeared");
    add(requests(State::Removed), "request", " vanished");
    add(errors(State::Added), "console error", " new");
    add(errors(State::Removed), "console error", " gone");
    add(comparison.caveats.gaps.len(), "gap", "");
    match comparison.verdict {
        Verdict::Same => format!("No changes in {}", counted(comparison.steps.len(), "step")),
        Verdict::Inconclusive => format!("{} left part of the runs uncompared", parts.join(", ")),
        Verdict::Different | Verdict::Accepted | Verdict::Unstable => parts.join(", "),
    }
}

/// Such as `1 change in 2 of 3 tests` and `1 accepted change`.
fn by_change(comparison: &Comparison) -> Vec<String> {
    let summary = &comparison.summary;
    let mut clauses = vec![changes_in_tests(summary)];
    let mut add = |count: usize, noun: &str| {
        if count > 0 {
            clauses.push(counted(count, noun));
        }
    };
    add(summary.count(Judgement::Accepted), "accepted change");
    add(summary.count(Judgement::Unstable), "unstable change");
    add(comparison.caveats.gaps.len(), "gap");
    let renamed = summary.tests.iter().filter(|test| test.renamed_from.is_some()).count();
    add(renamed, "renamed test");
    for (state, words) in UNCOMPARED_STATES {
        let count = count_tests(summary, state);
        if count > 0 {
            clauses.push(format!("{} {words}", counted(count, "test")));
        }
    }
    clauses
}

fn changes_in_tests(summary: &Summary) -> String {
    let new = summary.count(Judgement::New);
    let changes = if new > 0 {
        counted(new, "change")
    } else if summary.count(Judgement::Accepted) + summary.count(Judgement::Unstable) > 0 {
        "No new changes".into()
    } else {
        "No changes".into()
    };
    if summary.tests.is_empty() {
        return changes;
    }
    let compared_states = [
        TestState::Changed,
        TestState::Accepted,
        TestState::Unstable,
        TestState::Same,
    ];
    let compared: usize = compared_states
        .into_iter()
        .map(|state| count_tests(summary, state))
        .sum();
    let tests = counted(compared, "test");
    match count_tests(summary, TestState::Changed) {
        0 => format!("{changes} in {tests}"),
        changed => format!("{changes} in {changed} of {tests}"),
    }
}

fn count_tests(summary: &Summary, state: TestState) -> usize {
    summary.tests.iter().filter(|test| test.counts_as(state)).count()
}
