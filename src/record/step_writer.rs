//! One tab's steps, in order: the one that is open, and the filing of those that have ended.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use tokio::task::JoinHandle;
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;

use super::Recording;
use super::capture::pending::{CaptureResult, PendingCapture};
use super::page::Page;
use super::steps::intent::{DomEvent, Intent};
use crate::run::{Rect, Step, slug};
use crate::terminal::shortened;

const MAX_LABEL_CHARS: usize = 300;

/// Resolves to a step once it is written.
pub(crate) type Filed = Shared<BoxFuture<'static, Option<Step>>>;

pub(crate) struct Timeline {
    page: Arc<Page>,
    /// Given at first use, so that a blank tab which nobody touches takes none.
    pub(crate) number: Option<u32>,
    /// The last action's step.
    pub(crate) cause: Option<u32>,
    pub(crate) open: Option<Open>,
    /// The state in which the last step ended.
    pub(crate) last: Option<PendingCapture>,
    pub(crate) ends_in_change: bool,
    pub(crate) filed: Option<Filed>,
}

pub(crate) struct Open {
    pub(crate) number: u32,
    pub(crate) intent: Intent,
    pub(crate) before: PendingCapture,
    pub(crate) after: Option<PendingCapture>,
    /// What changes in the page until then belongs to this step.
    pub(crate) absorbs_until: Option<Instant>,
    /// Takes `after`, and ends the step if nothing follows.
    pub(crate) ending: Option<AbortOnDropHandle<()>>,
    pub(crate) answer: Option<String>,
    element_box: Option<JoinHandle<Option<Rect>>>,
}

impl Timeline {
    pub(crate) fn new(page: Arc<Page>) -> Self {
        Self { page, number: None, cause: None, open: None, last: None, ends_in_change: false, filed: None }
    }

    /// Opens a step. One that is still open ends where this one begins.
    pub(crate) fn begin(&mut self, intent: Intent, before: PendingCapture) {
        self.end(before.clone());
        let recording = &self.page.recording;
        let tab = *self.number.get_or_insert_with(|| recording.tabs_numbered.fetch_add(1, Ordering::Relaxed) + 1);
        let number = recording.steps.begin(Step {
            action: intent.action().into(),
            label: label(recording, &intent),
            tab,
            url: self.page.address(),
            before: before.state().and_then(|state| recording.steps.known(&state)),
            ..Step::default()
        });
        self.ends_in_change = intent.action() == "change";
        if !matches!(intent.action(), "change" | "mark" | "inspect") {
            self.cause = Some(number);
        }
        let (after, absorbs_until, ending, answer, element_box) = (None, None, None, None, None);
        self.open = Some(Open { number, intent, before, after, absorbs_until, ending, answer, element_box });
    }

    /// Records that the page is no longer as the last step left it, if that is so.
    pub(crate) fn account_for(&mut self, seen: &PendingCapture) {
        let Some((last, now)) = self.last.clone().zip(seen.state()) else { return };
        if !self.ends_in_change && self.open.is_none() && last.state().is_some_and(|then| then.differs_from(&now)) {
            self.begin(Intent::plain("change", "the page changed"), last);
            self.end(seen.clone());
        }
    }

    /// Shows the open step an event of `frame`.
    pub(crate) fn see(&mut self, seen: &DomEvent, frame: &str) {
        let Some(open) = &mut self.open else { return };
        if open.intent.see(seen) {
            self.outline(seen, frame);
        }
    }

    /// Takes the event's element for the open step's.
    pub(crate) fn outline(&mut self, seen: &DomEvent, frame: &str) {
        let Some(open) = &mut self.open else { return };
        let (page, frame, rect) = (self.page.clone(), frame.to_owned(), seen.element.rect);
        open.element_box = Some(tokio::spawn(async move { page.in_viewport(&frame, rect?).await }));
        self.relabel();
    }

    /// Brings the open step's provisional line up to date.
    pub(crate) fn relabel(&self) {
        let (Some(open), recording) = (&self.open, &self.page.recording) else { return };
        recording.steps.amend(open.number, |step| {
            (step.action, step.label) = (open.intent.action().into(), label(recording, &open.intent));
            step.before = open.before.state().and_then(|state| recording.steps.known(&state));
        });
    }

    /// Ends the open step, if there is one, and files it behind the earlier ones.
    pub(crate) fn end(&mut self, after: PendingCapture) {
        let Some(open) = self.open.take() else { return };
        let Open { number, intent, before, answer, element_box, .. } = open;
        self.last = Some(after.clone());
        let (page, earlier) = (self.page.clone(), self.filed.take());
        let filing = self.page.recording.steps.filing.spawn(async move {
            if let Some(earlier) = earlier {
                earlier.await;
            }
            let outcomes = [before.outcome().await, after.outcome().await];
            let element_box = match element_box {
                Some(measured) => {
                    tokio::time::timeout(Duration::from_secs(1), measured).await.ok().and_then(Result::ok)
                }
                None => None,
            };
            let known =
                Step { answer, unsettled: after.unsettled(), element_box: element_box.flatten(), ..Step::default() };
            tokio::task::spawn_blocking(move || file(&page, number, &intent, outcomes, known)).await.ok().flatten()
        });
        self.filed = Some(filing.map(|filed| filed.ok().flatten()).boxed().shared());
    }
}

/// Stores the captures and finishes the line, of which `known` has the fields that need neither. Blocks.
fn file(page: &Page, number: u32, intent: &Intent, [before, after]: [CaptureResult; 2], known: Step) -> Option<Step> {
    let recording = &page.recording;
    let stem =
        format!("{number:03}-{}", slug(&recording.guarded.writer.redactor.text(&intent.file_words())).to_lowercase());
    let mut gaps = Vec::new();
    let mut store = |outcome: &CaptureResult, side: &str| {
        gaps.extend(outcome.as_ref().ok().and_then(|state| state.gap.clone()));
        let stored = outcome.clone().and_then(|state| recording.steps.store(&state, &format!("{stem}.{side}")));
        stored.map_err(|why| gaps.push(format!("no capture {side} the step: {why}"))).ok()
    };
    let captures = (store(&before, "before"), store(&after, "after"));
    gaps.dedup();
    let label = match (intent.action(), &after) {
        ("popup", Ok(state)) => label(recording, &Intent::plain("popup", format!("popup opens {}", state.url))),
        _ => label(recording, intent),
    };
    recording.steps.finish(number, |step| {
        *step = Step {
            t: step.t,
            step: number,
            tab: step.tab,
            action: intent.action().into(),
            label,
            url: after.as_ref().map_or_else(|_| page.address(), |state| state.url.clone()),
            before: captures.0,
            after: captures.1,
            gap: (!gaps.is_empty()).then(|| gaps.join("; ")),
            viewport: after.or(before).ok().and_then(|state| state.viewport),
            ..known
        };
    })
}

/// Redacted before it is cut, since half of a secret is not recognised.
fn label(recording: &Recording, intent: &Intent) -> String {
    shortened(&recording.guarded.writer.redactor.text(&intent.label()), MAX_LABEL_CHARS)
}
