//! Judges how much a change matters to a person who uses the app. `--fail-on` chooses by this.

use serde::{Deserialize, Serialize};

use super::changes::{BodyPart, Purpose, Remark, RequestSide, State};
use super::finding::{Observed, RequestSummary};
use crate::model::run::Decision;

/// The variants are ordered from the least to the most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Impact {
    /// No person could see or feel it, as with a renamed class.
    Imperceptible,
    #[default]
    Perceptible,
    /// Something has stopped working.
    Broken,
}

impl Impact {
    pub(super) fn of(observed: &Observed) -> Self {
        match observed {
            Observed::Failed { .. } => Self::Broken,
            Observed::Layout(change) if change.effect.kind().is_loss() => Self::Broken,
            Observed::ConsoleError(error) if error.state == State::Added => Self::Broken,
            Observed::Body { request, part, .. } | Observed::UnlistedInBody { request, part, .. }
                if request.purpose == Purpose::Write && *part == BodyPart::Sent =>
            {
                Self::Broken
            }
            Observed::Request(request) => Self::of_request(request),
            Observed::Page(change) if change.is_imperceptible => Self::Imperceptible,
            _ => Self::Perceptible,
        }
    }

    fn of_request(request: &RequestSummary) -> Self {
        if request.purpose == Purpose::Write || request.b.as_ref().is_some_and(has_failed) {
            return Self::Broken;
        }
        // A bundler may split the same code into other files. What that code does is compared on the page.
        let is_one_sided = request.state != State::Changed;
        if request.purpose == Purpose::Code && is_one_sided {
            return Self::Imperceptible;
        }
        Self::Perceptible
    }
}

impl RequestSummary {
    /// Whether the server failed it in the later run alone. A request that the guard blocked never reached it.
    pub(super) fn has_begun_to_fail(&self) -> bool {
        let is_servers_fault = |side: &RequestSide| has_failed(side) && side.decision != Decision::Blocked;
        self.b.as_ref().is_some_and(is_servers_fault) && !self.a.as_ref().is_some_and(has_failed)
    }
}

fn has_failed(side: &RequestSide) -> bool {
    let has_bad_end = matches!(
        side.remark,
        Some(Remark::BrokeOff | Remark::NetError(_) | Remark::Hung { .. } | Remark::Unfinished { .. })
    );
    has_bad_end || side.decision == Decision::Blocked || side.status.is_some_and(|status| status >= 400)
}
