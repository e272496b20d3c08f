//! The side of `start`, `exec` and `stop` that runs in the user's shell.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::BufReader;
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};
use std::thread::{self, sleep};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use super::place::Place;
pub(crate) use super::protocol::Description;
use super::protocol::{self, Ended, Request};
use crate::session::supervisor::OUR_FAILURE;
use crate::system::terminal::{eprint_text, printable, say};

const POLL: Duration = Duration::from_millis(20);

/// Starts `in_background`, which must record the run, and returns once that takes commands. If the run could not start,
/// the inner error is its exit status, and its reason has been printed.
pub(crate) fn start(place: &Place, mut in_background: Command) -> Result<Result<Description, u8>> {
    let flag = place.name_flag();
    ensure!(
        place.try_lock()?.is_some(),
        "a run is open here already; end it with `webwitness stop{flag}`, or give this one a --name of its own"
    );
    let _ = fs::remove_file(place.status());
    let _ = fs::remove_file(place.socket());
    let log = File::create(place.log())?;
    in_background.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
    let mut child = in_background.spawn().context("cannot start the run")?;
    while !place.socket().exists() {
        if child.try_wait()?.is_some() {
            return collect(place).map(Err);
        }
        sleep(POLL);
    }
    eprint_text(&fs::read_to_string(place.log())?);
    say(format_args!(
        "run each command with `webwitness exec{flag} -- CMD`, and end with `webwitness stop{flag}`"
    ));
    describe(place).map(Ok)
}

pub(crate) fn describe(place: &Place) -> Result<Description> {
    let socket = ask(place, &Request::Describe)?;
    let description: Description =
        protocol::receive(&mut BufReader::new(socket)).context("the run ended before it answered")?;
    // Agents that work side by side are kept to their own runs.
    let enclosing = std::env::var_os("WEBWITNESS_RUN_DIR");
    ensure!(
        enclosing.is_none_or(|dir| dir == description.dir.as_os_str()),
        "a command inside one run cannot reach another; call this from outside `webwitness exec` and `webwitness run`"
    );
    Ok(description)
}

/// Runs a command inside the open run, and returns its exit status.
pub(crate) fn exec(place: &Place, command: Vec<OsString>) -> Result<u8> {
    describe(place)?;
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGHUP])?;
    let request = Request::Exec {
        command,
        folder: std::env::current_dir()?.into(),
        environment: std::env::vars_os().collect(),
    };
    let socket = ask(place, &request)?;
    let to_keeper = socket.try_clone()?;
    thread::spawn(move || {
        signals
            .forever()
            .try_for_each(|signal| protocol::send(&to_keeper, &signal))
    });
    let ended: Ended =
        protocol::receive(&mut BufReader::new(socket)).context("the run ended before the command did")?;
    Ok(ended.unwrap_or_else(|(status, why)| {
        say(printable(&why));
        status
    }))
}

/// Ends the open run, unless it has ended by itself. Prints its summary, and returns its exit status.
pub(crate) fn stop(place: &Place) -> Result<u8> {
    if UnixStream::connect(place.socket()).is_ok() {
        describe(place)?;
        ask(place, &Request::Stop)?;
    }
    while place.try_lock()?.is_none() {
        sleep(POLL);
    }
    collect(place)
}

/// Prints what a run that has ended printed, and forgets the run.
fn collect(place: &Place) -> Result<u8> {
    eprint_text(&fs::read_to_string(place.log())?);
    let status = fs::read_to_string(place.status())
        .ok()
        .and_then(|text| text.parse().ok());
    fs::remove_dir_all(&place.folder)?;
    if status.is_none() {
        say("the run was killed, and is not sealed");
    }
    Ok(status.unwrap_or(OUR_FAILURE))
}

fn ask(place: &Place, request: &Request) -> Result<UnixStream> {
    let Ok(socket) = UnixStream::connect(place.socket()) else {
        let flag = place.name_flag();
        bail!("the run has ended; `webwitness stop{flag}` says how, and `webwitness start{flag}` opens another");
    };
    protocol::send_streams(&socket)?;
    protocol::send(&socket, request)?;
    Ok(socket)
}
