//! Finds, starts and ends the browser's process. It speaks over a pipe, whose closing ends it,
//! so no browser outlives its supervisor.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result};
use command_fds::{CommandFdExt, FdMapping};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::unix::pipe;
use tokio::process::Command;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::flags::Plan;
use crate::locked::Locked;

const NAMES: [&str; 7] = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/opt/google/chrome/chrome",
];
const KEPT_STDERR_LINES: usize = 6;

pub(crate) struct Process {
    /// Whether its profile is one that somebody will use again.
    pub(crate) keeps_profile: bool,
    group: Option<Pid>,
    exited: CancellationToken,
    stderr: Arc<Mutex<VecDeque<String>>>,
}

/// Messages that each end in NUL.
pub(crate) struct Frames<R>(BufReader<R>);

/// The browser that is named, or else the one that is installed.
pub(crate) fn find(named: Option<&Path>) -> Result<PathBuf> {
    match named {
        Some(path) => which::which(path).ok().with_context(|| {
            format!("the browser {} is not a program; point --browser at Chrome or Chromium", path.display())
        }),
        None => NAMES.iter().find_map(|name| which::which(name).ok()).or_else(playwrights_chromium).context(
            "no Chrome or Chromium was found; install one (apt-get install chromium, or \
             brew install --cask google-chrome), or name it with --browser PATH",
        ),
    }
}

/// Where Playwright keeps the browsers that it has downloaded.
pub(crate) fn playwright_cache() -> Option<PathBuf> {
    let named = |name| std::env::var_os(name).map(PathBuf::from);
    let usual = std::env::home_dir()?.join(if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" });
    Some(named("PLAYWRIGHT_BROWSERS_PATH").unwrap_or(named("XDG_CACHE_HOME").unwrap_or(usual).join("ms-playwright")))
}

fn playwrights_chromium() -> Option<PathBuf> {
    let inside = |folder: PathBuf| folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let programs = ["chrome", "Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing"];
    let builds = inside(playwright_cache()?).filter(|release| !release.is_symlink()).flat_map(inside);
    builds.flat_map(|build| programs.map(|program| build.join(program))).filter(|program| program.is_file()).max()
}

impl Process {
    pub(crate) fn spawn(
        plan: &Plan,
        outgoing: mpsc::UnboundedReceiver<String>,
    ) -> Result<(Self, Frames<pipe::Receiver>)> {
        let (its_input, our_output) = std::io::pipe()?;
        let (our_input, its_output) = std::io::pipe()?;
        let mut command = Command::new(&plan.program);
        command.args(&plan.arguments).env_clear().envs(&plan.environment).current_dir(&plan.directory);
        // Its own group keeps Ctrl-C from it until the last step is captured.
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).process_group(0);
        command.as_std_mut().fd_mappings(vec![
            FdMapping { parent_fd: its_input.into(), child_fd: 3 },
            FdMapping { parent_fd: its_output.into(), child_fd: 4 },
        ])?;
        let mut child = command.spawn().with_context(|| {
            format!("cannot start the browser {}; name a working one with --browser", plan.program.display())
        })?;
        let process = Self {
            keeps_profile: plan.keeps_profile,
            group: child.id().and_then(|id| Pid::from_raw(id.cast_signed())),
            exited: CancellationToken::new(),
            stderr: Arc::default(),
        };
        if let Some(stderr) = child.stderr.take() {
            tokio::spawn(keep_last_lines(stderr, process.stderr.clone()));
        }
        let (exited, group) = (process.exited.clone(), process.group);
        tokio::spawn(async move {
            let _ = child.wait().await;
            // A crashed browser leaves its renderers behind for a while.
            let _ = group.map(|group| kill_process_group(group, Signal::KILL));
            exited.cancel();
        });
        tokio::spawn(write_frames(pipe::Sender::from_owned_fd(our_output.into())?, outgoing));
        Ok((process, Frames::new(pipe::Receiver::from_owned_fd(our_input.into())?)))
    }

    pub(crate) async fn wait(&self, deadline: Duration) {
        let _ = tokio::time::timeout(deadline, self.exited.cancelled()).await;
    }

    pub(crate) async fn kill(&self) {
        if let Some(group) = self.group.filter(|_| !self.exited.is_cancelled()) {
            let _ = kill_process_group(group, Signal::KILL);
        }
        self.wait(Duration::from_secs(2)).await;
    }

    /// The end of what it printed, to follow an error.
    pub(crate) async fn last_stderr_lines(&self) -> String {
        self.wait(Duration::from_millis(500)).await;
        self.stderr.locked().iter().map(|line| format!("\n  it said: {line}")).collect()
    }
}

impl<R: AsyncRead + Unpin> Frames<R> {
    pub(crate) fn new(source: R) -> Self {
        Self(BufReader::with_capacity(64 << 10, source))
    }

    pub(crate) async fn next(&mut self) -> Option<String> {
        let mut frame = Vec::new();
        self.0.read_until(0, &mut frame).await.ok()?;
        frame.pop_if(|last| *last == 0)?;
        Some(String::from_utf8_lossy(&frame).into_owned())
    }
}

pub(crate) async fn write_frames(mut sink: impl AsyncWrite + Unpin, mut messages: mpsc::UnboundedReceiver<String>) {
    let mut batch = Vec::new();
    while messages.recv_many(&mut batch, 64).await > 0 {
        let frames: String = batch.iter().flat_map(|message| [message, "\0"]).collect();
        batch.clear();
        if sink.write_all(frames.as_bytes()).await.is_err() {
            return;
        }
    }
}

async fn keep_last_lines(stderr: impl AsyncRead + Unpin, kept: Arc<Mutex<VecDeque<String>>>) {
    let mut lines = BufReader::new(stderr).split(b'\n');
    while let Ok(Some(line)) = lines.next_segment().await {
        let mut kept = kept.locked();
        if kept.len() == KEPT_STDERR_LINES {
            kept.pop_front();
        }
        kept.push_back(String::from_utf8_lossy(&line).into_owned());
    }
}
