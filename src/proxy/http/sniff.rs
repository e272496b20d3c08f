//! Detects a connection's protocol from its first bytes, without consuming them.

use std::io::Cursor;
use std::time::Duration;

use hyper::HeaderMap;
use hyper::header::{HeaderName, HeaderValue};
use rustls::server::Acceptor;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};
use tokio::time::sleep;

use super::limits::{MAX_HEAD_BYTES, MAX_HEADERS};
use super::wire::Stream;

/// The first byte of a TLS handshake record.
pub(super) const TLS_HANDSHAKE: u8 = 0x16;
/// The line with which a client opens an HTTP/2 connection.
const HTTP2_PREFACE: &[u8] = b"PRI * HTTP/2.0\r\n";
/// If a client pauses this long in the middle of what could be a request line, its protocol is assumed not to be HTTP.
const MAX_PAUSE: Duration = Duration::from_secs(1);

/// The first thing that a client has sent on a connection.
#[derive(Debug, PartialEq)]
pub(super) enum Opening {
    Tls(ClientHello),
    Http1(RequestHead),
    Http2,
    Other,
}

#[derive(Debug, PartialEq)]
pub(super) struct ClientHello {
    pub(super) server_name: Option<String>,
    /// Whether the client offers any version of HTTP by ALPN, or `None` if it does not use ALPN.
    pub(super) offers_http: Option<bool>,
}

#[derive(Debug, PartialEq)]
pub(super) struct RequestHead {
    pub(super) method: String,
    /// The request target as the request line has it: a path, a URL, or a host and port.
    pub(super) target: String,
    pub(super) headers: HeaderMap,
    /// The length of the whole head in bytes.
    pub(super) length: usize,
}

/// Reads from `client` until its protocol is clear. If `origin` sends data first, as an SMTP server does, the result is
/// [`Opening::Other`].
///
/// The stream that is returned takes the place of `client`, and begins with the bytes that were read.
pub(super) async fn opening<C: Stream, O: AsyncBufRead + Unpin>(
    mut client: C,
    origin: &mut O,
) -> (Opening, impl Stream + use<C, O>) {
    let mut start = Vec::with_capacity(2048);
    let opening = loop {
        let has_begun_in_plain_text = start.first().is_some_and(|first| *first != TLS_HANDSHAKE);
        let is_within_first_line = has_begun_in_plain_text && !start.contains(&b'\n');
        let has_read = tokio::select! {
            biased;
            read = client.read_buf(&mut start) => read.is_ok_and(|length| length > 0),
            () = speaks_first(origin) => false,
            () = sleep(MAX_PAUSE), if is_within_first_line => false,
        };
        if !has_read || start.len() > MAX_HEAD_BYTES {
            break Opening::Other;
        }
        if let Some(opening) = recognise(&start) {
            break opening;
        }
    };
    let (reading, writing) = tokio::io::split(client);
    (opening, tokio::io::join(Cursor::new(start).chain(reading), writing))
}

/// Resolves when the origin sends anything or hangs up. An HTTP/2 SETTINGS frame does not count, because a server may
/// send it before the client's preface has arrived.
async fn speaks_first(origin: &mut (impl AsyncBufRead + Unpin)) {
    // A frame's header has three bytes of length, the type (4 for SETTINGS), the flags, and four bytes of stream id.
    if let Ok([0, _, _, 4, 0, 0, 0, 0, 0, ..]) = origin.fill_buf().await {
        std::future::pending::<()>().await;
    }
}

/// Returns `None` if more has to be read.
fn recognise(start: &[u8]) -> Option<Opening> {
    if start.first() == Some(&TLS_HANDSHAKE) {
        return client_hello(start);
    }
    if start.starts_with(HTTP2_PREFACE) {
        return Some(Opening::Http2);
    }
    if HTTP2_PREFACE.starts_with(start) {
        return None;
    }
    if !start.first()?.is_ascii_alphabetic() {
        return Some(Opening::Other);
    }
    request_head(start)
}

/// Parses the head of an HTTP/1 request. Returns `None` if more has to be read.
fn request_head(start: &[u8]) -> Option<Opening> {
    let mut fields = vec![httparse::EMPTY_HEADER; MAX_HEADERS];
    let mut request = httparse::Request::new(&mut fields);
    let length = match request.parse(start) {
        Ok(httparse::Status::Complete(length)) => length,
        Ok(httparse::Status::Partial) => return None,
        Err(_) => return Some(Opening::Other),
    };
    let mut headers = HeaderMap::new();
    for field in request.headers.iter() {
        if let Ok(name) = HeaderName::try_from(field.name)
            && let Ok(value) = HeaderValue::from_bytes(field.value)
        {
            headers.append(name, value);
        }
    }
    Some(Opening::Http1(RequestHead {
        method: request.method?.into(),
        target: request.path?.into(),
        headers,
        length,
    }))
}

/// Parses the start of a TLS handshake. Returns `None` if more has to be read.
fn client_hello(mut start: &[u8]) -> Option<Opening> {
    let mut acceptor = Acceptor::default();
    while !start.is_empty() {
        if acceptor.read_tls(&mut start).is_err() {
            return Some(Opening::Other);
        }
        let accepted = match acceptor.accept() {
            Ok(Some(accepted)) => accepted,
            Ok(None) => continue,
            Err(_) => return Some(Opening::Other),
        };
        let hello = accepted.client_hello();
        let is_http = |name: &[u8]| name == b"h2" || name.starts_with(b"http/");
        let offers_http = hello.alpn().map(|mut names| names.any(is_http));
        return Some(Opening::Tls(ClientHello {
            server_name: hello.server_name().map(Into::into),
            offers_http,
        }));
    }
    None
}

#[cfg(test)]
mod tests {
    use super::{Opening, recognise};

    #[test]
    fn other_protocols_are_told_from_http_without_waiting() {
        let postgres = b"\0\0\0\x08\x04\xd2\x16\x2f";
        for start in [
            &postgres[..],
            b"*1\r\n$4\r\nPING\r\n",
            b"GET key\r\n",
            b"SSH-2.0-OpenSSH_9.2\r\n",
            b"{}",
        ] {
            assert_eq!(recognise(start), Some(Opening::Other), "{}", start.escape_ascii());
        }
    }

    #[test]
    fn a_request_is_known_only_when_its_head_is_whole() {
        let head = b"PUT /a HTTP/1.1\r\nHost: app.test\r\n\r\n";
        assert!((1..head.len()).all(|length| recognise(&head[..length]).is_none()));
        assert!(matches!(recognise(head), Some(Opening::Http1(request)) if request.method == "PUT"));
    }
}
