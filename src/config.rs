//! A person's settings, the project's and the flags, checked and joined into [`Settings`]. They are read once, at the start.

mod edit;
mod file;
mod layers;
mod locate;
mod merge;
mod names;
mod options;
mod settings;
mod values;

pub(crate) use edit::add_rules;
pub(crate) use file::{FILE_NAME, schema};
pub(crate) use locate::find;
pub(crate) use options::{FOR_THE_COMMAND, Options};
pub(crate) use settings::Settings;
pub(crate) use values::{Clock, FailOn, ForeignBrowsers, Timers};
