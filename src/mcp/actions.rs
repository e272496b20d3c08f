//! The tools that act on a page, or wait for it: their arguments and their answers.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tokio::time::sleep;

use super::reply::Reply;
use super::target::Target;
use crate::browser::cdp::CallError;
use crate::clock;
use crate::driver::{Button, POLL, Page, Point, is_absence};

/// Each key is a round trip; `browser_fill` takes any length at once.
const MAX_TYPED: usize = 2000;
/// In pixels: past the end of any page.
const FAR: f64 = 1e7;
const DEFAULT_WAIT_MS: f64 = 10_000.0;
/// Hosts give up on a call after a minute.
const MAX_WAIT_MS: f64 = 50_000.0;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Click {
    #[serde(flatten)]
    pub(super) target: Target,
    #[serde(default)]
    pub(super) button: Button,
    /// Double-click
    #[serde(default)]
    pub(super) double: bool,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Entry {
    #[serde(flatten)]
    pub(super) target: Target,
    pub(super) text: String,
    /// Press Enter afterwards
    #[serde(default)]
    pub(super) submit: bool,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Select {
    #[serde(flatten)]
    pub(super) target: Target,
    /// The options' values or labels
    pub(super) values: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Press {
    /// Such as Enter, ArrowDown or Control+a
    pub(super) key: String,
    #[serde(flatten)]
    pub(super) target: Target,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Scroll {
    direction: Option<Direction>,
    /// In pixels; most of a screen unless given
    amount: Option<f64>,
    #[serde(flatten)]
    target: Target,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Direction {
    Up,
    Down,
    Left,
    Right,
    Top,
    Bottom,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Upload {
    #[serde(flatten)]
    pub(super) target: Target,
    /// Paths, within the project or the temporary folder unless the settings name others
    pub(super) files: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Evaluate {
    /// JavaScript. A promise is awaited, and a function is called, with the element if one is named
    pub(super) expression: String,
    #[serde(flatten)]
    pub(super) target: Target,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Wait {
    #[serde(flatten)]
    target: Target,
    /// Text that the page shows
    text: Option<String>,
    /// Part of the address; * matches anything
    url: Option<String>,
    /// JavaScript that comes true
    expression: Option<String>,
    /// The page and its resources have loaded
    loaded: bool,
    /// Wait for the opposite
    gone: bool,
    /// Only let this many milliseconds pass
    ms: Option<f64>,
    /// In milliseconds; 10,000 unless given
    timeout: Option<f64>,
}

pub(super) async fn type_keys(page: &Page, Entry { target, text, submit }: Entry) -> Result<Reply> {
    ensure!(text.chars().count() <= MAX_TYPED, "browser_type takes {MAX_TYPED} characters at most. Use browser_fill.");
    page.type_keys(target.text(), &if submit { text + "\n" } else { text }).await.map(Reply::from)
}

pub(super) async fn scroll(page: &Page, Scroll { direction, amount, target }: Scroll) -> Result<Reply> {
    let view = page.state().await?.viewport;
    let [across, down] = [view.width, view.height].map(|screen| amount.unwrap_or((screen * 0.8).round()));
    let (x, y) = match direction.unwrap_or(Direction::Down) {
        Direction::Up => (0.0, -down),
        Direction::Down => (0.0, down),
        Direction::Left => (-across, 0.0),
        Direction::Right => (across, 0.0),
        Direction::Top => (0.0, -FAR),
        Direction::Bottom => (0.0, FAR),
    };
    let (position, remarks) = match target.text() {
        Some(target) if direction.is_none() && amount.is_none() => page.scroll_into_view(target).await?,
        target => page.scroll(target, Point { x, y }).await?,
    };
    let mut reply = Reply::from(remarks);
    reply.quote(position);
    Ok(reply)
}

pub(super) async fn wait(page: &Page, wait: Wait) -> Result<Reply> {
    let has_condition = wait.loaded
        || wait.target.text().is_some()
        || wait.text.is_some()
        || wait.url.is_some()
        || wait.expression.is_some();
    let milliseconds = wait.timeout.or(wait.ms);
    ensure!(
        has_condition || milliseconds.is_some(),
        "Say what to wait for: a ref, selector, text, url, expression, loaded or ms."
    );
    let milliseconds = milliseconds.unwrap_or(DEFAULT_WAIT_MS);
    ensure!(
        (0.0..=MAX_WAIT_MS).contains(&milliseconds),
        "A wait is from 0 to {MAX_WAIT_MS} ms. Call again to wait longer."
    );
    let allowed = Duration::from_secs_f64(milliseconds / 1000.0);
    if !has_condition {
        sleep(allowed).await;
        return Ok(Reply::saying(format!("Waited {milliseconds} ms.")));
    }
    let deadline = clock::now() + allowed;
    loop {
        match wait.is_over(page).await {
            Ok(true) => return Ok(Reply::saying("The wait is over.")),
            // A refusal means that the page is between two documents.
            Err(error) if !matches!(error.downcast_ref(), Some(CallError::Refused(_))) => return Err(error),
            _ if clock::now() >= deadline => {
                bail!(
                    "Timed out: it did not happen within {milliseconds} ms. Call browser_snapshot to see the page as it is."
                )
            }
            _ => sleep(POLL).await,
        }
    }
}

impl Wait {
    async fn is_over(&self, page: &Page) -> Result<bool> {
        let mut facts = Vec::new();
        let (_, frames) = page.chosen_frames().await?;
        if let Some(target) = self.target.text() {
            facts.push(match page.element(target).await {
                Ok(element) => element.call("isVisible", json!([])).await?,
                Err(error) if is_absence(&error) => false,
                Err(error) => return Err(error),
            });
        }
        if let Some(text) = &self.text {
            let mut is_shown = false;
            for frame in &frames {
                is_shown = is_shown || frame.document().await?.call("showsText", json!([text])).await?;
            }
            facts.push(is_shown);
        }
        if self.loaded {
            facts.push(page.state().await?.readiness == "complete");
        }
        if let Some(pattern) = &self.url {
            let url = page.state().await?.url;
            facts
                .push(pattern.split('*').try_fold(url.as_str(), |rest, part| Some(rest.split_once(part)?.1)).is_some());
        }
        if let Some(expression) = &self.expression {
            facts.push(page.is_true(expression).await?);
        }
        Ok(facts.iter().all(|fact| *fact != self.gone))
    }
}
