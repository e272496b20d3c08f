//! The approval socket of a live run. A connection carries one JSON line in, and JSON lines out.
//!
//! It is a Unix socket in a folder that only the user can enter, so no page can reach it, and it
//! takes no orders from a process that the run started.

mod ancestry;
mod client;

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{UnixListener, UnixStream};
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::config::{FILE_NAME, add_rules};
use crate::gate::Gate;
use crate::policy::Suggestion;
use crate::run::{Message, MessageKind};
pub(crate) use client::Client;

/// The `method` of a [`Held`] that asks a person to do something in the browser.
pub(crate) const HAND_OVER: &str = "HAND-OVER";

const FROM_INSIDE: &str =
    "the wrapped command, and what it starts, cannot answer for its own run; a person must, from another terminal";
const MAX_REQUEST_BYTES: u64 = 4096;
/// Leaves room for our own folder within the 104 bytes that macOS allows a socket's path.
const MAX_PARENT_BYTES: usize = 70;

/// Serves until it is dropped.
pub(crate) struct ControlSocket {
    _serving: DropGuard,
    _folder: TempDir,
}

/// A request that waits for a person, with its secrets redacted. `pending --json` prints these.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Held {
    pub(crate) id: String,
    pub(crate) step: Option<u32>,
    pub(crate) method: String,
    pub(crate) url: String,
    pub(crate) operation: Option<String>,
    pub(crate) body: Option<String>,
    pub(crate) reason: String,
    pub(crate) production: bool,
    /// What [`Answer::Always`] would add to the settings. Empty where that answer is not on offer.
    pub(crate) rules: Vec<String>,
    /// When it lapses, in ms since the epoch.
    pub(crate) expires: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Answer {
    Once,
    Run,
    Always,
    Deny,
}

#[derive(Serialize, Deserialize)]
enum Request {
    Pending,
    /// Is answered again at each change.
    Watch,
    Answer(String, Answer),
    Stop,
    ReservePort(u16),
}

/// What is held or was answered, or why the request was refused.
type Response = Result<Vec<Held>, String>;

/// Opens the socket, and names it in `run.json`.
pub(crate) fn open(gate: &Arc<Gate>) -> Result<ControlSocket> {
    let parent = Some(std::env::temp_dir()).filter(|dir| dir.as_os_str().len() <= MAX_PARENT_BYTES);
    let parent = std::path::absolute(parent.unwrap_or("/tmp".into()))?;
    let failed = || format!("cannot open the approval socket in {}; set TMPDIR to a writable folder", parent.display());
    let private = Permissions::from_mode(0o700);
    let folder =
        tempfile::Builder::new().prefix("webwitness-").permissions(private).tempdir_in(&parent).with_context(failed)?;
    let path = folder.path().join("control");
    let listener = UnixListener::bind(&path).with_context(failed)?;
    std::fs::set_permissions(&path, Permissions::from_mode(0o600)).with_context(failed)?;
    gate.log.amend(|manifest| manifest.control = Some(path));
    let closed = CancellationToken::new();
    tokio::spawn(closed.clone().run_until_cancelled_owned(accept(listener, gate.clone(), closed.clone())));
    Ok(ControlSocket { _serving: closed.drop_guard(), _folder: folder })
}

async fn accept(listener: UnixListener, gate: Arc<Gate>, closed: CancellationToken) {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => {
                drop(tokio::spawn(closed.clone().run_until_cancelled_owned(serve(stream, gate.clone()))))
            }
            // Descriptors have run out, and may come free.
            Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
        }
    }
}

async fn serve(mut stream: UnixStream, gate: Arc<Gate>) -> Result<()> {
    let peer = stream.peer_cred()?;
    let mut line = String::new();
    BufReader::new((&mut stream).take(MAX_REQUEST_BYTES)).read_line(&mut line).await?;
    let outsider = tokio::task::spawn_blocking(move || peer.pid().filter(|pid| ancestry::is_outside_run(*pid))).await?;
    let response = match (serde_json::from_str(&line)?, outsider) {
        (Request::Pending, _) => Ok(gate.holds.list()),
        (_, None) => Err(FROM_INSIDE.into()),
        (Request::Watch, Some(pid)) => return follow(stream, &gate, pid).await,
        (Request::Answer(id, answer), Some(pid)) => {
            let keep =
                |rules: &[Suggestion]| add_rules(&settings_file(&gate), rules).map_err(|error| format!("{error:#}"));
            gate.holds.answer(&id, answer, (&user(peer.uid()), pid), keep).map(|held| vec![held])
        }
        (Request::Stop, Some(_)) => {
            gate.log.message(Message::ours(MessageKind::Note, format!("{} stopped the run", user(peer.uid()))));
            gate.stopped.cancel();
            gate.end_holds();
            Ok(Vec::new())
        }
        (Request::ReservePort(port), Some(_)) => {
            gate.reserve_port(port);
            Ok(Vec::new())
        }
    };
    send::<Response>(&mut stream, &response).await
}

async fn follow(mut stream: UnixStream, gate: &Gate, pid: i32) -> Result<()> {
    let (_watcher, mut changes) = (gate.holds.watch(pid), gate.holds.changes());
    loop {
        send::<Response>(&mut stream, &Ok(gate.holds.list())).await?;
        tokio::select! {
            changed = changes.changed() => changed?,
            _hung_up = stream.read_u8() => return Ok(()),
        }
    }
}

async fn send<T: Serialize>(stream: &mut UnixStream, value: &T) -> Result<()> {
    Ok(stream.write_all((serde_json::to_string(value)? + "\n").as_bytes()).await?)
}

fn settings_file(gate: &Gate) -> PathBuf {
    gate.settings.file.clone().unwrap_or_else(|| Path::new(".").join(FILE_NAME))
}

fn user(uid: u32) -> String {
    let name = std::env::var("USER").ok().filter(|name| !name.is_empty() && uid == rustix::process::geteuid().as_raw());
    name.unwrap_or_else(|| format!("user {uid}"))
}
