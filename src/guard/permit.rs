//! The two outcomes of a guard decision, [`Permit`] and [`Blocked`]. Each carries its entry for the journal,
//! `guard.jsonl`.

use std::net::IpAddr;

use url::Url;

use super::names::Addresses;
use crate::model::policy::{Decision, Effect, Facts, Party, Request, Scrutiny};
use crate::model::run::{self, JournalEntry, Kind, Sender};
use crate::system::clock::now_ms;

/// Permission to send one request to this host and port, at these addresses alone. Only the guard can make one.
pub(crate) struct Permit {
    entry: JournalEntry,
    host: String,
    port: u16,
    addresses: Addresses,
}

/// The answer for a request or an action that was blocked or dropped.
#[derive(Debug)]
pub(crate) struct Blocked {
    pub(crate) entry: Box<JournalEntry>,
}

impl Permit {
    pub(super) fn new(entry: JournalEntry, url: &Url, addresses: Addresses) -> Self {
        Self {
            entry,
            host: url.host_str().unwrap_or_default().into(),
            port: url.port_or_known_default().unwrap_or_default(),
            addresses,
        }
    }

    pub(crate) fn port(&self) -> u16 {
        self.port
    }

    /// Returns `host:port`, with an IPv6 address in brackets.
    pub(crate) fn authority(&self) -> String {
        format!("{}:{}", self.host, self.port)
    }

    pub(crate) fn entry(&self) -> &JournalEntry {
        &self.entry
    }

    /// Returns the IP addresses that the policy was checked against, or the reason why there are none.
    pub(crate) fn addresses(&self) -> Result<&[IpAddr], &str> {
        self.addresses.as_deref().map_err(String::as_str)
    }
}

impl Blocked {
    /// Writes the text that tells the agent what was stopped, and why.
    pub(crate) fn explanation(&self) -> String {
        let JournalEntry {
            method,
            url,
            decision,
            reason,
            rule,
            remedy,
            ..
        } = &*self.entry;
        let address = url.split('?').next().unwrap_or_default();
        let mut text = format!("webwitness {decision} {method} {address}: {reason}.\n");
        if let Some(rule) = rule {
            text += &format!("Rule: {rule}\n");
        }
        text += "Nothing was sent. The app is not at fault, so do not change it to get round this.";
        if let Some(remedy) = remedy {
            text += &format!("\nIt is for the person who runs webwitness to allow it: {remedy}");
        }
        text
    }
}

/// Builds the journal entry for `decision` on `request`. A request that is still held counts as blocked.
pub(crate) fn entry_on(request: &Request<'_>, facts: &Facts, decision: &Decision) -> JournalEntry {
    let kind = if facts.is_write() { Kind::Write } else { Kind::Read };
    let entry = journal_entry(request.method, &request.address(), kind, request.step, decision);
    JournalEntry {
        operation: facts.operation(),
        sender: sender_of(request.party),
        test: request.test,
        ..entry
    }
}

pub(super) fn sender_of(party: Party) -> Sender {
    match party {
        Party::Browser => Sender::Browser,
        Party::Client => Sender::Client,
        Party::Command(Scrutiny::Prohibitions) => Sender::Command,
        Party::Command(Scrutiny::Full) => Sender::Proxy,
    }
}

/// Builds a journal entry whose sender is the browser.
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
        sender: Sender::Browser,
        decision: stored,
        reason: decision.reason.clone(),
        rule: decision.rule.clone(),
        operation: None,
        message: None,
        permission: if stored.went_through() {
            decision.permission.clone()
        } else {
            None
        },
        remedy: if stored == run::Decision::Blocked {
            decision.remedy()
        } else {
            None
        },
        flagged: decision.flagged,
    }
}
