//! Recognises what a service worker reads for itself, such as the files that it caches in advance.
//!
//! That work goes on in the background, so how far it gets depends on how long a test lasts. Whatever the worker then
//! gives to a page is logged again as the page's own request, and is compared there.

use std::collections::HashSet;

use crate::model::run::{Decision, Exchange, Kind, header};

/// The addresses of the service workers' scripts that a run has loaded so far.
#[derive(Default)]
pub(super) struct ServiceWorkers {
    scripts: HashSet<String>,
}

impl ServiceWorkers {
    /// Takes note of the exchange if it loads a worker's script, which the browser marks with a header.
    pub(super) fn add(&mut self, exchange: &Exchange) {
        if header(&exchange.request_headers, "service-worker") == Some("script") {
            self.scripts.insert(exchange.url.clone());
        }
    }

    /// Whether a worker made this read for itself, and nothing went wrong with it. A request that a worker only passes
    /// on keeps the page as its referrer.
    pub(super) fn is_uneventful_read(&self, exchange: &Exchange) -> bool {
        let referrer = header(&exchange.request_headers, "referer");
        referrer.is_some_and(|referrer| self.scripts.contains(referrer))
            && exchange.kind == Kind::Read
            && exchange.decision == Decision::Allowed
            && exchange.status.is_none_or(|status| status < 400)
    }
}
