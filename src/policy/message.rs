//! The few WebSocket messages that are not writes. An exemption needs the protocol's socket and,
//! where the protocol has one, the message's exact shape.

use serde_json::Value;

use super::graphql::{self, Call};
use super::host::{Name, RuleKind};
use super::parameters::Members;
use super::request::{MAX_CLASSED_BODY, Request};

pub(super) enum Meaning {
    /// A heartbeat, hot reload, or GraphQL's own control message.
    Upkeep,
    GraphQl(Vec<Call>),
    Other,
}

pub(super) fn meaning(opening: &Request<'_>, payload: &[u8], is_graphql_endpoint: bool) -> Meaning {
    if is_test_runners_own(opening) {
        return Meaning::Upkeep;
    }
    if payload.len() > MAX_CLASSED_BODY {
        return Meaning::Other;
    }
    if is_engine_io_heartbeat(opening, payload) || is_phoenix_heartbeat(payload) {
        return Meaning::Upkeep;
    }
    let Some(message) = Members::parse_unambiguous(payload) else { return Meaning::Other };
    match message.text("type").as_deref() {
        _ if is_hot_reload(opening, &message) => Meaning::Upkeep,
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

/// Vitest's browser mode reports to its own server in messages of any shape, so only loopback is trusted with it.
fn is_test_runners_own(opening: &Request<'_>) -> bool {
    opening.url.path() == "/__vitest_browser_api__"
        && Name::of(opening.url).is_some_and(|name| name.is_loopback(RuleKind::Allowing))
}

/// Ping, pong, and the probe and upgrade that move a session on to the socket.
fn is_engine_io_heartbeat(opening: &Request<'_>, payload: &[u8]) -> bool {
    matches!(payload, b"2" | b"3" | b"2probe" | b"3probe" | b"5")
        && opening.url.query_pairs().any(|(key, _)| key == "EIO")
}

fn is_phoenix_heartbeat(payload: &[u8]) -> bool {
    let is_heartbeat = |topic: &str, event: &str| topic == "phoenix" && event == "heartbeat";
    if let Ok((_, _, topic, event, body)) =
        serde_json::from_slice::<(Option<String>, Option<String>, String, String, serde_json::Map<String, Value>)>(
            payload,
        )
    {
        return is_heartbeat(&topic, &event) && body.is_empty();
    }
    Members::parse_unambiguous(payload).is_some_and(|message| {
        message.text("topic").zip(message.text("event")).is_some_and(|(topic, event)| is_heartbeat(&topic, &event))
            && message.raw("payload") == Some("{}")
            && has_only(&message, &["topic", "event", "payload", "ref", "join_ref"])
    })
}

fn is_hot_reload(opening: &Request<'_>, message: &Members<'_>) -> bool {
    let (kind, event) = (message.text("type").unwrap_or_default(), message.text("event").unwrap_or_default());
    let is_bare_ping = kind == "ping" && has_only(message, &["type"]);
    let path = opening.url.path();
    if opening.listed(&["sec-websocket-protocol"]).any(|protocol| protocol == "vite-hmr" || protocol == "vite-ping") {
        is_bare_ping || kind == "custom" && event.starts_with("vite:") && has_only(message, &["type", "event", "data"])
    } else if path.ends_with("/_next/webpack-hmr") || path.ends_with("/_next/hmr") {
        kind.starts_with("turbopack-")
            || event.starts_with("client-")
            || matches!(event.as_str(), "ping" | "span-end" | "browser-logs" | "server-component-reload-page")
    } else {
        is_bare_ping && matches!(path, "/__webpack_hmr" | "/sockjs-node")
    }
}

fn has_only(message: &Members<'_>, keys: &[&str]) -> bool {
    message.0.iter().all(|(key, _)| keys.contains(&key.as_str()))
}
