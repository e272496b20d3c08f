//! Lines up the nodes of two trees.

use std::time::Instant;

use super::align::{self, Pair};
use super::tree::{Node, Tree};

/// The nodes of both trees in document order. The descendants of one without a partner are left out.
/// Also the pairs whose children are the same ones in another order.
pub(super) fn pair_nodes(old: &Tree, new: &Tree, deadline: Instant) -> (Vec<Pair>, Vec<(usize, usize)>) {
    let mut reordered = Vec::new();
    let (mut pairs, mut pending) = (Vec::with_capacity(new.nodes.len()), vec![(Some(0), Some(0))]);
    while let Some(pair) = pending.pop() {
        let (Some(a), Some(b)) = pair else {
            pairs.push(pair);
            continue;
        };
        if old.nodes[a].shape == new.nodes[b].shape && old.subtree(a).len() == new.subtree(b).len() {
            pairs.extend(old.subtree(a).map(Some).zip(new.subtree(b).map(Some)));
            continue;
        }
        pairs.push(pair);
        let (olds, news): (Vec<_>, Vec<_>) = (old.children(a).collect(), new.children(b).collect());
        let shapes =
            |tree: &Tree, nodes: &[usize]| nodes.iter().map(|&node| tree.nodes[node].shape).collect::<Vec<_>>();
        let alike = |a: usize, b: usize| fingerprint(&old.nodes[olds[a]], &new.nodes[news[b]]);
        let (was, now) = (shapes(old, &olds), shapes(new, &news));
        let children = match permutation(&was, &now) {
            Some(children) => {
                reordered.push((a, b));
                children
            }
            None => align::in_order(&was, &now, deadline, alike),
        };
        pending.extend(children.into_iter().rev().map(|(a, b)| (a.map(|a| olds[a]), b.map(|b| news[b]))));
    }
    (pairs, reordered)
}

/// `None` unless `new` is `old` in another order.
fn permutation(old: &[u64], new: &[u64]) -> Option<Vec<Pair>> {
    let sorted = |shapes: &[u64]| {
        let mut places: Vec<_> = (0..shapes.len()).collect();
        places.sort_by_key(|&place| shapes[place]);
        places
    };
    let mut pairs: Vec<_> =
        (old.len() == new.len() && old != new).then(|| sorted(old).into_iter().zip(sorted(new)))?.collect();
    pairs.sort_by_key(|(_, b)| *b);
    pairs.iter().all(|&(a, b)| old[a] == new[b]).then(|| pairs.into_iter().map(|(a, b)| (Some(a), Some(b))).collect())
}

/// 0 for different tags; otherwise more, the more that start tags and contents have in common.
fn fingerprint(old: &Node, new: &Node) -> u32 {
    if old.line.tag != new.line.tag {
        return 0;
    }
    let shared = (old.sketch & new.sketch).count_ones() * 16 / (old.sketch | new.sketch).count_ones();
    let has_same_id = old.line.text_of("id").is_some_and(|id| new.line.text_of("id") == Some(id));
    1 + shared + 4 * u32::from(old.line.shape == new.line.shape) + 16 * u32::from(has_same_id)
}
