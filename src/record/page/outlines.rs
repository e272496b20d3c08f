//! Collects the outlines that a tab's documents pass through. An *outline* is a hash of a document's shape, which
//! `outline.js` reports whenever it changes.

use std::collections::HashMap;

/// A step keeps at most this many outlines.
const MAX_PASSED: usize = 256;

#[derive(Default)]
pub(crate) struct OutlineTrail {
    current_by_frame: HashMap<String, u32>,
    /// The outlines that were left with no input, since the tab's last step began.
    passed: Vec<u32>,
}

impl OutlineTrail {
    /// Notes a frame's new outline. `is_reaction` says that the page changed in the very task in which it got a
    /// client's input, so that no run can be captured before that change.
    pub(crate) fn change(&mut self, frame: &str, outline: Option<u32>, is_reaction: bool) {
        let previous = match outline {
            Some(outline) => self.current_by_frame.insert(frame.into(), outline),
            None => self.current_by_frame.remove(frame),
        };
        if let Some(previous) = previous
            && !is_reaction
            && self.passed.len() < MAX_PASSED
            && !self.passed.contains(&previous)
        {
            self.passed.push(previous);
        }
    }

    /// Notes that a frame's document has been replaced or removed.
    pub(crate) fn end_document(&mut self, frame: &str) {
        self.change(frame, None, false);
    }

    pub(crate) fn take_passed(&mut self) -> Vec<u32> {
        std::mem::take(&mut self.passed)
    }
}
