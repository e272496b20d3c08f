//! `--replay`: answers from an earlier run's record, with no look-up and no connection.
//!
//! A request is redacted before it is compared, as the record was.

mod fingerprint;
mod ids;
mod index;
mod response;
mod script;
mod timeline;

use std::sync::{Arc, Mutex};

use anyhow::Result;
use url::Url;

use crate::locked::Locked;
use crate::policy::{MAX_CLASSED_BODY, MESSAGE, Rule};
use crate::record::network::{decoded, is_event_stream};
use crate::redact::{Flow, Redactor};
use crate::run::{CANCELLED, Exchange, Run, STILL_OPEN, Source, header};
use fingerprint::Fingerprint;
use ids::Ids;
use index::{Found, Index};
pub(crate) use response::{ReplayRequest, Reply};
pub(super) use script::Script;
use timeline::{Recorded, Timeline, microsecond};

/// A request that its page gave up on sooner than this may only have lost a race.
const LONG_WAIT_MS: u64 = 1000;

pub(crate) struct Replay {
    past: Arc<Recorded>,
    index: Mutex<Index>,
}

impl Replay {
    /// `redactor` goes over the recorded requests again, since an earlier release took less for a secret.
    pub(crate) fn of(run: Run, live: &[Rule], redactor: &Redactor) -> Result<Self> {
        let mut exchanges = run.exchanges()?.collect::<Result<Vec<_>>>()?;
        exchanges.retain(is_from_origin);
        let last_began = exchanges.iter().map(|exchange| exchange.t).max().unwrap_or_default();
        for exchange in exchanges.iter_mut().filter(|exchange| was_left_open(exchange, last_began)) {
            exchange.error = Some(STILL_OPEN.into());
        }
        exchanges.retain(|exchange| exchange.status.is_some() || !is_cancelled(exchange));
        exchanges
            .sort_by_key(|exchange| (is_last_resort(exchange), exchange.t, exchange.timings.start_ms.map(microsecond)));
        let (mut index, mut timeline) = (Index::default(), Timeline::default());
        for exchange in exchanges {
            let Ok(url) = Url::parse(&redactor.text(&exchange.url)) else { continue };
            let body = match &exchange.request_body {
                Some(body) if body.truncated || body.size > MAX_CLASSED_BODY as u64 => None,
                Some(body) => run.body(body)?,
                None => Some(Vec::new()),
            };
            let Exchange { method, operation, request_headers, .. } = &exchange;
            let body =
                body.as_ref().map(|body| redactor.body(body, header(request_headers, "content-type"), Flow::Sent));
            let body = body.as_ref().map(|body| &***body);
            let fingerprint = Fingerprint::of_request(method, &url, operation.as_deref(), request_headers, body);
            if !is_last_resort(&exchange) || !index.has(&fingerprint, &url) {
                if !live.iter().any(|rule| rule.matches(method, &url)) {
                    timeline.add(&exchange);
                }
                index.add(fingerprint, &url, exchange);
            }
        }
        Ok(Self { past: Arc::new(Recorded { run, ids: Ids::default(), timeline }), index: Mutex::new(index) })
    }

    /// The error says why it is a miss.
    pub(super) async fn answer(&self, asked: ReplayRequest, redactor: &Redactor) -> Result<Reply, String> {
        let found = self.find(&asked, redactor).ok_or_else(|| match self.index.locked().has_path(&asked.url) {
            true => "the replayed run has this path only with another method, query or body",
            false => "the replayed run has no such request",
        })?;
        self.past.timeline.await_turn(found.exchange()).await;
        let past = self.past.clone();
        let reading = tokio::task::spawn_blocking(move || response::reply(&past, &found, &asked));
        reading.await.map_err(|error| error.to_string())?.map_err(|error| format!("{error:#}"))
    }

    fn find(&self, asked: &ReplayRequest, redactor: &Redactor) -> Option<Found> {
        let mut headers = asked.headers.clone();
        redactor.headers(&mut headers);
        let url = Url::parse(&redactor.text(asked.url.as_str())).ok()?;
        let content = asked.body.as_ref().map(|body| decoded(body, &headers, MAX_CLASSED_BODY).0);
        let content =
            content.as_ref().map(|content| redactor.body(content, header(&headers, "content-type"), Flow::Sent));
        let take = |body| {
            let fingerprint = Fingerprint::of_request(&asked.method, &url, asked.operation.as_deref(), &headers, body);
            self.index.locked().take(&fingerprint, &url, &self.past.ids)
        };
        content.as_ref().and_then(|content| take(Some(&***content))).or_else(|| take(None))
    }
}

/// Whether the line holds what an origin said, or that it said nothing.
fn is_from_origin(exchange: &Exchange) -> bool {
    let has_answer = match exchange.source {
        Source::Network | Source::Replay => true,
        Source::Cache => exchange.response_body.as_ref().is_some_and(|body| body.sha256.is_some()),
        _ => false,
    };
    has_answer && exchange.decision.went_through() && exchange.method != MESSAGE
}

/// Whether it is a long poll or a stream that ended only because its page did. Were it passed over,
/// the poll before it would be answered again and again.
fn was_left_open(exchange: &Exchange, last_began: u64) -> bool {
    let lasted = exchange.timings.total_ms as u64;
    is_cancelled(exchange)
        && header(&exchange.response_headers, "content-length").is_none()
        && (lasted >= LONG_WAIT_MS || exchange.t.saturating_add(lasted) >= last_began)
}

/// Whether it should answer only where nothing better does. Streams and ranges are useful in part.
fn is_last_resort(exchange: &Exchange) -> bool {
    let is_useful_in_part = exchange.status == Some(206) || is_event_stream(&exchange.response_headers);
    exchange.source == Source::Cache || is_cancelled(exchange) && !is_useful_in_part
}

fn is_cancelled(exchange: &Exchange) -> bool {
    exchange.error.as_deref() == Some(CANCELLED)
}
