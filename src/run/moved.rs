//! `--origin FROM=TO`: reading a run as if its app had been at another address.

use std::borrow::Cow;
use std::ops::Range;
use std::str::FromStr;

use regex::bytes::{Captures, Regex};

#[derive(Clone, Debug)]
pub(crate) struct Moved {
    from: String,
    to: String,
}

/// Several at once, so that two can swap.
pub(crate) struct Moves(Regex, Vec<Moved>);

impl FromStr for Moved {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let origin = |side: &str| {
            let side = side.trim().trim_end_matches('/').to_ascii_lowercase();
            let host = side.strip_prefix("http://").or(side.strip_prefix("https://")).unwrap_or(&side);
            let is_host =
                !host.is_empty() && host.chars().all(|it| it.is_ascii_alphanumeric() || ".:-_[]".contains(it));
            is_host.then(|| (host.to_owned(), side.clone()))
        };
        match text.split_once('=').map(|(from, to)| (origin(from), origin(to))) {
            Some((Some((from_host, from)), Some((to_host, to)))) => Ok(match (from_host == from, to_host == to) {
                (false, false) => Self { from, to },
                (true, false) if to.starts_with("https") => Err("to change the scheme, write it on both sides")?,
                _ => Self { from: from_host, to: to_host },
            }),
            _ => Err("write two origins with no path, such as localhost:3000=localhost:3001".into()),
        }
    }
}

impl Moves {
    pub(super) fn of(moves: &[Moved]) -> Result<Self, regex::Error> {
        let any: Vec<_> = moves.iter().flat_map(|moved| [&moved.from, &moved.to]).map(|it| regex::escape(it)).collect();
        // The whole host and port are matched, and then looked up.
        Ok(Self(Regex::new(&format!(r"(?-u)[\w.-]*(?:{})(?:[\w-]|\.\w|:\d)*", any.join("|")))?, moves.into()))
    }

    /// Where the text names one of these origins, as it was or as it is.
    pub(crate) fn find(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let is_ours = |origin: &[u8]| self.1.iter().any(|it| [it.from.as_bytes(), it.to.as_bytes()].contains(&origin));
        self.0.find_iter(text.as_bytes()).filter(move |found| is_ours(found.as_bytes())).map(|found| found.range())
    }

    pub(super) fn apply<'a>(&self, text: &'a [u8]) -> Cow<'a, [u8]> {
        self.0.replace_all(text, |found: &Captures| {
            let moved = self.1.iter().find(|moved| moved.from.as_bytes() == &found[0]);
            moved.map_or(&found[0], |moved| moved.to.as_bytes()).to_vec()
        })
    }
}
