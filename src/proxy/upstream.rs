//! Sends a permitted request to its origin, in HTTP/2 or HTTP/1.1 as the origin prefers.
//!
//! A write goes out at most once. A read is sent again only if a pooled connection died under it.

mod abrupt;
mod chain;
mod dial;
mod pool;
mod trust;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use http_body_util::{Either, Empty};
use hyper::body::Incoming;
use hyper::client::conn::{http1, http2};
use hyper::header::{CONNECTION, CONTENT_LENGTH, HOST, HeaderValue, TE, TRANSFER_ENCODING};
use hyper::http::request::Parts;
use hyper::{HeaderMap, Request, Response, StatusCode, Uri, Version};
use hyper_util::rt::TokioIo;
use tokio::io::BufReader;
use tokio::sync::mpsc;
use tokio::time::timeout;

use super::failure::Failure;
use super::headers;
use super::http::{CONNECTION_WINDOW, MAX_HEAD_BYTES, MAX_HEADERS, READ_BYTES, STREAM_WINDOW};
use super::tap::Tap;
use super::target::Target;
use super::tasks::Tasks;
use super::wire::Stream;
use crate::config::Settings;
use crate::gate::Permit;
use crate::namespace::Namespace;
use crate::record::network::LogEntry;
use crate::redact::Writer;
use crate::run::Kind;
use abrupt::MayEndAbruptly;
use chain::Chain;
pub(super) use pool::Leased;
use pool::{ConnectLimits, Connection, Pool, Sender, Upload};
pub(crate) use trust::Trust;

/// For TCP, an upstream proxy's tunnel and TLS together.
const MAX_CONNECTING: Duration = Duration::from_secs(20);
const MAX_ATTEMPTS: usize = 4;

pub(super) struct Upstream {
    /// The command's network, under `--isolate`.
    pub(super) isolated: OnceLock<Arc<Namespace>>,
    settings: Arc<Settings>,
    trust: Trust,
    chain: Option<Chain>,
    pool: Pool,
    limits: ConnectLimits,
    writer: Arc<Writer>,
    tasks: Tasks,
}

pub(super) struct Outgoing<'a> {
    pub(super) head: &'a Parts,
    pub(super) target: &'a Target,
    pub(super) permit: &'a Permit,
    pub(super) entry: &'a LogEntry,
    pub(super) body: Option<Tap<Incoming>>,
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
            writer,
            tasks,
        }
    }

    /// Whether the upstream proxy, not we, will look up and dial `target`.
    pub(super) fn is_chained(&self, target: &Target) -> bool {
        self.chain_to(target).is_some()
    }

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
                return Err(Failure::timed_out(format!(
                    "{} was silent for {}; --upstream-timeout waits longer",
                    target.authority(),
                    humantime::format_duration(patience)
                )));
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
        let mut attempt = 0;
        loop {
            attempt += 1;
            let may_reuse = attempt < MAX_ATTEMPTS && !target.is_socket();
            let pooled = || may_reuse.then(|| Some((self.pool.take(target, permit, is_repeatable)?, true))).flatten();
            let opening = async || {
                let _turn = self.limits.wait(target).await;
                match pooled() {
                    Some(freed_meanwhile) => Ok(freed_meanwhile),
                    None => Ok((self.connect(target, permit).await?, false)),
                }
            };
            let (mut connection, was_pooled) = match pooled() {
                Some(pooled) => pooled,
                None => Box::pin(in_time(target, opening())).await?,
            };
            let request = self.request(&mut outgoing, matches!(connection.sender, Sender::Http2(_)))?;
            let sent = match &mut connection.sender {
                Sender::Http1(sender) => sender.try_send_request(request).await,
                Sender::Http2(sender) => sender.try_send_request(request).await,
            };
            let mut error = match sent {
                Ok(response) => {
                    self.forwarder(target).map_or(Ok(()), |chain| chain.check_sign_in(response.status()))?;
                    return Ok(response.map(|body| self.pool.lease(connection, body)));
                }
                Err(error) => error,
            };
            self.pool.retire(&connection);
            // hyper hands a request back only if none of it was written.
            match error.take_message().map(Request::into_body) {
                Some(Either::Left(body)) if was_pooled => outgoing.body = Some(body),
                Some(_) if was_pooled => {}
                _ if was_pooled && is_repeatable && !error.error().is_parse() => {}
                _ => return Err(Failure::of_exchange(target, &error.into_error())),
            }
        }
    }

    async fn connect(&self, target: &Target, permit: &Permit) -> Result<Connection, Failure> {
        let (mut stream, peer): (Box<dyn Stream>, _) = match (self.forwarder(target), self.chain_to(target)) {
            (Some(chain), _) => (Box::new(chain.connect().await?), None),
            (None, Some(chain)) => (chain.tunnel(permit, &self.tasks).await?, None),
            (None, None) => {
                dial::origin(permit, self.isolated.get()).await.map(|(tcp, peer)| (Box::new(tcp) as _, Some(peer)))?
            }
        };
        let mut is_http2 = false;
        if target.is_tls() {
            let is_verified = !self.settings.insecure_upstream.iter().any(|host| host.matches(&target.url));
            let tls = self.trust.secure(BufReader::with_capacity(READ_BYTES, stream), target, is_verified).await?;
            if !is_verified {
                let host = target.authority();
                self.writer.warn(format!("the certificate of {host} was not verified (--insecure-upstream)"));
            }
            is_http2 = tls.get_ref().1.alpn_protocol() == Some(b"h2");
            stream = Box::new(MayEndAbruptly(tls));
        }
        let sender = self.handshake(stream, is_http2).await.map_err(|error| Failure::of_exchange(target, &error))?;
        Ok(self.pool.adopt(target, permit, peer, sender))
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
        client.preserve_header_case(true).max_headers(MAX_HEADERS).max_buf_size(MAX_HEAD_BYTES);
        // Chromium takes all of these.
        client.allow_spaces_after_header_name_in_responses(true).allow_obsolete_multiline_headers_in_responses(true);
        client.ignore_invalid_headers_in_responses(true);
        let (sender, connection) = client.handshake(TokioIo::new(stream)).await?;
        self.tasks.spawn(connection.with_upgrades());
        Ok(Sender::Http1(sender))
    }

    fn request(&self, outgoing: &mut Outgoing<'_>, is_http2: bool) -> Result<Request<Upload>, Failure> {
        let Outgoing { head, target, permit, .. } = *outgoing;
        let absolute = |scheme: &str, authority: &[u8]| {
            let uri = Uri::builder().scheme(scheme).authority(authority).path_and_query(target.path.clone()).build();
            uri.map_err(|error| Failure::new(format!("{} is not a valid address ({error})", target.address)))
        };
        let has_body = outgoing.body.is_some();
        let mut request = Request::new(outgoing.body.take().map_or(Either::Right(Empty::new()), Either::Left));
        *request.method_mut() = head.method.clone();
        if is_http2 {
            let host = head.headers.get(HOST).map_or(target.authority().as_bytes(), HeaderValue::as_bytes);
            (*request.version_mut(), *request.uri_mut()) = (Version::HTTP_2, absolute("https", host)?);
            *request.headers_mut() = headers::without(&head.headers, &[HOST, TRANSFER_ENCODING]);
            return Ok(request);
        }
        // The extensions hold the case of the headers' names.
        (*request.headers_mut(), *request.extensions_mut()) = (head.headers.clone(), head.extensions.clone());
        if has_body && !head.headers.contains_key(CONTENT_LENGTH) {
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

async fn in_time<T>(target: &Target, connecting: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    timeout(MAX_CONNECTING, connecting).await.unwrap_or_else(|_| {
        let seconds = MAX_CONNECTING.as_secs();
        Err(Failure::timed_out(format!("connecting to {} timed out after {seconds} s", target.authority())))
    })
}
