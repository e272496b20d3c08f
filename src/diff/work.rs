//! One comparison under way: what its parts share, and the verdict that they come to.

use std::collections::BTreeSet;

use anyhow::Result;

use super::comparison::{Comparison, ConsoleChange, RequestChange, RunName, State, StepPair, Verdict};
use super::edits::Differ;
use super::sheets::Sheets;
use crate::run::{LeadsOutside, Run};

/// One comparison under way.
pub(super) struct Work<'a> {
    pub(super) runs: [&'a Run; 2],
    pub(super) differ: Differ<'a>,
    pub(super) warnings: Vec<String>,
    pub(super) notes: Vec<String>,
    pub(super) gaps: Vec<String>,
    /// Read when a change first needs a file and a line.
    pub(super) sheets: [Sheets<'a>; 2],
}

impl<'a> Work<'a> {
    pub(super) fn new(runs: [&'a Run; 2], differ: Differ<'a>) -> Self {
        Self { runs, differ, warnings: Vec::new(), notes: Vec::new(), gaps: Vec::new(), sheets: runs.map(Sheets::of) }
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

    pub(super) fn conclude(
        mut self,
        steps: Vec<StepPair>,
        requests: Vec<RequestChange>,
        errors: Vec<ConsoleChange>,
    ) -> Comparison {
        if self.differ.ran_out_of_time() {
            self.warnings.push("some pages were too unlike to line up in time, so their changes are coarse".into());
        }
        for list in [&mut self.warnings, &mut self.notes, &mut self.gaps] {
            let mut seen = BTreeSet::new();
            list.retain(|item| seen.insert(item.clone()));
        }
        let is_alike = steps.iter().all(|pair| pair.state == State::Same) && requests.is_empty() && errors.is_empty();
        let verdict = match is_alike {
            false => Verdict::Different,
            true if self.gaps.is_empty() => Verdict::Same,
            true => Verdict::Inconclusive,
        };
        let [a, b] = self.runs.map(|run| RunName { id: run.manifest.id.clone(), status: run.manifest.status });
        let (warnings, gaps, normalised) = (self.warnings, self.gaps, self.differ.noise.counts());
        Comparison {
            verdict,
            a,
            b,
            warnings,
            notes: self.notes,
            gaps,
            normalised,
            steps,
            requests,
            console_errors: errors,
        }
    }
}
