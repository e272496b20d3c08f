//! Waits until an element exists and is ready for an action.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::sleep;

use super::element::Element;
use super::failure::{Failure, PageText, Refusal};
use super::finding::{Found, Preference};
use super::page::Page;
use crate::system::clock;

/// How long an element is waited for.
pub(super) const TIMEOUT: Duration = Duration::from_secs(5);
/// The interval at which a page is polled.
pub(crate) const POLL: Duration = Duration::from_millis(50);

/// Something that the caller should be told about an action that succeeded.
pub(crate) enum Remark {
    /// This many elements matched, and the first visible one was used.
    SeveralMatch(usize),
    /// The checkbox was already in the wanted state, so it was not clicked.
    AlreadySo,
    /// The field is empty after it was filled.
    TextLost,
}

/// An element that is ready for an action.
pub(super) struct Ready<T> {
    pub(super) element: Element,
    /// How many elements the selector matched.
    pub(super) matches: usize,
    /// The result of preparing the action, such as the point to click.
    pub(super) prepared: T,
}

/// A script's explanation of why an element is not ready for an action.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Obstacle {
    obstacle: PageText,
    /// Whether waiting would not help.
    #[serde(default)]
    is_final: bool,
}

impl<T> Ready<T> {
    /// Returns a [`Remark::SeveralMatch`] if the selector matched more than one element.
    pub(super) fn remarks(&self) -> Vec<Remark> {
        if self.matches > 1 {
            vec![Remark::SeveralMatch(self.matches)]
        } else {
            Vec::new()
        }
    }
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

    /// Finds the element and calls `prepare` on it. Transient failures are retried for up to [`TIMEOUT`].
    pub(super) async fn when_ready<T, Prepared: Future<Output = Result<T>>>(
        &self,
        target: &str,
        prepare: impl Fn(Element) -> Prepared,
    ) -> Result<Ready<T>> {
        let attempt = || async {
            let Found { element, matches } = self.find(target, Preference::FirstVisible).await?;
            self.capture_before_action().await;
            let prepared = prepare(element.clone()).await?;
            Ok(Ready {
                element,
                matches,
                prepared,
            })
        };
        retry(TIMEOUT, attempt).await
    }
}

impl Element {
    /// Calls a function of the driver's scripts. If it returns an [`Obstacle`], that becomes a [`Failure`].
    pub(super) async fn attempt<T: DeserializeOwned>(&self, function: &str, arguments: Value) -> Result<T> {
        let answer: Value = self.call(function, arguments).await?;
        let Ok(Obstacle { obstacle, is_final }) = Obstacle::deserialize(&answer) else {
            return Ok(T::deserialize(answer)?);
        };
        if is_final {
            bail!(Failure::Unfit(obstacle));
        }
        bail!(Failure::Obstructed {
            waited: Duration::ZERO,
            obstacle
        })
    }
}

/// Repeats `attempt` until it succeeds, fails for a lasting reason, or `timeout` has passed.
pub(super) async fn retry<T, Attempt: Future<Output = Result<T>>>(
    timeout: Duration,
    attempt: impl Fn() -> Attempt,
) -> Result<T> {
    let began = clock::now();
    loop {
        match attempt().await {
            Err(error) if is_transient(&error) && clock::since(began) < timeout => sleep(POLL).await,
            Err(mut error) => {
                if let Some(Failure::Obstructed { waited, .. }) = error.downcast_mut() {
                    *waited = timeout;
                }
                return Err(error);
            }
            Ok(done) => return Ok(done),
        }
    }
}

/// Whether the same attempt may succeed a moment later.
fn is_transient(error: &anyhow::Error) -> bool {
    let is_element_unready = matches!(
        error.downcast_ref(),
        Some(Failure::NoMatch(_) | Failure::Obstructed { .. } | Failure::Uncertain { .. })
    );
    // The browser refuses a call when the document is replaced in the middle of an attempt.
    is_element_unready || Refusal::of(error) == Some(Refusal::ByBrowser)
}
