//! Adds up V8's counters for one script, and says what became of each line of its sources.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::loading::Loaded;
use super::source_map::{Source, line_starts};
use crate::model::run::LineUse;
use crate::record::browser::cdp::profiler::{CoverageRange, FunctionCoverage};

/// What follows a `return` counts as not run, though it only closes the block.
const NOT_CODE: &str = " \t\r\n{}()[];,";

/// The start and the end of some code, in UTF-16 units. In this order, a function comes before those within it.
type Span = (usize, Reverse<usize>);

/// The parts of a script that have run.
///
/// Each reading has the counts since the last, and leaves out most functions that did not run meanwhile. So a part is
/// credited to its own function, and never to one within it that this reading does not mention.
#[derive(Default)]
pub(super) struct Execution {
    functions: BTreeMap<Span, BTreeSet<Span>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Ran,
    Skipped,
    Uncalled,
}

/// The fates of the code on one line.
#[derive(Clone, Copy, Default)]
struct Tally {
    has_run: bool,
    has_skipped: bool,
    has_uncalled: bool,
}

impl Execution {
    pub(super) fn add(&mut self, functions: &[FunctionCoverage]) {
        for function in functions {
            // The first range is the whole function, and the later ones are the blocks that have other counts.
            if let Some(whole) = function.ranges.first() {
                self.functions
                    .entry(span_of(whole))
                    .or_default()
                    .extend(parts_that_ran(&function.ranges));
            }
        }
    }

    pub(super) fn lines_of(&self, script: &Loaded) -> Vec<Source<LineUse>> {
        if self.functions.is_empty() {
            return Vec::new();
        }
        let units = Vec::from_iter(script.text.encode_utf16());
        let fates = self.fate_of_each(units.len());
        let starts = line_starts(&units);
        let fate_at = |offset: usize| {
            let is_code = !NOT_CODE.encode_utf16().any(|plain| Some(&plain) == units.get(offset));
            fates.get(offset).copied().filter(|_| is_code)
        };
        let Some(map) = script.source_map() else {
            let mut lines = BTreeMap::<u32, Tally>::new();
            for ((number, &start), line) in (0..).zip(&starts).zip(script.text.split('\n')) {
                if !["//", "/*", "* "]
                    .iter()
                    .any(|comment| line.trim_start().starts_with(comment))
                {
                    for fate in (start..start + line.encode_utf16().count()).filter_map(fate_at) {
                        lines.entry(number).or_default().add(fate);
                    }
                }
            }
            return vec![Source {
                name: script.url.clone(),
                text: Some(script.text.clone()),
                lines: uses(lines),
            }];
        };
        let mut by_source = BTreeMap::<u32, BTreeMap<u32, Tally>>::new();
        for token in map.tokens().filter(|token| token.has_source()) {
            let start = starts.get(token.get_dst_line() as usize);
            if let Some(fate) = start.and_then(|start| fate_at(start + token.get_dst_col() as usize)) {
                let lines = by_source.entry(token.get_src_id()).or_default();
                lines.entry(token.get_src_line()).or_default().add(fate);
            }
        }
        script.sources(
            &map,
            by_source
                .into_iter()
                .map(|(source, lines)| (source, uses(lines)))
                .collect(),
        )
    }

    fn fate_of_each(&self, length: usize) -> Vec<Fate> {
        let mut fates = vec![Fate::Uncalled; length];
        let mut paint = |(start, Reverse(end)): Span, fate| {
            if let Some(part) = fates.get_mut(start..end.min(length)) {
                part.fill(fate);
            }
        };
        for (&function, parts) in &self.functions {
            paint(
                function,
                if parts.is_empty() {
                    Fate::Uncalled
                } else {
                    Fate::Skipped
                },
            );
            for &part in parts {
                paint(part, Fate::Ran);
            }
        }
        fates
    }
}

impl Tally {
    fn add(&mut self, fate: Fate) {
        self.has_run |= fate == Fate::Ran;
        self.has_skipped |= fate == Fate::Skipped;
        self.has_uncalled |= fate == Fate::Uncalled;
    }

    fn line_use(self) -> LineUse {
        match self {
            Self { has_run: false, .. } => LineUse::Never,
            Self { has_uncalled: true, .. } => LineUse::Uncalled,
            Self { has_skipped: true, .. } => LineUse::InPart,
            _ => LineUse::Ran,
        }
    }
}

fn uses(tallies: BTreeMap<u32, Tally>) -> BTreeMap<u32, LineUse> {
    tallies
        .into_iter()
        .map(|(line, tally)| (line, tally.line_use()))
        .collect()
}

fn span_of(range: &CoverageRange) -> Span {
    (range.start_offset as usize, Reverse(range.end_offset as usize))
}

/// The ranges nest, each after the one around it, and the innermost has the count that applies.
fn parts_that_ran(ranges: &[CoverageRange]) -> Vec<Span> {
    let mut parts = Vec::new();
    let mut open = Vec::<&CoverageRange>::new();
    let mut position = 0;
    let mut advance = |to: i64, within: &CoverageRange| {
        let start = within.start_offset.max(position);
        if within.count > 0 && start < to {
            parts.push((start as usize, Reverse(to as usize)));
        }
        position = position.max(to);
    };
    for range in ranges {
        while let Some(ended) = open.pop_if(|outer| outer.end_offset <= range.start_offset) {
            advance(ended.end_offset, ended);
        }
        if let Some(outer) = open.last() {
            advance(range.start_offset, outer);
        }
        open.push(range);
    }
    while let Some(ended) = open.pop() {
        advance(ended.end_offset, ended);
    }
    parts
}
