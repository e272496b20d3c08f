//! Writes one tab's steps in order, each as soon as its captures are ready. A step is one action, with a capture
//! (screenshot, DOM and layout) from before it and one of each state that the page then settled in.
//!
//! The methods are called under the tab's lock, so they only start work and never wait for it.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, OptionFuture, Shared};
use tokio::time::timeout;
use tracing::debug;

use super::background::in_background;
use super::capture::{Captured, PendingCapture};
use super::frame_locators;
use super::page::Page;
use super::recording::Recording;
use super::step_line::{StepCaptures, StepLine, redacted_label};
use super::steps::{Ending, Intent};
use crate::model::run::{
    Capture, FileChange, Input, Locator, Outlines, RecordedAction, Rect, Setup, Step, StepAction, Unrecorded,
};
use crate::system::clock::now_ms;
use crate::system::locked::Locked;

/// How long the browser has to report an element's position, and the `iframe` elements that contain it.
const LOCATING_TIMEOUT: Duration = Duration::from_secs(5);
/// A step keeps at most this many captures besides its first and its last.
const MAX_STATES: usize = 12;

/// Turns the beginning and end of each of a tab's steps into a line of `steps.jsonl` and its capture files.
pub(super) struct StepWriter {
    /// The tab's number in the record, which it gets at its first step.
    pub(super) tab_number: Option<u32>,
    /// The number of the last step that acted on the page, as opposed to a mark, an inspection or a change by the page
    /// itself.
    pub(super) last_action: Option<u32>,
    /// The test that the last step belongs to.
    pub(super) test: Option<u32>,
    /// Resolves to the last step that has been saved or has ended, once it is written.
    pub(super) last_written: Option<Shared<BoxFuture<'static, Option<Step>>>>,
    /// The files of the `edit` step that is about to begin.
    pub(super) next_files: Option<EditedFiles>,
    page: Arc<Page>,
    recording: Arc<Recording>,
    open: Option<OpenStep>,
    /// The capture on which the last step that was written ended.
    last_capture: Arc<Mutex<Option<Arc<Captured>>>>,
}

/// The result of a question to the browser about the step's element. It is `None` if there was no answer in time.
type Located<T> = Shared<BoxFuture<'static, Option<T>>>;

/// The files of an edit, which are known once it is over.
pub(crate) type EditedFiles = Shared<BoxFuture<'static, Vec<FileChange>>>;

/// A step that has begun and not ended.
#[derive(Clone)]
struct OpenStep {
    number: u32,
    before: PendingCapture,
    /// The states that the page has reached since the action.
    states: Vec<PendingCapture>,
    /// How often the step has been written so far.
    saves: u32,
    setup: Setup,
    /// The element's place in the viewport.
    element_box: Option<Located<Rect>>,
    /// The `iframe` elements that contain the element. They are asked for as soon as the element is known, since the
    /// action may remove the element's frame.
    element_frames: Option<Located<Vec<Locator>>>,
    files: Option<EditedFiles>,
    /// How many documents the tab had had when the step began.
    documents_before: u32,
}

impl StepWriter {
    pub(super) fn new(page: Arc<Page>, recording: Arc<Recording>) -> Self {
        Self {
            page,
            recording,
            tab_number: None,
            last_action: None,
            test: None,
            last_written: None,
            next_files: None,
            open: None,
            last_capture: Arc::default(),
        }
    }

    /// Numbers a new step and writes a provisional line for it in `steps.jsonl`, which is replaced when the step is
    /// finished.
    pub(super) fn begin(&mut self, intent: &Intent, before: PendingCapture) {
        let setup = self.take_setup();
        let (test, hook) = self.recording.tests.current(&self.page.client.locked()).unzip();
        // A change that the page makes by itself between two tests is attributed to the earlier test.
        let stays_in_last_test = test.is_none() && intent.action() == StepAction::Change;
        if !stays_in_last_test {
            self.test = test;
        }
        let log = &self.recording.steps;
        let number = log.begin(Step {
            test: self.test,
            hook: hook.flatten(),
            action: intent.action(),
            label: redacted_label(&self.recording, &intent.label()),
            tab: *self.tab_number.get_or_insert_with(|| log.next_tab_number()),
            url: self.page.address(),
            before: existing_files_of(&self.recording, &before),
            ..Step::default()
        });
        debug!(tab = self.page.ordinal, step = number, action = %intent.action(), "a step begins");
        if intent.is_action() {
            self.last_action = Some(number);
            // These were passed before the action.
            self.page.outlines.locked().take_passed();
        }
        self.open = Some(OpenStep {
            number,
            before,
            states: Vec::new(),
            saves: 0,
            setup,
            element_box: None,
            element_frames: None,
            files: self.next_files.take_if(|_| intent.action() == StepAction::Edit),
            documents_before: self.page.documents.load(Ordering::Relaxed),
        });
    }

    /// Brings the open step's provisional line up to date.
    pub(super) fn relabel(&self, intent: &Intent) {
        let Some(open) = &self.open else { return };
        self.recording.steps.amend(open.number, |step| {
            step.action = intent.action();
            step.label = redacted_label(&self.recording, &intent.label());
            step.before = existing_files_of(&self.recording, &open.before);
        });
    }

    /// Starts to find where the open step's element is. `rect` is its box in the coordinates of `frame`.
    pub(super) fn locate(&mut self, frame: String, rect: Option<Rect>) {
        let Some(open) = &mut self.open else { return };
        open.element_frames = Some(locate_frames(&self.page, &frame));
        let page = self.page.clone();
        open.element_box = Some(ask(async move { page.frames.in_viewport(&frame, rect?).await }));
    }

    /// Adds a state to the open step.
    pub(super) fn reach(&mut self, state: PendingCapture) {
        if let Some(open) = self.open.as_mut().filter(|open| open.states.len() < MAX_STATES) {
            open.states.push(state);
        }
    }

    pub(super) fn forget_states(&mut self) {
        if let Some(open) = &mut self.open {
            open.states.clear();
        }
    }

    /// Writes what the open step has so far to its provisional line, for the live page and in case the run is killed.
    pub(super) fn save(&mut self, intent: Intent) {
        let Some(open) = &mut self.open else { return };
        let mut saved = open.clone();
        open.saves += 1;
        if let Some(latest) = saved.states.pop() {
            let partial = Step {
                derived: self.page.derived.locked().clone(),
                ..Step::default()
            };
            self.write(saved, intent, latest, None, partial);
        }
    }

    /// Ends the open step, and writes it.
    pub(super) fn end(&mut self, intent: Intent, after: PendingCapture, ending: Ending) {
        let Some(mut step) = self.open.take() else { return };
        self.add_setup_made_during(&intent, &mut step.setup);
        let partial = Step {
            ended: Some(now_ms()),
            outlines: Outlines {
                passed: self.page.outlines.locked().take_passed(),
                last: Vec::new(),
            },
            ..Step::default()
        };
        self.write(step, intent, after, Some(ending), partial);
    }

    /// Starts a task that writes a step after the tab's earlier ones, once its captures and locators are ready. A step
    /// with no `ending` is still open.
    fn write(&mut self, step: OpenStep, intent: Intent, after: PendingCapture, ending: Option<Ending>, partial: Step) {
        let page = self.page.clone();
        let locate = |frame| locate_frames(&page, frame);
        let element_frames = step.element_frames.or_else(|| intent.element_frame().map(locate));
        let drop_target_frames = intent.drop_frame().map(locate);
        let has_new_document = page.documents.load(Ordering::Relaxed) != step.documents_before;
        // A reload resets the page, which the steps after an edit may depend on.
        let reload = (intent.action() == StepAction::Edit && has_new_document).then_some(Input {
            act: RecordedAction::Reload,
            element: None,
        });
        let recording = self.recording.clone();
        let previous = self.last_written.take();
        let last_capture = self.last_capture.clone();
        let writing = self.recording.writes.spawn(async move {
            OptionFuture::from(previous).await;
            let earlier = last_capture.locked().take();
            let captures = StepCaptures::when_ready(earlier, &step.before, &step.states, &after).await;
            *last_capture.locked() = captures.last();
            let mut partial = Step {
                step: step.number,
                url: page.address(),
                answer: intent.notes.answer.clone(),
                check: intent.notes.check.as_deref().cloned(),
                files: OptionFuture::from(step.files).await.unwrap_or_default(),
                element_box: OptionFuture::from(step.element_box).await.flatten(),
                input: rerun_input(&intent, element_frames, drop_target_frames)
                    .await
                    .or(reload),
                setup: (step.setup != Setup::default()).then_some(step.setup),
                ..partial
            };
            if ending.is_some() {
                partial.derived = std::mem::take(&mut *page.derived.locked());
            }
            let line = StepLine {
                intent,
                captures,
                ending,
                earlier_saves: step.saves,
                partial,
            };
            in_background(move || line.write(&recording)).await.flatten()
        });
        self.last_written = Some(writing.map(|written| written.ok().flatten()).boxed().shared());
    }

    /// Removes and returns the settings, such as emulation, that were applied since the last step. A tab's first step
    /// also says how the tab was opened.
    fn take_setup(&self) -> Setup {
        let mut setup = std::mem::take(&mut self.page.setup.locked().pending);
        setup.unrecorded.append(&mut self.recording.unrecorded.locked());
        if self.tab_number.is_none() {
            let context = self.recording.steps.browser_context(&self.page.browser_context);
            setup.context = Some(context.number);
            setup.is_incognito = context.is_incognito;
            setup.came_with_browser = self.page.came_with_browser;
            setup.seed = Some(self.page.seed);
        }
        setup
    }

    /// Moves into `setup` what was set up during a step and belongs to that step, not to the next.
    fn add_setup_made_during(&self, intent: &Intent, setup: &mut Setup) {
        let pending = &mut self.page.setup.locked().pending;
        // The emulation that comes during these steps is part of what they do.
        if matches!(
            intent.action(),
            StepAction::Resize | StepAction::Emulate | StepAction::Popup
        ) {
            setup.emulation.append(&mut pending.emulation);
        }
        // A client's route handler rewrites a request during the step that sent it. Note it on this step, since there
        // may be no later one.
        if pending.unrecorded.remove(&Unrecorded::Rewrite) {
            setup.unrecorded.insert(Unrecorded::Rewrite);
        }
    }
}

/// The files of a capture, if it is finished and an earlier step has stored the same state.
fn existing_files_of(recording: &Recording, capture: &PendingCapture) -> Option<Capture> {
    let captured = capture.finished()?;
    recording.capture_files.existing_files_of(&captured)
}

fn locate_frames(page: &Arc<Page>, frame: &str) -> Located<Vec<Locator>> {
    let page = page.clone();
    let frame = frame.to_owned();
    ask(async move { frame_locators::around(&page, &frame).await.ok() })
}

/// Runs a question to the browser in a task of its own, so that it is asked at once.
fn ask<T: Clone + Send + 'static>(question: impl Future<Output = Option<T>> + Send + 'static) -> Located<T> {
    let task = tokio::spawn(timeout(LOCATING_TIMEOUT, question));
    task.map(|joined| joined.ok()?.ok()?).boxed().shared()
}

/// What a rerun needs to repeat the step. Returns `None` if the `iframe` elements that contain one of its elements
/// could not be located, since the locator would then find the wrong element.
async fn rerun_input(
    intent: &Intent,
    element_frames: Option<Located<Vec<Locator>>>,
    drop_target_frames: Option<Located<Vec<Locator>>>,
) -> Option<Input> {
    let mut input = intent.input()?;
    if let Some(element) = &mut input.element
        && let Some(task) = element_frames
    {
        element.frames = task.await?;
    }
    if let RecordedAction::Drag { onto: Some(onto), .. } = &mut input.act
        && let Some(task) = drop_target_frames
    {
        onto.frames = task.await?;
    }
    if let RecordedAction::Upload { files } = &mut input.act {
        make_relative(files);
    }
    Some(input)
}

/// Makes the paths inside the working directory relative to it, so that they are the same in every checkout.
fn make_relative(paths: &mut [String]) {
    let Ok(directory) = std::env::current_dir() else { return };
    let prefix = format!("{}/", directory.display());
    for path in paths {
        if let Some(relative) = path.strip_prefix(&prefix) {
            *path = relative.to_owned();
        }
    }
}
