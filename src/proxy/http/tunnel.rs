//! Answers CONNECT requests.
//!
//! Normally the proxy terminates the tunnel itself, without dialling the origin, and serves the HTTP or HTTPS inside.
//! Any other protocol is refused. The origin is dialled in two cases: for a host in the `passthrough` setting, and for
//! a program that only prohibitions (production hosts and `deny` rules) apply to.

use std::sync::Arc;

use hyper::body::Incoming;
use hyper::http::uri::Authority;
use hyper::upgrade::OnUpgrade;
use hyper::{Request, StatusCode, Version};
use hyper_util::rt::TokioIo;

use super::answers::{self, Requester};
use super::boxed::Response;
use super::failure::Failure;
use super::interception::Interception;
use super::screened::Screened;
use super::state::{Client, Port};
use super::target::Target;
use super::upstream::Link;
use crate::guard::{Blocked, Permit};
use crate::model::run::Source;

/// Answers a CONNECT. If that succeeds, a task of its own serves the tunnel.
pub(super) async fn open(client: &Client, mut request: Request<Incoming>) -> Response {
    let port = &client.port;
    let proxy = &port.proxy;
    proxy.network.wait_for_room().await;
    let upgrade = hyper::upgrade::on(&mut request);
    let Some(authority) = request.uri().authority().cloned() else {
        return answers::malformed("it names no host");
    };
    let target = match Target::of_tunnel(&authority) {
        Ok(target) => target,
        Err(why) => return answers::malformed(&why),
    };
    let forbidden = Some(StatusCode::FORBIDDEN.as_u16());
    if client.tunnel.is_some() || request.version() == Version::HTTP_2 {
        return refused(&port.refuse_tunnel(&target, "it is a tunnel to another proxy", forbidden));
    }
    let link = proxy.upstream.link(port.party());
    if port.party().meets_only_prohibitions() {
        return open_screened(port, authority, target, link, upgrade).await;
    }
    // A browser's traffic is always inspected, even to a `passthrough` host.
    if port.recorder().is_none()
        && let Some(decision) = proxy.guard.admit_tunnel(authority.as_str(), port.party()).await
    {
        return match decision {
            Ok(permit) => pass_through(port, &target, &permit, upgrade).await,
            Err(blocked) => {
                proxy
                    .network
                    .unsent(&blocked.entry, target.host(), Source::Guard, forbidden);
                refused(&blocked)
            }
        };
    }
    let port = port.clone();
    proxy.tasks.spawn(async move {
        let Ok(stream) = upgrade.await else { return };
        let interception = Interception::new(&port, authority, &target, link);
        interception.serve_or_refuse(TokioIo::new(stream)).await;
    });
    Response::default()
}

/// Opens a tunnel for a command that only prohibitions apply to.
async fn open_screened(
    port: &Arc<Port>,
    authority: Authority,
    target: Target,
    link: Link,
    upgrade: OnUpgrade,
) -> Response {
    let proxy = &port.proxy;
    let access = proxy.screen(&target, &link).await;
    let screened = match Screened::open(proxy, authority, target, link, access).await {
        Ok(screened) => screened,
        Err(failure) => return failed(&failure),
    };
    let port = port.clone();
    proxy.tasks.spawn(async move {
        if let Ok(client) = upgrade.await {
            screened.carry(&port, TokioIo::new(client)).await;
        }
    });
    Response::default()
}

/// Dials a `passthrough` host, and copies bytes both ways unread.
async fn pass_through(port: &Port, target: &Target, permit: &Permit, upgrade: OnUpgrade) -> Response {
    let upstream = &port.proxy.upstream;
    let link = upstream.link(port.party());
    let mut origin = match upstream.connector.tunnel(target, permit, &link).await {
        Ok(origin) => origin,
        Err(failure) => return failed(&failure),
    };
    port.proxy.tasks.spawn(async move {
        if let Ok(client) = upgrade.await {
            let _ = tokio::io::copy_bidirectional(&mut TokioIo::new(client), &mut origin).await;
        }
    });
    Response::default()
}

fn refused(blocked: &Blocked) -> Response {
    answers::boxed(Requester::default().refused(blocked))
}

fn failed(failure: &Failure) -> Response {
    answers::boxed(Requester::default().failed(failure))
}
