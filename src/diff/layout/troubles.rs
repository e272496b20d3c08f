//! What a person can no longer see, read or reach, or now can.

use std::collections::HashSet;

use super::causes::Causes;
use super::pages::{NEW, OLD, Pages};
use crate::diff::comparison::{LayoutChange, LayoutKind};
use crate::diff::sheets::{self, Sheets};
use crate::diff::tree::Line;
use crate::layout::{Part, Trouble, Troubles};

const CONTROLS: [&str; 7] = ["button", "a", "input", "select", "textarea", "img", "canvas"];

/// Nodes that both pages have and only one of them draws.
pub(super) fn of_rendering(causes: &mut Causes<'_>, sheets: &mut [Sheets<'_>; 2]) {
    let pages = causes.pages;
    for (side, other, kind, what) in
        [(OLD, NEW, LayoutKind::Hidden, "is hidden"), (NEW, OLD, LayoutKind::Shown, "is shown, and was not")]
    {
        let layout = &pages.layouts[side];
        let mut found = vec![None; layout.boxes.len()];
        for (index, it) in layout.boxes.iter().enumerate().filter(|(index, _)| pages.partners[side][*index].is_none()) {
            let Some((node, twin)) =
                pages.nodes[side][index].and_then(|node| Some((node, pages.paired_nodes[side][node]?)))
            else {
                continue;
            };
            let outer = it.parent.and_then(|parent| found[parent]);
            // With `display: contents` an element has no box, though its children have.
            let is_contents = it.part == Part::Element
                && pages.trees[other].subtree(twin).any(|inner| pages.boxes[other][inner].is_some());
            let is_marker = it.part == Part::Pseudo("marker".into());
            let Some(cause) = outer.or_else(|| {
                let describe = || LayoutChange {
                    source: source(pages, side, index, twin, sheets),
                    ..pages.change(kind, side, index, what.into())
                };
                (!is_contents && !is_marker)
                    .then(|| causes.find((kind, pages.trees[side].setting(node), &it.part), side, index, describe))
            }) else {
                continue;
            };
            found[index] = Some(cause);
            causes.repaint(cause, side, index);
            pages.nearest_new(side, index).into_iter().for_each(|nearest| causes.spread_around(nearest, cause));
        }
    }
}

fn source(pages: &Pages, side: usize, index: usize, twin: usize, sheets: &mut [Sheets<'_>; 2]) -> Option<String> {
    let subject = pages.subject(side, index)?;
    let mut subjects = [sheets::Subject { tree: &pages.trees[1 - side], node: twin, ..subject }; 2];
    subjects[side] = subject;
    let declared = sheets::changed(sheets, subjects, |name| matches!(name, "display" | "content")).pop()?;
    Some(format!(
        "{}: {}{}",
        declared.property,
        declared.values[NEW],
        declared.source.map(|source| format!(", {source}")).unwrap_or_default()
    ))
}

/// Texts and controls that have a trouble on the new page alone. A dialog that an edit adds covers things on purpose.
pub(super) fn of_use(causes: &mut Causes<'_>, has_edits: bool) {
    let pages = causes.pages;
    let [before, after] = pages.layouts.each_ref().map(Troubles::of);
    let mut hiders = HashSet::new();
    let matters = |&[_, new]: &[usize; 2]| {
        let is_control = |node: usize| CONTROLS.contains(&pages.trees[NEW].nodes[node].line.tag.as_str());
        let it = &pages.layouts[NEW].boxes[new];
        let is_in_control = it.parent.and_then(|parent| pages.nodes[NEW][parent]).is_some_and(is_control);
        (!it.rect.is_empty()).then_some(is_in_control).filter(|_| {
            it.part == Part::Text || it.part == Part::Element && pages.nodes[NEW][new].is_some_and(is_control)
        })
    };
    for (pair @ [old, new], is_in_control) in pages.pairs().filter_map(|pair| Some((pair, matters(&pair)?))) {
        let is_field = pages.nodes[NEW][new].is_some_and(|node| shows_a_value(&pages.trees[NEW].nodes[node].line));
        let is_news = |trouble: &Trouble| {
            before
                .with(old, is_field)
                .is_none_or(|had| std::mem::discriminant(&had) != std::mem::discriminant(trouble) && had > *trouble)
        };
        let Some(trouble) = after.with(new, is_field).filter(is_news) else { continue };
        let (kind, culprit, words) = match trouble {
            Trouble::Covered(cover) if has_edits && pages.partners[NEW][cover].is_none() => continue,
            Trouble::Hidden(hider) => {
                if hiders.insert(hider) {
                    causes.find(
                        (LayoutKind::Hidden, pages.nodes[NEW][hider].map(|node| pages.trees[NEW].setting(node))),
                        NEW,
                        hider,
                        || pages.change(LayoutKind::Hidden, NEW, hider, "is hidden".into()),
                    );
                }
                continue;
            }
            Trouble::Covered(_) if is_in_control => continue,
            Trouble::Covered(cover) => (LayoutKind::Covered, Some(cover), "is covered"),
            Trouble::Unscrollable(outer) => {
                (LayoutKind::Unscrollable, Some(outer), "cannot be scrolled to, and is cut off")
            }
            Trouble::Clipped(outer) => (LayoutKind::Clipped, Some(outer), "is clipped"),
            Trouble::Unreadable => (LayoutKind::Unreadable, None, "is unreadable against its background"),
        };
        let (name, by) = (pages.name(NEW, pair[NEW]), culprit.map(|culprit| pages.name(NEW, culprit)));
        let what = by.as_ref().filter(|by| **by != name).map_or(words.into(), |by| format!("{words} by {by}"));
        let setting = culprit.and_then(|culprit| Some(pages.trees[NEW].setting(pages.nodes[NEW][culprit]?)));
        causes.find((kind, setting), NEW, new, || pages.change(kind, NEW, new, what));
    }
}

fn shows_a_value(element: &Line) -> bool {
    let is_wordless = matches!(element.text_of("type"), Some("checkbox" | "radio" | "range" | "color" | "image"));
    match element.tag.as_str() {
        "input" | "textarea" => element.text_of("value").is_some() && !is_wordless,
        tag => tag == "select",
    }
}
