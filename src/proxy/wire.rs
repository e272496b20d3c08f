//! A client's connection, with a way to write what hyper's HTTP/1.1 server will not: interim
//! responses, and trailers for a client that did not ask for them.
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

pub(super) trait Stream: AsyncRead + AsyncWrite + Send + Unpin + 'static {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin + 'static> Stream for T {}

pub(super) struct Wire {
    stream: Box<dyn Stream>,
    side_channel: SideChannel,
    writing: Option<Insertion>,
    /// How many of hyper's next bytes an insertion has already written.
    to_skip: usize,
    /// Counts the connection against the limit until its socket closes, through any upgrade.
    _slot: Option<OwnedSemaphorePermit>,
}

/// Writes to a [`Wire`]. Use it only from the connection's own task, which then flushes.
#[derive(Clone, Default)]
pub(super) struct SideChannel(Arc<Mutex<Option<Insertion>>>);

/// Resolves when the bytes are on the wire.
pub(super) type Written = oneshot::Receiver<()>;

struct Insertion {
    bytes: Bytes,
    replaces: usize,
    _written: oneshot::Sender<()>,
}

impl Wire {
    pub(super) fn new(stream: impl Stream, side_channel: SideChannel, slot: Option<OwnedSemaphorePermit>) -> Self {
        Self { stream: Box::new(stream), side_channel, writing: None, to_skip: 0, _slot: slot }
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

    fn insert(&self, bytes: Vec<u8>, replaces: usize) -> Written {
        let (sender, written) = oneshot::channel();
        *self.0.locked() = Some(Insertion { bytes: bytes.into(), replaces, _written: sender });
        written
    }
}

impl AsyncRead for Wire {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(cx, buffer)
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
            let waiting = self.side_channel.0.locked().take();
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
