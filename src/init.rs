//! Sets a project up from what its own files say. It allows nothing, and never overwrites a file.

mod agents;
mod project;

pub(crate) use agents::{Offer, offers};
pub(crate) use project::Project;
