//! Divides the runs into what is compared with what: each test with itself, or else one run with another.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::logs::Logs;
use super::noise::{Noise, Place};
use super::summary::{TestPair, TestSide, TestState};
use crate::run::{MessageKind, Outcome, Status, Step, Test, TestName, last_attempts};
use crate::terminal::counted;

const OUTSIDE: &str = "outside any test";

pub(super) struct Part<'a> {
    /// Absent for a whole run.
    pub(super) test: Option<TestPair>,
    /// The one to compare with, and then others of the same commit. Empty if there is nothing to compare.
    pub(super) olds: Vec<Logs<'a>>,
    pub(super) new: Option<Logs<'a>>,
}

#[derive(Default)]
pub(super) struct Parts<'a> {
    pub(super) parts: Vec<Part<'a>>,
    pub(super) warnings: Vec<String>,
    pub(super) notes: Vec<String>,
    pub(super) gaps: Vec<String>,
}

/// A hook runs in any test, and any number of times, so it is known by its name and by what it does.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    actions_of_hook: Option<Vec<String>>,
    name: TestName,
}

type Instance<'a> = (TestSide, Logs<'a>);
/// A test, and within it the hook and the tab.
type Piece<'a> = (Option<u32>, Option<(&'a str, u32)>);

/// `olds` has the latest first.
pub(super) fn pair<'a>(mut olds: Vec<Logs<'a>>, new: Logs<'a>, noise: &Noise) -> Parts<'a> {
    if new.tests.is_empty() || olds.iter().all(|old| old.tests.is_empty()) {
        return whole(olds, new);
    }
    olds.retain(|old| !old.tests.is_empty());
    let mut found = Parts { gaps: new.gaps_of_run(), warnings: missing_shards(&olds), ..Parts::default() };
    found.warnings.extend(olds.iter().flat_map(Logs::gaps_of_run));
    let unasked =
        new.exchanges.iter().filter(|exchange| exchange.step.is_none() && exchange.decision.went_through()).count();
    found
        .notes
        .extend((unasked > 0).then(|| format!("not compared: {} that no step made", counted(unasked, "request"))));
    let is_shard = new.tests.iter().any(|test| test.shard.is_some()) || are_shards(&olds);

    let mut by_key = BTreeMap::<_, [Vec<Instance>; 2]>::new();
    for (side, logs) in olds.into_iter().map(|old| (0, old)).chain([(1, new)]) {
        divide(logs, noise).into_iter().for_each(|(key, instance)| by_key.entry(key).or_default()[side].push(instance));
    }
    by_key.retain(|key, _| key.name.is_among(&noise.options.tests));
    let parts = by_key.into_iter().filter_map(|(key, sides)| part(key, sides, is_shard, noise.options.skips_failed));
    Parts { parts: parts.collect(), ..found }
}

/// Of a commit's runs, those of the same command are of the same flow.
fn whole<'a>(mut olds: Vec<Logs<'a>>, new: Logs<'a>) -> Parts<'a> {
    let flow = |logs: &Logs<'a>| &logs.run.manifest.command;
    olds.sort_by_key(|old| (flow(old) != flow(&new), old.run.manifest.status != Status::Passed));
    let first = olds.first().map(|old| (flow(old), old.run.manifest.status));
    olds.retain(|old| Some((flow(old), old.run.manifest.status)) == first);
    let both = || olds.iter().take(1).chain([&new]);
    let lacking = both().find(|logs| logs.tests.is_empty()).filter(|_| both().any(|logs| !logs.tests.is_empty()));
    let notes =
        lacking.map(|it| format!("steps were paired by tab, since {} did not record tests", it.run.manifest.id));
    let gaps = both().flat_map(Logs::gaps_of_run).collect();
    Parts {
        gaps,
        notes: Vec::from_iter(notes),
        warnings: Vec::new(),
        parts: vec![Part { test: None, olds, new: Some(new) }],
    }
}

fn part<'a>(
    key: Key,
    [mut olds, news]: [Vec<Instance<'a>>; 2],
    is_shard: bool,
    skips_failed: bool,
) -> Option<Part<'a>> {
    let has_run = |(side, _): &Instance| side.outcome != Outcome::Skipped;
    let (is_here, new) = (!news.is_empty(), news.into_iter().find(has_run));
    olds.retain(has_run);
    if olds.iter().any(|(side, _)| side.outcome == Outcome::Passed) {
        olds.retain(|(side, _)| side.outcome == Outcome::Passed);
    }
    let (a, b) = (olds.first().map(|(side, _)| side.clone()), new.as_ref().map(|(side, _)| side.clone()));
    let state = match (&a, &b) {
        (None, None) => return None,
        (None, Some(_)) => TestState::Added,
        (Some(_), None) if is_shard && !is_here => TestState::Elsewhere,
        (Some(_), None) => TestState::Removed,
        (Some(a), Some(_)) if skips_failed && a.outcome.is_failure() => TestState::Uncompared,
        (Some(_), Some(_)) => TestState::Same,
    };
    let test = Some(TestPair { name: key.name, is_hook: key.actions_of_hook.is_some(), state, a, b });
    let olds = olds.into_iter().map(|(_, logs)| logs).filter(|_| state == TestState::Same).collect();
    Some(Part { test, olds, new: new.map(|(_, logs)| logs) })
}

/// The attempts that counted, and each time that a hook ran in one.
fn divide<'a>(logs: Logs<'a>, noise: &Noise) -> Vec<(Key, Instance<'a>)> {
    let counting: HashMap<_, &Test> = last_attempts(&logs.tests).into_iter().map(|test| (test.test, test)).collect();
    let mut pieces: BTreeMap<_, _> = counting.keys().map(|test| ((Some(*test), None), logs.emptied())).collect();
    let mut piece_by_step = HashMap::new();
    let (blank, Logs { steps, exchanges, messages, .. }) = (logs.emptied(), &logs);
    for step in steps.iter().filter(|step| step.test.is_none_or(|test| counting.contains_key(&test))) {
        let hook = step.hook.as_deref().or(step.test.is_none().then_some(OUTSIDE));
        let piece = (step.test, hook.map(|hook| (hook, step.tab)));
        pieces.entry(piece).or_insert_with(|| blank.clone()).steps.push(step.clone());
        piece_by_step.insert(step.step, piece);
    }
    let piece_of = |step: Option<u32>, test: Option<u32>| {
        step.map(|step| piece_by_step.get(&step).copied().filter(|piece| piece.0 == test).unwrap_or((test, None)))
    };
    for exchange in exchanges {
        let piece = piece_of(exchange.step, exchange.test).and_then(|piece| pieces.get_mut(&piece));
        piece.into_iter().for_each(|piece| piece.exchanges.push(exchange.clone()));
    }
    for message in messages {
        let piece =
            piece_of(message.step, message.test).or((message.kind == MessageKind::Gap).then_some((message.test, None)));
        piece
            .and_then(|piece| pieces.get_mut(&piece))
            .into_iter()
            .for_each(|piece| piece.messages.push(message.clone()));
    }
    let instance = |((test, hook), mut piece): (Piece, Logs<'a>)| {
        let test = test.and_then(|test| counting.get(&test).copied());
        drop_leading_changes(&mut piece.steps);
        let (run, name) = (logs.run.manifest.id.clone(), test.map(|test| test.name.clone()).unwrap_or_default());
        let Some((hook, _)) = hook else {
            let side = TestSide { run, attempt: test?.attempt, outcome: test?.outcome };
            return Some((Key { actions_of_hook: None, name }, (side, piece)));
        };
        let actions = piece.steps.iter().filter(|step| step.action != "change");
        let actions: Vec<_> = actions.map(|step| format!("{} {}", step.action, page_of(&step.url, noise))).collect();
        let side = TestSide {
            run,
            attempt: 1,
            outcome: test.map(|it| it.outcome).filter(|it| it.is_failure()).unwrap_or(Outcome::Passed),
        };
        let name = TestName { title: hook.into(), file: None, ..name };
        (!actions.is_empty()).then_some((Key { actions_of_hook: Some(actions), name }, (side, piece)))
    };
    pieces.into_iter().filter_map(instance).collect()
}

/// What a shared tab did before a test's first action there shows again after it.
fn drop_leading_changes(steps: &mut Vec<Step>) {
    let mut awaited: BTreeSet<_> = steps.iter().filter(|step| step.action != "change").map(|step| step.tab).collect();
    steps.retain(|step| {
        let is_change = step.action == "change";
        awaited.retain(|tab| is_change || *tab != step.tab);
        !awaited.contains(&step.tab)
    });
}

/// An address without its origin, its query and its noise.
pub(super) fn page_of(address: &str, noise: &Noise) -> String {
    let Some(url) = url::Url::parse(address).ok().filter(url::Url::has_host) else {
        return address.chars().take(40).collect();
    };
    let route = url.fragment().filter(|fragment| fragment.starts_with(['/', '!'])).and_then(|it| it.split('?').next());
    noise.scan([url.path()].into_iter().chain(route).collect::<Vec<_>>().join("#"), Place::Hidden).masked()
}

/// Whether two of the runs have no test in common, as when a runner does not say that it is sharding.
fn are_shards(olds: &[Logs]) -> bool {
    let names = |logs: &Logs| logs.tests.iter().map(|test| test.name.clone()).collect::<BTreeSet<_>>();
    olds.split_first().is_some_and(|(first, rest)| rest.iter().any(|other| names(first).is_disjoint(&names(other))))
}

/// Their tests would pass for new ones.
fn missing_shards(olds: &[Logs]) -> Vec<String> {
    let shards: Option<BTreeSet<_>> = olds.iter().map(|old| old.tests.first()?.shard.as_deref()).collect();
    let Some(shards) = shards.filter(|_| olds.iter().all(|old| old.run.commit_shown().is_some())) else {
        return Vec::new();
    };
    let total = shards.first().and_then(|shard| shard.split_once('/')?.1.parse().ok()).unwrap_or(0_u8);
    let missing: Vec<_> =
        (1..=total).map(|number| format!("{number}/{total}")).filter(|it| !shards.contains(it.as_str())).collect();
    Vec::from_iter(
        (!missing.is_empty())
            .then(|| format!("the baseline lacks shard {}, whose tests count as new", missing.join(" and "))),
    )
}
