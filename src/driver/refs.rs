//! Short names for elements, such as `@e1`. An element keeps its ref, and no ref is given twice, so a stale
//! one never means another element.

use std::collections::HashMap;

use super::failure::Failure;

#[derive(Default)]
pub(super) struct Refs {
    numbers: HashMap<Referent, u32>,
    issued: u32,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Referent {
    pub(super) tab: String,
    pub(super) loader: String,
    pub(super) frame: String,
    pub(super) node: i64,
}

impl Refs {
    pub(super) fn name(&mut self, referent: Referent) -> String {
        let number = self.numbers.entry(referent).or_insert_with(|| {
            self.issued += 1;
            self.issued
        });
        format!("@e{number}")
    }

    pub(super) fn referent(&self, number: u32) -> Result<Referent, Failure> {
        match self.numbers.iter().find(|(_, known)| **known == number) {
            Some((referent, _)) => Ok(referent.clone()),
            None if (1..=self.issued).contains(&number) => Err(Failure::StaleRef(number)),
            None => Err(Failure::UnknownRef(number)),
        }
    }

    pub(super) fn retain(&mut self, is_live: impl Fn(&Referent) -> bool) {
        self.numbers.retain(|referent, _| is_live(referent));
    }
}

/// Of `@e1`, `e1`, `1` or `[ref=e1]`.
pub(super) fn number(text: &str) -> Option<u32> {
    let bare = text.strip_prefix("[ref=").and_then(|rest| rest.strip_suffix(']')).unwrap_or(text);
    bare.trim_start_matches("ref=").trim_start_matches('@').trim_start_matches('e').parse().ok()
}
