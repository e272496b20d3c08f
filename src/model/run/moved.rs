//! Rewrites the origins in a run's text for `--origin FROM=TO`, as if the app had been recorded at another address.

use std::borrow::Cow;
use std::ops::Range;
use std::str::FromStr;

use regex::bytes::{Captures, Regex};

/// One `FROM=TO` pair. Either both sides have a scheme, or neither has.
#[derive(Clone, Debug)]
pub(crate) struct Moved {
    from: String,
    to: String,
}

/// A set of `FROM=TO` pairs. They are applied in a single pass, so that two origins can be swapped.
pub(crate) struct Moves {
    /// Matches any of the origins, extended in both directions to the whole host name and port.
    pattern: Regex,
    moves: Vec<Moved>,
}

impl std::fmt::Display for Moved {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}={}", self.from, self.to)
    }
}

impl FromStr for Moved {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let malformed = "write two origins with no path, such as localhost:3000=localhost:3001";
        let (from, to) = text.split_once('=').ok_or(malformed)?;
        let from = Side::parse(from).ok_or(malformed)?;
        let to = Side::parse(to).ok_or(malformed)?;
        if from.has_scheme() && to.has_scheme() {
            return Ok(Self {
                from: from.origin,
                to: to.origin,
            });
        }
        if to.has_scheme() && to.origin.starts_with("https") {
            return Err("to change the scheme, write it on both sides".into());
        }
        Ok(Self {
            from: from.host,
            to: to.host,
        })
    }
}

impl Moves {
    pub(crate) fn of(moves: &[Moved]) -> Result<Self, regex::Error> {
        let origins = moves.iter().flat_map(|moved| [&moved.from, &moved.to]);
        let alternatives: Vec<_> = origins.map(|origin| regex::escape(origin)).collect();
        // The whole host and port are matched and then looked up, so that `a.test` is not found in `beta.test:8080`.
        let pattern = Regex::new(&format!(
            r"(?-u)[\w.-]*(?:{})(?:[\w-]|\.\w|:\d)*",
            alternatives.join("|")
        ))?;
        Ok(Self {
            pattern,
            moves: moves.into(),
        })
    }

    /// Returns the byte range of each `FROM` or `TO` origin in `text`.
    pub(crate) fn find(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let matches = self.pattern.find_iter(text.as_bytes());
        matches
            .filter(|found| self.is_from_or_to(found.as_bytes()))
            .map(|found| found.range())
    }

    /// Rewrites the host in a policy rule. Rules have no scheme, so schemes are ignored.
    pub(crate) fn in_rule(&self, rule: &str) -> Result<String, regex::Error> {
        let host_of = |origin: &str| origin.rsplit("://").next().unwrap_or(origin).to_owned();
        let without_schemes = |moved: &Moved| Moved {
            from: host_of(&moved.from),
            to: host_of(&moved.to),
        };
        let hosts: Vec<_> = self.moves.iter().map(without_schemes).collect();
        let mut rule = String::from_utf8_lossy(&Self::of(&hosts)?.apply(rule.as_bytes())).into_owned();
        // In a `regex:` target, a host's dots are escaped.
        for Moved { from, to } in hosts.iter().filter(|moved| moved.from.contains('.')) {
            rule = rule.replace(&from.replace('.', r"\."), &to.replace('.', r"\."));
        }
        Ok(rule)
    }

    /// Replaces each `FROM` origin in `text` with its `TO`.
    pub(crate) fn apply<'a>(&self, text: &'a [u8]) -> Cow<'a, [u8]> {
        self.pattern.replace_all(text, |found: &Captures| {
            let moved = self.moves.iter().find(|moved| moved.from.as_bytes() == &found[0]);
            moved.map_or(&found[0], |moved| moved.to.as_bytes()).to_vec()
        })
    }

    fn is_from_or_to(&self, origin: &[u8]) -> bool {
        self.moves
            .iter()
            .any(|moved| moved.from.as_bytes() == origin || moved.to.as_bytes() == origin)
    }
}

/// One side of `FROM=TO`, in lower case.
struct Side {
    /// This includes the scheme, if the user wrote one.
    origin: String,
    /// This includes the port, if the user wrote one.
    host: String,
}

impl Side {
    fn parse(text: &str) -> Option<Self> {
        let origin = text.trim().trim_end_matches('/').to_ascii_lowercase();
        let host = origin
            .strip_prefix("http://")
            .or(origin.strip_prefix("https://"))
            .unwrap_or(&origin);
        let is_in_host = |character: char| character.is_ascii_alphanumeric() || ".:-_[]".contains(character);
        if host.is_empty() || !host.chars().all(is_in_host) {
            return None;
        }
        Some(Self {
            host: host.to_owned(),
            origin,
        })
    }

    fn has_scheme(&self) -> bool {
        self.origin != self.host
    }
}
