//! Repeats a recorded action for a rerun. It acts only if the recorded locator identifies an element with certainty.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::time::sleep;

use super::element::{Element, Frame};
use super::failure::Failure;
use super::keyboard::{self, Chord};
use super::page::Page;
use super::pointer::{self, Intent, Point};
use super::state::FileField;
use super::upload::absolute_paths;
use super::waiting::{POLL, TIMEOUT, retry};
use crate::model::locator::{self, Doubt, Matches};
use crate::model::run::{Device, Input, Locator, Pasted, RecordedAction, Selection};
use crate::record::browser::cdp::Encoded;
use crate::record::browser::cdp::page::ReloadParams;
use crate::system::clock;

/// Browsers give no meaning to more than a triple click.
const MAX_CLICKS: u8 = 3;
/// How long the element of a check is waited for. It may rightly be gone.
const CHECK_TIMEOUT: Duration = Duration::from_secs(1);

impl Page {
    /// Repeats a recorded action. It waits for the element for `timeout` or [`TIMEOUT`], whichever is longer.
    pub(crate) async fn retake(&self, input: &Input, timeout: Duration) -> Result<()> {
        let timeout = timeout.max(TIMEOUT);
        let element = input.element.as_ref();
        let locator = || element.context("the run does not say which element it was");
        match &input.act {
            RecordedAction::Navigate { url } => self.go(url).await,
            RecordedAction::Reload => {
                self.tab.session.call(ReloadParams::default()).await?;
                Ok(())
            }
            RecordedAction::History { by } => self.traverse(*by).await,
            RecordedAction::Dialog { accept, text } => self.answer_dialog(*accept, text.clone()).await,
            RecordedAction::Wheel { at, delta } => self.wheel_as_recorded(point(*at), point(*delta)).await,
            RecordedAction::Scroll | RecordedAction::Focus if element.is_none() => Ok(()),
            RecordedAction::Scroll => self.scroll_as_recorded(locator()?, timeout).await,
            RecordedAction::Focus => self.focus_as_recorded(element, Selection::Unknown, timeout).await,
            RecordedAction::Hover => {
                let point = self.aim_at(locator()?, Intent::Hover, timeout).await?;
                pointer::move_to(self, point).await
            }
            RecordedAction::Click { by: Device::Script, .. } => {
                self.act_by_script(locator()?, "clickByScript", json!([]), timeout)
                    .await
            }
            RecordedAction::Click { by: Device::Touch, .. } => {
                let point = self.aim_at(locator()?, Intent::Press, timeout).await?;
                pointer::tap(self, point).await
            }
            RecordedAction::Click {
                button,
                count,
                modifiers,
                ..
            } => {
                let button = serde_json::from_value(json!(button))?;
                let times = (*count).min(MAX_CLICKS).into();
                let point = self.aim_at(locator()?, Intent::Press, timeout).await?;
                let modifier_bits = keyboard::press_modifiers(self, modifiers).await?;
                pointer::click(self, point, button, times, modifier_bits).await?;
                keyboard::release_modifiers(self, modifiers).await
            }
            RecordedAction::Drag { onto, offset } => {
                self.drag_as_recorded(locator()?, onto.as_deref(), point(*offset), timeout)
                    .await
            }
            RecordedAction::Type {
                text,
                by: Device::Script,
                ..
            } => {
                self.act_by_script(locator()?, "setByScript", json!([text]), timeout)
                    .await
            }
            RecordedAction::Type { text, by, selection } => {
                self.focus_as_recorded(element, *selection, timeout).await?;
                if *by == Device::Keys {
                    keyboard::type_text(self, text).await
                } else {
                    keyboard::insert(self, text).await
                }
            }
            RecordedAction::Press {
                key,
                times,
                selection,
                pasted,
            } => {
                let chord = Chord::as_recorded(key)?;
                if let Some(pasted) = pasted {
                    self.fill_clipboard(pasted).await?;
                }
                self.focus_as_recorded(element, *selection, timeout).await?;
                for _ in 0..*times {
                    chord.press(self).await?;
                }
                Ok(())
            }
            RecordedAction::Select { options } => {
                let is_as_recorded = true;
                self.act_by_script(locator()?, "chooseOptions", json!([options, is_as_recorded]), timeout)
                    .await
            }
            RecordedAction::Upload { files } => self.upload_as_recorded(element, files, timeout).await,
            RecordedAction::Route(mock) => self.add_mock(mock.clone()).await,
            RecordedAction::Unroute { pattern } => {
                self.remove_mocks(pattern.as_deref());
                Ok(())
            }
            RecordedAction::Unknown => bail!("a later webwitness recorded it; upgrade this one"),
        }
    }

    /// Returns a ref for a recorded element. If it is gone, the result is a selector that matches nothing.
    pub(crate) async fn ref_of_recorded(&self, locator: &Locator) -> Result<String> {
        self.settle().await;
        match retry(CHECK_TIMEOUT, || self.locate(locator)).await {
            Ok(element) => Ok(self.ref_for(&element.frame, *element.describe().await?.backend_node_id.inner())),
            Err(error)
                if matches!(
                    error.downcast_ref(),
                    Some(Failure::Uncertain { doubt: Doubt::Gone, .. })
                ) =>
            {
                Ok(":not(*)".into())
            }
            Err(error) => Err(error),
        }
    }

    /// Sends recorded emulation commands. Errors are ignored, since Chromium rejects a second override of the locale or
    /// the time zone.
    pub(crate) async fn emulate_as_recorded(&self, commands: Vec<Encoded>) {
        join_all(commands.into_iter().map(|command| self.tab.session.call_raw(command))).await;
    }

    /// Waits until all of the `shown` texts are visible and none of the `gone` ones is, or until `timeout` has passed.
    pub(crate) async fn await_texts(&self, shown: &[String], gone: &[String], timeout: Duration) {
        if shown.is_empty() && gone.is_empty() {
            return;
        }
        let began = clock::now();
        while !self.texts_are_as_expected(shown, gone).await.unwrap_or(false) && clock::since(began) < timeout {
            sleep(POLL).await;
        }
    }

    /// Whether all of the `shown` texts are visible and none of the `gone` ones is.
    async fn texts_are_as_expected(&self, shown: &[String], gone: &[String]) -> Result<bool> {
        let texts = [shown, gone].concat();
        let are_drawn: Vec<bool> = self.main_document().await?.call("drawsTexts", json!([texts])).await?;
        let (of_shown, of_gone) = are_drawn.split_at(shown.len().min(are_drawn.len()));
        Ok(!of_shown.contains(&false) && !of_gone.contains(&true))
    }

    async fn fill_clipboard(&self, Pasted { text, html, .. }: &Pasted) -> Result<()> {
        let document = self.main_document().await?;
        let is_filled: bool = document.call_as_user("fillClipboard", json!([text, html])).await?;
        ensure!(is_filled, "the browser refused to put the pasted text on its clipboard");
        Ok(())
    }

    async fn wheel_as_recorded(&self, at: Point, by: Point) -> Result<()> {
        pointer::wheel(self, at, by).await?;
        // This script returns only once the scrolling has come to rest.
        self.main_document()
            .await?
            .call::<Value>("scrollPosition", json!([]))
            .await?;
        Ok(())
    }

    /// Drags an element onto another, or else by `offset`.
    async fn drag_as_recorded(
        &self,
        source: &Locator,
        onto: Option<&Locator>,
        offset: Point,
        timeout: Duration,
    ) -> Result<()> {
        let start = self.aim_at(source, Intent::Press, timeout).await?;
        let end = async {
            match onto {
                Some(onto) => self.aim_at(onto, Intent::Hover, timeout).await,
                None => Ok(Point {
                    x: start.x + offset.x,
                    y: start.y + offset.y,
                }),
            }
        };
        pointer::drag(self, start, end).await
    }

    /// Returns the point in the tab's viewport that corresponds to the recorded pointer position within the element.
    async fn aim_at(&self, locator: &Locator, intent: Intent, timeout: Duration) -> Result<Point> {
        let attempt = || async {
            let element = self.locate_for_input(locator).await?;
            let must_be_enabled = intent == Intent::Press;
            let is_in_frame = element.frame.parent.is_some();
            let in_frame = element
                .attempt("aimAsRecorded", json!([locator, must_be_enabled, is_in_frame]))
                .await?;
            let point = pointer::in_tab(element.frame.clone(), in_frame).await?;
            // Aiming takes a few animation frames, during which a virtualised list may reuse the element for another
            // row.
            let again = self.locate(locator).await?;
            if again.describe().await?.backend_node_id != element.describe().await?.backend_node_id {
                bail!(uncertain(Doubt::Divided, locator));
            }
            Ok(point)
        };
        retry(timeout, attempt).await
    }

    /// Focuses the element and restores its selection. With no element, the focus stays where it is.
    async fn focus_as_recorded(
        &self,
        locator: Option<&Locator>,
        selection: Selection,
        timeout: Duration,
    ) -> Result<()> {
        let Some(locator) = locator else { return Ok(()) };
        self.call_on(locator, "focusAsRecorded", json!([selection, locator.scrolls]), timeout)
            .await
    }

    /// Restores the recorded scroll positions of the element and its ancestors.
    async fn scroll_as_recorded(&self, locator: &Locator, timeout: Duration) -> Result<()> {
        self.call_on(locator, "scrollAsRecorded", json!([locator.scrolls]), timeout)
            .await
    }

    /// Repeats an action that the client performed from JavaScript. Such an action neither scrolls nor focuses, so the
    /// recorded scroll positions and focus are restored first.
    async fn act_by_script(
        &self,
        locator: &Locator,
        function: &str,
        arguments: Value,
        timeout: Duration,
    ) -> Result<()> {
        self.scroll_as_recorded(locator, timeout).await?;
        if locator.is_focused {
            self.call_on(locator, "focusByScript", json!([]), timeout).await?;
        }
        self.call_on(locator, function, arguments, timeout).await
    }

    /// Calls a function of the driver's scripts on the element, and retries until the element is ready.
    async fn call_on(&self, locator: &Locator, function: &str, arguments: Value, timeout: Duration) -> Result<()> {
        let attempt = || async {
            let element = self.locate_for_input(locator).await?;
            element.attempt::<Value>(function, arguments.clone()).await
        };
        retry(timeout, attempt).await?;
        Ok(())
    }

    /// Sets the files of the file input or, if there is no locator, of the file chooser that the last click opened.
    async fn upload_as_recorded(&self, locator: Option<&Locator>, files: &[String], timeout: Duration) -> Result<()> {
        let field = if let Some(locator) = locator {
            let element = retry(timeout, || self.locate_for_input(locator)).await?;
            FileField::of(&element).await?
        } else {
            let chooser = self.connection.wait_for(timeout, |state| state.chooser.clone()).await;
            chooser.context("no file chooser has opened")?
        };
        field.set_files(absolute_paths(files)?).await
    }

    /// Finds the element, takes the step's "before" capture, and checks with the guard that input is allowed in its
    /// frame.
    async fn locate_for_input(&self, locator: &Locator) -> Result<Element> {
        // Locate twice: the element must exist before the capture, and the page may replace it during the capture.
        self.locate(locator).await?;
        self.capture_before_action().await;
        let element = self.locate(locator).await?;
        self.admit_input(&element.frame)?;
        Ok(element)
    }

    /// Finds the element, descending through each `<iframe>` that the locator lists.
    async fn locate(&self, locator: &Locator) -> Result<Element> {
        let frames = self.frames().await?;
        let mut frame = frames.first().context("the tab has no page")?;
        for owner in &locator.frames {
            let element = locate_in(frame, owner).await?;
            element.call::<()>("scrollAsRecorded", json!([owner.scrolls])).await?;
            let id = element.describe().await?.frame_id;
            frame = frames
                .iter()
                .find(|frame| Some(&frame.id) == id.as_ref())
                .ok_or_else(|| uncertain(Doubt::Gone, owner))?;
        }
        locate_in(frame, locator).await
    }
}

/// Finds the element within one frame. If there is no certain match, the error lists the most similar elements.
async fn locate_in(frame: &Arc<Frame>, locator: &Locator) -> Result<Element> {
    let document = frame.document().await?;
    let matches: Matches = document.call("search", json!([locator])).await?;
    match locator::choose(locator, &matches) {
        Ok(index) => document
            .related("searchResult", json!([index]))
            .await?
            .context("the element was lost"),
        Err(doubt) => {
            let nearest = document.call("nearest", json!([locator])).await?;
            bail!(Failure::Uncertain {
                doubt,
                sought: locator::in_words(locator),
                nearest
            })
        }
    }
}

/// Builds a [`Failure::Uncertain`] with no similar elements.
fn uncertain(doubt: Doubt, locator: &Locator) -> Failure {
    Failure::Uncertain {
        doubt,
        sought: locator::in_words(locator),
        nearest: Vec::new(),
    }
}

fn point([x, y]: [f64; 2]) -> Point {
    Point { x, y }
}
