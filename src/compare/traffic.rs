//! Decides which HTTP exchanges are compared, and which of their parts.

pub(super) mod bodies;
pub(super) mod content;
pub(super) mod fields;
pub(super) mod headers;
pub(super) mod messages;

use super::masking::without_query;
use crate::model::run::{Decision, Exchange, Kind};

/// Removes the parts of an exchange that are not compared, to save memory.
pub(super) fn slimmed(mut exchange: Exchange) -> Exchange {
    // The order matters: the first call reads the request's headers, which the last call removes.
    messages::keep_compared(&mut exchange);
    bodies::keep_compared(&mut exchange);
    headers::keep_compared(&mut exchange);
    exchange
}

/// Whether the request says nothing about the app: a favicon, a successful CORS preflight, a source map, or a request
/// that the guard was told to drop.
pub(super) fn is_incidental(exchange: &Exchange) -> bool {
    let file = without_query(&exchange.url).rsplit('/').next().unwrap_or_default();
    let is_icon = exchange.kind == Kind::Read && file.starts_with("favicon") && file.contains('.');
    let is_passed_preflight = exchange.method == "OPTIONS" && matches!(exchange.status, Some(200..300));
    exchange.decision == Decision::Dropped || is_icon || is_passed_preflight || exchange.is_source_map()
}
