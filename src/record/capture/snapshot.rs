//! The browser's `DOMSnapshot`. A document's nodes and boxes are columns, in document order, and a number in them
//! stands for one of the snapshot's strings. A sparse column is one that few nodes have.

use std::collections::HashMap;

use crate::browser::cdp::{dom_snapshot, tolerant};

tolerant! {
    pub(super) Snapshot = dom_snapshot::CaptureSnapshotReturns { documents: Vec<Document>, strings: Vec<String> }
    pub(super) Document = dom_snapshot::DocumentSnapshot {
        #[serde(rename = "documentURL")] document_url: i64, frame_id: i64, nodes: Nodes, layout: Boxes,
        scroll_offset_x: f64, scroll_offset_y: f64,
    }
    pub(super) Nodes = dom_snapshot::NodeTreeSnapshot {
        parent_index: Vec<i64>, node_type: Vec<u8>, node_name: Vec<i64>, node_value: Vec<i64>, backend_node_id: Vec<i64>,
        attributes: Vec<Vec<i64>>, text_value: Sparse, input_value: Sparse, input_checked: Sparse, option_selected: Sparse,
        content_document_index: Sparse, pseudo_type: Sparse,
    }
    pub(super) Boxes = dom_snapshot::LayoutTreeSnapshot {
        node_index: Vec<usize>, styles: Vec<Vec<i64>>, bounds: Vec<Vec<f64>>, text: Vec<i64>, paint_orders: Vec<i64>,
        scroll_rects: Vec<Vec<f64>>, client_rects: Vec<Vec<f64>>,
    }
    pub(super) Sparse = dom_snapshot::RareIntegerData { index: Vec<usize>, value: Vec<i64> }
}

/// The snapshots of frames in other processes, each with its session, by the session and node of its
/// `iframe`. The main session is empty.
pub(super) type Frames = HashMap<(String, i64), (String, Snapshot)>;

impl Snapshot {
    pub(super) fn string(&self, index: i64) -> &str {
        usize::try_from(index).ok().and_then(|index| self.strings.get(index)).map_or("", String::as_str)
    }
}

impl Sparse {
    pub(super) fn has(&self, node: usize) -> bool {
        self.index.binary_search(&node).is_ok()
    }

    pub(super) fn get(&self, node: usize) -> Option<i64> {
        self.value.get(self.index.binary_search(&node).ok()?).copied()
    }
}
