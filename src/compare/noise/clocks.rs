//! Works out how far apart the clocks of two runs were, and which of the pages' dates *moved* with them, meaning that
//! they differ only because the clocks do. A *handled* date is one that a page's script created, read or formatted.
//!
//! A time is in milliseconds since 1970, and a local time has its zone's offset added. A day is a count of days since
//! 1970. An array of two has the old run's item first and the new run's second.

use std::collections::{BTreeSet, HashSet};
use std::ops::RangeInclusive;

use time::{Date, Month};

use super::times::{DAY, END_OF_TIME, MINUTE, Period, SECOND, date_of};
use crate::model::run::{HandledDate, Step};
use crate::store::run::StepClock;

/// A page may have read the time that it displays up to this many milliseconds before or after a capture.
const SLACK: i64 = 1500;
/// Each date of one run is compared with each of the other, so only this many of a run's dates are used.
const MAX_HANDLED_DATES: usize = 2000;
/// A date that is more than this many days from its run's clock is treated as real content.
pub(super) const REACH_DAYS: i64 = 400;
/// The offsets from UTC of two runs that are both in UTC.
const UTC: [i64; 2] = [0, 0];

/// For each run, a range of times that its clock passed through.
pub(super) type Spans = [RangeInclusive<i64>; 2];

/// What one run's record says about its clocks.
pub(super) struct RunClocks<'a> {
    pub(super) period: Period,
    /// How far the time zone of the machine that recorded the run is ahead of UTC.
    pub(super) machine_offset_minutes: i16,
    /// The time at which the pages' clock started, if it was frozen.
    pub(super) frozen_at: Option<i64>,
    /// Provides the time on the pages' clock after each step.
    pub(super) step_clock: StepClock,
    pub(super) steps: &'a [Step],
}

/// The clocks of two runs, side by side.
#[derive(Default)]
pub(super) struct Clocks {
    /// Every pair of local times that a page or a server could have shown for the same event in the two runs.
    pub(super) moments: Vec<Moment>,
    /// The range of each run's page clock, from its first reading to its last.
    pub(super) pages: Option<Spans>,
    /// The real time during each run.
    real: Option<Spans>,
    /// How far each run's pages were ahead of UTC.
    page_offsets: [i64; 2],
    /// For each date that moved with the clock, the text that the browser formatted it as in each run.
    pub(super) formatted_texts: HashSet<[String; 2]>,
    /// The dates that the pages handled in both runs, unchanged. Their age grows with the clock.
    pub(super) fixed_dates: Vec<i64>,
}

/// The time when something happened in each run, as clocks in one time zone showed it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Moment {
    /// The spans are in local time.
    pub(super) spans: Spans,
    pub(super) kind: MomentKind,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum MomentKind {
    /// The pages' clock during one step.
    Step,
    /// The real time during the whole run, which is what a server reads.
    Run,
    /// A date that the page handled in each run, and that moved as the clock did.
    Handled,
}

impl Clocks {
    /// `readings` has the times on both page clocks at each step that both runs took.
    pub(super) fn between(runs: &[RunClocks<'_>; 2], readings: &[[i64; 2]]) -> Self {
        let real = runs
            .each_ref()
            .map(|run| run.period.start - SLACK..=run.period.end + SLACK);
        let page_offsets = runs.each_ref().map(RunClocks::page_offset);
        let machine_offsets = runs
            .each_ref()
            .map(|run| i64::from(run.machine_offset_minutes) * MINUTE);

        let mut moments = Vec::new();
        for offsets in BTreeSet::from([UTC, page_offsets, machine_offsets]) {
            let spans = in_zones(&real, offsets);
            moments.push(Moment {
                spans,
                kind: MomentKind::Run,
            });
        }
        for offsets in BTreeSet::from([UTC, page_offsets]) {
            for (position, reading) in readings.iter().enumerate() {
                let previous = readings[position.saturating_sub(1)];
                let step = [0, 1].map(|run| runs[run].readable_span(previous[run].min(reading[run]), reading[run]));
                let spans = in_zones(&step, offsets);
                moments.push(Moment {
                    spans,
                    kind: MomentKind::Step,
                });
            }
        }

        let mut clocks = Self {
            moments,
            pages: page_spans(runs, readings),
            real: Some(real),
            page_offsets,
            ..Self::default()
        };
        clocks.pair_handled_dates(runs.each_ref().map(|run| handled_dates(run.steps)));
        let mut seen = HashSet::new();
        clocks.moments.retain(|moment| seen.insert(moment.clone()));
        clocks
    }

    /// Whether the difference between the clocks explains the difference between two instants, one from each run.
    pub(super) fn have_moved(&self, [was, now]: [i64; 2]) -> bool {
        let reach = (REACH_DAYS * DAY).unsigned_abs();
        let is_near_a_clock = self
            .page_and_real_spans()
            .any(|[old, _]| was.abs_diff(*old.start()) < reach);
        if !is_near_a_clock {
            return false;
        }
        // A time that is exactly on the minute was probably chosen by someone, rather than read from a clock.
        let is_read_off_a_clock = was % MINUTE != 0 || now % MINUTE != 0;
        if is_read_off_a_clock && self.have_pages_moved_by(now - was) {
            return true;
        }
        let mut zones = [UTC, self.page_offsets].into_iter();
        zones.any(|offsets| self.have_days_moved([was + offsets[0], now + offsets[1]], offsets))
    }

    /// Whether the page clocks are far enough apart for an age that is shown in `unit` to differ.
    ///
    /// Even an age in hours can change within a second, if it is about to roll over. With equal clocks it cannot.
    pub(super) fn could_have_aged(&self, unit: u64) -> bool {
        let Some([old, new]) = &self.pages else {
            return false;
        };
        old.end().abs_diff(*new.end()) > unit.min(SECOND.unsigned_abs())
    }

    fn page_and_real_spans(&self) -> impl Iterator<Item = &Spans> {
        self.pages.iter().chain(&self.real)
    }

    /// Whether some reading of the new run's page clock is `difference` after some reading of the old run's.
    fn have_pages_moved_by(&self, difference: i64) -> bool {
        let Some([old, new]) = &self.pages else {
            return false;
        };
        (new.start() - old.end()..=new.end() - old.start()).contains(&difference)
    }

    /// Whether two local times have the same time of day, on days that are derived from each run's current date. Such
    /// days are equally far from it, or are the first or last day of its week, month or year.
    fn have_days_moved(&self, [was, now]: [i64; 2], offsets: [i64; 2]) -> bool {
        if was == now || (now - was) % DAY != 0 {
            return false;
        }
        let days = [was.div_euclid(DAY), now.div_euclid(DAY)];
        let mut all_todays = self
            .page_and_real_spans()
            .flat_map(|spans| pairs_of_days(&in_zones(spans, offsets)));
        all_todays.any(|todays| {
            let have_moved_alike = days[1] - days[0] == todays[1] - todays[0];
            have_moved_alike || bounds_of_periods(todays).contains(&days)
        })
    }

    /// Pairs each handled date of the old run with those of the new run that differ from it only as the clocks do.
    fn pair_handled_dates(&mut self, dates: [Vec<&HandledDate>; 2]) {
        let times: [BTreeSet<i64>; 2] = dates.each_ref().map(|dates| dates.iter().map(|date| date.at).collect());
        self.fixed_dates = times[0].intersection(&times[1]).copied().collect();
        let [old_dates, new_dates] = dates;
        for old in &old_dates {
            for new in &new_dates {
                if self.has_handled_date_moved(old, new, &times) {
                    self.note_moved_date(old, new);
                }
            }
        }
    }

    /// `handled_times` has the times of all the dates that each run's pages handled.
    fn has_handled_date_moved(&self, old: &HandledDate, new: &HandledDate, handled_times: &[BTreeSet<i64>; 2]) -> bool {
        // A date has a unit if it was formatted as an age, such as "3 days ago".
        if let (Some(old_unit), Some(new_unit)) = (old.unit, new.unit) {
            // Each age is rounded to its own unit.
            let is_same_date = old.at.abs_diff(new.at) < old_unit.max(new_unit);
            return is_same_date && self.could_have_aged(old_unit.min(new_unit));
        }
        if old.unit.is_some() || new.unit.is_some() || old.at == new.at {
            return false;
        }

        // Daylight saving time may have begun between the runs, or between today and that date.
        let zone_shift = self.page_offsets[1] - self.page_offsets[0];
        let local_movement = local_time(new) - local_time(old) - zone_shift;
        if self.have_pages_moved_by(new.at - old.at) || self.have_pages_moved_by(local_movement) {
            let [old_times, new_times] = handled_times;
            let is_either_fixed = new_times.contains(&old.at) || old_times.contains(&new.at);
            if !is_either_fixed {
                return true;
            }
        }
        self.have_days_moved([local_time(old), local_time(new)], self.page_offsets)
            || self.have_days_moved([old.at, new.at], UTC)
    }

    fn note_moved_date(&mut self, old: &HandledDate, new: &HandledDate) {
        if let (Some(was), Some(now)) = (&old.text, &new.text)
            && was != now
            && old.format == new.format
        {
            self.formatted_texts.insert([was.clone(), now.clone()]);
        }
        if old.unit.is_none() && self.moments.len() < MAX_HANDLED_DATES {
            for times in [[local_time(old), local_time(new)], [old.at, new.at]] {
                let spans = times.map(second_around);
                self.moments.push(Moment {
                    spans,
                    kind: MomentKind::Handled,
                });
            }
        }
    }
}

impl RunClocks<'_> {
    /// Returns how far the run's pages were ahead of UTC.
    fn page_offset(&self) -> i64 {
        let mut offsets = self
            .steps
            .iter()
            .map(|step| i64::from(step.derived.utc_offset) * MINUTE);
        offsets.find(|offset| *offset != 0).unwrap_or_default()
    }

    /// Returns the times that a page may have read for the captures between two readings of its clock.
    fn readable_span(&self, first_reading: i64, last_reading: i64) -> RangeInclusive<i64> {
        let mut earliest = first_reading - SLACK;
        // A clock that started at midnight never showed the day before.
        if let Some(start) = self.frozen_at
            && start <= first_reading
        {
            earliest = earliest.max(start);
        }
        earliest..=last_reading + SLACK
    }
}

/// Returns the pairs of days that can correspond to each other, given the range of local times of each run.
///
/// If both runs crossed the same midnight, they are assumed to have crossed it at the same step. Otherwise a date that
/// is off by one day would go unnoticed.
pub(super) fn pairs_of_days(spans: &Spans) -> Vec<[i64; 2]> {
    // A run does not last for days, but a damaged file may say so.
    const MAX_DAYS: usize = 2;
    let [old_days, new_days] = spans
        .each_ref()
        .map(|span| span.start().div_euclid(DAY)..=span.end().div_euclid(DAY));
    if old_days == new_days {
        return old_days.take(MAX_DAYS).map(|day| [day, day]).collect();
    }
    let mut pairs = Vec::new();
    for old in old_days.take(MAX_DAYS) {
        for new in new_days.clone().take(MAX_DAYS) {
            pairs.push([old, new]);
        }
    }
    pairs
}

/// Returns the first and the last day of each run's week, month and year, and of the months and years next to those.
pub(super) fn bounds_of_periods(todays: [i64; 2]) -> Vec<[i64; 2]> {
    // 1970 began on a Thursday, and a week begins on a Sunday or on a Monday.
    const DAYS_FROM_WEEK_START_TO_THURSDAY: [i64; 2] = [4, 3];
    let mut bounds = Vec::new();
    for offset in DAYS_FROM_WEEK_START_TO_THURSDAY {
        let week_starts = todays.map(|today| today - (today + offset).rem_euclid(7));
        bounds.push(week_starts);
        bounds.push(week_starts.map(|start| start + 6));
    }
    for months_in_period in [1, 12] {
        for periods_ahead in -1..=2 {
            let firsts = todays.map(|today| first_day_of_period(today, months_in_period, periods_ahead));
            if let [Some(old), Some(new)] = firsts {
                bounds.push([old, new]);
                bounds.push([old - 1, new - 1]);
            }
        }
    }
    bounds
}

/// Returns the first day of the month or year that is `periods_ahead` after the one with `today` in it.
fn first_day_of_period(today: i64, months_in_period: i32, periods_ahead: i32) -> Option<i64> {
    let date = date_of(today)?;
    // Months are counted from the start of year 0.
    let this_month = date.year() * 12 + i32::from(u8::from(date.month())) - 1;
    let first_month = (this_month.div_euclid(months_in_period) + periods_ahead) * months_in_period;
    let month = Month::January.nth_next(first_month.rem_euclid(12) as u8);
    let first_day = Date::from_calendar_date(first_month.div_euclid(12), month, 1).ok()?;
    Some(today + (first_day - date).whole_days())
}

/// Returns the stretch that each run's page clock covered, or `None` if there are no readings.
fn page_spans(runs: &[RunClocks<'_>; 2], readings: &[[i64; 2]]) -> Option<Spans> {
    let span_of = |run: usize| {
        let times = readings.iter().map(|reading| reading[run]);
        Some(runs[run].readable_span(times.clone().min()?, times.max()?))
    };
    Some([span_of(0)?, span_of(1)?])
}

/// Turns each run's span into local time.
fn in_zones(spans: &Spans, offsets: [i64; 2]) -> Spans {
    [0, 1].map(|run| spans[run].start() + offsets[run]..=spans[run].end() + offsets[run])
}

/// Returns the whole second that has `time` in it.
fn second_around(time: i64) -> RangeInclusive<i64> {
    let start = time.div_euclid(SECOND) * SECOND;
    start..=start + SECOND - 1
}

fn local_time(date: &HandledDate) -> i64 {
    date.at + i64::from(date.utc_offset) * MINUTE
}

/// Returns the distinct dates that a run's pages handled. If there are too many, the formatted ones are kept first.
fn handled_dates(steps: &[Step]) -> Vec<&HandledDate> {
    let mut seen = HashSet::new();
    let mut dates = Vec::new();
    for date in steps.iter().flat_map(|step| &step.derived.dates) {
        if (0..END_OF_TIME).contains(&date.at) && seen.insert(date) {
            dates.push(date);
        }
    }
    dates.sort_by_key(|date| date.text.is_none());
    dates.truncate(MAX_HANDLED_DATES);
    dates
}
