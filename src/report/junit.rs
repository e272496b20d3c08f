//! A run as JUnit XML: a case for the run and one for each step. A step fails only for what `--fail-on`
//! names, so that the cases agree with the exit status.

use std::collections::HashMap;
use std::io::Write;
use std::time::Duration;

use anyhow::Result;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::overview::{Overview, failure_of};
use crate::run::{Decision, Manifest, MessageKind, Run, Status};
use crate::terminal::printable;

pub(crate) fn write_junit(run: &Run, out: &mut dyn Write) -> Result<()> {
    let (manifest, overview) = (&run.manifest, Overview::of(run)?);
    let mut events = events_by_step(run)?;
    let mut steps = Vec::new();
    for step in run.steps()? {
        let mut events = events.remove(&Some(step.step)).unwrap_or_default();
        events.extend(step.gap.map(|text| Event { kind: "gap", text }));
        let failure = events.iter().find(|event| fails_on(manifest, event.kind));
        let status = failure.map(|event| failed(NonSuccessKind::Failure, event.kind, &event.text));
        steps.push(case(manifest, &format!("step {}: {}", step.step, step.label), status, &events));
    }
    let mut rest: Vec<_> = events.into_iter().collect();
    rest.sort_by_key(|(step, _)| *step);
    let warnings = manifest.warnings.iter().map(|text| Event { kind: "warning", text: text.clone() });
    let rest: Vec<_> = warnings.chain(rest.into_iter().flat_map(|(_, events)| events)).collect();
    let status = match manifest.status {
        Status::Passed => None,
        Status::Failed => Some(failed(NonSuccessKind::Failure, "failed", &overview.detail)),
        other => Some(failed(NonSuccessKind::Error, &other.to_string(), &overview.detail)),
    };
    let mut whole = case(manifest, &format!("run: {}", manifest.command.join(" ")), status, &rest);
    let mut suite = TestSuite::new(xml_text(&manifest.id));
    if let Some(duration) = duration_of(manifest) {
        whole.set_time(duration);
        suite.set_time(duration);
    }
    suite.add_properties(overview.digest.as_deref().map(|digest| ("digest", digest)));
    suite.add_test_case(whole).add_test_cases(steps);
    Ok(Report::new("webwitness").add_test_suite(suite).serialize(out)?)
}

struct Event {
    /// As `--fail-on` spells it, if it can fail a run.
    kind: &'static str,
    text: String,
}

fn events_by_step(run: &Run) -> Result<HashMap<Option<u32>, Vec<Event>>> {
    let mut events: HashMap<_, Vec<_>> = HashMap::new();
    let mut add = |step, kind, text| events.entry(step).or_default().push(Event { kind, text });
    for entry in run.journal()? {
        let entry = entry?;
        let kind = match entry.decision {
            Decision::Dropped => continue,
            Decision::Blocked => "blocked",
            Decision::Allowed => "allowed",
            Decision::Approved => "approved",
        };
        add(entry.step, kind, format!("{} {}: {}", entry.method, entry.url, entry.permission.unwrap_or(entry.reason)));
    }
    for exchange in run.exchanges()? {
        let exchange = exchange?;
        if let Some(reason) = failure_of(&exchange) {
            add(exchange.step, "http-error", format!("{} {}: {reason}", exchange.method, exchange.url));
        }
    }
    for message in run.messages()? {
        match message? {
            message if message.is_error() => add(message.step, "console-error", message.text),
            message if message.kind == MessageKind::Gap => add(message.step, "gap", message.text),
            _ => {}
        }
    }
    Ok(events)
}

fn fails_on(manifest: &Manifest, kind: &str) -> bool {
    let conditions = manifest.settings["fail_on"].as_array();
    manifest.status != Status::Passed
        && conditions.map_or(kind == "blocked", |list| list.iter().any(|item| item == kind))
}

fn failed(how: NonSuccessKind, kind: &str, message: &str) -> TestCaseStatus {
    let mut status = TestCaseStatus::non_success(how);
    status.set_type(kind).set_message(xml_text(message)).set_description(xml_text(message));
    status
}

fn case(manifest: &Manifest, name: &str, failure: Option<TestCaseStatus>, events: &[Event]) -> TestCase {
    let mut case = TestCase::new(xml_text(name), failure.unwrap_or_else(TestCaseStatus::success));
    case.set_classname(xml_text(&manifest.id));
    if !events.is_empty() {
        let lines: Vec<_> = events.iter().map(|event| format!("{}: {}", event.kind, xml_text(&event.text))).collect();
        case.set_system_out(lines.join("\n"));
    }
    case
}

fn duration_of(manifest: &Manifest) -> Option<Duration> {
    let time = |text| humantime::parse_rfc3339(text).ok();
    time(manifest.ended.as_deref()?)?.duration_since(time(&manifest.started)?).ok()
}

/// XML cannot hold control characters or these two, even escaped.
fn xml_text(text: &str) -> String {
    printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
