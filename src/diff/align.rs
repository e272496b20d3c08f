//! Pairs the items of two lists. A poor pairing makes a diff longer, but never hides a change.

use std::collections::{HashMap, VecDeque};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::ops::Range;
use std::time::Instant;

use similar::{Algorithm, DiffTag, capture_diff_deadline};

use crate::clock;

/// How many unequal items on each side are weighed against each other at once.
const WINDOW: usize = 64;
/// How many items with the right key are offered a partner before giving up.
const MAX_OFFERS: usize = 64;

/// Places in the old and the new list; an item without a partner has `None` opposite.
pub(super) type Pair = (Option<usize>, Option<usize>);

/// Pairs in order: equal keys first, and between them by `fingerprint`, where 0 forbids a pair.
pub(super) fn in_order(
    old: &[u64],
    new: &[u64],
    deadline: Instant,
    fingerprint: impl Fn(usize, usize) -> u32,
) -> Vec<Pair> {
    let mut pairs = Vec::with_capacity(old.len().max(new.len()));
    let mut done = (0, 0);
    for (a, b) in equal_items(old, new, deadline) {
        pair_unequal(done.0..a, done.1..b, deadline, &fingerprint, &mut pairs);
        pairs.push((Some(a), Some(b)));
        done = (a + 1, b + 1);
    }
    pair_unequal(done.0..old.len(), done.1..new.len(), deadline, &fingerprint, &mut pairs);
    pairs
}

/// Two lists whose order does not matter, paired off by ever looser keys.
pub(super) struct Unordered<T> {
    pub(super) pairs: Vec<(T, T)>,
    pub(super) old: Vec<T>,
    pub(super) new: Vec<T>,
}

impl<T> Unordered<T> {
    pub(super) fn new(old: Vec<T>, new: Vec<T>) -> Self {
        Self { pairs: Vec::new(), old, new }
    }

    /// Pairs what is left by equal `key`, first with first, as far as `fits` agrees.
    pub(super) fn pair_by(&mut self, key: impl Fn(&T) -> u64, fits: impl Fn(&T, &T) -> bool) {
        let mut waiting = HashMap::<u64, VecDeque<(usize, T)>>::new();
        for (place, item) in self.old.drain(..).enumerate() {
            waiting.entry(key(&item)).or_default().push_back((place, item));
        }
        for item in std::mem::take(&mut self.new) {
            let partner = waiting.get_mut(&key(&item)).and_then(|queue| {
                let place = queue.iter().take(MAX_OFFERS).position(|(_, old)| fits(old, &item))?;
                queue.remove(place)
            });
            match partner {
                Some((_, old)) => self.pairs.push((old, item)),
                None => self.new.push(item),
            }
        }
        let mut left: Vec<_> = waiting.into_values().flatten().collect();
        left.sort_by_key(|(place, _)| *place);
        self.old.extend(left.into_iter().map(|(_, item)| item));
    }
}

pub(super) fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

fn equal_items(old: &[u64], new: &[u64], deadline: Instant) -> Vec<(usize, usize)> {
    let in_place: Vec<_> = (0..old.len().min(new.len())).filter(|&at| old[at] == new[at]).map(|at| (at, at)).collect();
    let is_same_length = old.len() == new.len();
    if is_same_length && old.len() - in_place.len() <= 1 {
        return in_place;
    }
    let (mut shifted, mut edits) = (Vec::new(), 0);
    for operation in capture_diff_deadline(Algorithm::Myers, old, 0..old.len(), new, 0..new.len(), Some(deadline)) {
        match operation.as_tag_tuple() {
            (DiffTag::Equal, old, new) => shifted.extend(old.zip(new)),
            (_, old, new) => edits += old.len().max(new.len()),
        }
    }
    // Among repeated items, such as table cells, an edit can also be read as a removal and an addition.
    if is_same_length && old.len() - in_place.len() <= edits { in_place } else { shifted }
}

/// Finds the pairing with the most fingerprint, in a window that slides so that the work stays linear.
fn pair_unequal(
    mut old: Range<usize>,
    mut new: Range<usize>,
    deadline: Instant,
    fingerprint: &impl Fn(usize, usize) -> u32,
    pairs: &mut Vec<Pair>,
) {
    while !old.is_empty() && !new.is_empty() {
        let window = if clock::now() < deadline { WINDOW } else { 2 };
        let (rows, columns) = (old.len().min(window), new.len().min(window));
        let cell = |row, column| row * (columns + 1) + column;
        // The best total for the items from this row and column on.
        let mut best = vec![0; cell(rows, columns) + 1];
        for row in (0..rows).rev() {
            for column in (0..columns).rev() {
                let paired = fingerprint(old.start + row, new.start + column) + best[cell(row + 1, column + 1)];
                best[cell(row, column)] = paired.max(best[cell(row + 1, column)]).max(best[cell(row, column + 1)]);
            }
        }
        let reach = if (rows, columns) == (old.len(), new.len()) { window } else { window / 2 };
        let (mut row, mut column) = (0, 0);
        while row < rows.min(reach) && column < columns.min(reach) {
            let (here, alike) = (best[cell(row, column)], fingerprint(old.start, new.start));
            let is_pair = alike > 0 && here == alike + best[cell(row + 1, column + 1)];
            let is_removed = !is_pair && here == best[cell(row + 1, column)];
            let pair =
                ((is_pair || is_removed).then(|| old.next()).flatten(), (!is_removed).then(|| new.next()).flatten());
            row += usize::from(pair.0.is_some());
            column += usize::from(pair.1.is_some());
            pairs.push(pair);
        }
    }
    pairs.extend(old.map(|at| (Some(at), None)));
    pairs.extend(new.map(|at| (None, Some(at))));
}
