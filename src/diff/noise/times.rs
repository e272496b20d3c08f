//! Tells a server's "now" from a date that is content: the first moves with the time of recording.

use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

use super::patterns::Place;
use crate::run::Manifest;

pub(super) const SECOND: i64 = 1000;
pub(super) const HOUR: i64 = 3600 * SECOND;

/// When a run was recorded, in ms since the epoch.
#[derive(Clone, Copy, Debug)]
pub(in crate::diff) struct Period {
    pub(in crate::diff) start: i64,
    pub(in crate::diff) end: i64,
}

impl Period {
    /// `last_line` stands in for the end of a run that has none.
    pub(in crate::diff) fn of(manifest: &Manifest, last_line: u64) -> Self {
        let start = instant(&manifest.started).unwrap_or_default();
        let end = manifest.ended.as_deref().and_then(instant);
        Self { start, end: end.unwrap_or(last_line.min(1 << 48) as i64).max(start) }
    }
}

/// Whether two times, one from each run, are both stamps of when they were served.
pub(super) fn are_stamps(texts: [&str; 2], [a, b]: [Period; 2], place: Place) -> bool {
    let [Some(was), Some(now)] = texts.map(instant) else {
        let mut zones = (0..24).map(|half_hours| half_hours * HOUR / 2);
        return zones.any(|zone| is_time_of_day_in(texts[0], a, zone) && is_time_of_day_in(texts[1], b, zone));
    };
    // A shown stamp may be in any zone. An unseen one may also be an expiry, or date from the server's start.
    let (reach, slack) = if place == Place::Shown { (15 * HOUR, 2 * SECOND) } else { (32 * 24 * HOUR, 60 * SECOND) };
    let is_near = (was - a.start).abs() <= reach + (a.end - a.start);
    let moved_with_runs = (b.start - a.end - slack..=b.end - a.start + slack).contains(&(now - was));
    let on_whole = |unit| [was, now].map(|time| time % unit == 0);
    let only_a_machine_writes = on_whole(SECOND) == [false; 2] && texts[0].contains('T') && !texts[0].contains(".999");
    // A page's own clock moves as its timers fire, so two readings of it can be a moment apart.
    let is_a_moment_apart = (now - was).abs() < if place == Place::Shown { SECOND } else { slack };
    only_a_machine_writes && (is_a_moment_apart || moved_with_runs && place != Place::Shown)
        || is_near && moved_with_runs && on_whole(60 * SECOND) != [true; 2]
}

pub(super) fn instant(text: &str) -> Option<i64> {
    if let Ok(number) = text.parse::<f64>() {
        return (0.0..1e14).contains(&number).then_some(if number < 1e11 { number * 1000.0 } else { number } as i64);
    }
    let parse = |text: &str| OffsetDateTime::parse(text, &Rfc3339).ok();
    let iso = text.replacen(' ', "T", 1);
    let time = parse(&iso).or_else(|| parse(&format!("{iso}Z")));
    let time = time.or_else(|| httpdate::parse_http_date(text).ok().map(OffsetDateTime::from))?;
    i64::try_from(time.unix_timestamp_nanos() / 1_000_000).ok()
}

/// Whether `H:MM:SS` is what a 12- or 24-hour clock, `zone` ms ahead of UTC, read during `period`.
fn is_time_of_day_in(text: &str, period: Period, zone: i64) -> bool {
    seconds_of(text).is_some_and(|seconds| {
        ((seconds + 1) * SECOND - zone - period.start).rem_euclid(12 * HOUR) <= period.end - period.start + SECOND
    })
}

/// Of `H:MM:SS` or `M:SS`.
pub(super) fn seconds_of(text: &str) -> Option<i64> {
    text.split(':').try_fold(0, |sum, part| Some(sum * 60 + i64::from(part.parse::<u8>().ok()?)))
}
