//! Writes JavaScript values and indented blocks.

use serde_json::Value;

use crate::agent::rerun::assertions::literal;

/// Writes a JSON value as a JavaScript literal. A member whose name is not all letters is left out, so that no name
/// from a run can become code.
pub(super) fn source_of(value: &Value) -> String {
    match value {
        Value::String(text) => literal(text),
        Value::Array(items) => {
            let items: Vec<_> = items.iter().map(source_of).collect();
            format!("[{}]", items.join(", "))
        }
        Value::Object(members) => {
            let members: Vec<_> = members
                .iter()
                .filter(|(name, _)| name.chars().all(|character| character.is_ascii_alphabetic()))
                .map(|(name, value)| format!("{name}: {}", source_of(value)))
                .collect();
            format!("{{ {} }}", members.join(", "))
        }
        other => other.to_string(),
    }
}

/// Indents `lines`, and puts them between an opening line and a closing one.
pub(super) fn block(opening: &str, lines: &[String], closing: &str) -> Vec<String> {
    let mut block = vec![opening.to_owned()];
    for line in lines {
        let indent = if line.is_empty() { "" } else { "  " };
        block.push(format!("{indent}{line}"));
    }
    block.push(closing.to_owned());
    block
}
