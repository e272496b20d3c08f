//! What a run knows of the project's own files: how they changed, and which of their lines ran.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// How many files the label of an edit names.
const MAX_NAMED_FILES: usize = 3;

/// A change to one file. In `code.jsonl` it is from the run's commit, and in an `edit` step from just before the step.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct FileChange {
    /// The path from the project's root.
    pub(crate) path: String,
    pub(crate) change: ChangeToFile,
    /// The hunks of a unified diff, redacted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) patch: Option<String>,
    /// Why there is no patch.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) omitted: Option<Omitted>,
    /// How many lines were added and how many removed, if the file is text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) lines: Option<[usize; 2]>,
    /// The size in bytes of a file that has no patch because it is binary or large.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) size: Option<u64>,
    /// Equal files have equal fingerprints. It gives no secret away, and is empty for a file that was removed.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(crate) fingerprint: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ChangeToFile {
    Added,
    Removed,
    #[default]
    #[serde(other)]
    Modified,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Omitted {
    /// It is a file of secrets, such as `.env`.
    Secret,
    Binary,
    Large,
    /// What the file had before is not known.
    #[serde(other)]
    Unknown,
}

/// A line of `coverage.jsonl`: what became of the lines of one file that a page loaded. A line that is in none of the
/// lists was not measured.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct FileCoverage {
    pub(crate) path: String,
    /// Each range has its first and its last line, counted from 1.
    pub(crate) lines: BTreeMap<LineUse, Vec<[u32; 2]>>,
}

/// The variants are ordered from the least use to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum LineUse {
    /// The browser had the line, and it has nothing to run, as a type has not.
    NoCode,
    /// Its code never ran, or its CSS rule never applied.
    Never,
    /// It defines a function that was never called.
    Uncalled,
    /// It ran, but has a branch that was never taken.
    InPart,
    Ran,
}

/// How much of a run the browser's coverage was taken for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum CoverageExtent {
    Whole,
    /// A client took the debugger or the coverage over, or a page did not answer. More may have run than is recorded.
    #[serde(other)]
    Partial,
}

impl FileCoverage {
    /// `uses` has each line's number, counted from 1.
    pub(crate) fn of(path: String, uses: &BTreeMap<u32, LineUse>) -> Self {
        let mut lines = BTreeMap::<_, Vec<_>>::new();
        for (&number, &line_use) in uses {
            add_line(lines.entry(line_use).or_default(), number);
        }
        Self { path, lines }
    }

    pub(crate) fn use_of(&self, line: u32) -> Option<LineUse> {
        let has_line = |ranges: &[[u32; 2]]| {
            let index = ranges.partition_point(|[_, last]| *last < line);
            ranges.get(index).is_some_and(|[first, _]| *first <= line)
        };
        let (line_use, _) = self.lines.iter().find(|(_, ranges)| has_line(ranges))?;
        Some(*line_use)
    }
}

/// Adds a line that comes after all those in `ranges`.
pub(crate) fn add_line(ranges: &mut Vec<[u32; 2]>, number: u32) {
    match ranges.last_mut() {
        Some([_, last]) if last.saturating_add(1) == number => *last = number,
        _ => ranges.push([number, number]),
    }
}

/// The label of a step that edits the files with these paths.
pub(crate) fn edit_label<'a>(paths: impl ExactSizeIterator<Item = &'a str>) -> String {
    let unnamed = paths.len().saturating_sub(MAX_NAMED_FILES);
    let named = Vec::from_iter(paths.take(MAX_NAMED_FILES)).join(", ");
    if unnamed == 0 {
        format!("edit {named}")
    } else {
        format!("edit {named} and {unnamed} more")
    }
}
