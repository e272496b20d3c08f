//! Intercepts a CONNECT tunnel: acts as the origin, terminates TLS if the client uses it, and serves the HTTP inside.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use hyper::http::uri::Authority;
use rustls::AlertDescription::{BadCertificate, CertificateUnknown, UnknownCA};
use rustls::server::Acceptor;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::time::timeout;
use tokio_rustls::LazyConfigAcceptor;

use super::boxed::BoxError;
use super::limits::READ_BYTES;
use super::sniff::TLS_HANDSHAKE;
use super::state::{Client, Port};
use super::target::{Target, Tunnel, bare_host};
use super::upstream::Link;
use super::wire::Stream;
use crate::guard::Blocked;
use crate::model::run::Source;

/// If a client sends nothing for this long, it is assumed to be waiting for the server to speak first, so its protocol
/// is not HTTP.
const MAX_SILENCE: Duration = Duration::from_secs(30);

/// A tunnel in which the proxy acts as the origin.
pub(super) struct Interception<'a> {
    port: &'a Arc<Port>,
    /// The host and port as the client wrote them.
    authority: Authority,
    target: &'a Target,
    link: Link,
    /// Whether to present a certificate that no client trusts, because the origin's own certificate is untrusted.
    pub(super) is_untrusted: bool,
}

/// Says what a tunnel turned out to carry.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Content {
    /// The client sent at least one HTTP request.
    Requests,
    /// The client left without a request.
    Nothing,
    /// The client refused our certificate.
    CertificateRejected,
    /// The client spoke some other protocol, or waited for the server to speak.
    NotHttp,
}

impl<'a> Interception<'a> {
    pub(super) fn new(port: &'a Arc<Port>, authority: Authority, target: &'a Target, link: Link) -> Self {
        Self {
            port,
            authority,
            target,
            link,
            is_untrusted: false,
        }
    }

    /// Serves the tunnel until it closes. Logs a block if it did not carry HTTP, and warns if the client rejected our
    /// certificate.
    pub(super) async fn serve_or_refuse(self, stream: impl Stream) {
        let Self {
            port,
            target,
            is_untrusted,
            ..
        } = self;
        match self.serve(stream).await {
            Content::NotHttp => {
                port.refuse_tunnel(
                    target,
                    "the tunnel holds something other than HTTP, which cannot be judged",
                    None,
                );
            }
            Content::CertificateRejected if !is_untrusted => port.proxy.writer.warn(format!(
                "a client refused the proxy's certificate; have it trust the run's CA file, \
                 or leave its host unread with --passthrough {}",
                target.authority()
            )),
            Content::CertificateRejected => port.proxy.writer.warn(format!(
                "a rule has the TLS to {} read, and the run does not know the authority behind its certificate; \
                 if the command trusts one of its own there, name that file with --upstream-ca",
                target.authority()
            )),
            Content::Requests | Content::Nothing => {}
        }
    }

    /// Serves the tunnel until it closes.
    pub(super) async fn serve(self, stream: impl Stream) -> Content {
        let mut stream = BufReader::with_capacity(READ_BYTES, stream);
        let is_tls = match timeout(MAX_SILENCE, stream.fill_buf()).await {
            Ok(Ok([first, ..])) => *first == TLS_HANDSHAKE,
            Ok(_) => return Content::Nothing,
            Err(_) => return Content::NotHttp,
        };
        if is_tls {
            return self.serve_tls(stream).await;
        }
        let tunnel = Tunnel {
            authority: self.authority.clone(),
            is_tls: false,
            server_name: None,
        };
        self.serve_requests(stream, tunnel).await
    }

    /// Makes the TLS handshake with a certificate for the name that the client asks for, and serves what follows.
    async fn serve_tls(self, stream: impl Stream) -> Content {
        let proxy = &self.port.proxy;
        let issuer = if self.is_untrusted {
            &proxy.untrusted_authority
        } else {
            &proxy.authority
        };
        let handshake = async {
            let hello = LazyConfigAcceptor::new(Acceptor::default(), stream).await?;
            let server_name = hello.client_hello().server_name().map(str::to_owned);
            let host = server_name.clone().unwrap_or_else(|| bare_host(&self.target.url));
            let config = issuer.server_for(&host).map_err(io::Error::other)?;
            io::Result::Ok((hello.into_stream(config).await?, server_name))
        };
        let (stream, server_name) = match handshake.await {
            Ok(secured) => secured,
            Err(error) => return Content::of_failed_handshake(&error),
        };
        let tunnel = Tunnel {
            authority: self.authority.clone(),
            is_tls: true,
            server_name,
        };
        self.serve_requests(stream, tunnel).await
    }

    async fn serve_requests(self, stream: impl Stream, tunnel: Tunnel) -> Content {
        let client = Client::new(self.port.clone(), Some(tunnel), self.link);
        let served = client.clone().serve(stream, None).await;
        if client.spoke_http.load(Ordering::Relaxed) {
            Content::Requests
        } else if served.is_err_and(is_not_http) {
            Content::NotHttp
        } else {
            Content::Nothing
        }
    }
}

impl Content {
    fn of_failed_handshake(error: &io::Error) -> Self {
        match error.get_ref().and_then(|cause| cause.downcast_ref()) {
            Some(rustls::Error::AlertReceived(UnknownCA | BadCertificate | CertificateUnknown)) => {
                Self::CertificateRejected
            }
            Some(rustls::Error::NoApplicationProtocol | rustls::Error::InvalidMessage(_)) => Self::NotHttp,
            _ => Self::Nothing,
        }
    }
}

impl Port {
    /// Journals and logs a tunnel that is blocked. `status` is what its CONNECT is answered with.
    pub(super) fn refuse_tunnel(&self, target: &Target, reason: &str, status: Option<u16>) -> Blocked {
        let place = format!("tcp://{}:{}", target.host(), target.port());
        let blocked = self
            .proxy
            .guard
            .refuse_to(self.party(), "CONNECT", &place, reason, None);
        self.proxy
            .network
            .unsent(&blocked.entry, target.host(), Source::Guard, status);
        blocked
    }
}

/// Whether serving a connection failed because its bytes were not an HTTP request.
fn is_not_http(error: BoxError) -> bool {
    let Some(error) = error.downcast_ref::<hyper::Error>() else {
        return false;
    };
    error.is_incomplete_message() || (error.is_parse() && !error.is_parse_too_large())
}
