//! Chooses which steps of a recorded run to repeat, and lists anything that prevents repeating them. "The client" is
//! the program that drove the browser in the recorded run.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::model::run::{
    Exchange, Kind, MARKER, RecordedAction, Sender, Step, StepAction, Test, Unrecorded, last_attempts, remove_edits,
};
use crate::record::changes_the_page;
use crate::store::run::{Run, no_such_test};

/// The search for a file to upload enters no more folders once it has seen this many entries.
const MAX_SEARCHED_ENTRIES: usize = 50_000;
/// A request that begins this long after a step's other requests were answered is assumed to be background polling, and
/// not caused by the step.
const POLL_GAP_MS: u64 = 500;
/// The browser context of a tab for which the run names none.
const DEFAULT_CONTEXT: u32 = 1;

/// The steps that a rerun repeats, or that an exported test contains.
pub(super) struct Plan {
    /// The steps to take, in order.
    pub(super) steps: Vec<PlannedStep>,
    /// All the tests of the run, whether chosen or not.
    pub(super) tests: Vec<Test>,
    /// A message for each step that cannot be repeated.
    pub(super) obstacles: Vec<String>,
    /// The things that the client did and the run did not record, each with the number of the first step that had it.
    unrecorded: BTreeMap<Unrecorded, u32>,
    /// The method and URL of the first write that the client sent by itself, and not through a page.
    first_client_write: Option<String>,
    /// The first step at which a script of the client's changed the page.
    pub(super) first_unrepeated_change: Option<u32>,
}

/// A recorded step to repeat, with what the run shows of its effects.
#[derive(Clone)]
pub(super) struct PlannedStep {
    pub(super) step: Step,
    /// The recorded number of its tab's browser context.
    pub(super) context: u32,

    /// How long after the step began its last request was answered.
    pub(super) busy_ms: u64,
    /// Whether one of its requests failed on the network.
    pub(super) has_net_error: bool,
}

/// Maps each recorded tab to its browser context.
struct Contexts {
    by_tab: HashMap<u32, u32>,
}

impl Plan {
    /// Plans the steps of a run. If the run has tests, it uses the last attempt of each test that matches `patterns`.
    pub(super) fn of(run: &Run, patterns: &[String]) -> Result<Self> {
        let tests = run.tests()?;
        let chosen_tests: HashSet<_> = last_attempts(&tests)
            .into_iter()
            .filter(|test| test.name.is_among(patterns))
            .map(|test| test.test)
            .collect();
        ensure!(
            patterns.is_empty() || !chosen_tests.is_empty(),
            no_such_test(patterns, &run.manifest.id)
        );

        let mut steps = run.steps_with_inputs()?;
        let contexts = Contexts::in_steps(&steps);
        remove_edits(&mut steps);
        let is_chosen = |step: &Step| match step.test {
            Some(test) => chosen_tests.contains(&test),
            None => patterns.is_empty(),
        };
        keep_needed(&mut steps, &contexts, is_chosen);
        group_by_test(&mut steps);

        let mut plan = Self {
            steps: Vec::new(),
            tests,
            obstacles: Vec::new(),
            unrecorded: BTreeMap::new(),
            first_client_write: None,
            first_unrepeated_change: None,
        };
        for step in steps {
            plan.add(run, contexts.of(&step), step);
        }
        ensure!(!plan.steps.is_empty(), "{} has no steps to take again", run.manifest.id);
        plan.note_requests(run)?;
        Ok(plan)
    }

    /// Searches `folders` for each file to upload that is not at its recorded path, and corrects the path. Returns a
    /// message for each file that it cannot find.
    pub(super) fn find_files(&mut self, folders: &[PathBuf]) -> Vec<String> {
        let mut missing = Vec::new();
        for PlannedStep { step, .. } in &mut self.steps {
            let Some(RecordedAction::Upload { files }) = step.input.as_mut().map(|input| &mut input.act) else {
                continue;
            };
            for file in files.iter_mut().filter(|file| !Path::new(file).exists()) {
                let name = Path::new(file).file_name();
                match name.and_then(|name| only_file_named(name.as_ref(), folders)) {
                    Some(found) => *file = found.to_string_lossy().into(),
                    None => missing.push(format!(
                        "step {} uploads {file:?}; put that file in the working directory",
                        step.step
                    )),
                }
            }
        }
        missing
    }

    /// Returns a warning, with its remedy, for each thing that the client did and the rerun will not repeat.
    pub(super) fn warnings(&self, has_profile: bool) -> Vec<String> {
        let mut warnings = Vec::new();
        for (unrecorded, step) in &self.unrecorded {
            let (what, remedy) = match unrecorded {
                Unrecorded::Cookies if has_profile => continue,
                Unrecorded::Cookies => (
                    "a saved sign-in (cookies or a profile)",
                    "record the sign-in as steps, or give a signed-in --profile DIR",
                ),
                Unrecorded::Headers => ("headers of its own", "record the flow without them"),
                // The run contains the mocked responses, and the proxy serves them again.
                Unrecorded::Mock => continue,
                Unrecorded::Rewrite => (
                    "a route that changes a request or its answer",
                    "mock the whole answer, or let the request pass as it is",
                ),
                Unrecorded::Script => (
                    "a script of its own that changes the page",
                    "record the flow with clicks and keys in its place",
                ),
            };
            warnings.push(format!(
                "by step {step} the client had used {what}, which cannot be taken again; {remedy}"
            ));
        }
        if let Some(request) = &self.first_client_write {
            warnings.push(format!(
                "the client sent {request} by itself, which is not sent again; put the app's data in place first"
            ));
        }
        warnings
    }

    /// Adds a recorded step to the plan, unless there is nothing in it to repeat.
    fn add(&mut self, run: &Run, context: u32, mut step: Step) {
        self.note_unrecorded(run, &step);
        if step.action == StepAction::Change
            && let Some(cause) = self.steps.iter_mut().rfind(|planned| planned.step.tab == step.tab)
        {
            cause.step.absorb(&step);
        }

        if step.action == StepAction::Evaluate && step.before != step.after {
            self.first_unrepeated_change.get_or_insert(step.step);
        }
        let is_recorded_route = step.action == StepAction::Route && step.input.is_some();
        if !step.action.is_repeatable() && step.check.is_none() && !is_recorded_route {
            // The action is not repeated, but the step may be the one that records how its tab was set up.
            let sets_up_tab = step
                .setup
                .as_ref()
                .is_some_and(|setup| !setup.emulation.is_empty() || setup.context.is_some());
            if !sets_up_tab {
                return;
            }
            step.action = StepAction::Setup;
        }

        if !has_enough_to_repeat(&step, run) {
            let why = if run.omissions().step_inputs {
                "this run has no locators, and its files do not say enough; record it again"
            } else {
                "the page did not say which element it was; record it again, on another element if need be"
            };
            self.obstacles
                .push(format!("step {}, {}: {why}", step.step, step.label));
        }
        if let Some(RecordedAction::Press {
            pasted: Some(pasted), ..
        }) = step.input.as_ref().map(|input| &input.act)
            && (pasted.is_incomplete || pasted.text.contains(MARKER))
        {
            let why =
                "the run does not hold all that it pasted; record the flow with typed text or an upload in its place";
            self.obstacles
                .push(format!("step {}, {}: {why}", step.step, step.label));
        }
        self.steps.push(PlannedStep {
            step,
            context,

            busy_ms: 0,
            has_net_error: false,
        });
    }

    /// Notes anything that a step depended on but the run did not record, such as cookies that the client set.
    fn note_unrecorded(&mut self, run: &Run, step: &Step) {
        let mut note = |unrecorded| {
            self.unrecorded.entry(unrecorded).or_insert(step.step);
        };
        if let Some(setup) = &step.setup {
            for unrecorded in &setup.unrecorded {
                note(*unrecorded);
            }
        }
        if let Some(unrecorded) = unrecorded_action(step) {
            note(unrecorded);
        }
        if run.manifest.settings.get("profile").is_some() {
            note(Unrecorded::Cookies);
        }
    }

    /// Reads from the network log how long each step kept the page busy, and whether the client sent a write itself.
    fn note_requests(&mut self, run: &Run) -> Result<()> {
        let index_of_step: HashMap<_, _> = self
            .steps
            .iter()
            .enumerate()
            .map(|(index, planned)| (planned.step.step, index))
            .collect();
        for exchange in run.exchanges()? {
            let exchange = exchange?;
            if exchange.sender == Sender::Client {
                self.note_client_request(&exchange);
            } else if exchange.sender == Sender::Browser
                && let Some(step) = exchange.step
                && let Some(&index) = index_of_step.get(&step)
            {
                self.steps[index].note_request(&exchange);
            }
        }
        Ok(())
    }

    fn note_client_request(&mut self, exchange: &Exchange) {
        let is_in_plan = exchange.test.is_none() || self.steps.iter().any(|planned| planned.step.test == exchange.test);
        let is_sent_write = exchange.kind == Kind::Write && exchange.decision.went_through();
        if is_in_plan && is_sent_write && self.first_client_write.is_none() {
            self.first_client_write = Some(format!("{} {}", exchange.method, exchange.url));
        }
    }
}

impl PlannedStep {
    /// Updates `busy_ms` and `has_net_error` from one of the step's requests.
    fn note_request(&mut self, exchange: &Exchange) {
        self.has_net_error |= exchange.net_error.is_some();
        let began_ms = exchange.t.saturating_sub(self.step.t);
        let is_poll = began_ms >= self.busy_ms + POLL_GAP_MS;
        if !is_poll && exchange.error.is_none() {
            let answered_ms = began_ms.saturating_add(exchange.timings.wait_ms as u64);
            self.busy_ms = self.busy_ms.max(answered_ms);
        }
    }

    /// Whether the step is a dialog or a popup, which the page opens in response to the previous action.
    pub(super) fn is_opened_by_page(&self) -> bool {
        matches!(self.step.action, StepAction::Dialog | StepAction::Popup)
    }
}

impl Contexts {
    fn in_steps(steps: &[Step]) -> Self {
        let by_tab = steps
            .iter()
            .filter_map(|step| Some((step.tab, step.setup.as_ref()?.context?)))
            .collect();
        Self { by_tab }
    }

    fn of(&self, step: &Step) -> u32 {
        self.by_tab.get(&step.tab).copied().unwrap_or(DEFAULT_CONTEXT)
    }
}

/// Keeps the chosen steps, and all earlier steps in the same browser contexts. A test may depend on the state that a
/// hook or an earlier test left in a shared context.
fn keep_needed(steps: &mut Vec<Step>, contexts: &Contexts, is_chosen: impl Fn(&Step) -> bool) {
    let mut last_chosen_in_context = HashMap::new();
    for step in steps.iter().filter(|step| is_chosen(step)) {
        last_chosen_in_context.insert(contexts.of(step), step.step);
    }
    steps.retain(|step| {
        last_chosen_in_context
            .get(&contexts.of(step))
            .is_some_and(|last| step.step <= *last)
    });
}

/// Moves the steps of each test to where its first step is. Parallel workers leave the steps of tests interleaved.
fn group_by_test(steps: &mut [Step]) {
    let mut first_step_of_test = HashMap::new();
    for step in steps.iter() {
        if let Some(test) = step.test {
            first_step_of_test.entry(test).or_insert(step.step);
        }
    }
    steps.sort_by_key(|step| match step.test {
        Some(test) => first_step_of_test[&test],
        None => step.step,
    });
}

/// Classifies a step whose action the run does not record in enough detail to repeat. Returns `None` for any other.
fn unrecorded_action(step: &Step) -> Option<Unrecorded> {
    match step.action {
        StepAction::Cookies | StepAction::HandOver => Some(Unrecorded::Cookies),
        StepAction::Route => Some(Unrecorded::Mock),
        StepAction::Storage => Some(Unrecorded::Script),
        StepAction::Evaluate if step.before != step.after || changes_the_page(&step.label) => Some(Unrecorded::Script),
        _ => None,
    }
}

/// Whether the run records enough of a step to repeat it.
fn has_enough_to_repeat(step: &Step, run: &Run) -> bool {
    if let Some(input) = &step.input {
        return match input.act {
            RecordedAction::Hover
            | RecordedAction::Click { .. }
            | RecordedAction::Drag { .. }
            | RecordedAction::Select { .. } => input.element.is_some(),
            RecordedAction::Unknown => false,
            _ => true,
        };
    }
    match step.action {
        StepAction::Emulate => !run.omissions().tab_setups,
        StepAction::Popup
        | StepAction::Close
        | StepAction::Tab
        | StepAction::Mark
        | StepAction::Resize
        | StepAction::Setup => true,
        _ => step.check.is_some(),
    }
}

/// Finds a file by name in the first of `folders` that contains one. Returns `None` if none does, or if that folder
/// contains several.
fn only_file_named(name: &Path, folders: &[PathBuf]) -> Option<PathBuf> {
    for folder in folders {
        let mut found = files_named(name, folder);
        match found.len() {
            0 => {}
            1 => return found.pop(),
            _ => return None,
        }
    }
    None
}

/// Searches breadth first under `root`, except in hidden folders and `node_modules`.
fn files_named(name: &Path, root: &Path) -> Vec<PathBuf> {
    let mut unsearched = VecDeque::from([root.to_owned()]);
    let mut found = Vec::new();
    let mut entries_seen = 0;
    while entries_seen < MAX_SEARCHED_ENTRIES
        && let Some(folder) = unsearched.pop_front()
    {
        let Ok(entries) = folder.read_dir() else { continue };
        for entry in entries.flatten() {
            entries_seen += 1;
            let entry_name = entry.file_name();
            let is_skipped = entry_name.to_string_lossy().starts_with('.') || entry_name == "node_modules";
            if !is_skipped && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                unsearched.push_back(entry.path());
            }
            if entry_name == name {
                found.push(entry.path());
            }
        }
    }
    found
}
