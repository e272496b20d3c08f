//! A DOM file or a JSON body as a flat list of nodes in document order, so that no walk recurses.
//!
//! A node is identified by its index in that list. Its *shape* is a hash of it without the parts that may be noise,
//! such as generated ids and timestamps.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use super::align::hash;
use super::noise::Value;
use super::paths::{ElementPath, JsonPath, JsonStep, Location, MAX_NAME_CHARACTERS, Qualifier, Segment};
use crate::model::page::PageTree;
use crate::system::terminal::shortened;

/// The tag of a DOM's text nodes.
pub(super) const TEXT: &str = "#text";
/// The tag of the items of a JSON array. The tag of an object's member is `.` and its name.
pub(super) const ITEM: &str = "[]";

/// How many elements a path names at most, counting from the innermost.
const MAX_PATH_DEPTH: usize = 6;
/// Elements whose pixels can differ while their markup does not.
const DRAWN_TAGS: [&str; 6] = ["canvas", "img", "video", "iframe", "embed", "object"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Syntax {
    Html,
    Json,
}

pub(super) struct Tree {
    pub(super) syntax: Syntax,
    /// Node 0 is the root, and stands for the document.
    pub(super) nodes: Vec<Node>,
    /// The subtrees that were removed by [`Self::without`].
    pub(super) ignored: Vec<Ignored>,
    /// How `nodes` nest. The values of a JSON body nest just as the nodes of a page do.
    nesting: Rc<PageTree>,
    /// The tree of the whole file, before any subtree was taken out. A layout refers to the nodes of this one.
    pub(super) whole_file: Rc<PageTree>,
    /// The number that each node has in the file. This is empty until subtrees are taken out.
    pub(super) file_places: Vec<usize>,
    /// Each node's position among its siblings, computed when a path first needs it.
    ranks: OnceCell<Vec<Rank>>,
}

/// A subtree that is not compared.
#[derive(Clone)]
pub(super) struct Ignored {
    /// A hash of all that is in it, noise included.
    pub(super) content: u64,
    /// Whether its pixels can differ while its markup does not.
    pub(super) is_drawn: bool,
}

pub(super) struct Node {
    pub(super) line: Rc<Line>,
    pub(super) parent: usize,
    /// The shape of its whole subtree.
    pub(super) shape: u64,
    /// A bit set, like a Bloom filter: each line of the subtree sets one bit, so similar subtrees share most of their
    /// bits.
    pub(super) sketch: u128,
}

/// A node without its children, which is one line of a DOM file.
pub(super) struct Line {
    pub(super) tag: String,
    /// The attributes, in the order of their names. The node's own text has the empty name.
    pub(super) fields: Vec<(String, Value)>,
    pub(super) shape: u64,
}

/// A node's position among the siblings that have its tag.
#[derive(Clone, Copy)]
struct Rank {
    /// This counts from 0.
    index: usize,
    /// This counts the node itself too.
    siblings: usize,
}

impl Line {
    pub(super) fn new(tag: impl Into<String>, mut fields: Vec<(String, Value)>) -> Self {
        let tag = tag.into();
        fields.sort_by(|(a, _), (b, _)| a.cmp(b));
        let mut shape = hash(&tag);
        for (name, value) in &fields {
            shape = hash((shape, name, value.shape()));
        }
        Self { tag, fields, shape }
    }

    pub(super) fn field(&self, name: &str) -> Option<&Value> {
        let index = self
            .fields
            .binary_search_by(|(known, _)| known.as_str().cmp(name))
            .ok()?;
        let (_, value) = &self.fields[index];
        Some(value)
    }

    pub(super) fn text_of(&self, name: &str) -> Option<&str> {
        self.field(name).map(|value| value.text.as_str())
    }
}

impl Tree {
    /// `lines` come in document order, each with the index of its parent. The first of them gets the index 1.
    pub(super) fn new(syntax: Syntax, lines: Vec<(usize, Rc<Line>)>) -> Self {
        let nesting = Rc::new(PageTree::from_parents(lines.iter().map(|(parent, _)| *parent)));
        let root = (0, Rc::new(Line::new("", Vec::new())));
        let mut nodes = Vec::with_capacity(lines.len() + 1);
        for (parent, line) in std::iter::once(root).chain(lines) {
            nodes.push(Node {
                parent,
                shape: line.shape,
                sketch: 1 << (line.shape % 128),
                line,
            });
        }
        // From the last node backwards, each is complete by the time that it is added to its parent.
        for index in (1..nodes.len()).rev() {
            let Node {
                parent, shape, sketch, ..
            } = nodes[index];
            let parent = &mut nodes[parent];
            parent.shape = hash((parent.shape, shape));
            parent.sketch |= sketch;
        }
        Self {
            syntax,
            nodes,
            ignored: Vec::new(),
            whole_file: Rc::clone(&nesting),
            nesting,
            file_places: Vec::new(),
            ranks: OnceCell::new(),
        }
    }

    /// A copy without the nodes that `is_ignored` picks and their subtrees, which are noted in [`Self::ignored`].
    pub(super) fn without(&self, is_ignored: impl Fn(usize) -> bool) -> Self {
        let mut kept = Vec::new();
        let mut ignored = self.ignored.clone();
        let mut file_places = vec![self.file_place(0)];
        let mut new_indexes = vec![0; self.nodes.len()];
        let mut index = 1;
        while let Some(node) = self.nodes.get(index) {
            if is_ignored(index) {
                ignored.push(self.as_ignored(index));
                index = self.subtree(index).end;
            } else {
                kept.push((new_indexes[node.parent], Rc::clone(&node.line)));
                new_indexes[index] = kept.len();
                file_places.push(self.file_place(index));
                index += 1;
            }
        }
        Self {
            ignored,
            whole_file: Rc::clone(&self.whole_file),
            file_places,
            ..Self::new(self.syntax, kept)
        }
    }

    /// The number that a node has in the file, which differs from its index once subtrees are taken out.
    pub(super) fn file_place(&self, node: usize) -> usize {
        self.file_places.get(node).copied().unwrap_or(node)
    }

    /// A node and all its descendants.
    pub(super) fn subtree(&self, node: usize) -> Range<usize> {
        self.nesting.subtree(node)
    }

    pub(super) fn children(&self, node: usize) -> impl Iterator<Item = usize> {
        self.nesting.children(node)
    }

    /// A node and then its ancestors, without the root.
    pub(super) fn lineage(&self, node: usize) -> impl Iterator<Item = usize> {
        self.nesting.lineage(node)
    }

    /// The texts in a subtree, trimmed and in order, each with its node.
    pub(super) fn texts(&self, node: usize) -> impl Iterator<Item = (usize, &str)> {
        let nodes = self.subtree(node).filter(|&inner| self.nodes[inner].line.tag == TEXT);
        nodes.filter_map(|inner| Some((inner, self.nodes[inner].line.text_of("")?.trim())))
    }

    /// The texts in a subtree that a person can see, in order.
    pub(super) fn texts_in_view(&self, node: usize) -> impl Iterator<Item = &str> {
        let nodes = self
            .subtree(node)
            .filter(|&inner| self.nodes[inner].line.tag == TEXT && self.is_in_view(inner));
        nodes.filter_map(|inner| self.nodes[inner].line.text_of(""))
    }

    /// Whether the node is outside `<head>`, `<script>` and `<style>`. CSS visibility is not considered. Three levels
    /// are enough to get from the title's text to `<head>`.
    pub(super) fn is_in_view(&self, node: usize) -> bool {
        let is_unseen = |node: usize| ["head", "script", "style"].contains(&self.nodes[node].line.tag.as_str());
        !self.lineage(node).take(3).any(is_unseen)
    }

    /// A hash of the tags of a node and its nearest ancestors. It stays the same when siblings are added or removed.
    pub(super) fn surroundings(&self, node: usize) -> u64 {
        let nearest = self.lineage(node).take(MAX_PATH_DEPTH);
        nearest.fold(0, |sum, node| hash((sum, &self.nodes[node].line.tag)))
    }

    pub(super) fn location(&self, node: usize) -> Location {
        match self.syntax {
            Syntax::Html => Location::Element(self.element_path(node)),
            Syntax::Json => Location::Json(self.json_path(node)),
        }
    }

    /// The path of an element, or of the element around a text. It starts at the nearest id that is not noise.
    pub(super) fn element_path(&self, node: usize) -> ElementPath {
        let mut segments = Vec::new();
        for node in self.lineage(node) {
            let tag = self.nodes[node].line.tag.as_str();
            let is_implied_ancestor = matches!(tag, "html" | "body") && !segments.is_empty();
            if tag == TEXT || is_implied_ancestor {
                continue;
            }
            let segment = self.segment(node);
            let has_id = matches!(segment.qualifier, Some(Qualifier::Id(_)));
            segments.push(segment);
            if has_id || segments.len() == MAX_PATH_DEPTH {
                break;
            }
        }
        segments.reverse();
        ElementPath { segments }
    }

    fn segment(&self, element: usize) -> Segment {
        let line = &self.nodes[element].line;
        let tag = shortened(&line.tag, MAX_NAME_CHARACTERS);
        if let Some(id) = line.field("id")
            && id.is_free_of_noise()
            && !id.text.is_empty()
        {
            return Segment {
                tag,
                qualifier: Some(Qualifier::Id(shortened(&id.text, MAX_NAME_CHARACTERS))),
                nth_of_type: None,
            };
        }
        let first_class = line
            .text_of("class")
            .and_then(|classes| classes.split_whitespace().next());
        let rank = self.rank(element);
        Segment {
            tag,
            qualifier: first_class.map(|class| Qualifier::Class(shortened(class, MAX_NAME_CHARACTERS))),
            nth_of_type: (rank.siblings > 1).then_some(rank.index + 1),
        }
    }

    fn json_path(&self, node: usize) -> JsonPath {
        let mut steps = Vec::new();
        for node in self.lineage(node) {
            let tag = &self.nodes[node].line.tag;
            if tag == ITEM {
                steps.push(JsonStep::Item(self.rank(node).index));
            } else if let Some(name) = tag.strip_prefix('.') {
                // The dot counts towards the limit.
                steps.push(JsonStep::Member(shortened(name, MAX_NAME_CHARACTERS - 1)));
            }
        }
        steps.reverse();
        JsonPath { steps }
    }

    fn rank(&self, node: usize) -> Rank {
        self.ranks.get_or_init(|| self.all_ranks())[node]
    }

    fn all_ranks(&self) -> Vec<Rank> {
        let mut counts = HashMap::<_, usize>::new();
        let mut indexes = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            let count = counts.entry((node.parent, &node.line.tag)).or_default();
            indexes.push(*count);
            *count += 1;
        }
        let rank = |(node, index): (&Node, usize)| Rank {
            index,
            siblings: counts[&(node.parent, &node.line.tag)],
        };
        self.nodes.iter().zip(indexes).map(rank).collect()
    }

    fn as_ignored(&self, top: usize) -> Ignored {
        let nodes = &self.nodes[self.subtree(top)];
        let fields = nodes.iter().flat_map(|node| &node.line.fields);
        let texts = Vec::from_iter(fields.map(|(_, value)| &value.text));
        Ignored {
            content: hash((self.nodes[top].shape, texts)),
            is_drawn: nodes.iter().any(|node| DRAWN_TAGS.contains(&node.line.tag.as_str())),
        }
    }
}
