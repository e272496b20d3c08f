//! An automated browser that the command started, and that the run did not guard.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ForeignBrowser {
    pub(crate) program: String,
    /// The command line of its parent.
    pub(crate) started_by: String,
    pub(crate) fate: Fate,
    /// The change that would have its client use the run's browser.
    pub(crate) remedy: String,
    /// How often it was started.
    pub(crate) count: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Fate {
    #[default]
    Stopped,
    /// By `--foreign-browsers allow`.
    Allowed,
    /// By `spare_browsers`.
    Spared,
}

impl fmt::Display for ForeignBrowser {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { program, started_by, remedy, .. } = self;
        let which = format!("{program}, started by {started_by}");
        match self.fate {
            Fate::Stopped => write!(out, "a browser that is not guarded was stopped: {which}; to guard it, {remedy}"),
            Fate::Allowed => write!(out, "a browser ran unguarded and unrecorded: {which}; to guard it, {remedy}"),
            Fate::Spared => write!(out, "spare_browsers left a browser unguarded: {which}"),
        }
    }
}
