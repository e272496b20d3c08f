//! `run` and `demo`, and the commands that are used inside a run.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::global::{Global, block_on, fail};
use crate::config::{Options, Settings};
use crate::demo;
use crate::record::Announcement;
use crate::session::stand_in_socket::{self, Reply, Request};
use crate::session::{self, command, stand_in};
use crate::terminal::print_json;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Guard and record a command that drives Chromium
    Run {
        #[command(flatten)]
        options: Box<Options>,
        /// The command, which keeps stdin, stdout and the terminal
        #[arg(required = true, trailing_var_arg = true, value_name = "CMD")]
        command: Vec<OsString>,
    },
    /// Record a shop with a bug and then without it, and show the difference
    Demo {
        /// The Chromium or Chrome executable
        #[arg(long, value_name = "PATH")]
        browser: Option<PathBuf>,
        /// Show the browser's window
        #[arg(long)]
        headed: bool,
    },
    /// Settle and capture the tab acted on last, as a step
    Mark {
        #[arg(required = true)]
        label: Vec<String>,
    },
    /// Say which test the steps belong to, in a runner other than Playwright Test or pytest
    Test {
        #[command(subcommand)]
        announcement: Announcement,
        /// The process that runs the test and starts its browser [default: the one that calls this]
        #[arg(long, global = true, value_name = "PID")]
        worker: Option<i32>,
    },
    #[command(hide = true)]
    StandIn { path: PathBuf, arguments: Vec<String> },
    /// Holds the network namespace of --isolate
    #[cfg(target_os = "linux")]
    #[command(hide = true, name = crate::namespace::HOLDER_COMMAND)]
    HoldNamespace { outer: PathBuf, hosts: String, addresses: Vec<std::net::IpAddr> },
    /// Serves the demo's shop, and prints its address
    #[command(hide = true)]
    DemoShop {
        #[arg(long)]
        fixed: bool,
    },
    /// Drives the demo's shop, as an agent would
    #[command(hide = true)]
    DemoAgent { url: String },
}

impl Command {
    pub(super) fn execute(self, global: &Global) -> Result<ExitCode> {
        match self {
            Self::Run { options, command } => {
                return Ok(
                    run(&options, &command, global).unwrap_or_else(|error| fail(&error, command::exit_status(&error)))
                );
            }
            Self::Demo { browser, headed } => {
                block_on(demo::tell(Options { browser, headed, ..Options::default() }, &global.runs_dir, global.json))?;
            }
            Self::Mark { label } => mark(label.join(" "), global)?,
            Self::Test { announcement, worker } => announce(announcement, worker)?,
            Self::StandIn { path, arguments } => stand_in::act(&path, arguments)?,
            #[cfg(target_os = "linux")]
            Self::HoldNamespace { outer, hosts, addresses } => crate::namespace::hold(&outer, &hosts, &addresses)?,
            Self::DemoShop { fixed } => block_on(demo::serve(fixed))?,
            Self::DemoAgent { url } => block_on(demo::shop_as_agent(&url))?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn run(options: &Options, words: &[OsString], global: &Global) -> Result<ExitCode> {
    let settings = Settings::load(options)?;
    words.first().map(|program| session::check(program)).transpose()?;
    let shown = words.iter().map(|word| word.to_string_lossy().into()).collect();
    let (_, status) = block_on(command::record(settings, &global.runs_dir, words, shown))?;
    Ok(status.into())
}

fn mark(label: String, global: &Global) -> Result<()> {
    let stand_in = std::env::var_os("WEBWITNESS_BROWSER")
        .context("`mark` works only inside a run; call it from the command that `webwitness run --` wraps")?;
    match stand_in_socket::ask(Path::new(&stand_in), &Request::Mark(label))? {
        (Reply::Marked(step), _) if global.json => print_json(&step),
        _ => Ok(()),
    }
}

/// Outside a run it does nothing, so that a runner's hooks can stay in place.
fn announce(mut announcement: Announcement, worker: Option<i32>) -> Result<()> {
    let Some(stand_in) = std::env::var_os("WEBWITNESS_BROWSER") else { return Ok(()) };
    if let Announcement::Begin { file: Some(file), .. } = &mut announcement {
        *file = std::path::absolute(&file)?;
    }
    let worker = worker.unwrap_or(std::os::unix::process::parent_id().cast_signed());
    stand_in_socket::ask(Path::new(&stand_in), &Request::Test(worker, announcement)).map(drop)
}
