//! Names the line of the project that made a change, by looking for the change's words in what git says the branch
//! edited. A line is named only if it is the only one that fits.

use std::collections::HashSet;

use regex::regex;

use super::changes::{Change, ChangeKind, State, StepPair};
use super::layout_change::{LayoutChange, LayoutEffect, StyleSource};
use crate::model::layout::with_comparable_colours;
use crate::store::git;
use crate::store::run::Run;

/// Fewer characters than this could be on any line.
const MIN_CLUE_BYTES: usize = 3;
/// A longer line is minified or generated, and no person edited it.
const MAX_LINE_BYTES: usize = 1000;
/// A branch that edits more lines than this is not searched.
const MAX_LINES: usize = 20_000;

/// The edits between the commits of two runs, outside the tests.
#[derive(Default)]
pub(super) struct Patch(Vec<Hunk>);

/// Some adjacent lines that were replaced.
struct Hunk {
    file: String,
    /// The number of the first added line. If none was added, it is that of the line before the removed ones.
    first_line: usize,
    removed: Vec<String>,
    added: Vec<String>,
}

impl Patch {
    /// The patch is empty unless the working directory's repository has the code of both runs.
    pub(super) fn between([old, new]: [&Run; 2]) -> Self {
        let (Some(earlier), Some(later)) = (&old.manifest.git_commit, &new.manifest.git_commit) else {
            return Self::default();
        };
        // The uncommitted edits of a run are known only while it is being recorded.
        let is_working_tree = new.manifest.git_modified;
        if old.manifest.git_modified || (is_working_tree && new.is_sealed()) {
            return Self::default();
        }
        let text = git::patch(earlier, (!is_working_tree).then_some(later)).unwrap_or_default();
        if text.lines().count() > MAX_LINES {
            return Self::default();
        }
        let test_files = HashSet::<_>::from_iter(
            new.tests()
                .unwrap_or_default()
                .into_iter()
                .filter_map(|test| test.name.file),
        );
        let mut hunks = hunks_in(&text);
        hunks.retain(|hunk| {
            !hunk.file.contains("webwitness.accepted/") && !test_files.iter().any(|file| hunk.file.ends_with(file))
        });
        Self(hunks)
    }

    pub(super) fn add_sources(&self, pairs: &mut [StepPair]) {
        for pair in pairs {
            for change in &mut pair.dom.changes {
                change.source = self.line_of_markup(change);
            }
            for change in &mut pair.layout.changes {
                if let Some(line) = self.line_of_style(change) {
                    change.source = Some(StyleSource::Line(line));
                }
            }
        }
    }

    fn line_of_markup(&self, change: &Change) -> Option<String> {
        let clue = |state: State, whole: &Option<String>| {
            let pieces = match change.kind {
                ChangeKind::Text | ChangeKind::Attribute => Vec::from_iter(
                    change
                        .words
                        .iter()
                        .filter(|words| words.state == state)
                        .map(|words| words.text.as_str()),
                ),
                ChangeKind::Added | ChangeKind::Removed => whole
                    .as_deref()
                    .unwrap_or_default()
                    .split(['<', '>', '"', '…'])
                    .collect(),
                ChangeKind::Moved => Vec::new(),
            };
            let longest = pieces.into_iter().map(str::trim).max_by_key(|piece| piece.len())?;
            (longest.len() >= MIN_CLUE_BYTES).then(|| longest.to_owned())
        };
        let clues = [clue(State::Removed, &change.before), clue(State::Added, &change.after)];
        self.only_line(
            clues
                .each_ref()
                .map(|clue| clue.as_ref().map(|clue| move |line: &str| line.contains(clue))),
        )
    }

    /// Finds the declaration in its source file, where the run has only a built sheet.
    fn line_of_style(&self, change: &LayoutChange) -> Option<String> {
        let (LayoutEffect::Style(style) | LayoutEffect::Size(style)) = &change.effect else {
            return None;
        };
        // A state's property is named as in `color on :hover`.
        let property = style.name.split(' ').next()?;
        let value = with_comparable_colours(&style.to);
        let declares = |line: &str| {
            let mut declarations = regex!(r"([\w-]+)\s*:\s*([^;{}]+)").captures_iter(line);
            declarations.any(|found| &found[1] == property && with_comparable_colours(found[2].trim()) == value)
        };
        self.only_line([None, Some(declares)])
    }

    /// Returns the one place where a removed line passes the first test and an added line the second. A test that is
    /// absent is not applied.
    fn only_line(&self, [was, now]: [Option<impl Fn(&str) -> bool>; 2]) -> Option<String> {
        let mut places = Vec::new();
        for hunk in &self.0 {
            if was
                .as_ref()
                .is_some_and(|was| !hunk.removed.iter().any(|line| was(line)))
            {
                continue;
            }
            let Some(now) = &now else {
                places.extend(was.as_ref().map(|_| (hunk, hunk.first_line)));
                continue;
            };
            let numbered = (hunk.first_line..).zip(&hunk.added);
            let fitting = numbered.filter(|(_, line)| line.len() <= MAX_LINE_BYTES && now(line));
            places.extend(fitting.map(|(number, _)| (hunk, number)));
        }
        match places[..] {
            // Line 0 is the place of what was removed from a file's start, or with the whole file.
            [(hunk, number)] if number > 0 => Some(format!("{}:{number}", hunk.file)),
            _ => None,
        }
    }
}

/// Parses a unified diff that has no context.
fn hunks_in(patch: &str) -> Vec<Hunk> {
    let mut hunks = Vec::<Hunk>::new();
    let mut file = "";
    let mut is_in_header = false;
    for line in patch.lines() {
        if line.starts_with("diff ") {
            is_in_header = true;
        } else if let Some(range) = regex!(r"^@@ -\S+ \+(\d+)").captures(line) {
            is_in_header = false;
            hunks.push(Hunk {
                file: file.trim_end_matches('\t').to_owned(),
                first_line: range[1].parse().unwrap_or_default(),
                removed: Vec::new(),
                added: Vec::new(),
            });
        } else if is_in_header {
            file = line.strip_prefix("+++ ").unwrap_or(file);
        } else if let Some(hunk) = hunks.last_mut() {
            hunk.removed.extend(line.strip_prefix('-').map(String::from));
            hunk.added.extend(line.strip_prefix('+').map(String::from));
        }
    }
    hunks
}
