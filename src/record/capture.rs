//! A page's screenshot, DOM and layout: waiting until it has settled, reading it, and making files of that.

mod boxes;
mod dom;
mod live_layout;
mod mask;
mod pending;
mod read;
mod settle;
mod snapshot;

pub(crate) use live_layout::{LiveLayout, LiveNode};
pub(super) use pending::{CaptureResult, PendingCapture};
pub(super) use read::Captured;
