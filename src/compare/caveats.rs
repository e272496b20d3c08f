//! Everything that a comparison reports besides its changes: gaps, warnings and notes.

use std::collections::HashSet;
use std::hash::Hash;
use std::time::Duration;

/// Every caveat of one comparison.
#[derive(Debug, Default)]
pub(crate) struct Caveats {
    pub(crate) warnings: Vec<Warning>,
    pub(crate) notes: Vec<Note>,
    pub(crate) gaps: Vec<Gap>,
}

/// Something that could not be compared. Runs with a gap are never reported as the same.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Gap {
    /// The record of a run lacks something, in one step or as a whole.
    InRecord {
        run: String,
        step: Option<u32>,
        reason: GapReason,
    },
    /// The baseline lacks this many tests, and is not whole enough to show that they are new.
    UncheckedTests(usize),
    /// A file could not be read or decoded. The string is the error's message.
    Unreadable(String),
    /// A body was longer than the recorder's limit.
    BodyNotStoredWhole { method: String, url: String },
    /// Two bodies have different hashes, but one is missing or too large to read.
    BodiesUnavailable { method: String, url: String },
}

/// Why the record of a run lacks something.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum GapReason {
    StillRecording,
    Interrupted,
    RecorderDied,
    /// The log has fewer readable steps than the manifest counted when the run was sealed (finalised).
    StepsLost {
        readable: u64,
        sealed: u64,
    },
    /// The other run has a capture of the step, and this one has none.
    NoCapture,
    /// The recorder noted the gap itself, and stored this text.
    Recorded(String),
}

/// A reason why a difference may come from the recording rather than from the app.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Warning {
    /// A run of the baseline has a gap outside its tests.
    BaselineGap(Gap),
    /// A browser ran outside the guard. `browser` is how the run describes it.
    UnguardedBrowser { run: String, browser: String },
    /// The runs were recorded under different conditions. `was` and `now` are the same variant.
    UnlikeConditions { was: Condition, now: Condition },
    /// This run's step ended at a state that the other run passed through, so its result could not be compared.
    CutShort { run: String, step: u32 },
    /// Some pages were too different to be aligned within the time limit.
    OutOfTime,
}

/// A condition under which a run was recorded.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Condition {
    Browser(String),
    /// Each size that the run had, written as `1280×720`.
    Viewports(Vec<String>),
    Clock {
        is_frozen: bool,
    },
    Crypto {
        is_seeded: bool,
    },
    Timers {
        are_stepped: bool,
    },
    Outcome {
        has_passed: bool,
    },
}

/// A difference that does not change the verdict.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Note {
    /// This many requests belong to no step, and so to no test that could be compared.
    RequestsOutsideSteps(usize),
    /// Only one side has tests, so steps were paired by tab. This names the run that has none.
    NoTests {
        run: String,
    },
    /// These runs have no layouts.
    NoLayouts {
        runs: Vec<String>,
    },
    /// Only this run visited the page.
    PageOfOneRun {
        run: String,
        url: String,
    },
    NewConsoleWarning(String),
    /// The server took much longer to respond than it did in the first run.
    SlowerAnswer {
        method: String,
        url: String,
        was: Duration,
        now: Duration,
    },
    /// Something changed, and `Math.random()` returned different numbers in the two runs, which may be the cause.
    OtherRandomNumbers,
}

impl Caveats {
    /// Removes duplicates, since many steps and tests can produce the same caveat.
    pub(super) fn remove_repeats(&mut self) {
        keep_first_of_each(&mut self.warnings);
        keep_first_of_each(&mut self.notes);
        keep_first_of_each(&mut self.gaps);
        // Another browser can explain every change, so that is said first.
        self.warnings.sort_by_key(|warning| !warning.is_of_browsers());
    }

    pub(crate) fn has_unlike_browsers(&self) -> bool {
        self.warnings.iter().any(Warning::is_of_browsers)
    }
}

impl Warning {
    fn is_of_browsers(&self) -> bool {
        matches!(
            self,
            Self::UnlikeConditions {
                was: Condition::Browser(_),
                ..
            }
        )
    }
}

impl Gap {
    pub(super) fn in_record(run: &str, step: Option<u32>, reason: GapReason) -> Self {
        Self::InRecord {
            run: run.to_owned(),
            step,
            reason,
        }
    }

    pub(super) fn is_in_step(&self, run_id: &str, number: u32) -> bool {
        matches!(self, Self::InRecord { run, step, .. } if run == run_id && *step == Some(number))
    }
}

fn keep_first_of_each<T: Clone + Eq + Hash>(items: &mut Vec<T>) {
    let mut seen = HashSet::new();
    items.retain(|item| seen.insert(item.clone()));
}
