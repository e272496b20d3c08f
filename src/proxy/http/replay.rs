//! Implements `--replay`, which answers requests from an earlier run's record, with no DNS look-up and no connection.

mod fingerprint;
mod head;
mod ids;
mod index;
mod range;
mod recorded;
mod redacted;
mod request;
mod response;
mod script;
mod simulation;
mod timeline;

use std::sync::{Arc, Mutex};

use anyhow::Result;
use url::Url;

use crate::model::policy::{MESSAGE, Rule};
use crate::model::run::{Exchange, ExchangeError, Sender, Source, header};
use crate::record::network::is_event_stream;
use crate::store::redact::Redactor;
use crate::store::run::Run;
use crate::system::locked::Locked;
use ids::Ids;
use index::{Found, Index};
use recorded::Recorded;
use redacted::{RedactedRequest, fingerprint_of_recorded};
pub(crate) use request::ReplayRequest;
pub(crate) use response::Reply;
pub(super) use script::{Push, Script};
pub(crate) use simulation::Simulation;
pub(super) use simulation::Treatment;
use timeline::{Timeline, microseconds};

/// A cancelled request that lasted at least this long is treated as a long poll. A shorter one may only have been
/// interrupted by chance.
const LONG_WAIT_MS: u64 = 1000;

/// An earlier run, indexed so that it can answer this run's requests.
pub(crate) struct Replay {
    recorded: Arc<Recorded>,
    index: Mutex<Index>,
}

impl Replay {
    /// Indexes `run`. Requests that match a `live` rule go to the network, so no replayed response is made to wait for
    /// them.
    ///
    /// The recorded requests are redacted again, because the release that recorded them may have redacted less.
    pub(crate) fn of(run: Run, live: &[Rule], redactor: &Redactor) -> Result<Self> {
        let mut index = Index::default();
        let mut timeline = Timeline::default();
        for exchange in replayable_exchanges(&run)? {
            let Ok(url) = Url::parse(&redactor.text(&exchange.url)) else {
                continue;
            };
            let fingerprint = fingerprint_of_recorded(&run, &exchange, &url, exchange.operation.as_deref(), redactor)?;
            if is_last_resort(&exchange) && index.has(&fingerprint, &url) {
                continue;
            }
            if !live.iter().any(|rule| rule.matches(&exchange.method, &url)) {
                timeline.add(&exchange);
            }
            index.add(fingerprint, &url, exchange);
        }
        let recorded = Recorded {
            run,
            ids: Ids::default(),
            timeline,
        };
        Ok(Self {
            recorded: Arc::new(recorded),
            index: Mutex::new(index),
        })
    }

    /// Finds the recorded response to `request`, waits until it is due, and returns it. The error says why the record
    /// has no usable response.
    pub(super) async fn answer(&self, request: ReplayRequest, redactor: &Redactor) -> Result<Reply, String> {
        let Some(found) = self.take_match(&request, redactor) else {
            return Err(self.reason_for_miss(&request.url).to_owned());
        };
        self.recorded.timeline.await_turn(found.exchange()).await;
        response::reply(self.recorded.clone(), found, request).await
    }

    /// Finds the recorded exchange that answers `request`, and counts it as served.
    fn take_match(&self, request: &ReplayRequest, redactor: &Redactor) -> Option<Found> {
        let RedactedRequest { url, fingerprints } = RedactedRequest::of(request, redactor)?;
        fingerprints
            .iter()
            .find_map(|fingerprint| self.index.locked().take(fingerprint, &url, &self.recorded.ids))
    }

    fn reason_for_miss(&self, url: &Url) -> &'static str {
        if self.index.locked().has_path(url) {
            "the replayed run has this path only with another method, query or body"
        } else {
            "the replayed run has no such request"
        }
    }
}

/// Returns the exchanges that can be replayed, in start order, except that those for which [`is_last_resort`] is true
/// come last.
fn replayable_exchanges(run: &Run) -> Result<Vec<Exchange>> {
    let mut exchanges = run.exchanges()?.collect::<Result<Vec<_>>>()?;
    exchanges.retain(|exchange| is_from_origin(exchange) && exchange.sender != Sender::Command);
    let last_began = exchanges.iter().map(|exchange| exchange.t).max().unwrap_or_default();
    for exchange in &mut exchanges {
        if was_left_open(exchange, last_began) {
            exchange.error = Some(ExchangeError::StillOpen);
        }
        // A browser follows a redirect as soon as it has the headers, and may never read the body.
        if is_cancelled(exchange) && matches!(exchange.status, Some(301 | 302 | 303 | 307 | 308)) {
            exchange.error = None;
            exchange.response_body = None;
        }
    }
    exchanges.retain(|exchange| exchange.status.is_some() || !is_cancelled(exchange));
    exchanges.sort_by_key(|exchange| {
        let precise_start = exchange.timings.start_ms.map(microseconds);
        (is_last_resort(exchange), exchange.t, precise_start)
    });
    Ok(exchanges)
}

/// Whether the exchange records an origin's response, or its failure to respond, as opposed to a block or a mock.
fn is_from_origin(exchange: &Exchange) -> bool {
    let has_answer = match exchange.source {
        Source::Network | Source::Replay => true,
        Source::Cache => exchange
            .response_body
            .as_ref()
            .is_some_and(|body| body.sha256.is_some()),
        _ => false,
    };
    has_answer && exchange.decision.went_through() && exchange.method != MESSAGE
}

/// Whether the exchange is a long poll or a stream that was cancelled only because its page closed. It has to stay in
/// the replay, or the page would get the previous poll's response in an endless loop.
///
/// `last_began` is when the run's last exchange began.
fn was_left_open(exchange: &Exchange, last_began: u64) -> bool {
    let lasted = exchange.timings.total_ms as u64;
    is_cancelled(exchange)
        && header(&exchange.response_headers, "content-length").is_none()
        && (lasted >= LONG_WAIT_MS || exchange.t.saturating_add(lasted) >= last_began)
}

/// Whether the exchange should answer only where no other does: it came from the browser's cache, or was cancelled. An
/// event stream or a range is useful even if it was cancelled.
fn is_last_resort(exchange: &Exchange) -> bool {
    let is_useful_in_part = exchange.status == Some(206) || is_event_stream(&exchange.response_headers);
    exchange.source == Source::Cache || (is_cancelled(exchange) && !is_useful_in_part)
}

fn is_cancelled(exchange: &Exchange) -> bool {
    exchange.error == Some(ExchangeError::CancelledByClient)
}
