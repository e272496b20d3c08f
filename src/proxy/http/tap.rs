//! Passes a body through unchanged and at its reader's pace, and keeps a copy for the log.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::{Body, Frame, SizeHint};
use tokio::time::timeout;

use super::boxed::BoxError;
use super::failure::root_cause;
use super::headers;
use super::tasks::Tasks;
use super::wire::{SideChannel, Written};
use crate::model::run::ExchangeError;
use crate::record::network::{LogEntry, Side};

/// How long [`Tap::discard`] keeps reading.
const DISCARD_TIMEOUT: Duration = Duration::from_secs(60);

type Polled = Poll<Option<Result<Frame<Bytes>, BoxError>>>;

/// A body that adds each frame to its exchange's log entry as the frame is read.
pub(super) struct Tap<B> {
    body: B,
    entry: LogEntry,
    side: Side,
    /// The frames that were read for the guard, and have not yet been passed on.
    ahead: VecDeque<Frame<Bytes>>,
    /// Whether the last frame has been read from `body`.
    has_ended: bool,
    /// An error from `body`, which the next poll returns.
    error: Option<BoxError>,
    /// If this is set, trailers are written through it instead of by hyper.
    trailers_to: Option<SideChannel>,
    /// Resolves when the side channel has written the trailers. The body must not end before then.
    trailers_written: Option<Written>,
}

/// The start of a body, which [`Tap::read_ahead`] has read.
pub(super) struct BodyStart {
    pub(super) bytes: Bytes,
    /// Whether `bytes` is all of the body.
    pub(super) is_whole: bool,
}

impl<B: Body<Data = Bytes, Error: Into<BoxError>> + Unpin> Tap<B> {
    pub(super) fn new(body: B, entry: LogEntry, side: Side) -> Self {
        let has_ended = body.is_end_stream();
        let length = if has_ended { Some(0) } else { body.size_hint().exact() };
        entry.edit(|draft| draft.begin_body(side, length));
        Self {
            body,
            entry,
            side,
            ahead: VecDeque::new(),
            has_ended,
            error: None,
            trailers_to: None,
            trailers_written: None,
        }
    }

    /// Sends the trailers through a side channel, for a chunked HTTP/1.1 response. hyper would drop them unless the
    /// client had sent `TE: trailers`.
    pub(super) fn with_trailers_to(self, trailers_to: Option<SideChannel>) -> Self {
        Self { trailers_to, ..self }
    }

    /// Reads until the body ends or is longer than `limit`. Whoever reads the body later still gets all of it.
    pub(super) async fn read_ahead(&mut self, limit: usize) -> Result<BodyStart, BoxError> {
        let (data, mut trailers): (Vec<_>, Vec<_>) = self.ahead.drain(..).partition(Frame::is_data);
        let mut start: Vec<u8> = data.iter().filter_map(Frame::data_ref).flatten().copied().collect();
        while start.len() <= limit
            && let Some(frame) = poll_fn(|cx| self.poll_source(cx)).await
        {
            match frame?.into_data() {
                Ok(data) => start.extend_from_slice(&data),
                Err(frame) => trailers.push(frame),
            }
        }
        let bytes = Bytes::from(start);
        if !bytes.is_empty() {
            self.ahead.push_back(Frame::data(bytes.clone()));
        }
        self.ahead.extend(trailers);
        let is_whole = self.has_ended && bytes.len() <= limit;
        Ok(BodyStart { bytes, is_whole })
    }

    /// Drains, in the background, a request body that will not be forwarded. Chromium does not read the response until
    /// it has sent the whole body.
    pub(super) fn discard(mut self, tasks: &Tasks)
    where
        B: Send + 'static,
    {
        let reading = async move { while let Some(Ok(_)) = self.frame().await {} };
        tasks.spawn(async { timeout(DISCARD_TIMEOUT, reading).await });
    }

    /// Reads the next frame from the inner body, and logs it.
    fn poll_source(&mut self, cx: &mut Context<'_>) -> Polled {
        if self.has_ended {
            return Poll::Ready(None);
        }
        match ready!(Pin::new(&mut self.body).poll_frame(cx)) {
            Some(Ok(frame)) => {
                self.has_ended = frame.is_trailers() || self.body.is_end_stream();
                self.log_frame(&frame);
                Poll::Ready(Some(Ok(frame)))
            }
            Some(Err(error)) => {
                let error: BoxError = error.into();
                if self.side == Side::Response {
                    let broke_off = ExchangeError::BrokeOff(root_cause(&*error));
                    self.entry.edit(|draft| draft.line.error = Some(broke_off));
                }
                Poll::Ready(Some(Err(error)))
            }
            None => {
                self.has_ended = true;
                self.entry
                    .edit(|draft| draft.add_to_body(self.side, &[], self.has_ended));
                Poll::Ready(None)
            }
        }
    }

    fn log_frame(&self, frame: &Frame<Bytes>) {
        self.entry.edit(|draft| {
            if let Some(trailers) = frame.trailers_ref()
                && self.side == Side::Response
            {
                draft.line.response_trailers.extend(headers::for_log(trailers));
            }
            let data: &[u8] = frame.data_ref().map_or(&[], |data| data);
            draft.add_to_body(self.side, data, self.has_ended);
        });
    }
}

impl<B: Body<Data = Bytes, Error: Into<BoxError>> + Unpin> Body for Tap<B> {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Polled {
        if let Some(written) = &mut self.trailers_written {
            let _ = ready!(Pin::new(written).poll(cx));
            self.trailers_written = None;
        }
        if let Some(frame) = self.ahead.pop_front() {
            return Poll::Ready(Some(Ok(frame)));
        }
        if let Some(error) = self.error.take() {
            return Poll::Ready(Some(Err(error)));
        }
        match ready!(self.poll_source(cx)) {
            // The error waits for the next poll, so that hyper first flushes what came before it.
            Some(Err(error)) => self.error = Some(error),
            Some(Ok(frame)) => {
                if let Some(side_channel) = &self.trailers_to
                    && let Some(trailers) = frame.trailers_ref()
                {
                    self.trailers_written = Some(side_channel.trailers(trailers));
                } else {
                    return Poll::Ready(Some(Ok(frame)));
                }
            }
            None => return Poll::Ready(None),
        }
        cx.waker().wake_by_ref();
        Poll::Pending
    }

    fn is_end_stream(&self) -> bool {
        self.has_ended && self.ahead.is_empty() && self.trailers_written.is_none()
    }

    fn size_hint(&self) -> SizeHint {
        let Some(unread_bytes) = self.body.size_hint().exact() else {
            return SizeHint::default();
        };
        let ahead_bytes: usize = self.ahead.iter().filter_map(Frame::data_ref).map(Bytes::len).sum();
        SizeHint::with_exact(unread_bytes.saturating_add(ahead_bytes as u64))
    }
}
