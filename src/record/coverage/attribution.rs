//! Finds the file of the project, and the line in it, for each line that was measured.
//!
//! A line counts only if the file has the text that the browser had. So a server that sends an outdated build leaves the
//! changed lines unmeasured, and cannot pass them off as run.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use regex::regex;
use similar::{ChangeTag, TextDiff};

use super::rules::{Rule, Usage, rules_in};
use super::source_map::Source;
use crate::model::run::{FileCoverage, LineUse};
use crate::store::code::{Content, Project, has_styles, is_markup};

/// At most this many files are searched for a rule, or for a script that is written within a page.
const MAX_SEARCHED_FILES: usize = 2000;
const ALIGNING_TIMEOUT: Duration = Duration::from_millis(200);

pub(super) struct Attribution<'a> {
    project: &'a Project,
    /// The paths of the files that have each name.
    by_name: HashMap<&'a str, Vec<&'a str>>,
    markup_files: Vec<&'a str>,
    texts: HashMap<&'a str, Rc<str>>,
    /// The best use of each line of each file, counted from 1.
    uses: BTreeMap<&'a str, BTreeMap<u32, LineUse>>,
}

impl<'a> Attribution<'a> {
    pub(super) fn new(project: &'a Project) -> Self {
        let mut by_name = HashMap::<_, Vec<_>>::new();
        let paths = project.files.iter().map(String::as_str);
        for path in paths.clone() {
            by_name
                .entry(path.rsplit('/').next().unwrap_or(path))
                .or_default()
                .push(path);
        }
        Self {
            project,
            by_name,
            markup_files: paths.filter(|path| is_markup(path)).take(MAX_SEARCHED_FILES).collect(),
            texts: HashMap::new(),
            uses: BTreeMap::new(),
        }
    }

    pub(super) fn add_script(&mut self, source: Source<LineUse>) {
        let named = self.file_of(&source);
        let Some(text) = &source.text else {
            for (&line, &line_use) in &source.lines {
                self.mark(named, line, line_use);
            }
            return;
        };
        let use_of = |line: usize| source.lines.get(&(line as u32)).copied();
        if let Some((path, first_line)) = self.page_with(text) {
            for (&line, &line_use) in &source.lines {
                self.mark(Some(path), first_line + line, line_use);
            }
        } else if let Some(path) = named.or_else(|| self.template_like(text)) {
            // A component's markup has no code of its own when it is constant, and yet it may be what changed.
            let without_code = (!is_markup(path)).then_some(LineUse::NoCode);
            for [in_source, in_file] in equal_lines(text, &self.text_of(path)) {
                if let Some(line_use) = use_of(in_source).or(without_code) {
                    self.mark(Some(path), in_file as u32, line_use);
                }
            }
        }
    }

    /// `source` says whether the rule that begins on each line applied.
    pub(super) fn add_mapped_sheet(&mut self, source: Source<bool>) {
        let Some(path) = self.file_of(&source) else { return };
        let in_file = self.text_of(path);
        let text = source.text.as_deref().unwrap_or(&in_file);
        let uses = uses_of_lines(text, |_, first_line| source.lines.get(&first_line).copied());
        for [in_source, in_file] in equal_lines(text, &in_file) {
            if let Some(&line_use) = uses.get(&(in_source as u32)) {
                self.mark(Some(path), in_file as u32, line_use);
            }
        }
    }

    pub(super) fn add_rules(&mut self, usage: &Usage) {
        let paths = self
            .project
            .files
            .iter()
            .filter(|path| !usage.is_empty() && has_styles(path));
        for path in paths.take(MAX_SEARCHED_FILES) {
            let text = self.text_of(path);
            let css = if is_markup(path) {
                styles_within(&text)
            } else {
                text.to_string()
            };
            for (line, line_use) in uses_of_lines(&css, |rule, _| usage.of(rule)) {
                self.mark(Some(path), line, line_use);
            }
        }
    }

    pub(super) fn into_files(self) -> Vec<FileCoverage> {
        self.uses
            .iter()
            .map(|(path, uses)| FileCoverage::of((*path).to_owned(), uses))
            .collect()
    }

    /// `line` counts from 0.
    fn mark(&mut self, path: Option<&'a str>, line: u32, line_use: LineUse) {
        if let Some(path) = path {
            let best = self
                .uses
                .entry(path)
                .or_default()
                .entry(line.saturating_add(1))
                .or_insert(line_use);
            *best = line_use.max(*best);
        }
    }

    /// Among the files with the source's name, chooses by the longest common ending of the paths, and then by the text.
    fn file_of<T>(&mut self, source: &Source<T>) -> Option<&'a str> {
        let name = percent_decode_str(source.name.split(['?', '#']).next()?).decode_utf8_lossy();
        let mut ranked = Vec::new();
        for path in self.by_name.get(name.rsplit('/').next()?)?.clone() {
            let common = name
                .rsplit('/')
                .zip(path.rsplit('/'))
                .take_while(|(a, b)| a == b)
                .count();
            let likeness = source
                .text
                .as_ref()
                .map_or(1.0, |text| share_in(text, &self.text_of(path)));
            ranked.push(((likeness == 1.0, common, (likeness * 1000.0) as u32), path));
        }
        ranked.sort_unstable();
        match ranked[..] {
            [.., (second, _), (best, _)] if second == best => None,
            [.., ((_, _, thousandths), path)] => (thousandths >= 300).then_some(path),
            [] => None,
        }
    }

    /// Finds the page that has exactly this script within it, and the line on which the script begins.
    fn page_with(&mut self, script: &str) -> Option<(&'a str, u32)> {
        let element_end = format!(">{script}</script");
        self.markup_files.clone().into_iter().find_map(|path| {
            let text = self.text_of(path);
            let start = text.find(&element_end)?;
            Some((path, text[..start].matches('\n').count() as u32))
        })
    }

    /// Finds the template that has most of this script's lines, for a script into which the server wrote values.
    fn template_like(&mut self, script: &str) -> Option<&'a str> {
        let is_short = script.len() < 100_000;
        let mut paths = self.markup_files.clone().into_iter().filter(|_| is_short);
        paths.find(|path| share_in(script, &self.text_of(path)) > 0.6)
    }

    fn text_of(&mut self, path: &'a str) -> Rc<str> {
        let read = || match self.project.read(path) {
            Content::Text(text) => text.replace("\r\n", "\n").into(),
            _ => Rc::default(),
        };
        self.texts.entry(path).or_insert_with(read).clone()
    }
}

/// The share of the lines of `part` that `whole` has too, counting only those with some word in them.
fn share_in(part: &str, whole: &str) -> f64 {
    let known = HashSet::<_>::from_iter(whole.lines().map(str::trim));
    let wordy = Vec::from_iter(
        part.lines()
            .map(str::trim)
            .filter(|line| line.contains(char::is_alphanumeric)),
    );
    wordy.iter().filter(|line| known.contains(*line)).count() as f64 / wordy.len().max(1) as f64
}

/// The numbers, from 0, of the lines that two texts have in common.
fn equal_lines(old: &str, new: &str) -> Vec<[usize; 2]> {
    let [old, new] = [old, new].map(|text| Vec::from_iter(text.trim_start_matches('\u{feff}').lines().map(str::trim)));
    let diff = TextDiff::configure().timeout(ALIGNING_TIMEOUT).diff_slices(&old, &new);
    let equal = diff
        .iter_all_changes()
        .filter(|change| change.tag() == ChangeTag::Equal);
    equal
        .filter_map(|change| Some([change.old_index()?, change.new_index()?]))
        .collect()
}

/// Keeps only the content of the `<style>` elements, each on the lines that it had.
fn styles_within(markup: &str) -> String {
    let mut css = String::new();
    let mut copied_to = 0;
    for style in regex!(r"(?is)<style\b[^>]*>(.*?)</style")
        .captures_iter(markup)
        .filter_map(|found| found.get(1))
    {
        css.extend(markup[copied_to..style.start()].matches('\n'));
        css += style.as_str();
        copied_to = style.end();
    }
    css
}

/// Gives each line of a sheet the use of the innermost rule that it is in. `is_used` gets a rule and its first line,
/// and returns `None` for a rule that no page had.
fn uses_of_lines(css: &str, is_used: impl Fn(&Rule, u32) -> Option<bool>) -> BTreeMap<u32, LineUse> {
    let breaks = Vec::from_iter(css.match_indices('\n').map(|(offset, _)| offset));
    let line_at = |offset: usize| breaks.partition_point(|line_end| *line_end < offset) as u32;
    let mut uses = BTreeMap::new();
    // This is where the last rule ended, and the use that its last line had then.
    let mut previous = None::<(usize, u32, LineUse)>;
    let (groups, rules): (Vec<_>, Vec<_>) = rules_in(css).into_iter().partition(|rule| rule.is_group);
    for rule in &rules {
        let [first, last] = [rule.range.start, rule.range.end].map(line_at);
        let Some(is_used) = is_used(rule, first) else { continue };
        let line_use = if is_used { LineUse::Ran } else { LineUse::Never };
        uses.extend((first..=last).map(|line| (line, line_use)));
        if previous.is_some_and(|(end, line, other)| end <= rule.range.start && line == first && other != line_use) {
            uses.insert(first, LineUse::InPart);
        }
        previous = uses.get(&last).map(|&last_use| (rule.range.end, last, last_use));
    }
    for group in groups.iter().rev() {
        let [first, last] = [group.range.start, group.range.end].map(line_at);
        if let Some(best) = uses.range(first..=last).map(|(_, line_use)| *line_use).max() {
            uses.entry(first).or_insert(best);
        }
    }
    uses
}
