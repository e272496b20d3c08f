//! `webwitness.toml` and the flags, checked and joined into [`Settings`]. They are read once, at the start.

mod edit;
mod file;
mod merge;
mod options;
mod settings;
mod values;

pub(crate) use edit::{add_rules, create};
pub(crate) use file::{FILE_NAME, find, schema};
pub(crate) use options::Options;
pub(crate) use settings::Settings;
pub(crate) use values::{Clock, FailOn, Timers};
