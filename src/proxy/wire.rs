//! A client's connection, with a way to write what hyper's HTTP/1.1 server will not: interim
//! responses, trailers for a client that did not ask for them, and why a request could not be read.
//!
//! Such bytes start only at a flush, when hyper's own buffer is empty, so they land between its writes.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, ready};

use bytes::{Buf, Bytes};
use hyper::{HeaderMap, StatusCode};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::sync::{OwnedSemaphorePermit, oneshot};

use crate::locked::Locked;

/// What ends a chunked body's data, ahead of any trailers.
const LAST_CHUNK: &[u8] = b"0\r\n";

pub(super) const UNREADABLE: &str =
    "it is not valid HTTP; percent-encode any quote, space or angle bracket in its address";

pub(super) trait Stream: AsyncRead + AsyncWrite + Send + Unpin + 'static {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin + 'static> Stream for T {}

pub(super) struct Wire {
    stream: Box<dyn Stream>,
    side_channel: SideChannel,
    writing: Option<Insertion>,
    /// How many of hyper's next bytes an insertion has already written.
    to_skip: usize,
    /// Whether what comes next may begin a request.
    is_clients_turn: bool,
    /// Counts the connection against the limit until its socket closes, through any upgrade.
    _slot: Option<OwnedSemaphorePermit>,
}

/// Writes to a [`Wire`]. Use it only from the connection's own task, which then flushes.
#[derive(Clone, Default)]
pub(super) struct SideChannel(Arc<Mutex<Shared>>);

#[derive(Default)]
struct Shared {
    insertion: Option<Insertion>,
    /// The first line that has come since the last write, until hyper has made a request of it.
    unread_line: Vec<u8>,
}

/// Resolves when the bytes are on the wire.
pub(super) type Written = oneshot::Receiver<()>;

struct Insertion {
    bytes: Bytes,
    replaces: usize,
    _written: oneshot::Sender<()>,
}

impl Wire {
    pub(super) fn new(stream: impl Stream, side_channel: SideChannel, slot: Option<OwnedSemaphorePermit>) -> Self {
        Self { stream: Box::new(stream), side_channel, writing: None, to_skip: 0, is_clients_turn: true, _slot: slot }
    }

    /// Puts a reason in place of hyper's own empty 400.
    fn explain_refusal(&mut self, slices: &[IoSlice<'_>]) {
        let is_first_write = !std::mem::replace(&mut self.is_clients_turn, true);
        let Some(own) = slices.first().filter(|head| is_first_write && head.starts_with(b"HTTP/1.1 400 ")) else {
            return;
        };
        if self.writing.is_none() && self.side_channel.unread_request().is_some() {
            let head = "HTTP/1.1 400 Bad Request\r\nContent-Type: text/plain\r\nConnection: close";
            let bytes = format!("{head}\r\n\r\nwebwitness did not send this request: {UNREADABLE}.\n").into();
            self.writing = Some(Insertion { bytes, replaces: own.len(), _written: oneshot::channel().0 });
        }
    }

    fn poll_insertion(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        while let Some(insertion) = &mut self.writing {
            match ready!(Pin::new(&mut self.stream).poll_write(cx, &insertion.bytes))? {
                0 => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
                count => insertion.bytes.advance(count),
            }
            if insertion.bytes.is_empty() {
                self.to_skip = insertion.replaces;
                self.writing = None;
            }
        }
        Poll::Ready(Ok(()))
    }
}

impl SideChannel {
    pub(super) fn interim(&self, status: StatusCode, headers: &HeaderMap) -> Written {
        self.insert([format!("HTTP/1.1 {status}\r\n").as_bytes(), &encoded(headers), b"\r\n"].concat(), 0)
    }

    /// Ends a chunked body's data. The body must then end, and hyper adds the closing blank line.
    pub(super) fn trailers(&self, trailers: &HeaderMap) -> Written {
        self.insert([LAST_CHUNK, &encoded(trailers)].concat(), LAST_CHUNK.len())
    }

    pub(super) fn note_read(&self) {
        self.0.locked().unread_line.clear();
    }

    /// The method and the target of a request that hyper has not passed on.
    pub(super) fn unread_request(&self) -> Option<(String, String)> {
        let line = String::from_utf8_lossy(&self.0.locked().unread_line).into_owned();
        let (method, target) = line.rsplit_once(" HTTP/1.")?.0.split_once(' ')?;
        Some((method.into(), target.into()))
    }

    fn insert(&self, bytes: Vec<u8>, replaces: usize) -> Written {
        let (sender, written) = oneshot::channel();
        self.0.locked().insertion = Some(Insertion { bytes: bytes.into(), replaces, _written: sender });
        written
    }
}

impl AsyncRead for Wire {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let start = buffer.filled().len();
        ready!(Pin::new(&mut self.stream).poll_read(cx, buffer))?;
        if std::mem::take(&mut self.is_clients_turn) {
            let read = &buffer.filled()[start..];
            let line = read.first().filter(|byte| byte.is_ascii_uppercase()).and_then(|_| memchr::memchr(b'\n', read));
            read[..line.unwrap_or(0)].clone_into(&mut self.side_channel.0.locked().unread_line);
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
        self.explain_refusal(slices);
        ready!(self.poll_insertion(cx))?;
        if self.to_skip > 0 {
            let skipped = self.to_skip.min(slices.iter().map(|slice| slice.len()).sum());
            self.to_skip -= skipped;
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

fn encoded(headers: &HeaderMap) -> Vec<u8> {
    headers
        .iter()
        .flat_map(|(name, value)| [name.as_str().as_bytes(), b": ", value.as_bytes(), b"\r\n"].concat())
        .collect()
}
