//! Finds and parses JSON anywhere in a text: alone, as JSON Lines, after a prefix or in a script.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use regex::regex;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::node::{Content, Kind, MAX_LEVELS, Node, range_in};
use crate::store::redact::escapes::Escape;

/// Failed parses may read at most this many times the text's length in total. Every bracket in a truncated document
/// starts another attempt, which would otherwise take quadratic time.
const MAX_WASTED_PASSES: usize = 8;

/// Finds the objects and lists in `text`. Each is named by the key that it follows, as in `session = {…}`.
pub(in crate::store::redact) fn json_in(text: &str) -> Vec<(Range<usize>, Node<'_>)> {
    // Matches `{` before a key, or `[` before a string, an object, an array or a digit.
    let opening = regex!(r#"(?-u)\{\s*"|\[\s*["{\[\d]"#);
    let mut found = Vec::new();
    let mut at = 0;
    let mut wasted_bytes = 0;
    while wasted_bytes <= MAX_WASTED_PASSES * text.len()
        && let Some(bracket) = opening.find_at(text, at)
    {
        let start = bracket.start();
        let rest = &text[start..];
        match <&RawValue>::deserialize(&mut serde_json::Deserializer::from_str(rest)) {
            Ok(value) => {
                let range = range_in(text, value.get());
                let name = key_before(&text[at..start]);
                at = range.end;
                found.push((range, node(text, name.into(), value, 0)));
            }
            Err(error) => {
                wasted_bytes += offset_of(&error, rest);
                at = start + 1;
            }
        }
    }
    found
}

/// Returns how far into `json` the parser got.
fn offset_of(error: &serde_json::Error, json: &str) -> usize {
    let earlier_lines = json.split_inclusive('\n').take(error.line().saturating_sub(1));
    earlier_lines.map(str::len).sum::<usize>() + error.column()
}

/// Returns the key with which `text` ends, as in `key =` or `"key":`, or else an empty name.
fn key_before(text: &str) -> &str {
    let before_sign = text.trim_end().strip_suffix([':', '=']).unwrap_or_default();
    let unquoted = before_sign.trim_end().trim_end_matches(['"', '\'']);
    let is_outside_key = |character: char| !character.is_alphanumeric() && !"_-".contains(character);
    unquoted.rsplit(is_outside_key).next().unwrap_or_default()
}

/// Converts `value`, which must be a slice of `text`, to a node. `level` is its nesting depth.
fn node<'a>(text: &'a str, name: Cow<'a, str>, value: &'a RawValue, level: usize) -> Node<'a> {
    let written = value.get();
    let range = range_in(text, written);
    let content = match written.as_bytes()[0] {
        b'"' => return Node::text(name, range.start + 1..range.end - 1, Escape::Json),
        b'{' | b'[' if level == MAX_LEVELS => None,
        b'{' => record(text, written, level),
        b'[' => list(text, written, level),
        _ => return Node::value(name, range, Escape::None, Kind::Number),
    };
    match content {
        Some(content) => Node { name, content },
        None => Node::value("", range, Escape::None, Kind::Unparsed),
    }
}

fn record<'a>(text: &'a str, object: &'a str, level: usize) -> Option<Content<'a>> {
    let Fields(fields) = serde_json::from_str(object).ok()?;
    let mut children = Vec::with_capacity(fields.len());
    for (key, value) in fields {
        let name = Escape::Json.decode(key.get().trim_matches('"')).text;
        children.push(node(text, name, value, level + 1));
    }
    Some(Content::Record(children))
}

fn list<'a>(text: &'a str, array: &'a str, level: usize) -> Option<Content<'a>> {
    let items: Vec<&RawValue> = serde_json::from_str(array).ok()?;
    let children = items.into_iter().map(|item| node(text, "".into(), item, level + 1));
    Some(Content::List(children.collect()))
}

/// An object's keys and values in order, repeated keys included.
struct Fields<'a>(Vec<(&'a RawValue, &'a RawValue)>);

impl<'a> Deserialize<'a> for Fields<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Fields<'a> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some(field) = map.next_entry()? {
            self.0.push(field);
        }
        Ok(self)
    }
}
