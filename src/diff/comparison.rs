//! What a diff finds. These types are the output of `diff --json`, as `docs/diff.md` describes it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::summary::Summary;

use crate::run::{Capture, Decision, Rect, Status, Step, Viewport};

/// Run `a` against run `b`, or one step's before against its after.
#[derive(Debug, Serialize)]
pub(crate) struct Comparison {
    pub(crate) verdict: Verdict,
    /// The latest, where there are several.
    pub(crate) a: RunName,
    pub(crate) b: RunName,
    /// Why differences may not be the app's, such as another viewport.
    pub(crate) warnings: Vec<String>,
    /// Differences that do not count, such as a slower answer.
    pub(crate) notes: Vec<String>,
    /// What could not be compared.
    pub(crate) gaps: Vec<String>,
    /// How many distinct differences of each kind were passed over as noise.
    pub(crate) normalised: BTreeMap<&'static str, usize>,
    /// Every step, unchanged ones too.
    pub(crate) steps: Vec<StepPair>,
    pub(crate) requests: Vec<RequestChange>,
    pub(crate) console_errors: Vec<ConsoleChange>,
    #[serde(flatten)]
    pub(crate) summary: Summary,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Verdict {
    Same,
    Different,
    /// No difference was found, but part of a run could not be compared.
    Inconclusive,
    /// Each change is one that `webwitness.accepted/` holds, or is unstable.
    Accepted,
    /// Only what also differs between the baseline's own runs differs.
    Unstable,
}

#[derive(Debug, Serialize)]
pub(crate) struct RunName {
    pub(crate) id: String,
    pub(crate) status: Status,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum State {
    #[default]
    Same,
    Changed,
    /// Only in `b`.
    Added,
    /// Only in `a`.
    Removed,
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct StepPair {
    /// An index into the comparison's tests.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) test: Option<usize>,
    pub(crate) state: State,
    pub(crate) a: Option<StepSide>,
    pub(crate) b: Option<StepSide>,
    /// Changes to the step's own `label` and `url`, and messages that came and went in one run alone.
    pub(crate) details: Vec<Change>,
    /// The DOM changes that first appear at this step.
    pub(crate) dom: Changes,
    /// The changes of style and place that first appear at this step, the gravest first.
    pub(crate) layout: Changes<LayoutChange>,
    /// How many changes of earlier steps still show.
    pub(crate) persisting: usize,
    /// Absent if the screenshots are alike, or differ only as they did at an earlier step.
    pub(crate) pixels: Option<PixelChange>,
    /// The part of that which no change above accounts for.
    #[serde(skip)]
    pub(super) other_pixels: Option<PixelChange>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct StepSide {
    pub(crate) step: u32,
    pub(crate) tab: u32,
    pub(crate) action: String,
    pub(crate) label: String,
    pub(crate) url: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) unsettled: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) viewport: Option<Viewport>,
    /// The state that was compared.
    pub(crate) capture: Option<Capture>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Changes<T = Change> {
    pub(crate) changes: Vec<T>,
    /// How many more there are than are listed.
    pub(crate) omitted: usize,
}

/// One change to a DOM or to a JSON body.
#[derive(Debug, Serialize)]
pub(crate) struct Change {
    pub(crate) kind: ChangeKind,
    /// Such as `main > p.total`, or `$.items[2].price`.
    pub(crate) path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) attribute: Option<String>,
    pub(crate) before: Option<String>,
    pub(crate) after: Option<String>,
    /// Both texts in one, with the changed words picked out and long unchanged stretches cut.
    pub(crate) words: Vec<Words>,
    /// Of what a change that reads the same might yet differ in. 0 if there is nothing.
    #[serde(skip)]
    pub(super) unseen: u64,
    #[serde(flatten)]
    pub(crate) place: Option<Whereabouts>,
}

/// A change to how an element looks or where it is.
#[derive(Debug, Serialize)]
pub(crate) struct LayoutChange {
    pub(crate) kind: LayoutKind,
    pub(crate) path: String,
    /// The first words in the element.
    pub(crate) words: String,
    /// Such as `color: black → white`, or `is covered by div#veil`.
    pub(crate) what: String,
    /// Each is absent where `what` says it all.
    pub(crate) property: Option<String>,
    pub(crate) before: Option<String>,
    pub(crate) after: Option<String>,
    /// The declaration's file and line.
    pub(crate) source: Option<String>,
    /// How many more elements changed in the same way.
    pub(crate) others: usize,
    /// How many elements it pushed along.
    pub(crate) moved: usize,
    /// Of what a change that reads the same might yet differ in. 0 if there is nothing.
    #[serde(skip)]
    pub(super) unseen: u64,
    #[serde(flatten)]
    pub(crate) place: Option<Whereabouts>,
}

/// The gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum LayoutKind {
    Hidden,
    Covered,
    Unscrollable,
    Clipped,
    Unreadable,
    Shown,
    Font,
    /// What a canvas or a pseudo-element shows.
    Content,
    Style,
    Size,
    Position,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Whereabouts {
    /// In CSS pixels from the screenshot's corner: `b`'s, unless only `a` has the element.
    #[serde(rename = "box")]
    pub(crate) rect: Rect,
    /// Such as `2,560 px below the screen`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) off_screen: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ChangeKind {
    Text,
    Attribute,
    Added,
    Removed,
    /// Its children are the same ones in another order.
    Moved,
}

/// A stretch of text that is `same`, `removed` or `added`.
#[derive(Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Words {
    pub(crate) state: State,
    pub(crate) text: String,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct PixelChange {
    pub(crate) changed: u64,
    /// Of the area that covers both screenshots.
    pub(crate) width: u32,
    pub(crate) height: u32,
    /// In the screenshots' pixels, from the top down.
    pub(crate) regions: Vec<Region>,
    /// The change fits normalised or ignored content that the page shows, and so does not count.
    pub(crate) excused: bool,
    /// The elements beneath the regions.
    pub(crate) elements: Vec<String>,
    /// The diff image, if one was written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) image: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Region {
    pub(crate) x: u32,
    pub(crate) y: u32,
    pub(crate) width: u32,
    pub(crate) height: u32,
    /// Of the changed pixels' colours, wherever they are: it knows a change again after a scroll.
    #[serde(skip)]
    pub(super) fingerprint: u64,
}

#[derive(Debug, Serialize)]
pub(crate) struct RequestChange {
    /// An index into the comparison's tests.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) test: Option<usize>,
    pub(crate) state: State,
    pub(crate) method: String,
    pub(crate) url: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) operation: Option<String>,
    /// How many requests changed in this same way.
    pub(crate) count: usize,
    pub(crate) a: Option<RequestSide>,
    pub(crate) b: Option<RequestSide>,
    /// Among those of the response that change what a browser does.
    pub(crate) headers: Changes,
    pub(crate) request_body: Changes,
    pub(crate) response_body: Changes,
    /// Of what a change that reads the same might yet differ in. 0 if there is nothing.
    #[serde(skip)]
    pub(super) unseen: u64,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct RequestSide {
    #[serde(skip)]
    pub(crate) t: u64,
    /// Such as `broke off`, or `made 60 times`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) remark: Option<String>,
    pub(crate) step: Option<u32>,
    pub(crate) status: Option<u16>,
    pub(crate) decision: Decision,
}

/// A console error that is `added` or `removed`.
#[derive(Debug, Serialize)]
pub(crate) struct ConsoleChange {
    /// An index into the comparison's tests.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) test: Option<usize>,
    pub(crate) state: State,
    pub(crate) step: Option<u32>,
    pub(crate) text: String,
}

impl Comparison {
    /// False only if the runs are whole, and alike but for what is accepted or unstable.
    pub(crate) fn differs(&self) -> bool {
        matches!(self.verdict, Verdict::Different | Verdict::Inconclusive)
    }
}

impl StepPair {
    /// The step to name the pair by: `b`'s, if it has one.
    pub(crate) fn side(&self) -> Option<&StepSide> {
        self.b.as_ref().or(self.a.as_ref())
    }
}

impl StepSide {
    pub(super) fn new(step: &Step, capture: Option<&Capture>) -> Self {
        let Step { action, label, url, unsettled, .. } = step.clone();
        Self {
            step: step.step,
            tab: step.tab,
            action,
            label,
            url,
            unsettled,
            viewport: step.viewport,
            capture: capture.cloned(),
        }
    }
}

impl Change {
    /// With no words picked out.
    pub(super) fn whole(kind: ChangeKind, path: String, before: Option<String>, after: Option<String>) -> Self {
        Self { kind, path, attribute: None, before, after, words: Vec::new(), unseen: 0, place: None }
    }
}

impl<T> Default for Changes<T> {
    fn default() -> Self {
        Self { changes: Vec::new(), omitted: 0 }
    }
}

impl<T> Changes<T> {
    pub(crate) fn count(&self) -> usize {
        self.changes.len() + self.omitted
    }
}
