//! Reads the user's personal settings file, the project's file and the command-line flags, validates them, and merges
//! them into [`Settings`].
//!
//! They are read once, when a command starts.

mod approver;
mod edit;
mod file;
mod inherit;
mod layers;
mod locate;
mod merge;
mod names;
mod options;
mod playwright;
mod script;
mod settings;
mod values;

pub(crate) use approver::Approver;
pub(crate) use edit::add_rules;
pub(crate) use file::{FILE_NAME, schema};
pub(crate) use locate::find;
pub(crate) use options::{FOR_THE_COMMAND, Options};
pub(crate) use playwright::PlaywrightConfig;
pub(crate) use script::Script;
pub(crate) use settings::Settings;
pub(crate) use values::{Clock, FailOn, ForeignBrowsers, MissingBaseline, Timers};
