//! A run as JUnit XML: a case for the run, and one for each test or else each step. A case fails only if its test did, or
//! for what `--fail-on` names, so that the cases agree with the exit status.

use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::time::Duration;

use anyhow::Result;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::overview::Overview;
use crate::diff::{Check, Judgement};
use crate::run::{Decision, Manifest, MessageKind, Outcome, Run, Status, Test, last_attempts};
use crate::terminal::printable;

pub(crate) fn write_junit(run: &Run, out: &mut dyn Write) -> Result<()> {
    let (manifest, overview) = (&run.manifest, Overview::of(run)?);
    let (mut events, tests) = (events(run)?, run.tests()?);
    let mut steps = Vec::new();
    for step in run.steps()? {
        let (name, gap) =
            (format!("step {}: {}", step.step, step.label), step.gap.map(|text| Event { kind: "gap", text }));
        if let Some(test) = step.test {
            events
                .entry(Owner::Test(test))
                .or_default()
                .extend([Event { kind: "step", text: name[5..].into() }].into_iter().chain(gap));
            continue;
        }
        let mut events = events.remove(&Owner::Step(Some(step.step))).unwrap_or_default();
        events.extend(gap);
        steps.push(case(manifest, &name, failure_among(manifest, &events), &events));
    }
    let check = Check::of(run)?.filter(|check| check.fails);
    let mut changes = HashMap::<_, Vec<_>>::new();
    for (summary, difference) in
        check.iter().flat_map(|it| it.summary.judged(Judgement::New).map(|new| (&it.summary, new)))
    {
        summary
            .tests_of(difference)
            .into_iter()
            .for_each(|test| changes.entry(&test.name).or_default().push(&*difference.text));
    }
    let of_test = |test: &Test| {
        let events = events.remove(&Owner::Test(test.test)).unwrap_or_default();
        test_case(manifest, test, &events, changes.get(&test.name).map_or(&[], Vec::as_slice))
    };
    let tests: Vec<_> = last_attempts(&tests).into_iter().map(of_test).collect();
    let warnings = manifest.warnings.iter().map(|text| Event { kind: "warning", text: text.clone() });
    let rest: Vec<_> = warnings.chain(events.into_values().flatten()).collect();
    let causes = &overview.findings.causes;
    let headline = causes.first().map(|cause| format!(": {}", cause.headline)).unwrap_or_default();
    let told = causes.iter().map(|cause| {
        format!("\n\n{}{}", cause.test.as_ref().map(|test| format!("{test}\n")).unwrap_or_default(), cause.text)
    });
    let why = format!("{}{headline}{}", overview.detail, told.collect::<String>());
    let status = match manifest.status {
        Status::Passed => None,
        Status::Failed => Some(failed(NonSuccessKind::Failure, "failed", &why)),
        other => Some(failed(NonSuccessKind::Error, &other.to_string(), &why)),
    };
    let mut whole = case(manifest, &format!("run: {}", manifest.command.join(" ")), status, &rest);
    let mut suite = TestSuite::new(xml_text(&manifest.id));
    if let Some(duration) = duration_of(manifest) {
        whole.set_time(duration);
        suite.set_time(duration);
    }
    suite.add_properties(overview.digest.as_deref().map(|digest| ("digest", digest)));
    suite.add_test_case(whole).add_test_cases(tests).add_test_cases(steps);
    Ok(Report::new("webwitness").add_test_suite(suite).serialize(out)?)
}

struct Event {
    /// As `--fail-on` spells it, if it can fail a run.
    kind: &'static str,
    text: String,
}

/// The case that an event is told in. What has none is told in the run's.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Owner {
    Step(Option<u32>),
    Test(u32),
}

fn test_case(manifest: &Manifest, test: &Test, events: &[Event], changes: &[&str]) -> TestCase {
    let error = test.error.as_deref().unwrap_or("the test did not pass");
    let status = match test.outcome {
        Outcome::Failed => Some(failed(NonSuccessKind::Failure, "failed", error)),
        Outcome::Interrupted => Some(failed(NonSuccessKind::Error, "interrupted", error)),
        Outcome::Skipped => Some(TestCaseStatus::skipped()),
        Outcome::Passed if changes.is_empty() => failure_among(manifest, events),
        Outcome::Passed => Some(failed(NonSuccessKind::Failure, "changed", &changes.join("\n"))),
    };
    let project = test.name.project.as_ref().map(|project| format!("[{project}] ")).unwrap_or_default();
    let mut case = case(manifest, &(project + &test.name.title), status, events);
    case.set_classname(xml_text(test.name.file.as_ref().unwrap_or(&manifest.id)));
    case.set_time(Duration::from_millis(test.ended.unwrap_or_default().saturating_sub(test.t)));
    case
}

fn failure_among(manifest: &Manifest, events: &[Event]) -> Option<TestCaseStatus> {
    let failure = events.iter().find(|event| fails_on(manifest, event.kind));
    failure.map(|event| failed(NonSuccessKind::Failure, event.kind, &event.text))
}

fn events(run: &Run) -> Result<BTreeMap<Owner, Vec<Event>>> {
    let mut events: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let mut add = |(step, test): (_, Option<u32>), kind, text| {
        events.entry(test.map_or(Owner::Step(step), Owner::Test)).or_default().push(Event { kind, text });
    };
    for entry in run.journal()? {
        let entry = entry?;
        let kind = match entry.decision {
            Decision::Dropped => continue,
            Decision::Blocked => "blocked",
            Decision::Allowed => "allowed",
            Decision::Approved => "approved",
        };
        add(
            (entry.step, entry.test),
            kind,
            format!("{} {}: {}", entry.method, entry.url, entry.permission.unwrap_or(entry.reason)),
        );
    }
    for exchange in run.exchanges()? {
        let exchange = exchange?;
        if let Some(reason) = exchange.failure() {
            add(
                (exchange.step, exchange.test),
                "http-error",
                format!("{} {}: {reason}", exchange.method, exchange.url),
            );
        }
    }
    for message in run.messages()? {
        match message? {
            message if message.is_error() => add((message.step, message.test), "console-error", message.text),
            message if message.kind == MessageKind::Gap => add((message.step, message.test), "gap", message.text),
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
    let lines: Vec<_> = message.lines().map(xml_text).collect();
    status.set_type(kind).set_message(lines.first().cloned().unwrap_or_default()).set_description(lines.join("\n"));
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
