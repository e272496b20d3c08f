//! Captures a page's screenshot, DOM and layout.
//!
//! [`pending`] runs a capture: it waits for the page to [`settle`] (stop changing), and then [`read`]s it. The client
//! may be blocked during those two stages, so decoding, masking and serialising are done afterwards, in [`captured`].

mod boxes;
mod captured;
mod dom;
mod focus;
mod live_layout;
mod pending;
mod read;
mod settle;
mod shown_secrets;
mod snapshot;
mod survey;
mod tree;

pub(super) use captured::Captured;
pub(crate) use live_layout::{LiveLayout, LiveNode};
pub(super) use pending::{CaptureResult, PendingCapture};
pub(crate) use shown_secrets::ShownSecrets;
