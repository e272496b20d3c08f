//! Finds the edits that turn one tree into another, ignoring noise.
//!
//! An edit is *fresh* at the step where it first appears. If later steps of the same tab still have it, it is
//! *persisting*, and is not reported again.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::align::{Pair, hash};
use super::changes::{Change, ChangeKind, Changes};
use super::edit::{Edit, FieldEdit};
use super::inert::{self, Inertness};
use super::noise::{Evidence, Identities, Noise, Period, Place, Renaming, Value};
use super::options::Options;
use super::pairing::{NodePairs, pair_nodes};
use super::paths::Location;
use super::tree::{Line, TEXT, Tree};
use super::{calendars, dom, json};
use crate::system::clock;

/// How many changes of one step or body are listed. The rest are only counted.
pub(super) const MAX_LISTED: usize = 500;
/// The initial time limit for aligning one pair of trees. It is halved whenever it is exceeded, which bounds the time
/// of the whole diff.
const INITIAL_TIME_LIMIT: Duration = Duration::from_secs(2);

/// Compares DOM files and JSON bodies. Its noise counts, line cache and time limit are shared by all the comparisons.
pub(super) struct Differ<'a> {
    pub(super) noise: Noise<'a>,
    reader: dom::Reader,
    time_limit: Duration,
}

/// Counts the edits between two documents by signature. Later steps use it to tell persisting edits from fresh ones.
pub(super) type Standing = HashMap<u64, usize>;

/// What differs between two trees.
#[derive(Default)]
pub(super) struct Edits {
    /// The edits that no earlier step had.
    pub(super) fresh: Changes,

    /// How many edits an earlier step had too.
    pub(super) persisting: usize,
    /// Every edit, fresh or persisting.
    pub(super) standing: Standing,
    pub(super) visible_noise: VisibleNoise,
    /// The pairs of nodes that may look different, each with the reason.
    pub(super) touched: Vec<(Pair, Touch)>,
    /// The [wrappers](super::wrappers) among the fresh edits.
    pub(super) wrappers: Vec<Pair>,
    /// The index in `fresh` and the signature of each fresh edit that is [inert](super::inert).
    inert: Vec<(usize, u64)>,
    /// How many of the fresh and the persisting edits are not inert.
    active_count: usize,
}

/// Why a pair of nodes may look different.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Touch {
    /// It has the fresh edit with this index.
    Fresh(usize),
    Persisting,
    Noise,
}

/// Counts the differences that were ignored in the DOM, but will still show in a screenshot.
#[derive(Clone, Copy, Default)]
pub(super) struct VisibleNoise {
    pub(super) texts: usize,
    pub(super) ignored_elements: usize,
}

/// The trees of two DOM files, and the pairing of their nodes.
pub(super) struct Pairing {
    pub(super) trees: [Tree; 2],
    pub(super) pairs: Vec<Pair>,
}

/// How to treat an edit to a `<style>` element, or to the hash in a generated class name.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum StyleEdits {
    Reported,
    /// It is not reported itself. The layout comparison reports any computed styles that it changes.
    LeftToLayout,
}

/// An attribute or a text that at least one of two paired nodes has.
struct Field<'t> {
    name: &'t str,
    old: Option<&'t Value>,
    new: Option<&'t Value>,
}

impl<'a> Differ<'a> {
    pub(super) fn new(options: &'a Options, periods: Option<[Period; 2]>) -> Self {
        Self {
            noise: Noise::new(options, periods),
            reader: dom::Reader::default(),
            time_limit: INITIAL_TIME_LIMIT,
        }
    }

    /// Prepares to compare another pair of runs, or of tests.
    pub(super) fn start_pair(&mut self, periods: [Period; 2], evidence: Rc<Evidence>) {
        self.noise.periods = Some(periods);
        self.noise.evidence = evidence;
        // What counts as noise depends on the evidence, so the cached lines are invalid.
        self.reader = dom::Reader::default();
    }

    pub(super) fn set_identities(&mut self, identities: Identities) {
        self.noise.identities = Rc::new(identities);
        // The cached lines have the marks of the former identities.
        self.reader = dom::Reader::default();
    }

    /// The deadline for an alignment that starts at this moment.
    pub(super) fn deadline(&self) -> Instant {
        clock::now() + self.time_limit
    }

    pub(super) fn ran_out_of_time(&self) -> bool {
        self.time_limit < INITIAL_TIME_LIMIT
    }

    pub(super) fn read(&mut self, dom_file: &str) -> Tree {
        self.reader.read(dom_file, &self.noise)
    }

    /// Compares two DOM files that have no layouts.
    pub(super) fn dom(&mut self, old: &str, new: &str, earlier: &Standing) -> Edits {
        if old == new && self.noise.options.selectors.is_empty() {
            return Edits::default();
        }
        let (edits, _) = self.pages([old, new], earlier, StyleEdits::Reported);
        edits
    }

    /// Compares two DOM files, and also returns how their nodes are paired.
    pub(super) fn pages(&mut self, files: [&str; 2], earlier: &Standing, styles: StyleEdits) -> (Edits, Pairing) {
        let trees = files.map(|file| self.read(file));
        let [old, new] = calendars::without_moved_grids(trees, &mut self.noise);
        let (mut edits, pairs) = self.trees([&old, &new], earlier, styles);
        let ignored_in_old = self.ignored_that_may_differ(&old, &new);
        let ignored_in_new = self.ignored_that_may_differ(&new, &old);
        edits.visible_noise.ignored_elements = ignored_in_old.max(ignored_in_new);
        let trees = [old, new];
        (edits, Pairing { trees, pairs })
    }

    pub(super) fn json(&mut self, old: &serde_json::Value, new: &serde_json::Value) -> Changes {
        let [old, new] = [old, new].map(|value| json::tree(value, &self.noise));
        let (edits, _) = self.trees([&old, &new], &Standing::new(), StyleEdits::Reported);
        edits.fresh
    }

    /// Compares two texts that belong to no document, such as a step's labels. Returns `None` if only noise differs.
    pub(super) fn text(&mut self, location: Location, old: &Value, new: &Value) -> Option<Change> {
        self.noise.count_between(old, new, None);
        let expected = self.noise.translate_alone(old, new);
        if expected == new.text {
            return None;
        }
        let edit = FieldEdit {
            name: "",
            old: Some(old),
            new: Some(new),
            expected,
        };
        Some(edit.to_change(location, self.deadline()))
    }

    fn trees(&mut self, [old, new]: [&Tree; 2], earlier: &Standing, styles: StyleEdits) -> (Edits, Vec<Pair>) {
        let deadline = self.deadline();
        let NodePairs {
            pairs,
            reordered,
            wrappers,
        } = pair_nodes(old, new, deadline);
        let mut edits = Edits::default();
        let mut found = self.find_edits([old, new], &pairs, &mut edits);
        for [old_node, new_node] in reordered {
            found.push(whole_node(
                ChangeKind::Moved,
                new,
                new_node,
                Pair::both(old_node, new_node),
            ));
        }
        for pair in wrappers {
            let removed = pair.old.map(|node| whole_node(ChangeKind::Removed, old, node, pair));
            let added = pair.new.map(|node| whole_node(ChangeKind::Added, new, node, pair));
            found.extend(removed.or(added).map(|edit| Edit {
                is_wrapper: true,
                ..edit
            }));
        }
        let skips_styling = styles == StyleEdits::LeftToLayout && !self.noise.options.raw;
        let inertness = Inertness::between([old, new]);
        for edit in found {
            if skips_styling && edit.is_only_styling() {
                self.noise.count("style sheet edit", edit.signature());
            } else if skips_styling && inert::only_loads_code(&edit) {
                self.noise.count("loading tag", edit.signature());
            } else {
                let listed_at = edits.fresh.changes.len();
                edits.add(&edit, inertness.holds_for(&edit), old, earlier, deadline);
                // A script has no box, so with layouts it explains no other change, and each of those is listed too.
                if skips_styling
                    && inert::is_in_code(&edit)
                    && let Some(change) = edits.fresh.changes.get_mut(listed_at)
                {
                    change.is_imperceptible = true;
                }
            }
        }
        if clock::now() > deadline {
            self.time_limit /= 2;
        }
        (edits, pairs)
    }

    /// Returns the added and removed nodes, and the fields that differ. Visible noise is recorded in `edits`.
    fn find_edits<'t>(&mut self, [old, new]: [&'t Tree; 2], pairs: &[Pair], edits: &mut Edits) -> Vec<Edit<'t>> {
        let matched = pairs.iter().filter_map(|pair| pair.matched());
        let noisy_values = matched.flat_map(|[a, b]| noisy_values(&old.nodes[a].line, &new.nodes[b].line));
        let renaming = self.noise.renaming(noisy_values);

        let mut found = Vec::new();
        for &pair in pairs {
            let Some([a, b]) = pair.matched() else {
                found.extend(pair.old.map(|node| whole_node(ChangeKind::Removed, old, node, pair)));
                found.extend(pair.new.map(|node| whole_node(ChangeKind::Added, new, node, pair)));
                continue;
            };
            let old_line = &old.nodes[a].line;
            let new_line = &new.nodes[b].line;
            // An unchanged line must still be checked if it has noise, since it may refer to an id that was renamed.
            if Rc::ptr_eq(old_line, new_line) && old_line.fields.iter().all(|(_, value)| value.is_free_of_noise()) {
                continue;
            }
            for field in fields_of_both(old_line, new_line) {
                if let Some(edit) = self.field_edit(field, [old, new], [a, b], &renaming, edits) {
                    found.push(Edit {
                        kind: edit.kind(),
                        tree: new,
                        node: b,
                        pair,
                        field: Some(edit),
                        is_wrapper: false,
                    });
                }
            }
        }
        found
    }

    /// Returns `None` if the field differs only in noise. Visible noise is recorded in `edits`.
    fn field_edit<'t>(
        &mut self,
        Field { name, old, new }: Field<'t>,
        trees @ [_, new_tree]: [&Tree; 2],
        nodes @ [old_node, new_node]: [usize; 2],
        renaming: &Renaming,
        edits: &mut Edits,
    ) -> Option<FieldEdit<'t>> {
        let (Some(was), Some(now)) = (old, new) else {
            let expected = old.map(|was| was.text.clone()).unwrap_or_default();
            return Some(FieldEdit {
                name,
                old,
                new,
                expected,
            });
        };
        let mut has_noise = self.noise.count_between(was, now, Some(renaming));
        let expected = self.noise.translate(was, now, renaming);
        let mut differs = expected != now.text;
        let is_text = new_tree.nodes[new_node].line.tag == TEXT;
        if differs && is_text && calendars::is_part_of_moved_date(trees, nodes, &self.noise) {
            self.noise.count("timestamp", (&was.text, &now.text));
            has_noise = true;
            differs = false;
        }
        if has_noise && now.place == Place::Shown && new_tree.is_in_view(new_node) {
            edits.visible_noise.texts += 1;
            edits.touched.push((Pair::both(old_node, new_node), Touch::Noise));
        }
        differs.then_some(FieldEdit {
            name,
            old,
            new,
            expected,
        })
    }

    /// How many of the elements that are ignored in `tree` may look different in `other`.
    fn ignored_that_may_differ(&mut self, tree: &Tree, other: &Tree) -> usize {
        let in_other: HashSet<_> = other.ignored.iter().map(|ignored| ignored.content).collect();
        let mut count = 0;
        for (index, ignored) in tree.ignored.iter().enumerate() {
            let has_changed = !in_other.contains(&ignored.content);
            if has_changed {
                self.noise.count("ignored element", index);
            }
            if has_changed || ignored.is_drawn {
                count += 1;
            }
        }
        count
    }
}

impl Edits {
    /// Whether the DOM differs in nothing that could show by itself.
    pub(super) fn are_all_inert(&self) -> bool {
        self.active_count == 0
    }

    /// Marks the fresh inert edits as imperceptible. The caller has found that they changed no box and no pixel.
    pub(super) fn clear_inert_ones(&mut self) {
        for &(index, signature) in &self.inert {
            self.standing.insert(without_effect(signature), 1);
            if let Some(change) = self.fresh.changes.get_mut(index) {
                change.is_imperceptible = true;
            }
        }
        // Edits past the limit of the list are only counted, and a count could not be judged.
        if self.are_all_inert() {
            self.fresh.omitted = 0;
        }
    }

    /// Records an edit. It is persisting if `earlier` has at least as many edits with its signature, and otherwise
    /// fresh.
    fn add(&mut self, edit: &Edit, is_inert: bool, old: &Tree, earlier: &Standing, deadline: Instant) {
        let signature = edit.signature();
        self.active_count += usize::from(!is_inert);
        let count = self.standing.entry(signature).or_default();
        *count += 1;
        if earlier.get(&signature).is_some_and(|earlier| *count <= *earlier) {
            self.persisting += 1;
            // An edit that has had no effect so far must not explain away one that it has now.
            if !earlier.contains_key(&without_effect(signature)) {
                self.touched.push((edit.pair, Touch::Persisting));
            }
            return;
        }
        if edit.is_wrapper {
            self.wrappers.push(edit.pair);
        }
        if is_inert {
            self.inert.push((self.fresh.count(), signature));
        }
        self.touched.push((edit.pair, Touch::Fresh(self.fresh.count())));

        if self.fresh.changes.len() < MAX_LISTED {
            self.fresh.changes.push(edit.to_change(old, deadline));
        } else {
            self.fresh.omitted += 1;
        }
    }
}

/// The entry by which later steps know that the edit with this signature had no effect.
fn without_effect(signature: u64) -> u64 {
    hash((signature, "imperceptible"))
}

fn whole_node(kind: ChangeKind, tree: &Tree, node: usize, pair: Pair) -> Edit<'_> {
    Edit {
        kind,
        tree,
        node,
        pair,
        field: None,
        is_wrapper: false,
    }
}

/// Each value of `old` that has noise, with the value of the same field of `new`.
fn noisy_values<'t>(old: &'t Line, new: &'t Line) -> impl Iterator<Item = (&'t Value, &'t Value)> {
    let noisy = old.fields.iter().filter(|(_, value)| !value.is_free_of_noise());
    noisy.filter_map(|(name, value)| Some((value, new.field(name)?)))
}

/// The fields of the new line, and then those that only the old line has.
fn fields_of_both<'t>(old: &'t Line, new: &'t Line) -> impl Iterator<Item = Field<'t>> {
    let present = new.fields.iter().map(|(name, now)| Field {
        name,
        old: old.field(name),
        new: Some(now),
    });
    let gone = old.fields.iter().filter(|(name, _)| new.field(name).is_none());
    present.chain(gone.map(|(name, was)| Field {
        name,
        old: Some(was),
        new: None,
    }))
}
