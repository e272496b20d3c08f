//! Runs git to query the repository of the working directory.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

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

pub(crate) fn remotes() -> Vec<String> {
    run_git(&["remote"])
        .unwrap_or_default()
        .lines()
        .map(String::from)
        .collect()
}

/// Runs git and returns its trimmed stdout. If git fails, the error quotes its stderr.
fn run_git(arguments: &[&str]) -> Result<String> {
    let output = Command::new("git")
        .args(arguments)
        .stdin(Stdio::null())
        .output()
        .context("cannot run git; install it")?;
    ensure!(
        output.status.success(),
        "git says: {}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
