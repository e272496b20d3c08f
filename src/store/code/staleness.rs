//! Finds out whether the project's code is still what a run had.

use std::collections::{BTreeSet, HashMap};

use super::kinds::is_source;
use super::project::Project;
use crate::store::git;
use crate::store::redact::Redactor;
use crate::store::run::Run;

/// Lists the source files that differ from those at the start of the run. The list is empty if the run is not of the
/// project in the working directory, since nothing can then be said.
pub(crate) fn edited_since(run: &Run) -> Vec<String> {
    paths_that_differ(run).unwrap_or_default()
}

fn paths_that_differ(run: &Run) -> Option<Vec<String>> {
    let commit = run.manifest.git_commit.clone()?;
    let recorded: HashMap<_, _> = run
        .code()
        .ok()??
        .into_iter()
        .map(|change| (change.path, change.fingerprint))
        .collect();
    let project = Project::find(&run.dir, Some(commit.clone()))?;
    let mut paths = BTreeSet::from_iter(git::changed_files(&commit, "HEAD").ok()?);
    paths.extend(project.uncommitted());
    paths.extend(recorded.keys().cloned());
    let redactor = Redactor::for_run(&run.manifest);
    let differs = |path: &String| match recorded.get(path) {
        Some(fingerprint) => *fingerprint != project.read(path).described(path, &redactor).fingerprint,
        None => project.committed(path) != project.read(path),
    };
    Some(
        paths
            .into_iter()
            .filter(|path| is_source(path) && differs(path))
            .collect(),
    )
}
