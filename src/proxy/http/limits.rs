//! The limits and buffer sizes that apply both towards clients and towards origins.

/// The largest head of a request or a response. This is Chromium's own limit.
pub(super) const MAX_HEAD_BYTES: usize = 256 << 10;
/// The most header fields in the head of an HTTP/1.1 message.
pub(super) const MAX_HEADERS: usize = 1000;
/// The HTTP/2 flow-control window of one stream.
pub(super) const STREAM_WINDOW: u32 = 2 << 20;
/// The HTTP/2 flow-control window of a connection. It is many times a stream's window, so that a few stalled streams do
/// not block the rest.
pub(super) const CONNECTION_WINDOW: u32 = 64 << 20;
/// The size of a socket's read buffer, which lets one system call read several TLS records.
pub(super) const READ_BYTES: usize = 64 << 10;
