//! What the browser has told us about one tab: its frames, their script worlds, and what is going on.

use std::collections::HashMap;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::Value;
use tokio::sync::watch;
use tokio::time::timeout;
use url::Url;

use super::setup::SetupLog;
use super::test_log::Ancestry;
use super::traffic::Traffic;
use crate::browser::cdp::dom::{BackendNodeId, GetFrameOwnerParams};
use crate::browser::cdp::page::AddScriptToEvaluateOnNewDocumentParams;
use crate::browser::cdp::runtime::{EvaluateParams, ExecutionContextId};
use crate::browser::cdp::{self, CallError, Evaluation, Session, TargetInfo};
use crate::locked::Locked;
use crate::policy::is_sign_in_or_payment;
use crate::run::Rect;

/// The address of every script that the recorder runs.
pub(crate) const OWN_SCRIPT: &str = "webwitness-recorder";
/// A frame that is stuck must not cost us the rest of the page.
pub(super) const FRAME_DEADLINE: Duration = Duration::from_secs(2);
/// A page that is not drawn has no next frame.
const FRAME_WAIT: Duration = Duration::from_millis(150);
const EVERYWHERE: Rect = Rect { x: 0.0, y: 0.0, width: 1e9, height: 1e9 };

pub(super) struct Page {
    /// Of its target, and of its main frame.
    pub(super) id: String,
    pub(super) context: String,
    /// Its place among its browser's tabs, used or not.
    pub(super) ordinal: u32,
    /// Tells its random numbers from other tabs'.
    pub(super) seed: u32,
    pub(super) came_with_browser: bool,
    /// Of the process that drives it.
    pub(super) client: Mutex<Ancestry>,
    pub(super) setup: Mutex<SetupLog>,
    pub(super) session: Session,
    pub(super) is_frozen: bool,
    pub(super) has_masks: bool,
    pub(super) frames: Mutex<HashMap<String, Frame>>,
    pub(super) contexts: Mutex<Vec<ExecutionContext>>,
    pub(super) focused_frame: Mutex<String>,
    pub(super) traffic: Mutex<Traffic>,
    /// The open dialog in words, such as `confirm "Delete?"`.
    pub(super) dialog: Mutex<Option<String>>,
    /// Counts the times that the page has changed after a capture.
    pub(super) version: AtomicU64,
    /// Held for a screenshot, ours or the client's.
    pub(super) screenshot_lock: Arc<tokio::sync::Mutex<()>>,
    /// Why it can no longer be captured.
    pub(super) end: OnceLock<String>,
    pub(super) has_crashed: watch::Sender<bool>,
}

#[derive(Clone)]
pub(super) struct Frame {
    pub(super) parent: Option<String>,
    pub(super) url: String,
    pub(super) session: Session,
}

/// A place where script runs.
#[derive(Clone)]
pub(super) struct ExecutionContext {
    pub(super) session: Session,
    pub(super) id: ExecutionContextId,
    pub(super) unique_id: String,
    /// Empty for a worker.
    pub(super) frame: String,
    /// Our isolated world, and not the page's own.
    pub(super) is_observer: bool,
}

impl Page {
    pub(super) fn new(info: &TargetInfo, ordinal: u32, session: Session, is_frozen: bool, has_masks: bool) -> Self {
        let id = info.target_id.clone();
        let main = Frame { parent: None, url: info.url.clone(), session: session.clone() };
        Self {
            frames: Mutex::new([(id.clone(), main)].into()),
            context: info.browser_context_id.clone(),
            contexts: Mutex::default(),
            focused_frame: Mutex::default(),
            traffic: Traffic::of(id.clone()).into(),
            dialog: Mutex::default(),
            version: AtomicU64::new(0),
            screenshot_lock: Arc::default(),
            end: OnceLock::new(),
            has_crashed: watch::Sender::new(false),
            id,
            ordinal,
            seed: ordinal,
            came_with_browser: false,
            client: Mutex::default(),
            setup: Mutex::default(),
            session,
            is_frozen,
            has_masks,
        }
    }

    pub(super) fn address(&self) -> String {
        self.address_of(&self.id).unwrap_or_default()
    }

    pub(super) fn address_of(&self, frame: &str) -> Option<String> {
        self.frames.locked().get(frame).map(|frame| frame.url.clone())
    }

    pub(super) fn focused_address(&self) -> String {
        let frame = self.focused_frame.locked().clone();
        self.address_of(&frame).unwrap_or_else(|| self.address())
    }

    pub(super) fn contexts(&self, wanted: impl Fn(&ExecutionContext) -> bool) -> Vec<ExecutionContext> {
        self.contexts.locked().iter().filter(|context| wanted(context)).cloned().collect()
    }

    /// Evaluates in a context. A subframe or a worker gets less time than the page.
    pub(super) fn evaluate(
        &self,
        context: &ExecutionContext,
        expression: &str,
    ) -> impl Future<Output = Result<Value, CallError>> + use<> {
        let session =
            if context.frame == self.id { context.session.clone() } else { context.session.within(FRAME_DEADLINE) };
        let answer = session.call_as(EvaluateParams {
            context_id: Some(context.id),
            return_by_value: Some(true),
            await_promise: Some(true),
            silent: Some(true),
            ..EvaluateParams::new(own_script(expression))
        });
        async move {
            let Evaluation { result, exception_details } = answer.await?;
            match exception_details.and_then(|details| details.exception?.description) {
                Some(thrown) => Err(CallError::Refused(thrown.lines().next().unwrap_or_default().into())),
                None => Ok(result.value),
            }
        }
    }

    /// Evaluates in our isolated world of every frame, and gives the answers that came.
    pub(super) async fn ask_observers(&self, expression: &str) -> Vec<Value> {
        let observers = self.contexts(|context| context.is_observer);
        let answers = join_all(observers.iter().map(|context| self.evaluate(context, expression))).await;
        answers.into_iter().flatten().collect()
    }

    /// Lets the page draw.
    pub(super) async fn next_frame(&self) {
        if let Some(main) = self.contexts(|context| context.is_observer && context.frame == self.id).pop() {
            let _ = timeout(FRAME_WAIT, self.evaluate(&main, "webwitnessObserver.nextFrame()")).await;
        }
    }

    /// The `iframe` element that holds `frame`: its parent's session, and its node there.
    pub(super) async fn owner_of(&self, frame: &str) -> Result<(Session, BackendNodeId), CallError> {
        let parent = self.frames.locked().get(frame).and_then(|frame| frame.parent.clone());
        let session = parent.and_then(|parent| Some(self.frames.locked().get(&parent)?.session.within(FRAME_DEADLINE)));
        let session = session.ok_or(CallError::Gone)?;
        let owner = session.call(GetFrameOwnerParams::new(frame.to_owned())).await?;
        Ok((session, owner.backend_node_id))
    }

    /// Where `part` of a frame, or else all of it, may be in the tab's viewport. That is nowhere if the frame is not
    /// drawn, and everywhere if the page does not say in time.
    pub(super) async fn place_of(&self, frame: &str, part: Option<Rect>) -> Option<Rect> {
        match self.box_of(frame).await {
            Ok(whole) => Some(part.map_or(whole, |part| part.moved_by(whole))),
            Err(CallError::Late(_)) => Some(EVERYWHERE),
            Err(CallError::Gone | CallError::Refused(_)) => None,
        }
    }

    /// Moves a box of `frame` into the tab's viewport.
    pub(super) async fn in_viewport(&self, frame: &str, rect: Rect) -> Option<Rect> {
        let corner = if frame == self.id { Rect::default() } else { self.box_of(frame).await.ok()? };
        Some(rect.moved_by(corner))
    }

    async fn box_of(&self, frame: &str) -> Result<Rect, CallError> {
        let (session, node) = self.owner_of(frame).await?;
        let rect = cdp::bounds(&session.call(cdp::box_model(node)).await?.model.content);
        // A session measures from the corner of its own topmost frame.
        let root = self.remote_frames().into_iter().find(|(_, remote)| remote.id == session.id);
        match root {
            Some((root, _)) if root != frame => Ok(rect.moved_by(Box::pin(self.box_of(&root)).await?)),
            _ => Ok(rect),
        }
    }

    /// The frames that live in another process than their parent, with their sessions.
    pub(super) fn remote_frames(&self) -> Vec<(String, Session)> {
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
pub(super) fn is_sensitive(address: &str) -> bool {
    Url::parse(address).is_ok_and(|url| is_sign_in_or_payment(&url))
}

/// `about:blank` for what is no address.
pub(super) fn parsed(address: Option<String>) -> Url {
    static BLANK: LazyLock<Url> = LazyLock::new(|| Url::parse("about:blank").expect("this is a URL"));
    address.and_then(|address| Url::parse(&address).ok()).unwrap_or_else(|| BLANK.clone())
}

/// Names a script as ours, by which the relay keeps it from a client's debugger and coverage.
pub(super) fn own_script(source: &str) -> String {
    format!("{source}\n//# sourceURL={OWN_SCRIPT}")
}

/// Runs a script in the present document, and in each later one before its own code.
pub(crate) fn at_document_start(source: String) -> AddScriptToEvaluateOnNewDocumentParams {
    AddScriptToEvaluateOnNewDocumentParams { run_immediately: Some(true), ..own_script(&source).into() }
}
