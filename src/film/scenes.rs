//! What the film shows, and for how long.

use std::collections::HashMap;

use anyhow::Result;
use serde::Serialize;

use crate::run::{Decided, Findings, Rect, Repeated, Run, Status, Step, Viewport};
use crate::terminal::{counted, printable, shortened};

const AIM_MS: u32 = 900;
const RESULT_MS: u32 = 1400;
const READING_MS: u32 = 3200;
/// Players end at the last frame's start, so the last picture is given twice.
const END_MS: u32 = 100;
const MAX_CALLOUTS: usize = 4;
const MAX_CARD_LINES: usize = 22;

/// Frames that a player can seek to the start of.
pub(super) type Scene = Vec<Still>;

/// As `studio.js` describes it.
#[derive(Clone, Default, Serialize)]
pub(super) struct Still {
    #[serde(skip)]
    pub(super) ms: u32,
    #[serde(skip)]
    pub(super) screenshot: Option<String>,
    caption: String,
    detail: String,
    progress: f64,
    mark: Option<(Rect, Viewport)>,
    callouts: Vec<Callout>,
    /// In place of a screenshot.
    lines: Vec<String>,
}

#[derive(Clone, Serialize)]
struct Callout {
    is_bad: bool,
    label: &'static str,
    text: String,
}

pub(super) fn of(run: &Run) -> Result<Vec<Scene>> {
    let (findings, tests, mut steps) = (Findings::of(run)?, run.tests()?, run.steps()?);
    steps.sort_by_key(|step| step.test);
    let mut callouts = callouts(&findings);
    let scene = |(index, step): (usize, &Step)| {
        let test = step.test.and_then(|test| tests.get(test as usize)).map(|test| format!("{} · ", test.name.title));
        let plain = Still {
            caption: line(&format!("{} of {}  {}", index + 1, steps.len(), step.label)),
            detail: line(&format!("{}step {} · {}", test.unwrap_or_default(), step.step, step.url)),
            progress: (index + 1) as f64 / steps.len() as f64,
            ..Still::default()
        };
        let callouts = callouts.remove(&Some(step.step)).unwrap_or_default();
        let aim = step.before.as_ref().zip(step.element_box.zip(step.viewport)).map(|(before, mark)| Still {
            ms: AIM_MS,
            screenshot: Some(before.screenshot.clone()),
            mark: Some(mark),
            ..plain.clone()
        });
        let result = Still {
            ms: if callouts.is_empty() { RESULT_MS } else { READING_MS },
            screenshot: step.after.as_ref().map(|after| after.screenshot.clone()),
            lines: vec![line(&format!("Not captured: {}", step.gap.as_deref().unwrap_or("the screenshot is missing")))],
            callouts: few(callouts),
            ..plain
        };
        aim.into_iter().chain([result]).collect()
    };
    let mut scenes: Vec<Scene> = steps.iter().enumerate().map(scene).collect();
    let end = ending(run, &findings, few(callouts.remove(&None).unwrap_or_default()));
    scenes.push(vec![end.clone(), Still { ms: END_MS, ..end }]);
    Ok(scenes)
}

/// By step, the gravest first.
fn callouts(findings: &Findings) -> HashMap<Option<u32>, Vec<Callout>> {
    let of_request = |Repeated { count, first: Decided { entry, outcome, failed, .. } }: &Repeated<Decided>| {
        let (is_bad, label) = match () {
            () if !entry.decision.went_through() => (true, "BLOCKED"),
            () if *failed => (true, "FAILED"),
            () => (false, "SENT"),
        };
        let times = if *count > 1 { format!("{count}× ") } else { String::new() };
        let text = format!("{times}{} {}: {}", entry.method, entry.url, outcome.as_ref().unwrap_or(&entry.reason));
        (entry.step, Callout { is_bad, label, text: line(&text) })
    };
    let errors = findings.console_errors.iter().map(|Repeated { first, .. }| {
        (
            first.step,
            Callout { is_bad: true, label: "ERROR", text: line(first.text.lines().next().unwrap_or_default()) },
        )
    });
    let mut by_step = HashMap::<_, Vec<_>>::new();
    for (step, callout) in findings.blocked.iter().chain(&findings.permitted).map(of_request).chain(errors) {
        by_step.entry(step).or_default().push(callout);
    }
    by_step
}

fn few(mut callouts: Vec<Callout>) -> Vec<Callout> {
    if callouts.len() > MAX_CALLOUTS {
        let rest = callouts.split_off(MAX_CALLOUTS - 1);
        let text = format!("{} more, which the report lists", rest.len());
        callouts.push(Callout { is_bad: rest.iter().any(|it| it.is_bad), label: "AND", text });
    }
    callouts
}

fn ending(run: &Run, findings: &Findings, callouts: Vec<Callout>) -> Still {
    let (manifest, total) = (&run.manifest, |all: &[Repeated<Decided>]| all.iter().map(|it| it.count).sum::<u64>());
    let totals =
        format!("{} let through, {} blocked", counted(total(&findings.permitted), "write"), total(&findings.blocked));
    let causes = findings
        .causes
        .iter()
        .flat_map(|cause| [""].into_iter().chain(cause.test.as_deref()).chain(cause.text.lines()));
    let lines = [&*totals].into_iter().chain(manifest.warnings.iter().map(String::as_str)).chain(causes);
    Still {
        ms: if manifest.status == Status::Passed { RESULT_MS } else { READING_MS },
        caption: line(&format!(
            "{}{}",
            manifest.status,
            manifest.failure.as_ref().map(|why| format!(": {why}")).unwrap_or_default()
        )),
        detail: line(&format!("{} · {}", manifest.id, manifest.command.join(" "))),
        progress: 1.0,
        lines: lines.take(MAX_CARD_LINES).map(line).collect(),
        callouts,
        ..Still::default()
    }
}

fn line(text: &str) -> String {
    printable(&shortened(&text.replace('\t', "  "), 200))
}
