//! The parts that all commands share: the global flags, the runtime and the way to report an error.

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;

use crate::store::archive;
use crate::store::redact;
use crate::store::run::Run;
use crate::system::terminal::{self, RED};

/// The exit status after an error. `run` uses 125 instead, so as not to be confused with its command's status.
pub(super) const ERROR: u8 = 2;

#[derive(Args)]
#[command(next_help_heading = "Every command")]
pub(super) struct Global {
    /// The folder that holds the runs
    #[arg(long, global = true, value_name = "DIR", default_value = "runs")]
    pub(super) runs_dir: PathBuf,
    /// Print facts as JSON
    #[arg(long, global = true)]
    pub(super) json: bool,
}

#[derive(Args)]
pub(super) struct TestChoice {
    /// Only the tests whose title holds this; it can be repeated
    #[arg(long = "test", value_name = "PATTERN")]
    pub(super) patterns: Vec<String>,
}

impl TestChoice {
    /// Opens a run, narrowed to the chosen tests.
    pub(super) fn open(&self, global: &Global, run: &str) -> Result<Run> {
        archive::open(&global.runs_dir, run)?.narrowed(&self.patterns)
    }
}

/// Prepares a run to be packed, reported or pushed. A killed run may still contain secrets, so its redaction is
/// finished first.
pub(super) fn fit_to_share(mut run: Run) -> Result<Run> {
    if let Some(warning) = redact::redact_if_killed(&mut run)? {
        terminal::warn(&format!("{}: {warning}", run.manifest.id));
    }
    Ok(run)
}

/// Prints `error` and returns `status`. A broken pipe, as when the output goes to `head`, counts as success.
pub(super) fn fail(error: &anyhow::Error, status: u8) -> ExitCode {
    if is_broken_pipe(error) {
        return ExitCode::SUCCESS;
    }
    let lines: Vec<_> = format!("{error:#}").lines().map(terminal::printable).collect();
    terminal::say(format_args!("{RED}error:{RED:#} {}", lines.join("\n")));
    ExitCode::from(status)
}

pub(super) fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

/// Runs a command's asynchronous part, without waiting for tasks that outlive it.
pub(super) fn block_on<T>(work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    let runtime = tokio::runtime::Runtime::new()?;
    let result = runtime.block_on(work);
    runtime.shutdown_background();
    result
}
