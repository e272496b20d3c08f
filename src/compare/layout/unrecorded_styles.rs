//! Finds changes to the properties that paint and that a layout does not record, such as `mask`.
//!
//! The screenshots normally show those. But the pixels of a box are passed over once noise or another change explains
//! them, and accepting that change must not accept this one too. So for such a box the style sheets are compared.

use std::collections::BTreeSet;

use super::causes::Causes;
use crate::compare::layout_change::{LayoutChange, LayoutEffect, PropertyChange, StyleSource};
use crate::compare::noise::{Noise, Place};
use crate::compare::sheets::{self, Sheets};
use crate::compare::sides::NEW;
use crate::model::layout::{Part, with_comparable_colours};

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
    // A box inherits some of these properties, and is drawn through the others of the boxes around it.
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
            let [was, now] = values.map(|value| noise.scan(with_comparable_colours(value), Place::Style));
            // A variable's definitions are those of the whole page, so one that changed may be another element's.
            if declared.is_of_variable || noise.alike(&was, &now) {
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
