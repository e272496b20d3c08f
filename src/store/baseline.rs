//! Finds a baseline, which is what a run is compared with: one run chosen by name, or the runs of a git branch.

mod branch;
mod commits;
mod coverage;

use std::collections::{BTreeSet, HashMap};

use anyhow::{Result, ensure};

use crate::model::run::{Manifest, Test};
use crate::store::archive;
use crate::store::git;
use crate::store::run::{Run, all_runs};
use crate::system::terminal::counted;
use branch::{MAIN_BRANCHES, advice_to_fetch, fork_point, tips_of};
pub(crate) use commits::Places;
use commits::RunsOfCommit;
pub(crate) use coverage::{SuiteRun, is_whole};

const MAX_COMMITS_BACK: usize = 100_000;
/// A baseline has the runs of at most this many commits, since each may have to be downloaded.
const MAX_COMMITS_WITH_RUNS: usize = 10;
/// Messages show this many digits of a commit's hash.
const SHORT_COMMIT: usize = 12;

#[derive(Clone)]
pub(crate) struct Baseline {
    /// A name that resolves to the same baseline even after HEAD has moved: a run's id, or `git:COMMIT`.
    pub(crate) name: String,
    /// For a `git:` baseline, a message that says which commit was chosen and how far it is behind HEAD.
    pub(crate) origin: Option<String>,
    /// There is at least one run. The nearest commit's runs come first, and the latest of each commit is first.
    pub(crate) runs: Vec<Run>,
    /// For a `git:` baseline, the commits before the nearest one that has runs.
    pub(crate) older_commits: Vec<String>,
}

/// The outcome of looking for a baseline.
pub(crate) enum Search {
    Found(Baseline),
    /// No run can serve as the baseline yet. The text tells the user why.
    NoneYet(String),
}

impl Baseline {
    pub(crate) fn of_run(run: Run) -> Self {
        Self {
            name: run.manifest.id.clone(),
            origin: None,
            runs: vec![run],
            older_commits: Vec::new(),
        }
    }

    /// Adds the runs of older commits, until each test of `later` has a run in which it passed or is known to be new.
    pub(crate) fn reach_back(mut self, later: &Run, places: Places<'_>) -> Result<Self> {
        let history = std::mem::take(&mut self.older_commits);
        if history.is_empty() {
            return Ok(self);
        }
        let mut unsearched = &history[..];
        let later_listing = Listing::of(later);
        let mut listings = vec![Vec::from_iter(self.runs.iter().map(Listing::of))];
        while listings.len() < MAX_COMMITS_WITH_RUNS && !are_enough(&listings, &later_listing) {
            let Some(RunsOfCommit { commit, runs }) = commits::nearest(unsearched, places, Some(&later.manifest.id))?
            else {
                break;
            };
            unsearched = before(commit, unsearched);
            listings.push(runs.iter().map(Listing::of).collect());
            self.runs.extend(runs);
        }
        if let Some(origin) = &mut self.origin
            && listings.len() > 1
        {
            *origin += &format!(
                ", and for what those lack, {}",
                counted(listings.len() - 1, "older commit")
            );
        }
        Ok(self)
    }
}

/// A run's manifest and tests, read once.
struct Listing {
    manifest: Manifest,
    tests: Vec<Test>,
}

impl Listing {
    /// A run whose tests cannot be read counts as having none. The comparison reports the damage.
    fn of(run: &Run) -> Self {
        Self {
            manifest: run.manifest.clone(),
            tests: run.tests().unwrap_or_default(),
        }
    }

    fn as_suite_run(&self) -> SuiteRun<'_> {
        SuiteRun {
            manifest: &self.manifest,
            tests: &self.tests,
        }
    }
}

fn are_enough(commits: &[Vec<Listing>], later: &Listing) -> bool {
    let commits = commits
        .iter()
        .map(|runs| runs.iter().map(Listing::as_suite_run).collect());
    coverage::is_enough(&Vec::from_iter(commits), later.as_suite_run())
}

/// The part of `history` that follows `commit`, and so is older.
fn before<'a>(commit: &str, history: &'a [String]) -> &'a [String] {
    history.rsplit(|other| other == commit).next().unwrap_or_default()
}

/// Resolves `name`, which is `git:BRANCH` or the name of a run. `except` is the id of the run being compared, which
/// must not be chosen as its own baseline.
pub(crate) fn find(name: &str, places: Places<'_>, except: Option<&str>) -> Result<Search> {
    match branch_in(name) {
        Some(branch) => find_on_branch(branch, places, except),
        None => Ok(Search::Found(Baseline::of_run(archive::open(places.runs_dir, name)?))),
    }
}

/// Whether `name` is `git:BRANCH`, and HEAD is on that branch.
pub(crate) fn is_branch_of_head(name: &str) -> bool {
    branch::is_head_on(branch_in(name).into_iter())
}

/// Says why a run that has just begun cannot serve as a baseline, if it is made where one would be expected: on a main
/// branch, or on that of the `configured` baseline.
pub(crate) fn why_unusable(manifest: &Manifest, configured: Option<&str>) -> Option<String> {
    if manifest.git_commit.is_none() {
        return git::refusal().map(|error| format!("{error:#}"));
    }
    let branches = MAIN_BRANCHES.into_iter().chain(configured.and_then(branch_in));
    if !manifest.git_modified || !branch::is_head_on(branches) {
        return None;
    }
    Some("tracked files differ from the commit; `git status` lists them".into())
}

fn branch_in(name: &str) -> Option<&str> {
    name.strip_prefix("git:").map(str::trim)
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
    let Some(RunsOfCommit { commit, runs }) = commits::nearest(&history, places, except)? else {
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
        older_commits: before(commit, &history).to_vec(),
    }))
}

/// Returns the commits that a `git:` baseline would use, so that pruning can keep their runs. It resolves each branch
/// from its merge base with HEAD, and from its tip, where a new branch would start.
///
/// The branches are `MAIN_BRANCHES`, the one in the `configured` baseline, and those that `runs` were compared with.
pub(crate) fn commits_in_use(runs: &[Run], configured: Option<&str>) -> BTreeSet<String> {
    let mut in_use = BTreeSet::new();
    let mut by_commit = HashMap::<&str, Vec<&Run>>::new();
    for run in runs {
        if let Some(commit) = run.commit_shown() {
            by_commit.entry(commit).or_default().push(run);
        }
    }
    if by_commit.is_empty() {
        return in_use;
    }
    let recorded = runs.iter().filter_map(|run| run.manifest.settings["baseline"].as_str());
    let mut branches = BTreeSet::from(MAIN_BRANCHES);
    branches.extend(recorded.chain(configured).filter_map(branch_in));
    let mut starts = BTreeSet::new();
    for branch in branches {
        starts.extend(tips_of(branch));
        starts.extend(fork_point(branch).ok());
    }
    for start in starts {
        let history = git::history(&start, MAX_COMMITS_BACK).unwrap_or_default();
        let with_runs = history
            .iter()
            .filter_map(|commit| by_commit.get_key_value(commit.as_str()));
        for (commit, runs) in with_runs.take(MAX_COMMITS_WITH_RUNS) {
            in_use.insert(commit.to_string());
            if needs_no_older_commit(runs) {
                break;
            }
        }
    }
    in_use
}

/// Whether the runs of one commit have all the shards of each of their commands, and a pass for each test.
fn needs_no_older_commit(runs: &[&Run]) -> bool {
    let listings = Vec::from_iter(runs.iter().copied().map(Listing::of));
    let all = Vec::from_iter(listings.iter().map(Listing::as_suite_run));
    let commits = std::slice::from_ref(&all);
    all.iter()
        .all(|&run| coverage::is_enough(commits, run) && (run.tests.is_empty() || is_whole(&all, run)))
}
