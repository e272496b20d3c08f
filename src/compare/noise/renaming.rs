//! Pairs the generated names of one run with those of the other, one to one.
//!
//! If the id `:r1:` became `:r5:`, every reference to it must have become `:r5:` too. One that did not is a change.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use aho_corasick::{AhoCorasick, MatchKind};

use super::forms::Place;

/// Mentions of an id are replaced only if it is at least this long. A shorter one could occur in any text by chance.
const MIN_MENTIONED_ID_LENGTH: usize = 6;

/// Maps each generated name of the old run to its counterpart in the new run.
#[derive(Default)]
pub(in crate::compare) struct Renaming<'a> {
    new_names: HashMap<&'a str, &'a str>,
    /// The renamed element ids that the new run does not use for anything else.
    ids: Vec<Rename<'a>>,
    /// Finds the old names in `ids`. It is built when first needed.
    id_finder: OnceCell<Option<AhoCorasick>>,
}

/// Counts how often each old name corresponds to each new one, to choose the renaming that fits best.
#[derive(Default)]
pub(super) struct Ballot<'a> {
    tallies: HashMap<Rename<'a>, Tally>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Rename<'a> {
    was: &'a str,
    now: &'a str,
}

/// The support for one rename.
struct Tally {
    /// Whether it was seen in an `id` attribute, which is where a name is defined.
    is_definition: bool,
    votes: usize,
    /// How many other renames were seen before it. This breaks ties.
    order: usize,
}

impl<'a> Ballot<'a> {
    pub(super) fn vote(&mut self, was: &'a str, now: &'a str, place: Place) {
        let order = self.tallies.len();
        let tally = self.tallies.entry(Rename { was, now }).or_insert(Tally {
            is_definition: false,
            votes: 0,
            order,
        });
        tally.is_definition |= place == Place::Id;
        tally.votes += 1;
    }

    /// Where renames conflict, a definition wins, then the one with most votes, and then a name that stays the same.
    pub(super) fn into_renaming(self) -> Renaming<'a> {
        let mut ranked: Vec<_> = self.tallies.into_iter().collect();
        ranked.sort_by_key(|(rename, tally)| {
            let is_changed = rename.was != rename.now;
            (
                Reverse(tally.is_definition),
                Reverse(tally.votes),
                is_changed,
                tally.order,
            )
        });

        let mut renaming = Renaming::default();
        let mut taken = HashSet::new();
        for (rename, tally) in ranked {
            if renaming.new_names.contains_key(rename.was) || taken.contains(rename.now) {
                continue;
            }
            taken.insert(rename.now);
            renaming.new_names.insert(rename.was, rename.now);
            if tally.is_definition && rename.was.len() >= MIN_MENTIONED_ID_LENGTH {
                renaming.ids.push(rename);
            }
        }
        renaming.ids.retain(|rename| !taken.contains(rename.was));
        renaming
    }
}

impl<'a> Renaming<'a> {
    pub(super) fn new_name_of(&self, old_name: &str) -> Option<&'a str> {
        self.new_names.get(old_name).copied()
    }

    /// Replaces each mention of a renamed id in `text`, as in a link's fragment, a selector, `url(#…)` or a script.
    pub(super) fn follow_ids(&self, text: String) -> String {
        if self.ids.is_empty() {
            return text;
        }
        let finder = self.id_finder.get_or_init(|| {
            let old_ids = self.ids.iter().map(|rename| rename.was);
            AhoCorasick::builder()
                .match_kind(MatchKind::LeftmostLongest)
                .build(old_ids)
                .ok()
        });
        let Some(finder) = finder else {
            return text;
        };
        let mut followed = String::with_capacity(text.len());
        finder.replace_all_with(&text, &mut followed, |found, _, followed| {
            followed.push_str(self.ids[found.pattern()].now);
            true
        });
        followed
    }
}
