//! What the proxy has met at origins. The browser meets only the proxy, so this is the rest of what it would have told
//! a client.

use std::collections::{HashMap, VecDeque};
use std::net::IpAddr;
use std::sync::{Arc, Mutex};

use url::{Origin, Position, Url};

use crate::locked::Locked;

/// How the browser fails a request whose origin gave no answer, whatever the cause.
pub(crate) const STAND_IN_ERROR: &str = "ERR_RESPONSE_HEADERS_MULTIPLE_LOCATION";
const MAX_REMEMBERED: usize = 2048;

#[derive(Default)]
pub(crate) struct Origins {
    peers: Mutex<HashMap<Origin, Arc<Peer>>>,
    /// The browser's latest requests: each id with its address.
    requests: Mutex<VecDeque<(String, String)>>,
    /// The latest, each with its address.
    failures: Mutex<VecDeque<(String, NetError)>>,
}

/// The far end of a connection to an origin.
#[derive(Default)]
pub(crate) struct Peer {
    /// Unknown behind an upstream proxy.
    pub(crate) address: Option<IpAddr>,
    pub(crate) is_http2: bool,
    pub(crate) is_tls_13: bool,
    /// In DER.
    pub(crate) certificate: Option<Vec<u8>>,
}

#[derive(Clone)]
pub(crate) struct NetError {
    /// Such as `ERR_CONNECTION_REFUSED`.
    pub(crate) name: String,
    pub(crate) cause: String,
}

impl Origins {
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

    pub(crate) fn failed(&self, url: &Url, name: &str, cause: &str) {
        remember(&self.failures, (place(url).into(), NetError { name: name.into(), cause: cause.into() }));
    }

    pub(super) fn requested(&self, id: &str, url: &str) {
        if url.starts_with("http") || url.starts_with("ws") {
            remember(&self.requests, (id.into(), url.into()));
        }
    }

    /// The latest failure at the address of the browser's request with this id.
    pub(crate) fn failure_of(&self, request: &str) -> Option<NetError> {
        let url = self.requests.locked().iter().rfind(|(id, _)| id == request)?.1.parse().ok()?;
        self.failures.locked().iter().rfind(|(failed, _)| failed == place(&url)).map(|(_, error)| error.clone())
    }
}

fn remember<T>(latest: &Mutex<VecDeque<T>>, item: T) {
    let mut latest = latest.locked();
    if latest.len() == MAX_REMEMBERED {
        latest.pop_front();
    }
    latest.push_back(item);
}

fn place(url: &Url) -> &str {
    &url[Position::BeforeHost..Position::AfterQuery]
}
