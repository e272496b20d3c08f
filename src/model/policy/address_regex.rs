//! The target `regex:PATTERN`, which matches the whole of `host[:port]/path`. As with any target, a rule that blocks
//! needs to match only one reading of the path, and a rule that allows must match them all.

use regex::{Regex, RegexBuilder};

use super::host::{HostPort, RuleKind};
use super::path::RequestPath;

pub(super) const PREFIX: &str = "regex:";
const LOOPBACK_NAMES: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];

#[derive(Clone, Debug)]
pub(super) struct AddressRegex {
    pub(super) pattern: String,
    /// Matches the path as it was sent.
    exact: Regex,
    /// Matches the lenient readings, which are in lower case.
    loose: Regex,
}

impl AddressRegex {
    pub(super) fn new(pattern: &str) -> Result<Self, String> {
        let start = pattern.trim_start_matches('^');
        if ["http:", "https:", "https?:"]
            .iter()
            .any(|scheme| start.starts_with(scheme))
        {
            return Err("the pattern is matched against host[:port]/path; leave out the scheme".into());
        }
        if start.starts_with('/') {
            return Err(r"the host is missing; for any host, start the pattern with [^/]+".into());
        }
        if pattern.is_empty() {
            return Err(r"the pattern is missing; write one, as in regex:app\.test/users/\d+".into());
        }
        let build = |text: &str, ignores_case| {
            RegexBuilder::new(text)
                .case_insensitive(ignores_case)
                .dot_matches_new_line(true)
                .build()
                .map_err(|error| describe(&error))
        };
        // Alone, `a)|(b` is an error. Inside the brackets below it would escape the anchors.
        build(pattern, false)?;
        let whole = format!("^(?:{pattern})$");
        Ok(Self {
            pattern: pattern.into(),
            exact: build(&whole, false)?,
            loose: build(&whole, true)?,
        })
    }

    pub(super) fn matches(&self, host: &HostPort, path: &RequestPath, kind: RuleKind) -> bool {
        spellings_of(host, kind).iter().any(|host| {
            path.is_matched(
                kind,
                |exact| self.exact.is_match(&format!("{host}{exact}")),
                |loose| self.loose.is_match(&format!("{host}{loose}")),
            )
        })
    }
}

impl PartialEq for AddressRegex {
    fn eq(&self, other: &Self) -> bool {
        self.pattern == other.pattern
    }
}

impl Eq for AddressRegex {}

/// Says why a valid pattern is unlikely to match what was meant.
pub(super) fn likely_mistake(pattern: &str) -> Option<String> {
    if pattern.contains(r"\?") {
        return Some("rules do not look at the query; leave out the ? and what follows it".into());
    }
    let could_match_slash = ["/", ".*", ".+"].iter().any(|part| pattern.contains(part));
    if !could_match_slash {
        return Some("it must match the path too; end it with /.* for every path".into());
    }
    None
}

/// Lists the ways to write a host. All the names of loopback are one host.
fn spellings_of(host: &HostPort, kind: RuleKind) -> Vec<String> {
    let mut names = vec![host.name.to_string()];
    if host.name.is_loopback(kind) {
        names.extend(LOOPBACK_NAMES.map(String::from));
    }
    let is_default_port = matches!(host.port, 80 | 443);
    let mut spellings = Vec::new();
    for name in names {
        if !is_default_port || kind == RuleKind::Blocking {
            spellings.push(format!("{name}:{}", host.port));
        }
        // A pattern that names no port blocks on every port, as any other target does.
        if is_default_port || kind == RuleKind::Blocking {
            spellings.push(name);
        }
    }
    spellings
}

/// The library's message draws the pattern over several lines, and ends with the cause.
fn describe(error: &regex::Error) -> String {
    let message = error.to_string();
    let cause = message.lines().last().unwrap_or_default().trim_start_matches("error: ");
    format!("it is not a regular expression ({cause})")
}
