//! Parses rules and hosts that a user typed, and detects common mistakes in them.
//!
//! Invalid text is an error, and valid text that is probably a mistake gets a warning. Both suggest a correction where
//! one is found. A correction is never applied automatically.

use std::str::FromStr;
use std::sync::LazyLock;

use regex::Regex;

use super::host::{RuleKind, after_scheme};
use super::rule::Verb;
use super::{address_regex, characters, patterns};

/// What a piece of text is expected to be.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Rule,
    /// A rule's target alone, written as `HOST/PATH`.
    Target,
    Host,
}

const QUOTES: [char; 3] = ['"', '\'', '`'];
/// Longer text was not typed by hand, so it is not searched for mistakes.
const MAX_REVIEWED_BYTES: usize = 2048;

/// Matches the end of one rule and the start of another, whose verb it captures.
static NEXT_RULE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\)[\s,;|&+]*(?:or |and )?([A-Za-z]+)\("));
/// Loosely matches a mistyped rule: `verbs(target)` in groups 1 and 2, or `verb target` in groups 3 and 4.
static RULE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^([A-Za-z,|/ ]+)\((.*?)\)?[,;.]?$|^([A-Za-z]+)[ :]+(\S+)$"));
/// Matches a separator followed by the start of another target. A space alone is not enough, since a file's name may
/// contain one.
static NEXT_TARGET: LazyLock<Regex> = LazyLock::new(|| {
    // A target starts with a scheme, a path, a wildcard, `localhost`, `host:port` or `a.domain/`.
    let start = r"[a-z]+://|/|\*[./]|localhost\b|[\w.-]+:\d|[\w-]+(?:\.[\w-]+)+/";
    pattern(&format!(
        r"\s+(?:or\s+|and\s+)?({start})|\s*[,;|]+\s*({start}|[\w-]+(?:\.[\w-]+)+$)"
    ))
});

/// Parses `text`, and also returns a warning if it is unlikely to do what was meant.
pub(crate) fn read<T: FromStr<Err = String>>(
    text: &str,
    form: Form,
    kind: RuleKind,
) -> Result<(T, Option<String>), String> {
    let parsed = match characters::describe_suspect(text) {
        Some(complaint) => Err(complaint),
        None => text.parse(),
    };
    if text.len() > MAX_REVIEWED_BYTES {
        return Ok((parsed?, None));
    }
    // What would be a slip in a plain target is syntax in a regular expression.
    if let Some((_, pattern)) = text.split_once(address_regex::PREFIX) {
        return Ok((parsed?, address_regex::likely_mistake(pattern)));
    }
    let with_remedy = |message| with_correction::<T>(message, text, form, kind);
    let value = parsed.map_err(with_remedy)?;
    let warning = likely_mistake(text, form, kind).map(with_remedy);
    Ok((value, warning))
}

/// Replaces the general advice in `message` with a corrected `text`, if a correction is found that parses.
fn with_correction<T: FromStr>(message: String, text: &str, form: Form, kind: RuleKind) -> String {
    let corrections = guess_corrections(text, form, kind);
    if corrections
        .iter()
        .any(|correction| correction == text || correction.parse::<T>().is_err())
    {
        return message;
    }
    // A message states the fault, and gives its advice after a semicolon.
    let fault = message.split("; ").next().unwrap_or_default();
    match &corrections[..] {
        [] => message,
        [one] => format!("{fault}; write this instead: {one}"),
        several => format!("{fault}; write these instead, each on its own: {}", several.join("  ")),
    }
}

/// Says why `text`, although it parses, is unlikely to do what was meant.
fn likely_mistake(text: &str, form: Form, kind: RuleKind) -> Option<String> {
    let (verb, target) = if form == Form::Rule {
        let (verb, target) = text.strip_suffix(')')?.split_once('(')?;
        (verb.trim().parse().ok(), target.trim())
    } else {
        (None, text.trim_start_matches('!'))
    };
    let (host, rest) = split_after_host(target);
    let (path, has_operation) = match rest.split_once('#') {
        Some((path, _)) => (path, true),
        None => (rest, false),
    };
    let authority = host.rsplit("://").next().unwrap_or(host);

    if let Some(letter) = characters::foreign_letter(host) {
        return Some(format!(
            "its {letter} (U+{:04X}) is not a Latin letter, so it names another host; type it again",
            u32::from(letter)
        ));
    }
    if ["http", "https", "ws", "wss"].contains(&host) {
        return Some(format!("it names a host called {host}"));
    }
    if rules_in(text, form).len() > 1 || NEXT_TARGET.is_match(rest) {
        return Some("it holds several, but is read as one".into());
    }
    if form == Form::Host {
        let is_range = target.parse::<ipnet::IpNet>().is_ok();
        if kind == RuleKind::Allowing && !["", "/", "/*"].contains(&path) && !is_range {
            return Some(format!(
                "it covers all of {authority}, since this setting takes no path"
            ));
        }
        return None;
    }
    if let Some(syntax) = patterns::first_route_syntax(path) {
        return Some(format!(
            "{syntax} is matched letter for letter, since the only wildcard is *"
        ));
    }
    if ends_in_punctuation(path) {
        return Some("the punctuation at its end is read as part of the path".into());
    }
    if form != Form::Rule {
        return None;
    }
    let is_browser_action = matches!(
        verb,
        Some(Verb::Navigate | Verb::Upload | Verb::Download | Verb::Evaluate)
    );
    if has_operation && is_browser_action {
        return Some(
            "it matches nothing, since what follows # is a GraphQL operation, and a page's fragment is never judged"
                .into(),
        );
    }
    if path != "/" {
        return None;
    }
    // A lone slash means every path after a scheme, and otherwise only the root.
    let has_scheme = after_scheme(target).is_some();
    if kind == RuleKind::Allowing && has_scheme && !has_operation {
        return Some(format!(
            "it covers every path on {authority}, and not / alone, since it has a scheme"
        ));
    }
    if kind == RuleKind::Blocking && !has_scheme {
        if has_operation {
            return Some("what follows # is read as a GraphQL operation, since a page's fragment is never sent".into());
        }
        return Some(format!("it covers only the path /; write {authority} for every path"));
    }
    None
}

/// Guesses what `text` was meant to be, as one or more texts of the given form.
fn guess_corrections(text: &str, form: Form, kind: RuleKind) -> Vec<String> {
    let text = characters::plain(text);
    let text = text
        .trim()
        .trim_matches(QUOTES)
        .trim_start_matches(['[', '"'])
        .trim_end_matches(['"', ']'])
        .trim();
    let mut corrections = Vec::new();
    for rule in rules_in(text, form) {
        if form == Form::Rule
            && let Some((verbs, targets)) = split_verbs_from_targets(&rule)
        {
            let targets = targets_in(targets, form, kind);
            for verb in verbs.split([',', '|', '/', ' ']).filter(|verb| !verb.is_empty()) {
                for target in &targets {
                    corrections.push(format!("{verb}({target})"));
                }
            }
        } else {
            corrections.extend(targets_in(&rule, form, kind));
        }
    }
    corrections
}

fn split_verbs_from_targets(rule: &str) -> Option<(&str, &str)> {
    let groups = RULE.captures(rule)?;
    let verbs = groups.get(1).or(groups.get(3))?;
    let targets = groups.get(2).or(groups.get(4))?;
    Some((verbs.as_str(), targets.as_str()))
}

/// Splits text in which several rules may have been written as one.
fn rules_in(text: &str, form: Form) -> Vec<String> {
    let on_own_line = |next: &regex::Captures<'_>| {
        if form == Form::Rule && next[1].parse::<Verb>().is_ok() {
            format!(")\n{}(", &next[1])
        } else {
            next[0].to_owned()
        }
    };
    NEXT_RULE
        .replace_all(text, on_own_line)
        .lines()
        .map(String::from)
        .collect()
}

/// Splits text in which several targets may have been written as one, and corrects each.
fn targets_in(text: &str, form: Form, kind: RuleKind) -> Vec<String> {
    let mut lines = Vec::new();
    for alternative in patterns::expand_alternatives(text) {
        lines.push(match form {
            Form::Host => alternative.replace([',', ';', '|', ' '], "\n"),
            Form::Rule | Form::Target => NEXT_TARGET.replace_all(&alternative, "\n$1$2").into_owned(),
        });
    }
    // A target with no host reuses the previous target's. For the first, `*` is a safe guess in a blocking rule, but
    // would be far too broad in an allowing one.
    let mut host = match kind {
        RuleKind::Blocking => "*".to_owned(),
        RuleKind::Allowing => "localhost".to_owned(),
    };
    let mut targets = Vec::new();
    for line in lines.join("\n").lines() {
        if line.trim().is_empty() {
            continue;
        }
        let target = line
            .trim()
            .trim_matches(QUOTES)
            .trim_start_matches('^')
            .replace("\\/", "/");
        let (written_host, written_path) = split_after_host(without_mistyped_scheme(&target));
        let written_host = written_host
            .replace("\\.", ".")
            .replace(".*.", "*.")
            .replace("**.", "*.");
        if !written_host.is_empty() {
            host = corrected_host(&written_host);
        }
        let path = if form == Form::Host {
            String::new()
        } else {
            corrected_path(written_path)
        };
        // In other tools, `.example.com` and `*example.com` also cover `example.com` itself.
        let includes_parent = written_host.starts_with(['.', '*']) && !written_host.starts_with("*.");
        if kind == RuleKind::Blocking
            && includes_parent
            && let Some(parent) = host.strip_prefix("*.")
        {
            targets.push(format!("{parent}{path}"));
        }
        targets.push(format!("{host}{path}"));
    }
    targets
}

fn without_mistyped_scheme(target: &str) -> &str {
    for scheme in ["https//", "http//", "https:/", "http:/"] {
        if let Some(rest) = target.strip_prefix(scheme) {
            return rest.trim_start_matches('/');
        }
    }
    target
}

/// Removes a regular expression's `$`, and writes any wildcard for subdomains as `*.`.
fn corrected_host(written: &str) -> String {
    let host = written.trim_end_matches('$');
    let parent = host.trim_start_matches('*');
    if written.starts_with(['.', '*']) && parent.contains('.') {
        format!("*.{}", parent.trim_start_matches('.'))
    } else {
        host.to_owned()
    }
}

/// Writes route syntax as `*`, and removes the query and any punctuation at the end.
fn corrected_path(written: &str) -> String {
    let glob = patterns::as_glob(written);
    let mut path = glob.split('?').next().unwrap_or_default();
    if ends_in_punctuation(path) {
        path = path.trim_end_matches([',', ';', '.', '"', '\'', '`']);
    }
    path.to_owned()
}

/// Splits `target` into its scheme, host and port, and what follows them.
fn split_after_host(target: &str) -> (&str, &str) {
    let without_scheme = after_scheme(target).unwrap_or(target);
    let scheme_length = target.len() - without_scheme.len();
    let host_length = without_scheme.find(['/', '#']).unwrap_or(without_scheme.len());
    target.split_at(scheme_length + host_length)
}

fn ends_in_punctuation(path: &str) -> bool {
    path.ends_with([',', ';']) || path.ends_with(QUOTES) || path.ends_with('.') && !path.ends_with("/.")
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}
