//! Reads the clock and formats times. A Clippy rule forbids other modules to read the clock directly.

#![expect(clippy::disallowed_methods, reason = "this is the clock's owner")]

use std::time::{Duration, Instant};

use time::macros::format_description;
use time::{OffsetDateTime, UtcOffset};

/// Reads the monotonic clock, for measuring time and for deadlines.
pub(crate) fn now() -> Instant {
    Instant::now()
}

pub(crate) fn since(earlier: Instant) -> Duration {
    earlier.elapsed()
}

/// Returns the milliseconds since the Unix epoch.
pub(crate) fn now_ms() -> u64 {
    u64::try_from(OffsetDateTime::now_utc().unix_timestamp_nanos() / 1_000_000).unwrap_or_default()
}

/// Formats a time in UTC, such as `2026-07-04T09:30:12.481Z`. A time that is out of range gives an empty string.
pub(crate) fn rfc3339(epoch_ms: impl Into<i128>) -> String {
    let format = format_description!("[year]-[month]-[day]T[hour]:[minute]:[second].[subsecond digits:3]Z");
    OffsetDateTime::from_unix_timestamp_nanos(epoch_ms.into() * 1_000_000)
        .ok()
        .and_then(|time| time.format(format).ok())
        .unwrap_or_default()
}

/// Returns how many minutes the local time zone is ahead of UTC.
pub(crate) fn utc_offset() -> Option<i16> {
    UtcOffset::current_local_offset().ok().map(UtcOffset::whole_minutes)
}
