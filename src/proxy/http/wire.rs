//! Wraps a client's connection so that the proxy can write what hyper's HTTP/1.1 server will not: 1xx responses,
//! trailers for a client that did not ask for them, and an explanation in the 400 for an unparsable request.
//!
//! Those bytes are inserted only at a flush, when hyper's own buffer is empty, so they never split one of its writes.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, ready};

use bytes::{Buf, Bytes};
use hyper::{HeaderMap, StatusCode};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::sync::{OwnedSemaphorePermit, oneshot};

use crate::system::locked::Locked;

/// The empty chunk that ends a chunked body's data, ahead of any trailers.
const LAST_CHUNK: &[u8] = b"0\r\n";

/// Why a request that hyper cannot parse is refused.
pub(super) const UNREADABLE: &str =
    "it is not valid HTTP; percent-encode any quote, space or angle bracket in its address";

/// Any two-way stream of bytes: a socket, TLS, or a tunnel.
pub(super) trait Stream: AsyncRead + AsyncWrite + Send + Unpin + 'static {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin + 'static> Stream for T {}

/// A client's connection as hyper sees it, into which a [`SideChannel`] can insert bytes.
pub(super) struct Wire {
    stream: Box<dyn Stream>,
    side_channel: SideChannel,
    /// The insertion that is being written. hyper's own writes wait until it is complete.
    writing: Option<Insertion>,
    /// How many of hyper's next bytes to discard, because an insertion has replaced them.
    bytes_to_skip: usize,
    /// Whether nothing has been read since the last write, so that the next bytes may begin a request.
    expects_request: bool,
    /// Counts the connection against its port's limit until the socket closes, even after an upgrade.
    _slot: Option<OwnedSemaphorePermit>,
}

/// Writes to a [`Wire`]. Use it only from the connection's own task, which then flushes.
#[derive(Clone, Default)]
pub(super) struct SideChannel(Arc<Mutex<Shared>>);

/// The state that a [`Wire`] shares with its [`SideChannel`].
#[derive(Default)]
struct Shared {
    /// The insertion that begins at the next flush.
    insertion: Option<Insertion>,
    /// The first line that was read since the last write. It is cleared when hyper parses a request.
    unparsed_line: Vec<u8>,
}

/// The first line of an HTTP/1 request, without its version.
pub(super) struct RequestLine {
    pub(super) method: String,
    pub(super) target: String,
}

/// Resolves when the bytes are on the wire.
pub(super) type Written = oneshot::Receiver<()>;

/// Bytes of ours that go out between hyper's writes.
struct Insertion {
    bytes: Bytes,
    /// How many of hyper's next bytes this insertion replaces.
    replaced_bytes: usize,
    /// Dropping this resolves the matching [`Written`].
    _written: oneshot::Sender<()>,
}

impl Wire {
    pub(super) fn new(stream: impl Stream, side_channel: SideChannel, slot: Option<OwnedSemaphorePermit>) -> Self {
        Self {
            stream: Box::new(stream),
            side_channel,
            writing: None,
            bytes_to_skip: 0,
            expects_request: true,
            _slot: slot,
        }
    }

    /// If `slices` is hyper's own empty 400 for a request that it could not parse, this replaces it with one that gives
    /// a reason.
    fn explain_refusal(&mut self, slices: &[IoSlice<'_>]) {
        let Some(hypers_head) = slices.first() else { return };
        if !hypers_head.starts_with(b"HTTP/1.1 400 ") || self.writing.is_some() {
            return;
        }
        if self.side_channel.unparsed_request().is_none() {
            return;
        }
        let head = "HTTP/1.1 400 Bad Request\r\nContent-Type: text/plain\r\nConnection: close";
        let answer = format!("{head}\r\n\r\nwebwitness did not send this request: {UNREADABLE}.\n");
        let (written, _) = oneshot::channel();
        self.writing = Some(Insertion {
            bytes: answer.into(),
            replaced_bytes: hypers_head.len(),
            _written: written,
        });
    }

    /// Finishes writing the current insertion, if there is one.
    fn poll_insertion(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        while let Some(insertion) = &mut self.writing {
            match ready!(Pin::new(&mut self.stream).poll_write(cx, &insertion.bytes))? {
                0 => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
                count => insertion.bytes.advance(count),
            }
            if insertion.bytes.is_empty() {
                self.bytes_to_skip = insertion.replaced_bytes;
                self.writing = None;
            }
        }
        Poll::Ready(Ok(()))
    }
}

impl SideChannel {
    /// Writes a 1xx response.
    pub(super) fn interim(&self, status: StatusCode, headers: &HeaderMap) -> Written {
        let status_line = format!("HTTP/1.1 {status}\r\n");
        let head = [status_line.as_bytes(), &header_lines(headers), b"\r\n"].concat();
        self.insert(head, 0)
    }

    /// Writes a chunked body's last chunk and its trailers. The body must then end, and hyper adds the closing blank
    /// line.
    pub(super) fn trailers(&self, trailers: &HeaderMap) -> Written {
        self.insert([LAST_CHUNK, &header_lines(trailers)].concat(), LAST_CHUNK.len())
    }

    pub(super) fn note_request_parsed(&self) {
        self.0.locked().unparsed_line.clear();
    }

    /// Returns the first line of a request that has been read, and that hyper has not passed on.
    pub(super) fn unparsed_request(&self) -> Option<RequestLine> {
        let line = String::from_utf8_lossy(&self.0.locked().unparsed_line).into_owned();
        let (before_version, _) = line.rsplit_once(" HTTP/1.")?;
        let (method, target) = before_version.split_once(' ')?;
        Some(RequestLine {
            method: method.into(),
            target: target.into(),
        })
    }

    fn insert(&self, bytes: Vec<u8>, replaced_bytes: usize) -> Written {
        let (sender, written) = oneshot::channel();
        self.0.locked().insertion = Some(Insertion {
            bytes: bytes.into(),
            replaced_bytes,
            _written: sender,
        });
        written
    }
}

impl AsyncRead for Wire {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let start = buffer.filled().len();
        ready!(Pin::new(&mut self.stream).poll_read(cx, buffer))?;
        if self.expects_request {
            self.expects_request = false;
            let line = possible_request_line(&buffer.filled()[start..]);
            line.clone_into(&mut self.side_channel.0.locked().unparsed_line);
        }
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Wire {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        // Only the first write after a read can begin a response.
        if !self.expects_request {
            self.expects_request = true;
            self.explain_refusal(slices);
        }
        ready!(self.poll_insertion(cx))?;
        if self.bytes_to_skip > 0 {
            let skipped = self.bytes_to_skip.min(slices.iter().map(|slice| slice.len()).sum());
            self.bytes_to_skip -= skipped;
            return Poll::Ready(Ok(skipped));
        }
        Pin::new(&mut self.stream).poll_write_vectored(cx, slices)
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        if self.writing.is_none() {
            let waiting = self.side_channel.0.locked().insertion.take();
            self.writing = waiting;
        }
        ready!(self.poll_insertion(cx))?;
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}

fn header_lines(headers: &HeaderMap) -> Vec<u8> {
    let mut lines = Vec::new();
    for (name, value) in headers {
        lines.extend_from_slice(name.as_str().as_bytes());
        lines.extend_from_slice(b": ");
        lines.extend_from_slice(value.as_bytes());
        lines.extend_from_slice(b"\r\n");
    }
    lines
}

/// Returns the first line of `read` if it is complete and starts with a capital letter, as an HTTP method does.
/// Otherwise the result is empty.
fn possible_request_line(read: &[u8]) -> &[u8] {
    if !read.first().is_some_and(u8::is_ascii_uppercase) {
        return &[];
    }
    match memchr::memchr(b'\n', read) {
        Some(end) => &read[..end],
        None => &[],
    }
}
