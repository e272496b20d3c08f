//! Finds the requests in a run that never reached a server, such as mocked ones, so that a rerun of its steps does not
//! send them either.

use std::collections::HashMap;

use anyhow::Result;
use url::Url;

use super::reader::Run;
use crate::model::run::{Decision, Exchange, Kind, Sender, Source, Unrecorded, contains_marker};

/// In a GET or HEAD request, a path segment counts as an id only if it is this long, has a digit and has no dot.
const MIN_ID_LENGTH: usize = 6;

/// A method and a URL without its query, with wildcards for the ids in its path, as in `POST /orders/*/pay`.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Endpoint {
    pub(crate) method: String,
    pub(crate) origin: String,
    /// `None` stands for an id.
    pub(crate) segments: Vec<Option<String>>,
}

/// The requests of a run's pages, from which a rerun works out which ones not to send.
pub(crate) struct Withholding {
    /// Each endpoint's requests are in the order in which they began.
    pub(crate) by_endpoint: HashMap<Endpoint, Vec<Exchange>>,
    /// Whether the client (such as Playwright) could intercept requests. If so, it may have stopped some that were
    /// never logged.
    pub(crate) was_intercepted: bool,
}

impl Exchange {
    /// Whether the client answered or aborted it, or a rerun did so in the client's place.
    pub(crate) fn is_mocked(&self) -> bool {
        matches!(self.source, Source::Client | Source::Simulated)
    }

    /// Whether the request was kept from the server by a mock or a replay, as opposed to being blocked by the guard.
    pub(crate) fn is_unsent(&self) -> bool {
        let is_replayed_write = self.kind == Kind::Write && matches!(self.source, Source::Replay | Source::ReplayMiss);
        (self.is_mocked() && self.decision != Decision::Blocked) || is_replayed_write
    }
}

impl Endpoint {
    /// Except in a GET or HEAD request, any segment with a digit is an id, since a record may get another number next
    /// time.
    pub(crate) fn of(method: &str, url: &Url) -> Self {
        let is_read = matches!(method, "GET" | "HEAD");
        let is_id = |segment: &str| {
            let has_digit = segment.contains(|character: char| character.is_ascii_digit());
            let could_be_generated = segment.len() >= MIN_ID_LENGTH && !segment.contains('.');
            (has_digit && (!is_read || could_be_generated)) || contains_marker(segment.as_bytes())
        };
        let segments = url.path_segments().into_iter().flatten();
        Self {
            method: method.to_owned(),
            origin: url.origin().ascii_serialization(),
            segments: segments
                .map(|segment| (!is_id(segment)).then(|| segment.to_owned()))
                .collect(),
        }
    }

    /// Whether `other` matches this endpoint, with anything in place of its ids. This catches a random id that has no
    /// digit, and so was not recognised in `other`.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        if self.method != other.method || self.origin != other.origin || self.segments.len() != other.segments.len() {
            return false;
        }
        let mut segments = self.segments.iter().zip(&other.segments);
        segments.all(|(own, others)| own.is_none() || own == others)
    }
}

impl Withholding {
    pub(crate) fn of(run: &Run) -> Result<Self> {
        let mut exchanges = run.exchanges()?.collect::<Result<Vec<_>>>()?;
        exchanges.retain(|exchange| exchange.sender == Sender::Browser);
        exchanges.sort_by_key(|exchange| exchange.t);

        // A script that the client injects can replace `fetch`, and requests mocked that way are never logged.
        let could_intercept = |what: &Unrecorded| matches!(what, Unrecorded::Mock | Unrecorded::Script);
        let steps = run.steps()?;
        let mut unrecorded = steps
            .iter()
            .filter_map(|step| step.setup.as_ref())
            .flat_map(|setup| &setup.unrecorded);
        let was_intercepted = run.omissions().client_requests
            || unrecorded.any(could_intercept)
            || ["replay", "replay_data"]
                .iter()
                .any(|setting| run.manifest.settings.get(setting).is_some())
            || exchanges.iter().any(Exchange::is_mocked);

        let mut by_endpoint = HashMap::<_, Vec<_>>::new();
        for exchange in exchanges {
            // If this run was itself a rerun, it blocked the writes that its original lacked. Those do not show what
            // the client would have done.
            if exchange.source == Source::Simulated && exchange.decision == Decision::Blocked {
                continue;
            }
            if let Ok(url) = Url::parse(&exchange.url) {
                by_endpoint
                    .entry(Endpoint::of(&exchange.method, &url))
                    .or_default()
                    .push(exchange);
            }
        }
        Ok(Self {
            by_endpoint,
            was_intercepted,
        })
    }
}
