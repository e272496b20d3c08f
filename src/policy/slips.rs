//! Reads rules and hosts as people type them. What cannot be what was meant is refused, and what is unlikely to be is
//! warned of, each with the text to write instead. Nothing here changes what a rule means.

use std::str::FromStr;
use std::sync::LazyLock;

use regex::Regex;

use super::host::{RuleKind, after_scheme};
use super::rule::Verb;
use super::{characters, patterns};

/// What a piece of text is to be.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Rule,
    /// `HOST/PATH`.
    Target,
    Host,
}

const QUOTES: [char; 3] = ['"', '\'', '`'];
/// Longer text is no slip of the hand, and is not worth searching.
const MAX_REVIEWED_BYTES: usize = 2048;

static NEXT_RULE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\)[\s,;|&+]*(?:or |and )?([A-Za-z]+)\("));
static RULE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^([A-Za-z,|/ ]+)\((.*?)\)?[,;.]?$|^([A-Za-z]+)[ :]+(\S+)$"));
/// A separator, and then what starts as a target does. A file's name may hold a space.
static NEXT_TARGET: LazyLock<Regex> = LazyLock::new(|| {
    let start = r"[a-z]+://|/|\*[./]|localhost\b|[\w.-]+:\d|[\w-]+(?:\.[\w-]+)+/";
    pattern(&format!(r"\s+(?:or\s+|and\s+)?({start})|\s*[,;|]+\s*({start}|[\w-]+(?:\.[\w-]+)+$)"))
});

/// Parses `text`, with a warning if it is unlikely to do what was meant.
pub(crate) fn read<T: FromStr<Err = String>>(
    text: &str,
    form: Form,
    kind: RuleKind,
) -> Result<(T, Option<String>), String> {
    let is_reviewed = text.len() <= MAX_REVIEWED_BYTES;
    let with_remedy = |why: String| {
        let meant = if is_reviewed { rewritten(text, form, kind) } else { Vec::new() };
        // The text itself takes the place of general advice.
        let fault = why.split("; ").next().unwrap_or_default();
        match &meant[..] {
            _ if meant.iter().any(|it| it == text || it.parse::<T>().is_err()) => why,
            [] => why,
            [one] => format!("{fault}; write this instead: {one}"),
            several => format!("{fault}; write these instead, each on its own: {}", several.join("  ")),
        }
    };
    let parsed = characters::complaint(text).map_or_else(|| text.parse(), Err).map_err(with_remedy)?;
    Ok((parsed, is_reviewed.then(|| doubt(text, form, kind)).flatten().map(with_remedy)))
}

/// For text that parses.
fn doubt(text: &str, form: Form, kind: RuleKind) -> Option<String> {
    let (verb, target) = match form {
        Form::Rule => {
            text.strip_suffix(')')?.split_once('(').map(|(verb, it)| (verb.trim().parse().ok(), it.trim()))?
        }
        _ => (None, text.trim_start_matches('!')),
    };
    let (host, rest) = split(target);
    let (path, operation) = rest.split_once('#').map_or((rest, None), |(path, name)| (path, Some(name)));
    let whole = host.rsplit("://").next().unwrap_or(host);
    let is_range = target.parse::<ipnet::IpNet>().is_ok();
    let has_no_operations = matches!(verb, Some(Verb::Navigate | Verb::Upload | Verb::Download | Verb::Evaluate));
    Some(match (form, kind, patterns::first_in(path)) {
        _ if let Some(letter) = characters::foreign_letter(host) => {
            format!(
                "its {letter} (U+{:04X}) is not a Latin letter, so it names another host; type it again",
                u32::from(letter)
            )
        }
        _ if ["http", "https", "ws", "wss"].contains(&host) => format!("it names a host called {host}"),
        _ if rules_in(text, form).len() > 1 || NEXT_TARGET.is_match(rest) => {
            "it holds several, but is read as one".into()
        }
        (Form::Host, RuleKind::Allowing, _) if !["", "/", "/*"].contains(&path) && !is_range => {
            format!("it covers all of {whole}, since this setting takes no path")
        }
        (Form::Host, ..) => return None,
        (.., Some(syntax)) => format!("{syntax} is matched letter for letter, since the only wildcard is *"),
        _ if has_loose_end(path) => "the punctuation at its end is read as part of the path".into(),
        (Form::Rule, ..) if operation.is_some() && has_no_operations => {
            "it matches nothing, since what follows # is a GraphQL operation, and a page's fragment is never judged"
                .into()
        }
        (Form::Rule, RuleKind::Allowing, _) if path == "/" && after_scheme(target).is_some() && operation.is_none() => {
            format!("it covers every path on {whole}, and not / alone, since it has a scheme")
        }
        (Form::Rule, RuleKind::Blocking, _) if path == "/" && after_scheme(target).is_none() => match operation {
            Some(_) => "what follows # is read as a GraphQL operation, since a page's fragment is never sent".into(),
            None => format!("it covers only the path /; write {whole} for every path"),
        },
        _ => return None,
    })
}

/// What was most likely meant, as one or more texts of that form.
fn rewritten(text: &str, form: Form, kind: RuleKind) -> Vec<String> {
    let text = characters::plain(text);
    let text = text.trim().trim_matches(QUOTES).trim_start_matches(['[', '"']).trim_end_matches(['"', ']']).trim();
    // A rule that names no host must not come to allow them all.
    let any_host = if kind == RuleKind::Blocking { "*" } else { "localhost" };
    let mut all = Vec::new();
    for rule in rules_in(text, form) {
        let parts = RULE.captures(&rule).filter(|_| form == Form::Rule);
        let part = |either: [usize; 2]| either.iter().find_map(|group| Some(parts.as_ref()?.get(*group)?.as_str()));
        let targets = targets_in(part([2, 4]).unwrap_or(&rule), form, any_host);
        match part([1, 3]).map(|verbs| verbs.split([',', '|', '/', ' ']).filter(|verb| !verb.is_empty())) {
            Some(verbs) => {
                all.extend(verbs.flat_map(|verb| targets.iter().map(move |target| format!("{verb}({target})"))))
            }
            None => all.extend(targets),
        }
    }
    all
}

fn rules_in(text: &str, form: Form) -> Vec<String> {
    let apart = |next: &regex::Captures<'_>| match form == Form::Rule && next[1].parse::<Verb>().is_ok() {
        true => format!(")\n{}(", &next[1]),
        false => next[0].to_owned(),
    };
    NEXT_RULE.replace_all(text, apart).lines().map(String::from).collect()
}

fn targets_in(text: &str, form: Form, any_host: &str) -> Vec<String> {
    let listed = |text: String| match form {
        Form::Host => text.replace([',', ';', '|', ' '], "\n"),
        _ => NEXT_TARGET.replace_all(&text, "\n$1$2").into_owned(),
    };
    let all = patterns::spelt_out(text).into_iter().map(listed).collect::<Vec<_>>().join("\n");
    let mut last_host = any_host.to_owned();
    let mend = |target: &str| {
        let target = target.trim().trim_matches(QUOTES).trim_start_matches('^').replace("\\/", "/");
        let target = ["https//", "http//", "https:/", "http:/"]
            .iter()
            .find_map(|slip| target.strip_prefix(slip))
            .map_or(&*target, |rest| rest.trim_start_matches('/'));
        let (host, path) = split(target);
        let host = host.replace("\\.", ".").replace(".*.", "*.").replace("**.", "*.");
        match host.trim_end_matches('$').trim_start_matches('*') {
            "" if host.is_empty() => {}
            parent if host.starts_with(['.', '*']) && parent.contains('.') => {
                last_host = format!("*.{}", parent.trim_start_matches('.'))
            }
            _ => last_host = host.trim_end_matches('$').to_owned(),
        }
        let glob = patterns::as_glob(path);
        let path = glob.split('?').next().unwrap_or_default();
        let path = if has_loose_end(path) { path.trim_end_matches([',', ';', '.', '"', '\'', '`']) } else { path };
        let path = if form == Form::Host { "" } else { path };
        // `.example.com` and `*example.com` take in the bare name too, elsewhere.
        let is_loose = any_host == "*" && host.starts_with(['.', '*']) && !host.starts_with("*.");
        let bare = last_host.strip_prefix("*.").filter(|_| is_loose);
        bare.into_iter().chain([&*last_host]).map(|host| [host, path].concat()).collect::<Vec<_>>()
    };
    all.lines().filter(|target| !target.trim().is_empty()).flat_map(mend).collect()
}

/// The scheme, host and port; and the rest.
fn split(target: &str) -> (&str, &str) {
    let authority = after_scheme(target).unwrap_or(target);
    target.split_at(target.len() - authority.len() + authority.find(['/', '#']).unwrap_or(authority.len()))
}

fn has_loose_end(path: &str) -> bool {
    path.ends_with([',', ';']) || path.ends_with(QUOTES) || path.ends_with('.') && !path.ends_with("/.")
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}
