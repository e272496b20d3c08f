//! `run`, `calibrate` and `demo`, and the commands that are used inside a run.

use std::ffi::OsString;
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::calibrate;
use super::global::{Global, block_on, fail};
use super::inside::enclosing_stand_in;
use crate::agent::checks::CHECKER;
use crate::cli::demo;
use crate::config::{Options, Settings};
use crate::record::Announcement;
use crate::session::command_socket::{self, Request};
use crate::session::{self, command, stand_in};
use crate::store::redact;
use crate::store::run::Run;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Guard and record a command that drives Chromium
    Run {
        #[command(flatten)]
        options: Box<Options>,
        /// Run the tests that changed once more, and count only the changes that show both times
        #[arg(long, help_heading = "The run")]
        confirm: bool,
        /// The command, which keeps stdin, stdout and the terminal
        #[arg(required = true, trailing_var_arg = true, value_name = "CMD")]
        command: Vec<OsString>,
    },
    /// Record a command several times, and propose the narrowest settings that make those runs agree
    Calibrate {
        #[command(flatten)]
        options: Box<Options>,
        /// How many times to record it
        #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u8).range(2..=20))]
        times: u8,
        /// The command, as for `run`
        #[arg(required = true, trailing_var_arg = true, value_name = "CMD")]
        command: Vec<OsString>,
    },
    /// Record a shop's bug, fix it, and show the proof
    Demo {
        /// The Chromium or Chrome executable
        #[arg(long, value_name = "PATH")]
        browser: Option<PathBuf>,
        /// Show the browser's window
        #[arg(long)]
        headed: bool,
    },
    /// Say which test the steps belong to, in a runner other than Playwright Test or pytest
    Test {
        #[command(subcommand)]
        announcement: Announcement,
        /// The process that runs the test and starts its browser [default: the one that calls this]
        #[arg(long, global = true, value_name = "PID")]
        worker: Option<i32>,
    },
    // The fake Chrome script that clients launch, `session/stand-in.sh`, calls this.
    #[command(hide = true)]
    StandIn {
        path: PathBuf,
        called_as: PathBuf,
        arguments: Vec<String>,
    },
    /// Adds a warning from one of the preloads to the run that this is called in
    #[command(hide = true)]
    NoteWarning { warning: String },
    /// Finishes the redaction of a killed run, with the secrets that it reads from stdin
    #[command(hide = true, name = session::REDACT_COMMAND)]
    RedactKilled { dir: PathBuf },
    /// Keeps the network namespace of --isolate alive
    #[cfg(target_os = "linux")]
    #[command(hide = true, name = crate::guard::namespace::KEEPER_COMMAND)]
    KeepNamespace {
        outer: PathBuf,
        hosts: String,
        addresses: Vec<std::net::IpAddr>,
    },
    /// Serves the demo's shop, and prints its address
    #[command(hide = true)]
    DemoShop {
        #[arg(long)]
        fixed: bool,
    },
    /// Drives the demo's shop, as an agent would
    #[command(hide = true)]
    DemoAgent { url: String, pricing: Option<PathBuf> },
}

impl Command {
    pub(super) fn execute(self, global: &Global) -> Result<ExitCode> {
        match self {
            Self::Run {
                options,
                confirm,
                command,
            } => {
                return Ok(run(&options, confirm, &command, global).unwrap_or_else(not_recorded));
            }
            Self::Calibrate {
                options,
                times,
                command,
            } => {
                return Ok(calibrate::execute(&options, times, &command, global).unwrap_or_else(not_recorded));
            }
            Self::Demo { browser, headed } => {
                let options = Options {
                    browser,
                    headed,
                    ..Options::default()
                };
                block_on(demo::run_demo(options, &global.runs_dir, global.json))?;
            }
            Self::Test { announcement, worker } => announce(announcement, worker)?,
            Self::StandIn {
                path,
                called_as,
                arguments,
            } => stand_in::act(&path, called_as, arguments)?,
            Self::NoteWarning { warning } => note_warning(warning)?,
            Self::RedactKilled { dir } => {
                let run = Run::open(&dir)?;
                let lessons = std::io::stdin().as_fd().try_clone_to_owned()?;
                redact::redact_with_lessons(&run, lessons.into())?;
            }
            #[cfg(target_os = "linux")]
            Self::KeepNamespace {
                outer,
                hosts,
                addresses,
            } => crate::guard::namespace::keep_alive(&outer, &hosts, &addresses)?,
            Self::DemoShop { fixed } => block_on(demo::serve(fixed))?,
            Self::DemoAgent { url, pricing } => block_on(demo::shop_as_agent(&url, pricing.as_deref()))?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn not_recorded(error: anyhow::Error) -> ExitCode {
    fail(&error, command::exit_status(&error))
}

fn run(options: &Options, confirms: bool, command_line: &[OsString], global: &Global) -> Result<ExitCode> {
    let mut settings = Settings::load(options)?;
    settings.confirms = confirms;
    let (_, status) = block_on(command::record_as_typed(
        settings,
        &global.runs_dir,
        command_line,
        CHECKER,
    ))?;
    Ok(status.into())
}

/// Reports a test event to the enclosing run. Outside a run it does nothing, so a runner's hooks can always call it.
fn announce(mut announcement: Announcement, worker: Option<i32>) -> Result<()> {
    let Some(stand_in) = enclosing_stand_in() else {
        return Ok(());
    };
    if let Announcement::Begin { file: Some(file), .. } = &mut announcement {
        *file = std::path::absolute(&file)?;
    }
    let worker = worker.unwrap_or(std::os::unix::process::parent_id().cast_signed());
    command_socket::ask(&stand_in, &Request::Test(worker, announcement))?;
    Ok(())
}

fn note_warning(warning: String) -> Result<()> {
    let stand_in = enclosing_stand_in().context("this works only inside a run")?;
    command_socket::ask(&stand_in, &Request::Warn(warning))?;
    Ok(())
}
