//! Reads the flattened JSON arrays in which Nuxt, SvelteKit and React Router send a page's data.
//!
//! An object in such an array holds the array index of each value instead of the value, as in
//! `[{"refreshToken":1},"…"]`. React Router stores keys by index too, as in `[{"_1":2},"refreshToken","…"]`.

use super::node::{Content, Kind, Node};

/// A reference from the item at index `from` to the item at index `to`.
pub(in crate::store::redact) struct Reference<'a> {
    pub(in crate::store::redact) from: usize,
    pub(in crate::store::redact) to: usize,
    /// The name of the referring field. It is empty if the referrer is a list, or a wrapper such as `["Ref",5]`.
    pub(in crate::store::redact) name: &'a str,
}

/// Lists the references between `items`. Returns `None` unless they form a flattened array, which mixes objects that
/// contain only indexes with other items.
pub(in crate::store::redact) fn references<'a>(text: &'a str, items: &'a [Node<'a>]) -> Option<Vec<Reference<'a>>> {
    let is_record = |item: &Node<'_>| matches!(item.content, Content::Record(_));
    if !items.iter().any(is_record) || items.iter().all(is_record) {
        return None;
    }
    let index_in = |node: &Node<'_>| match &node.content {
        Content::Value(value) if value.kind == Kind::Number => node.written(text)?.parse::<i64>().ok(),
        _ => None,
    };
    let mut references = Vec::new();
    for (from, item) in items.iter().enumerate() {
        let (Content::Record(children) | Content::List(children)) = &item.content else {
            continue;
        };
        for child in children {
            let Some(index) = index_in(child).filter(|index| *index < items.len() as i64) else {
                // A wrapper has a type name before its index. But an object with a non-index value is ordinary JSON.
                if is_record(item) {
                    return None;
                }
                continue;
            };
            // A negative index stands for a value such as `undefined`.
            if let Ok(to) = usize::try_from(index) {
                let name = name_by_index(&child.name, text, items).unwrap_or(&child.name);
                references.push(Reference { from, to, name });
            }
        }
    }
    Some(references)
}

/// Looks up a name that React Router has written as `_INDEX`.
fn name_by_index<'a>(key: &str, text: &'a str, items: &[Node<'_>]) -> Option<&'a str> {
    let index: usize = key.strip_prefix('_')?.parse().ok()?;
    items.get(index)?.written(text)
}
