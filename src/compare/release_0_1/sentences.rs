//! The sentences in the accepted files of release 0.1. This file is frozen.

use regex::{Captures, regex};

use crate::compare::accepted::{Description, Wording};
use crate::compare::changes::{BodyPart, Change, ChangeKind, Remark, RequestSide, State};
use crate::compare::finding::{Finding, Observed, RequestSummary};
use crate::compare::layout_change::{Direction, LayoutChange, LayoutEffect, PropertyChange};
use crate::compare::noise::{Noise, Place};
use crate::compare::paths::{BoxName, ElementPath, JsonStep, Location, Qualifier};
use crate::model::run::Decision;

/// Words a finding as release 0.1 did.
pub(in crate::compare) fn of(finding: &Finding, noise: &Noise) -> Wording {
    let site = &finding.identity.site;
    let subject = masked(&subject(&finding.observed), noise);
    let mut place = site.page.clone();
    if !place.is_empty() && !subject.is_empty() {
        place += "  ";
    }
    place += &subject;
    if !site.others.is_empty() {
        place += &format!(" and {} more", site.others.len());
    }
    if let Some(checksum) = site.unshown.short_checksum() {
        place += &format!("  ({checksum:08x})");
    }
    Wording {
        description: description(&finding.observed, noise),
        place,
    }
}

fn subject(observed: &Observed) -> String {
    match observed {
        Observed::Page(change) => location(&change.location),
        Observed::Layout(change) => box_name(&change.name),
        Observed::Pixels(pixels) => Vec::from_iter(pixels.elements.iter().map(box_name)).join(", "),
        Observed::Request(request) | Observed::Body { request, .. } | Observed::UnlistedInBody { request, .. } => {
            request_name(request)
        }
        Observed::Step(_)
        | Observed::Test { .. }
        | Observed::Failed { .. }
        | Observed::ConsoleError(_)
        | Observed::Unlisted(_) => String::new(),
    }
}

fn description(observed: &Observed, noise: &Noise) -> Description {
    match observed {
        Observed::Page(change) => value_change(change, noise),
        Observed::Layout(change) => layout_change(change, noise),
        Observed::Pixels(_) => of_kind("pixels"),
        Observed::Failed { .. } => of_kind("failed"),
        Observed::Step(step) => came_or_went("step", step.state != State::Removed, masked(&step.label, noise)),
        Observed::Test { name, state } => {
            let project = name.project.as_ref().map(|project| format!("[{project}] "));
            let file = name.file.as_ref().map(|file| format!("{file} › "));
            let name = project.unwrap_or_default() + &file.unwrap_or_default() + &name.title;
            came_or_went("test", *state == State::Added, name)
        }
        Observed::ConsoleError(error) => came_or_went("error", error.state == State::Added, masked(&error.text, noise)),
        Observed::Request(request) => Description {
            from: request.a.as_ref().map(outcome),
            to: request.b.as_ref().map(outcome),
            ..of_kind("request")
        },
        Observed::Body { part, change, .. } => {
            let path = masked(&location(&change.location), noise);
            Description {
                kind: "body".into(),
                property: Some(format!("{} {path}", body_part(*part))),
                ..value_change(change, noise)
            }
        }
        Observed::UnlistedInBody { part, count, .. } => Description {
            property: Some(format!("{} ", body_part(*part))),
            to: Some(count.to_string()),
            ..of_kind("body")
        },
        Observed::Unlisted(count) => Description {
            to: Some(count.to_string()),
            ..of_kind("more")
        },
    }
}

fn value_change(change: &Change, noise: &Noise) -> Description {
    let path = location(&change.location);
    let is_shown = change.kind == ChangeKind::Text && !path.starts_with('$') && path != "url" && path != "label";
    let place = if is_shown { Place::Shown } else { Place::Hidden };
    let mut values = [change.before.clone(), change.after.clone()];
    if let Location::Picture { sizes } = change.location {
        for (value, size) in values.iter_mut().zip(sizes) {
            *value = value
                .take()
                .map(|hash| format!("{}, sha256 {hash:.8}", byte_size(size)));
        }
    }
    let masked = values
        .each_ref()
        .map(|value| Some(noise.scan(value.as_ref()?, place).masked()));
    let [from, to] = if masked[0] == masked[1] { values } else { masked };
    let kind = match change.kind {
        ChangeKind::Text => "text",
        ChangeKind::Attribute => "attribute",
        ChangeKind::Added => "added",
        ChangeKind::Removed => "removed",
        ChangeKind::Moved => "moved",
    };
    Description {
        kind: kind.into(),
        property: change.attribute.clone(),
        from,
        to,
    }
}

fn layout_change(change: &LayoutChange, noise: &Noise) -> Description {
    let sentence = |kind: &str, sentence: &str| Description {
        to: Some(masked(sentence, noise)),
        ..of_kind(kind)
    };
    let caused_by = |words: &str, culprit: &Option<BoxName>| match culprit {
        Some(culprit) => format!("{words} by {}", box_name(culprit)),
        None => words.to_owned(),
    };
    let property = |kind: &str, name: &str, from: &str, to: &str| Description {
        kind: kind.into(),
        property: Some(name.into()),
        from: Some(css_value(from, noise)),
        to: Some(css_value(to, noise)),
    };
    match &change.effect {
        LayoutEffect::Hidden => sentence("hidden", "is hidden"),
        LayoutEffect::Shown => sentence("shown", "is shown, and was not"),
        LayoutEffect::Covered { by } => sentence("covered", &caused_by("is covered", by)),
        LayoutEffect::Clipped { by } => sentence("clipped", &caused_by("is clipped", by)),
        LayoutEffect::Unscrollable { by } => {
            sentence("unscrollable", &caused_by("cannot be scrolled to, and is cut off", by))
        }
        LayoutEffect::Unreadable => sentence("unreadable", "is unreadable against its background"),
        LayoutEffect::Font { from, to } => sentence("font", &format!("text is drawn in {to}, and was in {from}")),
        LayoutEffect::Picture => sentence("content", "shows another picture"),
        LayoutEffect::Content { from, to } => property("content", "content", &format!("{from:?}"), &format!("{to:?}")),
        LayoutEffect::Style(PropertyChange { name, from, to }) => property("style", name, from, to),
        LayoutEffect::Size(PropertyChange { name, from, to }) => property("size", name, from, to),
        LayoutEffect::TextSize(PropertyChange { name, from, to }) => {
            property("size", &format!("its text's {name}"), from, to)
        }
        LayoutEffect::Scroll(PropertyChange { name, from, to }) => property("position", name, from, to),
        LayoutEffect::Moved(moves) => {
            let mut ways = Vec::new();
            for movement in moves {
                let direction = match movement.direction {
                    Direction::Right => "right",
                    Direction::Left => "left",
                    Direction::Down => "down",
                    Direction::Up => "up",
                };
                ways.push(format!("{} {direction}", movement.distance));
            }
            sentence("position", &format!("moved {}", ways.join(" and ")))
        }
    }
}

fn css_value(value: &str, noise: &Noise) -> String {
    let rgb = regex!(r"rgba?\((\d+), (\d+), (\d+)(?:, ([\d.]+))?\)");
    let value = shortened(&rgb.replace_all(value, colour), 160);
    if value.contains("url(") {
        masked(&value, noise)
    } else {
        value
    }
}

fn colour(rgb: &Captures<'_>) -> String {
    let number = |group| {
        rgb.get(group)
            .and_then(|text| text.as_str().parse().ok())
            .unwrap_or(1.0_f64)
    };
    let channels = [1, 2, 3].map(number);
    let alpha = number(4);
    if alpha == 0.0 {
        "transparent".into()
    } else if alpha < 1.0 {
        rgb[0].into()
    } else if channels == [0.0; 3] {
        "black".into()
    } else if channels == [255.0; 3] {
        "white".into()
    } else {
        format!("#{}", hex::encode(channels.map(|channel| channel as u8)))
    }
}

fn request_name(request: &RequestSummary) -> String {
    let address = request.url.split_once("://").map_or(&*request.url, |(_, rest)| rest);
    match &request.operation {
        Some(operation) => format!("{} {address}#{operation}", request.method),
        None => format!("{} {address}", request.method),
    }
}

/// Words a request's outcome. Release 0.1 removed the digits from a remark but left the spaces, hence the double
/// spaces.
fn outcome(side: &RequestSide) -> String {
    let status = match (side.decision, side.status) {
        (Decision::Allowed, Some(status)) => status.to_string(),
        (Decision::Allowed, None) => "no answer".into(),
        (Decision::Approved, Some(status)) => format!("approved, {status}"),
        (Decision::Approved, None) => "approved".into(),
        (Decision::Blocked, _) => "blocked".into(),
        (Decision::Dropped, _) => "dropped".into(),
    };
    let remark = match &side.remark {
        None => return status,
        Some(Remark::BrokeOff) => "broke off",
        Some(Remark::NetError(error)) => &error.replace(|character: char| character.is_ascii_digit(), ""),
        Some(Remark::Hung { .. }) => "hung for  s",
        Some(Remark::Unfinished { .. }) => "unfinished after  s",
        Some(Remark::Simulated) => "simulated",
        Some(Remark::RepeatedWrite) => "a repeat of the same write",
        Some(Remark::Made { times: 1 }) => "made  time",
        Some(Remark::Made { .. }) => "made  times",
    };
    format!("{status}, {remark}")
}

fn body_part(part: BodyPart) -> &'static str {
    match part {
        BodyPart::Sent => "sent",
        BodyPart::Headers => "headers",
        BodyPart::Received => "received",
    }
}

fn location(location: &Location) -> String {
    match location {
        Location::Element(path) => selector(path),
        Location::Json(path) => {
            let steps = path.steps.iter().map(|step| match step {
                JsonStep::Member(name) => format!(".{name}"),
                JsonStep::Item(index) => format!("[{index}]"),
            });
            format!("${}", String::from_iter(steps))
        }
        Location::Header(name) => name.clone(),
        Location::StepLabel => "label".into(),
        Location::StepUrl => "url".into(),
        Location::Download => "download".into(),
        Location::Record => "record".into(),
        // That release did not compare these, so no checksum of its files can match.
        Location::Focus | Location::Selection => String::new(),
        Location::Message { seconds } => format!("a message that showed for {seconds} s"),
        Location::Picture { .. } => "its content".into(),
    }
}

fn box_name(name: &BoxName) -> String {
    let element = name.element.as_ref().map_or("an ignored element".into(), selector);
    match &name.pseudo {
        Some(pseudo) => format!("{element}::{pseudo}"),
        None => element,
    }
}

fn selector(path: &ElementPath) -> String {
    let mut parts = Vec::new();
    for segment in &path.segments {
        let name = match &segment.qualifier {
            Some(Qualifier::Id(id)) => format!("{}#{id}", segment.tag),
            Some(Qualifier::Class(class)) => format!("{}.{class}", segment.tag),
            None => segment.tag.clone(),
        };
        let nth = segment.nth_of_type.map(|nth| format!(":nth-of-type({nth})"));
        parts.push(shortened(&name, 80) + &nth.unwrap_or_default());
    }
    parts.join(" > ")
}

fn byte_size(bytes: u64) -> String {
    let Some(power @ 1..) = bytes.checked_ilog(1024) else {
        return format!("{bytes} B");
    };
    let prefix = ['K', 'M', 'G', 'T', 'P', 'E'][power as usize - 1];
    format!("{:.1} {prefix}iB", bytes as f64 / 1024_u64.pow(power) as f64)
}

fn came_or_went(kind: &str, has_come: bool, value: String) -> Description {
    let mut description = of_kind(kind);
    if has_come {
        description.to = Some(value);
    } else {
        description.from = Some(value);
    }
    description
}

fn of_kind(kind: &str) -> Description {
    Description {
        kind: kind.into(),
        ..Description::default()
    }
}

fn masked(text: &str, noise: &Noise) -> String {
    noise.scan(text, Place::Hidden).masked()
}

fn shortened(text: &str, limit: usize) -> String {
    if text.chars().count() <= limit {
        return text.to_owned();
    }
    text.chars().take(limit - 1).chain(['…']).collect()
}
