//! Quotes untrusted text from a run in Markdown. It appears only as code, where it cannot become a link, an @mention or
//! HTML.
//!
//! The limits here keep a summary under the 65,536 characters of a GitHub comment.

use std::io::Write;

use anyhow::Result;

use crate::system::terminal::{inert, printable, shortened};

/// How many findings of one kind are listed.
pub(super) const MAX_FINDINGS: usize = 10;
/// How many steps, or tests, are listed.
pub(super) const MAX_STEPS: usize = 50;
const MAX_LINE_CHARACTERS: usize = 160;
const MAX_BLOCK_LINES: usize = 60;
/// The longest run of backticks that is enclosed in a longer fence. Renderers fail on very long fences, so beyond this
/// the backticks are replaced.
const MAX_FENCED_BACKTICKS: usize = 8;
/// This letter looks like a backtick, and means nothing in Markdown.
const BACKTICK_LOOKALIKE: &str = "ˋ";

/// Writes the first `limit` items, and then how many more there are.
pub(super) fn list(out: &mut dyn Write, items: impl ExactSizeIterator<Item = String>, limit: usize) -> Result<()> {
    let count = items.len();
    for item in items.take(limit) {
        writeln!(out, "{item}")?;
    }
    if count > limit {
        writeln!(out, "\nAnd {} more.", count - limit)?;
    }
    Ok(writeln!(out)?)
}

/// Quotes text as a one-line code span. The delimiter is longer than any run of backticks in the text.
pub(super) fn code(text: &str) -> String {
    let text = harmless_line(text.trim());
    let backtick_runs = text.split(|character| character != '`');
    let longest_run = backtick_runs.map(str::len).max().unwrap_or_default();
    if longest_run == 0 && !text.is_empty() {
        return format!("`{text}`");
    }
    if longest_run > MAX_FENCED_BACKTICKS {
        return format!("`{}`", text.replace('`', BACKTICK_LOOKALIKE));
    }
    let fence = "`".repeat(longest_run + 1);
    format!("{fence} {text} {fence}")
}

/// Quotes the start of a text as a fenced code block.
pub(super) fn block(text: &str, indent: &str) -> String {
    fenced("text", text.lines().take(MAX_BLOCK_LINES), indent)
}

/// Triple backticks in the lines are replaced, so that they cannot close the fence.
pub(super) fn fenced<'a>(language: &str, lines: impl Iterator<Item = &'a str>, indent: &str) -> String {
    let mut block = format!("{indent}```{language}\n");
    for line in lines {
        let line = harmless_line(&line.replace('\t', "  ")).replace("```", &BACKTICK_LOOKALIKE.repeat(3));
        block += &format!("{indent}{line}\n");
    }
    format!("{block}{indent}```")
}

/// Escapes control characters and CI commands such as `::error::`, and shortens the text.
fn harmless_line(text: &str) -> String {
    shortened(&inert(&printable(text)), MAX_LINE_CHARACTERS)
}
