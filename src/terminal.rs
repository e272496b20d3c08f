//! Words for a terminal. Text from pages and runs goes through [`printable`] first.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::Write;
use std::sync::LazyLock;

use anstyle::{AnsiColor, Style};
use regex::Regex;

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const RED: Style = AnsiColor::Red.on_default();
pub(crate) const GREEN: Style = AnsiColor::Green.on_default();
pub(crate) const YELLOW: Style = AnsiColor::Yellow.on_default();

/// Writes a line of our own to stderr. A closed stderr must not stop a run.
pub(crate) fn say(line: impl Display) {
    eprint_text(&format!("{DIM}webwitness:{DIM:#} {line}\n"));
}

pub(crate) fn eprint_text(text: &str) {
    let _ = anstream::stderr().write_all(inert(text).as_bytes());
}

pub(crate) fn print_text(text: &str) -> anyhow::Result<()> {
    Ok(anstream::stdout().write_all(inert(text).as_bytes())?)
}

/// With a backslash in whatever a CI runner would take for a command: `::error::`, `##[error]` or `##vso[…]`.
pub(crate) fn inert(text: &str) -> Cow<'_, str> {
    static COMMAND: LazyLock<Regex> = LazyLock::new(|| {
        // Colours may stand anywhere, and are stripped on the way to a log.
        let pattern =
            r"(?m)(^(?:[^\S\n]|@)*:@*)(:@*[a-zA-Z])|(#@*)(#@*(?:vso@*)?\[)".replace('@', r"(?:\x1b\[[\d;]*m)");
        Regex::new(&pattern).expect("the pattern is valid")
    });
    COMMAND.replace_all(text, r"$1$3\$2$4")
}

pub(crate) fn warn(warning: &str) {
    say(format_args!("{YELLOW}warning:{YELLOW:#} {}", printable(warning)));
}

/// One line, with control and text-direction characters spelt out so that they cannot act.
pub(crate) fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            true => shown.extend(character.escape_default()),
            false => shown.push(character),
        }
    }
    shown
}

/// At most `limit` characters, ending in `…` if it was cut.
pub(crate) fn shortened(text: &str, limit: usize) -> String {
    match text.chars().nth(limit) {
        Some(_) => text.chars().take(limit.saturating_sub(1)).chain(['…']).collect(),
        None => text.to_owned(),
    }
}

/// `1 step`, `2 steps`.
pub(crate) fn counted(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    let plural = if count == "1" { "" } else { "s" };
    format!("{count} {noun}{plural}")
}

/// Prints `value` on stdout, for `--json`.
pub(crate) fn print_json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    // Two of them can stand only in a string, where this spelling means the same and is no command to a CI runner.
    let json = serde_json::to_string_pretty(value)?.replace("##[", r"#\u0023[").replace("##vso[", r"#\u0023vso[");
    writeln!(std::io::stdout(), "{json}")?;
    Ok(())
}
