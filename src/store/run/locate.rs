//! Names runs and their files, and finds runs in a runs folder.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::reader::Run;
use crate::model::run::{CHECKSUMS, MANIFEST};
use crate::system::terminal::counted;

const MAX_SLUG_CHARS: usize = 48;

/// Returns the runs in `runs_dir`, oldest first, and an error for each that cannot be opened.
pub(crate) fn all_runs(runs_dir: &Path) -> Result<(Vec<Run>, Vec<anyhow::Error>)> {
    let mut runs = Vec::new();
    let mut unreadable = Vec::new();
    for dir in run_dirs(runs_dir)? {
        match Run::open(&dir) {
            Ok(run) => runs.push(run),
            Err(error) => unreadable.push(error),
        }
    }
    runs.sort_by(|a, b| (&a.manifest.started, &a.dir).cmp(&(&b.manifest.started, &b.dir)));
    Ok((runs, unreadable))
}

/// Creates the runs folder if it is missing, and adds a `.gitignore` to it, since a run may contain personal data.
pub(crate) fn create_runs_dir(runs_dir: &Path) -> std::io::Result<()> {
    std::fs::create_dir_all(runs_dir)?;
    // A folder that also contains the user's files, as with `--runs-dir .`, must not be ignored.
    let is_ours = |path: PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name == ".gitkeep" || name == ".DS_Store" || name.starts_with(".webwitness-") || is_run_or_its_report(&path)
    };
    let ignore_file = runs_dir.join(".gitignore");
    if !ignore_file.exists() && runs_dir.read_dir()?.flatten().all(|entry| is_ours(entry.path())) {
        std::fs::write(
            ignore_file,
            "# Runs may hold personal data, so webwitness keeps them out of git.\n*\n",
        )?;
    }
    Ok(())
}

/// Opens a run by id, path, unique prefix, `--name`, `latest` or `previous`.
pub(crate) fn locate(runs_dir: &Path, name: &str) -> Result<Run> {
    Run::open(&locate_dir(runs_dir, name)?)
}

/// Like [`locate`], but returns only the run's folder, so it works even if `run.json` is damaged.
pub(crate) fn locate_dir(runs_dir: &Path, name: &str) -> Result<PathBuf> {
    ensure!(
        !name.is_empty(),
        "the run's name is empty; give an id, a path or `latest`"
    );
    if let Some(back) = places_from_last(name) {
        let (runs, _) = all_runs(runs_dir)?;
        let count = counted(runs.len(), "run");
        return runs.into_iter().nth_back(back).map(|run| run.dir).with_context(|| {
            format!(
                "there is no {name} run: {} holds {count}; record one with `webwitness run`, or pass --runs-dir",
                runs_dir.display()
            )
        });
    }
    let is_run = |dir: &PathBuf| dir.join(MANIFEST).exists() || dir.join(CHECKSUMS).exists();
    if let Some(dir) = [runs_dir.join(name), name.into()].into_iter().find(is_run) {
        return Ok(dir);
    }
    let dirs = run_dirs(runs_dir)?;
    let id = |dir: &PathBuf| dir.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let matches: Vec<_> = dirs.iter().filter(|dir| id(dir).starts_with(name)).cloned().collect();
    // The id of a run with a `--name` is `TIMESTAMP-NAME`, where the timestamp ends in `Z`. So the greatest such id is
    // the newest.
    let suffix = format!("Z-{}", slug(name));
    if matches.is_empty()
        && let Some(newest) = dirs.iter().filter(|dir| id(dir).ends_with(&suffix)).max()
    {
        return Ok(newest.clone());
    }
    match matches.as_slice() {
        [only] => Ok(only.clone()),
        [] => bail!(
            "no run matches {name:?} in {}; `webwitness list` shows the runs, and --runs-dir looks elsewhere",
            runs_dir.display()
        ),
        many => bail!(
            "{name:?} matches {} runs; give more of the id (`webwitness list` shows them)",
            many.len()
        ),
    }
}

/// Returns 0 for `latest`, 1 for `previous`, and `None` for any other name.
pub(crate) fn places_from_last(name: &str) -> Option<usize> {
    ["latest", "previous"].iter().position(|word| *word == name)
}

/// Turns `text` into a short piece of a file name, with dashes between its words.
pub(crate) fn slug(text: &str) -> String {
    let words = text.split(|character: char| !(character.is_alphanumeric() || character == '_'));
    let joined = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    let start: String = joined.chars().take(MAX_SLUG_CHARS).collect();
    start.trim_end_matches('-').to_owned()
}

fn is_run_or_its_report(path: &Path) -> bool {
    let text = path.to_string_lossy();
    let run = text
        .strip_suffix(".diff.html")
        .or(text.strip_suffix(".html"))
        .unwrap_or(&text);
    Path::new(run).join(MANIFEST).exists()
}

fn run_dirs(runs_dir: &Path) -> Result<Vec<PathBuf>> {
    match runs_dir.read_dir() {
        Ok(entries) => Ok(entries
            .flatten()
            .map(|entry| entry.path())
            .filter(|dir| dir.join(MANIFEST).exists())
            .collect()),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        Err(error) => Err(error).with_context(|| format!("cannot list the runs folder {}", runs_dir.display())),
    }
}
