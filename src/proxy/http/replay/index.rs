//! Chooses the recorded exchange that answers a request.
//!
//! The candidates are the recorded requests with the same shape, which is the request without its generated ids and
//! timestamps. [`Rank`] picks among them. If a request was recorded several times, its responses are served in order,
//! and the last one is repeated from then on.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use url::Url;

use super::fingerprint::Fingerprint;
use super::ids::Ids;
use crate::model::run::Exchange;

#[derive(Default)]
pub(super) struct Index {
    /// Every [`Series`], grouped by the shape of its fingerprint.
    shapes: HashMap<u64, Vec<Series>>,
    /// Where each series is in its list in `shapes`.
    positions: HashMap<SeriesKey, usize>,
    /// The recorded paths at each origin.
    origins: HashMap<url::Origin, HashSet<String>>,
}

/// Requests with equal keys count as repeats of one another.
#[derive(PartialEq, Eq, Hash)]
struct SeriesKey {
    fingerprint: Fingerprint,
    port: Option<u16>,
}

/// How well a series matches a request. The greatest rank wins, and fields are compared in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    agreeing_ids: usize,
    has_same_negotiation: bool,
    has_same_volatile_values: bool,
    /// When the first exchange that has not been served began. Earlier is better, and having none is worst.
    next_began: Option<Reverse<u64>>,
    /// When the last exchange began, which decides among series that have been served in full.
    last_began: Option<u64>,
}

/// The recorded exchanges of one request and its repeats, in order.
struct Series {
    fingerprint: Fingerprint,
    port: Option<u16>,
    exchanges: Arc<Vec<Exchange>>,
    /// How many of the exchanges have been served.
    served: usize,
}

/// The exchange that answers a request. Its whole series comes with it, since a 304 or a range may need another's body.
pub(crate) struct Found {
    pub(super) series: Arc<Vec<Exchange>>,
    pub(super) position: usize,
}

impl Found {
    pub(crate) fn exchange(&self) -> &Exchange {
        &self.series[self.position]
    }
}

impl Index {
    pub(super) fn add(&mut self, fingerprint: Fingerprint, url: &Url, exchange: Exchange) {
        self.origins
            .entry(url.origin())
            .or_default()
            .insert(url.path().to_owned());
        let port = url.port();
        let same_shape = self.shapes.entry(fingerprint.shape).or_default();
        let key = SeriesKey {
            fingerprint: fingerprint.clone(),
            port,
        };
        let position = *self.positions.entry(key).or_insert(same_shape.len());
        if position == same_shape.len() {
            same_shape.push(Series {
                fingerprint,
                port,
                exchanges: Arc::default(),
                served: 0,
            });
        }
        Arc::make_mut(&mut same_shape[position].exchanges).push(exchange);
    }

    /// Whether the same request has been added already.
    pub(super) fn has(&self, fingerprint: &Fingerprint, url: &Url) -> bool {
        self.positions.contains_key(&SeriesKey {
            fingerprint: fingerprint.clone(),
            port: url.port(),
        })
    }

    /// Whether any recorded request has the origin and the path of `url`.
    pub(super) fn has_path(&self, url: &Url) -> bool {
        self.origins
            .get(&url.origin())
            .is_some_and(|paths| paths.contains(url.path()))
    }

    /// Chooses the exchange that answers a request, counts it as served, and pairs its ids with the request's.
    pub(super) fn take(&mut self, wanted: &Fingerprint, url: &Url, ids: &Ids) -> Option<Found> {
        // A development server may pick a different port on each start. If the record has nothing at this origin, any
        // port matches.
        let has_moved = url.port().is_some() && !self.origins.contains_key(&url.origin());
        let same_shape = self.shapes.get_mut(&wanted.shape)?;
        let candidates = same_shape
            .iter_mut()
            .filter(|series| has_moved || series.port == url.port());
        let ranked = candidates.filter_map(|series| Some((series.rank(wanted, ids)?, series)));
        let (_, best) = ranked.max_by_key(|(rank, _)| *rank)?;
        ids.pair(&best.fingerprint.ids, &wanted.ids);
        let position = best.served.min(best.exchanges.len() - 1);
        best.served = position + 1;
        Some(Found {
            series: best.exchanges.clone(),
            position,
        })
    }
}

impl Series {
    /// Returns `None` if the series cannot answer the request, because one of its ids refers to something else.
    fn rank(&self, wanted: &Fingerprint, ids: &Ids) -> Option<Rank> {
        Some(Rank {
            agreeing_ids: ids.count_matches(&self.fingerprint.ids, &wanted.ids)?,
            has_same_negotiation: self.fingerprint.negotiation == wanted.negotiation,
            has_same_volatile_values: self.fingerprint.volatile_values == wanted.volatile_values,
            next_began: self.exchanges.get(self.served).map(|exchange| Reverse(exchange.t)),
            last_began: self.exchanges.last().map(|exchange| exchange.t),
        })
    }
}
