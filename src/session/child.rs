//! The wrapped command's process. It stays in our process group, and so keeps the terminal.

use std::ffi::{OsStr, OsString};
use std::io::{ErrorKind, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::FutureExt;
use futures_util::future::select_all;
use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitOptions, WaitStatus, kill_process};
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{sleep, sleep_until};

use super::clients::Environment;
use super::output::Output;
use crate::clock;

/// After SIGTERM, whoever sent it is unlikely to wait long for the run to be sealed.
const GRACE: Duration = Duration::from_secs(5);
/// Nor may anyone be reading the output any more.
const DRAIN_GRACE: Duration = Duration::from_secs(1);

/// How the wrapped command, or the server, came to its end.
pub(crate) enum Ending {
    Exited(u8),
    /// We were sent a signal, or it died of one. It then ended with this status.
    Interrupted {
        status: u8,
        signal: &'static str,
    },
    /// With the status that `env` would give.
    NotStarted {
        status: u8,
        why: String,
    },
}

#[derive(Debug, thiserror::Error)]
#[error("{why}")]
pub(crate) struct NotStarted {
    /// As `env` gives it.
    pub(crate) status: u8,
    why: String,
}

pub(crate) struct Signals(Vec<(Signal, tokio::signal::unix::Signal)>);

/// A shell that outlives us, to clean up even after SIGKILL.
pub(super) struct Janitor(Child);

/// A process of our group that any signal kills, and so shows whether one was sent to the whole group.
struct Canary(Child);

/// Finds the usual mistakes before a run is made for them.
pub(crate) fn check(program: &OsStr) -> Result<(), NotStarted> {
    let is_unrunnable = || Path::new(program).components().count() > 1 && Path::new(program).exists();
    match which::which(program) {
        Ok(_) => Ok(()),
        Err(_) if is_unrunnable() => Err(NotStarted::new(program, &ErrorKind::PermissionDenied.into())),
        Err(_) => Err(NotStarted::new(program, &ErrorKind::NotFound.into())),
    }
}

pub(super) async fn run(
    command: &[OsString],
    environment: Environment,
    mut signals: Signals,
    janitor: &mut Janitor,
    output: &mut Output,
) -> Result<Ending> {
    let (program, arguments) = command.split_first().context("there is no command to run")?;
    // What the command leaves behind stays ours, so that it cannot approve its own requests.
    #[cfg(target_os = "linux")]
    rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
    let mut canary = Canary::spawn()?;
    let mut builder = Command::new(program);
    for (name, value) in environment {
        match value {
            Some(value) => builder.env(name, value),
            None => builder.env_remove(name),
        };
    }
    output.listen(&mut builder).context("cannot listen to the command's output")?;
    let pid = Pid::from_child(&builder.args(arguments).spawn().map_err(|error| NotStarted::new(program, &error))?);
    // It holds the command's ends of the pipes.
    drop(builder);
    janitor.track(Some(pid));

    let mut exit = tokio::task::spawn_blocking(move || wait_for(pid));
    let (mut interruption, mut kill_at) = (None, None);
    let status = loop {
        tokio::select! {
            biased;
            (signal, name) = signals.next() => {
                interruption = Some(name);
                if canary.is_alive() {
                    let _ = kill_process(pid, signal);
                } else {
                    canary = Canary::spawn()?;
                }
                kill_at = kill_at.or((signal != Signal::INT).then(|| clock::now() + GRACE));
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
        (_, name) = signals.next() => interruption = Some(name),
        () = sleep(DRAIN_GRACE), if interruption.is_some() => {}
    }
    let died_of = status.terminating_signal();
    let status = status.exit_status().or(died_of.map(|signal| 128 + signal)).and_then(|code| code.try_into().ok());
    let (status, killed) = (status.unwrap_or(u8::MAX), died_of.and_then(interruption_named));
    Ok(interruption.or(killed).map_or(Ending::Exited(status), |signal| Ending::Interrupted { status, signal }))
}

impl NotStarted {
    fn new(program: &OsStr, error: &std::io::Error) -> Self {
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

impl Signals {
    pub(crate) fn listen() -> Result<Self> {
        // Under `nohup` it is ignored, which a child inherits unless we listen for it.
        let ignores_hangup = Command::new("/bin/sh").args(["-c", "kill -HUP $$"]).status().is_ok_and(|it| it.success());
        let wanted = [Signal::INT, Signal::TERM].into_iter().chain((!ignores_hangup).then_some(Signal::HUP));
        let listen = |wanted: Signal| Ok((wanted, signal(SignalKind::from_raw(wanted.as_raw()))?));
        wanted.map(listen).collect::<Result<_>>().map(Self)
    }

    pub(crate) async fn next(&mut self) -> (Signal, &'static str) {
        let arrivals = self.0.iter_mut().map(|(signal, stream)| Box::pin(stream.recv().map(|_| *signal)));
        let (signal, ..) = select_all(arrivals).await;
        (signal, interruption_named(signal.as_raw()).unwrap_or_default())
    }
}

impl Janitor {
    pub(super) fn spawn(scratch: &Path) -> Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", include_str!("janitor.sh"), "webwitness-janitor"]).arg(scratch).process_group(0);
        let spawned = shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        Ok(Self(spawned.context("cannot start /bin/sh")?))
    }

    /// Returns when the scratch folder is gone.
    pub(super) fn clean_up(mut self) {
        self.tell("done");
        let _ = self.0.wait();
    }

    fn track(&mut self, command: Option<Pid>) {
        self.tell(&command.map(|pid| pid.as_raw_nonzero().to_string()).unwrap_or_default());
    }

    fn tell(&mut self, line: &str) {
        let _ = self.0.stdin.as_mut().map(|stdin| writeln!(stdin, "{line}"));
    }
}

impl Canary {
    fn spawn() -> Result<Self> {
        let spawned = Command::new("/bin/sh")
            .args(["-c", "while read -r _; do echo; done"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn();
        Ok(Self(spawned.context("cannot start /bin/sh")?))
    }

    fn is_alive(&mut self) -> bool {
        let (Some(stdin), Some(stdout)) = (&mut self.0.stdin, &mut self.0.stdout) else { return false };
        stdin.write_all(b"\n").and_then(|()| stdout.read_exact(&mut [0])).is_ok()
    }
}

/// On Linux this also reaps the orphans that we adopt.
fn wait_for(command: Pid) -> Result<WaitStatus, Errno> {
    loop {
        let waited = match cfg!(target_os = "linux") {
            true => rustix::process::wait(WaitOptions::empty()),
            false => rustix::process::waitpid(Some(command), WaitOptions::empty()),
        };
        match waited {
            Ok(Some((pid, status))) if pid == command => return Ok(status),
            Ok(_) | Err(Errno::INTR) => {}
            Err(error) => return Err(error),
        }
    }
}

fn interruption_named(signal: i32) -> Option<&'static str> {
    let names =
        [(Signal::INT, "SIGINT"), (Signal::TERM, "SIGTERM"), (Signal::HUP, "SIGHUP"), (Signal::KILL, "SIGKILL")];
    names.into_iter().find(|(known, _)| known.as_raw() == signal).map(|(_, name)| name)
}
