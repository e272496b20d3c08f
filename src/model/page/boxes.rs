//! Finds the boxes that a layout has for a node of its DOM file.

use std::collections::HashMap;

use crate::model::layout::{Layout, Part};

/// The layout boxes of each DOM node. A box is identified by its index in the layout.
///
/// A node's *own* boxes are those of the element or the text itself, and not of its pseudo-elements.
pub(crate) struct NodeBoxes<'a> {
    /// For each node, the last of its own boxes.
    last_own: Vec<Option<usize>>,
    /// For each own box, the same node's previous own box. With `last_own`, this forms a linked list for each node.
    earlier_own: Vec<Option<usize>>,
    /// The box of each pseudo-element, by its node and its name.
    pseudo: HashMap<(usize, &'a str), usize>,
}

impl<'a> NodeBoxes<'a> {
    pub(super) fn new(node_count: usize, layout: &'a Layout) -> Self {
        let mut boxes = Self {
            last_own: vec![None; node_count + 1],
            earlier_own: vec![None; layout.boxes.len()],
            pseudo: HashMap::new(),
        };
        for (index, layout_box) in layout.boxes.iter().enumerate() {
            let Some(last_own) = boxes.last_own.get_mut(layout_box.node) else {
                continue;
            };
            if let Part::Pseudo(name) = &layout_box.part {
                boxes.pseudo.insert((layout_box.node, name), index);
            } else {
                boxes.earlier_own[index] = last_own.replace(index);
            }
        }
        boxes
    }

    /// Returns a node's own boxes, from the last to the first. A node that is not rendered has none.
    pub(crate) fn own(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.last_own[node], |&index| self.earlier_own[index])
    }

    /// Returns the box that draws this part of a node. If there are several, it is the last.
    pub(crate) fn of_part(&self, node: usize, part: &Part) -> Option<usize> {
        match part {
            Part::Pseudo(name) => self.pseudo.get(&(node, name.as_str())).copied(),
            Part::Element | Part::Text => self.last_own[node],
        }
    }
}
