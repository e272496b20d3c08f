//! Writes a summary of a run in Markdown, for a pull request or a CI job.

use std::io::Write;

use anyhow::Result;

use super::check::Check;
use super::check_markdown::write_check;
use super::markdown_text::{MAX_FINDINGS, MAX_STEPS, block, code, list};
use super::overview::Overview;
use super::run_words::{grounds, sender_prefix, total};
use super::wording::phrases::times;
use crate::model::run::{Manifest, Test, last_attempts};
use crate::store::run::{Cause, Decided, Remark, Repeated, Run};
use crate::system::terminal::counted;

/// How many failed tests have their whole error quoted. The others have only its first line.
const MAX_QUOTED_TESTS: usize = 2;
/// The exit status when a run fails because of a `--fail-on` condition.
const FAILED_ON_CONDITION: u8 = 3;

pub(crate) fn write_markdown(run: &Run, out: &mut dyn Write) -> Result<()> {
    let manifest = &run.manifest;
    let overview = Overview::of(run)?;
    let mark = overview.tone.emoji();
    writeln!(out, "## {mark} {}: {}\n", overview.headline, code(&manifest.id))?;
    let check = Check::of(run)?;
    let attempts = run.tests()?;
    // If only the baseline comparison failed the run, its section explains that better than the general reason.
    let has_failed_on_baseline_alone = check.as_ref().is_some_and(|check| check.fails)
        && manifest.exit_code == Some(FAILED_ON_CONDITION)
        && overview.findings.blocked.is_empty();
    if !has_failed_on_baseline_alone {
        // A failure message may contain untrusted text from a page or a command, so it is shown as code.
        let detail = if manifest.failure.is_some() {
            code(&overview.detail)
        } else {
            capitalised(&overview.detail)
        };
        writeln!(out, "{detail}\n")?;
    }
    write_causes(&overview.findings.causes, out)?;

    let tests = last_attempts(&attempts);
    let Some(check) = &check else {
        return write_whole_run(run, &overview, &tests, out);
    };
    write_check(check, out)?;
    writeln!(out, "<details><summary>The whole run</summary>\n")?;
    write_whole_run(run, &overview, &tests, out)?;
    Ok(writeln!(out, "</details>\n")?)
}

/// Writes the totals, the findings, the list of tests (or of steps, if there are no tests), and the digest.
fn write_whole_run(run: &Run, overview: &Overview, tests: &[&Test], out: &mut dyn Write) -> Result<()> {
    let steps = counted(overview.steps, "step");
    let requests = counted(overview.requests, "request");
    let test_count = counted(tests.len(), "test");
    let in_tests = if tests.is_empty() {
        String::new()
    } else {
        format!(" in {test_count}")
    };
    let command = code(&run.manifest.command.join(" "));
    writeln!(out, "{command} made {steps} and {requests}{in_tests}.\n")?;
    write_findings(&run.manifest, overview, out)?;

    if !tests.is_empty() {
        writeln!(out, "<details><summary>{test_count}</summary>\n")?;
        list(out, tests.iter().copied().map(test_item), MAX_STEPS)?;
        writeln!(out, "</details>\n")?;
    } else if overview.steps > 0 {
        writeln!(out, "<details><summary>{steps}</summary>\n")?;
        let items = run
            .steps()?
            .into_iter()
            .map(|step| format!("{}. {}", step.step, code(&step.label)));
        list(out, items, MAX_STEPS)?;
        writeln!(out, "</details>\n")?;
    }
    if let Some(digest) = &overview.digest {
        writeln!(out, "Digest `{digest}`\n")?;
    }
    Ok(())
}

fn write_findings(manifest: &Manifest, overview: &Overview, out: &mut dyn Write) -> Result<()> {
    let findings = &overview.findings;
    section(
        out,
        "Flaky tests, with their first errors",
        &once_each(&findings.flaky),
        test_failure,
    )?;
    section(out, "Checks that failed", &findings.failed_checks, remark)?;
    section(out, "Writes that went through", &findings.permitted, |write| {
        decided(write, "permission")
    })?;
    section(out, "Blocked", &findings.blocked, |blocked| decided(blocked, "reason"))?;
    section(out, "Simulated, and not sent", &findings.simulated, |simulated| {
        let request = request(&simulated.method, &simulated.url);
        format!("{request}{}: {}", in_step(simulated.step), code(&simulated.outcome))
    })?;
    section(out, "Console errors", &findings.console_errors, remark)?;
    section(out, "Failed requests", &overview.failed_requests, |failed| {
        let request = request(&failed.method, &failed.url);
        format!("{request}{}: {}", in_step(failed.step), code(&failed.reason))
    })?;
    section(out, "Gaps in the record", &findings.gaps, remark)?;
    section(out, "Warnings", &once_each(&manifest.warnings), |warning| code(warning))
}

/// Writes the failed tests, or else the last lines that the command printed.
fn write_causes(causes: &[Cause], out: &mut dyn Write) -> Result<()> {
    let (failed_tests, outputs): (Vec<_>, Vec<_>) = causes.iter().partition(|cause| cause.test.is_some());
    section(out, "Failed tests", &once_each(&failed_tests), |cause| {
        let mut text = test_failure(cause);
        let is_among_first = failed_tests
            .iter()
            .take(MAX_QUOTED_TESTS)
            .any(|first| first.test == cause.test);
        if is_among_first && cause.text.contains('\n') {
            text += &format!("\n\n{}", block(&cause.text, "  "));
        }
        text
    })?;
    for output in outputs {
        writeln!(out, "### The command's last lines\n\n{}\n", block(&output.text, ""))?;
    }
    Ok(())
}

fn test_failure(cause: &&Cause) -> String {
    let place = cause.place.as_ref().map(|place| format!(" at {}", code(place)));
    format!(
        "{}: {}{}",
        code(cause.test.as_deref().unwrap_or_default()),
        code(&cause.headline),
        place.unwrap_or_default()
    )
}

/// Writes a heading and a list, unless there are no items.
fn section<T>(out: &mut dyn Write, title: &str, items: &[Repeated<T>], describe: impl Fn(&T) -> String) -> Result<()> {
    if items.is_empty() {
        return Ok(());
    }
    writeln!(out, "### {title} ({})\n", total(items))?;
    let line = |item: &Repeated<T>| format!("- {}{}", times(item.count), describe(&item.first));
    list(out, items.iter().map(line), MAX_FINDINGS)
}

/// Gives each item a repeat count of 1, which is the form that [`section`] expects.
fn once_each<T>(items: &[T]) -> Vec<Repeated<&T>> {
    items.iter().map(|first| Repeated { count: 1, first }).collect()
}

fn test_item(test: &Test) -> String {
    let mut item = format!("- {} {}", code(&test.name.to_string()), test.outcome);
    if test.attempt > 1 {
        item += &format!(" at attempt {}", test.attempt);
    }
    item
}

/// Formats a request that the guard blocked or permitted. `label` introduces the explanation, and is `reason` or
/// `permission`.
fn decided(decided: &Decided, label: &str) -> String {
    let entry = &decided.entry;
    let mut text = sender_prefix(entry) + &request(&entry.method, &entry.url);
    if let Some(operation) = &entry.operation {
        text += &format!(" {}", code(operation));
    }
    text += &format!("{}, {label}: {}", in_step(entry.step), code(grounds(entry)));
    if let Some(sent) = &decided.sent {
        text += &format!(", body: {}", code(sent));
    }
    if let Some(outcome) = &decided.outcome {
        let label = if decided.failed { "**failed:**" } else { "outcome:" };
        text += &format!(", {label} {}", code(outcome));
    }
    text
}

fn request(method: &str, url: &str) -> String {
    code(&format!("{method} {url}"))
}

fn remark(remark: &Remark) -> String {
    code(remark.text.lines().next().unwrap_or_default()) + &in_step(remark.step)
}

fn in_step(step: Option<u32>) -> String {
    step.map(|step| format!(" in step {step}")).unwrap_or_default()
}

fn capitalised(sentence: &str) -> String {
    let mut sentence = sentence.to_owned();
    if let Some(first_letter) = sentence.get_mut(..1) {
        first_letter.make_ascii_uppercase();
    }
    sentence
}
