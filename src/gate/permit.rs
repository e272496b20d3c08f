//! The gate's two answers.

use std::net::IpAddr;

use url::Url;

use super::names::Addresses;
use crate::run::JournalEntry;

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

    /// As a URL writes it, so an IPv6 address is in brackets.
    pub(crate) fn host(&self) -> &str {
        &self.host
    }

    pub(crate) fn port(&self) -> u16 {
        self.port
    }

    /// `host:port`.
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
