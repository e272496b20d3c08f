//! Finds a baseline, which is what a run is compared with: one run chosen by name, or all the runs of a git commit.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::store::archive;
use crate::store::git;
use crate::store::run::{Run, all_runs};
use crate::system::terminal::counted;

const MAX_COMMITS_BACK: usize = 100_000;
/// The usual names of a repository's main branch.
const MAIN_BRANCHES: [&str; 5] = ["origin/HEAD", "main", "master", "develop", "trunk"];
/// Messages show this many digits of a commit's hash.
const SHORT_COMMIT: usize = 12;

pub(crate) struct Baseline {
    /// A name that resolves to the same baseline even after HEAD has moved: a run's id, or `git:COMMIT`.
    pub(crate) name: String,
    /// For a `git:` baseline, a message that says which commit was chosen and how far it is behind HEAD.
    pub(crate) origin: Option<String>,
    /// There is at least one run, and the latest is first.
    pub(crate) runs: Vec<Run>,
}

/// The outcome of looking for a baseline.
pub(crate) enum Search {
    Found(Baseline),
    /// No run can serve as the baseline yet. The text tells the user why.
    NoneYet(String),
}

/// Where runs are looked for.
#[derive(Clone, Copy)]
pub(crate) struct Places<'a> {
    pub(crate) runs_dir: &'a Path,
    /// The folder or S3 URL of a shared store, if there is one.
    pub(crate) store: Option<&'a str>,
}

/// Resolves `name`, which is `git:BRANCH` or the name of a run. `except` is the id of the run being compared, which
/// must not be chosen as its own baseline.
pub(crate) fn find(name: &str, places: Places<'_>, except: Option<&str>) -> Result<Search> {
    let Some(branch) = name.strip_prefix("git:").map(str::trim) else {
        let run = archive::open(places.runs_dir, name)?;
        return Ok(Search::Found(Baseline {
            name: run.manifest.id.clone(),
            origin: None,
            runs: vec![run],
        }));
    };
    find_on_branch(branch, places, except)
}

/// Finds the runs of the merge base of HEAD and `branch`, or else of its nearest ancestor that has runs.
fn find_on_branch(branch: &str, places: Places<'_>, except: Option<&str>) -> Result<Search> {
    let fork = fork_point(branch)?;
    let history = git::history(&fork, MAX_COMMITS_BACK)?;
    let (mut local, _) = all_runs(places.runs_dir)?;
    local.retain(|run| Some(run.manifest.id.as_str()) != except);
    let modified = local
        .iter()
        .filter(|run| run.manifest.git_modified && run.manifest.git_commit == Some(fork.clone()));
    let passed_over = match modified.count() {
        0 => String::new(),
        count => format!(
            "; passed over {} made with tracked files modified",
            counted(count, "run")
        ),
    };
    let Some(RunsOfCommit { commit, mut runs }) = nearest(&history, local, places.store, except)? else {
        ensure!(
            !git::is_shallow()?,
            "this clone is too shallow to tell whether {branch} has a baseline; {}",
            advice_to_fetch(branch)?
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
        count => format!(
            "{} before the last that HEAD shares with {branch}",
            counted(count, "commit")
        ),
    };
    let behind = counted(git::distance(commit, "HEAD")?, "commit");
    let origin = format!(
        "{} of commit {commit:.SHORT_COMMIT$}, {back} ({behind} behind HEAD){passed_over}",
        counted(runs.len(), "run")
    );
    Ok(Search::Found(Baseline {
        name: format!("git:{commit:.SHORT_COMMIT$}"),
        origin: Some(origin),
        runs,
    }))
}

/// Returns the commits that a `git:` baseline would resolve to, so that pruning can keep their runs. It resolves each
/// branch from its merge base with HEAD, and from its tip, where a new branch would start.
///
/// The branches are `MAIN_BRANCHES`, the one in the `configured` baseline, and those that `runs` were compared with.
pub(crate) fn commits_in_use(runs: &[Run], configured: Option<&str>) -> BTreeSet<String> {
    let mut in_use = BTreeSet::new();
    let commits_with_runs: HashSet<_> = runs.iter().filter_map(Run::commit_shown).collect();
    if commits_with_runs.is_empty() {
        return in_use;
    }
    let mut branches = BTreeSet::from(MAIN_BRANCHES);
    let recorded = runs.iter().filter_map(|run| run.manifest.settings["baseline"].as_str());
    for baseline in recorded.chain(configured) {
        if let Some(branch) = baseline.strip_prefix("git:") {
            branches.insert(branch.trim());
        }
    }
    let mut starts = BTreeSet::new();
    for branch in branches {
        starts.extend(tips_of(branch));
        starts.extend(fork_point(branch).ok());
    }
    for start in starts {
        let history = git::history(&start, MAX_COMMITS_BACK).unwrap_or_default();
        if let Some(commit) = history
            .into_iter()
            .find(|commit| commits_with_runs.contains(commit.as_str()))
        {
            in_use.insert(commit);
        }
    }
    in_use
}

/// Returns the tip of the local branch, and of the branch of the same name on each remote.
fn tips_of(branch: &str) -> Vec<String> {
    let mut names = vec![branch.to_owned()];
    for remote in git::remotes() {
        names.push(format!("refs/remotes/{remote}/{branch}"));
    }
    names.iter().filter_map(|name| git::commit_of(name)).collect()
}

/// Returns the merge base of HEAD and the branch, taking its remote-tracking branches into account.
fn fork_point(branch: &str) -> Result<String> {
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
fn advice_to_fetch(branch: &str) -> Result<String> {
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

struct RunsOfCommit<'a> {
    commit: &'a str,
    runs: Vec<Run>,
}

/// Returns the first commit of `history` that has runs, locally or in the store, with all of its runs.
fn nearest<'a>(
    history: &'a [String],
    local: Vec<Run>,
    store: Option<&str>,
    except: Option<&str>,
) -> Result<Option<RunsOfCommit<'a>>> {
    let mut by_commit = HashMap::<_, Vec<_>>::new();
    for run in local {
        if let Some(commit) = run.commit_shown() {
            by_commit.entry(commit.to_owned()).or_default().push(run);
        }
    }
    match store {
        None => Ok(history.iter().find_map(|commit| {
            let runs = by_commit.remove(commit)?;
            Some(RunsOfCommit { commit, runs })
        })),
        #[cfg(feature = "store")]
        Some(address) => archive::outside_runtime(|| nearest_stored(history, by_commit, address, except)),
        #[cfg(not(feature = "store"))]
        Some(address) => bail!(
            "cannot look in {address} for a baseline of {except:?}: this webwitness was built without the `store` feature"
        ),
    }
}

/// Like [`nearest`], but also downloads runs from the store at `address`. `local` maps commits to local runs.
#[cfg(feature = "store")]
fn nearest_stored<'a>(
    history: &'a [String],
    mut local: HashMap<String, Vec<Run>>,
    address: &str,
    except: Option<&str>,
) -> Result<Option<RunsOfCommit<'a>>> {
    let store = archive::Store::open(Some(address), false)?;
    let mut stored = HashMap::<_, Vec<_>>::new();
    for (commit, id) in store.commits()? {
        if Some(id.as_str()) != except {
            stored.entry(commit).or_default().push(id);
        }
    }
    for commit in history {
        let mut runs = local.remove(commit).unwrap_or_default();
        for id in stored.remove(commit).unwrap_or_default() {
            // A bucket's lifecycle rule may have deleted the archive but not its commit marker.
            if runs.iter().all(|run| run.manifest.id != id) && store.contains(&id)? {
                runs.push(store.fetch(&id)?);
            }
        }
        if !runs.is_empty() {
            return Ok(Some(RunsOfCommit { commit, runs }));
        }
    }
    Ok(None)
}
