//! Describes a *foreign* browser: an automated browser that the wrapped command started or connected to, but that
//! webwitness neither guards nor records.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ForeignBrowser {
    /// The browser's executable, or its host and port if it runs elsewhere.
    pub(crate) program: String,
    /// Whether the command connected to a browser that was already running, instead of starting one.
    #[serde(rename = "elsewhere", skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_elsewhere: bool,
    /// The command line of its parent, or the name of the client that connected.
    pub(crate) started_by: String,
    pub(crate) fate: Fate,
    /// Advice on how to make its client use webwitness's guarded browser instead.
    pub(crate) remedy: String,
    /// How many times it was started.
    pub(crate) count: u32,
}

/// What the run did about a foreign browser.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Fate {
    /// The browser was killed, or the connection to it was refused.
    #[default]
    Stopped,
    /// `--foreign-browsers allow` left it running.
    Allowed,
    /// The `spare_browsers` setting left it running.
    Spared,
}

impl fmt::Display for ForeignBrowser {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            program,
            started_by,
            remedy,
            ..
        } = self;
        let which = if self.is_elsewhere {
            format!("the one at {program}, wanted by {started_by}")
        } else {
            format!("{program}, started by {started_by}")
        };
        match self.fate {
            Fate::Stopped if self.is_elsewhere => {
                write!(
                    out,
                    "a browser outside the run was refused: {which}; to guard it, {remedy}"
                )
            }
            Fate::Stopped => write!(
                out,
                "a browser that is not guarded was stopped: {which}; to guard it, {remedy}"
            ),
            Fate::Allowed => write!(
                out,
                "a browser ran unguarded and unrecorded: {which}; to guard it, {remedy}"
            ),
            Fate::Spared => write!(out, "spare_browsers left a browser unguarded: {which}"),
        }
    }
}
