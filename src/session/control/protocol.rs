//! What passes over the control socket: one JSON line in, and JSON lines out.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use tokio::io::AsyncWriteExt;
use tokio::net::UnixStream;

use crate::gate::{Answer, Held};

pub(super) const FROM_INSIDE: &str =
    "the wrapped command, and what it starts, cannot answer for its own run; a person must, from another terminal";
#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    Pending,
    /// Is answered again at each change.
    Watch,
    Answer(String, Answer),
    Stop,
    ReservePort(u16),
}

/// What is held or was answered, or why the request was refused.
pub(super) type Response = Result<Vec<Held>, String>;

pub(super) async fn send<T: Serialize>(stream: &mut UnixStream, value: &T) -> Result<()> {
    Ok(stream.write_all((serde_json::to_string(value)? + "\n").as_bytes()).await?)
}
