//! Makes the head of a replayed response, and adapts those of its headers that depend on the request or on the time.

use std::time::UNIX_EPOCH;

use anyhow::Result;
use httpdate::parse_http_date;
use hyper::StatusCode;
use hyper::header::{HeaderName, HeaderValue};

use super::ids::Ids;
use super::request::ReplayRequest;
use crate::model::run::{Exchange, header};
use crate::proxy::http::answers::Answer;

/// Returns the status and the headers of `exchange` as an answer to `request`, with an empty body.
pub(super) fn replayed_head(exchange: &Exchange, request: &ReplayRequest, ids: &Ids) -> Result<Answer> {
    let mut response = Answer::default();
    *response.status_mut() = StatusCode::from_u16(exchange.status.unwrap_or_default())?;
    let recorded_origin = header(&exchange.request_headers, "origin");
    for (name, value) in &exchange.response_headers {
        let Ok(name) = HeaderName::try_from(name) else { continue };
        let value = match name.as_str() {
            // Bodies are stored decoded, and redaction may have changed their length.
            "content-encoding" | "content-length" | "transfer-encoding" => continue,
            "access-control-allow-origin" if recorded_origin == Some(value) => {
                request.header("origin").unwrap_or(value)
            }
            "sec-websocket-protocol" => subprotocol(value, exchange, request).unwrap_or(value),
            "set-cookie" => &with_recorded_lifetime(value, exchange.t),
            "location" => {
                let translated = ids.translated(value.clone().into());
                &String::from_utf8(translated.into())?
            }
            _ => value,
        };
        if let Ok(value) = HeaderValue::from_bytes(value.as_bytes()) {
            response.headers_mut().try_append(name, value)?;
        }
    }
    Ok(response)
}

/// Chooses one of the WebSocket subprotocols that `request` offers. `chosen` is the one that the origin chose in the
/// record. If it is not on offer, the one at the same position in the list is used, because a subprotocol may contain a
/// token that differs between runs.
fn subprotocol<'a>(chosen: &str, exchange: &Exchange, request: &'a ReplayRequest) -> Option<&'a str> {
    let offers = request.header("sec-websocket-protocol")?;
    let recorded_offers = header(&exchange.request_headers, "sec-websocket-protocol").unwrap_or_default();
    let position_in = |offers: &str| offers.split(',').position(|offer| offer.trim() == chosen);
    let position = position_in(offers)
        .or_else(|| position_in(recorded_offers))
        .unwrap_or(0);
    offers.split(',').nth(position).map(str::trim)
}

/// Adds a `Max-Age` equal to the lifetime that the cookie had when it was recorded, since its `Expires` may have
/// passed.
fn with_recorded_lifetime(cookie: &str, recorded_at_ms: u64) -> String {
    match seconds_until_expiry(cookie, recorded_at_ms) {
        Some(seconds) => format!("{cookie}; Max-Age={seconds}"),
        None => cookie.to_owned(),
    }
}

/// Returns `None` if the cookie has a `Max-Age`, has no valid `Expires`, or had expired by `at_ms`.
fn seconds_until_expiry(cookie: &str, at_ms: u64) -> Option<u64> {
    if cookie_attribute(cookie, "max-age").is_some() {
        return None;
    }
    let expires = cookie_attribute(cookie, "expires")?;
    // Many servers write the date as `01-Jan-2030`.
    let expiry = parse_http_date(expires)
        .or_else(|_| parse_http_date(&expires.replace('-', " ")))
        .ok()?;
    let expiry_seconds = expiry.duration_since(UNIX_EPOCH).ok()?.as_secs();
    expiry_seconds.checked_sub(at_ms / 1000)
}

fn cookie_attribute<'a>(cookie: &'a str, wanted: &str) -> Option<&'a str> {
    // The first pair is the cookie's own name and value.
    for attribute in cookie.split(';').skip(1) {
        if let Some((name, value)) = attribute.split_once('=')
            && name.trim().eq_ignore_ascii_case(wanted)
        {
            return Some(value.trim());
        }
    }
    None
}
