//! Reads XML into a tree of elements, and HTML into a flat list of tags.

use std::ops::Range;

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, Tokenizer};
use xmlparser::{ElementEnd, Token};

use super::node::{Content, Kind, MAX_LEVELS, Node};
use super::tables::Tables;
use crate::store::redact::escapes::Escape;
use crate::store::redact::names::is_in;

/// These tags carry a value that the page may send.
const FIELD_TAGS: &str = "input textarea meta param";
const CODE_TAGS: &str = "script style";
/// The text in these tags is a caption and not data, like a "Reveal" button in a column of passwords.
const CONTROL_TAGS: &str = "a button option summary";

/// Returns `None` unless the text is whole, well-formed XML.
pub(in crate::store::redact) fn xml(text: &str) -> Option<Vec<Node<'_>>> {
    // The first entry stands for the document itself.
    let mut open = vec![XmlElement::default()];
    for token in xmlparser::Tokenizer::from(text) {
        let node = match token.ok()? {
            Token::ElementStart { local, .. } => {
                if open.len() > MAX_LEVELS {
                    return None;
                }
                open.push(XmlElement {
                    name: local.as_str(),
                    children: Vec::new(),
                });
                continue;
            }
            Token::ElementEnd {
                end: ElementEnd::Close(..) | ElementEnd::Empty,
                ..
            } => open.pop()?.into_node(),
            // A namespace's prefix, as in `xmlns:token="…"`, does not name a value.
            Token::Attribute {
                prefix, local, value, ..
            } if prefix != "xmlns" => Node::text(local.as_str(), value.range(), Escape::Entities),
            Token::Text { text } if !text.trim().is_empty() => Node::text("", text.range(), Escape::Entities),
            Token::Cdata { text, .. } => Node::text("", text.range(), Escape::None),
            Token::Comment { text, .. } => Node::text("comment", text.range(), Escape::None),
            _ => continue,
        };
        open.last_mut()?.children.push(node);
    }
    let document = open.pop()?;
    open.is_empty().then_some(document.children)
}

/// Returns a node for each start tag, with its attributes and the text that follows it. Text that follows an end tag
/// gets a node with no name. A text in a table's cell is named by its header.
pub(in crate::store::redact) fn html(text: &str) -> Vec<Node<'_>> {
    let mut reader = HtmlReader {
        text,
        ..HtmlReader::default()
    };
    let mut emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, span: Span<usize>| -> Option<()> {
        reader.read(event, span.start..span.end);
        None
    });
    // Without this, a `<` within a script would begin a tag.
    emitter.naively_switch_states(true);
    // This loop only drives the tokenizer. The callback handles every event.
    for _ in Tokenizer::new_with_emitter(text, emitter) {}
    reader.finish_tag();
    reader.nodes
}

/// An XML element whose end tag is still to come.
#[derive(Default)]
struct XmlElement<'a> {
    name: &'a str,
    children: Vec<Node<'a>>,
}

impl<'a> XmlElement<'a> {
    /// An element that has only text, such as `<name>password</name>`, becomes a named value as a JSON field does.
    fn into_node(mut self) -> Node<'a> {
        let has_only_text = matches!(self.children.as_slice(), [only] if only.name.is_empty());
        let content = if has_only_text {
            self.children.remove(0).content
        } else {
            Content::Element(self.children)
        };
        Node {
            name: self.name.into(),
            content,
        }
    }
}

/// Builds the list of nodes from the tokenizer's events.
#[derive(Default)]
struct HtmlReader<'a> {
    text: &'a str,
    nodes: Vec<Node<'a>>,
    /// The tag that is being read. It ends at the next start tag or end tag.
    tag: Option<HtmlTag<'a>>,
    /// The name of the attribute whose value comes next.
    attribute: String,
    tables: Tables,
}

#[derive(Default)]
struct HtmlTag<'a> {
    name: String,
    children: Vec<Node<'a>>,
}

impl HtmlReader<'_> {
    fn read(&mut self, event: CallbackEvent<'_>, range: Range<usize>) {
        let Some(written) = self.text.get(range.clone()) else {
            return;
        };
        let tag = self.tag.get_or_insert_default();
        match event {
            CallbackEvent::OpenStartTag { name } => {
                self.finish_tag();
                self.tag = Some(HtmlTag {
                    name: String::from_utf8_lossy(name).into(),
                    children: Vec::new(),
                });
            }
            CallbackEvent::AttributeName { name } => self.attribute = String::from_utf8_lossy(name).into(),
            CallbackEvent::AttributeValue { .. } => {
                let name = std::mem::take(&mut self.attribute);
                let is_event_handler = name.starts_with("on");
                let kind = if is_event_handler || name == "style" {
                    Kind::Code
                } else {
                    Kind::Text
                };
                tag.children.push(Node::value(name, range, Escape::Entities, kind));
            }
            CallbackEvent::CloseStartTag { .. } => {
                let role = tag.attribute("role", self.text);
                let colspan = tag.attribute("colspan", self.text);
                self.tables.start_tag(&tag.name, role, colspan);
            }
            CallbackEvent::String { value } if value.trim_ascii().is_empty() => {}
            CallbackEvent::String { .. } => tag.add_text(range, written, &mut self.tables),
            CallbackEvent::Comment { .. } => {
                let opening = if written.starts_with("<!--") { "<!--".len() } else { 0 };
                tag.children
                    .push(Node::text("comment", range.start + opening..range.end, Escape::None));
            }
            CallbackEvent::EndTag { name } => {
                self.tables.end_tag(&String::from_utf8_lossy(name));
                self.finish_tag();
            }
            _ => {}
        }
    }

    fn finish_tag(&mut self) {
        let Some(HtmlTag { name, children }) = self.tag.take() else {
            return;
        };
        let content = if is_in(FIELD_TAGS, &name) {
            Content::Field(children)
        } else {
            Content::Tag(children)
        };
        self.nodes.push(Node {
            name: name.into(),
            content,
        });
    }
}

impl HtmlTag<'_> {
    /// Returns an attribute's value as it is written in `text`, or an empty string.
    fn attribute<'t>(&self, name: &str, text: &'t str) -> &'t str {
        let attribute = self.children.iter().find(|child| child.name == name);
        attribute
            .and_then(|attribute| attribute.written(text))
            .unwrap_or_default()
    }

    /// Adds the text at `range` as a child. Text in a table cell is named after the cell's header.
    fn add_text(&mut self, range: Range<usize>, written: &str, tables: &mut Tables) {
        if is_in(CODE_TAGS, &self.name) {
            self.children.push(Node::value("", range, Escape::None, Kind::Code));
            return;
        }
        let text = Node::text("", range, Escape::Entities);
        let Some(header) = tables.header_of(written) else {
            self.children.push(text);
            return;
        };
        self.children.push(Node {
            name: header.to_owned().into(),
            content: Content::Cell {
                text: Box::new(text),
                is_in_control: is_in(CONTROL_TAGS, &self.name),
            },
        });
    }
}
