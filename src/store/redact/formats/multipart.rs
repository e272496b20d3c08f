//! Turns the parts of a multipart body into named values.

use super::node::{Kind, Node};
use crate::model::policy::multipart::{Part, parts};
use crate::store::redact::escapes::Escape;

/// Returns a node for each part, or `None` if the body is not multipart.
pub(in crate::store::redact) fn multipart(body: &[u8]) -> Option<Vec<Node<'static>>> {
    Some(parts(body)?.into_iter().map(node_of).collect())
}

fn node_of(part: Part<'_>) -> Node<'static> {
    if part.headers.is_none() {
        return Node::value("", part.content, Escape::None, Kind::Unparsed);
    }
    let mut name = part.name().unwrap_or_default().into_owned();
    // Some servers end a name at a semicolon even inside quotes, so they read `password;x` as `password`.
    if let Some(semicolon) = name.find(';') {
        name.truncate(semicolon);
    }
    let media_type = part.media_type().unwrap_or_default().into_owned();
    Node::value(name, part.content, Escape::None, Kind::Typed(media_type))
}
