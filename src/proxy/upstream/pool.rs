//! Open connections to origins. One is reused only for a `Permit` that names its host and its address.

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
use crate::clock;
use crate::gate::Permit;
use crate::locked::Locked;
use crate::proxy::target::Target;
use crate::record::Peer;

const MAX_IDLE: Duration = Duration::from_secs(60);
/// Servers close idle connections after as little as two seconds. A request that met that close
/// on its way could not be sent again.
const MAX_IDLE_FOR_ONE_TRY: Duration = Duration::from_secs(1);
const MAX_IDLE_PER_ORIGIN: usize = 128;
/// As many as Chromium opens. A burst of more overflows a small server's listen queue.
const MAX_OPENING_PER_ORIGIN: usize = 6;

#[derive(Clone, Default)]
pub(super) struct Pool(Arc<Mutex<HashMap<Route, Vec<Connection>>>>);

/// Leave to open a connection, for a few requests to each origin at a time.
#[derive(Default)]
pub(super) struct ConnectLimits(Mutex<HashMap<String, Weak<Semaphore>>>);

/// What requests must have in common to share a connection.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Route {
    /// The scheme, host and port.
    pub(super) origin: Arc<str>,
    pub(super) is_verified: bool,
    /// `None` leaves it to the origin.
    pub(super) version: Option<Version>,
}

pub(super) struct Connection {
    pub(super) sender: Sender,
    route: Route,
    pub(super) peer: Arc<Peer>,
    opened: Instant,
    last_used: Instant,
}

pub(super) enum Sender {
    Http1(http1::SendRequest<Sent>),
    Http2(http2::SendRequest<Sent>),
}

/// A response's body. Its HTTP/1.1 connection goes back to the pool if it is read to its end.
pub(in crate::proxy) struct Leased {
    body: Incoming,
    lease: Option<(Pool, Connection)>,
}

impl Pool {
    pub(super) fn take(&self, route: &Route, permit: &Permit, is_repeatable: bool) -> Option<Connection> {
        let mut origins = self.0.locked();
        let connections = origins.get_mut(route)?;
        let max_idle = if is_repeatable { MAX_IDLE } else { MAX_IDLE_FOR_ONE_TRY };
        let index = connections.iter().rposition(|connection| {
            connection.peer.address.is_none_or(|peer| permit.addresses().is_ok_and(|judged| judged.contains(&peer)))
                && match &connection.sender {
                    Sender::Http1(sender) => sender.is_ready() && clock::since(connection.last_used) < max_idle,
                    Sender::Http2(sender) => !sender.is_closed() && clock::since(connection.last_used) < MAX_IDLE,
                }
        })?;
        connections.get_mut(index)?.share().or_else(|| Some(connections.remove(index)))
    }

    /// Takes in a new connection, and lets go of those that are closed or long idle.
    pub(super) fn adopt(&self, route: Route, peer: Peer, sender: Sender) -> Connection {
        let opened = clock::now();
        let mut connection = Connection { sender, route, peer: peer.into(), opened, last_used: opened };
        let mut origins = self.0.locked();
        origins.retain(|_, connections| {
            connections.retain(Connection::is_worth_keeping);
            !connections.is_empty()
        });
        if let Some(shared) = connection.share() {
            origins.insert(shared.route.clone(), vec![shared]);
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

    pub(super) fn lease(&self, connection: Connection, body: Incoming) -> Leased {
        let lease = matches!(connection.sender, Sender::Http1(_)).then(|| (self.clone(), connection));
        let mut leased = Leased { body, lease };
        if leased.body.is_end_stream() {
            leased.give_back();
        }
        leased
    }
}

impl ConnectLimits {
    pub(super) async fn wait(&self, target: &Target) -> Option<OwnedSemaphorePermit> {
        let limits = {
            let mut origins = self.0.locked();
            origins.retain(|_, limits| limits.strong_count() > 0);
            origins.get(target.origin()).and_then(Weak::upgrade).unwrap_or_else(|| {
                let limits = Arc::new(Semaphore::new(MAX_OPENING_PER_ORIGIN));
                origins.insert(target.origin().to_owned(), Arc::downgrade(&limits));
                limits
            })
        };
        limits.acquire_owned().await.ok()
    }
}

impl Connection {
    fn share(&mut self) -> Option<Self> {
        let Sender::Http2(sender) = &self.sender else { return None };
        self.last_used = clock::now();
        Some(Self {
            sender: Sender::Http2(sender.clone()),
            route: self.route.clone(),
            peer: self.peer.clone(),
            ..*self
        })
    }

    fn is_worth_keeping(&self) -> bool {
        let is_closed = match &self.sender {
            Sender::Http1(sender) => sender.is_closed(),
            Sender::Http2(sender) => sender.is_closed(),
        };
        !is_closed && clock::since(self.last_used) < MAX_IDLE
    }
}

impl Leased {
    fn give_back(&mut self) {
        let Some((pool, connection)) = self.lease.take() else { return };
        let mut origins = pool.0.locked();
        let connections = origins.entry(connection.route.clone()).or_default();
        if connections.len() >= MAX_IDLE_PER_ORIGIN {
            connections.remove(0);
        }
        connections.push(Connection { last_used: clock::now(), ..connection });
    }
}

impl Body for Leased {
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

pub(super) type Sent = Either<Attempt, Empty<Bytes>>;
