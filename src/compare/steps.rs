//! Compares the steps of two runs, tab by tab: which steps each took, their labels and addresses, and their pages.

use std::collections::BTreeMap;

use anyhow::Result;

use super::caveats::Note;
use super::changes::{Change, State, StepPair};
use super::logs::Logs;
use super::noise::{Noise, Place};
use super::paths::Location;
use super::sides::{NEW, OLD};
use super::tabs::{self, Action};
use super::timing::{self, StepComparer};
use super::work::Work;
use crate::model::run::Step;

/// A script's result is looked for among this many of the other run's next states.
const MAX_SKIPPED_STATES: usize = 8;

/// What the comparison of one pair of tabs remembers from step to step.
#[derive(Default)]
struct TabComparer {
    states: StepComparer,
    /// The two addresses that were last compared.
    previous_urls: Option<[String; 2]>,
}

/// Returns every step of both runs, in the order of the new run.
pub(super) fn compare(work: &mut Work, logs: &[Logs; 2]) -> Result<Vec<StepPair>> {
    let mut numbered = Vec::new();
    for [old, new] in tabs::paired(logs, &work.differ.noise) {
        // A step that only the old run has is sorted right after the step that precedes it.
        let mut number = new.first().or(old.first()).map_or(0, |action| action.step.step);
        for pair in compare_tab(work, &old, &new)? {
            if let Some(side) = &pair.b {
                number = side.step;
            }
            numbered.push((number, pair));
        }
    }
    work.caveats.notes.extend(unshared_pages(logs, &work.differ.noise));
    numbered.sort_by_key(|(number, _)| *number);
    Ok(numbered.into_iter().map(|(_, pair)| pair).collect())
}

fn compare_tab(work: &mut Work, old: &[Action], new: &[Action]) -> Result<Vec<StepPair>> {
    let mut pairs = Vec::new();
    let mut tab = TabComparer::default();
    for pair in tabs::aligned(old, new, work.differ.deadline()) {
        let Some([a, b]) = pair.matched().map(|[a, b]| [&old[a], &new[b]]) else {
            pairs.extend(pair.old.map(|a| unpaired(&old[a], OLD)));
            pairs.extend(pair.new.map(|b| unpaired(&new[b], NEW)));
            continue;
        };
        // A script is a step only if the page changed as it ran, so one run may have more of them. What counts then
        // is where they led.
        if a.scripts.len() != b.scripts.len() {
            pairs.extend(tab.compare(work, [a, b], [&a.with_its_scripts(), &b.with_its_scripts()])?);
            pairs.extend(tab.scripts_of_one_run(work, [a, b])?);
            continue;
        }
        for (a, b) in [(a, b)].into_iter().chain(a.scripts.iter().zip(&b.scripts)) {
            pairs.extend(tab.compare(work, [a, b], [&a.step, &b.step])?);
        }
    }
    Ok(pairs)
}

/// The pair of an action that only this side took.
fn unpaired(action: &Action, side: usize) -> StepPair {
    StepPair {
        state: if side == OLD { State::Removed } else { State::Added },
        a: (side == OLD).then(|| action.side()),
        b: (side == NEW).then(|| action.side()),
        ..StepPair::default()
    }
}

impl TabComparer {
    /// Compares two actions. `steps` have the states that they led to.
    fn compare(&mut self, work: &mut Work, [a, b]: [&Action; 2], steps: [&Step; 2]) -> Result<Vec<StepPair>> {
        let mut pairs = self.states.compare(work, steps)?;
        let mut details = Vec::from_iter(work.differ.text(Location::StepLabel, &a.label, &b.label));
        details.extend(self.url_change(work, steps));
        if let Some(first) = pairs.first_mut()
            && !details.is_empty()
        {
            first.state = State::Changed;
            first.details = details;
        }
        Ok(pairs)
    }

    /// Lists the extra scripts of the action that has more, if they led to a page that the other run never showed.
    fn scripts_of_one_run(&self, work: &mut Work, actions: [&Action; 2]) -> Result<Vec<StepPair>> {
        let (side, other) = if actions[OLD].scripts.len() > actions[NEW].scripts.len() {
            (OLD, actions[NEW])
        } else {
            (NEW, actions[OLD])
        };
        let mut unmatched = Vec::new();
        // Earlier releases recorded no scripts, and a rerun repeats none.
        if other.step.outlines.last.is_empty() || work.runs.iter().any(|run| run.manifest.is_rerun()) {
            return Ok(unmatched);
        }
        let other_steps = Vec::from_iter([other].into_iter().chain(&other.scripts).map(|action| &action.step));
        let mut shown = Vec::from_iter(other_steps.iter().flat_map(|step| step.captures()));
        shown.dedup();
        let extra_count = actions[side].scripts.len() - other.scripts.len();
        for script in &actions[side].scripts {
            let mut steps = [&other.step; 2];
            steps[side] = &script.step;
            let nearest = &shown[..shown.len().min(MAX_SKIPPED_STATES)];
            let result = script.step.after.as_ref();
            if let Some(index) = self.states.find_alike(work, steps, side, result, nearest)? {
                shown.drain(..index);
                continue;
            }
            let was_passed = |outline| other_steps.iter().any(|step| step.outlines.passed.contains(outline));
            let is_in_flux = script.step.unsettled.is_some() || script.step.outlines.last.iter().any(was_passed);
            if !is_in_flux && unmatched.len() < extra_count {
                unmatched.push(unpaired(script, side));
            }
        }
        Ok(unmatched)
    }

    /// Compares the addresses at which two steps ended. A difference is reported once, however many steps are taken on
    /// that page, and not while it may be due to timing.
    fn url_change(&mut self, work: &mut Work, steps: [&Step; 2]) -> Option<Change> {
        let urls = steps.map(|step| step.url.clone());
        let [was, now] = urls.each_ref().map(|url| work.differ.noise.scan(url, Place::Hidden));
        let is_behind = |side: usize, other: usize| {
            timing::is_cut_short_while_waiting(steps[side], side) && steps[other].unsettled.is_none()
        };
        let have_closed = steps.iter().all(|step| step.closed);
        let may_be_timing = self.states.is_lagging() || is_behind(OLD, NEW) || is_behind(NEW, OLD) || have_closed;
        if self.previous_urls.as_ref() == Some(&urls) || (may_be_timing && !work.is_raw()) {
            return None;
        }
        self.previous_urls = Some(urls);
        work.differ.text(Location::StepUrl, &was, &now)
    }
}

/// Returns a note for each page that only one run visited.
fn unshared_pages([old, new]: &[Logs; 2], noise: &Noise) -> Vec<Note> {
    let old_pages = pages_by_shape(old, noise);
    let new_pages = pages_by_shape(new, noise);
    let mut notes = Vec::new();
    for (logs, own, others) in [(old, &old_pages, &new_pages), (new, &new_pages, &old_pages)] {
        for (shape, &url) in own {
            if !others.contains_key(shape) {
                notes.push(Note::PageOfOneRun {
                    run: logs.run_id().to_owned(),
                    url: url.to_owned(),
                });
            }
        }
    }
    notes
}

fn pages_by_shape<'l>(logs: &'l Logs, noise: &Noise) -> BTreeMap<u64, &'l str> {
    let urls = logs
        .steps
        .iter()
        .map(|step| step.url.as_str())
        .filter(|url| url.starts_with("http"));
    urls.map(|url| (noise.scan(url, Place::Hidden).shape(), url)).collect()
}
