//! The tree of named values into which every format is parsed. A value is a range of the text, and not a copy.

use std::borrow::Cow;
use std::ops::Range;

use crate::store::redact::escapes::Escape;

/// The deepest nesting that is parsed within one document. Anything deeper is searched as plain text.
pub(super) const MAX_LEVELS: usize = 64;

pub(in crate::store::redact) struct Node<'a> {
    /// The name is empty for an item of a list, and for an element's text.
    pub(in crate::store::redact) name: Cow<'a, str>,
    pub(in crate::store::redact) content: Content<'a>,
}

pub(in crate::store::redact) enum Content<'a> {
    Value(Value),
    /// The fields of a JSON object, a YAML mapping or a form.
    Record(Vec<Node<'a>>),
    List(Vec<Node<'a>>),
    /// An XML element's attributes, text and children.
    Element(Vec<Node<'a>>),
    /// An HTML tag's attributes, and the text that follows it.
    Tag(Vec<Node<'a>>),
    /// Like `Tag`, for a tag whose value the page may send to a server, such as `<input>` or `<meta>`.
    Field(Vec<Node<'a>>),
    /// A line of a CSV file.
    Row(Vec<Node<'a>>),
    /// The text of a cell in an HTML table. The node's name is the cell's header.
    Cell {
        text: Box<Node<'a>>,
        /// Whether the text is in a link or a button. It is then usually a caption, not the value that the header
        /// names.
        is_in_control: bool,
    },
}

pub(in crate::store::redact) struct Value {
    /// Where the value is written, without its quotes.
    pub(in crate::store::redact) range: Range<usize>,
    pub(in crate::store::redact) escape: Escape,
    pub(in crate::store::redact) kind: Kind,
}

/// The type of a value, which decides how it is scanned and replaced.
#[derive(Clone, PartialEq)]
pub(in crate::store::redact) enum Kind {
    Text,
    /// A JSON number, boolean or null. A marker that replaces it needs quotes.
    Number,
    /// A script or a style sheet, which must still work after redaction.
    Code,
    /// A part of a multipart body, with its media type, which may be empty.
    Typed(String),
    /// A value that is malformed or nested too deep, and can only be searched.
    Unparsed,
}

impl<'a> Node<'a> {
    pub(in crate::store::redact) fn value(
        name: impl Into<Cow<'a, str>>,
        range: Range<usize>,
        escape: Escape,
        kind: Kind,
    ) -> Self {
        Self {
            name: name.into(),
            content: Content::Value(Value { range, escape, kind }),
        }
    }

    pub(in crate::store::redact) fn text(name: impl Into<Cow<'a, str>>, range: Range<usize>, escape: Escape) -> Self {
        Self::value(name, range, escape, Kind::Text)
    }

    /// Returns the node's value as written in `text`, still escaped, or `None` if the node has children.
    pub(in crate::store::redact) fn written<'t>(&self, text: &'t str) -> Option<&'t str> {
        if let Content::Value(value) = &self.content {
            text.get(value.range.clone())
        } else {
            None
        }
    }
}

/// Returns the byte range of `part` in `whole`, of which it must be a slice.
pub(super) fn range_in(whole: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}
