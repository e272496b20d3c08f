//! The socket by which the wrapped command reaches its run: for `mark` and `test`, and for the stand-in.
//!
//! A connection carries one JSON line each way. After a launch over a pipe it carries the protocol
//! itself, and after any launch its end is the browser's.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use futures_util::FutureExt;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{UnixListener, UnixStream};
use tokio_util::task::AbortOnDropHandle;

use super::browsers::Browsers;
use super::headless;
use super::live_run::LiveRun;
use super::network::CommandNetwork;
use super::processes;
use crate::accept::next_client;
use crate::browser::{Frames, Launch, write_frames};
use crate::gate::Gate;
use crate::record::Announcement;
use crate::relay::{Access, Endpoint, Relay};
use crate::run::Step;

const SOCKET: &str = "inside";

#[derive(Serialize, Deserialize)]
pub(crate) enum Request {
    Mark(String),
    /// From the worker with this process id.
    Test(i32, Announcement),
    Launch(Launch),
    /// Asks where the real browser is.
    Program,
    /// Notes something for the summary.
    Warn(String),
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Reply {
    Marked(Box<Step>),
    /// With the address and the `DevToolsActivePort` file, if a port was asked for.
    Launched(Option<(String, String)>),
    Program(PathBuf),
    /// What a browser that was given a command has to print. It has ended.
    Printed(String),
    Noted,
}

/// Serves until the handle is dropped.
pub(super) fn open(
    run: &Arc<LiveRun>,
    browsers: &Arc<Browsers>,
    network: &CommandNetwork,
) -> Result<AbortOnDropHandle<()>> {
    let path = run.scratch.path().join(SOCKET);
    let listener = UnixListener::bind(&path).with_context(|| format!("cannot open {}", path.display()))?;
    let (run, browsers, network) = (run.clone(), browsers.clone(), network.clone());
    Ok(AbortOnDropHandle::new(tokio::spawn(async move {
        loop {
            let stream = next_client(|| listener.accept()).await;
            tokio::spawn(serve(run.clone(), browsers.clone(), network.clone(), stream));
        }
    })))
}

/// Asks the run whose stand-in is at `stand_in`. The connection is for what follows a launch.
pub(crate) fn ask(stand_in: &Path, request: &Request) -> Result<(Reply, std::os::unix::net::UnixStream)> {
    let connected = std::os::unix::net::UnixStream::connect(stand_in.with_file_name(SOCKET));
    let mut stream =
        connected.context("the run that this belongs to has ended; start another with `webwitness run`")?;
    stream.write_all(format!("{}\n", serde_json::to_string(request)?).as_bytes())?;
    // Unbuffered, so as not to read past the line.
    let (mut line, mut byte) = (Vec::new(), [0]);
    while byte != *b"\n" {
        stream.read_exact(&mut byte).context("the run ended before it answered")?;
        line.extend(byte);
    }
    let reply: Result<Reply, String> =
        serde_json::from_slice(&line).context("the run is of another release of webwitness")?;
    Ok((reply.map_err(|why| anyhow!(why))?, stream))
}

async fn serve(run: Arc<LiveRun>, browsers: Arc<Browsers>, network: CommandNetwork, stream: UnixStream) -> Result<()> {
    let peer = stream.peer_cred()?.pid();
    let launcher = || peer.into_iter().flat_map(processes::ancestry).collect();
    let (reader, mut writer) = stream.into_split();
    let (mut reader, mut line) = (BufReader::new(reader), String::new());
    reader.read_line(&mut line).await?;
    let reply = match serde_json::from_str(&line)? {
        Request::Mark(label) => browsers.mark(label).await.map(|step| Reply::Marked(step.into())),
        Request::Test(worker, announcement) => {
            browsers.announce(worker, announcement).await;
            Ok(Reply::Noted)
        }
        Request::Program => browsers.program().await.map(Reply::Program),
        Request::Warn(warning) => {
            run.writer.warn(warning);
            Ok(Reply::Noted)
        }
        Request::Launch(launch) if launch.is_command() => match browsers.launch(launch.clone(), launcher()).await {
            Ok(relay) => {
                let printed = headless::carry_out(&relay, &launch).await;
                relay.close().await;
                printed.map(Reply::Printed)
            }
            Err(error) => Err(error),
        },
        Request::Launch(launch) => {
            let port = launch.flag("remote-debugging-port").map(|port| port.parse().unwrap_or(0));
            let is_piped = launch.flag("remote-debugging-pipe").is_some();
            match browsers.launch(launch, launcher()).await {
                Ok(relay) => {
                    let lent =
                        lend(&relay, &run.gate, &network, port, is_piped, Frames::new(reader), &mut writer).await;
                    relay.close().await;
                    match lent {
                        Ok(()) => return Ok(()),
                        Err(error) => Err(error),
                    }
                }
                Err(error) => Err(error),
            }
        }
    };
    answer(&mut writer, reply).await
}

/// Returns when the stand-in or the browser has ended.
async fn lend(
    relay: &Arc<Relay>,
    gate: &Gate,
    network: &CommandNetwork,
    port: Option<u16>,
    is_piped: bool,
    mut frames: Frames<BufReader<OwnedReadHalf>>,
    writer: &mut OwnedWriteHalf,
) -> Result<()> {
    let source = relay.clone();
    let source = Box::new(move || std::future::ready(Ok(source.clone())).boxed());
    let endpoint = match port {
        Some(port) => Some(Endpoint::open(network.listen(port).await?, Access::Discoverable, gate, source)?),
        None => None,
    };
    let connection = if is_piped { Some(relay.connect(None, None).await?) } else { None };
    answer(writer, Ok(Reply::Launched(endpoint.as_ref().map(|port| (port.url(), port.active_port()))))).await?;

    let (client, messages) = connection.unzip();
    let from_client = async {
        while let Some(frame) = frames.next().await {
            client.iter().for_each(|client| client.send(&frame));
        }
    };
    let to_client = async {
        match messages {
            Some(messages) => write_frames(writer, messages).await,
            None => std::future::pending().await,
        }
    };
    let stopped = gate.stopped();
    tokio::select! {
        biased;
        () = to_client => {}
        () = from_client => {}
        () = relay.browser.ended() => {}
        () = stopped.cancelled() => {}
    }
    Ok(())
}

async fn answer(writer: &mut OwnedWriteHalf, reply: Result<Reply>) -> Result<()> {
    let line = serde_json::to_string(&reply.map_err(|error| format!("{error:#}")))?;
    Ok(writer.write_all(format!("{line}\n").as_bytes()).await?)
}
