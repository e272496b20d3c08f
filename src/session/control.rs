//! The control socket of a live run, over which a person approves or denies held requests, or stops the run.
//!
//! It is a Unix socket in a folder that only the user can enter, so no web page can reach it. A process that the run
//! started may only list the held requests, so an agent cannot approve its own.

mod ancestry;
mod client;
mod handed_tab;

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use anyhow::{Context, Result};
use futures_util::future::BoxFuture;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::net::{UnixListener, UnixStream};
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::config::{FILE_NAME, add_rules};
use crate::guard::Guard;
use crate::model::policy::Suggestion;
use crate::model::run::{Message, MessageKind, RunFailure};
use crate::record::{HandedTab, ShownTab};
use crate::store::redact::Writer;
use crate::system::listening::next_client;
use crate::system::locked::Locked;
pub(crate) use client::Client;
use client::{FROM_INSIDE, Request, Response, send};
use handed_tab::{Input, Screen};

/// The longest request line that the socket reads.
pub(crate) const MAX_REQUEST_BYTES: u64 = 64 << 10;
/// The longest `TMPDIR` that we use before falling back to `/tmp`. Our sockets and Chromium's are created below it, and
/// macOS limits a socket's path to 104 bytes.
const MAX_TEMP_DIR_BYTES: usize = 30;

/// The listening socket, which serves until this is dropped.
pub(super) struct ControlSocket {
    server: Arc<Server>,
    _serving: DropGuard,
    _folder: TempDir,
}

struct Server {
    guard: Arc<Guard>,
    writer: Arc<Writer>,
    /// The file to which the rules of an "always" answer are added.
    settings_file: PathBuf,
    /// The tab of the latest hand-over, in which the agent asks a person to take over, for example to sign in.
    handed_tab: Mutex<Option<HandedTab>>,
    /// This is set if the run has browsers.
    take_over: OnceLock<TakeOver>,
}

/// Pauses the agent, and hands its tab to the user with this name.
pub(super) type TakeOver = Box<dyn Fn(String) -> BoxFuture<'static, Result<()>> + Send + Sync>;

impl ControlSocket {
    pub(super) fn allow_take_over(&self, take_over: TakeOver) {
        let _ = self.server.take_over.set(take_over);
    }

    /// Lets a person in `webwitness watch` see and use this tab during the hand-over that is about to begin.
    pub(super) fn offer_tab(&self, tab: HandedTab) {
        *self.server.handed_tab.locked() = Some(tab);
    }
}

/// Opens the socket, and writes its path to `run.json` so that other commands can find it.
pub(super) fn open(guard: &Arc<Guard>, writer: &Arc<Writer>, settings_file: Option<&Path>) -> Result<ControlSocket> {
    let folder = private_folder()?;
    let path = folder.path().join("control");
    let cannot_open = || format!("cannot open the control socket {}", path.display());
    let listener = UnixListener::bind(&path).with_context(cannot_open)?;
    std::fs::set_permissions(&path, Permissions::from_mode(0o600)).with_context(cannot_open)?;
    writer.amend(|manifest| manifest.control = Some(path));

    let server = Arc::new(Server {
        guard: guard.clone(),
        writer: writer.clone(),
        settings_file: settings_file.map_or_else(|| Path::new(".").join(FILE_NAME), Path::to_owned),
        handed_tab: Mutex::default(),
        take_over: OnceLock::new(),
    });
    let closed = CancellationToken::new();
    let accepting = accept(listener, server.clone(), closed.clone());
    tokio::spawn(closed.clone().run_until_cancelled_owned(accepting));
    Ok(ControlSocket {
        server,
        _serving: closed.drop_guard(),
        _folder: folder,
    })
}

/// The folder for temporary files, or else one whose path leaves room for a socket's.
pub(super) fn short_temp_dir() -> PathBuf {
    let folder = std::env::temp_dir();
    if !folder.is_absolute() || folder.as_os_str().len() > MAX_TEMP_DIR_BYTES {
        return PathBuf::from("/tmp");
    }
    folder
}

/// Makes a temporary folder that only the user can enter.
pub(crate) fn private_folder() -> Result<TempDir> {
    tempfile::Builder::new()
        .prefix("webwitness-")
        .permissions(Permissions::from_mode(0o700))
        .tempdir_in(short_temp_dir())
        .context("cannot make a temporary folder; check TMPDIR")
}

async fn accept(listener: UnixListener, server: Arc<Server>, closed: CancellationToken) {
    loop {
        let stream = next_client(|| listener.accept()).await;
        tokio::spawn(closed.clone().run_until_cancelled_owned(server.clone().serve(stream)));
    }
}

impl Server {
    /// Answers the one request of a connection. A process inside the run may only list what is held.
    async fn serve(self: Arc<Self>, mut stream: UnixStream) -> Result<()> {
        let peer = stream.peer_cred()?;
        let mut line = String::new();
        let mut reader = BufReader::new((&mut stream).take(MAX_REQUEST_BYTES));
        reader.read_line(&mut line).await?;
        let outsider_pid =
            tokio::task::spawn_blocking(move || peer.pid().filter(|pid| ancestry::is_outside_run(*pid))).await?;

        let response: Response = match (serde_json::from_str(&line)?, outsider_pid) {
            (Request::Pending, _) => Ok(self.guard.holds.list()),
            (_, None) => Err(FROM_INSIDE.into()),
            (Request::Watch, Some(pid)) => return self.send_changes(stream, pid).await,
            (Request::Answer(id, answer), Some(pid)) => {
                let user = user_name(peer.uid());
                let save_rules = |rules: &[Suggestion]| self.save_rules(rules);
                let answered = self.guard.holds.answer(&id, answer, (&user, pid), save_rules);
                answered.map(|held| vec![held])
            }
            (Request::Look(id), Some(pid)) => return send(&mut stream, &self.capture_tab(&id, pid).await).await,
            (Request::Touch(id, inputs), Some(pid)) => self.dispatch_inputs(&id, pid, inputs).map(|()| Vec::new()),
            (Request::WasApproved(id), Some(_)) => {
                return send(&mut stream, &Ok::<_, String>(self.guard.holds.was_approved(&id))).await;
            }
            (Request::TakeOver, Some(_)) => match self.take_over.get() {
                Some(take_over) => take_over(user_name(peer.uid()))
                    .await
                    .map(|()| Vec::new())
                    .map_err(|error| error.to_string()),
                None => Err("this run has no browser".into()),
            },
            (Request::Stop, Some(_)) => {
                self.stop_run(&user_name(peer.uid()));
                Ok(Vec::new())
            }
            (Request::ReservePort(port), Some(_)) => {
                self.guard.reserve_port(port);
                Ok(Vec::new())
            }
        };
        send(&mut stream, &response).await
    }

    /// Registers the process as a watcher, and sends it the list of held requests at each change until it disconnects.
    async fn send_changes(&self, mut stream: UnixStream, pid: i32) -> Result<()> {
        let holds = &self.guard.holds;
        let _watcher = holds.watch(pid);
        let mut changes = holds.changes();
        loop {
            send::<Response>(&mut stream, &Ok(holds.list())).await?;
            tokio::select! {
                changed = changes.changed() => changed?,
                _hung_up = stream.read_u8() => return Ok(()),
            }
        }
    }

    fn save_rules(&self, rules: &[Suggestion]) -> Result<(), String> {
        add_rules(&self.settings_file, rules).map_err(|error| format!("{error:#}"))
    }

    fn stop_run(&self, user: &str) {
        self.writer
            .message(Message::ours(MessageKind::Note, format!("{user} stopped the run")));
        self.guard.stop();
        self.writer
            .amend(|manifest| manifest.failure = Some(RunFailure::StoppedByPerson));
    }

    async fn capture_tab(&self, hand_over: &str, pid: i32) -> Result<Screen, String> {
        let tab = self.tab_handed_to(hand_over, pid)?;
        handed_tab::capture(tab).await.map_err(|error| error.to_string())
    }

    fn dispatch_inputs(&self, hand_over: &str, pid: i32, inputs: Vec<Input>) -> Result<(), String> {
        let tab = self.tab_handed_to(hand_over, pid)?;
        for input in inputs {
            handed_tab::dispatch(&tab.session, input);
        }
        Ok(())
    }

    /// Returns the tab of a hand-over, provided that the hand-over is still open and `pid` is a connected watcher.
    fn tab_handed_to(&self, hand_over: &str, pid: i32) -> Result<ShownTab, String> {
        match self.handed_tab.locked().clone() {
            Some(find_tab) if self.guard.holds.is_handed_to(hand_over, pid) => {
                find_tab().ok_or_else(|| "the tab is closed".into())
            }
            _ => Err("the browser is the agent's again".into()),
        }
    }
}

/// Returns a user's name for the run's record: `$USER` if the uid is our own, and otherwise `user UID`.
fn user_name(uid: u32) -> String {
    let is_own_user = uid == rustix::process::geteuid().as_raw();
    match std::env::var("USER") {
        Ok(name) if is_own_user && !name.is_empty() => name,
        _ => format!("user {uid}"),
    }
}
