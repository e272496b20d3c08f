//! Sends a permitted request to its origin, in HTTP/2 or HTTP/1.1 as the origin prefers.
//!
//! A request is sent again if the origin says that it never processed it. So is a read, if a pooled connection died
//! under it. Nothing else is.

mod abrupt;
mod chain;
mod dial;
mod pool;
mod trust;
mod upload;

use std::collections::HashSet;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use h2::Reason;
use http_body_util::{Either, Empty};
use hyper::body::Incoming;
use hyper::client::conn::{http1, http2};
use hyper::header::{CONNECTION, CONTENT_LENGTH, EXPECT, HOST, HeaderValue, TE, TRANSFER_ENCODING};
use hyper::http::request::Parts;
use hyper::{HeaderMap, Request, Response, StatusCode, Uri, Version};
use hyper_util::rt::TokioIo;
use tokio::io::BufReader;
use tokio::sync::mpsc;
use tokio::time::timeout;

use super::failure::{Failure, source_of};
use super::headers;
use super::http::{CONNECTION_WINDOW, MAX_HEAD_BYTES, MAX_HEADERS, READ_BYTES, STREAM_WINDOW};
use super::tap::Tap;
use super::target::Target;
use super::tasks::Tasks;
use super::wire::Stream;
use crate::config::Settings;
use crate::gate::Permit;
use crate::locked::Locked;
use crate::namespace::Namespace;
use crate::record::Peer;
use crate::record::network::LogEntry;
use crate::redact::Writer;
use crate::run::Kind;
use abrupt::MayEndAbruptly;
use chain::Chain;
pub(super) use pool::Leased;
use pool::{ConnectLimits, Connection, Pool, Route, Sender, Sent};
pub(crate) use trust::Trust;
use upload::Upload;

/// For TCP, an upstream proxy's tunnel and TLS together.
const MAX_CONNECTING: Duration = Duration::from_secs(20);
const MAX_ATTEMPTS: usize = 6;

pub(super) struct Upstream {
    /// The command's network, under `--isolate`.
    pub(super) isolated: OnceLock<Arc<Namespace>>,
    settings: Arc<Settings>,
    trust: Trust,
    chain: Option<Chain>,
    pool: Pool,
    limits: ConnectLimits,
    /// The origins that have said `HTTP_1_1_REQUIRED`.
    without_http2: Mutex<HashSet<Arc<str>>>,
    writer: Arc<Writer>,
    tasks: Tasks,
}

pub(super) struct Outgoing<'a> {
    pub(super) head: &'a Parts,
    pub(super) target: &'a Target,
    pub(super) permit: &'a Permit,
    pub(super) entry: &'a LogEntry,
    pub(super) body: Option<Tap<Incoming>>,
    /// As its client has asked.
    pub(super) ignores_certificate: bool,
    /// Whether its client spoke HTTP/2 to the origin without TLS.
    pub(super) is_cleartext_http2: bool,
    pub(super) interims_to: Option<mpsc::Sender<(StatusCode, HeaderMap)>>,
}

impl Upstream {
    pub(super) fn new(settings: Arc<Settings>, trust: Trust, writer: Arc<Writer>, tasks: Tasks) -> Self {
        let chain = settings.upstream_proxy.as_ref().map(|url| Chain::new(url, &writer.redactor));
        Self {
            isolated: OnceLock::new(),
            settings,
            trust,
            chain,
            pool: Pool::default(),
            limits: ConnectLimits::default(),
            without_http2: Mutex::default(),
            writer,
            tasks,
        }
    }

    /// Whether the upstream proxy, not we, will look up and dial `target`.
    pub(super) fn is_chained(&self, target: &Target) -> bool {
        self.chain_to(target).is_some()
    }

    /// The response's extensions hold its [`Peer`].
    pub(super) async fn send(&self, outgoing: Outgoing<'_>) -> Result<Response<Leased>, Failure> {
        let Outgoing { target, entry, .. } = outgoing;
        let patience = self.settings.upstream_timeout;
        let mut answer = std::pin::pin!(self.attempts(outgoing));
        let mut uploaded = 0;
        loop {
            if let Ok(answer) = timeout(patience, &mut answer).await {
                return answer;
            }
            let before = std::mem::replace(&mut uploaded, entry.edit(|draft| draft.uploaded()));
            if before == uploaded {
                return Err(Failure::new(
                    "ERR_TIMED_OUT",
                    format!(
                        "{} was silent for {}; --upstream-timeout waits longer",
                        target.authority(),
                        humantime::format_duration(patience)
                    ),
                ));
            }
        }
    }

    /// A bare connection, for a `passthrough` host.
    pub(super) async fn tunnel(&self, target: &Target, permit: &Permit) -> Result<Box<dyn Stream>, Failure> {
        in_time(target, async {
            match self.chain_to(target) {
                Some(chain) => chain.tunnel(permit, &self.tasks).await,
                None => Ok(Box::new(dial::origin(permit, self.isolated.get()).await?.0) as _),
            }
        })
        .await
    }

    async fn attempts(&self, mut outgoing: Outgoing<'_>) -> Result<Response<Leased>, Failure> {
        let Outgoing { head, target, permit, .. } = outgoing;
        let is_repeatable = permit.entry().kind == Kind::Read && head.method.is_safe() && outgoing.body.is_none();
        let is_coming = !head.headers.contains_key(EXPECT);
        let upload = outgoing.body.take().map(|body| Upload::new(body, is_coming, self.tasks.clone()));
        let mut attempt = 0;
        loop {
            attempt += 1;
            let (route, may_reuse) = (self.route(&outgoing), attempt < MAX_ATTEMPTS && !target.is_socket());
            let pooled = || may_reuse.then(|| Some((self.pool.take(&route, permit, is_repeatable)?, true))).flatten();
            let opening = async || {
                let _turn = self.limits.wait(target).await;
                match pooled() {
                    Some(freed_meanwhile) => Ok(freed_meanwhile),
                    None => Ok((self.connect(target, permit, route.clone()).await?, false)),
                }
            };
            let (mut connection, was_pooled) = match pooled() {
                Some(pooled) => pooled,
                None => Box::pin(in_time(target, opening())).await?,
            };
            let request = self.request(&outgoing, upload.as_ref(), matches!(connection.sender, Sender::Http2(_)))?;
            let sent = match &mut connection.sender {
                Sender::Http1(sender) => sender.try_send_request(request).await,
                Sender::Http2(sender) => sender.try_send_request(request).await,
            };
            let mut error = match sent {
                Ok(mut response) => {
                    self.forwarder(target).map_or(Ok(()), |chain| chain.check_sign_in(response.status()))?;
                    response.extensions_mut().insert(connection.peer.clone());
                    return Ok(response.map(|body| self.pool.lease(connection, body)));
                }
                Err(error) => error,
            };
            self.pool.retire(&connection);
            // hyper hands a request back only if none of it was written.
            let is_unsent = error.take_message().is_some();
            let (error, has_died) = (error.into_error(), is_unsent || is_repeatable);
            let refusal = refusal(&error);
            if refusal == Some(Reason::HTTP_1_1_REQUIRED) {
                self.without_http2.locked().insert(route.origin);
            }
            let may_repeat = refusal.is_some() || was_pooled && has_died && !error.is_parse();
            if !may_repeat || attempt == MAX_ATTEMPTS || !upload.as_ref().is_none_or(Upload::is_whole) {
                return Err(Failure::of_exchange(target, &error));
            }
        }
    }

    fn route(&self, outgoing: &Outgoing<'_>) -> Route {
        let Outgoing { target, permit, ignores_certificate, is_cleartext_http2, .. } = *outgoing;
        let origin: Arc<str> = format!("{}://{}", target.url.scheme(), permit.authority()).into();
        let version = if target.is_socket() || self.without_http2.locked().contains(&origin) {
            Some(Version::HTTP_11)
        } else {
            (is_cleartext_http2 && !self.is_chained(target)).then_some(Version::HTTP_2)
        };
        Route { origin, is_verified: !(target.is_tls() && (ignores_certificate || self.is_insecure(target))), version }
    }

    fn is_insecure(&self, target: &Target) -> bool {
        self.settings.insecure_upstream.iter().any(|host| host.matches(&target.url))
    }

    async fn connect(&self, target: &Target, permit: &Permit, route: Route) -> Result<Connection, Failure> {
        let (mut stream, address): (Box<dyn Stream>, _) = match (self.forwarder(target), self.chain_to(target)) {
            (Some(chain), _) => (Box::new(chain.connect().await?), None),
            (None, Some(chain)) => (chain.tunnel(permit, &self.tasks).await?, None),
            (None, None) => {
                dial::origin(permit, self.isolated.get()).await.map(|(tcp, peer)| (Box::new(tcp) as _, Some(peer)))?
            }
        };
        let mut peer = Peer { address, is_http2: route.version == Some(Version::HTTP_2), ..Peer::default() };
        if target.is_tls() {
            let buffered = BufReader::with_capacity(READ_BYTES, stream);
            let tls = self.trust.secure(buffered, target, route.is_verified, route.version.is_none()).await?;
            if !route.is_verified {
                let why = if self.is_insecure(target) {
                    "--insecure-upstream"
                } else {
                    "the client ignores certificate errors"
                };
                self.writer.warn(format!("the certificate of {} was not verified ({why})", target.authority()));
            }
            let session = tls.get_ref().1;
            peer.is_http2 = session.alpn_protocol() == Some(b"h2");
            peer.is_tls_13 = session.protocol_version() == Some(rustls::ProtocolVersion::TLSv1_3);
            peer.certificate = session.peer_certificates().and_then(<[_]>::first).map(|leaf| leaf.to_vec());
            stream = Box::new(tls);
        }
        let sender = self.handshake(Box::new(MayEndAbruptly(stream)), peer.is_http2).await;
        Ok(self.pool.adopt(route, peer, sender.map_err(|error| Failure::of_exchange(target, &error))?))
    }

    async fn handshake(&self, stream: Box<dyn Stream>, is_http2: bool) -> hyper::Result<Sender> {
        if is_http2 {
            let mut client = http2::Builder::new(self.tasks.clone());
            client.initial_stream_window_size(STREAM_WINDOW).initial_connection_window_size(CONNECTION_WINDOW);
            client.max_header_list_size(MAX_HEAD_BYTES as u32);
            let (sender, connection) = client.handshake(TokioIo::new(stream)).await?;
            self.tasks.spawn(connection);
            return Ok(Sender::Http2(sender));
        }
        let mut client = http1::Builder::new();
        client
            .preserve_header_case(true)
            .title_case_headers(true)
            .max_headers(MAX_HEADERS)
            .max_buf_size(MAX_HEAD_BYTES);
        // Chromium takes all of these.
        client.allow_spaces_after_header_name_in_responses(true).allow_obsolete_multiline_headers_in_responses(true);
        client.ignore_invalid_headers_in_responses(true);
        let (sender, connection) = client.handshake(TokioIo::new(stream)).await?;
        self.tasks.spawn(connection.with_upgrades());
        Ok(Sender::Http1(sender))
    }

    fn request(
        &self,
        outgoing: &Outgoing<'_>,
        upload: Option<&Upload>,
        is_http2: bool,
    ) -> Result<Request<Sent>, Failure> {
        let Outgoing { head, target, permit, .. } = *outgoing;
        let absolute = |scheme: &str, authority: &[u8]| {
            let uri = Uri::builder().scheme(scheme).authority(authority).path_and_query(target.path.clone()).build();
            uri.map_err(|error| {
                Failure::new("ERR_INVALID_URL", format!("{} is not a valid address ({error})", target.address))
            })
        };
        let mut request =
            Request::new(upload.map_or(Either::Right(Empty::new()), |it| Either::Left(it.attempt(is_http2))));
        *request.method_mut() = head.method.clone();
        if is_http2 {
            let host = head.headers.get(HOST).map_or(target.authority().as_bytes(), HeaderValue::as_bytes);
            (*request.version_mut(), *request.uri_mut()) = (Version::HTTP_2, absolute(target.url.scheme(), host)?);
            *request.headers_mut() = headers::without(&head.headers, &[HOST, CONNECTION, TRANSFER_ENCODING]);
            return Ok(request);
        }
        // The extensions hold the case of the headers' names.
        (*request.headers_mut(), *request.extensions_mut()) = (head.headers.clone(), head.extensions.clone());
        if upload.is_some() && !head.headers.contains_key(CONTENT_LENGTH) {
            request.headers_mut().entry(TRANSFER_ENCODING).or_insert(HeaderValue::from_static("chunked"));
        }
        if head.headers.contains_key(TE) {
            request.headers_mut().append(CONNECTION, HeaderValue::from_static("TE"));
        }
        *request.uri_mut() = match self.forwarder(target) {
            Some(chain) => {
                chain.sign(request.headers_mut());
                absolute("http", permit.authority().trim_end_matches(":80").as_bytes())?
            }
            None => target.path.clone().into(),
        };
        if let Some(interims) = outgoing.interims_to.clone() {
            // The client has had its `100 Continue` from us, when its body was first read.
            hyper::ext::on_informational(&mut request, move |interim| {
                if interim.status() != StatusCode::CONTINUE {
                    let _ = interims.try_send((interim.status(), interim.headers().clone()));
                }
            });
        }
        Ok(request)
    }

    fn chain_to(&self, target: &Target) -> Option<&Chain> {
        self.chain.as_ref().filter(|chain| chain.covers(target))
    }

    /// Plain HTTP is handed to an upstream proxy as a request. All else goes through a tunnel.
    fn forwarder(&self, target: &Target) -> Option<&Chain> {
        self.chain_to(target).filter(|_| target.url.scheme() == "http")
    }
}

/// How an HTTP/2 origin has said that it did not process a request, if it has (RFC 9113, 8.7).
fn refusal(error: &hyper::Error) -> Option<Reason> {
    let said = source_of::<h2::Error>(error).filter(|error| error.is_remote())?;
    // Only the streams after the last that a GOAWAY names fail with it.
    let is_refusal = |reason: &Reason| match *reason {
        Reason::REFUSED_STREAM | Reason::HTTP_1_1_REQUIRED => true,
        reason => reason == Reason::NO_ERROR && said.is_go_away(),
    };
    said.reason().filter(is_refusal)
}

async fn in_time<T>(target: &Target, connecting: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    timeout(MAX_CONNECTING, connecting).await.unwrap_or_else(|_| {
        let seconds = MAX_CONNECTING.as_secs();
        Err(Failure::new(
            "ERR_CONNECTION_TIMED_OUT",
            format!("connecting to {} timed out after {seconds} s", target.authority()),
        ))
    })
}
