//! The order in which changes are told, where there is room for only a few.

use super::comparison::{Change, ChangeKind, Changes, Comparison};
use super::summary::What;

impl Comparison {
    pub(crate) fn put_noticeable_first(&mut self) {
        self.steps.iter_mut().for_each(|pair| pair.dom.put_noticeable_first());
    }
}

impl Changes {
    pub(super) fn put_noticeable_first(&mut self) {
        // What was replaced stays beside what replaced it.
        let is_replaced =
            |change: &Change, next: &Change| (change.kind, next.kind) == (ChangeKind::Removed, ChangeKind::Added);
        let rank = |(at, change)| {
            let replacement = self.changes.get(at + 1).filter(|next| is_replaced(change, next));
            obscurity(change).min(replacement.map_or(u8::MAX, obscurity))
        };
        let ranks: Vec<_> = self.changes.iter().enumerate().map(rank).collect();
        let mut ranked: Vec<_> = ranks.into_iter().zip(self.changes.drain(..)).collect();
        ranked.sort_by_key(|(rank, _)| *rank);
        self.changes.extend(ranked.into_iter().map(|(_, change)| change));
    }
}

/// 0 for the gravest.
pub(super) fn gravity(what: &What) -> usize {
    const KINDS: [&str; 21] = [
        "hidden",
        "covered",
        "unscrollable",
        "clipped",
        "unreadable",
        "error",
        "request",
        "text",
        "removed",
        "added",
        "moved",
        "shown",
        "font",
        "content",
        "style",
        "step",
        "size",
        "position",
        "body",
        "attribute",
        "pixels",
    ];
    KINDS.iter().position(|kind| *kind == what.kind).unwrap_or(KINDS.len())
}

/// How little a person would notice a change to a DOM, from 0 to 5.
fn obscurity(change: &Change) -> u8 {
    const STATES: [&str; 8] =
        ["value", "checked", "selected", "disabled", "hidden", "open", "aria-expanded", "aria-invalid"];
    const UNSEEN: [&str; 6] = ["style", "script", "link", "meta", "br", "path"];
    let tag = change.path.rsplit(" > ").next().and_then(|place| place.split([':', '.', '#']).next());
    match (change.kind, change.attribute.as_deref()) {
        _ if tag.is_some_and(|tag| UNSEEN.contains(&tag)) => 5,
        (ChangeKind::Added, _) if change.after.as_ref().is_some_and(|added| added.starts_with('<')) => 1,
        (ChangeKind::Text | ChangeKind::Added | ChangeKind::Moved, _) => 0,
        (_, Some(name)) if STATES.contains(&name) => 1,
        (_, None) => 2,
        (_, Some("class" | "style")) => 3,
        _ => 4,
    }
}
