//! Takes a recorded action again, on the element that its locator is certain of.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::time::sleep;

use super::actions::give_files;
use super::element::{Element, Frame};
use super::failure::Failure;
use super::keyboard::{self, Chord};
use super::page::Page;
use super::pointer::{self, Point};
use super::waiting::{POLL, TIMEOUT, patiently};
use crate::browser::cdp::Encoded;
use crate::browser::cdp::page::ReloadParams;
use crate::clock;
use crate::gate::Action;
use crate::locator::{self, Doubt, Matches};
use crate::run::{Act, Device, Input, Locator, Selection};

impl Page {
    /// Waits this long for the element.
    pub(crate) async fn retake(&self, Input { act, element }: &Input, patience: Duration) -> Result<()> {
        let patience = patience.max(TIMEOUT);
        let locator = || element.as_ref().context("the run does not say which element it was");
        match act {
            Act::Navigate { url } => self.go(url).await,
            Act::Reload => Ok(self.tab.session.call(ReloadParams::default()).await.map(drop)?),
            Act::History { by } => self.traverse(*by).await,
            Act::Dialog { accept, text } => self.answer_dialog(*accept, text.clone()).await,
            Act::Wheel { at: [x, y], delta } => {
                pointer::wheel(self, Point { x: *x, y: *y }, Point { x: delta[0], y: delta[1] }).await?;
                self.main_document().await?.call::<Value>("scrollPosition", json!([])).await.map(drop)
            }
            Act::Scroll | Act::Focus if element.is_none() => Ok(()),
            Act::Scroll => self.scroll_as_recorded(locator()?, patience).await,
            Act::Focus => self.enter(Some(locator()?), Selection::Unknown, patience).await,
            Act::Hover => pointer::move_to(self, self.aim_at(locator()?, false, patience).await?).await,
            Act::Click { by: Device::Script, .. } => {
                self.act_by_script(locator()?, "clickByScript", json!([]), patience).await
            }
            Act::Click { by: Device::Touch, .. } => {
                pointer::tap(self, self.aim_at(locator()?, true, patience).await?).await
            }
            Act::Click { button, count, modifiers, .. } => {
                let (button, point) =
                    (serde_json::from_value(json!(button))?, self.aim_at(locator()?, true, patience).await?);
                let held = keyboard::hold(self, modifiers, true).await?;
                pointer::click(self, point, button, (*count).min(3).into(), held).await?;
                keyboard::hold(self, modifiers, false).await.map(drop)
            }
            Act::Drag { onto, offset: [across, down] } => {
                let start = self.aim_at(locator()?, true, patience).await?;
                let end = async {
                    match onto {
                        Some(onto) => self.aim_at(onto, false, patience).await,
                        None => Ok(Point { x: start.x + across, y: start.y + down }),
                    }
                };
                pointer::drag(self, start, end).await
            }
            Act::Type { text, by: Device::Script, .. } => {
                self.act_by_script(locator()?, "setByScript", json!([text]), patience).await
            }
            Act::Type { text, by, selection } => {
                self.enter(element.as_ref(), *selection, patience).await?;
                if *by == Device::Keys {
                    keyboard::type_text(self, text).await
                } else {
                    keyboard::insert(self, text).await
                }
            }
            Act::Press { key, times, selection } => {
                let chord = Chord::parse(key)?;
                self.enter(element.as_ref(), *selection, patience).await?;
                for _ in 0..*times {
                    chord.press(self).await?;
                }
                Ok(())
            }
            Act::Select { options } => {
                self.act_by_script(locator()?, "chooseOptions", json!([options, true]), patience).await
            }
            Act::Upload { files } => self.give_files(element.as_ref(), files, patience).await,
            Act::Unknown => bail!("a later webwitness recorded it; upgrade this one"),
        }
    }

    /// A browser refuses to be told the same locale or zone twice, which is no matter.
    pub(crate) async fn emulate_as_recorded(&self, commands: Vec<Encoded>) {
        join_all(commands.into_iter().map(|command| self.tab.session.call_raw(command))).await;
    }

    /// Waits until the page draws the first texts and none of the second, or the time is up.
    pub(crate) async fn await_texts(&self, [shown, gone]: &[Vec<String>; 2], patience: Duration) {
        let (texts, began) = ([&shown[..], gone].concat(), clock::now());
        let is_so = async || {
            let drawn: Vec<bool> = self.main_document().await?.call("drawsTexts", json!([texts])).await?;
            anyhow::Ok(drawn.iter().enumerate().all(|(index, is_drawn)| *is_drawn == (index < shown.len())))
        };
        while !texts.is_empty() && !is_so().await.unwrap_or(false) && clock::since(began) < patience {
            sleep(POLL).await;
        }
    }

    async fn aim_at(&self, locator: &Locator, must_be_enabled: bool, patience: Duration) -> Result<Point> {
        let attempt = || async {
            let element = self.ready(locator).await?;
            let arguments = json!([locator, must_be_enabled, element.frame.parent.is_some()]);
            let point =
                pointer::in_tab(element.frame.clone(), element.attempt("aimAsRecorded", arguments).await?).await?;
            // Aiming takes frames, in which a list may have given the element to another row.
            let again = self.locate(locator).await?;
            if again.describe().await?.backend_node_id != element.describe().await?.backend_node_id {
                bail!(Failure::Uncertain {
                    doubt: Doubt::Divided,
                    sought: locator::in_words(locator),
                    nearest: Vec::new()
                });
            }
            Ok(point)
        };
        patiently(patience, attempt).await
    }

    async fn enter(&self, locator: Option<&Locator>, selection: Selection, patience: Duration) -> Result<()> {
        let Some(locator) = locator else { return Ok(()) };
        self.script(locator, "focusAsRecorded", json!([selection, locator.scrolls]), patience).await
    }

    async fn scroll_as_recorded(&self, locator: &Locator, patience: Duration) -> Result<()> {
        self.script(locator, "scrollAsRecorded", json!([locator.scrolls]), patience).await
    }

    async fn act_by_script(
        &self,
        locator: &Locator,
        function: &str,
        arguments: Value,
        patience: Duration,
    ) -> Result<()> {
        self.scroll_as_recorded(locator, patience).await?;
        if locator.is_focused {
            self.script(locator, "focusByScript", json!([]), patience).await?;
        }
        self.script(locator, function, arguments, patience).await
    }

    async fn script(&self, locator: &Locator, function: &str, arguments: Value, patience: Duration) -> Result<()> {
        let attempt = || async { self.ready(locator).await?.attempt::<Value>(function, arguments.clone()).await };
        patiently(patience, attempt).await.map(drop)
    }

    /// With no element, to the chooser that the last click opened. The relay judges the files.
    async fn give_files(&self, locator: Option<&Locator>, files: &[String], patience: Duration) -> Result<()> {
        let (session, node) = if let Some(locator) = locator {
            let field = patiently(patience, || self.ready(locator)).await?;
            (field.frame.session.clone(), field.describe().await?.backend_node_id)
        } else {
            self.connection
                .until(patience, |state| state.chooser.clone())
                .await
                .context("no file chooser has opened")?
        };
        let files = files.iter().map(|file| Ok(std::path::absolute(file)?.to_string_lossy().into()));
        give_files(&session, node, files.collect::<Result<_>>()?).await
    }

    /// The element, with the page captured as it is before the action.
    async fn ready(&self, locator: &Locator) -> Result<Element> {
        self.locate(locator).await?;
        self.prepare().await;
        let element = self.locate(locator).await?;
        self.admit(&element.frame, |page| Action::Input { page })?;
        Ok(element)
    }

    async fn locate(&self, locator: &Locator) -> Result<Element> {
        let frames = self.frames().await?;
        let mut frame = frames.first().context("the tab has no page")?;
        for owner in &locator.frames {
            let element = locate_in(frame, owner).await?;
            element.call::<()>("scrollAsRecorded", json!([owner.scrolls])).await?;
            let id = element.describe().await?.frame_id;
            let uncertain =
                || Failure::Uncertain { doubt: Doubt::Gone, sought: locator::in_words(owner), nearest: Vec::new() };
            frame = frames.iter().find(|frame| Some(&frame.id) == id.as_ref()).ok_or_else(uncertain)?;
        }
        locate_in(frame, locator).await
    }
}

async fn locate_in(frame: &Arc<Frame>, locator: &Locator) -> Result<Element> {
    let document = frame.document().await?;
    let matches: Matches = document.call("search", json!([locator])).await?;
    match locator::choose(locator, &matches) {
        Ok(index) => document.related("searchResult", json!([index])).await?.context("the element was lost"),
        Err(doubt) => {
            let nearest = document.call("nearest", json!([locator])).await?;
            bail!(Failure::Uncertain { doubt, sought: locator::in_words(locator), nearest })
        }
    }
}
