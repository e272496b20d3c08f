//! The whole result of a comparison, and its verdict.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::caveats::Caveats;
use super::changes::{ConsoleChange, RequestChange, StepPair};
use super::noise::Excused;
use super::summary::{Judgement, Summary};
use crate::model::run::Status;
use crate::store::code::CodeDifference;

/// The result of comparing run `a` with run `b`, or the page before one step with the page after it.
#[derive(Debug)]
pub(crate) struct Comparison {
    pub(crate) verdict: Verdict,
    /// The first side. If that has several runs, this is the latest.
    pub(crate) a: RunName,
    pub(crate) b: RunName,
    pub(crate) code: CodeDifference,
    pub(crate) caveats: Caveats,
    /// How many distinct differences of each kind were ignored as noise.
    pub(crate) normalised: BTreeMap<&'static str, usize>,
    /// The values among those. Under `--raw`, these are the ones that would have been ignored.
    pub(crate) excused: BTreeSet<Excused>,
    /// Every step, unchanged ones too.
    pub(crate) steps: Vec<StepPair>,
    pub(crate) requests: Vec<RequestChange>,
    pub(crate) console_errors: Vec<ConsoleChange>,
    pub(crate) summary: Summary,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Verdict {
    Same,
    Different,
    /// No new difference was found, but part of a run could not be compared.
    Inconclusive,
    /// Each change is in `webwitness.accepted/`, or is unstable.
    Accepted,
    /// Each change is at a spot that also differs between the baseline's own runs.
    Unstable,
}

#[derive(Debug, Serialize)]
pub(crate) struct RunName {
    pub(crate) id: String,
    pub(crate) status: Status,
}

impl Comparison {
    /// This is false only if there are no gaps, and every change is accepted or unstable.
    pub(crate) fn differs(&self) -> bool {
        matches!(self.verdict, Verdict::Different | Verdict::Inconclusive)
    }

    pub(crate) fn has_gaps(&self) -> bool {
        !self.caveats.gaps.is_empty()
    }
}

impl Verdict {
    pub(super) fn of(summary: &Summary, caveats: &Caveats) -> Self {
        let most_severe = summary.differences.iter().map(|difference| difference.judgement).min();
        if most_severe != Some(Judgement::New) && !caveats.gaps.is_empty() {
            return Self::Inconclusive;
        }
        match most_severe {
            Some(Judgement::New) => Self::Different,
            Some(Judgement::Accepted) => Self::Accepted,
            Some(Judgement::Unstable) => Self::Unstable,
            None => Self::Same,
        }
    }
}
