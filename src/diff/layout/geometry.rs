//! Sizes and places that differ, and that no style, edit or noise has explained.

use super::causes::Causes;
use super::pages::{NEW, OLD, Shift};
use super::styles::{self, property_change};
use crate::diff::comparison::{LayoutChange, LayoutKind};
use crate::diff::sheets::{self, Sheets};
use crate::layout::Part;

/// Less than this is left for the screenshots to show.
const MIN_SHIFT: f64 = 0.5;
/// How the names begin of the other properties that size and place a box.
const ARRANGING: [&str; 21] = [
    "top",
    "right",
    "bottom",
    "left",
    "inset",
    "flex",
    "grid",
    "align-",
    "justify-",
    "place-",
    "order",
    "box-sizing",
    "aspect-ratio",
    "translate",
    "transform",
    "scale",
    "vertical-align",
    "text-indent",
    "word-",
    "column",
    "table-layout",
];

pub(super) fn compare(causes: &mut Causes<'_>, sheets: &mut [Sheets<'_>; 2]) {
    let pages = causes.pages;
    follow_from_afar(causes);
    for pair in pages.pairs().filter(|[_, new]| pages.layouts[NEW].boxes[*new].part != Part::Text) {
        by_rules(causes, pair, sheets);
    }
    // A width is handed down from the outside, and a height is built up from the inside.
    let everything: Vec<_> = pages.pairs().collect();
    everything.iter().for_each(|&pair| size(causes, pair, 0));
    everything.iter().rev().for_each(|&pair| size(causes, pair, 1));
    scrolls(causes);
    follow_from_afar(causes);
    everything.iter().for_each(|&[_, new]| position(causes, new));
}

/// Explains a shift by the box's declarations that changed, or else by its margin.
fn by_rules(causes: &mut Causes<'_>, pair @ [_, new]: [usize; 2], sheets: &mut [Sheets<'_>; 2]) {
    let (pages, shift, is_near) = (causes.pages, causes.shifts[new], is_near_unexplained(causes, new));
    let [old_margin, new_margin] = styles::values(pages, pair, "margin");
    // A box that something has pushed may have changed by its own rules as well.
    if !is_near && !shift.is_resized() && old_margin == new_margin {
        return;
    }
    // A rule that the browser did not apply has moved nothing.
    let could_be_cause = |name: &str| match name.rsplit('-').next() {
        _ if name.starts_with("margin") => old_margin != new_margin && (is_near || shift.is_any()),
        Some("width") if !name.starts_with("border") => shift.growth[0] != 0.0,
        Some("height") if name != "line-height" => shift.growth[1] != 0.0,
        _ => {
            is_near
                && ARRANGING.iter().any(|start| name.starts_with(start))
                && (shift.is_own() || has_unexplained_child(causes, new))
        }
    };
    let declared =
        pages.subjects(pair).map(|subjects| sheets::changed(sheets, subjects, could_be_cause)).unwrap_or_default();
    for it in &declared {
        let values = it.values.each_ref().map(String::as_str);
        let describe = || LayoutChange {
            source: it.source.clone(),
            ..property_change(pages, LayoutKind::Style, new, &it.property, values)
        };
        let cause = causes.find((&it.property, values), NEW, new, describe);
        causes.spread_around(new, cause);
    }
    // A margin of `auto` changes with the box's own width.
    let is_own_change = !shift.is_resized() || top_and_bottom(old_margin) != top_and_bottom(new_margin);
    if declared.is_empty() && is_near && old_margin != new_margin && is_own_change {
        let cause = styles::find(causes, pair, "margin", sheets);
        causes.spread_around(new, cause);
    }
}

/// A positioned box is placed by something further out than its parent, or by the scroll.
fn follow_from_afar(causes: &mut Causes<'_>) {
    let pages = causes.pages;
    let page_cause = causes.any_cause().filter(|_| pages.layouts[OLD].viewport != pages.layouts[NEW].viewport);
    for [_, new] in pages
        .pairs()
        .filter(|[_, new]| matches!(pages.layouts[NEW].style(*new, "position"), "absolute" | "fixed" | "sticky"))
    {
        if let Some(cause) = causes.is_unexplained(new).then(|| causes.cause_around(new).or(page_cause)).flatten() {
            causes.spread(new, cause);
        }
    }
}

fn has_unexplained_child(causes: &Causes<'_>, index: usize) -> bool {
    causes.pages.children[index].iter().any(|&child| causes.is_unexplained(child))
}

/// Whether a change to this box's own rules could be what is still unexplained.
fn is_near_unexplained(causes: &Causes<'_>, index: usize) -> bool {
    let (layout, children) = (&causes.pages.layouts[NEW], &causes.pages.children);
    let siblings = layout.boxes[index].parent.map(|parent| &children[parent][..]).unwrap_or_default();
    let next = siblings.get(siblings.partition_point(|sibling| *sibling <= index));
    let passes_margin_to = layout.lineage(index).take_while(|&at| {
        layout.boxes[at]
            .parent
            .is_some_and(|parent| children[parent].first() == Some(&at) || children[parent].last() == Some(&at))
    });
    has_unexplained_child(causes, index)
        || [index].iter().chain(next).any(|&at| causes.is_unexplained(at))
        || passes_margin_to
            .take(8)
            .any(|at| layout.boxes[at].parent.is_some_and(|parent| causes.is_unexplained(parent)))
}

fn top_and_bottom(margin: &str) -> [Option<&str>; 2] {
    let top = margin.split(' ').next();
    [top, margin.split(' ').nth(2).or(top)]
}

fn size(causes: &mut Causes<'_>, pair @ [_, new]: [usize; 2], axis: usize) {
    let (pages, growth) = (causes.pages, causes.shifts[new].growth[axis]);
    if causes.is_unexplained(new) && growth.abs() >= MIN_SHIFT {
        let rects = [OLD, NEW].map(|side| pages.layouts[side].boxes[pair[side]].rect);
        let [was, now] = rects.map(|rect| pixels([rect.width, rect.height][axis]));
        let is_text = pages.layouts[NEW].boxes[new].part == Part::Text;
        let property = format!("{}{}", if is_text { "its text's " } else { "" }, ["width", "height"][axis]);
        let cause = causes.find((&property, growth.round() as i64), NEW, new, || {
            property_change(pages, LayoutKind::Size, new, &property, [&was, &now])
        });
        causes.spread_around(new, cause);
    }
}

/// A client scrolls to an element, so a scroll follows from any shift.
fn scrolls(causes: &mut Causes<'_>) {
    let pages = causes.pages;
    for pair @ [_, new] in pages.pairs().filter(|_| causes.any_cause().is_none()).collect::<Vec<_>>() {
        let [was, now] = [OLD, NEW].map(|side| match (&pages.layouts[side], &pages.layouts[side].boxes[pair[side]]) {
            (layout, root) if root.parent.is_none() => [layout.viewport.x, layout.viewport.y],
            (_, it) => it.scroll.unwrap_or_default().offset,
        });
        if let Some(axis) = [1, 0].into_iter().find(|&axis| (now[axis] - was[axis]).abs() >= 1.0) {
            let (property, [was, now]) = (["scrollLeft", "scrollTop"][axis], [was[axis], now[axis]].map(pixels));
            let cause = causes
                .find(property, NEW, new, || property_change(pages, LayoutKind::Position, new, property, [&was, &now]));
            causes.spread(new, cause);
        }
    }
}

fn position(causes: &mut Causes<'_>, new: usize) {
    let (pages, Shift { in_parent: [across, down], .. }) = (causes.pages, causes.shifts[new]);
    let ways = [(across, "right"), (-across, "left"), (down, "down"), (-down, "up")]
        .into_iter()
        .filter(|(distance, _)| *distance >= MIN_SHIFT);
    let ways: Vec<_> = ways.map(|(distance, way)| format!("{} {way}", pixels(distance))).collect();
    if causes.is_unexplained(new) && !ways.is_empty() {
        let cause = causes.find(&ways, NEW, new, || {
            pages.change(LayoutKind::Position, NEW, new, format!("moved {}", ways.join(" and ")))
        });
        causes.spread_around(new, cause);
    }
}

fn pixels(length: f64) -> String {
    format!("{}px", (length * 10.0).round() / 10.0)
}
