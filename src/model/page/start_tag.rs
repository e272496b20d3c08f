//! Parses the name and attributes of a start tag lazily.

use std::borrow::Cow;

use super::entities::unescape;

/// A line of a DOM file that opens an element. A doctype counts as one, with the name `!DOCTYPE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct StartTag<'a> {
    /// The line after its `<`.
    source: &'a str,
}

/// An attribute as the file has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Attribute<'a> {
    pub(crate) name: &'a str,
    pub(crate) escaped_value: &'a str,
}

/// Yields a start tag's attributes in the file's order, and stops at the first thing that is not an attribute.
pub(crate) struct Attributes<'a> {
    unread: &'a str,
}

impl<'a> StartTag<'a> {
    /// Returns `None` unless the line, without its indentation, starts with `<`.
    pub(super) fn of(line: &'a str) -> Option<Self> {
        let source = line.strip_prefix('<')?;
        Some(Self { source })
    }

    pub(crate) fn name(self) -> &'a str {
        let end = self.source.bytes().position(|byte| matches!(byte, b' ' | b'>'));
        &self.source[..end.unwrap_or(self.source.len())]
    }

    pub(crate) fn attributes(self) -> Attributes<'a> {
        Attributes {
            unread: &self.source[self.name().len()..],
        }
    }

    /// Returns the unescaped value of the attribute with this name.
    pub(crate) fn attribute(self, name: &str) -> Option<Cow<'a, str>> {
        let attribute = self.attributes().find(|attribute| attribute.name == name)?;
        Some(unescape(attribute.escaped_value))
    }
}

impl<'a> Attributes<'a> {
    /// Returns the rest of the line. After the last attribute of a well-formed tag, that is `>`.
    pub(crate) fn unread(&self) -> &'a str {
        self.unread
    }
}

impl<'a> Iterator for Attributes<'a> {
    type Item = Attribute<'a>;

    fn next(&mut self) -> Option<Attribute<'a>> {
        let (name, quoted) = self.unread.strip_prefix(' ')?.split_once("=\"")?;
        let (escaped_value, unread) = quoted.split_once('"')?;
        self.unread = unread;
        Some(Attribute { name, escaped_value })
    }
}
