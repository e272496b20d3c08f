//! Works out how the project's files differed between the starts of two runs.
//!
//! Each run stores its patches against its commit. So the record is enough if both have one commit, and git is asked
//! only if they have not.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::content::{Content, set_patch};
use crate::model::patch::Patch;
use crate::model::run::{ChangeToFile, FileChange, Omitted};
use crate::store::git;
use crate::store::redact::Redactor;
use crate::store::run::Run;

/// Git is asked for the content of at most this many files that only a commit changed. The rest are named.
const MAX_PATCHES_FROM_GIT: usize = 30;

#[derive(Debug, Default, Serialize)]
pub(crate) struct CodeDifference {
    /// The commits of the two runs, if they differ.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) commits: Option<[String; 2]>,
    pub(crate) files: Vec<FileChange>,
    /// Why more may differ than `files` says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) unknown: Option<UnknownCode>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum UnknownCode {
    /// A run was made outside any project, or by a release that did not record its uncommitted work.
    NotRecorded,
    /// The working directory's repository lacks one of the commits.
    CommitsElsewhere,
}

/// The files of one run that differ from its commit, by path.
type Uncommitted = BTreeMap<String, FileChange>;

impl CodeDifference {
    pub(crate) fn between(runs @ [old, new]: [&Run; 2]) -> Self {
        let recorded = runs.map(uncommitted_in);
        let mut difference = Self::default();
        if recorded.iter().any(Option::is_none) {
            difference.unknown = Some(UnknownCode::NotRecorded);
        }
        let sides = recorded.map(Option::unwrap_or_default);
        let paths = BTreeSet::from_iter(sides.iter().flat_map(BTreeMap::keys));
        let changes_to = |path: &str| sides.each_ref().map(|side| side.get(path));
        match (&old.manifest.git_commit, &new.manifest.git_commit) {
            (Some(earlier), Some(later)) if earlier != later => {
                difference.commits = Some([earlier.clone(), later.clone()]);
                let Ok(committed) = git::changed_files(earlier, later) else {
                    difference.unknown = Some(UnknownCode::CommitsElsewhere);
                    let named = paths.into_iter().filter_map(|path| named_only(changes_to(path)));
                    difference.files.extend(named);
                    return difference;
                };
                let redactor = Redactor::for_run(&new.manifest);
                for (index, path) in (&paths | &BTreeSet::from_iter(&committed)).into_iter().enumerate() {
                    let change = if index < MAX_PATCHES_FROM_GIT {
                        across_commits(path, [earlier, later], changes_to(path), &redactor)
                    } else {
                        Some(without_patch(path))
                    };
                    difference
                        .files
                        .extend(change.map(|change| redactor.clean(change).clone()));
                }
            }
            (Some(_), Some(_)) => difference
                .files
                .extend(paths.into_iter().filter_map(|path| from_one_commit(changes_to(path)))),
            (None, None) if difference.unknown.is_none() => {
                let edits = edits_in(old);
                let changes = paths
                    .into_iter()
                    .filter_map(|path| outside_git(changes_to(path), edits.get(path)));
                difference.files.extend(changes);
            }
            _ => difference.unknown = Some(UnknownCode::NotRecorded),
        }
        difference
    }

    pub(crate) fn unknown() -> Self {
        Self {
            unknown: Some(UnknownCode::NotRecorded),
            ..Self::default()
        }
    }

    /// Whether both runs are known to have had the same files.
    pub(crate) fn is_nothing(&self) -> bool {
        self.files.is_empty() && self.unknown.is_none()
    }
}

fn uncommitted_in(run: &Run) -> Option<Uncommitted> {
    let Some(changes) = run.code().ok()? else {
        // Earlier releases recorded only whether there was any uncommitted work.
        return (run.manifest.git_commit.is_some() && !run.manifest.git_modified).then(Uncommitted::new);
    };
    Some(
        changes
            .into_iter()
            .map(|change| (change.path.clone(), change))
            .collect(),
    )
}

/// The changes that a run's `edit` steps made to each file, in order.
fn edits_in(run: &Run) -> BTreeMap<String, Vec<FileChange>> {
    let mut edits = BTreeMap::<_, Vec<_>>::new();
    for change in run.steps().unwrap_or_default().into_iter().flat_map(|step| step.files) {
        edits.entry(change.path.clone()).or_default().push(change);
    }
    edits
}

/// Says how a file differs, with no patch, given how each run's version differs from a common one.
fn named_only([old, new]: [Option<&FileChange>; 2]) -> Option<FileChange> {
    if old.map(|old| &old.fingerprint) == new.map(|new| &new.fingerprint) {
        return None;
    }
    let known = new.or(old)?;
    let change = match [old, new].map(|side| side.map(|side| side.change)) {
        [None, Some(ChangeToFile::Added)] | [Some(ChangeToFile::Removed), _] => ChangeToFile::Added,
        [Some(ChangeToFile::Added), None] | [_, Some(ChangeToFile::Removed)] => ChangeToFile::Removed,
        _ => ChangeToFile::Modified,
    };
    Some(FileChange {
        change,
        omitted: known.omitted.or(Some(Omitted::Unknown)),
        size: new.and_then(|new| new.size),
        ..without_patch(&known.path)
    })
}

fn without_patch(path: &str) -> FileChange {
    FileChange {
        path: path.to_owned(),
        omitted: Some(Omitted::Unknown),
        ..FileChange::default()
    }
}

/// Returns `None` if one of the changes has no patch.
fn patches_of<'a>(changes: impl IntoIterator<Item = &'a FileChange>) -> Option<Vec<Patch>> {
    changes
        .into_iter()
        .map(|change| change.patch.as_deref().map(Patch::parse))
        .collect()
}

/// Gives `change` the patch between the results of two series of patches, if both are known.
fn add_patch(change: &mut FileChange, [old, new]: [Option<Vec<Patch>>; 2]) {
    if let (Some(old), Some(new)) = (old, new)
        && let Some(patch) = Patch::between_results([&old, &new])
    {
        set_patch(change, &patch);
    }
}

fn from_one_commit(sides @ [old, new]: [Option<&FileChange>; 2]) -> Option<FileChange> {
    if old.is_none() {
        return new.cloned();
    }
    let mut change = named_only(sides)?;
    add_patch(&mut change, sides.map(patches_of));
    Some(change)
}

/// Outside git a run has only each file's fingerprint, and the patches of the edits that it saw.
fn outside_git(sides @ [_, new]: [Option<&FileChange>; 2], edits: Option<&Vec<FileChange>>) -> Option<FileChange> {
    let mut change = named_only(sides)?;
    if let Some(edits) = edits
        && edits.last().map(|last| &last.fingerprint) == new.map(|new| &new.fingerprint)
    {
        add_patch(&mut change, [Some(Vec::new()), patches_of(edits)]);
    }
    Some(change)
}

fn across_commits(
    path: &str,
    commits: [&String; 2],
    sides: [Option<&FileChange>; 2],
    redactor: &Redactor,
) -> Option<FileChange> {
    let [earlier, later] = commits
        .map(|commit| git::file_at(commit, path).map_or(Content::Absent, |bytes| Content::of_bytes(path, &bytes)));
    let Some(committed) = earlier.change_to(&later, path, redactor) else {
        // Git lists a file of secrets as changed, though its two versions are not told apart here.
        return if sides == [None, None] {
            Some(later.described(path, redactor))
        } else {
            from_one_commit(sides)
        };
    };
    let [old, new] = sides;
    let last = new.unwrap_or(&committed);
    let Some(old) = old.filter(|old| old.fingerprint != last.fingerprint) else {
        let mut change = (old.is_none()).then(|| last.clone())?;
        add_patch(
            &mut change,
            [Some(Vec::new()), patches_of([&committed].into_iter().chain(new))],
        );
        return Some(change);
    };
    let mut change = named_only([Some(old), Some(last)])?;
    add_patch(
        &mut change,
        [patches_of([old]), patches_of([&committed].into_iter().chain(new))],
    );
    Some(change)
}
