//! Replaces some of a text's bytes, and leaves the rest exactly as they were.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ops::Range;

use crate::model::run::MARKER;

/// A replacement of the bytes in `range` by the text `with`.
pub(super) struct Edit {
    pub(super) range: Range<usize>,
    pub(super) with: String,
}

impl Edit {
    /// Turns an edit of a slice into an edit of the text in which that slice begins at `offset`.
    pub(super) fn moved_by(self, offset: usize) -> Self {
        Self {
            range: self.range.start + offset..self.range.end + offset,
            ..self
        }
    }

    /// Pads or truncates the replacement to the length of what it replaces. Binary formats store lengths and offsets,
    /// which any other length would invalidate.
    pub(super) fn keeping_length(self) -> Self {
        let length = self.range.len();
        // A quoted replacement means that the secret was a JSON number. Truncating it could lose the closing quote, so
        // it becomes a zero padded with spaces.
        let with = if self.with.starts_with('"') {
            " ".repeat(length.saturating_sub(1)) + "0"
        } else {
            let padding = "_".repeat(length.saturating_sub(self.with.len()));
            padding + &self.with[..self.with.floor_char_boundary(length)]
        };
        Self { with, ..self }
    }
}

/// Sorts the edits, and joins those that overlap. A joined edit has the replacement of the one that starts first.
pub(super) fn merged(mut edits: Vec<Edit>) -> Vec<Edit> {
    edits.sort_by_key(|edit| (edit.range.start, Reverse(edit.range.end)));
    edits.dedup_by(|edit, earlier| {
        let overlaps = edit.range.start < earlier.range.end;
        if overlaps {
            earlier.range.end = earlier.range.end.max(edit.range.end);
        }
        overlaps
    });
    edits
}

/// Returns `bytes` with the edits applied. They may overlap, and be in any order.
pub(super) fn applied(bytes: &[u8], edits: Vec<Edit>) -> Cow<'_, [u8]> {
    if edits.is_empty() {
        return Cow::Borrowed(bytes);
    }
    let mut result = Vec::with_capacity(bytes.len());
    let mut copied_up_to = 0;
    for Edit { range, with } in merged(edits) {
        result.extend_from_slice(&bytes[copied_up_to..range.start]);
        result.extend_from_slice(with.as_bytes());
        copied_up_to = range.end;
    }
    result.extend_from_slice(&bytes[copied_up_to..]);
    Cow::Owned(result)
}

/// Splits each edit that spans several lines into one for each line, so that the text keeps its lines and indents.
pub(super) fn line_by_line(text: &str, edits: Vec<Edit>) -> Vec<Edit> {
    let mut split = Vec::new();
    for edit in merged(edits) {
        let spanned = &text.as_bytes()[edit.range.clone()];
        if !spanned.contains(&b'\n') {
            split.push(edit);
            continue;
        }
        let mut end = edit.range.start;
        for line in spanned.split(|byte| *byte == b'\n') {
            end += line.len();
            let words = line.trim_ascii_start();
            if !words.is_empty() {
                split.push(Edit {
                    range: end - words.len()..end,
                    with: MARKER.into(),
                });
            }
            end += 1;
        }
    }
    split
}
