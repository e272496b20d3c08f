//! An edit between two trees, and its conversion to the `Change` that is reported.

use std::time::Instant;

use super::align::{Pair, hash};
use super::changes::{Change, ChangeKind};
use super::noise::Value;
use super::paths::Location;
use super::quoting::{self, MAX_VALUE_CHARACTERS};
use super::tree::Tree;
use super::{details, words};
use crate::system::terminal::shortened;

pub(super) struct Edit<'a> {
    pub(super) kind: ChangeKind,
    /// The tree that has the edited node. That is the new one, unless the node was removed.
    pub(super) tree: &'a Tree,
    pub(super) node: usize,
    pub(super) pair: Pair,
    /// This is `None` if the whole node was added or removed, or its children were reordered.
    pub(super) field: Option<FieldEdit<'a>>,
    /// Whether only the node itself was added or removed, and [its contents stayed](super::wrappers).
    pub(super) is_wrapper: bool,
}

/// An edit to one attribute of a node, or to its own text.
pub(super) struct FieldEdit<'a> {
    /// The attribute's name, which is empty for the node's own text.
    pub(super) name: &'a str,
    pub(super) old: Option<&'a Value>,
    pub(super) new: Option<&'a Value>,
    /// The old text with its noise replaced by the new run's values. Any difference from `new` is a real change.
    pub(super) expected: String,
}

impl Edit<'_> {
    /// A hash by which the same edit is recognised at later steps.
    pub(super) fn signature(&self) -> u64 {
        let content = match &self.field {
            Some(field) => hash((field.name, field.old.map(Value::shape), field.new.map(Value::shape))),
            None if self.is_wrapper => self.tree.nodes[self.node].line.shape,
            None => self.tree.nodes[self.node].shape,
        };
        hash((self.kind, self.tree.surroundings(self.node), content))
    }

    /// Whether the edit is to a `<style>` element, or only to the hash in a class's name.
    pub(super) fn is_only_styling(&self) -> bool {
        if let Some(FieldEdit {
            name: "class",
            old: Some(old),
            new: Some(new),
            ..
        }) = self.field
            && old.differs_in_tool_hashes(new)
        {
            return true;
        }
        let mut node_and_parent = self.tree.lineage(self.node).take(2);
        node_and_parent.any(|node| self.tree.nodes[node].line.tag == "style")
    }

    pub(super) fn to_change(&self, old: &Tree, deadline: Instant) -> Change {
        let location = self.tree.location(self.node);
        if let Some(field) = &self.field {
            return field.to_change(location, deadline);
        }
        match (self.pair.old, self.pair.new) {
            (Some(old_node), Some(new_node)) => {
                let before = quoting::order_of_children(old, old_node);
                let after = quoting::order_of_children(self.tree, new_node);
                Change {
                    unshown: details::children(self.tree, new_node),
                    ..Change::whole(ChangeKind::Moved, location, Some(before), Some(after))
                }
            }
            (None, _) => Change {
                unshown: details::subtree(self.tree, self.node),
                ..Change::added(location, quoting::subtree(self.tree, self.node))
            },
            (_, None) => Change::removed(location, quoting::subtree(self.tree, self.node)),
        }
    }
}

impl FieldEdit<'_> {
    pub(super) fn kind(&self) -> ChangeKind {
        if self.name.is_empty() {
            ChangeKind::Text
        } else {
            ChangeKind::Attribute
        }
    }

    pub(super) fn to_change(&self, location: Location, deadline: Instant) -> Change {
        let [before, after] = [self.old, self.new].map(|value| Some(shortened(&value?.text, MAX_VALUE_CHARACTERS)));
        let mut change = Change::whole(self.kind(), location, before, after);
        change.words = words::between(&self.expected, self.new.map_or("", |new| &new.text), deadline);
        if change.kind == ChangeKind::Attribute {
            change.attribute = Some(self.name.to_owned());
        }
        if let Some(new) = self.new
            && new.text.len() > MAX_VALUE_CHARACTERS
        {
            change.unshown = details::text(new);
        }
        change
    }
}
