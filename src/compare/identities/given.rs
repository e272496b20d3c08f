//! A value that both runs gave out in the same place, which is the evidence for a renaming.

use std::collections::HashSet;

use crate::compare::noise::Value;
use crate::compare::noise::slots::Key;

/// A value of the old run and its counterpart in the new one, in something that a server or a page gave out.
pub(super) struct Given<'a> {
    pub(super) values: [&'a Value; 2],
    pub(super) key: Key<'a>,
    /// The attribute, the JSON member or the header. It is empty for a text.
    pub(super) name: &'a str,
    /// A hash that the same field of each row of a list has in common.
    pub(super) column: u64,
    pub(super) is_in_script: bool,
    pub(super) source: &'a Source,
}

/// The page or the response that gave a value out.
#[derive(Default)]
pub(super) struct Source {
    /// A hash of its address without the ids.
    pub(super) address: u64,
    /// The ids in the old request and in the new one, which a response may echo.
    pub(super) asked_for: [HashSet<String>; 2],
    /// Whether it is the answer to a write, which may have made a record.
    pub(super) answers_a_write: bool,
}

impl Source {
    pub(super) fn echoes(&self, was: &str, now: &str) -> bool {
        let [old, new] = &self.asked_for;
        old.contains(was) && new.contains(now)
    }
}
