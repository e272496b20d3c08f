//! Compares the messages of two WebSockets or two event streams.

use anyhow::Result;
use regex::regex;
use serde_json::Value as Json;

use super::bodies;
use crate::compare::caveats::Gap;
use crate::compare::changes::Changes;
use crate::compare::masking::without_query;
use crate::compare::work::Work;
use crate::model::policy::is_hot_reload_socket;
use crate::model::run::{Exchange, SocketMessage, header};

const MAX_HEARTBEAT_BYTES: usize = 200;
/// An extra message is ignored if it came less than this long before the other run's connection closed.
const SLACK_MS: f64 = 500.0;

#[derive(Default)]
pub(in crate::compare) struct MessageChanges {
    pub(in crate::compare) sent: Changes,
    pub(in crate::compare) received: Changes,
}

/// Removes the messages of a hot-reload socket, which are not the app's own.
pub(super) fn keep_compared(exchange: &mut Exchange) {
    let protocol = header(&exchange.request_headers, "sec-websocket-protocol").unwrap_or_default();
    let path = without_query(&exchange.url).splitn(4, '/').nth(3).unwrap_or_default();
    if is_hot_reload_socket(path, protocol) {
        exchange.messages = None;
    }
}

/// Finds no changes unless both exchanges have messages. Messages that differ and cannot be read are a gap.
pub(in crate::compare) fn compare(work: &mut Work, exchanges: [&Exchange; 2]) -> Result<MessageChanges> {
    let [Some(old), Some(new)] = exchanges.map(|exchange| exchange.messages.as_ref()) else {
        return Ok(MessageChanges::default());
    };
    let [old_run, new_run] = work.runs;
    if old.sha256 == new.sha256 {
        return Ok(MessageChanges::default());
    }
    let (Some(was), Some(now)) = (bodies::read(work, old_run, old)?, bodies::read(work, new_run, new)?) else {
        let [_, Exchange { method, url, .. }] = exchanges;
        work.caveats.gaps.push(Gap::BodiesUnavailable {
            method: method.clone(),
            url: url.clone(),
        });

        return Ok(MessageChanges::default());
    };
    let transcripts = [was, now].map(|lines| transcript(&lines));
    let messages_that = |is_wanted: fn(&&SocketMessage) -> bool| {
        transcripts
            .each_ref()
            .map(|all| Vec::from_iter(all.iter().filter(is_wanted)))
    };

    // The page controls what it sends, so even its last messages are compared, unless a transcript was truncated.
    let mut sent = messages_that(|message| message.from_client);
    if old.truncated || new.truncated {
        drop_late_messages(&mut sent, exchanges);
    }
    let mut received = messages_that(|message| !message.from_client);
    drop_late_messages(&mut received, exchanges);

    let mut changes = |sides: [Vec<&SocketMessage>; 2]| {
        let [was, now] = sides.map(|messages| messages.into_iter().map(as_json).collect());
        work.differ.json(&was, &now)
    };
    Ok(MessageChanges {
        sent: changes(sent),
        received: changes(received),
    })
}

/// Parses a stored transcript, leaving out its heartbeats and its close frame.
fn transcript(lines: &[u8]) -> Vec<SocketMessage> {
    let messages = serde_json::Deserializer::from_slice(lines)
        .into_iter::<SocketMessage>()
        .flatten();
    messages
        .filter(|message| message.close.is_none() && !is_heartbeat(message))
        .collect()
}

/// Whether a message is a keep-alive. Their number depends only on how long the connection was open.
fn is_heartbeat(message: &SocketMessage) -> bool {
    // This matches a bare Engine.IO packet such as `2` or `3probe`, a plain or JSON ping, and an event stream's
    // comment.
    let heartbeat = regex!(r#"(?i)^\d(probe)?$|^(ping|pong)$|"(ping|pong|heartbeat|ka|keep_?alive)"|^:.*\s*$"#);
    message
        .text
        .as_ref()
        .is_some_and(|text| text.len() < MAX_HEARTBEAT_BYTES && heartbeat.is_match(text))
}

/// Drops each run's extra messages that came too late for the other run's connection to have carried them.
fn drop_late_messages([old, new]: &mut [Vec<&SocketMessage>; 2], [old_exchange, new_exchange]: [&Exchange; 2]) {
    let in_both = old.len().min(new.len());
    for (messages, other) in [(old, new_exchange), (new, old_exchange)] {
        let in_time = messages.partition_point(|message| message.ms + SLACK_MS < other.timings.total_ms);
        messages.truncate(in_time.max(in_both));
    }
}

/// Converts a message to JSON for comparison. A binary message is represented by its length.
fn as_json(message: &SocketMessage) -> Json {
    let Some(text) = message.text.as_deref().map(str::trim) else {
        let base64 = message.base64.as_deref().unwrap_or_default();
        let length = base64.trim_end_matches('=').len() * 3 / 4;
        return format!("{length} bytes").into();
    };
    // An event stream and Socket.IO put a prefix before their JSON, such as `data:` or `42`.
    let (head, data) = text.split_at(text.find(['{', '[']).unwrap_or_default());
    match serde_json::from_str(data) {
        Ok(data) if head.is_empty() => data,
        Ok(data) => Json::Array(vec![head.trim().into(), data]),
        Err(_) => text.into(),
    }
}
