//! Decides what the film shows, and for how long. It has a scene for each step, and a closing card.

use std::collections::HashMap;

use anyhow::Result;
use serde::Serialize;

use crate::model::run::{Rect, Status, Step, Test, Viewport};
use crate::store::run::{Decided, Findings, Repeated, Run};
use crate::system::terminal::{counted, printable, shortened};

/// How long the page before a step is shown, with the element marked.
const BEFORE_STEP_MS: u32 = 900;
/// How long the page after a step is shown.
const AFTER_STEP_MS: u32 = 1400;
/// How long a still is shown if it has a callout or a failure message to read.
const READING_MS: u32 = 3200;
/// Video players stop at the start of the last frame, so the closing card is repeated as a final frame of this length.
const END_MS: u32 = 100;
const MAX_CALLOUTS: usize = 4;
/// How many lines of text fit on the closing card.
const MAX_CARD_LINES: usize = 22;

/// Stills that are encoded together. A player can seek to the start of each scene.
pub(super) type Scene = Vec<Still>;

/// One frame of the film, in the form that `studio.js` draws.
#[derive(Clone, Default, Serialize)]
pub(super) struct Still {
    #[serde(skip)]
    pub(super) duration_ms: u32,
    /// The screenshot's path within the run.
    #[serde(skip)]
    pub(super) screenshot: Option<String>,
    caption: String,
    /// A second, smaller line under the caption.
    detail: String,
    /// The position of the progress bar, from 0 to 1.
    progress: f64,
    /// The box of the element that is acted on, and the viewport that it was measured in.
    mark: Option<(Rect, Viewport)>,
    callouts: Vec<Callout>,
    /// The text that is shown if there is no screenshot.
    lines: Vec<String>,
}

/// A banner over the screenshot, which reports a request or a console error.
#[derive(Clone, Serialize)]
struct Callout {
    /// Whether it is drawn in red.
    is_bad: bool,
    /// A word in capitals, such as `BLOCKED`.
    label: &'static str,
    text: String,
}

/// Lists the scenes of a run, with the steps of each test together.
pub(super) fn of(run: &Run) -> Result<Vec<Scene>> {
    let findings = Findings::of(run)?;
    let tests = run.tests()?;
    let mut steps = run.steps()?;
    steps.sort_by_key(|step| step.test);
    let mut callouts = callouts_by_step(&findings);

    let mut scenes = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        let captioned = captioned_still(step, index + 1, steps.len(), &tests);
        let own_callouts = callouts.remove(&Some(step.step)).unwrap_or_default();
        scenes.push(step_scene(step, captioned, own_callouts));
    }
    let outside_steps = callouts.remove(&None).unwrap_or_default();
    let card = closing_card(run, &findings, outside_steps);
    scenes.push(vec![
        card.clone(),
        Still {
            duration_ms: END_MS,
            ..card
        },
    ]);
    Ok(scenes)
}

/// Makes a still that has only the captions of a step, which is at `position` of `total`, counting from 1.
fn captioned_still(step: &Step, position: usize, total: usize, tests: &[Test]) -> Still {
    let test = step.test.and_then(|test| tests.get(test as usize));
    let test_prefix = test.map(|test| format!("{} · ", test.name.title)).unwrap_or_default();
    Still {
        caption: one_line(&format!("{position} of {total}  {}", step.label)),
        detail: one_line(&format!("{test_prefix}step {} · {}", step.step, step.url)),
        progress: position as f64 / total as f64,
        ..Still::default()
    }
}

/// Shows the page before the step, if there is an element to mark, and then each state that it went through.
fn step_scene(step: &Step, captioned: Still, callouts: Vec<Callout>) -> Scene {
    let mut scene = Vec::new();
    if let Some(before) = &step.before
        && let Some(element_box) = step.element_box
        && let Some(viewport) = step.viewport
    {
        scene.push(Still {
            duration_ms: BEFORE_STEP_MS,
            screenshot: Some(before.screenshot.clone()),
            mark: Some((element_box, viewport)),
            ..captioned.clone()
        });
    }
    for state in &step.states {
        scene.push(Still {
            duration_ms: BEFORE_STEP_MS,
            screenshot: Some(state.capture.screenshot.clone()),
            ..captioned.clone()
        });
    }
    let why_missing = match &step.gap {
        Some(gap) => gap.to_string(),
        None => "the screenshot is missing".into(),
    };
    scene.push(Still {
        duration_ms: if callouts.is_empty() { AFTER_STEP_MS } else { READING_MS },
        screenshot: step.after.as_ref().map(|after| after.screenshot.clone()),
        lines: vec![one_line(&format!("Not captured: {why_missing}"))],
        callouts: capped(callouts),
        ..captioned
    });
    scene
}

/// Groups the callouts by step number, with `None` for those outside any step. Blocked requests come first, then writes
/// that were sent, and then errors.
fn callouts_by_step(findings: &Findings) -> HashMap<Option<u32>, Vec<Callout>> {
    let mut by_step = HashMap::<_, Vec<_>>::new();
    for request in findings.blocked.iter().chain(&findings.permitted) {
        by_step
            .entry(request.first.entry.step)
            .or_default()
            .push(request_callout(request));
    }
    for Repeated { first: error, .. } in &findings.console_errors {
        let first_line = error.text.lines().next().unwrap_or_default();
        let callout = Callout {
            is_bad: true,
            label: "ERROR",
            text: one_line(first_line),
        };
        by_step.entry(error.step).or_default().push(callout);
    }
    by_step
}

fn request_callout(request: &Repeated<Decided>) -> Callout {
    let Decided {
        entry, outcome, failed, ..
    } = &request.first;
    let is_blocked = !entry.decision.went_through();
    let label = if is_blocked {
        "BLOCKED"
    } else if *failed {
        "FAILED"
    } else {
        "SENT"
    };
    let mut text = format!(
        "{} {}: {}",
        entry.method,
        entry.url,
        outcome.as_ref().unwrap_or(&entry.reason)
    );
    if request.count > 1 {
        text = format!("{}× {text}", request.count);
    }
    Callout {
        is_bad: is_blocked || *failed,
        label,
        text: one_line(&text),
    }
}

/// Limits the list to [`MAX_CALLOUTS`]. If there are more, the last callout says how many were left out.
fn capped(mut callouts: Vec<Callout>) -> Vec<Callout> {
    if callouts.len() > MAX_CALLOUTS {
        let rest = callouts.split_off(MAX_CALLOUTS - 1);
        callouts.push(Callout {
            is_bad: rest.iter().any(|callout| callout.is_bad),
            label: "AND",
            text: format!("{} more, which the report lists", rest.len()),
        });
    }
    callouts
}

/// Makes the last still, which gives the run's status, its totals, its warnings and the causes of its failure.
fn closing_card(run: &Run, findings: &Findings, callouts: Vec<Callout>) -> Still {
    let manifest = &run.manifest;
    let total = |requests: &[Repeated<Decided>]| requests.iter().map(|request| request.count).sum::<u64>();
    let totals = format!(
        "{} let through, {} blocked",
        counted(total(&findings.permitted), "write"),
        total(&findings.blocked)
    );

    let mut lines = vec![totals.as_str()];
    lines.extend(manifest.warnings.iter().map(String::as_str));
    for cause in &findings.causes {
        lines.push("");
        if let Some(test) = &cause.test {
            lines.push(test);
        }
        lines.extend(cause.text.lines());
    }

    let caption = match &manifest.failure {
        Some(why) => format!("{}: {why}", manifest.status),
        None => manifest.status.to_string(),
    };
    Still {
        duration_ms: if manifest.status == Status::Passed {
            AFTER_STEP_MS
        } else {
            READING_MS
        },
        caption: one_line(&caption),
        detail: one_line(&format!("{} · {}", manifest.id, manifest.command.join(" "))),
        progress: 1.0,
        lines: lines.into_iter().take(MAX_CARD_LINES).map(one_line).collect(),
        callouts: capped(callouts),
        ..Still::default()
    }
}

/// Shortens text from a run and removes control characters, so that it can be drawn on one line.
fn one_line(text: &str) -> String {
    printable(&shortened(&text.replace('\t', "  "), 200))
}
