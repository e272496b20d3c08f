//! Reads the accessibility trees of a tab's frames, and joins their outlines.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};

use super::element::{Element, Frame};
use super::outline::{Line, Node, outline};
use super::page::Page;
use crate::browser::cdp::accessibility::{self, GetFullAxTreeParams, GetPartialAxTreeParams, QueryAxTreeParams};
use crate::browser::cdp::{Session, dom_snapshot, tolerant};

const TREE_DEADLINE: Duration = Duration::from_secs(40);
tolerant! {
    Tree = accessibility::GetFullAxTreeReturns { nodes: Vec<Node> }
    Capture = dom_snapshot::CaptureSnapshotReturns { documents: Vec<Document> }
    Document = dom_snapshot::DocumentSnapshot { nodes: Nodes }
    Nodes = dom_snapshot::NodeTreeSnapshot { backend_node_id: Vec<i64>, is_clickable: Flagged }
    Flagged = dom_snapshot::RareBooleanData { index: Vec<usize> }
}

impl Element {
    /// As assistive technology is told them.
    pub(crate) async fn role_and_name(&self) -> Result<(String, String)> {
        let own = GetPartialAxTreeParams::builder().object_id(self.object.clone()).fetch_relatives(false).build();
        let tree: Tree = self.frame.session.call_as(own).await?;
        let node = tree.nodes.first().context("the browser does not know the element's role")?;
        Ok((node.role(), node.name()))
    }
}

impl Page {
    /// The lines of `scope`, or of the chosen frame, with those of each inner frame under its own.
    pub(crate) async fn outline(&self, scope: Option<&Element>) -> Result<Vec<(Arc<Frame>, Line)>> {
        let frames = self.frames().await?;
        self.prune_refs(&frames);
        let top = match scope {
            Some(scope) => scope.frame.clone(),
            None => self.chosen_frames().await?.0,
        };
        let mut listeners = HashMap::new();
        let own = frame_lines(&top, scope, &mut listeners).await;
        let mut lines = own.context("Cannot read the page. If it is huge, give a selector")?;
        for frame in frames.iter().filter(|frame| frame.id != top.id) {
            let Ok(Some((parent, owner))) = frame.owner().await else { continue };
            let Some(index) = lines.iter().position(|(at, line)| at.id == parent.id && line.node == *owner.inner())
            else {
                continue;
            };
            let depth = lines[index].1.depth + 1;
            match frame_lines(frame, None, &mut listeners).await {
                Ok(inner) => {
                    let indented =
                        inner.into_iter().map(|(frame, line)| (frame, Line { depth: line.depth + depth, ..line }));
                    lines.splice(index + 1..index + 1, indented);
                }
                Err(_) => lines[index].1.states.push("unreadable".into()),
            }
        }
        Ok(lines)
    }
}

async fn frame_lines(
    frame: &Arc<Frame>,
    scope: Option<&Element>,
    listeners: &mut HashMap<Arc<str>, HashSet<i64>>,
) -> Result<Vec<(Arc<Frame>, Line)>> {
    let session = frame.session.within(TREE_DEADLINE);
    let tree: Tree = match scope {
        Some(scope) => {
            session.call_as(QueryAxTreeParams { object_id: Some(scope.object.clone()), ..Default::default() }).await?
        }
        None => session.call_as(GetFullAxTreeParams { frame_id: Some(frame.id.clone().into()), depth: None }).await?,
    };
    if !listeners.contains_key(&session.id) {
        listeners.insert(session.id.clone(), click_listeners(&session).await?);
    }
    Ok(outline(&tree.nodes, &listeners[&session.id]).into_iter().map(|line| (frame.clone(), line)).collect())
}

/// The accessibility tree does not tell a `<div>` with a click listener from any other.
async fn click_listeners(session: &Session) -> Result<HashSet<i64>> {
    // The browser requires `computedStyles`, which is left out of the call if it is empty.
    let capture: Capture = session.call_as(dom_snapshot::CaptureSnapshotParams::new(vec!["display".into()])).await?;
    let clickable = capture.documents.iter().flat_map(|Document { nodes }| {
        nodes.is_clickable.index.iter().filter_map(|index| nodes.backend_node_id.get(*index).copied())
    });
    Ok(clickable.collect())
}
