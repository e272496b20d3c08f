//! The tool `browser_wait`, which polls the page until all of its conditions are met.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tokio::time::sleep;

use super::reply::Reply;
use super::target::Target;
use crate::agent::driver::{Frame, POLL, Page, Refusal, is_absence};
use crate::system::clock;

const DEFAULT_WAIT_MS: f64 = 10_000.0;
/// A wait must end before the host gives up on the call, which it does after a minute.
const MAX_WAIT_MS: f64 = 50_000.0;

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

pub(super) async fn wait(page: &Page, wait: Wait) -> Result<Reply> {
    let milliseconds = wait.timeout.or(wait.ms);
    ensure!(
        wait.has_condition() || milliseconds.is_some(),
        "Say what to wait for: a ref, selector, text, url, expression, loaded or ms."
    );
    let milliseconds = milliseconds.unwrap_or(DEFAULT_WAIT_MS);
    ensure!(
        (0.0..=MAX_WAIT_MS).contains(&milliseconds),
        "A wait is from 0 to {MAX_WAIT_MS} ms. Call again to wait longer."
    );
    let allowed = Duration::from_secs_f64(milliseconds / 1000.0);
    if !wait.has_condition() {
        sleep(allowed).await;
        return Ok(Reply::saying(format!("Waited {milliseconds} ms.")));
    }
    let deadline = clock::now() + allowed;
    loop {
        match wait.is_over(page).await {
            Ok(true) => return Ok(Reply::saying("The wait is over.")),
            Ok(false) => {}
            // The browser rejects CDP commands during a navigation, so keep polling.
            Err(error) if Refusal::of(&error).is_some() => {}
            Err(error) => return Err(error),
        }
        ensure!(
            clock::now() < deadline,
            "Timed out: it did not happen within {milliseconds} ms. Call browser_snapshot to see the page as it is."
        );
        sleep(POLL).await;
    }
}

impl Wait {
    fn has_condition(&self) -> bool {
        self.loaded
            || self.target.text().is_some()
            || self.text.is_some()
            || self.url.is_some()
            || self.expression.is_some()
    }

    /// Whether every condition is true or, if `gone` is set, every condition is false.
    async fn is_over(&self, page: &Page) -> Result<bool> {
        let (_, frames) = page.chosen_frames().await?;
        let mut conditions = Vec::new();
        if let Some(target) = self.target.text() {
            conditions.push(is_visible(page, target).await?);
        }
        if let Some(text) = &self.text {
            conditions.push(any_frame_shows(&frames, text).await?);
        }
        if self.loaded {
            conditions.push(page.state().await?.readiness == "complete");
        }
        if let Some(pattern) = &self.url {
            conditions.push(contains_pattern(&page.state().await?.url, pattern));
        }
        if let Some(expression) = &self.expression {
            conditions.push(page.is_true(expression).await?);
        }
        let wanted = !self.gone;
        Ok(conditions.iter().all(|condition| *condition == wanted))
    }
}

/// An element that is not in the page counts as not visible.
async fn is_visible(page: &Page, target: &str) -> Result<bool> {
    match page.element(target).await {
        Ok(element) => element.call("isVisible", json!([])).await,
        Err(error) if is_absence(&error) => Ok(false),
        Err(error) => Err(error),
    }
}

async fn any_frame_shows(frames: &[Arc<Frame>], text: &str) -> Result<bool> {
    for frame in frames {
        if frame.document().await?.call("showsText", json!([text])).await? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether some part of `url` matches `pattern`, in which `*` matches anything.
fn contains_pattern(url: &str, pattern: &str) -> bool {
    let mut rest = url;
    for literal in pattern.split('*') {
        let Some((_, after)) = rest.split_once(literal) else {
            return false;
        };
        rest = after;
    }
    true
}
