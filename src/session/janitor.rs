//! The janitor is a shell process that outlives us, so that it can clean up even after SIGKILL: it ends the wrapped
//! command, removes the scratch folder and finishes redacting the run. `janitor.sh` is its script.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};
use command_fds::{CommandFdExt, FdMapping};
use rustix::process::Pid;

use super::live_run::LiveRun;
use crate::store::redact::RecoveryFiles;

/// Our hidden command that finishes the redaction of a killed run.
pub(crate) const REDACT_COMMAND: &str = "redact-killed";

/// The running shell. If this is dropped without [`Janitor::clean_up`], the shell assumes that we were killed.
pub(crate) struct Janitor(Child);

impl Janitor {
    pub(crate) fn spawn(run: &LiveRun) -> Result<Self> {
        let RecoveryFiles { lessons, lock } = run.writer.recovery_files().context("cannot make a temporary file")?;
        let mut shell = Command::new("/bin/sh");
        shell
            .args(["-c", include_str!("janitor.sh"), "webwitness-janitor"])
            .arg(run.scratch.path());
        shell
            .arg(std::env::current_exe()?)
            .arg(REDACT_COMMAND)
            .arg(run.writer.dir());
        // `janitor.sh` expects the secrets that the redactor has learnt on descriptor 3, and the run's lock on 4.
        shell.fd_mappings(vec![
            FdMapping {
                parent_fd: lessons.into(),
                child_fd: 3,
            },
            FdMapping {
                parent_fd: lock.into(),
                child_fd: 4,
            },
        ])?;
        let child = shell
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .context("cannot start /bin/sh")?;
        Ok(Self(child))
    }

    /// Tells the shell that the run ended normally, and waits for it to remove the scratch folder.
    pub(crate) fn clean_up(mut self) {
        self.send_line("done");
        let _ = self.0.wait();
    }

    /// Tells the shell which process to terminate if we are killed. `None` means that the command has already ended.
    pub(super) fn track(&mut self, command: Option<Pid>) {
        match command {
            Some(pid) => self.send_line(&pid.as_raw_nonzero().to_string()),
            None => self.send_line(""),
        }
    }

    fn send_line(&mut self, line: &str) {
        if let Some(stdin) = &mut self.0.stdin {
            let _ = writeln!(stdin, "{line}");
        }
    }
}
