//! The control socket of a live run, by which a person answers what is held, or stops the run.
//!
//! It is a Unix socket in a folder that only the user can enter, so no page can reach it, and it
//! takes no orders from a process that the run started.

mod ancestry;
mod client;
mod remote_hands;

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::net::{UnixListener, UnixStream};
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::accept::next_client;
use crate::config::{FILE_NAME, add_rules};
use crate::gate::Gate;
use crate::policy::Suggestion;
use crate::redact::Writer;
use crate::run::{Message, MessageKind, STOPPED};
pub(crate) use client::Client;
use client::{FROM_INSIDE, Request, Response, send};

pub(crate) const MAX_REQUEST_BYTES: u64 = 64 << 10;

/// Serves until it is dropped.
pub(super) struct ControlSocket {
    _serving: DropGuard,
    _folder: TempDir,
}

struct Server {
    gate: Arc<Gate>,
    writer: Arc<Writer>,
    /// Where an approval for good is saved.
    settings_file: PathBuf,
}

/// Opens the socket, and names it in `run.json`.
pub(super) fn open(gate: &Arc<Gate>, writer: &Arc<Writer>, settings_file: Option<&Path>) -> Result<ControlSocket> {
    let folder = private_folder()?;
    let path = folder.path().join("control");
    let failed = || format!("cannot open the control socket {}", path.display());
    let listener = UnixListener::bind(&path).with_context(failed)?;
    std::fs::set_permissions(&path, Permissions::from_mode(0o600)).with_context(failed)?;
    writer.amend(|manifest| manifest.control = Some(path));
    let closed = CancellationToken::new();
    let settings_file = settings_file.map_or_else(|| Path::new(".").join(FILE_NAME), Path::to_owned);
    let server = Arc::new(Server { gate: gate.clone(), writer: writer.clone(), settings_file });
    tokio::spawn(closed.clone().run_until_cancelled_owned(accept(listener, server, closed.clone())));
    Ok(ControlSocket { _serving: closed.drop_guard(), _folder: folder })
}

/// A temporary folder that only the user can enter.
pub(crate) fn private_folder() -> Result<TempDir> {
    // It holds our sockets and Chromium's, whose whole paths must fit in 104 bytes.
    let parent = Some(std::env::temp_dir()).filter(|dir| dir.is_absolute() && dir.as_os_str().len() <= 30);
    let private = PermissionsExt::from_mode(0o700);
    let made =
        tempfile::Builder::new().prefix("webwitness-").permissions(private).tempdir_in(parent.unwrap_or("/tmp".into()));
    made.context("cannot make a temporary folder; check TMPDIR")
}

async fn accept(listener: UnixListener, server: Arc<Server>, closed: CancellationToken) {
    loop {
        let stream = next_client(|| listener.accept()).await;
        tokio::spawn(closed.clone().run_until_cancelled_owned(serve(stream, server.clone())));
    }
}

async fn serve(mut stream: UnixStream, server: Arc<Server>) -> Result<()> {
    let Server { gate, writer, settings_file } = &*server;
    let peer = stream.peer_cred()?;
    let mut line = String::new();
    BufReader::new((&mut stream).take(MAX_REQUEST_BYTES)).read_line(&mut line).await?;
    let outsider = tokio::task::spawn_blocking(move || peer.pid().filter(|pid| ancestry::is_outside_run(*pid))).await?;
    let response = match (serde_json::from_str(&line)?, outsider) {
        (Request::Pending, _) => Ok(gate.holds.list()),
        (_, None) => Err(FROM_INSIDE.into()),
        (Request::Watch, Some(pid)) => return follow(stream, gate, pid).await,
        (Request::Answer(id, answer), Some(pid)) => {
            let keep = |rules: &[Suggestion]| add_rules(settings_file, rules).map_err(|error| format!("{error:#}"));
            gate.holds.answer(&id, answer, (&user(peer.uid()), pid), keep).map(|held| vec![held])
        }
        (Request::Look(id), Some(pid)) => {
            let look =
                async { remote_hands::look(gate.holds.handed_tab(&id, pid)?).await.map_err(|error| error.to_string()) };
            return send(&mut stream, &look.await).await;
        }
        (Request::Touch(id, touches), Some(pid)) => gate.holds.handed_tab(&id, pid).map(|tab| {
            touches.into_iter().for_each(|touch| remote_hands::pass_on(&tab, touch));
            Vec::new()
        }),
        (Request::Stop, Some(_)) => {
            writer.message(Message::ours(MessageKind::Note, format!("{} stopped the run", user(peer.uid()))));
            gate.stop();
            writer.amend(|manifest| manifest.failure = Some(STOPPED.into()));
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

fn user(uid: u32) -> String {
    let name = std::env::var("USER").ok().filter(|name| !name.is_empty() && uid == rustix::process::geteuid().as_raw());
    name.unwrap_or_else(|| format!("user {uid}"))
}
