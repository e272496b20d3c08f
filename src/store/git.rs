//! Runs git to query the repository of the working directory.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::system::children;

pub(crate) fn head() -> Option<String> {
    commit_of("HEAD")
}

/// Returns the hash of the commit that a branch, a tag or another revision names.
pub(crate) fn commit_of(name: &str) -> Option<String> {
    run_git(&[
        "rev-parse",
        "--verify",
        "-q",
        "--end-of-options",
        &format!("{name}^{{commit}}"),
    ])
    .ok()
}

/// The name of the branch that is checked out, unless HEAD is detached.
pub(crate) fn current_branch() -> Option<String> {
    run_git(&["symbolic-ref", "--quiet", "--short", "HEAD"]).ok()
}

/// Returns git's error if the working directory is in a repository that it will not read, such as another user's.
pub(crate) fn refusal() -> Option<anyhow::Error> {
    let folder = std::env::current_dir().ok()?;
    folder.ancestors().find(|outer| outer.join(".git").exists())?;
    run_git(&["rev-parse", "--git-dir"]).err()
}

/// Whether tracked files differ from HEAD.
pub(crate) fn has_modified_files() -> bool {
    let status = [
        "--no-optional-locks",
        "status",
        "--porcelain",
        "--untracked-files=no",
        "--ignore-submodules=untracked",
    ];
    run_git(&status).is_ok_and(|changes| !changes.is_empty())
}

/// Whether the clone lacks part of its history. It fails outside a repository.
pub(crate) fn is_shallow() -> Result<bool> {
    Ok(run_git(&["rev-parse", "--is-shallow-repository"])? == "true")
}

/// Returns the nearest commit that HEAD shares with any of these.
pub(crate) fn merge_base(commits: &[String]) -> Option<String> {
    let mut arguments = vec!["merge-base", "HEAD"];
    arguments.extend(commits.iter().map(String::as_str));
    run_git(&arguments).ok()
}

/// Lists `commit` and its ancestors, each before its parents, up to `limit` commits in all.
pub(crate) fn history(commit: &str, limit: usize) -> Result<Vec<String>> {
    let listed = run_git(&["rev-list", "--date-order", &format!("--max-count={limit}"), commit])?;
    Ok(listed.lines().map(String::from).collect())
}

/// Counts the commits that `later` has and `earlier` lacks.
pub(crate) fn distance(earlier: &str, later: &str) -> Result<u64> {
    Ok(run_git(&["rev-list", "--count", &format!("{earlier}..{later}")])?.parse()?)
}

/// Returns the changed lines between two commits, with no context. Without `later`, it compares the working tree.
pub(crate) fn patch(earlier: &str, later: Option<&str>) -> Result<String> {
    let mut arguments = vec![
        "-c",
        "core.quotePath=false",
        "diff",
        "--unified=0",
        "--no-color",
        "--no-prefix",
        "--no-ext-diff",
        "--no-textconv",
        "--end-of-options",
        earlier,
    ];
    arguments.extend(later);
    arguments.push("--");
    run_git(&arguments)
}

/// The folder at the top of the working tree.
pub(crate) fn top_level() -> Option<PathBuf> {
    run_git(&["rev-parse", "--show-toplevel"]).ok().map(PathBuf::from)
}

/// Lists the tracked files, and the untracked ones that are not ignored. This path and the next are from `root`.
pub(crate) fn files(root: &Path) -> Result<Vec<String>> {
    let root = root.to_string_lossy();
    paths_from(&[
        "-C",
        &root,
        "ls-files",
        "-z",
        "--cached",
        "--others",
        "--exclude-standard",
    ])
}

/// Lists the files that differ from HEAD, untracked ones too.
pub(crate) fn uncommitted_files(root: &Path) -> Result<Vec<String>> {
    let root = root.to_string_lossy();
    let status = [
        "--no-optional-locks",
        "-C",
        &root,
        "status",
        "--porcelain",
        "-z",
        "--no-renames",
        "--untracked-files=all",
    ];
    // Each path follows two letters and a space.
    Ok(paths_from(&status)?
        .iter()
        .filter_map(|line| line.get(3..))
        .map(String::from)
        .collect())
}

pub(crate) fn is_ignored(root: &Path, path: &str) -> bool {
    run_git(&["-C", &root.to_string_lossy(), "check-ignore", "--quiet", "--", path]).is_ok()
}

/// Lists the files that differ between two commits, by their paths from the top of the working tree.
pub(crate) fn changed_files(earlier: &str, later: &str) -> Result<Vec<String>> {
    paths_from(&[
        "diff-tree",
        "-r",
        "-z",
        "--name-only",
        "--end-of-options",
        earlier,
        later,
        "--",
    ])
}

/// Reads a file of a commit, by its path from the top of the working tree.
pub(crate) fn file_at(commit: &str, path: &str) -> Option<Vec<u8>> {
    output_of(&["cat-file", "blob", "--end-of-options", &format!("{commit}:{path}")]).ok()
}

pub(crate) fn remotes() -> Vec<String> {
    run_git(&["remote"])
        .unwrap_or_default()
        .lines()
        .map(String::from)
        .collect()
}

fn run_git(arguments: &[&str]) -> Result<String> {
    Ok(String::from_utf8_lossy(&output_of(arguments)?).trim().to_owned())
}

/// Reads output in which each item ends with a NUL.
fn paths_from(arguments: &[&str]) -> Result<Vec<String>> {
    let output = output_of(arguments)?;
    Ok(String::from_utf8_lossy(&output)
        .split_terminator('\0')
        .map(String::from)
        .collect())
}

/// Runs git and returns its stdout. If git fails, the error quotes its stderr.
fn output_of(arguments: &[&str]) -> Result<Vec<u8>> {
    let output = children::output_of(Command::new("git").args(arguments).stdin(Stdio::null()))
        .context("cannot run git; install it")?;
    ensure!(
        output.status.success(),
        "git says: {}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(output.stdout)
}
