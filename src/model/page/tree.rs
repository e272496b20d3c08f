//! Says how the nodes of a DOM file nest.

use std::ops::Range;

use anyhow::{Result, ensure};

use super::boxes::NodeBoxes;
use super::lines::DOCUMENT;
use crate::model::layout::Layout;

/// The parent and child relations of a page's nodes. Nodes are identified by number, as they are in a layout.
///
/// The tree stores no tags or text. A caller that needs them keeps its own table, indexed by node number.
pub(crate) struct PageTree {
    /// This is indexed by a node's number, and so starts with the [`DOCUMENT`].
    nodes: Vec<Node>,
}

#[derive(Clone, Copy)]
struct Node {
    parent: usize,
    /// The number of the first node after its subtree.
    end: usize,
}

impl PageTree {
    /// `parents` has the parent of each node, from node 1 on, in document order.
    pub(crate) fn from_parents(parents: impl Iterator<Item = usize>) -> Self {
        let numbered = std::iter::once(DOCUMENT).chain(parents).enumerate();
        let mut nodes = Vec::from_iter(numbered.map(|(node, parent)| Node { parent, end: node + 1 }));
        // From the last node backwards, each subtree is complete by the time that it is added to its parent's.
        for node in (1..nodes.len()).rev() {
            let Node { parent, end } = nodes[node];
            nodes[parent].end = nodes[parent].end.max(end);
        }
        Self { nodes }
    }

    /// Returns the number of every node. The document is not one.
    pub(crate) fn nodes(&self) -> Range<usize> {
        1..self.nodes.len()
    }

    /// Returns a node and all its descendants.
    pub(crate) fn subtree(&self, node: usize) -> Range<usize> {
        node..self.nodes[node].end
    }

    pub(crate) fn children(&self, node: usize) -> impl Iterator<Item = usize> {
        let if_within = move |child| self.subtree(node).contains(&child).then_some(child);
        std::iter::successors(if_within(node + 1), move |&child| if_within(self.nodes[child].end))
    }

    /// Returns a node and then its ancestors, from the innermost outwards and without the document.
    pub(crate) fn lineage(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| Some(self.nodes[node].parent)).take_while(|&node| node != DOCUMENT)
    }

    /// Returns the elements around a node, from the innermost outwards.
    pub(crate) fn ancestors(&self, node: usize) -> impl Iterator<Item = usize> {
        self.lineage(node).skip(1)
    }

    /// Fails if the layout and this tree have different numbers of nodes, which means that they come from different
    /// captures.
    pub(crate) fn check_layout(&self, layout: &Layout) -> Result<()> {
        ensure!(
            self.nodes().len() == layout.node_count,
            "a layout is not that of its DOM file"
        );
        Ok(())
    }

    /// Finds the boxes of each node. A box whose node this tree lacks is left out.
    pub(crate) fn boxes<'a>(&self, layout: &'a Layout) -> NodeBoxes<'a> {
        NodeBoxes::new(self.nodes().len(), layout)
    }
}
