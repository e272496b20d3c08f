//! Refs, which are short names for elements such as `@e1`. An element keeps its ref and no number is reused, so a stale
//! ref never points to another element.

use std::collections::HashMap;

use super::failure::Failure;

/// The refs that have been given out.
#[derive(Default)]
pub(super) struct Refs {
    numbers: HashMap<Referent, u32>,
    /// The highest number so far. Numbers start at 1.
    issued: u32,
}

/// The node that a ref stands for.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Referent {
    /// The CDP target id of its tab.
    pub(super) tab: String,
    /// The CDP loader id of its document.
    pub(super) loader: String,
    /// The CDP id of its frame.
    pub(super) frame: String,
    /// Its backend node id.
    pub(super) node: i64,
}

impl Refs {
    /// Returns the node's ref, and gives it the next number if it has none.
    pub(super) fn name(&mut self, referent: Referent) -> String {
        let number = self.numbers.entry(referent).or_insert_with(|| {
            self.issued += 1;
            self.issued
        });
        format!("@e{number}")
    }

    /// Looks a ref up by its number.
    pub(super) fn referent(&self, number: u32) -> Result<Referent, Failure> {
        match self.numbers.iter().find(|(_, known)| **known == number) {
            Some((referent, _)) => Ok(referent.clone()),
            None if (1..=self.issued).contains(&number) => Err(Failure::StaleRef(number)),
            None => Err(Failure::UnknownRef(number)),
        }
    }

    /// Forgets the refs that are not live, which makes them stale.
    pub(super) fn retain(&mut self, is_live: impl Fn(&Referent) -> bool) {
        self.numbers.retain(|referent, _| is_live(referent));
    }
}

/// Reads the number of a ref that is written as `@e1`, `e1`, `1` or `[ref=e1]`.
pub(super) fn number(text: &str) -> Option<u32> {
    let bare = text
        .strip_prefix("[ref=")
        .and_then(|rest| rest.strip_suffix(']'))
        .unwrap_or(text);
    bare.trim_start_matches("ref=")
        .trim_start_matches('@')
        .trim_start_matches('e')
        .parse()
        .ok()
}
