//! The debug log, which `WEBWITNESS_LOG=debug` sends to stderr. Secrets are redacted from it as they are from a run.

use std::io::{self, Write};
use std::sync::{Arc, LazyLock, Mutex};

use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::fmt::time::uptime;
use tracing_subscriber::prelude::*;

use crate::store::redact::Redactor;
use crate::system::locked::Locked;
use crate::system::terminal::{printable, warn};

const VARIABLE: &str = "WEBWITNESS_LOG";

static REDACTOR: LazyLock<Mutex<Arc<Redactor>>> = LazyLock::new(Mutex::default);

/// Writes to stderr through the redactor. `tracing` passes each line in one call, so no secret is split across writes.
struct RedactedStderr;

/// Starts the log if the variable is set. Otherwise there is no subscriber, and nothing is formatted.
pub(crate) fn start() {
    let Some(value) = std::env::var_os(VARIABLE).filter(|value| !value.is_empty()) else {
        return;
    };
    let Ok(level) = value.to_string_lossy().trim().parse::<LevelFilter>() else {
        return warn(&format!(
            "{VARIABLE}={} is not a level, so there is no log; set it to debug",
            value.display()
        ));
    };
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(|| RedactedStderr)
        .with_timer(uptime())
        .with_level(false);
    // Only our own lines are shown, since a library's could contain secrets that no redactor has seen.
    tracing_subscriber::registry()
        .with(lines)
        .with(Targets::new().with_target(env!("CARGO_CRATE_NAME"), level))
        .init();
}

/// Switches the log to a run's redactor, so that the secrets found during that run are removed from the log too.
pub(crate) fn redact_with(redactor: Arc<Redactor>) {
    *REDACTOR.locked() = redactor;
}

impl Write for RedactedStderr {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let redactor = REDACTOR.locked().clone();
        let text = printable(&redactor.text(String::from_utf8_lossy(line).trim())) + "\n";
        // A closed stderr must not stop a run.
        let _ = io::stderr().write_all(text.as_bytes());
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
