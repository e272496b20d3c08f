//! Removes old runs. It touches only runs that are readable, have ended, and are directly inside the runs folder.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Context, Result};
use bytesize::ByteSize;
use serde::Serialize;

use super::progress::progress;
use crate::model::run::Status;
use crate::store::run::{Run, all_runs, files_in};
use crate::system::clock;
use crate::system::terminal::{printable, say};

/// A run goes if it is past any of these.
#[derive(clap::Args)]
#[group(required = true, multiple = true)]
pub(crate) struct Limits {
    /// Remove runs that started longer ago than this, such as 30d or 12h
    #[arg(long, value_name = "AGE", value_parser = humantime::parse_duration)]
    older_than: Option<Duration>,
    /// Remove all but the newest COUNT runs
    #[arg(long, value_name = "COUNT")]
    keep: Option<usize>,
    /// Remove the oldest runs until the rest fit in this, such as 2GB
    #[arg(long, value_name = "SIZE")]
    max_size: Option<ByteSize>,
}

/// The outcome of pruning.
#[derive(Default, Serialize)]
pub(crate) struct Pruning {
    pub(crate) dry_run: bool,
    pub(crate) removed: Vec<Candidate>,
    /// The runs that exceed a limit but are kept, because they are still being recorded, did not pass, or are a
    /// baseline that other runs are compared with.
    pub(crate) spared: Vec<Candidate>,
}

/// A run that exceeds a limit.
#[derive(Serialize)]
pub(crate) struct Candidate {
    pub(crate) id: String,
    pub(crate) status: Status,
    pub(crate) bytes: u64,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_baseline: bool,
}

/// Removes the runs that exceed `limits`, oldest first. `baselines` returns the git commits whose runs must be kept.
pub(crate) fn prune(
    runs_dir: &Path,
    limits: &Limits,
    baselines: impl FnOnce(&[Run]) -> BTreeSet<String>,
    include_failed: bool,
    dry_run: bool,
) -> Result<Pruning> {
    let (mut runs, unreadable) = all_runs(runs_dir)?;
    for error in unreadable {
        say(format_args!("left alone: {}", printable(&format!("{error:#}"))));
    }
    // A symlink to a run in another folder is left alone.
    let canonical_runs_dir = runs_dir.canonicalize().ok();
    runs.retain(|run| run.dir.parent() == canonical_runs_dir.as_deref());

    let baselines = baselines(&runs);
    // Each run advances the bar twice: once when it is measured, and once when it is checked against the limits.
    let bar = progress("pruning", 2 * runs.len() as u64);
    let sizes: Vec<u64> = bar.wrap_iter(runs.iter()).map(size_of).collect::<Result<_>>()?;
    let mut total: u64 = sizes.iter().sum();
    let mut pruning = Pruning {
        dry_run,
        ..Pruning::default()
    };
    for (index, (run, bytes)) in bar.wrap_iter(runs.iter().zip(sizes).enumerate()) {
        if !limits.are_exceeded_by(run, runs.len() - index, total) {
            continue;
        }
        let id = run.dir.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let status = run.manifest.status;
        let reports = ["html", "diff.html"].map(|extension| run.dir.with_file_name(format!("{id}.{extension}")));
        let is_baseline = run.commit_shown().is_some_and(|commit| baselines.contains(commit));
        let candidate = Candidate {
            id,
            status,
            bytes,
            is_baseline,
        };
        if run.is_live() || is_baseline || !(status == Status::Passed || include_failed) {
            pruning.spared.push(candidate);
            continue;
        }
        if !dry_run {
            fs::remove_dir_all(&run.dir).with_context(|| format!("cannot remove {}", run.dir.display()))?;
            for report in &reports {
                let _ = fs::remove_file(report);
            }
        }
        total -= bytes;
        pruning.removed.push(candidate);
    }
    Ok(pruning)
}

impl Limits {
    /// `rank` is 1 for the newest run, and `total` is the size of the runs that are left.
    fn are_exceeded_by(&self, run: &Run, rank: usize, total: u64) -> bool {
        let now = UNIX_EPOCH + Duration::from_millis(clock::now_ms());
        let age = humantime::parse_rfc3339(&run.manifest.started)
            .ok()
            .and_then(|started| now.duration_since(started).ok());
        self.older_than.zip(age).is_some_and(|(limit, age)| age > limit)
            || self.keep.is_some_and(|keep| rank > keep)
            || self.max_size.is_some_and(|limit| total > limit.as_u64())
    }
}

fn size_of(run: &Run) -> Result<u64> {
    let files = files_in(&run.dir).with_context(|| format!("cannot list {}", run.dir.display()))?;
    Ok(files
        .iter()
        .filter_map(|file| run.dir.join(file).symlink_metadata().ok())
        .map(|file| file.len())
        .sum())
}
