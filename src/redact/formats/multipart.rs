//! Multipart bodies, whose parts may be binary.

use memchr::memmem;
use regex::bytes::regex;

use super::node::{Kind, Node};
use crate::redact::escapes::Escape;

const MAX_PART_HEADERS: usize = 32;

/// The boundary is the first line's, so that a body whose `Content-Type` is lost is read too. The last part may be cut off.
pub(in crate::redact) fn multipart(body: &[u8]) -> Option<Vec<Node<'static>>> {
    let first = regex!(r"(?-u)^\s*(--[ -~]{1,70})\r?\n[\w-]+:");
    let named = regex!(r#"(?i-u)\bname="?([^";]*)"#);
    let boundary = first.captures(body)?.get(1)?.as_bytes();
    let starts: Vec<_> = memmem::find_iter(body, boundary).chain([body.len()]).collect();
    let mut parts = Vec::new();
    for ends in starts.windows(2) {
        let part = &body[ends[0] + boundary.len()..ends[1]];
        let head = part.trim_ascii_start();
        let start = ends[1] - head.len();
        let mut headers = [httparse::EMPTY_HEADER; MAX_PART_HEADERS];
        let Ok(httparse::Status::Complete((length, headers))) = httparse::parse_headers(head, &mut headers) else {
            parts.push(Node::value("", start..ends[1], Escape::None, Kind::Unparsed));
            continue;
        };
        let header = |name: &str| headers.iter().find(|it| it.name.eq_ignore_ascii_case(name)).map(|it| it.value);
        let text = |bytes: Option<&[u8]>| String::from_utf8_lossy(bytes.unwrap_or_default()).into_owned();
        let name = header("content-disposition").and_then(|it| Some(named.captures(it)?.get(1)?.as_bytes()));
        let content = &head[length..];
        let content = content.strip_suffix(b"\r\n").or(content.strip_suffix(b"\n")).unwrap_or(content);
        let range = start + length..start + length + content.len();
        parts.push(Node::value(text(name), range, Escape::None, Kind::Typed(text(header("content-type")))));
    }
    Some(parts)
}
