//! Writes a run as JUnit XML. There is a test case for the run as a whole, one for each test, and one for each step (a
//! recorded browser action) outside any test. A case fails only if its test failed or it meets a `--fail-on` condition,
//! so that the results agree with the exit status.

use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::time::Duration;

use anyhow::Result;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::check::Check;
use super::overview::Overview;
use super::run_words::{duration, grounds};
use crate::compare::Judgement;
use crate::model::run::{
    Decision, Manifest, MessageKind, Outcome, Source, Status, Step, Test, TestName, last_attempts,
};
use crate::store::run::Run;
use crate::system::terminal::printable;

/// Something that happened in a run, which becomes a line of a case's output.
struct Event {
    /// The line's label. An event that can fail a run has the name of its `--fail-on` condition.
    kind: &'static str,
    text: String,
}

/// The test or step whose case lists an event. If there is no such case, the run's own case lists it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Owner {
    Step(Option<u32>),
    Test(u32),
}

/// The events that have not been assigned to a case yet.
#[derive(Default)]
struct Events(BTreeMap<Owner, Vec<Event>>);

pub(crate) fn write_junit(run: &Run, out: &mut dyn Write) -> Result<()> {
    let manifest = &run.manifest;
    let overview = Overview::of(run)?;
    let mut events = Events::of(run)?;
    let attempts = run.tests()?;

    let mut step_cases = Vec::new();
    for step in run.steps()? {
        if step.test.is_some() {
            events.add(None, step.test, "step", format!("{}: {}", step.step, step.label));
        }
        if let Some(gap) = &step.gap {
            events.add(Some(step.step), step.test, "gap", gap.to_string());
        }
        if step.test.is_none() {
            step_cases.push(step_case(manifest, &step, &events.take(&Owner::Step(Some(step.step)))));
        }
    }

    let check = Check::of(run)?;
    let changes = check.as_ref().map(failing_changes).unwrap_or_default();
    let mut test_cases = Vec::new();
    for test in last_attempts(&attempts) {
        let own_changes = changes.get(&test.name).map(Vec::as_slice).unwrap_or_default();
        test_cases.push(test_case(
            manifest,
            test,
            &events.take(&Owner::Test(test.test)),
            own_changes,
        ));
    }

    let mut run_case = run_case(manifest, &overview, events);
    let mut suite = TestSuite::new(xml_text(&manifest.id));
    if let Some(duration) = duration(manifest) {
        run_case.set_time(duration);
        suite.set_time(duration);
    }
    suite.add_properties(overview.digest.as_deref().map(|digest| ("digest", digest)));
    suite
        .add_test_case(run_case)
        .add_test_cases(test_cases)
        .add_test_cases(step_cases);
    Ok(Report::new("webwitness").add_test_suite(suite).serialize(out)?)
}

impl Events {
    fn of(run: &Run) -> Result<Self> {
        let mut events = Self::default();
        for entry in run.journal()? {
            let entry = entry?;
            let kind = match entry.decision {
                Decision::Dropped => continue,
                Decision::Blocked => "blocked",
                Decision::Allowed => "allowed",
                Decision::Approved => "approved",
            };
            if !entry.is_contact() {
                events.add(
                    entry.step,
                    entry.test,
                    kind,
                    format!("{} {}: {}", entry.method, entry.url, grounds(&entry)),
                );
            }
        }
        for exchange in run.exchanges()? {
            let exchange = exchange?;
            let mut add = |kind, outcome| {
                events.add(
                    exchange.step,
                    exchange.test,
                    kind,
                    format!("{} {}: {outcome}", exchange.method, exchange.url),
                );
            };
            if exchange.source == Source::Simulated && exchange.decision.went_through() {
                add("simulated", exchange.outcome());
            }
            if let Some(reason) = exchange.failure() {
                add("http-error", reason);
            }
        }
        for message in run.messages()? {
            let message = message?;
            if message.is_error() {
                events.add(message.step, message.test, "console-error", message.text);
            } else if message.kind == MessageKind::Gap {
                events.add(message.step, message.test, "gap", message.text);
            }
        }
        Ok(events)
    }

    /// An event belongs to its test if it has one, and otherwise to its step.
    fn add(&mut self, step: Option<u32>, test: Option<u32>, kind: &'static str, text: String) {
        let owner = test.map_or(Owner::Step(step), Owner::Test);
        self.0.entry(owner).or_default().push(Event { kind, text });
    }

    fn take(&mut self, owner: &Owner) -> Vec<Event> {
        self.0.remove(owner).unwrap_or_default()
    }
}

/// The texts of each test's new changes, if the comparison with the baseline failed the run.
fn failing_changes(check: &Check) -> HashMap<&TestName, Vec<String>> {
    let mut changes = HashMap::<_, Vec<_>>::new();
    if check.fails {
        let new = check.summary.judged(Judgement::New);
        for difference in new.filter(|difference| difference.impact >= check.least_failing) {
            for index in difference.tests() {
                if let Some(test) = check.summary.tests.get(index) {
                    changes
                        .entry(&test.name)
                        .or_default()
                        .push(difference.text_for_test(index));
                }
            }
        }
    }
    changes
}

/// Builds the case for the whole run, which lists its warnings and the events that belong to no other case.
fn run_case(manifest: &Manifest, overview: &Overview, unassigned: Events) -> TestCase {
    let warnings = manifest.warnings.iter().map(|text| Event {
        kind: "warning",
        text: text.clone(),
    });
    let events = Vec::from_iter(warnings.chain(unassigned.0.into_values().flatten()));
    let why = why_it_ended(overview);
    let status = match manifest.status {
        Status::Passed => TestCaseStatus::success(),
        Status::Failed => failed(NonSuccessKind::Failure, "failed", &why),
        other => failed(NonSuccessKind::Error, &other.to_string(), &why),
    };
    case(
        manifest,
        &format!("run: {}", manifest.command.join(" ")),
        status,
        &events,
    )
}

/// The run's failure message: a one-line summary, and then the full text of each cause.
fn why_it_ended(overview: &Overview) -> String {
    let causes = &overview.findings.causes;
    let mut why = overview.detail.clone();
    if let Some(first) = causes.first() {
        why += &format!(": {}", first.headline);
    }
    for cause in causes {
        why += "\n\n";
        if let Some(test) = &cause.test {
            why += &format!("{test}\n");
        }
        why += &cause.text;
    }
    why
}

fn step_case(manifest: &Manifest, step: &Step, events: &[Event]) -> TestCase {
    let name = format!("step {}: {}", step.step, step.label);
    case(manifest, &name, status_by_events(manifest, events), events)
}

fn test_case(manifest: &Manifest, test: &Test, events: &[Event], changes: &[String]) -> TestCase {
    let error = test.error.as_deref().unwrap_or("the test did not pass");
    let status = match test.outcome {
        Outcome::Failed => failed(NonSuccessKind::Failure, "failed", error),
        Outcome::Interrupted => failed(NonSuccessKind::Error, "interrupted", error),
        Outcome::Skipped => TestCaseStatus::skipped(),
        Outcome::Passed if changes.is_empty() => status_by_events(manifest, events),
        Outcome::Passed => failed(NonSuccessKind::Failure, "changed", &changes.join("\n")),
    };
    let name = match &test.name.project {
        Some(project) => format!("[{project}] {}", test.name.title),
        None => test.name.title.clone(),
    };
    let mut case = case(manifest, &name, status, events);
    case.set_classname(xml_text(test.name.file.as_ref().unwrap_or(&manifest.id)));
    case.set_time(Duration::from_millis(
        test.ended.unwrap_or_default().saturating_sub(test.t),
    ));
    case
}

/// A case fails with the first of its events that meets a `--fail-on` condition.
fn status_by_events(manifest: &Manifest, events: &[Event]) -> TestCaseStatus {
    match events.iter().find(|event| fails_on(manifest, event.kind)) {
        Some(event) => failed(NonSuccessKind::Failure, event.kind, &event.text),
        None => TestCaseStatus::success(),
    }
}

/// Whether an event of this kind counts as a failure under the run's `fail_on` setting. If the run has no such setting,
/// only blocked requests do.
fn fails_on(manifest: &Manifest, kind: &str) -> bool {
    if manifest.status == Status::Passed {
        return false;
    }
    match manifest.settings["fail_on"].as_array() {
        Some(conditions) => conditions.iter().any(|condition| condition == kind),
        None => kind == "blocked",
    }
}

fn failed(how: NonSuccessKind, kind: &str, message: &str) -> TestCaseStatus {
    let lines = Vec::from_iter(message.lines().map(xml_text));
    let mut status = TestCaseStatus::non_success(how);
    status.set_type(kind);
    status.set_message(lines.first().cloned().unwrap_or_default());
    status.set_description(lines.join("\n"));
    status
}

fn case(manifest: &Manifest, name: &str, status: TestCaseStatus, events: &[Event]) -> TestCase {
    let mut case = TestCase::new(xml_text(name), status);
    case.set_classname(xml_text(&manifest.id));
    if !events.is_empty() {
        let lines = events
            .iter()
            .map(|event| format!("{}: {}", event.kind, xml_text(&event.text)));
        case.set_system_out(Vec::from_iter(lines).join("\n"));
    }
    case
}

/// XML cannot contain control characters, U+FFFE or U+FFFF, even escaped.
fn xml_text(text: &str) -> String {
    printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
