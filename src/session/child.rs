//! Spawns and waits for the wrapped command, the `CMD` of `webwitness run -- CMD`. It stays in our process group, so it
//! can still use the terminal.

use std::ffi::{OsStr, OsString};
use std::io::ErrorKind;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitStatus, kill_process};
use tokio::time::{sleep, sleep_until};

use super::clients::Environment;
use super::janitor::Janitor;
use super::output::Output;
use super::signals::{Canary, Signals, interruption_name};
use crate::system::{children, clock};

/// The command is killed this long after SIGTERM or SIGHUP. Whoever sent the signal may soon kill us too, and we still
/// have to finalise the run.
const KILL_GRACE: Duration = Duration::from_secs(5);
/// After a signal, we wait only this long to forward the command's remaining output, because its reader may be gone.
const DRAIN_GRACE: Duration = Duration::from_secs(1);

/// How the wrapped command ended or, in a run without one, how our own work did.
pub(crate) enum Ending {
    Exited(u8),
    /// We received a signal, or the command was killed by one. `status` is the resulting exit status.
    Interrupted {
        status: u8,
        signal: &'static str,
    },
    /// The command could not be run. As with `env`, the status is 127 if it was not found, 126 if it is not executable,
    /// and 125 if we ourselves failed.
    NotStarted {
        status: u8,
        why: String,
    },
}

/// The error for a command that does not exist or cannot be run.
#[derive(Debug, thiserror::Error)]
#[error("{why}")]
pub(crate) struct NotStarted {
    /// 127 if the command was not found and 126 if it is not executable, as in a shell.
    pub(crate) status: u8,
    why: String,
}

/// Fails if a program is missing or not executable. It is called first, so that a typo leaves no empty run behind.
pub(crate) fn check_program(program: &OsStr) -> Result<(), NotStarted> {
    if which::which(program).is_ok() {
        return Ok(());
    }
    let path = Path::new(program);
    let is_existing_path = path.components().count() > 1 && path.exists();
    let kind = if is_existing_path {
        ErrorKind::PermissionDenied
    } else {
        ErrorKind::NotFound
    };
    Err(NotStarted::new(program, &kind.into()))
}

/// Runs the command to its end, and passes on the signals that we receive meanwhile.
pub(super) async fn run(
    command: &[OsString],
    environment: Environment,
    mut signals: Signals,
    janitor: &mut Janitor,
    output: &mut Output,
) -> Result<Ending> {
    let (program, arguments) = command.split_first().context("there is no command to run")?;
    // Become the parent of the command's orphans. The control socket refuses approvals from our descendants, and a
    // process could otherwise escape that check by daemonising.
    #[cfg(target_os = "linux")]
    rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
    let mut canary = Canary::spawn()?;
    let pid = spawn(program, arguments, environment, output)?;
    janitor.track(Some(pid));

    let mut exit = tokio::task::spawn_blocking(move || wait_for(pid));
    let mut received_signal = None;
    let mut kill_at = None;
    let status = loop {
        tokio::select! {
            biased;
            (signal, name) = signals.next() => {
                received_signal = Some(name);
                if canary.is_alive() {
                    let _ = kill_process(pid, signal);
                } else {
                    // The signal went to the whole group, so the command has it already.
                    canary = Canary::spawn()?;
                }
                if kill_at.is_none() && signal != Signal::INT {
                    kill_at = Some(clock::now() + KILL_GRACE);
                }
            }
            status = &mut exit => break status?.context("the command's exit status was lost")?,
            () = sleep_until(kill_at.unwrap_or_else(clock::now).into()), if kill_at.is_some() => {
                kill_at = None;
                let _ = kill_process(pid, Signal::KILL);
            }
        }
    };
    janitor.track(None);
    tokio::select! {
        () = output.drain() => {}
        (_, name) = signals.next() => received_signal = Some(name),
        () = sleep(DRAIN_GRACE), if received_signal.is_some() => {}
    }
    Ok(ending_of(status, received_signal))
}

impl NotStarted {
    pub(super) fn new(program: &OsStr, error: &std::io::Error) -> Self {
        let program = program.display();
        match error.kind() {
            ErrorKind::NotFound => Self {
                status: 127,
                why: format!(
                    "the command {program} was not found; check its spelling and PATH, and a script's #! line"
                ),
            },
            _ => Self {
                status: 126,
                why: format!("the command {program} cannot be run ({error}); chmod +x it, or name its interpreter"),
            },
        }
    }
}

/// Starts the command. Our copies of its ends of the output pipes are closed when this returns.
fn spawn(program: &OsStr, arguments: &[OsString], environment: Environment, output: &mut Output) -> Result<Pid> {
    let mut command = Command::new(program);
    command.args(arguments).envs(environment.set);
    for name in environment.unset {
        command.env_remove(name);
    }
    output
        .listen(&mut command)
        .context("cannot listen to the command's output")?;
    let child = command.spawn().map_err(|error| NotStarted::new(program, &error))?;
    Ok(Pid::from_child(&child))
}

/// Blocks until the command has ended. On Linux this also reaps the orphans that we adopt.
fn wait_for(command: Pid) -> Result<WaitStatus, Errno> {
    if cfg!(target_os = "linux") {
        children::reap_until(command)
    } else {
        children::wait_for(command)
    }
}

/// `received_signal` names the last signal that we ourselves were sent, if any.
fn ending_of(wait_status: WaitStatus, received_signal: Option<&'static str>) -> Ending {
    let fatal_signal = wait_status.terminating_signal();
    // A shell reports death by a signal as 128 plus the signal's number.
    let code = wait_status.exit_status().or(fatal_signal.map(|signal| 128 + signal));
    let status = code.and_then(|code| code.try_into().ok()).unwrap_or(u8::MAX);
    match received_signal.or(fatal_signal.and_then(interruption_name)) {
        Some(signal) => Ending::Interrupted { status, signal },
        None => Ending::Exited(status),
    }
}
