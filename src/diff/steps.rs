//! Pairs the tabs of two runs, and then the steps of each pair of tabs.
//!
//! Whether a late change gets a `change` step of its own depends on timing, so such a step is not
//! paired: it is a later state of the action before it.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::Result;

use super::align::{self, Pair, Unordered, hash};
use super::comparison::{Change, State, StepPair, StepSide};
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
    unshared_pages(work, records);
    placed.sort_by_key(|(place, _)| *place);
    Ok(placed.into_iter().map(|(_, pair)| pair).collect())
}

fn tabs<'a>(record: &'a Logs, noise: &Noise) -> Vec<Tab<'a>> {
    let mut tabs = BTreeMap::<u32, Tab>::new();
    // A diagnostic only looks, and an agent needs it before a fix but not after.
    let only_looks = |step: &Step| step.action == "inspect" || step.action == "evaluate" && step.before == step.after;
    for step in record.steps.iter().filter(|step| !only_looks(step) || noise.options.raw) {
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
    let mut aligned =
        align::in_order(&keys(old), &keys(new), work.differ.deadline(), |a, b| fingerprint(&old[a], &new[b]));
    meet_on_pages(&mut aligned, old, new);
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
            let size =
                |compared: &Compared| (!compared.is_same(), compared.pair.dom.count() + compared.pair.layout.count());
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

/// A difference at a capture taken midway is timing if the runs are alike again on that page by their next settled
/// capture, and the run that was behind has by then shown the words that the other had.
fn catches_up<'a, 'b>(
    work: &mut Work,
    mut pair: [&'a Action<'b>; 2],
    found: &Compared,
    later: &[[&'a Action<'b>; 2]],
    carried: &Carried,
) -> Result<bool> {
    let awaited = pair.map(Action::awaited);
    // A run that was waiting for something of its own is behind, and its words may be a placeholder's.
    let mut owed = [0, 1].map(|side| {
        if awaited[side].is_some() && awaited[0] != awaited[1] { Vec::new() } else { found.words[side].clone() }
    });
    // Settling does not wait for a script that moves an element, but the page then goes on changing.
    let is_moved = |change: &Change| matches!(change.attribute.as_deref(), Some("style" | "transform" | "d"));
    let is_animated = found.pair.dom.count() > 0
        && found.pair.dom.changes.iter().all(is_moved)
        && [&pair].into_iter().chain(later).flatten().any(|it| it.late.is_some());
    for &[a, b] in later {
        let is_midway =
            is_animated || pair.iter().any(|it| it.awaited().is_some()) && pair.iter().all(|it| it.late.is_none());
        if !is_midway || pair.iter().zip([a, b]).any(|(it, next)| it.page() != next.page()) {
            break;
        }
        for (words, (run, next)) in
            owed.iter_mut().zip([(work.runs[1], b), (work.runs[0], a)]).filter(|(words, _)| !words.is_empty())
        {
            for file in [&next.step.before, &next.step.after]
                .into_iter()
                .flatten()
                .filter_map(|capture| run.file(&capture.dom).ok())
            {
                let shown: HashSet<_> = work
                    .differ
                    .read(&String::from_utf8_lossy(&file))
                    .nodes
                    .iter()
                    .map(|node| node.line.shape)
                    .collect();
                words.retain(|word| !shown.contains(word));
            }
        }
        if states::compare(work, [a.side(a.last()), b.side(b.last())], b.step.viewport, carried)?.is_same() {
            return Ok(owed.iter().all(Vec::is_empty));
        }
        pair = [a, b];
    }
    Ok(false)
}

/// Pairs the last steps that each run took on a page, where they reached it by different actions.
fn meet_on_pages(aligned: &mut Vec<Pair>, old: &[Action], new: &[Action]) {
    let is_last_there = |tab: &[Action], at: usize, is_next_unpaired: bool| {
        !is_next_unpaired || tab.get(at + 1).is_none_or(|next| next.url.shape() != tab[at].url.shape())
    };
    let unpaired = |of: fn(&Pair) -> Option<usize>| {
        BTreeSet::from_iter(aligned.iter().filter(|(a, b)| a.is_none() || b.is_none()).filter_map(of))
    };
    let [olds, news] = [(old, unpaired(|pair| pair.0)), (new, unpaired(|pair| pair.1))].map(|(tab, unpaired)| {
        let last = unpaired.iter().copied().filter(|&at| is_last_there(tab, at, unpaired.contains(&(at + 1))));
        last.map(|at| (at, tab[at].url.shape())).collect()
    });
    let mut met = Unordered::new(olds, news);
    met.pair_by(|(_, page)| *page, |_, _| true);
    let partners: BTreeMap<_, _> = met.pairs.into_iter().map(|((a, _), (b, _))| (b, a)).collect();
    let taken: BTreeSet<_> = partners.values().collect();
    aligned.retain(|(a, b)| b.is_some() || a.is_none_or(|a| !taken.contains(&a)));
    aligned.iter_mut().for_each(|(a, b)| *a = a.or(b.and_then(|b| partners.get(&b).copied())));
}

/// A note for each page that one run alone reached.
fn unshared_pages(work: &mut Work, records: &[Logs; 2]) {
    let pages = records.each_ref().map(|record| {
        let addresses = record.steps.iter().map(|step| &step.url).filter(|url| url.starts_with("http"));
        addresses.map(|url| (work.differ.noise.scan(url, Place::Hidden).shape(), url)).collect::<BTreeMap<_, _>>()
    });
    for (side, record) in records.iter().enumerate() {
        let own = pages[side].iter().filter(|(page, _)| !pages[1 - side].contains_key(page));
        work.notes.extend(own.map(|(_, url)| format!("only {} reached {url}", record.run.manifest.id)));
    }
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
        other.late.is_some_and(|late| waited > late.changed_at.unwrap_or(late.t).saturating_sub(other.step.t))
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
