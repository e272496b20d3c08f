//! Choosing in a list and entering a date, where a component library has built those of plain elements.

use std::time::Duration;

use anyhow::{Result, bail};
use serde::Deserialize;
use serde_json::json;
use tokio::time::sleep;

use super::element::Element;
use super::failure::{Failure, PageText};
use super::keyboard::{self, Chord};
use super::page::Page;
use super::pointer::{self, Button, Point, aim};
use super::waiting::{POLL, TIMEOUT, patiently};
use crate::clock;
use crate::gate::Action;

/// How long a list has to show an option before its label is typed, to search for it.
const OPENING: Duration = Duration::from_millis(600);
/// In pixels: less than a list is tall, so that no option is passed over.
const WHEEL_TURN: f64 = 180.0;
const MAX_TURNS: usize = 100;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ListState {
    is_open: bool,
    takes_several: bool,
    takes_text: bool,
    /// Differs once the list shows other options.
    shown: String,
    /// What to say if the option is not there.
    lack: PageText,
}

impl Page {
    /// Opens the list and clicks each option, as a person would.
    pub(super) async fn pick(&self, opener: &Element, labels: &[String]) -> Result<()> {
        let state = async || opener.call::<ListState>("listState", json!([])).await;
        for label in labels {
            if !state().await?.is_open {
                self.click_on(opener).await?;
            }
            let mut option = shown_option(opener, label, OPENING).await?;
            if option.is_none() && state().await?.takes_text {
                Chord::parse("ControlOrMeta+a")?.press(self).await?;
                keyboard::insert(self, label).await?;
            } else if option.is_none() {
                option = self.leaf_through(opener, label).await?;
            }
            if option.is_none() {
                option = shown_option(opener, label, TIMEOUT).await?;
            }
            let ListState { is_open, takes_several, lack, .. } = state().await?;
            let Some(option) = option else {
                if is_open {
                    Chord::parse("Escape")?.press(self).await?;
                }
                bail!(Failure::Unfit(lack));
            };
            // A second click would take it out again.
            if !(takes_several && option.call("isChosen", json!([])).await?) {
                self.click_on(&option).await?;
            }
            self.end_step().await;
        }
        if state().await.is_ok_and(|state| state.is_open && state.takes_several) {
            Chord::parse("Escape")?.press(self).await?;
        }
        Ok(())
    }

    /// Types each of `keys` in its section.
    pub(super) async fn enter_date(&self, field: &Element, keys: &[String]) -> Result<()> {
        for (index, keys) in keys.iter().enumerate() {
            let Some(section) = field.related("dateSection", json!([index])).await? else { break };
            self.click_on(&section).await?;
            keyboard::type_text(self, keys).await?;
        }
        Ok(())
    }

    /// A long list holds only the options in view, so it is scrolled to one end and then to the other.
    async fn leaf_through(&self, opener: &Element, label: &str) -> Result<Option<Element>> {
        for y in [WHEEL_TURN, -WHEEL_TURN] {
            let mut last = String::new();
            for _ in 0..MAX_TURNS {
                let shown = opener.call::<ListState>("listState", json!([])).await?.shown;
                let middle = opener.related("middleOption", json!([])).await?;
                let Some(middle) = middle.filter(|_| shown != std::mem::replace(&mut last, shown.clone())) else {
                    break;
                };
                pointer::wheel(self, aim(middle, false).await?, Point { x: 0.0, y }).await?;
                opener.call::<()>("drawn", json!([])).await?;
                if let Some(option) = shown_option(opener, label, POLL).await? {
                    return Ok(Some(option));
                }
            }
        }
        Ok(None)
    }

    async fn click_on(&self, element: &Element) -> Result<()> {
        self.admit(&element.frame, |page| Action::Input { page })?;
        self.prepare().await;
        let point = patiently(TIMEOUT, || aim(element.clone(), true)).await?;
        pointer::click(self, point, Button::Left, 1, 0).await
    }
}

async fn shown_option(opener: &Element, label: &str, patience: Duration) -> Result<Option<Element>> {
    let began = clock::now();
    loop {
        let option = opener.related("optionFor", json!([label])).await?;
        if option.is_some() || clock::since(began) >= patience {
            return Ok(option);
        }
        sleep(POLL).await;
    }
}
