//! The commands that set a project or a machine up: `init`, `doctor` and `completions`.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use clap_complete::Shell;

use super::global::{Global, block_on};
use super::init::Init;
use crate::cli::doctor;
use crate::config::Options;
use crate::system::terminal::print_json;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Set this project up: its settings, and what its coding agents need
    Init(Init),
    /// Check the browser and the settings, and show what to paste for each client
    Doctor {
        #[command(flatten)]
        options: Box<Options>,
    },
    /// Print the script that completes these commands in a shell
    Completions { shell: Shell },
}

impl Command {
    /// `cli` describes the whole command line, from which completions are generated.
    pub(super) fn execute(self, global: &Global, mut cli: clap::Command) -> Result<ExitCode> {
        match self {
            Self::Init(init) => init.execute(global).map(|()| ExitCode::SUCCESS),
            Self::Doctor { options } => {
                let report = block_on(async { Ok(doctor::examine(&options, &global.runs_dir).await) })?;
                if global.json {
                    print_json(&report)?;
                } else {
                    write!(anstream::stdout(), "{report}")?;
                }
                Ok(if report.has_failure() {
                    ExitCode::FAILURE
                } else {
                    ExitCode::SUCCESS
                })
            }
            Self::Completions { shell } => {
                // The generator panics if it cannot write, so it writes to memory and not to stdout.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut cli, "webwitness", &mut script);
                std::io::stdout().write_all(&script)?;
                Ok(ExitCode::SUCCESS)
            }
        }
    }
}
