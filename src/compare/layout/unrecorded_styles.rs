//! Finds changes to the properties that paint and that a layout does not record, such as `mask`.
//!
//! The screenshots normally show those. But the pixels of a box are passed over once noise or another change explains
//! them, and accepting that change must not accept this one too. So for such a box the style sheets are compared.

use std::collections::BTreeSet;

use super::causes::Causes;
use super::styles::are_declared_alike;
use crate::compare::layout_change::{LayoutChange, LayoutEffect, PropertyChange, StyleSource};
use crate::compare::noise::Noise;
use crate::compare::sheets::{self, Sheets};
use crate::compare::sides::NEW;
use crate::model::layout::Part;

/// A property is compared if its name, without a `-webkit-` prefix, begins with one of these.
const PAINTING: &[&str] = &[
    "appearance",
    "backdrop-filter",
    "background-blend-mode",
    "background-clip",
    "background-origin",
    "background-repeat",
    "border-image",
    "color-scheme",
    "content-visibility",
    "fill-opacity",
    "image-rendering",
    "mask",
    "mix-blend-mode",
    "object-position",
    "outline-offset",
    "stroke-",
    "text-emphasis",
    "text-fill-color",
    "text-security",
    "text-stroke",
    "text-underline-",
];

pub(super) fn compare(causes: &mut Causes<'_>, noise: &Noise, sheets: &mut [Sheets<'_>; 2]) {
    let pages = causes.pages;
    let layout = &pages.layouts[NEW];
    // A box's ancestors are compared too, since it inherits their `text-stroke` and is drawn through their `mask`.
    let mut suspects = BTreeSet::new();
    for index in causes.repainted_boxes() {
        for outer in layout.lineage(index) {
            if !suspects.insert(outer) {
                break;
            }
        }
    }
    for new in suspects {
        let subjects = pages.partners[NEW][new].and_then(|old| pages.subjects([old, new]));
        let Some(subjects) = subjects.filter(|_| layout.boxes[new].part != Part::Text) else {
            continue;
        };
        for declared in sheets::changed(sheets, subjects, is_painting) {
            let values = declared.values.each_ref().map(String::as_str);
            // A variable's definitions are those of the whole page, so one that changed may be another element's.
            if declared.is_of_variable || are_declared_alike(values, noise) {
                continue;
            }
            let effect = LayoutEffect::Style(PropertyChange::new(&declared.property, values));
            causes.report((&declared.property, values), NEW, new, || LayoutChange {
                source: declared.source.clone().map(StyleSource::Line),
                ..pages.change(NEW, new, effect)
            });
        }
    }
}

fn is_painting(property: &str) -> bool {
    let name = property.trim_start_matches("-webkit-");
    PAINTING.iter().any(|start| name.starts_with(start))
}
