//! Reads tables whose cells are separated by commas, semicolons or tabs, and whose first line names the columns.

use std::borrow::Cow;
use std::ops::Range;

use super::node::{Content, Node};
use crate::store::redact::escapes::Escape;

const MAX_HEADER_BYTES: usize = 4096;
const MAX_NAME_BYTES: usize = 60;

/// Returns a node for each row. Returns `None` unless `is_wanted` accepts the name of a column, and the second line
/// has as many cells as the first.
pub(in crate::store::redact) fn csv(text: &str, is_wanted: impl Fn(&str) -> bool) -> Option<Vec<Node<'_>>> {
    let mut rows = Rows {
        text: text.as_bytes(),
        separator: separator_of(text.as_bytes())?,
        // Skips a byte order mark.
        at: text.len() - text.trim_start_matches('\u{feff}').len(),
    };
    let names: Vec<&str> = rows.next()?.into_iter().map(|cell| text[cell].trim()).collect();
    let is_header = names.len() >= 2 && names.iter().all(|name| could_name_a_column(name));
    if !is_header || !names.iter().any(|name| is_wanted(name)) {
        return None;
    }
    let mut rows = rows.peekable();
    if rows.peek()?.len() != names.len() {
        return None;
    }
    Some(rows.map(|cells| row_node(cells, &names)).collect())
}

/// Returns the separator that the first line has most of.
fn separator_of(text: &[u8]) -> Option<u8> {
    let start = &text[..text.len().min(MAX_HEADER_BYTES)];
    let first_line = &start[..memchr::memchr(b'\n', start)?];
    let count = |separator: &u8| memchr::memchr_iter(*separator, first_line).count();
    [b',', b';', b'\t'].into_iter().max_by_key(count)
}

/// Rules out JSON, markup and code, whose first lines have commas too.
fn could_name_a_column(name: &str) -> bool {
    name.len() <= MAX_NAME_BYTES && !name.contains(['=', ':', '{', '<'])
}

fn row_node<'a>(cells: Vec<Range<usize>>, names: &[&'a str]) -> Node<'a> {
    let mut fields = Vec::with_capacity(cells.len());
    for (column, cell) in cells.into_iter().enumerate() {
        let name = names.get(column).copied().unwrap_or_default();
        fields.push(Node::text(name, cell, Escape::DoubledQuotes));
    }
    Node {
        name: Cow::default(),
        content: Content::Row(fields),
    }
}

/// Yields the ranges of each row's cells, without their quotes.
struct Rows<'a> {
    text: &'a [u8],
    separator: u8,
    /// The offset of the next byte to read.
    at: usize,
}

impl Iterator for Rows<'_> {
    type Item = Vec<Range<usize>>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.at >= self.text.len() {
            return None;
        }
        let mut cells = Vec::new();
        let mut start = self.at;
        let mut is_in_quotes = false;
        loop {
            let end = self.at;
            let byte = self.text.get(end).copied();
            self.at += 1;
            match byte {
                // Quotes have a meaning only in a cell that begins with one.
                Some(b'"') if self.text[start] == b'"' => is_in_quotes = !is_in_quotes,
                Some(byte) if is_in_quotes || (byte != self.separator && byte != b'\n') => {}
                _ => {
                    cells.push(self.without_quotes(start..end));
                    start = self.at;
                    if byte != Some(self.separator) {
                        return Some(cells);
                    }
                }
            }
        }
    }
}

impl Rows<'_> {
    fn without_quotes(&self, cell: Range<usize>) -> Range<usize> {
        match &self.text[cell.clone()] {
            [b'"', .., b'"'] => cell.start + 1..cell.end - 1,
            [b'"', .., b'"', b'\r'] => cell.start + 1..cell.end - 2,
            [.., b'\r'] => cell.start..cell.end - 1,
            _ => cell,
        }
    }
}
