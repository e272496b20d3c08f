//! What the browser has told us about one tab: its frames, their script worlds, and what is going on.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::watch;
use url::Url;

use super::traffic::Traffic;
use super::{Recording, text};
use crate::browser::cdp::{CallError, Session};
use crate::locked::Locked;
use crate::policy::is_sign_in_or_payment;
use crate::run::Rect;

/// A frame that is stuck must not cost us the rest of the page.
pub(crate) const FRAME_DEADLINE: Duration = Duration::from_secs(2);

pub(crate) struct Page {
    /// Of its target, and of its main frame.
    pub(crate) id: String,
    pub(crate) context: String,
    /// Its place among its browser's tabs, used or not.
    pub(crate) ordinal: u32,
    pub(crate) session: Session,
    pub(crate) recording: Arc<Recording>,
    pub(crate) frames: Mutex<HashMap<String, Frame>>,
    pub(crate) contexts: Mutex<Vec<ExecutionContext>>,
    pub(crate) focused_frame: Mutex<String>,
    pub(crate) traffic: Mutex<Traffic>,
    /// The open dialog in words, such as `confirm "Delete?"`.
    pub(crate) dialog: watch::Sender<Option<String>>,
    /// Counts the times that the page has changed after a capture.
    pub(crate) changes: watch::Sender<u64>,
    /// Held for a screenshot, ours or the client's.
    pub(crate) screenshot_lock: Arc<tokio::sync::Mutex<()>>,
    /// Why it can no longer be captured.
    pub(crate) end: OnceLock<String>,
    pub(crate) has_crashed: watch::Sender<bool>,
}

#[derive(Clone)]
pub(crate) struct Frame {
    pub(crate) parent: Option<String>,
    pub(crate) url: String,
    pub(crate) session: Session,
}

/// A place where script runs.
#[derive(Clone)]
pub(crate) struct ExecutionContext {
    pub(crate) session: Session,
    pub(crate) context: i64,
    /// Empty for a worker.
    pub(crate) frame: String,
    /// Our isolated world, and not the page's own.
    pub(crate) is_observer: bool,
}

impl Page {
    pub(crate) fn new(info: &Value, ordinal: u32, session: Session, recording: Arc<Recording>) -> Self {
        let id = text(&info["targetId"]).to_owned();
        let main = Frame { parent: None, url: text(&info["url"]).into(), session: session.clone() };
        Self {
            frames: Mutex::new([(id.clone(), main)].into()),
            context: text(&info["browserContextId"]).into(),
            contexts: Mutex::default(),
            focused_frame: Mutex::default(),
            traffic: Mutex::default(),
            dialog: watch::Sender::new(None),
            changes: watch::Sender::new(0),
            screenshot_lock: Arc::default(),
            end: OnceLock::new(),
            has_crashed: watch::Sender::new(false),
            id,
            ordinal,
            session,
            recording,
        }
    }

    pub(crate) fn address(&self) -> String {
        self.address_of(&self.id).unwrap_or_default()
    }

    pub(crate) fn address_of(&self, frame: &str) -> Option<String> {
        self.frames.locked().get(frame).map(|frame| frame.url.clone())
    }

    pub(crate) fn focused_address(&self) -> String {
        let frame = self.focused_frame.locked().clone();
        self.address_of(&frame).unwrap_or_else(|| self.address())
    }

    pub(crate) fn changed(&self) {
        self.changes.send_modify(|count| *count += 1);
    }

    pub(crate) fn contexts(&self, wanted: impl Fn(&ExecutionContext) -> bool) -> Vec<ExecutionContext> {
        self.contexts.locked().iter().filter(|context| wanted(context)).cloned().collect()
    }

    /// Evaluates in a context. A subframe or a worker gets less time than the page.
    pub(crate) fn evaluate(
        &self,
        context: &ExecutionContext,
        expression: &str,
    ) -> impl Future<Output = Result<Value, CallError>> + use<> {
        let session =
            if context.frame == self.id { context.session.clone() } else { context.session.within(FRAME_DEADLINE) };
        let call = json!({
            "expression": expression, "contextId": context.context, "returnByValue": true, "awaitPromise": true, "silent": true,
        });
        let answer = session.call::<Value>("Runtime.evaluate", call);
        async move {
            let mut answer = answer.await?;
            match answer["exceptionDetails"]["exception"]["description"].as_str() {
                Some(thrown) => Err(CallError::Refused(thrown.lines().next().unwrap_or_default().into())),
                None => Ok(answer["result"]["value"].take()),
            }
        }
    }

    /// The `iframe` element that holds `frame`: its parent's session, and its node there.
    pub(crate) async fn owner_of(&self, frame: &str) -> Option<(Session, i64)> {
        let parent = self.frames.locked().get(frame)?.parent.clone()?;
        let session = self.frames.locked().get(&parent)?.session.within(FRAME_DEADLINE);
        let owner: Value = session.call("DOM.getFrameOwner", json!({ "frameId": frame })).await.ok()?;
        Some((session, owner["backendNodeId"].as_i64()?))
    }

    /// Where a subframe is in the tab's viewport, if it is drawn.
    pub(crate) async fn box_of(&self, frame: &str) -> Option<Rect> {
        let (session, node) = self.owner_of(frame).await?;
        let model: Value = session.call("DOM.getBoxModel", json!({ "backendNodeId": node })).await.ok()?;
        let corners: [f64; 8] = serde_json::from_value(model["model"]["content"].clone()).ok()?;
        let span = |axis: usize| {
            let along = corners.iter().skip(axis).step_by(2);
            along.fold((f64::MAX, f64::MIN), |(low, high), at| (low.min(*at), high.max(*at)))
        };
        let ((left, right), (top, bottom)) = (span(0), span(1));
        let rect = Rect { x: left, y: top, width: right - left, height: bottom - top };
        // A session measures from the corner of its own topmost frame.
        let root = self.remote_frames().into_iter().find(|(_, remote)| remote.id == session.id);
        match root {
            Some((root, _)) if root != frame => Box::pin(self.in_viewport(&root, rect)).await,
            _ => Some(rect),
        }
    }

    /// Moves a box of `frame` into the tab's viewport.
    pub(crate) async fn in_viewport(&self, frame: &str, rect: Rect) -> Option<Rect> {
        let corner = if frame == self.id { Rect::default() } else { self.box_of(frame).await? };
        Some(Rect { x: rect.x + corner.x, y: rect.y + corner.y, ..rect })
    }

    /// The frames that live in another process than their parent, with their sessions.
    pub(crate) fn remote_frames(&self) -> Vec<(String, Session)> {
        let frames = self.frames.locked();
        let is_remote = |frame: &Frame| {
            let parent = frame.parent.as_ref().and_then(|parent| frames.get(parent));
            parent.is_some_and(|parent| parent.session.id != frame.session.id)
        };
        frames
            .iter()
            .filter(|(_, frame)| is_remote(frame))
            .map(|(id, frame)| (id.clone(), frame.session.clone()))
            .collect()
    }
}

/// Whether all that is entered at this address is secret.
pub(crate) fn is_sensitive(address: &str) -> bool {
    Url::parse(address).is_ok_and(|url| is_sign_in_or_payment(&url))
}
