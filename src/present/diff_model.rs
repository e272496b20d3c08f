//! The data that is embedded in the HTML report of a comparison. `page/types.d.ts` declares the same shapes.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;

use super::assets::{Assets, Rank};
use super::budget::Details;
use super::cards::{self, Card};
use super::diff_json::DiffJson;
use super::model::{Model, PageKeys};
use super::proof_model::{FileModel, ProofModel};
use super::wording::headline;
use super::wording::proof::code_difference;
use crate::compare::{Comparison, Proof, StepPair, TestState};
use crate::model::run::Capture;
use crate::store::run::Run;

/// The report of a suite has the steps of further tests until it has this many.
const MAX_STEPS: usize = 1500;

#[derive(Serialize)]
pub(super) struct DiffModel<'a> {
    #[serde(flatten)]
    comparison: DiffJson<'a>,
    /// The headline without the verdict, which the report shows separately.
    headline: String,
    cards: Vec<Card>,
    /// The command that accepts changes, to which `--only` is added.
    accept: Option<String>,
    /// It is absent unless the runs have checks.
    proof: Option<ProofModel>,
    /// Says on one line what code differs.
    code_summary: Option<String>,
    code_files: Vec<FileModel>,
    /// For each pair of steps, the keys of its two screenshots.
    shots: Vec<[Option<String>; 2]>,
    /// The two pages of each pair from which a card draws a change that is off screen.
    pages: HashMap<usize, [Option<PageKeys>; 2]>,
    /// The start time of each changed request: in run `b`, or in `a` if only that has it.
    request_times: Vec<Option<u64>>,
    /// The two runs, or only one if a run is compared with itself.
    runs: Vec<Model>,
}

/// The runs that were compared. A baseline may consist of several, such as CI shards.
struct Sides<'a> {
    olds: Vec<Arc<Run>>,
    new: Arc<Run>,
    comparison: &'a Comparison,
}

impl<'a> DiffModel<'a> {
    /// `a_runs` are the runs on the comparison's earlier side.
    pub(super) fn of(
        a_runs: &[Run],
        b: &Run,
        comparison: &'a Comparison,
        accept: Option<String>,
        assets: &mut Assets,
    ) -> Result<Self> {
        let sides = Sides {
            olds: a_runs.iter().cloned().map(Arc::new).collect(),
            new: Arc::new(b.clone()),
            comparison,
        };
        let shown_tests = tests_with_room(comparison);
        let is_shown = |test: Option<usize>| test.is_none_or(|test| shown_tests.contains(&test));
        let pairs = Vec::from_iter(comparison.steps.iter().filter(|pair| is_shown(pair.test)));
        let cards = cards::of(comparison, &pairs);

        let mut pages = HashMap::new();
        for place in cards.iter().filter_map(|card| card.places.first()) {
            let Some(index) = place.pair else { continue };
            sides.with_captures(pairs[index], |run, capture| {
                assets.screenshot(run, &capture.screenshot, Rank::KeyPicture)
            });
            if place.off_screen.is_some() {
                let keys = sides.with_captures(pairs[index], |run, capture| {
                    PageKeys::of(capture, Rank::KeyPicture, run, assets)
                });
                pages.insert(index, keys);
            }
        }
        let shots = pairs.iter().map(|pair| {
            let rank = match pair.test.map(|test| comparison.summary.tests[test].state) {
                None => Rank::Always,
                Some(TestState::Same) => Rank::PictureOfPassed,
                Some(_) => Rank::Picture,
            };
            sides.with_captures(pair, |run, capture| assets.screenshot(run, &capture.screenshot, rank))
        });
        let shots = shots.collect();

        let changed = comparison
            .summary
            .tests
            .iter()
            .filter(|test| test.state != TestState::Same);
        let changed: HashSet<_> = changed.map(|test| &test.name).collect();
        let mut model_of =
            |run: &Arc<Run>| Model::without_steps(run, &Details::of(run, |name| changed.contains(name))?, assets);
        let old = sides.old(&comparison.a.id).filter(|old| old.dir != sides.new.dir);
        let runs = old
            .into_iter()
            .chain([&sides.new])
            .map(&mut model_of)
            .collect::<Result<_>>()?;
        let mut proof = None;
        if let Some(old) = old.filter(|_| comparison.summary.tests.is_empty()) {
            let of_runs = Proof::of([old, &sides.new], comparison)?;
            if !of_runs.claims.is_empty() {
                proof = Some(ProofModel::of(&of_runs, [old, &sides.new], comparison, assets)?);
            }
        }
        let requests = comparison.requests.iter().filter(|request| is_shown(request.test));
        Ok(Self {
            comparison: DiffJson::of_tests(comparison, is_shown),
            headline: headline::without_verdict(comparison),
            cards,
            accept,
            proof,
            code_summary: code_difference(&comparison.code),
            code_files: FileModel::of_all(&comparison.code.files),
            shots,
            pages,
            request_times: requests.map(|request| Some(request.side()?.t)).collect(),
            runs,
        })
    }
}

impl Sides<'_> {
    fn old(&self, id: &str) -> Option<&Arc<Run>> {
        self.olds.iter().find(|run| run.manifest.id == id)
    }

    /// Calls `add` with each capture that a pair of steps has, and the run that it is in.
    fn with_captures<T>(&self, pair: &StepPair, mut add: impl FnMut(&Arc<Run>, &Capture) -> T) -> [Option<T>; 2] {
        let test = pair.test.and_then(|index| self.comparison.summary.tests.get(index));
        let old_id = test
            .and_then(|test| test.a.as_ref())
            .map_or(&self.comparison.a.id, |side| &side.run);
        [(self.old(old_id), &pair.a), (Some(&self.new), &pair.b)]
            .map(|(run, side)| Some(add(run?, side.as_ref()?.capture.as_ref()?)))
    }
}

/// Chooses the tests whose steps are shown: first one for each change, then the other changed ones, and then the rest.
fn tests_with_room(comparison: &Comparison) -> HashSet<usize> {
    let summary = &comparison.summary;
    let mut step_counts = HashMap::<_, usize>::new();
    for pair in &comparison.steps {
        *step_counts.entry(pair.test).or_default() += 1;
    }
    let mut others = Vec::from_iter(0..summary.tests.len());
    others.sort_by_key(|&test| summary.tests[test].state);
    let examples = summary
        .differences
        .iter()
        .filter_map(|difference| difference.first.test);
    let mut chosen = HashSet::new();
    let mut steps = 0;
    for test in examples.chain(others) {
        if steps < MAX_STEPS && chosen.insert(test) {
            steps += step_counts.get(&Some(test)).unwrap_or(&0);
        }
    }
    chosen
}
