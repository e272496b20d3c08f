//! Console calls, uncaught errors and the browser's own complaints, as lines of text.

use serde_json::{Value, json};

use super::text;
use crate::redact::Redactor;
use crate::run::{Message, MessageKind};
use crate::terminal::shortened;

const MAX_TEXT_CHARS: usize = 16_000;

pub(crate) fn message(method: &str, event: &Value, redactor: &Redactor) -> Option<Message> {
    let (kind, level, words, place) = match method {
        "Runtime.exceptionThrown" => {
            let details = &event["exceptionDetails"];
            let thrown = details.get("exception").map(shown).unwrap_or_default();
            (MessageKind::Exception, "error", format!("{} {thrown}", text(&details["text"])), details)
        }
        // A failed request is in network.jsonl already.
        "Log.entryAdded" if matches!(text(&event["entry"]["source"]), "network" | "worker") => return None,
        "Log.entryAdded" if event["entry"]["level"] == "verbose" => return None,
        "Log.entryAdded" => {
            let entry = &event["entry"];
            (MessageKind::Console, text(&entry["level"]), text(&entry["text"]).into(), entry)
        }
        _ => {
            let level = match text(&event["type"]) {
                "endGroup" | "clear" => return None,
                "error" | "assert" => "error",
                level @ ("warning" | "info" | "debug") => level,
                _ => "log",
            };
            (MessageKind::Console, level, formatted(event["args"].as_array()?), &event["stackTrace"]["callFrames"][0])
        }
    };
    let line = place["lineNumber"].as_u64().unwrap_or_default() + 1;
    Some(Message {
        level: level.into(),
        location: place["url"]
            .as_str()
            .filter(|url| !url.is_empty())
            .map(|url| format!("{}:{line}", shortened(url, 2000))),
        ..Message::ours(kind, shortened(&redactor.text(words.trim()), MAX_TEXT_CHARS))
    })
}

/// Fills in `%s` and its like, as a console does.
fn formatted(arguments: &[Value]) -> String {
    let mut rest = arguments.iter();
    let Some(first) = rest.next() else { return String::new() };
    let first = shown(first);
    let mut pieces = first.split('%');
    let mut line = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.starts_with(['s', 'd', 'i', 'f', 'o', 'O', 'c']).then(|| rest.next()).flatten() {
            Some(_) if piece.starts_with('c') => line += &piece[1..],
            Some(argument) => line.extend([&shown(argument), &piece[1..]]),
            None => line.extend(["%", piece]),
        }
    }
    rest.fold(line, |line, argument| format!("{line} {}", shown(argument)))
}

/// A remote object, as far as the event describes it.
fn shown(object: &Value) -> String {
    let properties = object["preview"]["properties"].as_array().into_iter().flatten();
    let value = |property: &Value| match text(&property["type"]) {
        "string" => json!(property["value"]).to_string(),
        _ => text(&property["value"]).to_owned(),
    };
    let more = (object["preview"]["overflow"] == true).then(|| "…".to_owned());
    match (&object["value"], text(&object["subtype"])) {
        (Value::String(string), _) => string.clone(),
        (_, "array") if object.get("preview").is_some() => {
            format!("[{}]", properties.map(value).chain(more).collect::<Vec<_>>().join(", "))
        }
        (_, "") if object.get("preview").is_some() => {
            let field = |property: &Value| format!("{}: {}", property["name"], value(property));
            format!("{{{}}}", properties.map(field).chain(more).collect::<Vec<_>>().join(", "))
        }
        _ if object["type"] == "undefined" => "undefined".into(),
        (plain, _) => object["description"].as_str().map_or_else(|| plain.to_string(), Into::into),
    }
}
