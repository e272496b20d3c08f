//! Writes and reads the hunks of a unified diff, and works out how two versions of a file differ from their patches alone.

use std::fmt;
use std::time::Duration;

use regex::regex;
use similar::{ChangeTag, TextDiff};

const CONTEXT_LINES: usize = 3;
/// After this long, the diff settles for a longer patch.
const DIFF_TIMEOUT: Duration = Duration::from_secs(1);
/// A patch that reaches further down than this is not applied. It comes from a run, and so could say anything.
const MAX_LINES: usize = 500_000;
/// This begins the stand-in for a line that no patch shows. No text file has it.
const UNKNOWN: char = '\0';

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Patch(Vec<Hunk>);

#[derive(Clone, Debug, PartialEq)]
struct Hunk {
    /// How many lines of the old file and of the new one come before it.
    skipped: [usize; 2],
    lines: Vec<(ChangeTag, String)>,
}

/// A line of a file that patches have been applied to.
#[derive(Clone)]
enum Line {
    /// It is the original file's line with this index.
    Original(usize),
    Added(String),
}

impl Patch {
    pub(crate) fn between(old: &str, new: &str) -> Self {
        Self::between_lines(&Vec::from_iter(old.lines()), &Vec::from_iter(new.lines()))
    }

    /// Each side is a series of patches to one original file, which is not needed. Returns the patch from the result of
    /// the first series to that of the second.
    pub(crate) fn between_results(sides: [&[Self]; 2]) -> Option<Self> {
        let hunks = || sides.into_iter().flatten().flat_map(|patch| &patch.0);
        let furthest = hunks().map(|hunk| hunk.skipped[0]).max().unwrap_or_default();
        let length = furthest.checked_add(hunks().map(|hunk| hunk.lines.len()).sum())?;
        if length > MAX_LINES {
            return None;
        }
        let mut original = Vec::from_iter((0..length).map(|index| format!("{UNKNOWN}{index}")));
        let mut results = Vec::new();
        for patches in sides {
            let mut lines = Vec::from_iter((0..length).map(Line::Original));
            for patch in patches {
                lines = patch.applied_to(&lines, &mut original)?;
            }
            results.push(lines);
        }
        let [old, new] = [0, 1].map(|side| Vec::from_iter(results[side].iter().map(|line| line.text(&original))));
        Some(Self::between_lines(&old, &new))
    }

    pub(crate) fn parse(text: &str) -> Self {
        let mut hunks = Vec::<Hunk>::new();
        for line in text.lines() {
            if let Some(header) = regex!(r"^@@ -(\d+),(\d+) \+(\d+),(\d+) @@").captures(line) {
                let number = |group: usize| header[group].parse::<usize>().unwrap_or_default();
                // An empty range is written as the line before it.
                let skipped = [1, 3].map(|start| number(start).saturating_sub(usize::from(number(start + 1) > 0)));
                hunks.push(Hunk {
                    skipped,
                    lines: Vec::new(),
                });
            } else if let (Some(hunk), Some((sign, text))) = (hunks.last_mut(), line.split_at_checked(1)) {
                let tag = match sign {
                    "+" => ChangeTag::Insert,
                    "-" => ChangeTag::Delete,
                    _ => ChangeTag::Equal,
                };
                hunk.lines.push((tag, text.to_owned()));
            }
        }
        Self(hunks)
    }

    /// How many lines it adds, and how many it removes.
    pub(crate) fn counts(&self) -> [usize; 2] {
        [ChangeTag::Insert, ChangeTag::Delete].map(|tag| self.0.iter().map(|hunk| hunk.count(tag)).sum())
    }

    /// Each line that it adds, with its number in the new file, counted from 1.
    pub(crate) fn added_lines(&self) -> Vec<(usize, &str)> {
        let mut added = Vec::new();
        for hunk in &self.0 {
            let in_new_file = hunk.lines.iter().filter(|(tag, _)| *tag != ChangeTag::Delete);
            for (offset, (tag, text)) in in_new_file.enumerate() {
                if *tag == ChangeTag::Insert {
                    added.push((hunk.skipped[1].saturating_add(offset + 1), text.as_str()));
                }
            }
        }
        added
    }

    fn between_lines(old: &[&str], new: &[&str]) -> Self {
        let diff = TextDiff::configure().timeout(DIFF_TIMEOUT).diff_slices(old, new);
        let mut hunks = Vec::new();
        for group in diff.grouped_ops(CONTEXT_LINES) {
            let Some(first) = group.first() else { continue };
            let changes = group.iter().flat_map(|operation| diff.iter_changes(operation));
            let mut hunk = Hunk {
                skipped: [first.old_range().start, first.new_range().start],
                lines: changes
                    .map(|change| (change.tag(), change.value().to_owned()))
                    .collect(),
            };
            hunk.hide_unknown_lines();
            hunks.push(hunk);
        }
        Self(hunks)
    }

    /// Applies this patch, and fills in the lines of `original` that it shows. Returns `None` if it does not fit.
    fn applied_to(&self, lines: &[Line], original: &mut [String]) -> Option<Vec<Line>> {
        let mut result = Vec::new();
        let mut next = 0;
        for hunk in &self.0 {
            result.extend_from_slice(lines.get(next..hunk.skipped[0])?);
            next = hunk.skipped[0];
            for (tag, text) in &hunk.lines {
                if *tag == ChangeTag::Insert {
                    result.push(Line::Added(text.clone()));
                    continue;
                }
                let line = lines.get(next)?;
                next += 1;
                if let Line::Original(index) = line {
                    original[*index].clone_from(text);
                }
                if *tag == ChangeTag::Equal {
                    result.push(line.clone());
                }
            }
        }
        result.extend_from_slice(&lines[next..]);
        Some(result)
    }
}

impl Hunk {
    fn count(&self, wanted: ChangeTag) -> usize {
        self.lines.iter().filter(|(tag, _)| *tag == wanted).count()
    }

    fn hide_unknown_lines(&mut self) {
        let is_unknown = |(_, text): &(ChangeTag, String)| text.starts_with(UNKNOWN);
        while self.lines.pop_if(|line| is_unknown(line)).is_some() {}
        let leading = self.lines.iter().take_while(|line| is_unknown(line)).count();
        self.lines.drain(..leading);
        self.skipped = self.skipped.map(|skipped| skipped + leading);
        for line in self.lines.iter_mut().filter(|line| is_unknown(line)) {
            line.1 = "…".into();
        }
    }
}

impl Line {
    fn text<'a>(&'a self, original: &'a [String]) -> &'a str {
        match self {
            Self::Original(index) => &original[*index],
            Self::Added(text) => text,
        }
    }
}

impl fmt::Display for Patch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for hunk in &self.0 {
            let range = |side: usize, own: ChangeTag| {
                let length = hunk.count(ChangeTag::Equal) + hunk.count(own);
                format!(
                    "{},{length}",
                    hunk.skipped[side].saturating_add(usize::from(length > 0))
                )
            };
            writeln!(
                formatter,
                "@@ -{} +{} @@",
                range(0, ChangeTag::Delete),
                range(1, ChangeTag::Insert)
            )?;
            for (tag, text) in &hunk.lines {
                writeln!(formatter, "{tag}{text}")?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(edit: impl Fn(usize) -> Option<&'static str>) -> String {
        String::from_iter((1..=40).map(|number| edit(number).map_or(format!("line {number}\n"), String::from)))
    }

    #[test]
    fn two_patches_of_one_file_give_the_patch_between_their_results() {
        let original = file(|_| None);
        let first = file(|number| {
            [(5, "five\nand more\n"), (20, "twenty\n")]
                .iter()
                .find(|(at, _)| *at == number)
                .map(|(_, text)| *text)
        });
        let second = file(|number| {
            [(5, "five\nand more\n"), (30, ""), (40, "end\n")]
                .iter()
                .find(|(at, _)| *at == number)
                .map(|(_, text)| *text)
        });
        let [to_first, to_second] =
            [&first, &second].map(|text| Patch::parse(&Patch::between(&original, text).to_string()));
        let expected = Patch::between(&first, &second);
        assert_eq!(expected.added_lines(), [(21, "line 20"), (40, "end")]);
        assert_eq!(
            Patch::between_results([&to_first, &to_second].map(std::slice::from_ref)),
            Some(expected.clone())
        );
        assert_eq!(Patch::between_results([&[], &[to_first, expected]]), Some(to_second));
    }

    #[test]
    fn a_patch_that_does_not_fit_is_refused() {
        for text in [
            "@@ -99999999999,1 +1,1 @@\n-a\n",
            "@@ -9,1 +9,1 @@\n-a\n@@ -1,1 +1,1 @@\n-b\n",
        ] {
            assert_eq!(Patch::between_results([&[], &[Patch::parse(text)]]), None);
        }
    }
}
