//! What `exec`, `stop` and `expect` say to the keeper of an open run.
//!
//! A connection begins with one byte that carries the caller's stdin, stdout and stderr. JSON lines follow.

use std::ffi::OsString;
use std::io::{self, BufRead, IoSlice, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;

use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    /// The answer is a [`Description`].
    Describe,
    /// The answer is the command's exit status, or why it could not start. Meanwhile each further line is a signal's number.
    Exec {
        command: Vec<OsString>,
        folder: OsString,
        environment: Vec<(OsString, OsString)>,
    },
    /// There is no answer.
    Stop,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Description {
    pub(crate) id: String,
    pub(crate) dir: PathBuf,
    /// The run's fake Chrome executable, beside which its command socket lies.
    pub(crate) stand_in: PathBuf,
}

pub(super) type Ended = Result<u8, (u8, String)>;

pub(super) fn send_streams(socket: &UnixStream) -> io::Result<()> {
    let (stdin, stdout, stderr) = (io::stdin(), io::stdout(), io::stderr());
    let streams = [stdin.as_fd(), stdout.as_fd(), stderr.as_fd()];
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&streams));
    sendmsg(socket, &[IoSlice::new(&[0])], &mut control, SendFlags::empty())?;
    Ok(())
}

pub(super) fn receive_streams(socket: &UnixStream) -> io::Result<[OwnedFd; 3]> {
    let streams = crate::system::descriptors::receive(socket)?;
    streams.try_into().map_err(|_| io::ErrorKind::InvalidData.into())
}

pub(super) fn send(mut socket: &UnixStream, value: &impl Serialize) -> io::Result<()> {
    socket.write_all((serde_json::to_string(value)? + "\n").as_bytes())
}

pub(super) fn receive<T: DeserializeOwned>(socket: &mut impl BufRead) -> io::Result<T> {
    let mut line = String::new();
    socket.read_line(&mut line)?;
    Ok(serde_json::from_str(&line)?)
}
