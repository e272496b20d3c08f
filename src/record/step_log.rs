//! Numbers the steps of all tabs, and writes them and their captures in that order.
//!
//! A step is in `steps.jsonl` from its start, so that a killed run still shows it.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

use super::bands;
use super::capture::Captured;
use crate::clock::now_ms;
use crate::locked::Locked;
use crate::redact::Writer;
use crate::run::{Capture, Step, UNFINISHED};

/// How many files are remembered, so that a state which comes again points at its file.
const MAX_REMEMBERED: usize = 512;

pub(super) struct StepLog {
    writer: Arc<Writer>,
    lines: Mutex<Lines>,
    /// By the hash of the content.
    files: Mutex<HashMap<String, String>>,
    tabs_numbered: AtomicU32,
    /// For the id of each browser context: its number, and whether a client made it.
    contexts: Mutex<HashMap<String, (u32, bool)>>,
}

#[derive(Default)]
struct Lines {
    last_number: u32,
    /// From the first unfinished step on, each with whether it is finished.
    tail: BTreeMap<u32, (Step, bool)>,
}

impl StepLog {
    pub(super) fn new(writer: Arc<Writer>) -> Self {
        Self {
            writer,
            lines: Mutex::default(),
            files: Mutex::default(),
            tabs_numbered: AtomicU32::new(0),
            contexts: Mutex::default(),
        }
    }

    /// Returns the new step's number.
    pub(super) fn begin(&self, step: Step) -> u32 {
        let mut lines = self.lines.locked();
        lines.last_number += 1;
        let number = lines.last_number;
        lines.tail.insert(number, (Step { t: now_ms(), step: number, gap: Some(UNFINISHED.into()), ..step }, false));
        self.write(&mut lines);
        number
    }

    pub(super) fn amend(&self, number: u32, change: impl FnOnce(&mut Step)) {
        let mut lines = self.lines.locked();
        if let Some((step, false)) = lines.tail.get_mut(&number) {
            change(step);
            self.write(&mut lines);
        }
    }

    pub(super) fn finish(&self, number: u32, change: impl FnOnce(&mut Step)) -> Option<Step> {
        let mut lines = self.lines.locked();
        let (step, is_finished) = lines.tail.get_mut(&number)?;
        change(step);
        *is_finished = true;
        let finished = self.writer.redactor.clean(step.clone()).clone();
        self.write(&mut lines);
        Some(finished)
    }

    pub(super) fn next_tab_number(&self) -> u32 {
        self.tabs_numbered.fetch_add(1, Ordering::Relaxed) + 1
    }

    /// As it was first told.
    pub(super) fn context(&self, id: &str, is_made: bool) -> (u32, bool) {
        let mut contexts = self.contexts.locked();
        let next = contexts.len() as u32 + 1;
        *contexts.entry(id.into()).or_insert((next, is_made))
    }

    /// Where this very state is stored already.
    pub(super) fn known(&self, captured: &Captured) -> Option<Capture> {
        let files = self.files.locked();
        let [screenshot, dom, layout] =
            [&captured.picture_hash, &captured.dom_hash, &captured.layout_hash].map(|hash| files.get(hash).cloned());
        Some(Capture { screenshot: screenshot?, dom: dom?, layout: Some(layout?) })
    }

    /// Stores what is new of `captured` under `stem`. Blocks.
    pub(super) fn store(&self, captured: &Captured, stem: &str) -> Result<Capture, String> {
        let once = |hash: &String, path: String, write: &dyn Fn(&str) -> std::io::Result<()>| {
            if let Some(earlier) = self.files.locked().get(hash) {
                return Ok(earlier.clone());
            }
            write(&path).map_err(|error| format!("{path} could not be written: {error}"))?;
            let mut files = self.files.locked();
            if files.len() == MAX_REMEMBERED {
                files.clear();
            }
            files.insert(hash.clone(), path.clone());
            Ok::<_, String>(path)
        };
        Ok(Capture {
            screenshot: once(&captured.picture_hash, format!("steps/{stem}.png"), &|path| {
                let banded = bands::banded(&captured.picture);
                self.writer.screenshot(path, banded.as_ref().unwrap_or(&captured.picture))
            })?,
            dom: once(&captured.dom_hash, format!("steps/{stem}.html"), &|path| self.writer.dom(path, &captured.dom))?,
            layout: Some(once(&captured.layout_hash, format!("steps/{stem}.layout.json"), &|path| {
                self.writer.layout(path, captured.layout.clone())
            })?),
        })
    }

    /// A failed write shows in `Writer::failure`.
    fn write(&self, lines: &mut Lines) {
        let mut finished = Vec::new();
        while let Some(first) = lines.tail.first_entry().filter(|first| first.get().1) {
            finished.push(first.remove().0);
        }
        self.writer.steps(finished, lines.tail.values().map(|(step, _)| step.clone()).collect());
    }
}
