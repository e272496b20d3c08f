//! Two layouts with their boxes paired, as their DOM nodes are.

use std::collections::HashMap;

use anyhow::{Result, ensure};

use crate::diff::align::hash;
use crate::diff::comparison::{LayoutChange, LayoutKind, Whereabouts};
use crate::diff::edits::Pairing;
use crate::diff::noise::Value;
use crate::diff::sheets::Subject;
use crate::diff::tree::Tree;
use crate::layout::{Layout, Part};
use crate::run::Rect;

pub(super) const OLD: usize = 0;
pub(super) const NEW: usize = 1;
/// A change is told on one line, with the element's words, so its selector is kept short.
const NAMED_DEPTH: usize = 2;
/// Layouts are kept in 64ths of a pixel.
const ROUNDING: f64 = 0.04;

/// Each array has the old side's and then the new side's.
pub(super) struct Pages {
    pub(super) trees: [Tree; 2],
    pub(super) layouts: [Layout; 2],
    /// For each box, the other side's.
    pub(super) partners: [Vec<Option<usize>>; 2],
    /// For each box, its node, unless that is ignored.
    pub(super) nodes: [Vec<Option<usize>>; 2],
    /// For each node, its box.
    pub(super) boxes: [Vec<Option<usize>>; 2],
    /// For each node, the other side's.
    pub(super) paired_nodes: [Vec<Option<usize>>; 2],
    /// For each new box, those directly in it.
    pub(super) children: Vec<Vec<usize>>,
}

/// How a box differs from its old self.
#[derive(Clone, Copy, Default)]
pub(super) struct Shift {
    pub(super) on_page: [f64; 2],
    /// Against its parent's content. None if the box has kept its place on the page.
    pub(super) in_parent: [f64; 2],
    pub(super) growth: [f64; 2],
}

impl Pages {
    pub(super) fn new(Pairing { trees, pairs }: Pairing, layouts: [Layout; 2]) -> Result<Self> {
        let (mut nodes, mut boxes, mut by_part) = ([vec![], vec![]], [vec![], vec![]], HashMap::new());
        for (side, (tree, layout)) in trees.iter().zip(&layouts).enumerate() {
            let ignored: usize = tree.ignored.iter().map(|it| it.file_places.len()).sum();
            ensure!(tree.nodes.len() - 1 + ignored == layout.node_count, "a layout is not that of its DOM file");
            let mut in_file = vec![None; layout.node_count + 1];
            (0..tree.nodes.len()).for_each(|node| in_file[tree.file_place(node)] = Some(node));
            nodes[side] = layout.boxes.iter().map(|it| in_file[it.node]).collect();
            boxes[side] = vec![None; tree.nodes.len()];
            for (index, node) in nodes[side].iter().enumerate().filter_map(|(index, node)| Some((index, (*node)?))) {
                match &layout.boxes[index].part {
                    Part::Pseudo(name) => drop(by_part.insert((side, node, name), index)),
                    _ => boxes[side][node] = Some(index),
                }
            }
        }
        let mut paired_nodes = trees.each_ref().map(|tree| vec![None; tree.nodes.len()]);
        for (old, new) in pairs.into_iter().filter_map(|(old, new)| old.zip(new)) {
            (paired_nodes[OLD][old], paired_nodes[NEW][new]) = (Some(new), Some(old));
        }
        let partners = [(OLD, NEW), (NEW, OLD)].map(|(side, other)| {
            let partner = |(index, node): (usize, &Option<usize>)| match (
                &layouts[side].boxes[index].part,
                paired_nodes[side][(*node)?]?,
            ) {
                (Part::Pseudo(name), node) => by_part.get(&(other, node, name)).copied(),
                (_, node) => boxes[other][node],
            };
            nodes[side].iter().enumerate().map(partner).collect()
        });
        let mut children = vec![Vec::new(); layouts[NEW].boxes.len()];
        for (index, it) in layouts[NEW].boxes.iter().enumerate() {
            it.parent.into_iter().for_each(|parent| children[parent].push(index));
        }
        Ok(Self { trees, layouts, partners, nodes, boxes, paired_nodes, children })
    }

    /// Old and new, in the new side's order.
    pub(super) fn pairs(&self) -> impl DoubleEndedIterator<Item = [usize; 2]> {
        self.partners[NEW].iter().enumerate().filter_map(|(new, old)| Some([(*old)?, new]))
    }

    pub(super) fn shift(&self, new: usize) -> Shift {
        let Some(old) = self.partners[NEW][new] else { return Shift::default() };
        let of_both = |measure: &dyn Fn(&Layout, usize) -> [f64; 2]| {
            let (was, now) = (measure(&self.layouts[OLD], old), measure(&self.layouts[NEW], new));
            [0, 1].map(|axis| Some(now[axis] - was[axis]).filter(|it| it.abs() > ROUNDING).unwrap_or_default())
        };
        let corner = |layout: &Layout, index: usize| [layout.boxes[index].rect.x, layout.boxes[index].rect.y];
        let on_page = of_both(&corner);
        let in_parent = of_both(&|layout, index| {
            let (own, parent) = (corner(layout, index), layout.boxes[index].parent);
            let scrolled = parent.and_then(|parent| layout.boxes[parent].scroll).unwrap_or_default().offset;
            [0, 1].map(|axis| own[axis] - parent.map_or(0.0, |parent| corner(layout, parent)[axis]) + scrolled[axis])
        });
        let growth = of_both(&|layout, index| [layout.boxes[index].rect.width, layout.boxes[index].rect.height]);
        Shift {
            on_page,
            in_parent: [0, 1].map(|axis| if on_page[axis] == 0.0 { 0.0 } else { in_parent[axis] }),
            growth,
        }
    }

    /// The nearest new box at or around a box of either side.
    pub(super) fn nearest_new(&self, side: usize, index: usize) -> Option<usize> {
        self.layouts[side].lineage(index).find_map(|at| if side == NEW { Some(at) } else { self.partners[OLD][at] })
    }

    pub(super) fn name(&self, side: usize, index: usize) -> String {
        let path = self.nodes[side][index].map_or("an ignored element".into(), |node| self.trees[side].path(node));
        let path = path
            .rmatch_indices(" > ")
            .nth(NAMED_DEPTH - 1)
            .map_or(&*path, |(at, between)| &path[at + between.len()..])
            .to_owned();
        if let Part::Pseudo(name) = &self.layouts[side].boxes[index].part { format!("{path}::{name}") } else { path }
    }

    pub(super) fn subject(&self, side: usize, index: usize) -> Option<Subject<'_>> {
        let pseudo = if let Part::Pseudo(name) = &self.layouts[side].boxes[index].part { name.as_str() } else { "" };
        Some(Subject { tree: &self.trees[side], node: self.nodes[side][index]?, pseudo })
    }

    /// `None` for a box of the other side that has no node.
    pub(super) fn subjects(&self, [old, new]: [usize; 2]) -> Option<[Subject<'_>; 2]> {
        Some([self.subject(OLD, old)?, self.subject(NEW, new)?])
    }

    pub(super) fn change(&self, kind: LayoutKind, side: usize, index: usize, what: String) -> LayoutChange {
        let words = self.nodes[side][index].map(|node| self.trees[side].words(node)).unwrap_or_default();
        let (path, place) = (self.name(side, index), Some(self.whereabouts(side, index)));
        LayoutChange {
            kind,
            path,
            words,
            what,
            property: None,
            before: None,
            after: None,
            source: None,
            others: 0,
            moved: 0,
            unseen: if side == NEW { self.growth(index) } else { 0 },
            place,
        }
    }

    /// The box of a new element, or of the one that holds a new text.
    pub(super) fn element_around(&self, node: usize) -> Option<usize> {
        let layout = &self.layouts[NEW];
        layout.lineage(self.boxes[NEW][node]?).find(|&index| layout.boxes[index].part == Part::Element)
    }

    /// A hash of how a new box has changed size, which whatever else changed in it is taken to explain.
    pub(super) fn growth(&self, index: usize) -> u64 {
        let shift = self.shift(index);
        if shift.is_resized() && self.is_steady(index) {
            hash(shift.growth.map(|length| length.round() as i64))
        } else {
            0
        }
    }

    /// A hash of how a node that only the new side has is drawn.
    pub(super) fn look(&self, node: usize) -> u64 {
        let layout = &self.layouts[NEW];
        let mut boxes = self.trees[NEW].subtree(node).filter_map(|node| self.boxes[NEW][node]).peekable();
        let size = boxes.peek().filter(|&&index| self.is_steady(index)).map(|&index| layout.boxes[index].rect);
        let size = hash(size.map(|rect| [rect.width, rect.height].map(|length| length.round() as i64)));
        // An address may hold a port.
        let style = |index: usize| layout.styles[layout.boxes[index].style].values().filter(|it| !it.contains("url("));
        boxes.fold(size, |sum, index| hash((sum, Vec::from_iter(style(index)))))
    }

    /// Whether the text in a new box is free of noise, which could change its size.
    fn is_steady(&self, index: usize) -> bool {
        let tree = &self.trees[NEW];
        let is_plain = |node: usize| tree.nodes[node].line.field("").is_none_or(Value::is_plain);
        self.nodes[NEW][index].is_some_and(|node| tree.subtree(node).all(is_plain))
    }

    pub(super) fn is_on_screen(&self, side: usize, index: usize) -> bool {
        self.whereabouts(side, index).off_screen.is_none()
    }

    pub(super) fn whereabouts(&self, side: usize, index: usize) -> Whereabouts {
        let (layout, rect) = (&self.layouts[side], self.layouts[side].in_viewport(index));
        let Rect { width, height, .. } = layout.viewport;
        let beyond = [
            (rect.y - height, "below"),
            (-rect.y - rect.height, "above"),
            (rect.x - width, "right of"),
            (-rect.x - rect.width, "left of"),
        ];
        let is_out_of = |outer: usize| {
            layout.boxes[outer].scroll.is_some()
                && !rect.is_empty()
                && layout.in_viewport(outer).overlap(rect).is_none()
        };
        let off_screen = match layout.lineage(index).skip(1).find(|&outer| is_out_of(outer)) {
            Some(scroller) => Some(format!("out of view in {}", self.name(side, scroller))),
            None => beyond
                .iter()
                .find(|(distance, _)| *distance > 0.0)
                .map(|(distance, where_)| format!("{distance:.0} px {where_} the screen")),
        };
        Whereabouts { rect, off_screen }
    }
}

impl Shift {
    pub(super) fn is_resized(self) -> bool {
        self.growth != [0.0; 2]
    }

    /// Whether it did more than go along with its parent.
    pub(super) fn is_own(self) -> bool {
        self.is_resized() || self.in_parent != [0.0; 2]
    }

    pub(super) fn is_any(self) -> bool {
        self.is_resized() || self.on_page != [0.0; 2]
    }
}
