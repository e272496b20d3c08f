//! Parses URL-encoded forms, the query strings of URLs, and server-sent events.

use std::ops::Range;

use regex::regex;

use super::node::{Content, Node, range_in};
use crate::store::redact::escapes::Escape;

/// Whether the whole text looks like `application/x-www-form-urlencoded`.
pub(in crate::store::redact) fn is_form(text: &str) -> bool {
    regex!(r"^[[:word:].%+*$\[\]-]+=\S*\s*$").is_match(text)
}

/// Reads `pairs`, which must be a slice of `text`, as a record. A piece with no equals sign is a value with no name.
pub(in crate::store::redact) fn form<'a>(text: &'a str, pairs: &'a str) -> Node<'a> {
    let field = |pair: &'a str| {
        let (name, value) = pair.split_once('=').unwrap_or((&pair[..0], pair));
        Node::text(Escape::Form.decode(name).text, range_in(text, value), Escape::Form)
    };
    Node {
        name: "".into(),
        content: Content::Record(pairs.trim_end().split('&').map(field).collect()),
    }
}

/// Finds the query strings, fragments and path parameters of the URLs in `text`.
pub(in crate::store::redact) fn queries_in(text: &str) -> impl Iterator<Item = (Range<usize>, Node<'_>)> {
    // Matches `?name=` (or `#`, `;` or `&` before the name), and then everything up to a character that ends a URL.
    let pattern = regex!(r#"[?#;&][[:word:].%\[\]-]+=[^\s"'`<>\\#]*"#);
    pattern.find_iter(text).map(|found| query(text, found.as_str()))
}

/// Reads one match, which is a slice of `text` that begins with its `?`, `#`, `;` or `&`.
fn query<'a>(text: &'a str, found: &'a str) -> (Range<usize>, Node<'a>) {
    let mut pairs = &found[1..];
    // A `)` with no `(` in the URL is not part of it. It closes a Markdown link or a CSS `url(…)`.
    if !pairs.contains('(') {
        pairs = pairs.split(')').next().unwrap_or(pairs);
    }
    // A path parameter ends with its segment, and a query may follow it, as in `/cart;jsessionid=1?page=2`.
    let mut following_query = &pairs[..0];
    if found.starts_with(';') {
        pairs = pairs.split([';', '/']).next().unwrap_or(pairs);
        if let Some((parameter, query)) = pairs.split_once('?') {
            pairs = parameter;
            following_query = query;
        }
    }
    let end = range_in(text, pairs).end.max(range_in(text, following_query).end);
    let node = Node {
        name: "".into(),
        content: Content::List(vec![form(text, pairs), form(text, following_query)]),
    };
    (range_in(text, found).start..end, node)
}

/// Returns a value for the data of each server-sent event, and one for each other line.
pub(in crate::store::redact) fn events(text: &str) -> Vec<Node<'_>> {
    // Group 1 captures the content of consecutive `data:` lines. The alternative matches any other line.
    let line_or_data = regex!(r"data: ?([^\r\n]*(?:(?:\r\n?|\n)data:[^\r\n]*)*)|[^\r\n]+");
    let fields = line_or_data.captures_iter(text).map(|field| match field.get(1) {
        Some(data) => Node::text("", data.range(), Escape::EventLines),
        None => Node::text("", field.get_match().range(), Escape::None),
    });
    fields.collect()
}
