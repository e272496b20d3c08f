//! Keeps an answer or a push behind the request that it followed in the record, however much faster
//! or slower the client is now. Every wait is bounded, since that request may not come again.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::ids::Ids;
use crate::run::{Exchange, Kind, Run, header};

/// What comes later than this after a request is not taken for its effect.
const MAX_LAG_MS: f64 = 1000.0;
/// An answer that took less was not waiting for anything.
const SLOW_MS: f64 = 100.0;
/// How much longer than in the record a write is waited for, and a read, which is less often the cause.
const WRITE_GRACE: Duration = Duration::from_secs(10);
const READ_GRACE: Duration = Duration::from_secs(1);

/// The requests that scripts and forms sent, by the microsecond in which they came.
#[derive(Default)]
pub(super) struct Timeline(BTreeMap<u64, Request>);

struct Request {
    began: f64,
    answered: f64,
    is_write: bool,
    has_come: CancellationToken,
    has_had_turn: CancellationToken,
}

#[derive(Clone)]
pub(super) struct Cause {
    has_happened: CancellationToken,
    lag: Duration,
    grace: Duration,
}

impl Timeline {
    pub(super) fn add(&mut self, exchange: &Exchange) {
        let is_write = exchange.kind == Kind::Write;
        let is_scripts = header(&exchange.request_headers, "sec-fetch-dest").is_none_or(|purpose| purpose == "empty");
        // The browser caches preflights, so it may not send the same ones.
        let counts = (is_write || is_scripts) && exchange.method != "OPTIONS";
        let Some(began) = exchange.timings.start_ms.filter(|_| counts) else { return };
        let answered = exchange.status.map_or(f64::INFINITY, |_| began + exchange.timings.wait_ms);
        let (has_come, has_had_turn) = (CancellationToken::new(), CancellationToken::new());
        self.0.insert(microsecond(began), Request { began, answered, is_write, has_come, has_had_turn });
    }

    /// A long poll waits for the write that ended it, and a slow answer for the one that overtook it.
    pub(super) async fn await_turn(&self, exchange: &Exchange) {
        let Some(own) = exchange.timings.start_ms.and_then(|began| self.0.get(&microsecond(began))) else { return };
        own.has_come.cancel();
        let _turn = own.has_had_turn.drop_guard_ref();
        let Request { began, answered, .. } = *own;
        let overtaker = || {
            let earlier = self.within(began..answered).filter(|other| other.answered < answered);
            let last = earlier.max_by(|a, b| a.answered.total_cmp(&b.answered))?;
            let lag = duration((answered - last.answered).min(SLOW_MS));
            Some(Cause { has_happened: last.has_had_turn.clone(), lag, grace: READ_GRACE })
        };
        let is_slow = answered.is_finite() && answered - began >= SLOW_MS;
        let write = || self.latest(began + SLOW_MS..answered, true);
        if let Some(cause) = is_slow.then(|| write().or_else(overtaker)).flatten() {
            cause.wait(duration(answered - began)).await;
        }
    }

    /// The request that came in the `pause` before a push, which is counted from the stream's opening.
    pub(super) fn cause_of_push(&self, opening: &Exchange, pause: Range<f64>) -> Option<Cause> {
        let opened = opening.timings.start_ms? + opening.timings.wait_ms;
        let pause = opened + pause.start..opened + pause.end;
        self.latest(pause.clone(), true).or_else(|| self.latest(pause, false))
    }

    fn latest(&self, span: Range<f64>, is_write: bool) -> Option<Cause> {
        let recent = span.start.max(span.end - MAX_LAG_MS)..span.end;
        let request = self.within(recent).rfind(|request| request.is_write == is_write)?;
        let grace = if is_write { WRITE_GRACE } else { READ_GRACE };
        Some(Cause { has_happened: request.has_come.clone(), lag: duration(span.end - request.began), grace })
    }

    fn within(&self, span: Range<f64>) -> impl DoubleEndedIterator<Item = &Request> {
        let (start, end) = (microsecond(span.start).saturating_add(1), microsecond(span.end));
        self.0.range(start..end.max(start)).map(|(_, request)| request)
    }
}

impl Cause {
    pub(super) fn is_write(&self) -> bool {
        self.grace == WRITE_GRACE
    }

    pub(super) async fn happened(&self) {
        self.has_happened.cancelled().await;
    }

    /// `pause` is how long the whole wait was in the record.
    pub(super) async fn wait(&self, pause: Duration) {
        if timeout(pause.saturating_add(self.grace), self.happened()).await.is_ok() {
            sleep(self.lag).await;
        }
    }
}

pub(super) fn duration(ms: f64) -> Duration {
    Duration::from_micros(microsecond(ms))
}

pub(super) fn microsecond(ms: f64) -> u64 {
    (ms * 1000.0) as u64
}

/// The recorded run, and how far this one has followed it.
pub(super) struct Recorded {
    pub(super) run: Run,
    pub(super) ids: Ids,
    pub(super) timeline: Timeline,
}
