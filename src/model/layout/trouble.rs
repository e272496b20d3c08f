//! Finds out why a person could not see, read or reach a box.

use std::cmp::Reverse;

use super::colour::Colour;
use super::page::{Layout, Part};
use crate::model::run::Rect;

/// Text whose contrast ratio is below this is hard for anyone to make out.
const MIN_CONTRAST: f64 = 1.6;
/// Glyphs and borders overhang their boxes by about this many pixels, which does not count as being cut off.
const OVERHANG: f64 = 3.0;
/// Only this many of the topmost positioned boxes are checked for covering other boxes.
const MAX_COVERS: usize = 500;

/// Why a person cannot use a box. The variants run from most to least serious. Each `usize` is the index of the box
/// that causes the problem.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Trouble {
    /// The box is invisible or fully transparent.
    Hidden(usize),
    /// Another box lies over its centre.
    Covered(usize),
    /// It lies below the end of a container that cannot be scrolled.
    Unscrollable(usize),
    /// A container cuts it off.
    Clipped(usize),
    /// Its text has too little contrast with its background.
    Unreadable,
}

/// Checks the boxes of one layout for a [`Trouble`].
pub(crate) struct Troubles<'a> {
    layout: &'a Layout,
    /// The boxes that could cover others, the topmost first.
    covers: Vec<usize>,
}

impl<'a> Troubles<'a> {
    pub(crate) fn of(layout: &'a Layout) -> Self {
        let mut covers: Vec<usize> = (0..layout.boxes.len())
            .filter(|&index| can_cover(layout, index))
            .collect();
        covers.sort_by_key(|&index| Reverse((layout.boxes[index].paint_order, index)));
        covers.truncate(MAX_COVERS);
        Self { layout, covers }
    }

    /// Returns the most serious problem with a box, if it has any.
    ///
    /// `is_field` says that the box draws text which has no box of its own, as an `<input>` does.
    pub(crate) fn trouble_of(&self, index: usize, is_field: bool) -> Option<Trouble> {
        if let Some(hider) = self.layout.hider(index) {
            return Some(Trouble::Hidden(hider));
        }
        if let Some(trouble) = self.clipping(index) {
            return Some(trouble);
        }
        if let Some(cover) = self.cover(index) {
            return Some(Trouble::Covered(cover));
        }
        let layout_box = &self.layout.boxes[index];
        let element_with_text = match layout_box.part {
            Part::Text => layout_box.parent?,
            Part::Element | Part::Pseudo(_) if is_field => index,
            Part::Element | Part::Pseudo(_) => return None,
        };
        let contrast = self.text_contrast(element_with_text)?;
        (contrast < MIN_CONTRAST).then_some(Trouble::Unreadable)
    }

    /// Whether a box's centre is where scrolling down cannot bring it into view.
    pub(crate) fn is_off_screen(&self, index: usize) -> bool {
        let layout = self.layout;
        let (x, y) = layout.boxes[index].rect.centre();
        let is_fixed = layout
            .lineage(index)
            .any(|outer| layout.style(outer, "position") == "fixed");
        if is_fixed {
            !layout.viewport.contains(x, y)
        } else {
            x < 0.0 || y < 0.0 || x > layout.viewport.width
        }
    }

    /// Finds the innermost container that cuts a box off.
    fn clipping(&self, index: usize) -> Option<Trouble> {
        let layout = self.layout;
        let mut rect = layout.boxes[index].rect;
        for container in self.containers(index) {
            let overflow = Overflow::parse(layout.style(container, "overflow"));
            // The `overflow` of the two outermost boxes, `html` and `body`, applies to the viewport.
            let is_page = layout.lineage(container).nth(2).is_none();
            let bounds = if is_page {
                Rect {
                    x: 0.0,
                    y: 0.0,
                    ..layout.viewport
                }
            } else {
                layout.boxes[container].rect
            };

            if clips(overflow.y) && sticks_out_vertically(rect, bounds) {
                let is_wholly_below = rect.y >= bounds.y + bounds.height && bounds.height > 0.0;
                if is_wholly_below {
                    return Some(Trouble::Unscrollable(container));
                }
                return Some(Trouble::Clipped(container));
            }
            if clips(overflow.x) && sticks_out_horizontally(rect, bounds) {
                return Some(Trouble::Clipped(container));
            }
            // A scroll container can bring any of its content into view, so outer containers are checked against its
            // rectangle instead.
            if !is_page && (scrolls(overflow.x) || scrolls(overflow.y)) {
                rect = bounds;
            }
        }
        None
    }

    /// Returns the ancestors whose `overflow` applies to a box, from the innermost outwards.
    fn containers(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.containing_block(index), |&inner| self.containing_block(inner))
    }

    fn containing_block(&self, index: usize) -> Option<usize> {
        match self.position(index) {
            "fixed" => None,
            "absolute" => self
                .layout
                .lineage(index)
                .skip(1)
                .find(|&outer| self.position(outer) != "static"),
            _ => self.layout.boxes[index].parent,
        }
    }

    /// Returns the box's CSS `position`. A text box shares its parent's style, but is never positioned itself.
    fn position(&self, index: usize) -> &str {
        if self.layout.boxes[index].part == Part::Text {
            return "static";
        }
        self.layout.style(index, "position")
    }

    /// Finds the topmost box that lies over the centre of this one.
    fn cover(&self, index: usize) -> Option<usize> {
        let boxes = &self.layout.boxes;
        let (x, y) = boxes[index].rect.centre();
        let covers = self.covers.iter().copied();
        let mut painted_later = covers.take_while(|&cover| boxes[cover].paint_order > boxes[index].paint_order);
        painted_later.find(|&cover| {
            boxes[cover].rect.contains(x, y)
                && !self.are_nested(index, cover)
                && self.is_unclipped_at(cover, x, y)
                && self.is_unclipped_at(index, x, y)
        })
    }

    /// Whether one box contains the other. For example, a button's own ripple or focus ring does not count as covering
    /// the button or its text.
    fn are_nested(&self, index: usize, cover: usize) -> bool {
        let layout = self.layout;
        let layout_box = &layout.boxes[index];
        let is_the_control =
            |outer| outer == index || layout_box.part == Part::Text && layout_box.parent == Some(outer);
        layout.lineage(index).any(|outer| outer == cover) || layout.lineage(cover).any(is_the_control)
    }

    /// Whether every container of a box lets it show at this point of the page.
    fn is_unclipped_at(&self, index: usize, x: f64, y: f64) -> bool {
        self.containers(index).all(|container| {
            self.layout.style(container, "overflow") == "visible" || self.layout.boxes[container].rect.contains(x, y)
        })
    }

    /// Returns the contrast ratio of an element's text. It is `None` if an image lies behind the text, or if a colour
    /// cannot be read.
    fn text_contrast(&self, index: usize) -> Option<f64> {
        let layout = self.layout;
        let mut layers = Vec::new();
        for outer in layout.lineage(index) {
            if layout.style(outer, "background-image") != "none" {
                return None;
            }
            let layer = Colour::parse(layout.style(outer, "background-color"))?;
            layers.push(layer);
            if layer.alpha == 1.0 {
                break;
            }
        }
        let background = layers.iter().rfold(Colour::WHITE, |below, layer| layer.over(below));
        let text = Colour::parse(layout.style(index, "color"))?;
        Some(text.contrast(background))
    }
}

/// Whether a box is positioned so that it could lie over others, and would then hide them or take their clicks.
fn can_cover(layout: &Layout, index: usize) -> bool {
    let style = |property| layout.style(index, property);
    if layout.boxes[index].part == Part::Text || style("position") == "static" || style("visibility") != "visible" {
        return false;
    }
    // A box with a negative `z-index` comes after its parent in the paint order, though it lies under the parent's
    // content.
    if style("z-index").starts_with('-') {
        return false;
    }
    let takes_clicks = style("pointer-events") != "none";
    takes_clicks || Colour::parse(style("background-color")).is_some_and(|colour| colour.alpha == 1.0)
}

/// The keywords of `overflow-x` and `overflow-y`.
struct Overflow<'a> {
    x: &'a str,
    y: &'a str,
}

impl<'a> Overflow<'a> {
    /// Parses the `overflow` shorthand, in which a single keyword stands for both directions.
    fn parse(shorthand: &'a str) -> Self {
        let (x, y) = shorthand.split_once(' ').unwrap_or((shorthand, shorthand));
        Self { x, y }
    }
}

fn clips(overflow: &str) -> bool {
    matches!(overflow, "hidden" | "clip")
}

fn scrolls(overflow: &str) -> bool {
    matches!(overflow, "auto" | "scroll")
}

fn sticks_out_horizontally(rect: Rect, bounds: Rect) -> bool {
    rect.x < bounds.x - OVERHANG || rect.x + rect.width > bounds.x + bounds.width + OVERHANG
}

fn sticks_out_vertically(rect: Rect, bounds: Rect) -> bool {
    rect.y < bounds.y - OVERHANG || rect.y + rect.height > bounds.y + bounds.height + OVERHANG
}
