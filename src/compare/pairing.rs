//! Pairs each node of one tree with its counterpart in another, from the root down.

use std::time::Instant;

use super::align::{self, Pair, Unordered};
use super::noise::{Form, Value};
use super::tree::{Node, Tree};
use super::wrappers::Children;

/// How the nodes of two trees correspond.
pub(super) struct NodePairs {
    /// The nodes of both trees in document order. The descendants of a node without a partner are left out.
    pub(super) pairs: Vec<Pair>,
    /// The old and the new node of each pair whose children are the same ones in another order.
    pub(super) reordered: Vec<[usize; 2]>,
    /// The [wrappers](super::wrappers) that only one tree has. They are not in `pairs`, and their contents are.
    pub(super) wrappers: Vec<Pair>,
}

pub(super) fn pair_nodes(old: &Tree, new: &Tree, deadline: Instant) -> NodePairs {
    let mut pairs = Vec::with_capacity(new.nodes.len());
    let mut reordered = Vec::new();
    let mut wrappers = Vec::new();
    let mut pending = vec![Pair::both(0, 0)];
    while let Some(pair) = pending.pop() {
        let Some([a, b]) = pair.matched() else {
            pairs.push(pair);
            continue;
        };
        if old.nodes[a].shape == new.nodes[b].shape && old.subtree(a).len() == new.subtree(b).len() {
            pairs.extend(old.subtree(a).zip(new.subtree(b)).map(|(a, b)| Pair::both(a, b)));
            continue;
        }
        pairs.push(pair);

        let old_side = Children::of(old, a, new, b);
        let new_side = Children::of(new, b, old, a);
        wrappers.extend(old_side.wrappers.iter().map(|&node| Pair {
            old: Some(node),
            new: None,
        }));
        wrappers.extend(new_side.wrappers.iter().map(|&node| Pair {
            old: None,
            new: Some(node),
        }));
        let old_children = old_side.nodes;
        let new_children = new_side.nodes;
        let old_shapes = shapes(old, &old_children);
        let new_shapes = shapes(new, &new_children);
        let child_likeness = |a: usize, b: usize| likeness(&old.nodes[old_children[a]], &new.nodes[new_children[b]]);
        // Scripts add to the head as they load, so its order depends on timing.
        let children = if new.nodes[b].line.tag == "head" {
            in_any_order(&old_shapes, &new_shapes, deadline, child_likeness)
        } else if let Some(children) = permutation(&old_shapes, &new_shapes) {
            reordered.push([a, b]);
            children
        } else {
            align::in_order(&old_shapes, &new_shapes, deadline, child_likeness)
        };
        for child in children.into_iter().rev() {
            pending.push(Pair {
                old: child.old.map(|index| old_children[index]),
                new: child.new.map(|index| new_children[index]),
            });
        }
    }
    NodePairs {
        pairs,
        reordered,
        wrappers,
    }
}

fn shapes(tree: &Tree, nodes: &[usize]) -> Vec<u64> {
    nodes.iter().map(|&node| tree.nodes[node].shape).collect()
}

/// Pairs equal items wherever they are, and then lines up the rest.
fn in_any_order(old: &[u64], new: &[u64], deadline: Instant, likeness: impl Fn(usize, usize) -> u32) -> Vec<Pair> {
    let [old_items, new_items] = [old, new].map(|shapes| Vec::from_iter(shapes.iter().copied().enumerate()));
    let mut matching = Unordered::new(old_items, new_items);
    matching.pair_by(|(_, shape)| *shape, |_, _| true);
    let mut pairs = Vec::from_iter(matching.pairs.iter().map(|[(a, _), (b, _)]| Pair::both(*a, *b)));

    let (old_rest, old_shapes): (Vec<_>, Vec<_>) = matching.old.into_iter().unzip();
    let (new_rest, new_shapes): (Vec<_>, Vec<_>) = matching.new.into_iter().unzip();
    for pair in align::in_order(&old_shapes, &new_shapes, deadline, |a, b| {
        likeness(old_rest[a], new_rest[b])
    }) {
        pairs.push(Pair {
            old: pair.old.map(|index| old_rest[index]),
            new: pair.new.map(|index| new_rest[index]),
        });
    }
    pairs
}

/// Pairs equal items, in the new order, if `new` is `old` in another order.
fn permutation(old: &[u64], new: &[u64]) -> Option<Vec<Pair>> {
    if old.len() != new.len() || old == new {
        return None;
    }
    let sorted_indexes = |shapes: &[u64]| {
        let mut indexes = Vec::from_iter(0..shapes.len());
        indexes.sort_by_key(|&index| shapes[index]);
        indexes
    };
    let mut pairs = Vec::new();
    for (a, b) in sorted_indexes(old).into_iter().zip(sorted_indexes(new)) {
        if old[a] != new[b] {
            return None;
        }
        pairs.push(Pair::both(a, b));
    }
    pairs.sort_by_key(|pair| pair.new);
    Some(pairs)
}

/// Scores how similar two nodes are, for alignment. Different tags score 0, which forbids the pair. Otherwise the score
/// is 1, plus up to 16 for similar contents, 4 for an equal start tag and 16 for an equal id.
fn likeness(old: &Node, new: &Node) -> u32 {
    if old.line.tag != new.line.tag {
        return 0;
    }
    let shared_sixteenths = (old.sketch & new.sketch).count_ones() * 16 / (old.sketch | new.sketch).count_ones();
    let has_same_start_tag = old.line.shape == new.line.shape;
    // Once rows are numbered anew, an equal number belongs to another row.
    let is_steady = |id: &&Value| id.ids().all(|(form, _)| form != Form::Identity);
    let old_id = old.line.field("id").filter(is_steady);
    let has_same_id = old_id.is_some_and(|id| new.line.text_of("id") == Some(&id.text));
    1 + shared_sixteenths + 4 * u32::from(has_same_start_tag) + 16 * u32::from(has_same_id)
}
