//! The data that is embedded in an HTML report for its script. `page/types.d.ts` declares the same shapes.
//!
//! Large data, such as screenshots and bodies, is kept in [`Assets`]. The model has only the keys.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;

use super::assets::{Assets, BODY_LIMIT, Rank};
use super::diff_json::DiffJson;
use super::overview::Overview;
use super::proof_model::{FileModel, ProofModel};
use super::spans::Line;
use super::wording::headline;
use super::wording::proof::code_difference;
use crate::compare::{Comparison, Proof, StepPair, StepSide, TestState};
use crate::model::run::{
    Capture, Decision, Derived, Exchange, Gap, Kind, Manifest, Message, Outlines, Printed, Sender, Source, Status,
    Step, Test, header,
};
use crate::store::run::{Decided, Run};

/// How many exchanges (a request with its response) are stored per asset. To show one, the script decompresses its
/// whole batch.
const BATCH: usize = 250;

/// The data for the report of one run.
#[derive(Serialize)]
pub(crate) struct Model {
    pub(super) manifest: Manifest,
    pub(super) overview: Overview,
    /// Only the report of a rerun has it.
    pub(super) proof: Option<ProofModel>,
    tests: Vec<Test>,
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

/// The data for the report of a comparison.
#[derive(Serialize)]
pub(super) struct DiffModel<'a> {
    #[serde(flatten)]
    comparison: DiffJson<'a>,
    /// The headline without the verdict, which the report shows separately.
    headline: String,
    /// It is absent unless the runs have checks.
    proof: Option<ProofModel>,
    /// Says on one line what code differs.
    code_summary: Option<String>,
    code_files: Vec<FileModel>,
    /// Whether the report lists each distinct change with its tests, instead of going step by step.
    is_told_by_change: bool,
    /// For each difference, its text as spans.
    difference_spans: Vec<Line>,
    /// For each pair of steps, the keys of its two screenshots. They are left out for unchanged tests.
    shots: Vec<[Option<String>; 2]>,
    /// The start time of each changed request: in run `b`, or in `a` if only that has it.
    request_times: Vec<Option<u64>>,
    /// The two runs, or only one if a run is compared with itself.
    runs: Vec<Model>,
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
struct PageKeys {
    dom: String,
    layout: Option<String>,
}

/// The part of an exchange that the request table shows and searches.
#[derive(Serialize)]
struct Row {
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
        let mut model = Self::without_steps(run, assets)?;
        let steps = run.steps()?;
        let causes = &model.overview.findings.causes;
        let precedes_failure = |step: &Step| causes.iter().any(|cause| cause.step == Some(step.step));
        let failed_tests: HashSet<_> = steps
            .iter()
            .filter(|step| precedes_failure(step))
            .filter_map(|step| step.test)
            .collect();
        for step in steps {
            let led_to_failure = precedes_failure(&step) || step.test.is_some_and(|test| failed_tests.contains(&test));
            let rank = if led_to_failure {
                Rank::ImportantPage
            } else {
                Rank::OtherPage
            };
            model.steps.push(StepView::of(step, rank, run, assets));
        }
        Ok(model)
    }

    fn without_steps(run: &Arc<Run>, assets: &mut Assets) -> Result<Self> {
        let mut model = Self {
            // Reports get shared, so leave out the details that would let a reader control the run.
            manifest: Manifest {
                control: None,
                ..run.manifest.clone()
            },
            overview: Overview::of(run)?,
            proof: None,
            tests: run.tests()?,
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
        model.journal.retain(|decided| !decided.entry.is_contact());
        let mut exchanges = run.exchanges()?.peekable();
        while exchanges.peek().is_some() {
            let batch: Vec<_> = exchanges.by_ref().take(BATCH).collect::<Result<_>>()?;
            model.exchanges.push(assets.json(serde_json::to_vec(&batch)?));
            for exchange in batch {
                model.requests.push(Row::of(exchange, run, assets));
            }
        }
        Ok(model)
    }
}

impl<'a> DiffModel<'a> {
    /// `a_runs` are the runs on the comparison's earlier side.
    pub(super) fn of(a_runs: &[Run], b: &Run, comparison: &'a Comparison, assets: &mut Assets) -> Result<Self> {
        let a_runs = Vec::from_iter(a_runs.iter().cloned().map(Arc::new));
        let b = Arc::new(b.clone());
        let shots = comparison
            .steps
            .iter()
            .map(|pair| screenshots(pair, comparison, &a_runs, &b, assets))
            .collect();
        let mut runs = Vec::new();
        let mut proof = None;
        if let Some(a) = run_with_id(&a_runs, &comparison.a.id)
            && a.dir != b.dir
        {
            runs.push(Model::without_steps(a, assets)?);
            let of_runs = Proof::of([a, &b], comparison)?;
            if !of_runs.claims.is_empty() {
                proof = Some(ProofModel::of(&of_runs, [a, &b], comparison, assets)?);
            }
        }
        runs.push(Model::without_steps(&b, assets)?);

        let json = DiffJson::of(comparison);
        let differences = json.summary.differences.iter();
        Ok(Self {
            headline: headline::without_verdict(comparison),
            proof,
            code_summary: code_difference(&comparison.code),
            code_files: FileModel::of_all(&comparison.code.files),
            is_told_by_change: headline::is_told_by_change(comparison),
            difference_spans: differences.map(|difference| Line::joined(&difference.lines)).collect(),
            shots,
            request_times: comparison
                .requests
                .iter()
                .map(|request| Some(request.side()?.t))
                .collect(),
            runs,
            comparison: json,
        })
    }
}

impl StepView {
    /// `rank` is the priority of the step's captured pages, in case the report has no room for all of them.
    fn of(mut step: Step, rank: Rank, run: &Arc<Run>, assets: &mut Assets) -> Self {
        let captures = [step.before.as_ref(), step.after.as_ref()];
        let [before_shot, after_shot] = captures.map(|capture| Some(assets.screenshot(run, &capture?.screenshot)));
        let state_shots = step
            .states
            .iter()
            .map(|state| assets.screenshot(run, &state.capture.screenshot))
            .collect();
        let changes = match captures {
            [Some(before), Some(after)] if before.dom != after.dom => {
                Some(assets.changes(run, &before.dom, &after.dom))
            }
            _ => None,
        };
        let pages = captures.map(|capture| Some(PageKeys::of(capture?, rank, run, assets)));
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
    fn of(capture: &Capture, rank: Rank, run: &Arc<Run>, assets: &mut Assets) -> Self {
        Self {
            dom: assets.page_file(run, &capture.dom, rank),
            layout: capture.layout.as_ref().map(|path| assets.page_file(run, path, rank)),
        }
    }
}

impl Row {
    /// This also adds the exchange's bodies to the assets.
    fn of(exchange: Exchange, run: &Arc<Run>, assets: &mut Assets) -> Self {
        let content_type = header(&exchange.response_headers, "content-type").unwrap_or_default();
        let media_type = content_type
            .split(';')
            .next()
            .unwrap_or_default()
            .trim()
            .to_ascii_lowercase();
        let failed = exchange.failure();
        let is_important = failed.is_some() || exchange.kind == Kind::Write || media_type.ends_with("json");
        let rank = if is_important {
            Rank::ImportantBody
        } else {
            Rank::OtherBody
        };
        let bodies = [&exchange.request_body, &exchange.response_body, &exchange.messages];
        for hash in bodies.into_iter().flatten().filter_map(|body| body.sha256.as_deref()) {
            assets.body(run, hash, rank);
        }
        Self {
            t: exchange.t,
            step: exchange.step,
            method: exchange.method,
            url: exchange.url,
            kind: exchange.kind,
            decision: exchange.decision,
            sender: exchange.sender,
            source: exchange.source,
            status: exchange.status,
            operation: exchange.operation,
            media_type,
            size: exchange.response_body.map_or(0, |body| body.size),
            ms: exchange.timings.total_ms.ceil() as u64,
            wait_ms: exchange.timings.wait_ms.ceil() as u64,
            failed,
        }
    }
}

/// Adds the two screenshots of a pair of steps to the assets, and returns their keys.
fn screenshots(
    pair: &StepPair,
    comparison: &Comparison,
    a_runs: &[Arc<Run>],
    b: &Arc<Run>,
    assets: &mut Assets,
) -> [Option<String>; 2] {
    let test = pair.test.and_then(|index| comparison.summary.tests.get(index));
    if test.is_some_and(|test| test.state == TestState::Same) {
        return [None, None];
    }
    // A baseline may consist of several runs, such as CI shards, so look up the one that has this test.
    let old_id = test
        .and_then(|test| test.a.as_ref())
        .map_or(&comparison.a.id, |side| &side.run);
    let mut add = |run: Option<&Arc<Run>>, side: &Option<StepSide>| {
        let capture = side.as_ref()?.capture.as_ref()?;
        Some(assets.screenshot(run?, &capture.screenshot))
    };
    [add(run_with_id(a_runs, old_id), &pair.a), add(Some(b), &pair.b)]
}

fn run_with_id<'a>(runs: &'a [Arc<Run>], id: &str) -> Option<&'a Arc<Run>> {
    runs.iter().find(|run| run.manifest.id == id)
}
