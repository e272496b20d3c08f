//! Text from a run in Markdown. It appears only as code, where it cannot link, mention anyone or be taken for HTML.

use std::io::Write;

use anyhow::Result;

use crate::terminal::{inert, printable, shortened};

/// These keep a summary under the 65,536 characters of a GitHub comment.
pub(super) const MAX_FINDINGS: usize = 10;
pub(super) const MAX_STEPS: usize = 50;
const MAX_SPAN: usize = 160;
const MAX_BLOCK_LINES: usize = 60;

/// A list of the first `most` items, and how many more there are.
pub(super) fn list(out: &mut dyn Write, items: impl ExactSizeIterator<Item = String>, most: usize) -> Result<()> {
    let count = items.len();
    items.take(most).try_for_each(|item| writeln!(out, "{item}"))?;
    if count > most {
        writeln!(out, "\nAnd {} more.", count - most)?;
    }
    Ok(writeln!(out)?)
}

/// One line, fenced by more backticks than it holds in a row.
pub(super) fn code(text: &str) -> String {
    let text = shortened(&inert(&printable(text.trim())), MAX_SPAN);
    match text.split(|character| character != '`').map(str::len).max().unwrap_or_default() {
        0 if !text.is_empty() => format!("`{text}`"),
        // Renderers give up on very long fences, so a long row of backticks is spelt another way.
        9.. => format!("`{}`", text.replace('`', "ˋ")),
        longest => format!("{fence} {text} {fence}", fence = "`".repeat(longest + 1)),
    }
}

/// Several lines, fenced. None of them can end the fence.
pub(super) fn block(text: &str, indent: &str) -> String {
    let line = |line: &str| shortened(&inert(&printable(&line.replace('\t', "  "))), MAX_SPAN).replace("```", "ˋˋˋ");
    let lines =
        ["```text".into()].into_iter().chain(text.lines().take(MAX_BLOCK_LINES).map(line)).chain(["```".into()]);
    Vec::from_iter(lines.map(|line| format!("{indent}{line}"))).join("\n")
}
