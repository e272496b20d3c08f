//! Works out where a request is going, and lists every other host that it names, so that the guard can judge them all.

use hyper::header::HOST;
use hyper::http::request::Parts;
use hyper::http::uri::{Authority, PathAndQuery};
use hyper::{HeaderMap, Uri};
use url::{Host, Position, Url};

use crate::model::policy::{self, BodyFacts};

/// The facts about a tunnel that the requests inside it do not repeat.
pub(super) struct Tunnel {
    /// The host and port that the CONNECT named.
    pub(super) authority: Authority,
    pub(super) is_tls: bool,
    /// The name that the client sent by SNI.
    pub(super) server_name: Option<String>,
}

/// The destination of a request.
#[derive(Clone)]
pub(super) struct Target {
    /// The URL whose host and port are dialled. A WebSocket's scheme is `ws` or `wss`.
    pub(super) url: Url,
    /// The path and query as they were sent, and as they are sent on.
    pub(super) path: PathAndQuery,
    /// The origin of `url` followed by `path`. Unlike `url`, it keeps the client's spelling of the path.
    pub(super) address: String,
    /// The hosts in `Host`, SNI or the request line that differ from the one in `url`, even if only in spelling.
    pub(super) other_hosts: Vec<String>,
}

impl Tunnel {
    pub(super) fn origin(&self) -> String {
        format!("{}://{}", if self.is_tls { "https" } else { "http" }, self.authority)
    }
}

impl Target {
    /// Finds the destination of `request`, which arrived inside `tunnel` if that is given. The error says why the
    /// destination is unclear.
    pub(super) fn of(request: &Parts, tunnel: Option<&Tunnel>, is_socket: bool) -> Result<Self, String> {
        let uri = &request.uri;
        let (authority, is_tls) = match (tunnel, uri.authority(), uri.scheme_str()) {
            (Some(tunnel), ..) => (&tunnel.authority, tunnel.is_tls),
            (None, Some(authority), Some("http" | "ws")) => (authority, false),
            (None, Some(authority), Some("https" | "wss")) => (authority, true),
            _ => return Err("only http and https addresses can be proxied".into()),
        };
        let scheme = match (is_socket, is_tls) {
            (false, false) => "http",
            (false, true) => "https",
            (true, false) => "ws",
            (true, true) => "wss",
        };
        let mut target = Self::at(scheme, authority, path_of(uri))?;
        if let Some(host) = host_header(&request.headers)? {
            target.note_host(host.as_str());
        }
        if let Some(authority) = uri.authority() {
            target.note_host(without_user(authority));
        }
        if let Some(name) = tunnel.and_then(|tunnel| tunnel.server_name.as_deref())
            && Some(name) != target.url.host_str()
        {
            target.note_host(&format!("{name}:{}", target.port()));
        }
        Ok(target)
    }

    /// Makes the target for the far end of a tunnel, of which only the host and the port are known.
    pub(super) fn of_tunnel(authority: &Authority) -> Result<Self, String> {
        Self::at("https", authority, PathAndQuery::from_static("/"))
    }

    fn at(scheme: &str, authority: &Authority, path: PathAndQuery) -> Result<Self, String> {
        // `OPTIONS *` has no path.
        let rooted = if path.as_str().starts_with('/') {
            path.as_str()
        } else {
            "/"
        };
        let url = Url::parse(&[scheme, "://", without_user(authority), rooted].concat())
            .map_err(|error| format!("its address is not valid ({error})"))?;
        let address = [&url[..Position::BeforePath], rooted].concat();
        Ok(Self {
            url,
            path,
            address,
            other_hosts: Vec::new(),
        })
    }

    /// Describes a request to this target for the guard.
    pub(super) fn facts<'a>(
        &'a self,
        method: &'a str,
        headers: &'a HeaderMap,
        body: BodyFacts<'a>,
    ) -> policy::Request<'a> {
        let Self {
            url, path, other_hosts, ..
        } = self;
        policy::Request {
            raw_target: path.as_str(),
            other_hosts,
            body,
            ..policy::Request::bare(method, url, headers)
        }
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

    /// Returns the scheme, the host and the port.
    pub(super) fn origin(&self) -> &str {
        &self.url[..Position::BeforePath]
    }

    /// Returns the host, with its port unless that is the scheme's default.
    pub(super) fn authority(&self) -> &str {
        &self.url[Position::BeforeHost..Position::AfterPort]
    }

    /// Adds `host` to `other_hosts`, unless it is spelt as in `url` or is listed already.
    pub(super) fn note_host(&mut self, host: &str) {
        if host != self.authority() && !self.other_hosts.iter().any(|other| other == host) {
            self.other_hosts.push(host.to_owned());
        }
    }
}

/// Returns the host as certificates and sockets want it, without an IPv6 address's brackets.
pub(super) fn bare_host(url: &Url) -> String {
    match url.host() {
        Some(Host::Ipv6(address)) => address.to_string(),
        _ => url.host_str().unwrap_or_default().to_owned(),
    }
}

/// Returns the host and port, without any `user:password@` before them.
fn without_user(authority: &Authority) -> &str {
    authority.as_str().rsplit('@').next().unwrap_or_default()
}

/// Returns the path and query. A URL that has no path gets `/`.
fn path_of(uri: &Uri) -> PathAndQuery {
    let root = PathAndQuery::from_static("/");
    match uri.path_and_query() {
        Some(query) if query.as_str().starts_with('?') => format!("/{}", query.as_str()).parse().unwrap_or(root),
        Some(path) if !path.as_str().is_empty() => path.clone(),
        _ => root,
    }
}

/// Returns the `Host` header, if there is one. The error says why it cannot be relied on.
fn host_header(headers: &HeaderMap) -> Result<Option<Authority>, String> {
    let mut values = headers.get_all(HOST).iter();
    let Some(value) = values.next() else { return Ok(None) };
    let host = match Authority::try_from(value.as_bytes()) {
        Ok(host) if !host.as_str().contains('@') => host,
        _ => return Err("its Host header is not a host".into()),
    };
    if values.next().is_some() {
        return Err("it has more than one Host header".into());
    }
    Ok(Some(host))
}
