//! A captured page as a tree of boxes, each with its position and its computed style.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::model::run::Rect;

/// The layout boxes of one captured page. A box is identified by its index in `boxes`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Layout {
    /// How many elements and text nodes the page's DOM file has.
    pub(crate) node_count: usize,
    /// The boxes are in document order. A frame's boxes come after those of the document that contains it.
    pub(crate) boxes: Vec<LayoutBox>,
    /// Each distinct computed style, as a map from property to value. Boxes that look alike share one.
    pub(crate) styles: Vec<BTreeMap<String, String>>,
    /// For each `font-family`, the font that its text was drawn in.
    pub(crate) fonts: BTreeMap<String, String>,
    /// The part of the page that the screenshot shows.
    pub(crate) viewport: Rect,
    /// The screenshot's width in CSS pixels. It is more than the viewport's if a mobile page is zoomed out.
    pub(crate) shown_width: Option<u32>,
    /// It is absent if it was not recorded.
    pub(crate) focus: Option<Focus>,
}

/// Where the keyboard's focus and the selection are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Focus {
    /// The box of the element that has the focus, unless the page itself has it.
    #[serde(rename = "box", skip_serializing_if = "Option::is_none")]
    pub(crate) element: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) selection: Option<SelectedText>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SelectedText {
    /// The box of the innermost element that contains the text.
    #[serde(rename = "box")]
    pub(crate) element: usize,
    /// Where the selection starts and ends in the element's text. It is absent if all of that is selected.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) range: Option<[usize; 2]>,
}

/// The area that an element, a text or a pseudo-element takes up.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct LayoutBox {
    /// The number of the box's element or text in the DOM file. It counts from 1, and end tags do not count.
    pub(crate) node: usize,
    pub(crate) part: Part,
    /// The index of the parent box, which is always lower than this box's index.
    pub(crate) parent: Option<usize>,
    /// The box's rectangle in CSS pixels from the page's top left corner, at the scroll positions of the capture.
    pub(crate) rect: Rect,
    /// An index into [`Layout::styles`].
    pub(crate) style: usize,
    /// A box with a higher number is painted later, and so on top.
    pub(crate) paint_order: i64,
    /// How far the box is scrolled, if it has more content than it shows.
    pub(crate) scroll: Option<Scroll>,
    /// A pseudo-element's text, or a hash of the content of a canvas or a script-generated image.
    pub(crate) content: String,
    /// The lines of a text that wraps. It is empty for any other box.
    pub(crate) lines: Vec<TextLine>,
}

/// One line of a text that wraps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct TextLine {
    /// How many characters the line has, not counting white space.
    pub(crate) characters: usize,
    /// The distance from the top of the page, in CSS pixels.
    pub(crate) top: f64,
    pub(crate) height: f64,
}

/// The kind of thing that a box renders.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Part {
    #[default]
    Element,
    Text,
    /// A pseudo-element, with its name, such as `before`.
    Pseudo(String),
}

/// The scroll position of a box, in CSS pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scroll {
    /// How far the box is scrolled across and down.
    pub(crate) offset: [f64; 2],
    /// The greatest offset across and down.
    pub(crate) range: [f64; 2],
}

impl Layout {
    /// Returns the computed value of a box's property. It is empty if the property was not recorded.
    pub(crate) fn style(&self, index: usize, property: &str) -> &str {
        self.styles
            .get(self.boxes[index].style)
            .and_then(|style| style.get(property))
            .map_or("", String::as_str)
    }

    /// Returns the box and then its ancestors, from the innermost outwards.
    pub(crate) fn lineage(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |&index| self.boxes[index].parent)
    }

    /// If the box is invisible or fully transparent, returns the outermost box that causes that. It may be the box
    /// itself.
    pub(crate) fn hider(&self, index: usize) -> Option<usize> {
        // A box inherits `visibility` and can override it, but it cannot undo an ancestor's `opacity`.
        let is_invisible = |outer: &usize| matches!(self.style(*outer, "visibility"), "hidden" | "collapse");
        if let Some(outermost) = self.lineage(index).take_while(is_invisible).last() {
            return Some(outermost);
        }
        self.lineage(index)
            .filter(|&outer| self.style(outer, "opacity") == "0")
            .last()
    }

    /// Returns a box's area, measured from the viewport's corner.
    pub(crate) fn in_viewport(&self, index: usize) -> Rect {
        let rect = self.boxes[index].rect;
        Rect {
            x: rect.x - self.viewport.x,
            y: rect.y - self.viewport.y,
            ..rect
        }
    }

    /// Returns the width that the screenshot shows, in CSS pixels.
    pub(crate) fn css_width(&self) -> f64 {
        self.shown_width.map_or(self.viewport.width, f64::from)
    }

    /// Returns every text that came from the page, so that secrets in it can be redacted.
    pub(crate) fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let style_values = self.styles.iter_mut().flat_map(BTreeMap::values_mut);
        let contents = self.boxes.iter_mut().map(|layout_box| &mut layout_box.content);
        style_values.chain(contents).filter(|text| !text.is_empty())
    }
}
