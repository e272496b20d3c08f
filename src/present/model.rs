//! The data that is embedded in the HTML report of a run. `page/types.d.ts` declares the same shapes.
//!
//! Large data, such as screenshots and bodies, is kept in [`Assets`]. The model has only the keys.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;

use super::assets::{Assets, BODY_LIMIT, Rank};
use super::budget::{Detail, Details};
use super::overview::Overview;
use super::proof_model::ProofModel;
use crate::model::run::{
    Capture, Decision, Derived, Exchange, Gap, Kind, Manifest, Message, Outlines, Printed, Sender, Source, Status,
    Step, Test, header,
};
use crate::store::run::{Decided, Run};
use crate::system::terminal::shortened;

/// How many exchanges (a request with its response) are stored per asset. To show one, the script decompresses its
/// whole batch.
const BATCH: usize = 250;
/// How many findings of each kind a report lists. Its totals count them all.
const MAX_FINDINGS: usize = 1000;
/// The errors of further failed tests are cut short.
const MAX_WHOLE_ERRORS: usize = 100;
const SHORT_ERROR_CHARACTERS: usize = 400;

/// The data for the report of one run.
#[derive(Serialize)]
pub(crate) struct Model {
    pub(super) manifest: Manifest,
    pub(super) overview: Overview,
    /// Only the report of a rerun has it.
    pub(super) proof: Option<ProofModel>,
    tests: Vec<Test>,
    /// The numbers of the tests whose steps and logs the report has no room for.
    left_out: Vec<u32>,
    steps: Vec<StepView>,
    requests: Vec<Row>,
    /// The guard's decisions.
    journal: Vec<Decided>,
    messages: Vec<Message>,
    /// The wrapped command's stdout and stderr.
    output: Vec<Printed>,
    /// The keys of the assets that contain the full exchanges, in order.
    exchanges: Vec<String>,
    /// How many exchanges each of those assets contains.
    batch: usize,
    /// How many bytes of a body are shown.
    body_limit: u64,
}

#[derive(Serialize)]
struct StepView {
    #[serde(flatten)]
    step: Step,
    before_shot: Option<String>,
    after_shot: Option<String>,
    /// The screenshots of the states in which the page settled on its way.
    state_shots: Vec<String>,

    /// The asset key of the step's DOM diff, if the DOM changed.
    changes: Option<String>,
    /// The page before the step, and the page after it.
    pages: [Option<PageKeys>; 2],
    is_under_way: bool,
}

/// The asset keys of a captured page's DOM snapshot and layout file.
#[derive(Serialize)]
pub(super) struct PageKeys {
    dom: String,
    layout: Option<String>,
}

/// The part of an exchange that the request table shows and searches.
#[derive(Serialize)]
struct Row {
    /// The index of its line in the network log.
    line: usize,
    /// When the request started, in ms since the epoch.
    t: u64,
    step: Option<u32>,
    method: String,
    url: String,
    kind: Kind,
    decision: Decision,
    #[serde(skip_serializing_if = "Sender::is_browser")]
    sender: Sender,
    source: Source,
    status: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    operation: Option<String>,
    #[serde(rename = "type")]
    media_type: String,
    /// The size of the response's body in bytes.
    size: u64,
    /// How long the whole exchange took.
    ms: u64,
    /// The time until the response started to arrive.
    wait_ms: u64,
    /// The reason why the request failed, if it did.
    failed: Option<String>,
}

impl Model {
    pub(crate) fn of(run: &Arc<Run>, assets: &mut Assets) -> Result<Self> {
        let details = Details::of(run, |_| false)?;
        let mut model = Self::without_steps(run, &details, assets)?;
        let steps = run.steps()?;
        let findings = &model.overview.findings;
        let failed_at: HashSet<_> = findings
            .causes
            .iter()
            .chain(&findings.flaky)
            .filter_map(|cause| cause.step)
            .collect();
        for step in steps {
            let precedes_failure = failed_at.contains(&step.step);
            let ranks = match details.of_test(step.test) {
                Detail::LeftOut => continue,
                Detail::Passed => [Rank::PictureOfPassed, Rank::RestOfPassed],
                Detail::Notable if !details.is_suite() && precedes_failure => [Rank::Always, Rank::ImportantPage],
                Detail::Notable if !details.is_suite() => [Rank::Always, Rank::OtherPage],
                Detail::Notable if precedes_failure => [Rank::KeyPicture, Rank::ImportantPage],
                Detail::Notable => [Rank::Picture, Rank::ImportantPage],
            };
            model.steps.push(StepView::of(step, ranks, run, assets));
        }
        Ok(model)
    }

    pub(super) fn without_steps(run: &Arc<Run>, details: &Details, assets: &mut Assets) -> Result<Self> {
        let mut model = Self {
            // Reports get shared, so leave out the details that would let a reader control the run.
            manifest: Manifest {
                control: None,
                ..run.manifest.clone()
            },
            overview: Overview::of(run)?,
            proof: None,
            tests: run.tests()?,
            left_out: Vec::new(),
            steps: Vec::new(),
            requests: Vec::new(),
            journal: Decided::all_of(run)?,
            output: run.output()?,
            messages: run.messages()?.collect::<Result<_>>()?,
            exchanges: Vec::new(),
            batch: BATCH,
            body_limit: BODY_LIMIT,
        };
        // Entries that only record the command's connections to a host are listed in the overview instead.
        model
            .journal
            .retain(|decided| !decided.entry.is_contact() && details.includes(decided.entry.test));
        model.messages.retain(|message| details.includes(message.test));
        model.shorten_to_budget(details);
        let mut batch = Vec::new();
        for (line, exchange) in run.exchanges()?.enumerate() {
            let exchange = exchange?;
            let detail = details.of_test(exchange.test);
            if detail == Detail::LeftOut || (exchange.decision == Decision::Dropped && !model.left_out.is_empty()) {
                continue;
            }
            model.requests.push(Row::of(line, &exchange, detail, run, assets));
            batch.push(exchange);
            if batch.len() == BATCH {
                model
                    .exchanges
                    .push(assets.json(serde_json::to_vec(&std::mem::take(&mut batch))?));
            }
        }
        if !batch.is_empty() {
            model.exchanges.push(assets.json(serde_json::to_vec(&batch)?));
        }
        Ok(model)
    }

    /// Cuts what grows with the size of a suite: the errors of the tests that are left out, and the lists of findings.
    fn shorten_to_budget(&mut self, details: &Details) {
        for test in self.tests.iter_mut() {
            // The findings quote each error, and the list of tests needs none.
            test.error = None;
            if !details.includes(Some(test.test)) {
                self.left_out.push(test.test);
            }
        }
        let findings = &mut self.overview.findings;
        for cause in findings
            .causes
            .iter_mut()
            .chain(&mut findings.flaky)
            .skip(MAX_WHOLE_ERRORS)
        {
            cause.text = shortened(&cause.text, SHORT_ERROR_CHARACTERS);
        }
        findings.permitted.truncate(MAX_FINDINGS);
        findings.blocked.truncate(MAX_FINDINGS);
        findings.console_errors.truncate(MAX_FINDINGS);
        self.overview.failed_requests.truncate(MAX_FINDINGS);
    }
}

impl StepView {
    /// The ranks are those of the step's pictures and of its captured pages.
    fn of(mut step: Step, [of_pictures, of_pages]: [Rank; 2], run: &Arc<Run>, assets: &mut Assets) -> Self {
        let captures = [step.before.as_ref(), step.after.as_ref()];
        let [before_shot, after_shot] =
            captures.map(|capture| Some(assets.screenshot(run, &capture?.screenshot, of_pictures)));
        let state_shots = step
            .states
            .iter()
            .map(|state| assets.screenshot(run, &state.capture.screenshot, of_pictures))
            .collect();
        let changes = match captures {
            [Some(before), Some(after)] if before.dom != after.dom => {
                Some(assets.changes(run, &before.dom, &after.dom, of_pictures))
            }
            _ => None,
        };
        let pages = captures.map(|capture| Some(PageKeys::of(capture?, of_pages, run, assets)));
        // While the run is in progress, an unfinished step does not mean that something is missing from the record.
        let is_open = step.gap == Some(Gap::Unfinished) && run.manifest.status == Status::Running;
        if is_open {
            step.gap = None;
        }
        let is_under_way = is_open && step.after.is_none();
        // Only comparisons use these, and they can be large.
        step.derived = Derived::default();
        step.outlines = Outlines::default();
        Self {
            step,
            before_shot,
            after_shot,
            state_shots,
            changes,
            pages,
            is_under_way,
        }
    }
}

impl PageKeys {
    pub(super) fn of(capture: &Capture, rank: Rank, run: &Arc<Run>, assets: &mut Assets) -> Self {
        Self {
            dom: assets.page_file(run, &capture.dom, rank),
            layout: capture.layout.as_ref().map(|path| assets.page_file(run, path, rank)),
        }
    }
}

impl Row {
    /// This also adds the exchange's bodies to the assets.
    fn of(line: usize, exchange: &Exchange, detail: Detail, run: &Arc<Run>, assets: &mut Assets) -> Self {
        let content_type = header(&exchange.response_headers, "content-type").unwrap_or_default();
        let media_type = content_type
            .split(';')
            .next()
            .unwrap_or_default()
            .trim()
            .to_ascii_lowercase();
        let failed = exchange.failure();
        let is_important = failed.is_some() || exchange.kind == Kind::Write || media_type.ends_with("json");
        let rank = if detail == Detail::Passed {
            Rank::RestOfPassed
        } else if is_important {
            Rank::ImportantBody
        } else {
            Rank::OtherBody
        };
        let bodies = [&exchange.request_body, &exchange.response_body, &exchange.messages];
        for hash in bodies.into_iter().flatten().filter_map(|body| body.sha256.as_deref()) {
            assets.body(run, hash, rank);
        }
        Self {
            line,
            t: exchange.t,
            step: exchange.step,
            method: exchange.method.clone(),
            url: exchange.url.clone(),
            kind: exchange.kind,
            decision: exchange.decision,
            sender: exchange.sender,
            source: exchange.source,
            status: exchange.status,
            operation: exchange.operation.clone(),
            media_type,
            size: exchange.response_body.as_ref().map_or(0, |body| body.size),
            ms: exchange.timings.total_ms.ceil() as u64,
            wait_ms: exchange.timings.wait_ms.ceil() as u64,
            failed,
        }
    }
}
