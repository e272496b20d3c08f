//! The types and limits of HTTP that the proxy's two sides share.

use bytes::Bytes;
use http_body_util::combinators::UnsyncBoxBody;

/// For the head of a request or a response. Chromium takes no larger one.
pub(super) const MAX_HEAD_BYTES: usize = 256 << 10;
pub(super) const MAX_HEADERS: usize = 1000;
/// How much an HTTP/2 peer may send ahead on one stream. The connection's window is many times
/// that, so that a few stalled streams do not stop the rest.
pub(super) const STREAM_WINDOW: u32 = 2 << 20;
pub(super) const CONNECTION_WINDOW: u32 = 64 << 20;
/// Several TLS records are read with one system call.
pub(super) const READ_BYTES: usize = 64 << 10;
pub(super) type BoxError = Box<dyn std::error::Error + Send + Sync>;

pub(super) type Response = hyper::Response<UnsyncBoxBody<Bytes, BoxError>>;
