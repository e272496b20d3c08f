//! A request's body, with a copy of what has been read, so that it can be sent again if an HTTP/2 origin refuses it.

use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use hyper::Version;
use hyper::body::{Body, Frame, Incoming, SizeHint};

use crate::proxy::http::boxed::BoxError;
use crate::proxy::http::tap::Tap;
use crate::proxy::http::tasks::Tasks;
use crate::system::locked::Locked;

/// The most bytes that are buffered for a retry. A larger upload cannot be retried.
const MAX_KEPT_BYTES: usize = 8 << 20;

pub(super) struct Upload(Arc<Mutex<Source>>);

/// The body of one attempt at the request, read from the start. It fails as soon as a later attempt begins.
pub(super) struct Attempt {
    source: Arc<Mutex<Source>>,
    /// This attempt is the latest as long as its number equals [`Source::attempts`].
    number: u32,
    frames_read: usize,
}

/// The state that an upload shares with its attempts.
struct Source {
    /// The unread part of the client's body. It is `None` only while this is being dropped.
    body: Option<Tap<Incoming>>,
    /// Every frame that has been read, or `None` once one did not fit.
    kept: Option<Vec<Frame<Bytes>>>,
    /// How many more bytes may be kept.
    room_bytes: usize,
    /// How many attempts have begun.
    attempts: u32,
    /// Whether the client is sending the body, as opposed to waiting for `100 Continue`.
    is_client_sending: bool,
    tasks: Tasks,
}

impl Upload {
    pub(super) fn new(body: Tap<Incoming>, is_client_sending: bool, tasks: Tasks) -> Self {
        let source = Source {
            body: Some(body),
            kept: Some(Vec::new()),
            room_bytes: 0,
            attempts: 0,
            is_client_sending,
            tasks,
        };
        Self(Arc::new(Mutex::new(source)))
    }

    /// Whether all that has been read is kept, so that another attempt can begin.
    pub(super) fn can_restart(&self) -> bool {
        self.0.locked().kept.is_some()
    }

    /// Begins to read the body from its start. A copy is kept only in HTTP/2, where an origin can refuse a request.
    pub(super) fn start_attempt(&self, version: Version) -> Attempt {
        let mut source = self.0.locked();
        source.attempts += 1;
        if version == Version::HTTP_2 && source.kept.as_ref().is_some_and(Vec::is_empty) {
            source.room_bytes = MAX_KEPT_BYTES;
        }
        Attempt {
            source: self.0.clone(),
            number: source.attempts,
            frames_read: 0,
        }
    }
}

impl Source {
    /// Returns the kept frames that an attempt has yet to read.
    fn kept_after(&self, frames_read: usize) -> &[Frame<Bytes>] {
        self.kept
            .as_ref()
            .and_then(|kept| kept.get(frames_read..))
            .unwrap_or_default()
    }

    /// Keeps a copy of `frame`. If there is no room for it, all copies are dropped, and the upload cannot be retried.
    fn keep(&mut self, frame: &Frame<Bytes>) {
        let length = frame.data_ref().map_or(0, Bytes::len);
        if let Some(kept) = &mut self.kept
            && length <= self.room_bytes
        {
            self.room_bytes -= length;
            kept.push(copy(frame));
        } else {
            self.kept = None;
        }
    }
}

/// Drains the rest of the body, because a client may not read the response until it has finished sending.
impl Drop for Source {
    fn drop(&mut self) {
        if let Some(body) = self.body.take()
            && self.is_client_sending
            && !body.is_end_stream()
        {
            body.discard(&self.tasks);
        }
    }
}

impl Body for Attempt {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        let Self {
            source,
            number,
            frames_read,
        } = self.get_mut();
        let mut source = source.locked();
        if source.attempts != *number {
            return Poll::Ready(Some(Err("it is being sent again".into())));
        }
        source.is_client_sending = true;
        let mut frame = source.kept_after(*frames_read).first().map(copy);
        if frame.is_none()
            && let Some(body) = &mut source.body
        {
            frame = ready!(Pin::new(body).poll_frame(cx)?);
            if let Some(frame) = &frame {
                source.keep(frame);
            }
        }
        *frames_read += 1;
        Poll::Ready(frame.map(Ok))
    }

    fn is_end_stream(&self) -> bool {
        let source = self.source.locked();
        source.kept_after(self.frames_read).is_empty() && source.body.as_ref().is_none_or(Body::is_end_stream)
    }

    fn size_hint(&self) -> SizeHint {
        let source = self.source.locked();
        let Some(unread_bytes) = source.body.as_ref().and_then(|body| body.size_hint().exact()) else {
            return SizeHint::default();
        };
        let kept = source.kept_after(self.frames_read);
        let kept_bytes: usize = kept.iter().filter_map(Frame::data_ref).map(Bytes::len).sum();
        SizeHint::with_exact(unread_bytes.saturating_add(kept_bytes as u64))
    }
}

fn copy(frame: &Frame<Bytes>) -> Frame<Bytes> {
    match frame.trailers_ref() {
        Some(trailers) => Frame::trailers(trailers.clone()),
        None => Frame::data(frame.data_ref().cloned().unwrap_or_default()),
    }
}
