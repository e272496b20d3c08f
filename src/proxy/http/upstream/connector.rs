//! Opens a connection to an origin: directly or through an upstream proxy, then TLS, and then HTTP's handshake.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use hyper::Version;
use hyper::client::conn::{http1, http2};
use hyper_util::rt::TokioIo;
use rustls::{ClientConnection, ProtocolVersion};
use tokio::io::BufReader;
use tokio::time::timeout;

use super::abrupt::MayEndAbruptly;
use super::chain::{Chain, UserProxies};
use super::dial;
use super::link::{Chaining, Link};
use super::pool::{Connection, Route, Sender};
use super::trust::TlsMode;
use crate::config::Settings;
use crate::guard::Permit;
use crate::guard::namespace::Namespace;
use crate::model::policy::Name;
use crate::proxy::http::failure::Failure;
use crate::proxy::http::limits::{CONNECTION_WINDOW, MAX_HEAD_BYTES, MAX_HEADERS, READ_BYTES, STREAM_WINDOW};
use crate::proxy::http::target::Target;
use crate::proxy::http::tasks::Tasks;
use crate::proxy::http::wire::Stream;
use crate::record::Peer;
use crate::store::redact::Writer;

/// How long TCP, an upstream proxy's tunnel and TLS may take together.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);

pub(in crate::proxy::http) struct Connector {
    /// The command's network namespace, under `--isolate`.
    pub(in crate::proxy::http) isolated: OnceLock<Arc<Namespace>>,
    settings: Arc<Settings>,
    /// The proxy that `--upstream-proxy` names.
    configured_proxy: Option<Chain>,
    user_proxies: UserProxies,
    writer: Arc<Writer>,
    tasks: Tasks,
}

impl Connector {
    pub(super) fn new(settings: Arc<Settings>, writer: Arc<Writer>, tasks: Tasks) -> Self {
        let configured_proxy = settings
            .upstream_proxy
            .as_ref()
            .map(|url| Chain::new(url, "--upstream-proxy", &writer.redactor));
        let user_proxies = if settings.inherits_proxy {
            UserProxies::read(&writer)
        } else {
            UserProxies::default()
        };
        Self {
            isolated: OnceLock::new(),
            settings,
            configured_proxy,
            user_proxies,
            writer,
            tasks,
        }
    }

    /// Whether an upstream proxy will look up and dial `target`, so that we do neither.
    pub(in crate::proxy::http) fn is_chained(&self, target: &Target, link: &Link) -> bool {
        self.chain_to(target, link).is_some()
    }

    /// Makes a TLS handshake on `stream`, and then hangs up. Returns `false` only if the origin shows a certificate
    /// that `link` does not accept.
    pub(in crate::proxy::http) async fn is_trusted(&self, stream: impl Stream, target: &Target, link: &Link) -> bool {
        let mode = TlsMode {
            verifies_certificate: !self.is_insecure(target),
            offers_http2: false,
        };
        match with_connect_timeout(target, link.trust.secure(stream, target, mode)).await {
            Ok(_) => true,
            Err(failure) => !failure.is_certificate_error(),
        }
    }

    /// Opens a raw byte stream to the origin, without starting TLS or HTTP on it.
    pub(in crate::proxy::http) async fn tunnel(
        &self,
        target: &Target,
        permit: &Permit,
        link: &Link,
    ) -> Result<Box<dyn Stream>, Failure> {
        let opening = async {
            if let Some(chain) = self.chain_to(target, link) {
                return chain.tunnel(permit, &link.trust, &self.tasks).await;
            }
            let dialled = dial::origin(permit, self.isolated.get()).await?;
            Ok(Box::new(dialled.stream) as Box<dyn Stream>)
        };
        with_connect_timeout(target, opening).await
    }

    /// Opens a connection that is ready for requests, and registers it with the link's pool.
    pub(super) async fn connect(
        &self,
        target: &Target,
        permit: &Permit,
        link: &Link,
        route: Route,
    ) -> Result<Connection, Failure> {
        let mut peer = Peer {
            is_http2: route.version == Some(Version::HTTP_2),
            ..Peer::default()
        };
        let mut stream = if let Some(dialled) = link.take_dialled() {
            dialled
        } else if let Some(chain) = self.forwarder(target, link) {
            chain.connect(&link.trust).await?
        } else if let Some(chain) = self.chain_to(target, link) {
            chain.tunnel(permit, &link.trust, &self.tasks).await?
        } else {
            let dialled = dial::origin(permit, self.isolated.get()).await?;
            peer.address = Some(dialled.address);
            Box::new(dialled.stream)
        };
        if target.is_tls() {
            let buffered = BufReader::with_capacity(READ_BYTES, stream);
            let mode = TlsMode {
                verifies_certificate: route.is_verified,
                offers_http2: route.version.is_none(),
            };
            let tls = link.trust.secure(buffered, target, mode).await?;
            if !route.is_verified {
                self.warn_of_unverified(target);
            }
            let (_, session) = tls.get_ref();
            describe_session(&mut peer, session);
            stream = Box::new(tls);
        }
        let stream = Box::new(MayEndAbruptly(stream));
        let handshake = if peer.is_http2 {
            self.start_http2(stream).await
        } else {
            self.start_http1(stream).await
        };
        let sender = handshake.map_err(|error| Failure::of_exchange(target, &error))?;
        Ok(link.pool.adopt(route, peer, sender))
    }

    /// Returns the upstream proxy if the request should be sent to it directly, with an absolute URL, as plain HTTP is.
    /// All other traffic through an upstream proxy uses a tunnel.
    pub(super) fn forwarder(&self, target: &Target, link: &Link) -> Option<&Chain> {
        if target.url.scheme() != "http" || link.is_fixed() {
            return None;
        }
        self.chain_to(target, link).filter(|chain| chain.forwards_plain_http())
    }

    /// Whether `--insecure-upstream` names the target.
    pub(super) fn is_insecure(&self, target: &Target) -> bool {
        let hosts = &self.settings.insecure_upstream;
        hosts.iter().any(|host| host.matches(&target.url))
    }

    /// Returns the upstream proxy through which `target` is reached, if there is one.
    fn chain_to(&self, target: &Target, link: &Link) -> Option<&Chain> {
        let chain = match link.chaining {
            Chaining::Never => return None,
            Chaining::AsEnvironmentSays => self.user_proxies.towards(target)?,
            Chaining::BeyondThisMachine => match &self.configured_proxy {
                Some(chain) => chain,
                None if self.is_local_or_pinned(target) => return None,
                None => self.user_proxies.towards(target)?,
            },
        };
        chain.covers(target).then_some(chain)
    }

    fn is_local_or_pinned(&self, target: &Target) -> bool {
        Name::of(&target.url).is_some_and(|name| name.is_this_machine() || self.settings.policy.is_pinned(&name))
    }

    fn warn_of_unverified(&self, target: &Target) {
        let host = target.authority();
        let why = if self.is_insecure(target) {
            "--insecure-upstream"
        } else {
            "the client ignores certificate errors"
        };
        self.writer
            .warn(format!("the certificate of {host} was not verified ({why})"));
    }

    async fn start_http2(&self, stream: Box<dyn Stream>) -> hyper::Result<Sender> {
        let mut builder = http2::Builder::new(self.tasks.clone());
        builder
            .initial_stream_window_size(STREAM_WINDOW)
            .initial_connection_window_size(CONNECTION_WINDOW)
            .max_header_list_size(MAX_HEAD_BYTES as u32);
        let (sender, connection) = builder.handshake(TokioIo::new(stream)).await?;
        self.tasks.spawn(connection);
        Ok(Sender::Http2(sender))
    }

    async fn start_http1(&self, stream: Box<dyn Stream>) -> hyper::Result<Sender> {
        let mut builder = http1::Builder::new();
        builder
            .preserve_header_case(true)
            .title_case_headers(true)
            .max_headers(MAX_HEADERS)
            .max_buf_size(MAX_HEAD_BYTES);
        // Chromium puts up with all of these faults in a response.
        builder
            .allow_spaces_after_header_name_in_responses(true)
            .allow_obsolete_multiline_headers_in_responses(true)
            .ignore_invalid_headers_in_responses(true);
        let (sender, connection) = builder.handshake(TokioIo::new(stream)).await?;
        self.tasks.spawn(connection.with_upgrades());
        Ok(Sender::Http1(sender))
    }
}

pub(super) async fn with_connect_timeout<T>(
    target: &Target,
    connecting: impl Future<Output = Result<T, Failure>>,
) -> Result<T, Failure> {
    if let Ok(outcome) = timeout(CONNECT_TIMEOUT, connecting).await {
        return outcome;
    }
    let seconds = CONNECT_TIMEOUT.as_secs();
    let cause = format!("connecting to {} timed out after {seconds} s", target.authority());
    Err(Failure::new("ERR_CONNECTION_TIMED_OUT", cause))
}

/// Copies the negotiated protocol, TLS version and certificate to `peer`.
fn describe_session(peer: &mut Peer, session: &ClientConnection) {
    peer.is_http2 = session.alpn_protocol() == Some(b"h2");
    peer.is_tls_13 = session.protocol_version() == Some(ProtocolVersion::TLSv1_3);
    let leaf = session.peer_certificates().unwrap_or_default().first();
    peer.certificate = leaf.map(|leaf| leaf.to_vec());
}
