//! The only way into a run. Everything that it is given passes the redactor before it reaches a file.

use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, bail};
use serde::Serialize;

use super::files::Files;
use super::redactor::{Redactor, Scrub};
use super::values::Flow;
use crate::clock::{now_ms, rfc3339};
use crate::git;
use crate::layout::Layout;
use crate::locked::Locked;
use crate::run::*;

const ORDINARY_WORD: &str = "one of the run's credentials is an ordinary word, so it is redacted only where it was typed \
    or sent as one; give the test account one with digits in it";

pub(crate) struct Writer {
    pub(crate) redactor: Arc<Redactor>,
    files: Files,
    manifest: Mutex<Manifest>,
    counts: Mutex<Counts>,
    suite: Mutex<Suite>,
}

/// How a run gets its id.
#[derive(Clone, Copy)]
pub(crate) enum Naming<'a> {
    Exact(&'a str),
    Timestamp { suffix: Option<&'a str> },
}

/// How a run ended.
pub(crate) struct FinalStatus {
    pub(crate) status: Status,
    pub(crate) exit_code: u8,
    pub(crate) failure: Option<String>,
}

impl Writer {
    /// Starts a run. The caller gives `manifest` its command, settings and freeze.
    pub(crate) fn create(runs_dir: &Path, naming: Naming<'_>, redactor: Redactor, manifest: Manifest) -> Result<Self> {
        let mut started = now_ms();
        let files = loop {
            let stamp = rfc3339(started).replace(':', "-");
            let id = match naming {
                Naming::Exact(id) => id.to_owned(),
                Naming::Timestamp { suffix: None } => stamp,
                Naming::Timestamp { suffix: Some(name) } => format!("{stamp}-{}", slug(name)),
            };
            match (Files::create(runs_dir, &id)?, naming) {
                (Some(files), _) => break files,
                (None, Naming::Exact(_)) => bail!(
                    "the run {id:?} exists in {} and is never overwritten; choose another --run-id",
                    runs_dir.display()
                ),
                (None, _) => started += 1,
            }
        };
        let manifest = Manifest {
            format: FORMAT,
            id: files.id.clone(),
            started: rfc3339(started),
            git_commit: git::head(),
            git_modified: git::has_modified_files(),
            versions: Versions { webwitness: env!("CARGO_PKG_VERSION").into(), browser: None },
            ..manifest
        };
        files.document(MANIFEST, &redactor.clean(manifest.clone())).context("cannot write run.json")?;
        let (counts, suite) = Default::default();
        Ok(Self { redactor: redactor.into(), files, manifest: manifest.into(), counts, suite })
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

    /// The first write that failed, after which the record is not whole.
    pub(crate) fn failure(&self) -> Option<&str> {
        self.files.failure.get().map(String::as_str)
    }

    /// Changes `run.json`. A failed write shows in [`Self::failure`].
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

    /// Returns whether it is the first of its kind. An unguarded one leads the warnings, which reports may cut short.
    pub(crate) fn note_foreign(&self, found: ForeignBrowser) -> bool {
        let mut is_new = false;
        self.amend(|manifest| {
            let is_alike = |known: &&mut ForeignBrowser| {
                (&known.program, known.fate, &known.remedy) == (&found.program, found.fate, &found.remedy)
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

    pub(crate) fn has_stopped_a_browser(&self) -> bool {
        self.manifest.locked().foreign_browsers.iter().any(|browser| browser.fate == Fate::Stopped)
    }

    /// Returns its index. It stands as interrupted until it is ended.
    pub(crate) fn begin_test(&self, test: Test) -> u32 {
        let mut suite = self.suite.locked();
        let index = suite.tests.len() as u32;
        suite.tests.push(Test { t: now_ms(), test: index, ..test });
        self.write_tests(&suite, None);
        index
    }

    pub(crate) fn end_test(&self, index: u32, outcome: Outcome, error: Option<String>) {
        let mut suite = self.suite.locked();
        let Some(test) = suite.tests.get_mut(index as usize) else { return };
        (test.ended, test.outcome) = (Some(now_ms()), outcome);
        let ended = Test { error, ..test.clone() };
        self.write_tests(&suite, Some(ended));
    }

    /// Keeps the comparison with the baseline.
    pub(crate) fn baseline(&self, comparison: serde_json::Value) -> io::Result<()> {
        self.files.document(BASELINE, &self.redactor.clean(comparison))
    }

    pub(crate) fn journal(&self, mut entry: JournalEntry) -> io::Result<()> {
        entry.test = self.suite.locked().test_of(entry.step, entry.t);
        self.counts.locked().blocked += u64::from(entry.decision == Decision::Blocked);
        self.counts.locked().dropped += u64::from(entry.decision == Decision::Dropped);
        self.append(GUARD, vec![entry], Vec::new())
    }

    /// Adds to `console.jsonl`. A failed write, here and below, shows in [`Self::failure`].
    pub(crate) fn message(&self, mut message: Message) {
        message.test = self.suite.locked().test_of(message.step, message.t);
        self.counts.locked().console_errors += u64::from(message.is_error());
        self.counts.locked().gaps += u64::from(message.kind == MessageKind::Gap);
        let _ = self.append(CONSOLE, vec![message], Vec::new());
    }

    /// Adds `finished` for good, then `open` in place of the steps that were last written as open.
    pub(crate) fn steps(&self, finished: Vec<Step>, open: Vec<Step>) {
        self.suite.locked().test_by_step.extend(open.iter().filter_map(|step| Some((step.step, step.test?))));
        self.counts.locked().steps += finished.len() as u64;
        self.counts.locked().gaps += finished.iter().filter(|step| step.gap.is_some()).count() as u64;
        let _ = self.append(STEPS, finished, open);
    }

    pub(crate) fn exchanges(&self, mut exchanges: Vec<Exchange>) {
        for exchange in &mut exchanges {
            exchange.test = self.suite.locked().test_of(exchange.step, exchange.t);
            let mut counts = self.counts.locked();
            counts.requests += u64::from(exchange.decision != Decision::Dropped);
            counts.http_errors += u64::from(exchange.is_http_error());
            counts.replay_misses += u64::from(exchange.source == Source::ReplayMiss && !exchange.is_unbidden());
        }
        let _ = self.append(NETWORK, exchanges, Vec::new());
    }

    pub(crate) fn output(&self, mut printed: Vec<Printed>) {
        printed.iter_mut().for_each(|lines| lines.test = self.suite.locked().test_of(None, lines.t));
        let _ = self.append(OUTPUT, printed, Vec::new());
    }

    /// Stores a decoded body, and returns its hash.
    pub(crate) fn body(&self, body: &[u8], content_type: Option<&str>, flow: Flow) -> io::Result<String> {
        self.files.body(&self.redactor.body(body, content_type, flow))
    }

    pub(crate) fn dom(&self, path: &str, html: &str) -> io::Result<()> {
        self.files.capture(path, &self.redactor.body(html.as_bytes(), Some("text/html"), Flow::Received))
    }

    pub(crate) fn layout(&self, path: &str, layout: Layout) -> io::Result<()> {
        self.files.capture(path, &self.redactor.layout(layout))
    }

    /// The caller has painted its secret regions out, since pixels cannot be searched.
    pub(crate) fn screenshot(&self, path: &str, png: &[u8]) -> io::Result<()> {
        self.files.capture(path, &self.redactor.masked_picture(png))
    }

    /// Ends the run, and returns its digest.
    pub(crate) fn seal(&self, ending: &FinalStatus) -> Result<String> {
        let mut manifest = self.manifest.locked();
        manifest.ended = Some(rfc3339(now_ms()));
        manifest.status = ending.status;
        manifest.exit_code = Some(ending.exit_code);
        manifest.failure = ending.failure.clone();
        manifest.counts = self.counts();
        manifest.control = None;
        manifest.warnings.extend(self.redactor.has_ordinary_word().then(|| ORDINARY_WORD.into()));
        let sealed = self.files.seal(&self.redactor.clean(manifest.clone()));
        sealed.with_context(|| format!("cannot seal the run in {}", self.dir().display()))
    }

    fn write_tests(&self, suite: &Suite, ended: Option<Test>) {
        let running = suite.tests.iter().filter(|test| test.ended.is_none()).cloned().collect();
        let _ = self.append(TESTS, Vec::from_iter(ended), running);
    }

    fn append<T: Scrub + Serialize>(&self, log: &str, finished: Vec<T>, open: Vec<T>) -> io::Result<()> {
        let clean = |lines: Vec<T>| lines.into_iter().map(|line| self.redactor.clean(line)).collect::<Vec<_>>();
        self.files.append(log, &clean(finished), &clean(open))
    }
}
