//! Takes arguments as models write them: under other browser tools' names, in camelCase, or of a near type.

use rmcp::model::JsonObject;
use serde_json::{Value, json};

/// An argument, and the other names for it in any tool that has it and has none of that name.
const SYNONYMS: [(&str, &[&str]); 29] = [
    ("ref", &["target", "uid", "element_ref"]),
    ("selector", &["scope", "css", "locator", "element"]),
    ("url", &["address", "uri", "href", "filter"]),
    ("id", &["request_id", "reqid", "index"]),
    ("text", &["value", "content"]),
    ("values", &["value", "text", "option", "options", "label"]),
    ("key", &["keys", "text"]),
    ("submit", &["enter", "press_enter"]),
    ("double", &["double_click", "dbl_click"]),
    ("amount", &["pixels", "distance"]),
    ("files", &["paths", "path", "file", "file_path", "file_paths"]),
    ("expression", &["script", "code", "function", "fn", "js", "javascript"]),
    ("gone", &["hidden"]),
    ("ms", &["milliseconds", "duration"]),
    ("timeout", &["timeout_ms"]),
    ("command", &["action", "cmd"]),
    ("args", &["arguments"]),
    ("interactive", &["interactive_only"]),
    ("full_text", &["full"]),
    ("urls", &["include_urls"]),
    ("full_page", &["full"]),
    ("annotate", &["refs", "annotated"]),
    ("properties", &["property"]),
    ("widths", &["width", "viewports", "breakpoints"]),
    ("label", &["name", "text"]),
    ("name", &["label"]),
    ("a", &["before", "from", "run_a", "baseline"]),
    ("b", &["after", "to", "run_b"]),
    ("message", &["reason", "prompt", "task", "text"]),
];

/// Gives the arguments as `properties`, a tool's schemas by name, would have them; and the names of those left out.
pub(super) fn normalised(given: JsonObject, properties: &Value) -> (JsonObject, Vec<String>) {
    let takes = |name: &str| properties.get(name).is_some();
    let given = given.into_iter().filter(|(_, value)| !value.is_null());
    let (exact, loose): (Vec<_>, Vec<_>) =
        given.flat_map(|(name, value)| spelt_out(snake_case(&name), value, takes)).partition(|(name, _)| takes(name));
    let (mut arguments, mut ignored) = (JsonObject::from_iter(exact), Vec::new());
    for (name, value) in loose {
        match SYNONYMS.iter().find(|(meant, others)| takes(meant) && others.contains(&name.as_str())) {
            Some((meant, _)) => drop(arguments.entry(*meant).or_insert(value)),
            None => ignored.push(name),
        }
    }
    arguments.iter_mut().for_each(|(name, value)| *value = coerced(value.take(), &properties[name]));
    (arguments, ignored)
}

/// The arguments that one stands for, where its value decides that.
fn spelt_out(name: String, value: Value, takes: impl Fn(&str) -> bool) -> Vec<(String, Value)> {
    let word = value.as_str().unwrap_or_default();
    let number = value.as_f64().or(word.parse().ok());
    let is_wait = takes("gone");
    let meant = match (name.as_str(), word, number) {
        ("format" | "mode", "interactive" | "compact" | "json", _) if takes(word) => vec![(word, json!(true))],
        ("time" | "seconds", _, Some(seconds)) if is_wait => vec![("ms", json!(seconds * 1000.0))],
        ("text_gone", ..) if is_wait => vec![("text", value.clone()), ("gone", json!(true))],
        ("state", "hidden" | "detached", _) if is_wait => vec![("gone", json!(true))],
        ("state", "visible", _) if is_wait => Vec::new(),
        ("for" | "state" | "load", "load" | "domcontentloaded" | "networkidle", _) if is_wait => {
            vec![("loaded", json!(true))]
        }
        ("for", _, number) if is_wait => vec![(if number.is_some() { "ms" } else { "selector" }, value.clone())],
        _ => return vec![(name, value)],
    };
    meant.into_iter().map(|(name, value)| (name.into(), value)).collect()
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for (previous, letter) in std::iter::once('_').chain(name.chars()).zip(name.chars()) {
        snake.extend((letter.is_uppercase() && previous.is_lowercase()).then_some('_'));
        snake.push(if letter == '-' { '_' } else { letter.to_ascii_lowercase() });
    }
    snake
}

/// What cannot be made to fit is left as it is, for the error to name.
fn coerced(value: Value, schema: &Value) -> Value {
    let parsed = |text: &str| serde_json::from_str::<Value>(text).ok();
    match (schema["type"].as_str().unwrap_or_default(), value) {
        ("array", Value::Array(items)) => items.into_iter().map(|item| coerced(item, &schema["items"])).collect(),
        ("array", one) => {
            coerced(one.as_str().and_then(parsed).filter(Value::is_array).unwrap_or(json!([one])), schema)
        }
        ("string", Value::String(text)) if schema["enum"].is_array() => text.to_lowercase().into(),
        ("string", plain @ (Value::Number(_) | Value::Bool(_))) => plain.to_string().into(),
        ("boolean" | "number" | "integer", Value::String(text)) => parsed(&text.to_lowercase()).unwrap_or(text.into()),
        ("integer", Value::Object(viewport)) if viewport.contains_key("width") => viewport["width"].clone(),
        (_, value) => value,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::normalised;
    use crate::mcp::tools::catalogue;

    #[test]
    fn other_tools_spellings_are_understood() {
        let cases = [
            ("browser_fill", json!({ "target": "e1", "value": 3 }), json!({ "ref": "e1", "text": "3" })),
            ("browser_fill", json!({ "text": "a", "value": "b", "ref": null }), json!({ "text": "a" })),
            ("browser_select", json!({ "value": "[x" }), json!({ "values": ["[x"] })),
            ("browser_upload", json!({ "filePaths": r#"["a", "b"]"# }), json!({ "files": ["a", "b"] })),
            ("browser_screenshot", json!({ "full": "True" }), json!({ "full_page": true })),
            ("browser_snapshot", json!({ "full": true, "format": "json" }), json!({ "full_text": true, "json": true })),
            ("browser_open", json!({ "URL": "a.test" }), json!({ "url": "a.test" })),
            ("browser_scroll", json!({ "direction": "UP", "pixels": "9" }), json!({ "direction": "up", "amount": 9 })),
            ("browser_wait", json!({ "for": "#a" }), json!({ "selector": "#a" })),
            ("browser_wait", json!({ "for": "networkidle" }), json!({ "loaded": true })),
            ("browser_wait", json!({ "textGone": "a", "time": 2 }), json!({ "text": "a", "gone": true, "ms": 2000.0 })),
            ("inspect_responsive", json!({ "viewports": [{ "width": 320 }, "400"] }), json!({ "widths": [320, 400] })),
        ];
        for (name, given, meant) in cases {
            let tool = catalogue().iter().find(|tool| tool.name == name).unwrap();
            let (arguments, ignored) = normalised(given.as_object().unwrap().clone(), &tool.input_schema["properties"]);
            assert_eq!((json!(arguments), ignored), (meant, Vec::new()));
        }
    }
}
