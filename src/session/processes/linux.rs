//! From `/proc`, reading only what is asked for, since some of it is asked for many times a second.

use std::fs;
use std::path::PathBuf;

pub(crate) fn all() -> Vec<i32> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
}

pub(crate) fn parent(pid: i32) -> Option<i32> {
    // The state and the parent follow the name, which may itself hold brackets and spaces.
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    String::from_utf8_lossy(&stat).rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()
}

pub(crate) fn words(pid: i32) -> Vec<String> {
    strings(pid, "cmdline")
}

/// As it was started with, in `NAME=value` lines.
pub(crate) fn environment(pid: i32) -> Vec<String> {
    strings(pid, "environ")
}

pub(crate) fn executable(pid: i32) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{pid}/exe")).ok()
}

pub(crate) fn working_dir(pid: i32) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{pid}/cwd")).ok()
}

fn strings(pid: i32, file: &str) -> Vec<String> {
    let bytes = fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default();
    String::from_utf8_lossy(&bytes).split('\0').filter(|word| !word.is_empty()).map(String::from).collect()
}
