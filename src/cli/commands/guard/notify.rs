//! Sends a desktop notification that a request is waiting for approval.

use std::io::{IsTerminal, Write, stderr};
use std::process::Stdio;

use tokio::process::Command;

use crate::system::terminal::{printable, shortened};

const TITLE: &str = "webwitness is waiting for you";
const MAX_CHARACTERS: usize = 200;

/// Notifies with `osascript` or `notify-send`. If that fails, it falls back to a terminal escape sequence, which also
/// works over SSH.
pub(super) fn notify(text: &str) {
    let text = printable(&shortened(text, MAX_CHARACTERS));
    let mut command = if cfg!(target_os = "macos") {
        osascript(&text)
    } else {
        notify_send(&text)
    };
    let exit = command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .status();
    tokio::spawn(async move {
        let was_shown = exit.await.is_ok_and(|status| status.success());
        if !was_shown && stderr().is_terminal() {
            // OSC 9 is the escape sequence for a notification.
            let _ = write!(stderr(), "\x1b]9;{TITLE}: {text}\x07");
        }
    });
}

fn osascript(text: &str) -> Command {
    // The text is passed as an argument, so that it is never read as AppleScript.
    let script = [
        "on run argv",
        "display notification (item 2 of argv) with title (item 1 of argv)",
        "end run",
    ];
    let mut command = Command::new("osascript");
    for line in script {
        command.args(["-e", line]);
    }
    command.args([TITLE, text]);
    command
}

fn notify_send(text: &str) -> Command {
    // notify-send reads backslashes as escapes, and the desktop then reads markup.
    let body = html_escape::encode_text(text).replace('\\', r"\\");
    let mut command = Command::new("notify-send");
    command.args(["--app-name=webwitness", "--", TITLE, &body]);
    command
}
