//! Decides whether a time or a duration differs only because the pages' clocks drifted apart.
//!
//! A page's clock advances while the client (such as a Playwright test) waits, so its readings differ a little in each
//! run.

use std::collections::HashMap;
use std::ops::Range;

use regex::regex;

use super::clocks::RunClocks;
use super::times::{DAY, END_OF_TIME, HOUR, MINUTE, SECOND, parse_clock_face, parse_instant};
use crate::model::run::StepAction;

/// A time that is further than this from the page's clock did not come from it.
const MAX_DISTANCE_FROM_CLOCK: u64 = 366 * DAY.unsigned_abs();
/// The clock may move this many milliseconds between an action and its capture.
const SLACK: i64 = 150;
/// The two ends of a duration may be this many readings apart.
const MAX_SPANNED_READINGS: usize = 200;

/// How the pages' clocks ran in two runs.
#[derive(Default)]
pub(super) struct Drift {
    /// The time on the old run's clock and on the new run's, at each step that both runs took.
    readings: Vec<[i64; 2]>,
}

impl Drift {
    pub(super) fn between(runs: &[RunClocks<'_>; 2]) -> Self {
        let [old_actions, new_actions] = runs.each_ref().map(timed_actions);
        let new_by_key: HashMap<_, _> = new_actions.iter().map(|action| (&action.key, action)).collect();
        let mut readings = Vec::new();
        for old in &old_actions {
            if let Some(new) = new_by_key.get(&old.key) {
                readings.push([old.first_reading, new.first_reading]);
                readings.push([old.last_reading, new.last_reading]);
            }
        }
        readings.dedup();
        Self { readings }
    }

    pub(super) fn readings(&self) -> &[[i64; 2]] {
        &self.readings
    }

    /// Finds the durations in `text`, and the times to the minute. They can be noise only if the clocks drifted.
    pub(super) fn find(&self, text: &str) -> Vec<Range<usize>> {
        if !self.has_drifted() {
            return Vec::new();
        }
        // This matches `H:MM`, or a number with a unit, such as `250ms` or `1.5 s`.
        let forms = regex!(r"(?-u)\b\d?\d:\d\d\b|\b\d{1,7}(?:\.\d{1,3})? ?(?:ms|s|sec|seconds?|min|minutes?)\b");
        forms.find_iter(text).map(|found| found.range()).collect()
    }

    /// Whether the drift between the clocks explains two times or durations, one from each run.
    pub(super) fn explains(&self, texts: [&str; 2]) -> bool {
        if let [Some(was), Some(now)] = texts.map(parse_instant) {
            return self.unequal_readings().any(|[old_clock, new_clock]| {
                let error = (now - was) - (new_clock - old_clock);
                was.abs_diff(old_clock) < MAX_DISTANCE_FROM_CLOCK && error.abs() <= SECOND
            });
        }
        if let [Some(was), Some(now)] = texts.map(parse_clock_face) {
            // A text such as `12:34` may be a time of day to the minute, or a stopwatch to the second.
            let unit = if texts[0].len() > "00:00".len() { SECOND } else { MINUTE };
            return self.have_shown([was * unit, now * unit], unit)
                || self.have_lasted([was * SECOND, now * SECOND], SECOND);
        }
        if let [Some(was), Some(now)] = texts.map(ShownDuration::parse) {
            return self.have_lasted([was.length, now.length], was.precision);
        }
        false
    }

    /// Whether any two steps were further apart in one run than in the other.
    fn has_drifted(&self) -> bool {
        let mut neighbours = self.readings.iter().zip(self.readings.iter().skip(1));
        neighbours.any(|(earlier, later)| {
            let [old_gap, new_gap] = elapsed(*earlier, *later);
            old_gap != new_gap
        })
    }

    fn unequal_readings(&self) -> impl Iterator<Item = [i64; 2]> {
        self.readings.iter().copied().filter(|[old, new]| old != new)
    }

    /// Whether the two clocks showed these times of day at one step, in some time zone.
    fn have_shown(&self, [was, now]: [i64; 2], precision: i64) -> bool {
        // Time zones differ by multiples of 15 minutes, so only the time within the quarter of an hour can be checked.
        let shows = |clock: i64, time: i64| (clock - time + SECOND).rem_euclid(HOUR / 4) < precision + 2 * SECOND;
        self.unequal_readings().any(|[old_clock, new_clock]| {
            let error = (now - was) - (new_clock - old_clock);
            let has_moved_alike = (error + precision).rem_euclid(12 * HOUR) <= 2 * precision;
            has_moved_alike && shows(old_clock, was) && shows(new_clock, now)
        })
    }

    /// Whether there are two steps between which the old run took `was`, and the new run took `now`.
    fn have_lasted(&self, [was, now]: [i64; 2], precision: i64) -> bool {
        let tolerance = precision + SLACK;
        for (position, start) in self.readings.iter().enumerate() {
            for end in self.readings[position..].iter().take(MAX_SPANNED_READINGS) {
                let [old_length, new_length] = elapsed(*start, *end);
                let has_same_direction = (new_length - old_length).signum() == (now - was).signum();
                if has_same_direction && (was - old_length).abs() < tolerance && (now - new_length).abs() < tolerance {
                    return true;
                }
            }
        }
        false
    }
}

/// Returns how long each run took from one pair of readings to another.
fn elapsed(start: [i64; 2], end: [i64; 2]) -> [i64; 2] {
    [end[0] - start[0], end[1] - start[1]]
}

/// An action, with the readings of the page's clock that belong to it.
struct TimedAction {
    key: ActionKey,
    /// The clock just after the action.
    first_reading: i64,
    /// The clock in the last state before the next action.
    last_reading: i64,
}

/// Identifies the same action in both runs.
#[derive(PartialEq, Eq, Hash)]
struct ActionKey {
    /// The step's label without its digits, which may be noise.
    label: String,
    /// How many earlier actions have that label.
    repeat: usize,
}

fn timed_actions(run: &RunClocks<'_>) -> Vec<TimedAction> {
    let mut actions = Vec::<TimedAction>::new();
    let mut label_counts = HashMap::<String, usize>::new();
    for step in run.steps {
        let is_change = step.action == StepAction::Change;
        let actions_so_far = actions.len() as i64 + i64::from(!is_change);
        let Some(clock) = run.step_clock.after(step, actions_so_far) else {
            continue;
        };
        if !(0..END_OF_TIME).contains(&clock) {
            continue;
        }
        if is_change && let Some(action) = actions.last_mut() {
            action.last_reading = clock;
            continue;
        }
        let first_state_clock = step.states.first().and_then(|state| state.clock);
        let label = step.label.replace(char::is_numeric, "");
        let count = label_counts.entry(label.clone()).or_default();
        actions.push(TimedAction {
            key: ActionKey { label, repeat: *count },
            first_reading: first_state_clock
                .filter(|clock| (0..END_OF_TIME).contains(clock))
                .unwrap_or(clock),
            last_reading: clock,
        });
        *count += 1;
    }
    actions
}

/// A duration that a page shows, such as `1.5 s`. Both fields are in milliseconds.
struct ShownDuration {
    length: i64,
    /// The smallest difference that the text could show.
    precision: i64,
}

impl ShownDuration {
    fn parse(text: &str) -> Option<Self> {
        let unit_start = text.find(|character: char| character.is_ascii_alphabetic())?;
        let (number, unit_name) = text.split_at(unit_start);
        let number = number.trim();
        let unit = if unit_name == "ms" {
            1
        } else if unit_name.starts_with('s') {
            SECOND
        } else {
            MINUTE
        };
        let decimals = number.split_once('.').map_or(0, |(_, decimals)| decimals.len() as u32);
        Some(Self {
            length: (number.parse::<f64>().ok()? * unit as f64) as i64,
            precision: unit / 10_i64.pow(decimals),
        })
    }
}
