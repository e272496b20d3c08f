//! A run or a diff as the page's script takes it. `page/types.d.ts` describes the same shapes.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;

use super::assets::{Assets, BODY_LIMIT, Rank};
use super::overview::Overview;
use crate::diff::{Comparison, StepSide, TestState};
use crate::run::{
    Capture, Decided, Decision, Exchange, Kind, Manifest, Message, Printed, Run, Status, Step, Test, UNFINISHED, header,
};

/// How many whole exchanges are unpacked to show one.
const BATCH: usize = 250;

#[derive(Serialize)]
pub(crate) struct Model {
    pub(super) manifest: Manifest,
    pub(super) overview: Overview,
    tests: Vec<Test>,
    steps: Vec<StepView>,
    requests: Vec<Row>,
    journal: Vec<Decided>,
    messages: Vec<Message>,
    output: Vec<Printed>,
    exchanges: Vec<String>,
    batch: usize,
    body_limit: u64,
}

#[derive(Serialize)]
pub(super) struct DiffModel<'a> {
    #[serde(flatten)]
    comparison: &'a Comparison,
    headline: String,
    /// The two screenshots of each pair of steps, but for those of the tests that are the same.
    shots: Vec<[Option<String>; 2]>,
    /// When each of the requests began, in the later run that has it.
    request_times: Vec<Option<u64>>,
    /// Only one, if a run is compared with itself.
    runs: Vec<Model>,
}

#[derive(Serialize)]
struct StepView {
    #[serde(flatten)]
    step: Step,
    before_shot: Option<String>,
    after_shot: Option<String>,
    changes: Option<String>,
    /// Before and after.
    pages: [Option<PageKeys>; 2],
    is_under_way: bool,
}

#[derive(Serialize)]
struct PageKeys {
    dom: String,
    layout: Option<String>,
}

/// What the request table shows and searches.
#[derive(Serialize)]
struct Row {
    t: u64,
    step: Option<u32>,
    method: String,
    url: String,
    kind: Kind,
    decision: Decision,
    status: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    operation: Option<String>,
    #[serde(rename = "type")]
    media_type: String,
    size: u64,
    ms: u64,
    wait_ms: u64,
    /// Why it failed.
    failed: Option<String>,
}

impl Model {
    pub(crate) fn of(run: &Arc<Run>, assets: &mut Assets) -> Result<Self> {
        let (model, steps) = (Self::without_steps(run, assets)?, run.steps()?);
        let causes = &model.overview.findings.causes;
        let is_last = |step: &Step| causes.iter().any(|cause| cause.step == Some(step.step));
        let failed: HashSet<_> = steps.iter().filter(|step| is_last(step)).filter_map(|step| step.test).collect();
        let view = |step: Step| {
            let is_telling = is_last(&step) || step.test.is_some_and(|test| failed.contains(&test));
            StepView::of(step, if is_telling { Rank::TellingPage } else { Rank::OtherPage }, run, assets)
        };
        Ok(Self { steps: steps.into_iter().map(view).collect(), ..model })
    }

    fn without_steps(run: &Arc<Run>, assets: &mut Assets) -> Result<Self> {
        let mut model = Self {
            manifest: Manifest { control: None, ..run.manifest.clone() },
            overview: Overview::of(run)?,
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
        let mut exchanges = run.exchanges()?.peekable();
        while exchanges.peek().is_some() {
            let batch: Vec<_> = exchanges.by_ref().take(BATCH).collect::<Result<_>>()?;
            model.exchanges.push(assets.json(serde_json::to_vec(&batch)?));
            model.requests.extend(batch.into_iter().map(|exchange| Row::of(exchange, run, assets)));
        }
        Ok(model)
    }
}

impl<'a> DiffModel<'a> {
    pub(super) fn of(olds: &[Run], b: &Run, comparison: &'a Comparison, assets: &mut Assets) -> Result<Self> {
        let (olds, b) = (Vec::from_iter(olds.iter().cloned().map(Arc::new)), Arc::new(b.clone()));
        let old = |id: &str| olds.iter().find(|run| run.manifest.id == id);
        let mut shot = |run: Option<&Arc<Run>>, side: &Option<StepSide>| {
            Some(assets.screenshot(run?, &side.as_ref()?.capture.as_ref()?.screenshot))
        };
        let shots =
            comparison.steps.iter().map(|pair| match pair.test.and_then(|test| comparison.summary.tests.get(test)) {
                Some(test) if test.state == TestState::Same => [None, None],
                test => {
                    let id = test.and_then(|test| test.a.as_ref()).map_or(&comparison.a.id, |side| &side.run);
                    [shot(old(id), &pair.a), shot(Some(&b), &pair.b)]
                }
            });
        let shots = shots.collect();
        let distinct = old(&comparison.a.id).filter(|a| a.dir != b.dir).into_iter().chain([&b]);
        let runs = distinct.map(|run| Model::without_steps(run, assets)).collect::<Result<_>>()?;
        let request_times = comparison.requests.iter().map(|it| Some(it.b.as_ref().or(it.a.as_ref())?.t)).collect();
        Ok(Self { comparison, headline: comparison.headline(), shots, request_times, runs })
    }
}

impl StepView {
    fn of(mut step: Step, rank: Rank, run: &Arc<Run>, assets: &mut Assets) -> Self {
        let mut shot = |side: &Option<Capture>| side.as_ref().map(|side| assets.screenshot(run, &side.screenshot));
        let (before_shot, after_shot) = (shot(&step.before), shot(&step.after));
        let differing = step.before.as_ref().zip(step.after.as_ref()).filter(|(before, after)| before.dom != after.dom);
        let changes = differing.map(|(before, after)| assets.changes(run, &before.dom, &after.dom));
        let pages = [&step.before, &step.after].map(|side| {
            let (Capture { dom, layout, .. }, mut key) =
                (side.as_ref()?, |path: &str| assets.page_file(run, path, rank));
            Some(PageKeys { dom: key(dom), layout: layout.as_deref().map(key) })
        });
        let is_under_way =
            step.gap.take_if(|gap| gap == UNFINISHED && run.manifest.status == Status::Running).is_some();
        Self { step, before_shot, after_shot, changes, pages, is_under_way }
    }
}

impl Row {
    fn of(exchange: Exchange, run: &Arc<Run>, assets: &mut Assets) -> Self {
        let content_type = header(&exchange.response_headers, "content-type").unwrap_or_default();
        let media_type = content_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
        let failed = exchange.failure();
        let is_telling = failed.is_some() || exchange.kind == Kind::Write || media_type.ends_with("json");
        let bodies = [&exchange.request_body, &exchange.response_body, &exchange.messages];
        for hash in bodies.into_iter().flatten().filter_map(|body| body.sha256.as_deref()) {
            assets.body(run, hash, if is_telling { Rank::TellingBody } else { Rank::OtherBody });
        }
        let size = exchange.response_body.map_or(0, |body| body.size);
        let Exchange { t, step, method, url, kind, decision, status, operation, timings, .. } = exchange;
        let [ms, wait_ms] = [timings.total_ms, timings.wait_ms].map(|ms| ms.ceil() as u64);
        Self { t, step, method, url, kind, decision, status, operation, media_type, size, ms, wait_ms, failed }
    }
}
