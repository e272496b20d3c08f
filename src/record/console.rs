//! Turns console calls, uncaught errors and the browser's own log entries into the messages of `console.jsonl`.

use serde_json::{Value, json};

use crate::model::run::{Message, MessageKind};
use crate::record::browser::cdp::{
    BrowserMessage, CallFrame, Event, Exception, Preview, PreviewProperty, RemoteObject, StackTrace,
};
use crate::store::redact::Redactor;
use crate::system::terminal::shortened;

const MAX_TEXT_CHARS: usize = 16_000;
/// How much of a text is passed to the redactor. This is far more than is stored, so that a secret which straddles the
/// cut at [`MAX_TEXT_CHARS`] is still recognised.
const MAX_REDACTED_BYTES: usize = 128 << 10;
const MAX_URL_CHARS: usize = 2000;
const MAX_FUNCTION_NAME_CHARS: usize = 200;
const MAX_STACK_FRAMES: usize = 10;

/// The redacted message for an event, or `None` if the event is not worth recording.
pub(super) fn message(event: Event, redactor: &Redactor) -> Option<Message> {
    let entry = match event {
        Event::ExceptionThrown { exception_details } => Entry::from_exception(exception_details),
        Event::LogEntry { entry } => Entry::from_browser_message(entry)?,
        Event::ConsoleCalled {
            r#type: method,
            args,
            stack_trace,
        } => Entry::from_console_call(&method, &args, stack_trace)?,
        _ => return None,
    };
    Some(entry.into_message(redactor))
}

/// Estimates how many bytes of text an event contains.
pub(super) fn text_bytes(event: &Event) -> usize {
    match event {
        Event::ConsoleCalled { args, .. } => args.iter().map(object_bytes).sum(),
        Event::ExceptionThrown { exception_details } => exception_details.exception.as_ref().map_or(0, object_bytes),
        Event::LogEntry { entry } => entry.text.len(),
        _ => 0,
    }
}

/// What the three kinds of event have in common.
struct Entry {
    kind: MessageKind,
    level: String,
    text: String,
    /// The address of the script that the entry comes from. It is empty if that is not known.
    url: String,
    /// The line in that script, counted from 0.
    line: i64,
    stack_trace: StackTrace,
}

impl Entry {
    fn from_exception(thrown: Exception) -> Self {
        let exception = thrown.exception.as_ref().map(describe).unwrap_or_default();
        Self {
            kind: MessageKind::Exception,
            level: "error".into(),
            text: format!("{} {exception}", thrown.text),
            url: thrown.url,
            line: thrown.line_number,
            stack_trace: thrown.stack_trace,
        }
    }

    fn from_browser_message(message: BrowserMessage) -> Option<Self> {
        // A failed request is in `network.jsonl` already, and a worker's messages come on the worker's own session.
        let is_recorded_elsewhere = matches!(message.source.as_str(), "network" | "worker");
        if is_recorded_elsewhere || message.level == "verbose" {
            return None;
        }
        Some(Self {
            kind: MessageKind::Console,
            level: message.level,
            text: message.text,
            url: message.url,
            line: message.line_number,
            stack_trace: StackTrace::default(),
        })
    }

    fn from_console_call(method: &str, arguments: &[RemoteObject], stack_trace: StackTrace) -> Option<Self> {
        let level = match method {
            "endGroup" | "clear" => return None,
            "error" | "assert" => "error",
            "warning" | "info" | "debug" => method,
            _ => "log",
        };
        let caller = stack_trace.call_frames.first().cloned().unwrap_or_default();
        Some(Self {
            kind: MessageKind::Console,
            level: level.into(),
            text: format_arguments(arguments),
            url: caller.url,
            line: caller.line_number,
            stack_trace,
        })
    }

    fn into_message(self, redactor: &Redactor) -> Message {
        let location = if self.url.is_empty() {
            None
        } else {
            Some(format!(
                "{}:{}",
                shortened(&self.url, MAX_URL_CHARS),
                self.line.max(0) + 1
            ))
        };
        // The description of an `Error` object includes its stack.
        let has_own_stack = self.text.contains("\n    at ");
        let stack = if self.level == "error" && !has_own_stack {
            format_stack(&self.stack_trace)
        } else {
            None
        };
        let text = self.text[..self.text.floor_char_boundary(MAX_REDACTED_BYTES)].trim();
        let text = shortened(&redactor.text(text), MAX_TEXT_CHARS);
        Message {
            level: self.level,
            location,
            stack,
            ..Message::ours(self.kind, text)
        }
    }
}

fn object_bytes(object: &RemoteObject) -> usize {
    let text = object.value.as_str().or(object.description.as_deref());
    text.map_or(0, str::len)
}

/// Formats the stack frames that are in the site's own scripts, in V8's style. Returns `None` if there are none.
fn format_stack(stack_trace: &StackTrace) -> Option<String> {
    let site_frames = stack_trace
        .call_frames
        .iter()
        .filter(|frame| frame.url.starts_with("http"));
    let lines: Vec<_> = site_frames.take(MAX_STACK_FRAMES).map(format_frame).collect();
    if lines.is_empty() { None } else { Some(lines.join("\n")) }
}

fn format_frame(frame: &CallFrame) -> String {
    let url = shortened(&frame.url, MAX_URL_CHARS);
    let line = frame.line_number.saturating_add(1);
    let column = frame.column_number.saturating_add(1);
    if frame.function_name.is_empty() {
        format!("    at {url}:{line}:{column}")
    } else {
        let function = shortened(&frame.function_name, MAX_FUNCTION_NAME_CHARS);
        format!("    at {function} ({url}:{line}:{column})")
    }
}

/// Joins a call's arguments as a console does, filling in `%s` and the other format specifiers of the first.
fn format_arguments(arguments: &[RemoteObject]) -> String {
    let mut arguments = arguments.iter();
    let Some(first) = arguments.next() else {
        return String::new();
    };
    let template = describe(first);
    let mut pieces = template.split('%');
    let mut line = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let is_specifier = piece.starts_with(['s', 'd', 'i', 'f', 'o', 'O', 'c']);
        if is_specifier && let Some(argument) = arguments.next() {
            // The argument of `%c` is CSS for the text that follows.
            if !piece.starts_with('c') {
                line.push_str(&describe(argument));
            }
            line.push_str(&piece[1..]);
        } else {
            line.push('%');
            line.push_str(piece);
        }
    }
    for argument in arguments {
        line.push(' ');
        line.push_str(&describe(argument));
    }
    line
}

/// Formats a JavaScript value from the preview or description that CDP sent with it.
fn describe(object: &RemoteObject) -> String {
    if let Value::String(text) = &object.value {
        return text.clone();
    }
    if object.r#type == "undefined" {
        return "undefined".into();
    }
    match (&object.preview, object.subtype.as_str()) {
        (Some(preview), "array") => format!("[{}]", list_properties(preview, describe_item)),
        (Some(preview), "") => format!("{{{}}}", list_properties(preview, describe_field)),
        _ => object.description.clone().unwrap_or_else(|| object.value.to_string()),
    }
}

fn list_properties(preview: &Preview, describe_property: fn(&PreviewProperty) -> String) -> String {
    let mut properties: Vec<_> = preview.properties.iter().map(describe_property).collect();
    if preview.overflow {
        properties.push("…".into());
    }
    properties.join(", ")
}

fn describe_item(item: &PreviewProperty) -> String {
    if item.r#type == "string" {
        json!(item.value).to_string()
    } else {
        item.value.clone()
    }
}

fn describe_field(field: &PreviewProperty) -> String {
    format!("{}: {}", json!(field.name), describe_item(field))
}
