//! Collects what a reviewer should see first about a run, such as failures and blocked requests, with repeats counted.

use std::collections::HashMap;

use anyhow::Result;
use serde::Serialize;

use super::causes::Cause;
use super::decided::Decided;
use super::reader::Run;
use crate::model::run::{Decision, Gap, Kind, MessageKind, Source, Status, last_failures};

#[derive(Debug, Default, Serialize)]
pub(crate) struct Findings {
    /// Why the run failed, if it did.
    pub(crate) causes: Vec<Cause>,
    /// The first error of each test that passed only when it was tried again.
    pub(crate) flaky: Vec<Cause>,
    /// The checks that failed and were the last word on their claims.
    pub(crate) failed_checks: Vec<Repeated<Remark>>,
    pub(crate) blocked: Vec<Repeated<Decided>>,
    /// The writes that went through, and anything else that needed a permission and got it.
    pub(crate) permitted: Vec<Repeated<Decided>>,
    /// The requests that a rerun did not send, but answered with the original run's responses.
    pub(crate) simulated: Vec<Repeated<Simulated>>,
    /// Each `host:port` that the command's own processes connected to.
    pub(crate) reached: Vec<String>,
    pub(crate) console_errors: Vec<Repeated<Remark>>,
    /// The notices that part of the recording is missing.
    pub(crate) gaps: Vec<Repeated<Remark>>,
}

/// A request that a rerun answered without sending it.
#[derive(Debug, Serialize)]
pub(crate) struct Simulated {
    /// The index of its exchange in the network log, from 0.
    pub(crate) line: usize,
    pub(crate) step: Option<u32>,
    pub(crate) method: String,
    pub(crate) url: String,
    pub(crate) outcome: String,
}

/// The first of several equivalent items, and how many there were.
#[derive(Debug, Serialize)]
pub(crate) struct Repeated<T> {
    pub(crate) count: u64,
    #[serde(flatten)]
    pub(crate) first: T,
}

/// A line of text about a step, such as a console error or a gap.
#[derive(Debug, Serialize)]
pub(crate) struct Remark {
    pub(crate) step: Option<u32>,
    pub(crate) text: String,
}

impl Findings {
    pub(crate) fn of(run: &Run) -> Result<Self> {
        let mut blocked = Folded::new();
        let mut permitted = Folded::new();
        let mut reached = Vec::new();
        for decided in Decided::all_of(run)? {
            let entry = &decided.entry;
            if entry.decision == Decision::Blocked {
                blocked.add(decided.identity(), decided);
            } else if entry.is_contact() {
                reached.push(entry.url.trim_start_matches("tcp://").to_owned());
            } else if entry.decision.went_through() && (entry.kind == Kind::Write || entry.permission.is_some()) {
                permitted.add(decided.identity(), decided);
            }
        }
        let mut console_errors = Folded::new();
        let mut gaps = Folded::new();
        for message in run.messages()? {
            let message = message?;
            if message.kind == MessageKind::Gap {
                gaps.add_remark(message.step, message.text);
            } else if message.is_error() {
                console_errors.add_remark(message.step, message.text);
            }
        }
        let steps = run.steps()?;
        let causes = Cause::all_of(run, &steps)?;
        let flaky = Cause::of_flaky_tests(&run.tests()?, &steps);
        let mut failed_checks = Folded::new();
        let checks = steps.iter().filter_map(|step| Some((step.step, step.check.as_ref()?)));
        for (step, result) in last_failures(checks.collect(), |(_, result)| result) {
            failed_checks.add_remark(Some(step), format!("{}: {}", result.expectation.claim, result.found));
        }
        for step in steps {
            match step.gap {
                None => {}
                // While a run is being recorded, a step that is still in progress is not a gap.
                Some(Gap::Unfinished) if run.manifest.status == Status::Running => {}
                Some(gap) => gaps.add_remark(Some(step.step), gap.into()),
            }
        }
        Ok(Self {
            causes,
            flaky,
            failed_checks: failed_checks.items,
            blocked: blocked.items,
            permitted: permitted.items,
            simulated: if run.manifest.is_rerun() || run.manifest.settings.get("replay_data").is_some() {
                simulated_in(run)?
            } else {
                Vec::new()
            },
            reached,
            console_errors: console_errors.items,
            gaps: gaps.items,
        })
    }
}

fn simulated_in(run: &Run) -> Result<Vec<Repeated<Simulated>>> {
    let mut simulated = Folded::new();
    for (line, exchange) in run.exchanges()?.enumerate() {
        let exchange = exchange?;
        if exchange.source == Source::Simulated && exchange.decision.went_through() && exchange.method != "OPTIONS" {
            let request = Simulated {
                line,
                outcome: exchange.outcome(),
                step: exchange.step,
                method: exchange.method,
                url: exchange.url,
            };
            let key = format!("{} {} {}", request.method, request.url, request.outcome);
            simulated.add(key, request);
        }
    }
    Ok(simulated.items)
}

/// A list in insertion order, in which items with the same key are stored once and counted.
pub(crate) struct Folded<T> {
    pub(crate) items: Vec<Repeated<T>>,
    /// The index in `items` of each key's item.
    index_by_key: HashMap<String, usize>,
}

impl<T> Folded<T> {
    pub(crate) fn new() -> Self {
        Self {
            items: Vec::new(),
            index_by_key: HashMap::new(),
        }
    }

    pub(crate) fn add(&mut self, key: String, item: T) {
        let index = *self.index_by_key.entry(key).or_insert(self.items.len());
        match self.items.get_mut(index) {
            Some(repeated) => repeated.count += 1,
            None => self.items.push(Repeated { count: 1, first: item }),
        }
    }
}

impl Folded<Remark> {
    fn add_remark(&mut self, step: Option<u32>, text: String) {
        self.add(text.clone(), Remark { step, text });
    }
}
