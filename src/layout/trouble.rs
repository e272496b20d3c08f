//! Why a person could not see, read or reach a box.

use super::colour::Colour;
use super::page::{Layout, Part};
use crate::run::Rect;

/// Below this, text is hard to make out for anyone.
const MIN_CONTRAST: f64 = 1.6;
/// Glyphs and borders overhang their boxes by about this much.
const OVERHANG: f64 = 3.0;
/// Of the positioned boxes, only this many of the topmost are tried as covers.
const MAX_COVERS: usize = 500;

/// The gravest first. Those with a box name the one at fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Trouble {
    Hidden(usize),
    Covered(usize),
    Unscrollable(usize),
    Clipped(usize),
    Unreadable,
}

pub(crate) struct Troubles<'a> {
    layout: &'a Layout,
    covers: Vec<usize>,
}

impl<'a> Troubles<'a> {
    pub(crate) fn of(layout: &'a Layout) -> Self {
        let can_cover = |&index: &usize| {
            layout.boxes[index].part != Part::Text
                && layout.style(index, "position") != "static"
                && layout.style(index, "visibility") == "visible"
                // Its layer comes after its parent's in the paint order, though it lies under that layer's content.
                && !layout.style(index, "z-index").starts_with('-')
                && (layout.style(index, "pointer-events") != "none"
                    || Colour::parse(layout.style(index, "background-color")).is_some_and(|it| it.alpha == 1.0))
        };
        let mut covers: Vec<_> = (0..layout.boxes.len()).filter(can_cover).collect();
        covers.sort_by_key(|&index| std::cmp::Reverse((layout.boxes[index].paint_order, index)));
        covers.truncate(MAX_COVERS);
        Self { layout, covers }
    }

    /// `is_field` says that it draws words which have no box of their own, as an `<input>` does.
    pub(crate) fn with(&self, index: usize, is_field: bool) -> Option<Trouble> {
        let hidden = self.layout.hider(index).map(Trouble::Hidden);
        let kept_from_view =
            hidden.or_else(|| self.clipping(index)).or_else(|| self.cover(index).map(Trouble::Covered));
        let it = &self.layout.boxes[index];
        let writer = if it.part == Part::Text { it.parent } else { is_field.then_some(index) };
        kept_from_view.or_else(|| self.is_unreadable(writer?).then_some(Trouble::Unreadable))
    }

    /// Whether its middle is before the page's start or beside the viewport, or is fixed outside it.
    pub(crate) fn is_off_screen(&self, index: usize) -> bool {
        let (Self { layout, .. }, (x, y)) = (self, self.layout.boxes[index].rect.centre());
        let is_fixed = layout.lineage(index).any(|outer| layout.style(outer, "position") == "fixed");
        if is_fixed { !layout.viewport.holds(x, y) } else { x < 0.0 || y < 0.0 || x > layout.viewport.width }
    }

    /// A scroller brings what it holds into view, so from there on only the scroller itself counts.
    fn clipping(&self, index: usize) -> Option<Trouble> {
        let (Self { layout, .. }, mut rect) = (self, self.layout.boxes[index].rect);
        for outer in self.containers(index) {
            let (overflow, frame) = (layout.style(outer, "overflow"), layout.boxes[outer].rect);
            let [across, down] =
                [overflow.split(' ').next(), overflow.split(' ').next_back()].map(Option::unwrap_or_default);
            let is_page = layout.lineage(outer).nth(2).is_none();
            let frame = if is_page { Rect { x: 0.0, y: 0.0, ..layout.viewport } } else { frame };
            let sticks_out = |start: f64, length: f64, from: f64, room: f64| {
                start < from - OVERHANG || start + length > from + room + OVERHANG
            };
            let cuts = |overflow| matches!(overflow, "hidden" | "clip");
            if cuts(down) && sticks_out(rect.y, rect.height, frame.y, frame.height) {
                let is_beyond = rect.y >= frame.y + frame.height && frame.height > 0.0;
                return Some(if is_beyond { Trouble::Unscrollable(outer) } else { Trouble::Clipped(outer) });
            }
            if cuts(across) && sticks_out(rect.x, rect.width, frame.x, frame.width) {
                return Some(Trouble::Clipped(outer));
            }
            if !is_page && [across, down].iter().any(|overflow| matches!(*overflow, "auto" | "scroll")) {
                rect = frame;
            }
        }
        None
    }

    /// The boxes around one whose `overflow` applies to it.
    fn containers(&self, index: usize) -> impl Iterator<Item = usize> {
        let position = move |at: usize| {
            if self.layout.boxes[at].part == Part::Text { "static" } else { self.layout.style(at, "position") }
        };
        std::iter::successors(Some(index), move |&inner| match position(inner) {
            "fixed" => None,
            "absolute" => self.layout.lineage(inner).skip(1).find(|&outer| position(outer) != "static"),
            _ => self.layout.boxes[inner].parent,
        })
        .skip(1)
    }

    fn cover(&self, index: usize) -> Option<usize> {
        let (Self { layout, covers }, covered) = (self, &self.layout.boxes[index]);
        let (x, y) = covered.rect.centre();
        let shows_there = |at: usize| {
            self.containers(at)
                .all(|outer| layout.style(outer, "overflow") == "visible" || layout.boxes[outer].rect.holds(x, y))
        };
        // A control's own ripple or focus ring is no cover.
        let is_apart = |cover: usize| {
            !layout.lineage(index).any(|outer| outer == cover)
                && !layout
                    .lineage(cover)
                    .any(|outer| outer == index || covered.part == Part::Text && Some(outer) == covered.parent)
        };
        let above = covers.iter().copied().take_while(|&cover| layout.boxes[cover].paint_order > covered.paint_order);
        above
            .filter(|&cover| layout.boxes[cover].rect.holds(x, y))
            .find(|&cover| is_apart(cover) && shows_there(cover) && shows_there(index))
    }

    /// Of an element's text. Not where an image, or a colour that cannot be read, lies behind it.
    fn is_unreadable(&self, index: usize) -> bool {
        let Self { layout, .. } = self;
        let contrast = || {
            let mut grounds = Vec::new();
            for outer in layout.lineage(index) {
                grounds.push(
                    Colour::parse(layout.style(outer, "background-color"))
                        .filter(|_| layout.style(outer, "background-image") == "none")?,
                );
                if grounds.last()?.alpha == 1.0 {
                    break;
                }
            }
            let ground = grounds.iter().rfold(Colour::WHITE, |below, colour| colour.over(below));
            Some(Colour::parse(layout.style(index, "color"))?.contrast(ground))
        };
        contrast().is_some_and(|contrast| contrast < MIN_CONTRAST)
    }
}
