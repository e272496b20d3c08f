//! Handles the connections that a program opens without using a proxy. webwitness preloads a script into Node.js and
//! Python processes, and that script asks here before each connection is opened.
//!
//! If the traffic need not be inspected, the program connects directly. Otherwise it is diverted to a temporary port of
//! ours, which accepts that one connection and acts as the origin.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use anyhow::Result;
use hyper::http::uri::Authority;
use serde::{Deserialize, Serialize};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;

use super::failure::Failure;
use super::interception::Interception;
use super::remote_control::RemoteBrowser;
use super::screened::Screened;
use super::state::{Port, Proxy, Role};
use super::target::Target;
use super::upstream::Link;
use crate::guard::{Access, Connection};
use crate::model::policy::Name;

/// A program that does not connect in this time has given up on the connection.
const ARRIVAL_TIMEOUT: Duration = Duration::from_secs(60);

/// A connection that a program is about to open.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Dialling {
    pub(crate) host: String,
    pub(crate) port: u16,
    pub(crate) purpose: Purpose,
    /// This is `None` if the connection is not known to use TLS.
    pub(crate) tls: Option<TlsOptions>,
}

/// Says what a connection is for, as far as the preload can tell.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Purpose {
    #[default]
    Unknown,
    Http,
    /// The connection carries HTTP that an automation client sends on a browser's behalf, as `page.request` does.
    Client,
    /// The connection is for controlling a browser, such as over CDP.
    RemoteControl,
}

/// The TLS settings that the program has chosen for a connection.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct TlsOptions {
    /// The name that the program sends by SNI.
    server_name: Option<String>,
    ignores_certificate: bool,
    /// The certificates, in PEM, that the program trusts beyond the system's authorities.
    authorities: String,
}

/// Our answer to a program that is about to open a connection.
pub(crate) enum Diversion {
    /// The program opens the connection itself.
    Direct,
    /// The program fails the connection with this error.
    Refused(Refusal),
    /// The program connects to a port of ours.
    Through(Box<Awaited>),
}

/// The error with which a program's connection is to fail.
#[derive(Serialize, Deserialize)]
pub(crate) struct Refusal {
    /// Chromium's name for the error, which the preloads turn into their runtime's.
    net_error: String,
    message: String,
}

/// A diverted connection that the program has not opened yet.
pub(crate) struct Awaited {
    proxy: Arc<Proxy>,
    role: Role,
    plan: Plan,
}

/// Says how an awaited connection will be served.
enum Plan {
    /// Only prohibitions (production hosts and `deny` rules) apply to the program.
    Screened(Screened),
    /// The connection is intercepted, and the whole policy applies to each request.
    Judged {
        authority: Authority,
        target: Target,
        link: Link,
    },
    /// The host is in the `passthrough` setting, so the traffic is forwarded without being inspected.
    PassedThrough(Target),
}

impl Proxy {
    /// Decides whether a connection that a program is about to open goes direct, is refused, or is diverted to us.
    pub(crate) async fn divert(self: &Arc<Self>, dialling: Dialling, role: Role) -> Diversion {
        // A host that we cannot parse cannot be dialled either, so let the program fail with its own error.
        let Some((authority, mut target)) = dialling.destination() else {
            return Diversion::Direct;
        };
        let name = Name::of(&target.url);
        if self.guard.is_own_port(dialling.port) && name.as_ref().is_some_and(Name::is_this_machine) {
            return Diversion::Direct;
        }
        self.requests_seen.fetch_add(1, Ordering::Relaxed);
        if dialling.purpose == Purpose::RemoteControl
            && let Err(message) = self.admit_browser(&RemoteBrowser::at(&target))
        {
            return Diversion::Refused(Refusal::blocked(format!("webwitness: {message}")));
        }
        let tls = dialling.tls.clone().unwrap_or_default();
        if let Some(server_name) = tls.server_name
            && server_name != target.host()
        {
            target.note_host(&format!("{server_name}:{}", dialling.port));
        }
        let party = role.party();
        let mut link = self.upstream.diverted_link(party, &tls.authorities);
        link.ignores_certificate = tls.ignores_certificate;
        let plan = if party.meets_only_prohibitions() {
            let is_pinned = name.is_some_and(|name| self.guard.is_pinned(&name));
            match self
                .screen_dialling(&dialling, authority, target, link, is_pinned)
                .await
            {
                Ok(screened) => Plan::Screened(screened),
                Err(diversion) => return diversion,
            }
        } else if self.guard.is_passed_through(&target.url) {
            Plan::PassedThrough(target)
        } else {
            Plan::Judged {
                authority,
                target,
                link,
            }
        };
        Diversion::Through(Box::new(Awaited {
            proxy: self.clone(),
            role,
            plan,
        }))
    }

    /// Checks a connection against the prohibitions. Returns `Ok` if it should be diverted to us, and otherwise `Err`
    /// with [`Diversion::Direct`] or [`Diversion::Refused`]. `is_pinned` says that `--resolve` sets the host's address.
    async fn screen_dialling(
        &self,
        dialling: &Dialling,
        authority: Authority,
        target: Target,
        link: Link,
        is_pinned: bool,
    ) -> Result<Screened, Diversion> {
        let is_http = dialling.purpose != Purpose::Unknown;
        let is_read_as_plain_http = is_http && dialling.tls.is_none() && !self.guard.is_passed_through(&target.url);
        // Only we know the address of a name that `--resolve` pins.
        let must_divert = is_read_as_plain_http || is_pinned;
        let dial = must_divert || self.guard.has_prohibitions();
        let connection = Connection {
            url: &target.url,
            other_hosts: &target.other_hosts,
            dial,
        };
        let access = match self.guard.screen(connection).await {
            Access::Free(_) if !must_divert => return Err(Diversion::Direct),
            // Only HTTP has requests that a rule could allow one by one.
            Access::Closed(closure) if !is_http => {
                let blocked = self.refuse_connection(closure, &target);
                return Err(Diversion::Refused(Refusal::blocked(blocked.explanation())));
            }
            access => access,
        };
        let is_free = matches!(access, Access::Free(_));
        match Screened::open(self, authority, target, link, access).await {
            Ok(mut screened) => {
                screened.is_http = is_http;
                Ok(screened)
            }
            // Let the program hit the same failure itself, and report it in its own way.
            Err(_) if is_free && !is_pinned => Err(Diversion::Direct),
            Err(failure) => Err(Diversion::Refused(failure.into())),
        }
    }
}

impl Awaited {
    /// Accepts one connection on `socket` in the background, and returns the port that the program should connect to.
    pub(crate) fn take_on(self, socket: TcpListener) -> Result<u16> {
        let socket = self.proxy.tasks.adopt(socket)?;
        let port = Port::new(self.proxy.clone(), self.role, socket.local_addr()?)?;
        let number = port.address.port();
        self.proxy.tasks.spawn(async move {
            let Ok(Ok((client, _))) = timeout(ARRIVAL_TIMEOUT, socket.accept()).await else {
                return;
            };
            drop(socket);
            let _ = client.set_nodelay(true);
            self.plan.carry_out(&port, client).await;
        });
        Ok(number)
    }
}

impl Plan {
    async fn carry_out(self, port: &Arc<Port>, client: TcpStream) {
        match self {
            Self::Screened(screened) => screened.carry(port, client).await,
            Self::PassedThrough(target) => {
                port.proxy
                    .clone()
                    .tunnel_uninspected(client, target.into(), port.party())
                    .await
            }
            Self::Judged {
                authority,
                target,
                link,
            } => {
                Interception::new(port, authority, &target, link)
                    .serve_or_refuse(client)
                    .await;
            }
        }
    }
}

impl Dialling {
    /// Returns `None` if the host is not a valid name or address.
    fn destination(&self) -> Option<(Authority, Target)> {
        let authority = format!("{}:{}", Name::parse(&self.host)?, self.port).parse().ok()?;
        let target = Target::of_tunnel(&authority).ok()?;
        Some((authority, target))
    }
}

impl Refusal {
    fn blocked(message: String) -> Self {
        Self {
            net_error: "ERR_BLOCKED_BY_CLIENT".into(),
            message,
        }
    }
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        Self {
            net_error: failure.net_error,
            message: failure.cause,
        }
    }
}
