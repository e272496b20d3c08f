//! Builds a [`Layout`] from CDP's DOM snapshots, and links each box to its node in the DOM file, which is the capture's
//! HTML. A node's *place* is its number in that file, counted from 1.
//!
//! Three kinds of index occur here. A *node* indexes a snapshot's node columns, and an *entry* indexes its layout
//! columns. A *box* indexes the boxes of the layout that is being built.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;

use super::focus::ReportedFocus;
use super::snapshot::{Document, Snapshot};
use crate::model::layout::{Focus, Layout, LayoutBox, PROPERTIES, Part, Scroll, TextLine};
use crate::model::run::Rect;
use crate::store::run::sha256;

/// The DOM's `nodeType` of a text node.
const TEXT_NODE: u8 = 3;
/// A longer style value is assumed to be an embedded image, and only its hash is stored.
const MAX_VALUE_BYTES: usize = 400;

/// A snapshot's document, with the places that its nodes got in the DOM file.
pub(super) struct Placed<'a> {
    pub(super) snapshot: &'a Snapshot,
    pub(super) document: &'a Document,
    /// Each node's place in the DOM file, or 0 for a node that was left out.
    pub(super) places: Vec<usize>,
    /// The place of the document's `iframe`. The main document has none.
    pub(super) owner: Option<usize>,
}

/// What the observer script in a frame adds to its snapshot.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct FrameDetails {
    drawings: Vec<Drawing>,
    #[serde(flatten)]
    focus: ReportedFocus,
}

/// The pixel hash of a canvas or a `blob:` image, whose content can change without any change to the DOM.
#[derive(Deserialize)]
struct Drawing {
    /// The element's position, measured from the corner of its document.
    x: f64,
    y: f64,
    hash: String,
}

/// Builds the layout of a page. Each document in `documents` must come after the one that contains it.
pub(super) fn layout(
    documents: &[Placed<'_>],
    mut details_by_frame: HashMap<String, FrameDetails>,
    css_width: Option<u32>,
) -> Layout {
    let Some(main) = documents.first().map(|main| main.document) else {
        return Layout::default();
    };
    let scale = css_width.map_or(1.0, |css_width| device_scale(main, css_width));
    let mut builder = Builder::default();
    builder.layout.viewport = Rect {
        x: main.scroll_offset_x / scale,
        y: main.scroll_offset_y / scale,
        ..rect(main.layout.bounds.first(), scale)
    };
    for placed in documents {
        let frame = placed.snapshot.string(placed.document.frame_id);
        let details = details_by_frame.remove(frame).unwrap_or_default();
        builder.add_document(placed, details, scale);
    }

    let mut layout = builder.layout;
    layout.shown_width = css_width;
    layout.focus = Some(builder.focus);
    // A text's lines are only worth storing if it wraps.
    for layout_box in &mut layout.boxes {
        if layout_box.lines.len() == 1 {
            layout_box.lines.clear();
        }
    }
    layout
}

/// The number of snapshot units per CSS pixel, rounded to a quarter and at least 1. On a high-DPI display the snapshot
/// is in device pixels.
fn device_scale(main: &Document, css_width: u32) -> f64 {
    let viewport = rect(main.layout.bounds.first(), 1.0);
    let quarters = (viewport.width / f64::from(css_width.max(1)) * 4.0).round();
    quarters.max(4.0) / 4.0
}

#[derive(Default)]
struct Builder {
    layout: Layout,
    focus: Focus,
    /// The index in `layout.styles` of each distinct list of style values.
    style_by_values: HashMap<Vec<String>, usize>,
    /// The box of each element, by the element's place in the DOM file.
    box_by_place: HashMap<usize, usize>,
}

/// The state of the walk over one document's nodes.
struct Walk<'a> {
    placed: &'a Placed<'a>,
    /// The box of the document's `iframe`. The main document has none.
    iframe_box: Option<usize>,
    /// Where the document's origin is in the main document.
    origin: Rect,
    scale: f64,
    /// The document's drawings that have not been matched with a box yet.
    drawings: Vec<Drawing>,
    focus: ReportedFocus,
    /// Remembers each style by its string indices in the snapshot, which are cheaper to compare than the strings.
    style_by_indices: HashMap<&'a [i64], usize>,
}

/// A node that is in the DOM file and has been laid out.
struct LaidOutNode<'a> {
    index: usize,
    part: Part,
    /// The node's place in the DOM file. A pseudo-element has the place of its element.
    place: usize,
    /// The node's first entry, which has its bounds.
    entry: usize,
    all_entries: &'a [usize],
    /// The box of the nearest ancestor that has one.
    parent_box: Option<usize>,
}

impl Builder {
    fn add_document(&mut self, placed: &Placed<'_>, details: FrameDetails, scale: f64) {
        let iframe_box = placed.owner.and_then(|owner| self.box_by_place.get(&owner).copied());
        let is_in_hidden_iframe = placed.owner.is_some() && iframe_box.is_none();
        if is_in_hidden_iframe {
            return;
        }
        let origin = match iframe_box {
            Some(iframe_box) => self.enter_iframe(iframe_box, placed.document, scale),
            None => Rect::default(),
        };
        let mut walk = Walk {
            placed,
            iframe_box,
            origin,
            scale,
            drawings: details.drawings,
            focus: details.focus,
            style_by_indices: HashMap::new(),
        };

        // For each node, this is its own box, or else that of its nearest ancestor that has one.
        let mut nearest_box = vec![iframe_box; placed.places.len()];
        // Node 0 is the document itself.
        for (index, entries) in placed.entries_by_node().iter().enumerate().skip(1) {
            let parent = placed.parent_of(index);
            nearest_box[index] = nearest_box[parent];
            let part = placed.part_of(index);
            let place = match part {
                Part::Pseudo(_) => placed.places[parent],
                _ => placed.places[index],
            };
            let Some(&entry) = entries.first() else { continue };
            if place == 0 {
                continue;
            }
            let node = LaidOutNode {
                index,
                part,
                place,
                entry,
                all_entries: entries,
                parent_box: nearest_box[parent],
            };
            if !self.merge_into_last_text(&walk, &node) {
                nearest_box[index] = Some(self.add_box(&mut walk, node));
            }
        }
    }

    /// Adjacent text nodes share one place in the DOM file, and so share one box. Returns whether the node was merged
    /// into the previous box.
    fn merge_into_last_text(&mut self, walk: &Walk<'_>, node: &LaidOutNode<'_>) -> bool {
        let Some(last) = self.layout.boxes.last_mut() else {
            return false;
        };
        if node.part != Part::Text || last.node != node.place {
            return false;
        }
        last.rect = last.rect.union(walk.bounds_of(node.entry).moved_by(walk.origin));
        add_to_lines(&mut last.lines, walk.text_fragments(node.entry));
        true
    }

    /// Adds a box for the node, and returns its index.
    fn add_box(&mut self, walk: &mut Walk<'_>, node: LaidOutNode<'_>) -> usize {
        let document = walk.placed.document;
        let style = self.style_of(walk, &node);
        let content = walk.content_of(&node);

        // The scrolling of `html` and `body` is that of the viewport.
        let is_root = matches!(walk.placed.name_of(node.index), "HTML" | "BODY");
        let overflow = self.layout.styles[style].get("overflow");
        let can_scroll = node.part == Part::Element && !is_root && overflow.is_some_and(|value| value != "visible");
        let scroll = if can_scroll {
            scroll_of(document, node.entry)
        } else {
            None
        };

        // Paint orders are only comparable within a document, so a frame's boxes use that of their `iframe`.
        let paint_order = match walk.iframe_box {
            Some(iframe_box) => self.layout.boxes[iframe_box].paint_order,
            None => document
                .layout
                .paint_orders
                .get(node.entry)
                .copied()
                .unwrap_or_default(),
        };
        let mut lines = Vec::new();
        if node.part == Part::Text {
            add_to_lines(&mut lines, walk.text_fragments(node.entry));
        }

        let index = self.layout.boxes.len();
        if node.part == Part::Element {
            self.box_by_place.insert(node.place, index);
            let name = walk.placed.name_of(node.index);
            walk.focus
                .match_box(name, walk.bounds_of(node.entry), index, &mut self.focus);
        }
        self.layout.boxes.push(LayoutBox {
            node: node.place,
            part: node.part,
            parent: node.parent_box,
            rect: walk.bounds_of(node.entry).moved_by(walk.origin),
            style,
            paint_order,
            scroll,
            content,
            lines,
        });
        index
    }

    /// Notes on an `iframe`'s box how far its document is scrolled, and returns where that document's origin is.
    fn enter_iframe(&mut self, iframe_box: usize, document: &Document, scale: f64) -> Rect {
        let border = leading_pixels(self.layout.style(iframe_box, "border-width"));
        let padding = leading_pixels(self.layout.style(iframe_box, "padding"));
        let inset = border + padding;
        let scroll_x = document.scroll_offset_x / scale;
        let scroll_y = document.scroll_offset_y / scale;
        let offset = [scroll_x, scroll_y];
        let iframe = &mut self.layout.boxes[iframe_box];
        iframe.scroll = (offset != [0.0; 2]).then_some(Scroll { offset, range: offset });
        Rect {
            x: iframe.rect.x + inset - scroll_x,
            y: iframe.rect.y + inset - scroll_y,
            ..iframe.rect
        }
    }

    /// The index in `layout.styles` of a node's style. A text has the style of its parent.
    fn style_of(&mut self, walk: &mut Walk<'_>, node: &LaidOutNode<'_>) -> usize {
        if node.part == Part::Text
            && let Some(parent_box) = node.parent_box
        {
            return self.layout.boxes[parent_box].style;
        }
        let Placed { snapshot, document, .. } = walk.placed;
        let indices = document
            .layout
            .styles
            .get(node.entry)
            .map(Vec::as_slice)
            .unwrap_or_default();
        *walk
            .style_by_indices
            .entry(indices)
            .or_insert_with(|| self.intern_style(snapshot, indices))
    }

    /// Adds a style to the layout unless it is there already. `indices` has an index into the snapshot's strings for
    /// each of [`PROPERTIES`].
    fn intern_style(&mut self, snapshot: &Snapshot, indices: &[i64]) -> usize {
        let values: Vec<_> = indices
            .iter()
            .map(|index| stored_value(snapshot.string(*index)))
            .collect();
        *self.style_by_values.entry(values).or_insert_with_key(|values| {
            let names = PROPERTIES.iter().map(|property| property.name.to_owned());
            let style: BTreeMap<_, _> = names.zip(values.clone()).collect();
            self.layout.styles.push(style);
            self.layout.styles.len() - 1
        })
    }
}

impl Walk<'_> {
    /// An entry's box in CSS pixels, measured from the corner of its own document.
    fn bounds_of(&self, entry: usize) -> Rect {
        rect(self.placed.document.layout.bounds.get(entry), self.scale)
    }

    /// What a node shows that the DOM file does not: a pseudo-element's text, or the hash of a drawing.
    fn content_of(&mut self, node: &LaidOutNode<'_>) -> String {
        if matches!(node.part, Part::Pseudo(_)) {
            return node
                .all_entries
                .iter()
                .map(|entry| self.placed.text_of(*entry))
                .collect();
        }
        if !matches!(self.placed.name_of(node.index), "CANVAS" | "IMG") {
            return String::new();
        }
        // The in-page script that hashes drawings has no access to CDP's node ids, so a drawing is matched with its
        // element by position.
        let bounds = self.bounds_of(node.entry);
        let is_here = |drawing: &Drawing| (drawing.x - bounds.x).abs() < 1.0 && (drawing.y - bounds.y).abs() < 1.0;
        match self.drawings.iter().position(is_here) {
            Some(position) => self.drawings.remove(position).hash,
            None => String::new(),
        }
    }

    /// The fragments into which the browser has broken an entry's text. One line can have several.
    fn text_fragments(&self, entry: usize) -> Vec<TextLine> {
        let text_boxes = &self.placed.document.text_boxes;
        // The fragments' offsets are in UTF-16 code units.
        let code_units: Vec<u16> = self.placed.text_of(entry).encode_utf16().collect();
        let first = text_boxes.layout_index.partition_point(|owner| *owner < entry);
        let end = text_boxes.layout_index.partition_point(|owner| *owner <= entry);

        let mut fragments = Vec::new();
        for index in first..end {
            let Some(&start) = text_boxes.start.get(index) else {
                continue;
            };
            let Some(&length) = text_boxes.length.get(index) else {
                continue;
            };
            let shown = char::decode_utf16(code_units.iter().skip(start).take(length).copied()).flatten();
            let characters = shown.filter(|character| !character.is_whitespace()).count();
            if characters > 0 {
                let area = rect(text_boxes.bounds.get(index), self.scale).moved_by(self.origin);
                fragments.push(TextLine {
                    characters,
                    top: area.y,
                    height: area.height,
                });
            }
        }
        fragments
    }
}

impl Placed<'_> {
    /// The entries of each node. A node that is not rendered has none.
    fn entries_by_node(&self) -> Vec<Vec<usize>> {
        let mut entries_by_node = vec![Vec::new(); self.places.len()];
        for (entry, node) in self.document.layout.node_index.iter().enumerate() {
            if let Some(entries) = entries_by_node.get_mut(*node) {
                entries.push(entry);
            }
        }
        entries_by_node
    }

    /// A node's parent, which comes before it. Falls back to the document node if the snapshot's index is invalid.
    fn parent_of(&self, node: usize) -> usize {
        let parent = self.document.nodes.parent_index.get(node);
        match parent.and_then(|parent| usize::try_from(*parent).ok()) {
            Some(parent) if parent < node => parent,
            _ => 0,
        }
    }

    fn part_of(&self, node: usize) -> Part {
        let nodes = &self.document.nodes;
        if let Some(name) = nodes.pseudo_type.get(node) {
            Part::Pseudo(self.snapshot.string(name).into())
        } else if nodes.node_type.get(node) == Some(&TEXT_NODE) {
            Part::Text
        } else {
            Part::Element
        }
    }

    fn name_of(&self, node: usize) -> &str {
        let name = self.document.nodes.node_name.get(node);
        name.map_or("", |name| self.snapshot.string(*name))
    }

    fn text_of(&self, entry: usize) -> &str {
        let text = self.document.layout.text.get(entry);
        text.map_or("", |text| self.snapshot.string(*text))
    }
}

/// Appends fragments to a text's lines, joining those that are on the same line.
fn add_to_lines(lines: &mut Vec<TextLine>, fragments: Vec<TextLine>) {
    for fragment in fragments {
        match lines.last_mut() {
            Some(line) if line.top == fragment.top && line.height == fragment.height => {
                line.characters += fragment.characters;
            }
            _ => lines.push(fragment),
        }
    }
}

/// An entry's scroll offset and scroll range, or `None` if its content fits.
fn scroll_of(document: &Document, entry: usize) -> Option<Scroll> {
    let content = rect(document.layout.scroll_rects.get(entry), 1.0);
    let visible = rect(document.layout.client_rects.get(entry), 1.0);
    let range = [
        (content.width - visible.width).max(0.0),
        (content.height - visible.height).max(0.0),
    ];
    (range != [0.0; 2]).then_some(Scroll {
        offset: [content.x, content.y],
        range,
    })
}

/// Returns a style value unchanged, or a short hash of it if it is too long.
fn stored_value(value: &str) -> String {
    if value.len() > MAX_VALUE_BYTES {
        format!("(data {:.8})", sha256(value.as_bytes()))
    } else {
        value.into()
    }
}

/// The first length in a CSS value such as `2px 4px`, or 0 if it has none.
fn leading_pixels(value: &str) -> f64 {
    let number = value.split("px").next().unwrap_or_default();
    number.parse().unwrap_or(0.0)
}

/// Reads a snapshot's `[x, y, width, height]`, and divides it by `scale`. A missing number is 0.
fn rect(numbers: Option<&Vec<f64>>, scale: f64) -> Rect {
    let numbers = numbers.map(Vec::as_slice).unwrap_or_default();
    let scaled = |index: usize| numbers.get(index).map_or(0.0, |number| number / scale);
    Rect {
        x: scaled(0),
        y: scaled(1),
        width: scaled(2),
        height: scaled(3),
    }
}
