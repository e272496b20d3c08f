//! A run's requests as HAR 1.2, written an entry at a time so that only one body is in memory.

use std::collections::HashMap;
use std::io::Write;

use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::model::run::{Body, Decision, Exchange, Headers, SocketMessage, Source, header};
use crate::store::archive::progress;
use crate::store::run::Run;
use crate::system::clock::rfc3339;

/// A response whose body was stored.
struct StoredResponse {
    headers: Headers,
    body: Body,
}

pub(crate) fn write_har(run: &Run, out: &mut dyn Write) -> Result<()> {
    let mut exchanges: Vec<_> = run.exchanges()?.collect::<Result<_>>()?;
    exchanges.retain(|exchange| exchange.decision != Decision::Dropped);
    exchanges.sort_by_key(|exchange| exchange.t);
    fill_in_cached_responses(&mut exchanges);
    let creator = json!({ "name": "webwitness", "version": env!("CARGO_PKG_VERSION") });
    let mut comment = run.manifest.id.clone();
    for browser in run.manifest.unguarded() {
        comment += &format!("\nwarning: {browser}");
    }
    let comment = json!(comment);
    write!(
        out,
        r#"{{"log":{{"version":"1.2","creator":{creator},"comment":{comment},"entries":["#
    )?;
    let bar = progress("exporting", exchanges.len() as u64);
    for (index, exchange) in bar.wrap_iter(exchanges.iter().enumerate()) {
        let separator = if index == 0 { "" } else { "," };
        write!(out, "{separator}\n{}", entry(run, exchange)?)?;
    }
    Ok(writeln!(out, "\n]}}}}")?)
}

/// Replaces each cache hit and `304 Not Modified` with the last full response for its URL. A tool that replays the HAR
/// may serve any of a URL's entries to a browser whose cache is empty, so every entry needs a body.
fn fill_in_cached_responses(exchanges: &mut [Exchange]) {
    let mut last_by_url = HashMap::<String, StoredResponse>::new();
    for exchange in exchanges.iter_mut().filter(|exchange| exchange.method == "GET") {
        let is_ok = exchange.status == Some(200);
        let is_revalidated = exchange.status == Some(304);
        let is_from_cache = is_ok && matches!(exchange.source, Source::Cache | Source::ServiceWorker);
        if is_ok
            && let Some(body) = &exchange.response_body
            && body.sha256.is_some()
        {
            let response = StoredResponse {
                headers: exchange.response_headers.clone(),
                body: body.clone(),
            };
            last_by_url.insert(exchange.url.clone(), response);
        } else if (is_revalidated || is_from_cache)
            && let Some(response) = last_by_url.get(&exchange.url)
        {
            exchange.status = Some(200);
            exchange.response_headers = response.headers.clone();
            exchange.response_body = Some(response.body.clone());
            if is_revalidated {
                exchange.source = Source::Cache;
            }
        }
    }
}

fn entry(run: &Run, exchange: &Exchange) -> Result<Value> {
    let wait = exchange.timings.wait_ms.max(0.0);
    let receive = (exchange.timings.total_ms - wait).max(0.0);
    let mut entry = json!({
        "startedDateTime": rfc3339(exchange.t),
        "time": wait + receive,
        "request": request(run, exchange)?,
        "response": response(run, exchange)?,
        "cache": {},
        "timings": { "send": 0, "wait": wait, "receive": receive },
        "_webwitness": {
            "step": exchange.step,
            "kind": exchange.kind,
            "decision": exchange.decision,
            "reason": exchange.reason,
            "source": exchange.source,
            "error": exchange.error,
        },
    });
    if let Some(lines) = read_body(run, exchange.messages.as_ref())? {
        entry["_resourceType"] = "websocket".into();
        entry["_webSocketMessages"] = socket_messages(exchange.t, &lines);
    }
    Ok(entry)
}

fn request(run: &Run, exchange: &Exchange) -> Result<Value> {
    let headers = &exchange.request_headers;
    let query = exchange.url.split_once('?').map_or("", |(_, query)| query);
    let cookies = values_of(headers, "cookie").flat_map(|line| line.split(';'));
    let mut request = json!({
        "method": exchange.method,
        "url": absolute(&exchange.url),
        "httpVersion": exchange.protocol.as_deref().unwrap_or("HTTP/1.1"),
        "cookies": pairs(cookies.filter_map(|cookie| cookie.trim().split_once('='))),
        "headers": pairs(headers.iter().cloned()),
        "queryString": pairs(url::form_urlencoded::parse(query.as_bytes())),
        "headersSize": -1,
        "bodySize": exchange.request_body.as_ref().map_or(0, |body| body.size),
    });
    if exchange.request_body.is_some() {
        request["postData"] = content(run, headers, exchange.request_body.as_ref())?;
    }
    Ok(request)
}

fn response(run: &Run, exchange: &Exchange) -> Result<Value> {
    let headers = &exchange.response_headers;
    let status = exchange.status.unwrap_or_default();
    let status_text = hyper::StatusCode::from_u16(status)
        .ok()
        .and_then(|code| code.canonical_reason());
    let cookies = values_of(headers, "set-cookie").filter_map(|line| line.split(';').next()?.split_once('='));
    Ok(json!({
        "status": status,
        "statusText": status_text.unwrap_or_default(),
        "httpVersion": exchange.protocol.as_deref().unwrap_or("HTTP/1.1"),
        "cookies": pairs(cookies),
        "headers": pairs(headers.iter().cloned()),
        "content": content(run, headers, exchange.response_body.as_ref())?,
        "redirectURL": header(headers, "location").unwrap_or_default(),
        "headersSize": -1,
        "bodySize": exchange.response_body.as_ref().map_or(0, |body| body.size),
    }))
}

fn content(run: &Run, headers: &Headers, body: Option<&Body>) -> Result<Value> {
    let bytes = read_body(run, body)?.unwrap_or_default();
    let mut content =
        json!({ "size": bytes.len(), "mimeType": header(headers, "content-type").unwrap_or("x-unknown") });
    match String::from_utf8(bytes) {
        Ok(text) => content["text"] = text.into(),
        Err(binary) => {
            content["text"] = STANDARD.encode(binary.as_bytes()).into();
            content["encoding"] = "base64".into();
        }
    }
    match body {
        Some(Body { omitted: Some(why), .. }) => content["comment"] = format!("not recorded: {why}").into(),
        Some(Body { truncated: true, .. }) => content["comment"] = "only the start was recorded".into(),
        _ => {}
    }
    Ok(content)
}

fn read_body(run: &Run, body: Option<&Body>) -> Result<Option<Vec<u8>>> {
    body.map_or(Ok(None), |body| run.body(body))
}

/// Converts a WebSocket's log, which has one JSON message per line, to the `_webSocketMessages` format of Chrome's
/// DevTools. `opened` is when the socket was opened, in ms since the epoch.
fn socket_messages(opened: u64, lines: &[u8]) -> Value {
    let messages = serde_json::Deserializer::from_slice(lines)
        .into_iter::<SocketMessage>()
        .map_while(Result::ok);
    let as_entry = |message: SocketMessage| {
        json!({
            "type": if message.from_client { "send" } else { "receive" },
            "time": (opened as f64 + message.ms) / 1000.0,
            // WebSocket opcode 1 is a text frame, and 2 is a binary frame.
            "opcode": if message.base64.is_some() { 2 } else { 1 },
            "data": message.text.or(message.base64).unwrap_or_default(),
        })
    };
    messages.map(as_entry).collect()
}

/// Makes a URL valid for HAR, which requires a scheme and forbids white space. A refused CONNECT has only `host:port`,
/// and a redacted URL may contain spaces.
fn absolute(url: &str) -> String {
    let mut absolute = String::from(if url.contains("://") { "" } else { "unknown://" });
    for character in url.chars() {
        if character.is_whitespace() || character == '\u{feff}' {
            absolute.extend(character.to_string().bytes().map(percent_encoding::percent_encode_byte));
        } else {
            absolute.push(character);
        }
    }
    absolute
}

fn values_of<'a>(headers: &'a Headers, name: &'a str) -> impl Iterator<Item = &'a str> {
    headers
        .iter()
        .filter(move |(key, _)| key.eq_ignore_ascii_case(name))
        .map(|(_, value)| value.as_str())
}

/// Builds the array of `{ name, value }` objects that HAR uses for headers, cookies and query parameters.
fn pairs<T: serde::Serialize>(pairs: impl Iterator<Item = (T, T)>) -> Value {
    pairs
        .map(|(name, value)| json!({ "name": name, "value": value }))
        .collect()
}
