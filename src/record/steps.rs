//! When a tab's steps begin and end, and how long its client waits for their captures.
//!
//! [`Machine`] takes an [`Input`] and the time, and gives back [`Output`]s. It has no I/O and no clock, so its
//! tests are transcripts. `tab.rs` carries the outputs out, and feeds their results back in.

mod gesture;
mod intent;
mod machine;
mod messages;
#[cfg(test)]
mod tests;
mod timeline;

pub(crate) use gesture::Gesture;
pub(super) use intent::{DomEvent, Intent};
pub(super) use machine::{INPUT_SETTLING, Machine};
pub(super) use messages::{CaptureId, Command, CommandId, Input, Moment, Output};
