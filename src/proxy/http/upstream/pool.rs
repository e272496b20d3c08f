//! Pools connections to origins. A connection is reused only if the request's `Permit` covers its host and IP address.

use std::collections::HashMap;
use std::pin::Pin;
use std::sync::{Arc, Mutex, Weak};
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};

use bytes::Bytes;
use http_body_util::{Either, Empty};
use hyper::Version;
use hyper::body::{Body, Frame, Incoming, SizeHint};
use hyper::client::conn::{http1, http2};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::upload::Attempt;
use crate::guard::Permit;
use crate::proxy::http::target::Target;
use crate::record::Peer;
use crate::system::clock;
use crate::system::locked::Locked;

/// A connection is not reused after it has been idle for this long.
const MAX_IDLE: Duration = Duration::from_secs(60);
/// The idle limit for an HTTP/1.1 request that cannot be retried. Some servers close idle connections after two
/// seconds, and a request that races with that close would be lost.
const MAX_IDLE_IF_UNREPEATABLE: Duration = Duration::from_secs(1);
/// How many idle HTTP/1.1 connections are kept for one route.
const MAX_IDLE_PER_ORIGIN: usize = 128;
/// How many connections to one origin are opened at a time, which is as many as Chromium opens. A burst of more
/// overflows a small server's listen queue.
const MAX_OPENING_PER_ORIGIN: usize = 6;

/// The idle HTTP/1.1 connections and the shared HTTP/2 ones. Its clones share them.
#[derive(Clone, Default)]
pub(super) struct Pool(Arc<Mutex<HashMap<Route, Vec<Connection>>>>);

/// Lets only a few requests to each origin open a connection at a time.
#[derive(Default)]
pub(super) struct ConnectLimits(Mutex<HashMap<String, Weak<Semaphore>>>);

/// The properties that requests must have in common to share a connection.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Route {
    /// The scheme, host and port.
    pub(super) origin: Arc<str>,
    /// This is `false` only under TLS whose certificate is not verified.
    pub(super) is_verified: bool,
    /// The version of HTTP to speak. `None` leaves the choice to the origin.
    pub(super) version: Option<Version>,
}

pub(super) struct Connection {
    pub(super) sender: Sender,
    route: Route,
    pub(super) peer: Arc<Peer>,
    /// When the connection was opened. This also serves as its identity, since an HTTP/2 connection has many handles.
    opened: Instant,
    last_used: Instant,
}

pub(super) enum Sender {
    Http1(http1::SendRequest<RequestBody>),
    Http2(http2::SendRequest<RequestBody>),
}

/// The body of a request to an origin: an upload, or nothing.
pub(super) type RequestBody = Either<Attempt, Empty<Bytes>>;

/// A response's body. Its HTTP/1.1 connection goes back to the pool if it is read to its end.
pub(in crate::proxy::http) struct LeasedBody {
    body: Incoming,
    /// This is `None` in HTTP/2, whose connections never leave the pool, and once the body has ended.
    lease: Option<Lease>,
}

/// An HTTP/1.1 connection that is in use, and the pool that it goes back to.
struct Lease {
    pool: Pool,
    connection: Connection,
}

impl Pool {
    /// Returns a connection that is ready for the request, if there is one. `is_repeatable` says whether the request
    /// could be sent again, should the connection turn out to be dead.
    pub(super) fn take(&self, route: &Route, permit: &Permit, is_repeatable: bool) -> Option<Connection> {
        let mut routes = self.0.locked();
        let connections = routes.get_mut(route)?;
        let index = connections
            .iter()
            .rposition(|connection| connection.is_permitted_by(permit) && connection.is_ready(is_repeatable))?;
        if let Some(shared) = connections.get_mut(index)?.share() {
            return Some(shared);
        }
        Some(connections.remove(index))
    }

    /// Wraps a new connection, and shares it through the pool if it is HTTP/2. Also evicts closed and long-idle
    /// connections.
    pub(super) fn adopt(&self, route: Route, peer: Peer, sender: Sender) -> Connection {
        let opened = clock::now();
        let mut connection = Connection {
            sender,
            route,
            peer: peer.into(),
            opened,
            last_used: opened,
        };
        let mut routes = self.0.locked();
        routes.retain(|_, connections| {
            connections.retain(Connection::is_worth_keeping);
            !connections.is_empty()
        });
        if let Some(shared) = connection.share() {
            routes.insert(shared.route.clone(), vec![shared]);
        }
        connection
    }

    /// Stops sharing an HTTP/2 connection that has failed a request.
    pub(super) fn retire(&self, connection: &Connection) {
        if let Some(connections) = self.0.locked().get_mut(&connection.route) {
            connections
                .retain(|pooled| matches!(pooled.sender, Sender::Http1(_)) || pooled.opened != connection.opened);
        }
    }

    /// Ties an HTTP/1.1 connection to the response body that is being read from it.
    pub(super) fn lease(&self, connection: Connection, body: Incoming) -> LeasedBody {
        let lease = match connection.sender {
            Sender::Http1(_) => Some(Lease {
                pool: self.clone(),
                connection,
            }),
            Sender::Http2(_) => None,
        };
        let mut leased = LeasedBody { body, lease };
        if leased.body.is_end_stream() {
            leased.give_back();
        }
        leased
    }
}

impl ConnectLimits {
    /// Waits for a turn to connect to `target`. The turn ends when the result is dropped.
    pub(super) async fn wait(&self, target: &Target) -> Option<OwnedSemaphorePermit> {
        self.semaphore_for(target.origin()).acquire_owned().await.ok()
    }

    fn semaphore_for(&self, origin: &str) -> Arc<Semaphore> {
        let mut semaphores = self.0.locked();
        semaphores.retain(|_, semaphore| semaphore.strong_count() > 0);
        if let Some(semaphore) = semaphores.get(origin).and_then(Weak::upgrade) {
            return semaphore;
        }
        let semaphore = Arc::new(Semaphore::new(MAX_OPENING_PER_ORIGIN));
        semaphores.insert(origin.to_owned(), Arc::downgrade(&semaphore));
        semaphore
    }
}

impl Connection {
    /// Returns another handle to an HTTP/2 connection, and counts that as a use. Returns `None` for HTTP/1.1.
    fn share(&mut self) -> Option<Self> {
        let Sender::Http2(sender) = &self.sender else {
            return None;
        };
        self.last_used = clock::now();
        Some(Self {
            sender: Sender::Http2(sender.clone()),
            route: self.route.clone(),
            peer: self.peer.clone(),
            ..*self
        })
    }

    /// Whether the connection's IP address is one that the guard checked for this request. The address is unknown, and
    /// so not compared, if an upstream proxy dialled it or it came from `Link::begin_with`.
    fn is_permitted_by(&self, permit: &Permit) -> bool {
        let Some(address) = self.peer.address else { return true };
        permit.addresses().is_ok_and(|judged| judged.contains(&address))
    }

    fn is_ready(&self, is_repeatable: bool) -> bool {
        match &self.sender {
            Sender::Http1(sender) => {
                let max_idle = if is_repeatable {
                    MAX_IDLE
                } else {
                    MAX_IDLE_IF_UNREPEATABLE
                };
                sender.is_ready() && clock::since(self.last_used) < max_idle
            }
            Sender::Http2(sender) => !sender.is_closed() && clock::since(self.last_used) < MAX_IDLE,
        }
    }

    fn is_worth_keeping(&self) -> bool {
        let is_closed = match &self.sender {
            Sender::Http1(sender) => sender.is_closed(),
            Sender::Http2(sender) => sender.is_closed(),
        };
        !is_closed && clock::since(self.last_used) < MAX_IDLE
    }
}

impl LeasedBody {
    /// Returns the connection to its pool. If the pool is full, the connection that has been idle longest is evicted.
    fn give_back(&mut self) {
        let Some(Lease { pool, connection }) = self.lease.take() else {
            return;
        };
        let mut routes = pool.0.locked();
        let connections = routes.entry(connection.route.clone()).or_default();
        if connections.len() >= MAX_IDLE_PER_ORIGIN {
            connections.remove(0);
        }
        connections.push(Connection {
            last_used: clock::now(),
            ..connection
        });
    }
}

impl Body for LeasedBody {
    type Data = Bytes;
    type Error = hyper::Error;

    fn poll_frame(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<hyper::Result<Frame<Bytes>>>> {
        let frame = ready!(Pin::new(&mut self.body).poll_frame(cx));
        match &frame {
            Some(Err(_)) => self.lease = None,
            Some(Ok(frame)) if frame.is_data() && !self.body.is_end_stream() => {}
            _ => self.give_back(),
        }
        Poll::Ready(frame)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
