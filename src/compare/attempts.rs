//! Splits the logs of a run by test and by hook (set-up or tear-down code that tests share), so that each can be
//! compared separately.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::logs::Logs;
use super::masking::{page_of, without_digits};
use super::noise::Noise;
use super::summary::TestSide;
use super::unplaced::UnplacedWrites;
use crate::model::run::{Exchange, MessageKind, Outcome, Step, StepAction, Test, TestName, last_attempts};

/// Steps outside any test or hook are grouped as a hook with this title. It is stored in accepted files.
const OUTSIDE_TESTS: &str = "outside any test";

/// Identifies a test or a hook across runs.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct TestKey {
    /// A hook can run many times and in any test, so its actions are part of its identity. Each item is an action and
    /// its page. This is `None` for a test.
    pub(super) actions_of_hook: Option<Vec<String>>,
    pub(super) name: TestName,
}

/// The last attempt at a test, or one execution of a hook during such an attempt.
pub(super) struct Attempt<'a> {
    pub(super) key: TestKey,
    pub(super) side: TestSide,
    pub(super) logs: Logs<'a>,
}

/// The attempt that a line of the logs belongs to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Owner<'a> {
    /// An index into the run's tests.
    test: Option<u32>,
    hook: Option<Hook<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Hook<'a> {
    name: &'a str,
    /// This is absent for the requests that the hook's own code sent.
    tab: Option<u32>,
}

impl Attempt<'_> {
    pub(super) fn has_run(&self) -> bool {
        self.side.outcome != Outcome::Skipped
    }
}

/// Splits a run's logs into attempts. Earlier attempts of a retried test are left out.
pub(super) fn of<'a>(logs: &Logs<'a>, unplaced: &UnplacedWrites, noise: &Noise) -> Vec<Attempt<'a>> {
    let final_attempts: HashMap<u32, &Test> = last_attempts(&logs.tests)
        .into_iter()
        .map(|test| (test.test, test))
        .collect();
    let mut attempts = Vec::new();
    for (owner, mut own_logs) in by_owner(logs, &final_attempts, unplaced) {
        drop_leading_changes(&mut own_logs.steps);
        let test = owner.test.and_then(|index| final_attempts.get(&index).copied());
        attempts.extend(match owner.hook {
            Some(hook) => of_hook(hook.name, test, own_logs, noise),
            None => test.map(|test| of_test(test, own_logs)),
        });
    }
    attempts
}

fn by_owner<'l, 'a>(
    logs: &'l Logs<'a>,
    final_attempts: &HashMap<u32, &Test>,
    unplaced: &UnplacedWrites,
) -> BTreeMap<Owner<'l>, Logs<'a>> {
    let test_itself = |test| Owner { test, hook: None };
    let final_attempt = |test: Option<u32>| final_attempts.get(&test?).copied();
    let mut divided: BTreeMap<_, _> = final_attempts
        .keys()
        .map(|&test| (test_itself(Some(test)), logs.emptied()))
        .collect();

    let mut owners_by_step = HashMap::new();
    for step in &logs.steps {
        if step.test.is_none_or(|test| final_attempts.contains_key(&test)) {
            let owner = Owner::of_step(step, final_attempt(step.test));
            divided
                .entry(owner)
                .or_insert_with(|| logs.emptied())
                .steps
                .push(step.clone());
            owners_by_step.insert(step.step, owner);
        }
    }
    // A request or a message has the same owner as its step, unless that step belongs to another test.
    let owner_of = |step: u32, test: Option<u32>| match owners_by_step.get(&step) {
        Some(owner) if owner.test == test => *owner,
        _ => test_itself(test),
    };

    for exchange in &logs.exchanges {
        let owner = match exchange.step {
            Some(step) => owner_of(step, exchange.test),
            None => match final_attempt(exchange.test) {
                Some(test) if unplaced.belongs_to_its_test(exchange) => {
                    let owner = Owner::of_stepless_request(exchange, test);
                    divided.entry(owner).or_insert_with(|| logs.emptied());
                    owner
                }
                _ => continue,
            },
        };
        if let Some(own_logs) = divided.get_mut(&owner) {
            own_logs.exchanges.push(exchange.clone());
        }
    }
    for message in &logs.messages {
        let owner = match message.step {
            Some(step) => owner_of(step, message.test),
            None if message.kind == MessageKind::Gap => test_itself(message.test),
            None => continue,
        };
        if let Some(own_logs) = divided.get_mut(&owner) {
            own_logs.messages.push(message.clone());
        }
    }
    divided
}

impl<'a> Owner<'a> {
    fn of_step(step: &'a Step, test: Option<&Test>) -> Self {
        let hook_name = match (&step.hook, test) {
            (Some(name), Some(test)) if test.own_hooks.contains(name) => None,
            (Some(name), _) => Some(name.as_str()),
            (None, None) => Some(OUTSIDE_TESTS),
            (None, Some(_)) => None,
        };
        Self {
            test: step.test,
            hook: hook_name.map(|name| Hook {
                name,
                tab: Some(step.tab),
            }),
        }
    }

    fn of_stepless_request(exchange: &'a Exchange, test: &Test) -> Self {
        let shared_hook = exchange.hook.as_ref().filter(|name| !test.own_hooks.contains(name));
        Self {
            test: Some(test.test),
            hook: shared_hook.map(|name| Hook { name, tab: None }),
        }
    }
}

fn of_test<'a>(test: &Test, logs: Logs<'a>) -> Attempt<'a> {
    let key = TestKey {
        actions_of_hook: None,
        name: test.name.clone(),
    };
    let side = TestSide {
        run: logs.run_id().to_owned(),
        attempt: test.attempt,
        outcome: test.outcome,
    };
    Attempt { key, side, logs }
}

/// `test` is the one that the hook ran in. A hook that took no action is not compared.
fn of_hook<'a>(title: &str, test: Option<&Test>, logs: Logs<'a>, noise: &Noise) -> Option<Attempt<'a>> {
    let actions = actions_of_hook(&logs, noise);
    if actions.is_empty() {
        return None;
    }
    let key = TestKey {
        actions_of_hook: Some(actions),
        name: TestName {
            title: title.into(),
            file: None,
            project: test.and_then(|test| test.name.project.clone()),
        },
    };
    let outcome = match test {
        Some(test) if test.outcome.is_failure() => test.outcome,
        _ => Outcome::Passed,
    };
    let side = TestSide {
        run: logs.run_id().to_owned(),
        attempt: 1,
        outcome,
    };
    Some(Attempt { key, side, logs })
}

/// Each action with its page or, for a hook that uses no tab, each kind of request that it sent.
fn actions_of_hook(logs: &Logs, noise: &Noise) -> Vec<String> {
    if logs.steps.is_empty() {
        let kinds = logs.exchanges.iter().map(|exchange| {
            let path = without_digits(&page_of(&exchange.url, noise));
            format!("{} {path}", exchange.method)
        });
        return Vec::from_iter(BTreeSet::from_iter(kinds));
    }
    let actions = logs.steps.iter().filter(|step| step.action != StepAction::Change);
    Vec::from_iter(actions.map(|step| format!("{} {}", step.action, page_of(&step.url, noise))))
}

/// Drops the `change` steps that come before a tab's first action. They are left over from an earlier test that shared
/// the tab, and the capture after that action shows their result anyway.
fn drop_leading_changes(steps: &mut Vec<Step>) {
    let actions = steps.iter().filter(|step| step.action != StepAction::Change);
    let mut tabs_yet_to_act: BTreeSet<_> = actions.map(|step| step.tab).collect();
    steps.retain(|step| {
        if step.action != StepAction::Change {
            tabs_yet_to_act.remove(&step.tab);
        }
        !tabs_yet_to_act.contains(&step.tab)
    });
}
