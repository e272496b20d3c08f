//! Recognises the few WebSocket messages that are not writes, such as heartbeats.
//!
//! Any other message counts as a write. To be exempt, a message must be sent on its protocol's own kind of socket and,
//! where the protocol fixes one, have the exact shape.

use serde_json::Value;

use super::graphql::{self, Call};
use super::host::{Name, RuleKind};
use super::parameters::Members;
use super::request::{MAX_CLASSED_BODY, Request};

/// What an outgoing WebSocket message does.
pub(super) enum Meaning {
    /// Housekeeping that needs no permission: a heartbeat, a hot-reload message or a GraphQL control message.
    Upkeep,
    /// A request to run these GraphQL operations.
    GraphQl(Vec<Call>),
    Other,
}

/// Classifies an outgoing WebSocket message. `opening` is the socket's handshake request.
pub(super) fn meaning(opening: &Request<'_>, payload: &[u8], is_graphql_endpoint: bool) -> Meaning {
    if is_vitest_socket(opening) {
        return Meaning::Upkeep;
    }
    if payload.len() > MAX_CLASSED_BODY {
        return Meaning::Other;
    }
    if is_engine_io_heartbeat(opening, payload) || is_phoenix_heartbeat(payload) {
        return Meaning::Upkeep;
    }
    let Some(message) = Members::parse_unambiguous(payload) else {
        return Meaning::Other;
    };
    if is_hot_reload(opening, &message) {
        return Meaning::Upkeep;
    }
    match message.text("type").as_deref() {
        Some("connection_init" | "connection_terminate" | "ping" | "pong" | "complete" | "stop")
            if is_graphql_endpoint =>
        {
            Meaning::Upkeep
        }
        Some("subscribe" | "start") => {
            Meaning::GraphQl(graphql::of_payload(message.raw("payload").unwrap_or_default()))
        }
        _ => Meaning::Other,
    }
}

/// Whether this is the socket on which Vitest's browser mode reports to its server. Its messages have no fixed shape,
/// so it is exempt only on loopback.
fn is_vitest_socket(opening: &Request<'_>) -> bool {
    opening.url.path() == "/__vitest_browser_api__"
        && Name::of(opening.url).is_some_and(|name| name.is_loopback(RuleKind::Allowing))
}

/// Recognises Engine.IO's ping (`2`) and pong (`3`), and the probe and upgrade (`5`) that move a session from polling
/// to the socket.
fn is_engine_io_heartbeat(opening: &Request<'_>, payload: &[u8]) -> bool {
    matches!(payload, b"2" | b"3" | b"2probe" | b"3probe" | b"5")
        && opening.url.query_pairs().any(|(key, _)| key == "EIO")
}

/// Phoenix sends a message either as an array or as an object, depending on the version of its protocol.
fn is_phoenix_heartbeat(payload: &[u8]) -> bool {
    type ArrayForm = (
        Option<String>,
        Option<String>,
        String,
        String,
        serde_json::Map<String, Value>,
    );
    if let Ok((_join_ref, _ref, topic, event, body)) = serde_json::from_slice::<ArrayForm>(payload) {
        return topic == "phoenix" && event == "heartbeat" && body.is_empty();
    }
    let Some(message) = Members::parse_unambiguous(payload) else {
        return false;
    };
    message.text("topic").as_deref() == Some("phoenix")
        && message.text("event").as_deref() == Some("heartbeat")
        && message.raw("payload") == Some("{}")
        && has_only_keys(&message, &["topic", "event", "payload", "ref", "join_ref"])
}

/// Recognises what the hot-reload clients of Vite, Next.js and webpack send to their development servers.
fn is_hot_reload(opening: &Request<'_>, message: &Members<'_>) -> bool {
    let kind = message.text("type").unwrap_or_default();
    let event = message.text("event").unwrap_or_default();
    let is_bare_ping = kind == "ping" && has_only_keys(message, &["type"]);

    let mut protocols = opening.header_items(&["sec-websocket-protocol"]);
    if protocols.any(|protocol| protocol == "vite-hmr" || protocol == "vite-ping") {
        let is_vite_event =
            kind == "custom" && event.starts_with("vite:") && has_only_keys(message, &["type", "event", "data"]);
        return is_bare_ping || is_vite_event;
    }
    let path = opening.url.path();
    if path.ends_with("/_next/webpack-hmr") || path.ends_with("/_next/hmr") {
        return kind.starts_with("turbopack-")
            || event.starts_with("client-")
            || matches!(
                event.as_str(),
                "ping" | "span-end" | "browser-logs" | "server-component-reload-page"
            );
    }
    is_bare_ping && matches!(path, "/__webpack_hmr" | "/sockjs-node")
}

fn has_only_keys(message: &Members<'_>, keys: &[&str]) -> bool {
    message.0.iter().all(|(key, _)| keys.contains(&key.as_str()))
}
