//! `Finding`, the common type for every kind of change that a comparison reports.

use super::changes::{
    BodyPart, Change, ConsoleChange, PixelChange, Purpose, RequestChange, RequestSide, State, StepPair,
};
use super::digest::Digest;
use super::identity::Identity;
use super::key;
use super::kind::FindingKind;
use super::layout_change::LayoutChange;
use crate::model::run::{StepAction, TestName};

/// One change in one test.
#[derive(Clone, Debug)]
pub(crate) struct Finding {
    /// The change with the actual values of these two runs, including their noise.
    pub(crate) observed: Observed,
    /// The change with its noise masked, by which it is recognised in other runs.
    pub(crate) identity: Identity,
    /// The step at which it first shows: `b`'s, unless only `a` has that step.
    pub(crate) step: Option<u32>,
}

#[derive(Clone, Debug)]
pub(crate) enum Observed {
    /// The DOM changed, or a step's label or URL did, or only one run showed a transient message.
    Page(Change),
    Layout(LayoutChange),
    /// Pixels changed that no other finding accounts for.
    Pixels(PixelChange),
    /// Only one run has the step.
    Step(StepSummary),
    /// Only one side has the test, so its `state` is added or removed.
    Test {
        name: TestName,
        state: State,
    },
    /// The test passed on the first side, and not on the second.
    Failed {
        name: TestName,
    },
    ConsoleError(ConsoleChange),
    /// Only one run made the request, or its outcome differs.
    Request(RequestSummary),
    /// A value in a request's bodies or headers changed.
    Body {
        request: RequestSummary,
        part: BodyPart,
        change: Change,
    },
    /// A body has this many more changes than are listed.
    UnlistedInBody {
        request: RequestSummary,
        part: BodyPart,
        count: usize,
    },
    /// A step has this many more changes than are listed.
    Unlisted(usize),
}

/// A pair of steps without its changes.
#[derive(Clone, Debug)]
pub(crate) struct StepSummary {
    pub(crate) state: State,
    /// The step's number in `b`, unless only `a` has it.
    pub(crate) number: u32,
    pub(crate) number_in_a: Option<u32>,
    pub(crate) tab: u32,
    pub(crate) action: StepAction,
    pub(crate) label: String,
}

/// A changed request without the changes to its bodies and headers.
#[derive(Clone, Debug)]
pub(crate) struct RequestSummary {
    pub(crate) state: State,
    pub(crate) method: String,
    pub(crate) url: String,
    pub(crate) operation: Option<String>,
    pub(crate) purpose: Purpose,
    /// How many requests changed in this same way.
    pub(crate) count: usize,
    pub(crate) a: Option<RequestSide>,
    pub(crate) b: Option<RequestSide>,
}

impl Finding {
    pub(crate) fn kind(&self) -> FindingKind {
        self.identity.what.kind()
    }

    /// A stable hash of the finding's identity. The same change has the same key on any machine and in any release.
    pub(crate) fn key(&self) -> Digest {
        key::of(&self.identity)
    }
}

impl StepPair {
    pub(crate) fn summary(&self) -> Option<StepSummary> {
        let side = self.side()?;
        Some(StepSummary {
            state: self.state,
            number: side.step,
            number_in_a: self.a.as_ref().map(|a| a.step),
            tab: side.tab,
            action: side.action,
            label: side.label.clone(),
        })
    }
}

impl RequestChange {
    pub(crate) fn summary(&self) -> RequestSummary {
        RequestSummary {
            state: self.state,
            method: self.method.clone(),
            url: self.url.clone(),
            operation: self.operation.clone(),
            purpose: self.purpose,
            count: self.count,
            a: self.a.clone(),
            b: self.b.clone(),
        }
    }
}
