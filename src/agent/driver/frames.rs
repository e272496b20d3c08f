//! Lists a tab's frames, including out-of-process iframes, and reads the state of their documents.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::future::join_all;
use serde_json::json;

use super::element::{Element, Frame};
use super::failure::Failure;
use super::page::{Page, PageState};
use crate::record::browser::cdp::page::{self, GetFrameTreeParams};
use crate::record::browser::cdp::{FrameInfo, Session, tolerant};

/// The deadline for an out-of-process iframe, which can hang while the rest of the page works.
pub(super) const REMOTE_FRAME_DEADLINE: Duration = Duration::from_secs(3);
/// How many frames [`Page::new_messages`] looks in.
const MAX_FRAMES_WITH_MESSAGES: usize = 5;

tolerant! {
    Frames = page::GetFrameTreeReturns { frame_tree: FrameTree }
    FrameTree = page::FrameTree { frame: FrameInfo, child_frames: Vec<FrameTree> }
}

impl Page {
    /// Returns the frame that selectors, snapshots and scripts start from. That is the main frame, unless
    /// [`Self::choose_frame`] chose another.
    pub(crate) async fn chosen_frame(&self) -> Result<Arc<Frame>> {
        let (chosen, _) = self.chosen_frames().await?;
        Ok(chosen)
    }

    /// Returns the chosen frame, and a list of that frame and all the frames inside it.
    pub(crate) async fn chosen_frames(&self) -> Result<(Arc<Frame>, Vec<Arc<Frame>>)> {
        let mut frames = self.frames().await?;
        if let Some(chosen_id) = &self.tab.frame {
            frames.retain(|frame| frame.lineage().any(|ancestor| ancestor.id == *chosen_id));
        }
        let chosen = frames.first().ok_or(Failure::ChosenFrameGone)?.clone();
        Ok((chosen, frames))
    }

    pub(crate) async fn main_document(&self) -> Result<Element> {
        let frames = self.frames().await?;
        let main_frame = frames.first().context("the tab has no page")?;
        main_frame.document().await
    }

    pub(crate) async fn state(&self) -> Result<PageState> {
        self.main_document().await?.call("pageState", json!([])).await
    }

    /// Returns the alerts, toasts and form errors that have appeared since the last call. Frames that fail are skipped.
    pub(crate) async fn new_messages(&self) -> Vec<String> {
        let frames = self.frames().await.unwrap_or_default();
        let calls = frames.into_iter().take(MAX_FRAMES_WITH_MESSAGES).map(new_messages_in);
        let Ok(answers) = tokio::time::timeout(REMOTE_FRAME_DEADLINE, join_all(calls)).await else {
            return Vec::new();
        };
        answers.into_iter().filter_map(Result::ok).flatten().collect()
    }

    /// Lists the tab's frames, with the main frame first and each frame after its parent.
    pub(super) async fn frames(&self) -> Result<Vec<Arc<Frame>>> {
        let sessions = self.sessions();
        let calls = sessions
            .iter()
            .map(|session| session.call_as::<Frames>(GetFrameTreeParams {}));
        let answers = join_all(calls).await;

        let mut frames = Vec::new();
        for (session, answer) in sessions.iter().zip(answers) {
            // An error is fatal only for the first session, which is the tab's. An out-of-process iframe that fails is
            // left out.
            let answer = if frames.is_empty() {
                answer?
            } else {
                answer.unwrap_or_default()
            };
            add_tree(&mut frames, session, answer.frame_tree);
        }
        Ok(frames)
    }

    /// Lists the tab's own session, and then those of its frames in other processes.
    fn sessions(&self) -> Vec<Session> {
        let mut sessions = vec![self.tab.session.clone()];
        for remote in &self.connection.state.borrow().remote_frames {
            if remote.tab == self.tab.number {
                sessions.push(remote.session.within(REMOTE_FRAME_DEADLINE));
            }
        }
        sessions
    }
}

/// Appends the frames of one session, depth first. Apart from the main frame, a frame with no known parent is left out.
fn add_tree(frames: &mut Vec<Arc<Frame>>, session: &Session, tree: FrameTree) {
    let mut unvisited = vec![tree];
    while let Some(FrameTree { frame, child_frames }) = unvisited.pop() {
        let parent = frames
            .iter()
            .find(|known| Some(&known.id) == frame.parent_id.as_ref())
            .cloned();
        if parent.is_none() && !frames.is_empty() {
            continue;
        }
        frames.push(Arc::new(Frame {
            id: frame.id,
            loader: frame.loader_id,
            url: frame.url,
            // `sibling` with the same id resets the shortened deadline to the default.
            session: session.sibling(&session.id),
            parent,
        }));
        unvisited.extend(child_frames.into_iter().rev());
    }
}

// This is a named function because an async closure here crashes incremental builds of rustc 1.95.
async fn new_messages_in(frame: Arc<Frame>) -> Result<Vec<String>> {
    frame.document().await?.call("newMessages", json!([])).await
}
