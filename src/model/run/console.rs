//! The console log, which has the pages' messages, errors, dialogs and downloads, and the recorder's own notes.

use serde::{Deserialize, Serialize};

/// A line of `console.jsonl`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Message {
    pub(crate) t: u64,
    pub(crate) step: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) test: Option<u32>,
    pub(crate) kind: MessageKind,
    /// The level is `error`, `warning`, `info`, `log` or `debug`.
    pub(crate) level: String,
    pub(crate) text: String,
    pub(crate) tab: Option<u32>,
    /// Where the script logged it, as `URL:LINE`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) location: Option<String>,
    /// The stack of an error whose text does not include it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) stack: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) download: Option<Download>,
    /// For a [`MessageKind::Flash`], how long the text was visible.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) shown_ms: Option<u64>,
    /// For a [`MessageKind::Flash`], the outline that its document had while the text was visible.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) outline: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum MessageKind {
    #[default]
    Console,
    Exception,
    Dialog,
    Download,
    /// Text that appeared and then disappeared by itself, such as a toast.
    Flash,
    /// A warning that something could not be recorded.
    Gap,
    /// Any other message from webwitness itself. Unknown kinds are read as this too.
    #[serde(other)]
    Note,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Download {
    pub(crate) name: String,
    pub(crate) origin: String,
    #[serde(rename = "type")]
    pub(crate) media_type: String,
    pub(crate) size: u64,
    pub(crate) sha256: Option<String>,
}

impl Message {
    /// Makes a message that comes from webwitness and not from a page, stamped with the current time.
    pub(crate) fn ours(kind: MessageKind, text: impl Into<String>) -> Self {
        let level = if kind == MessageKind::Gap { "warning" } else { "info" };
        Self {
            t: crate::system::clock::now_ms(),
            kind,
            level: level.into(),
            text: text.into(),
            ..Self::default()
        }
    }

    /// Returns the text, followed by the stack if there is one.
    pub(crate) fn with_stack(&self) -> String {
        match &self.stack {
            Some(stack) => format!("{}\n{stack}", self.text),
            None => self.text.clone(),
        }
    }

    pub(crate) fn is_error(&self) -> bool {
        self.level == "error"
    }
}
