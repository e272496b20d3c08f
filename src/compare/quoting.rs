//! Builds short excerpts of a tree, to show as the old or new value of a change.

use super::tree::{Line, Syntax, TEXT, Tree};
use crate::system::terminal::shortened;

/// The most characters that a change keeps of one value.
pub(super) const MAX_VALUE_CHARACTERS: usize = 2000;
/// An element up to this long is quoted whole. For a longer one, only the start tag and the text are quoted.
const MAX_WHOLE_BYTES: usize = 300;
const MAX_FIRST_WORDS_CHARACTERS: usize = 40;
const MAX_LISTED_CHILDREN: usize = 8;
const MAX_LIST_CHARACTERS: usize = 200;

/// An element or a JSON container that has been started, and not yet ended.
struct Open {
    /// The index of the first node after it.
    end: usize,
    closing: String,
}

/// The first words that a person can see in a subtree.
pub(super) fn first_words(tree: &Tree, node: usize) -> String {
    let texts = tree
        .texts_in_view(node)
        .filter(|text| text.contains(char::is_alphanumeric));
    shortened(&Vec::from_iter(texts.take(2)).join(" "), MAX_FIRST_WORDS_CHARACTERS)
}

/// Lists the first words of each of a node's first few children, to show their order.
pub(super) fn order_of_children(tree: &Tree, node: usize) -> String {
    let children = tree.children(node).take(MAX_LISTED_CHILDREN);
    let words = Vec::from_iter(children.map(|child| first_words(tree, child)));
    shortened(&words.join(", "), MAX_LIST_CHARACTERS)
}

/// A subtree on one line.
pub(super) fn subtree(tree: &Tree, node: usize) -> String {
    let line = &tree.nodes[node].line;
    let whole = source(tree, node);
    if whole.len() <= MAX_WHOLE_BYTES || tree.syntax == Syntax::Json || line.tag == TEXT {
        return shortened(&whole, MAX_VALUE_CHARACTERS);
    }
    // The element's own text counts even if it is a script's.
    let quoted = tree
        .subtree(node)
        .filter(|&inner| tree.nodes[inner].parent == node || tree.is_in_view(inner));
    let texts = Vec::from_iter(quoted.filter_map(|inner| tree.nodes[inner].line.text_of("")));
    let text = shortened(&texts.join(" "), MAX_VALUE_CHARACTERS);
    let start_tag = shortened(&start_tag(line), MAX_WHOLE_BYTES);
    format!("{start_tag}… {text} …</{}>", line.tag)
}

/// Serialises a subtree as HTML or JSON. It stops early once the text is longer than can be shown.
fn source(tree: &Tree, top: usize) -> String {
    let mut text = String::new();
    let mut open = Vec::<Open>::new();
    for node in tree.subtree(top) {
        while let Some(ended) = open.pop_if(|open| open.end <= node) {
            text += &ended.closing;
        }
        if text.len() > MAX_VALUE_CHARACTERS * char::MAX.len_utf8() {
            return text;
        }
        let closing = match tree.syntax {
            Syntax::Json => start_json(tree, node, top, &mut text),
            Syntax::Html => start_html(tree, node, &mut text),
        };
        if let Some(closing) = closing {
            let end = tree.subtree(node).end;
            open.push(Open { end, closing });
        }
    }
    text.extend(open.into_iter().rev().map(|open| open.closing));
    text
}

/// Writes what comes before a JSON value's children, and returns what must come after them.
fn start_json(tree: &Tree, node: usize, top: usize, text: &mut String) -> Option<String> {
    let line = &tree.nodes[node].line;
    if node != top {
        let is_first_child = node == tree.nodes[node].parent + 1;
        if !is_first_child {
            *text += ", ";
        }
        if let Some(name) = line.tag.strip_prefix('.') {
            *text += &format!("{name:?}: ");
        }
    }
    match line.text_of("").unwrap_or_default() {
        brackets @ ("{}" | "[]") => {
            let (opening, closing) = brackets.split_at(1);
            *text += opening;
            Some(closing.to_owned())
        }
        leaf => {
            *text += leaf;
            None
        }
    }
}

/// Writes a text or a start tag, and returns the end tag if the element has children.
fn start_html(tree: &Tree, node: usize, text: &mut String) -> Option<String> {
    let line = &tree.nodes[node].line;
    if line.tag == TEXT {
        *text += line.text_of("").unwrap_or_default();
        return None;
    }
    *text += &start_tag(line);
    let has_children = tree.subtree(node).len() > 1;
    has_children.then(|| format!("</{}>", line.tag))
}

fn start_tag(line: &Line) -> String {
    let mut tag = format!("<{}", line.tag);
    for (name, value) in &line.fields {
        // A doctype's name is its own text.
        if name.is_empty() {
            tag += &format!(" {}", value.text);
        } else {
            tag += &format!(" {name}=\"{}\"", value.text);
        }
    }
    tag + ">"
}
