//! JSON, wherever it stands in a text: alone, one to a line, after a prefix or in a script.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use regex::regex;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::node::{Content, Kind, MAX_LEVELS, Node, range_in};
use crate::redact::escapes::Escape;

/// How many times over a text may be read in vain, since each bracket of a cut-off document begins another try.
const MAX_FAILED_READINGS: usize = 8;

/// The objects and lists in `text`, each named by the key that it follows.
pub(in crate::redact) fn json_in(text: &str) -> Vec<(Range<usize>, Node<'_>)> {
    let opening = regex!(r#"(?-u)\{\s*"|\[\s*["{\[\d]"#);
    let (mut found, mut at, mut wasted) = (Vec::new(), 0, 0);
    while let Some(start) =
        opening.find_at(text, at).map(|it| it.start()).filter(|_| wasted <= MAX_FAILED_READINGS * text.len())
    {
        let rest = &text[start..];
        match <&RawValue>::deserialize(&mut serde_json::Deserializer::from_str(rest)) {
            Ok(value) => {
                let range = range_in(text, value.get());
                let name = key_before(&text[at..start]);
                at = range.end;
                found.push((range, node(text, name.into(), value, 0)));
            }
            Err(error) => {
                wasted += rest.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum::<usize>()
                    + error.column();
                at = start + 1;
            }
        }
    }
    found
}

fn key_before(text: &str) -> &str {
    let key = text.trim_end().strip_suffix([':', '=']).unwrap_or_default().trim_end().trim_end_matches(['"', '\'']);
    key.rsplit(|it: char| !it.is_alphanumeric() && !"_-".contains(it)).next().unwrap_or_default()
}

fn node<'a>(text: &'a str, name: Cow<'a, str>, value: &'a RawValue, level: usize) -> Node<'a> {
    let (written, range) = (value.get(), range_in(text, value.get()));
    let content = match written.as_bytes()[0] {
        b'"' => return Node::text(name, range.start + 1..range.end - 1, Escape::Json),
        b'{' | b'[' if level == MAX_LEVELS => None,
        b'{' => serde_json::from_str(written).ok().map(|Fields(fields)| {
            let key = |key: &'a RawValue| Escape::Json.decode(key.get().trim_matches('"')).text;
            Content::Record(fields.into_iter().map(|(name, it)| node(text, key(name), it, level + 1)).collect())
        }),
        b'[' => serde_json::from_str::<Vec<&RawValue>>(written)
            .ok()
            .map(|items| Content::List(items.into_iter().map(|item| node(text, "".into(), item, level + 1)).collect())),
        _ => return Node::value(name, range, Escape::None, Kind::Number),
    };
    match content {
        Some(content) => Node { name, content },
        None => Node::value("", range, Escape::None, Kind::Unparsed),
    }
}

/// In order, repeats included.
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
