//! A running browser. It speaks CDP over a pipe, and exits when that pipe closes, so no browser outlives webwitness.

use std::io::{PipeReader, PipeWriter};
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Result, bail};
use command_fds::{CommandFdExt, FdMapping};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::net::unix::pipe;
use tokio::process::{Child, Command};
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tracing::debug;

use super::cdp::Cdp;
use super::cdp::browser::{CloseParams, GetVersionParams};
use super::pipe::{MessageReader, write_messages};
use super::plan::Plan;
use super::start_failure::{DidNotStart, StderrTail};

/// How long a browser may take to answer its first command.
const START_DEADLINE: Duration = Duration::from_secs(60);
/// How long a browser may take to exit by itself, which includes saving its profile.
const CLOSE_DEADLINE: Duration = Duration::from_secs(5);
/// How long to wait for a browser that has been killed to be gone.
const KILL_DEADLINE: Duration = Duration::from_secs(2);
/// How long to wait for the last output of a browser that did not start.
const STDERR_DEADLINE: Duration = Duration::from_secs(2);
/// With `--remote-debugging-pipe`, Chromium reads commands from the first of these and writes to the second.
const COMMANDS_FD: i32 = 3;
const MESSAGES_FD: i32 = 4;

pub(crate) struct Browser {
    pub(crate) cdp: Arc<Cdp>,
    /// Whether an exit at this point would be normal. An unexpected exit is recorded as a gap in the run.
    pub(crate) is_exit_expected: AtomicBool,
    /// The id of the process group of the browser and its children.
    pub(crate) group: Option<Pid>,
    /// Whether the profile outlives the run, in which case the browser must be given time to save it.
    keeps_profile: bool,
    program: PathBuf,
    /// This is cancelled when the browser's process has exited.
    exited: CancellationToken,
    stderr: StderrTail,
}

impl Browser {
    /// Starts a browser, and sends it the messages of `cdp`, which come out of `outgoing`. The caller must pass the
    /// messages that the returned reader yields to [`Cdp::receive`].
    pub(crate) fn spawn(
        plan: &Plan,
        cdp: Arc<Cdp>,
        mut outgoing: mpsc::UnboundedReceiver<String>,
    ) -> Result<(Self, MessageReader<pipe::Receiver>)> {
        let (commands_reader, commands_writer) = std::io::pipe()?;
        let (messages_reader, messages_writer) = std::io::pipe()?;
        let mut command = command_for(plan, commands_reader, messages_writer)?;
        let mut child = command
            .spawn()
            .map_err(|error| DidNotStart::new(&plan.program, &[error.to_string()]))?;
        debug!(
            pid = child.id(),
            program = %plan.program.display(),
            flags = %plan.arguments.join(" "),
            "launched a browser"
        );

        let browser = Self {
            cdp,
            is_exit_expected: AtomicBool::new(true),
            group: child.id().and_then(|id| Pid::from_raw(id.cast_signed())),
            keeps_profile: plan.keeps_profile,
            program: plan.program.clone(),
            exited: CancellationToken::new(),
            stderr: StderrTail::default(),
        };
        if let Some(stderr) = child.stderr.take() {
            browser.stderr.follow(stderr);
        }
        tokio::spawn(reap(child, browser.group, browser.exited.clone()));

        let outgoing = futures_util::stream::poll_fn(move |context| outgoing.poll_recv(context));
        let commands = pipe::Sender::from_owned_fd(commands_writer.into())?;
        tokio::spawn(write_messages(commands, outgoing));
        let messages = pipe::Receiver::from_owned_fd(messages_reader.into())?;
        Ok((browser, MessageReader::new(messages)))
    }

    /// Waits until the browser has started, and returns its version, such as `Chrome/156.0.8078.73`. A browser that
    /// does not start is killed.
    pub(crate) async fn version(&self) -> Result<String> {
        if let Ok(version) = self.cdp.root().within(START_DEADLINE).call(GetVersionParams {}).await {
            return Ok(version.product);
        }
        let _ = timeout(STDERR_DEADLINE, self.stderr.ended()).await;
        self.kill().await;
        bail!(DidNotStart::new(&self.program, &self.stderr.lines()))
    }

    pub(crate) fn is_running(&self) -> bool {
        !self.cdp.closed.is_cancelled()
    }

    /// Resolves when the browser has closed its pipe, and has had time to exit.
    pub(crate) async fn ended(&self) {
        self.cdp.closed.cancelled().await;
        self.wait_for_exit(CLOSE_DEADLINE).await;
    }

    /// Ends the browser. If its profile is kept, the browser is first asked to exit by itself.
    pub(crate) async fn close(&self) {
        self.is_exit_expected.store(true, Ordering::Relaxed);
        if self.keeps_profile && self.is_running() {
            self.cdp.root().send(CloseParams {});
            self.wait_for_exit(CLOSE_DEADLINE).await;
        }
        self.kill().await;
    }

    pub(crate) async fn kill(&self) {
        // Once the browser has exited, its group's id may belong to another process.
        if !self.exited.is_cancelled()
            && let Some(group) = self.group
        {
            let _ = kill_process_group(group, Signal::KILL);
        }
        self.wait_for_exit(KILL_DEADLINE).await;
    }

    async fn wait_for_exit(&self, deadline: Duration) {
        let _ = timeout(deadline, self.exited.cancelled()).await;
    }
}

/// The command that starts the planned browser, with the browser's ends of the two pipes.
fn command_for(plan: &Plan, commands: PipeReader, messages: PipeWriter) -> Result<Command> {
    let mut command = Command::new(&plan.program);
    command.args(&plan.arguments).current_dir(&plan.directory);
    command.env_clear().envs(&plan.environment);
    command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::piped());
    // In a process group of its own the browser does not get Ctrl-C, so its last step can still be captured.
    command.process_group(0);
    command.as_std_mut().fd_mappings(vec![
        FdMapping {
            parent_fd: commands.into(),
            child_fd: COMMANDS_FD,
        },
        FdMapping {
            parent_fd: messages.into(),
            child_fd: MESSAGES_FD,
        },
    ])?;
    Ok(command)
}

/// Waits for the browser to exit, and kills the renderers that a crashed browser leaves behind for a while.
async fn reap(mut child: Child, group: Option<Pid>, exited: CancellationToken) {
    let status = child.wait().await;
    debug!(?status, "a browser has exited");
    if let Some(group) = group {
        let _ = kill_process_group(group, Signal::KILL);
    }
    exited.cancel();
}
