//! A parsed document, whatever its format.

use std::borrow::Cow;
use std::ops::Range;

use crate::redact::escapes::Escape;

/// How deep one document's own records and lists are followed. What lies deeper is searched.
pub(super) const MAX_LEVELS: usize = 64;

pub(in crate::redact) struct Node<'a> {
    /// Empty for an item of a list, and for an element's text.
    pub(in crate::redact) name: Cow<'a, str>,
    pub(in crate::redact) content: Content<'a>,
}

pub(in crate::redact) enum Content<'a> {
    Value(Value),
    Record(Vec<Node<'a>>),
    List(Vec<Node<'a>>),
    /// An XML element's attributes, text and children.
    Element(Vec<Node<'a>>),
    /// An HTML tag's attributes, and the text that follows it.
    Tag(Vec<Node<'a>>),
    /// A tag whose value the page would send.
    Field(Vec<Node<'a>>),
}

pub(in crate::redact) struct Value {
    /// Without its quotes.
    pub(in crate::redact) range: Range<usize>,
    pub(in crate::redact) escape: Escape,
    pub(in crate::redact) kind: Kind,
}

#[derive(Clone, PartialEq)]
pub(in crate::redact) enum Kind {
    Text,
    /// In JSON, where what replaces it needs quotes.
    Number,
    /// A script or a style sheet, which must still run.
    Code,
    /// A part with a media type of its own.
    Typed(String),
    /// Too deep to be parsed.
    Unparsed,
}

impl<'a> Node<'a> {
    pub(in crate::redact) fn value(
        name: impl Into<Cow<'a, str>>,
        range: Range<usize>,
        escape: Escape,
        kind: Kind,
    ) -> Self {
        Self { name: name.into(), content: Content::Value(Value { range, escape, kind }) }
    }

    pub(in crate::redact) fn text(name: impl Into<Cow<'a, str>>, range: Range<usize>, escape: Escape) -> Self {
        Self::value(name, range, escape, Kind::Text)
    }
}

/// Where a slice of `whole` stands in it.
pub(super) fn range_in(whole: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}
