//! A page's screenshot and DOM: waiting until it has settled, reading it, and making files of that.

mod dom;
mod mask;
mod pending;
mod read;
mod settle;

pub(super) use pending::{CaptureResult, PendingCapture};
pub(super) use read::Captured;
