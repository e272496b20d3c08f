//! The comparison with the baseline in Markdown, to be read in ten seconds.

use std::collections::BTreeSet;
use std::io::Write;

use anyhow::Result;

use super::markdown_text::{MAX_FINDINGS, code, list};
use crate::diff::{Check, Difference, Judgement, Summary, TestState};
use crate::terminal::{counted, printable};

const MAX_NAMED_TESTS: usize = 5;

pub(super) fn write_check(check: &Check, out: &mut dyn Write) -> Result<()> {
    let summary = &check.summary;
    // The run may have come from anyone, and our own headlines need no more than these.
    let headline: String =
        check.headline.chars().filter(|it| it.is_ascii_alphanumeric() || " ,;:".contains(*it)).take(300).collect();
    writeln!(out, "### Against the baseline: {headline}\n")?;
    let changes = gravest(summary);
    if !changes.is_empty() {
        list(out, changes.into_iter(), MAX_FINDINGS)?;
    }
    let writes = summary.new_writes.iter().map(|write| {
        let test = write.test.as_ref().map(|test| format!(" in {}", code(test))).unwrap_or_default();
        format!("{} {}{test}", write.decision, code(&write.request))
    });
    part(out, "New writes and blocks", writes.collect(), true)?;
    part(out, "Not compared", check.gaps.iter().map(|gap| code(gap)).collect(), true)?;
    part(out, "Warnings", check.warnings.iter().map(|warning| code(warning)).collect(), true)?;

    writeln!(out, "The baseline is {}.", code(summary.baseline.as_ref().unwrap_or(&check.a)))?;
    if let Some(report) = &check.report {
        let artifacts =
            artifacts_page().map(|page| format!(", among [the job's artifacts]({page})")).unwrap_or_default();
        writeln!(out, "The report is {}{artifacts}.", code(report))?;
    }
    if let Some(command) = &check.accept {
        writeln!(
            out,
            "If the changes are meant, download the run, and commit what this writes:\n\n    {:.400}",
            printable(command)
        )?;
    }
    writeln!(out)?;

    let texts = |judgement| summary.judged(judgement).map(|it| code(&it.text));
    part(out, "Accepted changes", texts(Judgement::Accepted).collect(), false)?;
    let ignores = summary.ignore_lines().into_iter().map(|line| format!("to quiet them: {}", code(&line)));
    part(out, "Unstable in the baseline too", ignores.chain(texts(Judgement::Unstable)).collect(), false)?;
    for (state, words) in TestState::LISTED {
        let names = summary.tests_that(state).map(|test| code(&test.name.to_string()));
        part(out, &format!("Tests that are {words}"), names.collect(), false)?;
    }
    part(out, "Accepted changes that no longer apply", summary.stale.iter().map(|path| code(path)).collect(), false)
}

/// Each changed test under its gravest change. With no tests, each change.
fn gravest(summary: &Summary) -> Vec<String> {
    let (mut told, all) = (BTreeSet::new(), Vec::from_iter(summary.judged(Judgement::New)));
    let item = |difference: &&Difference| {
        let tests: Vec<_> = difference.tests().into_iter().filter(|test| told.insert(*test)).collect();
        let names = tests.iter().filter_map(|test| summary.tests.get(*test)).map(|test| code(&test.name.to_string()));
        let mut names: Vec<_> = names.take(MAX_NAMED_TESTS).collect();
        names.extend((tests.len() > MAX_NAMED_TESTS).then(|| format!("and {} more", tests.len() - MAX_NAMED_TESTS)));
        let others =
            all.iter().filter(|other| other.sightings.iter().any(|it| it.test.is_some_and(|it| tests.contains(&it))));
        let others = match others.count() {
            0 | 1 => String::new(),
            count => format!(" and {}", counted(count - 1, "lesser change")),
        };
        match &names[..] {
            [] => summary.tests.is_empty().then(|| format!("- {}", code(&difference.text))),
            [only] => Some(format!("- **{only}**: {}{others}", code(&difference.text))),
            _ => Some(format!(
                "- **{}**: {}{others}\n  - {}",
                counted(tests.len(), "test"),
                code(&difference.text),
                names.join(", ")
            )),
        }
    };
    all.iter().filter_map(item).collect()
}

fn part(out: &mut dyn Write, title: &str, items: Vec<String>, is_open: bool) -> Result<()> {
    if items.is_empty() {
        return Ok(());
    }
    writeln!(out, "<details{}><summary>{title}</summary>\n", if is_open { " open" } else { "" })?;
    list(out, items.into_iter().map(|item| format!("- {item}")), MAX_FINDINGS)?;
    Ok(writeln!(out, "</details>\n")?)
}

fn artifacts_page() -> Option<String> {
    let variable = |name| std::env::var(name).ok();
    let github = || {
        let [server, repository, run] = ["GITHUB_SERVER_URL", "GITHUB_REPOSITORY", "GITHUB_RUN_ID"].map(variable);
        Some(format!("{}/{}/actions/runs/{}#artifacts", server?, repository?, run?))
    };
    let page = github().or_else(|| Some(variable("CI_JOB_URL")? + "/artifacts/browse"))?;
    Some(url::Url::parse(&page).ok()?.as_str().replace('(', "%28").replace(')', "%29"))
}
