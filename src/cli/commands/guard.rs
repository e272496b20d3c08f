//! `check`, and the commands with which a person approves or denies the requests that a live run holds.

mod card;
mod check;
mod find_run;
mod notify;
mod watch;

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::global::{Global, block_on};
use crate::guard::Answer;
use crate::session::control::Client;
use crate::system::terminal::{print_json, print_text, printable, say};
use find_run::{find_live_run, no_live_run_message};

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Say what the policy would decide, and by which rule; sends nothing
    Check(Box<check::Check>),
    /// Follow a live run, and answer what it holds
    Watch {
        /// Needed only when several runs are live
        run: Option<String>,
        /// Also open a live page in your browser, with the run's steps, the answers and a Stop button
        #[arg(long)]
        open: bool,
        /// The live page's port on 127.0.0.1, to forward from another machine [default: any free one]
        #[arg(long, requires = "open")]
        port: Option<u16>,
    },
    /// List what a live run holds
    Pending {
        /// Needed only when several runs are live
        run: Option<String>,
    },
    /// Let a held request through, in a run started with --wait-approval
    Approve {
        #[command(flatten)]
        request: Request,
        /// Also approve the same method, address and operation for the rest of the run
        #[arg(long, conflicts_with = "always")]
        for_run: bool,
        /// Also add a rule for it to webwitness.toml
        #[arg(long)]
        always: bool,
    },
    /// Block a held request, in a run started with --wait-approval
    Deny(Request),
}

#[derive(clap::Args)]
pub(super) struct Request {
    /// As `pending` lists it
    id: String,
    /// Needed only when several runs are live
    run: Option<String>,
}

impl Command {
    pub(super) fn execute(self, global: &Global) -> Result<ExitCode> {
        match self {
            Self::Check(check) => return check.execute(global),
            Self::Watch { run, open, port } => {
                let live_page_port = open.then_some(port.unwrap_or(0));
                block_on(watch::execute(run.as_deref(), live_page_port, global))?;
            }
            Self::Pending { run } => block_on(pending(run.as_deref(), global))?,
            Self::Approve {
                request,
                for_run,
                always,
            } => {
                let answer = if always {
                    Answer::Always
                } else if for_run {
                    Answer::Run
                } else {
                    Answer::Once
                };
                block_on(request.answer(answer, global))?;
            }
            Self::Deny(request) => block_on(request.answer(Answer::Deny, global))?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Request {
    async fn answer(self, answer: Answer, global: &Global) -> Result<()> {
        let run = find_live_run(self.run.as_deref(), global)?.with_context(|| no_live_run_message(global))?;
        let held = Client::of(&run)?.answer(self.id.trim(), answer).await?;
        if global.json {
            return print_json(&held);
        }
        Ok(writeln!(anstream::stdout(), "{}", card::receipt(&held, answer))?)
    }
}

async fn pending(name: Option<&str>, global: &Global) -> Result<()> {
    let held = match find_live_run(name, global)? {
        Some(run) => Client::of(&run)?.pending().await?,
        None => {
            say(printable(&no_live_run_message(global)));
            Vec::new()
        }
    };
    if global.json {
        return print_json(&held);
    }
    if held.is_empty() {
        return print_text("Nothing is held.\n");
    }
    let cards: Vec<_> = held.iter().map(card::card).collect();
    print_text(&(cards.join("\n\n") + "\n"))
}
