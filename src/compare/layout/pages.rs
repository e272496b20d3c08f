//! `Pages`: the old and the new layout of a page, with their boxes paired according to their DOM nodes.
//!
//! A *side* is [`OLD`] or [`NEW`], and indexes each array of two. A box is identified by its index in its side's
//! layout. A "new box" is any box of the new side.

use std::collections::HashSet;

use anyhow::Result;

use crate::compare::align::Pair;
use crate::compare::edits::Pairing;
use crate::compare::layout_change::{Direction, LayoutChange, LayoutEffect, OffScreen, ScreenPosition};
use crate::compare::noise::Value;
use crate::compare::paths::{BoxName, ElementPath};
use crate::compare::sheets::Subject;
use crate::compare::sides::{NEW, OLD};
use crate::compare::tree::Tree;
use crate::compare::unshown::Unshown;
use crate::compare::{details, quoting, wrappers};
use crate::model::layout::{Layout, Part};
use crate::model::page::NodeBoxes;
use crate::model::run::{MARKER, Rect};

/// `ACROSS` (x) and `DOWN` (y) index an offset or a size.
pub(super) const ACROSS: usize = 0;
pub(super) const DOWN: usize = 1;

/// The most selector segments in a box's name. It must fit on one line with the change and the element's text.
const NAMED_DEPTH: usize = 2;
/// Layouts are stored in 64ths of a pixel, so a difference up to this size is a rounding error.
const ROUNDING: f64 = 0.04;

pub(super) struct Pages {
    pub(super) trees: [Tree; 2],
    pub(super) layouts: [Layout; 2],
    /// For each box, its counterpart on the other side.
    pub(super) partners: [Vec<Option<usize>>; 2],
    /// For each box, its node, unless that is ignored.
    pub(super) nodes: [Vec<Option<usize>>; 2],
    /// For each node, its box.
    pub(super) boxes: [Vec<Option<usize>>; 2],
    /// For each node, its counterpart on the other side.
    pub(super) paired_nodes: [Vec<Option<usize>>; 2],
    /// For each new box, the boxes directly in it.
    pub(super) children: Vec<Vec<usize>>,
}

/// How a box differs from its old counterpart, in CSS pixels across and down.
#[derive(Clone, Copy, Default)]
pub(super) struct Shift {
    /// How far it moved on the page.
    pub(super) on_page: [f64; 2],
    /// How far it moved within its parent's content. This is 0 along an axis on which it kept its position on the page.
    pub(super) in_parent: [f64; 2],
    /// How much its width and height increased.
    pub(super) growth: [f64; 2],
}

/// The links between the boxes and the nodes of one side.
///
/// A layout numbers the nodes of the whole file, and the tree lacks those that are ignored. Nodes here are the tree's.
struct Links<'a> {
    tree: &'a Tree,
    /// The boxes by their nodes' numbers in the file.
    boxes: NodeBoxes<'a>,
    node_of_box: Vec<Option<usize>>,
}

pub(super) fn other(side: usize) -> usize {
    1 - side
}

impl Pages {
    pub(super) fn new(Pairing { trees, pairs }: Pairing, layouts: [Layout; 2]) -> Result<Self> {
        let links = [
            Links::of(&trees[OLD], &layouts[OLD])?,
            Links::of(&trees[NEW], &layouts[NEW])?,
        ];
        let mut paired_nodes = trees.each_ref().map(|tree| vec![None; tree.nodes.len()]);
        for [old, new] in pairs.into_iter().filter_map(Pair::matched) {
            paired_nodes[OLD][old] = Some(new);
            paired_nodes[NEW][new] = Some(old);
        }
        let partners = [OLD, NEW].map(|side| {
            let partner = |index: usize| {
                let twin = paired_nodes[side][links[side].node_of_box[index]?]?;
                links[other(side)].box_of(twin, &layouts[side].boxes[index].part)
            };
            (0..layouts[side].boxes.len()).map(partner).collect()
        });
        let mut children = vec![Vec::new(); layouts[NEW].boxes.len()];
        for (index, child) in layouts[NEW].boxes.iter().enumerate() {
            if let Some(parent) = child.parent {
                children[parent].push(index);
            }
        }
        let boxes = links.each_ref().map(Links::box_of_each_node);
        let nodes = links.map(|links| links.node_of_box);
        Ok(Self {
            nodes,
            boxes,
            trees,
            layouts,
            partners,
            paired_nodes,
            children,
        })
    }

    /// Each old box with its new counterpart, in the new side's order.
    pub(super) fn pairs(&self) -> impl DoubleEndedIterator<Item = [usize; 2]> {
        self.partners[NEW]
            .iter()
            .enumerate()
            .filter_map(|(new, old)| Some([(*old)?, new]))
    }

    /// The pairs of nodes that show a redacted value, as a text or in a field.
    pub(super) fn nodes_with_secrets(&self) -> Vec<Pair> {
        let mut pairs = Vec::new();
        for (new, node) in self.trees[NEW].nodes.iter().enumerate() {
            let mut shown = ["", "value", "placeholder"]
                .into_iter()
                .filter_map(|field| node.line.text_of(field));
            if let Some(old) = self.paired_nodes[NEW][new]
                && shown.any(|text| text.contains(MARKER))
            {
                pairs.push(Pair::both(old, new));
            }
        }
        pairs
    }

    /// Whether one of these wrappers shows by itself, or by a pseudo-element.
    pub(super) fn draws_any(&self, wrappers: &[Pair]) -> bool {
        [OLD, NEW].into_iter().any(|side| {
            let nodes = HashSet::<_>::from_iter(wrappers.iter().filter_map(|pair| [pair.old, pair.new][side]));
            let layout = &self.layouts[side];
            let is_of_a_wrapper = |&index: &usize| self.nodes[side][index].is_some_and(|node| nodes.contains(&node));
            let mut own_boxes = (0..layout.boxes.len()).filter(is_of_a_wrapper);
            own_boxes.any(|index| layout.boxes[index].part != Part::Element || wrappers::is_drawn(layout, index))
        })
    }

    pub(super) fn shift(&self, new: usize) -> Shift {
        let Some(old) = self.partners[NEW][new] else {
            return Shift::default();
        };
        let change_in = |measure: fn(&Layout, usize) -> [f64; 2]| {
            let was = measure(&self.layouts[OLD], old);
            let now = measure(&self.layouts[NEW], new);
            let changes = [now[ACROSS] - was[ACROSS], now[DOWN] - was[DOWN]];
            changes.map(|change| if change.abs() > ROUNDING { change } else { 0.0 })
        };
        let on_page = change_in(corner);
        let in_parent = change_in(corner_in_parent);
        Shift {
            on_page,
            in_parent: [ACROSS, DOWN].map(|axis| if on_page[axis] == 0.0 { 0.0 } else { in_parent[axis] }),
            growth: change_in(size),
        }
    }

    /// Returns the new box that corresponds to this box, or else to its nearest ancestor that has a counterpart.
    pub(super) fn nearest_new(&self, side: usize, index: usize) -> Option<usize> {
        if side == NEW {
            return Some(index);
        }
        self.layouts[OLD]
            .lineage(index)
            .find_map(|outer| self.partners[OLD][outer])
    }

    /// The box of a new element, or of the element around a new text.
    pub(super) fn element_around(&self, node: usize) -> Option<usize> {
        let layout = &self.layouts[NEW];
        layout
            .lineage(self.boxes[NEW][node]?)
            .find(|&index| layout.boxes[index].part == Part::Element)
    }

    pub(super) fn name(&self, side: usize, index: usize) -> BoxName {
        let path = self.nodes[side][index].map(|node| self.trees[side].element_path(node));
        BoxName {
            element: path.map(|path| path.innermost(NAMED_DEPTH)),
            pseudo: self.pseudo(side, index).map(String::from),
        }
    }

    /// The path of a box's element without its positions, which the rows of a list share.
    pub(super) fn kind_of_element(&self, side: usize, index: usize) -> Option<ElementPath> {
        let node = self.nodes[side][index]?;
        Some(self.trees[side].element_path(node).without_positions())
    }

    /// Returns the element to match selectors against for this box, or `None` if the element is ignored.
    pub(super) fn subject(&self, side: usize, index: usize) -> Option<Subject<'_>> {
        Some(Subject {
            tree: &self.trees[side],
            node: self.nodes[side][index]?,
            pseudo: self.pseudo(side, index).unwrap_or_default(),
        })
    }

    pub(super) fn subjects(&self, [old, new]: [usize; 2]) -> Option<[Subject<'_>; 2]> {
        Some([self.subject(OLD, old)?, self.subject(NEW, new)?])
    }

    /// Builds a change that affects only this box, and has no style source.
    pub(super) fn change(&self, side: usize, index: usize, effect: LayoutEffect) -> LayoutChange {
        let words = self.nodes[side][index].map(|node| quoting::first_words(&self.trees[side], node));
        LayoutChange {
            name: self.name(side, index),
            words: words.unwrap_or_default(),
            effect,
            source: None,
            others: Vec::new(),
            other_rects: Vec::new(),
            repeats_earlier: false,
            moved: 0,
            position: self.position(side, index),
            unshown: if side == NEW {
                self.growth(index)
            } else {
                Unshown::default()
            },
        }
    }

    /// Records a new box's change of size for the finding's key. The size is not shown, because the reported change is
    /// assumed to explain it.
    pub(super) fn growth(&self, index: usize) -> Unshown {
        let shift = self.shift(index);
        if !shift.is_resized() || !self.has_steady_size(index) {
            return Unshown::default();
        }
        let [width, height] = whole_pixels(shift.growth);
        details::growth(width, height)
    }

    /// Digests the size and computed styles of a node that only the new side has.
    pub(super) fn appearance(&self, node: usize) -> Unshown {
        let layout = &self.layouts[NEW];
        let boxes = Vec::from_iter(self.trees[NEW].subtree(node).filter_map(|inner| self.boxes[NEW][inner]));
        let outermost = boxes.first().filter(|&&index| self.has_steady_size(index));
        let styles = Vec::from_iter(boxes.iter().map(|&index| &layout.styles[layout.boxes[index].style]));
        details::appearance(outermost.map(|&index| whole_pixels(size(layout, index))), &styles)
    }

    pub(super) fn is_on_screen(&self, side: usize, index: usize) -> bool {
        self.position(side, index).off_screen.is_none()
    }

    pub(super) fn position(&self, side: usize, index: usize) -> ScreenPosition {
        let layout = &self.layouts[side];
        let rect = layout.in_viewport(index);
        let is_scrolled_out_of = |&outer: &usize| {
            layout.boxes[outer].scroll.is_some()
                && !rect.is_empty()
                && layout.in_viewport(outer).overlap(rect).is_none()
        };
        let off_screen = match layout.lineage(index).skip(1).find(is_scrolled_out_of) {
            Some(scroller) => Some(OffScreen::InScroller(self.name(side, scroller))),
            None => beyond_screen(rect, layout.viewport),
        };
        ScreenPosition { rect, off_screen }
    }

    fn pseudo(&self, side: usize, index: usize) -> Option<&str> {
        match &self.layouts[side].boxes[index].part {
            Part::Pseudo(name) => Some(name),
            Part::Element | Part::Text => None,
        }
    }

    /// Whether the text in a new box is free of noise, which could change its size.
    fn has_steady_size(&self, index: usize) -> bool {
        let tree = &self.trees[NEW];
        let is_free_of_noise = |node: usize| tree.nodes[node].line.field("").is_none_or(Value::is_free_of_noise);
        self.nodes[NEW][index].is_some_and(|node| tree.subtree(node).all(is_free_of_noise))
    }
}

impl Shift {
    pub(super) fn is_resized(self) -> bool {
        self.growth != [0.0; 2]
    }

    pub(super) fn has_moved_on_page(self) -> bool {
        self.on_page != [0.0; 2]
    }

    /// Whether the box was resized or moved within its parent, rather than only moving with it.
    pub(super) fn is_own(self) -> bool {
        self.is_resized() || self.in_parent != [0.0; 2]
    }

    pub(super) fn is_any(self) -> bool {
        self.is_resized() || self.has_moved_on_page()
    }
}

impl<'a> Links<'a> {
    fn of(tree: &'a Tree, layout: &'a Layout) -> Result<Self> {
        tree.whole_file.check_layout(layout)?;
        let mut by_file_place = vec![None; layout.node_count + 1];
        for node in 0..tree.nodes.len() {
            by_file_place[tree.file_place(node)] = Some(node);
        }
        Ok(Self {
            tree,
            boxes: tree.whole_file.boxes(layout),
            node_of_box: layout.boxes.iter().map(|drawn| by_file_place[drawn.node]).collect(),
        })
    }

    fn box_of(&self, node: usize, part: &Part) -> Option<usize> {
        self.boxes.of_part(self.tree.file_place(node), part)
    }

    fn box_of_each_node(&self) -> Vec<Option<usize>> {
        let own_box = |node| self.boxes.own(self.tree.file_place(node)).next();
        (0..self.tree.nodes.len()).map(own_box).collect()
    }
}

pub(super) fn size(layout: &Layout, index: usize) -> [f64; 2] {
    let rect = layout.boxes[index].rect;
    [rect.width, rect.height]
}

/// Returns a box's top left corner.
fn corner(layout: &Layout, index: usize) -> [f64; 2] {
    let rect = layout.boxes[index].rect;
    [rect.x, rect.y]
}

/// Where a box would be within its parent if that were not scrolled.
fn corner_in_parent(layout: &Layout, index: usize) -> [f64; 2] {
    let own = corner(layout, index);
    let Some(parent) = layout.boxes[index].parent else {
        return own;
    };
    let origin = corner(layout, parent);
    let scrolled = layout.boxes[parent].scroll.unwrap_or_default().offset;
    [ACROSS, DOWN].map(|axis| own[axis] - origin[axis] + scrolled[axis])
}

fn whole_pixels(lengths: [f64; 2]) -> [i64; 2] {
    lengths.map(|length| length.round() as i64)
}

/// Returns how far `rect` lies outside the screen, if it does. `rect` is relative to the screen's top left corner.
fn beyond_screen(rect: Rect, screen: Rect) -> Option<OffScreen> {
    let distances = [
        (Direction::Down, rect.y - screen.height),
        (Direction::Up, -rect.y - rect.height),
        (Direction::Right, rect.x - screen.width),
        (Direction::Left, -rect.x - rect.width),
    ];
    let (edge, distance) = distances.into_iter().find(|(_, distance)| *distance > 0.0)?;
    Some(OffScreen::Beyond { edge, distance })
}
