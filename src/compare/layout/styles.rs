//! Finds the computed styles, fonts and generated content (pseudo-element text, canvas pixels) that differ. An
//! inherited change is reported only on the element where it starts.

use std::collections::HashMap;

use super::causes::{Cause, Causes};
use super::pages::Pages;
use crate::compare::layout_change::{LayoutChange, LayoutEffect, PropertyChange, StyleSource};
use crate::compare::noise::{Noise, Place};
use crate::compare::sheets::{self, Sheets};
use crate::compare::sides::{NEW, OLD};
use crate::model::layout::{Effect, PROPERTIES, Part, Property, with_comparable_colours};

/// Two lengths have changed proportionally if their ratios of new to old are this close.
const RATIO_TOLERANCE: f64 = 0.01;

/// An inherited property that changed in a box, and why.
#[derive(Clone, Copy)]
struct Inherited {
    property: &'static str,
    cause: Cause,
}

pub(super) fn compare(causes: &mut Causes<'_>, noise: &Noise, sheets: &mut [Sheets<'_>; 2]) {
    let pages = causes.pages;
    // Many boxes share a style, so each pair of styles is compared only once.
    let mut differing_by_styles = HashMap::new();
    let mut inherited_by_box = vec![Vec::<Inherited>::new(); pages.layouts[NEW].boxes.len()];
    for pair @ [old, new] in pages.pairs() {
        let was = &pages.layouts[OLD].boxes[old];
        let now = &pages.layouts[NEW].boxes[new];
        let styles = [was.style, now.style];
        let differing = differing_by_styles
            .entry(styles)
            .or_insert_with(|| differing_properties(pages, pair, noise));
        for property in differing.iter() {
            let in_parent = now.parent.and_then(|parent| {
                inherited_by_box[parent]
                    .iter()
                    .find(|inherited| inherited.property == property.name)
            });
            let cause = if let Some(inherited) = in_parent
                && follows_parent(pages, pair, property.name)
            {
                inherited.cause
            } else if now.part == Part::Text || (property.effect == Effect::Arranges && !has_rearranged(causes, new)) {
                continue;
            } else {
                report(causes, pair, property.name, sheets)
            };
            causes.repaint(cause, NEW, new);
            if property.is_inherited {
                inherited_by_box[new].push(Inherited {
                    property: property.name,
                    cause,
                });
            }
            if property.effect != Effect::Paints {
                causes.spread(new, cause);
            }
        }
        if was.content != now.content {
            compare_content(causes, pair, noise);
        }
        if now.part == Part::Text {
            compare_font(causes, pair);
        }
    }
}

/// Reports that a computed property differs in a pair of boxes. The source line is that of the highest-priority
/// declaration that changed.
pub(super) fn report(
    causes: &mut Causes<'_>,
    pair @ [_, new]: [usize; 2],
    property: &str,
    sheets: &mut [Sheets<'_>; 2],
) -> Cause {
    let pages = causes.pages;
    let values = values(pages, pair, property);
    causes.report((property, values), NEW, new, || {
        let sets_property = |name: &str| sheets::sets(name, property);
        let line = pages
            .subjects(pair)
            .and_then(|subjects| sheets::changed(sheets, subjects, sets_property).pop()?.source);
        LayoutChange {
            source: line.map(StyleSource::Line),
            ..pages.change(NEW, new, LayoutEffect::Style(PropertyChange::new(property, values)))
        }
    })
}

/// Whether an old and a new declared value differ only in noise, or in how their colours are written.
pub(super) fn are_declared_alike(values: [&str; 2], noise: &Noise) -> bool {
    let [was, now] = values.map(|value| noise.scan(with_comparable_colours(value), Place::Style));
    noise.alike(&was, &now)
}

/// The old and the new computed value of a property.
pub(super) fn values<'a>(pages: &'a Pages, pair: [usize; 2], property: &str) -> [&'a str; 2] {
    [OLD, NEW].map(|side| pages.layouts[side].style(pair[side], property))
}

fn differing_properties(pages: &Pages, pair: [usize; 2], noise: &Noise) -> Vec<&'static Property> {
    PROPERTIES
        .iter()
        .filter(|property| differs(pages, pair, property, noise))
        .collect()
}

/// Whether a property differs in a way that matters. It does not if it has no visible effect, or only follows from
/// another property.
fn differs(pages: &Pages, pair: [usize; 2], property: &Property, noise: &Noise) -> bool {
    let values_of = |name| values(pages, pair, name);
    let [was, now] = values_of(property.name);
    // Another release may record other properties.
    let is_recorded = !was.is_empty() && !now.is_empty();
    if was == now || !is_recorded || property.effect == Effect::Spaces {
        return false;
    }
    if with_comparable_colours(was) == with_comparable_colours(now) {
        return false;
    }
    let is_moot = match property.name {
        "color" => return true,
        // A translation may be a percentage of the box's size, and is reported as a move anyway.
        "transform" => return without_translation(was) != without_translation(now),
        "outline" | "text-decoration" => was.contains("none") && now.contains("none"),
        "border-style" => values_of("border-width").contains(&"0px"),
        "border-color" => values_of("border-width")[NEW] == "0px",
        "background-position" | "background-size" => values_of("background-image") == ["none"; 2],
        "letter-spacing" | "line-height" => values_of("font-size")[OLD] != values_of("font-size")[NEW],
        _ => false,
    };
    if is_moot {
        return false;
    }
    if was.contains("url(") {
        return !noise.alike(&noise.scan(was, Place::Style), &noise.scan(now, Place::Style));
    }
    // A value that uses `currentcolor` changes with `color`, which is reported separately.
    let [old_colour, new_colour] = values_of("color").map(with_comparable_colours);
    with_comparable_colours(was).replace(&old_colour, &new_colour) != with_comparable_colours(now)
}

/// Returns the first four numbers of a `matrix()`, or `None` if the transform is at most a translation.
fn without_translation(transform: &str) -> Option<&str> {
    let rest = match transform.strip_prefix("matrix(") {
        Some(numbers) => numbers.rsplitn(3, ", ").nth(2)?,
        None => transform,
    };
    if matches!(rest, "none" | "1, 0, 0, 1") {
        None
    } else {
        Some(rest)
    }
}

/// Whether a property changed as it did in the parent: with the same values, or proportionally, as a length in `em`
/// does.
fn follows_parent(pages: &Pages, pair: [usize; 2], property: &str) -> bool {
    let [Some(old_parent), Some(new_parent)] = [OLD, NEW].map(|side| pages.layouts[side].boxes[pair[side]].parent)
    else {
        return false;
    };
    let own = values(pages, pair, property);
    let parents = values(pages, [old_parent, new_parent], property);
    if own == parents {
        return true;
    }
    let pixels = |length: &str| length.strip_suffix("px")?.parse::<f64>().ok();
    let ratio = |[was, now]: [&str; 2]| Some(pixels(now)? / pixels(was)?);
    matches!((ratio(own), ratio(parents)), (Some(own), Some(parents)) if (own - parents).abs() < RATIO_TOLERANCE)
}

/// Whether a new box, or one of its children, has changed its own position or size.
fn has_rearranged(causes: &Causes<'_>, index: usize) -> bool {
    let has_shifted = |&index: &usize| causes.shifts[index].is_own();
    has_shifted(&index) || causes.pages.children[index].iter().any(has_shifted)
}

/// Compares a pseudo-element's text, or the hash of a picture that a script drew.
fn compare_content(causes: &mut Causes<'_>, pair @ [_, new]: [usize; 2], noise: &Noise) {
    let pages = causes.pages;
    let [was, now] = [OLD, NEW].map(|side| pages.layouts[side].boxes[pair[side]].content.as_str());
    let Part::Pseudo(name) = &pages.layouts[NEW].boxes[new].part else {
        // A picture that could not be read has no hash.
        if !was.is_empty() && !now.is_empty() {
            causes.report((was, now), NEW, new, || pages.change(NEW, new, LayoutEffect::Picture));
        }
        return;
    };
    // A list's markers depend on its items, whose changes are reported separately.
    if name == "marker" || noise.alike(&noise.scan(was, Place::Shown), &noise.scan(now, Place::Shown)) {
        causes.repaint(Cause::Known, NEW, new);
        causes.spread(new, Cause::Known);
        return;
    }
    let effect = LayoutEffect::Content {
        from: was.to_owned(),
        to: now.to_owned(),
    };
    let cause = causes.report((was, now), NEW, new, || pages.change(NEW, new, effect));
    causes.spread(new, cause);
}

/// Reports a text that has the same `font-family` and is drawn in another font, as when a web font fails to load.
fn compare_font(causes: &mut Causes<'_>, pair @ [_, new]: [usize; 2]) {
    let pages = causes.pages;
    let [families, new_families] = values(pages, pair, "font-family");
    let [Some(was), Some(now)] = pages.layouts.each_ref().map(|layout| layout.fonts.get(families)) else {
        return;
    };
    if families == new_families && was != now {
        let effect = LayoutEffect::Font {
            from: was.clone(),
            to: now.clone(),
        };
        let cause = causes.report((was, now), NEW, new, || pages.change(NEW, new, effect));
        causes.spread_around(new, cause);
    }
}
