//! `list`: a line for each run, from its `run.json` alone.

use anyhow::Result;
use serde_json::json;

use crate::cli::global::Global;
use crate::run::{self, Manifest, Run, Status};
use crate::terminal::{DIM, GREEN, RED, YELLOW, print_json, print_text, printable, say, shortened};

pub(super) fn print(global: &Global) -> Result<()> {
    let (runs, unreadable) = run::all_runs(&global.runs_dir)?;
    for error in unreadable {
        say(format_args!("{YELLOW}warning:{YELLOW:#} {}", printable(&format!("{error:#}"))));
    }
    if global.json {
        return print_json(&runs.iter().map(entry).collect::<Vec<_>>());
    }
    if runs.is_empty() {
        let folder = printable(&global.runs_dir.to_string_lossy());
        say(format_args!("no runs in {folder}; record one with `webwitness run -- CMD`, or pass --runs-dir"));
        return Ok(());
    }
    let width = runs.iter().map(|run| name(run).chars().count()).max().unwrap_or_default();
    let mut table = format!(
        "{DIM}{:width$}  {:11}  {:16}  STEPS  REQUESTS  BLOCKED  ERRORS  COMMAND{DIM:#}\n",
        "RUN", "STATUS", "STARTED (UTC)"
    );
    for run in &runs {
        let Manifest { status, started, counts, command, .. } = &run.manifest;
        let style = style_of(*status);
        // Totals are written at sealing.
        let is_sealed = !matches!(status, Status::Running | Status::Incomplete);
        let [steps, requests, blocked, errors] = [counts.steps, counts.requests, counts.blocked, counts.console_errors]
            .map(|count| if is_sealed { count.to_string() } else { "-".into() });
        table += &format!(
            "{:width$}  {style}{:11}{style:#}  {:16.16}  {steps:>5}  {requests:>8}  {blocked:>7}  {errors:>6}  {}\n",
            name(run),
            status.to_string(),
            printable(started).replace('T', " "),
            printable(&shortened(&typed(command), 48)),
        );
    }
    print_text(&table)
}

fn entry(run: &Run) -> serde_json::Value {
    let Manifest { id, status, started, ended, exit_code, command, git_commit, counts, .. } = &run.manifest;
    json!({
        "id": id, "dir": run.dir.to_string_lossy(), "status": status, "started": started, "ended": ended,
        "exit_code": exit_code, "command": command, "git_commit": git_commit, "counts": counts,
    })
}

/// What to give as RUN: the folder's name, which is the id unless someone renamed it.
fn name(run: &Run) -> String {
    printable(&run.dir.file_name().unwrap_or_default().to_string_lossy())
}

pub(super) fn style_of(status: Status) -> anstyle::Style {
    match status {
        Status::Passed => GREEN,
        Status::Failed => RED,
        Status::Running | Status::Interrupted | Status::Incomplete => YELLOW,
    }
}

/// A command line as it would be typed.
pub(super) fn typed(command: &[String]) -> String {
    shlex::try_join(command.iter().map(String::as_str)).unwrap_or_else(|_| command.join(" "))
}
