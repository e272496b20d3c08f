//! A run in Markdown, for a pull request.

use std::io::Write;

use anyhow::Result;

use super::check::write_check;
use super::markdown_text::{MAX_FINDINGS, MAX_STEPS, block, code, list};
use super::overview::{Overview, Tone, total};
use crate::diff::Check;
use crate::run::{Cause, Decided, Remark, Repeated, Run, Test, last_attempts};
use crate::terminal::counted;

/// Of the other failed tests, only the first line is given.
const MAX_QUOTED_TESTS: usize = 2;

pub(crate) fn write_markdown(run: &Run, out: &mut dyn Write) -> Result<()> {
    let (manifest, overview) = (&run.manifest, Overview::of(run)?);
    let mark = match overview.tone {
        Tone::Good => "✅",
        Tone::Warn => "⚠️",
        Tone::Bad => "❌",
        Tone::Live => "⏳",
    };
    writeln!(out, "## {mark} {}: {}\n", overview.headline, code(&manifest.id))?;
    let (check, attempts) = (Check::of(run)?, run.tests()?);
    let (steps, requests) = (counted(overview.steps, "step"), counted(overview.requests, "request"));
    let is_told_below = check.as_ref().is_some_and(|check| check.fails)
        && manifest.exit_code == Some(3)
        && overview.findings.blocked.is_empty();
    if !is_told_below {
        writeln!(
            out,
            "{}\n",
            if manifest.failure.is_some() { code(&overview.detail) } else { capitalised(&overview.detail) }
        )?;
    }
    let tests = last_attempts(&attempts);
    write_causes(&overview.findings.causes, out)?;
    if let Some(check) = &check {
        write_check(check, out)?;
        writeln!(out, "<details><summary>The whole run</summary>\n")?;
    }
    let in_tests = if tests.is_empty() { String::new() } else { format!(" in {}", counted(tests.len(), "test")) };
    writeln!(out, "{} made {steps} and {requests}{in_tests}.\n", code(&manifest.command.join(" ")))?;

    let findings = &overview.findings;
    section(out, "Writes that went through", &findings.permitted, |write| decided(write, "permission:"))?;
    section(out, "Blocked", &findings.blocked, |blocked| decided(blocked, "reason:"))?;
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

    if !tests.is_empty() {
        writeln!(out, "<details><summary>{}</summary>\n", counted(tests.len(), "test"))?;
        list(out, tests.into_iter().map(test_line), MAX_STEPS)?;
        writeln!(out, "</details>\n")?;
    } else if overview.steps > 0 {
        writeln!(out, "<details><summary>{steps}</summary>\n")?;
        list(out, run.steps()?.iter().map(|step| format!("{}. {}", step.step, code(&step.label))), MAX_STEPS)?;
        writeln!(out, "</details>\n")?;
    }
    if let Some(digest) = overview.digest {
        writeln!(out, "Digest `{digest}`\n")?;
    }
    if check.is_some() {
        writeln!(out, "</details>\n")?;
    }
    Ok(())
}

fn write_causes(causes: &[Cause], out: &mut dyn Write) -> Result<()> {
    let (tests, output): (Vec<_>, Vec<_>) = causes.iter().partition(|cause| cause.test.is_some());
    let tests = Vec::from_iter(tests.into_iter().map(|first| Repeated { count: 1, first }));
    section(out, "Failed tests", &tests, |cause| {
        let is_quoted =
            cause.text.contains('\n') && tests.iter().take(MAX_QUOTED_TESTS).any(|it| it.first.test == cause.test);
        let whole = if is_quoted { format!("\n\n{}", block(&cause.text, "  ")) } else { String::new() };
        format!("{}: {}{whole}", code(cause.test.as_deref().unwrap_or_default()), code(&cause.headline))
    })?;
    output
        .iter()
        .try_for_each(|cause| writeln!(out, "### The command's last lines\n\n{}\n", block(&cause.text, "")))?;
    Ok(())
}

fn test_line(test: &Test) -> String {
    let attempt = if test.attempt > 1 { format!(" at attempt {}", test.attempt) } else { String::new() };
    format!("- {} {}{attempt}", code(&test.name.to_string()), test.outcome)
}

fn section<T>(out: &mut dyn Write, title: &str, items: &[Repeated<T>], describe: impl Fn(&T) -> String) -> Result<()> {
    if items.is_empty() {
        return Ok(());
    }
    writeln!(out, "### {title} ({})\n", total(items))?;
    let line = |item: &Repeated<T>| {
        let times = if item.count > 1 { format!("{}× ", item.count) } else { String::new() };
        format!("- {times}{}", describe(&item.first))
    };
    list(out, items.iter().map(line), MAX_FINDINGS)
}

fn decided(Decided { entry, sent, outcome, failed, .. }: &Decided, link: &str) -> String {
    let operation = entry.operation.as_ref().map(|name| format!(" {}", code(name))).unwrap_or_default();
    let request = code(&format!("{} {}", entry.method, entry.url));
    let why = code(entry.permission.as_ref().unwrap_or(&entry.reason));
    let details = [("body:", sent), (if *failed { "**failed:**" } else { "outcome:" }, outcome)];
    let details = details.into_iter().filter_map(|(name, text)| Some(format!(", {name} {}", code(text.as_ref()?))));
    format!("{request}{operation}{}, {link} {why}{}", in_step(entry.step), details.collect::<String>())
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
