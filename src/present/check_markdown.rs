//! Writes a short Markdown summary of how a run differs from its baseline, for a pull request or a CI job.

use std::io::Write;

use anyhow::Result;

use super::check::Check;
use super::markdown_text::{MAX_FINDINGS, code, list};
use super::worded::{WordedDifference, WordedSummary};
use super::wording::headline::UNCOMPARED_STATES;
use crate::compare::{Judgement, NewWrite};
use crate::system::terminal::{counted, printable};

const MAX_CHANGES: usize = 30;
const MAX_NAMED_TESTS: usize = 5;
const MAX_HEADLINE_CHARACTERS: usize = 300;

/// Whether a `<details>` element starts open.
#[derive(Clone, Copy)]
enum Fold {
    Open,
    Closed,
}

pub(super) fn write_check(check: &Check, out: &mut dyn Write) -> Result<()> {
    let summary = &check.summary;
    // The stored headline is untrusted and is not shown as code, so keep only the characters that a real headline uses.
    let is_harmless = |character: &char| character.is_ascii_alphanumeric() || " ,;:".contains(*character);
    let headline: String = check
        .headline
        .chars()
        .filter(is_harmless)
        .take(MAX_HEADLINE_CHARACTERS)
        .collect();
    writeln!(out, "### Against the baseline: {headline}\n")?;
    let changes = Vec::from_iter(
        summary
            .judged(Judgement::New)
            .map(|difference| change_item(summary, difference)),
    );
    if !changes.is_empty() {
        list(out, changes.into_iter(), MAX_CHANGES)?;
    }
    let as_code = |texts: &[String]| texts.iter().map(|text| code(text)).collect();
    details(
        out,
        "New writes and blocks",
        summary.new_writes.iter().map(new_write).collect(),
        Fold::Open,
    )?;
    details(out, "Not compared", as_code(&check.gaps), Fold::Open)?;
    details(out, "Warnings", as_code(&check.warnings), Fold::Open)?;
    write_what_next(check, out)?;

    let texts = |judgement| summary.judged(judgement).map(|difference| code(&difference.text));
    details(
        out,
        "Accepted changes",
        texts(Judgement::Accepted).collect(),
        Fold::Closed,
    )?;
    let ignores = summary
        .ignore_lines()
        .into_iter()
        .map(|line| format!("to quiet them: {}", code(&line)));
    let unstable = ignores.chain(texts(Judgement::Unstable)).collect();
    details(out, "Unstable between runs of one commit", unstable, Fold::Closed)?;
    for (state, words) in UNCOMPARED_STATES {
        let names = summary.tests_in_state(state).map(|test| code(&test.name.to_string()));
        details(out, &format!("Tests that are {words}"), names.collect(), Fold::Closed)?;
    }
    details(
        out,
        "Accepted changes that no longer apply",
        as_code(&summary.stale),
        Fold::Closed,
    )
}

/// Writes the baseline's name, the report's path and the command that accepts the changes.
fn write_what_next(check: &Check, out: &mut dyn Write) -> Result<()> {
    let baseline = check.summary.baseline.as_ref().unwrap_or(&check.a);
    writeln!(out, "The baseline is {}.", code(baseline))?;
    if let Some(report) = &check.report {
        let artifacts = artifacts_page().map(|page| format!(", among [the job's artifacts]({page})"));
        writeln!(out, "The report is {}{}.", code(report), artifacts.unwrap_or_default())?;
    }
    if let Some(command) = &check.accept {
        let command = format!("{:.400}", printable(command));
        let count = check.summary.judged(Judgement::New).count();
        if count > MAX_CHANGES {
            writeln!(
                out,
                "The report has every change. To accept one, download the run, and commit what this writes:\n"
            )?;
            writeln!(out, "    {command} --only ID")?;
        } else {
            writeln!(
                out,
                "If the changes are meant, download the run, and commit what this writes:\n"
            )?;
            writeln!(out, "    {command}")?;
            if count > 1 {
                writeln!(out, "\nIf only some are, add `--only ID` for each.")?;
            }
        }
    }
    Ok(writeln!(out)?)
}

/// Writes a change as a list item, with its id and its tests.
fn change_item(summary: &WordedSummary, difference: &WordedDifference) -> String {
    let id = difference.id.as_ref().map(|id| format!(" (id {})", code(id)));
    let change = code(&difference.text) + &id.unwrap_or_default();
    let tests = difference.tests();
    match &test_names(summary, &tests)[..] {
        [] => format!("- {change}"),
        [only] => format!("- **{only}**: {change}"),
        names => format!(
            "- **{}**: {change}\n  - {}",
            counted(tests.len(), "test"),
            names.join(", ")
        ),
    }
}

/// The names of the first few tests, and then a count of the rest.
fn test_names(summary: &WordedSummary, tests: &[usize]) -> Vec<String> {
    let named = tests
        .iter()
        .filter_map(|test| summary.tests.get(*test))
        .take(MAX_NAMED_TESTS);
    let mut names = Vec::from_iter(named.map(|test| code(&test.name.to_string())));
    if tests.len() > MAX_NAMED_TESTS {
        names.push(format!("and {} more", tests.len() - MAX_NAMED_TESTS));
    }
    names
}

fn new_write(write: &NewWrite) -> String {
    let mut text = format!("{} {}", write.decision, code(&write.request));
    if let Some(test) = &write.test {
        text += &format!(" in {}", code(test));
    }
    text
}

/// Writes a list in a `<details>` element, unless it is empty.
fn details(out: &mut dyn Write, title: &str, items: Vec<String>, fold: Fold) -> Result<()> {
    if items.is_empty() {
        return Ok(());
    }
    let start_tag = match fold {
        Fold::Open => "<details open>",
        Fold::Closed => "<details>",
    };
    writeln!(out, "{start_tag}<summary>{title}</summary>\n")?;
    list(out, items.into_iter().map(|item| format!("- {item}")), MAX_FINDINGS)?;
    Ok(writeln!(out, "</details>\n")?)
}

/// The address of this job's artifacts on GitHub or GitLab, safe to put in a Markdown link.
fn artifacts_page() -> Option<String> {
    let variable = |name| std::env::var(name).ok();
    let page = match ["GITHUB_SERVER_URL", "GITHUB_REPOSITORY", "GITHUB_RUN_ID"].map(variable) {
        [Some(server), Some(repository), Some(run)] => format!("{server}/{repository}/actions/runs/{run}#artifacts"),
        _ => variable("CI_JOB_URL")? + "/artifacts/browse",
    };
    let url = url::Url::parse(&page).ok()?;
    Some(url.as_str().replace('(', "%28").replace(')', "%29"))
}
