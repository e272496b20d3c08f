//! `export`.

use std::io::{BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::json;

use super::named::Named;
use super::print::announce;
use crate::cli::global::{Global, TestChoice, block_on};
use crate::cli::rerun::Elsewhere;
use crate::config::{Options, Settings};
use crate::rerun::{self, Secrets};
use crate::run::Run;
use crate::terminal::print_json;
use crate::{archive, film, report};

#[derive(clap::Args)]
pub(in crate::cli) struct Export {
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
        let Self { format, run, output, browser, elsewhere, choice } = self;
        let whole = elsewhere.open(global, &run.name)?;
        let run = whole.clone().narrowed(&choice.patterns)?;
        match format {
            Format::Har => write_to(output, |out| report::write_har(&run, out)),
            Format::Junit => write_to(output, |out| report::write_junit(&run, out)),
            Format::Markdown => write_to(output, |out| {
                report::write_markdown(&run, out).and_then(|()| report::append_step_summary(&run))
            }),
            Format::Playwright => write_to(output, |out| {
                let (secrets, settings) =
                    (Secrets::by_variable(&elsewhere.secrets), Settings::load(&Options::default())?);
                rerun::write_playwright(&whole, &choice.patterns, &secrets, &settings, out)
            }),
            Format::Video => write_video(global, &run, browser, output),
        }
    }
}

/// With no file, to stdout.
fn write_to(file: Option<PathBuf>, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    if let Some(path) = file {
        return archive::write_whole(&path, write);
    }
    let mut out = BufWriter::new(std::io::stdout().lock());
    write(&mut out)?;
    Ok(out.flush()?)
}

fn write_video(global: &Global, run: &Run, browser: Option<PathBuf>, output: Option<PathBuf>) -> Result<()> {
    let path = output.map_or_else(|| run.file_name().map(|id| format!("{id}.webm").into()), Ok)?;
    ensure!(
        path.extension().is_none_or(|extension| extension.eq_ignore_ascii_case("webm")),
        "a film is written as WebM, so end the name {} in .webm",
        path.display()
    );
    block_on(film::write(run, &Settings::load(&Options { browser, ..Options::default() })?, &path))?;
    if global.json { print_json(&json!({ "id": run.manifest.id, "path": path })) } else { announce("wrote", &path) }
}
