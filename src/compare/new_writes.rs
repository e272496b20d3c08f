//! Finds the write requests and the blocked requests of a run that appear nowhere in its baseline, in any test.

use std::collections::HashSet;

use anyhow::Result;

use super::masking::write_name;
use super::noise::Noise;
use super::summary::NewWrite;
use crate::model::run::{Decision, JournalEntry, Kind};
use crate::store::run::Run;

/// What two requests must share to count as the same write.
#[derive(PartialEq, Eq, Hash)]
struct Signature {
    went_through: bool,
    /// The method and the address, without the query, the noise and the digits.
    request: String,
}

/// Returns the first request of each new kind.
pub(super) fn find(olds: &[Run], new: &Run, noise: &Noise) -> Result<Vec<NewWrite>> {
    let mut known = HashSet::new();
    for old in olds {
        for entry in old.journal()? {
            known.insert(Signature::of(&entry?, noise));
        }
    }
    let olds_log_clients = olds.iter().all(|old| !old.omissions().client_requests);
    let tests = new.tests()?;
    let mut writes = Vec::new();
    for entry in new.journal()? {
        let entry = entry?;
        let test = entry
            .test
            .and_then(|index| tests.get(index as usize))
            .map(|test| &test.name);
        let is_sent_write = entry.kind == Kind::Write && entry.decision.went_through();
        let is_of_interest = is_sent_write || entry.decision == Decision::Blocked;
        // If the baseline logged only the pages' requests, it cannot show whether a request from the client or the
        // command is new.
        let would_be_known = entry.sender.mark().is_none() || olds_log_clients;
        let is_chosen = test.is_none_or(|test| test.is_among(&noise.options.tests));
        if is_of_interest && would_be_known && is_chosen && known.insert(Signature::of(&entry, noise)) {
            let operation = entry.operation.map(|name| format!("#{name}")).unwrap_or_default();
            writes.push(NewWrite {
                decision: entry.decision,
                request: format!("{} {}{operation}", entry.method, entry.url),
                test: test.map(ToString::to_string),
            });
        }
    }
    Ok(writes)
}

impl Signature {
    fn of(entry: &JournalEntry, noise: &Noise) -> Self {
        Self {
            went_through: entry.decision.went_through(),
            request: write_name(&entry.method, &entry.url, entry.operation.as_deref(), noise),
        }
    }
}
