//! Writes a proof as Markdown that is short enough for a pull request, and in brief for an agent.

use std::io::Write;

use anyhow::Result;
use serde::Serialize;

use super::markdown_text::{code, fenced, list};
use super::overview::Tone;
use super::run_words::grounds;
use super::worded::{WordedDifference, WordedSummary};
use super::wording::phrases::times;
use super::wording::{caveats, proof as words};
use crate::compare::{Attempt, Claim, Comparison, FindingKind, Impact, Judgement, Outcome, Proof};
use crate::model::run::{Kind, Source};
use crate::store::run::{Decided, Findings, Repeated, Run};
use crate::system::terminal::counted;

const MAX_CLAIMS: usize = 20;
const MAX_ITEMS: usize = 12;
/// The patch is cut after this many lines in all.
const MAX_PATCH_LINES: usize = 120;

/// A line of a proof: our own words, and text from a run, which is quoted wherever the line is shown.
#[derive(Serialize)]
pub(super) struct Item {
    ours: String,
    quoted: Vec<String>,
}

pub(crate) fn write_proof(
    proof: &Proof,
    comparison: &Comparison,
    [earlier, later]: [&Run; 2],
    out: &mut dyn Write,
) -> Result<()> {
    writeln!(out, "## {} {}\n", tone(proof).emoji(), words::headline(proof))?;
    let data = if later.manifest.settings.get("replay_data").is_some() {
        " The second run had recorded data, so it shows nothing of the server's side."
    } else {
        ""
    };
    writeln!(
        out,
        "From {} to {}.{data}\n",
        code(&earlier.manifest.id),
        code(&later.manifest.id)
    )?;
    if !proof.claims.is_empty() {
        writeln!(out, "### Claims\n")?;
        list(out, gravest_first(proof).into_iter().map(claim_item), MAX_CLAIMS)?;
    }
    write_patch(proof, comparison, out)?;

    let summary = WordedSummary::of(&comparison.summary);
    let (elsewhere, on_page): (Vec<_>, Vec<_>) = changes_in(&summary).partition(|change| is_beyond_the_page(change));
    section(
        out,
        "What changed on the page",
        on_page.into_iter().map(change_item).collect(),
        "Nothing that a person could see or feel.",
    )?;
    section(
        out,
        "What else changed",
        elsewhere.into_iter().map(change_item).collect(),
        "No request and no console error.",
    )?;
    let mut writes = writes_of(earlier, "first run")?;
    writes.extend(writes_of(later, "second run")?);
    section(out, "Writes", writes, "None was sent, blocked or simulated.")?;
    section(
        out,
        "Not verified",
        unverified(proof, comparison, later)?,
        "Every changed line ran. Only this flow was checked.",
    )
}

/// The outcome, the claims, the files and what was not verified, as plain lines with untrusted text in them.
pub(crate) fn proof_in_brief(proof: &Proof, comparison: &Comparison, later: &Run) -> Result<Vec<String>> {
    let mut lines = vec![words::headline(proof)];
    for claim in gravest_first(proof).into_iter().take(MAX_CLAIMS) {
        let found = Vec::from_iter(
            [&claim.before, &claim.after]
                .into_iter()
                .flatten()
                .map(|attempt| attempt.found.as_str()),
        );
        lines.push(format!(
            "  {}: {} ({})",
            words::course(claim),
            claim.expectation.claim,
            found.join(" → ")
        ));
    }
    for Item { ours, quoted } in unverified(proof, comparison, later)?.into_iter().take(MAX_ITEMS) {
        lines.push(
            format!("  not verified: {ours} {}", quoted.join("  "))
                .trim_end()
                .to_owned(),
        );
    }
    Ok(lines)
}

pub(super) fn tone(proof: &Proof) -> Tone {
    match proof.outcome {
        Outcome::Proved(_) => Tone::Good,
        Outcome::ClaimsFail(_) | Outcome::Broke(_) => Tone::Bad,
        _ => Tone::Warn,
    }
}

/// Claims that fail come first, and then those that were fixed.
pub(super) fn gravest_first(proof: &Proof) -> Vec<&Claim> {
    let mut claims = Vec::from_iter(&proof.claims);
    claims.sort_by_key(|claim| match &claim.after {
        _ if !claim.is_decisive => 3,
        Some(Attempt { held: false, .. }) | None => 0,
        Some(_) if claim.is_fixed() => 1,
        Some(_) => 2,
    });
    claims
}

fn claim_item(claim: &Claim) -> String {
    let expectation = &claim.expectation;
    let mut item = format!(
        "- **{}:** {}\n  - tested as {}",
        words::course(claim),
        code(&expectation.claim),
        code(&words::test(expectation))
    );
    for (when, attempt) in [("before", &claim.before), ("now", &claim.after)] {
        if let Some(Attempt { found, step, .. }) = attempt {
            item += &format!("\n  - {when}, at step {step}: {}", code(found));
        }
    }
    item
}

fn write_patch(proof: &Proof, comparison: &Comparison, out: &mut dyn Write) -> Result<()> {
    writeln!(out, "### Patch\n")?;
    if proof.is_patch_in_both_runs {
        writeln!(
            out,
            "No code differs between the runs. Both had this uncommitted work.\n"
        )?;
    } else if proof.patch.is_empty() || comparison.code.commits.is_some() {
        let line = words::code_difference(&comparison.code).map(|line| code(&line));
        writeln!(
            out,
            "{}\n",
            line.unwrap_or("The runs did not record the project's files.".into())
        )?;
    }
    let mut room = MAX_PATCH_LINES;
    for file in proof.patch.iter().take(MAX_ITEMS) {
        writeln!(out, "{} ({})\n", code(&file.path), words::file_summary(file))?;
        let lines = Vec::from_iter(file.patch.iter().flat_map(|patch| patch.lines()));
        let shown = &lines[..lines.len().min(room)];
        room -= shown.len();
        if !shown.is_empty() {
            writeln!(out, "{}\n", fenced("diff", shown.iter().copied(), ""))?;
        }
        if shown.len() < lines.len() {
            writeln!(
                out,
                "Its patch has {} more.\n",
                counted(lines.len() - shown.len(), "line")
            )?;
        }
    }
    if proof.patch.len() > MAX_ITEMS {
        writeln!(out, "And {} more.\n", counted(proof.patch.len() - MAX_ITEMS, "file"))?;
    }
    Ok(())
}

fn changes_in(summary: &WordedSummary) -> impl Iterator<Item = &WordedDifference> {
    let mut changes = Vec::from_iter(
        summary
            .differences
            .iter()
            .filter(|change| change.judgement != Judgement::Unstable),
    );
    changes.retain(|change| change.impact != Impact::Imperceptible);
    changes.into_iter()
}

fn is_beyond_the_page(change: &WordedDifference) -> bool {
    [FindingKind::Request, FindingKind::Body, FindingKind::ConsoleError]
        .into_iter()
        .any(|kind| change.is_of_kind(kind))
}

fn change_item(change: &WordedDifference) -> Item {
    let step = change.sightings.first().and_then(|sighting| sighting.step);
    Item {
        ours: step.map(|step| format!("step {step}:")).unwrap_or_default(),
        quoted: vec![change.text.clone()],
    }
}

fn writes_of(run: &Run, which: &str) -> Result<Vec<Item>> {
    let findings = Findings::of(run)?;
    let mut items = Vec::new();
    let mut add = |count, fate: &str, quoted| {
        items.push(Item {
            ours: format!("{which}, {}{fate}:", times(count)),
            quoted,
        })
    };
    let request = |decided: &Decided| format!("{} {}", decided.entry.method, decided.entry.url);
    let is_replayed = run
        .manifest
        .settings
        .get("replay")
        .or(run.manifest.settings.get("replay_data"))
        .is_some();
    for Repeated { count, first } in findings
        .permitted
        .iter()
        .filter(|write| write.first.entry.kind == Kind::Write)
    {
        let details = [Some(request(first)), first.sent.clone(), first.outcome.clone()];
        add(
            *count,
            if is_replayed { "replayed" } else { "sent" },
            details.into_iter().flatten().collect(),
        );
    }
    for Repeated { count, first } in findings
        .blocked
        .iter()
        .filter(|blocked| blocked.first.entry.kind == Kind::Write)
    {
        add(
            *count,
            "blocked",
            vec![request(first), grounds(&first.entry).to_owned()],
        );
    }
    for exchange in run.exchanges()? {
        let exchange = exchange?;
        let is_answered_here = exchange.is_mocked() || exchange.source == Source::Simulated;
        if is_answered_here && exchange.kind == Kind::Write && exchange.decision.went_through() {
            add(
                1,
                "simulated, and not sent",
                vec![format!("{} {}", exchange.method, exchange.url)],
            );
        }
    }
    Ok(items)
}

pub(super) fn unverified(proof: &Proof, comparison: &Comparison, later: &Run) -> Result<Vec<Item>> {
    let mut items = Vec::new();
    let mut add = |ours: &str, quoted: Vec<String>| {
        items.push(Item {
            ours: ours.to_owned(),
            quoted,
        })
    };
    let manifest = &later.manifest;
    if let Some(why) = &manifest.doubt {
        add("the rerun says nothing about the app:", vec![why.clone()]);
    } else if let Some(failure) = manifest.failure.as_ref().filter(|_| manifest.stopped_at.is_some()) {
        add("the rest of the flow:", vec![failure.to_string()]);
    }
    if proof.claims.is_empty() {
        add(
            "no claim was recorded, so nothing says that the page is right. `expect` records one.",
            Vec::new(),
        );
    }
    if manifest.coverage.is_none() && !proof.patch.is_empty() {
        add(
            "the second run did not measure which lines ran. `rerun` and `run --coverage` do.",
            Vec::new(),
        );
    } else {
        for (lines, when) in [
            (&proof.unverified, ""),
            (
                &proof.unverified_earlier_work,
                ", of the uncommitted work that both runs had",
            ),
        ] {
            for lines in lines {
                let (place, why) = words::unverified(lines);
                add(
                    &format!("{why}{when}:"),
                    [place, lines.first_text.clone()]
                        .into_iter()
                        .filter(|text| !text.is_empty())
                        .collect(),
                );
            }
        }
    }
    if proof.is_coverage_partial {
        add(
            "coverage was taken for only a part of the second run, so more lines may have run.",
            Vec::new(),
        );
    }
    for gap in &comparison.caveats.gaps {
        add("a gap in the record:", vec![caveats::gap(gap)]);
    }
    let findings = Findings::of(later)?;
    for Repeated { first, .. } in &findings.blocked {
        add(
            "what follows from a request that was blocked:",
            vec![format!("{} {}", first.entry.method, first.entry.url)],
        );
    }
    for error in findings.console_errors {
        add(
            "the second run has a console error:",
            vec![error.first.text.lines().next().unwrap_or_default().to_owned()],
        );
    }
    Ok(items)
}

fn section(out: &mut dyn Write, title: &str, items: Vec<Item>, if_empty: &str) -> Result<()> {
    writeln!(out, "### {title}\n")?;
    if items.is_empty() {
        return Ok(writeln!(out, "{if_empty}\n")?);
    }
    let line = |Item { ours, quoted }: Item| {
        let quoted = Vec::from_iter(quoted.iter().map(|text| code(text))).join(", ");
        format!("- {}", format!("{ours} {quoted}").trim())
    };
    list(out, items.into_iter().map(line), MAX_ITEMS)
}
