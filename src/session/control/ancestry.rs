//! Distinguishes processes that the run started from a person's own. On Linux we are the subreaper of the command's
//! orphans, so a process cannot leave the run by outliving its parent.

use crate::session::processes;

/// Whether a process is known not to descend from us. It is false if its parents cannot be followed up to `init`.
pub(crate) fn is_outside_run(pid: i32) -> bool {
    let own_pid = processes::own_pid();
    if pid <= 0 || pid == own_pid {
        return false;
    }
    for ancestor in processes::ancestry(pid).skip(1) {
        if ancestor == own_pid {
            return false;
        }
        if ancestor <= 1 {
            return true;
        }
    }
    false
}
