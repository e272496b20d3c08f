//! Asks the system about other processes. A process may end at any moment, so every answer may be empty.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(test, not(target_os = "linux")))]
mod portable;

#[cfg(target_os = "linux")]
pub(super) use linux::*;
#[cfg(not(target_os = "linux"))]
pub(super) use portable::*;

/// Bounds a walk up the parent chain, in case reused pids form a cycle. It is far deeper than any real process tree.
pub(super) const MAX_GENERATIONS: usize = 4096;

/// Returns our own process id.
pub(super) fn own_pid() -> i32 {
    rustix::process::getpid().as_raw_nonzero().get()
}

/// Yields `pid`, and then its ancestors from the nearest on.
pub(super) fn ancestry(pid: i32) -> impl Iterator<Item = i32> {
    std::iter::successors(Some(pid), |pid| parent(*pid)).take(MAX_GENERATIONS)
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::io::Read;
    use std::process::{Command, Stdio};

    use super::{linux, portable};

    #[test]
    fn both_ways_of_looking_see_a_process_alike() {
        let mut command = Command::new("/bin/sh");
        command
            .args(["-c", "echo; read -r _", "two words"])
            .env_clear()
            .env("SEEN", "a=b")
            .current_dir("/");
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        let pid = child.id().cast_signed();

        assert!(linux::all().contains(&pid) && portable::all().contains(&pid));
        assert_eq!(
            [linux::parent(pid), portable::parent(pid)],
            [Some(std::process::id().cast_signed()); 2]
        );
        assert_eq!(
            [linux::command_line(pid), portable::command_line(pid)],
            [["/bin/sh", "-c", "echo; read -r _", "two words"]; 2]
        );
        assert_eq!([linux::environment(pid), portable::environment(pid)], [["SEEN=a=b"]; 2]);
        for path in [linux::executable(pid), portable::executable(pid)] {
            assert_eq!(path, std::fs::canonicalize("/bin/sh").ok());
        }
        for path in [linux::working_dir(pid), portable::working_dir(pid)] {
            assert_eq!(path.unwrap().canonicalize().unwrap().to_str(), Some("/"));
        }
        child.wait().unwrap();
        assert_eq!([linux::parent(pid), portable::parent(pid)], [None; 2]);
    }
}
