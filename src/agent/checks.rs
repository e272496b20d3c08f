//! Tests a claim about a page, and records the result as a step. A rerun tests it again by the same code.

mod waits;
mod words;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use serde::Deserialize;
use serde_json::json;
use tokio::time::sleep;

use super::diagnose::Check;
use super::driver::{Failure, POLL, Page, Refusal, is_absence, join_tab};
use crate::model::run::{
    CheckResult, Condition, Diagnostic, Expectation, MARKER, Step, StepAction, without_marker_numbers,
};
use crate::record::Notes;
use crate::session::command_socket::Checker;
use crate::session::{Browsers, LiveRun};
use crate::system::clock;
use crate::system::terminal::{counted, shortened};
pub(crate) use waits::claim_of_wait;

/// How long a settled page is given to meet a condition.
const TIMEOUT: Duration = Duration::from_secs(2);
/// The longest wait. An MCP host gives up on a call after a minute.
pub(crate) const MAX_WAIT: Duration = Duration::from_secs(50);
const MAX_FOUND_CHARACTERS: usize = 160;
const NO_ELEMENT: &str = "no such element";

/// Answers `webwitness expect` inside a run.
pub(crate) const CHECKER: Checker = |run, browsers, expectation| Box::pin(expect_in_run(run, browsers, expectation));

/// The conditions as a caller gives them, of which exactly one must be set.
#[derive(clap::Args, Default, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub(crate) struct Conditions {
    /// Whole words or numbers that it shows
    #[arg(long, allow_hyphen_values = true)]
    text: Option<String>,
    /// How many visible elements the selector matches
    #[arg(long, value_name = "N")]
    count: Option<usize>,
    /// Whether it is visible
    #[arg(long, value_name = "true|false", num_args = 0..=1, default_missing_value = "true")]
    visible: Option<bool>,
    /// It is not covered, clipped, off-screen, unreadable or overflowing
    #[arg(long)]
    no_problems: bool,
}

/// What one look at the page showed.
struct Observation {
    held: bool,
    found: String,
    is_of_field: bool,
}

/// The result of `shownIn` in the driver's scripts.
#[derive(Deserialize)]
struct Shown {
    text: String,
    is_field: bool,
}

impl Conditions {
    /// `target` is a selector or a ref. Without one, the claim is about the whole page.
    pub(crate) fn for_claim(self, claim: &str, target: Option<&str>) -> Result<Expectation> {
        ensure!(!claim.trim().is_empty(), "Give a claim, in words: what should be true?");
        let no_problems = self.no_problems.then_some(Condition::NoProblems(Diagnostic::Layout));
        let given = [
            self.text.map(Condition::Text),
            self.count.map(Condition::Count),
            self.visible.map(Condition::Visible),
            no_problems,
        ];
        let Ok([condition]) = <[_; 1]>::try_from(Vec::from_iter(given.into_iter().flatten())) else {
            bail!("Give exactly one of text, count, visible and no_problems.");
        };
        let needs_element = matches!(condition, Condition::Count(_) | Condition::Visible(_));
        ensure!(target.is_some() || !needs_element, "Name the element with a selector.");
        Ok(Expectation {
            claim: claim.trim().to_owned(),
            selector: target.map(String::from),
            element: None,
            condition,
        })
    }
}

/// Tests an expectation whose `selector` may be a ref, and returns the step that records it.
pub(crate) async fn expect(page: &Page, mut expectation: Expectation) -> Result<Step> {
    let target = expectation.selector.clone();
    if let Some(target) = &target {
        let is_wait_for_absence = matches!(&expectation.condition, Condition::Wait(wait) if wait.gone);
        match page.lasting_name_of(target).await {
            Ok((selector, element)) => (expectation.selector, expectation.element) = (Some(selector), element),
            // A ref whose element has gone already can be waited for, though it cannot be named for a rerun.
            Err(error) if is_wait_for_absence && is_absence(&error) => {}
            Err(error) => return Err(error),
        }
    }
    test(page, expectation, target).await
}

/// Tests an expectation in the tab that a run's own client acted on last.
async fn expect_in_run(run: Arc<LiveRun>, browsers: Arc<Browsers>, expectation: Expectation) -> Result<Step> {
    let Some((relay, tab)) = browsers.current_tab() else {
        bail!("there is no tab to check; open a page first");
    };
    expect(&join_tab(&run, &relay, &tab).await?, expectation).await
}

/// Tests the check of a recorded step again.
pub(crate) async fn take_again(page: &Page, step: &Step, expectation: Expectation) -> Result<()> {
    let mut target = expectation.selector.clone();
    // An element whose text is in question cannot be known by that text, so it is found by its place.
    if let Some(element) = &expectation.element
        && !matches!(expectation.condition, Condition::Text(_))
    {
        target = Some(page.ref_of_recorded(element).await?);
    }
    if step.action == StepAction::Inspect
        && let Condition::NoProblems(diagnostic) = &expectation.condition
    {
        let check = Check::of(diagnostic, target.is_some());
        match check
            .run_for(page, target.as_deref().unwrap_or_default(), Some(expectation.clone()))
            .await
        {
            Err(error) if is_absence(&error) => {}
            result => return result.map(drop),
        }
    }
    test(page, expectation, target).await.map(drop)
}

async fn test(page: &Page, expectation: Expectation, target: Option<String>) -> Result<Step> {
    let timeout = match &expectation.condition {
        Condition::Wait(wait) => Duration::from_millis(wait.timeout_ms).min(MAX_WAIT),
        Condition::NoProblems(_) => Duration::ZERO,
        _ => TIMEOUT,
    };
    // A claim that holds only on the way to the page's last state has not held.
    if !matches!(expectation.condition, Condition::Wait(_)) {
        page.settle().await;
    }
    let began = clock::now();
    let Observation {
        held,
        found,
        is_of_field,
    } = loop {
        let is_last_look = clock::since(began) >= timeout;
        match observe(page, &expectation.condition, target.as_deref()).await {
            Ok(observation) if observation.held || is_last_look => break observation,
            Ok(_) => {}
            // The browser rejects commands during a navigation.
            Err(error) if Refusal::of(&error).is_some() && !is_last_look => {}
            Err(error) => return Err(error),
        }
        sleep(POLL).await;
    };
    let found = shortened(&page.redactor().text(&found), MAX_FOUND_CHARACTERS);
    let label = format!("check {}: {}", if held { "held" } else { "failed" }, expectation.claim);
    let notes = Notes {
        answer: Some(found.clone()),
        check: Some(Box::new(CheckResult {
            expectation,
            held,
            found,
            is_of_field,
        })),
    };
    page.note(StepAction::Check, label, notes).await
}

async fn observe(page: &Page, condition: &Condition, target: Option<&str>) -> Result<Observation> {
    let observed = match condition {
        Condition::Text(wanted) => observe_text(page, wanted, target).await,
        Condition::Count(wanted) => {
            let count = page.count_visible(target.unwrap_or_default()).await?;
            Ok(Observation::of(count == *wanted, counted(count, "visible element")))
        }
        Condition::Visible(wanted) => {
            let element = page.element(target.unwrap_or_default()).await;
            match element {
                Ok(element) => {
                    let is_visible: bool = element.call("isVisible", json!([])).await?;
                    Ok(Observation::of(
                        is_visible == *wanted,
                        if is_visible { "visible" } else { "hidden" },
                    ))
                }
                Err(error) if is_absence(&error) => Ok(Observation::of(!wanted, NO_ELEMENT)),
                Err(error) => Err(error),
            }
        }
        Condition::NoProblems(diagnostic) => {
            let diagnosis = Check::of(diagnostic, target.is_some())
                .diagnose(page, target.unwrap_or_default())
                .await;
            diagnosis.map(|diagnosis| Observation::of(!diagnosis.has_problems(), diagnosis.in_brief()))
        }
        Condition::Wait(wait) => {
            let is_over = waits::is_over(page, wait, target).await?;
            Ok(Observation::of(
                is_over,
                if is_over { "it happened" } else { "the wait timed out" },
            ))
        }
        Condition::Unknown(_) => bail!("a later webwitness recorded this check; upgrade this one"),
    };
    match observed {
        Err(error) if is_absence(&error) => Ok(Observation::of(false, NO_ELEMENT)),
        observed => observed,
    }
}

async fn observe_text(page: &Page, wanted: &str, target: Option<&str>) -> Result<Observation> {
    let element = match target {
        Some(target) => page.element(target).await?,
        None => page.main_document().await?,
    };
    let Shown { mut text, is_field } = element.call("shownIn", json!([])).await?;
    if target.is_some() && !text.is_empty() && !element.call::<bool>("isVisible", json!([])).await? {
        bail!(Failure::NoMatch(String::new()));
    }
    let mut wanted = Vec::from_iter(wanted.split_whitespace()).join(" ");
    // A recorded claim has a marker where it named a secret.
    if wanted.contains(MARKER) {
        let unnumbered = |text: &str| String::from_utf8_lossy(&without_marker_numbers(text.as_bytes())).into_owned();
        (text, wanted) = (unnumbered(&page.redactor().text(&text)), unnumbered(&wanted));
    }
    let held = words::has_whole(&text, &wanted);
    let found = match target {
        Some(_) => format!("{text:?}"),
        None if held => "the page shows it".into(),
        None => "the page does not show it".into(),
    };
    Ok(Observation {
        held,
        found,
        is_of_field: is_field,
    })
}

impl Observation {
    fn of(held: bool, found: impl Into<String>) -> Self {
        Self {
            held,
            found: found.into(),
            is_of_field: false,
        }
    }
}
