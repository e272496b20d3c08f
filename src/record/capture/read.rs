//! Takes a page's screenshot, DOM and layout. The browser's part is kept short, since a client may be
//! waiting; decoding, masking and serialising come after.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use futures_util::future::{BoxFuture, join_all};
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::MutexGuard;

use super::boxes::{self, Drawing};
use super::snapshot::Snapshot;
use super::{dom, mask};
use crate::browser::cdp::dom_snapshot::CaptureSnapshotParams;
use crate::browser::cdp::page::{CaptureScreenshotParams, CaptureScreenshotReturns};
use crate::browser::cdp::{self, CallError, Session};
use crate::browser::freeze::{self, Reading};
use crate::clock::now_ms;
use crate::layout::{Layout, PROPERTIES};
use crate::locked::Locked;
use crate::record::page::{ExecutionContext, FRAME_DEADLINE, Page, is_sensitive};
use crate::redact::Redactor;
use crate::run::{Rect, Viewport, sha256};

const DEADLINE: Duration = Duration::from_secs(8);

/// A page at one moment. Its DOM is redacted when it is stored, when more secrets may be known.
pub(crate) struct Captured {
    pub(crate) picture: Vec<u8>,
    pub(crate) picture_hash: String,
    pub(crate) dom: String,
    pub(crate) dom_hash: String,
    pub(crate) layout: Layout,
    pub(crate) layout_hash: String,
    pub(crate) url: String,
    pub(crate) viewport: Option<Viewport>,
    /// When the page came to be so, in ms since the epoch.
    pub(crate) since: u64,
    pub(crate) reading: Reading,
    /// A part that is missing from `dom`.
    pub(crate) gap: Option<String>,
}

/// The browser's answers.
pub(super) struct Raw {
    screenshot: String,
    snapshot: String,
    remote: Vec<Remote>,
    survey: Survey,
    url: String,
    taken_at: u64,
    reading: Reading,
}

pub(super) struct Failure {
    pub(super) why: String,
    /// Whether another attempt could do better.
    pub(super) may_pass: bool,
}

/// The snapshot of a frame in another process.
struct Remote {
    url: String,
    session: String,
    /// The session and the node of its `iframe`.
    owner: Option<(String, i64)>,
    snapshot: Result<String, CallError>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Survey {
    /// How long the page has been as it is.
    still_ms: u64,
    viewport: Option<Viewport>,
    masks: Vec<Rect>,
    secrets: Vec<String>,
    /// The label and the value of each field that has been filled in.
    labelled: Vec<(String, String)>,
    fonts: BTreeMap<String, String>,
    drawings: Vec<Drawing>,
    #[serde(skip)]
    drawings_by_frame: HashMap<String, Vec<Drawing>>,
}

/// Lets the animations go on, however the capture ends.
struct Posed<'a>(&'a Page, Vec<ExecutionContext>);

/// A capture whose screenshot is under way.
pub(super) struct Begun<'a> {
    posed: Posed<'a>,
    document: Option<String>,
    reading: Reading,
    screenshot: BoxFuture<'static, Result<String, CallError>>,
    _screenshot_lock: Option<MutexGuard<'a, ()>>,
}

/// Poses the page, and asks for its screenshot.
pub(super) async fn begin(page: &Page) -> Result<Begun<'_>, Failure> {
    let _screenshot_lock = tokio::time::timeout(DEADLINE, page.screenshot_lock.lock()).await.ok();
    let document = document_of(page);
    let posed = Posed::new(page);
    // A screenshot does not queue behind scripts, so it would overtake the pose.
    let Ok(readings) = tokio::time::timeout(DEADLINE, posed.tell("pose")).await else {
        return Err(Failure { why: CallError::Late(DEADLINE).to_string(), may_pass: false });
    };
    let main = posed.1.iter().zip(readings).find(|(context, _)| context.frame == page.id);
    let reading = main.and_then(|(_, reading)| Reading::deserialize(reading.ok()?).ok()).unwrap_or_default();
    // With `clip` or `captureBeyondViewport` this would reset the client's emulation.
    let screenshot = CaptureScreenshotParams { optimize_for_speed: Some(true), ..Default::default() };
    let screenshot = page.session.within(DEADLINE).call_raw(screenshot.into());
    Ok(Begun { posed, document, reading, screenshot, _screenshot_lock })
}

impl Begun<'_> {
    /// The picture may be of any frame until it comes, so the page stays posed that long.
    pub(super) async fn finish(self) -> Result<Raw, Failure> {
        let (page, document, reading) = (self.posed.0, self.document, self.reading);
        let observers = page.contexts(|context| context.is_observer).into_iter();
        let surveys =
            observers.map(|context| (page.evaluate(&context, "webwitnessObserver.survey()"), context.frame)).collect();
        let snapshot = snapshot(&page.session.within(DEADLINE));
        let remote = join_all(page.remote_frames().into_iter().map(|(frame, session)| remote(page, frame, session)));
        let (screenshot, snapshot, remote, survey) =
            tokio::join!(self.screenshot, snapshot, remote, survey(page, surveys));

        let is_replaced = document_of(page) != document;
        let failure = |error: CallError| Failure {
            may_pass: is_replaced || matches!(error, CallError::Refused(_)),
            why: error.to_string(),
        };
        if is_replaced && document.is_some() {
            return Err(failure(CallError::Refused("the page kept navigating".into())));
        }
        let (screenshot, snapshot) = (screenshot.map_err(failure)?, snapshot.map_err(failure)?);
        Ok(Raw {
            screenshot,
            snapshot,
            remote,
            survey: survey.map_err(failure)?,
            url: page.address(),
            taken_at: now_ms(),
            reading,
        })
    }
}

impl Raw {
    /// Blocks.
    pub(super) fn decode(self, redactor: &Redactor) -> Result<Captured, String> {
        let parse =
            |json: &str| cdp::parse::<Snapshot>(json).map_err(|error| format!("the answer is unreadable: {error}"));
        let (mut frames, mut gap) = (HashMap::new(), None);
        for Remote { url, session, owner, snapshot } in self.remote {
            match snapshot.map_err(|error| (matches!(error, CallError::Late(_)), error.to_string())) {
                Ok(json) => frames.extend(owner.zip(parse(&json).ok().map(|snapshot| (session, snapshot)))),
                Err((true, why)) => gap = Some(format!("the frame {url} is missing from the DOM: {why}")),
                // It was removed, or is between two documents.
                Err((false, _)) => {}
            }
        }
        let snapshot = parse(&self.snapshot)?;
        let labelled = self.survey.labelled.into_iter().filter(|(label, _)| redactor.is_secret_name(label));
        let secrets: Vec<_> = labelled.map(|(_, value)| value).chain(self.survey.secrets).collect();
        let written = dom::write(&snapshot, &frames, &secrets, redactor);
        let layout =
            boxes::layout(&written.documents, self.survey.drawings_by_frame, self.survey.viewport.map(|it| it.width));
        let layout = Layout { node_count: written.node_count, fonts: self.survey.fonts, ..layout };
        written.passwords.iter().for_each(|password| redactor.learn_typed(password, &[]));

        let screenshot: CaptureScreenshotReturns =
            serde_json::from_str(&self.screenshot).map_err(|error| error.to_string())?;
        let mut picture = BASE64_STANDARD.decode(screenshot.data).map_err(|error| error.to_string())?;
        if !self.survey.masks.is_empty() {
            let painted = mask::paint(&picture, &self.survey.masks, self.survey.viewport);
            picture = painted.map_err(|error| format!("the screenshot could not be masked: {error}"))?;
        }
        Ok(Captured {
            picture_hash: sha256(&picture),
            dom_hash: sha256(written.html.as_bytes()),
            layout_hash: sha256(&layout.to_json()),
            layout,
            picture,
            dom: written.html,
            url: self.url,
            viewport: self.survey.viewport,
            since: self.taken_at.saturating_sub(self.survey.still_ms),
            reading: self.reading,
            gap,
        })
    }
}

impl Captured {
    /// Equal for equal pages.
    pub(crate) fn fingerprint(&self) -> String {
        format!("{} {} {}", self.dom_hash, self.picture_hash, self.url)
    }
}

impl<'a> Posed<'a> {
    fn new(page: &'a Page) -> Self {
        let is_frozen = page.is_frozen;
        Self(page, page.contexts(|context| is_frozen && !context.is_observer && !context.frame.is_empty()))
    }

    /// Sends at once, whether or not the answers are awaited.
    fn tell(&self, method: &str) -> impl Future<Output = Vec<Result<Value, CallError>>> + use<> {
        join_all(self.1.iter().map(|context| self.0.evaluate(context, &format!("{}?.{method}()", freeze::HANDLE))))
    }
}

impl Drop for Posed<'_> {
    fn drop(&mut self) {
        drop(self.tell("resume"));
    }
}

/// Differs after a navigation.
fn document_of(page: &Page) -> Option<String> {
    page.contexts(|context| context.frame == page.id).into_iter().next().map(|context| context.unique_id)
}

pub(super) fn snapshot(session: &Session) -> impl Future<Output = Result<String, CallError>> + use<> {
    let styles = PROPERTIES.iter().map(|property| property.name.to_owned()).collect();
    let params = CaptureSnapshotParams::new(styles);
    session.call_raw(
        CaptureSnapshotParams { include_paint_order: Some(true), include_dom_rects: Some(true), ..params }.into(),
    )
}

async fn remote(page: &Page, frame: String, session: Session) -> Remote {
    let (snapshot, owner) = tokio::join!(snapshot(&session.within(FRAME_DEADLINE)), page.owner_of(&frame));
    let name = |session: &Session| if session.id == page.session.id { String::new() } else { session.id.to_string() };
    let owner = owner.ok().map(|(session, node)| (name(&session), *node.inner()));
    Remote { url: page.address_of(&frame).unwrap_or_default(), session: name(&session), owner, snapshot }
}

/// Gathers what to hide. A frame that cannot say is hidden whole, and a page that cannot is not captured.
async fn survey(
    page: &Page,
    asked: Vec<(impl Future<Output = Result<Value, CallError>>, String)>,
) -> Result<Survey, CallError> {
    let has_masks = page.has_masks;
    let mut answers = HashMap::new();
    for (answer, frame) in asked {
        let survey = answer.await.map(|value| serde_json::from_value::<Survey>(value).unwrap_or_default());
        answers.insert(frame, survey);
    }
    let mut whole = match answers.remove(&page.id) {
        Some(Ok(survey)) => survey,
        Some(Err(error)) if has_masks => return Err(CallError::Refused(format!("`mask` cannot be applied: {error}"))),
        None if has_masks => return Err(CallError::Refused("`mask` cannot be applied where no script runs".into())),
        _ => Survey::default(),
    };
    whole.drawings_by_frame.insert(page.id.clone(), std::mem::take(&mut whole.drawings));
    let subframes: Vec<_> = page.frames.locked().iter().map(|(id, frame)| (id.clone(), frame.url.clone())).collect();
    for (frame, url) in subframes.into_iter().filter(|(frame, _)| *frame != page.id) {
        let survey = answers.remove(&frame).and_then(Result::ok);
        if is_sensitive(&url) || (has_masks && survey.is_none()) {
            whole.masks.extend(page.place_of(&frame, None).await);
        } else if let Some(survey) = survey {
            whole.secrets.extend(survey.secrets);
            whole.labelled.extend(survey.labelled);
            whole.fonts.extend(survey.fonts);
            whole.drawings_by_frame.insert(frame.clone(), survey.drawings);
            for mask in survey.masks {
                whole.masks.extend(page.place_of(&frame, Some(mask)).await);
            }
        }
    }
    Ok(whole)
}
