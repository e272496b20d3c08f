//! The output of `webwitness show`: one run's status and findings, followed by its steps (the recorded browser
//! actions).

use std::collections::BTreeMap;

use anstyle::Style;
use anyhow::Result;
use serde::Serialize;

use super::run_words::{duration, first_line, grounds, sender_prefix, shell_command, step_suffix, style_of, total};
use super::wording::phrases::times;
use super::wording::proof::file_summary;
use crate::model::run::{Decision, Exchange, Freeze, Manifest, Outcome, Source, Step, StepAction, Test, last_attempts};
use crate::store::run::{Cause, Decided, Findings, Remark, Repeated, Run, Simulated};
use crate::system::clock::rfc3339;
use crate::system::terminal::{BOLD, DIM, GREEN, RED, YELLOW, counted, printable, shortened};

/// How many failed tests are quoted in full. Each further one still has its line among the tests.
const MAX_CAUSES: usize = 5;
const MAX_CAUSE_LINES: usize = 60;
const MAX_ADDRESS_CHARACTERS: usize = 2000;
const MAX_LINE_CHARACTERS: usize = 300;

/// Which of a run's requests are listed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Requests {
    Failed,
    All,
}

/// The data that `show` prints. Serialised, this is the output of `show --json`.
#[derive(Serialize)]
pub(crate) struct Shown<'a> {
    #[serde(flatten)]
    manifest: &'a Manifest,
    dir: String,
    #[serde(flatten)]
    findings: Findings,
    tests: Vec<Test>,
    steps: Vec<Step>,
    /// The requests to list, in the order of their steps.
    requests: Vec<Exchange>,
    /// How many requests each step made, listed or not.
    #[serde(skip)]
    request_counts: BTreeMap<Option<u32>, usize>,
    /// Whether the run was unpacked from an archive. Its folder is then temporary, and is not printed.
    #[serde(skip)]
    is_unpacked: bool,
}

impl<'a> Shown<'a> {
    pub(crate) fn of(run: &'a Run, listed: Requests) -> Result<Self> {
        let mut requests = Vec::new();
        let mut request_counts = BTreeMap::new();
        for exchange in run.exchanges()? {
            let exchange = exchange?;
            if exchange.decision != Decision::Dropped {
                *request_counts.entry(exchange.step).or_default() += 1;
            }
            if listed == Requests::All || exchange.is_http_error() {
                requests.push(exchange);
            }
        }
        requests.sort_by_key(|exchange| (exchange.step, exchange.t));
        Ok(Self {
            manifest: &run.manifest,
            dir: run.dir.to_string_lossy().into_owned(),
            findings: Findings::of(run)?,
            steps: run.steps()?,
            tests: run.tests()?,
            requests,
            request_counts,
            is_unpacked: run.unpacked.is_some(),
        })
    }

    /// Formats the run for a terminal, with ANSI styles.
    pub(crate) fn to_text(&self) -> String {
        let mut lines = vec![self.headline()];
        if !self.findings.causes.is_empty() {
            lines.extend(self.findings.causes.iter().take(MAX_CAUSES).flat_map(cause_lines));
            lines.push(String::new());
        }
        lines.extend(self.metadata_lines());
        self.add_sections(&mut lines);
        lines.join("\n") + "\n"
    }

    fn headline(&self) -> String {
        let status = self.manifest.status;
        let style = style_of(status).bold();
        let mut headline = format!("{style}{status}{style:#}");
        if let Some(failure) = &self.manifest.failure {
            headline += &format!(" ({})", brief(&failure.to_string()));
        }
        let mut totals = Vec::new();
        let tests = last_attempts(&self.tests).len();
        if tests > 0 {
            totals.push(counted(tests, "test"));
        }
        totals.push(counted(self.steps.len(), "step"));
        totals.push(counted(self.request_counts.values().sum::<usize>(), "request"));
        totals.push(format!("{} blocked", total(&self.findings.blocked)));
        totals.push(counted(total(&self.findings.console_errors), "console error"));
        format!("{headline}: {}", totals.join(", "))
    }

    /// Lines of metadata, such as the run's id, command and start time.
    fn metadata_lines(&self) -> Vec<String> {
        let manifest = self.manifest;
        let mut facts = Vec::new();
        let mut add = |name: &str, value: &str| facts.push(format!("{DIM}{name:8}{DIM:#} {}", brief(value)));
        add("run", &manifest.id);
        if !manifest.command.is_empty() {
            add("command", &shell_command(&manifest.command));
        }
        match duration(manifest) {
            Some(took) => add(
                "started",
                &format!("{}, took {:.1} s", manifest.started, took.as_secs_f64()),
            ),
            None => add("started", &manifest.started),
        }
        if let Some(commit) = &manifest.git_commit {
            let modified = if manifest.git_modified {
                ", with tracked files modified"
            } else {
                ""
            };
            add("commit", &format!("{commit}{modified}"));
        }
        if let Some(browser) = &manifest.versions.browser {
            add("browser", browser);
        }
        if let Some(freeze) = &manifest.freeze {
            add("clock", &clock_and_seed(freeze));
        }
        if !self.is_unpacked {
            add("folder", &self.dir);
        }
        facts
    }

    fn add_sections(&self, lines: &mut Vec<String>) {
        let mut add = |title: &str, section: Vec<String>| {
            if !section.is_empty() {
                lines.push(format!("\n{BOLD}{title}{BOLD:#}"));
                lines.extend(section);
            }
        };
        let findings = &self.findings;
        let plain_item = |text: &String| item(1, &brief(text), None);
        add("warnings", self.manifest.warnings.iter().map(plain_item).collect());
        add("failed checks", findings.failed_checks.iter().map(remark).collect());
        add("blocked", findings.blocked.iter().map(decided).collect());
        add("let through", findings.permitted.iter().map(decided).collect());
        add("simulated", findings.simulated.iter().map(simulated).collect());
        add("the command reached", findings.reached.iter().map(plain_item).collect());
        add("console errors", findings.console_errors.iter().map(remark).collect());
        add("gaps", findings.gaps.iter().map(remark).collect());
        add("tests", self.tests_with_steps());

        let outside_tests = self.steps.iter().filter(|step| step.test.is_none());
        let title = if self.tests.is_empty() {
            "steps"
        } else {
            "steps outside any test"
        };
        add(title, outside_tests.flat_map(|step| self.step_lines(step)).collect());

        let is_known_step =
            |step: Option<u32>| self.steps.binary_search_by_key(&step, |known| Some(known.step)).is_ok();
        let outside_steps = self.requests.iter().filter(|exchange| !is_known_step(exchange.step));
        add(
            "requests outside any step",
            outside_steps
                .map(|exchange| format!("  {}", request(exchange)))
                .collect(),
        );
    }

    /// Lists every attempt of every test, with its steps. Tests whose last attempt failed come first.
    fn tests_with_steps(&self) -> Vec<String> {
        let mut steps_by_test = BTreeMap::<_, Vec<_>>::new();
        for step in &self.steps {
            steps_by_test.entry(step.test).or_default().push(step);
        }
        let last_attempts: BTreeMap<_, _> = self.tests.iter().map(|test| (&test.name, test)).collect();
        let mut attempts = Vec::from_iter(&self.tests);
        attempts.sort_by_key(|test| (!last_attempts[&test.name].outcome.is_failure(), &test.name));

        let mut lines = Vec::new();
        for test in attempts {
            lines.push(test_heading(test, last_attempts[&test.name]));
            if let Some(error) = &test.error {
                lines.push(format!("    {RED}{}{RED:#}", brief(error)));
            }
            for step in steps_by_test.get(&Some(test.test)).into_iter().flatten() {
                lines.extend(self.step_lines(step).iter().map(|line| format!("  {line}")));
            }
        }
        lines
    }

    /// A step's line, and one for each of its requests that is listed.
    fn step_lines(&self, step: &Step) -> Vec<String> {
        let mut notes = Vec::new();
        if step.tab > 1 {
            notes.push(format!("tab {}", step.tab));
        }
        if let Some(hook) = &step.hook {
            notes.push(brief(hook));
        }
        if let Some(count) = self.request_counts.get(&Some(step.step)) {
            notes.push(counted(count, "request"));
        }
        if !step.states.is_empty() {
            notes.push(counted(step.states.len() + 1, "state"));
        }
        if let Some(awaited) = &step.unsettled {
            notes.push(format!("unsettled: {}", brief(&awaited.to_string())));
        }
        let mark = if step.action == StepAction::Mark { "mark " } else { "" };
        let mut line = format!("{:4}  {mark}{}", step.step, brief(&step.label));
        if !notes.is_empty() {
            line += &format!(" {DIM}({}){DIM:#}", notes.join(", "));
        }

        let mut lines = vec![line];
        for file in &step.files {
            lines.push(format!(
                "{:8}{} {DIM}({}){DIM:#}",
                "",
                brief(&file.path),
                file_summary(file)
            ));
        }
        let first = self
            .requests
            .partition_point(|exchange| exchange.step < Some(step.step));
        for exchange in self.requests[first..]
            .iter()
            .take_while(|exchange| exchange.step == Some(step.step))
        {
            lines.push(format!("{:8}{}", "", request(exchange)));
        }
        lines
    }
}

fn clock_and_seed(freeze: &Freeze) -> String {
    let clock = match freeze.frozen_at() {
        Some(time) => format!("frozen at {}", rfc3339(time)),
        None => "real".into(),
    };
    let fresh = if freeze.seed_is_fresh { " (fresh)" } else { "" };
    format!("{clock}, seed {}{fresh}", freeze.seed)
}

fn test_heading(test: &Test, last_attempt: &Test) -> String {
    let style = match test.outcome {
        Outcome::Passed => GREEN,
        Outcome::Failed => RED,
        Outcome::Skipped | Outcome::Interrupted => YELLOW,
    };
    let mut heading = format!(
        "  {style}{}{style:#} {BOLD}{}{BOLD:#}",
        test.outcome,
        brief(&test.name.to_string())
    );
    let is_retried = test.attempt > 1 || last_attempt.test != test.test;
    if is_retried {
        heading += &format!(" {DIM}(attempt {}){DIM:#}", test.attempt);
    }
    heading
}

/// A failed test's error, or the last lines that the command printed.
fn cause_lines(cause: &Cause) -> Vec<String> {
    let title = cause.test.as_deref().map_or("the command's last lines".into(), brief);
    let mut heading = format!("\n{RED}{BOLD}{title}{BOLD:#}");
    if let Some(step) = cause.step {
        heading += &format!(" {DIM}(after step {step}){DIM:#}");
    }
    let mut lines = vec![heading];
    for line in cause.text.lines().take(MAX_CAUSE_LINES) {
        lines.push(format!("  {DIM}│{DIM:#} {}", brief(&line.replace('\t', "  "))));
    }
    lines
}

/// Formats a request that the guard blocked or permitted. Further lines show its body, its outcome and the flag that
/// would allow it.
fn decided(Repeated { count, first }: &Repeated<Decided>) -> String {
    let entry = &first.entry;
    let mut target = format!("{} {}", entry.method, entry.url);
    if let Some(operation) = &entry.operation {
        target += &format!("#{operation}");
    }
    let target = printable(&shortened(&target, MAX_ADDRESS_CHARACTERS));
    let text = format!("{}{target}: {}", sender_prefix(entry), brief(grounds(entry)));

    let mut lines = vec![item(*count, &text, entry.step)];
    if let Some(sent) = &first.sent {
        lines.push(format!("body: {}", brief(sent)));
    }
    match &first.outcome {
        Some(outcome) if first.failed => lines.push(format!("{RED}failed: {}{RED:#}", brief(outcome))),
        Some(outcome) => lines.push(format!("outcome: {}", brief(outcome))),
        None => {}
    }
    if let Some(flag) = &entry.remedy {
        lines.push(format!("to allow it: {BOLD}{}{BOLD:#}", printable(flag)));
    }
    lines.join("\n    ")
}

fn simulated(Repeated { count, first }: &Repeated<Simulated>) -> String {
    let text = format!("{} {}: {}", first.method, first.url, first.outcome);
    item(*count, &brief(&text), first.step)
}

fn remark(Repeated { count, first }: &Repeated<Remark>) -> String {
    item(*count, &brief(&first.text), first.step)
}

fn request(exchange: &Exchange) -> String {
    let style = match exchange.decision {
        Decision::Blocked => RED,
        Decision::Dropped => DIM,
        Decision::Allowed | Decision::Approved if exchange.is_http_error() => YELLOW,
        Decision::Allowed | Decision::Approved => Style::new(),
    };
    let mut notes = Vec::new();
    if exchange.decision != Decision::Allowed {
        notes.push(exchange.decision.to_string());
    }
    if !matches!(exchange.source, Source::Network | Source::Guard) {
        notes.push(exchange.source.to_string());
    }
    if let Some(sender) = exchange.sender.mark() {
        notes.push(sender.into());
    }
    if let Some(error) = &exchange.error {
        notes.push(brief(&error.to_string()));
    }
    let status = exchange.status.map_or("---".into(), |status| status.to_string());
    let mut text = format!("{status} {} {}", brief(&exchange.method), brief(&exchange.url));
    if !notes.is_empty() {
        text += &format!(" ({})", notes.join(", "));
    }
    format!("{style}{text}{style:#}")
}

/// One line of a section, for something that happened `count` times and first at `step`.
fn item(count: u64, text: &str, step: Option<u32>) -> String {
    format!("  {}{text}{}", times(count), step_suffix(step))
}

fn brief(text: &str) -> String {
    first_line(text, MAX_LINE_CHARACTERS)
}
