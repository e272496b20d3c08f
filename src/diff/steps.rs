//! Pairs the tabs of two runs, and then the steps of each pair of tabs.
//!
//! Whether a late change gets a `change` step of its own depends on timing, so such a step is not
//! paired: it is a later state of the action before it.

use std::collections::BTreeMap;

use anyhow::Result;

use super::align::{self, Unordered, hash};
use super::comparison::{State, StepPair, StepSide};
use super::logs::Logs;
use super::noise::{Noise, Place, Value};
use super::states::{self, Carried, Compared};
use super::work::Work;
use crate::run::Step;

/// How much longer than the other run needed a page must have waited, for a late change to be missed for good.
const AMPLE_WAIT_MS: u64 = 1000;
const MAX_STEPS_TO_CATCH_UP: usize = 3;

struct Action<'a> {
    step: &'a Step,
    /// The last `change` step before the tab's next action.
    late: Option<&'a Step>,
    /// When the tab's next action came, or the run ended.
    until: u64,
    label: Value,
    url: Value,
    key: u64,
}

type Tab<'a> = Vec<Action<'a>>;

pub(super) fn compare(work: &mut Work, records: &[Logs; 2]) -> Result<Vec<StepPair>> {
    let [old, new] = records.each_ref().map(|record| tabs(record, &work.differ.noise));
    let mut tabs = Unordered::new(old, new);
    // Parallel workers open their tabs in any order, so the longest common opening decides.
    for length in [usize::MAX, 8, 4, 3, 2, 1, 0] {
        tabs.pair_by(|tab| tab.iter().take(length).fold(0, |sum, action| hash((sum, action.key))), |_, _| true);
    }
    let unpaired =
        tabs.old.into_iter().map(|old| (old, Tab::new())).chain(tabs.new.into_iter().map(|new| (Tab::new(), new)));
    let mut placed = Vec::new();
    for (old, new) in tabs.pairs.into_iter().chain(unpaired) {
        let mut place = new.first().or(old.first()).map_or(0, |action| action.step.step);
        for pair in compare_tab(work, &old, &new)? {
            place = pair.b.as_ref().map_or(place, |side| side.step);
            placed.push((place, pair));
        }
    }
    placed.sort_by_key(|(place, _)| *place);
    Ok(placed.into_iter().map(|(_, pair)| pair).collect())
}

fn tabs<'a>(record: &'a Logs, noise: &Noise) -> Vec<Tab<'a>> {
    let mut tabs = BTreeMap::<u32, Tab>::new();
    // A diagnostic only looks, and an agent needs it before a fix but not after.
    for step in record.steps.iter().filter(|step| step.action != "inspect" || noise.options.raw) {
        let tab = tabs.entry(step.tab).or_default();
        match tab.last_mut() {
            Some(last) if step.action == "change" && !noise.options.raw => {
                last.late = Some(step);
                continue;
            }
            Some(last) => last.until = step.t,
            None => {}
        }
        let place = if step.label.contains('"') || step.action == "mark" { Place::Shown } else { Place::Hidden };
        let (label, url) = (noise.scan(&step.label, place), noise.scan(&step.url, Place::Hidden));
        let key = hash((&step.action, label.shape(), url.shape()));
        tab.push(Action { step, late: None, until: record.period.end.unsigned_abs(), label, url, key });
    }
    tabs.into_values().collect()
}

fn compare_tab(work: &mut Work, old: &[Action], new: &[Action]) -> Result<Vec<StepPair>> {
    let keys = |tab: &[Action]| tab.iter().map(|action| action.key).collect::<Vec<_>>();
    let aligned = align::in_order(&keys(old), &keys(new), work.differ.deadline(), |a, b| fingerprint(&old[a], &new[b]));
    let (mut pairs, mut carried, mut last_urls) = (Vec::new(), Carried::default(), None);
    for (place, &(a, b)) in aligned.iter().enumerate() {
        let (a, b) = match (a.map(|a| &old[a]), b.map(|b| &new[b])) {
            (Some(a), Some(b)) => (a, b),
            (a, b) => {
                let state = if a.is_some() { State::Removed } else { State::Added };
                let [a, b] = [a, b].map(|action| action.map(|action| action.side(action.step)));
                pairs.push(StepPair { state, a, b, ..StepPair::default() });
                continue;
            }
        };
        let later = aligned[place + 1..].iter().map_while(|(a, b)| Some([&old[(*a)?], &new[(*b)?]]));
        let later: Vec<_> = later.take(MAX_STEPS_TO_CATCH_UP).collect();
        let mut compared = compare_action(work, [a, b], &later, &mut carried)?;
        let mut details = Vec::from_iter(work.differ.text("label", &a.label, &b.label));
        if last_urls.replace((&a.url.text, &b.url.text)) != Some((&a.url.text, &b.url.text)) {
            let [was, now] = [a, b].map(|action| work.differ.noise.scan(&action.last().url, Place::Hidden));
            // The address may have changed late in one run, like the page.
            let is_alike = |(was, now)| work.differ.noise.alike(was, now);
            let (was, now) =
                [(&a.url, &b.url), (&was, &now)].into_iter().find(|urls| is_alike(*urls)).unwrap_or((&was, &now));
            details.extend(work.differ.text("url", was, now));
        }
        if let Some(first) = compared.first_mut().filter(|_| !details.is_empty()) {
            (first.state, first.details) = (State::Changed, details);
        }
        pairs.append(&mut compared);
    }
    Ok(pairs)
}

/// One pair for the action, and a second if both runs have a late change.
fn compare_action(
    work: &mut Work,
    [a, b]: [&Action; 2],
    later: &[[&Action; 2]],
    carried: &mut Carried,
) -> Result<Vec<StepPair>> {
    let at = |work: &mut Work, old: &Step, new: &Step, carried: &Carried| {
        states::compare(work, [a.side(old), b.side(new)], new.viewport, carried)
    };
    let early = at(work, a.step, b.step, carried)?;
    if !work.differ.noise.options.raw && !early.is_same() && catches_up(work, [a, b], &early, later, carried)? {
        let step = b.step.step;
        work.warnings.push(format!("step {step} had not settled, and differed only until the page caught up"));
        return Ok(vec![early.pass_over()]);
    }
    let (old, new) = match (a.late, b.late) {
        (None, None) => return Ok(vec![early.accept(work, carried)?]),
        (Some(old), Some(new)) => (old, new),
        _ => {
            let late = at(work, a.last(), b.last(), carried)?;
            let was_missed = !late.is_same() && (a.outwaited(b) || b.outwaited(a));
            let size = |compared: &Compared| (!compared.is_same(), compared.pair.dom.count());
            let chosen = if was_missed || size(&late) <= size(&early) { late } else { early };
            if chosen.is_same() {
                work.differ.noise.count("late change", (a.step.step, b.step.step));
            }
            return Ok(vec![chosen.accept(work, carried)?]);
        }
    };
    let was_caught_midway = !early.is_same()
        && (a.step.unsettled.is_some()
            || b.step.unsettled.is_some()
            || at(work, a.step, new, carried)?.is_same()
            || at(work, old, b.step, carried)?.is_same());
    let first = if was_caught_midway {
        work.differ.noise.count("late change", (a.step.step, b.step.step));
        early.pass_over()
    } else {
        early.accept(work, carried)?
    };
    let sides = [old, new].map(|step| StepSide::new(step, step.after.as_ref()));
    Ok(vec![first, states::compare(work, sides, new.viewport, carried)?.accept(work, carried)?])
}

/// A client that hurries on can leave a page half loaded, or in mid-animation. The steps that follow on that
/// page show whether that was all. Where both runs were waiting for the same thing, words must still agree.
fn catches_up<'a, 'b>(
    work: &mut Work,
    mut pair: [&'a Action<'b>; 2],
    found: &Compared,
    later: &[[&'a Action<'b>; 2]],
    carried: &Carried,
) -> Result<bool> {
    let mut has_substance = found.has_substance;
    for &[a, b] in later {
        let [was, now] = pair.map(Action::awaited);
        let may_be_timing = was != now || was.is_some() && !has_substance;
        if !may_be_timing || pair.iter().zip([a, b]).any(|(it, next)| it.late.is_some() || it.page() != next.page()) {
            break;
        }
        let next = states::compare(work, [a.side(a.step), b.side(b.step)], b.step.viewport, carried)?;
        if next.is_same() {
            return Ok(true);
        }
        (pair, has_substance) = ([a, b], next.has_substance);
    }
    Ok(false)
}

impl Action<'_> {
    fn last(&self) -> &Step {
        self.late.unwrap_or(self.step)
    }

    fn page(&self) -> Option<&str> {
        self.step.url.split('#').next()
    }

    /// What the page was waiting for at its capture. Of a request, the last part, which has no port.
    fn awaited(&self) -> Option<&str> {
        self.step.unsettled.as_deref()?.rsplit('/').next()
    }

    /// This action, with the state that `moment` ended in.
    fn side(&self, moment: &Step) -> StepSide {
        StepSide::new(self.step, moment.after.as_ref())
    }

    /// Whether this page stayed as it was for well over the time that the other took to change.
    fn outwaited(&self, other: &Self) -> bool {
        let waited = self.until.saturating_sub(self.step.t).saturating_sub(AMPLE_WAIT_MS);
        other.late.is_some_and(|late| waited > late.t.saturating_sub(other.step.t))
    }
}

/// 0 for different kinds of action.
fn fingerprint(old: &Action, new: &Action) -> u32 {
    if old.step.action != new.step.action {
        return 0;
    }
    let words = || old.label.text.split(' ').zip(new.label.text.split(' ')).take(8);
    let shared_words = words().filter(|(was, now)| was == now).count() as u32;
    1 + shared_words
        + 16 * u32::from(old.label.shape() == new.label.shape())
        + u32::from(old.url.shape() == new.url.shape())
}
