//! Tells a person who is looking at another window that something waits.

use std::io::{IsTerminal, Write, stderr};
use std::process::Stdio;

use tokio::process::Command;

use crate::terminal::{printable, shortened};

const TITLE: &str = "webwitness is waiting for you";
const MAX_CHARACTERS: usize = 200;

/// Through the desktop's own program, or else through the terminal, which also works over SSH.
pub(super) fn notify(text: &str) {
    let text = printable(&shortened(text, MAX_CHARACTERS));
    let mut command = Command::new(if cfg!(target_os = "macos") { "osascript" } else { "notify-send" });
    if cfg!(target_os = "macos") {
        let script = ["on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run"];
        command.args(script.into_iter().flat_map(|line| ["-e", line])).args([TITLE, &text]);
    } else {
        // It reads backslashes as escapes, and the desktop then reads markup.
        let body = html_escape::encode_text(&text).replace('\\', r"\\");
        command.args(["--app-name=webwitness", "--", TITLE, &body]);
    }
    let shown = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status();
    tokio::spawn(async move {
        if !shown.await.is_ok_and(|status| status.success()) && stderr().is_terminal() {
            let _ = write!(stderr(), "\x1b]9;{TITLE}: {text}\x07");
        }
    });
}
