//! Formats each kind of change as styled lines. Markers such as `+` and `[-old-]` make them readable without colour.

use super::phrases;
use crate::compare::{
    Change, ChangeKind, ConsoleChange, LayoutChange, Observed, PixelChange, RequestSide, RequestSummary, State,
    StepSummary, Words,
};
use crate::model::run::StepAction;
use crate::present::spans::{Line, Role};
use crate::system::terminal::{counted, printable, shortened};

const MAX_LISTED_REGIONS: usize = 3;
const MAX_SPAN_CHARACTERS: usize = 400;

/// Formats one change so that it can be read on its own. For example, a change to a body also names its request.
pub(in crate::present) fn finding(observed: &Observed) -> Vec<Line> {
    match observed {
        Observed::Page(page_change) => change(page_change),
        Observed::Layout(change) => vec![layout_change(change)],
        Observed::Pixels(change) => pixels(change),
        Observed::Step(step) => vec![step_heading(step)],
        Observed::Test { name, .. } => vec![Line::plain(name.to_string())],
        Observed::Failed { name } => vec![Line::of(
            Role::BadHeading,
            format!("the test no longer passes: {}", brief(&name.title)),
        )],
        Observed::ConsoleError(error) => vec![Line::plain("console error ").followed_by(console_error(error))],
        Observed::Request(request) => vec![request_heading(request)],
        Observed::Body {
            request,
            part,
            change: body_change,
        } => {
            let part = Line::plain(format!("  {} ", phrases::body_part(*part)));
            vec![
                request_heading(request),
                change(body_change).into_iter().fold(part, Line::followed_by),
            ]
        }
        Observed::UnlistedInBody { request, part, count } => {
            let more = format!("  {} and {count} more changes", phrases::body_part(*part));
            vec![request_heading(request), Line::plain(more)]
        }
        Observed::Unlisted(count) => vec![Line::plain(format!("and {count} more changes"))],
    }
}

pub(in crate::present) fn step_heading(step: &StepSummary) -> Line {
    let (role, verb) = match step.state {
        State::Added => (Role::GoodHeading, " added"),
        State::Removed => (Role::BadHeading, " removed"),
        State::Same | State::Changed => (Role::Heading, ""),
    };
    let mark = if step.action == StepAction::Mark { "mark " } else { "" };
    let heading = Line::of(
        role,
        format!("step {}{verb}: {mark}{}", step.number, brief(&step.label)),
    );

    let mut notes = Vec::new();
    if let Some(number) = step.number_in_a
        && number != step.number
    {
        notes.push(format!("was step {number}"));
    }
    if step.tab > 1 {
        notes.push(format!("tab {}", step.tab));
    }
    if notes.is_empty() {
        return heading;
    }
    heading.then(Role::Aside, format!(" ({})", notes.join(", ")))
}

/// Two lines: where the change is, and what it is.
pub(in crate::present) fn change(change: &Change) -> Vec<Line> {
    let mut place = phrases::location(&change.location);
    if let Some(name) = &change.attribute {
        place += &format!(" @{name}");
    }
    if let Some(off_screen) = change
        .position
        .as_ref()
        .and_then(|position| position.off_screen.as_ref())
    {
        place += &format!("; {}", phrases::off_screen(off_screen));
    }
    let mut what = old_and_new(change).indented();
    if let Some(source) = &change.source {
        what = what.then(Role::Plain, format!("  ({})", brief(source)));
    }
    vec![Line::of(Role::Aside, brief(&place)), what]
}

/// Adds to a change's lines how many other elements have it.
pub(in crate::present) fn with_others(mut lines: Vec<Line>, count: usize) -> Vec<Line> {
    if count > 0
        && let Some(last) = lines.pop()
    {
        lines.push(last.then(Role::Aside, format!("; and {count} more like it")));
    }
    lines
}

pub(in crate::present) fn layout_change(change: &LayoutChange) -> Line {
    let mut subject = phrases::box_name(&change.name);
    if !change.words.is_empty() {
        subject += &format!(" {:?}", change.words);
    }
    let role = if change.effect.kind().is_loss() {
        Role::Loss
    } else {
        Role::Plain
    };
    let effect = Line::of(role, brief(&phrases::effect(&change.effect)));
    let mut line = Line::of(Role::Aside, brief(&subject)).followed_by(effect.indented());
    if let Some(source) = &change.source {
        line = line.then(Role::Plain, format!("  ({})", brief(&phrases::style_source(source))));
    }

    let mut remarks = Vec::new();
    if !change.others.is_empty() {
        remarks.push(format!("and {} more like it", change.others.len()));
    }
    if change.moved > 0 {
        remarks.push(format!("{} moved with it", counted(change.moved, "element")));
    }
    if let Some(off_screen) = &change.position.off_screen {
        remarks.push(phrases::off_screen(off_screen));
    }
    for remark in remarks {
        line = line.then(Role::Aside, format!("; {}", brief(&remark)));
    }
    line
}

/// One line, and a second with the path of the diff image if there is one.
pub(in crate::present) fn pixels(pixels: &PixelChange) -> Vec<Line> {
    let mut regions = Vec::new();
    for region in pixels.regions.iter().take(MAX_LISTED_REGIONS) {
        regions.push(format!(
            "{}×{} at ({}, {})",
            region.width, region.height, region.x, region.y
        ));
    }
    if pixels.regions.len() > MAX_LISTED_REGIONS {
        regions.push("…".into());
    }
    let pixel_count = counted(pixels.changed, "pixel");
    let region_count = counted(pixels.regions.len(), "region");
    let mut text = format!("{pixel_count} changed in {region_count}: {}", regions.join(", "));
    if !pixels.elements.is_empty() {
        text += &format!(", in {}", brief(&phrases::box_names(&pixels.elements)));
    }
    let mut lines = vec![Line::plain(text)];
    if let Some(path) = &pixels.image {
        lines.push(Line::plain(brief(&path.to_string_lossy())).indented());
    }
    lines
}

pub(in crate::present) fn request_heading(request: &RequestSummary) -> Line {
    let mut target = format!(
        "{}{} {}",
        phrases::times(request.count as u64),
        request.method,
        request.url
    );
    if let Some(operation) = &request.operation {
        target += &format!("#{operation}");
    }
    let mut outcomes = Vec::from_iter(request.a.iter().chain(&request.b).map(outcome));
    outcomes.dedup();
    signed(request.state, &target).then(Role::Plain, format!("  {}", outcomes.join(" → ")))
}

pub(in crate::present) fn console_error(error: &ConsoleChange) -> Line {
    signed(error.state, &error.text)
}

/// Adds ` (step 3)` to a line, if there is a step.
pub(in crate::present) fn at_step(line: Line, step: Option<u32>) -> Line {
    match step {
        Some(step) => line.then(Role::Aside, format!(" (step {step})")),
        None => line,
    }
}

/// Shortens untrusted text and escapes its control characters, so that it can be used in a span.
pub(in crate::present) fn brief(text: &str) -> String {
    printable(&shortened(text, MAX_SPAN_CHARACTERS))
}

/// Formats a change's values as `+ new`, `- old`, `old → new`, or a word-level diff.
fn old_and_new(change: &Change) -> Line {
    let whole = |state, value: &str| match &change.attribute {
        Some(name) => signed(state, &format!("{name}=\"{value}\"")),
        None => signed(state, value),
    };
    let is_whole = matches!(
        change.kind,
        ChangeKind::Added | ChangeKind::Removed | ChangeKind::Attribute
    );
    match phrases::values(&change.location, [change.before.as_ref(), change.after.as_ref()]) {
        [None, Some(added)] if is_whole => whole(State::Added, &added),
        [Some(removed), None] if is_whole => whole(State::Removed, &removed),
        [Some(was), Some(now)] if change.words.is_empty() => {
            let lead = if change.kind == ChangeKind::Moved {
                "its children moved: "
            } else {
                ""
            };
            Line::plain(lead)
                .then(Role::Removed, brief(&was))
                .then(Role::Plain, " → ")
                .then(Role::Added, brief(&now))
        }
        _ => changed_words(&change.words),
    }
}

fn changed_words(segments: &[Words]) -> Line {
    let mut line = Line::default();
    for Words { state, text } in segments {
        let role = match state {
            State::Removed => Role::Old,
            State::Added => Role::New,
            State::Same | State::Changed => Role::Plain,
        };
        line = line.then(role, brief(text));
    }
    line
}

pub(in crate::present) fn outcome(side: &RequestSide) -> String {
    let status = phrases::status(side.decision, side.status);
    match &side.remark {
        Some(remark) => format!("{status}, {}", phrases::remark(remark)),
        None => status,
    }
}

/// Prefixes a text with `+` if it was added, `-` if it was removed, and otherwise `~`.
fn signed(state: State, text: &str) -> Line {
    let text = brief(text);
    match state {
        State::Added => Line::of(Role::Added, format!("+ {text}")),
        State::Removed => Line::of(Role::Removed, format!("- {text}")),
        State::Same | State::Changed => Line::plain(format!("~ {text}")),
    }
}
