//! Connects through an upstream proxy, such as a corporate one, to every origin that is not in `NO_PROXY`. The proxy
//! comes from `--upstream-proxy` or from variables such as `HTTPS_PROXY`.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use http_body_util::Empty;
use hyper::body::Incoming;
use hyper::client::conn::http1;
use hyper::header::{HOST, HeaderValue, PROXY_AUTHORIZATION};
use hyper::{HeaderMap, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use percent_encoding::percent_decode_str;
use tokio_socks::tcp::Socks5Stream;
use url::Url;

use super::dial;
use super::no_proxy::Exception;
use super::trust::{TlsMode, Trust};
use crate::guard::Permit;
use crate::proxy::http::boxed::BoxError;
use crate::proxy::http::failure::{Failure, root_cause};
use crate::proxy::http::target::{Target, bare_host};
use crate::proxy::http::tasks::Tasks;
use crate::proxy::http::wire::Stream;
use crate::store::redact::{Redactor, Writer};

/// The port of a SOCKS proxy whose URL names none.
const SOCKS_PORT: u16 = 1080;

/// An upstream proxy that we chain to.
pub(super) struct Chain {
    /// The flag or the variable that names the proxy, for use in messages.
    source: &'static str,
    protocol: Protocol,
    host: String,
    port: u16,
    credentials: Option<Credentials>,
    /// The hosts that are reached without this proxy.
    exceptions: Vec<Exception>,
}

struct Credentials {
    user: String,
    password: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Protocol {
    Http,
    Https,
    Socks5,
}

/// The proxies from the user's own `HTTP_PROXY` and similar variables, which we override for the wrapped command.
#[derive(Default)]
pub(super) struct UserProxies {
    http: Option<Chain>,
    https: Option<Chain>,
}

impl UserProxies {
    pub(super) fn read(writer: &Writer) -> Self {
        Self {
            http: Chain::from_environment(&["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"], writer),
            https: Chain::from_environment(&["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"], writer),
        }
    }

    /// Returns the proxy for the target's scheme.
    pub(super) fn towards(&self, target: &Target) -> Option<&Chain> {
        if target.is_tls() {
            self.https.as_ref()
        } else {
            self.http.as_ref()
        }
    }
}

impl Chain {
    /// Describes the proxy at `url`. Its credentials are registered with `redactor`, so that they stay out of the
    /// record.
    pub(super) fn new(url: &Url, source: &'static str, redactor: &Redactor) -> Self {
        let credentials = Credentials::in_url(url);
        if let Some(credentials) = &credentials {
            redactor.learn_password(&credentials.password);
            redactor.learn(&credentials.basic_token());
        }
        let protocol = match url.scheme() {
            "http" => Protocol::Http,
            "https" => Protocol::Https,
            _ => Protocol::Socks5,
        };
        Self {
            source,
            protocol,
            host: bare_host(url),
            port: url.port_or_known_default().unwrap_or(SOCKS_PORT),
            credentials,
            exceptions: Exception::all_in_environment(),
        }
    }

    /// Reads the first of `variables` that is set. If its value cannot be used, this warns and tries no other.
    fn from_environment(variables: &[&'static str], writer: &Writer) -> Option<Self> {
        for &name in variables {
            let value = std::env::var(name).unwrap_or_default();
            if value.trim().is_empty() {
                continue;
            }
            let Some(url) = parse_proxy_url(&value) else {
                writer.warn(format!(
                    "{name} is not used, since it is no http://, https:// or socks5:// address"
                ));
                return None;
            };
            return Some(Self::new(&url, name, &writer.redactor));
        }
        None
    }

    /// Whether a plain HTTP request can be handed to this proxy without a tunnel.
    pub(super) fn forwards_plain_http(&self) -> bool {
        self.protocol != Protocol::Socks5
    }

    /// Whether `target` is reached through this proxy, which it is unless `NO_PROXY` names it.
    pub(super) fn covers(&self, target: &Target) -> bool {
        let host = bare_host(&target.url);
        let host = host.trim_end_matches('.');
        !self
            .exceptions
            .iter()
            .any(|exception| exception.covers(host, target.port()))
    }

    /// Sets `Proxy-Authorization`, if the proxy's URL has credentials.
    pub(super) fn add_credentials(&self, headers: &mut HeaderMap) {
        if let Some(credentials) = &self.credentials
            && let Ok(value) = HeaderValue::try_from(format!("Basic {}", credentials.basic_token()))
        {
            headers.insert(PROXY_AUTHORIZATION, value);
        }
    }

    /// Fails if `status` says that the proxy wants other credentials.
    pub(super) fn check_authenticated(&self, status: StatusCode) -> Result<(), Failure> {
        if status == StatusCode::PROXY_AUTHENTICATION_REQUIRED {
            return Err(self.failure("wants a valid user and password (407); write them as http://USER:PASSWORD@HOST"));
        }
        Ok(())
    }

    /// Connects to the proxy itself, under TLS if its URL says `https`.
    pub(super) async fn connect(&self, trust: &Trust) -> Result<Box<dyn Stream>, Failure> {
        let unreachable = |why: String| self.failure(&format!("cannot be reached: {why}"));
        let stream = dial::upstream_proxy(&self.host, self.port)
            .await
            .map_err(|error| unreachable(error.to_string()))?;
        if self.protocol != Protocol::Https {
            return Ok(Box::new(stream));
        }
        let authority = self
            .host
            .parse()
            .map_err(|_| unreachable("TLS needs its name".into()))?;
        let proxy = Target::of_tunnel(&authority).map_err(unreachable)?;
        let mode = TlsMode {
            verifies_certificate: true,
            offers_http2: false,
        };
        let secured = trust
            .secure(stream, &proxy, mode)
            .await
            .map_err(|failure| unreachable(failure.cause))?;
        Ok(Box::new(secured))
    }

    /// Asks the proxy for a tunnel to the host and port that `permit` names.
    pub(super) async fn tunnel(
        &self,
        permit: &Permit,
        trust: &Trust,
        tasks: &Tasks,
    ) -> Result<Box<dyn Stream>, Failure> {
        let stream = self.connect(trust).await?;
        let authority = permit.authority();
        match self.protocol {
            Protocol::Socks5 => self.socks_tunnel(stream, &authority).await,
            Protocol::Http | Protocol::Https => self.http_tunnel(stream, &authority, tasks).await,
        }
    }

    async fn socks_tunnel(&self, stream: Box<dyn Stream>, authority: &str) -> Result<Box<dyn Stream>, Failure> {
        let tunnel = match &self.credentials {
            Some(Credentials { user, password }) => {
                Socks5Stream::connect_with_password_and_socket(stream, authority, user, password).await
            }
            None => Socks5Stream::connect_with_socket(stream, authority).await,
        };
        let tunnel = tunnel.map_err(|error| self.no_tunnel(authority, &error.to_string()))?;
        Ok(Box::new(tunnel))
    }

    async fn http_tunnel(
        &self,
        stream: Box<dyn Stream>,
        authority: &str,
        tasks: &Tasks,
    ) -> Result<Box<dyn Stream>, Failure> {
        let response = self.send_connect(stream, authority, tasks).await;
        let response = response.map_err(|error| self.no_tunnel(authority, &root_cause(&*error)))?;
        self.check_authenticated(response.status())?;
        if !response.status().is_success() {
            return Err(self.no_tunnel(authority, &response.status().to_string()));
        }
        let tunnel = hyper::upgrade::on(response).await;
        let tunnel = tunnel.map_err(|error| self.no_tunnel(authority, &root_cause(&error)))?;
        Ok(Box::new(TokioIo::new(tunnel)))
    }

    async fn send_connect(
        &self,
        stream: Box<dyn Stream>,
        authority: &str,
        tasks: &Tasks,
    ) -> Result<Response<Incoming>, BoxError> {
        let (mut sender, connection) = http1::handshake(TokioIo::new(stream)).await?;
        tasks.spawn(connection.with_upgrades());
        let mut request = Request::connect(authority)
            .header(HOST, authority)
            .body(Empty::<Bytes>::new())?;
        self.add_credentials(request.headers_mut());
        Ok(sender.send_request(request).await?)
    }

    fn no_tunnel(&self, authority: &str, why: &str) -> Failure {
        self.failure(&format!("gave no tunnel to {authority} ({why})"))
    }

    /// Builds a failure whose message is this proxy's name followed by `what`, such as "cannot be reached".
    fn failure(&self, what: &str) -> Failure {
        Failure::new(
            "ERR_PROXY_CONNECTION_FAILED",
            format!("the {} {}:{} {what}", self.source, self.host, self.port),
        )
    }
}

impl Credentials {
    fn in_url(url: &Url) -> Option<Self> {
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let user = decode(url.username());
        let password = decode(url.password().unwrap_or_default());
        if user.is_empty() && password.is_empty() {
            return None;
        }
        Some(Self { user, password })
    }

    /// Encodes the credentials for HTTP's Basic scheme.
    fn basic_token(&self) -> String {
        BASE64_STANDARD.encode(format!("{}:{}", self.user, self.password))
    }
}

/// Parses the value of a variable such as `HTTP_PROXY`. One without a scheme names an HTTP proxy.
fn parse_proxy_url(value: &str) -> Option<Url> {
    let parsed = if value.contains("://") {
        Url::parse(value)
    } else {
        Url::parse(&format!("http://{value}"))
    };
    parsed
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https" | "socks5" | "socks5h"))
}
