//! The tool `request_browser_input`, which hands the browser to a person.
//!
//! An MCP host may time that call out after a minute. The hand-over then stays open, and the agent's next call resumes
//! or ends it.

use anyhow::{Context, Result, anyhow};
use schemars::JsonSchema;
use serde::Deserialize;

use super::reply::Reply;
use crate::agent::driver::Driver;
use crate::guard::DENIED;
use crate::model::run::StepAction;
use crate::session::HandOver;
use crate::system::terminal::shortened;

const MAX_TASK_CHARACTERS: usize = 400;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Request {
    /// What the person is to do, such as: sign in as the test user
    message: Option<String>,
}

/// Begins a hand-over, or goes on waiting for the one that an earlier call began.
pub(super) async fn hand_over(driver: &mut Driver, Request { message }: Request) -> Result<Reply> {
    if driver.hand_over.is_none() {
        let task = shortened(
            message.as_deref().unwrap_or("do what the page asks of a person"),
            MAX_TASK_CHARACTERS,
        );
        let page = driver.page()?;
        let run = driver.run().context("nothing is being recorded")?;
        page.connection.switch(page.tab.number)?;
        let hand_over = HandOver::begin(run, page.recorder()?.clone(), &page.tab.target, task).await;
        driver.hand_over = Some(hand_over);
    }
    if let Some(hand_over) = &driver.hand_over {
        // This only waits. `conclude` reads the outcome again.
        let _ = hand_over.outcome().await;
    }
    conclude(driver).await.map_err(|why| {
        if why.starts_with(DENIED) {
            return anyhow!(
                "The person declined ({why}). Do not ask again: go on without it, or ask them what to do instead."
            );
        }
        anyhow!("No one took over: {why}. Ask the person to run `webwitness watch --open`, and call this again.")
    })?;
    // The person may have closed the tab.
    let Ok(page) = driver.page() else {
        return Ok(Reply::saying("The person is done. browser_run \"tab\" lists the tabs."));
    };
    let mut reply = Reply::quoting(page.state().await?.heading());
    reply.say("The person is done. Call browser_snapshot to see the page.");
    Ok(reply)
}

/// Runs before a read-only call, which is allowed while a person has the browser. Returns the hand-over's status for
/// the agent, if there is a hand-over.
pub(super) async fn before_looking(driver: &mut Driver) -> Option<String> {
    if !driver.hand_over.as_ref()?.is_over() {
        return Some("A person still has the browser. Call request_browser_input again to go on waiting.".into());
    }
    before_acting(driver).await
}

/// Runs before any other call, and takes the browser back from the person. Returns the hand-over's outcome for the
/// agent, if there was a hand-over.
pub(super) async fn before_acting(driver: &mut Driver) -> Option<String> {
    driver.hand_over.as_ref()?;
    Some(match conclude(driver).await {
        Ok(()) => "The person is done.".into(),
        Err(why) => format!("The hand-over has ended unfinished: {why}."),
    })
}

/// Ends the hand-over. If the person finished, everything that they did is recorded as one step. Otherwise the error
/// gives the reason.
async fn conclude(driver: &mut Driver) -> Result<(), String> {
    let Some(hand_over) = &driver.hand_over else {
        return Ok(());
    };
    let outcome = hand_over.take_back().await;
    let label = format!("paused for a person: {}", hand_over.task);
    driver.hand_over = None;
    if outcome.is_ok()
        && let Ok(page) = driver.page()
    {
        // If the page cannot be captured, the run notes that gap by itself.
        let _ = page.note(StepAction::HandOver, label, Default::default()).await;
    }
    outcome
}
