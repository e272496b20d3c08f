//! Names runs and their files, and finds runs in a runs folder.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::format::{CHECKSUMS, MANIFEST};
use super::reader::Run;

/// The runs in `runs_dir`, oldest first, and an error for each that cannot be opened.
pub(crate) fn all_runs(runs_dir: &Path) -> Result<(Vec<Run>, Vec<anyhow::Error>)> {
    let (mut runs, mut unreadable) = (Vec::new(), Vec::new());
    for dir in run_dirs(runs_dir)? {
        match Run::open(&dir) {
            Ok(run) => runs.push(run),
            Err(error) => unreadable.push(error),
        }
    }
    runs.sort_by(|a, b| (&a.manifest.started, &a.dir).cmp(&(&b.manifest.started, &b.dir)));
    Ok((runs, unreadable))
}

/// Opens a run by id, path, unique prefix, `--name`, `latest` or `previous`.
pub(crate) fn locate(runs_dir: &Path, name: &str) -> Result<Run> {
    Run::open(&locate_dir(runs_dir, name)?)
}

/// The folder that `name` means, even if its `run.json` is damaged.
pub(crate) fn locate_dir(runs_dir: &Path, name: &str) -> Result<PathBuf> {
    ensure!(!name.is_empty(), "the run's name is empty; give an id, a path or `latest`");
    if let Some(back) = places_from_last(name) {
        let (runs, _) = all_runs(runs_dir)?;
        let count = crate::terminal::counted(runs.len(), "run");
        return runs.into_iter().nth_back(back).map(|run| run.dir).with_context(|| {
            format!(
                "there is no {name} run: {} holds {count}; record one with `webwitness run`, or pass --runs-dir",
                runs_dir.display()
            )
        });
    }
    let holds_run = |dir: &PathBuf| dir.join(MANIFEST).exists() || dir.join(CHECKSUMS).exists();
    if let Some(dir) = [runs_dir.join(name), name.into()].into_iter().find(holds_run) {
        return Ok(dir);
    }
    let mut matches = run_dirs(runs_dir)?;
    let (id, suffix) = (
        |dir: &PathBuf| dir.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        format!("Z-{}", slug(name)),
    );
    let newest_so_named = matches.iter().filter(|dir| id(dir).ends_with(&suffix)).max().cloned();
    matches.retain(|dir| id(dir).starts_with(name));
    matches.extend(newest_so_named.filter(|_| matches.is_empty()));
    match matches.as_slice() {
        [only] => Ok(only.clone()),
        [] => bail!(
            "no run matches {name:?} in {}; `webwitness list` shows the runs, and --runs-dir looks elsewhere",
            runs_dir.display()
        ),
        many => bail!("{name:?} matches {} runs; give more of the id (`webwitness list` shows them)", many.len()),
    }
}

/// 0 for `latest` and 1 for `previous`.
pub(crate) fn places_from_last(name: &str) -> Option<usize> {
    ["latest", "previous"].iter().position(|word| *word == name)
}

/// `text` as a short piece of a file name.
pub(crate) fn slug(text: &str) -> String {
    let words = text.split(|character: char| !(character.is_alphanumeric() || character == '_'));
    let joined = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    joined.chars().take(48).collect::<String>().trim_end_matches('-').to_owned()
}

fn run_dirs(runs_dir: &Path) -> Result<Vec<PathBuf>> {
    match runs_dir.read_dir() {
        Ok(entries) => {
            Ok(entries.flatten().map(|entry| entry.path()).filter(|dir| dir.join(MANIFEST).exists()).collect())
        }
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        Err(error) => Err(error).with_context(|| format!("cannot list the runs folder {}", runs_dir.display())),
    }
}
