//! Waits for child processes. While a command runs on Linux, one thread reaps every child, since the command's orphans
//! become ours. It keeps the statuses for whichever part of webwitness started that child.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus, Output, Stdio};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use rustix::io::{Errno, retry_on_intr};
use rustix::process::{Pid, WaitOptions, WaitStatus};

use super::locked::Locked;

const MAX_KEPT_STATUSES: usize = 1024;
/// How long the reaping thread may take to hand over a status that it has taken.
const HANDING_TIMEOUT: Duration = Duration::from_secs(10);

static REAPED: Mutex<VecDeque<(Pid, WaitStatus)>> = Mutex::new(VecDeque::new());
static HAS_REAPED: Condvar = Condvar::new();

/// Reaps every child that ends, until `last` does.
pub(crate) fn reap_until(last: Pid) -> Result<WaitStatus, Errno> {
    loop {
        let Some((pid, status)) = retry_on_intr(|| rustix::process::wait(WaitOptions::empty()))? else {
            continue;
        };
        if pid == last {
            return Ok(status);
        }
        let mut reaped = REAPED.locked();
        if reaped.len() == MAX_KEPT_STATUSES {
            reaped.pop_front();
        }
        reaped.push_back((pid, status));
        HAS_REAPED.notify_all();
    }
}

/// Blocks until a child has ended, whichever thread reaps it.
pub(crate) fn wait_for(child: Pid) -> Result<WaitStatus, Errno> {
    if let Ok(Some((_, status))) = retry_on_intr(|| rustix::process::waitpid(Some(child), WaitOptions::empty())) {
        return Ok(status);
    }
    let position = |reaped: &VecDeque<(Pid, WaitStatus)>| reaped.iter().rposition(|(pid, _)| *pid == child);
    let (mut reaped, _) = HAS_REAPED
        .wait_timeout_while(REAPED.locked(), HANDING_TIMEOUT, |reaped| position(reaped).is_none())
        .unwrap_or_else(PoisonError::into_inner);
    let (_, status) = position(&reaped)
        .and_then(|index| reaped.remove(index))
        .ok_or(Errno::CHILD)?;
    Ok(status)
}

/// Does what [`Command::output`] does, which would fail if the reaping thread took the status first.
pub(crate) fn output_of(command: &mut Command) -> io::Result<Output> {
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let stdout = child.stdout.take();
    let stderr = child.stderr.take();
    let (stdout, stderr) = std::thread::scope(|scope| {
        let reading = scope.spawn(|| read_all(stderr));
        (read_all(stdout), reading.join().unwrap_or(Ok(Vec::new())))
    });
    let status = wait_for(Pid::from_child(&child))?;
    Ok(Output {
        status: ExitStatus::from_raw(status.as_raw()),
        stdout: stdout?,
        stderr: stderr?,
    })
}

fn read_all(pipe: Option<impl Read>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if let Some(mut pipe) = pipe {
        pipe.read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}
