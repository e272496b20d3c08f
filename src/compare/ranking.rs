//! Sorts DOM changes by how noticeable they are to a person, for output that has room for only a few.

use super::changes::{Change, ChangeKind, Changes};
use super::comparison::Comparison;
use super::paths::Location;

/// Attributes that say what state a control is in.
const STATE_ATTRIBUTES: [&str; 8] = [
    "value",
    "checked",
    "selected",
    "disabled",
    "hidden",
    "open",
    "aria-expanded",
    "aria-invalid",
];
/// Elements that display no text of their own.
const WORDLESS_TAGS: [&str; 6] = ["style", "script", "link", "meta", "br", "path"];

/// The variants are in the order in which a person would notice them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Words,
    NewElementOrState,
    Removal,
    Styling,
    OtherAttribute,
    WordlessElement,
}

impl Comparison {
    pub(crate) fn put_noticeable_first(&mut self) {
        for pair in &mut self.steps {
            pair.dom.put_noticeable_first();
        }
    }
}

impl Changes {
    pub(super) fn put_noticeable_first(&mut self) {
        let mut ranked = Vec::new();
        let mut changes = std::mem::take(&mut self.changes).into_iter().peekable();
        while let Some(change) = changes.next() {
            let mut rank = Rank::of(&change);
            // A removal followed by an addition is a replacement, so the two should stay together.
            if let Some(next) = changes.peek()
                && change.kind == ChangeKind::Removed
                && next.kind == ChangeKind::Added
            {
                rank = rank.min(Rank::of(next));
            }
            ranked.push((rank, change));
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        self.changes = ranked.into_iter().map(|(_, change)| change).collect();
    }
}

impl Rank {
    fn of(change: &Change) -> Self {
        if let Location::Element(path) = &change.location
            && path
                .last()
                .is_some_and(|element| WORDLESS_TAGS.contains(&element.tag.as_str()))
        {
            return Self::WordlessElement;
        }
        let is_markup = change.after.as_ref().is_some_and(|added| added.starts_with('<'));
        match change.kind {
            ChangeKind::Added if is_markup => Self::NewElementOrState,
            ChangeKind::Text | ChangeKind::Added | ChangeKind::Moved => Self::Words,
            ChangeKind::Removed => Self::Removal,
            ChangeKind::Attribute => match change.attribute.as_deref() {
                Some(name) if STATE_ATTRIBUTES.contains(&name) => Self::NewElementOrState,
                Some("class" | "style") => Self::Styling,
                _ => Self::OtherAttribute,
            },
        }
    }
}
