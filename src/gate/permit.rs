//! The gate's two answers, and the line of `guard.jsonl` that each carries.

use std::net::IpAddr;

use url::Url;

use super::names::Addresses;
use crate::clock::now_ms;
use crate::policy::{Decision, Effect, Facts, Request};
use crate::run::{self, JournalEntry, Kind};

/// Leave to send one request: to this host and port, at these addresses alone. Only the gate can make one.
pub(crate) struct Permit {
    entry: JournalEntry,
    host: String,
    port: u16,
    addresses: Addresses,
}

/// What was blocked or dropped.
#[derive(Debug)]
pub(crate) struct Blocked {
    pub(crate) entry: Box<JournalEntry>,
}

impl Permit {
    pub(super) fn new(entry: JournalEntry, url: &Url, addresses: Addresses) -> Self {
        let (host, port) = (url.host_str().unwrap_or_default().into(), url.port_or_known_default().unwrap_or_default());
        Self { entry, host, port, addresses }
    }

    pub(crate) fn port(&self) -> u16 {
        self.port
    }

    /// `host:port`, with an IPv6 address in brackets.
    pub(crate) fn authority(&self) -> String {
        format!("{}:{}", self.host, self.port)
    }

    pub(crate) fn entry(&self) -> &JournalEntry {
        &self.entry
    }

    /// The addresses that were judged, or why there are none.
    pub(crate) fn addresses(&self) -> Result<&[IpAddr], &str> {
        self.addresses.as_deref().map_err(String::as_str)
    }
}

impl Blocked {
    /// What the agent is told.
    pub(crate) fn explanation(&self) -> String {
        let JournalEntry { method, url, decision, reason, rule, remedy, .. } = &*self.entry;
        let address = url.split('?').next().unwrap_or_default();
        let mut text = format!("webwitness {decision} {method} {address}: {reason}.\n");
        text.extend(rule.iter().map(|rule| format!("Rule: {rule}\n")));
        text += "Nothing was sent. The app is not at fault, so do not change it to get round this.";
        text.extend(
            remedy.iter().map(|remedy| format!("\nIt is for the person who runs webwitness to allow it: {remedy}")),
        );
        text
    }
}

/// The journal's line for `decision` on `request`. What is still held counts as blocked.
pub(crate) fn entry_on(request: &Request<'_>, facts: &Facts, decision: &Decision) -> JournalEntry {
    let kind = if facts.is_write() { Kind::Write } else { Kind::Read };
    let entry = journal_entry(request.method, &request.address(), kind, request.step, decision);
    JournalEntry { operation: facts.operation(), ..entry }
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
        test: None,
        decision: stored,
        reason: decision.reason.clone(),
        rule: decision.rule.clone(),
        operation: None,
        message: None,
        permission: decision.permission.clone().filter(|_| stored.went_through()),
        remedy: decision.remedy().filter(|_| stored == run::Decision::Blocked),
        flagged: decision.flagged,
    }
}
