//! Reads an open page's layout in the form that a capture stores, and maps each box to its node in the browser.

use std::collections::HashMap;

use anyhow::Result;

use super::boxes::{self, Placed};
use super::dom;
use super::snapshot::{self, Frames, Snapshot};
use crate::model::layout::{Layout, Part};
use crate::record::browser::cdp::{self, Session};
use crate::store::redact::Redactor;

pub(crate) struct LiveLayout {
    pub(crate) layout: Layout,
    /// The browser's node for each node number in the DOM file. Adjacent text nodes share a number, and the first is
    /// kept.
    nodes_by_place: HashMap<usize, LiveNode>,
}

pub(crate) struct LiveNode {
    /// The id of the node's frame.
    pub(crate) frame: String,
    /// The node's backend node id.
    pub(crate) id: i64,
    /// The node's name, in lower case.
    pub(crate) tag: String,
    /// Whether the node has a `role` attribute.
    pub(crate) has_role: bool,
}

impl LiveLayout {
    /// Reads the layout of the frames in the session's process.
    pub(crate) async fn read(session: &Session) -> Result<Self> {
        let snapshot: Snapshot = cdp::parse(&snapshot::request(session).await?)?;
        let no_remote_frames = Frames::new();
        let redactor = Redactor::default();
        let written = dom::write(&snapshot, &no_remote_frames, &[], &redactor);

        let mut nodes_by_place = HashMap::new();
        for placed in &written.documents {
            for (node, place) in placed.places.iter().enumerate() {
                if !nodes_by_place.contains_key(place)
                    && let Some(live_node) = LiveNode::read(placed, node)
                {
                    nodes_by_place.insert(*place, live_node);
                }
            }
        }
        Ok(Self {
            layout: boxes::layout(&written.documents, HashMap::new(), None),
            nodes_by_place,
        })
    }

    /// The node of the box with this index. For a text's box, that is the element around the text.
    pub(crate) fn node_of(&self, index: usize) -> Option<&LiveNode> {
        let boxes = &self.layout.boxes;
        let element = self
            .layout
            .lineage(index)
            .find(|&ancestor| boxes[ancestor].part != Part::Text)?;
        self.nodes_by_place.get(&boxes[element].node)
    }
}

impl LiveNode {
    fn read(placed: &Placed<'_>, node: usize) -> Option<Self> {
        let Placed { snapshot, document, .. } = placed;
        // A node's attributes are listed as a name, its value, the next name, and so on.
        let mut attribute_names = document.nodes.attributes.get(node)?.iter().step_by(2);
        Some(Self {
            frame: snapshot.string(document.frame_id).into(),
            id: *document.nodes.backend_node_id.get(node)?,
            tag: snapshot.string(*document.nodes.node_name.get(node)?).to_lowercase(),
            has_role: attribute_names.any(|name| snapshot.string(*name) == "role"),
        })
    }
}
