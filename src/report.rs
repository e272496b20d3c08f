//! A run for a reviewer: as one HTML file, or in another tool's format.

mod assets;
mod check;
mod har;
mod junit;
mod markdown;
mod markdown_text;
mod model;
mod overview;
mod page;

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};

use crate::archive::write_whole;
use crate::diff::Comparison;
use crate::run::Run;
pub(crate) use assets::Assets;
pub(crate) use har::write_har;
pub(crate) use junit::write_junit;
pub(crate) use markdown::write_markdown;
use model::DiffModel;
pub(crate) use model::Model;
pub(crate) use page::{View, render};

/// Writes a run as one HTML file.
pub(crate) fn write_run(run: &Run, path: &Path) -> Result<()> {
    let mut assets = Assets::default();
    let model = Model::of(&Arc::new(run.clone()), &mut assets)?;
    let title = format!("{}: {}", model.overview.headline, model.manifest.id);
    write_page(path, &render(View::Run, &title, &model)?, &assets)
}

/// Writes a comparison as one HTML file. `olds` are the runs of its first side.
pub(crate) fn write_diff(olds: &[Run], b: &Run, mut comparison: Comparison, path: &Path) -> Result<()> {
    comparison.put_noticeable_first();
    let mut assets = Assets::default();
    let model = DiffModel::of(olds, b, &comparison, &mut assets)?;
    let title = format!("{} → {}: {}", comparison.a.id, comparison.b.id, comparison.headline());
    write_page(path, &render(View::Diff, &title, &model)?, &assets)
}

/// Beside the run: inside it, the report would break the seal.
pub(crate) fn default_path(runs_dir: &Path, run: &Run) -> Result<PathBuf> {
    Ok(runs_dir.join(format!("{}.html", run.file_name()?)))
}

/// Adds the run's Markdown to the job's summary, under GitHub Actions.
pub(crate) fn append_step_summary(run: &Run) -> Result<()> {
    let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) else { return Ok(()) };
    // What is there may end in mid-line, and one write keeps runs that end together apart.
    let mut markdown = b"\n".to_vec();
    write_markdown(run, &mut markdown)?;
    let appended = File::options().append(true).create(true).open(&path).and_then(|mut file| file.write_all(&markdown));
    appended.with_context(|| format!("cannot add to GITHUB_STEP_SUMMARY ({})", path.display()))
}

fn write_page(path: &Path, page: &str, assets: &Assets) -> Result<()> {
    write_whole(path, |out| {
        out.write_all(page.as_bytes())?;
        assets.write(out)
    })
}
