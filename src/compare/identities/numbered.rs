//! Decides which numbers and short codes are renamed ids. They occur by chance too, so each needs more proof than its
//! form.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::given::Given;
use crate::compare::align::hash;
use crate::compare::noise::Identities;
use crate::compare::noise::slots::{self, SlotKind};

/// An id of the old run, and what the new run has in its place.
type Rename = [String; 2];

#[derive(Default)]
pub(super) struct Ballot {
    columns: HashMap<u64, Column>,
    support: BTreeMap<Rename, Support>,
}

/// One slot in all the rows of a list, such as the id in each row's link. Its ids belong to one kind of record.
#[derive(Default)]
struct Column {
    votes: HashMap<Rename, usize>,
    is_declared: bool,
}

/// The reasons to believe one rename.
#[derive(Default)]
struct Support {
    /// Whether a name such as `data-id` says that it is an id.
    is_declared: bool,
    /// Whether the answer to a write gave it out, as that of a new record.
    is_fresh: bool,
    /// The attributes and members that have it where ids are usual.
    usual_in: BTreeSet<String>,
    /// The other names that it was given out under.
    names: BTreeSet<String>,
}

impl Ballot {
    pub(super) fn vote(&mut self, given: &Given<'_>) {
        let [old, new] = given.values;
        if old.shape() != new.shape() {
            return;
        }
        // Ports, dates and the like are marked in their own forms, and are not among the ids.
        let [old_slots, new_slots] = given.values.map(|value| {
            let mut found = slots::find(&value.text, value.place, given.key);
            found.retain(|slot| value.has_id_at(&slot.range));
            found
        });
        if old_slots.len() != new_slots.len() {
            return;
        }
        let Given { source, name, .. } = *given;
        for (index, (old_slot, slot)) in old_slots.into_iter().zip(new_slots).enumerate() {
            let rename @ [was, now] = [&old.text[old_slot.range], &new.text[slot.range]];
            let rename = rename.map(str::to_owned);
            if let SlotKind::Named(name) = slot.kind
                && was != now
            {
                self.support
                    .entry(rename.clone())
                    .or_default()
                    .names
                    .insert(name.to_owned());
            }
            if source.echoes(was, now) {
                continue;
            }
            let is_declared = slot.kind == SlotKind::Declared || (source.answers_a_write && name == "location");
            let column = self
                .columns
                .entry(hash((source.address, given.column, new.shape(), index)))
                .or_default();
            column.is_declared = is_declared;
            *column.votes.entry(rename.clone()).or_default() += 1;
            if was == now {
                continue;
            }
            let support = self.support.entry(rename).or_default();
            support.is_declared |= is_declared;
            support.is_fresh |= is_declared && source.answers_a_write;
            if slot.kind == SlotKind::Usual {
                support.usual_in.insert(name.to_owned());
            }
            if let slots::Key::Control(control) = given.key {
                support.names.insert(control.to_owned());
            }
        }
    }

    pub(super) fn has_renames(&self) -> bool {
        !self.support.is_empty()
    }

    pub(super) fn conclude(&self, identities: &mut Identities) {
        let refused = HashSet::<_>::from_iter(self.columns.values().flat_map(Column::contradicted));
        let declared = || self.columns.values().filter(|column| column.is_declared);
        let renumbered_lists = declared().filter(|column| column.renames().count() > 1);
        let in_renumbered_list = HashSet::<_>::from_iter(renumbered_lists.flat_map(Column::renames));
        let fixtures = Vec::from_iter(declared().map(Column::unchanged).filter(|ids| ids.len() > 1));

        identities
            .unchanged
            .extend(self.columns.values().flat_map(Column::unchanged).cloned());

        for (rename @ [was, now], support) in &self.support {
            let is_an_id = support.is_declared || support.usual_in.len() > 1;
            // If a list has both ids in both runs, the page has more likely picked another of its rows.
            let are_fixtures = fixtures.iter().any(|ids| ids.contains(was) && ids.contains(now));
            let is_another_kind = support.is_fresh || in_renumbered_list.contains(rename);
            if is_an_id && !refused.contains(rename) && (!are_fixtures || is_another_kind) {
                identities.add_rename(was, now);
                identities.names.extend(support.names.iter().cloned());
            }
        }
    }
}

impl Column {
    fn renames(&self) -> impl Iterator<Item = &Rename> {
        self.votes.keys().filter(|[was, now]| was != now)
    }

    fn unchanged(&self) -> HashSet<&String> {
        self.votes
            .keys()
            .filter(|[was, now]| was == now)
            .map(|[id, _]| id)
            .collect()
    }

    /// Returns the renames that cannot hold. A renaming is one to one, and a list that has the same ids in both runs
    /// has none.
    fn contradicted(&self) -> Vec<&Rename> {
        let mut votes_by_id = [HashMap::<_, Vec<_>>::new(), HashMap::new()];
        for (rename, &votes) in &self.votes {
            for (by_id, id) in votes_by_id.iter_mut().zip(rename) {
                by_id.entry(id).or_default().push(votes);
            }
        }
        let [olds, news] = &votes_by_id;
        let has_same_ids = olds.len() == news.len() && olds.keys().all(|id| news.contains_key(id));
        let has_rival = |rename: &Rename| {
            let is_as_strong = |votes: &&usize| **votes >= self.votes[rename];
            let mut sides = votes_by_id.iter().zip(rename);
            // The rename itself is one of those counted.
            sides.any(|(by_id, id)| by_id[id].iter().filter(is_as_strong).count() > 1)
        };
        self.renames()
            .filter(|rename| has_same_ids || has_rival(rename))
            .collect()
    }
}
