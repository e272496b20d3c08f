//! Loads the parts of a run's logs that a diff needs, and finds the run's gaps (missing data) and recording conditions.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use anyhow::Result;
use url::Url;

use super::caveats::{Condition, Gap, GapReason, Warning};
use super::masking::without_query;
use super::noise::Period;
use super::server_actions::{self, ServerActions};
use super::service_workers::ServiceWorkers;
use super::traffic::{content, slimmed};
use crate::model::run::{Body, Exchange, Message, MessageKind, Sender, Status, Step, StepAction, Test, remove_edits};
use crate::store::baseline::SuiteRun;
use crate::store::run::{Run, omits_flashes};

/// The logs of a run, or of one test in it, reduced to what a diff needs.
#[derive(Clone)]
pub(super) struct Logs<'a> {
    pub(super) run: &'a Run,
    /// When the whole run was recorded.
    pub(super) period: Period,
    pub(super) tests: Vec<Test>,
    pub(super) steps: Vec<Step>,
    /// How many steps the whole run's log has.
    steps_read: u64,
    /// These have only the headers and bodies that are compared.
    pub(super) exchanges: Vec<Exchange>,
    /// The errors, the warnings, the gaps, the downloads, and the flashes (transient messages such as toasts).
    pub(super) messages: Vec<Message>,
    /// Whether the whole run was recorded without flashes.
    pub(super) omits_flashes: bool,
    pub(super) servers: Rc<Servers>,
}

/// What a whole run's requests show of its servers.
#[derive(Default)]
pub(super) struct Servers {
    /// The hosts that the run sent a request to.
    pub(super) hosts: HashSet<String>,
    /// The ports that the run reached.
    pub(super) ports: HashSet<String>,
    /// The file names of the scripts and style sheets that it loaded.
    pub(super) built_files: HashSet<String>,
    /// The hash of the script at each address.
    pub(super) scripts: HashMap<String, String>,
    pub(super) actions: ServerActions,
}

impl Servers {
    fn add_server_of(&mut self, address: &str) {
        let Ok(url) = Url::parse(address) else { return };
        self.hosts.extend(url.host_str().map(String::from));
        self.ports
            .extend(url.port_or_known_default().map(|port| port.to_string()));
    }

    fn add(&mut self, exchange: &Exchange) {
        self.add_server_of(&exchange.url);
        if content::is_script(exchange) || content::is_style_sheet(exchange) {
            self.built_files
                .extend(without_query(&exchange.url).rsplit('/').next().map(String::from));
        }
        if let Some(Body { sha256: Some(hash), .. }) = &exchange.response_body
            && content::is_script(exchange)
        {
            self.scripts.insert(exchange.url.clone(), hash.clone());
        }
    }
}

impl<'a> Logs<'a> {
    pub(super) fn read(run: &'a Run) -> Result<Self> {
        let mut steps = run.steps()?;
        let steps_read = steps.len() as u64;
        let omits_flashes = omits_flashes(&steps);
        steps.retain(|step| !is_fleeting_popup(step));
        let edits = remove_edits(&mut steps);
        let mut exchanges = Vec::new();
        let mut servers = Servers::default();
        let mut service_workers = ServiceWorkers::default();
        let mut calls_server_actions = false;
        for exchange in run.exchanges()? {
            let exchange = exchange?;
            calls_server_actions |= server_actions::is_call(&exchange);
            servers.add(&exchange);
            service_workers.add(&exchange);
            if !service_workers.is_uneventful_read(&exchange) {
                exchanges.push(slimmed(exchange));
            }
        }
        if calls_server_actions {
            servers.actions = ServerActions::in_scripts(run, servers.scripts.values());
        }
        for step in &steps {
            servers.add_server_of(&step.url);
        }
        let mut messages = Vec::new();
        for message in run.messages()? {
            let message = message?;
            if is_compared(&message) {
                messages.push(message);
            }
        }
        let step_times = steps.iter().map(|step| step.t);
        let last_time = step_times.chain(exchanges.iter().map(|exchange| exchange.t)).max();
        let mut logs = Self {
            run,
            period: Period::of(&run.manifest, last_time.unwrap_or_default()),
            tests: run.tests()?,
            steps,
            steps_read,
            exchanges,
            messages,
            omits_flashes,
            servers: Rc::new(servers),
        };
        logs.remove_steps(|step| edits.contains(&step));
        Ok(logs)
    }

    /// Leaves out the steps whose numbers are chosen, with their requests and messages.
    pub(super) fn remove_steps(&mut self, is_chosen: impl Fn(u32) -> bool) {
        self.steps.retain(|step| !is_chosen(step.step));
        self.exchanges.retain(|exchange| !exchange.step.is_some_and(&is_chosen));
        self.messages.retain(|message| !message.step.is_some_and(&is_chosen));
    }

    /// Returns empty logs for the same run.
    pub(super) fn emptied(&self) -> Self {
        Self {
            tests: Vec::new(),
            steps: Vec::new(),
            exchanges: Vec::new(),
            messages: Vec::new(),
            servers: Rc::clone(&self.servers),
            ..*self
        }
    }

    pub(super) fn as_suite_run(&self) -> SuiteRun<'_> {
        SuiteRun {
            manifest: &self.run.manifest,
            tests: &self.tests,
        }
    }

    pub(super) fn run_id(&self) -> &'a str {
        &self.run.manifest.id
    }

    /// Whether this run would have logged a request like this one. Only then does a missing entry mean that it was not
    /// sent.
    pub(super) fn would_log(&self, exchange: &Exchange) -> bool {
        let logs_client_requests = !self.run.omissions().client_requests;
        let was_aborted_by_client = exchange.is_mocked() && exchange.status.is_none();
        if was_aborted_by_client && !logs_client_requests {
            return false;
        }
        let is_rerun = self.run.manifest.is_rerun();
        match exchange.sender {
            Sender::Browser => true,
            Sender::Client => logs_client_requests && !is_rerun,
            Sender::Proxy => !is_rerun,
            Sender::Command => false,
        }
    }

    /// Returns the gaps that belong to the run as a whole, rather than to a step or a test.
    pub(super) fn gaps_of_run(&self) -> Vec<Gap> {
        let mut reasons = Vec::new();
        match self.run.manifest.status {
            Status::Passed | Status::Failed => {}
            Status::Running => reasons.push(GapReason::StillRecording),
            Status::Interrupted => reasons.push(GapReason::Interrupted),
            Status::Incomplete => reasons.push(GapReason::RecorderDied),
        }
        let readable = self.steps_read;
        let sealed = self.run.manifest.counts.steps;
        if readable < sealed {
            reasons.push(GapReason::StepsLost { readable, sealed });
        }
        for message in self.gap_messages() {
            if message.step.is_none() && message.test.is_none() {
                reasons.push(GapReason::Recorded(message.text.clone()));
            }
        }
        reasons
            .into_iter()
            .map(|reason| Gap::in_record(self.run_id(), None, reason))
            .collect()
    }

    /// The gaps that the recorder noted in these steps and messages.
    pub(super) fn gaps(&self) -> Vec<Gap> {
        let recorded = |step, text| Gap::in_record(self.run_id(), step, GapReason::Recorded(text));
        let mut gaps = Vec::new();
        for step in &self.steps {
            if let Some(gap) = &step.gap {
                gaps.push(recorded(Some(step.step), gap.to_string()));
            }
        }
        for message in self.gap_messages() {
            gaps.push(recorded(message.step, message.text.clone()));
        }
        gaps
    }

    fn gap_messages(&self) -> impl Iterator<Item = &Message> {
        self.messages.iter().filter(|message| message.kind == MessageKind::Gap)
    }

    /// The conditions of the recording, always in the same order. One that is not known is absent.
    fn conditions(&self) -> [Option<Condition>; 6] {
        let manifest = &self.run.manifest;
        let freeze = manifest.freeze.as_ref();
        let viewports = self.steps.iter().filter_map(|step| step.viewport);
        let sizes = BTreeSet::from_iter(viewports.map(|viewport| format!("{}×{}", viewport.width, viewport.height)));
        // In a run with tests, each test has its own outcome, so the run's outcome adds nothing.
        let has_tests = self.steps.iter().any(|step| step.test.is_some());
        // A run with checks is meant to fail before a fix and to pass after it.
        let has_checks = self.steps.iter().any(|step| step.check.is_some());
        let is_over = matches!(manifest.status, Status::Passed | Status::Failed) && manifest.stopped_at.is_none();
        let has_outcome = is_over && !has_tests && !has_checks;
        // Clock values and seeds normally differ, and their effects are treated as noise. So only the modes are
        // compared.
        let is_frozen = freeze.is_some_and(|freeze| freeze.clock.is_some());
        [
            manifest.versions.browser.clone().map(Condition::Browser),
            (!sizes.is_empty()).then(|| Condition::Viewports(Vec::from_iter(sizes))),
            Some(Condition::Clock { is_frozen }),
            freeze.map(|freeze| Condition::Crypto {
                is_seeded: freeze.seed_crypto,
            }),
            freeze.map(|freeze| Condition::Timers {
                are_stepped: freeze.stepped_timers,
            }),
            has_outcome.then_some(Condition::Outcome {
                has_passed: manifest.status == Status::Passed,
            }),
        ]
    }
}

/// Returns a warning for each recording condition that differs between the runs.
pub(super) fn unlike_conditions([old, new]: &[Logs; 2]) -> Vec<Warning> {
    let mut warnings = Vec::new();
    for conditions in old.conditions().into_iter().zip(new.conditions()) {
        if let (Some(was), Some(now)) = conditions
            && was != now
        {
            warnings.push(Warning::UnlikeConditions { was, now });
        }
    }
    warnings
}

/// Whether the step is a popup that closed before it was captured. A tab that opens only for a download may do that, or
/// go unnoticed, so such steps are not compared.
fn is_fleeting_popup(step: &Step) -> bool {
    let has_closed = step.gap.as_ref().is_some_and(|gap| gap.ends_with_closed_tab());
    let is_uncaptured = (step.after.is_none() && has_closed) || (step.closed && step.states.is_empty());
    step.action == StepAction::Popup && is_uncaptured
}

fn is_compared(message: &Message) -> bool {
    message.is_error()
        || message.level == "warning"
        || matches!(
            message.kind,
            MessageKind::Flash | MessageKind::Download | MessageKind::Gap
        )
}
