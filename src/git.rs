//! What git says of the working directory's repository.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

pub(crate) fn head() -> Option<String> {
    commit_of("HEAD")
}

pub(crate) fn commit_of(name: &str) -> Option<String> {
    ask(&["rev-parse", "--verify", "-q", "--end-of-options", &format!("{name}^{{commit}}")]).ok()
}

/// Whether tracked files differ from HEAD.
pub(crate) fn has_modified_files() -> bool {
    let status =
        ["--no-optional-locks", "status", "--porcelain", "--untracked-files=no", "--ignore-submodules=untracked"];
    ask(&status).is_ok_and(|changes| !changes.is_empty())
}

/// An error outside a repository.
pub(crate) fn is_shallow() -> Result<bool> {
    Ok(ask(&["rev-parse", "--is-shallow-repository"])? == "true")
}

/// The nearest commit that HEAD shares with any of these.
pub(crate) fn merge_base(commits: &[String]) -> Option<String> {
    ask(&["merge-base", "HEAD"].into_iter().chain(commits.iter().map(String::as_str)).collect::<Vec<_>>()).ok()
}

/// `commit` and up to `most` of its ancestors, each before its parents.
pub(crate) fn history(commit: &str, most: usize) -> Result<Vec<String>> {
    let listed = ask(&["rev-list", "--date-order", &format!("--max-count={most}"), commit])?;
    Ok(listed.lines().map(String::from).collect())
}

/// How many commits `later` has that `earlier` lacks.
pub(crate) fn distance(earlier: &str, later: &str) -> Result<u64> {
    Ok(ask(&["rev-list", "--count", &format!("{earlier}..{later}")])?.parse()?)
}

pub(crate) fn remotes() -> Vec<String> {
    ask(&["remote"]).unwrap_or_default().lines().map(String::from).collect()
}

fn ask(arguments: &[&str]) -> Result<String> {
    let output =
        Command::new("git").args(arguments).stdin(Stdio::null()).output().context("cannot run git; install it")?;
    let [answer, complaint] =
        [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text).trim().to_owned());
    ensure!(output.status.success(), "git says: {complaint}");
    Ok(answer)
}
