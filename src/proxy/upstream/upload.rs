//! A request's body, which can be sent again from its start while that is still kept.

use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use hyper::body::{Body, Frame, Incoming, SizeHint};

use crate::locked::Locked;
use crate::proxy::http::BoxError;
use crate::proxy::tap::Tap;
use crate::proxy::tasks::Tasks;

const MAX_KEPT_BYTES: usize = 8 << 20;

pub(super) struct Upload(Arc<Mutex<Source>>);

/// One reading of an upload. It breaks off when the next begins.
pub(super) struct Attempt {
    source: Arc<Mutex<Source>>,
    number: u32,
    frames_read: usize,
}

struct Source {
    body: Option<Tap<Incoming>>,
    /// All that has been read, unless some of that was let go.
    kept: Option<Vec<Frame<Bytes>>>,
    room: usize,
    attempts: u32,
    /// Whether its client is sending it, and not waiting for `100 Continue`.
    is_coming: bool,
    tasks: Tasks,
}

impl Upload {
    pub(super) fn new(body: Tap<Incoming>, is_coming: bool, tasks: Tasks) -> Self {
        let source = Source { body: Some(body), kept: Some(Vec::new()), room: 0, attempts: 0, is_coming, tasks };
        Self(Arc::new(Mutex::new(source)))
    }

    pub(super) fn is_whole(&self) -> bool {
        self.0.locked().kept.is_some()
    }

    /// Only an attempt that `may_be_refused` keeps what it reads.
    pub(super) fn attempt(&self, may_be_refused: bool) -> Attempt {
        let mut source = self.0.locked();
        source.attempts += 1;
        if may_be_refused && source.kept.as_ref().is_some_and(Vec::is_empty) {
            source.room = MAX_KEPT_BYTES;
        }
        Attempt { source: self.0.clone(), number: source.attempts, frames_read: 0 }
    }
}

impl Source {
    fn after(&self, frames_read: usize) -> &[Frame<Bytes>] {
        self.kept.as_ref().and_then(|kept| kept.get(frames_read..)).unwrap_or_default()
    }

    fn keep(&mut self, frame: &Frame<Bytes>) {
        match (self.room.checked_sub(frame.data_ref().map_or(0, Bytes::len)), &mut self.kept) {
            (Some(room), Some(kept)) => {
                self.room = room;
                kept.push(copy(frame));
            }
            _ => self.kept = None,
        }
    }
}

impl Drop for Source {
    fn drop(&mut self) {
        if let Some(body) = self.body.take().filter(|body| self.is_coming && !body.is_end_stream()) {
            body.discard(&self.tasks);
        }
    }
}

impl Body for Attempt {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        let Self { source, number, frames_read } = self.get_mut();
        let mut source = source.locked();
        if source.attempts != *number {
            return Poll::Ready(Some(Err("it is being sent again".into())));
        }
        source.is_coming = true;
        let frame = match (source.after(*frames_read).first().map(copy), &mut source.body) {
            (None, Some(body)) => ready!(Pin::new(body).poll_frame(cx)?).inspect(|frame| source.keep(frame)),
            (kept, _) => kept,
        };
        *frames_read += 1;
        Poll::Ready(frame.map(Ok))
    }

    fn is_end_stream(&self) -> bool {
        let source = self.source.locked();
        source.after(self.frames_read).is_empty() && source.body.as_ref().is_none_or(Body::is_end_stream)
    }

    fn size_hint(&self) -> SizeHint {
        let source = self.source.locked();
        let kept: usize = source.after(self.frames_read).iter().filter_map(Frame::data_ref).map(Bytes::len).sum();
        let rest = source.body.as_ref().and_then(|body| body.size_hint().exact());
        rest.map(|rest| SizeHint::with_exact(rest.saturating_add(kept as u64))).unwrap_or_default()
    }
}

fn copy(frame: &Frame<Bytes>) -> Frame<Bytes> {
    match frame.trailers_ref() {
        Some(trailers) => Frame::trailers(trailers.clone()),
        None => Frame::data(frame.data_ref().cloned().unwrap_or_default()),
    }
}
