//! Recognises a *wrapper*: a `div` or a `span` that one tree has around nodes which the other tree has without it. What
//! is inside it is then paired and compared as usual, and the wrapper is a change only by what it does to the page.

use std::collections::HashMap;

use super::inert;
use super::tree::Tree;
use crate::model::layout::Layout;

/// A box with all these values draws nothing itself, and does nothing to the look of its contents.
const PLAIN_STYLE: [(&str, &str); 11] = [
    ("background-color", "rgba(0, 0, 0, 0)"),
    ("background-image", "none"),
    ("border-width", "0px"),
    ("box-shadow", "none"),
    ("clip-path", "none"),
    ("filter", "none"),
    ("opacity", "1"),
    ("overflow", "visible"),
    ("text-decoration", "none"),
    ("transform", "none"),
    ("z-index", "auto"),
];

/// The children of a node, with the contents of each wrapper in its place.
pub(super) struct Children {
    pub(super) nodes: Vec<usize>,
    pub(super) wrappers: Vec<usize>,
}

impl Children {
    /// `counterpart` is the node of the `other` tree that `parent` is paired with.
    pub(super) fn of(tree: &Tree, parent: usize, other: &Tree, counterpart: usize) -> Self {
        // This counts how many more children of each shape the other tree has.
        let mut surplus = HashMap::<u64, isize>::new();
        for child in other.children(counterpart) {
            *surplus.entry(other.nodes[child].shape).or_default() += 1;
        }
        for child in tree.children(parent) {
            *surplus.entry(tree.nodes[child].shape).or_default() -= 1;
        }
        let surplus_of = |node: usize| surplus.get(&tree.nodes[node].shape).copied().unwrap_or_default();
        let mut children = Self {
            nodes: Vec::new(),
            wrappers: Vec::new(),
        };
        for child in tree.children(parent) {
            let is_wrapper = surplus_of(child) < 0
                && tree.subtree(child).len() > 1
                && inert::is_plain_container(&tree.nodes[child].line)
                && tree.children(child).all(|inner| surplus_of(inner) > 0);
            if is_wrapper {
                children.wrappers.push(child);
                children.nodes.extend(tree.children(child));
            } else {
                children.nodes.push(child);
            }
        }
        children
    }
}

/// Whether a wrapper's box would show even if it moved nothing. The screenshots cannot tell that of a box off screen.
pub(super) fn is_drawn(layout: &Layout, index: usize) -> bool {
    let has_outline = !layout.style(index, "outline").contains("none");
    has_outline
        || PLAIN_STYLE
            .iter()
            .any(|(property, plain)| layout.style(index, property) != *plain)
}
