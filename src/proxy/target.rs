//! Where a request is going, and every other host that it names on the way.

use hyper::HeaderMap;
use hyper::header::HOST;
use hyper::http::request::Parts;
use hyper::http::uri::{Authority, PathAndQuery};
use url::{Host, Position, Url};

use crate::policy::{self, BodyFacts};

/// What a CONNECT named, and what was then said inside it.
pub(super) struct Tunnel {
    pub(super) authority: Authority,
    pub(super) is_tls: bool,
    pub(super) server_name: Option<String>,
}

#[derive(Clone)]
pub(super) struct Target {
    /// Its host and port are the ones dialled. A WebSocket's scheme is `ws` or `wss`.
    pub(super) url: Url,
    /// The path and query as they were sent, and as they are sent on.
    pub(super) path: PathAndQuery,
    /// The origin of `url`, with `path`.
    pub(super) address: String,
    /// Hosts in `Host`, SNI or the request line that are spelt otherwise than in `url`.
    pub(super) other_hosts: Vec<String>,
}

impl Tunnel {
    pub(super) fn origin(&self) -> String {
        format!("{}://{}", if self.is_tls { "https" } else { "http" }, self.authority)
    }
}

impl Target {
    pub(super) fn of(request: &Parts, tunnel: Option<&Tunnel>, is_socket: bool) -> Result<Self, String> {
        let uri = &request.uri;
        let (authority, is_tls) = match (tunnel, uri.authority(), uri.scheme_str()) {
            (Some(tunnel), ..) => (&tunnel.authority, tunnel.is_tls),
            (None, Some(authority), Some("http" | "ws")) => (authority, false),
            (None, Some(authority), Some("https" | "wss")) => (authority, true),
            _ => return Err("only http and https addresses can be proxied".into()),
        };
        let path = match uri.path_and_query().filter(|path| !path.as_str().is_empty()) {
            Some(query) if query.as_str().starts_with('?') => ["/", query.as_str()].concat().parse().ok(),
            path => path.cloned(),
        };
        let mut target = Self::at(authority, is_tls, is_socket, path.unwrap_or(PathAndQuery::from_static("/")))?;
        let mut hosts = request.headers.get_all(HOST).iter();
        if let Some(host) = hosts.next() {
            let host = Authority::try_from(host.as_bytes()).ok().filter(|host| !host.as_str().contains('@'));
            target.note(host.ok_or("its Host header is not a host")?.as_str());
        }
        if hosts.next().is_some() {
            return Err("it has more than one Host header".into());
        }
        if let Some(authority) = uri.authority() {
            target.note(without_user(authority));
        }
        if let Some(name) = tunnel.and_then(|tunnel| tunnel.server_name.as_deref())
            && Some(name) != target.url.host_str()
        {
            target.note(&format!("{name}:{}", target.port()));
        }
        Ok(target)
    }

    pub(super) fn at(authority: &Authority, is_tls: bool, is_socket: bool, path: PathAndQuery) -> Result<Self, String> {
        let scheme = match (is_socket, is_tls) {
            (false, false) => "http://",
            (false, true) => "https://",
            (true, false) => "ws://",
            (true, true) => "wss://",
        };
        // `OPTIONS *` has no path.
        let rooted = if path.as_str().starts_with('/') { path.as_str() } else { "/" };
        let url = Url::parse(&[scheme, without_user(authority), rooted].concat())
            .map_err(|error| format!("its address is not valid ({error})"))?;
        let address = [&url[..Position::BeforePath], rooted].concat();
        Ok(Self { url, path, address, other_hosts: Vec::new() })
    }

    /// What the gate is told of a request to here.
    pub(super) fn facts<'a>(
        &'a self,
        method: &'a str,
        headers: &'a HeaderMap,
        body: BodyFacts<'a>,
    ) -> policy::Request<'a> {
        let Self { url, path, other_hosts, .. } = self;
        policy::Request { method, url, raw_target: path.as_str(), other_hosts, headers, body, step: None, dial: true }
    }

    pub(super) fn is_tls(&self) -> bool {
        matches!(self.url.scheme(), "https" | "wss")
    }

    pub(super) fn is_socket(&self) -> bool {
        matches!(self.url.scheme(), "ws" | "wss")
    }

    pub(super) fn host(&self) -> &str {
        self.url.host_str().unwrap_or_default()
    }

    pub(super) fn port(&self) -> u16 {
        self.url.port_or_known_default().unwrap_or_default()
    }

    pub(super) fn origin(&self) -> &str {
        &self.url[..Position::BeforePath]
    }

    /// The host, with its port unless that is the scheme's own.
    pub(super) fn authority(&self) -> &str {
        &self.url[Position::BeforeHost..Position::AfterPort]
    }

    fn note(&mut self, host: &str) {
        if host != self.authority() && !self.other_hosts.iter().any(|other| other == host) {
            self.other_hosts.push(host.to_owned());
        }
    }
}

/// The host as certificates and sockets want it, without an IPv6 address's brackets.
pub(super) fn bare_host(url: &Url) -> String {
    match url.host() {
        Some(Host::Ipv6(address)) => address.to_string(),
        _ => url.host_str().unwrap_or_default().to_owned(),
    }
}

fn without_user(authority: &Authority) -> &str {
    authority.as_str().rsplit('@').next().unwrap_or_default()
}
