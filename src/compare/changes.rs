//! What differs between two runs, step by step and request by request. The first run is `a`, and the second is `b`.

use std::path::PathBuf;

use serde::Serialize;

use super::align::hash;
use super::layout_change::{LayoutChange, ScreenPosition};
use super::paths::{BoxName, Location};
use super::unshown::Unshown;
use crate::model::run::{Awaited, Capture, Decision, Step, StepAction, Viewport};

/// How a step, a request or a piece of text compares between the two runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum State {
    #[default]
    Same,
    Changed,
    /// Only `b` has it.
    Added,
    /// Only `a` has it.
    Removed,
}

/// A step and its counterpart in the other run, if it has one.
#[derive(Debug, Default)]
pub(crate) struct StepPair {
    /// An index into the comparison's tests.
    pub(crate) test: Option<usize>,
    pub(crate) state: State,
    pub(crate) a: Option<StepSide>,
    pub(crate) b: Option<StepSide>,
    /// Changes to the step's label and URL, and transient messages (such as toasts) that only one run showed.
    pub(crate) details: Vec<Change>,
    /// The DOM changes that first appear at this step.
    pub(crate) dom: Changes,
    /// The changes of style and position that first appear at this step, the most severe first.
    pub(crate) layout: Changes<LayoutChange>,
    /// How many changes that were reported at earlier steps are still present.
    pub(crate) persisting: usize,
    /// This is absent if the screenshots are alike, or differ only as they did at an earlier step.
    pub(crate) pixels: Option<PixelChange>,
    /// The part of `pixels` that no change to the DOM or the layout accounts for.
    pub(super) unexplained_pixels: Option<PixelChange>,
}

/// One run's step in a [`StepPair`].
#[derive(Clone, Debug, Serialize)]
pub(crate) struct StepSide {
    pub(crate) step: u32,
    pub(crate) tab: u32,
    pub(crate) action: StepAction,
    pub(crate) label: String,
    pub(crate) url: String,
    /// What the page was still waiting for when it was captured, if it had not settled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) unsettled: Option<Awaited>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) viewport: Option<Viewport>,
    /// The state of the page that was compared.
    pub(crate) capture: Option<Capture>,
}

/// A list of changes that may have been cut short.
#[derive(Debug)]
pub(crate) struct Changes<T = Change> {
    pub(crate) changes: Vec<T>,
    /// How many further changes were left out of the list.
    pub(crate) omitted: usize,
}

/// One change to a DOM, a body, a header, or a step's label or address.
#[derive(Clone, Debug)]
pub(crate) struct Change {
    pub(crate) kind: ChangeKind,
    pub(crate) location: Location,
    pub(crate) attribute: Option<String>,
    pub(crate) before: Option<String>,
    pub(crate) after: Option<String>,
    /// A word-level diff of the two texts, with long unchanged parts shortened.
    pub(crate) words: Vec<Words>,
    /// Where the element is drawn, if it is and the runs have layouts.
    pub(crate) position: Option<ScreenPosition>,
    /// The line of the project that made the change, as `file:line`, if git shows just one that could have.
    pub(crate) source: Option<String>,
    /// Whether only scripts and style sheets can notice it, and the layouts and pictures show that it has no effect.
    pub(super) is_imperceptible: bool,
    /// Digests of the parts of the change that are too long to show.
    pub(super) unshown: Unshown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ChangeKind {
    Text,
    Attribute,
    Added,
    Removed,
    /// A node has the same children in another order.
    Moved,
}

/// A piece of a word-level diff, which is `same`, `removed` or `added`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct Words {
    pub(crate) state: State,
    pub(crate) text: String,
}

/// The pixels that differ between two screenshots.
#[derive(Clone, Debug)]
pub(crate) struct PixelChange {
    /// How many pixels differ.
    pub(crate) changed: u64,
    /// The width of the wider screenshot.
    pub(crate) width: u32,
    /// The height of the taller screenshot.
    pub(crate) height: u32,
    /// The regions that differ, from the top down.
    pub(crate) regions: Vec<Region>,
    /// Whether noise or ignored content accounts for the change, so that it does not count.
    pub(crate) excused: bool,
    /// The elements beneath the regions.
    pub(crate) elements: Vec<BoxName>,
    /// The diff image, if one was written.
    pub(crate) image: Option<PathBuf>,
}

/// A rectangle around changed pixels that lie close together, in the screenshots' pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Region {
    pub(crate) x: u32,
    pub(crate) y: u32,
    pub(crate) width: u32,
    pub(crate) height: u32,
    /// The sum of the changed pixels' old and new colours. It does not depend on where they are, so it identifies the
    /// change after a scroll too.
    #[serde(skip)]
    pub(super) colour_sum: u64,
}

/// A request that only one run made, or whose outcome or content differs.
#[derive(Debug)]
pub(crate) struct RequestChange {
    /// An index into the comparison's tests.
    pub(crate) test: Option<usize>,
    pub(crate) state: State,
    pub(crate) method: String,
    pub(crate) url: String,
    /// The name of its GraphQL or RPC operation.
    pub(crate) operation: Option<String>,
    pub(crate) purpose: Purpose,
    /// How many requests changed in this same way.
    pub(crate) count: usize,
    pub(crate) a: Option<RequestSide>,
    pub(crate) b: Option<RequestSide>,
    /// Changes to those response headers that affect what a browser does.
    pub(crate) headers: Changes,
    pub(crate) request_body: Changes,
    pub(crate) response_body: Changes,
    /// A digest of the body that a newly added request sent.
    pub(super) unshown: Unshown,
}

/// What a request is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    Write,
    /// It fetches a script or a style sheet.
    Code,
    OtherRead,
}

/// The outcome of a request in one run.
#[derive(Clone, Debug)]
pub(crate) struct RequestSide {
    /// When it began, in ms since the epoch.
    pub(crate) t: u64,
    pub(crate) remark: Option<Remark>,
    pub(crate) step: Option<u32>,
    pub(crate) status: Option<u16>,
    pub(crate) decision: Decision,
}

/// Something about a request that its status does not say.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Remark {
    /// The response began, and then the connection failed.
    BrokeOff,
    /// The browser's name for the failure, such as `net::ERR_CONNECTION_REFUSED`.
    NetError(String),
    /// No response arrived, though one did in the other run.
    Hung { seconds: u64 },
    /// The response began and never ended, though it ended in the other run.
    Unfinished { seconds: u64 },
    /// A rerun served the response from the recording, without contacting the server.
    Simulated,
    /// The same write was made more often than in the other run.
    RepeatedWrite,
    /// How often this run made the read. It is set when one run made it far more often than the other.
    Made { times: usize },
}

/// The parts of an exchange that are compared value by value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum BodyPart {
    Sent,
    Headers,
    Received,
}

/// A console error that is `added` or `removed`.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct ConsoleChange {
    /// An index into the comparison's tests.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) test: Option<usize>,
    pub(crate) state: State,
    pub(crate) step: Option<u32>,
    pub(crate) text: String,
}

impl StepPair {
    /// A pair in which nothing counts as different.
    pub(super) fn same([a, b]: [StepSide; 2]) -> Self {
        Self {
            a: Some(a),
            b: Some(b),
            ..Self::default()
        }
    }

    /// The side that represents the pair in output: `b`, or else `a`.
    pub(crate) fn side(&self) -> Option<&StepSide> {
        self.b.as_ref().or(self.a.as_ref())
    }
}

impl StepSide {
    pub(super) fn new(step: &Step, capture: Option<&Capture>) -> Self {
        Self {
            step: step.step,
            tab: step.tab,
            action: step.action,
            label: step.label.clone(),
            url: step.url.clone(),
            unsettled: step.unsettled.clone(),
            viewport: step.viewport,
            capture: capture.cloned(),
        }
    }
}

impl RequestChange {
    /// The side that represents the request in output: `b`, or else `a`.
    pub(crate) fn side(&self) -> Option<&RequestSide> {
        self.b.as_ref().or(self.a.as_ref())
    }

    pub(crate) fn step(&self) -> Option<u32> {
        self.side()?.step
    }

    /// The changes in each part, in the order in which the parts are sent.
    pub(crate) fn parts(&self) -> [(BodyPart, &Changes); 3] {
        [
            (BodyPart::Sent, &self.request_body),
            (BodyPart::Headers, &self.headers),
            (BodyPart::Received, &self.response_body),
        ]
    }
}

impl Change {
    /// A change from one whole value to another, with no word-level diff.
    pub(super) fn whole(kind: ChangeKind, location: Location, before: Option<String>, after: Option<String>) -> Self {
        Self {
            kind,
            location,
            attribute: None,
            before,
            after,
            words: Vec::new(),
            position: None,
            source: None,
            is_imperceptible: false,
            unshown: Unshown::default(),
        }
    }

    /// A hash that is equal for the changes that one edit to a template makes to all the rows of a list: the same words
    /// of the same field, in the same kind of element. It is `None` unless an element's text or attribute changed.
    pub(crate) fn rewording(&self) -> Option<u64> {
        let Location::Element(path) = &self.location else {
            return None;
        };
        let changed = Vec::from_iter(self.words.iter().filter(|words| words.state != State::Same));
        let tag = &path.last()?.tag;
        (!changed.is_empty()).then(|| hash((self.kind, &self.attribute, tag, changed)))
    }

    pub(super) fn added(location: Location, value: String) -> Self {
        Self::whole(ChangeKind::Added, location, None, Some(value))
    }

    pub(super) fn removed(location: Location, value: String) -> Self {
        Self::whole(ChangeKind::Removed, location, Some(value), None)
    }
}

impl<T> Changes<T> {
    /// How many changes there are, listed or not.
    pub(crate) fn count(&self) -> usize {
        self.changes.len() + self.omitted
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.count() == 0
    }
}

impl<T> Default for Changes<T> {
    fn default() -> Self {
        Self::from_iter([])
    }
}

impl<T> FromIterator<T> for Changes<T> {
    fn from_iter<I: IntoIterator<Item = T>>(changes: I) -> Self {
        Self {
            changes: Vec::from_iter(changes),
            omitted: 0,
        }
    }
}
