//! `start`, `exec` and `stop`, by which a shell agent works in one run across many commands.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::json;

use super::global::{Global, block_on, fail};
use super::inside::WhichRun;
use crate::agent::checks::CHECKER;
use crate::config::{Options, Settings};
use crate::session::open_run::{self, Description, Place};
use crate::session::{KEEPER_COMMAND, OUR_FAILURE, command};
use crate::system::terminal::print_json;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Open a run in the background, for an agent that works one command at a time
    Start {
        #[command(flatten)]
        options: Box<Options>,
        /// End the run when no command has come for this long
        #[arg(long, value_name = "SECONDS", default_value_t = 1800, value_parser = clap::value_parser!(u64).range(1..), help_heading = "The run")]
        idle_timeout: u64,
        /// Be the process that records the run
        #[arg(long, hide = true)]
        in_background: bool,
    },
    /// Run a command inside the run that `start` opened, and exit as the command does
    Exec {
        #[command(flatten)]
        which: WhichRun,
        #[arg(required = true, trailing_var_arg = true, value_name = "CMD")]
        command: Vec<OsString>,
    },
    /// End the run that `start` opened, and exit as `run` would
    Stop {
        #[command(flatten)]
        which: WhichRun,
    },
    /// Is the command of a run that `start` opened
    #[command(hide = true, name = KEEPER_COMMAND)]
    KeepOpen { place: PathBuf, idle_timeout: u64 },
}

impl Command {
    pub(super) fn execute(self, global: &Global) -> Result<ExitCode> {
        let status = match self {
            Self::Start {
                options,
                idle_timeout,
                in_background: true,
            } => record(&options, idle_timeout, global),
            Self::Start { options, .. } => start(&options, global),
            Self::Exec { which, command } => which.place().and_then(|place| open_run::exec(&place, command)),
            Self::Stop { which } => which.place().and_then(|place| open_run::stop(&place)),
            Self::KeepOpen { place, idle_timeout } => {
                open_run::keep_open(&place, Duration::from_secs(idle_timeout)).map(|()| 0)
            }
        };
        Ok(status.map_or_else(|error| fail(&error, OUR_FAILURE), ExitCode::from))
    }
}

fn start(options: &Options, global: &Global) -> Result<u8> {
    let mut in_background = std::process::Command::new(std::env::current_exe()?);
    in_background.args(std::env::args_os().skip(1)).arg("--in-background");
    match open_run::start(&Place::for_new(options.name.as_deref())?, in_background)? {
        Ok(Description { id, dir, .. }) if global.json => print_json(&json!({ "id": id, "dir": dir })).map(|()| 0),
        Ok(_) => Ok(0),
        Err(status) => Ok(status),
    }
}

fn record(options: &Options, idle_timeout: u64, global: &Global) -> Result<u8> {
    // A session of its own keeps the run alive when the shell that started it ends.
    rustix::process::setsid()?;
    let place = Place::for_new(options.name.as_deref())?;
    let _lock = place
        .try_lock()?
        .context("a run is open here already; give this one a --name of its own")?;
    let keeper = [
        std::env::current_exe()?.into(),
        KEEPER_COMMAND.into(),
        place.folder.clone().into(),
        idle_timeout.to_string().into(),
    ];
    let shown = vec!["webwitness".into(), "start".into()];
    let recorded = Settings::load(options).and_then(|mut settings| {
        settings.coverage = true;
        block_on(command::record(settings, &global.runs_dir, &keeper, shown, CHECKER))
    });
    let status = recorded.map_or_else(
        |error| {
            fail(&error, OUR_FAILURE);
            OUR_FAILURE
        },
        |(_, status)| status,
    );
    std::fs::write(place.status(), status.to_string())?;
    Ok(status)
}
