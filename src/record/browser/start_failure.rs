//! Explains why a browser did not start, from the last lines of its standard error.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::{Arc, Mutex};

use tokio::io::{AsyncBufReadExt, AsyncRead, BufReader};
use tokio_util::sync::CancellationToken;

use crate::system::locked::Locked;

const KEPT_STDERR_LINES: usize = 6;

/// A known reason for a browser's failure to start.
struct KnownFailure {
    /// The browser prints one of these when it fails in this way.
    signs: &'static [&'static str],
    remedy: &'static str,
}

const KNOWN_FAILURES: [KnownFailure; 3] = [
    KnownFailure {
        signs: &["error while loading shared libraries", "Library not loaded"],
        remedy: "a library is missing, which `npx playwright install-deps chromium` installs",
    },
    KnownFailure {
        signs: &[
            "No usable sandbox",
            "SUID sandbox",
            "Failed to move to new namespace",
            "credentials.cc",
        ],
        remedy: "the kernel refuses its sandbox; install Google Chrome's package or Debian's chromium-sandbox, or \
            allow user namespaces (on Ubuntu: sysctl kernel.apparmor_restrict_unprivileged_userns=0)",
    },
    KnownFailure {
        signs: &["snap"],
        remedy: "it leads to a snap that cannot run here; `npx playwright install --with-deps chromium` installs one \
            that can",
    },
];

/// The error of a browser that did not start. Another installed browser may still work.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct DidNotStart(String);

/// The last lines that a browser has written to its standard error.
#[derive(Default)]
pub(super) struct StderrTail {
    lines: Arc<Mutex<VecDeque<String>>>,
    /// This is cancelled when the browser has closed its standard error.
    ended: CancellationToken,
}

impl DidNotStart {
    /// `output` is the lines that the browser printed, or the error from trying to spawn it.
    pub(super) fn new(program: &Path, output: &[String]) -> Self {
        let remedy = match KNOWN_FAILURES.iter().find(|failure| failure.shows_in(output)) {
            Some(failure) => format!("{}, or ", failure.remedy),
            None => String::new(),
        };
        let quoted: String = output.iter().map(|line| format!("\n  it said: {line}")).collect();
        let program = program.display();
        Self(format!(
            "the browser {program} did not start; {remedy}name a working Chrome or Chromium with --browser{quoted}"
        ))
    }
}

impl StderrTail {
    /// Starts a task that reads `stderr` to its end.
    pub(super) fn follow(&self, stderr: impl AsyncRead + Unpin + Send + 'static) {
        let kept = self.lines.clone();
        let cancel_when_done = self.ended.clone().drop_guard();
        tokio::spawn(async move {
            let _cancel_when_done = cancel_when_done;
            let mut lines = BufReader::new(stderr).split(b'\n');
            while let Ok(Some(line)) = lines.next_segment().await {
                keep_line(&mut kept.locked(), &line);
            }
        });
    }

    pub(super) async fn ended(&self) {
        self.ended.cancelled().await;
    }

    pub(super) fn lines(&self) -> Vec<String> {
        self.lines.locked().iter().cloned().collect()
    }
}

impl KnownFailure {
    fn shows_in(&self, output: &[String]) -> bool {
        output
            .iter()
            .any(|line| self.signs.iter().any(|sign| line.contains(sign)))
    }
}

fn keep_line(kept: &mut VecDeque<String>, line: &[u8]) {
    // A fatal error is followed by a stack trace, which would push the error out.
    if kept.back().is_some_and(|last| last.contains(":FATAL:")) {
        return;
    }
    if kept.len() == KEPT_STDERR_LINES {
        kept.pop_front();
    }
    kept.push_back(String::from_utf8_lossy(line).into_owned());
}
