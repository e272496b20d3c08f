//! One comparison under way: what its parts share, and what they find.

use anyhow::Result;

use super::comparison::{ConsoleChange, RequestChange, StepPair};
use super::edits::Differ;
use super::sheets::Sheets;
use crate::run::{LeadsOutside, Run};

#[derive(Default)]
pub(super) struct Found {
    pub(super) steps: Vec<StepPair>,
    pub(super) requests: Vec<RequestChange>,
    pub(super) console_errors: Vec<ConsoleChange>,
}

impl Found {
    pub(super) fn add(&mut self, more: Self, test: Option<usize>) {
        self.steps.extend(more.steps.into_iter().map(|it| StepPair { test, ..it }));
        self.requests.extend(more.requests.into_iter().map(|it| RequestChange { test, ..it }));
        self.console_errors.extend(more.console_errors.into_iter().map(|it| ConsoleChange { test, ..it }));
    }
}

pub(super) struct Work<'a> {
    pub(super) runs: [&'a Run; 2],
    pub(super) differ: Differ<'a>,
    pub(super) warnings: Vec<String>,
    pub(super) notes: Vec<String>,
    pub(super) gaps: Vec<String>,
    /// Read when a change first needs a file and a line.
    pub(super) sheets: [Sheets<'a>; 2],
    other_sheets: Vec<Sheets<'a>>,
}

impl<'a> Work<'a> {
    pub(super) fn new(runs: [&'a Run; 2], differ: Differ<'a>) -> Self {
        let (warnings, notes, gaps, other_sheets) = Default::default();
        Self { runs, differ, warnings, notes, gaps, sheets: runs.map(Sheets::of), other_sheets }
    }

    /// What could not be read becomes a gap, so that the rest is still compared.
    pub(super) fn or_gap<T>(&mut self, read: Result<T>) -> Result<Option<T>> {
        match read {
            Ok(value) => Ok(Some(value)),
            Err(error) if error.is::<LeadsOutside>() => Err(error),
            Err(error) => {
                self.gaps.push(format!("{error:#}"));
                Ok(None)
            }
        }
    }

    /// Goes on to another pair of runs, or of tests. What has been read of a run's style sheets is kept.
    pub(super) fn turn_to(&mut self, runs: [&'a Run; 2]) {
        for (side, run) in runs.into_iter().enumerate().filter(|(side, run)| run.dir != self.runs[*side].dir) {
            let kept = self.other_sheets.iter().position(|sheets| sheets.are_of(run));
            let next = kept.map_or_else(|| Sheets::of(run), |place| self.other_sheets.swap_remove(place));
            self.other_sheets.push(std::mem::replace(&mut self.sheets[side], next));
        }
        self.runs = runs;
    }
}
