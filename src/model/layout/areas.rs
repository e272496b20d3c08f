//! Finds the areas of a screenshot that show secrets, so that they can be painted over.
//!
//! When in doubt, an area is made too large. It depends on a secret's box and never on its value, so pages with the
//! same layout get identical screenshots.

use std::collections::HashMap;

use super::colour::Colour;
use super::page::{Layout, LayoutBox, Part};
use crate::model::run::Rect;

/// How many CSS pixels a glyph can stick out of its box.
const OVERHANG: f64 = 1.0;
/// How many of the topmost [`Cover`]s are cut out of the areas. Any others may be painted over.
const MAX_COVERS: usize = 16;
/// A strip thinner than this many CSS pixels is only rounding error.
const MIN_PIECE_SIZE: f64 = 0.01;

/// A DOM node that displays a secret. `node` is its number in the DOM file, as in a [`LayoutBox`].
#[derive(Clone, Copy, Debug)]
pub(crate) enum Spot {
    /// A form control, such as an `<input>` or a `<select>`, whose value has no text box of its own.
    Control { node: usize },
    /// A text node. `before` and `after` count the characters before its first secret and after its last, ignoring
    /// white space.
    Text { node: usize, before: usize, after: usize },
    /// The text in an element's pseudo-elements, such as `::before`.
    Generated { node: usize },
}

/// An opaque box, such as a dialog, that hides everything under it. A secret behind it needs no painting over.
struct Cover {
    index: usize,
    /// The area that the box surely fills.
    area: Rect,
}

impl Layout {
    /// Returns the visible areas of the spots, in CSS pixels from the viewport's corner.
    pub(crate) fn areas_of(&self, spots: &[Spot]) -> Vec<Rect> {
        if spots.is_empty() {
            return Vec::new();
        }
        let mut by_node = HashMap::<_, Vec<_>>::new();
        for spot @ (Spot::Control { node } | Spot::Text { node, .. } | Spot::Generated { node }) in spots {
            by_node.entry(*node).or_default().push(*spot);
        }
        let covers = self.opaque_covers();
        let mut areas = Vec::new();
        for (index, layout_box) in self.boxes.iter().enumerate() {
            for spot in by_node.get(&layout_box.node).into_iter().flatten() {
                let drawn = self.drawn_area(index, *spot);
                let Some(unclipped) = drawn.and_then(|area| self.unclipped_part(index, area)) else {
                    continue;
                };
                let mut pieces = vec![unclipped];
                for cover in covers.iter().filter(|cover| self.lies_over(cover.index, index)) {
                    pieces = subtract(&pieces, cover.area);
                }
                areas.extend(pieces);
            }
        }
        let corner = Rect {
            x: -self.viewport.x,
            y: -self.viewport.y,
            ..self.viewport
        };
        areas.into_iter().map(|area| area.moved_by(corner)).collect()
    }

    /// Returns where the box at `index` draws the spot's secret, if it draws it at all.
    fn drawn_area(&self, index: usize, spot: Spot) -> Option<Rect> {
        let drawn = &self.boxes[index];
        if drawn.rect.is_empty() || self.hider(index).is_some() {
            return None;
        }
        match (spot, &drawn.part) {
            // The border is not painted over, since it shows focus and validation errors.
            (Spot::Control { .. }, Part::Element) => {
                let border = self.lengths(index, "border-width").reduce(f64::min).unwrap_or_default();
                Some(grown(drawn.rect, if self.is_upright(index) { -border } else { 0.0 }))
            }
            (Spot::Text { before, after, .. }, Part::Text) => {
                Some(grown(lines_between(drawn, before, after), OVERHANG))
            }
            (Spot::Generated { .. }, Part::Pseudo(_)) if !drawn.content.is_empty() => Some(grown(drawn.rect, OVERHANG)),
            _ => None,
        }
    }

    /// Cuts `area` down to the part that the box's ancestors do not clip. An absolute or fixed box may escape its
    /// ancestors' clipping, so the search stops there.
    fn unclipped_part(&self, index: usize, mut area: Rect) -> Option<Rect> {
        for outer in self
            .lineage(index)
            .filter(|outer| self.boxes[*outer].part != Part::Text)
        {
            if outer != index && self.clips(outer) {
                area = area.overlap(self.boxes[outer].rect)?;
            }
            if matches!(self.style(outer, "position"), "absolute" | "fixed") {
                break;
            }
        }
        Some(area)
    }

    /// Whether the box surely cuts off whatever overflows it.
    fn clips(&self, index: usize) -> bool {
        // The `overflow` of `html` and `body` applies to the viewport, and not to their own boxes.
        let is_page = self.lineage(index).nth(2).is_none();
        let overflow = self.style(index, "overflow");
        let hides_overflow = !overflow.is_empty() && !overflow.contains("visible");
        // The property has no effect on an inline box or on a table's row.
        let display = self.style(index, "display");
        let ignores_overflow = display == "inline" || display.contains("row");
        hides_overflow && !is_page && !ignores_overflow
    }

    /// Returns the topmost covers.
    fn opaque_covers(&self) -> Vec<Cover> {
        let mut covers = Vec::new();
        for index in 0..self.boxes.len() {
            if self.is_cover(index)
                && let Some(area) = self.filled_area(index)
            {
                covers.push(Cover { index, area });
            }
        }
        covers.sort_by_key(|cover| std::cmp::Reverse(self.boxes[cover.index].paint_order));
        covers.truncate(MAX_COVERS);
        covers
    }

    fn is_cover(&self, index: usize) -> bool {
        let is_out_of_flow = |outer| matches!(self.style(outer, "position"), "absolute" | "fixed");
        self.has_opaque_background(index)
            && self.lineage(index).any(is_out_of_flow)
            && self.lineage(index).all(|outer| self.is_painted_plainly(outer))
            && self.is_rectangular(index)
    }

    fn has_opaque_background(&self, index: usize) -> bool {
        self.boxes[index].part == Part::Element
            && Colour::parse(self.style(index, "background-color")).is_some_and(|colour| colour.alpha >= 1.0)
            && self.style(index, "visibility") == "visible"
    }

    /// Whether the box has no opacity, clip path or filter that could let content show through, and no negative
    /// `z-index`.
    fn is_painted_plainly(&self, index: usize) -> bool {
        self.style(index, "opacity") == "1"
            && self.style(index, "clip-path") == "none"
            && self.style(index, "filter") == "none"
            && !self.style(index, "z-index").starts_with('-')
    }

    /// Whether the box fills its bounding rectangle. A rotated box, an ellipse and a wrapped inline box do not.
    fn is_rectangular(&self, index: usize) -> bool {
        self.is_upright(index)
            && !self.style(index, "border-radius").contains('%')
            && self.style(index, "display") != "inline"
    }

    /// Returns the part of a box that is not clipped, less a margin for its rounded corners.
    fn filled_area(&self, index: usize) -> Option<Rect> {
        let mut area = self.boxes[index].rect;
        for outer in self.lineage(index).skip(1).filter(|outer| self.clips(*outer)) {
            area = area.overlap(self.boxes[outer].rect)?;
        }
        let radius = self.lengths(index, "border-radius").fold(0.0, f64::max);
        let inner = grown(area, -radius - OVERHANG);
        (!inner.is_empty()).then_some(inner)
    }

    /// Whether `cover` is painted after the box at `index`, and is not one of its ancestors.
    fn lies_over(&self, cover: usize, index: usize) -> bool {
        self.boxes[cover].paint_order > self.boxes[index].paint_order && self.lineage(index).all(|outer| outer != cover)
    }

    /// Whether neither the box nor an ancestor is rotated or has a `transform` other than a translation.
    fn is_upright(&self, index: usize) -> bool {
        self.lineage(index).all(|outer| {
            let transform = self.style(outer, "transform");
            self.style(outer, "rotate") == "none"
                && (transform == "none" || transform.starts_with("matrix(1, 0, 0, 1,"))
        })
    }

    /// Yields the pixel lengths in a property's value, such as 1 and 2 for `1px 2px`.
    fn lengths(&self, index: usize, property: &str) -> impl Iterator<Item = f64> {
        self.style(index, property)
            .split(' ')
            .filter_map(|length| length.strip_suffix("px")?.parse().ok())
    }
}

/// Returns the rectangle around the lines of `text` that contain secrets, which lie between its first `before`
/// characters and its last `after`.
fn lines_between(text: &LayoutBox, before: usize, after: usize) -> Rect {
    let total = text
        .lines
        .iter()
        .fold(0, |sum: usize, line| sum.saturating_add(line.characters));
    let mut band = Rect::default();
    let mut start = 0_usize;
    for line in &text.lines {
        let end = start.saturating_add(line.characters);
        if end > before && start < total.saturating_sub(after) {
            band = band.union(Rect {
                y: line.top,
                height: line.height,
                ..text.rect
            });
        }
        start = end;
    }
    if band.is_empty() { text.rect } else { band }
}

/// Expands `rect` on every side. A negative `by` shrinks it.
fn grown(rect: Rect, by: f64) -> Rect {
    Rect {
        x: rect.x - by,
        y: rect.y - by,
        width: rect.width + 2.0 * by,
        height: rect.height + 2.0 * by,
    }
}

/// Cuts `hole` out of `pieces`. A piece that it overlaps leaves strips above, below, left and right of it.
fn subtract(pieces: &[Rect], hole: Rect) -> Vec<Rect> {
    let around = |piece: &Rect| {
        let Some(shared) = piece.overlap(hole) else {
            return vec![*piece];
        };
        let right = shared.x + shared.width;
        let bottom = shared.y + shared.height;
        vec![
            Rect {
                height: shared.y - piece.y,
                ..*piece
            },
            Rect {
                y: bottom,
                height: piece.y + piece.height - bottom,
                ..*piece
            },
            Rect {
                x: piece.x,
                width: shared.x - piece.x,
                ..shared
            },
            Rect {
                x: right,
                width: piece.x + piece.width - right,
                ..shared
            },
        ]
    };
    pieces
        .iter()
        .flat_map(around)
        .filter(|piece| piece.width > MIN_PIECE_SIZE && piece.height > MIN_PIECE_SIZE)
        .collect()
}
