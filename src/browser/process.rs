//! A running browser. It speaks over a pipe, whose closing ends it, so no browser outlives its supervisor.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Result, bail};
use command_fds::{CommandFdExt, FdMapping};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncBufReadExt, AsyncRead, BufReader};
use tokio::net::unix::pipe;
use tokio::process::Command;
use tokio::sync::mpsc;
use tokio_util::sync::{CancellationToken, DropGuard};
use tracing::debug;

use super::cdp::Cdp;
use super::cdp::browser::{CloseParams, GetVersionParams};
use super::flags::Plan;
use super::pipe::{Frames, write_frames};
use crate::locked::Locked;

const KEPT_STDERR_LINES: usize = 6;
const START_DEADLINE: Duration = Duration::from_secs(60);

/// What a browser says as it fails to start, and what to do about that.
const REMEDIES: [(&[&str], &str); 3] = [
    (
        &["error while loading shared libraries", "Library not loaded"],
        "a library is missing, which `npx playwright install-deps chromium` installs",
    ),
    (
        &["No usable sandbox", "SUID sandbox", "Failed to move to new namespace", "credentials.cc"],
        "the kernel refuses its sandbox; install Google Chrome's package or Debian's chromium-sandbox, or allow user \
         namespaces (on Ubuntu: sysctl kernel.apparmor_restrict_unprivileged_userns=0)",
    ),
    (
        &["snap"],
        "it leads to a snap that cannot run here; `npx playwright install --with-deps chromium` installs one that can",
    ),
];

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct DidNotStart(String);

/// How long a browser may take to save a profile that outlives it.
const CLOSE_DEADLINE: Duration = Duration::from_secs(5);

pub(crate) struct Browser {
    pub(crate) cdp: Arc<Cdp>,
    /// Otherwise its end is a gap in the record.
    pub(crate) is_exit_expected: AtomicBool,
    /// Whether its profile is one that somebody will use again.
    keeps_profile: bool,
    program: PathBuf,
    pub(crate) group: Option<Pid>,
    exited: CancellationToken,
    stderr: Arc<Mutex<VecDeque<String>>>,
    stderr_ended: CancellationToken,
}

impl Browser {
    /// `outgoing` is what `cdp` sends. The caller gives `cdp` what the frames yield.
    pub(crate) fn spawn(
        plan: &Plan,
        cdp: Arc<Cdp>,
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
        let mut child = command.spawn().map_err(|error| DidNotStart::new(&plan.program, &[error.to_string()]))?;
        debug!(pid = child.id(), program = %plan.program.display(), flags = %plan.arguments.join(" "), "launched a browser");
        let process = Self {
            cdp,
            is_exit_expected: AtomicBool::new(true),
            keeps_profile: plan.keeps_profile,
            program: plan.program.clone(),
            group: child.id().and_then(|id| Pid::from_raw(id.cast_signed())),
            exited: CancellationToken::new(),
            stderr: Arc::default(),
            stderr_ended: CancellationToken::new(),
        };
        if let Some(stderr) = child.stderr.take() {
            tokio::spawn(keep_last_lines(stderr, process.stderr.clone(), process.stderr_ended.clone().drop_guard()));
        }
        let (exited, group) = (process.exited.clone(), process.group);
        tokio::spawn(async move {
            let status = child.wait().await;
            debug!(?status, "a browser has exited");
            // A crashed browser leaves its renderers behind for a while.
            let _ = group.map(|group| kill_process_group(group, Signal::KILL));
            exited.cancel();
        });
        tokio::spawn(write_frames(pipe::Sender::from_owned_fd(our_output.into())?, outgoing));
        Ok((process, Frames::new(pipe::Receiver::from_owned_fd(our_input.into())?)))
    }

    pub(crate) fn is_running(&self) -> bool {
        !self.cdp.closed.is_cancelled()
    }

    pub(crate) async fn ended(&self) {
        self.cdp.closed.cancelled().await;
        self.wait(CLOSE_DEADLINE).await;
    }

    pub(crate) async fn close(&self) {
        self.is_exit_expected.store(true, Ordering::Relaxed);
        if self.keeps_profile && self.is_running() {
            self.cdp.root().send(CloseParams {});
            self.wait(CLOSE_DEADLINE).await;
        }
        self.kill().await;
    }

    async fn wait(&self, deadline: Duration) {
        let _ = tokio::time::timeout(deadline, self.exited.cancelled()).await;
    }

    pub(crate) async fn kill(&self) {
        if let Some(group) = self.group.filter(|_| !self.exited.is_cancelled()) {
            let _ = kill_process_group(group, Signal::KILL);
        }
        self.wait(Duration::from_secs(2)).await;
    }

    /// Such as `Chrome/156.0.8078.73`, once it has started. One that does not is ended.
    pub(crate) async fn version(&self) -> Result<String> {
        if let Ok(version) = self.cdp.root().within(START_DEADLINE).call(GetVersionParams {}).await {
            return Ok(version.product);
        }
        let _ = tokio::time::timeout(Duration::from_secs(2), self.stderr_ended.cancelled()).await;
        self.kill().await;
        bail!(DidNotStart::new(&self.program, self.stderr.locked().make_contiguous()))
    }
}

impl DidNotStart {
    fn new(program: &Path, said: &[String]) -> Self {
        let is_said = |words: &&str| said.iter().any(|line| line.contains(words));
        let remedy = REMEDIES.iter().find(|(signs, _)| signs.iter().any(is_said));
        let remedy = remedy.map(|(_, remedy)| format!("{remedy}, or ")).unwrap_or_default();
        let said: String = said.iter().map(|line| format!("\n  it said: {line}")).collect();
        let program = program.display();
        Self(format!(
            "the browser {program} did not start; {remedy}name a working Chrome or Chromium with --browser{said}"
        ))
    }
}

async fn keep_last_lines(stderr: impl AsyncRead + Unpin, kept: Arc<Mutex<VecDeque<String>>>, _reading: DropGuard) {
    let mut lines = BufReader::new(stderr).split(b'\n');
    while let Ok(Some(line)) = lines.next_segment().await {
        let mut kept = kept.locked();
        // What follows that is a stack.
        if kept.back().is_some_and(|last| last.contains(":FATAL:")) {
            continue;
        }
        if kept.len() == KEPT_STDERR_LINES {
            kept.pop_front();
        }
        kept.push_back(String::from_utf8_lossy(&line).into_owned());
    }
}
