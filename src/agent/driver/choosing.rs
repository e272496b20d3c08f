//! Operates the custom dropdowns and date fields that component libraries build from ordinary elements. A dropdown's
//! opener is the element that is clicked to open its list.

use std::time::Duration;

use anyhow::{Result, bail};
use serde::Deserialize;
use serde_json::json;
use tokio::time::sleep;

use super::element::Element;
use super::failure::{Failure, PageText};
use super::keyboard::{self, Chord, NO_MODIFIERS};
use super::page::Page;
use super::pointer::{self, Button, Intent, Point, aim};
use super::waiting::{POLL, TIMEOUT, retry};
use crate::system::clock;

/// How long to wait for an option to appear before searching for it by typing or scrolling.
const OPENING_TIMEOUT: Duration = Duration::from_millis(600);
/// How many pixels one wheel event scrolls. It is less than a list's height, so that no option is skipped.
const WHEEL_TURN: f64 = 180.0;
/// How many wheel events are sent in each direction before the search is given up.
const MAX_TURNS: usize = 100;

/// A list, as `listState` in `scripts/widgets.js` describes it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ListState {
    is_open: bool,
    /// Whether several options can be chosen at once.
    takes_several: bool,
    /// Whether the focus is in a field in which an option can be searched for.
    takes_text: bool,
    /// The labels of the options in view, which tell whether scrolling has had an effect.
    shown: String,
    /// The message to give if the wanted option is not in the list.
    missing_option_message: PageText,
}

impl Page {
    /// Opens a list by clicking `opener`, and clicks the option with each label, as a person would.
    pub(super) async fn pick(&self, opener: &Element, labels: &[String]) -> Result<()> {
        for label in labels {
            self.pick_one(opener, label).await?;
            self.end_step().await;
        }
        // A multi-select list does not close by itself.
        if list_state(opener)
            .await
            .is_ok_and(|list| list.is_open && list.takes_several)
        {
            Chord::parse("Escape")?.press(self).await?;
        }
        Ok(())
    }

    /// Fills a date field that has separate sections for the day, the month and so on. `section_texts` is in the order
    /// of the sections.
    pub(super) async fn enter_date(&self, field: &Element, section_texts: &[String]) -> Result<()> {
        for (index, text) in section_texts.iter().enumerate() {
            let Some(section) = field.related("dateSection", json!([index])).await? else {
                break;
            };
            self.click_on(&section).await?;
            keyboard::type_text(self, text).await?;
        }
        Ok(())
    }

    async fn pick_one(&self, opener: &Element, label: &str) -> Result<()> {
        if !list_state(opener).await?.is_open {
            self.click_on(opener).await?;
        }
        let option = self.find_option(opener, label).await?;
        let list = list_state(opener).await?;
        let Some(option) = option else {
            if list.is_open {
                Chord::parse("Escape")?.press(self).await?;
            }
            bail!(Failure::Unfit(list.missing_option_message));
        };
        // In a multi-select list, clicking a selected option would deselect it.
        let is_chosen = list.takes_several && option.call("isChosen", json!([])).await?;
        if !is_chosen {
            self.click_on(&option).await?;
        }
        Ok(())
    }

    /// Looks for an option in the open list. If it is not in view, types its label or scrolls to it.
    async fn find_option(&self, opener: &Element, label: &str) -> Result<Option<Element>> {
        if let Some(option) = wait_for_option(opener, label, OPENING_TIMEOUT).await? {
            return Ok(Some(option));
        }
        if list_state(opener).await?.takes_text {
            Chord::parse("ControlOrMeta+a")?.press(self).await?;
            keyboard::insert(self, label).await?;
        } else if let Some(option) = self.scroll_to_option(opener, label).await? {
            return Ok(Some(option));
        }
        wait_for_option(opener, label, TIMEOUT).await
    }

    /// Scrolls down and then up until the option appears. A virtualised list has elements only for the options in view.
    async fn scroll_to_option(&self, opener: &Element, label: &str) -> Result<Option<Element>> {
        for y in [WHEEL_TURN, -WHEEL_TURN] {
            let mut shown_before = String::new();
            for _ in 0..MAX_TURNS {
                let shown = list_state(opener).await?.shown;
                let Some(middle) = opener.related("middleOption", json!([])).await? else {
                    break;
                };
                let is_at_end = shown == shown_before;
                if is_at_end {
                    break;
                }
                shown_before = shown;
                let point = aim(middle, Intent::Hover).await?;
                pointer::wheel(self, point, Point { x: 0.0, y }).await?;
                opener.call::<()>("waitUntilDrawn", json!([])).await?;
                if let Some(option) = wait_for_option(opener, label, POLL).await? {
                    return Ok(Some(option));
                }
            }
        }
        Ok(None)
    }

    async fn click_on(&self, element: &Element) -> Result<()> {
        self.admit_input(&element.frame)?;
        self.capture_before_action().await;
        let point = retry(TIMEOUT, || aim(element.clone(), Intent::Press)).await?;
        pointer::click(self, point, Button::Left, 1, NO_MODIFIERS).await
    }
}

async fn list_state(opener: &Element) -> Result<ListState> {
    opener.call("listState", json!([])).await
}

/// Returns the option with this label as soon as the list shows it, or `None` once `timeout` has passed.
async fn wait_for_option(opener: &Element, label: &str, timeout: Duration) -> Result<Option<Element>> {
    let began = clock::now();
    loop {
        let option = opener.related("optionFor", json!([label])).await?;
        if option.is_some() || clock::since(began) >= timeout {
            return Ok(option);
        }
        sleep(POLL).await;
    }
}
