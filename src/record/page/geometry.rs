//! Asks the browser where a tab's subframes are, to turn a frame's coordinates into those of the tab's viewport.

use super::frames::{FRAME_DEADLINE, FrameTree};
use crate::model::run::Rect;
use crate::record::browser::cdp::dom::{BackendNodeId, GetFrameOwnerParams};
use crate::record::browser::cdp::{self, CallError, Session};

/// An area that covers any viewport.
const EVERYWHERE: Rect = Rect {
    x: 0.0,
    y: 0.0,
    width: 1e9,
    height: 1e9,
};

/// The `iframe` element that contains a frame.
pub(crate) struct FrameOwner {
    /// The session of the parent frame, in which `node` is valid.
    pub(crate) session: Session,
    pub(crate) node: BackendNodeId,
}

impl FrameTree {
    pub(crate) async fn owner_of(&self, frame: &str) -> Result<FrameOwner, CallError> {
        let parent = self.parent_of(frame).ok_or(CallError::Gone)?;
        let session = self.session_of(&parent).ok_or(CallError::Gone)?.within(FRAME_DEADLINE);
        let owner = session.call(GetFrameOwnerParams::new(frame.to_owned())).await?;
        Ok(FrameOwner {
            session,
            node: owner.backend_node_id,
        })
    }

    /// The area of the tab's viewport that a subframe may cover. If `part` is given, only that part of the frame
    /// counts.
    ///
    /// Returns `None` for a frame that is not rendered. If the page does not answer in time the frame may be anywhere,
    /// so the result covers the whole viewport.
    pub(crate) async fn possible_area_of(&self, frame: &str, part: Option<Rect>) -> Option<Rect> {
        match self.content_box_of(frame).await {
            Ok(whole) => Some(part.map_or(whole, |part| part.moved_by(whole))),
            Err(CallError::Late(_)) => Some(EVERYWHERE),
            Err(CallError::Gone | CallError::Refused(_)) => None,
        }
    }

    /// Turns a box in the coordinates of `frame` into those of the tab's viewport.
    pub(crate) async fn in_viewport(&self, frame: &str, rect: Rect) -> Option<Rect> {
        let corner = if self.is_main(frame) {
            Rect::default()
        } else {
            self.content_box_of(frame).await.ok()?
        };
        Some(rect.moved_by(corner))
    }

    /// The content box of a subframe's `iframe`, in the tab's viewport.
    async fn content_box_of(&self, frame: &str) -> Result<Rect, CallError> {
        let owner = self.owner_of(frame).await?;
        let box_model = owner.session.call(cdp::box_model(owner.node)).await?.model;
        let rect = cdp::bounds(&box_model.content);

        // Coordinates are relative to the topmost frame of the session, so add that frame's offset if it is out of
        // process.
        let remote_frames = self.remote_frames();
        let topmost = remote_frames
            .iter()
            .find(|remote| remote.session.id == owner.session.id);
        match topmost {
            Some(topmost) if topmost.id != frame => {
                let corner = Box::pin(self.content_box_of(&topmost.id)).await?;
                Ok(rect.moved_by(corner))
            }
            _ => Ok(rect),
        }
    }
}
