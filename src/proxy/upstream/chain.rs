//! `--upstream-proxy`: another HTTP proxy between us and every origin that `NO_PROXY` does not name.

use std::net::IpAddr;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use http_body_util::Empty;
use hyper::client::conn::http1;
use hyper::header::{HOST, HeaderValue, PROXY_AUTHORIZATION};
use hyper::{HeaderMap, Request, StatusCode};
use hyper_util::rt::TokioIo;
use ipnet::IpNet;
use percent_encoding::percent_decode_str;
use tokio::net::TcpStream;
use url::Url;

use super::dial;
use crate::gate::Permit;
use crate::proxy::failure::{Failure, root_cause};
use crate::proxy::http::BoxError;
use crate::proxy::target::{Target, bare_host};
use crate::proxy::tasks::Tasks;
use crate::proxy::wire::Stream;
use crate::redact::Redactor;

pub(super) struct Chain {
    host: String,
    port: u16,
    authorization: Option<HeaderValue>,
    exceptions: Vec<Exception>,
}

/// An entry of `NO_PROXY`.
struct Exception {
    hosts: Hosts,
    port: Option<u16>,
}

enum Hosts {
    All,
    Network(IpNet),
    /// With its subdomains.
    Domain(String),
}

impl Chain {
    pub(super) fn new(url: &Url, redactor: &Redactor) -> Self {
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy();
        let (user, password) = (decoded(url.username()), decoded(url.password().unwrap_or_default()));
        let authorization = (!user.is_empty() || !password.is_empty()).then(|| {
            let credential = BASE64_STANDARD.encode(format!("{user}:{password}"));
            redactor.learn_password(&password);
            redactor.learn(&credential);
            format!("Basic {credential}")
        });
        let listed = ["NO_PROXY", "no_proxy"].map(|name| std::env::var(name).unwrap_or_default()).join(",");
        Self {
            host: bare_host(url),
            port: url.port_or_known_default().unwrap_or_default(),
            authorization: authorization.and_then(|value| value.try_into().ok()),
            exceptions: listed.split([',', ' ']).filter(|entry| !entry.is_empty()).map(Exception::parse).collect(),
        }
    }

    pub(super) fn covers(&self, target: &Target) -> bool {
        let host = bare_host(&target.url);
        !self.exceptions.iter().any(|exception| exception.covers(host.trim_end_matches('.'), target.port()))
    }

    pub(super) fn sign(&self, headers: &mut HeaderMap) {
        headers.extend(self.authorization.clone().map(|value| (PROXY_AUTHORIZATION, value)));
    }

    pub(super) fn check_sign_in(&self, status: StatusCode) -> Result<(), Failure> {
        match status {
            StatusCode::PROXY_AUTHENTICATION_REQUIRED => {
                Err(self.failure("wants a valid user and password (407); write them as http://USER:PASSWORD@HOST"))
            }
            _ => Ok(()),
        }
    }

    pub(super) async fn connect(&self) -> Result<TcpStream, Failure> {
        dial::upstream_proxy(&self.host, self.port)
            .await
            .map_err(|error| self.failure(&format!("cannot be reached: {error}")))
    }

    pub(super) async fn tunnel(&self, permit: &Permit, tasks: &Tasks) -> Result<Box<dyn Stream>, Failure> {
        let (stream, place) = (self.connect().await?, permit.authority());
        let asking = async {
            let (mut sender, connection) = http1::handshake(TokioIo::new(stream)).await?;
            tasks.spawn(connection.with_upgrades());
            let mut request = Request::connect(&place).header(HOST, &place).body(Empty::<Bytes>::new())?;
            self.sign(request.headers_mut());
            Ok::<_, BoxError>(sender.send_request(request).await?)
        };
        let refused = |why: String| self.failure(&format!("gave no tunnel to {place} ({why})"));
        let response = asking.await.map_err(|error| refused(root_cause(&*error)))?;
        self.check_sign_in(response.status())?;
        if !response.status().is_success() {
            return Err(refused(response.status().to_string()));
        }
        let tunnel = hyper::upgrade::on(response).await.map_err(|error| refused(root_cause(&error)))?;
        Ok(Box::new(TokioIo::new(tunnel)))
    }

    fn failure(&self, what: &str) -> Failure {
        Failure::new("ERR_PROXY_CONNECTION_FAILED", format!("the --upstream-proxy {}:{} {what}", self.host, self.port))
    }
}

impl Exception {
    fn parse(entry: &str) -> Self {
        let with_port = entry.rsplit_once(':').filter(|(host, _)| !host.contains(':') || host.ends_with(']'));
        let (host, port) = with_port.map_or((entry, None), |(host, port)| (host, port.parse().ok()));
        let host = host.trim_matches(['[', ']']);
        let hosts = match host.parse().or_else(|_| host.parse::<IpAddr>().map(IpNet::from)) {
            Ok(network) => Hosts::Network(network),
            Err(_) if host == "*" => Hosts::All,
            Err(_) => Hosts::Domain(host.trim_matches(['*', '.']).to_ascii_lowercase()),
        };
        Self { hosts, port }
    }

    fn covers(&self, host: &str, port: u16) -> bool {
        self.port.is_none_or(|named| named == port)
            && match &self.hosts {
                Hosts::All => true,
                Hosts::Network(network) => host.parse().is_ok_and(|address: IpAddr| network.contains(&address)),
                Hosts::Domain(domain) => {
                    host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
                }
            }
    }
}

#[cfg(test)]
mod tests {
    use super::Exception;

    #[test]
    fn no_proxy_entries_cover_what_other_tools_take_them_to() {
        for (entry, host, is_covered) in [
            ("*", "app.test", true),
            ("App.Test", "api.app.test", true),
            (".app.test", "app.test", true),
            ("*.app.test", "api.app.test", true),
            ("app.test", "myapp.test", false),
            ("app.test:3000", "app.test", true),
            ("app.test:4000", "app.test", false),
            ("10.0.0.0/8", "10.1.2.3", true),
            ("10.0.0.0/8", "11.1.2.3", false),
            ("::1", "::1", true),
            ("[::1]:3000", "::1", true),
        ] {
            assert_eq!(Exception::parse(entry).covers(host, 3000), is_covered, "{entry} and {host}");
        }
    }
}
