//! Removes the hop-by-hop headers from requests and responses. All other headers are passed on in their order.

use hyper::header::{
    CONNECTION, CONTENT_LENGTH, COOKIE, HOST, HeaderName, HeaderValue, TE, TRANSFER_ENCODING, UPGRADE,
};
use hyper::http::request::Parts;
use hyper::{HeaderMap, Method, StatusCode, Version};

use super::target::Target;
use crate::model::run::Headers;

/// Whether the request is the opening handshake of a WebSocket.
pub(super) fn opens_socket(request: &Parts) -> bool {
    request.method == Method::GET
        && request.version == Version::HTTP_11
        && has_token(&request.headers, UPGRADE, "websocket")
}

/// Returns a request's headers as an HTTP/1.1 origin should get them.
pub(super) fn of_request(request: &Parts, target: &Target, is_from_browser: bool) -> HeaderMap {
    let given = &request.headers;
    let mut headers = HeaderMap::with_capacity(given.len() + 1);
    if !given.contains_key(HOST) {
        let host = match request.uri.authority() {
            Some(authority) if !authority.as_str().contains('@') => authority.as_str(),
            _ => target.authority(),
        };
        if let Ok(host) = HeaderValue::from_str(host) {
            headers.insert(HOST, host);
        }
    }
    copy_end_to_end(given, &mut headers, target.is_socket());
    // A browser would have sent this to the origin, had there been no proxy.
    if is_from_browser && !target.is_socket() {
        headers.insert(CONNECTION, HeaderValue::from_static("keep-alive"));
    }
    // HTTP/2 may send each cookie as a header of its own, but HTTP/1.1 allows only one such header.
    if request.version == Version::HTTP_2 && given.get_all(COOKIE).iter().count() > 1 {
        let cookies: Vec<_> = given.get_all(COOKIE).iter().map(HeaderValue::as_bytes).collect();
        if let Ok(joined) = HeaderValue::from_bytes(&cookies.join(&b"; "[..])) {
            headers.insert(COOKIE, joined);
        }
    }
    if has_token(given, TE, "trailers") {
        headers.insert(TE, HeaderValue::from_static("trailers"));
    }
    headers
}

/// Returns a response's headers as the client should get them. `Content-Length` is reduced to one value, and is removed
/// from a 204 unless it is zero. HTTP/1.1 clients tolerate both faults, but HTTP/2 clients reject them.
pub(super) fn of_response(status: StatusCode, given: &HeaderMap) -> HeaderMap {
    let mut headers = HeaderMap::with_capacity(given.len());
    copy_end_to_end(given, &mut headers, status == StatusCode::SWITCHING_PROTOCOLS);
    let Some(stated) = headers.get(CONTENT_LENGTH) else {
        return headers;
    };
    let first = stated.as_bytes().split(|byte| *byte == b',').next().unwrap_or_default();
    match HeaderValue::from_bytes(first.trim_ascii()) {
        Ok(length) if status != StatusCode::NO_CONTENT || length == "0" => {
            headers.insert(CONTENT_LENGTH, length);
            headers
        }
        _ => without(&headers, &[CONTENT_LENGTH]),
    }
}

/// Returns the origin's `Keep-Alive` header and its `Connection: keep-alive` or `close`. They are hop-by-hop, but a
/// page or a client can read them, so the caller may want to restore them.
pub(super) fn about_keep_alive(given: &HeaderMap) -> Vec<(HeaderName, HeaderValue)> {
    let mut found = Vec::new();
    for (name, value) in given {
        let says = |word: &str| value.as_bytes().eq_ignore_ascii_case(word.as_bytes());
        if name == "keep-alive" || (name == CONNECTION && (says("keep-alive") || says("close"))) {
            found.push((name.clone(), value.clone()));
        }
    }
    found
}

/// Copies all but the `unwanted` headers, in their order.
pub(super) fn without(given: &HeaderMap, unwanted: &[HeaderName]) -> HeaderMap {
    let kept = given.iter().filter(|(name, _)| !unwanted.contains(name));
    kept.map(|(name, value)| (name.clone(), value.clone())).collect()
}

/// Converts headers to the pairs of text that the log stores.
pub(super) fn for_log(headers: &HeaderMap) -> Headers {
    let as_text = |(name, value): (&HeaderName, &HeaderValue)| {
        let value = String::from_utf8_lossy(value.as_bytes());
        (name.as_str().to_owned(), value.into_owned())
    };
    headers.iter().map(as_text).collect()
}

/// Whether the comma-separated header `name` lists `token`, in any case.
pub(super) fn has_token(headers: &HeaderMap, name: HeaderName, token: &str) -> bool {
    let values = headers.get_all(name).into_iter();
    let mut tokens = values.flat_map(|value| value.as_bytes().split(|byte| *byte == b','));
    tokens.any(|listed| listed.trim_ascii().eq_ignore_ascii_case(token.as_bytes()))
}

/// Appends the end-to-end headers of `given` to `headers`. If `is_upgrade`, the message is a WebSocket handshake, and
/// keeps `Connection` and `Upgrade` too.
///
/// This copies rather than removes, because removing from a `HeaderMap` changes its order.
fn copy_end_to_end(given: &HeaderMap, headers: &mut HeaderMap, is_upgrade: bool) {
    let connection_may_list_headers = given.get_all(CONNECTION).iter().any(|value| value != "keep-alive");
    for (name, value) in given {
        let value = match name.as_str() {
            "connection" if is_upgrade => HeaderValue::from_static("Upgrade"),
            "upgrade" if is_upgrade => HeaderValue::from_static("websocket"),
            "connection" | "upgrade" | "keep-alive" | "te" | "http2-settings" => continue,
            "proxy-connection" | "proxy-authorization" | "proxy-authenticate" => continue,
            // Compressed messages could be neither judged nor recorded.
            "sec-websocket-extensions" => continue,
            "content-length" if given.contains_key(TRANSFER_ENCODING) => continue,
            // These route and frame the message, so they are kept even if `Connection` lists them.
            "host" | "content-length" | "transfer-encoding" => value.clone(),
            other if connection_may_list_headers && has_token(given, CONNECTION, other) => continue,
            _ => value.clone(),
        };
        headers.append(name, value);
    }
}
