//! `list`, `show` and `diff`.

mod list;
mod show;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::global::Global;
use crate::archive;
use crate::config::{self, Settings};
use crate::diff;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// List the runs, oldest first
    List,
    /// Show a run: its outcome, what was blocked or went wrong, and its steps
    Show {
        /// An id, a unique prefix, a path, an archive, `latest` or `previous`
        #[arg(default_value = "latest")]
        run: String,
        /// Also list every request, under its step
        #[arg(long)]
        requests: bool,
    },
    /// Show what changed between two runs, or in one step
    ///
    /// Exits with 0 if nothing did, and with 1 if something did or a gap leaves it open.
    Diff(Diff),
}

#[derive(clap::Args)]
pub(super) struct Diff {
    /// The earlier run: an id, a unique prefix, a path, an archive, `latest` or `previous`
    a: String,
    /// The later run
    #[arg(required_unless_present = "step")]
    b: Option<String>,
    /// Compare this step of run A with itself, before against after
    #[arg(long, value_name = "N", conflicts_with = "b")]
    step: Option<u32>,
    /// Normalise and ignore nothing
    #[arg(long)]
    raw: bool,
    /// Also write the diff as one HTML file, with the screenshots
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Also write a diff image for each step whose pixels changed
    #[arg(long, value_name = "DIR")]
    images: Option<PathBuf>,
}

impl Command {
    pub(super) fn execute(self, global: &Global) -> Result<ExitCode> {
        match self {
            Self::List => list::print(global)?,
            Self::Show { run, requests } => show::print(&archive::open(&global.runs_dir, &run)?, requests, global)?,
            Self::Diff(diff) => return diff.execute(global),
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Diff {
    fn execute(self, global: &Global) -> Result<ExitCode> {
        let mut options = match self.raw {
            true => diff::Options::raw(),
            false => diff::Options::from_settings(&Settings::load(&config::Options::default())?)?,
        };
        options.images = self.images;
        let a = archive::open(&global.runs_dir, &self.a)?;
        let other = self.b.map(|name| archive::open(&global.runs_dir, &name)).transpose()?;
        let b = other.as_ref().unwrap_or(&a);
        let comparison = match self.step {
            Some(step) => diff::compare_step(&a, step, &options)?,
            None => diff::compare(&a, b, &options)?,
        };
        let text = if global.json { serde_json::to_string_pretty(&comparison)? + "\n" } else { comparison.to_text() };
        let status = u8::from(comparison.differs());
        if let Some(path) = self.html {
            crate::report::write_diff(&a, b, comparison, &path)?;
        }
        // A reader that leaves early, as `head` does, must not turn "differs" into success.
        match if global.json {
            std::io::stdout().write_all(text.as_bytes())
        } else {
            anstream::stdout().write_all(text.as_bytes())
        } {
            Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(status.into()),
        }
    }
}
