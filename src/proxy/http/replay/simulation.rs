//! Reproduces the first run's mocks in a rerun, which repeats that run's actions without its client.
//!
//! A request was "withheld" if the guard did not block it and yet it never reached its origin, as when the client
//! mocked it with `page.route`. The rerun answers such a request from the record instead of sending it.
//!
//! One endpoint may have been mocked at one time and called for real at another, so the most similar recorded request,
//! the precedent, decides. If there is no precedent, a write is not sent.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use url::Url;

use super::fingerprint::Fingerprint;
use super::ids::Ids;
use super::index::Found;
use super::recorded::Recorded;
use super::redacted::{RedactedRequest, fingerprint_of_recorded};
use super::request::ReplayRequest;
use super::response::{self, Reply};
use super::timeline::Timeline;
use crate::model::run::{Exchange, Kind, Step};
use crate::store::redact::Redactor;
use crate::store::run::{Endpoint, Run, Withholding};
use crate::system::locked::Locked;

/// The first run's requests, as precedents for those of a rerun.
pub(crate) struct Simulation {
    recorded: Arc<Recorded>,
    /// Whether the first run's client intercepted requests, and so could withhold any of them.
    was_intercepted: bool,
    /// Whether every write is answered from the record or refused, as under `--replay-data`.
    withholds_writes: bool,
    /// The precedents at each endpoint of the first run. The list is empty where nothing was withheld.
    endpoints: Mutex<HashMap<Endpoint, Vec<Precedent>>>,
    position: Mutex<Position>,
}

/// The recorded step that the rerun is repeating.
#[derive(Clone, Copy, Default)]
struct Position {
    step: Option<u32>,
    test: Option<u32>,
}

/// A recorded request. A similar request in the rerun is sent or withheld as this one was.
struct Precedent {
    exchange: Exchange,
    fingerprint: Fingerprint,
    /// Whether a request in the rerun has already been matched to it.
    is_used: bool,
    /// Whether a request like it is answered from the record.
    is_withheld: bool,
}

/// Says what a rerun does with a request.
pub(crate) enum Treatment {
    /// The request goes on to the guard, and is sent if the policy allows it.
    PassOn,
    /// The request is not sent, and gets this recorded answer.
    Answer(Found),
    /// The request is blocked: it is a write, and the record does not show whether the client would have mocked it.
    Refuse,
}

impl Simulation {
    /// Withholds what the first run did.
    pub(crate) fn of(run: &Run, redactor: &Redactor) -> Result<Self> {
        Self::new(run, redactor, false)
    }

    /// Withholds every write that got an answer in `run` too, whatever its body is today.
    pub(crate) fn of_every_write(run: &Run, redactor: &Redactor) -> Result<Self> {
        Self::new(run, redactor, true)
    }

    fn new(run: &Run, redactor: &Redactor, withholds_writes: bool) -> Result<Self> {
        let is_withheld = |exchange: &Exchange| {
            let is_answered_write = exchange.kind == Kind::Write && exchange.decision.went_through();
            exchange.is_unsent() || (withholds_writes && is_answered_write)
        };
        let Withholding {
            by_endpoint,
            was_intercepted,
        } = Withholding::of(run)?;
        let mut endpoints = HashMap::new();
        for (endpoint, exchanges) in by_endpoint {
            let mut precedents = Vec::new();
            if exchanges.iter().any(is_withheld) {
                for exchange in exchanges {
                    precedents.push(Precedent::of(run, is_withheld(&exchange), exchange, redactor)?);
                }
            }
            endpoints.insert(endpoint, precedents);
        }
        let recorded = Recorded {
            run: run.clone(),
            ids: Ids::default(),
            timeline: Timeline::default(),
        };
        Ok(Self {
            recorded: Arc::new(recorded),
            was_intercepted,
            withholds_writes,
            endpoints: Mutex::new(endpoints),
            position: Mutex::default(),
        })
    }

    /// Notes that the rerun is about to repeat `step`.
    pub(crate) fn enter(&self, step: &Step) {
        *self.position.locked() = Position {
            step: Some(step.step),
            test: step.test,
        };
    }

    /// Whether the first run could have withheld any request.
    pub(in crate::proxy::http) fn may_have_withheld(&self) -> bool {
        self.was_intercepted || self.withholds_writes
    }

    /// Decides what to do with a request, and marks the precedent that decided it as used.
    pub(in crate::proxy::http) fn treat(
        &self,
        request: &ReplayRequest,
        is_write: bool,
        redactor: &Redactor,
    ) -> Treatment {
        let if_unknown = if is_write && self.was_intercepted && !self.withholds_writes {
            Treatment::Refuse
        } else {
            Treatment::PassOn
        };
        let Some(redacted) = RedactedRequest::of(request, redactor) else {
            return if_unknown;
        };
        let mut endpoints = self.endpoints.locked();
        let Some(precedents) = precedents_at(&mut endpoints, &Endpoint::of(&request.method, &redacted.url)) else {
            return if_unknown;
        };
        let Some(precedent) = self.most_alike(precedents, &redacted.fingerprints, is_write) else {
            return Treatment::PassOn;
        };
        precedent.is_used = true;
        if !precedent.is_withheld {
            return Treatment::PassOn;
        }
        Treatment::Answer(Found {
            series: vec![precedent.exchange.clone()].into(),
            position: 0,
        })
    }

    /// Makes the reply for [`Treatment::Answer`]. The error says why the recorded answer cannot be given.
    pub(in crate::proxy::http) async fn answer(&self, found: Found, request: ReplayRequest) -> Result<Reply, String> {
        response::reply(self.recorded.clone(), found, request).await
    }

    /// Returns the most similar precedent. The criteria, in order, are the same test, the same fingerprint shape, the
    /// same ids, and the nearest step.
    fn most_alike<'a>(
        &self,
        precedents: &'a mut [Precedent],
        fingerprints: &[Fingerprint],
        is_write: bool,
    ) -> Option<&'a mut Precedent> {
        let position = *self.position.locked();
        let has_same_shape =
            |precedent: &Precedent| fingerprints.iter().any(|new| new.shape == precedent.fingerprint.shape);
        let has_same_ids = |precedent: &Precedent| fingerprints.iter().any(|new| new.ids == precedent.fingerprint.ids);

        let mut candidates: Vec<_> = precedents.iter_mut().collect();
        prefer(&mut candidates, |precedent| precedent.exchange.test == position.test);
        if candidates.iter().any(|precedent| has_same_shape(precedent)) {
            prefer(&mut candidates, has_same_shape);
        } else {
            // In doubt, a write is withheld and a read is sent.
            prefer(&mut candidates, |precedent| precedent.is_withheld == is_write);
        }
        prefer(&mut candidates, has_same_ids);
        candidates.into_iter().min_by_key(|precedent| {
            // Outside a rerun no step is being repeated, and the precedents are used in their order.
            let distance = position
                .step
                .map(|step| precedent.exchange.step.unwrap_or_default().abs_diff(step));
            // If the request comes more often than it did in the first run, withholding it is the safer choice.
            let would_send_again = precedent.is_used && !precedent.is_withheld;
            (distance, precedent.is_used, would_send_again)
        })
    }
}

impl Precedent {
    fn of(run: &Run, is_withheld: bool, exchange: Exchange, redactor: &Redactor) -> Result<Self> {
        let url = Url::parse(&exchange.url)?;
        // A mocked request is logged without its operation, so that is left out of the comparison. The body contains it
        // anyway.
        let fingerprint = fingerprint_of_recorded(run, &exchange, &url, None, redactor)?;
        Ok(Self {
            exchange,
            fingerprint,
            is_used: false,
            is_withheld,
        })
    }
}

/// Returns the precedents at `endpoint`. If the first run never called it, this falls back to an endpoint that differs
/// only in its ids and at which something was withheld.
fn precedents_at<'a>(
    endpoints: &'a mut HashMap<Endpoint, Vec<Precedent>>,
    endpoint: &Endpoint,
) -> Option<&'a mut Vec<Precedent>> {
    if endpoints.contains_key(endpoint) {
        return endpoints.get_mut(endpoint);
    }
    let covering = endpoints
        .iter_mut()
        .filter(|(known, precedents)| !precedents.is_empty() && known.covers(endpoint));
    // Taking the greatest makes the choice independent of the map's order.
    let (_, precedents) = covering.max_by_key(|(known, _)| *known)?;
    Some(precedents)
}

/// Keeps only the candidates that are better, unless none is.
fn prefer(candidates: &mut Vec<&mut Precedent>, is_better: impl Fn(&Precedent) -> bool) {
    if candidates.iter().any(|candidate| is_better(candidate)) {
        candidates.retain(|candidate| is_better(candidate));
    }
}
