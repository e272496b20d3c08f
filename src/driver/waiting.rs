//! Waiting until an element is there, and can take an action.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::sleep;

use super::element::Element;
use super::failure::{Failure, PageText};
use super::page::Page;
use crate::browser::cdp::CallError;
use crate::clock;

/// How long an element is waited for.
pub(super) const TIMEOUT: Duration = Duration::from_secs(5);
pub(crate) const POLL: Duration = Duration::from_millis(50);

pub(super) struct Ready<T> {
    pub(super) element: Element,
    /// How many elements the selector matched.
    pub(super) matches: usize,
    pub(super) prepared: T,
}

/// A script's reason why an element cannot take an action.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Obstacle {
    obstacle: PageText,
    #[serde(default)]
    is_final: bool,
}

impl Page {
    /// Waits until something matches, visible or not.
    pub(crate) async fn wait_for(&self, selector: &str) -> Result<()> {
        let began = clock::now();
        while self.count(selector).await? == 0 {
            ensure!(clock::since(began) < TIMEOUT, Failure::NoMatch(selector.into()));
            sleep(POLL).await;
        }
        Ok(())
    }

    /// Finds the element and tries `prepare` on it, again and again until it is ready.
    pub(super) async fn when_ready<T, Prepared: Future<Output = Result<T>>>(
        &self,
        target: &str,
        prepare: impl Fn(Element) -> Prepared,
    ) -> Result<Ready<T>> {
        let attempt = || async {
            let (element, matches) = self.find(target, true).await?;
            self.prepare().await;
            Ok(Ready { prepared: prepare(element.clone()).await?, element, matches })
        };
        patiently(TIMEOUT, attempt).await
    }
}

/// Tries again for as long as the failure is one that may pass.
pub(super) async fn patiently<T, Attempt: Future<Output = Result<T>>>(
    patience: Duration,
    attempt: impl Fn() -> Attempt,
) -> Result<T> {
    let began = clock::now();
    loop {
        match attempt().await {
            Err(error) if may_pass(&error) && clock::since(began) < patience => sleep(POLL).await,
            done => return done,
        }
    }
}

impl Element {
    /// Calls a function that may answer with an obstacle.
    pub(super) async fn attempt<T: DeserializeOwned>(&self, function: &str, arguments: Value) -> Result<T> {
        let answer: Value = self.call(function, arguments).await?;
        match Obstacle::deserialize(&answer) {
            Ok(Obstacle { obstacle, is_final: true }) => bail!(Failure::Unfit(obstacle)),
            Ok(Obstacle { obstacle, .. }) => bail!(Failure::Obstructed(TIMEOUT.as_secs(), obstacle)),
            Err(_) => Ok(T::deserialize(answer)?),
        }
    }
}

/// The browser refuses a call when the document has gone away in mid-attempt.
fn may_pass(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(Failure::NoMatch(_) | Failure::Obstructed(..) | Failure::Uncertain { .. }))
        || matches!(error.downcast_ref(), Some(CallError::Refused(why)) if !why.starts_with("webwitness"))
}
