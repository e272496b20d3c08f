//! The route syntax of web frameworks, and regular expressions, as people carry them into a rule's path.

use std::sync::LazyLock;

use regex::Regex;

/// More alternatives than this are not spelt out.
const MAX_ALTERNATIVES: usize = 16;
/// OData's, which are real paths.
const DOLLAR_WORDS: [&str; 6] = ["/$batch", "/$metadata", "/$count", "/$value", "/$ref", "/$query"];

/// In order, each with what says the same in a rule.
static SYNTAX: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    let syntax = [
        (r"\(\.:format\)|(/\?)?\$$", ""),
        // Express, Rails, Sinatra; Rails's and Gin's catch-alls; Remix; printf; and dots for "and so on".
        (r"\(?/:[A-Za-z_]\w*(\([^)]*\))?[*+?]?\)?|/\*(path|filepath|splat|rest|slug|any|all|wildcard)\b", "/*"),
        (r"/\$\w*|/%[sd]\b|/\.\.\.", "/*"),
        (r"\(\?P?<\w+>[^)]*\)|\(?(\[[^\]]+\]|\\[dwS]|\.)([*+]|\{\d+,?\d*\})\??\)?|\\[dw]", "*"),
        // OpenAPI, Spring, template strings; Next.js and SvelteKit; Flask and Django.
        (r"[$#]?\{\{?[^{},]*\}\}?|\[\[?[^\[\]/]+\]\]?|<[^<>/]+>", "*"),
        (r"\\([./-])", "$1"),
        (r"\^", ""),
    ];
    syntax.map(|(pattern, meant)| (Regex::new(pattern).expect("the pattern is valid"), meant)).into()
});
static ALTERNATIVES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\{([^{}\d][^{}]*,[^{}]*)\}|\((?:\?:)?([^()]*\|[^()]*)\)").expect("the pattern is valid")
});

/// The first piece of `path` that is such syntax.
pub(super) fn first_in(path: &str) -> Option<&str> {
    let is_real = |found: &regex::Match<'_>| DOLLAR_WORDS.contains(&found.as_str());
    let patterns = [&*ALTERNATIVES].into_iter().chain(SYNTAX.iter().map(|(pattern, _)| pattern));
    let found = patterns.flat_map(|pattern| pattern.find_iter(path)).filter(|found| !is_real(found));
    found.min_by_key(regex::Match::start).map(|found| found.as_str().trim_start_matches('/'))
}

/// `text` once for each choice that its `{a,b}` and `(a|b)` give.
pub(super) fn spelt_out(text: &str) -> Vec<String> {
    let (mut waiting, mut done) = (vec![text.to_owned()], Vec::new());
    while let Some(text) = waiting.pop().filter(|_| done.len() < MAX_ALTERNATIVES) {
        match ALTERNATIVES.captures(&text).and_then(|found| found.get(1).or(found.get(2)).zip(found.get(0))) {
            Some((choices, whole)) => {
                let with = |choice: &str| [&text[..whole.start()], choice.trim(), &text[whole.end()..]].concat();
                waiting.extend(choices.as_str().rsplit([',', '|']).map(with));
            }
            None => done.push(text),
        }
    }
    done
}

/// With `*` for each parameter and pattern.
pub(super) fn as_glob(path: &str) -> String {
    if first_in(path).is_none() {
        return path.into();
    }
    let glob = SYNTAX.iter().fold(path.to_owned(), |path, (pattern, meant)| pattern.replace_all(&path, *meant).into());
    glob.replace("**", "*")
}
