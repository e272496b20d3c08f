//! Notices that the settings files have changed since the server began. They are never read again, since an agent can
//! write to them.

use std::path::PathBuf;

use serde_json::Value;

use crate::config::{Options, Settings};

const CHANGED: &str = "The settings have changed since this server began, and it keeps to the old ones, since an agent \
    could edit them. To make them count, a person restarts the webwitness MCP server in their agent's host.";

pub(super) struct SettingsWatch {
    options: Options,
    at_start: Option<Value>,
    /// The folder of the last run in which the agent was told.
    told_in: Option<PathBuf>,
}

impl SettingsWatch {
    pub(super) fn of(options: Options) -> Self {
        Self {
            at_start: in_force(&options),
            options,
            told_in: None,
        }
    }

    /// Returns what to tell the agent, at most once in the run with this folder.
    pub(super) fn news(&mut self, run: PathBuf) -> Option<&'static str> {
        if self.told_in.as_ref() == Some(&run) || in_force(&self.options) == self.at_start {
            return None;
        }
        self.told_in = Some(run);
        Some(CHANGED)
    }
}

fn in_force(options: &Options) -> Option<Value> {
    Some(Settings::load(options).ok()?.in_force())
}
