//! The edits that turn one tree into another, noise aside.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::align::{self, Pair, hash};
use super::comparison::{Change, ChangeKind, Changes};
use super::noise::{Noise, Period, Place, Value};
use super::options::Options;
use super::tree::{Line, MAX_SHOWN_CHARACTERS, Node, Tree};
use super::{dom, json, words};
use crate::clock;
use crate::terminal::shortened;

/// The time for lining up one pair of trees. It halves whenever it runs out, which bounds the whole diff.
const PATIENCE: Duration = Duration::from_secs(2);
const MAX_LISTED: usize = 500;

/// Compares documents, and holds what carries over from one pair to the next.
pub(super) struct Differ<'a> {
    pub(super) noise: Noise<'a>,
    reader: dom::Reader,
    patience: Duration,
}

/// The edits between two documents, by a key that an edit keeps for as long as it persists.
pub(super) type Standing = HashMap<u64, usize>;

#[derive(Default)]
pub(super) struct Edits {
    /// Those that were not standing already.
    pub(super) fresh: Changes,
    /// Whether any of those is more than an animation could make.
    pub(super) has_substance: bool,
    pub(super) persisting: usize,
    pub(super) standing: Standing,
    pub(super) unequal: Unequal,
}

/// What was passed over in the DOM, but will differ in a screenshot.
#[derive(Clone, Copy, Default)]
pub(super) struct Unequal {
    pub(super) texts: usize,
    pub(super) elements: usize,
}

struct Edit<'a> {
    kind: ChangeKind,
    tree: &'a Tree,
    node: usize,
    /// Absent if the whole node came or went.
    field: Option<FieldEdit<'a>>,
}

struct FieldEdit<'a> {
    name: &'a str,
    old: Option<&'a Value>,
    new: Option<&'a Value>,
    /// `old` with its noise as the new side has it.
    expected: String,
}

impl<'a> Differ<'a> {
    pub(super) fn new(options: &'a Options, periods: Option<[Period; 2]>) -> Self {
        Self { noise: Noise::new(options, periods), reader: dom::Reader::default(), patience: PATIENCE }
    }

    pub(super) fn deadline(&self) -> Instant {
        clock::now() + self.patience
    }

    pub(super) fn ran_out_of_time(&self) -> bool {
        self.patience < PATIENCE
    }

    pub(super) fn dom(&mut self, old: &str, new: &str, standing: &Standing) -> Edits {
        if old == new && self.noise.options.selectors.is_empty() {
            return Edits::default();
        }
        let [old, new] = [old, new].map(|file| self.reader.read(file, &self.noise));
        let mut edits = self.trees(&old, &new, standing);
        edits.unequal.elements = self.unequal_ignored(&old, &new).max(self.unequal_ignored(&new, &old));
        edits
    }

    /// `None` unless both are JSON or forms.
    pub(super) fn json(&mut self, old: &[u8], new: &[u8]) -> Option<Edits> {
        let (old, new) = (json::read(old, &self.noise)?, json::read(new, &self.noise)?);
        Some(self.trees(&old, &new, &Standing::new()))
    }

    /// The change to a text that stands alone, such as a step's label.
    pub(super) fn text(&mut self, path: &str, old: &Value, new: &Value) -> Option<Change> {
        self.noise.count_between(old, new, None);
        let field =
            FieldEdit { name: "", expected: self.noise.translate_alone(old, new), old: Some(old), new: Some(new) };
        (field.expected != new.text).then(|| field.describe(ChangeKind::Text, path.to_owned(), self.deadline()))
    }

    fn trees(&mut self, old: &Tree, new: &Tree, standing: &Standing) -> Edits {
        let deadline = self.deadline();
        let pairs = pair_nodes(old, new, deadline);
        let mut edits = Edits::default();
        for edit in self.find_edits(old, new, &pairs, &mut edits.unequal) {
            let key = edit.key();
            let count = edits.standing.entry(key).or_default();
            *count += 1;
            if standing.get(&key).is_some_and(|earlier| *count <= *earlier) {
                edits.persisting += 1;
                continue;
            }
            edits.has_substance = edits.has_substance || !edit.could_be_motion();
            if edits.fresh.changes.len() < MAX_LISTED {
                edits.fresh.changes.push(edit.describe(deadline));
            } else {
                edits.fresh.omitted += 1;
            }
        }
        if clock::now() > deadline {
            self.patience /= 2;
        }
        edits
    }

    fn find_edits<'t>(&mut self, old: &'t Tree, new: &'t Tree, pairs: &[Pair], unequal: &mut Unequal) -> Vec<Edit<'t>> {
        let lines = |(a, b): &Pair| Some((&old.nodes[(*a)?].line, &new.nodes[(*b)?].line));
        let values = pairs.iter().filter_map(lines).flat_map(|(old, new)| {
            let noisy = old.fields.iter().filter(|(_, value)| !value.is_plain());
            noisy.filter_map(|(name, value)| Some((value, new.field(name)?)))
        });
        let renaming = self.noise.renaming(values);
        let mut edits = Vec::new();
        for pair in pairs {
            let (node, old_line, new_line) = match *pair {
                (Some(a), Some(b)) => (b, &old.nodes[a].line, &new.nodes[b].line),
                (removed, added) => {
                    edits.extend(removed.map(|node| Edit { kind: ChangeKind::Removed, tree: old, node, field: None }));
                    edits.extend(added.map(|node| Edit { kind: ChangeKind::Added, tree: new, node, field: None }));
                    continue;
                }
            };
            if Rc::ptr_eq(old_line, new_line) && old_line.fields.iter().all(|(_, value)| value.is_plain()) {
                continue;
            }
            for (name, was, now) in fields_of_both(old_line, new_line) {
                let mut expected = was.map(|was| was.text.clone()).unwrap_or_default();
                if let (Some(was), Some(now)) = (was, now) {
                    let had_noise = self.noise.count_between(was, now, Some(&renaming));
                    unequal.texts += usize::from(had_noise && now.place == Place::Shown && new.is_in_view(node));
                    expected = self.noise.translate(was, now, &renaming);
                    if expected == now.text {
                        continue;
                    }
                }
                let kind = if name.is_empty() { ChangeKind::Text } else { ChangeKind::Attribute };
                edits.push(Edit {
                    kind,
                    tree: new,
                    node,
                    field: Some(FieldEdit { name, old: was, new: now, expected }),
                });
            }
        }
        edits
    }

    /// How many of the elements ignored in `tree` may look different in `other`.
    fn unequal_ignored(&mut self, tree: &Tree, other: &Tree) -> usize {
        let same: HashSet<_> = other.ignored.iter().map(|(content, _)| content).collect();
        for (place, _) in tree.ignored.iter().enumerate().filter(|(_, (content, _))| !same.contains(content)) {
            self.noise.count("ignored element", place);
        }
        tree.ignored.iter().filter(|(content, is_drawn)| *is_drawn || !same.contains(content)).count()
    }
}

impl Edit<'_> {
    fn key(&self) -> u64 {
        let what = match &self.field {
            Some(FieldEdit { name, old, new, .. }) => hash((name, old.map(Value::shape), new.map(Value::shape))),
            None => self.tree.nodes[self.node].shape,
        };
        hash((self.kind, self.tree.setting(self.node), what))
    }

    fn could_be_motion(&self) -> bool {
        match &self.field {
            Some(field) => ["class", "style", "transform", "opacity", "d"].contains(&field.name),
            None => self.tree.subtree(self.node).all(|node| self.tree.nodes[node].line.text_of("").is_none()),
        }
    }

    fn describe(&self, deadline: Instant) -> Change {
        let (kind, path) = (self.kind, self.tree.path(self.node));
        if let Some(field) = &self.field {
            return field.describe(kind, path, deadline);
        }
        let quoted = Some(self.tree.quote(self.node));
        let (before, after) = if kind == ChangeKind::Added { (None, quoted) } else { (quoted, None) };
        Change { kind, path, attribute: None, before, after, words: Vec::new() }
    }
}

impl FieldEdit<'_> {
    fn describe(&self, kind: ChangeKind, path: String, deadline: Instant) -> Change {
        let [before, after] = [self.old, self.new].map(|value| Some(shortened(&value?.text, MAX_SHOWN_CHARACTERS)));
        let words = words::between(&self.expected, self.new.map_or("", |new| &new.text), deadline);
        let attribute = (kind == ChangeKind::Attribute).then(|| self.name.to_owned());
        Change { kind, path, attribute, before, after, words }
    }
}

/// The nodes of both trees in document order. The descendants of one without a partner are left out.
fn pair_nodes(old: &Tree, new: &Tree, deadline: Instant) -> Vec<Pair> {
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
        let children = align::in_order(&shapes(old, &olds), &shapes(new, &news), deadline, alike);
        pending.extend(children.into_iter().rev().map(|(a, b)| (a.map(|a| olds[a]), b.map(|b| news[b]))));
    }
    pairs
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

fn fields_of_both<'t>(
    old: &'t Line,
    new: &'t Line,
) -> impl Iterator<Item = (&'t str, Option<&'t Value>, Option<&'t Value>)> {
    let gone = old.fields.iter().filter(|(name, _)| new.field(name).is_none());
    let present = new.fields.iter().map(|(name, now)| (name.as_str(), old.field(name), Some(now)));
    present.chain(gone.map(|(name, was)| (name.as_str(), Some(was), None)))
}
