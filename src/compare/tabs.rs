//! Groups a run's steps by tab and by action, and aligns them with those of another run.
//!
//! Only what a client did is aligned. A `change` step becomes a state of the action before it, and a script that
//! changed the page is listed under that action.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use super::align::{self, Pair, Unordered, hash};
use super::changes::StepSide;
use super::logs::Logs;
use super::noise::{Noise, Place, Value};
use crate::model::run::{Step, StepAction};

/// How many of two labels' first words are compared to see how alike they are.
const MAX_COMPARED_WORDS: usize = 8;

/// A step that the client took, with what the page did until the next such step.
pub(super) struct Action {
    /// It has absorbed the `change` steps that followed it, and its `ended` is always set.
    pub(super) step: Step,
    /// The scripts that changed the page between this action and the next.
    pub(super) scripts: Vec<Action>,
    pub(super) label: Value,
    pub(super) url: Value,
    /// A hash of the kind of action, the label and the address, without noise.
    shape: u64,
}

pub(super) type Tab = Vec<Action>;

/// Each old tab with its new counterpart. A tab that has none is paired with an empty one.
pub(super) fn paired(logs: &[Logs; 2], noise: &Noise) -> Vec<[Tab; 2]> {
    let [old, new] = logs.each_ref().map(|logs| tabs(logs, noise));
    let mut tabs = Unordered::new(old, new);
    // Parallel workers open their tabs in any order, so the tabs with the longest common prefix of actions are paired
    // first.
    for length in [usize::MAX, 8, 4, 3, 2, 1, 0] {
        let beginning = |tab: &Tab| tab.iter().take(length).fold(0, |sum, action| hash((sum, action.shape)));
        tabs.pair_by(beginning, |_, _| true);
    }
    let mut pairs = tabs.pairs;
    pairs.extend(tabs.old.into_iter().map(|old| [old, Tab::new()]));
    pairs.extend(tabs.new.into_iter().map(|new| [Tab::new(), new]));
    pairs
}

/// Lines up the actions of two tabs.
pub(super) fn aligned(old: &[Action], new: &[Action], deadline: Instant) -> Vec<Pair> {
    let [old_shapes, new_shapes] = [old, new].map(|tab| Vec::from_iter(tab.iter().map(|action| action.shape)));
    let mut pairs = align::in_order(&old_shapes, &new_shapes, deadline, |a, b| likeness(&old[a], &new[b]));
    pair_by_shared_page(&mut pairs, old, new);
    pairs
}

impl Action {
    fn of(step: &Step, noise: &Noise) -> Self {
        let has_visible_text = step.label.contains('"') || step.action == StepAction::Mark;
        // A sortable list moves the dragged element under the pointer sooner or later, so what it was dropped on varies.
        let label = match step.label.split_once(" to ") {
            Some((dragged, _)) if step.action == StepAction::Drag && !noise.options.raw => dragged,
            _ => &step.label,
        };
        let label = noise.scan(label, if has_visible_text { Place::Shown } else { Place::Hidden });
        let url = noise.scan(&step.url, Place::Hidden);
        Self {
            step: step.clone(),
            scripts: Vec::new(),
            shape: hash((&step.action, label.shape(), url.shape())),
            label,
            url,
        }
    }

    /// Describes this action, with the capture of its last state.
    pub(super) fn side(&self) -> StepSide {
        StepSide::new(&self.step, self.step.after.as_ref())
    }

    /// The action's step, with the states that followed its last script in place of its own.
    pub(super) fn with_its_scripts(&self) -> Step {
        let last = self.scripts.last().unwrap_or(self);
        Step {
            step: self.step.step,
            action: self.step.action,
            label: self.step.label.clone(),
            ..last.step.clone()
        }
    }

    /// The step of this action's last script, or else its own.
    fn latest_step(&mut self) -> &mut Step {
        match self.scripts.last_mut() {
            Some(script) => &mut script.step,
            None => &mut self.step,
        }
    }
}

fn tabs(logs: &Logs, noise: &Noise) -> Vec<Tab> {
    let is_raw = noise.options.raw;
    let mut tabs = BTreeMap::<u32, Tab>::new();
    for step in logs.steps.iter().filter(|step| is_raw || !is_inspection(step)) {
        let tab = tabs.entry(step.tab).or_default();
        let Some(previous) = tab.last_mut().filter(|_| !is_raw) else {
            tab.push(Action::of(step, noise));
            continue;
        };
        if step.action == StepAction::Change {
            previous.latest_step().absorb(step);
            continue;
        }
        previous.latest_step().ended = Some(step.t);
        // A page cannot be captured while it shows a dialog, so the step before ends in the dialog's own state.
        if step.action == StepAction::Dialog {
            previous.latest_step().outlines.passed.extend(&step.outlines.passed);
        }
        if step.action == StepAction::Evaluate {
            previous.scripts.push(Action::of(step, noise));
        } else {
            tab.push(Action::of(step, noise));
        }
    }
    for last in tabs.values_mut().filter_map(|tab| tab.last_mut()) {
        last.latest_step().ended.get_or_insert(logs.period.end.unsigned_abs());
    }
    tabs.into_values().collect()
}

/// Whether the step leaves the page as it is. An agent takes such steps to find a bug but not after the fix, so they are
/// not compared.
fn is_inspection(step: &Step) -> bool {
    matches!(step.action, StepAction::Inspect | StepAction::Check | StepAction::Route)
        || (step.action == StepAction::Evaluate && step.before == step.after && step.states.is_empty())
}

/// Scores how similar two actions are, for alignment. Different kinds of action score 0, which forbids the pair. An
/// equal label outweighs any number of shared words.
fn likeness(old: &Action, new: &Action) -> u32 {
    if old.step.action != new.step.action {
        return 0;
    }
    let words = old
        .label
        .text
        .split(' ')
        .zip(new.label.text.split(' '))
        .take(MAX_COMPARED_WORDS);
    let shared_words = words.filter(|(was, now)| was == now).count() as u32;
    let has_same_label = old.label.shape() == new.label.shape();
    let has_same_url = old.url.shape() == new.url.shape();
    1 + shared_words + 16 * u32::from(has_same_label) + u32::from(has_same_url)
}

/// If both runs reached a page through different, unpaired actions, pairs the last such action of each, so that the
/// page is still compared.
fn pair_by_shared_page(pairs: &mut Vec<Pair>, old: &[Action], new: &[Action]) {
    let unpaired = || pairs.iter().filter(|pair| pair.matched().is_none());
    let old_visits = last_visits(old, &unpaired().filter_map(|pair| pair.old).collect());
    let new_visits = last_visits(new, &unpaired().filter_map(|pair| pair.new).collect());
    let mut visits = Unordered::new(old_visits, new_visits);
    visits.pair_by(|visit| visit.page, |_, _| true);

    let old_by_new: BTreeMap<_, _> = visits
        .pairs
        .into_iter()
        .map(|[old, new]| (new.action, old.action))
        .collect();
    let newly_paired: BTreeSet<_> = old_by_new.values().collect();
    pairs.retain(|pair| pair.old.is_none_or(|old| !newly_paired.contains(&old)));
    for pair in pairs {
        if let Some(&old) = pair.new.and_then(|new| old_by_new.get(&new)) {
            pair.old = Some(old);
        }
    }
}

/// An action, and the page that it was taken on.
struct Visit {
    /// An index into the tab.
    action: usize,
    /// The shape of the page's address.
    page: u64,
}

/// The last action of each series of unpaired actions on one page.
fn last_visits(tab: &[Action], unpaired: &BTreeSet<usize>) -> Vec<Visit> {
    let mut visits = Vec::new();
    for &action in unpaired {
        let page = tab[action].url.shape();
        let series_goes_on = unpaired.contains(&(action + 1)) && tab[action + 1].url.shape() == page;
        if !series_goes_on {
            visits.push(Visit { action, page });
        }
    }
    visits
}
