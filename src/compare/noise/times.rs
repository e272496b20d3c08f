//! Parses times, and distinguishes a server's timestamp of the current time from a date that is real content. Only the
//! former changes with the time of recording.
//!
//! A time is in milliseconds since 1970, and a length of time is in milliseconds.

use time::format_description::well_known::Rfc3339;
use time::{Date, OffsetDateTime};

use super::forms::Place;
use crate::model::run::Manifest;

pub(super) const SECOND: i64 = 1000;
pub(super) const MINUTE: i64 = 60 * SECOND;
pub(super) const HOUR: i64 = 60 * MINUTE;
pub(super) const DAY: i64 = 24 * HOUR;
/// A recorded time after this, which is in the year 10889, is treated as corrupt. Sums of earlier ones cannot overflow.
pub(super) const END_OF_TIME: i64 = 1 << 48;

/// The stretch of real time during which a run was recorded.
#[derive(Clone, Copy, Debug)]
pub(in crate::compare) struct Period {
    pub(in crate::compare) start: i64,
    pub(in crate::compare) end: i64,
}

impl Period {
    /// `last_line` is the time of the last line in the run's logs. It stands in for the end of an unfinished run.
    pub(in crate::compare) fn of(manifest: &Manifest, last_line: u64) -> Self {
        let start = parse_instant(&manifest.started).unwrap_or_default();
        let ended = manifest.ended.as_deref().and_then(parse_instant);
        let end = ended.unwrap_or(last_line.min(END_OF_TIME.unsigned_abs()) as i64);
        Self {
            start,
            end: end.max(start),
        }
    }

    fn length(self) -> i64 {
        self.end - self.start
    }
}

/// Whether two times, one from each run, are both timestamps of when the page was served.
pub(super) fn are_stamps(texts: [&str; 2], periods: [Period; 2], place: Place) -> bool {
    let [old_text, new_text] = texts;
    let [old_run, new_run] = periods;
    let [Some(was), Some(now)] = texts.map(parse_instant) else {
        // A time of day names no zone, so each half hour of a twelve-hour clock is tried.
        let mut zones = (0..24).map(|half_hours| half_hours * HOUR / 2);
        return zones
            .any(|zone| is_time_of_day_in(old_text, old_run, zone) && is_time_of_day_in(new_text, new_run, zone));
    };

    // A visible timestamp may be in any time zone. A hidden one may also be an expiry time, or the server's start time.
    let is_shown = place == Place::Shown;
    let max_distance = if is_shown { 15 * HOUR } else { 32 * DAY };
    let slack = if is_shown { 2 * SECOND } else { MINUTE };
    let least_movement = new_run.start - old_run.end - slack;
    let most_movement = new_run.end - old_run.start + slack;
    let has_moved_with_runs = (least_movement..=most_movement).contains(&(now - was));

    // Hand-written times have no milliseconds, except for the `.999` that ends a day.
    let has_milliseconds = was % SECOND != 0 && now % SECOND != 0;
    if has_milliseconds && old_text.contains('T') && !old_text.contains(".999") {
        // A page's own clock moves as its timers fire, so two readings of it can be a moment apart.
        let moment = if is_shown { SECOND } else { slack };
        if (now - was).abs() < moment || has_moved_with_runs && !is_shown {
            return true;
        }
    }

    let is_near_its_run = (was - old_run.start).abs() <= max_distance + old_run.length();
    // Times that are exactly on the minute were probably chosen by someone, rather than read from a clock.
    let are_on_the_minute = was % MINUTE == 0 && now % MINUTE == 0;
    is_near_its_run && has_moved_with_runs && !are_on_the_minute
}

/// Parses an ISO 8601 time, an HTTP date, or a Unix timestamp in seconds or milliseconds. A time with no zone is
/// assumed to be in UTC.
pub(super) fn parse_instant(text: &str) -> Option<i64> {
    if let Ok(number) = text.parse::<f64>() {
        // As milliseconds, the upper limit is in the year 5138.
        if !(0.0..1e14).contains(&number) {
            return None;
        }
        // As milliseconds, a smaller number would be a time before 1974.
        let is_in_seconds = number < 1e11;
        let milliseconds = if is_in_seconds { number * 1000.0 } else { number };
        return Some(milliseconds as i64);
    }
    let iso = text.replacen(' ', "T", 1);
    let time = OffsetDateTime::parse(&iso, &Rfc3339)
        .or_else(|_| OffsetDateTime::parse(&format!("{iso}Z"), &Rfc3339))
        .or_else(|_| httpdate::parse_http_date(text).map(OffsetDateTime::from))
        .ok()?;
    i64::try_from(time.unix_timestamp_nanos() / 1_000_000).ok()
}

/// Parses `H:MM:SS` or `M:SS` into seconds. `H:MM` therefore gives minutes.
pub(super) fn parse_clock_face(text: &str) -> Option<i64> {
    let mut total = 0;
    for field in text.split(':') {
        total = total * 60 + i64::from(field.parse::<u8>().ok()?);
    }
    Some(total)
}

/// Returns the date that is `day` days after 1970-01-01.
pub(super) fn date_of(day: i64) -> Option<Date> {
    let seconds = day.checked_mul(DAY / SECOND)?;
    Some(OffsetDateTime::from_unix_timestamp(seconds).ok()?.date())
}

/// Whether a 12- or 24-hour clock that is `zone` ahead of UTC read `H:MM:SS` at some point in `period`.
fn is_time_of_day_in(text: &str, period: Period, zone: i64) -> bool {
    let Some(seconds) = parse_clock_face(text) else {
        return false;
    };
    let end_of_that_second = (seconds + 1) * SECOND - zone;
    (end_of_that_second - period.start).rem_euclid(12 * HOUR) <= period.length() + SECOND
}
