//! `Identity`, by which the same change is recognised in another test or another run.
//!
//! An identity has a `*` in place of each piece of noise, and has no step number, run id or port.

use super::changes::{BodyPart, ChangeKind, Remark};
use super::kind::FindingKind;
use super::layout_change::LayoutEffect;
use super::paths::{BoxName, Location};
use super::unshown::Unshown;
use crate::model::run::{Decision, TestName};

#[derive(Clone, Debug)]
pub(crate) struct Identity {
    pub(crate) what: What,
    pub(crate) site: Site,
}

/// What changed, and from which value to which, regardless of where.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum What {
    /// The DOM changed, or a step's label or URL did, or only one run showed a transient message.
    Page {
        kind: ChangeKind,
        attribute: Option<String>,
        values: Values<String>,
    },
    Layout(LayoutEffect),
    Pixels,
    /// Only one run has a step with this label.
    Step(Values<String>),
    /// Only one side has this test.
    Test(Values<TestName>),
    /// This test has stopped passing.
    Failed(TestName),
    /// Only one run has a console error with this text.
    ConsoleError(Values<String>),
    /// Only one run made a request, or its outcome differs.
    Request(Values<RequestOutcome>),
    /// A value in a request's bodies or headers changed.
    Body {
        part: BodyPart,
        location: Location,
        values: Values<String>,
    },
    /// A body has this many more changes than are listed.
    UnlistedInBody {
        part: BodyPart,
        count: usize,
    },
    /// A step has this many more changes than are listed.
    Unlisted(usize),
}

/// The value in the first run and the value in the second. A side is `None` if that run lacks the item.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Values<T> {
    pub(crate) from: Option<T>,
    pub(crate) to: Option<T>,
}

/// How a request ended, without the durations and counts that vary from run to run.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct RequestOutcome {
    pub(crate) decision: Decision,
    /// The server's status. A request that the guard stopped has none.
    pub(crate) status: Option<u16>,
    pub(crate) remark: Option<Remark>,
}

/// Where a change happened, and its extent.
#[derive(Clone, Debug, Default)]
pub(crate) struct Site {
    /// The path of the page's address. It is empty for a request, a console error or a test.
    pub(crate) page: String,
    pub(crate) subject: Subject,
    /// The other elements that changed in the same way.
    pub(crate) others: Vec<BoxName>,
    /// Digests of the parts of the change that are too long to show.
    pub(crate) unshown: Unshown,
}

/// The thing that changed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Subject {
    #[default]
    None,
    Location(Location),
    /// The box whose layout changed, or the boxes beneath changed pixels.
    Boxes(Vec<BoxName>),
    /// A request's method, its address without the scheme, and any operation, as in `POST shop.test/graphql#Pay`.
    Request(String),
}

impl What {
    pub(crate) fn kind(&self) -> FindingKind {
        match self {
            Self::Page { kind, .. } => FindingKind::from(*kind),
            Self::Layout(effect) => effect.kind(),
            Self::Pixels => FindingKind::Pixels,
            Self::Step(_) => FindingKind::Step,
            Self::Test(_) => FindingKind::Test,
            Self::Failed(_) => FindingKind::Failed,
            Self::ConsoleError(_) => FindingKind::ConsoleError,
            Self::Request(_) => FindingKind::Request,
            Self::Body { .. } | Self::UnlistedInBody { .. } => FindingKind::Body,
            Self::Unlisted(_) => FindingKind::Unlisted,
        }
    }
}

impl<T> Values<T> {
    pub(super) fn added(value: T) -> Self {
        Self {
            from: None,
            to: Some(value),
        }
    }

    pub(super) fn removed(value: T) -> Self {
        Self {
            from: Some(value),
            to: None,
        }
    }

    /// The old value and then the new one.
    pub(crate) fn both(&self) -> [Option<&T>; 2] {
        [self.from.as_ref(), self.to.as_ref()]
    }
}
