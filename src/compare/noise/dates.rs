//! Decides whether a written date or time differs only because the runs were recorded at different times. Such a date
//! has *moved* with the clocks, and is noise.
//!
//! Two texts are aligned part by part. They have moved if there is a pair of days, as far apart as the two runs'
//! current dates, such that each pair of parts is the year, month, day or weekday of those days.
//!
//! A day is a count of days since 1970. An array of two has the old run's item first and the new run's second.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::ops::{Range, RangeInclusive};

use aho_corasick::{AhoCorasick, MatchKind};
use time::Date;

use super::clocks::{Clocks, Moment, MomentKind, REACH_DAYS, bounds_of_periods, pairs_of_days};
use super::forms::{Form, Span};
use super::times::{DAY, HOUR, MINUTE, date_of, parse_instant};
use super::written::{self, Age, LIKELY_YEARS, Meaning, Part, TimeOfDay};

/// Any two time zones differ by a multiple of this.
const ZONE_STEP: i64 = 15 * MINUTE;
/// No time zone is further than this from UTC.
const MAX_ZONE_DISTANCE: i64 = 15 * HOUR;
/// A weekday's name alone counts as a date only if the pages handled at least this many days that moved, as they do for
/// a row of days. Otherwise it is probably just a word.
const MIN_DAYS_IN_A_ROW: usize = 3;
/// A shorter number, such as a year, is not taken for a count of seconds since 1970.
const MIN_INSTANT_LENGTH: usize = 10;
const ENGLISH_MONTHS: [&str; 12] = [
    "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec",
];

/// Finds and judges the dates in two runs' texts.
#[derive(Default)]
pub(in crate::compare) struct Dates {
    clocks: Clocks,
    /// The pairs of days that all the moments of `clocks` fall on.
    day_pairs: DayPairs,
    /// Every day that is in one of those pairs.
    known_days: Vec<Date>,
    /// Finds the texts that the browser formatted for dates that moved.
    formatted_finder: Option<AhoCorasick>,
    /// Caches the results of [`Self::explain`], since the same texts recur at every step.
    answers: RefCell<HashMap<[String; 2], bool>>,
}

/// Pairs of corresponding days in the two runs.
#[derive(Default)]
struct DayPairs {
    /// Today in each run, in each time zone that is known.
    todays: BTreeSet<[i64; 2]>,
    /// The days of the dates that the pages' scripts created, read or formatted, and that moved.
    handled: BTreeSet<[i64; 2]>,
}

/// What a part of a written date can stand for.
#[derive(Clone, Copy, PartialEq)]
enum Field {
    Year,
    Month,
    Day,
    Weekday,
}

const FIELDS: [Field; 4] = [Field::Year, Field::Month, Field::Day, Field::Weekday];

/// The fields that a sequence of parts must include to count as a date.
#[derive(Clone, Copy, PartialEq)]
enum Needs {
    /// Any single field is enough, such as a month or a weekday.
    AnyField,
    MonthAndDay,
}

/// A part of the old run's text, and the corresponding part of the new run's.
type PartPair<'a> = [Part<'a>; 2];

impl Dates {
    pub(super) fn of(clocks: Clocks) -> Self {
        let day_pairs = DayPairs::collect(&clocks.moments, |moment| pairs_of_days(&moment.spans));
        let days: BTreeSet<i64> = day_pairs.all().flatten().collect();
        // A bare number could mean anything, so it counts as a date only next to other parts of one.
        let is_bare_number = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        let texts = clocks
            .formatted_texts
            .iter()
            .flatten()
            .filter(|text| !is_bare_number(text));
        let formatted_finder = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .build(texts)
            .ok();
        Self {
            clocks,
            day_pairs,
            known_days: days.into_iter().filter_map(date_of).collect(),
            formatted_finder,
            answers: RefCell::default(),
        }
    }

    /// Returns today's date in each run, once for each time zone that is known.
    pub(in crate::compare) fn todays(&self) -> impl Iterator<Item = [Date; 2]> {
        self.day_pairs.todays.iter().copied().filter_map(dates_of)
    }

    /// Finds the possible dates in `text`. A span is a [`Form::Date`] if its day or time matches a recorded clock, and
    /// otherwise a [`Form::OtherDate`].
    pub(super) fn find(&self, text: &str) -> Vec<Span> {
        if self.clocks.moments.is_empty() {
            return Vec::new();
        }
        let mut rows = written::rows(text);
        rows.retain(|row| row.could_be_date());

        let mut spans = Vec::new();
        for range in self.formatted_ranges(text) {
            // A formatted text may be only a piece of the date that is shown, as a weekday's name is.
            let is_piece_of_a_row = rows
                .iter()
                .any(|row| row.range.start <= range.start && range.end <= row.range.end && row.range != range);
            if !is_piece_of_a_row {
                spans.push(Span::new(Form::Date, range));
            }
        }
        for row in rows {
            let form = if self.is_known(&row.parts) {
                Form::Date
            } else {
                Form::OtherDate
            };
            spans.push(Span::new(form, row.range));
        }
        if !self.clocks.fixed_dates.is_empty() {
            spans.extend(written::ages(text).map(|age| Span::new(Form::OtherDate, age.range)));
        }
        spans
    }

    /// Whether two texts, one from each run, are one date or time that moved as the clocks did.
    pub(super) fn explain(&self, texts: [&str; 2]) -> bool {
        if self.clocks.moments.is_empty() {
            return false;
        }
        let key = texts.map(String::from);
        if let Some(answer) = self.answers.borrow().get(&key) {
            return *answer;
        }
        let answer = self.clocks.formatted_texts.contains(&key)
            || self.have_aged(texts)
            || self.have_instants_moved(texts)
            || self.have_written_dates_moved(texts);
        self.answers.borrow_mut().insert(key, answer);
        answer
    }

    /// Finds the whole-word occurrences in `text` of the texts that the browser formatted for dates that moved.
    fn formatted_ranges(&self, text: &str) -> Vec<Range<usize>> {
        let Some(finder) = &self.formatted_finder else {
            return Vec::new();
        };
        let ranges = finder.find_iter(text).map(|found| found.range());
        ranges
            .filter(|range| !splits_a_word(text, range.start) && !splits_a_word(text, range.end))
            .collect()
    }

    /// Whether both texts are ages, such as "3 days ago", of one fixed date that both runs' pages handled.
    fn have_aged(&self, texts: [&str; 2]) -> bool {
        let Some([old_clock, new_clock]) = &self.clocks.pages else {
            return false;
        };
        let [Some(old), Some(new)] = texts.map(written::whole_age) else {
            return false;
        };
        let is_same_age = old.count == new.count && old.units.iter().any(|unit| new.units.contains(unit));
        if is_same_age || !self.clocks.could_have_aged(u64::MAX) {
            return false;
        }
        let mut fixed_dates = self.clocks.fixed_dates.iter();
        fixed_dates.any(|&date| is_age_of(date, &old, old_clock) && is_age_of(date, &new, new_clock))
    }

    /// Whether two machine-readable timestamps, such as ISO 8601 ones, moved with the clocks.
    fn have_instants_moved(&self, [was, now]: [&str; 2]) -> bool {
        if was.len() < MIN_INSTANT_LENGTH || was.len() != now.len() {
            return false;
        }
        let [Some(was), Some(now)] = [was, now].map(parse_instant) else {
            return false;
        };
        self.clocks.have_moved([was, now])
    }

    /// Whether two dates in any other format moved with the clocks. They are compared part by part.
    fn have_written_dates_moved(&self, texts: [&str; 2]) -> bool {
        let [Some(old), Some(new)] = texts.map(written::whole_row) else {
            return false;
        };
        // Only some month names are abbreviated with a full stop, as when "Sept. 30" becomes "March 1".
        let mut gaps = old.gaps.iter().zip(&new.gaps);
        let have_same_gaps = gaps.all(|(was, now)| was.trim_start_matches('.') == now.trim_start_matches('.'));
        if old.parts.len() != new.parts.len() || !have_same_gaps {
            return false;
        }
        let pairs: Vec<PartPair<'_>> = old.parts.into_iter().zip(new.parts).map(PartPair::from).collect();
        let have_same_format = pairs.iter().all(|[was, now]| was.is_written_like(now));
        if !have_same_format || are_unchanged(&pairs) {
            return false;
        }
        self.is_one_date(&pairs, Needs::AnyField) || self.are_several_dates(&pairs)
    }

    /// Whether the parts can be cut into several dates, as in "Dec 28 – Jan 3", or into a date and another number.
    fn are_several_dates(&self, pairs: &[PartPair<'_>]) -> bool {
        (1..pairs.len()).any(|cut| {
            let (first, rest) = pairs.split_at(cut);
            self.is_one_date(first, Needs::MonthAndDay)
                && (self.is_one_date(rest, Needs::MonthAndDay) || self.are_several_dates(rest))
        })
    }

    /// Whether the parts are one date, with or without a time of day, that differs only as the clocks do.
    fn is_one_date(&self, pairs: &[PartPair<'_>], needs: Needs) -> bool {
        let mut changed_times = Vec::new();
        let mut date_parts = Vec::new();
        for pair in pairs {
            match *pair {
                [Part::Time(was), Part::Time(now)] if was == now => {}
                [Part::Time(was), Part::Time(now)] => changed_times.push([was, now]),
                [Part::Time(_), _] | [_, Part::Time(_)] => return false,
                pair => date_parts.push(pair),
            }
        }
        match changed_times[..] {
            [] if are_unchanged(&date_parts) => self.may_have_stayed(&date_parts),
            [] => self.day_pairs.fit(&date_parts, needs),
            [times] => self.is_one_date_at(times, &date_parts, needs),
            _ => false,
        }
    }

    /// Whether the clocks showed these two times of day at one moment, on the days that `date_parts` name.
    fn is_one_date_at(&self, times: [TimeOfDay; 2], date_parts: &[PartPair<'_>], needs: Needs) -> bool {
        // A round time with no date may be an opening hour. A long run matches many of those in some time zone, so only
        // the known zones are tried for it.
        let are_round = times.iter().all(|time| time.since_midnight % ZONE_STEP == 0);
        let may_be_opening_hours = are_round && date_parts.is_empty();
        let day_pairs = DayPairs::collect(&self.clocks.moments, |moment| {
            let is_zone_trusted = moment.kind == MomentKind::Run && may_be_opening_hours;
            let max_zone_distance = if is_zone_trusted { 0 } else { MAX_ZONE_DISTANCE };
            days_showing(times, moment, max_zone_distance)
        });

        if !are_unchanged(date_parts) {
            return day_pairs.fit(date_parts, needs);
        }
        if self.names_a_known_day(date_parts) {
            // The day has not changed, so both times must have been shown on the same day.
            day_pairs.all().any(|[old, new]| old == new)
        } else {
            day_pairs.all().next().is_some()
        }
    }

    /// Whether these unchanged parts could rightly stay the same while the clocks moved.
    fn may_have_stayed(&self, pairs: &[PartPair<'_>]) -> bool {
        let [[part, _]] = pairs else {
            return !self.names_a_known_day(pairs);
        };
        let should_have_moved = self.todays().any(|[old, new]| {
            let mut fields = FIELDS.into_iter();
            fields.any(|field| is_field_of(*part, old, field) && !is_field_of(*part, new, field))
        });
        !should_have_moved
    }

    /// Whether the old run's parts name a day of the recorded clocks. Such a date should have moved with them.
    fn names_a_known_day(&self, pairs: &[PartPair<'_>]) -> bool {
        let old_parts: Vec<Part<'_>> = pairs.iter().map(|[old, _]| *old).collect();
        self.known_days.iter().any(|day| names_day(&old_parts, *day))
    }

    /// Whether `parts` name a time or a day that matches the clocks of either run.
    fn is_known(&self, parts: &[Part<'_>]) -> bool {
        let has_known_time = parts
            .iter()
            .any(|part| matches!(part, Part::Time(time) if self.is_known_time(*time)));
        if has_known_time || self.known_days.iter().any(|day| names_day(parts, *day)) {
            return true;
        }
        let [name @ Part::Name { .. }] = parts else {
            return false;
        };
        let moved_days = self.day_pairs.handled.iter().filter(|[old, new]| old != new).count();
        moved_days >= MIN_DAYS_IN_A_ROW
            && self
                .known_days
                .iter()
                .any(|day| is_field_of(*name, *day, Field::Weekday))
    }

    /// Whether a time comes from a clock. One with seconds is assumed to, and one without must match a recorded clock.
    fn is_known_time(&self, time: TimeOfDay) -> bool {
        let mut spans = self.clocks.moments.iter().flat_map(|moment| &moment.spans);
        time.precision < MINUTE || spans.any(|span| day_showing(time, span, 0).is_some())
    }
}

impl DayPairs {
    /// Gathers the pairs of days that `days_of` gives for each moment.
    fn collect(moments: &[Moment], days_of: impl Fn(&Moment) -> Vec<[i64; 2]>) -> Self {
        let mut pairs = Self::default();
        for moment in moments {
            match moment.kind {
                MomentKind::Handled => pairs.handled.extend(days_of(moment)),
                MomentKind::Step | MomentKind::Run => pairs.todays.extend(days_of(moment)),
            }
        }
        pairs
    }

    fn all(&self) -> impl Iterator<Item = [i64; 2]> {
        self.todays.iter().chain(&self.handled).copied()
    }

    /// Whether the parts name one of these pairs of days, or a pair that is derived from each run's current date, such
    /// as two weeks ahead or the first of the month.
    fn fit(&self, pairs: &[PartPair<'_>], needs: Needs) -> bool {
        if self.all().any(|days| fits_days(pairs, days, needs)) {
            return true;
        }
        if !is_unmistakably_a_date(pairs) {
            return false;
        }
        let mut moved_todays = self.todays.iter().filter(|[old, new]| old != new);
        moved_todays.any(|&[old, new]| {
            let fits = |days| fits_days(pairs, days, Needs::MonthAndDay);
            let mut at_equal_distances = (-REACH_DAYS..=REACH_DAYS).map(|distance| [old + distance, new + distance]);
            at_equal_distances.any(fits) || bounds_of_periods([old, new]).into_iter().any(fits)
        })
    }
}

fn are_unchanged(pairs: &[PartPair<'_>]) -> bool {
    pairs.iter().all(|[was, now]| was == now)
}

fn dates_of([old, new]: [i64; 2]) -> Option<[Date; 2]> {
    Some([date_of(old)?, date_of(new)?])
}

fn splits_a_word(text: &str, position: usize) -> bool {
    let is_in_word = |character: char| character.is_ascii_alphanumeric();
    text[..position].ends_with(is_in_word) && text[position..].starts_with(is_in_word)
}

/// Whether `date` had this age at some reading of `clock`. The age may be rounded either way.
fn is_age_of(date: i64, age: &Age, clock: &RangeInclusive<i64>) -> bool {
    let at_start = (clock.start() - date).abs();
    let at_end = (clock.end() - date).abs();
    let least = at_start.min(at_end);
    let most = at_start.max(at_end);
    age.units
        .iter()
        .any(|unit| least < (age.count + 1) * unit && most > (age.count - 1) * unit)
}

/// Returns the pairs of days on which clocks showed `times` at `moment`.
///
/// A server's time zone is not known, so each zone within `max_zone_distance` of the moment's own is tried.
fn days_showing(times: [TimeOfDay; 2], moment: &Moment, max_zone_distance: i64) -> Vec<[i64; 2]> {
    let max_steps = max_zone_distance / ZONE_STEP;
    let mut pairs = Vec::new();
    for steps in -max_steps..=max_steps {
        let zone = steps * ZONE_STEP;
        if let Some(old) = day_showing(times[0], &moment.spans[0], zone)
            && let Some(new) = day_showing(times[1], &moment.spans[1], zone)
        {
            pairs.push([old, new]);
        }
    }
    pairs
}

/// Returns the day on which a clock that is `zone` milliseconds ahead showed `time` during `span`, if it did.
fn day_showing(time: TimeOfDay, span: &RangeInclusive<i64>, zone: i64) -> Option<i64> {
    let may_be_on_twelve_hour_clock = !time.names_half_of_day && time.since_midnight < 13 * HOUR;
    let cycle = if may_be_on_twelve_hour_clock { 12 * HOUR } else { DAY };
    let latest = span.end() + zone;
    let last_shown = latest - (latest - time.since_midnight).rem_euclid(cycle);
    let is_within_span = last_shown + time.precision > span.start() + zone;
    is_within_span.then_some(last_shown.div_euclid(DAY))
}

/// Whether each pair of parts is a different field of these two days.
fn fits_days(pairs: &[PartPair<'_>], days: [i64; 2], needs: Needs) -> bool {
    dates_of(days).is_some_and(|dates| can_assign_fields(pairs, dates, &mut Vec::new(), needs))
}

/// Tries each field that is not yet `assigned` for the first pair, and recurses for the other pairs.
fn can_assign_fields(pairs: &[PartPair<'_>], dates: [Date; 2], assigned: &mut Vec<Field>, needs: Needs) -> bool {
    let Some(([was, now], rest)) = pairs.split_first() else {
        return needs == Needs::AnyField || assigned.contains(&Field::Month) && assigned.contains(&Field::Day);
    };
    for field in FIELDS {
        if assigned.contains(&field) || !is_field_of(*was, dates[0], field) || !is_field_of(*now, dates[1], field) {
            continue;
        }
        assigned.push(field);
        if can_assign_fields(rest, dates, assigned, needs) {
            return true;
        }
        assigned.pop();
    }
    false
}

/// Whether `part` is a way to write this field of `date`.
fn is_field_of(part: Part<'_>, date: Date, field: Field) -> bool {
    let month = u8::from(date.month());
    let year = date.year().unsigned_abs();
    match (part, field) {
        (Part::Number { value, digits: 4 }, Field::Year) => value == year,
        (Part::Number { value, digits: 2 }, Field::Year) => value == year % 100,
        (Part::Number { value, digits: 1 | 2 }, Field::Month) => value == u32::from(month),
        (Part::Number { value, digits: 1 | 2 }, Field::Day) => value == u32::from(date.day()),
        (Part::Name { meanings, .. }, Field::Month) => meanings.contains(&Meaning::Month(month)),
        (Part::Name { meanings, .. }, Field::Weekday) => {
            meanings.contains(&Meaning::Weekday(date.weekday().number_from_monday()))
        }
        _ => false,
    }
}

/// Whether one of the parts is this date's month, and another is its day.
fn names_day(parts: &[Part<'_>], date: Date) -> bool {
    let positions_of = |field| (0..parts.len()).filter(move |&position| is_field_of(parts[position], date, field));
    positions_of(Field::Month).any(|month| positions_of(Field::Day).any(|day| day != month))
}

/// Whether the parts include a year, or a month's or weekday's name that is English or at least four letters long.
///
/// Without one, "1.02" may be a price and "set 2" a count, though "set" is September in Portuguese. Such texts count as
/// dates only if they match a recorded day.
fn is_unmistakably_a_date(pairs: &[PartPair<'_>]) -> bool {
    pairs.iter().flatten().any(|part| match part {
        Part::Number { value, .. } => LIKELY_YEARS.contains(value),
        Part::Name { word, .. } => word.chars().count() >= 4 || ENGLISH_MONTHS.contains(word),
        Part::Time(_) => false,
    })
}
