//! A DOM file or a JSON body as a flat list of nodes in document order, so that no walk recurses.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use super::align::hash;
use super::noise::Value;
use crate::terminal::shortened;

/// How many of the nearest ancestors a path names.
const MAX_PATH_DEPTH: usize = 6;
/// A subtree up to this long is quoted whole; of a longer one, only the text.
const MAX_QUOTED_BYTES: usize = 300;
pub(super) const MAX_SHOWN_CHARACTERS: usize = 2000;

/// The tag of a DOM's text nodes.
pub(super) const TEXT: &str = "#text";
/// The tag of the items of a JSON array; an object's members have `.key`.
pub(super) const ITEM: &str = "[]";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Syntax {
    Html,
    Json,
}

/// Node 0 is the root, and stands for the document.
pub(super) struct Tree {
    pub(super) syntax: Syntax,
    pub(super) nodes: Vec<Node>,
    pub(super) ignored: Vec<Ignored>,
    /// Each node's place in the file, if some have been taken out.
    pub(super) file_places: Vec<usize>,
    /// Each node's place among the siblings with its tag, and how many of those there are.
    ranks: OnceCell<Vec<(usize, usize)>>,
}

/// A subtree that `ignore_selectors` took out.
pub(super) struct Ignored {
    pub(super) content: u64,
    /// Whether its pixels can differ while its markup does not.
    pub(super) is_drawn: bool,
    pub(super) file_places: Range<usize>,
}

pub(super) struct Node {
    pub(super) line: Rc<Line>,
    pub(super) parent: usize,
    /// Where the subtree ends.
    end: usize,
    /// A hash of the subtree without what may be noise.
    pub(super) shape: u64,
    /// A bit for each line of the subtree: similar subtrees share most.
    pub(super) sketch: u128,
}

/// A node without its children.
pub(super) struct Line {
    pub(super) tag: String,
    /// Attributes by name. The node's own text has the empty name.
    pub(super) fields: Vec<(String, Value)>,
    pub(super) shape: u64,
}

impl Line {
    pub(super) fn new(tag: impl Into<String>, mut fields: Vec<(String, Value)>) -> Self {
        let tag = tag.into();
        fields.sort_by(|a, b| a.0.cmp(&b.0));
        let shape = fields.iter().fold(hash(&tag), |sum, (name, value)| hash((sum, name, value.shape())));
        Self { tag, fields, shape }
    }

    pub(super) fn field(&self, name: &str) -> Option<&Value> {
        let place = self.fields.binary_search_by(|(key, _)| key.as_str().cmp(name)).ok()?;
        Some(&self.fields[place].1)
    }

    pub(super) fn text_of(&self, name: &str) -> Option<&str> {
        self.field(name).map(|value| value.text.as_str())
    }

    fn start_tag(&self) -> String {
        // A doctype's name is its own text.
        let attributes =
            self.fields.iter().map(
                |(name, Value { text, .. })| {
                    if name.is_empty() { format!(" {text}") } else { format!(" {name}=\"{text}\"") }
                },
            );
        format!("<{}{}>", self.tag, attributes.collect::<String>())
    }
}

impl Tree {
    /// `lines` come in document order, each with its parent's place, counting from 1; 0 is the root.
    pub(super) fn new(syntax: Syntax, lines: Vec<(usize, Rc<Line>)>) -> Self {
        let lines = [(0, Rc::new(Line::new("", Vec::new())))].into_iter().chain(lines);
        let node = |(place, (parent, line)): (usize, (usize, Rc<Line>))| Node {
            parent,
            end: place + 1,
            shape: line.shape,
            sketch: 1 << (line.shape % 128),
            line,
        };
        let mut nodes: Vec<_> = lines.enumerate().map(node).collect();
        for place in (1..nodes.len()).rev() {
            let Node { parent, end, shape, sketch, .. } = nodes[place];
            let parent = &mut nodes[parent];
            parent.end = parent.end.max(end);
            parent.shape = hash((parent.shape, shape));
            parent.sketch |= sketch;
        }
        Self { syntax, nodes, ignored: Vec::new(), file_places: Vec::new(), ranks: OnceCell::new() }
    }

    pub(super) fn file_place(&self, node: usize) -> usize {
        self.file_places.get(node).copied().unwrap_or(node)
    }

    /// The first words in a subtree.
    pub(super) fn words(&self, node: usize) -> String {
        let texts = self.subtree(node).filter(|&inner| self.nodes[inner].line.tag == TEXT && self.is_in_view(inner));
        let texts = texts
            .filter_map(|inner| self.nodes[inner].line.text_of(""))
            .filter(|text| text.contains(char::is_alphanumeric));
        shortened(&texts.take(2).collect::<Vec<_>>().join(" "), 40)
    }

    pub(super) fn subtree(&self, node: usize) -> Range<usize> {
        node..self.nodes[node].end
    }

    pub(super) fn children(&self, node: usize) -> impl Iterator<Item = usize> {
        let within = move |child| self.subtree(node).contains(&child).then_some(child);
        std::iter::successors(within(node + 1), move |&child| within(self.nodes[child].end))
    }

    /// `node` and then its ancestors, without the root.
    pub(super) fn lineage(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| Some(self.nodes[node].parent)).take_while(|&node| node != 0)
    }

    /// Whether a person can see the node's text, as they cannot a script's or the title.
    pub(super) fn is_in_view(&self, node: usize) -> bool {
        let is_unseen = |node: usize| ["head", "script", "style"].contains(&self.nodes[node].line.tag.as_str());
        !self.lineage(node).take(3).any(is_unseen)
    }

    /// A hash of the surroundings of `node` that stays the same as siblings come and go.
    pub(super) fn setting(&self, node: usize) -> u64 {
        self.lineage(node).take(MAX_PATH_DEPTH).fold(0, |sum, node| hash((sum, &self.nodes[node].line.tag)))
    }

    /// A selector for the element, or the element that holds the text; in JSON, a JSONPath.
    pub(super) fn path(&self, node: usize) -> String {
        let ranks = self.ranks.get_or_init(|| self.rank());
        let mut parts = Vec::new();
        for node in self.lineage(node) {
            let (line, (rank, of)) = (&self.nodes[node].line, ranks[node]);
            match (self.syntax, line.tag.as_str()) {
                (Syntax::Json, ITEM) => parts.push(format!("[{rank}]")),
                (Syntax::Json, key) => parts.push(shortened(key, 80)),
                (Syntax::Html, TEXT) => {}
                (Syntax::Html, "html" | "body") if !parts.is_empty() => {}
                (Syntax::Html, tag) => {
                    if let Some(id) = line.field("id").filter(|id| id.is_plain() && !id.text.is_empty()) {
                        parts.push(shortened(&format!("{tag}#{}", id.text), 80));
                        break;
                    }
                    let class = line.text_of("class").and_then(|classes| classes.split_whitespace().next());
                    let class = class.map(|class| format!(".{class}")).unwrap_or_default();
                    let nth = if of > 1 { format!(":nth-of-type({})", rank + 1) } else { String::new() };
                    parts.push(shortened(&format!("{tag}{class}"), 80) + &nth);
                    if parts.len() == MAX_PATH_DEPTH {
                        break;
                    }
                }
            }
        }
        parts.reverse();
        parts.join(if self.syntax == Syntax::Html { " > " } else { "" })
    }

    /// A subtree on one line.
    pub(super) fn quote(&self, node: usize) -> String {
        let whole = self.written(node);
        if whole.len() <= MAX_QUOTED_BYTES || self.syntax == Syntax::Json || self.nodes[node].line.tag == TEXT {
            return shortened(&whole, MAX_SHOWN_CHARACTERS);
        }
        let line = &self.nodes[node].line;
        let shown = self.subtree(node).filter(|&inner| self.nodes[inner].parent == node || self.is_in_view(inner));
        let texts: Vec<_> = shown.filter_map(|node| self.nodes[node].line.text_of("")).collect();
        let text = shortened(&texts.join(" "), MAX_SHOWN_CHARACTERS);
        format!("{}… {text} …</{}>", shortened(&line.start_tag(), MAX_QUOTED_BYTES), line.tag)
    }

    /// A subtree in its own syntax, as far as it can be shown.
    fn written(&self, top: usize) -> String {
        let (mut text, mut open) = (String::new(), Vec::<(usize, String)>::new());
        for place in self.subtree(top) {
            while let Some((_, closing)) = open.pop_if(|(end, _)| *end <= place) {
                text += &closing;
            }
            if text.len() > MAX_SHOWN_CHARACTERS * 4 {
                return text;
            }
            let Node { line, parent, end, .. } = &self.nodes[place];
            let own = line.text_of("").unwrap_or_default();
            if self.syntax == Syntax::Json {
                text.extend((place != top && place != parent + 1).then_some(", "));
                text.extend(line.tag.strip_prefix('.').filter(|_| place != top).map(|key| format!("{key:?}: ")));
                let (start, closing) = if matches!(own, "{}" | "[]") { own.split_at(1) } else { (own, "") };
                text += start;
                open.push((*end, closing.to_owned()));
            } else if line.tag == TEXT {
                text += own;
            } else {
                text += &line.start_tag();
                open.extend((*end > place + 1).then(|| (*end, format!("</{}>", line.tag))));
            }
        }
        text.extend(open.into_iter().rev().map(|(_, closing)| closing));
        text
    }

    fn rank(&self) -> Vec<(usize, usize)> {
        let mut counts = HashMap::<_, usize>::new();
        let mut ranks = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            let count = counts.entry((node.parent, &node.line.tag)).or_default();
            ranks.push(*count);
            *count += 1;
        }
        ranks.into_iter().zip(&self.nodes).map(|(rank, node)| (rank, counts[&(node.parent, &node.line.tag)])).collect()
    }
}
