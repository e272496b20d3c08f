//! Asks the program of the `approver` setting about a held request. It is started directly, with webwitness's own
//! environment, and a page's text reaches it only as JSON on its stdin.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};

use crate::config::Approver;
use crate::system::children;

/// The reason for a denial begins with this.
pub(crate) const DENIED: &str = "denied by";

/// Ends the approver, and whatever it started, if its answer is no longer wanted.
struct KillOnDrop(Option<Pid>);

/// Returns the note of its approval, or why there is none. `question` is the held request as JSON.
pub(super) async fn ask(approver: &Approver, question: String) -> Result<String, String> {
    let name = format!("the approver {approver}");
    let mut command = Command::new(&approver.program);
    command.args(&approver.arguments).process_group(0);
    // Under `mcp`, our stdout carries the protocol.
    command.stdin(Stdio::piped()).stdout(std::io::stderr());
    if let Some(folder) = &approver.folder {
        command.current_dir(folder);
    }
    let mut child = command
        .spawn()
        .map_err(|error| format!("{name} could not be started ({error})"))?;
    let pid = Pid::from_child(&child);
    let mut running = KillOnDrop(Some(pid));
    let waiting = tokio::task::spawn_blocking(move || {
        if let Some(mut stdin) = child.stdin.take() {
            // An approver may answer without reading the question.
            let _ = writeln!(stdin, "{question}");
        }
        children::wait_for(pid)
    });
    let Ok(Ok(status)) = waiting.await else {
        return Err(format!("the answer of {name} was lost"));
    };
    running.0 = None;
    match (status.exit_status(), status.terminating_signal()) {
        (Some(0), _) => Ok(format!("approved once by {name}")),
        (Some(code), _) => Err(format!("{DENIED} {name}, which exited with {code}")),
        (None, signal) => Err(format!("{name} was killed by signal {}", signal.unwrap_or_default())),
    }
}

impl Drop for KillOnDrop {
    fn drop(&mut self) {
        if let Some(group) = self.0 {
            let _ = kill_process_group(group, Signal::KILL);
        }
    }
}
