//! Forms, the queries of addresses, and event streams.

use std::ops::Range;

use regex::regex;

use super::node::{Content, Node, range_in};
use crate::redact::escapes::Escape;

pub(in crate::redact) fn is_form(text: &str) -> bool {
    regex!(r"^[[:word:].%+*$\[\]-]+=\S*\s*$").is_match(text)
}

/// `pairs` is a slice of `text`.
pub(in crate::redact) fn form<'a>(text: &'a str, pairs: &'a str) -> Node<'a> {
    let field = |pair: &'a str| {
        let (name, value) = pair.split_once('=').unwrap_or((&pair[..0], pair));
        Node::text(Escape::Form.decode(name).text, range_in(text, value), Escape::Form)
    };
    Node { name: "".into(), content: Content::Record(pairs.trim_end().split('&').map(field).collect()) }
}

/// The queries, fragments and path parameters of the addresses in `text`.
pub(in crate::redact) fn queries_in(text: &str) -> impl Iterator<Item = (Range<usize>, Node<'_>)> {
    let query = regex!(r#"[?#;&][[:word:].%\[\]-]+=[^\s"'`<>\\#]*"#);
    query.find_iter(text).map(|found| {
        let pairs = &found.as_str()[1..];
        let pairs = if pairs.contains('(') { pairs } else { pairs.split(')').next().unwrap_or(pairs) };
        let pairs =
            if found.as_str().starts_with(';') { pairs.split([';', '/']).next().unwrap_or(pairs) } else { pairs };
        let (pairs, rest) =
            pairs.split_once('?').filter(|_| found.as_str().starts_with(';')).unwrap_or((pairs, &pairs[..0]));
        let both = [pairs, rest].map(|pairs| form(text, pairs));
        (
            found.start()..range_in(text, pairs).end.max(range_in(text, rest).end),
            Node { name: "".into(), content: Content::List(both.into()) },
        )
    })
}

/// Each event's data, and each other line.
pub(in crate::redact) fn events(text: &str) -> Vec<Node<'_>> {
    let line_or_data = regex!(r"data: ?([^\r\n]*(?:(?:\r\n?|\n)data:[^\r\n]*)*)|[^\r\n]+");
    let fields = line_or_data.captures_iter(text).map(|field| match field.get(1) {
        Some(data) => Node::text("", data.range(), Escape::EventLines),
        None => Node::text("", field.get_match().range(), Escape::None),
    });
    fields.collect()
}
