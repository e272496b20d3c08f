//! `mcp` and `inspect`.

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use tokio::sync::Mutex;

use super::global::{Global, block_on};
use crate::config::{FOR_THE_COMMAND, Options, Settings};
use crate::diagnose::{self, Diagnosis};
use crate::driver::{Driver, attach};
use crate::mcp;
use crate::redact::{Names, Redactor};
use crate::session::{Ending, Signals};
use crate::terminal::{BOLD, print_json, print_text, printable, say};

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Serve an agent a guarded, recorded browser and layout diagnostics, over MCP on stdio
    #[command(mut_args = hide_if_for_commands)]
    Mcp {
        #[command(flatten)]
        options: Box<Options>,
    },
    /// Say what looks wrong on a page, or why one element does
    ///
    /// An element's layout, rules, stacking, accessibility, flex and grid, and other widths are checked. Exits with 1 if
    /// it finds a problem.
    #[command(mut_arg("proxy_env", |flag| flag.hide(true)))]
    Inspect {
        /// With --attach, a part of the tab's address or title [default: the tab that shows]
        #[arg(required_unless_present = "attach")]
        url: Option<String>,
        /// CSS, text=… or XPath [default: the whole page]
        selector: Option<String>,
        /// Read a tab that is open in your own Chrome, which has debugging on at this port [default: 9222]
        #[arg(long, value_name = "PORT", num_args = 0..=1, default_missing_value = "")]
        attach: Option<String>,
        #[command(flatten)]
        options: Box<Options>,
    },
}

impl Command {
    pub(super) fn execute(self, global: &Global) -> Result<ExitCode> {
        let (Self::Mcp { options } | Self::Inspect { options, .. }) = &self;
        let settings = Settings::load(options)?;
        let redactor = Redactor::new(Names::new(&settings.redact_names, &settings.redact_except), 0);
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
            Self::Inspect { url, selector, attach: Some(endpoint), .. } => {
                // An element may be named with no tab before it.
                let is_selector = |word: &&str| {
                    selector.is_none() && ["#", ".", "[", "//", "text="].iter().any(|it| word.starts_with(it))
                };
                let (url, selector) = (url.as_deref(), selector.as_deref());
                let (tab, selector) = url.filter(is_selector).map_or((url, selector), |element| (None, Some(element)));
                let inspection = async {
                    let page = attach(endpoint, tab.unwrap_or_default(), redactor).await?;
                    let heading = printable(&page.redactor().text(&page.state().await?.heading()));
                    say(format_args!("reading {heading} in your own browser, which is neither guarded nor recorded"));
                    diagnose::inspect(&page, selector).await
                };
                print(&block_on(inspection)?, global)
            }
            Self::Inspect { url, selector, .. } => {
                let (url, selector) = (url.as_deref().unwrap_or_default(), selector.as_deref());
                let driver = driver(&Vec::from_iter(["inspect", url].into_iter().chain(selector)));
                let inspection = async { diagnose::inspect(&driver.lock().await.visit(url).await?, selector).await };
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
