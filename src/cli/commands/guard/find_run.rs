//! Finds the live run that `watch`, `pending`, `approve` and `deny` are meant for.

use std::io::{IsTerminal, stdin};
use std::time::Duration;

use anyhow::{Result, bail};

use crate::cli::commands::global::Global;
use crate::model::run::Status;
use crate::store::run::{Run, all_runs, locate};
use crate::system::terminal::{printable, say};

const POLL_INTERVAL: Duration = Duration::from_millis(200);

/// Returns the named run, or else the one that is live. It fails if several are live and none is named.
pub(super) fn find_live_run(name: Option<&str>, global: &Global) -> Result<Option<Run>> {
    if let Some(name) = name {
        return locate(&global.runs_dir, name).map(Some);
    }
    let (mut runs, _unreadable) = all_runs(&global.runs_dir)?;
    runs.retain(|run| run.manifest.status == Status::Running && run.manifest.control.is_some());
    if runs.len() > 1 {
        let ids: Vec<_> = runs.iter().map(|run| run.manifest.id.as_str()).collect();
        bail!(
            "{} runs are live; add one of these as RUN: {}",
            runs.len(),
            ids.join(", ")
        );
    }
    Ok(runs.pop())
}

/// Like [`find_live_run`], but on a terminal it waits for a run to start, since a person may open `watch` first.
pub(super) async fn wait_for_live_run(name: Option<&str>, global: &Global) -> Result<Run> {
    let mut has_announced_wait = false;
    loop {
        if let Some(run) = find_live_run(name, global)? {
            return Ok(run);
        }
        if !stdin().is_terminal() {
            bail!(no_live_run_message(global));
        }
        if !has_announced_wait {
            let runs_dir = printable(&global.runs_dir.to_string_lossy());
            say(format_args!("waiting for a run to start in {runs_dir}"));
            has_announced_wait = true;
        }
        tokio::time::sleep(POLL_INTERVAL).await;
    }
}

pub(super) fn no_live_run_message(global: &Global) -> String {
    format!(
        "no run is live in {}; start one with `webwitness run`, or pass --runs-dir",
        global.runs_dir.display()
    )
}
