//! `mcp` and `inspect`.

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use tokio::sync::Mutex;

use super::global::{Global, block_on};
use crate::config::{FOR_THE_COMMAND, Options, Settings};
use crate::diagnose::{self, Diagnosis};
use crate::driver::Driver;
use crate::mcp;
use crate::session::{Ending, Signals};
use crate::terminal::{BOLD, print_json, print_text, printable};

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Serve an agent a guarded, recorded browser and layout diagnostics, over MCP on stdio
    #[command(mut_args = hide_if_for_commands)]
    Mcp {
        #[command(flatten)]
        options: Box<Options>,
    },
    /// Say why an element looks wrong: layout, rules, stacking, accessibility, flex and grid, and other widths
    ///
    /// Exits with 1 if it finds a problem.
    #[command(mut_arg("proxy_env", |flag| flag.hide(true)))]
    Inspect {
        url: String,
        /// CSS, text=… or XPath
        selector: String,
        #[command(flatten)]
        options: Box<Options>,
    },
}

impl Command {
    pub(super) fn execute(self, global: &Global) -> Result<ExitCode> {
        let (Self::Mcp { options } | Self::Inspect { options, .. }) = &self;
        let settings = Settings::load(options)?;
        let driver = |words: &[&str]| {
            let command = ["webwitness"].iter().chain(words).map(|word| (*word).into()).collect();
            Arc::new(Mutex::new(Driver::new(settings, global.runs_dir.clone(), command)))
        };
        match &self {
            Self::Mcp { .. } => {
                let driver = driver(&["mcp"]);
                let served = block_on(sealing(&driver, mcp::serve(driver.clone())))?;
                Ok(served.map_or_else(ExitCode::from, |()| ExitCode::SUCCESS))
            }
            Self::Inspect { url, selector, .. } => {
                let driver = driver(&["inspect", url, selector]);
                let inspection = async { diagnose::inspect(&mut *driver.lock().await, url, selector).await };
                block_on(sealing(&driver, inspection))?
                    .map_or_else(|status| Ok(status.into()), |found| print(&found, global))
            }
        }
    }
}

/// Seals the run however `work` ends. The inner error is the exit status after a signal.
async fn sealing<T>(driver: &Mutex<Driver>, work: impl Future<Output = Result<T>>) -> Result<Result<T, u8>> {
    let mut signals = Signals::listen()?;
    let (result, ending) = tokio::select! {
        result = work => (result.map(Ok), Ending::Exited(0)),
        (signal, name) = signals.next() => {
            let status = 128 + signal.as_raw() as u8;
            (Ok(Err(status)), Ending::Interrupted { status, signal: name })
        }
    };
    driver.lock().await.end_run(ending).await?;
    result
}

fn print(diagnoses: &[Diagnosis], global: &Global) -> Result<ExitCode> {
    if global.json {
        print_json(&diagnoses)?;
    } else {
        let section = |diagnosis: &Diagnosis| {
            let lines: String = diagnosis.to_text().lines().map(|line| format!("  {}\n", printable(line))).collect();
            format!("{BOLD}{}{BOLD:#}\n{lines}", diagnosis.tool)
        };
        print_text(&diagnoses.iter().map(section).collect::<Vec<_>>().join("\n"))?;
    }
    Ok(u8::from(diagnoses.iter().any(Diagnosis::has_problems)).into())
}

fn hide_if_for_commands(flag: clap::Arg) -> clap::Arg {
    let is_for_commands = flag.get_help_heading() == Some(FOR_THE_COMMAND);
    flag.hide(is_for_commands)
}
