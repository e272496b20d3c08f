//! The commands that export, archive and transfer runs, and that prune the runs folder.

mod export;
mod named;
mod print;

#[cfg(feature = "store")]
mod store;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use serde_json::json;

use super::global::{Global, TestChoice, fit_to_share};
use crate::compare;
use crate::config::{Options, Settings};
use crate::model::run::Status;
use crate::present;
use crate::store::archive::{self, Limits};
use crate::store::baseline;
use crate::store::run::Run;
use crate::system::terminal::{BOLD, DIM, YELLOW, counted, print_json, printable};
use export::Export;
use named::Named;
use print::{announce, print_unpacked, print_verification, size};

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Write a run as one HTML file that works offline
    Report {
        #[command(flatten)]
        run: Named,
        /// The file [default: ID.html in the runs folder]
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
        #[command(flatten)]
        choice: TestChoice,
    },
    /// Write a run as HAR, JUnit XML, Markdown, a Playwright test or a film
    Export(Export),
    /// Write a run as a reproducible .tar.zst
    Pack {
        #[command(flatten)]
        run: Named,
        /// The archive [default: ID.tar.zst]
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Put a packed run into the runs folder
    Unpack { file: PathBuf },
    /// Check that a run is as it was sealed, and name each file that is not
    Verify {
        #[command(flatten)]
        run: Named,
        /// The digest that the run printed at its end
        #[arg(long, value_name = "SHA256", value_parser = parse_digest)]
        digest: Option<String>,
    },
    /// Remove old runs that passed
    Prune {
        #[command(flatten)]
        limits: Limits,
        /// Remove failed, interrupted and incomplete runs too
        #[arg(long)]
        include_failed: bool,
        /// Say what would be removed, and remove nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Copy runs to a store: a folder, S3 or its like
    #[cfg(feature = "store")]
    Push(store::Transfer),
    /// Copy runs from a store into the runs folder
    #[cfg(feature = "store")]
    Pull(store::Transfer),
}

impl Command {
    pub(super) fn execute(self, global: &Global) -> Result<ExitCode> {
        match self {
            Self::Report { run, output, choice } => {
                let run = fit_to_share(choice.open(global, &run.name)?)?;
                write_report(global, &run, output)?;
            }
            Self::Export(export) => export.execute(global)?,
            Self::Pack { run, output } => pack(global, &run.name, output)?,
            Self::Unpack { file } => return unpack(global, &file).map(exit_code),
            Self::Verify { run, digest } => return verify(global, &run.name, digest.as_deref()).map(exit_code),
            Self::Prune {
                limits,
                include_failed,
                dry_run,
            } => prune(global, &limits, include_failed, dry_run)?,
            #[cfg(feature = "store")]
            Self::Push(transfer) => transfer.push(global)?,
            #[cfg(feature = "store")]
            Self::Pull(transfer) => return transfer.pull(global).map(exit_code),
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Returns the exit status of a command that verifies runs against their checksums.
fn exit_code(is_sound: bool) -> ExitCode {
    if is_sound { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn write_report(global: &Global, run: &Run, output: Option<PathBuf>) -> Result<()> {
    let path = match output {
        Some(path) => path,
        None => present::default_path(&global.runs_dir, run)?,
    };
    // The report of a rerun opens with its proof, if the first run is still there.
    let first = run
        .manifest
        .rerun_of()
        .and_then(|id| fit_to_share(archive::open(&global.runs_dir, id).ok()?).ok());
    let mut comparison = None;
    if let Some(first) = first
        .as_ref()
        .filter(|_| run.tests().is_ok_and(|tests| tests.is_empty()))
    {
        let options = compare::Options::from_settings(&Settings::load(&Options::default())?)?;
        comparison = Some(compare::compare_as_far_as_taken(first, run, &options)?);
    }
    present::write_run(run, first.as_ref().zip(comparison.as_ref()), &path)?;
    if global.json {
        return print_json(&json!({ "id": run.manifest.id, "path": path }));
    }
    announce("wrote", &path)
}

fn pack(global: &Global, name: &str, output: Option<PathBuf>) -> Result<()> {
    let run = fit_to_share(archive::open(&global.runs_dir, name)?)?;
    let id = run.file_name()?;
    let path = output.unwrap_or_else(|| format!("{id}{}", archive::EXTENSION).into());
    archive::pack(&run, &path)?;
    let bytes = path.metadata()?.len();
    if global.json {
        return print_json(&json!({ "id": id, "path": path, "bytes": bytes, "digest": run.digest()? }));
    }
    announce(&format!("packed {} into", printable(id)), &path)
}

/// Returns false if the unpacked run fails its checksums.
fn unpack(global: &Global, file: &Path) -> Result<bool> {
    let unpacked = archive::unpack(file, &file.to_string_lossy(), &global.runs_dir)?;
    if global.json {
        print_json(&unpacked)?;
    } else {
        print_unpacked(&unpacked)?;
    }
    Ok(unpacked.is_sound())
}

/// Returns whether the run matches its checksums, and also `digest` if that is given.
fn verify(global: &Global, name: &str, digest: Option<&str>) -> Result<bool> {
    let verification = archive::verify(&global.runs_dir, name, digest)?;
    if global.json {
        print_json(&verification)?;
    } else {
        print_verification(&verification)?;
    }
    Ok(verification.verified)
}

fn prune(global: &Global, limits: &Limits, include_failed: bool, dry_run: bool) -> Result<()> {
    let configured = Settings::load(&Options::default())?.baseline;
    let baselines = |runs: &[Run]| baseline::commits_in_use(runs, configured.as_deref());
    let pruning = archive::prune(&global.runs_dir, limits, baselines, include_failed, dry_run)?;
    if global.json {
        return print_json(&pruning);
    }
    let mut out = anstream::stdout();
    let verb = if dry_run { "would remove" } else { "removed" };
    for run in &pruning.removed {
        writeln!(out, "{verb} {} {DIM}({}){DIM:#}", printable(&run.id), size(run.bytes))?;
    }
    for run in &pruning.spared {
        let remedy = if run.is_baseline {
            "; a git: baseline names it"
        } else if run.status == Status::Running {
            ""
        } else {
            "; --include-failed removes it"
        };
        writeln!(
            out,
            "{YELLOW}kept{YELLOW:#} {} {DIM}({}{remedy}){DIM:#}",
            printable(&run.id),
            run.status
        )?;
    }
    let bytes = pruning.removed.iter().map(|run| run.bytes).sum();
    Ok(writeln!(
        out,
        "{BOLD}{verb} {}, {}{BOLD:#}",
        counted(pruning.removed.len(), "run"),
        size(bytes)
    )?)
}

fn parse_digest(text: &str) -> Result<String> {
    let digest = text.trim().to_ascii_lowercase();
    let digest = digest.strip_prefix("sha256:").unwrap_or(&digest);
    ensure!(
        hex::decode(digest).is_ok_and(|bytes| bytes.len() == 32),
        "a digest is 64 hexadecimal digits"
    );
    Ok(digest.to_owned())
}
