//! The messages of the command socket, and the blocking client that our own commands use inside a run.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use serde::{Deserialize, Serialize};

use crate::model::run::{Expectation, Step};
use crate::proxy::http::{Dialling, Refusal};
use crate::record::Announcement;
use crate::record::browser::Launch;

/// The socket's name in the run's scratch folder, where the preloads look for it too.
pub(in crate::session) const SOCKET_NAME: &str = "inside";

#[derive(Serialize, Deserialize)]
pub(crate) enum Request {
    /// Asks for a step with this label, in the tab that was acted on last.
    Mark(String),
    /// Asks for a claim to be tested in the tab that was acted on last.
    Expect(Box<Expectation>),
    /// Reports that a test or a hook has begun or ended in the worker with this process id.
    Test(i32, Announcement),
    /// Asks for a browser.
    Launch(Launch),
    /// Asks for the path of the real browser executable, for a client that meant this one.
    Program(PathBuf),
    /// Adds a warning to the run's summary.
    Warn(String),
    /// Asks whether a TCP connection may be opened, and whether it must go through the proxy.
    Connect(Dialling),
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Reply {
    /// The mark or the check was recorded as this step.
    Marked(Box<Step>),
    /// The browser is running. It has a debugging port if it was asked for one.
    Launched(Option<DebuggingPort>),
    /// The real browser is at this path.
    Program(PathBuf),
    /// The browser was given a job such as `--dump-dom`, and has ended with this output.
    Printed(String),
    /// The run has taken note of a test or a warning.
    Noted,
    /// The program may connect directly to the address that it asked for.
    Direct,
    /// The program must connect to this loopback port instead, where the proxy accepts the connection.
    Through(u16),
    /// The connection must not be opened.
    Refused(Refusal),
}

/// Says where a client that passed `--remote-debugging-port` can connect.
#[derive(Serialize, Deserialize)]
pub(crate) struct DebuggingPort {
    pub(crate) url: String,
    /// The content of the profile's `DevToolsActivePort` file.
    pub(crate) active_port_file: String,
}

/// Sends a request to the run's socket, which is in the same folder as its fake Chrome executable, `stand_in`. The
/// connection is returned with the reply, because a launch keeps using it.
pub(crate) fn ask(stand_in: &Path, request: &Request) -> Result<(Reply, UnixStream)> {
    let mut stream = UnixStream::connect(stand_in.with_file_name(SOCKET_NAME))
        .context("the run that this belongs to has ended; start another with `webwitness run`")?;
    stream.write_all(format!("{}\n", serde_json::to_string(request)?).as_bytes())?;
    let line = read_line(&mut stream).context("the run ended before it answered")?;
    let result: Result<Reply, String> =
        serde_json::from_slice(&line).context("the run is of another release of webwitness")?;
    let reply = result.map_err(|why| anyhow!(why))?;
    Ok((reply, stream))
}

/// Reads a byte at a time, so as not to consume what follows the line.
fn read_line(stream: &mut UnixStream) -> std::io::Result<Vec<u8>> {
    let mut line = Vec::new();
    while !line.ends_with(b"\n") {
        let mut byte = [0];
        stream.read_exact(&mut byte)?;
        line.extend(byte);
    }
    Ok(line)
}
