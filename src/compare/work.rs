//! The shared state of a comparison in progress, and the results that it has collected.

use anyhow::Result;

use super::caveats::{Caveats, Gap};
use super::changes::{ConsoleChange, RequestChange, StepPair};
use super::edits::Differ;
use super::sheets::Sheets;
use crate::store::run::{LeadsOutside, Run};

/// The pairs of steps, and the requests and errors that differ, in one test or in several.
#[derive(Default)]
pub(super) struct Found {
    pub(super) steps: Vec<StepPair>,
    pub(super) requests: Vec<RequestChange>,
    pub(super) console_errors: Vec<ConsoleChange>,
}

/// The state that all stages of a comparison share.
pub(super) struct Work<'a> {
    /// The old and the new run that are being compared at present.
    pub(super) runs: [&'a Run; 2],
    pub(super) differ: Differ<'a>,
    pub(super) caveats: Caveats,
    /// The style sheets of `runs`. They are read when a change first needs a file and a line.
    pub(super) sheets: [Sheets<'a>; 2],
    /// The style sheets of runs that were compared earlier, and may be again.
    earlier_sheets: Vec<Sheets<'a>>,
}

impl Found {
    /// Adds what was found in the test with this index.
    pub(super) fn add(&mut self, more: Self, test: Option<usize>) {
        for pair in more.steps {
            self.steps.push(StepPair { test, ..pair });
        }
        for request in more.requests {
            self.requests.push(RequestChange { test, ..request });
        }
        for error in more.console_errors {
            self.console_errors.push(ConsoleChange { test, ..error });
        }
    }
}

impl<'a> Work<'a> {
    pub(super) fn new(runs: [&'a Run; 2], differ: Differ<'a>) -> Self {
        Self {
            runs,
            differ,
            caveats: Caveats::default(),
            sheets: runs.map(Sheets::of),
            earlier_sheets: Vec::new(),
        }
    }

    /// Whether nothing is to be normalised or ignored.
    pub(super) fn is_raw(&self) -> bool {
        self.differ.noise.options.raw
    }

    /// Records a read error as a gap and returns `None`, so that the rest is still compared. A path that escapes its
    /// run's folder is still an error.
    pub(super) fn or_gap<T>(&mut self, read: Result<T>) -> Result<Option<T>> {
        match read {
            Ok(value) => Ok(Some(value)),
            Err(error) if error.is::<LeadsOutside>() => Err(error),
            Err(error) => {
                self.caveats.gaps.push(Gap::Unreadable(format!("{error:#}")));
                Ok(None)
            }
        }
    }

    /// Switches to another pair of runs, or of tests. Style sheets that were already loaded stay cached.
    pub(super) fn start_pair(&mut self, runs: [&'a Run; 2]) {
        for (side, run) in runs.into_iter().enumerate() {
            if run.dir == self.runs[side].dir {
                continue;
            }
            let next = match self.earlier_sheets.iter().position(|sheets| sheets.are_of(run)) {
                Some(index) => self.earlier_sheets.swap_remove(index),
                None => Sheets::of(run),
            };
            let previous = std::mem::replace(&mut self.sheets[side], next);
            self.earlier_sheets.push(previous);
        }
        self.runs = runs;
    }
}
