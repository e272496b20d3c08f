//! Remembers the IP address, certificate and connection failures that the proxy has seen for each origin.
//!
//! The browser connects only to the proxy, so its CDP events have the proxy's details instead. The relay, which
//! forwards those events to the client, corrects them from here.

use std::collections::{HashMap, VecDeque};
use std::net::IpAddr;
use std::sync::{Arc, Mutex};

use url::{Origin, Position, Url};

use crate::system::locked::Locked;

/// The error that the browser reports whenever the proxy got no response from an origin. The proxy provokes it with a
/// malformed response, because Chromium would retry the request if the connection were simply closed.
pub(crate) const STAND_IN_ERROR: &str = "ERR_RESPONSE_HEADERS_MULTIPLE_LOCATION";
/// How many peers, requests and failures are remembered.
const MAX_REMEMBERED: usize = 2048;

#[derive(Default)]
pub(crate) struct Origins {
    peers: Mutex<HashMap<Origin, Arc<Peer>>>,
    /// The browser's latest requests, oldest first.
    requests: Mutex<VecDeque<BrowserRequest>>,
    /// The latest failures, oldest first.
    failures: Mutex<VecDeque<Failure>>,
}

/// The far end of a connection to an origin.
#[derive(Default)]
pub(crate) struct Peer {
    /// The origin's IP address, which is not known behind an upstream proxy.
    pub(crate) address: Option<IpAddr>,
    pub(crate) is_http2: bool,
    pub(crate) is_tls_13: bool,
    /// The origin's certificate, in DER.
    pub(crate) certificate: Option<Vec<u8>>,
}

/// Why the proxy got no response from an origin.
#[derive(Clone)]
pub(crate) struct NetError {
    /// Chromium's name for the error, such as `ERR_CONNECTION_REFUSED`.
    pub(crate) name: String,
    /// The proxy's own description of the error.
    pub(crate) cause: String,
}

struct BrowserRequest {
    /// CDP's request id.
    id: String,
    url: String,
}

struct Failure {
    /// The address that failed, as returned by [`without_scheme`].
    address: String,
    error: NetError,
}

impl Origins {
    /// Notes the connection over which the proxy has reached the origin of `url`.
    pub(crate) fn reached(&self, url: &Url, peer: Arc<Peer>) {
        let mut peers = self.peers.locked();
        if peers.len() == MAX_REMEMBERED {
            peers.clear();
        }
        peers.insert(url.origin(), peer);
    }

    pub(crate) fn peer_of(&self, url: &Url) -> Option<Arc<Peer>> {
        self.peers.locked().get(&url.origin()).cloned()
    }

    /// Notes that the proxy got no response for `url`. [`NetError`] describes `name` and `cause`.
    pub(crate) fn failed(&self, url: &Url, name: &str, cause: &str) {
        let failure = Failure {
            address: without_scheme(url).into(),
            error: NetError {
                name: name.into(),
                cause: cause.into(),
            },
        };
        remember(&self.failures, failure);
    }

    /// Notes the address of one of the browser's requests, so that its id can be matched with a failure.
    pub(super) fn requested(&self, id: &str, url: &str) {
        if url.starts_with("http") || url.starts_with("ws") {
            remember(
                &self.requests,
                BrowserRequest {
                    id: id.into(),
                    url: url.into(),
                },
            );
        }
    }

    /// The latest failure at the address of the browser's request with this id.
    pub(crate) fn failure_of(&self, request: &str) -> Option<NetError> {
        let url = self.url_of(request)?;
        let failures = self.failures.locked();
        let failure = failures
            .iter()
            .rfind(|failure| failure.address == without_scheme(&url))?;
        Some(failure.error.clone())
    }

    fn url_of(&self, request_id: &str) -> Option<Url> {
        let requests = self.requests.locked();
        let request = requests.iter().rfind(|request| request.id == request_id)?;
        request.url.parse().ok()
    }
}

/// Appends an item, and forgets the oldest one if there are too many.
fn remember<T>(latest: &Mutex<VecDeque<T>>, item: T) {
    let mut latest = latest.locked();
    if latest.len() == MAX_REMEMBERED {
        latest.pop_front();
    }
    latest.push_back(item);
}

/// An address from its host to its query, which is the same for a WebSocket and for its HTTP handshake.
fn without_scheme(url: &Url) -> &str {
    &url[Position::BeforeHost..Position::AfterQuery]
}
