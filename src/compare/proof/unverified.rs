//! Finds the changed lines that a run did not show to have run.

use std::collections::BTreeMap;

use regex::regex;
use serde::Serialize;

use crate::model::patch::Patch;
use crate::model::run::{ChangeToFile, FileChange, FileCoverage, LineUse, add_line};
use crate::store::code::is_source;

#[derive(Debug, PartialEq, Serialize)]
pub(crate) struct UnverifiedLines {
    pub(crate) path: String,
    pub(crate) shortfall: Shortfall,
    /// The first and the last line of each range. There is none if the whole file is meant.
    pub(crate) lines: Vec<[u32; 2]>,
    /// The first of those lines.
    pub(crate) first_text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Shortfall {
    /// The code never ran, or the CSS rule never applied.
    NeverRan,
    BranchNotTaken,
    /// A page loaded the file, but not these lines as code. They are markup, or the build is outdated.
    LinesNotMeasured,
    /// No page loaded the file in a way that could be measured, as with the server's code.
    FileNotMeasured,
    /// It is not known which of its lines changed.
    NoPatch,
}

impl UnverifiedLines {
    pub(crate) fn count(&self) -> usize {
        self.lines.iter().map(|[first, last]| (last - first) as usize + 1).sum()
    }

    fn new(path: &str, shortfall: Shortfall, first_text: &str) -> Self {
        Self {
            path: path.to_owned(),
            shortfall,
            lines: Vec::new(),
            first_text: first_text.trim().to_owned(),
        }
    }
}

/// The gravest shortfall comes first.
pub(super) fn in_files(files: &[FileChange], coverage: &[FileCoverage]) -> Vec<UnverifiedLines> {
    let mut unverified = Vec::new();
    for file in files.iter().filter(|file| file.change != ChangeToFile::Removed) {
        match (coverage.iter().find(|measured| measured.path == file.path), &file.patch) {
            (None, _) if !is_source(&file.path) => {}
            (None, _) => unverified.push(UnverifiedLines::new(&file.path, Shortfall::FileNotMeasured, "")),
            (Some(_), None) => unverified.push(UnverifiedLines::new(&file.path, Shortfall::NoPatch, "")),
            (Some(measured), Some(patch)) => unverified.extend(in_patch(&Patch::parse(patch), measured)),
        }
    }
    unverified.sort_by_key(|lines| lines.shortfall);
    unverified
}

fn in_patch(patch: &Patch, measured: &FileCoverage) -> Vec<UnverifiedLines> {
    let comment_or_punctuation = regex!(r"^\s*(//|/\*|\* |<!--|</\w*>\s*$|</?(script|style)>\s*$|[\W_]*$)");
    let mut by_shortfall = BTreeMap::new();
    for (number, text) in patch.added_lines() {
        let Ok(number) = u32::try_from(number) else { continue };
        let shortfall = match measured.use_of(number) {
            _ if comment_or_punctuation.is_match(text) => continue,
            Some(LineUse::Ran | LineUse::NoCode) => continue,
            Some(LineUse::Never | LineUse::Uncalled) => Shortfall::NeverRan,
            Some(LineUse::InPart) => Shortfall::BranchNotTaken,
            None => Shortfall::LinesNotMeasured,
        };
        let entry = by_shortfall.entry(shortfall);
        add_line(
            &mut entry
                .or_insert_with(|| UnverifiedLines::new(&measured.path, shortfall, text))
                .lines,
            number,
        );
    }
    by_shortfall.into_values().collect()
}
