//! Proposes a project's initial setup from what its files contain. The generated settings have no active allow rule,
//! and no existing file is overwritten.

mod agents;
mod project;

pub(crate) use agents::{Offer, offers};
pub(crate) use project::Project;
