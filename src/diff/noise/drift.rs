//! Tells a time that merely moved with the page's clock, which counts a client's waits, from one that changed.

use std::collections::HashMap;
use std::ops::Range;

use regex::regex;

use super::times::{HOUR, SECOND, instant, seconds_of};
use crate::run::{Manifest, Step};

const MINUTE: i64 = 60 * SECOND;
const YEAR: u64 = 366 * 24 * HOUR.unsigned_abs();
/// How far the clock may move between an action and its capture.
const SLACK: i64 = 150;
/// How many steps apart the two ends of a duration may be.
const MAX_SPANNED_STEPS: usize = 200;

/// Where the pages' clocks stood at the steps that both runs took. Empty if they always agreed.
#[derive(Default)]
pub(in crate::diff) struct Drift(Vec<[i64; 2]>);

impl Drift {
    pub(in crate::diff) fn between(runs: [(&Manifest, &[Step]); 2]) -> Self {
        let [old, new] = runs.map(|(manifest, steps)| readings(manifest, steps));
        let new: HashMap<_, _> = new.into_iter().collect();
        let both =
            old.into_iter().filter_map(|(key, [first, last])| new.get(&key).map(|it| [[first, it[0]], [last, it[1]]]));
        let mut pairs: Vec<_> = both.flatten().collect();
        pairs.dedup();
        Self(if pairs.iter().all(|[a, b]| a == b) { Vec::new() } else { pairs })
    }

    /// The durations and the times to the minute in `text`, which are noise only where clocks have drifted.
    pub(super) fn find<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> {
        let forms = regex!(r"(?-u)\b\d?\d:\d\d\b|\b\d{1,7}(?:\.\d{1,3})? ?(?:ms|s|sec|seconds?|min|minutes?)\b");
        (!self.0.is_empty()).then(|| forms.find_iter(text)).into_iter().flatten().map(|found| found.range())
    }

    /// Whether two times or durations, one from each run, differ as the clocks did.
    pub(super) fn explains(&self, texts: [&str; 2]) -> bool {
        let mut drifted = self.0.iter().filter(|[a, b]| a != b);
        if let [Some(was), Some(now)] = texts.map(instant) {
            return drifted.any(|[a, b]| was.abs_diff(*a) < YEAR && ((now - was) - (b - a)).abs() <= SECOND);
        }
        let shown = texts.map(|text| seconds_of(text).map(|it| (it, if text.len() > 5 { SECOND } else { MINUTE })));
        if let [Some((was, unit)), Some((now, _))] = shown {
            let is_read =
                |time: i64, clock: i64| (clock - time * unit + SECOND).rem_euclid(HOUR / 4) < unit + 2 * SECOND;
            let moved = |[a, b]: &[i64; 2]| ((now - was) * unit - (b - a) + unit).rem_euclid(12 * HOUR) <= 2 * unit;
            return drifted.any(|pair| moved(pair) && is_read(was, pair[0]) && is_read(now, pair[1]))
                || self.has_lasted([was, now].map(|seconds| seconds * SECOND), SECOND);
        }
        matches!(texts.map(duration), [Some((was, unit)), Some((now, _))] if self.has_lasted([was, now], unit))
    }

    /// Whether each run took its time between the same two steps.
    fn has_lasted(&self, [was, now]: [i64; 2], unit: i64) -> bool {
        let later = |at| {
            self.0[at..]
                .iter()
                .take(MAX_SPANNED_STEPS)
                .map(move |end: &[i64; 2]| [0, 1].map(|run| end[run] - self.0[at][run]))
        };
        (0..self.0.len()).flat_map(later).any(|[a, b]| {
            (b - a).signum() == (now - was).signum() && [was - a, now - b].iter().all(|off| off.abs() < unit + SLACK)
        })
    }
}

/// The clock after each action and after its late change, under a key that the other run's same action has.
fn readings(manifest: &Manifest, steps: &[Step]) -> Vec<((String, usize), [i64; 2])> {
    let (mut readings, mut seen) = (Vec::<(_, [i64; 2])>::new(), HashMap::new());
    for step in steps {
        // Before clocks were recorded, each action moved them a second.
        let counted = || {
            Some(
                manifest
                    .freeze
                    .as_ref()?
                    .clock?
                    .saturating_add(SECOND * (readings.len() as i64 + i64::from(step.action != "change"))),
            )
        };
        let Some(clock) = step.clock.or_else(counted).filter(|clock| (0..1 << 48).contains(clock)) else { continue };
        match readings.last_mut() {
            Some((_, [_, last])) if step.action == "change" => *last = clock,
            _ => {
                let words = step.label.replace(char::is_numeric, "");
                let count = *seen.entry(words.clone()).and_modify(|count| *count += 1).or_insert(0);
                readings.push(((words, count), [clock; 2]));
            }
        }
    }
    readings
}

/// In ms, with the smallest step that it can show.
fn duration(text: &str) -> Option<(i64, i64)> {
    let (number, unit) = text.split_at(text.find(|it: char| it.is_ascii_alphabetic())?);
    let unit = if unit == "ms" {
        1
    } else if unit.starts_with('s') {
        SECOND
    } else {
        MINUTE
    };
    let decimals = number.trim().split_once('.').map_or(0, |(_, decimals)| decimals.len() as u32);
    Some(((number.trim().parse::<f64>().ok()? * unit as f64) as i64, unit / 10_i64.pow(decimals)))
}
