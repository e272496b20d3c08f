//! The answer to "can I ship this?", which the page and the exports all open with.

use std::collections::HashMap;

use anyhow::Result;
use serde::Serialize;

use crate::run::{Exchange, Findings, Repeated, Run, Source, Status};
use crate::terminal::counted;

#[derive(Serialize)]
pub(super) struct Overview {
    pub(super) tone: Tone,
    pub(super) headline: &'static str,
    /// Why, in a sentence.
    pub(super) detail: String,
    #[serde(flatten)]
    pub(super) findings: Findings,
    pub(super) failed_requests: Vec<Repeated<FailedRequest>>,
    pub(super) steps: usize,
    pub(super) requests: usize,
    pub(super) digest: Option<String>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Tone {
    Good,
    Warn,
    Bad,
    Live,
}

#[derive(Serialize)]
pub(super) struct FailedRequest {
    pub(super) step: Option<u32>,
    pub(super) method: String,
    pub(super) url: String,
    pub(super) reason: String,
}

impl Overview {
    pub(super) fn of(run: &Run) -> Result<Self> {
        let mut overview = Self {
            tone: Tone::Bad,
            headline: "",
            detail: String::new(),
            findings: Findings::of(run)?,
            failed_requests: Vec::new(),
            steps: run.steps()?.len(),
            requests: 0,
            digest: run.digest()?,
        };
        overview.count_requests(run)?;
        overview.judge(run);
        Ok(overview)
    }

    fn count_requests(&mut self, run: &Run) -> Result<()> {
        let mut places = HashMap::new();
        for exchange in run.exchanges()? {
            let exchange = exchange?;
            self.requests += usize::from(exchange.decision != crate::run::Decision::Dropped);
            let Some(reason) = failure_of(&exchange) else { continue };
            let Exchange { step, method, url, .. } = exchange;
            let key = format!("{method} {} {reason}", url.split('?').next().unwrap_or_default());
            let place = *places.entry(key).or_insert(self.failed_requests.len());
            match self.failed_requests.get_mut(place) {
                Some(repeated) => repeated.count += 1,
                None => {
                    self.failed_requests.push(Repeated { count: 1, first: FailedRequest { step, method, url, reason } })
                }
            }
        }
        Ok(())
    }

    fn judge(&mut self, run: &Run) {
        let concerns = [
            (total(&self.findings.blocked), "blocked request"),
            (
                self.findings.permitted.iter().filter(|write| write.first.flagged).map(|write| write.count).sum(),
                "unguarded write",
            ),
            (total(&self.findings.console_errors), "console error"),
            (total(&self.failed_requests), "failed request"),
            (total(&self.findings.gaps), "gap"),
            (run.manifest.warnings.len() as u64, "warning"),
        ];
        let concerns: Vec<_> =
            concerns.iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(count, noun)).collect();
        let concerns = concerns.join(", ");
        let failure = |otherwise: &str| run.manifest.failure.clone().unwrap_or_else(|| otherwise.to_owned());
        (self.tone, self.headline, self.detail) = match run.manifest.status {
            Status::Passed if concerns.is_empty() => {
                (Tone::Good, "Passed", "nothing was blocked, and nothing went wrong".into())
            }
            Status::Passed => (Tone::Warn, "Passed, but look first", concerns),
            Status::Failed => (Tone::Bad, "Failed", failure(&concerns)),
            Status::Interrupted => (Tone::Bad, "Interrupted", failure("the run was stopped before its end")),
            Status::Incomplete => (Tone::Bad, "Incomplete", "the recorder died, so the record ends early".into()),
            Status::Running if concerns.is_empty() => (Tone::Live, "Running", "nothing has gone wrong so far".into()),
            Status::Running => (Tone::Live, "Running", format!("{concerns} so far")),
        };
    }
}

/// How many things `items` stands for.
pub(super) fn total<T>(items: &[Repeated<T>]) -> u64 {
    items.iter().map(|item| item.count).sum()
}

/// Why a request that the guard let through did the page no good. One that the page gave up on is no failure.
pub(super) fn failure_of(exchange: &Exchange) -> Option<String> {
    if exchange.source == Source::ReplayMiss && !exchange.is_favicon() {
        return Some("not in the replayed run".into());
    }
    let Some(status) = exchange.is_http_error().then_some(exchange.status)? else { return exchange.error.clone() };
    let phrase = hyper::StatusCode::from_u16(status).ok().and_then(|code| code.canonical_reason());
    Some(format!("{status} {}", exchange.error.as_deref().or(phrase).unwrap_or_default()))
}
