//! A `DOMSnapshot` as the indented HTML that `docs/format.md` describes.

use std::collections::{BTreeMap, HashSet};

use super::boxes::Placed;
use super::snapshot::{Frames, Nodes, Snapshot};
use crate::record::page::is_sensitive;
use crate::redact::{Redactor, purpose_of};
use crate::run::MARKER;

const ELEMENT: u8 = 1;
const TEXT: u8 = 3;
const CDATA: u8 = 4;
const DOCTYPE: u8 = 10;
const VOID: [&str; 13] =
    ["area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"];
/// Deeper nodes are indented no further, or a chain of them would cost the square of its length.
const MAX_INDENTED_DEPTH: usize = 600;

#[derive(Default)]
pub(super) struct Written<'a> {
    pub(crate) html: String,
    /// What the password fields held.
    pub(super) passwords: Vec<String>,
    /// How many lines are not end tags.
    pub(super) node_count: usize,
    pub(super) documents: Vec<Placed<'a>>,
}

struct Writer<'a> {
    frames: &'a Frames,
    secrets: &'a [String],
    redactor: &'a Redactor,
    written: Written<'a>,
}

/// An element whose end tag is still to come.
struct Open {
    node: usize,
    name: String,
    is_preformatted: bool,
}

/// `secrets` are values that no field may show.
pub(super) fn write<'a>(
    snapshot: &'a Snapshot,
    frames: &'a Frames,
    secrets: &'a [String],
    redactor: &'a Redactor,
) -> Written<'a> {
    let mut writer = Writer { frames, secrets, redactor, written: Written::default() };
    writer.document(snapshot, "", 0, 0);
    writer.written
}

impl<'a> Writer<'a> {
    fn document(&mut self, snapshot: &'a Snapshot, session: &str, index: usize, depth: usize) {
        let Some(document) = snapshot.documents.get(index) else { return };
        let (nodes, is_sensitive) = (&document.nodes, is_sensitive(snapshot.string(document.document_url)));
        let column = |column: &[i64], node: usize| column.get(node).copied().unwrap_or(-1);
        let (mut open, mut skipped, mut text) = (Vec::<Open>::new(), HashSet::new(), String::new());
        // A frame's document follows the start tag of its `iframe`.
        let (slot, owner) = (self.written.documents.len(), (depth > 0).then_some(self.written.node_count));
        self.written.documents.push(Placed { snapshot, document, places: Vec::new(), owner });
        let (mut places, mut unwritten) = (vec![0; nodes.node_type.len()], Vec::new());
        for (node, &kind) in nodes.node_type.iter().enumerate() {
            let parent = usize::try_from(column(&nodes.parent_index, node)).unwrap_or_default();
            if nodes.pseudo_type.has(node) || skipped.contains(&parent) {
                skipped.insert(node);
                continue;
            }
            while open.last().is_some_and(|element| element.node > parent) {
                self.close(&mut open, &mut text, depth);
            }
            let name = snapshot.string(column(&nodes.node_name, node));
            match kind {
                // Frameworks split one sentence into many nodes.
                TEXT | CDATA => {
                    if text.is_empty() {
                        unwritten.clear();
                    }
                    text += snapshot.string(column(&nodes.node_value, node));
                    unwritten.push(node);
                    // Until there are words, no line may come of it.
                    if !text.trim_ascii().is_empty() {
                        unwritten.drain(..).for_each(|node| places[node] = self.written.node_count + 1);
                    }
                }
                DOCTYPE => self.line(depth, &format!("<!DOCTYPE {}>", escaped(name))),
                ELEMENT => {
                    self.text(&open, &mut text, depth);
                    let name = if name.contains(char::is_lowercase) { name.to_owned() } else { name.to_lowercase() };
                    let tag = self.start_tag(snapshot, nodes, node, &name, is_sensitive);
                    self.line(depth + open.len(), &tag);
                    places[node] = self.written.node_count;
                    let inner = depth + open.len() + 1;
                    if let Some(content) =
                        nodes.content_document_index.get(node).filter(|content| *content > index as i64)
                    {
                        self.document(snapshot, session, content as usize, inner);
                    } else if name.ends_with("frame") || name == "object" || name == "embed" {
                        let owner = (session.to_owned(), column(&nodes.backend_node_id, node));
                        if let Some((session, snapshot)) = self.frames.get(&owner) {
                            self.document(snapshot, session, 0, inner);
                        }
                    }
                    // Its children are only what it held at first.
                    if name == "textarea" {
                        skipped.insert(node);
                    }
                    let is_preformatted = name == "pre" || open.last().is_some_and(|parent| parent.is_preformatted);
                    open.push(Open { node, name, is_preformatted });
                }
                _ => {}
            }
        }
        while !open.is_empty() {
            self.close(&mut open, &mut text, depth);
        }
        self.written.documents[slot].places = places;
    }

    fn start_tag(&mut self, snapshot: &Snapshot, nodes: &Nodes, node: usize, name: &str, is_sensitive: bool) -> String {
        let pairs = nodes.attributes.get(node).into_iter().flat_map(|pairs| pairs.chunks_exact(2));
        let mut attributes: BTreeMap<_, _> =
            pairs.map(|pair| (snapshot.string(pair[0]), snapshot.string(pair[1]))).collect();
        // Clients leave this behind when they hide the caret for a screenshot.
        attributes.retain(|name, value| !(*name == "style" && value.is_empty()));
        let mut set = |attribute, value: Option<_>| match value {
            Some(value) => attributes.insert(attribute, value),
            None => attributes.remove(attribute),
        };
        match name {
            "option" => set("selected", nodes.option_selected.has(node).then_some("")),
            "input" => set("checked", nodes.input_checked.has(node).then_some("")),
            _ => None,
        };
        if matches!(name, "input" | "textarea") {
            let live = nodes.input_value.get(node).or(nodes.text_value.get(node)).map(|value| snapshot.string(value));
            let attribute = |name| attributes.get(name).copied().unwrap_or_default();
            let (kind, value) = (attribute("type").to_lowercase(), live.unwrap_or_default());
            let is_entered = !matches!(kind.as_str(), "checkbox" | "radio" | "submit" | "button" | "reset" | "hidden");
            let is_password = kind == "password" || self.secrets.iter().any(|secret| secret == value);
            let purpose = purpose_of(attribute("role"), attribute("autocomplete"));
            let is_named_secret =
                [attribute("name"), attribute("id"), purpose].into_iter().any(|it| self.redactor.is_secret_name(it));
            if value.is_empty() {
                attributes.remove("value");
            } else if is_password || is_entered && (is_sensitive || is_named_secret) {
                self.written.passwords.extend(is_password.then(|| value.to_owned()));
                attributes.insert("value", MARKER);
            } else {
                attributes.insert("value", value);
            }
        }
        let mut tag = format!("<{}", escaped(name));
        for (name, value) in attributes {
            tag.extend([" ", &escaped(name), "=\"", &escaped(value).replace('"', "&quot;"), "\""]);
        }
        tag + ">"
    }

    fn close(&mut self, open: &mut Vec<Open>, text: &mut String, depth: usize) {
        self.text(open, text, depth);
        if let Some(element) = open.pop().filter(|element| !VOID.contains(&element.name.as_str())) {
            self.line(depth + open.len(), &format!("</{}>", escaped(&element.name)));
        }
    }

    /// Writes and empties the text gathered in the innermost open element.
    fn text(&mut self, open: &[Open], text: &mut String, depth: usize) {
        let (text, depth) = (std::mem::take(text), depth + open.len());
        match open.last() {
            _ if text.trim_ascii().is_empty() => {}
            Some(parent) if matches!(parent.name.as_str(), "script" | "style") => {
                for line in text.lines().map(str::trim_ascii).filter(|line| !line.is_empty()) {
                    self.line(depth, &escaped(line));
                }
            }
            // Leading spaces would read as depth.
            Some(parent) if parent.is_preformatted && text.starts_with(' ') => {
                self.line(depth, &escaped(&text).replacen(' ', "&#32;", 1));
            }
            Some(parent) if parent.is_preformatted => self.line(depth, &escaped(&text)),
            _ => self.line(depth, &escaped(&text.split_ascii_whitespace().collect::<Vec<_>>().join(" "))),
        }
    }

    fn line(&mut self, depth: usize, line: &str) {
        self.written.node_count += usize::from(!line.starts_with("</"));
        self.written.html.extend(std::iter::repeat_n("  ", depth.min(MAX_INDENTED_DEPTH)).chain([line, "\n"]));
    }
}

fn escaped(text: &str) -> String {
    let mut result = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' => result += "&amp;",
            '<' => result += "&lt;",
            '>' => result += "&gt;",
            '\t' => result.push(character),
            _ if character.is_control() => result += &format!("&#{};", u32::from(character)),
            _ => result.push(character),
        }
    }
    result
}
