//! A snapshot's boxes as a [`Layout`], each tied to its line of the DOM file.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;

use super::snapshot::{Document, Snapshot};
use crate::layout::{Layout, LayoutBox, PROPERTIES, Part, Scroll};
use crate::run::{Rect, sha256};

const TEXT: u8 = 3;
/// A longer value holds an embedded image, and is kept as its hash.
const MAX_VALUE_BYTES: usize = 400;

/// A document that has been written to the DOM file.
pub(super) struct Placed<'a> {
    pub(super) snapshot: &'a Snapshot,
    pub(super) document: &'a Document,
    /// Each node's place in the file, or 0.
    pub(super) places: Vec<usize>,
    /// The place of its `iframe`.
    pub(super) owner: Option<usize>,
}

/// What a canvas, or an image that a script made, shows.
#[derive(Deserialize)]
pub(super) struct Drawing {
    /// From its document's corner.
    x: f64,
    y: f64,
    hash: String,
}

#[derive(Default)]
struct Builder {
    layout: Layout,
    styles: HashMap<Vec<String>, usize>,
    /// The box of each element, by its place in the DOM file.
    elements: HashMap<usize, usize>,
}

/// `documents` has each after the one that holds it. `drawings` are by frame.
pub(super) fn layout(
    documents: &[Placed<'_>],
    mut drawings: HashMap<String, Vec<Drawing>>,
    css_width: Option<u32>,
) -> Layout {
    let Some(main) = documents.first().map(|main| main.document) else { return Layout::default() };
    let view = rect(main.layout.bounds.first(), 1.0);
    // On a dense display the browser answers in the display's pixels.
    let scale = css_width.map_or(1.0, |width| (view.width / f64::from(width.max(1)) * 4.0).round().max(4.0) / 4.0);
    let mut builder = Builder::default();
    builder.layout.viewport = Rect {
        x: main.scroll_offset_x / scale,
        y: main.scroll_offset_y / scale,
        ..rect(main.layout.bounds.first(), scale)
    };
    for placed in documents {
        let drawings = drawings.remove(placed.snapshot.string(placed.document.frame_id)).unwrap_or_default();
        builder.add(placed, drawings, scale);
    }
    builder.layout
}

impl Builder {
    fn add(&mut self, placed: &Placed<'_>, mut drawings: Vec<Drawing>, scale: f64) {
        let Placed { snapshot, document: Document { nodes, layout: columns, .. }, places, owner } = placed;
        let frame = owner.and_then(|owner| self.elements.get(&owner).copied());
        if owner.is_some() && frame.is_none() {
            return;
        }
        let corner = frame.map_or(Rect::default(), |frame| self.corner_of(frame, placed.document, scale));
        let mut entries = vec![Vec::new(); places.len()];
        for (entry, node) in columns.node_index.iter().enumerate() {
            entries.get_mut(*node).into_iter().for_each(|entries| entries.push(entry));
        }
        // For each node, its box or else the nearest around it.
        let (mut nearest, mut styles) = (vec![frame; places.len()], HashMap::new());
        for (node, entries) in entries.iter().enumerate().skip(1) {
            let outer = nodes
                .parent_index
                .get(node)
                .and_then(|outer| usize::try_from(*outer).ok())
                .filter(|outer| *outer < node);
            let (outer, pseudo) = (outer.unwrap_or_default(), nodes.pseudo_type.get(node));
            nearest[node] = nearest[outer];
            let (part, place) = match pseudo {
                Some(name) => (Part::Pseudo(snapshot.string(name).into()), places[outer]),
                None if nodes.node_type.get(node) == Some(&TEXT) => (Part::Text, places[node]),
                None => (Part::Element, places[node]),
            };
            let Some(&entry) = entries.first().filter(|_| place > 0) else { continue };
            let own = rect(columns.bounds.get(entry), scale);
            let (parent, rect) = (nearest[outer], own.moved_by(corner));
            // One line of text can come from many nodes.
            if let Some(last) = self.layout.boxes.last_mut().filter(|last| part == Part::Text && last.node == place) {
                last.rect = last.rect.union(rect);
                continue;
            }
            let values = columns.styles.get(entry).map(Vec::as_slice).unwrap_or_default();
            let style = match parent.filter(|_| part == Part::Text) {
                Some(parent) => self.layout.boxes[parent].style,
                None => *styles.entry(values).or_insert_with(|| self.style(snapshot, values)),
            };
            let name = nodes.node_name.get(node).map_or("", |name| snapshot.string(*name));
            let is_here = |drawing: &Drawing| (drawing.x - own.x).abs() < 1.0 && (drawing.y - own.y).abs() < 1.0;
            let content = match name {
                _ if pseudo.is_some() => {
                    entries.iter().filter_map(|entry| Some(snapshot.string(*columns.text.get(*entry)?))).collect()
                }
                "CANVAS" | "IMG" => {
                    drawings.iter().position(is_here).map(|at| drawings.remove(at).hash).unwrap_or_default()
                }
                _ => String::new(),
            };
            let is_scroller = part == Part::Element
                && !matches!(name, "HTML" | "BODY")
                && self.layout.styles[style].get("overflow").is_some_and(|it| it != "visible");
            let scroll = is_scroller.then(|| scroll(placed.document, entry)).flatten();
            let paint_order = match frame {
                Some(frame) => self.layout.boxes[frame].paint_order,
                None => columns.paint_orders.get(entry).copied().unwrap_or_default(),
            };
            nearest[node] = Some(self.layout.boxes.len());
            self.elements.extend((part == Part::Element).then_some((place, self.layout.boxes.len())));
            self.layout.boxes.push(LayoutBox { node: place, part, parent, rect, style, paint_order, scroll, content });
        }
    }

    /// Where a frame's document begins. Notes how far it is scrolled.
    fn corner_of(&mut self, frame: usize, document: &Document, scale: f64) -> Rect {
        let inset = |property| {
            self.layout.style(frame, property).split("px").next().and_then(|it| it.parse().ok()).unwrap_or(0.0)
        };
        let inset = inset("border-width") + inset("padding");
        let offset = [document.scroll_offset_x, document.scroll_offset_y].map(|offset| offset / scale);
        let frame = &mut self.layout.boxes[frame];
        frame.scroll = (offset != [0.0; 2]).then_some(Scroll { offset, range: offset });
        Rect { x: frame.rect.x + inset - offset[0], y: frame.rect.y + inset - offset[1], ..frame.rect }
    }

    fn style(&mut self, snapshot: &Snapshot, values: &[i64]) -> usize {
        let kept = |value: &str| {
            if value.len() > MAX_VALUE_BYTES { format!("(data {:.8})", sha256(value.as_bytes())) } else { value.into() }
        };
        let values: Vec<_> = values.iter().map(|value| kept(snapshot.string(*value))).collect();
        *self.styles.entry(values).or_insert_with_key(|values| {
            let names = PROPERTIES.iter().map(|property| property.name.to_owned());
            self.layout.styles.push(names.zip(values.clone()).collect::<BTreeMap<_, _>>());
            self.layout.styles.len() - 1
        })
    }
}

fn scroll(document: &Document, entry: usize) -> Option<Scroll> {
    let [whole, shown] =
        [&document.layout.scroll_rects, &document.layout.client_rects].map(|rects| rect(rects.get(entry), 1.0));
    let range = [whole.width - shown.width, whole.height - shown.height].map(|length| length.max(0.0));
    (range != [0.0; 2]).then_some(Scroll { offset: [whole.x, whole.y], range })
}

fn rect(numbers: Option<&Vec<f64>>, scale: f64) -> Rect {
    let [x, y, width, height] =
        [0, 1, 2, 3].map(|at| numbers.and_then(|numbers| numbers.get(at)).map_or(0.0, |it| it / scale));
    Rect { x, y, width, height }
}
