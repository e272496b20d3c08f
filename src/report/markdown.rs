//! A run in Markdown, for a pull request. Text from the run appears only as code, where it cannot
//! link, mention anyone or be taken for HTML.

use std::io::Write;

use anyhow::Result;

use super::overview::{Overview, Tone, total};
use crate::diff::Comparison;
use crate::run::{JournalEntry, Remark, Repeated, Run};
use crate::terminal::{counted, printable, shortened};

/// These keep the whole under the 65,536 characters of a GitHub comment.
const MAX_FINDINGS: usize = 10;
const MAX_STEPS: usize = 50;
const MAX_DIFF_LINES: usize = 100;
const MAX_SPAN: usize = 200;

pub(crate) fn write_markdown(run: &Run, out: &mut dyn Write) -> Result<()> {
    let (manifest, overview) = (&run.manifest, Overview::of(run)?);
    let mark = match overview.tone {
        Tone::Good => "✅",
        Tone::Warn => "⚠️",
        Tone::Bad => "❌",
        Tone::Live => "⏳",
    };
    writeln!(out, "## {mark} {}: {}\n", overview.headline, code(&manifest.id))?;
    let detail = if manifest.failure.is_some() { code(&overview.detail) } else { capitalised(&overview.detail) };
    let (steps, requests) = (counted(overview.steps, "step"), counted(overview.requests, "request"));
    writeln!(out, "{detail}\n\n{} made {steps} and {requests}.\n", code(&manifest.command.join(" ")))?;

    let findings = &overview.findings;
    section(out, "Writes that went through", &findings.permitted, |write| {
        journal_entry(write, "permission:", write.permission.as_ref().unwrap_or(&write.reason))
    })?;
    section(out, "Blocked", &findings.blocked, |blocked| journal_entry(blocked, "reason:", &blocked.reason))?;
    section(out, "Console errors", &findings.console_errors, remark)?;
    section(out, "Failed requests", &overview.failed_requests, |failed| {
        format!(
            "{}{}: {}",
            code(&format!("{} {}", failed.method, failed.url)),
            in_step(failed.step),
            code(&failed.reason)
        )
    })?;
    section(out, "Gaps in the record", &findings.gaps, remark)?;
    let warnings: Vec<_> = manifest.warnings.iter().map(|first| Repeated { count: 1, first }).collect();
    section(out, "Warnings", &warnings, |warning| code(warning))?;

    if overview.steps > 0 {
        writeln!(out, "<details><summary>{steps}</summary>\n")?;
        for step in run.steps()?.iter().take(MAX_STEPS) {
            writeln!(out, "{}. {}", step.step, code(&step.label))?;
        }
        more(out, overview.steps, MAX_STEPS)?;
        writeln!(out, "</details>\n")?;
    }
    if let Some(digest) = overview.digest {
        writeln!(out, "Digest `{digest}`\n")?;
    }
    Ok(())
}

/// The terminal's diff, in an indented block, which no text can end.
pub(super) fn write_comparison(comparison: &Comparison, out: &mut dyn Write) -> Result<()> {
    writeln!(out, "## Against the baseline: {}\n", comparison.summary())?;
    let text = anstream::adapter::strip_str(&comparison.to_text()).to_string();
    let lines: Vec<_> = text.lines().skip(1).collect();
    for line in lines.iter().take(MAX_DIFF_LINES) {
        writeln!(out, "    {}", shortened(line, MAX_SPAN))?;
    }
    more(out, lines.len(), MAX_DIFF_LINES)
}

fn section<T>(out: &mut dyn Write, title: &str, items: &[Repeated<T>], describe: impl Fn(&T) -> String) -> Result<()> {
    if items.is_empty() {
        return Ok(());
    }
    writeln!(out, "### {title} ({})\n", total(items))?;
    for item in items.iter().take(MAX_FINDINGS) {
        let times = if item.count > 1 { format!("{}× ", item.count) } else { String::new() };
        writeln!(out, "- {times}{}", describe(&item.first))?;
    }
    more(out, items.len(), MAX_FINDINGS)
}

fn more(out: &mut dyn Write, count: usize, shown: usize) -> Result<()> {
    if count > shown {
        writeln!(out, "\nAnd {} more.", count - shown)?;
    }
    Ok(writeln!(out)?)
}

fn journal_entry(entry: &JournalEntry, link: &str, why: &str) -> String {
    let operation = entry.operation.as_ref().map(|name| format!(" {}", code(name))).unwrap_or_default();
    let request = code(&format!("{} {}", entry.method, entry.url));
    format!("{request}{operation}{}, {link} {}", in_step(entry.step), code(why))
}

fn remark(remark: &Remark) -> String {
    code(remark.text.lines().next().unwrap_or_default()) + &in_step(remark.step)
}

fn in_step(step: Option<u32>) -> String {
    step.map(|step| format!(" in step {step}")).unwrap_or_default()
}

fn capitalised(words: &str) -> String {
    let mut letters = words.chars();
    letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).collect()
}

/// One line, fenced by more backticks than it holds in a row.
fn code(text: &str) -> String {
    let text = shortened(&printable(text.trim()), MAX_SPAN);
    match text.split(|character| character != '`').map(str::len).max().unwrap_or_default() {
        0 if !text.is_empty() => format!("`{text}`"),
        // Renderers give up on very long fences, so a long row of backticks is spelt another way.
        9.. => format!("`{}`", text.replace('`', "ˋ")),
        longest => format!("{fence} {text} {fence}", fence = "`".repeat(longest + 1)),
    }
}
