//! Puts time limits on the end of a run, so that neither a stuck browser nor a stuck disk can keep us from exiting.
//!
//! The end has two phases. Winding up waits for the last captures and log lines. Sealing then writes the run's final
//! status and checksums.

use std::time::Duration;

use anyhow::Result;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::signals::Signals;
use crate::model::run::{Message, MessageKind};
use crate::store::redact::Writer;
use crate::system::terminal::warn;

/// The time allowed for the last captures, and for the log lines that are still queued.
const WIND_UP_TIMEOUT: Duration = Duration::from_secs(60);
/// The time allowed for all that follows the command, including the comparison with a baseline.
const SEAL_TIMEOUT: Duration = Duration::from_secs(15 * 60);
/// After a signal, winding up gets this long, and then sealing gets as long again.
const SIGNAL_GRACE: Duration = Duration::from_secs(5);
/// The time allowed for printing why we exit.
const LAST_WARNING_GRACE: Duration = Duration::from_millis(100);
/// The exit status when sealing takes too long.
const TIMED_OUT: i32 = 125;

/// A watchdog that exits the process unless it is dropped in time. The clean-up shell in `janitor.rs` then finishes
/// redacting the run.
pub(crate) struct SealingDeadline {
    /// This is cancelled when a signal has left no more time for winding up.
    stop_winding_up: CancellationToken,
    _timer: AbortOnDropHandle<()>,
}

impl SealingDeadline {
    pub(crate) fn start() -> Result<Self> {
        let signals = Signals::listen()?;
        let stop_winding_up = CancellationToken::new();
        let timer = tokio::spawn(exit_when_overdue(signals, stop_winding_up.clone()));
        Ok(Self {
            stop_winding_up,
            _timer: AbortOnDropHandle::new(timer),
        })
    }

    /// Waits for `last_lines`, which flushes the run's logs. If that takes too long, it records that data may be
    /// missing.
    pub(crate) async fn wind_up(&self, writer: &Writer, last_lines: impl Future<Output = ()>) {
        let in_time = tokio::time::timeout(WIND_UP_TIMEOUT, last_lines);
        let waited = self.stop_winding_up.run_until_cancelled(in_time).await;
        if !matches!(waited, Some(Ok(()))) {
            let why = "the last steps or requests may be missing: they were not written by the time the run had to end";
            writer.message(Message::ours(MessageKind::Gap, why));
        }
    }
}

async fn exit_when_overdue(mut signals: Signals, stop_winding_up: CancellationToken) {
    let (status, why) = tokio::select! {
        () = sleep(SEAL_TIMEOUT) => (TIMED_OUT, format!("that took over {} minutes", SEAL_TIMEOUT.as_secs() / 60)),
        (signal, name) = signals.next() => {
            sleep(SIGNAL_GRACE).await;
            stop_winding_up.cancel();
            sleep(SIGNAL_GRACE).await;
            (128 + signal.as_raw(), format!("{name} came first"))
        }
    };
    // Stderr may be what is stuck, so another thread writes the warning.
    tokio::task::spawn_blocking(move || warn(&format!("the run was not sealed: {why}")));
    sleep(LAST_WARNING_GRACE).await;
    std::process::exit(status)
}
