//! Says each change in one plain sentence, for its card in a report.

use regex::regex;

use super::phrases;
use crate::compare::{
    BodyPart, Change, ChangeKind, LayoutChange, LayoutEffect, Location, Observed, Purpose, RequestSummary, State,
};
use crate::system::terminal::{counted, shortened};

const MAX_QUOTED_CHARACTERS: usize = 70;

pub(in crate::present) fn of(observed: &Observed) -> String {
    match observed {
        Observed::Page(change) => of_page(change),
        Observed::Layout(change) => of_layout(change),
        Observed::Pixels(pixels) if pixels.elements.is_empty() => "A part of the page looks different".into(),
        Observed::Pixels(pixels) => format!("{} looks different", phrases::box_names(&pixels.elements)),
        Observed::Step(step) if step.state == State::Removed => format!("This step is no longer taken: {}", step.label),
        Observed::Step(step) => format!("This step is new: {}", step.label),
        Observed::Test {
            name,
            state: State::Removed,
        } => format!("The test {} is gone", quoted(&name.title)),
        Observed::Test { name, .. } => format!("The test {} is new", quoted(&name.title)),
        Observed::Failed { name } => format!("The test {} no longer passes", quoted(&name.title)),
        Observed::ConsoleError(error) if error.state == State::Removed => {
            format!("The error {} is gone", quoted(&error.text))
        }
        Observed::ConsoleError(error) => format!("There is a new error: {}", quoted(&error.text)),
        Observed::Request(request) => {
            let kind = if request.purpose == Purpose::Write {
                "write"
            } else {
                "request"
            };
            match request.state {
                State::Added => format!("There is a new {kind}: {}", request_name(request)),
                State::Removed => format!("A {kind} is no longer made: {}", request_name(request)),
                State::Same | State::Changed => format!("{} has another outcome", request_name(request)),
            }
        }
        Observed::Body { request, part, .. } | Observed::UnlistedInBody { request, part, .. } => {
            let what = if *part == BodyPart::Sent {
                "sends other data"
            } else {
                "gets another answer"
            };
            format!("{} {what}", request_name(request))
        }
        Observed::Unlisted(count) => format!("This step has {} more", counted(count, "change")),
    }
}

fn of_page(change: &Change) -> String {
    let [before, after] = [&change.before, &change.after].map(|value| value.as_deref());
    let Location::Element(path) = &change.location else {
        return became(&capitalised(&phrases::location(&change.location)), [before, after]);
    };
    let element = path.last().map(ToString::to_string).unwrap_or_default();
    match (change.kind, &change.attribute) {
        (_, Some(attribute)) => became(&format!("The {attribute} of {element}"), [before, after]),
        (ChangeKind::Added, _) => format!("{} was added", node_name(after.unwrap_or_default())),
        (ChangeKind::Removed, _) => format!("{} was removed", node_name(before.unwrap_or_default())),
        (ChangeKind::Moved, _) => format!("The items of {element} are in another order"),
        (ChangeKind::Text | ChangeKind::Attribute, _) => became("The text", [before, after]),
    }
}

fn of_layout(change: &LayoutChange) -> String {
    let element = change.name.element.as_ref().and_then(|path| path.last());
    let mut subject = element.map_or("An ignored element".into(), ToString::to_string);
    if !change.words.is_empty() {
        subject = format!("{} ({subject})", quoted(&change.words));
    }
    let mut sentence = match (&change.effect, phrases::property(&change.effect)) {
        (LayoutEffect::Font { from, to }, _) => format!("{subject} is drawn in {to}, and was in {from}"),
        (_, Some(property)) => {
            let name = property.name.replace("its text's", "text");
            format!("The {name} of {subject} went from {} to {}", property.from, property.to)
        }
        (effect, None) => format!("{subject} {}", phrases::effect(effect)),
    };
    if !change.others.is_empty() {
        sentence += &format!(", and {} more like it", change.others.len());
    }
    sentence
}

fn became(subject: &str, values: [Option<&str>; 2]) -> String {
    match values.map(|value| value.map(quoted)) {
        [Some(was), Some(now)] if was == now => format!("{subject} {was} has changed"),
        [Some(was), Some(now)] => format!("{subject} went from {was} to {now}"),
        [Some(was), None] => format!("{subject} was {was}, and is gone"),
        [None, now] => format!("{subject} is new: {}", now.unwrap_or_default()),
    }
}

/// Names an added or removed node by its words, or else by its tag.
fn node_name(markup: &str) -> String {
    let text = regex!(r"<[^>]*>?").replace_all(markup, " ");
    match regex!(r"^<([\w-]+)").captures(markup) {
        Some(tag) if text.trim().is_empty() => format!("An element <{}>", &tag[1]),
        _ => quoted(&html_escape::decode_html_entities(&text)),
    }
}

fn request_name(request: &RequestSummary) -> String {
    let path = url::Url::parse(&request.url).map_or(request.url.clone(), |url| url.path().to_owned());
    let operation = request.operation.as_ref().map(|name| format!(" ({name})"));
    format!(
        "{} {}{}",
        request.method,
        shortened(&path, MAX_QUOTED_CHARACTERS),
        operation.unwrap_or_default()
    )
}

fn quoted(text: &str) -> String {
    format!(
        "“{}”",
        shortened(
            &Vec::from_iter(text.split_whitespace()).join(" "),
            MAX_QUOTED_CHARACTERS
        )
    )
}

fn capitalised(words: &str) -> String {
    let mut characters = words.chars();
    characters
        .next()
        .map(|first| first.to_uppercase().chain(characters).collect())
        .unwrap_or_default()
}
