//! Chooses the recorded exchange that answers a request.
//!
//! Among requests of one shape, the one with the same ids and times wins, then the first that has
//! not been served. Repeats are served in order, and the last is served again.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use url::Url;

use super::fingerprint::Fingerprint;
use super::ids::Ids;
use crate::run::Exchange;

#[derive(Default)]
pub(super) struct Index {
    shapes: HashMap<u64, Vec<Series>>,
    positions: HashMap<(Fingerprint, Option<u16>), usize>,
    /// The paths at each origin.
    origins: HashMap<url::Origin, HashSet<String>>,
}

/// The exchanges of one request, in order.
struct Series {
    fingerprint: Fingerprint,
    port: Option<u16>,
    exchanges: Arc<Vec<Exchange>>,
    served: usize,
}

/// One exchange of a series.
pub(super) struct Found {
    pub(super) series: Arc<Vec<Exchange>>,
    pub(super) position: usize,
}

impl Found {
    pub(super) fn exchange(&self) -> &Exchange {
        &self.series[self.position]
    }
}

impl Index {
    pub(super) fn add(&mut self, fingerprint: Fingerprint, url: &Url, exchange: Exchange) {
        self.origins.entry(url.origin()).or_default().insert(url.path().to_owned());
        let (all, port) = (self.shapes.entry(fingerprint.shape).or_default(), url.port());
        let position = *self.positions.entry((fingerprint.clone(), port)).or_insert_with(|| {
            all.push(Series { fingerprint, port, exchanges: Arc::default(), served: 0 });
            all.len() - 1
        });
        Arc::make_mut(&mut all[position].exchanges).push(exchange);
    }

    pub(super) fn has(&self, fingerprint: &Fingerprint, url: &Url) -> bool {
        self.positions.contains_key(&(fingerprint.clone(), url.port()))
    }

    pub(super) fn has_path(&self, url: &Url) -> bool {
        self.origins.get(&url.origin()).is_some_and(|paths| paths.contains(url.path()))
    }

    pub(super) fn take(&mut self, asked: &Fingerprint, url: &Url, ids: &Ids) -> Option<Found> {
        // A development server that takes any free port has another one each time.
        let has_moved = url.port().is_some() && !self.origins.contains_key(&url.origin());
        let alike =
            self.shapes.get_mut(&asked.shape)?.iter_mut().filter(|series| series.port == url.port() || has_moved);
        let candidates = alike.filter_map(|series| Some((ids.fit(&series.fingerprint.ids, &asked.ids)?, series)));
        let (_, best) = candidates.max_by_key(|(fit, series)| {
            let Fingerprint { moments, negotiation, .. } = series.fingerprint;
            let next = series.exchanges.get(series.served).map(|exchange| Reverse(exchange.t));
            let last = series.exchanges.last().map(|exchange| exchange.t);
            (*fit, negotiation == asked.negotiation, moments == asked.moments, next, last)
        })?;
        ids.pair(&best.fingerprint.ids, &asked.ids);
        let position = best.served.min(best.exchanges.len() - 1);
        best.served = position + 1;
        Some(Found { series: best.exchanges.clone(), position })
    }
}
