//! The state of one tab, as built up from the browser's CDP events.
//!
//! The event loop writes to a [`Page`], and captures and steps read from it. Each part of its state has its own type
//! and its own lock.

mod activity;
mod address;
mod dialog;
mod frames;
mod geometry;
mod liveness;
mod outlines;
mod worlds;

use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::Value;
use tokio::time::timeout;

use super::client_state::ClientState;
use super::own_script::own_script;
use super::setup::SetupLog;
use super::test_log::Ancestry;
use crate::model::run::Derived;
use crate::record::browser::cdp::runtime::EvaluateParams;
use crate::record::browser::cdp::{CallError, Evaluation, Session, TargetInfo};
use crate::system::locked::Locked;
use activity::Activity;
pub(super) use address::{is_sensitive, url_or_blank};
pub(super) use dialog::Dialog;
use dialog::OpenDialog;
use frames::FrameTree;
pub(super) use frames::{FRAME_DEADLINE, Frame, RemoteFrame};
use liveness::Liveness;
use outlines::OutlineTrail;
pub(super) use worlds::ExecutionContext;
use worlds::ScriptWorlds;

/// How long to wait for an animation frame. A page that is not being drawn never has one.
const ANIMATION_FRAME_WAIT: Duration = Duration::from_millis(150);

pub(super) struct Page {
    /// The id of the tab's target, which is also the id of its main frame.
    pub(super) id: String,
    /// The id of the browser context that the tab belongs to.
    pub(super) browser_context: String,
    /// The tab's position, from 1, in the order in which its browser opened tabs. Unused tabs count too.
    pub(super) ordinal: u32,
    /// Makes the tab's random numbers differ from those of other tabs.
    pub(super) seed: u32,
    /// Whether the tab was open before the recorder attached to the browser.
    pub(super) came_with_browser: bool,
    /// Whether the run freezes the clock and the random numbers of its pages.
    pub(super) is_frozen: bool,
    /// Whether the run has selectors of elements that screenshots must not show.
    pub(super) has_masks: bool,
    /// The recorder's own session on the tab.
    pub(super) session: Session,

    pub(super) frames: FrameTree,
    pub(super) worlds: ScriptWorlds,
    pub(super) activity: Activity,
    pub(super) dialog: OpenDialog,
    pub(super) liveness: Liveness,

    pub(super) outlines: Mutex<OutlineTrail>,
    /// How many documents the main frame has had.
    pub(super) documents: AtomicU32,
    /// Whether a client has run a script of its user's in the tab.
    pub(super) has_run_scripts: AtomicBool,

    /// The client that acted on the tab last, or else on the tab that opened it.
    pub(super) driver: Mutex<Weak<ClientState>>,
    /// The ids of the client process that drives the tab, and of its ancestors.
    pub(super) client: Mutex<Ancestry>,
    /// The emulation, cookies and other settings that the client has applied to the tab. The next step records them.
    pub(super) setup: Mutex<SetupLog>,
    /// The dates and random numbers that the page has used since its last step was written.
    pub(super) derived: Mutex<Derived>,
    /// Locked during a screenshot, so that the recorder's and the client's never overlap.
    pub(super) screenshot_lock: Arc<tokio::sync::Mutex<()>>,
}

/// The values that are fixed when the recorder attaches to a tab. [`Page`] describes the fields.
pub(super) struct PageOptions {
    pub(super) ordinal: u32,
    pub(super) seed: u32,
    pub(super) came_with_browser: bool,
    pub(super) is_frozen: bool,
    pub(super) has_masks: bool,
    pub(super) client: Ancestry,
    pub(super) driver: Weak<ClientState>,
}

impl Page {
    pub(super) fn new(info: &TargetInfo, session: Session, options: PageOptions) -> Self {
        let main_frame = Frame {
            parent: None,
            url: info.url.clone(),
            session: session.clone(),
        };
        Self {
            id: info.target_id.clone(),
            browser_context: info.browser_context_id.clone(),
            ordinal: options.ordinal,
            seed: options.seed,
            came_with_browser: options.came_with_browser,
            is_frozen: options.is_frozen,
            has_masks: options.has_masks,
            session,
            frames: FrameTree::new(info.target_id.clone(), main_frame),
            worlds: ScriptWorlds::default(),
            activity: Activity::new(info.target_id.clone()),
            dialog: OpenDialog::default(),
            liveness: Liveness::default(),
            outlines: Mutex::default(),
            documents: AtomicU32::new(0),
            has_run_scripts: AtomicBool::new(false),
            driver: Mutex::new(options.driver),
            client: Mutex::new(options.client),
            setup: Mutex::default(),
            derived: Mutex::default(),
            screenshot_lock: Arc::default(),
        }
    }

    pub(super) fn driver(&self) -> Option<Arc<ClientState>> {
        self.driver.locked().upgrade()
    }

    pub(super) fn is_driven_by(&self, client: &Arc<ClientState>) -> bool {
        self.driver().is_some_and(|driver| Arc::ptr_eq(&driver, client))
    }

    /// The address of the main frame.
    pub(super) fn address(&self) -> String {
        self.address_of(&self.id).unwrap_or_default()
    }

    pub(super) fn address_of(&self, frame: &str) -> Option<String> {
        self.frames.address_of(frame)
    }

    /// The tab's execution contexts that `is_wanted` accepts, oldest first.
    pub(super) fn contexts(&self, is_wanted: impl Fn(&ExecutionContext) -> bool) -> Vec<ExecutionContext> {
        self.worlds.matching(is_wanted)
    }

    /// Evaluates `expression` in a context. A subframe or a worker gets less time than the main frame.
    ///
    /// Sends at once, not when first polled, so a caller that needs no answer may drop the future.
    pub(super) fn evaluate(
        &self,
        context: &ExecutionContext,
        expression: &str,
    ) -> impl Future<Output = Result<Value, CallError>> + use<> {
        let session = if context.frame == self.id {
            context.session.clone()
        } else {
            context.session.within(FRAME_DEADLINE)
        };
        let answer = session.call_as(EvaluateParams {
            context_id: Some(context.id),
            return_by_value: Some(true),
            await_promise: Some(true),
            silent: Some(true),
            ..EvaluateParams::new(own_script(expression))
        });
        async move { value_of(answer.await?) }
    }

    /// Evaluates `expression` in the observer's world of every frame, and returns the results of those that succeeded.
    pub(super) async fn ask_observers(&self, expression: &str) -> Vec<Value> {
        let observers = self.contexts(|context| context.is_observer);
        let answers = join_all(observers.iter().map(|context| self.evaluate(context, expression))).await;
        answers.into_iter().flatten().collect()
    }

    /// Waits until the page has rendered another frame, or for at most [`ANIMATION_FRAME_WAIT`].
    pub(super) async fn next_animation_frame(&self) {
        if let Some(observer) = self.worlds.observer_of(&self.id) {
            let drawn = self.evaluate(&observer, "webwitnessObserver.nextFrame()");
            let _ = timeout(ANIMATION_FRAME_WAIT, drawn).await;
        }
    }
}

/// The value that a script returned, or the first line of what it threw.
fn value_of(evaluation: Evaluation) -> Result<Value, CallError> {
    let exception = evaluation.exception_details.and_then(|details| details.exception);
    match exception.and_then(|exception| exception.description) {
        Some(thrown) => Err(CallError::Refused(thrown.lines().next().unwrap_or_default().into())),
        None => Ok(evaluation.result.value),
    }
}
