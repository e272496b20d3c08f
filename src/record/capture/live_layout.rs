//! A page's layout as a capture would hold it, with each box still tied to its node in the browser.

use std::collections::HashMap;

use anyhow::Result;

use super::read::snapshot;
use super::snapshot::Snapshot;
use super::{boxes, dom};
use crate::browser::cdp::{self, Session};
use crate::layout::Layout;
use crate::redact::Redactor;

pub(crate) struct LiveLayout {
    pub(crate) layout: Layout,
    /// By place in the DOM file.
    nodes: HashMap<usize, LiveNode>,
}

pub(crate) struct LiveNode {
    pub(crate) frame: String,
    pub(crate) id: i64,
    pub(crate) tag: String,
    pub(crate) has_role: bool,
}

impl LiveLayout {
    /// Of the frames in the session's process.
    pub(crate) async fn read(session: &Session) -> Result<Self> {
        let snapshot: Snapshot = cdp::parse(&snapshot(session).await?)?;
        let (frames, redactor, mut nodes) = (HashMap::new(), Redactor::default(), HashMap::new());
        let written = dom::write(&snapshot, &frames, &[], &redactor);
        for boxes::Placed { document, places, .. } in &written.documents {
            let columns = places.iter().zip(&document.nodes.backend_node_id).zip(&document.nodes.node_name);
            for (((place, id), name), attributes) in columns.zip(&document.nodes.attributes) {
                nodes.entry(*place).or_insert_with(|| LiveNode {
                    frame: snapshot.string(document.frame_id).into(),
                    id: *id,
                    tag: snapshot.string(*name).to_lowercase(),
                    has_role: attributes.iter().step_by(2).any(|name| snapshot.string(*name) == "role"),
                });
            }
        }
        Ok(Self { layout: boxes::layout(&written.documents, HashMap::new(), None), nodes })
    }

    /// Of a text, its element's.
    pub(crate) fn node_of(&self, index: usize) -> Option<&LiveNode> {
        let element = self.layout.lineage(index).find(|&at| self.layout.boxes[at].part != crate::layout::Part::Text)?;
        self.nodes.get(&self.layout.boxes[element].node)
    }
}
