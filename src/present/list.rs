//! The output of `webwitness list`: one line per run, built from its `run.json` alone.

use std::path::Path;

use serde_json::{Value, json};

use super::run_words::{shell_command, style_of};
use crate::model::run::Status;
use crate::store::run::Run;
use crate::system::terminal::{DIM, printable, shortened};

const MAX_COMMAND_CHARACTERS: usize = 48;

/// Formats the runs as a table with ANSI styles.
pub(crate) fn table(runs: &[Run]) -> String {
    let width = runs
        .iter()
        .map(|run| name(run).chars().count())
        .max()
        .unwrap_or_default();
    let mut table = format!(
        "{DIM}{:width$}  {:11}  {:16}  STEPS  REQUESTS  BLOCKED  ERRORS  COMMAND{DIM:#}\n",
        "RUN", "STATUS", "STARTED (UTC)"
    );
    for run in runs {
        table += &row(run, width);
    }
    table
}

pub(crate) fn json(runs: &[Run]) -> Value {
    let entry = |Run { manifest, dir, .. }: &Run| {
        json!({
            "id": manifest.id,
            "dir": dir.to_string_lossy(),
            "status": manifest.status,
            "started": manifest.started,
            "ended": manifest.ended,
            "exit_code": manifest.exit_code,
            "command": manifest.command,
            "git_commit": manifest.git_commit,
            "counts": manifest.counts,
        })
    };
    runs.iter().map(entry).collect()
}

pub(crate) fn no_runs_in(runs_dir: &Path) -> String {
    let folder = printable(&runs_dir.to_string_lossy());
    format!("no runs in {folder}; record one with `webwitness run -- CMD`, or pass --runs-dir")
}

/// Formats one run. `width` is the width of the name column.
fn row(run: &Run, width: usize) -> String {
    let manifest = &run.manifest;
    let style = style_of(manifest.status);
    // The counts are written only when a run finishes and is sealed.
    let is_sealed = !matches!(manifest.status, Status::Running | Status::Incomplete);
    let counts = manifest.counts;
    let [steps, requests, blocked, errors] = [counts.steps, counts.requests, counts.blocked, counts.console_errors]
        .map(|count| if is_sealed { count.to_string() } else { "-".into() });
    format!(
        "{:width$}  {style}{:11}{style:#}  {:16.16}  {steps:>5}  {requests:>8}  {blocked:>7}  {errors:>6}  {}\n",
        name(run),
        manifest.status.to_string(),
        printable(&manifest.started).replace('T', " "),
        printable(&shortened(&shell_command(&manifest.command), MAX_COMMAND_CHARACTERS)),
    )
}

/// The name to pass to other commands. This is the folder's name, which is the run's id unless it was renamed.
fn name(run: &Run) -> String {
    printable(&run.dir.file_name().unwrap_or_default().to_string_lossy())
}
