//! The actions on an element: click, fill, type, select, hover, press, drag and scroll. Each first waits for its
//! `target`, which is a selector or a ref such as `@e1`.

use anyhow::{Context, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::element::Element;
use super::keyboard::{self, Chord, NO_MODIFIERS};
use super::page::Page;
use super::pointer::{self, Button, Intent, Point, aim};
use super::waiting::{Ready, Remark};
use crate::model::run::StepAction;

/// The result of scrolling.
pub(crate) struct Scrolled {
    /// The scroll position as text, such as `html is scrolled to (0, 300) of (0, 1200)`.
    pub(crate) position: String,
    pub(crate) remarks: Vec<Remark>,
}

/// How a value is entered into a field, as `enterField` in `scripts/act.js` reports it.
#[derive(Deserialize)]
enum FieldKind {
    #[serde(rename = "typed")]
    Text,
    /// The field uses a native picker, such as the colour picker, so a script has to set its value.
    #[serde(rename = "picked")]
    Picker,
    #[serde(rename = "list")]
    List,
    #[serde(rename = "box")]
    Checkbox,
}

impl Page {
    pub(crate) async fn click(&self, target: &str, button: Button, is_double: bool) -> Result<Vec<Remark>> {
        let admit_and_aim = |element: Element| async move {
            // The relay sees which tab a click is in but not which frame, so the guard is asked here.
            self.admit_input(&element.frame)?;
            aim(element, Intent::Press).await
        };
        let ready = self.when_ready(target, admit_and_aim).await?;
        let times = if is_double { 2 } else { 1 };
        pointer::click(self, ready.prepared, button, times, NO_MODIFIERS).await?;
        Ok(ready.remarks())
    }

    /// Clicks a checkbox, unless it is already in the wanted state.
    pub(crate) async fn set_checked(&self, target: &str, wanted: bool) -> Result<Vec<Remark>> {
        let read_checked =
            |element: Element| async move { element.call::<bool>("readElement", json!(["checked"])).await };
        let is_checked = self.when_ready(target, read_checked).await?.prepared;
        if is_checked == wanted {
            return Ok(vec![Remark::AlreadySo]);
        }
        self.click(target, Button::Left, false).await
    }

    pub(crate) async fn hover(&self, target: &str) -> Result<Vec<Remark>> {
        let ready = self.point_of(target, Intent::Hover).await?;
        pointer::move_to(self, ready.prepared).await?;
        Ok(ready.remarks())
    }

    /// Replaces the value of a field of any kind. `submit` presses Enter afterwards, except in a list or a checkbox.
    pub(crate) async fn fill(&self, target: &str, text: &str, submit: bool) -> Result<Vec<Remark>> {
        // For a date field made of separate sections, `dateKeys` returns the text for each. For any other field, it
        // returns an empty list.
        let split_date =
            |element: Element| async move { element.attempt::<Vec<String>>("dateKeys", json!([text])).await };
        let date = self.when_ready(target, split_date).await?;
        if !date.prepared.is_empty() {
            self.enter_date(&date.element, &date.prepared).await?;
            if submit {
                return self.press(None, "Enter").await;
            }
            return Ok(date.remarks());
        }

        let replaces_text = true;
        let field = self
            .input_by_script(target, "enterField", json!([replaces_text]))
            .await?;
        let mut remarks = field.remarks();
        match field.prepared {
            FieldKind::List => return self.select(target, &[text.into()]).await,
            FieldKind::Checkbox => {
                let wanted = text
                    .parse()
                    .ok()
                    .context("Fill a checkbox with true or false, or click it.")?;
                return self.set_checked(target, wanted).await;
            }
            FieldKind::Picker => {
                field.element.attempt::<Value>("pickValue", json!([text])).await?;
            }
            FieldKind::Text if text.is_empty() => Chord::parse("Delete")?.press(self).await?,
            FieldKind::Text => {
                keyboard::insert(self, text).await?;
                let is_empty = field.element.call("isEmptyField", json!([])).await.unwrap_or(false);
                if is_empty {
                    remarks.push(Remark::TextLost);
                }
            }
        }
        if submit {
            Chord::parse("Enter")?.press(self).await?;
        }
        Ok(remarks)
    }

    /// Types key by key, into an element or else wherever the focus is.
    pub(crate) async fn type_keys(&self, target: Option<&str>, text: &str) -> Result<Vec<Remark>> {
        let mut remarks = Vec::new();
        if let Some(target) = target {
            let replaces_text = false;
            let field: Ready<FieldKind> = self
                .input_by_script(target, "enterField", json!([replaces_text]))
                .await?;
            remarks = field.remarks();
        }
        keyboard::type_text(self, text).await?;
        Ok(remarks)
    }

    /// Selects options by value or label, in a native `<select>` or in a custom dropdown.
    pub(crate) async fn select(&self, target: &str, values: &[String]) -> Result<Vec<Remark>> {
        let find_opener = |element: Element| async move { element.related("openerOf", json!([])).await };
        let list = self.when_ready(target, find_opener).await?;
        let Some(opener) = &list.prepared else {
            // The popup of a native `<select>` ignores CDP input, so a script selects the options and fires the events.
            let chosen: Ready<Value> = self.input_by_script(target, "chooseOptions", json!([values])).await?;
            return Ok(chosen.remarks());
        };
        let labels: Vec<String> = list.element.call("labelsFor", json!([values])).await?;
        self.pick(opener, &labels).await?;
        Ok(list.remarks())
    }

    /// Presses a key or a combination, in an element or else wherever the focus is.
    pub(crate) async fn press(&self, target: Option<&str>, key: &str) -> Result<Vec<Remark>> {
        let chord = Chord::parse(key)?;
        let remarks = match target {
            Some(target) => self.focus(target).await?,
            None => Vec::new(),
        };
        chord.press(self).await?;
        Ok(remarks)
    }

    pub(crate) async fn focus(&self, target: &str) -> Result<Vec<Remark>> {
        let focused: Ready<Value> = self.input_by_script(target, "focusAsPerson", json!([])).await?;
        Ok(focused.remarks())
    }

    pub(crate) async fn drag(&self, from: &str, to: &str) -> Result<Vec<Remark>> {
        // The destination must be there before the button goes down. Aiming at the source may scroll the page, so the
        // destination is measured again during the drag.
        let destination = self.point_of(to, Intent::Hover).await?;
        let source = self.point_of(from, Intent::Press).await?;
        let end = async { Ok(self.point_of(to, Intent::Hover).await?.prepared) };
        pointer::drag(self, source.prepared, end).await?;

        let mut remarks = source.remarks();
        remarks.extend(destination.remarks());
        Ok(remarks)
    }

    /// Scrolls with the mouse wheel over an element, or else over the middle of the viewport.
    pub(crate) async fn scroll(&self, target: Option<&str>, by: Point) -> Result<Scrolled> {
        let ready = match target {
            Some(target) => self.point_of(target, Intent::Hover).await?,
            None => self.middle_of_viewport().await?,
        };
        pointer::wheel(self, ready.prepared, by).await?;
        Scrolled::at(&ready).await
    }

    pub(crate) async fn scroll_into_view(&self, target: &str) -> Result<Scrolled> {
        let ready = self.when_ready(target, |_| async { Ok(()) }).await?;
        let label = format!("scroll to {}", self.phrase_for(target).await?);
        self.begin(StepAction::Scroll, label).await;
        ready.element.call::<()>("bringIntoView", json!([])).await?;
        Scrolled::at(&ready).await
    }

    /// Waits until the mouse can reach an element, and returns the point to use.
    async fn point_of(&self, target: &str, intent: Intent) -> Result<Ready<Point>> {
        self.when_ready(target, |element| aim(element, intent)).await
    }

    async fn middle_of_viewport(&self) -> Result<Ready<Point>> {
        let element = self.main_document().await?;
        let viewport = self.state().await?.viewport;
        let middle = Point {
            x: viewport.width / 2.0,
            y: viewport.height / 2.0,
        };
        Ok(Ready {
            element,
            matches: 1,
            prepared: middle,
        })
    }

    /// Calls a script function that focuses or changes an element, and retries until the element is ready. The guard
    /// checks it as it would a click or a key press.
    async fn input_by_script<T: DeserializeOwned>(
        &self,
        target: &str,
        function: &str,
        arguments: Value,
    ) -> Result<Ready<T>> {
        let arguments = &arguments;
        let admit_and_call = |element: Element| async move {
            self.admit_input(&element.frame)?;
            element.attempt(function, arguments.clone()).await
        };
        self.when_ready(target, admit_and_call).await
    }
}

impl Scrolled {
    /// Reads the scroll positions of the element's scroll containers.
    async fn at<T>(ready: &Ready<T>) -> Result<Self> {
        let position = ready.element.call("scrollPosition", json!([])).await?;
        Ok(Self {
            position,
            remarks: ready.remarks(),
        })
    }
}
