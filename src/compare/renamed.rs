//! Recognises a renamed test by its steps, so that a new name does not exempt it from the comparison.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::Path;

use super::align::hash;
use super::attempts::{Attempt, TestKey};
use super::masking::{masked, page_of, without_digits};
use super::noise::Noise;
use crate::model::run::{StepAction, TestName};

/// What a client did in one step or one request, without the values that differ from run to run.
#[derive(PartialEq)]
struct Move {
    /// This is absent for a request.
    action: Option<StepAction>,
    /// A hash of the step's label and its page, or of the request's method and its path.
    target: u64,
}

/// Pairs the tests that are `gone` from the new run with those that have `arrived` in it. Each pair is the old key and
/// the new one.
pub(super) fn pairs(gone: &[&Attempt], arrived: &[&Attempt], is_sharded: bool, noise: &Noise) -> Vec<[TestKey; 2]> {
    let arrived = Vec::from_iter(arrived.iter().map(|new| (&new.key, moves(new, noise))));
    let mut candidates = Vec::new();
    for old in gone {
        let is_hook = old.key.actions_of_hook.is_some();
        // What a shard lacks is usually in another shard.
        if arrived.is_empty() || (is_sharded && (is_hook || is_still_written(&old.key.name))) {
            continue;
        }
        let old_moves = moves(old, noise);
        for (key, new_moves) in &arrived {
            let [was, now] = [&old.key.name, &key.name];
            if was.project != now.project || is_hook != key.actions_of_hook.is_some() {
                continue;
            }
            let shared = shared_moves(&old_moves, new_moves);
            // A hook keeps its name when its steps change, and a test keeps its title when it moves to another file.
            let is_same = if is_hook {
                was == now && shared > 0
            } else {
                shared * 2 > old_moves.len().max(new_moves.len()) && have_same_actions(&old_moves, new_moves)
                    || was.title == now.title && shared > 0
            };
            if is_same {
                let rank = (
                    was.title == now.title,
                    shared == new_moves.len(),
                    shared,
                    was.file == now.file,
                );
                candidates.push((Reverse(rank), [&old.key, *key]));
            }
        }
    }

    candidates.sort();
    let mut taken = HashSet::new();
    let mut pairs = Vec::new();
    for (_, keys) in candidates {
        if keys.iter().all(|key| !taken.contains(key)) {
            taken.extend(keys);
            pairs.push(keys.map(TestKey::clone));
        }
    }
    pairs
}

fn moves(attempt: &Attempt, noise: &Noise) -> Vec<Move> {
    if attempt.logs.steps.is_empty() {
        return requests_as_moves(attempt, noise);
    }
    // Whether these two are steps depends on timing.
    let is_steady = |action| !matches!(action, StepAction::Change | StepAction::Evaluate);
    let mut moves = Vec::new();
    for step in attempt.logs.steps.iter().filter(|step| is_steady(step.action)) {
        let texts = [masked(&step.label, noise), page_of(&step.url, noise)];
        moves.push(Move {
            action: Some(step.action),
            target: hash(texts.map(|text| without_digits(&text))),
        });
    }
    moves
}

/// A test that opens no page is known by its requests.
fn requests_as_moves(attempt: &Attempt, noise: &Noise) -> Vec<Move> {
    let mut moves = Vec::from_iter(attempt.logs.exchanges.iter().map(|exchange| Move {
        action: None,
        target: hash((&exchange.method, without_digits(&page_of(&exchange.url, noise)))),
    }));
    // How often a test polls depends on timing.
    moves.dedup();
    moves
}

/// Counts the positions at which both lists have the same move.
fn shared_moves(old: &[Move], new: &[Move]) -> usize {
    old.iter()
        .zip(new)
        .filter(|(was, now)| was.target == now.target)
        .count()
}

/// Whether one list has the same kinds of action as the other, or as its beginning.
fn have_same_actions(old: &[Move], new: &[Move]) -> bool {
    old.iter().zip(new).all(|(was, now)| was.action == now.action)
}

/// Whether the test's file in the working directory still has its title, as a string or as the name of a function.
fn is_still_written(name: &TestName) -> bool {
    // The path comes from a stored run, and could name a device that never ends.
    let file = name.file.as_deref().map(Path::new).filter(|path| path.is_file());
    let Some(Ok(source)) = file.map(std::fs::read_to_string) else {
        return false;
    };
    let own_title = name.title.rsplit(" › ").next().unwrap_or_default();
    ['\'', '"', '`', '(']
        .iter()
        .any(|end| source.contains(&format!("{own_title}{end}")))
}
