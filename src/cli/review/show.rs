//! `show`: one run, with what a reviewer must know ahead of its steps.

use std::collections::BTreeMap;

use anstyle::Style;
use anyhow::Result;
use serde::Serialize;

use super::list::{style_of, typed};
use crate::cli::global::Global;
use crate::run::{
    Cause, Decided, Decision, Exchange, Findings, Manifest, Outcome, Remark, Repeated, Run, Source, Step, Test,
};
use crate::terminal::{BOLD, DIM, GREEN, RED, YELLOW, counted, print_json, print_text, printable, shortened};

const MAX_CAUSES: usize = 5;
const MAX_CAUSE_LINES: usize = 60;
const MAX_ADDRESS: usize = 2000;

/// The output of `show --json`.
#[derive(Serialize)]
struct Shown<'a> {
    #[serde(flatten)]
    manifest: &'a Manifest,
    dir: String,
    #[serde(flatten)]
    findings: Findings,
    tests: Vec<Test>,
    steps: Vec<Step>,
    /// The failed ones, unless all were asked for.
    requests: Vec<Exchange>,
    #[serde(skip)]
    requests_by_step: BTreeMap<Option<u32>, usize>,
}

pub(super) fn print(run: &Run, all_requests: bool, global: &Global) -> Result<()> {
    let (mut requests, mut requests_by_step) = (Vec::new(), BTreeMap::new());
    for exchange in run.exchanges()? {
        let exchange = exchange?;
        *requests_by_step.entry(exchange.step).or_default() += usize::from(exchange.decision != Decision::Dropped);
        if all_requests || exchange.is_http_error() {
            requests.push(exchange);
        }
    }
    requests.sort_by_key(|exchange| (exchange.step, exchange.t));
    let (dir, findings, steps) = (run.dir.to_string_lossy().into_owned(), Findings::of(run)?, run.steps()?);
    let shown =
        Shown { manifest: &run.manifest, dir, findings, tests: run.tests()?, steps, requests, requests_by_step };
    if global.json {
        return print_json(&shown);
    }
    let mut lines = shown.heading();
    if !shown.findings.causes.is_empty() {
        lines.splice(1..1, causes(&shown.findings.causes).into_iter().chain([String::new()]));
    }
    if run.unpacked.is_none() {
        lines.push(fact("folder", &shown.dir));
    }
    for (title, section) in shown.sections().into_iter().filter(|(_, section)| !section.is_empty()) {
        lines.push(format!("\n{BOLD}{title}{BOLD:#}"));
        lines.extend(section);
    }
    print_text(&(lines.join("\n") + "\n"))
}

impl Shown<'_> {
    fn heading(&self) -> Vec<String> {
        let Manifest { id, status, failure, command, started, ended, git_commit, versions, freeze, .. } = self.manifest;
        let style = style_of(*status).bold();
        let why = failure.as_ref().map(|why| format!(" ({})", brief(why))).unwrap_or_default();
        let total = |findings: &[Repeated<Remark>]| findings.iter().map(|found| found.count).sum::<u64>();
        let tests = crate::run::last_attempts(&self.tests).len();
        let mut totals = vec![
            counted(self.steps.len(), "step"),
            counted(self.requests_by_step.values().sum::<usize>(), "request"),
            format!("{} blocked", self.findings.blocked.iter().map(|found| found.count).sum::<u64>()),
            counted(total(&self.findings.console_errors), "console error"),
        ];
        totals.splice(..0, (tests > 0).then(|| counted(tests, "test")));
        let instant = |text: &str| humantime::parse_rfc3339(text).ok();
        let took = ended.as_deref().and_then(|ended| instant(ended)?.duration_since(instant(started)?).ok());
        let took = took.map(|took| format!(", took {:.1} s", took.as_secs_f64())).unwrap_or_default();
        let clock = freeze.as_ref().map(|freeze| {
            let clock =
                freeze.frozen_at().map_or("real".into(), |clock| format!("frozen at {}", crate::clock::rfc3339(clock)));
            format!("{clock}, seed {}", freeze.seed)
        });
        let facts = [
            ("run", Some(id.clone())),
            ("command", (!command.is_empty()).then(|| typed(command))),
            ("started", Some(format!("{started}{took}"))),
            (
                "commit",
                git_commit.clone().map(|commit| {
                    commit + if self.manifest.git_modified { ", with tracked files modified" } else { "" }
                }),
            ),
            ("browser", versions.browser.clone()),
            ("clock", clock),
        ];
        let facts = facts.into_iter().filter_map(|(name, value)| Some(fact(name, &value?)));
        [format!("{style}{status}{style:#}{why}: {}", totals.join(", "))].into_iter().chain(facts).collect()
    }

    fn sections(&self) -> [(&'static str, Vec<String>); 8] {
        let Findings { blocked, permitted, console_errors, gaps, .. } = &self.findings;
        let remarks = |remarks: &[Repeated<Remark>]| {
            remarks.iter().map(|it| finding(it.count, &brief(&it.first.text), it.first.step)).collect()
        };
        let is_known = |step: Option<u32>| self.steps.binary_search_by_key(&step, |known| Some(known.step)).is_ok();
        let stepless = self.requests.iter().filter(|exchange| !is_known(exchange.step));
        [
            ("warnings", self.manifest.warnings.iter().map(|warning| finding(1, &brief(warning), None)).collect()),
            ("blocked", blocked.iter().map(decided).collect()),
            ("let through", permitted.iter().map(decided).collect()),
            ("console errors", remarks(console_errors)),
            ("gaps", remarks(gaps)),
            ("tests", self.tests()),
            (
                if self.tests.is_empty() { "steps" } else { "steps outside any test" },
                self.steps.iter().filter(|step| step.test.is_none()).flat_map(|step| self.step(step)).collect(),
            ),
            ("requests outside any step", stepless.map(|exchange| format!("  {}", request(exchange))).collect()),
        ]
    }

    /// Each with its steps, and those that failed first.
    fn tests(&self) -> Vec<String> {
        let mut steps = BTreeMap::<_, Vec<_>>::new();
        self.steps.iter().for_each(|step| steps.entry(step.test).or_default().push(step));
        let last: BTreeMap<_, _> = self.tests.iter().map(|test| (&test.name, test)).collect();
        let mut tests = Vec::from_iter(&self.tests);
        tests.sort_by_key(|test| (!last[&test.name].outcome.is_failure(), &test.name));
        let describe = |test: &Test| {
            let style = match test.outcome {
                Outcome::Passed => GREEN,
                Outcome::Failed => RED,
                Outcome::Skipped | Outcome::Interrupted => YELLOW,
            };
            let is_retried = test.attempt > 1 || last[&test.name].test != test.test;
            let attempt = if is_retried { format!(" {DIM}(attempt {}){DIM:#}", test.attempt) } else { String::new() };
            let heading =
                format!("  {style}{}{style:#} {BOLD}{}{BOLD:#}{attempt}", test.outcome, brief(&test.name.to_string()));
            let error = test.error.iter().map(|error| format!("    {RED}{}{RED:#}", brief(error)));
            let steps = steps.get(&Some(test.test)).into_iter().flatten().flat_map(|step| self.step(step));
            [heading].into_iter().chain(error).chain(steps.map(|line| format!("  {line}"))).collect::<Vec<_>>()
        };
        tests.into_iter().flat_map(describe).collect()
    }

    fn step(&self, step: &Step) -> Vec<String> {
        let mut notes = Vec::new();
        notes.extend((step.tab > 1).then(|| format!("tab {}", step.tab)));
        notes.extend(step.hook.as_deref().map(brief));
        notes
            .extend(self.requests_by_step.get(&Some(step.step)).filter(|it| **it > 0).map(|it| counted(it, "request")));
        notes.extend(step.unsettled.iter().map(|what| format!("unsettled: {}", brief(what))));
        let notes = if notes.is_empty() { String::new() } else { format!(" {DIM}({}){DIM:#}", notes.join(", ")) };
        let mark = if step.action == "mark" { "mark " } else { "" };
        let mut lines = vec![format!("{:4}  {mark}{}{notes}", step.step, brief(&step.label))];
        let first = self.requests.partition_point(|exchange| exchange.step < Some(step.step));
        let requests = self.requests[first..].iter().take_while(|exchange| exchange.step == Some(step.step));
        lines.extend(requests.map(|exchange| format!("{:8}{}", "", request(exchange))));
        lines
    }
}

/// Past the first few, each failed test has its line among the tests.
fn causes(causes: &[Cause]) -> Vec<String> {
    let describe = |Cause { test, step, text, .. }: &Cause| {
        let title = test.as_deref().map_or("the command's last lines".into(), brief);
        let step = step.map(|step| format!(" {DIM}(after step {step}){DIM:#}")).unwrap_or_default();
        let lines = text
            .lines()
            .take(MAX_CAUSE_LINES)
            .map(|line| format!("  {DIM}│{DIM:#} {}", brief(&line.replace('\t', "  "))));
        Vec::from_iter([format!("\n{RED}{BOLD}{title}{BOLD:#}{step}")].into_iter().chain(lines))
    };
    causes.iter().take(MAX_CAUSES).flat_map(describe).collect()
}

fn decided(Repeated { count, first: Decided { entry, sent, outcome, failed, .. } }: &Repeated<Decided>) -> String {
    let operation = entry.operation.as_ref().map(|name| format!("#{name}")).unwrap_or_default();
    let why = entry.permission.as_ref().unwrap_or(&entry.reason);
    let target = printable(&shortened(&format!("{} {}{operation}", entry.method, entry.url), MAX_ADDRESS));
    let style = if *failed { RED } else { Style::new() };
    let details = [
        sent.as_ref().map(|sent| format!("body: {}", brief(sent))),
        outcome
            .as_ref()
            .map(|it| format!("{style}{}: {}{style:#}", if *failed { "failed" } else { "outcome" }, brief(it))),
        entry.remedy.as_ref().map(|flag| format!("to allow it: {BOLD}{}{BOLD:#}", printable(flag))),
    ];
    let first = finding(*count, &format!("{target}: {}", brief(why)), entry.step);
    Vec::from_iter([first].into_iter().chain(details.into_iter().flatten())).join("\n    ")
}

fn request(exchange: &Exchange) -> String {
    let style = match exchange.decision {
        Decision::Blocked => RED,
        Decision::Dropped => DIM,
        _ if exchange.is_http_error() => YELLOW,
        _ => Style::new(),
    };
    let mut notes = Vec::new();
    notes.extend((exchange.decision != Decision::Allowed).then(|| exchange.decision.to_string()));
    notes.extend((!matches!(exchange.source, Source::Network | Source::Guard)).then(|| exchange.source.to_string()));
    notes.extend(exchange.error.as_deref().map(brief));
    let notes = if notes.is_empty() { String::new() } else { format!(" ({})", notes.join(", ")) };
    let status = exchange.status.map_or("---".into(), |status| status.to_string());
    format!("{style}{status} {} {}{notes}{style:#}", brief(&exchange.method), brief(&exchange.url))
}

fn finding(count: u64, text: &str, step: Option<u32>) -> String {
    let times = if count > 1 { format!("{count}× ") } else { String::new() };
    let step = step.map(|step| format!(" {DIM}(step {step}){DIM:#}")).unwrap_or_default();
    format!("  {times}{text}{step}")
}

fn fact(name: &str, value: &str) -> String {
    format!("{DIM}{name:8}{DIM:#} {}", brief(value))
}

fn brief(text: &str) -> String {
    printable(&shortened(text.lines().next().unwrap_or_default(), 300))
}
