//! The commands that read runs: `list`, `show`, `diff`, `proof` and `accept`.

mod accept;
mod choosing;
mod proof;
mod sides;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::global::{Global, TestChoice, fit_to_share, is_broken_pipe};
use crate::compare;
use crate::present::check::accept_command;
use crate::present::show::{Requests, Shown};
use crate::present::{self, DiffJson};
use crate::store::archive;
use crate::store::run::{Run, all_runs, places_from_last};
use crate::system::terminal::{print_json, print_text, say, warn};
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
    /// Write the proof of a fix as Markdown, for a pull request
    ///
    /// Exits with 0 if every claim holds and the changed lines ran, and with 1 if not.
    Proof(proof::Proof),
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
            Self::List => list(global)?,
            Self::Show { run, requests, choice } => {
                let listed = if requests { Requests::All } else { Requests::Failed };
                show(&choice.open(global, &run)?, listed, global)?;
            }
            Self::Accept(accept) => accept.execute(global)?,
            Self::Proof(proof) => return proof.execute(global),
            Self::Diff(diff) => return diff.execute(global),
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Diff {
    fn execute(self, global: &Global) -> Result<ExitCode> {
        let mut options = if self.raw {
            self.sides.raw_options()
        } else {
            self.sides.options()?
        };
        options.images = self.images;
        let mut b = archive::open(&global.runs_dir, self.b.as_ref().unwrap_or(&self.a))?;
        if self.html.is_some() {
            b = fit_to_share(b)?;
        }
        let (comparison, baseline_runs) = match self.step {
            Some(step) => (compare::compare_step(&b, step, &options)?, vec![b.clone()]),
            None => {
                let baseline = self.sides.baseline(&self.a, &b, global)?;
                let mut comparison = compare::against(&baseline, &b, &options)?;
                if self.raw {
                    let usual = self.sides.options_without_settings();
                    comparison.excused = compare::against(&baseline, &b, &usual)?.excused;
                }
                (comparison, baseline.runs)
            }
        };
        let exit_code = if comparison.differs() {
            ExitCode::FAILURE
        } else {
            ExitCode::SUCCESS
        };
        let is_acceptable = self.step.is_none() && !self.raw;
        // The output is formatted first because `write_diff` consumes the comparison, and printed only afterwards.
        let output = if global.json {
            Output::Json(serde_json::to_value(DiffJson::of(&comparison))?)
        } else if is_acceptable {
            Output::Text(present::diff_text_with_ids(&comparison))
        } else {
            Output::Text(present::diff_text(&comparison))
        };
        if let Some(path) = self.html {
            // `latest` and `previous` will mean other runs by the time that the report is read.
            let lasting = |typed: &str, id: &str| {
                if places_from_last(typed).is_some() {
                    id.to_owned()
                } else {
                    typed.to_owned()
                }
            };
            let names = [
                lasting(&self.a, &comparison.a.id),
                lasting(self.b.as_deref().unwrap_or_default(), &b.manifest.id),
            ];
            let command = accept_command([&names[0], &names[1]], &global.runs_dir) + &self.sides.as_flags();
            present::write_diff(&baseline_runs, &b, comparison, is_acceptable.then_some(command), &path)?;
        }
        let printed = match output {
            Output::Json(json) => print_json(&json),
            Output::Text(text) => print_text(&text),
        };
        // A broken pipe, as with `| head`, must not turn "differs" into success.
        match printed {
            Err(error) if !is_broken_pipe(&error) => Err(error),
            _ => Ok(exit_code),
        }
    }
}

/// What `diff` is about to print.
enum Output {
    Json(serde_json::Value),
    Text(String),
}

fn list(global: &Global) -> Result<()> {
    let (runs, unreadable) = all_runs(&global.runs_dir)?;
    for error in unreadable {
        warn(&format!("{error:#}"));
    }
    if global.json {
        return print_json(&present::list::json(&runs));
    }
    if runs.is_empty() {
        say(present::list::no_runs_in(&global.runs_dir));
        return Ok(());
    }
    print_text(&present::list::table(&runs))
}

fn show(run: &Run, listed: Requests, global: &Global) -> Result<()> {
    let shown = Shown::of(run, listed)?;
    if global.json {
        print_json(&shown)
    } else {
        print_text(&shown.to_text())
    }
}
