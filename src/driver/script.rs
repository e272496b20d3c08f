//! The agent's own scripts, under the `evaluate` rules; and waiting.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::element::{Frame, OBJECT_GROUP, result_of};
use super::page::{Page, Target, is_absence};
use super::pointer::POLL;
use crate::browser::cdp::CallError;
use crate::gate::Action;
use crate::mcp::reply::Reply;

const SCRIPT_DEADLINE: Duration = Duration::from_secs(15);
const DEFAULT_WAIT_MS: f64 = 10_000.0;
/// Hosts give up on a call after a minute.
const MAX_WAIT_MS: f64 = 50_000.0;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Evaluate {
    /// JavaScript. A promise is awaited, and a function is called, with the element if one is named
    expression: String,
    #[serde(flatten)]
    target: Target,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Wait {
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

pub(crate) async fn evaluate(page: &Page, Evaluate { expression, target }: Evaluate) -> Result<Reply> {
    let (frame, node) = match target.text() {
        Some(_) => {
            let (element, _) = page.find(&target, true).await?;
            (element.frame.clone(), Some(element.node().await?))
        }
        None => (page.chosen_frames().await?.0, None),
    };
    page.admit(&frame, |page| Action::Evaluate { page })?;
    let source = page.recording().guarded.writer.redactor.text(&expression);
    page.begin("evaluate", format!("evaluate {}", source.split_whitespace().collect::<Vec<_>>().join(" "))).await;
    Ok(Reply::quoting(run(page, &frame, &expression, node).await?))
}

pub(crate) async fn wait(page: &Page, wait: Wait) -> Result<Reply> {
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
    let deadline = Instant::now() + allowed;
    loop {
        match wait.is_over(page).await {
            Ok(true) => return Ok(Reply::saying("The wait is over.")),
            // A refusal means that the page is between two documents.
            Err(error) if !matches!(error.downcast_ref(), Some(CallError::Refused(_))) => return Err(error),
            _ if Instant::now() >= deadline => {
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
        let (frame, frames) = page.chosen_frames().await?;
        if self.target.text().is_some() {
            facts.push(match page.find(&self.target, true).await {
                Ok((element, _)) => element.call("isVisible", json!([])).await?,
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
            page.admit(&frame, |page| Action::Evaluate { page })?;
            let value = run(page, &frame, expression, None).await?;
            facts.push(!["", "false", "0", "null", "undefined", "NaN"].contains(&value.as_str()));
        }
        Ok(facts.iter().all(|fact| *fact != self.gone))
    }
}

/// Runs `source` in the page's own world, as a console would, and gives its value as text.
async fn run(page: &Page, frame: &Arc<Frame>, source: &str, node: Option<i64>) -> Result<String> {
    let session = frame.session.within(SCRIPT_DEADLINE);
    session.call::<Value>("Runtime.enable", json!({})).await?;
    page.connection.catch_up().await;
    let world = page.connection.state.borrow().worlds.get(&(session.id.to_string(), frame.id.clone())).copied();
    let world = world.context("This frame runs no scripts.")?;
    let evaluate = |expression: String| {
        let params =
            json!({ "expression": expression, "contextId": world, "replMode": true, "objectGroup": OBJECT_GROUP });
        session.call::<Value>("Runtime.evaluate", params)
    };
    let outcome = async {
        // `{ a: 1 }` and `function () {}` are meant as values, which is not how a script begins.
        let wrapped = format!("({}\n)", source.trim_end().trim_end_matches(';'));
        let is_value = ["{", "function", "async function"].iter().any(|start| source.trim_start().starts_with(start))
            && {
                let params = json!({ "expression": wrapped, "sourceURL": "", "persistScript": false, "executionContextId": world });
                session.call::<Value>("Runtime.compileScript", params).await?.get("exceptionDetails").is_none()
            };
        let mut answer = evaluate(if is_value { wrapped } else { source.into() }).await?;
        if answer["result"]["description"] == "SyntaxError: Illegal return statement" {
            answer = evaluate(format!("async (element) => {{{source}\n}}")).await?;
        }
        let result = result_of(answer)?;
        let Some(object) = result.get("objectId") else {
            let plain = result["description"].as_str().or(result["value"].as_str()).map(Into::into);
            return Ok(plain.or(result.get("value").map(Value::to_string)).unwrap_or("undefined".into()));
        };
        let mut arguments = vec![json!({ "objectId": object })];
        if let Some(node) = node {
            let resolved: Value =
                session.call("DOM.resolveNode", json!({ "backendNodeId": node, "objectGroup": OBJECT_GROUP })).await?;
            arguments.push(json!({ "objectId": resolved["object"]["objectId"] }));
        }
        let params = json!({
            "functionDeclaration": include_str!("present.js"),
            "executionContextId": world,
            "arguments": arguments,
            "awaitPromise": true,
        });
        let presented = result_of(session.call("Runtime.callFunctionOn", params).await?)?;
        anyhow::Ok(presented["value"].as_str().unwrap_or("undefined").to_owned())
    };
    let outcome = outcome.await;
    if outcome.as_ref().is_err_and(|error| matches!(error.downcast_ref(), Some(CallError::Late(_)))) {
        session.notify("Runtime.terminateExecution", json!({}));
        // If no script was running, the next one is ended in its place.
        let _ = evaluate("0".into()).await;
        bail!(
            "The script did not end within {} s, and was stopped. browser_wait waits longer.",
            SCRIPT_DEADLINE.as_secs()
        );
    }
    outcome
}
