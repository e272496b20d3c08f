//! A comparison as the JSON that `docs/diff.md` describes. The report's data has the same form.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Serialize;

use super::worded::WordedSummary;
use super::wording::{caveats, phrases};
use crate::compare::{
    Change, ChangeKind, Changes, Comparison, ConsoleChange, Excused, LayoutChange, PixelChange, Region, RequestChange,
    RequestSide, RunName, ScreenPosition, State, StepPair, StepSide, Verdict, Words,
};
use crate::model::run::{Decision, Rect};
use crate::store::code::CodeDifference;

#[derive(Serialize)]
pub(crate) struct DiffJson<'a> {
    verdict: Verdict,
    a: &'a RunName,
    b: &'a RunName,
    code: &'a CodeDifference,
    warnings: Vec<String>,
    notes: Vec<String>,
    gaps: Vec<String>,
    /// How many differences of each kind were ignored as noise.
    normalised: &'a BTreeMap<&'static str, usize>,
    excused: &'a BTreeSet<Excused>,
    steps: Vec<StepJson<'a>>,
    requests: Vec<RequestJson<'a>>,
    console_errors: &'a [ConsoleChange],
    #[serde(flatten)]
    summary: WordedSummary,
}

#[derive(Serialize)]
struct StepJson<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    test: Option<usize>,
    state: State,
    a: Option<&'a StepSide>,
    b: Option<&'a StepSide>,
    /// Changes to the step's label or URL, and transient messages that only one run showed.
    details: Vec<ChangeJson<'a>>,
    dom: ListJson<ChangeJson<'a>>,
    layout: ListJson<LayoutChangeJson<'a>>,
    /// How many changes from earlier steps are still present.
    persisting: usize,
    pixels: Option<PixelsJson<'a>>,
}

#[derive(Serialize)]
struct ListJson<T> {
    changes: Vec<T>,
    /// How many more changes there are than `changes` lists.
    omitted: usize,
}

#[derive(Serialize)]
struct ChangeJson<'a> {
    kind: ChangeKind,
    path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    attribute: Option<&'a str>,
    before: Option<String>,
    after: Option<String>,
    /// A word-level diff of `before` and `after`.
    words: &'a [Words],
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<&'a str>,
    #[serde(flatten)]
    position: Option<PositionJson>,
}

#[derive(Serialize)]
struct LayoutChangeJson<'a> {
    kind: &'static str,
    path: String,
    /// The start of the element's text.
    words: &'a str,
    /// The change as a phrase, such as `is hidden`.
    what: String,
    property: Option<String>,
    before: Option<String>,
    after: Option<String>,
    /// The CSS declaration or source line that caused the change.
    source: Option<String>,
    /// How many more elements changed in the same way.
    others: usize,
    /// How many other elements moved as a result.
    moved: usize,
    #[serde(flatten)]
    position: PositionJson,
}

#[derive(Serialize)]
struct PositionJson {
    #[serde(rename = "box")]
    rect: Rect,
    #[serde(skip_serializing_if = "Option::is_none")]
    off_screen: Option<String>,
}

#[derive(Serialize)]
struct PixelsJson<'a> {
    /// How many pixels differ.
    changed: u64,
    width: u32,
    height: u32,
    regions: &'a [Region],
    /// Whether noise or ignored content explains the change, so that it does not count.
    excused: bool,
    elements: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    image: Option<&'a Path>,
}

#[derive(Serialize)]
struct RequestJson<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    test: Option<usize>,
    state: State,
    method: &'a str,
    url: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    operation: Option<&'a str>,
    count: usize,
    a: Option<RequestSideJson>,
    b: Option<RequestSideJson>,
    headers: ListJson<ChangeJson<'a>>,
    request_body: ListJson<ChangeJson<'a>>,
    response_body: ListJson<ChangeJson<'a>>,
}

#[derive(Serialize)]
struct RequestSideJson {
    /// What the status code does not show, such as `hung for 5 s`.
    #[serde(skip_serializing_if = "Option::is_none")]
    remark: Option<String>,
    step: Option<u32>,
    status: Option<u16>,
    decision: Decision,
}

impl<'a> DiffJson<'a> {
    pub(crate) fn of(comparison: &'a Comparison) -> Self {
        Self::of_tests(comparison, |_| true)
    }

    /// Has the steps and the requests of only those tests whose indexes are chosen.
    pub(super) fn of_tests(comparison: &'a Comparison, is_chosen: impl Fn(Option<usize>) -> bool) -> Self {
        Self {
            verdict: comparison.verdict,
            a: &comparison.a,
            b: &comparison.b,
            code: &comparison.code,
            warnings: comparison.caveats.warnings.iter().map(caveats::warning).collect(),
            notes: comparison.caveats.notes.iter().map(caveats::note).collect(),
            gaps: comparison.caveats.gaps.iter().map(caveats::gap).collect(),
            normalised: &comparison.normalised,
            excused: &comparison.excused,
            steps: comparison
                .steps
                .iter()
                .filter(|pair| is_chosen(pair.test))
                .map(step)
                .collect(),
            requests: comparison
                .requests
                .iter()
                .filter(|change| is_chosen(change.test))
                .map(request)
                .collect(),
            console_errors: &comparison.console_errors,
            summary: WordedSummary::of(&comparison.summary),
        }
    }
}

/// Serialises the changes between two DOM snapshots in the same shape as a step's `dom` field.
pub(super) fn dom_changes(changes: &Changes) -> impl Serialize {
    list(changes, change)
}

fn step(pair: &StepPair) -> StepJson<'_> {
    StepJson {
        test: pair.test,
        state: pair.state,
        a: pair.a.as_ref(),
        b: pair.b.as_ref(),
        details: pair.details.iter().map(change).collect(),
        dom: list(&pair.dom, change),
        layout: list(&pair.layout, layout_change),
        persisting: pair.persisting,
        pixels: pair.pixels.as_ref().map(pixels),
    }
}

fn list<'a, T, J>(changes: &'a Changes<T>, to_json: fn(&'a T) -> J) -> ListJson<J> {
    ListJson {
        changes: changes.changes.iter().map(to_json).collect(),
        omitted: changes.omitted,
    }
}

fn change(change: &Change) -> ChangeJson<'_> {
    let [before, after] = phrases::values(&change.location, [change.before.as_ref(), change.after.as_ref()]);
    ChangeJson {
        kind: change.kind,
        path: phrases::location(&change.location),
        attribute: change.attribute.as_deref(),
        before,
        after,
        words: &change.words,
        source: change.source.as_deref(),
        position: change.position.as_ref().map(position),
    }
}

fn layout_change(change: &LayoutChange) -> LayoutChangeJson<'_> {
    let property = phrases::property(&change.effect);
    LayoutChangeJson {
        kind: change.effect.kind().name(),
        path: phrases::box_name(&change.name),
        words: &change.words,
        what: phrases::effect(&change.effect),
        property: property.as_ref().map(|property| property.name.clone()),
        before: property.as_ref().map(|property| property.from.clone()),
        after: property.map(|property| property.to),
        source: change.source.as_ref().map(phrases::style_source),
        others: change.others.len(),
        moved: change.moved,
        position: position(&change.position),
    }
}

fn position(position: &ScreenPosition) -> PositionJson {
    PositionJson {
        rect: position.rect,
        off_screen: position.off_screen.as_ref().map(phrases::off_screen),
    }
}

fn pixels(pixels: &PixelChange) -> PixelsJson<'_> {
    PixelsJson {
        changed: pixels.changed,
        width: pixels.width,
        height: pixels.height,
        regions: &pixels.regions,
        excused: pixels.excused,
        elements: pixels.elements.iter().map(phrases::box_name).collect(),
        image: pixels.image.as_deref(),
    }
}

fn request(request: &RequestChange) -> RequestJson<'_> {
    RequestJson {
        test: request.test,
        state: request.state,
        method: &request.method,
        url: &request.url,
        operation: request.operation.as_deref(),
        count: request.count,
        a: request.a.as_ref().map(request_side),
        b: request.b.as_ref().map(request_side),
        headers: list(&request.headers, change),
        request_body: list(&request.request_body, change),
        response_body: list(&request.response_body, change),
    }
}

fn request_side(side: &RequestSide) -> RequestSideJson {
    RequestSideJson {
        remark: side.remark.as_ref().map(phrases::remark),
        step: side.step,
        status: side.status,
        decision: side.decision,
    }
}
