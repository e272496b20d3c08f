//! Numbers the steps, tabs and browser contexts of a run, and writes `steps.jsonl`.
//!
//! A step gets a provisional line as soon as it begins, so that it shows even if the run is killed. Provisional lines
//! are rewritten on every change. A finished step is appended once, even if an earlier step is still open.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

use crate::model::run::{Gap, Step};
use crate::store::redact::Writer;
use crate::system::clock::now_ms;
use crate::system::locked::Locked;

pub(super) struct StepLog {
    writer: Arc<Writer>,
    lines: Mutex<Lines>,
    tabs_numbered: AtomicU32,
    contexts_by_id: Mutex<HashMap<String, BrowserContext>>,
}

/// A browser context, as the run's files identify it.
#[derive(Clone, Copy)]
pub(super) struct BrowserContext {
    pub(super) number: u32,
    /// Whether a client created it. Otherwise it is the browser's default context.
    pub(super) is_incognito: bool,
}

#[derive(Default)]
struct Lines {
    last_number: u32,
    /// The provisional lines, by step number.
    unfinished: BTreeMap<u32, Step>,
}

impl StepLog {
    pub(super) fn new(writer: Arc<Writer>) -> Self {
        Self {
            writer,
            lines: Mutex::default(),
            tabs_numbered: AtomicU32::new(0),
            contexts_by_id: Mutex::default(),
        }
    }

    /// Writes a provisional line for a new step, and returns the step's number.
    pub(super) fn begin(&self, step: Step) -> u32 {
        let mut lines = self.lines.locked();
        lines.last_number += 1;
        let number = lines.last_number;
        let provisional = Step {
            t: now_ms(),
            step: number,
            gap: Some(Gap::Unfinished),
            ..step
        };
        lines.unfinished.insert(number, provisional);
        self.write(Vec::new(), &lines);
        number
    }

    /// Changes a step's provisional line.
    pub(super) fn amend(&self, number: u32, change: impl FnOnce(&mut Step)) {
        let mut lines = self.lines.locked();
        if let Some(step) = lines.unfinished.get_mut(&number) {
            change(step);
            self.write(Vec::new(), &lines);
        }
    }

    /// Changes a step's line for the last time, and returns it redacted.
    pub(super) fn finish(&self, number: u32, change: impl FnOnce(&mut Step)) -> Option<Step> {
        let mut lines = self.lines.locked();
        let mut step = lines.unfinished.remove(&number)?;
        change(&mut step);
        self.write(vec![step.clone()], &lines);
        Some(self.writer.redactor.clean(step).clone())
    }

    pub(super) fn next_tab_number(&self) -> u32 {
        self.tabs_numbered.fetch_add(1, Ordering::Relaxed) + 1
    }

    /// Notes that a client has created this browser context, unless the context has a number already.
    pub(super) fn note_incognito_context(&self, id: &str) {
        self.number_context(id, |number| BrowserContext {
            number,
            is_incognito: true,
        });
    }

    /// The browser context with this id. One that no client was seen to create is assumed to be a default context.
    pub(super) fn browser_context(&self, id: &str) -> BrowserContext {
        self.number_context(id, |number| BrowserContext {
            number,
            is_incognito: false,
        })
    }

    fn number_context(&self, id: &str, new_context: impl FnOnce(u32) -> BrowserContext) -> BrowserContext {
        let mut contexts = self.contexts_by_id.locked();
        let next_number = contexts.len() as u32 + 1;
        *contexts.entry(id.into()).or_insert(new_context(next_number))
    }

    /// Appends the `finished` lines and replaces the provisional ones. A failed write is reported by `Writer::failure`.
    fn write(&self, finished: Vec<Step>, lines: &Lines) {
        self.writer
            .steps(finished, lines.unfinished.values().cloned().collect());
    }
}
