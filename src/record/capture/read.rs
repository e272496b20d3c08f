//! Makes one attempt to read a page's screenshot, DOM and layout from the browser.
//!
//! When the freeze is on, the page is *posed* during the attempt: each animation is pinned to a fixed frame, so that
//! every run produces the same screenshot.

use std::time::Duration;

use futures_util::future::{BoxFuture, join_all};
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::MutexGuard;
use tokio::time::{sleep, timeout};

use super::captured::RawCapture;
use super::survey::Question;
use super::tree::{PAGE_DEADLINE, RawTree};
use crate::record::browser::cdp::CallError;
use crate::record::browser::cdp::page::CaptureScreenshotParams;
use crate::record::browser::freeze::{self, Reading};
use crate::record::page::{ExecutionContext, Page};
use crate::system::clock::now_ms;

const NAVIGATION_POLL_INTERVAL: Duration = Duration::from_millis(50);

/// An attempt whose screenshot is under way.
pub(super) struct Attempt<'a> {
    pose: Pose<'a>,
    /// Identifies the document that the attempt began on.
    document: Option<String>,
    reading: Reading,
    screenshot: BoxFuture<'static, Result<String, CallError>>,
    _screenshot_lock: Option<MutexGuard<'a, ()>>,
}

pub(super) struct Failure {
    pub(super) why: String,
    /// Whether another attempt could do better.
    pub(super) is_retryable: bool,
}

impl Failure {
    pub(super) fn retryable(why: impl ToString) -> Self {
        Self {
            why: why.to_string(),
            is_retryable: true,
        }
    }

    pub(super) fn lasting(why: impl ToString) -> Self {
        Self {
            why: why.to_string(),
            is_retryable: false,
        }
    }
}

/// A guard that unpins the page's animations when it is dropped, however the attempt ends.
struct Pose<'a> {
    page: &'a Page,
    /// The main world of each frame. There are none unless the page is frozen.
    contexts: Vec<ExecutionContext>,
}

impl<'a> Attempt<'a> {
    /// Poses the page, and asks for its screenshot.
    pub(super) async fn begin(page: &'a Page) -> Result<Self, Failure> {
        let screenshot_lock = timeout(PAGE_DEADLINE, page.screenshot_lock.lock()).await.ok();
        let document = document_of(page);
        let pose = Pose::new(page);
        // Wait for the pose to be applied. A screenshot is not queued behind scripts, so it could otherwise be taken
        // first.
        let Ok(answers) = timeout(PAGE_DEADLINE, pose.call_freeze("pose")).await else {
            return Err(Failure::lasting(CallError::Late(PAGE_DEADLINE)));
        };
        let mut reading = pose.main_frame_reading(answers).unwrap_or_default();
        // A frame, a worker or a connection could also change the page at any time.
        let is_alone = page.contexts(|context| context.frame != page.id).is_empty();
        reading.is_idle &= is_alone && !page.activity.traffic().has_open_connection();
        // With `clip` or `captureBeyondViewport` this would reset the client's emulation.
        let params = CaptureScreenshotParams {
            optimize_for_speed: Some(true),
            ..Default::default()
        };
        let screenshot = page.session.within(PAGE_DEADLINE).call_raw(params.into());
        Ok(Self {
            pose,
            document,
            reading,
            screenshot,
            _screenshot_lock: screenshot_lock,
        })
    }

    /// Reads the DOM and the layout, and waits for the screenshot. The screenshot may be of any frame up to its
    /// arrival, so the page stays posed until then.
    pub(super) async fn finish(self) -> Result<RawCapture, Failure> {
        let page = self.pose.page;
        let reading = async { tokio::join!(self.screenshot, RawTree::read(page, Question::Survey)) };
        // The browser never answers a request for a screenshot of a document that has since been replaced.
        let replaced = async {
            while document_of(page) == self.document {
                sleep(NAVIGATION_POLL_INTERVAL).await;
            }
        };
        let (screenshot, tree) = tokio::select! {
            answers = reading => answers,
            () = replaced => return Err(Failure::retryable("the page kept navigating")),
        };

        let has_navigated = document_of(page) != self.document;
        if has_navigated && self.document.is_some() {
            return Err(Failure::retryable("the page kept navigating"));
        }
        let to_failure = |error: CallError| Failure {
            is_retryable: has_navigated || matches!(error, CallError::Refused(_)),
            why: error.to_string(),
        };
        Ok(RawCapture {
            screenshot: screenshot.map_err(to_failure)?,
            tree: tree.map_err(to_failure)?,
            url: page.address(),
            taken_at: now_ms(),
            reading: self.reading,
        })
    }
}

impl<'a> Pose<'a> {
    fn new(page: &'a Page) -> Self {
        let contexts = page.contexts(|context| page.is_frozen && !context.is_observer && !context.frame.is_empty());
        Self { page, contexts }
    }

    /// Calls a method of the freeze in every frame. Sends at once, whether or not the answers are awaited.
    fn call_freeze(&self, method: &str) -> impl Future<Output = Vec<Result<Value, CallError>>> + use<> {
        let script = format!("{}?.{method}()", freeze::HANDLE);
        join_all(self.contexts.iter().map(|context| self.page.evaluate(context, &script)))
    }

    /// Picks the main frame's clock and time zone out of the results of the `pose` calls.
    fn main_frame_reading(&self, answers: Vec<Result<Value, CallError>>) -> Option<Reading> {
        let position = self.contexts.iter().position(|context| context.frame == self.page.id)?;
        let answer = answers.into_iter().nth(position)?.ok()?;
        Reading::deserialize(answer).ok()
    }
}

impl Drop for Pose<'_> {
    fn drop(&mut self) {
        let _unawaited = self.call_freeze("resume");
    }
}

/// An id of the main frame's document, which differs after a navigation.
fn document_of(page: &Page) -> Option<String> {
    let contexts = page.contexts(|context| context.frame == page.id);
    contexts.into_iter().next().map(|context| context.unique_id)
}
