//! The response to CDP's `DOMSnapshot.captureSnapshot`.
//!
//! A document's nodes and boxes are stored as columns, in document order. A column of strings holds indices into the
//! snapshot's strings. A [`Sparse`] column lists only the few nodes that have a value.

use std::collections::HashMap;

use crate::model::layout::PROPERTIES;
use crate::record::browser::cdp::dom_snapshot::{self, CaptureSnapshotParams};
use crate::record::browser::cdp::{CallError, Session, tolerant};

tolerant! {
    pub(super) Snapshot = dom_snapshot::CaptureSnapshotReturns { documents: Vec<Document>, strings: Vec<String> }
    pub(super) Document = dom_snapshot::DocumentSnapshot {
        #[serde(rename = "documentURL")] document_url: i64, frame_id: i64,
        nodes: Nodes, layout: Boxes, text_boxes: TextBoxes,
        scroll_offset_x: f64, scroll_offset_y: f64,
    }
    pub(super) Nodes = dom_snapshot::NodeTreeSnapshot {
        parent_index: Vec<i64>, node_type: Vec<u8>, node_name: Vec<i64>, node_value: Vec<i64>,
        backend_node_id: Vec<i64>, attributes: Vec<Vec<i64>>,
        text_value: Sparse, input_value: Sparse, input_checked: Sparse, option_selected: Sparse,
        content_document_index: Sparse, pseudo_type: Sparse,
    }
    pub(super) Boxes = dom_snapshot::LayoutTreeSnapshot {
        node_index: Vec<usize>, styles: Vec<Vec<i64>>, bounds: Vec<Vec<f64>>, text: Vec<i64>, paint_orders: Vec<i64>,
        scroll_rects: Vec<Vec<f64>>, client_rects: Vec<Vec<f64>>,
    }
    pub(super) TextBoxes = dom_snapshot::TextBoxSnapshot {
        layout_index: Vec<usize>, bounds: Vec<Vec<f64>>, start: Vec<usize>, length: Vec<usize>,
    }
    pub(super) Sparse = dom_snapshot::RareIntegerData { index: Vec<usize>, value: Vec<i64> }
}

/// The snapshots of the frames that live in other processes.
///
/// A key is the session and the backend node id of a frame's `iframe`. A value is the frame's own session, and its
/// snapshot. The page's main session is named by the empty string.
pub(super) type Frames = HashMap<(String, i64), (String, Snapshot)>;

/// Asks for the JSON of a snapshot of the session's process. Sends at once, not when first polled.
pub(super) fn request(session: &Session) -> impl Future<Output = Result<String, CallError>> + use<> {
    let styles = PROPERTIES.iter().map(|property| property.name.to_owned()).collect();
    let params = CaptureSnapshotParams {
        include_paint_order: Some(true),
        include_dom_rects: Some(true),
        ..CaptureSnapshotParams::new(styles)
    };
    session.call_raw(params.into())
}

impl Snapshot {
    /// The string with this index. The browser sends -1 where there is none, which is read as the empty string.
    pub(super) fn string(&self, index: i64) -> &str {
        usize::try_from(index)
            .ok()
            .and_then(|index| self.strings.get(index))
            .map_or("", String::as_str)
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
