//! Tells the run's own processes from a person's. On Linux the session adopts orphans, so a process
//! cannot leave the run by outliving its parent.

/// Far deeper than any real tree of processes.
const MAX_GENERATIONS: usize = 4096;

/// False too where the line of parents cannot be followed to its root.
pub(crate) fn is_outside_run(pid: i32) -> bool {
    let own = rustix::process::getpid().as_raw_nonzero().get();
    let mut line = std::iter::successors(parent(pid), |pid| parent(*pid)).take(MAX_GENERATIONS);
    pid > 0 && pid != own && line.find(|ancestor| *ancestor == own || *ancestor <= 1).is_some_and(|root| root != own)
}

#[cfg(target_os = "linux")]
fn parent(pid: i32) -> Option<i32> {
    // The state and the parent follow the name, which may itself hold brackets and spaces.
    let stat = std::fs::read(format!("/proc/{pid}/stat")).ok()?;
    String::from_utf8_lossy(&stat).rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()
}

#[cfg(not(target_os = "linux"))]
fn parent(pid: i32) -> Option<i32> {
    let output = std::process::Command::new("/bin/ps").args(["-o", "ppid=", "-p", &pid.to_string()]).output().ok()?;
    String::from_utf8_lossy(&output.stdout).trim().parse().ok()
}
