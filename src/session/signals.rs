//! The signals that interrupt a run, and a way to tell whether one was sent to us alone or to our process group.

use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};
use futures_util::FutureExt;
use futures_util::future::select_all;
use rustix::process::Signal;
use tokio::signal::unix::{self, SignalKind};

/// Receives SIGINT, SIGTERM and SIGHUP, which then do not end this process by themselves.
pub(crate) struct Signals(Vec<(Signal, unix::Signal)>);

/// An idle shell in our process group. If it is dead after we receive a signal, that signal was sent to the whole
/// group, as Ctrl-C is.
pub(super) struct Canary(Child);

impl Signals {
    pub(crate) fn listen() -> Result<Self> {
        let mut wanted = vec![Signal::INT, Signal::TERM];
        // Under `nohup` SIGHUP is ignored. The command inherits that only if we do not listen for it.
        if !is_hangup_ignored() {
            wanted.push(Signal::HUP);
        }
        let mut streams = Vec::new();
        for signal in wanted {
            streams.push((signal, unix::signal(SignalKind::from_raw(signal.as_raw()))?));
        }
        Ok(Self(streams))
    }

    /// Waits for a signal, and returns it with its name.
    pub(crate) async fn next(&mut self) -> (Signal, &'static str) {
        let arrivals = self
            .0
            .iter_mut()
            .map(|(signal, stream)| Box::pin(stream.recv().map(|_| *signal)));
        let (signal, ..) = select_all(arrivals).await;
        (signal, interruption_name(signal.as_raw()).unwrap_or_default())
    }
}

impl Canary {
    pub(super) fn spawn() -> Result<Self> {
        let shell = Command::new("/bin/sh")
            .args(["-c", "while read -r _; do echo; done"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .context("cannot start /bin/sh")?;
        Ok(Self(shell))
    }

    /// Sends the shell a line, and says whether it answers.
    pub(super) fn is_alive(&mut self) -> bool {
        let (Some(stdin), Some(stdout)) = (&mut self.0.stdin, &mut self.0.stdout) else {
            return false;
        };
        stdin.write_all(b"\n").is_ok() && stdout.read_exact(&mut [0]).is_ok()
    }
}

/// Returns the name of a signal that is sent to stop a process, or `None` for any other, such as SIGSEGV.
pub(super) fn interruption_name(number: i32) -> Option<&'static str> {
    let names = [
        (Signal::INT, "SIGINT"),
        (Signal::TERM, "SIGTERM"),
        (Signal::HUP, "SIGHUP"),
        (Signal::KILL, "SIGKILL"),
    ];
    let (_, name) = names.into_iter().find(|(signal, _)| signal.as_raw() == number)?;
    Some(name)
}

/// Whether we inherited SIGHUP as ignored. A child shell inherits that too, and then survives sending itself SIGHUP.
fn is_hangup_ignored() -> bool {
    let status = Command::new("/bin/sh").args(["-c", "kill -HUP $$"]).status();
    status.is_ok_and(|status| status.success())
}
