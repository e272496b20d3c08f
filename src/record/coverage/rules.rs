//! Finds the style rules of a sheet, and remembers which of them applied.
//!
//! Development servers seldom give a sheet a source map. So a rule is also known by its own text, with the conditions
//! that it is under, wherever a file of the project has it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use cssparser::{ParseError, Parser, Token};
use regex::regex;

use super::loading::Loaded;
use super::source_map::{Source, line_starts};

const MAX_NESTING: usize = 16;

/// A rule with a block.
pub(super) struct Rule {
    /// Where it is in the text, in bytes.
    pub(super) range: Range<usize>,
    /// Its text and the preludes of the rules around it, without what a build may change.
    key: String,
    /// Whether it is a condition such as `@media`, which holds other rules and applies if they do.
    pub(super) is_group: bool,
}

/// Whether each rule that a page has loaded ever applied, by its key.
#[derive(Default)]
pub(super) struct Usage(HashMap<String, bool>);

impl Usage {
    /// Adds a sheet's rules. If it has a source map, this returns whether the rule that begins on each line of its
    /// sources applied.
    pub(super) fn add(&mut self, sheet: &Loaded, used_ends: &[usize]) -> Vec<Source<bool>> {
        let used_ends = HashSet::<_>::from_iter(used_ends);
        let units = Vec::from_iter(sheet.text.encode_utf16());
        let starts = line_starts(&units);
        let mut units_before = Vec::with_capacity(sheet.text.len() + 1);
        let mut count = 0;
        for character in sheet.text.chars() {
            units_before.extend(std::iter::repeat_n(count, character.len_utf8()));
            count += character.len_utf16();
        }
        units_before.push(count);

        let map = sheet.source_map();
        let mut by_source = BTreeMap::<u32, BTreeMap<u32, bool>>::new();
        for rule in rules_in(&sheet.text).into_iter().filter(|rule| !rule.is_group) {
            let [start, end] = [rule.range.start, rule.range.end].map(|offset| units_before[offset]);
            let is_used = used_ends.contains(&end);
            *self.0.entry(rule.key).or_default() |= is_used;
            let line = starts.partition_point(|line_start| *line_start <= start) - 1;
            if let Some(token) = map
                .as_ref()
                .and_then(|map| map.lookup_token(line as u32, (start - starts[line]) as u32))
                && token.get_dst_line() as usize == line
            {
                *by_source
                    .entry(token.get_src_id())
                    .or_default()
                    .entry(token.get_src_line())
                    .or_default() |= is_used;
            }
        }
        map.map(|map| sheet.sources(&map, by_source)).unwrap_or_default()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns `None` if no page had such a rule.
    pub(super) fn of(&self, rule: &Rule) -> Option<bool> {
        self.0.get(&rule.key).copied()
    }
}

/// Lists the style rules and the groups, each before the rules within it. Keyframes and fonts have no usage to measure.
pub(super) fn rules_in(text: &str) -> Vec<Rule> {
    let mut rules = Vec::new();
    read_rules(&mut Parser::new(text), &mut Vec::new(), &mut rules);
    rules
}

fn read_rules(parser: &mut Parser<'_>, preludes: &mut Vec<String>, rules: &mut Vec<Rule>) {
    parser.skip_whitespace();
    let mut start = parser.position();
    while let Ok(token) = parser.next().cloned() {
        if token == Token::CurlyBracketBlock {
            let prelude = plain(parser.slice_from(start));
            let is_group = regex!("^@(media|supports|container|layer|scope|starting-style)").is_match(&prelude);
            let is_measured = (is_group || !prelude.starts_with('@')) && preludes.len() < MAX_NESTING;
            let index = rules.len();
            preludes.push(prelude);
            let _ = parser.parse_nested_block(|block| {
                if is_measured {
                    read_rules(block, preludes, rules);
                }
                Ok::<_, ParseError<()>>(())
            });
            preludes.pop();
            if is_measured {
                let key = preludes.concat() + &plain(parser.slice_from(start));
                let range = start.byte_index()..parser.position().byte_index();
                rules.insert(index, Rule { range, key, is_group });
            }
        } else if token != Token::Semicolon {
            continue;
        }
        parser.skip_whitespace();
        start = parser.position();
    }
}

/// Removes comments, spaces and quotation marks, and the hashes by which Vue, Svelte and CSS modules scope a rule.
fn plain(css: &str) -> String {
    let unscoped = regex!(r"\._([\w-]+?)_[a-z0-9]{5}_\d+\b").replace_all(css, ".$1");
    let scope_or_spacing = regex!(r#"(?s)/\*.*?\*/|\[data-v-\w+\]|:where\(\.svelte-\w+\)|\.svelte-\w+|[\s"';]"#);
    scope_or_spacing.replace_all(&unscoped, "").into_owned()
}
