//! A run's requests as HAR 1.2, written an entry at a time so that only one body is in memory.

use std::collections::HashMap;
use std::io::Write;

use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::archive::progress;
use crate::clock::rfc3339;
use crate::run::{Body, Decision, Exchange, Headers, Run, SocketMessage, Source, header};

pub(crate) fn write_har(run: &Run, out: &mut dyn Write) -> Result<()> {
    let mut exchanges: Vec<_> = run.exchanges()?.collect::<Result<_>>()?;
    exchanges.retain(|exchange| exchange.decision != Decision::Dropped);
    exchanges.sort_by_key(|exchange| exchange.t);
    lend_cached_answers(&mut exchanges);
    let creator = json!({ "name": "webwitness", "version": env!("CARGO_PKG_VERSION") });
    let unguarded = run.manifest.unguarded().map(|warning| format!("\nwarning: {warning}"));
    let comment = json!([run.manifest.id.clone()].into_iter().chain(unguarded).collect::<String>());
    write!(out, r#"{{"log":{{"version":"1.2","creator":{creator},"comment":{comment},"entries":["#)?;
    let bar = progress("exporting", exchanges.len() as u64);
    for (index, exchange) in bar.wrap_iter(exchanges.iter().enumerate()) {
        write!(out, "{}\n{}", if index == 0 { "" } else { "," }, entry(run, exchange)?)?;
    }
    Ok(writeln!(out, "\n]}}}}")?)
}

/// A tool that serves the HAR may pick any entry for a URL, for a browser with an empty cache. So one that
/// a cache answered, or that the origin only confirmed, stands as the page got it.
fn lend_cached_answers(exchanges: &mut [Exchange]) {
    let mut seen: HashMap<String, (Headers, Body)> = HashMap::new();
    for exchange in exchanges.iter_mut().filter(|exchange| exchange.method == "GET") {
        match (exchange.status, &exchange.response_body) {
            (Some(200), Some(body)) if body.sha256.is_some() => {
                seen.insert(exchange.url.clone(), (exchange.response_headers.clone(), body.clone()));
            }
            (Some(status @ (200 | 304)), _)
                if status == 304 || matches!(exchange.source, Source::Cache | Source::ServiceWorker) =>
            {
                let Some((headers, body)) = seen.get(&exchange.url).cloned() else { continue };
                (exchange.status, exchange.response_headers, exchange.response_body) = (Some(200), headers, Some(body));
                if status == 304 {
                    exchange.source = Source::Cache;
                }
            }
            _ => {}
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
    if let Some(lines) = stored(run, exchange.messages.as_ref())? {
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
    let (headers, status) = (&exchange.response_headers, exchange.status.unwrap_or_default());
    let cookies = values_of(headers, "set-cookie").filter_map(|line| line.split(';').next()?.split_once('='));
    Ok(json!({
        "status": status,
        "statusText": hyper::StatusCode::from_u16(status).ok().and_then(|code| code.canonical_reason()).unwrap_or_default(),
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
    let bytes = stored(run, body)?.unwrap_or_default();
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

fn stored(run: &Run, body: Option<&Body>) -> Result<Option<Vec<u8>>> {
    body.map_or(Ok(None), |body| run.body(body))
}

/// In the form that Chrome's DevTools write and read.
fn socket_messages(opened: u64, lines: &[u8]) -> Value {
    let messages = serde_json::Deserializer::from_slice(lines).into_iter::<SocketMessage>().map_while(Result::ok);
    let as_entry = |message: SocketMessage| {
        json!({
            "type": if message.from_client { "send" } else { "receive" },
            "time": (opened as f64 + message.ms) / 1000.0,
            "opcode": if message.base64.is_some() { 2 } else { 1 },
            "data": message.text.or(message.base64).unwrap_or_default(),
        })
    };
    messages.map(as_entry).collect()
}

/// HAR wants a scheme and no white space, which a refused tunnel's `host:port` or a redacted URL can lack.
fn absolute(url: &str) -> String {
    let mut absolute = String::from(if url.contains("://") { "" } else { "unknown://" });
    for character in url.chars() {
        match character.is_whitespace() || character == '\u{feff}' {
            true => absolute.extend(character.to_string().bytes().map(percent_encoding::percent_encode_byte)),
            false => absolute.push(character),
        }
    }
    absolute
}

fn values_of<'a>(headers: &'a Headers, name: &'a str) -> impl Iterator<Item = &'a str> {
    headers.iter().filter(move |(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
}

fn pairs<T: serde::Serialize>(pairs: impl Iterator<Item = (T, T)>) -> Value {
    pairs.map(|(name, value)| json!({ "name": name, "value": value })).collect()
}
