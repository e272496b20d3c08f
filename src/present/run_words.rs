//! Formatting helpers that are shared by the terminal output and the exports of a run.

use std::time::Duration;

use anstyle::Style;

use crate::model::run::{JournalEntry, Manifest, Status};
use crate::store::run::Repeated;
use crate::system::terminal::{DIM, GREEN, RED, YELLOW, printable, shortened};

pub(super) fn style_of(status: Status) -> Style {
    match status {
        Status::Passed => GREEN,
        Status::Failed => RED,
        Status::Running | Status::Interrupted | Status::Incomplete => YELLOW,
    }
}

/// A command line as it would be typed in a shell.
pub(super) fn shell_command(command: &[String]) -> String {
    shlex::try_join(command.iter().map(String::as_str)).unwrap_or_else(|_| command.join(" "))
}

/// The first line of a text, made printable and at most `limit` characters long.
pub(super) fn first_line(text: &str, limit: usize) -> String {
    printable(&shortened(text.lines().next().unwrap_or_default(), limit))
}

/// A dimmed ` (step 3)`, or nothing if there is no step.
pub(super) fn step_suffix(step: Option<u32>) -> String {
    step.map(|step| format!(" {DIM}(step {step}){DIM:#}"))
        .unwrap_or_default()
}

/// A prefix such as `the client's ` for a request that no page sent. It is empty for a page's request.
pub(super) fn sender_prefix(entry: &JournalEntry) -> String {
    entry.sender.mark().map(|whose| format!("{whose} ")).unwrap_or_default()
}

/// The permission that let a request through, or else the reason for the guard's decision.
pub(super) fn grounds(entry: &JournalEntry) -> &str {
    entry.permission.as_ref().unwrap_or(&entry.reason)
}

/// The total number of occurrences, counting repeats.
pub(super) fn total<T>(items: &[Repeated<T>]) -> u64 {
    items.iter().map(|item| item.count).sum()
}

/// How long a run took, if it has ended.
pub(super) fn duration(manifest: &Manifest) -> Option<Duration> {
    let started = humantime::parse_rfc3339(&manifest.started).ok()?;
    let ended = humantime::parse_rfc3339(manifest.ended.as_deref()?).ok()?;
    ended.duration_since(started).ok()
}
