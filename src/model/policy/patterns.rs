//! Recognises the route syntax of web frameworks, and regular expressions, which people copy into a rule's path.
//!
//! A rule's only wildcard is `*`. This module serves warnings and suggestions, and never changes what a rule matches.

use std::sync::LazyLock;

use regex::Regex;

/// The most alternatives that [`expand_alternatives`] returns.
const MAX_ALTERNATIVES: usize = 16;
/// These OData segments look like route parameters, but are real paths.
const ODATA_SEGMENTS: [&str; 6] = ["/$batch", "/$metadata", "/$count", "/$value", "/$ref", "/$query"];

/// A pattern for each kind of route syntax, with its equivalent in a rule. The replacements are applied in this order.
static SYNTAX: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    let syntax = [
        // Rails's `(.:format)`, and a regular expression's closing `$` or `/?$`.
        (r"\(\.:format\)|(/\?)?\$$", ""),
        // `/:id` in Express, Rails and Sinatra, and catch-alls such as `/*path` in Rails and Gin.
        (
            r"\(?/:[A-Za-z_]\w*(\([^)]*\))?[*+?]?\)?|/\*(path|filepath|splat|rest|slug|any|all|wildcard)\b",
            "/*",
        ),
        // Remix's `/$id`, printf's `/%s` and `/%d`, and `/...` for "and so on".
        (r"/\$\w*|/%[sd]\b|/\.\.\.", "/*"),
        // Regular expressions such as `(?P<id>…)`, `[0-9]+`, `\d+` and `.*`.
        (
            r"\(\?P?<\w+>[^)]*\)|\(?(\[[^\]]+\]|\\[dwS]|\.)([*+]|\{\d+,?\d*\})\??\)?|\\[dw]",
            "*",
        ),
        // `{id}` and `${id}` in OpenAPI, Spring and template strings; `[id]` in Next.js and SvelteKit; `<id>` in Flask
        // and Django.
        (r"[$#]?\{\{?[^{},]*\}\}?|\[\[?[^\[\]/]+\]\]?|<[^<>/]+>", "*"),
        // A regular expression's escaped punctuation, and its opening `^`.
        (r"\\([./-])", "$1"),
        (r"\^", ""),
    ];
    syntax
        .map(|(pattern, meant)| (Regex::new(pattern).expect("the pattern is valid"), meant))
        .into()
});
/// Matches `{a,b}` with the choices in group 1, or `(a|b)` with the choices in group 2.
static ALTERNATIVES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\{([^{}\d][^{}]*,[^{}]*)\}|\((?:\?:)?([^()]*\|[^()]*)\)").expect("the pattern is valid")
});

/// Finds the first piece of `path` that is route syntax or a regular expression.
pub(super) fn first_route_syntax(path: &str) -> Option<&str> {
    let is_odata = |found: &regex::Match<'_>| ODATA_SEGMENTS.contains(&found.as_str());
    let patterns = [&*ALTERNATIVES]
        .into_iter()
        .chain(SYNTAX.iter().map(|(pattern, _)| pattern));
    let found = patterns
        .flat_map(|pattern| pattern.find_iter(path))
        .filter(|found| !is_odata(found));
    found
        .min_by_key(regex::Match::start)
        .map(|found| found.as_str().trim_start_matches('/'))
}

/// Expands `{a,b}` and `(a|b)` groups. For example, `/{a,b}/x` becomes `/a/x` and `/b/x`.
pub(super) fn expand_alternatives(text: &str) -> Vec<String> {
    let mut waiting = vec![text.to_owned()];
    let mut done = Vec::new();
    while done.len() < MAX_ALTERNATIVES
        && let Some(text) = waiting.pop()
    {
        if let Some(found) = ALTERNATIVES.captures(&text)
            && let Some(group) = found.get(0)
            && let Some(choices) = found.get(1).or(found.get(2))
        {
            // The last choice is pushed first, so that the choices come off the stack in their written order.
            for choice in choices.as_str().rsplit([',', '|']) {
                waiting.push([&text[..group.start()], choice.trim(), &text[group.end()..]].concat());
            }
        } else {
            done.push(text);
        }
    }
    done
}

/// Replaces each route parameter and regular expression in `path` with `*`.
pub(super) fn as_glob(path: &str) -> String {
    let mut glob = path.to_owned();
    if first_route_syntax(path).is_none() {
        return glob;
    }
    for (pattern, replacement) in SYNTAX.iter() {
        glob = pattern.replace_all(&glob, *replacement).into_owned();
    }
    glob.replace("**", "*")
}
