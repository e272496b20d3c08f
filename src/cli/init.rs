//! Proposes a project's initial setup from what its files contain. The generated settings have no active allow rule,
//! and no existing file is overwritten.

mod agents;
mod antigravity;
mod files;
mod hosts;
mod project;
mod runner;
mod servers;

pub(crate) use agents::{Offer, offers, own_command, unclaimed_entry};
pub(crate) use antigravity::FILE as ANTIGRAVITY_FILE;
pub(crate) use project::Project;
