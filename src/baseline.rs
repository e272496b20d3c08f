//! Finds what a run is compared with: one run by its name, or all the runs of a commit.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::run::{Run, all_runs};
use crate::terminal::counted;
use crate::{archive, git};

const MAX_COMMITS_BACK: usize = 100_000;
const SHORT_COMMIT: usize = 12;

pub(crate) struct Baseline {
    /// What finds it again, wherever HEAD has gone.
    pub(crate) name: String,
    /// Which commit was taken, and how far back that is.
    pub(crate) origin: Option<String>,
    /// At least one, the latest first.
    pub(crate) runs: Vec<Run>,
}

pub(crate) enum Search {
    Found(Baseline),
    /// In words.
    NoneYet(String),
}

/// Where runs are looked for.
#[derive(Clone, Copy)]
pub(crate) struct Places<'a> {
    pub(crate) runs_dir: &'a Path,
    pub(crate) store: Option<&'a str>,
}

/// `name` is `git:BRANCH`, or any run's. A run is no baseline of itself, so `except` is its id.
pub(crate) fn find(name: &str, places: Places<'_>, except: Option<&str>) -> Result<Search> {
    let Some(branch) = name.strip_prefix("git:").map(str::trim) else {
        let run = archive::open(places.runs_dir, name)?;
        return Ok(Search::Found(Baseline { name: run.manifest.id.clone(), origin: None, runs: vec![run] }));
    };
    let fork = fork_point(branch)?;
    let history = git::history(&fork, MAX_COMMITS_BACK)?;
    let (mut local, _) = all_runs(places.runs_dir)?;
    local.retain(|run| Some(run.manifest.id.as_str()) != except);
    let modified =
        local.iter().filter(|run| run.manifest.git_modified && run.manifest.git_commit == Some(fork.clone()));
    let passed_over = match modified.count() {
        0 => String::new(),
        count => format!("; passed over {} made with tracked files modified", counted(count, "run")),
    };
    let Some((commit, mut runs)) = nearest(&history, local, places.store, except)? else {
        ensure!(
            !git::is_shallow()?,
            "this clone is too shallow to tell whether {branch} has a baseline; {}",
            fetch(branch)?
        );
        let store = places.store.map(|store| format!(" or {store}")).unwrap_or_default();
        return Ok(Search::NoneYet(format!(
            "no baseline yet: {}{store} holds no run of {branch} at {fork:.SHORT_COMMIT$} or before{passed_over}",
            places.runs_dir.display()
        )));
    };
    runs.sort_by(|a, b| b.manifest.started.cmp(&a.manifest.started));
    let back = match git::distance(commit, &fork)? {
        0 => format!("the last that HEAD shares with {branch}"),
        count => format!("{} before the last that HEAD shares with {branch}", counted(count, "commit")),
    };
    let behind = counted(git::distance(commit, "HEAD")?, "commit");
    let origin = format!(
        "{} of commit {commit:.SHORT_COMMIT$}, {back} ({behind} behind HEAD){passed_over}",
        counted(runs.len(), "run")
    );
    Ok(Search::Found(Baseline { name: format!("git:{commit:.SHORT_COMMIT$}"), origin: Some(origin), runs }))
}

/// The nearest commit that HEAD shares with the branch, here or as a remote has it.
fn fork_point(branch: &str) -> Result<String> {
    ensure!(!branch.is_empty(), "git: names no branch; write it as git:main");
    let is_shallow = git::is_shallow().with_context(|| format!("git:{branch} needs a git repository"))?;
    let remote = git::remotes().into_iter().map(|remote| format!("refs/remotes/{remote}/{branch}"));
    let tips: Vec<_> = [branch.to_owned()].into_iter().chain(remote).filter_map(|name| git::commit_of(&name)).collect();
    match (!tips.is_empty()).then(|| git::merge_base(&tips)) {
        Some(Some(fork)) => Ok(fork),
        _ if is_shallow => bail!("this clone is too shallow to show where HEAD left {branch}; {}", fetch(branch)?),
        None => bail!("this repository has no branch {branch}; check its name, or {}", fetch(branch)?),
        Some(None) => bail!("HEAD shares no commit with {branch}; name the branch that this one began from"),
    }
}

fn fetch(branch: &str) -> Result<String> {
    let remotes = git::remotes();
    let named = remotes.iter().find_map(|remote| Some((remote.as_str(), branch.strip_prefix(&format!("{remote}/"))?)));
    let usual = remotes.iter().find(|remote| *remote == "origin").or(remotes.first());
    let (remote, branch) = named.unwrap_or((usual.map_or("origin", String::as_str), branch));
    let refspec = format!("{branch}:refs/remotes/{remote}/{branch}");
    let words =
        ["git", "fetch"].into_iter().chain(git::is_shallow()?.then_some("--unshallow")).chain([remote, &refspec]);
    Ok(format!("run `{}`", shlex::try_join(words)?))
}

type RunsOfCommit<'a> = Option<(&'a str, Vec<Run>)>;

/// The first commit of `history` that has runs, with all of them.
fn nearest<'a>(
    history: &'a [String],
    local: Vec<Run>,
    store: Option<&str>,
    except: Option<&str>,
) -> Result<RunsOfCommit<'a>> {
    let mut by_commit = HashMap::<_, Vec<_>>::new();
    for run in local {
        run.commit_shown()
            .map(String::from)
            .into_iter()
            .for_each(|commit| by_commit.entry(commit).or_default().push(run.clone()));
    }
    match store {
        None => Ok(history.iter().find_map(|commit| Some((commit.as_str(), by_commit.remove(commit)?)))),
        #[cfg(feature = "store")]
        Some(address) => archive::outside_runtime(|| nearest_stored(history, by_commit, address, except)),
        #[cfg(not(feature = "store"))]
        Some(address) => bail!(
            "cannot look in {address} for a baseline of {except:?}: this webwitness was built without the `store` feature"
        ),
    }
}

#[cfg(feature = "store")]
fn nearest_stored<'a>(
    history: &'a [String],
    mut local: HashMap<String, Vec<Run>>,
    address: &str,
    except: Option<&str>,
) -> Result<RunsOfCommit<'a>> {
    let (store, mut stored) = (archive::Store::open(Some(address), false)?, HashMap::<_, Vec<_>>::new());
    for (commit, id) in store.commits()?.into_iter().filter(|(_, id)| Some(id.as_str()) != except) {
        stored.entry(commit).or_default().push(id);
    }
    for commit in history {
        let mut runs = local.remove(commit).unwrap_or_default();
        for id in stored.remove(commit).unwrap_or_default() {
            // A bucket's lifecycle rule may have removed the run and left its mark.
            if runs.iter().all(|run| run.manifest.id != id) && store.holds(&id)? {
                runs.push(store.fetch(&id)?);
            }
        }
        if !runs.is_empty() {
            return Ok(Some((commit, runs)));
        }
    }
    Ok(None)
}
