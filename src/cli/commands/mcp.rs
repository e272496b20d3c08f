//! `mcp` and `inspect`, the commands in which we drive the browser ourselves.

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use tokio::sync::Mutex;

use super::global::{Global, block_on};
use crate::agent::diagnose::{self, Diagnosis};
use crate::agent::driver::{Driver, attach};
use crate::cli::mcp;
use crate::config::{FOR_THE_COMMAND, Options, Settings};
use crate::session::{Ending, Signals};
use crate::store::redact::{Names, Redactor};
use crate::system::terminal::{BOLD, print_json, print_text, printable, say};

/// An argument of `inspect --attach` that starts with one of these is a selector, and not a tab.
const SELECTOR_PREFIXES: [&str; 5] = ["#", ".", "[", "//", "text="];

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

/// The result of work that a signal may interrupt.
enum Outcome<T> {
    Finished(T),
    Interrupted { exit_status: u8 },
}

impl Command {
    pub(super) fn execute(self, global: &Global) -> Result<ExitCode> {
        match self {
            Self::Mcp { options } => serve_mcp(*options, global),
            Self::Inspect {
                url,
                selector,
                attach,
                options,
            } => {
                let settings = Settings::load(&options)?;
                let url = url.as_deref().unwrap_or_default();
                match attach {
                    Some(endpoint) => inspect_open_tab(&endpoint, url, selector.as_deref(), &settings, global),
                    None => inspect_in_new_run(url, selector.as_deref(), settings, global),
                }
            }
        }
    }
}

fn serve_mcp(options: Options, global: &Global) -> Result<ExitCode> {
    let mut settings = Settings::load(&options)?;
    settings.coverage = true;
    let command = vec!["webwitness".into(), "mcp".into()];
    let driver = Arc::new(Mutex::new(Driver::new(settings, global.runs_dir.clone(), command)));
    match block_on(run_and_seal(&driver, mcp::serve(driver.clone(), options)))? {
        Outcome::Finished(()) => Ok(ExitCode::SUCCESS),
        Outcome::Interrupted { exit_status } => Ok(exit_status.into()),
    }
}

/// Inspects a tab of the user's own browser. An empty `tab` means the visible tab.
fn inspect_open_tab(
    endpoint: &str,
    tab: &str,
    selector: Option<&str>,
    settings: &Settings,
    global: &Global,
) -> Result<ExitCode> {
    // In `inspect --attach 9222 '#cart'`, clap parses the selector as the tab argument.
    let is_selector_alone = selector.is_none() && SELECTOR_PREFIXES.iter().any(|prefix| tab.starts_with(prefix));
    let (tab, selector) = if is_selector_alone {
        ("", Some(tab))
    } else {
        (tab, selector)
    };

    let redactor = Redactor::new(Names::new(&settings.redact_names, &settings.redact_except), 0);
    redactor.learn_environment(&settings.redact_env);
    let diagnoses = block_on(async {
        let page = attach(endpoint, tab, redactor).await?;
        let heading = page.state().await?.heading();
        let heading = printable(&page.redactor().text(&heading));
        say(format_args!(
            "reading {heading} in your own browser, which is neither guarded nor recorded"
        ));
        diagnose::inspect(&page, selector).await
    })?;
    print_diagnoses(&diagnoses, global)
}

/// Opens a page in a guarded and recorded browser, and inspects it.
fn inspect_in_new_run(url: &str, selector: Option<&str>, settings: Settings, global: &Global) -> Result<ExitCode> {
    let mut command = vec!["webwitness".into(), "inspect".into(), url.into()];
    if let Some(selector) = selector {
        command.push(selector.into());
    }
    let driver = Mutex::new(Driver::new(settings, global.runs_dir.clone(), command));
    let inspection = async {
        let mut driver = driver.lock().await;
        let page = driver.visit(url).await?;
        diagnose::inspect(&page, selector).await
    };
    match block_on(run_and_seal(&driver, inspection))? {
        Outcome::Finished(diagnoses) => print_diagnoses(&diagnoses, global),
        Outcome::Interrupted { exit_status } => Ok(exit_status.into()),
    }
}

/// Runs `work` until it ends or a signal arrives, and finalises the driver's run in either case.
async fn run_and_seal<T>(driver: &Mutex<Driver>, work: impl Future<Output = Result<T>>) -> Result<Outcome<T>> {
    let mut signals = Signals::listen()?;
    let (outcome, ending) = tokio::select! {
        result = work => (result.map(Outcome::Finished), Ending::Exited(0)),
        (signal, name) = signals.next() => {
            // By shell convention, death by a signal is reported as 128 plus its number.
            let status = 128 + signal.as_raw() as u8;
            (Ok(Outcome::Interrupted { exit_status: status }), Ending::Interrupted { status, signal: name })
        }
    };
    driver.lock().await.end_run(ending).await?;
    outcome
}

/// Prints the diagnoses, and returns a failure if any of them found a problem.
fn print_diagnoses(diagnoses: &[Diagnosis], global: &Global) -> Result<ExitCode> {
    if global.json {
        print_json(&diagnoses)?;
    } else {
        let sections: Vec<_> = diagnoses.iter().map(format_section).collect();
        print_text(&sections.join("\n"))?;
    }
    let has_problems = diagnoses.iter().any(Diagnosis::has_problems);
    Ok(if has_problems {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    })
}

fn format_section(diagnosis: &Diagnosis) -> String {
    let text = diagnosis.to_text();
    let lines: String = text.lines().map(|line| format!("  {}\n", printable(line))).collect();
    format!("{BOLD}{}{BOLD:#}\n{lines}", diagnosis.tool)
}

/// Hides from the help the flags that concern a wrapped command, since `mcp` has none.
fn hide_if_for_commands(flag: clap::Arg) -> clap::Arg {
    let is_for_commands = flag.get_help_heading() == Some(FOR_THE_COMMAND);
    flag.hide(is_for_commands)
}
