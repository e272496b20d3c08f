//! Turns a recorded exchange into a reply, for a client whose cache and ranges may differ from the recorded client's.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, stream};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Frame;
use hyper::header::{self, HeaderName, HeaderValue};
use hyper::{HeaderMap, StatusCode};
use mime::Mime;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;

use super::head::replayed_head;
use super::index::Found;
use super::range::{ByteRange, ContentRange, Piece};
use super::recorded::Recorded;
use super::request::ReplayRequest;
use super::script::Script;
use crate::model::run::{Exchange, ExchangeError, header};
use crate::proxy::http::answers;
use crate::proxy::http::boxed::{BoxError, Response};
use crate::proxy::http::failure::Failure;
use crate::record::network::is_event_stream;
use crate::store::run::Run;

/// A media type that contains one of these is text, such as `application/x-ndjson` or `image/svg+xml`.
const TEXT_TYPE_WORDS: [&str; 4] = ["text/", "json", "xml", "javascript"];

/// Says what the recorded origin did with a request.
pub(crate) enum Reply {
    Response(Response),
    /// The origin accepted a WebSocket with this response, and then followed this script.
    Socket(Response, Script),
    /// The origin could not be reached, or gave no valid answer.
    Failure(Failure),
    /// The request was a long poll that had no answer yet when the recorded run ended.
    Silence,
}

/// Makes the reply on a blocking thread, because that reads the run's files. The error says why there can be none.
pub(super) async fn reply(recorded: Arc<Recorded>, found: Found, request: ReplayRequest) -> Result<Reply, String> {
    match tokio::task::spawn_blocking(move || read_reply(&recorded, &found, &request)).await {
        Ok(reply) => reply.map_err(|error| format!("{error:#}")),
        Err(error) => Err(error.to_string()),
    }
}

fn read_reply(recorded: &Arc<Recorded>, found: &Found, request: &ReplayRequest) -> Result<Reply> {
    let mut exchange = found.exchange();
    let is_conditional = request.header("if-none-match").is_some() || request.header("if-modified-since").is_some();
    if exchange.status == Some(304) && !is_conditional {
        exchange = full_response_near(found)
            .context("the recorded browser had it cached, so its content is not in the run")?;
    }
    match exchange.status {
        None => Ok(no_response(exchange)),
        Some(101) => socket(recorded, exchange, request),
        Some(206) => partial_response(recorded, &found.series, exchange, request).map(Reply::Response),
        Some(_) => whole_response(recorded, exchange, request).map(Reply::Response),
    }
}

/// Returns the last 200 before the found exchange, or else the first one after it.
fn full_response_near(found: &Found) -> Option<&Exchange> {
    let (earlier, later) = found.series.split_at(found.position);
    earlier
        .iter()
        .rev()
        .chain(later)
        .find(|exchange| exchange.status == Some(200))
}

/// Replays a request that had no response: either it failed, or it was still waiting.
fn no_response(exchange: &Exchange) -> Reply {
    let Some(net_error) = &exchange.net_error else {
        return Reply::Silence;
    };
    let cause = exchange.error.clone().map(String::from).unwrap_or_default();
    Reply::Failure(Failure::new(net_error, cause))
}

/// Replays a WebSocket handshake, with the accept key recomputed for this request.
fn socket(recorded: &Arc<Recorded>, exchange: &Exchange, request: &ReplayRequest) -> Result<Reply> {
    let mut response = replayed_head(exchange, request, &recorded.ids)?;
    let key = request.header("sec-websocket-key").unwrap_or_default();
    let accept = derive_accept_key(key.as_bytes());
    response
        .headers_mut()
        .insert(header::SEC_WEBSOCKET_ACCEPT, accept.try_into()?);
    Ok(Reply::Socket(answers::boxed(response), script(recorded, exchange)?))
}

/// Replays a response with all of its recorded body, which ends as it did in the record.
fn whole_response(recorded: &Arc<Recorded>, exchange: &Exchange, request: &ReplayRequest) -> Result<Response> {
    let mut response = replayed_head(exchange, request, &recorded.ids)?;
    let mut content = stored_body(&recorded.run, exchange)?;
    if exchange.messages.is_none() && is_text(exchange) {
        content = recorded.ids.translated(content);
    }
    let error = body_error(exchange);
    let is_truncated = error.is_none() && exchange.response_body.as_ref().is_some_and(|body| body.truncated);
    ensure!(
        !is_truncated,
        "its body was over max_response_body, so only its start is in the run"
    );

    let chunks = if exchange.messages.is_some() {
        script(recorded, exchange)?.pushes().map(|push| push.payload).boxed()
    } else if error.is_some() || !exchange.response_trailers.is_empty() {
        stream::iter([content]).boxed()
    } else {
        // A HEAD response has no body from which hyper could compute the length, so the recorded one is used.
        if request.method == "HEAD"
            && let Some(length) = header(&exchange.response_headers, "content-length")
            && let Ok(length) = HeaderValue::from_str(length)
        {
            response.headers_mut().insert(header::CONTENT_LENGTH, length);
        }
        *response.body_mut() = content;
        return Ok(answers::boxed(response));
    };
    let frames = chunks.map(|chunk| Ok(Frame::data(chunk))).chain(body_ending(exchange)?);
    Ok(response.map(|_| StreamBody::new(frames).boxed_unsync()))
}

/// Returns the error that cut the body short. If the response is the proxy's own report of a failure, the exchange's
/// error is that failure, and the body is complete.
fn body_error(exchange: &Exchange) -> Option<&ExchangeError> {
    if header(&exchange.response_headers, "x-webwitness-error").is_some() {
        return None;
    }
    exchange.error.as_ref()
}

/// Returns what follows a body's data: its trailers, an error, or an endless wait.
fn body_ending(exchange: &Exchange) -> Result<BoxStream<'static, Result<Frame<Bytes>, BoxError>>> {
    let is_stream = is_event_stream(&exchange.response_headers);
    Ok(match body_error(exchange) {
        None => stream::iter(trailers(exchange).map(Ok)).boxed(),
        Some(ExchangeError::BrokeOff(_)) => stream::iter([Err("as it did in the record".into())]).boxed(),
        Some(error) if is_stream || *error == ExchangeError::StillOpen => stream::pending().boxed(),
        Some(error) => bail!("only its start is in the run ({error})"),
    })
}

fn trailers(exchange: &Exchange) -> Option<Frame<Bytes>> {
    let mut trailers = HeaderMap::new();
    for (name, value) in &exchange.response_trailers {
        if let Ok(name) = HeaderName::try_from(name)
            && let Ok(value) = HeaderValue::from_bytes(value.as_bytes())
        {
            trailers.append(name, value);
        }
    }
    if trailers.is_empty() {
        None
    } else {
        Some(Frame::trailers(trailers))
    }
}

/// Serves the range that `request` asks for, from whichever response in `series` contains most of it.
fn partial_response(
    recorded: &Arc<Recorded>,
    series: &[Exchange],
    exchange: &Exchange,
    request: &ReplayRequest,
) -> Result<Response> {
    let Some(ContentRange { total, .. }) = ContentRange::of(exchange) else {
        return whole_response(recorded, exchange, request);
    };
    let range_header = request.header("range");
    let ByteRange { first, last } = ByteRange::wanted_by(range_header, total);
    let missing = || format!("its bytes from {first} on are not in the run");
    let piece = Piece::containing(first, series).with_context(missing)?;
    let content = stored_body(&recorded.run, piece.exchange)?;
    // These two are offsets into `content`, which may be shorter than the piece if it was not stored whole.
    let end = usize::try_from((last - piece.start).saturating_add(1))?.min(content.len());
    let start = match usize::try_from(first - piece.start) {
        Ok(start) if start < end => start,
        _ => bail!(missing()),
    };
    let mut response = replayed_head(exchange, request, &recorded.ids)?;
    *response.body_mut() = content.slice(start..end);
    if range_header.is_some() {
        let served = format!("bytes {first}-{}/{total}", piece.start + end as u64 - 1);
        response.headers_mut().insert(header::CONTENT_RANGE, served.try_into()?);
    } else {
        ensure!(end as u64 == total, "only a part of it is in the run");
        response.headers_mut().remove(header::CONTENT_RANGE);
        *response.status_mut() = StatusCode::OK;
    }
    Ok(answers::boxed(response))
}

fn stored_body(run: &Run, exchange: &Exchange) -> Result<Bytes> {
    let Some(body) = &exchange.response_body else {
        return Ok(Bytes::new());
    };
    let why = body.omitted.as_deref().unwrap_or("no reason is given");
    let content = run
        .body(body)?
        .with_context(|| format!("its body was not stored: {why}"))?;
    Ok(content.into())
}

/// Whether the response's body may be text, in which ids have to be translated. A body with no type may be.
fn is_text(exchange: &Exchange) -> bool {
    let Some(content_type) = header(&exchange.response_headers, "content-type") else {
        return true;
    };
    // Browsers accept many malformed media types, so one that does not parse is searched as raw text.
    let parsed = content_type.parse::<Mime>();
    let media_type = parsed.as_ref().map_or(content_type, Mime::essence_str);
    TEXT_TYPE_WORDS.iter().any(|word| media_type.contains(word))
}

/// Reads the recorded messages of a WebSocket or an event stream.
fn script(recorded: &Arc<Recorded>, exchange: &Exchange) -> Result<Script> {
    let lines = match &exchange.messages {
        Some(messages) => recorded.run.body(messages)?.unwrap_or_default(),
        None => Vec::new(),
    };
    Script::parse(&lines, exchange, recorded.clone()).context("its recorded messages are damaged")
}
