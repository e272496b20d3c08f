//! The answer to "can I ship this?", which the page and the exports all open with.

use anyhow::Result;
use serde::Serialize;

use crate::run::{Exchange, Findings, Folded, Kind, Repeated, Run, Status};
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
    /// Its place in the network log.
    line: usize,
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
        let mut failed = Folded::new();
        for (line, exchange) in run.exchanges()?.enumerate() {
            let exchange = exchange?;
            self.requests += usize::from(exchange.decision != crate::run::Decision::Dropped);
            let Some(reason) = exchange.failure() else { continue };
            let Exchange { step, method, url, kind, request_body, .. } = exchange;
            let key = format!("{method} {url} {reason} {request_body:?} {:?}", step.filter(|_| kind == Kind::Write));
            failed.add(key, FailedRequest { line, step, method, url, reason });
        }
        self.failed_requests = failed.items;
        Ok(())
    }

    fn judge(&mut self, run: &Run) {
        let concerns = [
            (total(&self.findings.blocked), "blocked request"),
            (
                self.findings.permitted.iter().filter(|write| write.first.entry.flagged).map(|write| write.count).sum(),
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
            Status::Running if run.manifest.failure.is_some() => {
                (Tone::Bad, "Stopped", format!("{}; the command is cut off, and has yet to end", failure("")))
            }
            Status::Running if concerns.is_empty() => (Tone::Live, "Running", "nothing has gone wrong so far".into()),
            Status::Running => (Tone::Live, "Running", format!("{concerns} so far")),
        };
    }
}

/// How many things `items` stands for.
pub(super) fn total<T>(items: &[Repeated<T>]) -> u64 {
    items.iter().map(|item| item.count).sum()
}
