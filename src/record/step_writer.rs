//! Writes one tab's steps, each once its captures are ready, and in order.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tracing::debug;

use super::background::in_background;
use super::capture::{CaptureResult, PendingCapture};
use super::frame_names;
use super::page::Page;
use super::recording::Recording;
use super::steps::Intent;
use crate::locked::Locked;
use crate::run::{Act, Input, Locator, Rect, Setup, Step, slug};
use crate::terminal::shortened;

const MAX_LABEL_CHARS: usize = 300;
const MEASURING_TIMEOUT: Duration = Duration::from_secs(1);

pub(super) struct StepWriter {
    pub(super) tab_number: Option<u32>,
    /// The step of the last action.
    pub(super) cause: Option<u32>,
    /// That of the last step.
    pub(super) test: Option<u32>,
    /// Resolves to the last step that has ended, once it is written.
    pub(super) last_written: Option<Shared<BoxFuture<'static, Option<Step>>>>,
    page: Arc<Page>,
    recording: Arc<Recording>,
    open: Option<OpenStep>,
}

struct OpenStep {
    number: u32,
    before: PendingCapture,
    element_box: Option<JoinHandle<Option<Rect>>>,
    setup: Setup,
    /// Of the frame that its element is in, which the action may remove.
    frames: Option<JoinHandle<Option<Vec<Locator>>>>,
}

impl StepWriter {
    pub(super) fn new(page: Arc<Page>, recording: Arc<Recording>) -> Self {
        Self { page, recording, tab_number: None, cause: None, test: None, last_written: None, open: None }
    }

    pub(super) fn begin(&mut self, intent: &Intent, before: PendingCapture) {
        let log = &self.recording.steps;
        let mut setup = std::mem::take(&mut self.page.setup.locked().pending);
        setup.unrecorded.append(&mut self.recording.unrecorded.locked());
        if self.tab_number.is_none() {
            let (context, is_incognito) = log.context(&self.page.context, false);
            let (seed, came_with_browser) = (Some(self.page.seed), self.page.came_with_browser);
            setup = Setup { context: Some(context), is_incognito, came_with_browser, seed, ..setup };
        }
        let (test, hook) = self.recording.tests.current(&self.page.client.locked()).unzip();
        // Between two tests, what the page does by itself comes of the first.
        self.test = test.or(self.test.filter(|_| intent.action() == "change"));
        let number = log.begin(Step {
            test: self.test,
            hook: hook.flatten(),
            action: intent.action().into(),
            label: label(&self.recording, intent),
            tab: *self.tab_number.get_or_insert_with(|| log.next_tab_number()),
            url: self.page.address(),
            before: before.finished().and_then(|captured| log.known(&captured)),
            ..Step::default()
        });
        debug!(tab = self.page.ordinal, step = number, action = intent.action(), "a step begins");
        self.cause = intent.is_cause().then_some(number).or(self.cause);
        self.open = Some(OpenStep { number, before, element_box: None, setup, frames: None });
    }

    /// Brings the open step's provisional line up to date.
    pub(super) fn relabel(&self, intent: &Intent) {
        let (Some(open), log) = (&self.open, &self.recording.steps) else { return };
        log.amend(open.number, |step| {
            (step.action, step.label) = (intent.action().into(), label(&self.recording, intent));
            step.before = open.before.finished().and_then(|captured| log.known(&captured));
        });
    }

    pub(super) fn locate(&mut self, frame: String, rect: Option<Rect>) {
        let (Some(open), page) = (&mut self.open, self.page.clone()) else { return };
        open.frames = Some(name_frames(&page, &frame));
        open.element_box = Some(tokio::spawn(async move { page.in_viewport(&frame, rect?).await }));
    }

    pub(super) fn end(&mut self, intent: Intent, after: PendingCapture) {
        let Some(OpenStep { number, before, element_box, mut setup, frames }) = self.open.take() else { return };
        // These steps are the emulation.
        if matches!(intent.action(), "resize" | "emulate" | "popup") {
            setup.emulation.append(&mut self.page.setup.locked().pending.emulation);
        }
        let [own, dropped_in] = intent.frames().map(|frame| frame.map(|frame| (&self.page, frame)));
        let frames = [
            frames.or_else(|| own.map(|(page, it)| name_frames(page, it))),
            dropped_in.map(|(page, it)| name_frames(page, it)),
        ];
        let (page, recording, earlier) = (self.page.clone(), self.recording.clone(), self.last_written.take());
        let writing = self.recording.writes.spawn(async move {
            if let Some(earlier) = earlier {
                earlier.await;
            }
            let results = [before.result().await, after.result().await];
            let element_box = async { timeout(MEASURING_TIMEOUT, element_box?).await.ok()?.ok()? }.await;
            let (answer, unsettled) = (intent.answer.clone(), after.unsettled());
            let (input, setup) =
                (input_of(&intent, frames).await, Some(setup).filter(|setup| *setup != Setup::default()));
            let known = Step {
                step: number,
                url: page.address(),
                answer,
                unsettled,
                element_box,
                input,
                setup,
                ..Step::default()
            };
            in_background(move || write(&recording, &intent, results, known)).await.flatten()
        });
        self.last_written = Some(writing.map(|written| written.ok().flatten()).boxed().shared());
    }
}

fn name_frames(page: &Arc<Page>, frame: &str) -> JoinHandle<Option<Vec<Locator>>> {
    let (page, frame) = (page.clone(), frame.to_owned());
    tokio::spawn(async move { timeout(MEASURING_TIMEOUT, frame_names::around(&page, &frame)).await.ok()?.ok() })
}

/// An element whose frames could not be named is not named at all.
async fn input_of(intent: &Intent, frames: [Option<JoinHandle<Option<Vec<Locator>>>>; 2]) -> Option<Input> {
    let mut input = intent.input()?;
    let onto = if let Act::Drag { onto, .. } = &mut input.act { onto.as_deref_mut() } else { None };
    for (locator, frames) in
        [input.element.as_mut(), onto].into_iter().zip(frames).filter_map(|(it, frames)| it.zip(frames))
    {
        locator.frames = frames.await.ok()??;
    }
    if let (Act::Upload { files }, Ok(here)) = (&mut input.act, std::env::current_dir()) {
        let inside = format!("{}/", here.display());
        files.iter_mut().for_each(|file| *file = file.strip_prefix(&inside).unwrap_or(file).into());
    }
    Some(input)
}

/// Stores the captures and finishes the line, of which `known` has the fields that need neither. Blocks.
fn write(recording: &Recording, intent: &Intent, [before, after]: [CaptureResult; 2], known: Step) -> Option<Step> {
    let words = slug(&recording.writer.redactor.text(&intent.file_words())).to_lowercase();
    let mut gaps = Vec::new();
    let mut store = |result: &CaptureResult, side: &str| {
        gaps.extend(result.as_ref().ok().and_then(|captured| captured.gap.clone()));
        let stem = format!("{:03}-{words}.{side}", known.step);
        let stored = result.clone().and_then(|captured| recording.steps.store(&captured, &stem));
        stored.map_err(|why| gaps.push(format!("no capture {side} the step: {why}"))).ok()
    };
    let captures = (store(&before, "before"), store(&after, "after"));
    gaps.dedup();
    let label = match (intent.action(), &after) {
        ("popup", Ok(captured)) => label(recording, &Intent::plain("popup", format!("popup opens {}", captured.url))),
        _ => label(recording, intent),
    };
    recording.steps.finish(known.step, |step| {
        *step = Step {
            t: step.t,
            test: step.test,
            hook: step.hook.take(),
            tab: step.tab,
            action: intent.action().into(),
            label,
            url: after.as_ref().map_or(known.url, |captured| captured.url.clone()),
            before: captures.0,
            after: captures.1,
            gap: (!gaps.is_empty()).then(|| gaps.join("; ")),
            changed_at: after.as_ref().ok().filter(|_| intent.action() == "change").map(|captured| captured.since),
            clock: after.as_ref().ok().and_then(|captured| captured.reading.clock),
            viewport: after.or(before).ok().and_then(|captured| captured.viewport),
            ..known
        };
    })
}

/// Redacted before it is cut, since half of a secret is not recognised.
fn label(recording: &Recording, intent: &Intent) -> String {
    shortened(&recording.writer.redactor.text(&intent.label()), MAX_LABEL_CHARS)
}
