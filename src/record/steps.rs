//! Decides when a tab's steps begin and end, and how long its client is delayed for their captures. A step is one
//! action, with a capture (screenshot, DOM and layout) from before it and one of each state that the page then settles in.
//!
//! [`Machine`] takes an [`Input`] and the time, and returns [`Output`]s. It has no I/O and no clock, so its tests are
//! transcripts. `tab.rs` carries the outputs out, and feeds their results back in.

mod dom_event;
mod gesture;
mod intent;
mod machine;
mod messages;
#[cfg(test)]
mod tests;
mod timeline;

pub(super) use dom_event::DomEvent;
pub(crate) use gesture::{Gesture, Navigation, Point};
pub(super) use intent::Intent;
pub(crate) use intent::Notes;
pub(super) use machine::Machine;
pub(super) use messages::{CaptureId, Command, CommandId, Ending, Input, Moment, Output};
