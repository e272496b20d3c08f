//! Preserves cause and effect in a replay. If a response or a server-sent message followed some request in the record,
//! it is delayed until the client has sent that request again, however fast or slow the client is in this run. Every
//! wait has a timeout, since the request may never be sent.
//!
//! All times are in milliseconds, on the recorded run's clock.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::model::run::{Exchange, Kind, header};

/// Anything that arrives later than this after a request is not considered to be caused by it.
const MAX_LAG_MS: f64 = 1000.0;
/// A response that took less than this is assumed not to have been waiting for another request.
const SLOW_MS: f64 = 100.0;
/// How long to wait for a write request beyond its recorded time.
const WRITE_GRACE: Duration = Duration::from_secs(10);
/// The same for a read. It is shorter because a read is less often the true cause.
const READ_GRACE: Duration = Duration::from_secs(1);

/// The recorded requests that scripts and forms sent, keyed by start time in microseconds.
#[derive(Default)]
pub(super) struct Timeline(BTreeMap<u64, Request>);

struct Request {
    began: f64,
    /// When the head of the response came. It is infinite if none did.
    answered: f64,
    is_write: bool,
    /// Fires (is cancelled) when the client sends this request in this run.
    received: CancellationToken,
    /// Fires when the response to this request has finished waiting.
    released: CancellationToken,
}

/// A recorded event that a response or a pushed message has to wait for.
#[derive(Clone)]
pub(super) struct Cause {
    /// Fires when the event happens in this run.
    has_happened: CancellationToken,
    /// How long after the event its effect follows.
    lag: Duration,
    /// Whether the event is the arrival of a write.
    is_write: bool,
}

impl Timeline {
    /// Adds a recorded request, if it is one that can be a cause.
    pub(super) fn add(&mut self, exchange: &Exchange) {
        let is_write = exchange.kind == Kind::Write;
        let is_from_script =
            header(&exchange.request_headers, "sec-fetch-dest").is_none_or(|destination| destination == "empty");
        // The browser caches preflights, so it may not send the same ones.
        if !(is_write || is_from_script) || exchange.method == "OPTIONS" {
            return;
        }
        let Some(began) = exchange.timings.start_ms else { return };
        let answered = match exchange.status {
            Some(_) => began + exchange.timings.wait_ms,
            None => f64::INFINITY,
        };
        let request = Request {
            began,
            answered,
            is_write,
            received: CancellationToken::new(),
            released: CancellationToken::new(),
        };
        self.0.insert(microseconds(began), request);
    }

    /// Marks the request of `exchange` as received, and waits until its response is due. A long poll waits for the
    /// write that ended it in the record. Any other slow response waits for the response that overtook it.
    pub(super) async fn await_turn(&self, exchange: &Exchange) {
        let Some(began) = exchange.timings.start_ms else { return };
        let Some(request) = self.0.get(&microseconds(began)) else {
            return;
        };
        request.received.cancel();
        let _turn = request.released.drop_guard_ref();
        let waited = request.answered - request.began;
        let is_slow = request.answered.is_finite() && waited >= SLOW_MS;
        if !is_slow {
            return;
        }
        let while_slow = request.began + SLOW_MS..request.answered;
        if let Some(cause) = self.latest_write(while_slow).or_else(|| self.overtaker_of(request)) {
            cause.wait(duration(waited)).await;
        }
    }

    /// Returns the request that was sent during the `pause` before a pushed message, preferring a write. `pause` is
    /// relative to the response of `opening`, the exchange that opened the WebSocket or event stream.
    pub(super) fn cause_of_push(&self, opening: &Exchange, pause: Range<f64>) -> Option<Cause> {
        let opened = opening.timings.start_ms? + opening.timings.wait_ms;
        let pause = opened + pause.start..opened + pause.end;
        self.latest_write(pause.clone())
            .or_else(|| self.latest(pause, |request| !request.is_write))
    }

    /// Returns the last response that overtook `slow`, meaning that its request began later but was answered earlier.
    fn overtaker_of(&self, slow: &Request) -> Option<Cause> {
        let overtakers = self
            .within(slow.began..slow.answered)
            .filter(|other| other.answered < slow.answered);
        let last = overtakers.max_by(|a, b| a.answered.total_cmp(&b.answered))?;
        Some(Cause {
            has_happened: last.released.clone(),
            lag: duration((slow.answered - last.answered).min(SLOW_MS)),
            is_write: false,
        })
    }

    fn latest_write(&self, span: Range<f64>) -> Option<Cause> {
        self.latest(span, |request| request.is_write)
    }

    /// Returns the last request in `span` that `is_wanted` accepts, if it began within [`MAX_LAG_MS`] of the span's
    /// end.
    fn latest(&self, span: Range<f64>, is_wanted: impl Fn(&Request) -> bool) -> Option<Cause> {
        let recent = span.start.max(span.end - MAX_LAG_MS)..span.end;
        let request = self.within(recent).rfind(|request| is_wanted(request))?;
        Some(Cause {
            has_happened: request.received.clone(),
            lag: duration(span.end - request.began),
            is_write: request.is_write,
        })
    }

    /// Returns the requests that began strictly inside `span`, in order.
    fn within(&self, span: Range<f64>) -> impl DoubleEndedIterator<Item = &Request> {
        let start = microseconds(span.start).saturating_add(1);
        let end = microseconds(span.end).max(start);
        self.0.range(start..end).map(|(_, request)| request)
    }
}

impl Cause {
    pub(super) fn is_write(&self) -> bool {
        self.is_write
    }

    /// Resolves when the event has happened again, which may be never.
    pub(super) async fn happened(&self) {
        self.has_happened.cancelled().await;
    }

    /// Waits for the event and then for its lag, or gives up. `pause` is how long the whole wait was in the record.
    pub(super) async fn wait(&self, pause: Duration) {
        let grace = if self.is_write { WRITE_GRACE } else { READ_GRACE };
        if timeout(pause.saturating_add(grace), self.happened()).await.is_ok() {
            sleep(self.lag).await;
        }
    }
}

pub(super) fn duration(ms: f64) -> Duration {
    Duration::from_micros(microseconds(ms))
}

pub(super) fn microseconds(ms: f64) -> u64 {
    (ms * 1000.0) as u64
}
