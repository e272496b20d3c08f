//! A person's end of the control socket, and what passes over it: one JSON line in, and JSON lines out.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::net::UnixStream;

use super::remote_hands::{Screen, Touch};
use crate::gate::{Answer, Held};
use crate::run::{Run, Status};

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
    /// At the tab of the hand-over with this id. It is answered with a [`Screen`].
    Look(String),
    Touch(String, Vec<Touch>),
}

/// What is held or was answered, or why the request was refused.
pub(super) type Response = Result<Vec<Held>, String>;

#[derive(Clone)]
pub(crate) struct Client {
    socket: PathBuf,
    run_id: String,
}

/// While this lives someone is watching the run, and this process may answer.
pub(crate) struct Watch {
    first: Option<Vec<Held>>,
    lines: Lines<BufReader<UnixStream>>,
}

impl Client {
    pub(crate) fn of(run: &Run) -> Result<Self> {
        let run_id = run.manifest.id.clone();
        let socket = run.manifest.control.clone().filter(|_| run.manifest.status == Status::Running);
        let socket = socket.with_context(|| format!("the run {run_id} is not live; `webwitness show` reviews it"))?;
        Ok(Self { socket, run_id })
    }

    pub(crate) async fn pending(&self) -> Result<Vec<Held>> {
        Ok(self.request(&Request::Pending).await?.0)
    }

    /// Returns what was answered.
    pub(crate) async fn answer(&self, id: &str, answer: Answer) -> Result<Held> {
        Ok(self.request(&Request::Answer(id.into(), answer)).await?.0.pop().unwrap_or_default())
    }

    /// Cuts the agent off from the browser and the network.
    pub(crate) async fn stop(&self) -> Result<()> {
        self.request(&Request::Stop).await.map(drop)
    }

    /// Keeps the guarded browser away from a loopback port.
    pub(crate) async fn reserve_port(&self, port: u16) -> Result<()> {
        self.request(&Request::ReservePort(port)).await.map(drop)
    }

    pub(crate) async fn look(&self, hand_over: &str) -> Result<Screen> {
        Ok(self.request_for(&Request::Look(hand_over.into())).await?.0)
    }

    pub(crate) async fn touch(&self, hand_over: &str, touches: Vec<Touch>) -> Result<()> {
        self.request(&Request::Touch(hand_over.into(), touches)).await.map(drop)
    }

    pub(crate) async fn watch(&self) -> Result<Watch> {
        let (held, lines) = self.request(&Request::Watch).await?;
        Ok(Watch { first: Some(held), lines })
    }

    async fn request(&self, request: &Request) -> Result<(Vec<Held>, Lines<BufReader<UnixStream>>)> {
        self.request_for(request).await
    }

    async fn request_for<T: DeserializeOwned>(&self, request: &Request) -> Result<(T, Lines<BufReader<UnixStream>>)> {
        // The run checks a caller's parents, but on macOS an orphan has none to show.
        let is_inside = std::env::var("WEBWITNESS_RUN_ID").is_ok_and(|id| id == self.run_id);
        ensure!(!is_inside || matches!(request, Request::Pending), FROM_INSIDE);
        let unreachable = || format!("cannot reach the run {}: it has ended, or is another user's", self.run_id);
        let mut stream = UnixStream::connect(&self.socket).await.with_context(unreachable)?;
        send(&mut stream, request).await.map_err(|_| anyhow!(unreachable()))?;
        let mut lines = BufReader::new(stream).lines();
        let line = lines.next_line().await.ok().flatten().with_context(unreachable)?;
        let answer = serde_json::from_str::<Result<T, String>>(&line).with_context(unreachable)?;
        Ok((answer.map_err(|why| anyhow!(why))?, lines))
    }
}

impl Watch {
    /// All that is held: at once the first time, then at each change. `None` once the run has ended.
    /// Nothing is lost if the future is dropped.
    pub(crate) async fn next(&mut self) -> Option<Vec<Held>> {
        if let Some(held) = self.first.take() {
            return Some(held);
        }
        serde_json::from_str::<Response>(&self.lines.next_line().await.ok()??).ok()?.ok()
    }
}

pub(super) async fn send<T: Serialize>(stream: &mut UnixStream, value: &T) -> Result<()> {
    Ok(stream.write_all((serde_json::to_string(value)? + "\n").as_bytes()).await?)
}
