//! The steps to take again, and what stands in the way of that.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::older;
use crate::record::changes_the_page;
use crate::run::{Act, Run, Source, Step, Test, Unrecorded, last_attempts, no_such_test};

/// Ends the search for a file of which only the name is known.
const MAX_SEARCHED_ENTRIES: usize = 50_000;

pub(super) struct Plan {
    pub(super) moves: Vec<Move>,
    pub(super) tests: Vec<Test>,
    /// The steps that cannot be taken, in words.
    pub(super) obstacles: Vec<String>,
    /// With the first step that had each.
    unrecorded: BTreeMap<Unrecorded, u32>,
}

/// A step that a client took, or that it waited for.
#[derive(Clone)]
pub(super) struct Move {
    pub(super) step: Step,
    /// Of its tab. An older run has but one.
    pub(super) context: u32,
    /// The `change` step that followed it.
    pub(super) late: Option<Step>,
    /// How long after it began its last request ended.
    pub(super) busy_ms: u64,
    /// Whether one of its requests failed on the network.
    pub(super) has_net_error: bool,
}

impl Plan {
    /// Of a suite, the attempts that counted at the tests that `patterns` choose.
    pub(super) fn of(run: &Run, patterns: &[String]) -> Result<Self> {
        let tests = run.tests()?;
        let chosen: HashSet<_> =
            last_attempts(&tests).into_iter().filter(|it| it.name.is_among(patterns)).map(|it| it.test).collect();
        ensure!(patterns.is_empty() || !chosen.is_empty(), no_such_test(patterns, &run.manifest.id));
        let mut steps = run.steps()?;
        let contexts: HashMap<_, _> =
            steps.iter().filter_map(|step| Some((step.tab, step.setup.as_ref()?.context?))).collect();
        let context_of = |step: &Step| contexts.get(&step.tab).copied().unwrap_or(1);
        // A test begins where a hook, or an earlier test, left the context that they share.
        let is_chosen = |step: &Step| step.test.map_or(patterns.is_empty(), |test| chosen.contains(&test));
        let last_uses: HashMap<_, _> =
            steps.iter().filter(|step| is_chosen(step)).map(|it| (context_of(it), it.step)).collect();
        steps.retain(|step| last_uses.get(&context_of(step)).is_some_and(|last| step.step <= *last));
        // Workers took their steps at once.
        let firsts: HashMap<_, _> = steps.iter().rev().map(|step| (step.test, step.step)).collect();
        steps.sort_by_key(|step| step.test.map_or(step.step, |_| firsts[&step.test]));

        let mut plan = Self { moves: Vec::new(), tests, obstacles: Vec::new(), unrecorded: BTreeMap::new() };
        for step in steps {
            plan.add(run, context_of(&step), step);
        }
        ensure!(!plan.moves.is_empty(), "{} has no steps to take again", run.manifest.id);
        plan.note_requests(run)?;
        Ok(plan)
    }

    /// Gives each upload the paths of its files, and says which are not there.
    pub(super) fn find_files(&mut self, folders: &[PathBuf]) -> Vec<String> {
        let mut missing = Vec::new();
        for Move { step, .. } in &mut self.moves {
            let Some(Act::Upload { files }) = step.input.as_mut().map(|input| &mut input.act) else { continue };
            for file in files.iter_mut().filter(|file| !Path::new(file).exists()) {
                match Path::new(file).file_name().and_then(|name| only_file_named(name.as_ref(), folders)) {
                    Some(found) => *file = found.to_string_lossy().into(),
                    None => missing
                        .push(format!("step {} uploads {file:?}; put that file in the working directory", step.step)),
                }
            }
        }
        missing
    }

    /// What the client did that will not be done again, each with its remedy.
    pub(super) fn lacks(&self, has_profile: bool) -> Vec<String> {
        let lacks = self.unrecorded.iter().filter(|(what, _)| !(has_profile && **what == Unrecorded::Cookies));
        let in_words = |(what, step): (&Unrecorded, &u32)| {
            let (what, remedy) = match what {
                Unrecorded::Cookies => (
                    "a saved sign-in (cookies or a profile)",
                    "record the sign-in as steps, or give a signed-in --profile DIR",
                ),
                Unrecorded::Headers => ("headers of its own", "record the flow without them"),
                Unrecorded::Mock => ("a mock", "have a server give that answer, and record the flow again"),
                Unrecorded::Script => {
                    ("a script of its own that changes the page", "record the flow with clicks and keys in its place")
                }
            };
            format!("by step {step} the client had used {what}, which cannot be taken again; {remedy}")
        };
        lacks.map(in_words).collect()
    }

    fn add(&mut self, run: &Run, context: u32, mut step: Step) {
        let of_action = match step.action.as_str() {
            "cookies" | "hand-over" => Some(Unrecorded::Cookies),
            "route" => Some(Unrecorded::Mock),
            "storage" => Some(Unrecorded::Script),
            "evaluate" => (step.before != step.after || changes_the_page(&step.label)).then_some(Unrecorded::Script),
            _ => None,
        };
        let of_profile = run.manifest.settings.get("profile").map(|_| Unrecorded::Cookies);
        for what in
            step.setup.iter().flat_map(|setup| setup.unrecorded.iter().copied()).chain(of_action).chain(of_profile)
        {
            self.unrecorded.entry(what).or_insert(step.step);
        }
        if step.action == "change" {
            self.moves
                .iter_mut()
                .rfind(|it| it.step.tab == step.tab)
                .into_iter()
                .for_each(|last| last.late = Some(step.clone()));
        }
        if of_action.is_some() || ["change", "inspect", "evaluate"].contains(&&*step.action) {
            if step.setup.as_ref().is_none_or(|setup| setup.emulation.is_empty() && setup.context.is_none()) {
                return;
            }
            step.action = SETUP_ONLY.into();
        } else if run.manifest.display_flags.is_none() {
            step.input = older::input_of(run, &step, self.moves.iter().map(|it| &it.step));
        }
        if !is_takeable(&step, run) {
            let why = match run.manifest.display_flags {
                None => "this run has no locators, and its files do not say enough; record it again",
                Some(_) => "the page did not say which element it was; record it again, on another element if need be",
            };
            self.obstacles.push(format!("step {}, {}: {why}", step.step, step.label));
        }
        self.moves.push(Move { step, context, late: None, busy_ms: 0, has_net_error: false });
    }

    fn note_requests(&mut self, run: &Run) -> Result<()> {
        let places: HashMap<_, _> = self.moves.iter().enumerate().map(|(place, it)| (it.step.step, place)).collect();
        for exchange in run.exchanges()? {
            let exchange = exchange?;
            let Some(it) = exchange.step.and_then(|step| self.moves.get_mut(*places.get(&step)?)) else { continue };
            if exchange.source == Source::Client {
                self.unrecorded.entry(Unrecorded::Mock).or_insert(it.step.step);
            }
            it.has_net_error |= exchange.net_error.is_some();
            // What begins much later is a poll.
            let began = exchange.t.saturating_sub(it.step.t);
            if began < it.busy_ms + 500 && exchange.error.is_none() {
                it.busy_ms = it.busy_ms.max(began.saturating_add(exchange.timings.wait_ms as u64));
            }
        }
        Ok(())
    }
}

/// The action of a step of which only the emulation is taken again.
pub(super) const SETUP_ONLY: &str = "setup";

fn is_takeable(step: &Step, run: &Run) -> bool {
    match &step.input {
        Some(input) => match input.act {
            Act::Hover | Act::Click { .. } | Act::Drag { .. } | Act::Select { .. } => input.element.is_some(),
            Act::Unknown => false,
            _ => true,
        },
        None if step.action == "emulate" => run.manifest.display_flags.is_some(),
        None => ["popup", "close", "tab", "mark", "resize", SETUP_ONLY].contains(&&*step.action),
    }
}

/// In the first of the folders that has any.
fn only_file_named(name: &Path, folders: &[PathBuf]) -> Option<PathBuf> {
    let named_in = |folder: &PathBuf| {
        let (mut waiting, mut found, mut seen) = (VecDeque::from([folder.clone()]), Vec::new(), 0);
        while let Some(folder) = waiting.pop_front().filter(|_| seen < MAX_SEARCHED_ENTRIES) {
            for entry in folder.read_dir().into_iter().flatten().flatten() {
                let is_ours =
                    !entry.file_name().to_string_lossy().starts_with('.') && entry.file_name() != "node_modules";
                waiting.extend((is_ours && entry.file_type().is_ok_and(|it| it.is_dir())).then(|| entry.path()));
                found.extend((entry.file_name() == name).then(|| entry.path()));
                seen += 1;
            }
        }
        found
    };
    let [only] = folders.iter().map(named_in).find(|found| !found.is_empty())?.try_into().ok()?;
    Some(only)
}
