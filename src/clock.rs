//! The only place that reads the clock, and real time in the forms that a run stores.

#![expect(clippy::disallowed_methods, reason = "this is the clock's owner")]

use std::time::{Duration, Instant};

use time::OffsetDateTime;
use time::macros::format_description;

/// For measuring time, and for deadlines.
pub(crate) fn now() -> Instant {
    Instant::now()
}

pub(crate) fn since(earlier: Instant) -> Duration {
    earlier.elapsed()
}

/// Milliseconds since the epoch.
pub(crate) fn now_ms() -> u64 {
    u64::try_from(OffsetDateTime::now_utc().unix_timestamp_nanos() / 1_000_000).unwrap_or_default()
}

/// Such as `2026-07-04T09:30:12.481Z`.
pub(crate) fn rfc3339(epoch_ms: impl Into<i128>) -> String {
    let format = format_description!("[year]-[month]-[day]T[hour]:[minute]:[second].[subsecond digits:3]Z");
    OffsetDateTime::from_unix_timestamp_nanos(epoch_ms.into() * 1_000_000)
        .ok()
        .and_then(|time| time.format(format).ok())
        .unwrap_or_default()
}
