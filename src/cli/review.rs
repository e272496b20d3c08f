//! `list`, `show`, `diff` and `accept`.

mod accept;
mod list;
mod show;
mod sides;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::global::{Global, TestChoice, is_broken_pipe};
use crate::archive;
use crate::diff;
use crate::terminal::{print_json, print_text};
use sides::Sides;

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
        #[command(flatten)]
        choice: TestChoice,
    },
    /// Show what changed between two runs, or in one step
    ///
    /// Exits with 0 if nothing did, and with 1 if something did or a gap leaves it open.
    Diff(Diff),
    /// Say that the changes between two runs are meant, in files to commit
    Accept(accept::Accept),
}

#[derive(clap::Args)]
pub(super) struct Diff {
    /// The earlier run: an id, a unique prefix, a path, an archive, `latest`, `previous` or git:BRANCH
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
    #[command(flatten)]
    sides: Sides,
}

impl Command {
    pub(super) fn execute(self, global: &Global) -> Result<ExitCode> {
        match self {
            Self::List => list::print(global)?,
            Self::Show { run, requests, choice } => show::print(&choice.open(global, &run)?, requests, global)?,
            Self::Accept(accept) => accept.execute(global)?,
            Self::Diff(diff) => return diff.execute(global),
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Diff {
    fn execute(self, global: &Global) -> Result<ExitCode> {
        let mut options = self.sides.options(&self.a, self.raw)?;
        options.images = self.images;
        let b = archive::open(&global.runs_dir, self.b.as_ref().unwrap_or(&self.a))?;
        let (comparison, olds) = match self.step {
            Some(step) => (diff::compare_step(&b, step, &options)?, vec![b.clone()]),
            None => {
                let baseline = self.sides.baseline(&self.a, &b, global)?;
                (diff::against(&baseline, &b, &options)?, baseline.runs)
            }
        };
        let (json, text) = (global.json.then(|| serde_json::to_value(&comparison)).transpose()?, comparison.to_text());
        let status = u8::from(comparison.differs());
        if let Some(path) = self.html {
            crate::report::write_diff(&olds, &b, comparison, &path)?;
        }
        // A reader that leaves early, as `head` does, must not turn "differs" into success.
        match json.map_or_else(|| print_text(&text), |json| print_json(&json)) {
            Err(error) if !is_broken_pipe(&error) => Err(error),
            _ => Ok(status.into()),
        }
    }
}
