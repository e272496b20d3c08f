//! Makes a tree of JSON, with members in key order.

use std::rc::Rc;

use serde_json::Value as Json;

use super::dom::is_token;
use super::noise::{Form, Noise, Place, is_timing_name};
use super::tree::{ITEM, Line, Syntax, Tree};

pub(super) fn tree(root: &Json, noise: &Noise) -> Tree {
    let (mut lines, mut pending) = (Vec::new(), vec![(0, "$".to_owned(), root)]);
    while let Some((parent, tag, json)) = pending.pop() {
        let place = lines.len() + 1;
        let text = match json {
            Json::Array(items) => {
                pending.extend(items.iter().rev().map(|item| (place, ITEM.to_owned(), item)));
                "[]".to_owned()
            }
            Json::Object(members) => {
                let mut members: Vec<_> = members.iter().collect();
                members.sort_by_key(|(key, _)| *key);
                pending.extend(members.into_iter().rev().map(|(key, member)| (place, format!(".{key}"), member)));
                "{}".to_owned()
            }
            leaf => leaf.to_string(),
        };
        let key = tag.strip_prefix('.').unwrap_or_default();
        let value = if is_ignored_member(key, &text, noise) {
            noise.whole(text, Form::Ignored)
        } else if json.as_str().is_some_and(|string| is_token(key, string)) {
            noise.whole(text, Form::NamedToken)
        } else if json.is_number() && is_timing_name(key) {
            noise.whole(text, Form::Timing)
        } else {
            noise.scan(text, Place::Hidden)
        };
        lines.push((parent, Rc::new(Line::new(tag, vec![(String::new(), value)]))));
    }
    Tree::new(Syntax::Json, lines)
}

/// Whether one of the user's patterns matches from the member's key to the end of its value.
fn is_ignored_member(key: &str, value: &str, noise: &Noise) -> bool {
    noise.options.patterns.iter().any(|pattern| {
        let member = format!("\"{key}\":{value}");
        pattern.find(&member).is_some_and(|found| found.start() <= key.len() && found.end() == member.len())
    })
}
