//! The edits that turn one tree into another, noise aside.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::align::{Pair, hash};
use super::comparison::{Change, ChangeKind, Changes};
use super::noise::{Noise, Period, Place, Value};
use super::options::Options;
use super::pairing::pair_nodes;
use super::tree::{Line, MAX_SHOWN_CHARACTERS, TEXT, Tree};
use super::{dom, json, words};
use crate::clock;
use crate::terminal::shortened;

/// The time for lining up one pair of trees. It halves whenever it runs out, which bounds the whole diff.
const PATIENCE: Duration = Duration::from_secs(2);
pub(super) const MAX_LISTED: usize = 500;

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
    /// The shapes of the texts that each side alone has, among those.
    pub(super) words: [Vec<u64>; 2],
    pub(super) persisting: usize,
    pub(super) standing: Standing,
    pub(super) unequal: Unequal,
    pub(super) touched: Vec<(Pair, Touch)>,
}

/// Why a pair of nodes may look different.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Touch {
    /// With its place among the listed changes.
    Fresh(usize),
    Persisting,
    Noise,
}

/// Two DOM files, lined up.
pub(super) struct Pairing {
    pub(super) trees: [Tree; 2],
    pub(super) pairs: Vec<Pair>,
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
    pair: Pair,
    /// Absent if the whole node came or went, or its children changed places.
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
        self.pages([old, new], standing, false).0
    }

    /// With `has_layout`, style sheets are left to be judged by what they compute to.
    pub(super) fn pages(&mut self, files: [&str; 2], standing: &Standing, has_layout: bool) -> (Edits, Pairing) {
        let [old, new] = files.map(|file| self.reader.read(file, &self.noise));
        let (mut edits, pairs) = self.trees(&old, &new, standing, has_layout && !self.noise.options.raw);
        edits.unequal.elements = self.unequal_ignored(&old, &new).max(self.unequal_ignored(&new, &old));
        (edits, Pairing { trees: [old, new], pairs })
    }

    pub(super) fn read(&mut self, file: &str) -> Tree {
        self.reader.read(file, &self.noise)
    }

    pub(super) fn json(&mut self, old: &serde_json::Value, new: &serde_json::Value) -> Changes {
        let [old, new] = [old, new].map(|value| json::tree(value, &self.noise));
        self.trees(&old, &new, &Standing::new(), false).0.fresh
    }

    /// The change to a text that stands alone, such as a step's label.
    pub(super) fn text(&mut self, path: &str, old: &Value, new: &Value) -> Option<Change> {
        self.noise.count_between(old, new, None);
        let field =
            FieldEdit { name: "", expected: self.noise.translate_alone(old, new), old: Some(old), new: Some(new) };
        (field.expected != new.text).then(|| field.describe(ChangeKind::Text, path.to_owned(), self.deadline()))
    }

    fn trees(&mut self, old: &Tree, new: &Tree, standing: &Standing, skips_styles: bool) -> (Edits, Vec<Pair>) {
        let deadline = self.deadline();
        let (pairs, reordered) = pair_nodes(old, new, deadline);
        let mut edits = Edits::default();
        let moved = reordered.into_iter().map(|(a, b)| Edit {
            kind: ChangeKind::Moved,
            tree: new,
            node: b,
            pair: (Some(a), Some(b)),
            field: None,
        });
        for edit in self.find_edits(old, new, &pairs, &mut edits).into_iter().chain(moved) {
            if skips_styles && edit.is_only_styling() {
                self.noise.count("style sheet edit", edit.key());
                continue;
            }
            let key = edit.key();
            let count = edits.standing.entry(key).or_default();
            *count += 1;
            if standing.get(&key).is_some_and(|earlier| *count <= *earlier) {
                edits.persisting += 1;
                edits.touched.push((edit.pair, Touch::Persisting));
                continue;
            }
            edits.touched.push((edit.pair, Touch::Fresh(edits.fresh.count())));
            for (words, (tree, node)) in edits.words.iter_mut().zip([(old, edit.pair.0), (new, edit.pair.1)]) {
                let nodes =
                    node.into_iter().filter(|_| !matches!(edit.kind, ChangeKind::Attribute | ChangeKind::Moved));
                let lines = nodes.flat_map(|node| tree.subtree(node)).map(|node| &tree.nodes[node].line);
                words.extend(lines.filter(|line| line.tag == TEXT).map(|line| line.shape));
            }
            if edits.fresh.changes.len() < MAX_LISTED {
                edits.fresh.changes.push(edit.describe(old, deadline));
            } else {
                edits.fresh.omitted += 1;
            }
        }
        if clock::now() > deadline {
            self.patience /= 2;
        }
        (edits, pairs)
    }

    /// Notes in `found` the noise that shows.
    fn find_edits<'t>(&mut self, old: &'t Tree, new: &'t Tree, pairs: &[Pair], found: &mut Edits) -> Vec<Edit<'t>> {
        let lines = |(a, b): &Pair| Some((&old.nodes[(*a)?].line, &new.nodes[(*b)?].line));
        let values = pairs.iter().filter_map(lines).flat_map(|(old, new)| {
            let noisy = old.fields.iter().filter(|(_, value)| !value.is_plain());
            noisy.filter_map(|(name, value)| Some((value, new.field(name)?)))
        });
        let renaming = self.noise.renaming(values);
        let mut edits = Vec::new();
        for &pair in pairs {
            let (node, old_line, new_line) = match pair {
                (Some(a), Some(b)) => (b, &old.nodes[a].line, &new.nodes[b].line),
                (removed, added) => {
                    edits.extend(removed.map(|node| Edit {
                        kind: ChangeKind::Removed,
                        tree: old,
                        node,
                        pair,
                        field: None,
                    }));
                    edits.extend(added.map(|node| Edit {
                        kind: ChangeKind::Added,
                        tree: new,
                        node,
                        pair,
                        field: None,
                    }));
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
                    if had_noise && now.place == Place::Shown && new.is_in_view(node) {
                        found.unequal.texts += 1;
                        found.touched.push((pair, Touch::Noise));
                    }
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
                    pair,
                    field: Some(FieldEdit { name, old: was, new: now, expected }),
                });
            }
        }
        edits
    }

    /// How many of the elements ignored in `tree` may look different in `other`.
    fn unequal_ignored(&mut self, tree: &Tree, other: &Tree) -> usize {
        let same: HashSet<_> = other.ignored.iter().map(|it| it.content).collect();
        for (place, _) in tree.ignored.iter().enumerate().filter(|(_, it)| !same.contains(&it.content)) {
            self.noise.count("ignored element", place);
        }
        tree.ignored.iter().filter(|it| it.is_drawn || !same.contains(&it.content)).count()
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

    /// To a `<style>` element, or to the hash in a class's name.
    fn is_only_styling(&self) -> bool {
        let is_rehashed = matches!(self.field, Some(FieldEdit { name: "class", old: Some(old), new: Some(new), .. }) if old.differs_in_tool_hashes(new));
        is_rehashed || self.tree.lineage(self.node).take(2).any(|node| self.tree.nodes[node].line.tag == "style")
    }

    fn describe(&self, old: &Tree, deadline: Instant) -> Change {
        let (kind, path) = (self.kind, self.tree.path(self.node));
        if let Some(field) = &self.field {
            return field.describe(kind, path, deadline);
        }
        if let (ChangeKind::Moved, Some(was)) = (kind, self.pair.0) {
            let order = |tree: &Tree, node| {
                Some(shortened(
                    &tree.children(node).take(8).map(|child| tree.words(child)).collect::<Vec<_>>().join(", "),
                    200,
                ))
            };
            let unseen = self.tree.children(self.node).fold(0, |sum, child| hash((sum, self.tree.nodes[child].shape)));
            return Change { unseen, ..Change::whole(kind, path, order(old, was), order(self.tree, self.node)) };
        }
        let quoted = Some(self.tree.quote(self.node));
        let (before, after) = if kind == ChangeKind::Added { (None, quoted) } else { (quoted, None) };
        let unseen = if kind == ChangeKind::Added { self.tree.nodes[self.node].shape } else { 0 };
        Change { unseen, ..Change::whole(kind, path, before, after) }
    }
}

impl FieldEdit<'_> {
    fn describe(&self, kind: ChangeKind, path: String, deadline: Instant) -> Change {
        let [before, after] = [self.old, self.new].map(|value| Some(shortened(&value?.text, MAX_SHOWN_CHARACTERS)));
        let words = words::between(&self.expected, self.new.map_or("", |new| &new.text), deadline);
        let attribute = (kind == ChangeKind::Attribute).then(|| self.name.to_owned());
        let unseen = self.new.filter(|new| new.text.len() > MAX_SHOWN_CHARACTERS).map_or(0, Value::shape);
        Change { attribute, words, unseen, ..Change::whole(kind, path, before, after) }
    }
}

fn fields_of_both<'t>(
    old: &'t Line,
    new: &'t Line,
) -> impl Iterator<Item = (&'t str, Option<&'t Value>, Option<&'t Value>)> {
    let gone = old.fields.iter().filter(|(name, _)| new.field(name).is_none());
    let present = new.fields.iter().map(|(name, now)| (name.as_str(), old.field(name), Some(now)));
    present.chain(gone.map(|(name, was)| (name.as_str(), Some(was), None)))
}
