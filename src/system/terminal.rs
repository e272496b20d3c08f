//! Writes text to a terminal or a CI log. Text from pages and runs must go through [`printable`] first.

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

/// Writes a line to stderr with the `webwitness:` prefix. Write errors are ignored, since a closed stderr must not stop
/// a run.
pub(crate) fn say(line: impl Display) {
    eprint_text(&format!("{DIM}webwitness:{DIM:#} {line}\n"));
}

pub(crate) fn eprint_text(text: &str) {
    let _ = anstream::stderr().write_all(inert(text).as_bytes());
}

pub(crate) fn print_text(text: &str) -> anyhow::Result<()> {
    Ok(anstream::stdout().write_all(inert(text).as_bytes())?)
}

/// Defuses CI workflow commands, such as `::error::`, `##[error]` and `##vso[…]`, by inserting a backslash after their
/// first character. A recorded page could otherwise send commands to the CI runner.
pub(crate) fn inert(text: &str) -> Cow<'_, str> {
    static COMMAND: LazyLock<Regex> = LazyLock::new(|| {
        // The first alternative matches `::word` at the start of a line, and the second `##[` or `##vso[` anywhere.
        // Each `@` stands for an ANSI colour code, which may occur at any point and is stripped before the text reaches
        // a log.
        let pattern =
            r"(?m)(^(?:[^\S\n]|@)*:@*)(:@*[a-zA-Z])|(#@*)(#@*(?:vso@*)?\[)".replace('@', r"(?:\x1b\[[\d;]*m)");
        Regex::new(&pattern).expect("the pattern is valid")
    });
    COMMAND.replace_all(text, r"$1$3\$2$4")
}

pub(crate) fn warn(warning: &str) {
    say(format_args!("{YELLOW}warning:{YELLOW:#} {}", printable(warning)));
}

/// Escapes control and text-direction characters, so that `text` stays on one line and cannot act on the terminal.
pub(crate) fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// Cuts `text` to at most `limit` characters. If it was cut, the last of them is `…`.
pub(crate) fn shortened(text: &str, limit: usize) -> String {
    match text.chars().nth(limit) {
        Some(_) => text.chars().take(limit.saturating_sub(1)).chain(['…']).collect(),
        None => text.to_owned(),
    }
}

/// Formats a count with its noun, such as `1 step` or `2 steps`.
pub(crate) fn counted(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    let plural = if count == "1" { "" } else { "s" };
    format!("{count} {noun}{plural}")
}

/// Prints `value` on stdout, for `--json`.
pub(crate) fn print_json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    // In JSON, `##` can occur only inside a string. Escaping the second `#` keeps the string's value, and stops a CI
    // runner from reading it as a command.
    let json = serde_json::to_string_pretty(value)?
        .replace("##[", r"#\u0023[")
        .replace("##vso[", r"#\u0023vso[");
    writeln!(std::io::stdout(), "{json}")?;
    Ok(())
}
