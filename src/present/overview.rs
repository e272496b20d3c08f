//! Summarises a run: its status, the reason for it, and what a reviewer should look at. The HTML report, the Markdown
//! and the JUnit export all start from this.

use anyhow::Result;
use serde::Serialize;

use super::run_words::total;
use crate::model::run::{Decision, Kind, Manifest, Status};
use crate::store::run::{Decided, Findings, Folded, Repeated, Run};
use crate::system::terminal::counted;

#[derive(Serialize)]
pub(super) struct Overview {
    pub(super) tone: Tone,
    /// The run's status, such as `Passed, but look first`.
    pub(super) headline: &'static str,
    /// The reason for that status, in a sentence.
    pub(super) detail: String,
    #[serde(flatten)]
    pub(super) findings: Findings,
    pub(super) failed_requests: Vec<Repeated<FailedRequest>>,
    /// How many steps the run has.
    pub(super) steps: usize,
    /// How many requests it made, not counting those that a `drop` rule discarded.
    pub(super) requests: usize,
    /// How many writes went through, and how many requests were blocked.
    writes: u64,
    blocks: u64,
    /// The hash that covers the run's files. A run has none until it has finished and been sealed.
    pub(super) digest: Option<String>,
}

/// Chooses the colour and the symbol of the headline.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Tone {
    Good,
    Warn,
    Bad,
    /// The run is still going on.
    Live,
}

#[derive(Serialize)]
pub(super) struct FailedRequest {
    /// The index of its line in the network log.
    line: usize,
    pub(super) step: Option<u32>,
    pub(super) method: String,
    pub(super) url: String,
    pub(super) reason: String,
}

impl Tone {
    pub(super) fn emoji(self) -> &'static str {
        match self {
            Self::Good => "✅",
            Self::Warn => "⚠️",
            Self::Bad => "❌",
            Self::Live => "⏳",
        }
    }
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
            writes: 0,
            blocks: 0,
            digest: run.digest()?,
        };
        overview
            .findings
            .permitted
            .sort_by_key(|write| lesser_gravity(&write.first));
        let writes = overview
            .findings
            .permitted
            .iter()
            .filter(|write| write.first.entry.kind == Kind::Write);
        overview.writes = writes.map(|write| write.count).sum();
        overview.blocks = total(&overview.findings.blocked);
        overview.read_requests(run)?;
        overview.judge(&run.manifest);
        Ok(overview)
    }

    fn read_requests(&mut self, run: &Run) -> Result<()> {
        let mut failed = Folded::new();
        for (line, exchange) in run.exchanges()?.enumerate() {
            let exchange = exchange?;
            if exchange.decision != Decision::Dropped {
                self.requests += 1;
            }
            let Some(reason) = exchange.failure() else { continue };
            // Identical failed reads are merged across the whole run, but identical writes only within a step.
            let step_of_write = if exchange.kind == Kind::Write {
                exchange.step
            } else {
                None
            };
            let identity = format!(
                "{} {} {reason} {:?} {step_of_write:?}",
                exchange.method, exchange.url, exchange.request_body
            );
            let request = FailedRequest {
                line,
                step: exchange.step,
                method: exchange.method,
                url: exchange.url,
                reason,
            };
            failed.add(identity, request);
        }
        self.failed_requests = failed.items;
        Ok(())
    }

    /// Sets the tone, the headline and the detail.
    fn judge(&mut self, manifest: &Manifest) {
        let concerns = self.concerns(manifest);
        let failure = manifest.failure.as_ref().map(ToString::to_string);
        let mut set = |tone, headline, detail: &str| {
            self.tone = tone;
            self.headline = headline;
            self.detail = detail.to_owned();
        };
        match (manifest.status, failure.as_deref()) {
            (Status::Passed, _) if concerns.is_empty() => {
                set(Tone::Good, "Passed", "nothing was blocked, and nothing went wrong")
            }
            (Status::Passed, _) => set(Tone::Warn, "Passed, but look first", &concerns),
            (Status::Failed, failure) => set(Tone::Bad, "Failed", failure.unwrap_or(&concerns)),
            (Status::Interrupted, failure) => set(
                Tone::Bad,
                "Interrupted",
                failure.unwrap_or("the run was stopped before its end"),
            ),
            (Status::Incomplete, _) => set(Tone::Bad, "Incomplete", "the recorder died, so the record ends early"),
            (Status::Running, Some(failure)) => {
                set(
                    Tone::Bad,
                    "Stopped",
                    &format!("{failure}; the command is cut off, and has yet to end"),
                );
            }
            (Status::Running, None) if concerns.is_empty() => {
                set(Tone::Live, "Running", "nothing has gone wrong so far")
            }
            (Status::Running, None) => set(Tone::Live, "Running", &format!("{concerns} so far")),
        }
    }

    /// Counts what a reviewer should look at, as in `2 blocked requests, 1 gap`. This is empty if there is nothing.
    fn concerns(&self, manifest: &Manifest) -> String {
        let findings = &self.findings;
        let unguarded_writes = findings.permitted.iter().filter(|write| write.first.entry.flagged);
        let mut concerns = Vec::new();
        let mut add = |count: u64, noun| {
            if count > 0 {
                concerns.push(counted(count, noun));
            }
        };
        add(findings.flaky.len() as u64, "flaky test");
        add(total(&findings.failed_checks), "failed check");
        add(total(&findings.blocked), "blocked request");
        add(unguarded_writes.map(|write| write.count).sum(), "unguarded write");
        add(total(&findings.console_errors), "console error");
        add(total(&self.failed_requests), "failed request");
        add(total(&findings.gaps), "gap");
        add(manifest.warnings.len() as u64, "warning");
        concerns.join(", ")
    }
}

/// Orders the writes that a reviewer must see first: those that reached production, that delete, that no rule allowed,
/// that failed, and that overwrite.
fn lesser_gravity(write: &Decided) -> [bool; 5] {
    let entry = &write.entry;
    let name = format!(
        "{} {} {}",
        entry.method,
        entry.url,
        entry.operation.as_deref().unwrap_or_default()
    );
    let reaches_production = entry.reason.contains("production");
    let deletes = regex::regex!("(?i)delete|remove|destroy").is_match(&name);
    let overwrites = matches!(entry.method.as_str(), "PUT" | "PATCH");
    [reaches_production, deletes, entry.flagged, write.failed, overwrites].map(|is_grave| !is_grave)
}
