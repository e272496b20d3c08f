//! What is done to an element: click, fill, type, select, hover, press, drag, scroll and upload.
//! Each action waits for its element, which a selector or a ref names.

use std::time::Duration;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::element::Element;
use super::keyboard::{self, Chord};
use super::page::Page;
use super::pointer::{self, Button, Point, aim};
use super::waiting::{Ready, TIMEOUT};
use crate::browser::cdp::Session;
use crate::browser::cdp::dom::{BackendNodeId, SetFileInputFilesParams};
use crate::browser::cdp::page::SetInterceptFileChooserDialogParams;
use crate::gate::Action;

/// What the caller should know about an action that went well.
pub(crate) enum Remark {
    /// This many elements matched, and the first visible one was used.
    SeveralMatch(usize),
    AlreadySo,
    /// The field is empty after it was filled.
    TextLost,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Field {
    Typed,
    Picked,
    List,
    Box,
}

impl Page {
    pub(crate) async fn click(&self, target: &str, button: Button, is_double: bool) -> Result<Vec<Remark>> {
        let aimed = |element: Element| async move {
            // The relay knows which tab a click is in, but not which frame.
            self.admit(&element.frame, |page| Action::Input { page })?;
            aim(element, true).await
        };
        let ready = self.when_ready(target, aimed).await?;
        pointer::click(self, ready.prepared, button, 1 + i64::from(is_double), 0).await?;
        Ok(ready.remarks())
    }

    pub(crate) async fn set_checked(&self, target: &str, wanted: bool) -> Result<Vec<Remark>> {
        let is_checked =
            |element: Element| async move { element.call::<bool>("readElement", json!(["checked"])).await };
        match self.when_ready(target, is_checked).await?.prepared == wanted {
            true => Ok(vec![Remark::AlreadySo]),
            false => self.click(target, Button::Left, false).await,
        }
    }

    pub(crate) async fn hover(&self, target: &str) -> Result<Vec<Remark>> {
        let ready = self.when_ready(target, |element| aim(element, false)).await?;
        pointer::move_to(self, ready.prepared).await?;
        Ok(ready.remarks())
    }

    /// Replaces what a field holds. `submit` presses Enter afterwards.
    pub(crate) async fn fill(&self, target: &str, text: &str, submit: bool) -> Result<Vec<Remark>> {
        let sections =
            |element: Element| async move { element.attempt::<Vec<String>>("dateKeys", json!([text])).await };
        let date = self.when_ready(target, sections).await?;
        if !date.prepared.is_empty() {
            self.enter_date(&date.element, &date.prepared).await?;
            return if submit { self.press(None, "Enter").await } else { Ok(date.remarks()) };
        }
        let ready = self.input(target, "enterField", json!([true])).await?;
        let mut remarks = ready.remarks();
        match ready.prepared {
            Field::List => return self.select(target, &[text.into()]).await,
            Field::Box => {
                let wanted = text.parse().ok().context("Fill a checkbox with true or false, or click it.")?;
                return self.set_checked(target, wanted).await;
            }
            Field::Picked => drop(ready.element.attempt::<Value>("pickValue", json!([text])).await?),
            Field::Typed if text.is_empty() => Chord::parse("Delete")?.press(self).await?,
            Field::Typed => {
                keyboard::insert(self, text).await?;
                let is_empty = ready.element.call("isEmptyField", json!([])).await.unwrap_or(false);
                remarks.extend(is_empty.then_some(Remark::TextLost));
            }
        }
        if submit {
            Chord::parse("Enter")?.press(self).await?;
        }
        Ok(remarks)
    }

    /// Key by key, into an element or wherever the focus is.
    pub(crate) async fn type_keys(&self, target: Option<&str>, text: &str) -> Result<Vec<Remark>> {
        let remarks = match target {
            Some(target) => self.input::<Field>(target, "enterField", json!([false])).await?.remarks(),
            None => Vec::new(),
        };
        keyboard::type_text(self, text).await.map(|()| remarks)
    }

    /// A real list's pop-up is the system's and takes no injected input, so the page gets the events that it would send.
    pub(crate) async fn select(&self, target: &str, values: &[String]) -> Result<Vec<Remark>> {
        let opener = |element: Element| async move { element.related("openerOf", json!([])).await };
        let ready = self.when_ready(target, opener).await?;
        let Some(opener) = &ready.prepared else {
            return Ok(self.input::<Value>(target, "chooseOptions", json!([values])).await?.remarks());
        };
        let labels: Vec<String> = ready.element.call("labelsFor", json!([values])).await?;
        self.pick(opener, &labels).await.map(|()| ready.remarks())
    }

    /// In an element or wherever the focus is.
    pub(crate) async fn press(&self, target: Option<&str>, key: &str) -> Result<Vec<Remark>> {
        let chord = Chord::parse(key)?;
        let remarks = if let Some(target) = target { self.focus(target).await? } else { Vec::new() };
        chord.press(self).await.map(|()| remarks)
    }

    pub(crate) async fn focus(&self, target: &str) -> Result<Vec<Remark>> {
        Ok(self.input::<Value>(target, "focusAsPerson", json!([])).await?.remarks())
    }

    pub(crate) async fn drag(&self, from: &str, to: &str) -> Result<Vec<Remark>> {
        let onto = || self.when_ready(to, |element| aim(element, false));
        let (first_look, picked) = (onto().await?, self.when_ready(from, |element| aim(element, true)).await?);
        pointer::drag(self, picked.prepared, async { Ok(onto().await?.prepared) }).await?;
        Ok(picked.remarks().into_iter().chain(first_look.remarks()).collect())
    }

    /// Turns the wheel over an element, or over the middle of the page. Also says where that leaves its scroller.
    pub(crate) async fn scroll(&self, target: Option<&str>, by: Point) -> Result<(String, Vec<Remark>)> {
        let ready = if let Some(target) = target {
            self.when_ready(target, |element| aim(element, false)).await?
        } else {
            let (element, view) = (self.main_document().await?, self.state().await?.viewport);
            Ready { element, matches: 1, prepared: Point { x: view.width / 2.0, y: view.height / 2.0 } }
        };
        pointer::wheel(self, ready.prepared, by).await?;
        Ok((ready.element.call("scrollPosition", json!([])).await?, ready.remarks()))
    }

    pub(crate) async fn scroll_into_view(&self, target: &str) -> Result<(String, Vec<Remark>)> {
        let ready = self.when_ready(target, |_| async { Ok(()) }).await?;
        self.begin("scroll", format!("scroll to {}", self.phrase_for(target).await?)).await;
        ready.element.call::<()>("bringIntoView", json!([])).await?;
        Ok((ready.element.call("scrollPosition", json!([])).await?, ready.remarks()))
    }

    /// To a file field, or to the chooser that a button opens. The relay judges the files, as it does any client's.
    pub(crate) async fn upload(&self, target: &str, files: &[String]) -> Result<Vec<Remark>> {
        let absolute = |file| std::path::absolute(file).map(|path| path.to_string_lossy().into_owned());
        let files: Vec<_> = files.iter().map(absolute).collect::<Result<_, _>>().context("A path is empty.")?;
        let count = files.len();
        let find_field = |element: Element| async move {
            let Some(field) = element.related("fileFieldOf", json!([])).await? else { return Ok(None) };
            field.attempt::<Value>("takesFiles", json!([count])).await.map(|_| Some(field))
        };
        let ready = self.when_ready(target, find_field).await?;
        let (session, node) = if let Some(field) = &ready.prepared {
            (field.frame.session.clone(), field.describe().await?.backend_node_id)
        } else {
            let intercept =
                |enabled| ready.element.frame.session.send(SetInterceptFileChooserDialogParams::new(enabled));
            self.connection.state.send_modify(|state| state.chooser = None);
            intercept(true);
            let chooser = async {
                self.click(target, Button::Left, false).await?;
                let opened = self.connection.until(TIMEOUT, |state| state.chooser.clone()).await;
                opened.context("The click opened no file chooser. Name the file field, or the button that opens it.")
            };
            let chooser = chooser.await;
            intercept(false);
            chooser?
        };
        give_files(&session, node, files).await?;
        Ok(ready.remarks())
    }

    /// Tries a script that enters something, until the element takes it.
    async fn input<T: DeserializeOwned>(&self, target: &str, function: &str, arguments: Value) -> Result<Ready<T>> {
        let arguments = &arguments;
        let enter = |element: Element| async move {
            self.admit(&element.frame, |page| Action::Input { page })?;
            element.attempt(function, arguments.clone()).await
        };
        self.when_ready(target, enter).await
    }
}

/// It has no deadline, since an `ask` rule may hold it for a person.
pub(super) async fn give_files(session: &Session, field: BackendNodeId, files: Vec<String>) -> Result<()> {
    let upload = SetFileInputFilesParams { backend_node_id: Some(field), ..SetFileInputFilesParams::new(files) };
    Ok(session.within(Duration::MAX).call(upload).await.map(drop)?)
}

impl<T> Ready<T> {
    fn remarks(&self) -> Vec<Remark> {
        Vec::from_iter((self.matches > 1).then_some(Remark::SeveralMatch(self.matches)))
    }
}
