//! The guard's journal, which has a line for each decision that a reviewer may need to check.

use serde::{Deserialize, Serialize};

use super::exchange::{Decision, Kind, Sender};

/// A line of `guard.jsonl`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct JournalEntry {
    pub(crate) t: u64,
    pub(crate) step: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) test: Option<u32>,
    #[serde(skip_serializing_if = "Sender::is_browser")]
    pub(crate) sender: Sender,
    /// An HTTP method, or an upper-case word for another kind of action, such as `MESSAGE` or `UPLOAD`.
    pub(crate) method: String,
    pub(crate) url: String,
    pub(crate) kind: Kind,
    pub(crate) decision: Decision,
    pub(crate) reason: String,
    pub(crate) rule: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) operation: Option<String>,
    /// The start of a WebSocket's message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) message: Option<String>,
    /// Where the permission came from: a flag, the settings file, the preset or a person.
    pub(crate) permission: Option<String>,
    /// What would let a blocked request through: flags quoted for a shell, or else advice.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) remedy: Option<String>,
    /// Whether it is a write that only `--preset observe` let through.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) flagged: bool,
}

impl JournalEntry {
    /// Whether the entry only records an allowed TCP connection by the wrapped command, and not an HTTP request.
    pub(crate) fn is_contact(&self) -> bool {
        self.sender == Sender::Command && self.url.starts_with("tcp://") && self.decision.went_through()
    }
}
