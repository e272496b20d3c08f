//! Finds known secrets that are split across several text nodes of a DOM file (a snapshot of a page's HTML). That
//! happens when a page shows each digit of a code in its own element, or a key in groups of four.

use std::ops::Range;

use super::edits::Edit;
use super::known::Known;
use super::spellings::LONG_BYTES;
use crate::model::page::{self, LineKind, StartTag};
use crate::model::run::MARKER;

/// A short secret is matched only within this many lines of a redacted input, since pagination links also spell `1234`.
const MAX_LINES_FROM_FIELD: usize = 60;

/// One text node of the DOM file.
struct TextNode {
    line: usize,
    /// The byte range of the text in the file, without the white space around it.
    in_file: Range<usize>,
    /// The offset at which the text ends in the concatenation of all the text nodes.
    joined_end: usize,
}

/// Finds consecutive text nodes that together spell exactly a known secret, and returns an edit for each node.
pub(super) fn secrets(dom_file: &str, known: &Known) -> Vec<Edit> {
    if known.count() == 0 {
        return Vec::new();
    }
    let mut joined = String::new();
    let mut pieces = Vec::new();
    let mut masked_field_lines = Vec::new();
    for (line_index, line) in page::lines(dom_file).enumerate() {
        match line.kind {
            LineKind::StartTag(tag) if is_masked_field(tag) => masked_field_lines.push(line_index),
            // A node with only punctuation, such as a dash between two groups, is not part of the secret.
            LineKind::Text if line.source.contains(char::is_alphanumeric) => {
                let text = line.source.trim_ascii();
                let start = line.range.end - line.source.trim_ascii_start().len();
                joined.push_str(text);
                pieces.push(TextNode {
                    line: line_index,
                    in_file: start..start + text.len(),
                    joined_end: joined.len(),
                });
            }
            _ => {}
        }
    }

    let mut edits = Vec::new();
    for (first, piece) in pieces.iter().enumerate() {
        let start = piece.joined_end - piece.in_file.len();
        for length in known.lengths_at_start_of(&joined.as_bytes()[start..]) {
            let Ok(last) = pieces.binary_search_by_key(&(start + length), |piece| piece.joined_end) else {
                continue;
            };
            if last > first && (length >= LONG_BYTES || is_near(piece.line, &masked_field_lines)) {
                edits.extend(pieces[first..=last].iter().map(|piece| Edit {
                    range: piece.in_file.clone(),
                    with: MARKER.into(),
                }));
            }
        }
    }
    edits
}

/// Whether the tag is an input whose value has been redacted. A custom element such as `input-otp` counts too.
fn is_masked_field(tag: StartTag<'_>) -> bool {
    tag.name().starts_with("input") && tag.attribute("value").is_some_and(|value| value == MARKER)
}

fn is_near(line: usize, sorted_lines: &[usize]) -> bool {
    let first_in_reach = sorted_lines.partition_point(|other| other + MAX_LINES_FROM_FIELD < line);
    sorted_lines
        .get(first_in_reach)
        .is_some_and(|other| *other <= line + MAX_LINES_FROM_FIELD)
}
