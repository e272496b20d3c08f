//! Pairs the items of two lists. A poor pairing makes a diff longer, but never hides a change.

use std::collections::{HashMap, VecDeque};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::ops::Range;
use std::time::Instant;

use similar::{Algorithm, DiffTag, capture_diff_deadline};

use crate::system::clock;

/// How many unmatched items of each list are scored against each other at a time.
const WINDOW: usize = 64;
/// The window size once the deadline has passed.
const WINDOW_AFTER_DEADLINE: usize = 2;
/// How many old items with an equal key are tried as a new item's partner.
const MAX_CANDIDATES: usize = 64;

/// An index into the old list and one into the new. An item without a partner has `None` opposite.
#[derive(Clone, Copy)]
pub(super) struct Pair {
    pub(super) old: Option<usize>,
    pub(super) new: Option<usize>,
}

/// Pairs the items of two lists whose order does not matter. Call `pair_by` repeatedly, with a looser key each time.
pub(super) struct Unordered<T> {
    /// Each old item that has a partner, with that partner.
    pub(super) pairs: Vec<[T; 2]>,
    /// The old items that have no partner yet.
    pub(super) old: Vec<T>,
    /// The new items that have no partner yet.
    pub(super) new: Vec<T>,
}

/// Pairs two lists of keys, and keeps their order. Equal keys are paired first. The items between those are paired so
/// that their total `likeness` is greatest, and a likeness of 0 forbids a pair.
pub(super) fn in_order(
    old: &[u64],
    new: &[u64],
    deadline: Instant,
    likeness: impl Fn(usize, usize) -> u32,
) -> Vec<Pair> {
    let mut pairs = Vec::with_capacity(old.len().max(new.len()));
    let mut next_old = 0;
    let mut next_new = 0;
    for [a, b] in equal_items(old, new, deadline) {
        pair_unequal(next_old..a, next_new..b, deadline, &likeness, &mut pairs);
        pairs.push(Pair::both(a, b));
        next_old = a + 1;
        next_new = b + 1;
    }
    pair_unequal(
        next_old..old.len(),
        next_new..new.len(),
        deadline,
        &likeness,
        &mut pairs,
    );
    pairs
}

/// A hash for use within one process. It can differ between Rust releases, so it must never be stored.
pub(super) fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

impl Pair {
    pub(super) fn both(old: usize, new: usize) -> Self {
        Self {
            old: Some(old),
            new: Some(new),
        }
    }

    fn removed(old: usize) -> Self {
        Self {
            old: Some(old),
            new: None,
        }
    }

    fn added(new: usize) -> Self {
        Self {
            old: None,
            new: Some(new),
        }
    }

    /// The old and the new index, if the item has a partner.
    pub(super) fn matched(self) -> Option<[usize; 2]> {
        Some([self.old?, self.new?])
    }
}

impl<T> Unordered<T> {
    pub(super) fn new(old: Vec<T>, new: Vec<T>) -> Self {
        Self {
            pairs: Vec::new(),
            old,
            new,
        }
    }

    /// Pairs each remaining new item with the first remaining old item that has an equal `key` and that `fits` accepts.
    pub(super) fn pair_by(&mut self, key: impl Fn(&T) -> u64, fits: impl Fn(&T, &T) -> bool) {
        // Each old item keeps its index, so that those left over can be put back in order.
        let mut waiting = HashMap::<u64, VecDeque<(usize, T)>>::new();
        for (index, item) in self.old.drain(..).enumerate() {
            waiting.entry(key(&item)).or_default().push_back((index, item));
        }
        for item in std::mem::take(&mut self.new) {
            let partner = waiting.get_mut(&key(&item)).and_then(|queue| {
                let partner_index = queue
                    .iter()
                    .take(MAX_CANDIDATES)
                    .position(|(_, old)| fits(old, &item))?;
                queue.remove(partner_index)
            });
            match partner {
                Some((_, old)) => self.pairs.push([old, item]),
                None => self.new.push(item),
            }
        }
        let mut left_over = Vec::from_iter(waiting.into_values().flatten());
        left_over.sort_by_key(|(index, _)| *index);
        self.old.extend(left_over.into_iter().map(|(_, item)| item));
    }
}

/// The old and the new index of each item that both lists have, in order.
fn equal_items(old: &[u64], new: &[u64], deadline: Instant) -> Vec<[usize; 2]> {
    let unmoved = (0..old.len().min(new.len())).filter(|&index| old[index] == new[index]);
    let in_place = Vec::from_iter(unmoved.map(|index| [index, index]));
    let edits_in_place = old.len() - in_place.len();
    let is_same_length = old.len() == new.len();
    if is_same_length && edits_in_place <= 1 {
        return in_place;
    }

    let mut shifted = Vec::new();
    let mut edits_if_shifted = 0;
    for operation in capture_diff_deadline(Algorithm::Myers, old, 0..old.len(), new, 0..new.len(), Some(deadline)) {
        match operation.as_tag_tuple() {
            (DiffTag::Equal, old, new) => shifted.extend(old.zip(new).map(<[usize; 2]>::from)),
            (_, old, new) => edits_if_shifted += old.len().max(new.len()),
        }
    }
    // Among repeated items, such as table cells, Myers' diff can mistake an edit for a removal plus an addition. So
    // items are paired by position whenever that needs no more edits.
    if is_same_length && edits_in_place <= edits_if_shifted {
        in_place
    } else {
        shifted
    }
}

/// Finds the pairing with the greatest total likeness, in a window that slides so that the work stays linear.
fn pair_unequal(
    mut old: Range<usize>,
    mut new: Range<usize>,
    deadline: Instant,
    likeness: &impl Fn(usize, usize) -> u32,
    pairs: &mut Vec<Pair>,
) {
    while !old.is_empty() && !new.is_empty() {
        let window = if clock::now() < deadline {
            WINDOW
        } else {
            WINDOW_AFTER_DEADLINE
        };
        let rows = old.len().min(window);
        let columns = new.len().min(window);
        let cell = |row, column| row * (columns + 1) + column;

        // Dynamic programming: each cell is the best total for the old items from its row on and the new items from its
        // column on.
        let mut best = vec![0; cell(rows, columns) + 1];
        for row in (0..rows).rev() {
            for column in (0..columns).rev() {
                let if_paired = likeness(old.start + row, new.start + column) + best[cell(row + 1, column + 1)];
                let if_unpaired = best[cell(row + 1, column)].max(best[cell(row, column + 1)]);
                best[cell(row, column)] = if_paired.max(if_unpaired);
            }
        }

        // Choices near the window's end ignore the items that follow it, so they are deferred to the next window.
        let sees_everything = rows == old.len() && columns == new.len();
        let reach = if sees_everything { window } else { window / 2 };
        let mut row = 0;
        let mut column = 0;
        while row < rows.min(reach) && column < columns.min(reach) {
            let total = best[cell(row, column)];
            let alike = likeness(old.start, new.start);
            let pair = if alike > 0 && total == alike + best[cell(row + 1, column + 1)] {
                Pair::both(old.start, new.start)
            } else if total == best[cell(row + 1, column)] {
                Pair::removed(old.start)
            } else {
                Pair::added(new.start)
            };
            if pair.old.is_some() {
                old.start += 1;
                row += 1;
            }
            if pair.new.is_some() {
                new.start += 1;
                column += 1;
            }
            pairs.push(pair);
        }
    }
    pairs.extend(old.map(Pair::removed));
    pairs.extend(new.map(Pair::added));
}
