//! Serves a connection from a program that only prohibitions apply to, which means production hosts and `deny` rules.
//! Such a connection is "screened": the guard checks its host first, and its requests only where necessary.
//!
//! Plain HTTP is inspected, so that its writes can be logged. TLS is intercepted only if a rule has to see the
//! requests. Everything else is forwarded untouched.

use std::sync::Arc;

use hyper::header::UPGRADE;
use hyper::http::uri::Authority;
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};

use super::failure::Failure;
use super::interception::{Content, Interception};
use super::limits::READ_BYTES;
use super::remote_control::RemoteBrowser;
use super::sniff::{self, ClientHello, Opening, RequestHead};
use super::state::{Port, Proxy};
use super::target::Target;
use super::upstream::Link;
use super::wire::Stream;
use crate::guard::{Access, Blocked, Closure, Connection};
use crate::model::run::Source;

/// A connection whose host the guard has checked, and whose client has not sent anything yet.
pub(super) struct Screened {
    authority: Authority,
    target: Target,
    link: Link,
    origin: Origin,
    /// Whether to assume HTTP inside TLS when the client does not use ALPN.
    pub(super) is_http: bool,
}

/// The far end of a screened connection.
enum Origin {
    Dialled {
        stream: Box<dyn Stream>,
        /// Whether a rule has to see each request to this host.
        is_watched: bool,
    },
    /// The host is prohibited, so nothing was dialled.
    Closed(Box<Closure>),
}

impl Proxy {
    /// Asks the guard whether `target` is unrestricted, needs its requests inspected, or is prohibited.
    pub(super) async fn screen(&self, target: &Target, link: &Link) -> Access {
        let dial = !self.upstream.connector.is_chained(target, link);
        self.guard
            .screen(Connection {
                url: &target.url,
                other_hosts: &target.other_hosts,
                dial,
            })
            .await
    }

    /// Records the block of a connection to a prohibited host, in the journal and the network log.
    pub(super) fn refuse_connection(&self, closure: Closure, target: &Target) -> Blocked {
        let blocked = self.guard.refuse_connection(closure);
        self.network.unsent(&blocked.entry, target.host(), Source::Guard, None);
        blocked
    }
}

impl Screened {
    /// Dials the origin unless it is prohibited. Call this before answering the client, so that a server that is down
    /// causes a connection error, as it would without the proxy.
    pub(super) async fn open(
        proxy: &Proxy,
        authority: Authority,
        target: Target,
        link: Link,
        access: Access,
    ) -> Result<Self, Failure> {
        let is_watched = matches!(access, Access::Watched(_));
        let origin = match access {
            Access::Closed(closure) => Origin::Closed(closure.into()),
            Access::Free(permit) | Access::Watched(permit) => {
                let stream = proxy.upstream.connector.tunnel(&target, &permit, &link).await?;
                Origin::Dialled { stream, is_watched }
            }
        };
        Ok(Self {
            authority,
            target,
            link,
            origin,
            is_http: true,
        })
    }

    /// Forwards or intercepts the connection, depending on its first bytes. Returns when it has closed.
    pub(super) async fn carry(self, port: &Arc<Port>, client: impl Stream) {
        let Self {
            authority,
            mut target,
            mut link,
            origin,
            is_http,
        } = self;
        let proxy = &port.proxy;
        let (origin, mut is_watched) = match origin {
            Origin::Dialled { stream, is_watched } => (stream, is_watched),
            Origin::Closed(closure) => return serve_closed(port, authority, &target, link, *closure, client).await,
        };
        let mut origin = BufReader::with_capacity(READ_BYTES, origin);
        if proxy.guard.is_passed_through(&target.url) {
            return splice(client, origin).await;
        }
        let (opening, mut client) = sniff::opening(client, &mut origin).await;
        let mut is_untrusted = false;
        match opening {
            Opening::Http1(head) if head.method == "CONNECT" => {
                return carry_through_clients_proxy(port, &head, client, origin).await;
            }
            Opening::Http1(head) if head.headers.contains_key(UPGRADE) && !is_watched => {
                if let Some(browser) = RemoteBrowser::wanted_by(&head.method, &target, &head.target, &head.headers)
                    && let Err(why) = proxy.admit_browser(&browser)
                {
                    let answer = format!("HTTP/1.1 403 Forbidden\r\nConnection: close\r\n\r\nwebwitness: {why}\n");
                    let _ = client.write_all(answer.as_bytes()).await;
                    return;
                }
                return splice(client, origin).await;
            }
            Opening::Http1(_) => link.begin_with(Box::new(origin)),
            Opening::Http2 if is_watched => link.begin_with(Box::new(origin)),
            Opening::Tls(ClientHello {
                server_name,
                offers_http,
            }) => {
                if let Some(name) = server_name
                    && name != target.host()
                {
                    target.note_host(&format!("{name}:{}", target.port()));
                }
                // SNI may name a different host from the one that was screened.
                if !target.other_hosts.is_empty() {
                    match proxy.screen(&target, &link).await {
                        Access::Closed(closure) => {
                            return serve_closed(port, authority, &target, link, closure, client).await;
                        }
                        Access::Watched(_) => is_watched = true,
                        Access::Free(_) => {}
                    }
                }
                let carries_http = offers_http.unwrap_or(is_http);
                if !is_watched || !carries_http {
                    return splice(client, origin).await;
                }
                // If the origin's certificate is untrusted, the client is shown an untrusted one too. Its own check
                // then decides, as it would without us: `curl -k` goes on, and plain curl does not.
                is_untrusted = !proxy.upstream.connector.is_trusted(origin, &target, &link).await;
                link.ignores_certificate = is_untrusted;
            }
            Opening::Http2 | Opening::Other => return splice(client, origin).await,
        }
        let mut interception = Interception::new(port, authority, &target, link);
        interception.is_untrusted = is_untrusted;
        interception.serve_or_refuse(client).await;
    }
}

/// Serves a connection to a prohibited host. The guard decides on each request, since a rule may allow it. If no HTTP
/// request arrives, the connection itself is logged as blocked.
async fn serve_closed(
    port: &Arc<Port>,
    authority: Authority,
    target: &Target,
    link: Link,
    closure: Closure,
    client: impl Stream,
) {
    if Interception::new(port, authority, target, link).serve(client).await != Content::Requests {
        port.proxy.refuse_connection(closure, target);
    }
}

/// Serves a client that has connected to some other proxy and sent it a CONNECT. If a rule concerns the tunnel's host,
/// we handle the tunnel instead of that proxy.
async fn carry_through_clients_proxy(
    port: &Arc<Port>,
    head: &RequestHead,
    mut client: impl Stream,
    clients_proxy: impl Stream,
) {
    let Ok(authority) = head.target.parse::<Authority>() else {
        return;
    };
    let Ok(target) = Target::of_tunnel(&authority) else {
        return;
    };
    let connection = Connection {
        url: &target.url,
        other_hosts: &[],
        dial: false,
    };
    let access = port.proxy.guard.screen(connection).await;
    if let Access::Free(_) = access {
        return splice(client, clients_proxy).await;
    }
    drop(clients_proxy);
    if accept_connect(&mut client, head).await.is_err() {
        return;
    }
    let link = port.proxy.upstream.link(port.party());
    match access {
        Access::Closed(closure) => serve_closed(port, authority, &target, link, closure, client).await,
        _ => {
            Interception::new(port, authority, &target, link)
                .serve_or_refuse(client)
                .await
        }
    }
}

/// Consumes a CONNECT request, and answers that the tunnel is open.
async fn accept_connect(client: &mut impl Stream, head: &RequestHead) -> std::io::Result<()> {
    client.read_exact(&mut vec![0; head.length]).await?;
    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await
}

/// Copies bytes both ways, unread, until the connection closes.
async fn splice(mut client: impl Stream, mut origin: impl Stream) {
    let _ = tokio::io::copy_bidirectional_with_sizes(&mut client, &mut origin, READ_BYTES, READ_BYTES).await;
}
