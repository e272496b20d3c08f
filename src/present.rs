//! Formats runs and comparisons for people: as terminal text, as a self-contained HTML report, and as Markdown, JUnit
//! XML, HAR or JSON.
//!
//! A run is the record of one browser session. A comparison is the diff between an earlier run, `a`, and a later one,
//! `b`.

mod assets;
mod budget;
pub(crate) mod calibration;
mod cards;
pub(crate) mod check;
mod check_markdown;
pub(crate) mod closing;
mod diff_json;
mod diff_model;
mod diff_text;
mod har;
mod junit;
pub(crate) mod list;
mod markdown;
mod markdown_text;
mod model;
mod overview;
mod page;
mod proof;
mod proof_model;
mod run_words;
pub(crate) mod show;
mod spans;
mod worded;
mod wording;

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};

use crate::compare::{Comparison, Proof};
use crate::store::archive::write_whole;
use crate::store::run::Run;
pub(crate) use assets::Assets;
pub(crate) use diff_json::DiffJson;
use diff_model::DiffModel;
#[cfg(test)]
pub(crate) use diff_text::plain_changes_text;
pub(crate) use diff_text::{diff_text, diff_text_with_ids, plain_diff_text};
pub(crate) use har::write_har;
pub(crate) use junit::write_junit;
pub(crate) use markdown::write_markdown;
pub(crate) use model::Model;
pub(crate) use page::{View, render};
pub(crate) use proof::{proof_in_brief, write_proof};
use proof_model::ProofModel;
pub(crate) use worded::{WordedDifference, WordedSummary};
pub(crate) use wording::caveats::gap as gap_text;

/// Writes a run as one HTML file. If it is a rerun, `first` has the run that it took again and their comparison.
pub(crate) fn write_run(run: &Run, first: Option<(&Run, &Comparison)>, path: &Path) -> Result<()> {
    let mut assets = Assets::default();
    let run = Arc::new(run.clone());
    let mut proof = None;
    if let Some((first, comparison)) = first {
        let runs = [&Arc::new(first.clone()), &run];
        proof = Some(ProofModel::of(
            &Proof::of([first, &run], comparison)?,
            runs,
            comparison,
            &mut assets,
        )?);
    }
    let mut model = Model::of(&run, &mut assets)?;
    model.proof = proof;
    let title = format!("{}: {}", model.overview.headline, model.manifest.id);
    write_page(path, &render(View::Run, &title, &model)?, &assets)
}

/// Writes a comparison as one HTML file. `a_runs` are the runs on the earlier side: a baseline may have several.
/// `accept` is the command that accepts its changes, if they can be.
pub(crate) fn write_diff(
    a_runs: &[Run],
    b: &Run,
    mut comparison: Comparison,
    accept: Option<String>,
    path: &Path,
) -> Result<()> {
    comparison.put_noticeable_first();
    let mut assets = Assets::default();
    let model = DiffModel::of(a_runs, b, &comparison, accept, &mut assets)?;
    let headline = wording::headline::of(&comparison);
    let title = format!("{} → {}: {headline}", comparison.a.id, comparison.b.id);
    write_page(path, &render(View::Diff, &title, &model)?, &assets)
}

/// The default path of a run's report. It is next to the run's folder, because an extra file inside a sealed run would
/// make `webwitness verify` fail.
pub(crate) fn default_path(runs_dir: &Path, run: &Run) -> Result<PathBuf> {
    Ok(runs_dir.join(format!("{}.html", run.file_name()?)))
}

/// Appends the run's Markdown to the GitHub Actions job summary. Does nothing outside GitHub Actions.
pub(crate) fn append_step_summary(run: &Run) -> Result<()> {
    let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) else {
        return Ok(());
    };
    // The existing file may lack a final newline. One write adds all the text, so that the summaries of two runs that
    // end together are not interleaved.
    let mut markdown = b"\n".to_vec();
    write_markdown(run, &mut markdown)?;
    let appended = File::options()
        .append(true)
        .create(true)
        .open(&path)
        .and_then(|mut file| file.write_all(&markdown));
    appended.with_context(|| format!("cannot add to GITHUB_STEP_SUMMARY ({})", path.display()))
}

fn write_page(path: &Path, page: &str, assets: &Assets) -> Result<()> {
    write_whole(path, |out| {
        out.write_all(page.as_bytes())?;
        assets.write(out)
    })
}
