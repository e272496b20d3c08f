//! Sends a permitted request to its origin, in HTTP/2 or HTTP/1.1 as the origin prefers.
//!
//! A request is retried in only two cases. The first is when an HTTP/2 origin says that it did not process it. The
//! second is when a pooled connection turns out to be dead, and the request is a read or none of it was written.

mod abrupt;
mod chain;
mod connector;
mod dial;
mod link;
mod no_proxy;
mod outgoing;
mod pool;
mod trust;
mod upload;
mod verifier;

use std::collections::HashSet;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use h2::Reason;
use hyper::header::EXPECT;
use hyper::{Response, Version};
use tokio::time::timeout;

use super::failure::{Failure, source_of};
use super::target::Target;
use super::tasks::Tasks;
use crate::config::Settings;
use crate::model::policy::Party;
use crate::model::run::Kind;
use crate::store::redact::Writer;
use crate::system::locked::Locked;
use connector::{Connector, with_connect_timeout};
use link::Chaining;
pub(super) use link::Link;
pub(super) use outgoing::{Interim, Outgoing};
pub(super) use pool::LeasedBody;
use pool::{ConnectLimits, Connection, Pool, Route, Sender};
pub(crate) use trust::{TRUST_VARIABLES, Trust};
use upload::Upload;

/// The most attempts at one request. The last attempt always gets a new connection.
const MAX_ATTEMPTS: usize = 6;

/// The side of the proxy that faces origins.
pub(super) struct Upstream {
    pub(super) connector: Connector,
    settings: Arc<Settings>,
    /// The authorities that are trusted for browsers and their clients.
    trust: Arc<Trust>,
    /// `trust` plus the authorities in variables such as `SSL_CERT_FILE`, which the wrapped command's programs would
    /// trust without the proxy. It is loaded on first use.
    command_trust: OnceLock<Arc<Trust>>,
    /// The connections that are shared by all links without a pool of their own.
    pool: Pool,
    connect_limits: ConnectLimits,
    /// The origins that have answered `HTTP_1_1_REQUIRED`.
    http1_origins: Mutex<HashSet<Arc<str>>>,
    tasks: Tasks,
}

/// The connection on which one attempt is made.
struct Acquired {
    connection: Connection,
    /// Whether it came from the pool, in which case the origin may have closed it just now.
    is_reused: bool,
}

impl Upstream {
    pub(super) fn new(settings: Arc<Settings>, trust: Trust, writer: Arc<Writer>, tasks: Tasks) -> Self {
        Self {
            connector: Connector::new(settings.clone(), writer, tasks.clone()),
            settings,
            trust: trust.into(),
            command_trust: OnceLock::new(),
            pool: Pool::default(),
            connect_limits: ConnectLimits::default(),
            http1_origins: Mutex::default(),
            tasks,
        }
    }

    /// Builds the upstream settings for a connection that a client has made to one of the proxy's ports.
    pub(super) fn link(&self, party: Party) -> Link {
        let max_silence = self.max_silence(party);
        if party.meets_only_prohibitions() {
            Link::new(
                Pool::default(),
                self.command_trust(),
                Chaining::AsEnvironmentSays,
                max_silence,
            )
        } else {
            Link::new(
                self.pool.clone(),
                self.trust.clone(),
                Chaining::BeyondThisMachine,
                max_silence,
            )
        }
    }

    /// Builds the upstream settings for a direct connection that was diverted to the proxy. `authorities` is PEM text
    /// with further certificates to trust.
    pub(super) fn diverted_link(&self, party: Party, authorities: &str) -> Link {
        let mut trust = self.command_trust();
        if !authorities.is_empty() {
            trust = trust.with_authorities(authorities.as_bytes());
        }
        let chaining = if party.meets_only_prohibitions() {
            Chaining::Never
        } else {
            Chaining::BeyondThisMachine
        };
        Link::new(Pool::default(), trust, chaining, self.max_silence(party))
    }

    /// Sends a request and waits for the head of its response, whose extensions include the origin's
    /// [`Peer`](crate::record::Peer).
    pub(super) async fn send(&self, outgoing: Outgoing<'_>) -> Result<Response<LeasedBody>, Failure> {
        let Outgoing {
            target, entry, link, ..
        } = outgoing;
        let Some(max_silence) = link.max_silence else {
            return self.send_with_retries(outgoing).await;
        };
        let mut sending = std::pin::pin!(self.send_with_retries(outgoing));
        let mut uploaded_before = 0;
        loop {
            if let Ok(outcome) = timeout(max_silence, &mut sending).await {
                return outcome;
            }
            // The timeout restarts as long as the upload is making progress.
            let uploaded = entry.edit(|draft| draft.uploaded());
            if uploaded == uploaded_before {
                return Err(silent_origin(target, max_silence));
            }
            uploaded_before = uploaded;
        }
    }

    async fn send_with_retries(&self, mut outgoing: Outgoing<'_>) -> Result<Response<LeasedBody>, Failure> {
        let Outgoing {
            head,
            target,
            permit,
            link,
            ..
        } = outgoing;
        let is_repeatable = permit.entry().kind == Kind::Read && head.method.is_safe() && outgoing.body.is_none();
        let is_client_sending = !head.headers.contains_key(EXPECT);
        let upload = outgoing
            .body
            .take()
            .map(|body| Upload::new(body, is_client_sending, self.tasks.clone()));
        let mut attempt = 0;
        loop {
            attempt += 1;
            let route = self.route(&outgoing);
            let may_reuse = attempt < MAX_ATTEMPTS && !target.is_socket();
            let take_pooled = || {
                if may_reuse {
                    link.pool.take(&route, permit, is_repeatable)
                } else {
                    None
                }
            };
            let Acquired {
                mut connection,
                is_reused,
            } = self.acquire(&outgoing, &route, take_pooled).await?;

            let forwarder = self.connector.forwarder(target, link);
            let sent = match &mut connection.sender {
                Sender::Http1(sender) => {
                    let request = outgoing.http1_request(upload.as_ref(), forwarder)?;
                    sender.try_send_request(request).await
                }
                Sender::Http2(sender) => {
                    let request = outgoing.http2_request(upload.as_ref())?;
                    sender.try_send_request(request).await
                }
            };
            let mut error = match sent {
                Ok(mut response) => {
                    if let Some(forwarder) = forwarder {
                        forwarder.check_authenticated(response.status())?;
                    }
                    response.extensions_mut().insert(connection.peer.clone());
                    return Ok(response.map(|body| link.pool.lease(connection, body)));
                }
                Err(error) => error,
            };

            link.pool.retire(&connection);
            // hyper hands a request back only if none of it was written.
            let is_unsent = error.take_message().is_some();
            let error = error.into_error();
            let refusal = http2_refusal(&error);
            if refusal == Some(Reason::HTTP_1_1_REQUIRED) {
                self.http1_origins.locked().insert(route.origin);
            }
            let was_connection_stale = is_reused && !error.is_parse();
            let is_safe_to_repeat = refusal.is_some() || (was_connection_stale && (is_unsent || is_repeatable));
            if !is_safe_to_repeat || attempt == MAX_ATTEMPTS || !upload.as_ref().is_none_or(Upload::can_restart) {
                return Err(Failure::of_exchange(target, &error));
            }
        }
    }

    /// Returns a pooled connection from `take_pooled`, or else opens a new one.
    async fn acquire(
        &self,
        outgoing: &Outgoing<'_>,
        route: &Route,
        take_pooled: impl Fn() -> Option<Connection>,
    ) -> Result<Acquired, Failure> {
        let Outgoing {
            target, permit, link, ..
        } = *outgoing;
        if let Some(connection) = take_pooled() {
            return Ok(Acquired {
                connection,
                is_reused: true,
            });
        }
        let open = async || {
            let _turn = self.connect_limits.wait(target).await;
            // Another request may have opened or freed a connection during the wait.
            if let Some(connection) = take_pooled() {
                return Ok(Acquired {
                    connection,
                    is_reused: true,
                });
            }
            let connection = self.connector.connect(target, permit, link, route.clone()).await?;
            Ok(Acquired {
                connection,
                is_reused: false,
            })
        };
        // The future is large and seldom needed, so it is boxed.
        Box::pin(with_connect_timeout(target, open())).await
    }

    /// Works out which kind of connection a request needs.
    fn route(&self, outgoing: &Outgoing<'_>) -> Route {
        let Outgoing {
            target, permit, link, ..
        } = *outgoing;
        let origin: Arc<str> = format!("{}://{}", target.url.scheme(), permit.authority()).into();
        let version = if target.is_socket() || self.http1_origins.locked().contains(&origin) {
            Some(Version::HTTP_11)
        } else if outgoing.is_cleartext_http2 && !self.connector.is_chained(target, link) {
            Some(Version::HTTP_2)
        } else {
            None
        };
        let skips_verification =
            target.is_tls() && (outgoing.ignores_certificate || self.connector.is_insecure(target));
        Route {
            origin,
            is_verified: !skips_verification,
            version,
        }
    }

    /// Returns how long to wait for an origin's response. The wrapped command's programs get `None` if only
    /// prohibitions apply to them, so that their own timeouts stay in effect.
    fn max_silence(&self, party: Party) -> Option<Duration> {
        if party.meets_only_prohibitions() {
            None
        } else {
            Some(self.settings.upstream_timeout)
        }
    }

    fn command_trust(&self) -> Arc<Trust> {
        let load = || self.trust.with_authorities(&trust::named_by_environment());
        self.command_trust.get_or_init(load).clone()
    }
}

/// Returns the HTTP/2 error code, if it guarantees that the origin did not process the request (RFC 9113, 8.7).
fn http2_refusal(error: &hyper::Error) -> Option<Reason> {
    let error = source_of::<h2::Error>(error)?;
    if !error.is_remote() {
        return None;
    }
    let reason = error.reason()?;
    match reason {
        Reason::REFUSED_STREAM | Reason::HTTP_1_1_REQUIRED => Some(reason),
        // A graceful GOAWAY fails only the streams after the last one that the origin has processed.
        Reason::NO_ERROR if error.is_go_away() => Some(reason),
        _ => None,
    }
}

fn silent_origin(target: &Target, max_silence: Duration) -> Failure {
    let host = target.authority();
    let waited = humantime::format_duration(max_silence);
    let cause = format!("{host} was silent for {waited}; --upstream-timeout waits longer");
    Failure::new("ERR_TIMED_OUT", cause)
}
