//! The unstyled phrases from which `lines` and `descriptions` are built. They may contain untrusted text, which the
//! caller must shorten and escape.

use crate::compare::{
    BodyPart, BoxName, Direction, LayoutEffect, Location, OffScreen, PropertyChange, Remark, StyleSource,
};
use crate::model::layout::with_plain_colours;
use crate::model::run::Decision;
use crate::system::terminal::{counted, shortened};

const MAX_CSS_VALUE_CHARACTERS: usize = 160;

pub(in crate::present) fn location(location: &Location) -> String {
    match location {
        Location::Element(path) => path.to_string(),
        Location::Json(path) => path.to_string(),
        Location::Header(name) => name.clone(),
        Location::StepLabel => "label".into(),
        Location::StepUrl => "url".into(),
        Location::Download => "a download".into(),
        Location::Record => "another record, as they are numbered now".into(),
        Location::Focus => "the focus".into(),
        Location::Selection => "the selection".into(),
        Location::Message { seconds } => format!("a message that showed for {seconds} s"),
        Location::Picture { .. } => "its content".into(),
    }
}

/// The old and the new value of a change at `location`. A picture is shown by its size and the start of its hash.
pub(in crate::present) fn values(location: &Location, values: [Option<&String>; 2]) -> [Option<String>; 2] {
    let Location::Picture { sizes } = location else {
        return values.map(|value| value.cloned());
    };
    [0, 1].map(|side| {
        Some(format!(
            "{}, sha256 {:.8}",
            bytesize::ByteSize(sizes[side]),
            values[side]?
        ))
    })
}

pub(in crate::present) fn box_name(name: &BoxName) -> String {
    let element = name
        .element
        .as_ref()
        .map_or("an ignored element".into(), ToString::to_string);
    match &name.pseudo {
        Some(pseudo) => format!("{element}::{pseudo}"),
        None => element,
    }
}

pub(in crate::present) fn box_names(names: &[BoxName]) -> String {
    Vec::from_iter(names.iter().map(box_name)).join(", ")
}

/// What happened to an element, such as `color: black → white` or `is covered by div#veil`.
pub(in crate::present) fn effect(effect: &LayoutEffect) -> String {
    let with_culprit = |words: &str, culprit: &Option<BoxName>| match culprit {
        Some(culprit) => format!("{words} by {}", box_name(culprit)),
        None => words.to_owned(),
    };
    match effect {
        LayoutEffect::Hidden => "is hidden".into(),
        LayoutEffect::Shown => "is shown, and was not".into(),
        LayoutEffect::Covered { by } => with_culprit("is covered", by),
        LayoutEffect::Unscrollable { by } => with_culprit("cannot be scrolled to, and is cut off", by),
        LayoutEffect::Clipped { by } => with_culprit("is clipped", by),
        LayoutEffect::Unreadable => "is unreadable against its background".into(),
        LayoutEffect::Font { from, to } => format!("text is drawn in {to}, and was in {from}"),
        LayoutEffect::Picture => "shows another picture".into(),
        LayoutEffect::Moved(movements) => {
            let offsets = movements
                .iter()
                .map(|movement| format!("{} {}", movement.distance, direction_name(movement.direction)));
            format!("moved {}", Vec::from_iter(offsets).join(" and "))
        }
        LayoutEffect::Content { .. }
        | LayoutEffect::Style(_)
        | LayoutEffect::Size(_)
        | LayoutEffect::TextSize(_)
        | LayoutEffect::Scroll(_) => {
            let sentence = |PropertyChange { name, from, to }| format!("{name}: {from} → {to}");
            property(effect).map(sentence).unwrap_or_default()
        }
    }
}

/// The property that an effect changes, if any, with its colours simplified and long values shortened.
pub(in crate::present) fn property(effect: &LayoutEffect) -> Option<PropertyChange> {
    let readable = |name: &str, from: &str, to: &str| {
        let [from, to] = [from, to].map(|value| shortened(&with_plain_colours(value), MAX_CSS_VALUE_CHARACTERS));
        Some(PropertyChange {
            name: name.to_owned(),
            from,
            to,
        })
    };
    match effect {
        LayoutEffect::Content { from, to } => readable("content", &format!("{from:?}"), &format!("{to:?}")),
        LayoutEffect::TextSize(change) => readable(&format!("its text's {}", change.name), &change.from, &change.to),
        LayoutEffect::Style(change) | LayoutEffect::Size(change) | LayoutEffect::Scroll(change) => {
            readable(&change.name, &change.from, &change.to)
        }
        _ => None,
    }
}

pub(in crate::present) fn style_source(source: &StyleSource) -> String {
    match source {
        StyleSource::Line(line) => line.clone(),
        StyleSource::Declaration {
            property,
            value,
            line: None,
        } => format!("{property}: {value}"),
        StyleSource::Declaration {
            property,
            value,
            line: Some(line),
        } => format!("{property}: {value}, {line}"),
    }
}

pub(in crate::present) fn off_screen(off_screen: &OffScreen) -> String {
    match off_screen {
        OffScreen::InScroller(scroller) => format!("out of view in {}", box_name(scroller)),
        OffScreen::Beyond { edge, distance } => {
            let side = match edge {
                Direction::Down => "below",
                Direction::Up => "above",
                Direction::Right => "right of",
                Direction::Left => "left of",
            };
            format!("{distance:.0} px {side} the screen")
        }
    }
}

/// A request's outcome: its HTTP status, the guard's decision, or both if a person approved it.
pub(in crate::present) fn status(decision: Decision, status: Option<u16>) -> String {
    match (decision, status) {
        (Decision::Allowed, Some(status)) => status.to_string(),
        (Decision::Allowed, None) => "no answer".into(),
        (Decision::Approved, Some(status)) => format!("approved, {status}"),
        (decision, _) => decision.to_string(),
    }
}

pub(in crate::present) fn remark(remark: &Remark) -> String {
    match remark {
        Remark::BrokeOff => "broke off".into(),
        Remark::NetError(error) => error.clone(),
        Remark::Hung { seconds } => format!("hung for {seconds} s"),
        Remark::Unfinished { seconds } => format!("unfinished after {seconds} s"),
        Remark::Simulated => "simulated".into(),
        Remark::RepeatedWrite => "a repeat of the same write".into(),
        Remark::Made { times } => format!("made {}", counted(times, "time")),
    }
}

pub(in crate::present) fn body_part(part: BodyPart) -> &'static str {
    match part {
        BodyPart::Sent => "sent",
        BodyPart::Headers => "headers",
        BodyPart::Received => "received",
    }
}

/// The prefix `3× ` for something that happened more than once, and otherwise nothing.
pub(in crate::present) fn times(count: u64) -> String {
    if count > 1 {
        format!("{count}× ")
    } else {
        String::new()
    }
}

fn direction_name(direction: Direction) -> &'static str {
    match direction {
        Direction::Right => "right",
        Direction::Left => "left",
        Direction::Down => "down",
        Direction::Up => "up",
    }
}
