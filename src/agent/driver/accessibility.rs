//! Builds a tab's outline, a compact list of its meaningful elements, from the accessibility trees of all its frames.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};

use super::element::{Element, Frame, FrameOwner};
use super::outline::{DomFacts, Line, Node, outline};
use super::page::Page;
use crate::record::browser::cdp::accessibility::{
    self, GetFullAxTreeParams, GetPartialAxTreeParams, QueryAxTreeParams,
};
use crate::record::browser::cdp::{Session, dom_snapshot, tolerant};

/// The deadline for fetching an accessibility tree, which is slow on a huge page.
const TREE_DEADLINE: Duration = Duration::from_secs(40);

/// A line of a tab's outline, with the frame that its element is in.
pub(crate) struct FrameLine {
    pub(crate) frame: Arc<Frame>,
    pub(crate) line: Line,
}

/// What the DOM adds to the accessibility tree, by CDP session id. Frames in one process share an entry.
type FactsBySession = HashMap<Arc<str>, DomFacts>;

tolerant! {
    Tree = accessibility::GetFullAxTreeReturns { nodes: Vec<Node> }
    Capture = dom_snapshot::CaptureSnapshotReturns { documents: Vec<Document> }
    Document = dom_snapshot::DocumentSnapshot { nodes: Nodes }
    Nodes = dom_snapshot::NodeTreeSnapshot { backend_node_id: Vec<i64>, parent_index: Vec<i64>, is_clickable: Flagged }
    Flagged = dom_snapshot::RareBooleanData { index: Vec<usize> }
}

impl Element {
    /// Returns the element's role and accessible name, as the browser reports them to assistive technology.
    pub(crate) async fn role_and_name(&self) -> Result<(String, String)> {
        let own = GetPartialAxTreeParams::builder()
            .object_id(self.object.clone())
            .fetch_relatives(false)
            .build();
        let tree: Tree = self.frame.session.call_as(own).await?;
        let node = tree
            .nodes
            .first()
            .context("the browser does not know the element's role")?;
        Ok((node.role(), node.name()))
    }
}

impl Page {
    /// Builds the outline of `scope`, or else of the chosen frame. The lines of each inner frame are nested under its
    /// `<iframe>`.
    pub(crate) async fn outline(&self, scope: Option<&Element>) -> Result<Vec<FrameLine>> {
        let frames = self.frames().await?;
        self.prune_refs(&frames);
        let top = match scope {
            Some(scope) => scope.frame.clone(),
            None => self.chosen_frame().await?,
        };
        let mut facts = FactsBySession::new();
        let mut lines = frame_lines(&top, scope, &mut facts)
            .await
            .context("Cannot read the page. If it is huge, give a selector")?;
        for frame in frames.iter().filter(|frame| frame.id != top.id) {
            let Some(index) = position_of_owner(frame, &lines).await else {
                continue;
            };
            let owner = &mut lines[index].line;
            let Ok(mut inner_lines) = frame_lines(frame, None, &mut facts).await else {
                owner.states.push("unreadable".into());
                continue;
            };
            for inner in &mut inner_lines {
                inner.line.depth += owner.depth + 1;
            }
            lines.splice(index + 1..index + 1, inner_lines);
        }
        Ok(lines)
    }
}

/// Finds the line of a frame's `<iframe>`. There is none if that element is hidden or out of scope.
async fn position_of_owner(frame: &Frame, lines: &[FrameLine]) -> Option<usize> {
    let FrameOwner { parent, node } = frame.owner().await.ok()??;
    lines
        .iter()
        .position(|entry| entry.frame.id == parent.id && entry.line.node == *node.inner())
}

/// Outlines one frame, or only `scope` within it, without the frames inside it.
async fn frame_lines(
    frame: &Arc<Frame>,
    scope: Option<&Element>,
    facts: &mut FactsBySession,
) -> Result<Vec<FrameLine>> {
    let session = frame.session.within(TREE_DEADLINE);
    let tree: Tree = if let Some(scope) = scope {
        let subtree = QueryAxTreeParams {
            object_id: Some(scope.object.clone()),
            ..Default::default()
        };
        session.call_as(subtree).await?
    } else {
        let whole = GetFullAxTreeParams {
            frame_id: Some(frame.id.clone().into()),
            depth: None,
        };
        session.call_as(whole).await?
    };
    if !facts.contains_key(&session.id) {
        facts.insert(session.id.clone(), dom_facts(&session).await?);
    }
    let lines = outline(&tree.nodes, &facts[&session.id]);
    Ok(lines
        .into_iter()
        .map(|line| FrameLine {
            frame: frame.clone(),
            line,
        })
        .collect())
}

/// Uses a DOM snapshot to find what the accessibility tree leaves out. There, a `<div>` with a click listener looks like
/// any other, and a `<span>` is missing.
async fn dom_facts(session: &Session) -> Result<DomFacts> {
    // CDP requires `computedStyles`, but an empty list is not serialised, so this asks for one arbitrary property.
    let capture: Capture = session
        .call_as(dom_snapshot::CaptureSnapshotParams::new(vec!["display".into()]))
        .await?;
    let mut facts = DomFacts::default();
    for Document { nodes } in &capture.documents {
        for index in &nodes.is_clickable.index {
            if let Some(node) = nodes.backend_node_id.get(*index) {
                facts.clickable.insert(*node);
            }
        }
        for (node, &parent_index) in nodes.backend_node_id.iter().zip(&nodes.parent_index) {
            if let Some(parent) = usize::try_from(parent_index)
                .ok()
                .and_then(|index| nodes.backend_node_id.get(index))
            {
                facts.parents.insert(*node, *parent);
            }
        }
    }
    Ok(facts)
}
