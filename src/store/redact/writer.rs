//! The only way to write to a run (a recorded session). Everything passes through the redactor before it reaches a
//! file.
//!
//! A method that returns no error reports a failed write through [`Writer::failure`].

use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use serde::Serialize;

use super::again::SecondPass;
use super::console_budget::{Admission, ConsoleBudget, gap_in_place_of};
use super::files::Files;
use super::flow::Flow;
use super::killed::RecoveryFiles;
use super::naming::Naming;
use super::output::OutputLog;
use super::redactor::{Clean, Redactor, Scrub};
use crate::model::layout::{Layout, Spot};
use crate::model::run::*;
use crate::store::git;
use crate::store::run::*;
use crate::system::clock::{now_ms, rfc3339};
use crate::system::contained::contained;
use crate::system::locked::Locked;

const ORDINARY_WORD: &str = "one of the run's credentials is an ordinary word, so it is redacted only where it was typed \
    or sent as one; give the test account one with digits in it";

/// Writes one run. It is shared by every thread that records.
pub(crate) struct Writer {
    pub(crate) redactor: Arc<Redactor>,
    files: Files,
    manifest: Mutex<Manifest>,
    counts: Mutex<Counts>,
    /// The tests that have begun, used to attribute each log line to its test.
    suite: Mutex<Suite>,
    output: Mutex<OutputLog>,
    /// The time at which each step began, in the order of the steps.
    step_times: Mutex<Vec<u64>>,
    console_budget: Mutex<ConsoleBudget>,
    /// The result of each check, with its step's number.
    checks: Mutex<Vec<(u32, CheckResult)>>,
}

/// How a run ended.
pub(crate) struct FinalStatus {
    pub(crate) status: Status,
    pub(crate) exit_code: u8,
    pub(crate) failure: Option<RunFailure>,
}

impl Writer {
    /// Creates a run. The caller sets `command`, `settings` and `freeze` in `manifest`. The id, the start time, the git
    /// state and the versions are filled in here.
    pub(crate) fn create(runs_dir: &Path, naming: Naming<'_>, redactor: Redactor, manifest: Manifest) -> Result<Self> {
        let (files, started) = naming.claim(runs_dir)?;
        let manifest = Manifest {
            format: FORMAT,
            hears_clients: true,
            id: files.id.clone(),
            started: rfc3339(started),
            git_commit: git::head(),
            git_modified: git::has_modified_files(),
            versions: Versions {
                webwitness: env!("CARGO_PKG_VERSION").into(),
                browser: None,
            },
            ..manifest
        };
        files
            .document(MANIFEST, &redactor.clean(manifest.clone()))
            .context("cannot write run.json")?;
        redactor.known.lessons.begin();
        Ok(Self {
            redactor: Arc::new(redactor),
            files,
            manifest: Mutex::new(manifest),
            counts: Mutex::default(),
            suite: Mutex::default(),
            output: Mutex::default(),
            step_times: Mutex::default(),
            console_budget: Mutex::default(),
            checks: Mutex::default(),
        })
    }

    /// Returns what another process needs in order to finish the run's redaction if this one is killed.
    pub(crate) fn recovery_files(&self) -> io::Result<RecoveryFiles> {
        RecoveryFiles::of(self.dir(), &self.redactor)
    }

    pub(crate) fn dir(&self) -> &Path {
        &self.files.dir
    }

    pub(crate) fn id(&self) -> &str {
        &self.files.id
    }

    pub(crate) fn counts(&self) -> Counts {
        *self.counts.locked()
    }

    /// Describes the first write that failed. If there is one, the recording is incomplete.
    pub(crate) fn failure(&self) -> Option<&str> {
        self.files.failure.get().map(String::as_str)
    }

    /// Changes `run.json`, unless the run has ended.
    pub(crate) fn amend(&self, change: impl FnOnce(&mut Manifest)) {
        let mut manifest = self.manifest.locked();
        if manifest.status == Status::Running {
            change(&mut manifest);
            let _ = self.files.document(MANIFEST, &self.redactor.clean(manifest.clone()));
        }
    }

    /// Notes a warning in `run.json`, once.
    pub(crate) fn warn(&self, warning: String) {
        if !self.manifest.locked().warnings.contains(&warning) {
            self.amend(|manifest| manifest.warnings.push(warning));
        }
    }

    /// Records a browser that was started outside the guard, and returns whether it is the first of its kind. Its
    /// warning goes first in the list, since reports may show only the first few.
    pub(crate) fn note_foreign(&self, found: ForeignBrowser) -> bool {
        let mut is_new = false;
        self.amend(|manifest| {
            let is_alike = |known: &&mut ForeignBrowser| {
                known.program == found.program && known.fate == found.fate && known.remedy == found.remedy
            };
            if let Some(known) = manifest.foreign_browsers.iter_mut().find(is_alike) {
                known.count += 1;
                return;
            }
            if found.fate != Fate::Spared {
                manifest.warnings.insert(0, found.to_string());
            }
            manifest.foreign_browsers.push(found);
            is_new = true;
        });
        is_new
    }

    /// Whether a browser that was started outside the guard has been stopped.
    pub(crate) fn has_stopped_a_browser(&self) -> bool {
        self.manifest
            .locked()
            .foreign_browsers
            .iter()
            .any(|browser| browser.fate == Fate::Stopped)
    }

    /// The manifest as it stands, before redaction.
    pub(crate) fn manifest(&self) -> Manifest {
        self.manifest.locked().clone()
    }

    /// Adds a test and returns its index. The test is recorded as interrupted until [`Self::end_test`] is called.
    pub(crate) fn begin_test(&self, test: Test) -> u32 {
        let mut suite = self.suite.locked();
        let index = suite.tests.len() as u32;
        suite.tests.push(Test {
            t: now_ms(),
            test: index,
            ..test
        });
        self.write_tests(&suite, None);
        index
    }

    pub(crate) fn end_test(&self, index: u32, outcome: Outcome, error: Option<String>) {
        let mut suite = self.suite.locked();
        let Some(test) = suite.tests.get_mut(index as usize) else {
            return;
        };
        test.ended = Some(now_ms());
        test.outcome = outcome;
        let ended = Test { error, ..test.clone() };
        self.write_tests(&suite, Some(ended));
    }

    /// Notes that a hook belongs to one test alone. It is written when the test ends.
    pub(crate) fn add_own_hook(&self, index: u32, name: String) {
        if let Some(test) = self.suite.locked().tests.get_mut(index as usize) {
            test.own_hooks.push(name);
        }
    }

    /// Stores the result of comparing this run with its baseline.
    pub(crate) fn baseline(&self, comparison: serde_json::Value) -> io::Result<()> {
        self.files.document(BASELINE, &self.redactor.clean(comparison))
    }

    /// Stores how the project's files differed from their commit when the run began.
    pub(crate) fn code(&self, changes: Vec<FileChange>) {
        let _ = self.files.whole_log(CODE, &self.cleaned(CODE, changes));
    }

    /// Stores which lines of the project's files ran.
    pub(crate) fn coverage(&self, files: Vec<FileCoverage>, extent: CoverageExtent) {
        let _ = self.files.whole_log(COVERAGE, &self.cleaned(COVERAGE, files));
        self.amend(|manifest| manifest.coverage = Some(extent));
    }

    /// Whether a test has begun.
    pub(crate) fn has_tests(&self) -> bool {
        !self.suite.locked().tests.is_empty()
    }

    /// Returns the checks that failed and were the last word on their claims, each with its step's number.
    pub(crate) fn failed_checks(&self) -> Vec<(u32, CheckResult)> {
        let mut checks = self.checks.locked().clone();
        checks.sort_by_key(|(step, _)| *step);
        last_failures(checks, |(_, result)| result)
    }

    /// Adds one of the guard's decisions to `guard.jsonl`.
    pub(crate) fn journal(&self, mut entry: JournalEntry) -> io::Result<()> {
        entry.test = entry.test.or_else(|| self.suite.locked().test_of(entry.step, entry.t));
        self.counts.locked().blocked += u64::from(entry.decision == Decision::Blocked);
        self.counts.locked().dropped += u64::from(entry.decision == Decision::Dropped);
        self.append(GUARD, vec![entry], Vec::new())
    }

    /// Adds a message to `console.jsonl`, unless the size limit has been reached. A gap, which reports that something
    /// is missing from the recording, is always added.
    pub(crate) fn message(&self, mut message: Message) {
        message.test = self.suite.locked().test_of(message.step, message.t);
        self.counts.locked().console_errors += u64::from(message.is_error());
        self.counts.locked().gaps += u64::from(message.kind == MessageKind::Gap);
        if message.kind != MessageKind::Gap {
            let admission = self.console_budget.locked().admit(&message);
            match admission {
                Admission::Fits => {}
                Admission::FirstOverLimit => return self.message(gap_in_place_of(&message)),
                Admission::OverLimit => return,
            }
        }
        let _ = self.append(CONSOLE, vec![message], Vec::new());
    }

    /// Appends the `finished` steps permanently, and the `open` ones as provisional lines, which the next call
    /// replaces.
    pub(crate) fn steps(&self, finished: Vec<Step>, open: Vec<Step>) {
        self.note_open_steps(&open);
        let checks = finished
            .iter()
            .filter_map(|step| Some((step.step, step.check.clone()?)));
        self.checks.locked().extend(checks);
        self.counts.locked().steps += finished.len() as u64;
        self.counts.locked().gaps += finished.iter().filter(|step| step.gap.is_some()).count() as u64;
        let _ = self.append(STEPS, finished, open);
    }

    /// Adds exchanges to `network.jsonl`.
    pub(crate) fn exchanges(&self, mut exchanges: Vec<Exchange>) {
        for exchange in &mut exchanges {
            exchange.test = exchange
                .test
                .or_else(|| self.suite.locked().test_of(exchange.step, exchange.t));
            let mut counts = self.counts.locked();
            counts.requests += u64::from(exchange.decision != Decision::Dropped);
            counts.http_errors += u64::from(exchange.is_http_error());
            counts.replay_misses += u64::from(exchange.source == Source::ReplayMiss && !exchange.is_unbidden());
        }
        let _ = self.append(NETWORK, exchanges, Vec::new());
    }

    /// Adds the wrapped command's output to `output.jsonl`, with the step and the test during which it was printed.
    pub(crate) fn output(&self, mut printed: Vec<Printed>) {
        for lines in &mut printed {
            let begun = self.step_times.locked().partition_point(|t| *t <= lines.t);
            lines.step = (begun > 0).then_some(begun as u32);
            lines.test = self.suite.locked().test_of(None, lines.t);
        }
        let _ = self.output.locked().add(self.cleaned(OUTPUT, printed), &self.files);
    }

    /// Stores a decoded body, and returns its hash.
    pub(crate) fn body(&self, body: &[u8], content_type: Option<&str>, flow: Flow) -> io::Result<String> {
        self.files.body(&self.redactor.body(body, content_type, flow))
    }

    /// Stores the messages of a socket or an event stream as a body, and returns its hash.
    pub(crate) fn socket_messages(&self, messages: impl Iterator<Item = SocketMessage>) -> io::Result<String> {
        self.files.body(&self.redactor.socket_messages(messages))
    }

    /// Stores a snapshot of a page's DOM, and returns the nodes that display secrets.
    pub(crate) fn dom(&self, path: &str, html: &str) -> io::Result<Vec<Spot>> {
        let (redacted, spots) = self.redactor.page(html);
        self.files.capture(path, &redacted)?;
        Ok(spots)
    }

    pub(crate) fn layout(&self, path: &str, layout: Layout) -> io::Result<()> {
        self.files.capture(path, &self.redactor.layout(layout))
    }

    /// Stores a screenshot with `secret_areas` painted out. `css_width` is its width in CSS pixels.
    pub(crate) fn screenshot(&self, path: &str, png: &[u8], secret_areas: &[Rect], css_width: f64) -> io::Result<()> {
        let painted = Redactor::picture(png, secret_areas, css_width).map_err(io::Error::other)?;
        self.files.capture(path, &painted)
    }

    /// Closes the logs, and makes a second pass to remove each secret from whatever was written before it was learnt.
    pub(crate) fn close(&self) {
        self.files.free_reserve();
        let _ = self.output.locked().trim(&self.files);
        let _ = self.put_steps_in_order();
        self.files.close_logs();
        let Some(probe) = self.redactor.known.lessons.take_probe() else {
            return;
        };
        let redact = || {
            SecondPass {
                run: &Run::open(self.dir())?,
                redactor: &self.redactor,
                probe,
            }
            .redact_all()
        };
        if let Err(error) = contained(redact).unwrap_or_else(|fault| Err(fault.into())) {
            let why = format!("a secret that was learnt late may remain in the run, so do not share it: {error:#}");
            self.files.failure.get_or_init(|| why);
        }
    }

    /// Writes the final manifest and the checksums, and returns the run's digest. Call [`Self::close`] first.
    pub(crate) fn seal(&self, ending: &FinalStatus) -> Result<String> {
        let mut manifest = self.manifest.locked();
        manifest.ended = Some(rfc3339(now_ms()));
        manifest.status = ending.status;
        manifest.exit_code = Some(ending.exit_code);
        manifest.failure = ending.failure.clone();
        manifest.counts = self.counts();
        manifest.control = None;
        if self.redactor.has_ordinary_word() {
            manifest.warnings.push(ORDINARY_WORD.into());
        }
        let sealed = self.files.seal(&self.redactor.clean(manifest.clone()));
        sealed.with_context(|| format!("cannot seal the run in {}", self.dir().display()))
    }

    /// Remembers each open step's test and start time, so that later log lines can be attributed to a test and a step.
    fn note_open_steps(&self, open: &[Step]) {
        let tests = open.iter().filter_map(|step| Some((step.step, step.test?)));
        self.suite.locked().test_by_step.extend(tests);
        let mut step_times = self.step_times.locked();
        let known_count = step_times.len();
        let new_steps = open.iter().filter(|step| step.step as usize > known_count);
        step_times.extend(new_steps.map(|step| step.t));
    }

    /// Sorts the step log. Steps are written as they finish, and with several tabs that may not be the order they began
    /// in.
    fn put_steps_in_order(&self) -> Result<()> {
        let written = Tail::<Step>::open(self.dir().join(STEPS))?.read();
        if !written.is_sorted_by_key(|step| step.step) {
            let sorted = Run::unread(self.dir())?.steps()?;
            self.files.replace(STEPS, &self.cleaned(STEPS, sorted))?;
        }
        Ok(())
    }

    /// Appends `ended` permanently, and the tests that are still running as provisional lines.
    fn write_tests(&self, suite: &Suite, ended: Option<Test>) {
        let running = suite
            .tests
            .iter()
            .filter(|test| test.ended.is_none())
            .cloned()
            .collect();
        let _ = self.append(TESTS, Vec::from_iter(ended), running);
    }

    fn append<T: Scrub + Serialize>(&self, log: &str, finished: Vec<T>, open: Vec<T>) -> io::Result<()> {
        self.files
            .append(log, &self.cleaned(log, finished), &self.cleaned(log, open))
    }

    /// Redacts the lines of a log. If redacting a line panics, the line is dropped and a gap message reports it.
    fn cleaned<T: Scrub>(&self, log: &str, lines: Vec<T>) -> Vec<Clean<T>> {
        let mut cleaned = Vec::new();
        for line in lines {
            match contained(|| self.redactor.clean(line)) {
                Ok(line) => cleaned.push(line),
                // The gap is written directly, since the caller may have the lock that `Self::message` would take.
                Err(fault) => {
                    let gap = Message::ours(MessageKind::Gap, format!("a line of {log} is missing: {fault}"));
                    self.counts.locked().gaps += 1;
                    let _ = self.files.append(CONSOLE, &[self.redactor.clean(gap)], &[]);
                }
            }
        }
        cleaned
    }
}
