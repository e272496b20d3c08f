//! `mark` and `expect`, which add a step to the run that they are called in, or to one that `start` opened.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};

use super::global::Global;
use crate::agent::checks::Conditions;
use crate::model::run::Step;
use crate::session::command_socket::{self, Reply, Request};
use crate::session::open_run::{self, Place};
use crate::system::terminal::{GREEN, RED, print_json, print_text, printable};

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Settle and capture the tab acted on last, as a step
    Mark {
        #[arg(required = true)]
        label: Vec<String>,
        #[command(flatten)]
        which: WhichRun,
    },
    /// Test a claim about the tab acted on last, and record whether it held
    ///
    /// Exits with 0 if it did, and with 1 if not. `rerun` tests it again.
    Expect {
        /// What should be true, in words
        #[arg(value_name = "CLAIM", required_unless_present = "claim")]
        words: Vec<String>,
        /// The same, as a flag
        #[arg(long, conflicts_with = "words")]
        claim: Option<String>,
        /// CSS, text=… or XPath [default: the whole page]
        #[arg(long)]
        selector: Option<String>,
        #[command(flatten)]
        conditions: Conditions,
        #[command(flatten)]
        which: WhichRun,
    },
}

#[derive(clap::Args)]
pub(super) struct WhichRun {
    /// The --name that `start` was given
    #[arg(long)]
    name: Option<String>,
}

impl Command {
    pub(super) fn execute(self, global: &Global) -> Result<ExitCode> {
        let step = match self {
            Self::Mark { label, which } => which.add_step("mark", &Request::Mark(label.join(" ")))?,
            Self::Expect {
                words,
                claim,
                selector,
                conditions,
                which,
            } => {
                if selector.as_ref().is_some_and(|selector| selector.starts_with('@')) {
                    bail!("a ref is known only to the client that gave it; name the element with CSS, text=… or XPath");
                }
                let expectation = conditions.for_claim(&claim.unwrap_or(words.join(" ")), selector.as_deref())?;
                which.add_step("expect", &Request::Expect(Box::new(expectation)))?
            }
        };
        let has_failed = step.check.as_ref().is_some_and(|result| !result.held);
        if global.json {
            print_json(&step)?;
        } else if let Some(result) = &step.check {
            let style = if has_failed { RED } else { GREEN };
            print_text(&format!(
                "{style}{}{style:#}\n  found: {}\n",
                printable(&step.label),
                printable(&result.found)
            ))?;
        }
        Ok(if has_failed {
            ExitCode::FAILURE
        } else {
            ExitCode::SUCCESS
        })
    }
}

impl WhichRun {
    pub(super) fn place(&self) -> Result<Place> {
        Place::of_open(self.name.as_deref())
    }

    fn add_step(&self, command: &str, request: &Request) -> Result<Step> {
        let stand_in = match enclosing_stand_in().filter(|_| self.name.is_none()) {
            Some(stand_in) => stand_in,
            None => {
                let outside = || {
                    format!(
                        "`{command}` works only inside a run; call it from the command that `webwitness run --` wraps"
                    )
                };
                open_run::describe(&self.place().with_context(outside)?)?.stand_in
            }
        };
        match command_socket::ask(&stand_in, request)? {
            (Reply::Marked(step), _) => Ok(*step),
            _ => bail!("the run is of another release of webwitness"),
        }
    }
}

/// Returns the path of the enclosing run's fake Chrome executable, or `None` outside a run. The run's socket is in the
/// same folder.
pub(super) fn enclosing_stand_in() -> Option<PathBuf> {
    std::env::var_os("WEBWITNESS_BROWSER").map(PathBuf::from)
}
