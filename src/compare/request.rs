//! One request of a run, prepared for pairing with those of another run.

use super::align::hash;
use super::changes::{Changes, Purpose, Remark, RequestChange, RequestSide, State};
use super::noise::Value;
use super::traffic::content;
use super::unshown::Unshown;
use crate::model::run::{Decision, Exchange, Kind, Source};

/// A request has hung if it stays open this much longer than its counterpart in the other run took.
const HANG_MS: f64 = 3000.0;

pub(super) struct Request<'a> {
    pub(super) exchange: &'a Exchange,
    pub(super) url: Value,
    /// A hash of the method, the operation and the URL, without noise.
    pub(super) target: u64,
    /// The name of the server action that it calls, if that is known.
    pub(super) server_action: Option<&'a str>,
    /// The ids of records in its URL and its body. An old request has the new run's ids for them, where those are known.
    pub(super) ids: Vec<String>,
    /// A hash of the request's body without noise, and of its server action, if the body has fields.
    pub(super) sent: Option<u64>,
    /// A hash of the response's body without noise, if that has fields.
    pub(super) received: Option<u64>,
}

impl Request<'_> {
    /// The status, with 206 Partial Content and 304 Not Modified treated as 200, since they depend on the cache.
    pub(super) fn status(&self) -> Option<u16> {
        match self.exchange.status {
            Some(206 | 304) => Some(200),
            status => status,
        }
    }

    pub(super) fn outcome(&self) -> (Decision, Option<u16>) {
        (self.exchange.decision, self.status())
    }

    pub(super) fn is_read(&self) -> bool {
        self.exchange.kind == Kind::Read
    }

    fn purpose(&self) -> Purpose {
        if self.exchange.kind == Kind::Write {
            Purpose::Write
        } else if content::is_script(self.exchange) || content::is_style_sheet(self.exchange) {
            Purpose::Code
        } else {
            Purpose::OtherRead
        }
    }

    /// A hash that is equal for repeats of this request, such as polls, that ended with `status`.
    pub(super) fn repeat_hash(&self, status: Option<u16>) -> u64 {
        let address = self.url.without_cache_busters();
        hash((self.target, address, self.sent, self.exchange.decision, status))
    }

    /// Returns a failure that the status does not show, such as a hang. `other` is the request's counterpart in the
    /// other run.
    pub(super) fn failure_remark(&self, other: &Self) -> Option<Remark> {
        let exchange = self.exchange;
        if exchange.has_broken_off() {
            return Some(Remark::BrokeOff);
        }
        if let (None, Some(error)) = (exchange.status, &exchange.net_error) {
            return Some(Remark::NetError(error.clone()));
        }
        let open_ms = exchange.timings.total_ms;
        let has_hung =
            !has_ended(exchange) && has_ended(other.exchange) && open_ms > other.exchange.timings.total_ms + HANG_MS;
        if !has_hung {
            return None;
        }
        let seconds = (open_ms / 1000.0).round_ties_even() as u64;
        match exchange.status {
            None => Some(Remark::Hung { seconds }),
            Some(200..206) => Some(Remark::Unfinished { seconds }),
            Some(_) => None,
        }
    }

    /// Describes the request's outcome. Without a `remark`, it notes whether a rerun simulated the response.
    pub(super) fn side(&self, mut remark: Option<Remark>) -> RequestSide {
        let exchange = self.exchange;
        if remark.is_none() && exchange.source == Source::Simulated && exchange.decision.went_through() {
            remark = Some(Remark::Simulated);
        }
        RequestSide {
            t: exchange.t,
            remark,
            step: exchange.step,
            status: exchange.status,
            decision: exchange.decision,
        }
    }

    /// Builds a change with this request's method and URL, and no changes to bodies or headers.
    pub(super) fn change(&self, state: State, a: Option<RequestSide>, b: Option<RequestSide>) -> RequestChange {
        RequestChange {
            test: None,
            state,
            method: self.exchange.method.clone(),
            url: self.exchange.url.clone(),
            operation: self.exchange.operation.clone(),
            purpose: self.purpose(),
            count: 1,
            a,
            b,
            headers: Changes::default(),
            request_body: Changes::default(),
            response_body: Changes::default(),
            unshown: Unshown::default(),
        }
    }
}

/// Whether the response completed. A WebSocket or an event stream normally ends by being cut off, so its error is
/// ignored.
fn has_ended(exchange: &Exchange) -> bool {
    exchange.status.is_some() && (exchange.error.is_none() || exchange.messages.is_some())
}
