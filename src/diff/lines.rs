//! Each kind of change in words. Marks such as `[-old-]{+new+}` say all that colour does.

use anstyle::Style;

use super::comparison::{
    Change, ChangeKind, Changes, ConsoleChange, LayoutChange, LayoutKind, PixelChange, RequestChange, RequestSide,
    State, StepPair,
};
use crate::run::Decision;
use crate::terminal::{DIM, GREEN, RED, counted, printable, shortened};

/// How many things of one kind are printed in one place. JSON has more.
const MAX_PRINTED: usize = 40;
const MAX_PRINTED_REGIONS: usize = 3;
const MAX_LINE_CHARACTERS: usize = 400;

pub(super) fn error_line(error: &ConsoleChange) -> String {
    signed(error.state, &brief(&error.text))
}

impl Changes {
    /// Plain lines.
    #[cfg(test)]
    pub(crate) fn to_text(&self) -> String {
        anstream::adapter::strip_str(&self.lines().join("\n")).to_string()
    }

    fn lines(&self) -> Vec<String> {
        listed(&self.changes, self.omitted, change_lines)
    }
}

pub(super) fn step_heading(pair: &StepPair) -> String {
    let Some(side) = pair.side() else { return String::new() };
    let mut notes = Vec::new();
    notes.extend(pair.a.iter().filter(|a| a.step != side.step).map(|a| format!("was step {}", a.step)));
    notes.extend((side.tab > 1).then(|| format!("tab {}", side.tab)));
    let notes = if notes.is_empty() { String::new() } else { painted(DIM, &format!(" ({})", notes.join(", "))) };
    let mark = if side.action == "mark" { "mark " } else { "" };
    let (style, word) = match pair.state {
        State::Added => (GREEN, " added"),
        State::Removed => (RED, " removed"),
        _ => (Style::new(), ""),
    };
    painted(style.bold(), &format!("step {}{word}: {mark}{}", side.step, brief(&side.label))) + &notes
}

pub(super) fn step_lines(pair: &StepPair) -> Vec<String> {
    let layout = listed(&pair.layout.changes, pair.layout.omitted, layout_lines);
    // What can no longer be seen or used comes before all else.
    let (grave, rest) =
        layout.split_at(pair.layout.changes.partition_point(|it| it.kind < LayoutKind::Shown).min(MAX_PRINTED));
    let mut lines =
        [pair.details.iter().flat_map(change_lines).collect(), grave.to_vec(), pair.dom.lines(), rest.to_vec()]
            .concat();
    lines.extend(pair.pixels.iter().filter(|pixels| !pixels.excused).flat_map(pixel_lines));
    if let Some(what) = [&pair.b, &pair.a].into_iter().flatten().find_map(|side| side.unsettled.as_ref()) {
        lines.push(painted(DIM, &format!("captured while the page waited for {}", brief(what))));
    }
    if pair.persisting > 0 {
        lines.push(painted(DIM, &format!("and still {}", counted(pair.persisting, "earlier change"))));
    }
    lines
}

pub(super) fn layout_lines(change: &LayoutChange) -> Vec<String> {
    let words = if change.words.is_empty() { String::new() } else { format!(" {:?}", change.words) };
    let source = change.source.iter().map(|source| format!("  ({})", brief(source)));
    let remarks = [
        (change.others > 0).then(|| format!("and {} more like it", change.others)),
        (change.moved > 0).then(|| format!("{} moved with it", counted(change.moved, "element"))),
        change.place.as_ref().and_then(|place| place.off_screen.clone()),
    ];
    let remarks = remarks.into_iter().flatten().map(|remark| painted(DIM, &format!("; {}", brief(&remark))));
    let what = painted(if change.kind < LayoutKind::Shown { RED } else { Style::new() }, &brief(&change.what));
    vec![
        [painted(DIM, &brief(&format!("{}{words}", change.path))), format!("  {what}")]
            .into_iter()
            .chain(source)
            .chain(remarks)
            .collect(),
    ]
}

pub(super) fn change_lines(change: &Change) -> Vec<String> {
    let attribute = change.attribute.as_ref().map(|name| format!(" @{name}")).unwrap_or_default();
    let off_screen = change.place.iter().flat_map(|place| &place.off_screen).map(|far| format!("; {far}"));
    let place = brief(&format!("{}{attribute}{}", change.path, off_screen.collect::<String>()));
    let is_whole = matches!(change.kind, ChangeKind::Added | ChangeKind::Removed | ChangeKind::Attribute);
    let whole = |state, text: &str| {
        signed(state, &brief(&change.attribute.as_ref().map_or(text.into(), |name| format!("{name}=\"{text}\""))))
    };
    let what = match (&change.before, &change.after) {
        (None, Some(added)) if is_whole => whole(State::Added, added),
        (Some(removed), None) if is_whole => whole(State::Removed, removed),
        (Some(was), Some(now)) if change.words.is_empty() => {
            let moved = if change.kind == ChangeKind::Moved { "its children moved: " } else { "" };
            format!("{moved}{} → {}", painted(RED, &brief(was)), painted(GREEN, &brief(now)))
        }
        _ => {
            let words = change.words.iter().map(|words| match words.state {
                State::Removed => painted(RED, &format!("[-{}-]", brief(&words.text))),
                State::Added => painted(GREEN, &format!("{{+{}+}}", brief(&words.text))),
                _ => brief(&words.text),
            });
            words.collect()
        }
    };
    vec![painted(DIM, &place), format!("  {what}")]
}

pub(super) fn pixel_lines(pixels: &PixelChange) -> Vec<String> {
    let regions = pixels.regions.iter().take(MAX_PRINTED_REGIONS);
    let mut places: Vec<_> = regions.map(|it| format!("{}×{} at ({}, {})", it.width, it.height, it.x, it.y)).collect();
    places.extend((pixels.regions.len() > MAX_PRINTED_REGIONS).then(|| "…".into()));
    let (count, regions) = (counted(pixels.changed, "pixel"), counted(pixels.regions.len(), "region"));
    let image = pixels.image.iter().map(|path| format!("  {}", brief(&path.to_string_lossy())));
    let beneath =
        if pixels.elements.is_empty() { String::new() } else { format!(", in {}", brief(&pixels.elements.join(", "))) };
    [format!("{count} changed in {regions}: {}{beneath}", places.join(", "))].into_iter().chain(image).collect()
}

pub(super) fn status(side: &RequestSide) -> String {
    match (side.decision, side.status) {
        (Decision::Allowed, Some(status)) => status.to_string(),
        (Decision::Allowed, None) => "no answer".into(),
        (Decision::Approved, Some(status)) => format!("approved, {status}"),
        (decision, _) => decision.to_string(),
    }
}

pub(super) fn request_heading(request: &RequestChange) -> String {
    let outcome =
        |side: &RequestSide| [status(side)].into_iter().chain(side.remark.clone()).collect::<Vec<_>>().join(", ");
    let mut outcomes: Vec<_> = request.a.iter().chain(&request.b).map(outcome).collect();
    outcomes.dedup();
    let times = if request.count > 1 { format!("{}× ", request.count) } else { String::new() };
    let operation = request.operation.as_ref().map(|name| format!("#{name}")).unwrap_or_default();
    let target = brief(&format!("{times}{} {}{operation}", request.method, request.url));
    format!("{}  {}", signed(request.state, &target), outcomes.join(" → "))
}

pub(super) fn request_lines(request: &RequestChange) -> Vec<String> {
    let step = at_step(request.b.as_ref().or(request.a.as_ref()).and_then(|side| side.step));
    let mut lines = vec![request_heading(request) + &step];
    for (name, body) in
        [("sent", &request.request_body), ("headers", &request.headers), ("received", &request.response_body)]
    {
        lines.extend((body.count() > 0).then(|| format!("  {name}")));
        lines.extend(body.lines().into_iter().map(|line| format!("    {line}")));
    }
    lines
}

pub(super) fn section(heading: String, lines: Vec<String>) -> impl Iterator<Item = String> {
    [String::new(), heading].into_iter().chain(lines.into_iter().map(|line| format!("  {line}")))
}

pub(super) fn listed<T>(items: &[T], omitted: usize, describe: impl Fn(&T) -> Vec<String>) -> Vec<String> {
    let more = items.len().saturating_sub(MAX_PRINTED) + omitted;
    let rest = (more > 0).then(|| painted(DIM, &format!("and {more} more")));
    items.iter().take(MAX_PRINTED).flat_map(describe).chain(rest).collect()
}

fn signed(state: State, text: &str) -> String {
    match state {
        State::Added => painted(GREEN, &format!("+ {text}")),
        State::Removed => painted(RED, &format!("- {text}")),
        _ => format!("~ {text}"),
    }
}

pub(super) fn at_step(step: Option<u32>) -> String {
    step.map(|step| painted(DIM, &format!(" (step {step})"))).unwrap_or_default()
}

pub(super) fn painted(style: Style, text: &str) -> String {
    format!("{style}{text}{style:#}")
}

pub(super) fn brief(text: &str) -> String {
    printable(&shortened(text, MAX_LINE_CHARACTERS))
}
