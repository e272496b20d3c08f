//! Finds the sizes and positions that differ, and that no style, edit or noise has explained.

use super::causes::{Cause, Causes};
use super::pages::{self, ACROSS, DOWN};
use super::styles;
use crate::compare::layout_change::{Direction, LayoutChange, LayoutEffect, Movement, PropertyChange, StyleSource};
use crate::compare::sheets::{self, Declared, Sheets};
use crate::compare::sides::{NEW, OLD};
use crate::model::layout::{Layout, Part};

/// A shift of fewer CSS pixels than this is left for the screenshots to show.
const MIN_SHIFT: f64 = 0.5;
const MIN_SCROLL: f64 = 1.0;
/// How many ancestors a collapsing margin is followed through.
const MAX_MARGIN_DEPTH: usize = 8;
/// Besides margins, widths and heights, a property sizes or places a box if its name begins with one of these.
const LAYOUT_PROPERTY_PREFIXES: [&str; 21] = [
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

/// A property that is not recorded can change the size of a text if its name begins with one of these.
const TEXT_PROPERTY_PREFIXES: [&str; 13] = [
    "font-feature-settings",
    "font-kerning",
    "font-stretch",
    "font-variant",
    "font-variation-settings",
    "hyphens",
    "line-break",
    "overflow-wrap",
    "tab-size",
    "text-wrap",
    "word-",
    "writing-mode",
    "zoom",
];

pub(super) fn compare(causes: &mut Causes<'_>, sheets: &mut [Sheets<'_>; 2]) {
    let pages = causes.pages;
    let pairs = Vec::from_iter(pages.pairs());
    explain_positioned_boxes(causes);
    for &pair in &pairs {
        if pages.layouts[NEW].boxes[pair[NEW]].part != Part::Text {
            explain_by_rules(causes, pair, sheets);
        }
    }
    for &pair in &pairs {
        explain_text_by_rules(causes, pair, sheets);
    }
    // A width is determined by the parent, and a height by the children. So widths are checked from the outside in, and
    // heights from the inside out.
    for &pair in &pairs {
        report_size(causes, pair, ACROSS);
    }
    for &pair in pairs.iter().rev() {
        report_size(causes, pair, DOWN);
    }
    // A client such as Playwright scrolls elements into view, so any shift can explain a different scroll position.
    if causes.any_cause().is_none() {
        for &pair in &pairs {
            report_scroll(causes, pair);
        }
    }
    explain_positioned_boxes(causes);
    for &[_, new] in &pairs {
        report_move(causes, new);
    }
}

/// Explains a shift by the box's declarations that changed, or else by its computed margin.
fn explain_by_rules(causes: &mut Causes<'_>, pair @ [_, new]: [usize; 2], sheets: &mut [Sheets<'_>; 2]) {
    let pages = causes.pages;
    let shift = causes.shifts[new];
    let is_near = is_near_unexplained(causes, new);
    let [old_margin, new_margin] = styles::values(pages, pair, "margin");
    let has_new_margin = old_margin != new_margin;
    // A box that another cause displaced may also have changed through its own CSS rules.
    if !is_near && !shift.is_resized() && !has_new_margin {
        return;
    }
    // A changed declaration counts only if the box shows an effect that the property could have.
    let could_be_cause = |property: &str| {
        let last_word = property.rsplit('-').next().unwrap_or_default();
        if property.starts_with("margin") {
            has_new_margin && (is_near || shift.is_any())
        } else if last_word == "width" && !property.starts_with("border") {
            shift.growth[ACROSS] != 0.0
        } else if last_word == "height" && property != "line-height" {
            shift.growth[DOWN] != 0.0
        } else {
            let arranges = LAYOUT_PROPERTY_PREFIXES.iter().any(|start| property.starts_with(start));
            is_near && arranges && (shift.is_own() || has_unexplained_child(causes, new))
        }
    };
    let declarations = match pages.subjects(pair) {
        Some(subjects) => sheets::changed(sheets, subjects, could_be_cause),
        None => Vec::new(),
    };
    for declared in &declarations {
        let cause = report_declared(causes, new, declared);
        causes.spread_around(new, cause);
    }
    // A margin of `auto` changes with the box's own width.
    let follows_width = shift.is_resized() && top_and_bottom(old_margin) == top_and_bottom(new_margin);
    if declarations.is_empty() && is_near && has_new_margin && !follows_width {
        let cause = styles::report(causes, pair, "margin", sheets);
        causes.spread_around(new, cause);
    }
}

/// Explains a text's new size by a changed declaration of a property that is not recorded, such as `tab-size`. It may be
/// inherited, so the nearest ancestor that has one is blamed.
fn explain_text_by_rules(causes: &mut Causes<'_>, [_, text]: [usize; 2], sheets: &mut [Sheets<'_>; 2]) {
    let pages = causes.pages;
    let layout = &pages.layouts[NEW];
    if layout.boxes[text].part != Part::Text || !causes.is_unexplained(text) || !causes.shifts[text].is_resized() {
        return;
    }
    let shapes_text = |property: &str| TEXT_PROPERTY_PREFIXES.iter().any(|start| property.starts_with(start));
    for new in layout.lineage(text).skip(1) {
        let Some(subjects) = pages.partners[NEW][new].and_then(|old| pages.subjects([old, new])) else {
            continue;
        };
        if let Some(declared) = sheets::changed(sheets, subjects, shapes_text).last() {
            let cause = report_declared(causes, new, declared);
            causes.spread_around(text, cause);
            return;
        }
    }
}

fn report_declared(causes: &mut Causes<'_>, new: usize, declared: &Declared) -> Cause {
    let pages = causes.pages;
    let values = declared.values.each_ref().map(String::as_str);
    causes.report((&declared.property, values), NEW, new, || LayoutChange {
        source: declared.source.clone().map(StyleSource::Line),
        ..pages.change(
            NEW,
            new,
            LayoutEffect::Style(PropertyChange::new(&declared.property, values)),
        )
    })
}

/// Attributes the shift of an absolute, fixed or sticky box to a cause at any ancestor, or to the page's scroll, since
/// such a box is not placed by its parent alone.
fn explain_positioned_boxes(causes: &mut Causes<'_>) {
    let pages = causes.pages;
    let has_scrolled = pages.layouts[OLD].viewport != pages.layouts[NEW].viewport;
    let cause_of_scroll = if has_scrolled { causes.any_cause() } else { None };
    for [_, new] in pages.pairs() {
        let is_positioned = matches!(
            pages.layouts[NEW].style(new, "position"),
            "absolute" | "fixed" | "sticky"
        );
        if is_positioned
            && causes.is_unexplained(new)
            && let Some(cause) = causes.cause_around(new).or(cause_of_scroll)
        {
            causes.spread(new, cause);
        }
    }
}

fn has_unexplained_child(causes: &Causes<'_>, index: usize) -> bool {
    causes.pages.children[index]
        .iter()
        .any(|&child| causes.is_unexplained(child))
}

/// Whether a change to this box's CSS rules could account for a shift that is still unexplained: its own, a child's,
/// its next sibling's, or that of an ancestor through which its margin collapses.
fn is_near_unexplained(causes: &Causes<'_>, index: usize) -> bool {
    if causes.is_unexplained(index) || has_unexplained_child(causes, index) {
        return true;
    }
    let layout = &causes.pages.layouts[NEW];
    let children = &causes.pages.children;
    if let Some(parent) = layout.boxes[index].parent {
        let siblings = &children[parent];
        let next = siblings.get(siblings.partition_point(|sibling| *sibling <= index));
        if next.is_some_and(|&next| causes.is_unexplained(next)) {
            return true;
        }
    }
    // The margin of a first or a last child can collapse through its parent.
    let passes_margin_to = |&inner: &usize| {
        let parent = layout.boxes[inner].parent?;
        let is_at_edge = children[parent].first() == Some(&inner) || children[parent].last() == Some(&inner);
        is_at_edge.then_some(parent)
    };
    let ancestors = std::iter::successors(passes_margin_to(&index), passes_margin_to);
    ancestors
        .take(MAX_MARGIN_DEPTH)
        .any(|outer| causes.is_unexplained(outer))
}

/// Returns the top and the bottom length of a `margin` shorthand.
fn top_and_bottom(margin: &str) -> [Option<&str>; 2] {
    let top = margin.split(' ').next();
    let bottom = margin.split(' ').nth(2).or(top);
    [top, bottom]
}

fn report_size(causes: &mut Causes<'_>, pair @ [_, new]: [usize; 2], axis: usize) {
    let pages = causes.pages;
    let growth = causes.shifts[new].growth[axis];
    if !causes.is_unexplained(new) || growth.abs() < MIN_SHIFT {
        return;
    }
    let property = ["width", "height"][axis];
    let [was, now] = [OLD, NEW].map(|side| css_length(pages::size(&pages.layouts[side], pair[side])[axis]));
    let change = PropertyChange::new(property, [&was, &now]);
    let is_text = pages.layouts[NEW].boxes[new].part == Part::Text;
    let effect = if is_text {
        LayoutEffect::TextSize(change)
    } else {
        LayoutEffect::Size(change)
    };
    let signature = (property, is_text, growth.round() as i64);
    let cause = causes.report(signature, NEW, new, || pages.change(NEW, new, effect));
    causes.spread_around(new, cause);
}

fn report_scroll(causes: &mut Causes<'_>, pair @ [_, new]: [usize; 2]) {
    let pages = causes.pages;
    let [was, now] = [OLD, NEW].map(|side| scroll_offset(&pages.layouts[side], pair[side]));
    let Some(axis) = [DOWN, ACROSS]
        .into_iter()
        .find(|&axis| (now[axis] - was[axis]).abs() >= MIN_SCROLL)
    else {
        return;
    };
    let property = ["scrollLeft", "scrollTop"][axis];
    let change = PropertyChange::new(property, [&css_length(was[axis]), &css_length(now[axis])]);
    let cause = causes.report(property, NEW, new, || {
        pages.change(NEW, new, LayoutEffect::Scroll(change))
    });
    causes.spread(new, cause);
}

/// Returns a box's scroll offset. For the root box, that is the page's.
fn scroll_offset(layout: &Layout, index: usize) -> [f64; 2] {
    let scroller = &layout.boxes[index];
    match scroller.parent {
        None => [layout.viewport.x, layout.viewport.y],
        Some(_) => scroller.scroll.unwrap_or_default().offset,
    }
}

fn report_move(causes: &mut Causes<'_>, new: usize) {
    if !causes.is_unexplained(new) {
        return;
    }
    let [across, down] = causes.shifts[new].in_parent;
    let distances = [
        (Direction::Right, across),
        (Direction::Left, -across),
        (Direction::Down, down),
        (Direction::Up, -down),
    ];
    let mut movements = Vec::new();
    for (direction, distance) in distances {
        if distance >= MIN_SHIFT {
            let distance = css_length(distance);
            movements.push(Movement { direction, distance });
        }
    }
    if movements.is_empty() {
        return;
    }
    let pages = causes.pages;
    let effect = LayoutEffect::Moved(movements);
    let cause = causes.report(&effect, NEW, new, || pages.change(NEW, new, effect.clone()));
    causes.spread_around(new, cause);
}

/// A length to a tenth of a pixel, such as `12.5px`.
fn css_length(pixels: f64) -> String {
    format!("{}px", (pixels * 10.0).round() / 10.0)
}
