//! Deals with the writes that belong to no step and to no test, such as those of a global set-up.
//!
//! While tests run in parallel, the recorder cannot tell which of them sent a write that belongs to no step. The same
//! write may then have a test in one run and none in the next. So it is compared only by whether the baseline has it.

use std::collections::HashSet;

use super::logs::Logs;
use super::masking::write_name;
use super::noise::Noise;
use crate::model::run::{Exchange, Kind, Sender};

pub(super) struct UnplacedWrites<'n> {
    /// The names of the writes that belong to no test in at least one of the runs.
    names: HashSet<String>,
    noise: &'n Noise<'n>,
}

impl<'n> UnplacedWrites<'n> {
    pub(super) fn of(olds: &[Logs], new: &Logs, noise: &'n Noise<'n>) -> Self {
        let all = olds.iter().chain([new]).flat_map(writes);
        let unplaced = all.filter(|write| write.step.is_none() && write.test.is_none());
        Self {
            names: unplaced.map(|write| name_of(write, noise)).collect(),
            noise,
        }
    }

    /// Whether every run can place this request in a test, although it has no step.
    pub(super) fn belongs_to_its_test(&self, exchange: &Exchange) -> bool {
        match exchange.kind {
            Kind::Write => !self.has(exchange),
            Kind::Read => is_sent_by_a_test(exchange),
        }
    }

    /// Returns logs that have only the unplaced writes of `new` which the baseline has nowhere.
    pub(super) fn new_ones<'a>(&self, olds: &[Logs], new: &Logs<'a>) -> Logs<'a> {
        let known = HashSet::<_>::from_iter(olds.iter().flat_map(writes).map(|write| name_of(write, self.noise)));
        let unplaced = writes(new).filter(|write| is_stepless_write(write) && self.has(write));
        let mut logs = new.emptied();
        logs.exchanges.extend(
            unplaced
                .filter(|write| !known.contains(&name_of(write, self.noise)))
                .cloned(),
        );
        logs
    }

    fn has(&self, write: &Exchange) -> bool {
        self.names.contains(&name_of(write, self.noise))
    }
}

/// Whether a test's own code sent the request, as with Playwright's `request` fixture.
pub(super) fn is_sent_by_a_test(exchange: &Exchange) -> bool {
    exchange.sender == Sender::Client && exchange.test.is_some()
}

fn writes<'l>(logs: &'l Logs) -> impl Iterator<Item = &'l Exchange> {
    logs.exchanges.iter().filter(|exchange| exchange.kind == Kind::Write)
}

fn is_stepless_write(exchange: &Exchange) -> bool {
    exchange.kind == Kind::Write && exchange.step.is_none()
}

fn name_of(write: &Exchange, noise: &Noise) -> String {
    write_name(&write.method, &write.url, write.operation.as_deref(), noise)
}
