//! Tells the run's own processes from a person's. On Linux the session adopts orphans, so a process
//! cannot leave the run by outliving its parent.

use crate::session::processes::parent;

/// Far deeper than any real tree of processes.
const MAX_GENERATIONS: usize = 4096;

/// False too where the line of parents cannot be followed to its root.
pub(crate) fn is_outside_run(pid: i32) -> bool {
    let own = rustix::process::getpid().as_raw_nonzero().get();
    let mut line = std::iter::successors(parent(pid), |pid| parent(*pid)).take(MAX_GENERATIONS);
    pid > 0 && pid != own && line.find(|ancestor| *ancestor == own || *ancestor <= 1).is_some_and(|root| root != own)
}
