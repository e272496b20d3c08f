//! A page as boxes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::run::Rect;

#[derive(Clone, Debug, Default)]
pub(crate) struct Layout {
    /// How many elements and texts the DOM file has.
    pub(crate) node_count: usize,
    /// In document order, with each frame's after those of the document that holds it.
    pub(crate) boxes: Vec<LayoutBox>,
    /// Each different computed style, by property.
    pub(crate) styles: Vec<BTreeMap<String, String>>,
    /// For each `font-family`, the font that its text was drawn in.
    pub(crate) fonts: BTreeMap<String, String>,
    /// The part of the page that the screenshot shows.
    pub(crate) viewport: Rect,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct LayoutBox {
    /// Its element's or text's place in the DOM file, from 1, not counting end tags.
    pub(crate) node: usize,
    pub(crate) part: Part,
    /// Always an earlier box.
    pub(crate) parent: Option<usize>,
    /// In CSS pixels from the page's corner, as its scrollers and frames now stand.
    pub(crate) rect: Rect,
    pub(crate) style: usize,
    /// Higher is painted later.
    pub(crate) paint_order: i64,
    /// Where it holds more than it shows.
    pub(crate) scroll: Option<Scroll>,
    /// A pseudo-element's text, or a hash of what a canvas or an image made by a script shows.
    pub(crate) content: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Part {
    #[default]
    Element,
    Text,
    /// Such as `before`.
    Pseudo(String),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scroll {
    pub(crate) offset: [f64; 2],
    /// The greatest offset across and down.
    pub(crate) range: [f64; 2],
}

impl Layout {
    /// Empty if it was not recorded.
    pub(crate) fn style(&self, index: usize, property: &str) -> &str {
        self.styles.get(self.boxes[index].style).and_then(|style| style.get(property)).map_or("", String::as_str)
    }

    /// The box and then those around it.
    pub(crate) fn lineage(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |&index| self.boxes[index].parent)
    }

    /// The outermost box that makes this one invisible or transparent.
    pub(crate) fn hider(&self, index: usize) -> Option<usize> {
        let invisible =
            self.lineage(index).take_while(|&at| matches!(self.style(at, "visibility"), "hidden" | "collapse"));
        invisible.last().or_else(|| self.lineage(index).filter(|&at| self.style(at, "opacity") == "0").last())
    }

    pub(crate) fn in_viewport(&self, index: usize) -> Rect {
        let rect = self.boxes[index].rect;
        Rect { x: rect.x - self.viewport.x, y: rect.y - self.viewport.y, ..rect }
    }

    /// Every text that came from the page.
    pub(crate) fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let values = self.styles.iter_mut().flat_map(BTreeMap::values_mut);
        values.chain(self.boxes.iter_mut().map(|it| &mut it.content)).filter(|text| !text.is_empty())
    }
}
