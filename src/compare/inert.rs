//! Recognises *inert* edits to a DOM: those that reach a person only through a style sheet or a script, such as a renamed
//! class. What those then do to the page is compared in its layout, its picture and its requests.

use std::cell::OnceCell;
use std::collections::HashSet;

use super::edit::Edit;
use super::noise::Place;
use super::tree::{Line, TEXT, Tree};

/// The prefixes of the attributes by which tests find elements, and by which a build scopes a component's styles.
const INERT_PREFIXES: [&str; 7] = [
    "data-test",
    "data-cy",
    "data-qa",
    "data-v-",
    "data-astro-cid-",
    "_ngcontent-",
    "_nghost-",
];
/// A `<link>` with one of these relations only loads code.
const LOADING_RELATIONS: [&str; 4] = ["stylesheet", "preload", "modulepreload", "prefetch"];

/// Judges the edits between two trees.
pub(super) struct Inertness<'t> {
    trees: [&'t Tree; 2],
    /// The ids that a label, a link or an ARIA attribute of either tree names. They are gathered when first needed.
    referenced_ids: OnceCell<HashSet<&'t str>>,
}

impl<'t> Inertness<'t> {
    pub(super) fn between(trees: [&'t Tree; 2]) -> Self {
        Self {
            trees,
            referenced_ids: OnceCell::new(),
        }
    }

    pub(super) fn holds_for(&self, edit: &Edit<'_>) -> bool {
        if edit.is_wrapper || is_in_code(edit) {
            return true;
        }
        let Some(field) = &edit.field else {
            return false;
        };
        match field.name {
            "id" => {
                let referenced = self
                    .referenced_ids
                    .get_or_init(|| self.trees.into_iter().flat_map(references).collect());
                field
                    .old
                    .iter()
                    .chain(&field.new)
                    .all(|id| !referenced.contains(id.text.as_str()))
            }
            name => is_inert_attribute(name),
        }
    }
}

/// Whether an element means nothing by itself, to a browser or to a screen reader.
pub(super) fn is_plain_container(element: &Line) -> bool {
    matches!(element.tag.as_str(), "div" | "span") && element.fields.iter().all(|(name, _)| is_inert_attribute(name))
}

fn is_inert_attribute(name: &str) -> bool {
    matches!(name, "class" | "style") || INERT_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// Whether the edit is to an element that is a script or loads code, or to the text of one.
pub(super) fn is_in_code(edit: &Edit<'_>) -> bool {
    let node = &edit.tree.nodes[edit.node];
    let element = if node.line.tag == TEXT {
        &edit.tree.nodes[node.parent]
    } else {
        node
    };
    is_code(&element.line)
}

/// Whether the edit adds or removes an element that fetches a script or a style sheet. A framework adds those as it
/// prefetches, and their requests are compared.
pub(super) fn only_loads_code(edit: &Edit<'_>) -> bool {
    let element = &edit.tree.nodes[edit.node].line;
    let has_address = element.field("src").or(element.field("href")).is_some();
    edit.field.is_none() && has_address && is_code(element)
}

/// Whether an element is a script or loads code. A script of JSON is data.
fn is_code(element: &Line) -> bool {
    match element.tag.as_str() {
        "script" => !element.text_of("type").is_some_and(|kind| kind.contains("json")),
        "link" => element
            .text_of("rel")
            .is_some_and(|relation| LOADING_RELATIONS.contains(&relation)),
        _ => false,
    }
}

/// Yields the ids that the attributes of a tree refer to.
fn references(tree: &Tree) -> impl Iterator<Item = &str> {
    let fields = tree.nodes.iter().flat_map(|node| &node.line.fields);
    let lists = fields.filter_map(|(name, value)| match value.place {
        Place::Reference if name != "name" => Some(value.text.as_str()),
        Place::Hidden if !name.is_empty() => Some(value.text.rsplit_once('#')?.1),
        _ => None,
    });
    lists.flat_map(str::split_whitespace)
}
