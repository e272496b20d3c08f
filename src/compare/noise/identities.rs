//! What the records of one test prove about its *identities*: the ids that a server or a page gave to its records.
//! `compare/identities.rs` gathers the proof.

use std::collections::{HashMap, HashSet};

use regex::regex;

use super::forms::{Form, Place, Span};
use super::slots::{self, Key, SlotKind};
use crate::model::value::Class;

/// A shorter number is taken for an id only in a slot that is known to hold ids. Elsewhere it could be a quantity that
/// happens to have changed as an id did.
const MIN_DISTINCTIVE_DIGITS: usize = 3;
/// The start of an address is looked for no further back than this, so that a long text takes linear time.
const MAX_ADDRESS_BYTES: usize = 512;

#[derive(Default)]
pub(in crate::compare) struct Identities {
    /// Whether to mark every slot. The runs are lined up in that way while the proof is gathered.
    pub(in crate::compare) marks_every_slot: bool,
    /// The ids that each old id became. A number can have several, since each table of a database counts for itself.
    renamed: HashMap<String, Vec<String>>,
    /// The ids on both sides of `renamed`.
    known: HashSet<String>,
    /// Whether some of `known` are not numbers.
    has_codes: bool,
    /// The ids that both runs gave out in the same place.
    pub(in crate::compare) unchanged: HashSet<String>,
    /// The names, such as `author`, under which a renamed id was given out.
    pub(in crate::compare) names: HashSet<String>,
    /// The random-looking values that are never renamed, since both runs have them or they are written in the code.
    pub(in crate::compare) fixed: HashSet<String>,
    /// Each pair of an old and a new random value that the runs gave out in the same place, where no person reads it.
    pub(in crate::compare) given_out: HashSet<[String; 2]>,
    /// For the old run and then the new one, the counterpart of each random value that was given out and sent back.
    bound: [HashMap<String, String>; 2],
    /// For each run, the names of the scripts and style sheets that it loaded and the other run did not.
    pub(in crate::compare) built_files: [HashSet<String>; 2],
    /// The ports of the servers that each run reached, if whole runs are compared.
    pub(in crate::compare) ports: Option<[HashSet<String>; 2]>,
    /// The hosts that either run sent a request to, if whole runs are compared.
    pub(in crate::compare) hosts: Option<HashSet<String>>,
}

impl Identities {
    pub(in crate::compare) fn add_rename(&mut self, was: &str, now: &str) {
        self.renamed.entry(was.to_owned()).or_default().push(now.to_owned());
        self.known.extend([was, now].map(str::to_owned));
        self.has_codes |= !Class::Number.includes(was) || !Class::Number.includes(now);
    }

    /// Makes two random values each other's only counterpart, unless one of them has a counterpart already.
    pub(in crate::compare) fn bind(&mut self, was: &str, now: &str) {
        let [from_old, from_new] = &mut self.bound;
        if !from_old.contains_key(was) && !from_new.contains_key(now) {
            from_old.insert(was.to_owned(), now.to_owned());
            from_new.insert(now.to_owned(), was.to_owned());
        }
    }

    /// Returns the new run's id for one of the old run, if there is exactly one.
    pub(in crate::compare) fn counterpart_of(&self, was: &str) -> Option<&str> {
        let [from_old, _] = &self.bound;
        match self.renamed.get(was).map(Vec::as_slice) {
            Some([only]) => Some(only),
            _ => from_old.get(was).map(String::as_str),
        }
    }

    /// Whether an id belongs to one record in the old run, and to another in the new one.
    pub(in crate::compare) fn is_reassigned(&self, id: &str) -> bool {
        let is_new_id = || self.renamed.values().flatten().any(|new| new == id);
        self.renamed.contains_key(id) && !self.unchanged.contains(id) && is_new_id()
    }

    /// Keeps only the fixed values. A finding's key must not depend on whether this comparison happened to rename a row.
    pub(in crate::compare) fn for_keys(&self) -> Self {
        Self {
            fixed: self.fixed.clone(),
            ..Self::default()
        }
    }

    pub(super) fn is_rename(&self, was: &str, now: &str) -> bool {
        self.renamed
            .get(was)
            .is_some_and(|news| news.iter().any(|new| new == now))
    }

    /// Whether one random-looking value may stand for the other.
    pub(super) fn may_stand_for(&self, was: &str, now: &str) -> bool {
        let [from_old, from_new] = &self.bound;
        !self.fixed.contains(was)
            && !self.fixed.contains(now)
            && from_old.get(was).is_none_or(|bound| bound == now)
            && from_new.get(now).is_none_or(|bound| bound == was)
    }

    pub(super) fn were_given_out(&self, was: &str, now: &str) -> bool {
        self.given_out.contains(&[was, now].map(str::to_owned)) && self.may_stand_for(was, now)
    }

    /// Whether the byte at `position` is in an address on a site that neither run asked anything of.
    pub(super) fn is_in_foreign_address(&self, text: &str, position: usize) -> bool {
        let Some(hosts) = &self.hosts else {
            return false;
        };
        let is_boundary = |character: char| character.is_whitespace() || "\"'<>".contains(character);
        let nearby = &text[text.floor_char_boundary(position.saturating_sub(MAX_ADDRESS_BYTES))..position];
        let address = nearby.rsplit(is_boundary).next().unwrap_or_default();
        let host = regex!(r"https?://([A-Za-z0-9.-]+)[:/?#]").captures(address);
        host.is_some_and(|host| !hosts.contains(&host[1]))
    }

    pub(super) fn are_reached_ports(&self, was: &str, now: &str) -> bool {
        self.ports
            .as_ref()
            .is_none_or(|[old, new]| old.contains(was) && new.contains(now))
    }

    /// Whether these names, which lack their extension, are those of two built files of one type.
    pub(super) fn are_built_files(&self, was: &str, now: &str) -> bool {
        let [old, new] = &self.built_files;
        let fits =
            |extension| old.contains(&format!("{was}.{extension}")) && new.contains(&format!("{now}.{extension}"));
        ["js", "mjs", "css"].into_iter().any(fits)
    }

    /// Marks the names of the files that only one run's build has. The extension stays unmarked, so that a script is
    /// never taken for a style sheet.
    pub(super) fn find_built_files(&self, text: &str, place: Place) -> Vec<Span> {
        if place == Place::Shown || self.built_files.iter().any(HashSet::is_empty) {
            return Vec::new();
        }
        let names = regex!(r"([A-Za-z0-9_.~-]+)\.(?:m?js|css)\b").captures_iter(text);
        let built = names.filter(|name| self.built_files.iter().any(|files| files.contains(&name[0])));
        let stems = built.filter_map(|name| name.get(1));
        stems.map(|stem| Span::new(Form::BuiltFile, stem.range())).collect()
    }

    /// Marks the ids in a value.
    pub(super) fn find(&self, text: &str, place: Place, key: Key<'_>) -> Vec<Span> {
        if self.known.is_empty() && !self.marks_every_slot {
            return Vec::new();
        }
        let mut spans = Vec::new();
        if self.has_codes {
            for word in regex!(r"%[0-9A-Fa-f]{2}|[A-Za-z0-9_-]+").find_iter(text) {
                spans.extend(
                    self.code_in(word)
                        .map(|start| Span::new(Form::Identity, start..word.end())),
                );
            }
        }
        for slot in slots::find(text, place, key) {
            let id = &text[slot.range.clone()];
            let is_distinctive = id.len() >= MIN_DISTINCTIVE_DIGITS;
            let is_marked = match slot.kind {
                SlotKind::Bare => is_distinctive && self.known.contains(id),
                _ if self.marks_every_slot => true,
                SlotKind::Named(name) => (is_distinctive || self.names.contains(name)) && self.known.contains(id),
                SlotKind::Declared | SlotKind::Usual => self.known.contains(id),
            };
            if is_marked {
                spans.push(Span::new(Form::Identity, slot.range));
            }
        }
        spans
    }

    /// Returns where a known id that is no number begins, if the word is one or ends in one, as `row-x7k2` does.
    fn code_in(&self, word: regex::Match<'_>) -> Option<usize> {
        let after_first_part = word.as_str().find(['-', '_']).map(|separator| separator + 1);
        let start = [Some(0), after_first_part].into_iter().flatten().find(|&start| {
            let code = &word.as_str()[start..];
            self.known.contains(code) && !Class::Number.includes(code)
        })?;
        Some(word.start() + start)
    }
}
