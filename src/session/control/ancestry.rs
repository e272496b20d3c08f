//! Tells the run's own processes from a person's. On Linux the session adopts orphans, so a process
//! cannot leave the run by outliving its parent.

use crate::session::processes::ancestry;

/// False too where the line of parents cannot be followed to its root.
pub(crate) fn is_outside_run(pid: i32) -> bool {
    let own = rustix::process::getpid().as_raw_nonzero().get();
    let mut line = ancestry(pid).skip(1);
    pid > 0 && pid != own && line.find(|ancestor| *ancestor == own || *ancestor <= 1).is_some_and(|root| root != own)
}
