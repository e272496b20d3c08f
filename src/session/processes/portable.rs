//! Through `sysinfo`, which on macOS asks libproc and `sysctl`.

use std::ffi::OsString;
use std::path::PathBuf;

use sysinfo::UpdateKind::Always;
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System};

pub(crate) fn all() -> Vec<i32> {
    let Ok(mut system) = System::new() else { return Vec::new() };
    system.refresh_processes_specifics(ProcessesToUpdate::All, false, least());
    system.processes().keys().map(|pid| pid.as_u32().cast_signed()).collect()
}

pub(crate) fn parent(pid: i32) -> Option<i32> {
    ask(pid, least(), |process| Some(process.parent()?.as_u32().cast_signed()))
}

pub(crate) fn words(pid: i32) -> Vec<String> {
    ask(pid, least().with_cmd(Always), |process| texts(process.cmd()))
}

pub(crate) fn environment(pid: i32) -> Vec<String> {
    ask(pid, least().with_environ(Always), |process| texts(process.environ()))
}

pub(crate) fn executable(pid: i32) -> Option<PathBuf> {
    ask(pid, least().with_exe(Always), |process| process.exe().map(Into::into))
}

pub(crate) fn working_dir(pid: i32) -> Option<PathBuf> {
    ask(pid, least().with_cwd(Always), |process| process.cwd().map(Into::into))
}

fn least() -> ProcessRefreshKind {
    ProcessRefreshKind::nothing().without_tasks()
}

fn ask<T: Default>(pid: i32, wanted: ProcessRefreshKind, read: impl FnOnce(&Process) -> T) -> T {
    let Ok(mut system) = System::new() else { return T::default() };
    let pid = Pid::from_u32(pid.cast_unsigned());
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, wanted);
    system.process(pid).map(read).unwrap_or_default()
}

fn texts(strings: &[OsString]) -> Vec<String> {
    strings.iter().map(|string| string.to_string_lossy().into_owned()).collect()
}
