//! Reads the DOM snapshots of all a page's processes, and turns them into the DOM file (the capture's HTML) and the
//! layout.

use std::collections::HashMap;
use std::time::Duration;

use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::{Value, json};

use super::snapshot::{self, Frames, Snapshot};
use super::survey::{self, Question, Survey};
use super::{boxes, dom};
use crate::model::layout::{Layout, PROPERTIES};
use crate::model::run::Rect;
use crate::record::browser::cdp::{self, CallError, Session};
use crate::record::page::{FRAME_DEADLINE, Page, RemoteFrame};
use crate::store::redact::Redactor;

/// How long the main frame has for each part of a capture.
pub(super) const PAGE_DEADLINE: Duration = Duration::from_secs(8);

/// The gap of a page that is past the limits in `large-pages.js`.
const TOO_LARGE: &str = "the page is too large, so only the part in view is in its DOM and layout";

/// The browser's responses from which the DOM file and the layout are made.
pub(super) struct RawTree {
    /// The JSON of the snapshot of the main frame's process.
    main_snapshot: String,
    remote_snapshots: Vec<RemoteSnapshot>,
    pub(super) survey: Survey,
}

pub(super) struct Tree {
    /// The text of the DOM file.
    pub(super) dom: String,
    pub(super) layout: Layout,
    /// The backend node ids of the fields whose values were left out.
    pub(super) masked_fields: Vec<i64>,
    /// Describes a part of the page that is missing from `dom`.
    pub(super) gap: Option<String>,
}

/// What the observer script reads of a page that is too large for a snapshot.
#[derive(Deserialize)]
struct View {
    snapshot: Value,
    /// The areas whose content it could not read, and which may therefore show a secret.
    unread: Vec<Rect>,
}

/// The snapshot of a frame that lives in another process than its parent.
struct RemoteSnapshot {
    url: String,
    /// The frame's own session, as [`session_key`] names it.
    session: String,
    /// The frame's key in [`Frames`], unless its `iframe` could not be found.
    owner: Option<(String, i64)>,
    json: Result<String, CallError>,
}

impl RawTree {
    pub(super) async fn read(page: &Page, question: Question) -> Result<Self, CallError> {
        // A snapshot cannot be cancelled, so it is only asked for once the page's size is known.
        let survey = survey::ask(page, question).await?;
        if survey.is_too_large {
            return Self::read_view(page, survey).await;
        }
        let main_snapshot = snapshot::request(&page.session.within(PAGE_DEADLINE));
        let remote_frames = page.frames.remote_frames().into_iter();
        let remote_snapshots = join_all(remote_frames.map(|frame| RemoteSnapshot::read(page, frame)));
        let (main_snapshot, remote_snapshots) = tokio::join!(main_snapshot, remote_snapshots);
        Ok(Self {
            main_snapshot: main_snapshot?,
            remote_snapshots,
            survey,
        })
    }

    /// Reads only the part of the main frame that is in view.
    async fn read_view(page: &Page, mut survey: Survey) -> Result<Self, CallError> {
        let observer = page.worlds.observer_of(&page.id);
        let observer = observer.ok_or(CallError::Refused("the page is too large to read".into()))?;
        let properties = Vec::from_iter(PROPERTIES.iter().map(|property| property.name));
        let script = format!("webwitnessObserver.view({})", json!(properties));
        let answer = page.evaluate(&observer, &script).await?;
        let view = View::deserialize(answer).map_err(|error| CallError::Refused(error.to_string()))?;
        survey.masks.extend(view.unread);
        Ok(Self {
            main_snapshot: view.snapshot.to_string(),
            remote_snapshots: Vec::new(),
            survey,
        })
    }

    /// Makes the DOM file and the layout, and registers the page's passwords with the redactor. This is CPU-bound, so
    /// call it on a blocking thread.
    pub(super) fn decode(self, redactor: &Redactor) -> Result<Tree, String> {
        let mut frames: Frames = HashMap::new();
        let mut gap = self.survey.is_too_large.then(|| TOO_LARGE.to_owned());
        for remote in self.remote_snapshots {
            match remote.json {
                Ok(json) => {
                    if let Some(owner) = remote.owner
                        && let Ok(snapshot) = parse(&json)
                    {
                        frames.insert(owner, (remote.session, snapshot));
                    }
                }
                Err(late @ CallError::Late(_)) => {
                    gap = Some(format!("the frame {} is missing from the DOM: {late}", remote.url));
                }
                // The frame was removed, or is between two documents.
                Err(CallError::Gone | CallError::Refused(_)) => {}
            }
        }

        let snapshot = parse(&self.main_snapshot)?;
        let survey = self.survey;
        let mut secret_fields = survey.fields;
        secret_fields.retain(|field| field.has_secret(redactor));
        let written = dom::write(&snapshot, &frames, &secret_fields, redactor);
        for password in &written.passwords {
            redactor.learn_password(password);
        }

        let css_width = survey.viewport.map(|viewport| viewport.width);
        let layout = Layout {
            node_count: written.node_count,
            fonts: survey.fonts,
            ..boxes::layout(&written.documents, survey.details_by_frame, css_width)
        };
        Ok(Tree {
            dom: written.html,
            layout,
            masked_fields: written.masked_fields,
            gap,
        })
    }
}

impl RemoteSnapshot {
    async fn read(page: &Page, frame: RemoteFrame) -> Self {
        let json = snapshot::request(&frame.session.within(FRAME_DEADLINE));
        let (json, owner) = tokio::join!(json, page.frames.owner_of(&frame.id));
        Self {
            url: page.address_of(&frame.id).unwrap_or_default(),
            session: session_key(page, &frame.session),
            owner: owner
                .ok()
                .map(|owner| (session_key(page, &owner.session), *owner.node.inner())),
            json,
        }
    }
}

/// The name of a session in [`Frames`], which is empty for the page's own.
fn session_key(page: &Page, session: &Session) -> String {
    if session.id == page.session.id {
        String::new()
    } else {
        session.id.to_string()
    }
}

fn parse(json: &str) -> Result<Snapshot, String> {
    cdp::parse(json).map_err(|error| format!("the answer is unreadable: {error}"))
}
