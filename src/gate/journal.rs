//! A decision as a line of `guard.jsonl`.

use crate::clock::now_ms;
use crate::policy::{Decision, Effect, Facts, Request};
use crate::run::{self, JournalEntry, Kind};

/// The journal's line for `decision` on `request`. What is still held counts as blocked.
pub(crate) fn entry_on(request: &Request<'_>, facts: &Facts, decision: &Decision) -> JournalEntry {
    let kind = if facts.is_write() { Kind::Write } else { Kind::Read };
    JournalEntry {
        operation: facts.operation(),
        ..journal_entry(request.method, &request.address(), kind, request.step, decision)
    }
}

pub(crate) fn journal_entry(
    method: &str,
    url: &str,
    kind: Kind,
    step: Option<u32>,
    decision: &Decision,
) -> JournalEntry {
    let stored = match decision.effect {
        Effect::Allow if decision.is_approved => run::Decision::Approved,
        Effect::Allow => run::Decision::Allowed,
        Effect::Drop => run::Decision::Dropped,
        Effect::Hold | Effect::Block => run::Decision::Blocked,
    };
    JournalEntry {
        t: now_ms(),
        step,
        method: method.into(),
        url: url.into(),
        kind,
        decision: stored,
        reason: decision.reason.clone(),
        rule: decision.rule.clone(),
        operation: None,
        permission: decision.permission.clone().filter(|_| stored.went_through()),
        remedy: decision.remedy().filter(|_| stored == run::Decision::Blocked),
        flagged: decision.flagged,
    }
}
