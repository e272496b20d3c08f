//! Which headers belong to one hop. The rest pass on in their order.

use hyper::header::{
    CONNECTION, CONTENT_LENGTH, COOKIE, HOST, HeaderName, HeaderValue, SEC_WEBSOCKET_EXTENSIONS, TE, TRANSFER_ENCODING,
    UPGRADE,
};
use hyper::http::request::Parts;
use hyper::{HeaderMap, Method, StatusCode, Version};

use super::target::Target;
use crate::run::Headers;

pub(super) fn opens_socket(request: &Parts) -> bool {
    request.method == Method::GET
        && request.version == Version::HTTP_11
        && lists(&request.headers, UPGRADE, "websocket")
}

/// A request's headers as an HTTP/1.1 origin should get them.
pub(super) fn of_request(request: &Parts, target: &Target, is_browsers: bool) -> HeaderMap {
    let given = &request.headers;
    let mut headers = HeaderMap::with_capacity(given.len() + 1);
    if !given.contains_key(HOST) {
        let named = request.uri.authority().map(|named| named.as_str()).filter(|named| !named.contains('@'));
        if let Ok(host) = HeaderValue::from_str(named.unwrap_or(target.authority())) {
            headers.insert(HOST, host);
        }
    }
    pass_on(given, &mut headers, target.is_socket());
    // As the browser would have said to the origin itself.
    if is_browsers && !target.is_socket() {
        headers.insert(CONNECTION, HeaderValue::from_static("keep-alive"));
    }
    // HTTP/2 sends each cookie as a header of its own.
    if request.version == Version::HTTP_2 && given.get_all(COOKIE).iter().nth(1).is_some() {
        let crumbs: Vec<_> = given.get_all(COOKIE).iter().map(HeaderValue::as_bytes).collect();
        if let Ok(joined) = HeaderValue::from_bytes(&crumbs.join(&b"; "[..])) {
            headers.insert(COOKIE, joined);
        }
    }
    if lists(given, TE, "trailers") {
        headers.insert(TE, HeaderValue::from_static("trailers"));
    }
    headers
}

/// The length is stated at most once, because HTTP/2 clients refuse what HTTP/1.1 ones put up with.
pub(super) fn of_response(status: StatusCode, given: &HeaderMap) -> HeaderMap {
    let mut headers = HeaderMap::with_capacity(given.len());
    pass_on(given, &mut headers, status == StatusCode::SWITCHING_PROTOCOLS);
    let Some(stated) = headers.get(CONTENT_LENGTH) else { return headers };
    let first = stated.as_bytes().split(|byte| *byte == b',').next().unwrap_or_default();
    match HeaderValue::from_bytes(first.trim_ascii()) {
        Ok(length) if status != StatusCode::NO_CONTENT || length == "0" => drop(headers.insert(CONTENT_LENGTH, length)),
        _ => return without(&headers, &[CONTENT_LENGTH]),
    }
    headers
}

/// What an origin says of keeping its connection. It is one hop's, but a page and a client can read it.
pub(super) fn keeping_alive(given: &HeaderMap) -> Vec<(HeaderName, HeaderValue)> {
    let is_about_it = |(name, value): &(&HeaderName, &HeaderValue)| {
        *name == "keep-alive"
            || *name == CONNECTION
                && ["keep-alive", "close"].iter().any(|word| value.as_bytes().eq_ignore_ascii_case(word.as_bytes()))
    };
    given.iter().filter(is_about_it).map(|(name, value)| (name.clone(), value.clone())).collect()
}

pub(super) fn without(given: &HeaderMap, unwanted: &[HeaderName]) -> HeaderMap {
    let kept = given.iter().filter(|(name, _)| !unwanted.contains(name));
    kept.map(|(name, value)| (name.clone(), value.clone())).collect()
}

/// For the log.
pub(super) fn listed(headers: &HeaderMap) -> Headers {
    let pairs = headers.iter().map(|(name, value)| (name.as_str(), String::from_utf8_lossy(value.as_bytes())));
    pairs.map(|(name, value)| (name.to_owned(), value.into_owned())).collect()
}

/// Whether a comma-separated header holds `word`.
pub(super) fn lists(headers: &HeaderMap, name: HeaderName, word: &str) -> bool {
    let mut words = headers.get_all(name).into_iter().flat_map(|value| value.as_bytes().split(|byte| *byte == b','));
    words.any(|listed| listed.trim_ascii().eq_ignore_ascii_case(word.as_bytes()))
}

/// Copies rather than removes, because removing from a `HeaderMap` changes its order.
fn pass_on(given: &HeaderMap, headers: &mut HeaderMap, is_upgrade: bool) {
    let names_others = given.get_all(CONNECTION).iter().any(|value| value != "keep-alive");
    for (name, value) in given {
        let value = match name.as_str() {
            "connection" if is_upgrade => HeaderValue::from_static("Upgrade"),
            "upgrade" if is_upgrade => HeaderValue::from_static("websocket"),
            "connection" | "upgrade" | "keep-alive" | "te" | "http2-settings" => continue,
            "proxy-connection" | "proxy-authorization" | "proxy-authenticate" => continue,
            // Compressed messages could be neither judged nor recorded.
            _ if name == SEC_WEBSOCKET_EXTENSIONS => continue,
            _ if name == CONTENT_LENGTH && given.contains_key(TRANSFER_ENCODING) => continue,
            "host" | "content-length" | "transfer-encoding" => value.clone(),
            other if names_others && lists(given, CONNECTION, other) => continue,
            _ => value.clone(),
        };
        headers.append(name, value);
    }
}
