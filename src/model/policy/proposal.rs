//! Turns the rules that would have allowed one run's requests into rules that hold for the next run too. There, a test
//! server may have another port, a record another id, and a server action another hash.

use std::collections::BTreeSet;

use super::host::{Name, RuleKind};
use super::links::is_record;
use super::rule::Rule;
use crate::model::value::{self, Class};

/// With more rules than this, each is shortened to the first part of its path.
const MAX_RULES: usize = 12;

/// Returns the narrowest rules that cover `exact_rules` in any run, in order and without repeats.
pub(crate) fn lasting_rules(exact_rules: &[Rule]) -> Vec<String> {
    let with_depth = |depth| BTreeSet::from_iter(exact_rules.iter().filter_map(|rule| lasting_rule(rule, depth)));
    let mut rules = with_depth(None);
    for depth in [2, 1] {
        if rules.len() > MAX_RULES {
            rules = with_depth(Some(depth));
        }
    }
    rules.into_iter().collect()
}

impl Rule {
    /// The one host that the rule names, if it names one.
    pub(crate) fn single_host(&self) -> Option<&Name> {
        self.target.host.single_host()
    }
}

/// `depth` is how many of the path's segments to keep, if not all.
fn lasting_rule(rule: &Rule, depth: Option<usize>) -> Option<String> {
    let path = rule.target.path_text()?;
    let mut segments = Vec::new();
    for segment in path.split('/').skip(1) {
        if Some(segments.len()) == depth {
            segments.push("*");
            break;
        }
        segments.push(if is_generated(segment) { "*" } else { segment });
    }
    let operation = match &rule.target.operation {
        Some(name) if depth.is_none() && !Class::HexDigest.includes(name) => format!("#{name}"),
        _ => String::new(),
    };
    let host = rule.single_host()?;
    let host = if host.is_loopback(RuleKind::Allowing) {
        "localhost".into()
    } else {
        host.to_string()
    };
    // A `*` matches across slashes, so a path with nothing else in it would allow the whole server.
    let has_only_ids = segments.contains(&"*") && segments.iter().all(|segment| matches!(*segment, "*" | ""));
    if has_only_ids && depth.is_none() && operation.is_empty() {
        let path = segments.join("/").replace('*', "[^/]+");
        return Some(format!(r"{}(regex:{}(:\d+)?/{path})", rule.verb, regex::escape(&host)));
    }
    Some(format!("{}({host}/{}{operation})", rule.verb, segments.join("/")))
}

/// A version such as `v2`, or a name such as `oauth2`, is too short to be an id.
fn is_generated(segment: &str) -> bool {
    const MAX_NAME_WITH_DIGIT: usize = 6;
    let is_short_name = segment.len() <= MAX_NAME_WITH_DIGIT && segment.starts_with(char::is_alphabetic);
    (is_record(segment) && !is_short_name) || value::is_any(segment, &[Class::Uuid, Class::RandomToken])
}
