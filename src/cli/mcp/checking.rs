//! The tools `expect` and `browser_wait`, each of which tests a claim and records the result.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::time::sleep;

use super::reply::Reply;
use super::target::Target;
use crate::agent::checks::{self, Conditions, MAX_WAIT, claim_of_wait};
use crate::agent::driver::Page;
use crate::model::run::{self, Condition, Expectation};

const DEFAULT_WAIT_MS: f64 = 10_000.0;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Expect {
    /// What should be true, in words
    claim: String,
    #[serde(flatten)]
    target: Target,
    #[serde(flatten)]
    conditions: Conditions,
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

/// A claim that fails is no error of the call: to record the bug is what the tool is for.
pub(super) async fn expect(
    page: &Page,
    Expect {
        claim,
        target,
        conditions,
    }: Expect,
) -> Result<Reply> {
    let step = checks::expect(page, conditions.for_claim(&claim, target.text())?).await?;
    let result = step.check.context("The check could not be recorded.")?;
    let mut reply = Reply::quoting(format!("found: {}", result.found));
    reply.say(if result.held {
        format!("The claim holds (step {}).", step.step)
    } else {
        format!(
            "The claim FAILED (step {}). After a fix, rerun tests it again.",
            step.step
        )
    });
    Ok(reply)
}

pub(super) async fn wait(page: &Page, wait: Wait) -> Result<Reply> {
    let target = wait.target.text();
    let has_condition =
        wait.loaded || target.is_some() || wait.text.is_some() || wait.url.is_some() || wait.expression.is_some();
    let milliseconds = wait.timeout.or(wait.ms);
    ensure!(
        has_condition || milliseconds.is_some(),
        "Say what to wait for: a ref, selector, text, url, expression, loaded or ms."
    );
    let milliseconds = milliseconds.unwrap_or(DEFAULT_WAIT_MS);
    let longest = MAX_WAIT.as_millis() as f64;
    ensure!(
        (0.0..=longest).contains(&milliseconds),
        "A wait is from 0 to {longest} ms. Call again to wait longer."
    );
    if !has_condition {
        sleep(Duration::from_secs_f64(milliseconds / 1000.0)).await;
        return Ok(Reply::saying(format!("Waited {milliseconds} ms.")));
    }
    let condition = run::Wait {
        text: wait.text,
        url: wait.url,
        expression: wait.expression,
        loaded: wait.loaded,
        gone: wait.gone,
        timeout_ms: milliseconds as u64,
    };
    let mut element = None;
    if let Some(target) = target {
        element = Some(page.phrase_for(target).await.unwrap_or_else(|_| target.into()));
    }
    let expectation = Expectation {
        claim: claim_of_wait(&condition, element.as_deref()),
        selector: target.map(String::from),
        element: None,
        condition: Condition::Wait(condition),
    };
    if !checks::expect(page, expectation)
        .await?
        .check
        .is_some_and(|result| result.held)
    {
        bail!(
            "Timed out: it did not happen within {milliseconds} ms, which is recorded as a failed check. Call browser_snapshot to see the page as it is."
        );
    }
    Ok(Reply::saying("The wait is over."))
}
