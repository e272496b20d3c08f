//! Makes a response of a recorded exchange, for a client whose cache and ranges may differ from then.

use std::sync::Arc;
use std::time::UNIX_EPOCH;

use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http_body_util::{BodyExt, Full, StreamBody};
use httpdate::parse_http_date;
use hyper::body::Frame;
use hyper::header::{self, HeaderName, HeaderValue};
use hyper::{HeaderMap, StatusCode};
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use url::Url;

use super::index::Found;
use super::script::Script;
use super::timeline::Recorded;
use crate::proxy::answers;
use crate::proxy::failure::Failure;
use crate::proxy::http::{BoxError, Response};
use crate::record::network::is_event_stream;
use crate::run::{BROKE_OFF, Exchange, Headers, Run, STILL_OPEN, header};

pub(super) fn reply(past: &Arc<Recorded>, found: &Found, asked: &ReplayRequest) -> Result<Reply> {
    let (earlier, rest) = found.series.split_at(found.position);
    let mut recorded = found.exchange();
    let is_conditional = ["if-none-match", "if-modified-since"].iter().any(|name| asked.header(name).is_some());
    if recorded.status == Some(304) && !is_conditional {
        let full = earlier.iter().rev().chain(rest).find(|exchange| exchange.status == Some(200));
        recorded = full.context("the recorded browser had it cached, so its content is not in the run")?;
    }
    match recorded.status {
        None => Ok(recorded.net_error.as_ref().map_or(Reply::Silence, |net_error| {
            Reply::Failure(Failure::new(net_error, recorded.error.clone().unwrap_or_default()))
        })),
        Some(101) => {
            let mut response = head(past, recorded, asked)?;
            let accept = derive_accept_key(asked.header("sec-websocket-key").unwrap_or_default().as_bytes());
            response.headers_mut().insert(header::SEC_WEBSOCKET_ACCEPT, accept.try_into()?);
            Ok(Reply::Socket(answers::whole(response), script(past, recorded)?))
        }
        Some(206) => range(past, &found.series, recorded, asked).map(Reply::Response),
        Some(_) => whole(past, recorded, asked).map(Reply::Response),
    }
}

fn whole(past: &Arc<Recorded>, recorded: &Exchange, asked: &ReplayRequest) -> Result<Response> {
    let (mut response, mut content) = (head(past, recorded, asked)?, content(&past.run, recorded)?);
    if recorded.messages.is_none() && is_text(recorded) {
        content = past.ids.translated(content);
    }
    let is_stream = is_event_stream(&recorded.response_headers);
    let error =
        recorded.error.as_deref().filter(|_| header(&recorded.response_headers, "x-webwitness-error").is_none());
    let is_capped = error.is_none() && recorded.response_body.as_ref().is_some_and(|body| body.truncated);
    ensure!(!is_capped, "its body was over max_response_body, so only its start is in the run");
    let pieces = match recorded.messages {
        Some(_) => script(past, recorded)?.pushes().map(|push| push.payload).boxed(),
        None if error.is_some() || !recorded.response_trailers.is_empty() => stream::iter([content]).boxed(),
        None => {
            if asked.method == "HEAD" {
                let length = header(&recorded.response_headers, "content-length").and_then(|value| value.parse().ok());
                response.headers_mut().extend(length.map(|length: HeaderValue| (header::CONTENT_LENGTH, length)));
            }
            return Ok(response.map(|_| Full::new(content).map_err(Into::into).boxed_unsync()));
        }
    };
    let ending = match error {
        None => stream::iter(trailers(recorded).map(Ok)).boxed(),
        Some(error) if error.starts_with(BROKE_OFF) => stream::iter([Err("as it did in the record".into())]).boxed(),
        Some(error) if is_stream || error == STILL_OPEN => stream::pending().boxed(),
        Some(error) => bail!("only its start is in the run ({error})"),
    };
    let frames = pieces.map(|piece| Ok::<_, BoxError>(Frame::data(piece))).chain(ending);
    Ok(response.map(|_| StreamBody::new(frames).boxed_unsync()))
}

fn trailers(recorded: &Exchange) -> Option<Frame<Bytes>> {
    let typed =
        |(name, value): &(String, String)| Some((name.parse().ok()?, HeaderValue::from_bytes(value.as_bytes()).ok()?));
    let trailers: HeaderMap = recorded.response_trailers.iter().filter_map(typed).collect();
    (!trailers.is_empty()).then(|| Frame::trailers(trailers))
}

/// Cuts the range that is asked for from whichever recorded piece holds most of it.
fn range(past: &Arc<Recorded>, series: &[Exchange], recorded: &Exchange, asked: &ReplayRequest) -> Result<Response> {
    let Some((_, total)) = content_range(recorded) else { return whole(past, recorded, asked) };
    let wanted = asked.header("range");
    let (first, last) = wanted.and_then(|range| byte_range(range, total)).unwrap_or((0, total.saturating_sub(1)));
    let pieces = series.iter().filter_map(|exchange| {
        let start = if exchange.status == Some(200) { 0 } else { content_range(exchange)?.0 };
        let end = start.saturating_add(exchange.response_body.as_ref()?.size);
        (start..end).contains(&first).then_some((end, start, exchange))
    });
    let missing = || format!("its bytes from {first} on are not in the run");
    let (_, start, piece) = pieces.max_by_key(|(end, ..)| *end).with_context(missing)?;
    let content = content(&past.run, piece)?;
    let end = usize::try_from((last - start).saturating_add(1))?.min(content.len());
    let from = usize::try_from(first - start).ok().filter(|from| *from < end).with_context(missing)?;
    let mut response = head(past, recorded, asked)?;
    *response.body_mut() = content.slice(from..end);
    if wanted.is_some() {
        let served = format!("bytes {first}-{}/{total}", start + end as u64 - 1);
        response.headers_mut().insert(header::CONTENT_RANGE, served.try_into()?);
    } else {
        ensure!(end as u64 == total, "only a part of it is in the run");
        response.headers_mut().remove(header::CONTENT_RANGE);
        *response.status_mut() = StatusCode::OK;
    }
    Ok(answers::whole(response))
}

fn head(past: &Recorded, recorded: &Exchange, asked: &ReplayRequest) -> Result<answers::Answer> {
    let mut response = answers::Answer::default();
    *response.status_mut() = StatusCode::from_u16(recorded.status.unwrap_or_default())?;
    let origin_then = header(&recorded.request_headers, "origin");
    for (name, value) in &recorded.response_headers {
        let Ok(name) = HeaderName::try_from(name) else { continue };
        let value = match name.as_str() {
            // Bodies are stored decoded, and redaction may have changed their length.
            "content-encoding" | "content-length" | "transfer-encoding" => continue,
            "access-control-allow-origin" if origin_then == Some(value) => asked.header("origin").unwrap_or(value),
            "sec-websocket-protocol" => subprotocol(value, recorded, asked).unwrap_or(value),
            "set-cookie" => &with_lifetime(value, recorded.t),
            "location" => &String::from_utf8(past.ids.translated(value.clone().into()).into())?,
            _ => value,
        };
        if let Ok(value) = HeaderValue::from_bytes(value.as_bytes()) {
            response.headers_mut().try_append(name, value)?;
        }
    }
    Ok(response)
}

/// The offer that stands where the chosen one did. That may have held a token, which is now another.
fn subprotocol<'a>(chosen: &str, recorded: &Exchange, asked: &'a ReplayRequest) -> Option<&'a str> {
    let offers = |headers| header(headers, "sec-websocket-protocol").unwrap_or_default().split(',').map(str::trim);
    let now: Vec<_> = header(&asked.headers, "sec-websocket-protocol")?.split(',').map(str::trim).collect();
    let place = now.iter().position(|offer| *offer == chosen);
    now.get(place.or_else(|| offers(&recorded.request_headers).position(|offer| offer == chosen)).unwrap_or(0)).copied()
}

/// Gives a cookie as long to live as it had when it was recorded, at `t`.
fn with_lifetime(cookie: &str, t: u64) -> String {
    let attribute = |wanted: &str| {
        let mut pairs = cookie.split(';').skip(1).filter_map(|attribute| attribute.split_once('='));
        pairs.find(|(name, _)| name.trim().eq_ignore_ascii_case(wanted)).map(|(_, value)| value.trim())
    };
    let as_date = |text: &str| parse_http_date(text).or_else(|_| parse_http_date(&text.replace('-', " "))).ok();
    let expiry = attribute("expires").filter(|_| attribute("max-age").is_none()).and_then(as_date);
    match expiry.and_then(|expiry| expiry.duration_since(UNIX_EPOCH).ok()?.as_secs().checked_sub(t / 1000)) {
        Some(seconds) => format!("{cookie}; Max-Age={seconds}"),
        None => cookie.to_owned(),
    }
}

fn content(run: &Run, recorded: &Exchange) -> Result<Bytes> {
    let Some(body) = &recorded.response_body else { return Ok(Bytes::new()) };
    let why = body.omitted.as_deref().unwrap_or("no reason is given");
    run.body(body)?.map(Bytes::from).with_context(|| format!("its body was not stored: {why}"))
}

fn is_text(recorded: &Exchange) -> bool {
    let media_type = header(&recorded.response_headers, "content-type").unwrap_or("text/");
    ["text/", "json", "xml", "javascript"].iter().any(|word| media_type.contains(word))
}

fn script(past: &Arc<Recorded>, recorded: &Exchange) -> Result<Script> {
    let lines = recorded.messages.as_ref().map(|messages| past.run.body(messages)).transpose()?.flatten();
    Script::parse(&lines.unwrap_or_default(), recorded, past.clone()).context("its recorded messages are damaged")
}

/// Where a recorded piece starts, and the length of the whole.
fn content_range(exchange: &Exchange) -> Option<(u64, u64)> {
    let (span, total) = header(&exchange.response_headers, "content-range")?.strip_prefix("bytes ")?.split_once('/')?;
    let (start, total) = (span.split_once('-')?.0.parse().ok()?, total.parse().ok()?);
    (start < total).then_some((start, total))
}

/// The first and last byte of a `Range` header's only range.
fn byte_range(range: &str, total: u64) -> Option<(u64, u64)> {
    let (first, last) = match range.strip_prefix("bytes=")?.trim().split_once('-')? {
        ("", length) => (total.saturating_sub(length.parse().ok()?), u64::MAX),
        (first, "") => (first.parse().ok()?, u64::MAX),
        (first, last) => (first.parse().ok()?, last.parse().ok()?),
    };
    (first <= last).then_some((first, last.min(total - 1).max(first)))
}

/// A request that the gate has let through.
pub(crate) struct ReplayRequest {
    pub(crate) method: String,
    pub(crate) url: Url,
    pub(crate) operation: Option<String>,
    pub(crate) headers: Headers,
    /// `None` if it is too long to compare.
    pub(crate) body: Option<Bytes>,
}

pub(crate) enum Reply {
    Response(Response),
    Socket(Response, Script),
    Failure(Failure),
    /// A long poll that had no answer yet when the recorded run ended.
    Silence,
}

impl ReplayRequest {
    pub(super) fn header(&self, name: &str) -> Option<&str> {
        header(&self.headers, name)
    }
}
