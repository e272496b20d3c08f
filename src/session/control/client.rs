//! The client side of the control socket, and its protocol: one JSON line as the request, and JSON lines in reply.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::net::UnixStream;

use super::handed_tab::{Input, Screen};
use crate::guard::{Answer, Held};
use crate::model::run::Status;
use crate::store::run::Run;

/// The error for a process that was started by the run which it tries to control.
pub(super) const FROM_INSIDE: &str =
    "the wrapped command, and what it starts, cannot answer for its own run; a person must, from another terminal";

#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    /// Asks for the held requests.
    Pending,
    /// Asks for the held requests, at once and again at each change.
    Watch,
    /// Answers the held request with this id.
    Answer(String, Answer),
    /// Asks whether the request with this id, which is no longer held, was approved.
    WasApproved(String),
    /// Pauses the agent, and begins a hand-over of its tab.
    TakeOver,
    /// Cuts the agent off from the browser and the network.
    Stop,
    /// Blocks the guarded browser's access to this loopback port, so that the agent cannot reach the live page.
    ReservePort(u16),
    /// Asks for a screenshot of the tab that the agent handed to a person. The string is the hand-over's id.
    Look(String),
    /// Sends a person's input to the tab of the hand-over with this id.
    Touch(String, Vec<Input>),
}

/// The requests that are held or were just answered, or the reason for a refusal.
pub(super) type Response = Result<Vec<Held>, String>;

type ResponseLines = Lines<BufReader<UnixStream>>;

/// A handle on one live run's control socket. Each call opens its own connection.
#[derive(Clone)]
pub(crate) struct Client {
    socket: PathBuf,
    run_id: String,
}

/// A subscription to a run's held requests. While it lives the run counts as watched, and this process may answer.
pub(crate) struct Watch {
    /// The list that arrived on subscribing, which the first call of `next` returns.
    first: Option<Vec<Held>>,
    lines: ResponseLines,
}

impl Client {
    /// Fails if the run is not live.
    pub(crate) fn of(run: &Run) -> Result<Self> {
        let run_id = run.manifest.id.clone();
        match &run.manifest.control {
            Some(socket) if run.manifest.status == Status::Running => Ok(Self {
                socket: socket.clone(),
                run_id,
            }),
            _ => bail!("the run {run_id} is not live; `webwitness show` reviews it"),
        }
    }

    pub(crate) async fn pending(&self) -> Result<Vec<Held>> {
        self.request(&Request::Pending).await
    }

    /// Answers a held request, and returns that request.
    pub(crate) async fn answer(&self, id: &str, answer: Answer) -> Result<Held> {
        let mut answered = self.request(&Request::Answer(id.into(), answer)).await?;
        Ok(answered.pop().unwrap_or_default())
    }

    /// Cuts the agent off from the browser and the network.
    pub(crate) async fn stop(&self) -> Result<()> {
        self.request(&Request::Stop).await?;
        Ok(())
    }

    pub(crate) async fn was_approved(&self, id: &str) -> Result<bool> {
        let (was_approved, _) = self.connect_and_request(&Request::WasApproved(id.into())).await?;
        Ok(was_approved)
    }

    /// Pauses the agent, and begins a hand-over of its tab.
    pub(crate) async fn take_over(&self) -> Result<()> {
        self.request(&Request::TakeOver).await?;
        Ok(())
    }

    /// Blocks the guarded browser's access to a loopback port.
    pub(crate) async fn reserve_port(&self, port: u16) -> Result<()> {
        self.request(&Request::ReservePort(port)).await?;
        Ok(())
    }

    /// Takes a picture of the tab that was handed over to a person.
    pub(crate) async fn capture_tab(&self, hand_over: &str) -> Result<Screen> {
        let (screen, _) = self.connect_and_request(&Request::Look(hand_over.into())).await?;
        Ok(screen)
    }

    /// Sends mouse and keyboard input to the tab that was handed over to a person.
    pub(crate) async fn send_inputs(&self, hand_over: &str, inputs: Vec<Input>) -> Result<()> {
        self.request(&Request::Touch(hand_over.into(), inputs)).await?;
        Ok(())
    }

    pub(crate) async fn watch(&self) -> Result<Watch> {
        let (held, lines) = self.connect_and_request(&Request::Watch).await?;
        Ok(Watch {
            first: Some(held),
            lines,
        })
    }

    async fn request(&self, request: &Request) -> Result<Vec<Held>> {
        let (held, _) = self.connect_and_request(request).await?;
        Ok(held)
    }

    /// Returns the first response, and the connection on which more may follow.
    async fn connect_and_request<T: DeserializeOwned>(&self, request: &Request) -> Result<(T, ResponseLines)> {
        // The server checks the caller's ancestors, but on macOS an orphan is reparented to `launchd` and would pass
        // that check. So the environment is checked here as well.
        let is_inside = std::env::var("WEBWITNESS_RUN_ID").is_ok_and(|id| id == self.run_id);
        if is_inside && !matches!(request, Request::Pending) {
            bail!(FROM_INSIDE);
        }
        let unreachable = || {
            format!(
                "cannot reach the run {}: it has ended, or is another user's",
                self.run_id
            )
        };
        let mut stream = UnixStream::connect(&self.socket).await.with_context(unreachable)?;
        if send(&mut stream, request).await.is_err() {
            bail!(unreachable());
        }
        let mut lines = BufReader::new(stream).lines();
        let Ok(Some(line)) = lines.next_line().await else {
            bail!(unreachable());
        };
        let response: Result<T, String> = serde_json::from_str(&line).with_context(unreachable)?;
        let value = response.map_err(|why| anyhow!(why))?;
        Ok((value, lines))
    }
}

impl Watch {
    /// Returns all the held requests: at once the first time, and then at each change. Returns `None` once the run has
    /// ended. Nothing is lost if the future is dropped.
    pub(crate) async fn next(&mut self) -> Option<Vec<Held>> {
        if let Some(held) = self.first.take() {
            return Some(held);
        }
        let Ok(Some(line)) = self.lines.next_line().await else {
            return None;
        };
        let response: Response = serde_json::from_str(&line).ok()?;
        response.ok()
    }
}

/// Writes a value as one line of JSON.
pub(super) async fn send<T: Serialize>(stream: &mut UnixStream, value: &T) -> Result<()> {
    let line = serde_json::to_string(value)? + "\n";
    Ok(stream.write_all(line.as_bytes()).await?)
}
