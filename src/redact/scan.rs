//! Finds the secrets in a text: parses it, judges each value by its name, and scans the others in turn.

use std::ops::Range;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use regex::regex;

use super::edits::{Edit, applied};
use super::escapes::Escape;
use super::formats::{self, Content, Kind, Node, Value};
use super::known::Known;
use super::names::{Names, Secrecy, is_in, purpose_of, words};
use super::values::{Flow, is_mixed, is_secret};
use super::{search, shapes};

/// How many formats and encodings may lie within one another. What lies deeper is searched.
const MAX_DEPTH: u8 = 12;
/// The fields of a record that say what its value is, and those that hold it.
const DECLARING: &str = "name key field header label id property attribute variable parameter param fieldname \
    parametername parameterkey autocomplete aria-label placeholder";
const DECLARED: &str = "value values val default defaultvalue parametervalue stringvalue";
const NOT_ENTERED: &str = "checkbox radio submit button reset";

#[derive(Clone, Copy)]
pub(super) struct Scan<'a> {
    pub(super) names: &'a Names,
    pub(super) known: &'a Known,
    pub(super) flow: Flow,
    /// Within a script or a style sheet.
    is_code: bool,
    /// Within an id, which may look like a card number by chance.
    is_id: bool,
    depth: u8,
}

impl<'a> Scan<'a> {
    pub(super) fn new(names: &'a Names, known: &'a Known, flow: Flow) -> Self {
        Self { names, known, flow, is_code: false, is_id: false, depth: 0 }
    }

    /// All the secrets in `text`: by their names, by their shapes, and those known already. `media_type` may be empty.
    pub(super) fn document(self, text: &str, media_type: &str) -> Vec<Edit> {
        let mut edits = self.parsed(text, media_type);
        edits.extend(self.replacing(text, shapes::in_data(text.as_bytes())));
        edits.extend(self.known.find(text.as_bytes()));
        edits
    }

    /// The secret's own bytes in a value that is one.
    pub(super) fn secret(self, value: &str, secrecy: Secrecy) -> Edit {
        let range = shapes::secret_part(value);
        if secrecy >= Secrecy::Password && self.flow == Flow::Sent {
            self.known.keep_password(&value[range.clone()]);
        }
        Edit { with: self.known.found(&value[range.clone()]), range }
    }

    pub(super) fn replacing(self, text: &str, secrets: impl IntoIterator<Item = Range<usize>>) -> Vec<Edit> {
        secrets
            .into_iter()
            .filter_map(|range| Some(Edit { with: self.known.found(text.get(range.clone())?), range }))
            .collect()
    }

    fn parsed(self, text: &str, media_type: &str) -> Vec<Edit> {
        let yaml = regex!(r#"^(?:\s*(?:#.*|---)\n)*\s*(?:- )?["']?[[:word:].-]+["']?:(?: .*)?\r?\n\s*\S"#);
        let events = regex!(r"^(?:(?:event|id|retry|):.*\n)*data:");
        if self.depth >= MAX_DEPTH {
            return self.searched(text, &[]);
        }
        if let Some(edit) = self.in_base64(text) {
            return vec![edit];
        }
        if !text.contains(['=', ':', '<', '[', '%', '&', '\\']) {
            return self.cards(text);
        }
        let start = text.trim_start_matches(['\u{feff}', ' ', '\t', '\r', '\n']);
        let nodes = match start.as_bytes().first() {
            _ if self.is_code => None,
            _ if media_type.contains("html") && !start.starts_with(['{', '[']) => Some(formats::html(text)),
            Some(b'<') => formats::xml(text).filter(|_| !is_html(start)).or_else(|| Some(formats::html(text))),
            Some(b'-') if let Some(parts) = formats::multipart(text.as_bytes()) => Some(parts),
            Some(b'{' | b'[') => None,
            _ if formats::is_form(text) => return self.sent().nodes(text, &[formats::form(text, text)]),
            _ if text.contains(['\n', '\r']) && (media_type.contains("event-stream") || events.is_match(text)) => {
                Some(formats::events(text))
            }
            _ if media_type.contains("yaml") || yaml.is_match(text) => {
                // Its comments are not parsed, and prose can pass for it.
                let mut edits =
                    formats::yaml(text).map(|nodes| self.nodes(text, &nodes)).unwrap_or_else(|| self.prose(text));
                edits.extend(self.searched(text, &[]));
                return edits;
            }
            _ => None,
        };
        nodes.map_or_else(|| self.prose(text), |nodes| self.nodes(text, &nodes))
    }

    /// Reads the JSON and the addresses in a text, and searches the rest.
    fn prose(self, text: &str) -> Vec<Edit> {
        let (mut parsed, nodes): (Vec<_>, Vec<_>) = formats::json_in(text).into_iter().unzip();
        let mut edits = Self { is_code: false, ..self }.nodes(text, &nodes);
        for gap in gaps(text, &parsed.clone()) {
            let part = &text[gap.clone()];
            let found = match Escape::guessed(part).filter(|escape| *escape != Escape::Percent || !part.contains('?')) {
                Some(escape)
                    if let decoded = escape.decode(part)
                        && decoded.had_escapes() =>
                {
                    let edits = self.deeper().document(&decoded.text, "");
                    edits.into_iter().map(|edit| decoded.as_written(edit)).collect()
                }
                _ => {
                    let (queries, nodes): (Vec<_>, Vec<_>) = formats::queries_in(part).unzip();
                    parsed.extend(queries.into_iter().map(|query| query.start + gap.start..query.end + gap.start));
                    [self.sent().nodes(part, &nodes), self.cards(part)].into_iter().flatten().collect::<Vec<_>>()
                }
            };
            edits.extend(found.into_iter().map(|edit| edit.moved_by(gap.start)));
        }
        parsed.sort_by_key(|range| range.start);
        edits.extend(self.searched(text, &parsed));
        edits
    }

    /// Searches what lies between the `parsed` ranges, which are in order.
    fn searched(self, text: &str, parsed: &[Range<usize>]) -> Vec<Edit> {
        let in_gap = |gap: Range<usize>| {
            let found = search::secrets(&text[gap.clone()], self.names, self.flow, self.is_code);
            found.into_iter().map(move |value| value.start + gap.start..value.end + gap.start)
        };
        let found = gaps(text, parsed).flat_map(in_gap);
        found.map(|value| self.secret(&text[value.clone()], Secrecy::Token).moved_by(value.start)).collect()
    }

    fn cards(self, text: &str) -> Vec<Edit> {
        if self.is_code || self.is_id || text.len() < 15 {
            Vec::new()
        } else {
            self.replacing(text, shapes::card_numbers(text))
        }
    }

    /// Base64 has no place for one secret's bytes, so a value that holds one is encoded anew.
    fn in_base64(self, text: &str) -> Option<Edit> {
        let is_alphabet = |byte: u8| byte.is_ascii_alphanumeric() || b"+/-_=".contains(&byte);
        let engines = [&BASE64_STANDARD, &BASE64_URL_SAFE_NO_PAD];
        let mut decodings = engines.into_iter().filter(|_| text.len() >= 12 && text.bytes().all(is_alphabet));
        let (engine, decoded) = decodings.find_map(|it| Some((it, String::from_utf8(it.decode(text).ok()?).ok()?)))?;
        let edits = self.deeper().document(&decoded, "");
        (!edits.is_empty())
            .then(|| Edit { range: 0..text.len(), with: engine.encode(applied(decoded.as_bytes(), edits)) })
    }

    fn nodes(self, text: &str, nodes: &[Node<'_>]) -> Vec<Edit> {
        let mut edits = Vec::new();
        nodes.iter().for_each(|node| self.node(text, node, Secrecy::None, &mut edits));
        edits
    }

    /// `given` is what the node's place says of it, apart from its own name.
    fn node(self, text: &str, node: &Node<'_>, given: Secrecy, edits: &mut Vec<Edit>) {
        let secrecy = self.names.judge(&node.name, self.flow == Flow::Sent).map_or(Secrecy::None, |own| own.max(given));
        let within = match secrecy {
            Secrecy::Password | Secrecy::Phrase if self.flow == Flow::Sent => Secrecy::Password,
            _ if secrecy >= Secrecy::Likely => Secrecy::Likely,
            _ => Secrecy::None,
        };
        let (children, scan) = match &node.content {
            Content::Value(value) => return self.value(text, &node.name, value, secrecy, edits),
            Content::Field(children) => (children, self.sent()),
            Content::Record(children)
            | Content::List(children)
            | Content::Element(children)
            | Content::Tag(children) => (children, self),
        };
        let declared = self.declared(text, &node.content, children);
        for (place, child) in children.iter().enumerate() {
            let (is_value, holds_it) = (matches!(child.content, Content::Value(_)), is_in(DECLARED, &child.name));
            let given = match &node.content {
                Content::List(_) if is_value => secrecy.max(if place == 1 { declared } else { Secrecy::None }),
                // A list of records is data.
                Content::List(_) if self.flow == Flow::Received && matches!(child.content, Content::Record(_)) => {
                    Secrecy::None
                }
                Content::Field(_) if child.name.is_empty() && node.name != "textarea" => Secrecy::None,
                Content::Field(_) if child.name == "content" => declared,
                // It is for people, whatever the tag's `id` is.
                Content::Tag(_) if child.name.is_empty() => secrecy.max(declared.min(Secrecy::Possible)),
                Content::Tag(_) => Secrecy::None,
                _ if holds_it || child.name.is_empty() && is_value => secrecy.max(declared),
                Content::Element(_) if is_value => within.min(Secrecy::Possible),
                _ => within,
            };
            let is_entered = given == declared && declared > Secrecy::None;
            if is_entered { scan } else { self }.node(text, child, given, edits);
        }
    }

    /// What a record says of its own value, as `{"name": "password", "value": …}` and `["Authorization", …]` do.
    fn declared(self, text: &str, content: &Content<'_>, children: &[Node<'_>]) -> Secrecy {
        let written = |node: &Node<'_>| {
            if let Content::Value(value) = &node.content { text.get(value.range.clone()) } else { None }
        };
        let judge =
            |name: &str| self.names.judge(name, false).filter(|it| *it > Secrecy::Parameter).unwrap_or(Secrecy::None);
        if let Content::List(_) = content {
            let name = children.first().and_then(written).filter(|_| children.len() == 2);
            return name.map_or(Secrecy::None, |name| judge(name).min(Secrecy::Likely));
        }
        let kind =
            children.iter().find(|it| it.name.eq_ignore_ascii_case("type")).and_then(written).unwrap_or_default();
        let has_value =
            || children.iter().any(|it| it.name.is_empty() || it.name == "content" || is_in(DECLARED, &it.name));
        let role = children.iter().find(|it| it.name == "role").and_then(written).unwrap_or_default();
        let names = children.iter().filter(|it| is_in(DECLARING, &it.name)).filter_map(|it| {
            written(it).map(|name| if it.name == "autocomplete" { purpose_of(role, name) } else { name })
        });
        match kind {
            _ if is_in("password secret securestring", kind) => Secrecy::Password,
            _ if is_in(NOT_ENTERED, kind) || !has_value() => Secrecy::None,
            _ => names.map(judge).max().unwrap_or(Secrecy::None),
        }
    }

    fn value(self, text: &str, name: &str, value: &Value, secrecy: Secrecy, edits: &mut Vec<Edit>) {
        let Some(written) = text.get(value.range.clone()) else { return };
        let decoded = value.escape.decode(written);
        let is_found = match self.is_code {
            true => {
                is_mixed(&decoded.text) && !decoded.text.contains("${") && is_secret(secrecy, &decoded.text, self.flow)
            }
            false => is_secret(
                secrecy,
                &decoded.text,
                if secrecy == Secrecy::Phrase && self.names.is_added(name) { Flow::Sent } else { self.flow },
            ),
        };
        let is_id = self.is_id || decoded.text.len() >= 15 && words(name).last().is_some_and(|it| is_in("id ids", it));
        let inner = Self { is_id, is_code: self.is_code || value.kind == Kind::Code, ..self.deeper() };
        let found = match &value.kind {
            Kind::Number if is_found || !self.known.find(written.as_bytes()).is_empty() => {
                vec![Edit { range: 0..written.len(), with: format!("\"{}\"", self.known.found(written)) }]
            }
            Kind::Number => return,
            _ if is_found => vec![self.secret(&decoded.text, secrecy)],
            Kind::Typed(media_type)
                if written.contains('\0') && !media_type.is_empty() && !media_type.starts_with("text/") =>
            {
                return;
            }
            Kind::Typed(media_type) => inner.parsed(written, media_type),
            Kind::Unparsed => inner.searched(written, &[]),
            _ if decoded.had_escapes() => inner.document(&decoded.text, ""),
            _ => inner.parsed(written, ""),
        };
        edits.extend(found.into_iter().map(|edit| decoded.as_written(edit).moved_by(value.range.start)));
    }

    fn deeper(self) -> Self {
        Self { depth: self.depth + 1, ..self }
    }

    fn sent(self) -> Self {
        Self { flow: Flow::Sent, ..self }
    }
}

/// What lies between `ranges`, which are in order, if it is not blank.
fn gaps<'a>(text: &'a str, ranges: &'a [Range<usize>]) -> impl Iterator<Item = Range<usize>> {
    let (starts, ends) = (ranges.iter().map(|range| range.end), ranges.iter().map(|range| range.start));
    let gaps = [0].into_iter().chain(starts).zip(ends.chain([text.len()])).map(|(start, end)| start..end);
    gaps.filter(|gap| text.get(gap.clone()).is_some_and(|part| !part.trim().is_empty()))
}

/// Whether markup that is well formed must still be read as HTML, for its fields and its scripts.
fn is_html(markup: &str) -> bool {
    let tags = regex!(r"(?i-u)<(?:!doctype html|html|input|textarea|script|style|meta)\b");
    tags.is_match(markup)
}
