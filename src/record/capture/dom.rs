//! Writes a `DOMSnapshot` as the indented HTML that `docs/format.md` describes.
//!
//! Each start tag, end tag and text has a line of its own. The values of secret fields are left out.

use std::collections::{BTreeMap, HashSet};

use serde::Deserialize;

use super::boxes::Placed;
use super::snapshot::{Frames, Nodes, Snapshot};
use crate::model::run::MARKER;
use crate::record::page::is_sensitive;
use crate::store::redact::{FieldFacts, FieldSecrecy, Redactor};

// These are values of the DOM's `nodeType`.
const ELEMENT: u8 = 1;
const TEXT: u8 = 3;
const CDATA: u8 = 4;
const DOCTYPE: u8 = 10;

/// These elements have no end tag.
const VOID_ELEMENTS: [&str; 13] = [
    "area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr",
];
/// Inputs of these types have a value that the page sets, and that the user does not type.
const FIXED_INPUT_TYPES: [&str; 6] = ["checkbox", "radio", "submit", "button", "reset", "hidden"];
/// Indentation stops growing at this depth. Otherwise the file's size would be quadratic in the depth of nesting.
const MAX_INDENTED_DEPTH: usize = 600;
/// Several fields may well share a shorter value, so such a field must match on its [`IDENTIFYING`] attributes too.
const MIN_DISTINCTIVE_VALUE_BYTES: usize = 4;
/// The attributes that tell fields apart. `concealed` in observer.js lists the same ones, in the same order.
const IDENTIFYING: [&str; 4] = ["name", "id", "class", "maxlength"];

/// The text of a DOM file, and the information that was collected while writing it.
#[derive(Default)]
pub(super) struct Written<'a> {
    pub(crate) html: String,
    /// The values of the password fields, which are left out of the file.
    pub(super) passwords: Vec<String>,
    /// The backend node ids of the fields whose values were left out.
    pub(super) masked_fields: Vec<i64>,
    /// How many lines are not end tags. Those lines are the file's nodes, and are numbered from 1.
    pub(super) node_count: usize,
    /// The page's document and those of its frames, each with the numbers that its nodes got.
    pub(super) documents: Vec<Placed<'a>>,
}

/// A non-empty form field, as reported by the observer script in its page.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct FilledField {
    value: String,
    facts: FieldFacts,
    /// Whether a `mask` setting covers the field.
    is_masked: bool,
    /// The values of the [`IDENTIFYING`] attributes.
    identity: Vec<String>,
}

impl FilledField {
    pub(super) fn has_secret(&self, redactor: &Redactor) -> bool {
        self.is_masked || redactor.judge_field(&self.facts) == FieldSecrecy::Certain
    }

    /// Whether this is the snapshot's field that has this value and these attributes. The observer and the snapshot
    /// share no id.
    fn matches(&self, value: &str, identity: [&str; 4]) -> bool {
        self.value == value && (value.len() >= MIN_DISTINCTIVE_VALUE_BYTES || self.identity == identity)
    }
}

/// Writes a page and its frames as HTML. The values of `secrets` are left out, as are those of fields whose attributes
/// mark them as secret.
pub(super) fn write<'a>(
    snapshot: &'a Snapshot,
    frames: &'a Frames,
    secrets: &'a [FilledField],
    redactor: &'a Redactor,
) -> Written<'a> {
    let mut writer = Writer {
        frames,
        secrets,
        redactor,
        written: Written::default(),
    };
    writer.document(snapshot, "", 0, 0);
    writer.written
}

struct Writer<'a> {
    /// The snapshots of the frames that run in other processes.
    frames: &'a Frames,
    secrets: &'a [FilledField],
    redactor: &'a Redactor,
    written: Written<'a>,
}

/// The state of the walk through one document, whose nodes come in document order.
struct Walk<'a, 's> {
    snapshot: &'a Snapshot,
    nodes: &'a Nodes,
    /// The CDP session that took the snapshot. It is empty for the page's own.
    session: &'s str,
    /// The document's index in the snapshot.
    index: usize,
    /// How far the document's top level is indented.
    base_depth: usize,
    is_on_sensitive_site: bool,
    /// The elements whose end tags are still to come, with the innermost last.
    open: Vec<OpenElement>,
    /// The nodes whose children are left out.
    skipped: HashSet<usize>,
    /// Adjacent text nodes are gathered here, since frameworks split one sentence into many.
    text: String,
    /// The gathered text nodes that have no number yet.
    unnumbered_texts: Vec<usize>,
    /// The number that each node has in the file, or 0 if it has none.
    numbers: Vec<usize>,
}

struct OpenElement {
    node: usize,
    name: String,
    /// Whether it is a `pre` or within one, so that its white space is kept.
    is_preformatted: bool,
}

type Attributes<'a> = BTreeMap<&'a str, &'a str>;

impl<'a> Writer<'a> {
    /// Writes the document with this `index` in the snapshot, indented by `depth` levels.
    fn document(&mut self, snapshot: &'a Snapshot, session: &str, index: usize, depth: usize) {
        let Some(document) = snapshot.documents.get(index) else {
            return;
        };
        // A frame's document follows the start tag of its `iframe`, which is therefore the last node so far.
        let owner = (depth > 0).then_some(self.written.node_count);
        // The document must come before the documents of its own frames in the list.
        let slot = self.written.documents.len();
        self.written.documents.push(Placed {
            snapshot,
            document,
            places: Vec::new(),
            owner,
        });

        let nodes = &document.nodes;
        let mut walk = Walk {
            snapshot,
            nodes,
            session,
            index,
            base_depth: depth,
            is_on_sensitive_site: is_sensitive(snapshot.string(document.document_url)),
            open: Vec::new(),
            skipped: HashSet::new(),
            text: String::new(),
            unnumbered_texts: Vec::new(),
            numbers: vec![0; nodes.node_type.len()],
        };
        for (node, &node_type) in nodes.node_type.iter().enumerate() {
            let parent = usize::try_from(entry_of(&nodes.parent_index, node)).unwrap_or_default();
            if nodes.pseudo_type.has(node) || walk.skipped.contains(&parent) {
                walk.skipped.insert(node);
                continue;
            }
            while walk.open.last().is_some_and(|element| element.node > parent) {
                self.close_element(&mut walk);
            }
            match node_type {
                TEXT | CDATA => walk.gather_text(node, self.written.node_count + 1),
                DOCTYPE => self.line(depth, &format!("<!DOCTYPE {}>", escaped(walk.name_of(node)))),
                ELEMENT => self.open_element(&mut walk, node),
                _ => {}
            }
        }
        while !walk.open.is_empty() {
            self.close_element(&mut walk);
        }
        self.written.documents[slot].places = walk.numbers;
    }

    fn open_element(&mut self, walk: &mut Walk<'a, '_>, node: usize) {
        self.flush_text(walk);
        // HTML names come in capitals. An SVG name such as `linearGradient` keeps its case.
        let name = walk.name_of(node);
        let name = if name.contains(char::is_lowercase) {
            name.to_owned()
        } else {
            name.to_lowercase()
        };
        let tag = self.start_tag(walk, node, &name);
        self.line(walk.depth(), &tag);
        walk.numbers[node] = self.written.node_count;
        self.write_embedded_document(walk, node, &name);
        // A textarea's children are only its default value. Its current value is written as an attribute.
        if name == "textarea" {
            walk.skipped.insert(node);
        }
        let is_preformatted = name == "pre" || walk.open.last().is_some_and(|parent| parent.is_preformatted);
        walk.open.push(OpenElement {
            node,
            name,
            is_preformatted,
        });
    }

    /// Writes the document that an element embeds, if it embeds one.
    fn write_embedded_document(&mut self, walk: &Walk<'a, '_>, node: usize, name: &str) {
        let depth = walk.depth() + 1;
        // A frame in the same process is a later document of the same snapshot. An earlier one would be a cycle.
        if let Some(index) = walk.nodes.content_document_index.get(node)
            && index > walk.index as i64
        {
            self.document(walk.snapshot, walk.session, index as usize, depth);
        } else if name.ends_with("frame") || name == "object" || name == "embed" {
            let owner = (walk.session.to_owned(), entry_of(&walk.nodes.backend_node_id, node));
            if let Some((session, snapshot)) = self.frames.get(&owner) {
                self.document(snapshot, session, 0, depth);
            }
        }
    }

    /// Returns the start tag with the element's live state, such as `checked` and `value`, in its attributes.
    fn start_tag(&mut self, walk: &Walk<'a, '_>, node: usize, name: &str) -> String {
        let mut attributes = walk.attributes_of(node);
        match name {
            "option" => set_flag(&mut attributes, "selected", walk.nodes.option_selected.has(node)),
            "input" => set_flag(&mut attributes, "checked", walk.nodes.input_checked.has(node)),
            _ => {}
        }
        if matches!(name, "input" | "textarea") {
            match self.shown_value(walk, node, &attributes) {
                "" => attributes.remove("value"),
                value => attributes.insert("value", value),
            };
        }
        let mut tag = format!("<{}", escaped(name));
        for (name, value) in attributes {
            tag.extend([" ", &escaped(name), "=\"", &escaped(value).replace('"', "&quot;"), "\""]);
        }
        tag + ">"
    }

    /// Returns a field's live value, or a marker if that is secret. In that case it notes the field as masked.
    fn shown_value(&mut self, walk: &Walk<'a, '_>, node: usize, attributes: &Attributes<'a>) -> &'a str {
        let live = walk.nodes.input_value.get(node).or(walk.nodes.text_value.get(node));
        let value = live.map_or("", |string| walk.snapshot.string(string));
        if value.is_empty() {
            return value;
        }
        let attribute = |name| attributes.get(name).copied().unwrap_or_default();
        let input_type = attribute("type").to_lowercase();
        let is_entered = !FIXED_INPUT_TYPES.contains(&input_type.as_str());
        // The observer cannot see into a closed shadow root, so the attributes are judged here too.
        let secrecy = self.redactor.judge_field(&FieldFacts {
            input_type,
            role: attribute("role").into(),
            autocomplete: attribute("autocomplete").into(),
            name: attribute("name").into(),
            id: attribute("id").into(),
            ..FieldFacts::default()
        });
        let identity = IDENTIFYING.map(attribute);
        let is_reported_secret = self.secrets.iter().any(|secret| secret.matches(value, identity));

        if secrecy == FieldSecrecy::Certain || is_reported_secret {
            self.written.passwords.push(value.to_owned());
        } else if is_entered && secrecy == FieldSecrecy::Suspected {
            self.redactor.learn_if_distinctive(value);
        } else if !(is_entered && walk.is_on_sensitive_site) {
            return value;
        }
        self.written.masked_fields.extend(walk.nodes.backend_node_id.get(node));
        MARKER
    }

    fn close_element(&mut self, walk: &mut Walk<'_, '_>) {
        self.flush_text(walk);
        if let Some(element) = walk.open.pop()
            && !VOID_ELEMENTS.contains(&element.name.as_str())
        {
            self.line(walk.depth(), &format!("</{}>", escaped(&element.name)));
        }
    }

    /// Writes and empties the text that has been gathered in the innermost open element.
    fn flush_text(&mut self, walk: &mut Walk<'_, '_>) {
        let text = std::mem::take(&mut walk.text);
        if text.trim_ascii().is_empty() {
            return;
        }
        let depth = walk.depth();
        match walk.open.last() {
            Some(parent) if matches!(parent.name.as_str(), "script" | "style") => {
                for line in text.lines().map(str::trim_ascii).filter(|line| !line.is_empty()) {
                    self.line(depth, &escaped(line));
                }
            }
            // A leading space is escaped, since it would read as indentation.
            Some(parent) if parent.is_preformatted && text.starts_with(' ') => {
                self.line(depth, &escaped(&text).replacen(' ', "&#32;", 1));
            }
            Some(parent) if parent.is_preformatted => self.line(depth, &escaped(&text)),
            _ => {
                let words: Vec<_> = text.split_ascii_whitespace().collect();
                self.line(depth, &escaped(&words.join(" ")));
            }
        }
    }

    fn line(&mut self, depth: usize, line: &str) {
        if !line.starts_with("</") {
            self.written.node_count += 1;
        }
        let html = &mut self.written.html;
        html.extend(std::iter::repeat_n("  ", depth.min(MAX_INDENTED_DEPTH)));
        html.push_str(line);
        html.push('\n');
    }
}

impl<'a> Walk<'a, '_> {
    /// Returns how far a child of the innermost open element is indented.
    fn depth(&self) -> usize {
        self.base_depth + self.open.len()
    }

    fn name_of(&self, node: usize) -> &'a str {
        self.snapshot.string(entry_of(&self.nodes.node_name, node))
    }

    fn attributes_of(&self, node: usize) -> Attributes<'a> {
        let mut attributes = Attributes::new();
        if let Some(names_and_values) = self.nodes.attributes.get(node) {
            for pair in names_and_values.chunks_exact(2) {
                attributes.insert(self.snapshot.string(pair[0]), self.snapshot.string(pair[1]));
            }
        }
        // Clients leave an empty `style` behind when they hide the caret for a screenshot.
        if attributes.get("style") == Some(&"") {
            attributes.remove("style");
        }
        attributes
    }

    /// Adds a text node to the gathered text, whose line will have the number `next_number`.
    fn gather_text(&mut self, node: usize, next_number: usize) {
        if self.text.is_empty() {
            self.unnumbered_texts.clear();
        }
        self.text += self.snapshot.string(entry_of(&self.nodes.node_value, node));
        self.unnumbered_texts.push(node);
        // Blank text gets no line, so its nodes get no number until words follow them.
        if !self.text.trim_ascii().is_empty() {
            for text_node in self.unnumbered_texts.drain(..) {
                self.numbers[text_node] = next_number;
            }
        }
    }
}

/// Returns a node's entry in one of the snapshot's columns. CDP writes -1 for none.
fn entry_of(column: &[i64], node: usize) -> i64 {
    column.get(node).copied().unwrap_or(-1)
}

/// Adds or removes a boolean attribute.
fn set_flag(attributes: &mut Attributes<'_>, name: &'static str, is_set: bool) {
    if is_set {
        attributes.insert(name, "");
    } else {
        attributes.remove(name);
    }
}

/// Escapes markup and control characters, so that a text stays on one line and cannot be mistaken for a tag.
fn escaped(text: &str) -> String {
    let mut result = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' => result += "&amp;",
            '<' => result += "&lt;",
            '>' => result += "&gt;",
            '\t' => result.push(character),
            control if control.is_control() => result += &format!("&#{};", u32::from(control)),
            other => result.push(other),
        }
    }
    result
}

#[cfg(test)]
mod tests;
