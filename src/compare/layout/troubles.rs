//! Finds elements that were hidden or shown, and elements with a new *trouble*: they became covered, clipped,
//! unreadable or impossible to scroll to.

use std::collections::HashSet;
use std::mem::discriminant;

use super::causes::{Cause, Causes};
use super::pages::{Pages, other};
use crate::compare::changes::Changes;
use crate::compare::kind::FindingKind;
use crate::compare::layout_change::{LayoutChange, LayoutEffect, StyleSource};
use crate::compare::sheets::{self, Sheets, Subject};
use crate::compare::sides::{NEW, OLD};
use crate::compare::tree::Line;
use crate::model::layout::{Part, Trouble, Troubles};

/// Elements that a person uses or looks at, though they may have no text.
const CONTROLS: [&str; 7] = ["button", "a", "input", "select", "textarea", "img", "canvas"];

/// Reports the nodes that are in both DOMs but are rendered in only one.
pub(super) fn find_hidden_and_shown(causes: &mut Causes<'_>, sheets: &mut [Sheets<'_>; 2]) {
    report_drawn_only_on(OLD, &LayoutEffect::Hidden, causes, sheets);
    report_drawn_only_on(NEW, &LayoutEffect::Shown, causes, sheets);
}

/// Reports the texts and controls that have a trouble only on the new page.
pub(super) fn find_unusable(causes: &mut Causes<'_>, dom_changes: &Changes) {
    let pages = causes.pages;
    let troubles = pages.layouts.each_ref().map(Troubles::of);
    let mut reported_hiders = HashSet::new();
    for pair @ [_, new] in pages.pairs() {
        let Some(trouble) = new_trouble(pages, &troubles, pair) else {
            continue;
        };
        let name_unless_self = |culprit| Some(pages.name(NEW, culprit)).filter(|name| *name != pages.name(NEW, new));
        let (effect, culprit) = match trouble {
            Trouble::Hidden(hider) => {
                if reported_hiders.insert(hider) {
                    let signature = (FindingKind::Hidden, surroundings(pages, hider));
                    causes.report(signature, NEW, hider, || pages.change(NEW, hider, LayoutEffect::Hidden));
                }
                continue;
            }
            Trouble::Covered(cover) => {
                // A newly added element, such as a dialog, covers things on purpose.
                let is_cover_added = !dom_changes.is_empty() && pages.partners[NEW][cover].is_none();
                // A control that is covered is reported itself, and its text need not be.
                let is_in_control = pages.layouts[NEW].boxes[new]
                    .parent
                    .is_some_and(|parent| is_control(pages, parent));
                if is_cover_added || is_in_control {
                    continue;
                }
                (
                    LayoutEffect::Covered {
                        by: name_unless_self(cover),
                    },
                    Some(cover),
                )
            }
            Trouble::Unscrollable(outer) => (
                LayoutEffect::Unscrollable {
                    by: name_unless_self(outer),
                },
                Some(outer),
            ),
            Trouble::Clipped(outer) => (
                LayoutEffect::Clipped {
                    by: name_unless_self(outer),
                },
                Some(outer),
            ),
            Trouble::Unreadable => (LayoutEffect::Unreadable, None),
        };
        let signature = (effect.kind(), culprit.and_then(|culprit| surroundings(pages, culprit)));
        causes.report(signature, NEW, new, || pages.change(NEW, new, effect));
    }
}

/// Reports the nodes that have a box only on `side`. Only the outermost is reported, and it explains its descendants.
fn report_drawn_only_on(side: usize, effect: &LayoutEffect, causes: &mut Causes<'_>, sheets: &mut [Sheets<'_>; 2]) {
    let pages = causes.pages;
    let layout = &pages.layouts[side];
    let mut cause_of_box: Vec<Option<Cause>> = vec![None; layout.boxes.len()];
    for (index, drawn) in layout.boxes.iter().enumerate() {
        if pages.partners[side][index].is_some() {
            continue;
        }
        let Some(node) = pages.nodes[side][index] else { continue };
        let Some(twin) = pages.paired_nodes[side][node] else {
            continue;
        };
        let cause = match drawn.parent.and_then(|parent| cause_of_box[parent]) {
            Some(cause) => cause,
            None if is_moot(pages, &drawn.part, other(side), twin) => continue,
            None => {
                let signature = (effect.kind(), pages.trees[side].surroundings(node), &drawn.part);
                causes.report(signature, side, index, || LayoutChange {
                    source: hiding_declaration(pages, side, index, twin, sheets),
                    ..pages.change(side, index, effect.clone())
                })
            }
        };
        cause_of_box[index] = Some(cause);
        causes.repaint(cause, side, index);
        if let Some(nearest) = pages.nearest_new(side, index) {
            causes.spread_around(nearest, cause);
        }
    }
}

/// Whether a node's lack of a box for `part` on this side is not worth reporting.
fn is_moot(pages: &Pages, part: &Part, side: usize, node: usize) -> bool {
    match part {
        // With `display: contents` an element has no box, though its children have.
        Part::Element => pages.trees[side]
            .subtree(node)
            .any(|inner| pages.boxes[side][inner].is_some()),
        // A list's markers depend on its styles, whose changes are reported separately.
        Part::Pseudo(name) => name == "marker",
        Part::Text => false,
    }
}

/// Finds the changed `display` or `content` declaration that hid or showed a box. `twin` is its node on the other side.
fn hiding_declaration(
    pages: &Pages,
    side: usize,
    index: usize,
    twin: usize,
    sheets: &mut [Sheets<'_>; 2],
) -> Option<StyleSource> {
    let drawn = pages.subject(side, index)?;
    let undrawn = Subject {
        tree: &pages.trees[other(side)],
        node: twin,
        ..drawn
    };
    let subjects = if side == OLD {
        [drawn, undrawn]
    } else {
        [undrawn, drawn]
    };
    let declared = sheets::changed(sheets, subjects, |name| matches!(name, "display" | "content")).pop()?;
    let [_, value] = declared.values;
    Some(StyleSource::Declaration {
        property: declared.property,
        value,
        line: declared.source,
    })
}

/// Returns the trouble of a text or a control, unless the old page had one of the same kind or a more severe one.
fn new_trouble(pages: &Pages, [before, after]: &[Troubles; 2], [old, new]: [usize; 2]) -> Option<Trouble> {
    let drawn = &pages.layouts[NEW].boxes[new];
    let matters = drawn.part == Part::Text || (drawn.part == Part::Element && is_control(pages, new));
    if drawn.rect.is_empty() || !matters {
        return None;
    }
    let is_field = line_of(pages, new).is_some_and(shows_a_value);
    let trouble = after.trouble_of(new, is_field)?;
    // The most severe trouble sorts first.
    let is_new = before
        .trouble_of(old, is_field)
        .is_none_or(|had| discriminant(&had) != discriminant(&trouble) && had > trouble);
    is_new.then_some(trouble)
}

/// Returns the tag and attributes of a new box's node, unless that is ignored.
fn line_of(pages: &Pages, index: usize) -> Option<&Line> {
    Some(&pages.trees[NEW].nodes[pages.nodes[NEW][index]?].line)
}

fn surroundings(pages: &Pages, index: usize) -> Option<u64> {
    Some(pages.trees[NEW].surroundings(pages.nodes[NEW][index]?))
}

fn is_control(pages: &Pages, index: usize) -> bool {
    line_of(pages, index).is_some_and(|line| CONTROLS.contains(&line.tag.as_str()))
}

/// Whether the element is a form field that displays its value as text, without a text node.
fn shows_a_value(element: &Line) -> bool {
    let is_wordless = matches!(
        element.text_of("type"),
        Some("checkbox" | "radio" | "range" | "color" | "image")
    );
    match element.tag.as_str() {
        "input" | "textarea" => element.text_of("value").is_some() && !is_wordless,
        tag => tag == "select",
    }
}
