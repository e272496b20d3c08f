//! A page's screenshot, DOM and layout: waiting until it has settled, reading it, and making files of that.

mod boxes;
mod dom;
mod mask;
mod pending;
mod read;
mod settle;
mod snapshot;

pub(super) use pending::{CaptureResult, PendingCapture};
pub(super) use read::Captured;
