//! The command of an open run. It starts the commands that `exec` sends, until it is stopped or forgotten.

use std::ffi::OsString;
use std::io::BufReader;
use std::os::fd::OwnedFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process_group};

use super::place::Place;
use super::protocol::{self, Description, Ended, Request};
use crate::session::child::NotStarted;
use crate::session::clients;
use crate::system::terminal::say;

/// What the threads that serve callers tell the main one.
enum Activity {
    Began(Pid),
    Ended(Pid),
    /// A caller has asked something.
    Asked,
    Stop,
}

/// Returns when the run is to end. `idle_timeout` counts from when no command is running.
pub(crate) fn keep_open(place: &Path, idle_timeout: Duration) -> Result<()> {
    let socket = Place::socket_in(place);
    let _ = std::fs::remove_file(&socket);
    let listener = UnixListener::bind(&socket).with_context(|| format!("cannot open {}", socket.display()))?;
    let (sender, activity) = mpsc::channel();
    thread::spawn(move || {
        for caller in listener.incoming().flatten() {
            let sender = sender.clone();
            thread::spawn(move || serve(&caller, &sender));
        }
    });
    let mut running = Vec::new();
    loop {
        match activity.recv_timeout(idle_timeout) {
            Ok(Activity::Began(pid)) => running.push(pid),
            Ok(Activity::Ended(pid)) => running.retain(|other| *other != pid),
            Ok(Activity::Asked) => {}
            Err(RecvTimeoutError::Timeout) if !running.is_empty() => {}
            Err(RecvTimeoutError::Timeout) => {
                say(format_args!(
                    "the run ends by itself, since no command has come for {}",
                    humantime::format_duration(idle_timeout)
                ));
                break;
            }
            Ok(Activity::Stop) | Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    for pid in running {
        let _ = kill_process_group(pid, Signal::TERM);
    }
    Ok(std::fs::remove_file(socket)?)
}

fn serve(caller: &UnixStream, activity: &Sender<Activity>) -> Result<()> {
    let streams = protocol::receive_streams(caller)?;
    let mut lines = BufReader::new(caller.try_clone()?);
    match protocol::receive(&mut lines)? {
        Request::Stop => activity.send(Activity::Stop)?,
        Request::Describe => {
            activity.send(Activity::Asked)?;
            protocol::send(caller, &own_description()?)?;
        }
        Request::Exec {
            command,
            folder,
            environment,
        } => {
            let ended = exec(&command, folder.into(), environment, streams, lines, activity)?;
            protocol::send(caller, &ended)?;
        }
    }
    Ok(())
}

fn own_description() -> Result<Description> {
    let variable = |name| std::env::var(name).context("this works only as the command of a run");
    Ok(Description {
        id: variable("WEBWITNESS_RUN_ID")?,
        dir: variable("WEBWITNESS_RUN_DIR")?.into(),
        stand_in: variable("WEBWITNESS_BROWSER")?.into(),
    })
}

/// Runs a command as if its caller had, but inside the run. `signals` brings those that the caller gets meanwhile.
fn exec(
    words: &[OsString],
    folder: PathBuf,
    environment: Vec<(OsString, OsString)>,
    [stdin, stdout, stderr]: [OwnedFd; 3],
    mut signals: BufReader<UnixStream>,
    activity: &Sender<Activity>,
) -> Result<Ended> {
    let (program, arguments) = words.split_first().context("there is no command to run")?;
    let mut command = Command::new(program);
    command
        .args(arguments)
        .current_dir(folder)
        .env_clear()
        .envs(environment);
    command.stdin(stdin).stdout(stdout).stderr(stderr).process_group(0);
    clients::pass_run_on(&own_description()?.stand_in, &mut command)?;
    let spawned = command.spawn();
    // The command has its own copies of the caller's streams, and ours would keep them open.
    drop(command);
    let mut child = match spawned {
        Ok(child) => child,
        Err(error) => {
            let failure = NotStarted::new(program, &error);
            return Ok(Err((failure.status, failure.to_string())));
        }
    };
    let pid = Pid::from_child(&child);
    activity.send(Activity::Began(pid))?;
    let (ended, has_ended) = mpsc::channel::<()>();
    thread::spawn(move || {
        while let Ok(number) = protocol::receive(&mut signals) {
            let _ = kill_process_group(pid, Signal::from_named_raw(number).unwrap_or(Signal::TERM));
        }
        // The caller was killed, unless the command has ended first.
        if has_ended.try_recv() == Err(mpsc::TryRecvError::Empty) {
            let _ = kill_process_group(pid, Signal::TERM);
        }
    });
    let status = child.wait()?;
    drop(ended);
    activity.send(Activity::Ended(pid))?;
    // A shell reports death by a signal as 128 plus the signal's number.
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    Ok(Ok(code.and_then(|code| code.try_into().ok()).unwrap_or(u8::MAX)))
}
