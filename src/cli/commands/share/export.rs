//! `export`: writes a run in another tool's format.

use std::io::{BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::json;

use super::named::Named;
use super::print::announce;
use crate::agent::film;
use crate::agent::rerun::{self, Secrets};
use crate::cli::commands::global::{Global, TestChoice, block_on, fit_to_share};
use crate::cli::commands::rerun::Elsewhere;
use crate::config::{Options, Settings};
use crate::present;
use crate::store::archive;
use crate::store::run::Run;
use crate::system::terminal::print_json;

#[derive(clap::Args)]
pub(in crate::cli::commands) struct Export {
    format: Format,
    #[command(flatten)]
    run: Named,
    /// Write to this file instead of stdout [default for a video: ID.webm]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The Chromium or Chrome executable that encodes a video
    #[arg(long, value_name = "PATH")]
    browser: Option<PathBuf>,
    #[command(flatten)]
    elsewhere: Elsewhere,
    #[command(flatten)]
    choice: TestChoice,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// HAR 1.2, with bodies
    Har,
    /// A test case for the run, and one for each test or else each step
    Junit,
    /// A summary for a pull request, also added to GITHUB_STEP_SUMMARY if that is set
    Markdown,
    /// Its steps as a file for Playwright Test
    Playwright,
    /// Its steps as a captioned WebM film
    Video,
}

impl Export {
    pub(super) fn execute(self, global: &Global) -> Result<()> {
        let Self {
            format,
            run,
            output,
            browser,
            elsewhere,
            choice,
        } = self;
        let whole = fit_to_share(elsewhere.open(global, &run.name)?)?;
        let run = whole.clone().narrowed(&choice.patterns)?;
        match format {
            Format::Har => write_to(output, |out| present::write_har(&run, out)),
            Format::Junit => write_to(output, |out| present::write_junit(&run, out)),
            Format::Markdown => write_to(output, |out| {
                present::write_markdown(&run, out)?;
                present::append_step_summary(&run)
            }),
            Format::Playwright => write_to(output, |out| {
                let secrets = Secrets::by_variable(&elsewhere.secrets);
                let mut settings = Settings::load(&Options::default())?;
                settings.inherit_restrictions(&whole.manifest, whole.moves().as_deref())?;
                rerun::write_playwright(&whole, &choice.patterns, &secrets, &settings, out)
            }),
            Format::Video => write_video(global, &run, browser, output),
        }
    }
}

/// Writes to a file, or to stdout if there is none.
fn write_to(file: Option<PathBuf>, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    if let Some(path) = file {
        return archive::write_whole(&path, write);
    }
    let mut out = BufWriter::new(std::io::stdout().lock());
    write(&mut out)?;
    Ok(out.flush()?)
}

fn write_video(global: &Global, run: &Run, browser: Option<PathBuf>, output: Option<PathBuf>) -> Result<()> {
    let path = match output {
        Some(path) => path,
        None => format!("{}.webm", run.file_name()?).into(),
    };
    ensure!(
        path.extension()
            .is_none_or(|extension| extension.eq_ignore_ascii_case("webm")),
        "a film is written as WebM, so end the name {} in .webm",
        path.display()
    );
    let settings = Settings::load(&Options {
        browser,
        ..Options::default()
    })?;
    block_on(film::write(run, &settings, &path))?;
    if global.json {
        print_json(&json!({ "id": run.manifest.id, "path": path }))
    } else {
        announce("wrote", &path)
    }
}
