//! Normalises tool arguments. Models often use another browser tool's argument names, camelCase, or a slightly wrong
//! type, such as `"3"` for `3`.

use rmcp::model::JsonObject;
use serde_json::{Value, json};

/// Each argument's canonical name, with its synonyms. A synonym applies only if the tool has the canonical argument,
/// and has no real argument with the synonym's name.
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

/// A call's arguments, with the names and types of the tool's schema.
pub(super) struct Normalised {
    pub(super) arguments: JsonObject,
    /// The names of the arguments that the tool does not take in any spelling.
    pub(super) ignored: Vec<String>,
}

/// Fits the `given` arguments to a tool. `properties` has the schema of each of the tool's arguments, by name.
pub(super) fn normalised(given: JsonObject, properties: &Value) -> Normalised {
    let takes = |name: &str| properties.get(name).is_some();
    let mut arguments = JsonObject::new();
    let mut unknown = Vec::new();
    for (name, value) in given.into_iter().filter(|(_, value)| !value.is_null()) {
        for (name, value) in translated(snake_case(&name), value, takes) {
            if takes(&name) {
                arguments.insert(name, value);
            } else {
                unknown.push((name, value));
            }
        }
    }
    // Synonyms are resolved last, so that they never override an argument given under its canonical name.
    let mut ignored = Vec::new();
    for (name, value) in unknown {
        let known = SYNONYMS
            .iter()
            .find(|(own_name, others)| takes(own_name) && others.contains(&name.as_str()));
        if let Some((own_name, _)) = known {
            arguments.entry(*own_name).or_insert(value);
        } else {
            ignored.push(name);
        }
    }
    for (name, value) in &mut arguments {
        *value = coerced(value.take(), &properties[name]);
    }
    Normalised { arguments, ignored }
}

/// Translates an argument that needs more than a new name, such as `format: "json"` into `json: true`. Any other
/// argument is returned as it is. `takes` says whether the tool has an argument of some name.
fn translated(name: String, value: Value, takes: impl Fn(&str) -> bool) -> Vec<(String, Value)> {
    if let ("format" | "mode", Some(flag @ ("interactive" | "compact" | "json"))) = (name.as_str(), value.as_str())
        && takes(flag)
    {
        return vec![(flag.into(), json!(true))];
    }
    let is_browser_wait = takes("gone");
    if is_browser_wait && let Some(arguments) = translated_for_wait(&name, &value) {
        return arguments
            .into_iter()
            .map(|(name, value)| (name.into(), value))
            .collect();
    }
    vec![(name, value)]
}

/// Translates the ways in which other browser tools say what to wait for. Returns `None` for any other argument.
fn translated_for_wait(name: &str, value: &Value) -> Option<Vec<(&'static str, Value)>> {
    let word = value.as_str().unwrap_or_default();
    let number = value.as_f64().or(word.parse().ok());
    Some(match (name, word) {
        ("time" | "seconds", _) => vec![("ms", json!(number? * 1000.0))],
        ("text_gone", _) => vec![("text", value.clone()), ("gone", json!(true))],
        ("state", "hidden" | "detached") => vec![("gone", json!(true))],
        ("state", "visible") => Vec::new(),
        ("for" | "state" | "load", "load" | "domcontentloaded" | "networkidle") => vec![("loaded", json!(true))],
        ("for", _) if number.is_some() => vec![("ms", value.clone())],
        ("for", _) => vec![("selector", value.clone())],
        _ => return None,
    })
}

/// Converts a name to snake case: `fullPage` and `full-page` become `full_page`, and `URL` becomes `url`.
fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    let mut follows_lower_case = false;
    for character in name.chars() {
        if character.is_uppercase() && follows_lower_case {
            snake.push('_');
        }
        snake.push(if character == '-' {
            '_'
        } else {
            character.to_ascii_lowercase()
        });
        follows_lower_case = character.is_lowercase();
    }
    snake
}

/// Converts a value to the type in `schema`. A value that cannot be converted is left as it is, so that deserialisation
/// reports it.
fn coerced(value: Value, schema: &Value) -> Value {
    let parsed = |text: &str| serde_json::from_str::<Value>(text).ok();
    match (schema["type"].as_str().unwrap_or_default(), value) {
        ("array", Value::Array(items)) => items.into_iter().map(|item| coerced(item, &schema["items"])).collect(),
        ("array", single) => {
            // This is either an array that was written as a JSON string, or an array's only item.
            let written = single.as_str().and_then(parsed).filter(Value::is_array);
            coerced(written.unwrap_or(json!([single])), schema)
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

    use super::{Normalised, normalised};
    use crate::cli::mcp::tools::catalogue;

    #[test]
    fn other_tools_spellings_are_understood() {
        let cases = [
            (
                "browser_fill",
                json!({ "target": "e1", "value": 3 }),
                json!({ "ref": "e1", "text": "3" }),
            ),
            (
                "browser_fill",
                json!({ "text": "a", "value": "b", "ref": null }),
                json!({ "text": "a" }),
            ),
            ("browser_select", json!({ "value": "[x" }), json!({ "values": ["[x"] })),
            (
                "browser_upload",
                json!({ "filePaths": r#"["a", "b"]"# }),
                json!({ "files": ["a", "b"] }),
            ),
            (
                "browser_screenshot",
                json!({ "full": "True" }),
                json!({ "full_page": true }),
            ),
            (
                "browser_snapshot",
                json!({ "full": true, "format": "json" }),
                json!({ "full_text": true, "json": true }),
            ),
            ("browser_open", json!({ "URL": "a.test" }), json!({ "url": "a.test" })),
            (
                "browser_scroll",
                json!({ "direction": "UP", "pixels": "9" }),
                json!({ "direction": "up", "amount": 9 }),
            ),
            ("browser_wait", json!({ "for": "#a" }), json!({ "selector": "#a" })),
            (
                "browser_wait",
                json!({ "for": "networkidle" }),
                json!({ "loaded": true }),
            ),
            (
                "browser_wait",
                json!({ "textGone": "a", "time": 2 }),
                json!({ "text": "a", "gone": true, "ms": 2000.0 }),
            ),
            (
                "inspect_responsive",
                json!({ "viewports": [{ "width": 320 }, "400"] }),
                json!({ "widths": [320, 400] }),
            ),
        ];
        for (name, given, meant) in cases {
            let tool = catalogue().iter().find(|tool| tool.name == name).unwrap();
            let Normalised { arguments, ignored } =
                normalised(given.as_object().unwrap().clone(), &tool.input_schema["properties"]);
            assert_eq!((json!(arguments), ignored), (meant, Vec::new()));
        }
    }
}
