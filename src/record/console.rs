//! Console calls, uncaught errors and the browser's own complaints, as lines of text.

use serde_json::{Value, json};

use crate::browser::cdp::{CallFrame, Event, Exception, PreviewProperty, RemoteObject};
use crate::redact::Redactor;
use crate::run::{Message, MessageKind};
use crate::terminal::shortened;

const MAX_TEXT_CHARS: usize = 16_000;
const MAX_FRAMES: usize = 10;

pub(super) fn message(event: Event, redactor: &Redactor) -> Option<Message> {
    let frames = match &event {
        Event::ExceptionThrown { exception_details: Exception { stack_trace, .. } }
        | Event::ConsoleCalled { stack_trace, .. } => stack_trace
            .call_frames
            .iter()
            .filter(|frame| frame.url.starts_with("http"))
            .take(MAX_FRAMES)
            .cloned()
            .collect(),
        _ => Vec::new(),
    };
    let (kind, level, words, url, line) = match event {
        Event::ExceptionThrown { exception_details: thrown } => {
            let words = format!("{} {}", thrown.text, thrown.exception.as_ref().map(shown).unwrap_or_default());
            (MessageKind::Exception, "error".into(), words, thrown.url, thrown.line_number)
        }
        // A failed request is in network.jsonl already.
        Event::LogEntry { entry } if !matches!(&*entry.source, "network" | "worker") && entry.level != "verbose" => {
            (MessageKind::Console, entry.level, entry.text, entry.url, entry.line_number)
        }
        Event::ConsoleCalled { r#type: call, args, stack_trace } => {
            let level = match call.as_str() {
                "endGroup" | "clear" => return None,
                "error" | "assert" => "error",
                level @ ("warning" | "info" | "debug") => level,
                _ => "log",
            };
            let caller = stack_trace.call_frames.into_iter().next().unwrap_or_default();
            (MessageKind::Console, level.into(), formatted(&args), caller.url, caller.line_number)
        }
        _ => return None,
    };
    let location = (!url.is_empty()).then(|| format!("{}:{}", shortened(&url, 2000), line.max(0) + 1));
    // An error object has brought its own.
    let has_stack = words.contains("\n    at ");
    let stack = (level == "error" && !has_stack && !frames.is_empty()).then(|| stack_of(&frames));
    Some(Message {
        level,
        location,
        stack,
        ..Message::ours(kind, shortened(&redactor.text(words.trim()), MAX_TEXT_CHARS))
    })
}

fn stack_of(frames: &[CallFrame]) -> String {
    let line = |CallFrame { function_name, url, line_number, column_number }: &CallFrame| {
        let place =
            format!("{}:{}:{}", shortened(url, 2000), line_number.saturating_add(1), column_number.saturating_add(1));
        if function_name.is_empty() {
            format!("    at {place}")
        } else {
            format!("    at {} ({place})", shortened(function_name, 200))
        }
    };
    Vec::from_iter(frames.iter().map(line)).join("\n")
}

/// Fills in `%s` and its like, as a console does.
fn formatted(arguments: &[RemoteObject]) -> String {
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

/// As far as the event describes it.
fn shown(object: &RemoteObject) -> String {
    let value =
        |it: &PreviewProperty| if it.r#type == "string" { json!(it.value).to_string() } else { it.value.clone() };
    let field = |property: &PreviewProperty| format!("{}: {}", json!(property.name), value(property));
    let listed = |show: &dyn Fn(&PreviewProperty) -> String| {
        let preview = object.preview.as_ref()?;
        let more = preview.overflow.then(|| "…".to_owned());
        Some(preview.properties.iter().map(show).chain(more).collect::<Vec<_>>().join(", "))
    };
    let text = match (&object.value, object.subtype.as_str()) {
        (Value::String(string), _) => Some(string.clone()),
        _ if object.r#type == "undefined" => Some("undefined".into()),
        (_, "array") => listed(&value).map(|items| format!("[{items}]")),
        (_, "") => listed(&field).map(|fields| format!("{{{fields}}}")),
        _ => None,
    };
    text.or(object.description.clone()).unwrap_or_else(|| object.value.to_string())
}
