//! A body on its way through, unchanged and at its reader's pace, with a copy kept for the log.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::{Body, Frame, SizeHint};
use tokio::time::timeout;

use super::failure::root_cause;
use super::headers;
use super::http::BoxError;
use super::tasks::Tasks;
use super::wire::{SideChannel, Written};
use crate::record::network::{LogEntry, Side};
use crate::run::BROKE_OFF;

const MAX_DISCARDING: Duration = Duration::from_secs(60);

type Polled = Poll<Option<Result<Frame<Bytes>, BoxError>>>;

pub(super) struct Tap<B> {
    body: B,
    entry: LogEntry,
    side: Side,
    /// Read for the gate, and not yet passed on.
    ahead: VecDeque<Frame<Bytes>>,
    has_ended: bool,
    error: Option<BoxError>,
    trailers_to: Option<SideChannel>,
    trailers_written: Option<Written>,
}

impl<B: Body<Data = Bytes, Error: Into<BoxError>> + Unpin> Tap<B> {
    pub(super) fn new(body: B, entry: LogEntry, side: Side) -> Self {
        let has_ended = body.is_end_stream();
        entry.edit(|draft| draft.begin_body(side, if has_ended { Some(0) } else { body.size_hint().exact() }));
        let ahead = VecDeque::new();
        Self { body, entry, side, ahead, has_ended, error: None, trailers_to: None, trailers_written: None }
    }

    /// For a response that goes out in HTTP/1.1 chunks.
    pub(super) fn with_trailers_to(self, trailers_to: Option<SideChannel>) -> Self {
        Self { trailers_to, ..self }
    }

    /// Reads until the body ends or passes `limit`. Returns what came, and whether that is all.
    pub(super) async fn read_ahead(&mut self, limit: usize) -> Result<(Bytes, bool), BoxError> {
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
        let start = Bytes::from(start);
        self.ahead.extend((!start.is_empty()).then(|| Frame::data(start.clone())).into_iter().chain(trailers));
        let is_whole = self.has_ended && start.len() <= limit;
        Ok((start, is_whole))
    }

    /// Reads an upload that goes nowhere. Chromium sends it all before it looks at the answer.
    pub(super) fn discard(mut self, tasks: &Tasks)
    where
        B: Send + 'static,
    {
        let reading = async move { while let Some(Ok(_)) = self.frame().await {} };
        tasks.spawn(async { timeout(MAX_DISCARDING, reading).await });
    }

    fn poll_source(&mut self, cx: &mut Context<'_>) -> Polled {
        if self.has_ended {
            return Poll::Ready(None);
        }
        let frame = ready!(Pin::new(&mut self.body).poll_frame(cx)).map(|frame| frame.map_err(Into::into));
        self.has_ended = match &frame {
            Some(Ok(frame)) => frame.is_trailers() || self.body.is_end_stream(),
            Some(Err(_)) => false,
            None => true,
        };
        self.entry.edit(|draft| match &frame {
            Some(Err(error)) if self.side == Side::Response => {
                draft.line.error = Some(format!("{BROKE_OFF}: {}", root_cause(&**error)));
            }
            Some(Err(_)) => {}
            _ => {
                let trailers = frame.iter().flatten().filter_map(Frame::trailers_ref);
                draft
                    .line
                    .response_trailers
                    .extend(trailers.filter(|_| self.side == Side::Response).flat_map(headers::listed));
                let data = frame.iter().flatten().find_map(Frame::data_ref);
                draft.add_to_body(self.side, data.map_or(&[], |data| data), self.has_ended);
            }
        });
        Poll::Ready(frame)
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
        if let Some(next) = self.ahead.pop_front().map(Ok).or_else(|| self.error.take().map(Err)) {
            return Poll::Ready(Some(next));
        }
        match ready!(self.poll_source(cx)) {
            // Held back for a turn, in which hyper flushes what came before it.
            Some(Err(error)) => self.error = Some(error),
            Some(Ok(frame)) => match self.trailers_to.as_ref().zip(frame.trailers_ref()) {
                Some((side_channel, trailers)) => self.trailers_written = Some(side_channel.trailers(trailers)),
                None => return Poll::Ready(Some(Ok(frame))),
            },
            None => return Poll::Ready(None),
        }
        cx.waker().wake_by_ref();
        Poll::Pending
    }

    fn is_end_stream(&self) -> bool {
        self.has_ended && self.ahead.is_empty() && self.trailers_written.is_none()
    }

    fn size_hint(&self) -> SizeHint {
        let ahead: u64 = self.ahead.iter().filter_map(Frame::data_ref).map(|data| data.len() as u64).sum();
        self.body.size_hint().exact().map(|rest| SizeHint::with_exact(rest.saturating_add(ahead))).unwrap_or_default()
    }
}
