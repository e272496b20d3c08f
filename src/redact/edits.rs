//! Replacing some of a text's bytes, and leaving the rest as they were.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ops::Range;

pub(super) struct Edit {
    pub(super) range: Range<usize>,
    pub(super) with: String,
}

impl Edit {
    pub(super) fn moved_by(self, offset: usize) -> Self {
        Self { range: self.range.start + offset..self.range.end + offset, ..self }
    }

    /// Binary formats state lengths and offsets, so what is replaced in them must keep its length.
    pub(super) fn keeping_length(self) -> Self {
        let length = self.range.len();
        let with = match self.with.starts_with('"') {
            true => format!("{:>length$}", 0),
            false => {
                "_".repeat(length.saturating_sub(self.with.len())) + &self.with[..self.with.floor_char_boundary(length)]
            }
        };
        Self { with, ..self }
    }
}

/// Of edits that overlap, the one that starts first and reaches furthest stands for all.
pub(super) fn merged(mut edits: Vec<Edit>) -> Vec<Edit> {
    edits.sort_by_key(|edit| (edit.range.start, Reverse(edit.range.end)));
    edits.dedup_by(|edit, earlier| {
        let overlaps = edit.range.start < earlier.range.end;
        earlier.range.end = if overlaps { earlier.range.end.max(edit.range.end) } else { earlier.range.end };
        overlaps
    });
    edits
}

pub(super) fn applied(bytes: &[u8], edits: Vec<Edit>) -> Cow<'_, [u8]> {
    if edits.is_empty() {
        return Cow::Borrowed(bytes);
    }
    let (mut result, mut done) = (Vec::with_capacity(bytes.len()), 0);
    for Edit { range, with } in merged(edits) {
        result.extend_from_slice(&bytes[done..range.start]);
        result.extend_from_slice(with.as_bytes());
        done = range.end;
    }
    result.extend_from_slice(&bytes[done..]);
    Cow::Owned(result)
}
