//! Asks git about the branch that a `git:` baseline names.

use anyhow::{Context, Result, bail, ensure};

use crate::store::git;

/// The usual names of a repository's main branch.
pub(super) const MAIN_BRANCHES: [&str; 5] = ["origin/HEAD", "main", "master", "develop", "trunk"];

/// Whether HEAD is on one of the branches. A CI job checks out a commit and no branch, so a commit of one counts too.
pub(super) fn is_head_on<'a>(mut branches: impl Iterator<Item = &'a str>) -> bool {
    let Some(current) = git::current_branch() else {
        let head = git::head();
        return branches.any(|branch| fork_point(branch).is_ok_and(|fork| Some(fork) == head));
    };
    let is_remote = |name: &str| git::remotes().iter().any(|remote| remote == name);
    branches.any(|branch| branch == current || branch.strip_suffix(&format!("/{current}")).is_some_and(is_remote))
}

/// Returns the tip of the local branch, and of the branch of the same name on each remote.
pub(super) fn tips_of(branch: &str) -> Vec<String> {
    let mut names = vec![branch.to_owned()];
    for remote in git::remotes() {
        names.push(format!("refs/remotes/{remote}/{branch}"));
    }
    names.iter().filter_map(|name| git::commit_of(name)).collect()
}

/// Returns the merge base of HEAD and the branch, taking its remote-tracking branches into account.
pub(super) fn fork_point(branch: &str) -> Result<String> {
    ensure!(!branch.is_empty(), "git: names no branch; write it as git:main");
    let is_shallow = git::is_shallow().with_context(|| format!("git:{branch} needs a git repository"))?;
    let tips = tips_of(branch);
    if !tips.is_empty()
        && let Some(fork) = git::merge_base(&tips)
    {
        return Ok(fork);
    }
    if is_shallow {
        bail!(
            "this clone is too shallow to show where HEAD left {branch}; {}",
            advice_to_fetch(branch)?
        );
    }
    if tips.is_empty() {
        bail!(
            "this repository has no branch {branch}; check its name, or {}",
            advice_to_fetch(branch)?
        );
    }
    bail!("HEAD shares no commit with {branch}; name the branch that this one began from")
}

/// Returns a message that suggests the `git fetch` command to get the branch with its history.
pub(super) fn advice_to_fetch(branch: &str) -> Result<String> {
    let remotes = git::remotes();
    // The branch may be written with its remote, as `upstream/main` is.
    let named = remotes
        .iter()
        .find_map(|remote| Some((remote.as_str(), branch.strip_prefix(&format!("{remote}/"))?)));
    let usual = remotes.iter().find(|remote| *remote == "origin").or(remotes.first());
    let (remote, branch) = named.unwrap_or((usual.map_or("origin", String::as_str), branch));
    let refspec = format!("{branch}:refs/remotes/{remote}/{branch}");
    let mut words = vec!["git", "fetch"];
    if git::is_shallow()? {
        words.push("--unshallow");
    }
    words.extend([remote, &refspec]);
    Ok(format!("run `{}`", shlex::try_join(words)?))
}
