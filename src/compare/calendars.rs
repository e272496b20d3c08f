//! Recognises dates that a page spreads over several elements: a calendar's grid of days, and a date whose parts are in
//! separate elements. A date has *moved* if it differs only because the runs were recorded on different days.
//!
//! An array of two has the old run's item first and the new run's second.

use std::collections::BTreeSet;
use std::ops::{Range, RangeInclusive};

use time::Date;

use super::noise::{Noise, Place, Value};
use super::tree::Tree;

const DAYS_IN_A_MONTH: RangeInclusive<usize> = 28..=31;
const DAYS_IN_A_WEEK: usize = 7;
/// The number of every day that a month can have.
const ALL_DAYS: Range<u8> = 1..32;
/// The other parts of a date are looked for within this many ancestors of one part.
const MAX_ANCESTORS: usize = 3;
/// An element with more text nodes than this is not a single date.
const MAX_TEXTS: usize = 9;
/// A longer text is not one part of a date.
const MAX_PART_BYTES: usize = 12;

/// Removes from both trees each calendar grid that differs only because the runs were recorded on different days.
///
/// Such a grid shows the month of its run, or the next month, and styles today, past days and future days the same way
/// in both runs.
pub(super) fn without_moved_grids(trees: [Tree; 2], noise: &mut Noise) -> [Tree; 2] {
    let moved_todays: Vec<[Date; 2]> = noise.evidence.dates.todays().filter(|[old, new]| old != new).collect();
    if moved_todays.is_empty() || noise.options.raw {
        return trees;
    }
    let [old_grids, new_grids] = trees.each_ref().map(Grid::all_in);
    if old_grids.len() != new_grids.len() {
        return trees;
    }
    let mut moved = Vec::new();
    for (old, new) in old_grids.iter().zip(&new_grids) {
        if moved_todays
            .iter()
            .any(|todays| have_moved_with_today([old, new], *todays, noise))
        {
            let nodes = [old.node, new.node];
            noise.count("calendar", nodes);
            moved.push(nodes);
        }
    }
    if moved.is_empty() {
        return trees;
    }
    [0, 1].map(|run| trees[run].without(|node| moved.iter().any(|nodes| nodes[run] == node)))
}

/// Whether a short text that differs is part of a date that moved, such as the day in a badge that has the month too.
pub(super) fn is_part_of_moved_date(trees: [&Tree; 2], nodes: [usize; 2], noise: &Noise) -> bool {
    let [old_tree, new_tree] = trees;
    let [old_node, new_node] = nodes;
    if noise.options.raw || !is_short_text(old_tree, old_node) || !is_short_text(new_tree, new_node) {
        return false;
    }
    let ancestors = old_tree.lineage(old_node).zip(new_tree.lineage(new_node)).skip(1);
    for (old_ancestor, new_ancestor) in ancestors.take(MAX_ANCESTORS) {
        let (old_nodes, old_texts): (Vec<usize>, Vec<&str>) = old_tree.texts(old_ancestor).take(MAX_TEXTS + 1).unzip();
        let new_texts: Vec<&str> = new_tree
            .texts(new_ancestor)
            .take(MAX_TEXTS + 1)
            .map(|(_, text)| text)
            .collect();
        if old_texts.len() == new_texts.len()
            && old_texts.len() <= MAX_TEXTS
            && let Some(position) = old_nodes.iter().position(|&node| node == old_node)
            && joins_into_moved_date([&old_texts, &new_texts], position, noise)
        {
            return true;
        }
    }
    false
}

fn is_short_text(tree: &Tree, node: usize) -> bool {
    tree.nodes[node]
        .line
        .text_of("")
        .is_some_and(|text| text.len() <= MAX_PART_BYTES)
}

/// Whether the text at `position`, joined with some of its neighbours, forms a date that moved.
fn joins_into_moved_date([old_texts, new_texts]: [&[&str]; 2], position: usize, noise: &Noise) -> bool {
    for first in 0..=position {
        for last in position.max(first + 1)..old_texts.len() {
            for separator in [" ", ""] {
                let was = old_texts[first..=last].join(separator);
                let now = new_texts[first..=last].join(separator);
                if noise.is_moved_date(&was, &now) {
                    return true;
                }
            }
        }
    }
    false
}

/// Whether the different dates of the two runs explain every difference between two grids.
fn have_moved_with_today([old, new]: [&Grid<'_>; 2], [old_today, new_today]: [Date; 2], noise: &Noise) -> bool {
    let show_this_month = old.has_days_of_month(old_today, 0)
        && new.has_days_of_month(new_today, 0)
        && old.marks_only_on(old_today.day()) == new.marks_only_on(new_today.day());
    let show_next_month = old.has_days_of_month(old_today, 1)
        && new.has_days_of_month(new_today, 1)
        && old.marks_only_on(old_today.day()).is_empty();
    if !show_this_month && !show_next_month {
        return false;
    }

    for (old_days, new_days) in stretches_around(old_today).into_iter().zip(stretches_around(new_today)) {
        if let Some(old_marks) = old.marks_shared_by(old_days)
            && let Some(new_marks) = new.marks_shared_by(new_days)
            && old_marks != new_marks
        {
            return false;
        }
    }

    let old_labels = old.labels(noise);
    let new_labels = new.labels(noise);
    old_labels.len() == new_labels.len()
        && old_labels
            .iter()
            .zip(&new_labels)
            .all(|(was, now)| noise.alike(was, now))
}

/// Returns the numbers of the days in the whole month, in its past, and in its future.
fn stretches_around(today: Date) -> [Range<u8>; 3] {
    [ALL_DAYS, ALL_DAYS.start..today.day(), today.day() + 1..ALL_DAYS.end]
}

/// An element that shows the days of one month.
struct Grid<'a> {
    tree: &'a Tree,
    /// The innermost element that contains all the days.
    node: usize,
    /// The text node of each day, from the first of the month.
    days: Vec<usize>,
}

/// The classes and states that set a day's cell apart, such as `today` or `disabled`.
type Marks<'a> = BTreeSet<&'a str>;

impl<'a> Grid<'a> {
    /// Finds each sequence of texts that counts from 1 to the length of a month.
    fn all_in(tree: &'a Tree) -> Vec<Self> {
        let mut grids = Vec::new();
        let mut days = Vec::new();
        for (node, text) in tree.texts(0) {
            let Ok(number) = text.parse::<usize>() else {
                continue;
            };
            if number != days.len() + 1 {
                grids.extend(Self::around(tree, std::mem::take(&mut days)));
            }
            // The number either continues the sequence, or is a 1 that starts a new one.
            if number == days.len() + 1 {
                days.push(node);
            }
        }
        grids.extend(Self::around(tree, days));
        grids
    }

    /// Returns the grid around `days`, if there are as many of them as a month has.
    fn around(tree: &'a Tree, days: Vec<usize>) -> Option<Self> {
        if !DAYS_IN_A_MONTH.contains(&days.len()) {
            return None;
        }
        let last_day = days.last()?;
        let node = tree
            .lineage(days[0])
            .find(|&ancestor| tree.subtree(ancestor).contains(last_day))?;
        Some(Self { tree, node, days })
    }

    /// Whether the grid has as many days as the month that is `months_ahead` after today's.
    fn has_days_of_month(&self, today: Date, months_ahead: u8) -> bool {
        let month = today.month().nth_next(months_ahead);
        let is_next_year = u8::from(month) < u8::from(today.month());
        let year = today.year() + i32::from(is_next_year);
        self.days.len() == usize::from(month.length(year))
    }

    /// Returns the marks on the elements around one day's number, or `None` if the grid has no such day.
    fn marks_on(&self, day: u8) -> Option<Marks<'a>> {
        let text_node = *self.days.get(usize::from(day) - 1)?;
        let mut marks = Marks::new();
        for ancestor in self
            .tree
            .lineage(text_node)
            .skip(1)
            .take_while(|&ancestor| ancestor != self.node)
        {
            let line = &self.tree.nodes[ancestor].line;
            // Other attributes are left out, because they may have the date itself in them.
            for name in ["class", "aria-current", "aria-selected"] {
                marks.extend(line.text_of(name).unwrap_or_default().split_whitespace());
            }
            if line.text_of("disabled").is_some() || line.text_of("aria-disabled") == Some("true") {
                marks.insert("disabled");
            }
        }
        Some(marks)
    }

    /// Returns the marks that this day has and no other. One with a number in it, such as `day-7`, does not count.
    fn marks_only_on(&self, day: u8) -> Marks<'a> {
        let other_days = ALL_DAYS.filter(|other| *other != day);
        let other_marks: Marks<'_> = other_days.filter_map(|other| self.marks_on(other)).flatten().collect();
        let mut marks = self.marks_on(day).unwrap_or_default();
        marks.retain(|mark| !other_marks.contains(mark) && !mark.contains(char::is_numeric));
        marks
    }

    /// Returns the marks that all of `days` have. It is `None` for less than a week, whose days could share a
    /// weekday's mark by chance.
    fn marks_shared_by(&self, days: Range<u8>) -> Option<Marks<'a>> {
        let marks_by_day: Vec<Marks<'a>> = days.filter_map(|day| self.marks_on(day)).collect();
        if marks_by_day.len() < DAYS_IN_A_WEEK {
            return None;
        }
        marks_by_day.into_iter().reduce(|shared, marks| &shared & &marks)
    }

    /// Returns the grid's texts that have letters in them, such as the names of the month and the weekdays.
    fn labels(&self, noise: &Noise) -> Vec<Value> {
        let texts = self.tree.texts(self.node).map(|(_, text)| text);
        let labels = texts.filter(|text| text.contains(char::is_alphabetic));
        labels.map(|text| noise.scan(text, Place::Shown)).collect()
    }
}
