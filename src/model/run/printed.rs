//! The output of the wrapped command, as a run stores it.

use serde::{Deserialize, Serialize};

/// A line of `output.jsonl`: one chunk of the command's output, which may span several lines.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Printed {
    pub(crate) t: u64,
    pub(crate) step: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) test: Option<u32>,
    pub(crate) stream: Stream,
    pub(crate) text: String,
    /// Whether the stream's earlier output was dropped to keep the log small.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) follows_cut: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Stream {
    Stdout,
    Stderr,
    /// Stdout and stderr had the same destination, so they were captured together.
    #[default]
    Both,
}
