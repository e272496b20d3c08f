//! Converts a JSON value to a `Tree`, with each object's members sorted by name.

use std::rc::Rc;

use serde_json::Value as Json;

use super::dom::is_token;
use super::noise::slots::Key;
use super::noise::{Form, Noise, Place, Value, is_timing_name};
use super::tree::{ITEM, Line, Syntax, Tree};

/// A value that is yet to become a node.
struct Pending<'a> {
    parent: usize,
    tag: String,
    /// The name of the member that is this value, or that is the array around it.
    key: &'a str,
    json: &'a Json,
}

/// Builds the tree. The text of an array's node is `[]`, that of an object's is `{}`, and any other node has its JSON
/// text.
pub(super) fn tree(root: &Json, noise: &Noise) -> Tree {
    let mut lines = Vec::new();
    let mut pending = vec![Pending {
        parent: 0,
        tag: "$".to_owned(),
        key: "",
        json: root,
    }];
    while let Some(Pending { parent, tag, key, json }) = pending.pop() {
        let node = lines.len() + 1;
        let mut add_child = |tag, key, json| {
            pending.push(Pending {
                parent: node,
                tag,
                key,
                json,
            })
        };
        // `pending` is a stack, so children are pushed in reverse to be visited in order.
        let text = match json {
            Json::Array(items) => {
                for item in items.iter().rev() {
                    add_child(ITEM.to_owned(), key, item);
                }
                "[]".to_owned()
            }
            Json::Object(members) => {
                let mut members = Vec::from_iter(members);
                members.sort_by_key(|(name, _)| *name);
                for (name, member) in members.into_iter().rev() {
                    add_child(format!(".{name}"), name, member);
                }
                "{}".to_owned()
            }
            leaf => leaf.to_string(),
        };
        let name = tag.strip_prefix('.').unwrap_or_default();
        let value = scanned(name, Key::Member(key), json, text, noise);
        lines.push((parent, Rc::new(Line::new(tag, vec![(String::new(), value)]))));
    }
    Tree::new(Syntax::Json, lines)
}

/// Marks the noise in a node's text. A member's name, such as `csrfToken`, can mark its whole value as noise.
fn scanned(name: &str, key: Key<'_>, json: &Json, text: String, noise: &Noise) -> Value {
    if is_ignored_member(name, &text, noise) {
        noise.whole(text, Form::Ignored)
    } else if json.as_str().is_some_and(|string| is_token(name, string)) {
        noise.whole(text, Form::NamedToken)
    } else if json.is_number() && is_timing_name(name) {
        noise.whole(text, Form::Timing)
    } else {
        noise.scan_under(key, text, Place::Hidden)
    }
}

/// Whether one of the user's patterns matches from the member's name to the end of its value.
fn is_ignored_member(name: &str, value: &str, noise: &Noise) -> bool {
    noise.options.patterns.iter().any(|pattern| {
        let member = format!("\"{name}\":{value}");
        pattern
            .find(&member)
            .is_some_and(|found| found.start() <= name.len() && found.end() == member.len())
    })
}
