//! Reads processes from `/proc`. Each function reads only what it must, since some are called many times a second.

use std::fs;
use std::path::PathBuf;

/// The state of a listening socket in `/proc/net/tcp`.
const LISTENING: &str = "0A";

/// Returns the id of every process.
pub(crate) fn all() -> Vec<i32> {
    let Ok(entries) = fs::read_dir("/proc") else {
        return Vec::new();
    };
    entries
        .flatten()
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
        .collect()
}

pub(crate) fn parent(pid: i32) -> Option<i32> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    // The line reads `pid (name) state parent ...`, and the name may itself contain brackets and spaces.
    let (_, after_name) = stat.rsplit_once(')')?;
    after_name.split_whitespace().nth(1)?.parse().ok()
}

pub(crate) fn command_line(pid: i32) -> Vec<String> {
    read_nul_separated(pid, "cmdline")
}

/// Returns the variables that a process was started with, each as `NAME=value`.
pub(crate) fn environment(pid: i32) -> Vec<String> {
    read_nul_separated(pid, "environ")
}

pub(crate) fn executable(pid: i32) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{pid}/exe")).ok()
}

pub(crate) fn working_dir(pid: i32) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{pid}/cwd")).ok()
}

/// Whether a process has a TCP socket that listens on a port.
pub(crate) fn listens_on(pid: i32, port: u16) -> bool {
    let inodes = socket_inodes(pid);
    if inodes.is_empty() {
        return false;
    }
    let port_suffix = format!(":{port:04X}");
    for table in ["tcp", "tcp6"] {
        // The table lists every socket in the network namespace, so the inode is needed to find this process's.
        let rows = fs::read_to_string(format!("/proc/{pid}/net/{table}")).unwrap_or_default();
        for row in rows.lines() {
            let columns: Vec<_> = row.split_whitespace().collect();
            if let [_, local_address, _, LISTENING, _, _, _, _, _, inode, ..] = columns[..]
                && local_address.ends_with(&port_suffix)
                && inodes.iter().any(|own| own == inode)
            {
                return true;
            }
        }
    }
    false
}

/// Returns the inode of each socket that a process has open. Such a descriptor is a link to `socket:[INODE]`.
fn socket_inodes(pid: i32) -> Vec<String> {
    let Ok(descriptors) = fs::read_dir(format!("/proc/{pid}/fd")) else {
        return Vec::new();
    };
    let inode_of = |descriptor: fs::DirEntry| {
        let target = fs::read_link(descriptor.path()).ok()?;
        let inode = target.to_str()?.strip_prefix("socket:[")?.strip_suffix(']')?;
        Some(inode.to_owned())
    };
    descriptors.flatten().filter_map(inode_of).collect()
}

fn read_nul_separated(pid: i32, file: &str) -> Vec<String> {
    let bytes = fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default();
    String::from_utf8_lossy(&bytes)
        .split('\0')
        .filter(|word| !word.is_empty())
        .map(String::from)
        .collect()
}
