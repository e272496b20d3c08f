//! Compares where the keyboard's focus is, and what text is selected.

use super::pages::Pages;
use crate::compare::align::hash;
use crate::compare::changes::{Change, ChangeKind};
use crate::compare::edits::{Edits, Standing};
use crate::compare::paths::Location;
use crate::compare::sides::{NEW, OLD};
use crate::model::layout::SelectedText;

/// Adds a change to `edits` for each of the two that differs, unless an earlier step had the same difference.
pub(super) fn compare(pages: &Pages, edits: &mut Edits, earlier: &Standing) {
    let [Some(old), Some(new)] = pages.layouts.each_ref().map(|layout| layout.focus) else {
        return;
    };
    if !is_same_element(pages, [old.element, new.element]) {
        let values = [(OLD, old), (NEW, new)].map(|(side, focus)| Some(name_of(pages, side, focus.element?)));
        add(Location::Focus, values, edits, earlier);
    }

    let selections = [old.selection, new.selection];
    let [old_range, new_range] = selections.map(|selection| selection?.range);
    if old_range != new_range || !is_same_element(pages, selections.map(|selection| Some(selection?.element))) {
        let values = [OLD, NEW].map(|side| Some(describe(pages, side, selections[side]?)));
        add(Location::Selection, values, edits, earlier);
    }
}

/// Whether two boxes stand for the same element. An element that was replaced by its like counts as the same, since its
/// replacement is reported already.
fn is_same_element(pages: &Pages, boxes: [Option<usize>; 2]) -> bool {
    let [Some(old), Some(new)] = boxes else {
        return boxes == [None, None];
    };
    let is_replaced = pages.partners[OLD][old].is_none() && pages.partners[NEW][new].is_none();
    pages.partners[OLD][old] == Some(new) || (is_replaced && pages.name(OLD, old) == pages.name(NEW, new))
}

fn name_of(pages: &Pages, side: usize, index: usize) -> String {
    let path = pages.name(side, index).element;
    path.map(|path| path.to_string()).unwrap_or_default()
}

/// Names the element, followed by the range of characters unless all of them are selected, as in `p.title 4–9`.
fn describe(pages: &Pages, side: usize, selection: SelectedText) -> String {
    let name = name_of(pages, side, selection.element);
    match selection.range {
        Some([start, end]) => format!("{name} {start}–{end}"),
        None => name,
    }
}

fn add(location: Location, [before, after]: [Option<String>; 2], edits: &mut Edits, earlier: &Standing) {
    let signature = hash((&location, &before, &after));
    edits.standing.insert(signature, 1);
    if earlier.contains_key(&signature) {
        edits.persisting += 1;
        return;
    }
    let kind = match (&before, &after) {
        (None, _) => ChangeKind::Added,
        (_, None) => ChangeKind::Removed,
        _ => ChangeKind::Text,
    };
    edits.fresh.changes.push(Change::whole(kind, location, before, after));
}
