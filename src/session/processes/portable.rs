//! Reads processes through libraries, which on macOS ask libproc and `sysctl`. It has the same functions as `linux`.

use std::ffi::OsString;
use std::path::PathBuf;

use libproc::libproc::proc_pid::{ProcType, listpids};
use sysinfo::UpdateKind::Always;
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System};

/// Returns the id of every process. `sysinfo` would also copy each one's arguments and environment, whatever it is
/// asked for.
pub(crate) fn all() -> Vec<i32> {
    let pids = listpids(ProcType::ProcAllPIDS).unwrap_or_default();
    pids.into_iter().map(u32::cast_signed).collect()
}

/// `sysinfo` asks for a process's full record, which macOS gives only to its owner. Anyone may read the short record,
/// and every shell of Terminal descends from root's `login`.
#[cfg(target_os = "macos")]
pub(crate) fn parent(pid: i32) -> Option<i32> {
    use proc_pidinfo::{Pid, ProcBSDShortInfo, proc_pidinfo};
    let record = proc_pidinfo::<ProcBSDShortInfo>(Pid(pid.cast_unsigned())).ok()??;
    Some(record.pbsi_ppid.0.cast_signed())
}

#[cfg(not(target_os = "macos"))]
pub(crate) fn parent(pid: i32) -> Option<i32> {
    read_process(pid, minimal(), |process| Some(process.parent()?.as_u32().cast_signed()))
}

pub(crate) fn command_line(pid: i32) -> Vec<String> {
    read_process(pid, minimal().with_cmd(Always), |process| to_strings(process.cmd()))
}

/// Returns the variables that a process was started with, each as `NAME=value`.
pub(crate) fn environment(pid: i32) -> Vec<String> {
    read_process(pid, minimal().with_environ(Always), |process| {
        to_strings(process.environ())
    })
}

pub(crate) fn executable(pid: i32) -> Option<PathBuf> {
    read_process(pid, minimal().with_exe(Always), |process| process.exe().map(Into::into))
}

pub(crate) fn working_dir(pid: i32) -> Option<PathBuf> {
    read_process(pid, minimal().with_cwd(Always), |process| process.cwd().map(Into::into))
}

/// Whether a process listens on a TCP port. `sysinfo` does not expose sockets, but macOS always has `lsof`.
#[cfg(not(target_os = "linux"))]
pub(crate) fn listens_on(pid: i32, port: u16) -> bool {
    let mut lsof = std::process::Command::new("/usr/sbin/lsof");
    lsof.args([
        "-a",
        "-n",
        "-P",
        "-t",
        "-sTCP:LISTEN",
        &format!("-iTCP:{port}"),
        "-p",
        &pid.to_string(),
    ]);
    lsof.output().is_ok_and(|listed| !listed.stdout.is_empty())
}

/// Asks for no more than a process's id and its parent.
fn minimal() -> ProcessRefreshKind {
    ProcessRefreshKind::nothing().without_tasks()
}

/// Loads the `wanted` details of one process and passes it to `read`. Returns the default if the process has ended.
fn read_process<T: Default>(pid: i32, wanted: ProcessRefreshKind, read: impl FnOnce(&Process) -> T) -> T {
    let Ok(mut system) = System::new() else {
        return T::default();
    };
    let pid = Pid::from_u32(pid.cast_unsigned());
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, wanted);
    system.process(pid).map(read).unwrap_or_default()
}

fn to_strings(strings: &[OsString]) -> Vec<String> {
    strings
        .iter()
        .map(|string| string.to_string_lossy().into_owned())
        .collect()
}
