//! When a tab's steps begin and end, and how long its client waits for their captures.
//!
//! [`Machine`] takes an [`Input`] and the time, and gives back [`Output`]s. It has no I/O and no clock, so its
//! tests are transcripts. `tab.rs` carries the outputs out, and feeds their results back in.

mod dom_event;
mod gesture;
mod intent;
mod machine;
mod messages;
#[cfg(test)]
mod tests;
mod timeline;

pub(super) use dom_event::DomEvent;
pub(crate) use gesture::{Gesture, Navigation};
pub(super) use intent::Intent;
pub(super) use machine::{INPUT_SETTLING, Machine};
pub(super) use messages::{CaptureId, Command, CommandId, Input, Moment, Output};
