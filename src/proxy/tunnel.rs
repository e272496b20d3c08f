//! CONNECT. A tunnel ends here, with nothing dialled, and what it holds is read as HTTP, under TLS
//! or not. Anything else is refused. Only a `passthrough` host gets a real tunnel.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use hyper::body::Incoming;
use hyper::http::uri::{Authority, PathAndQuery};
use hyper::upgrade::OnUpgrade;
use hyper::{Request, Version};
use hyper_util::rt::TokioIo;
use rustls::AlertDescription::{BadCertificate, CertificateUnknown, UnknownCA};
use rustls::server::Acceptor;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::time::timeout;
use tokio_rustls::LazyConfigAcceptor;

use super::answers::{self, Requester};
use super::http::{BoxError, READ_BYTES, Response};
use super::state::{Client, Port};
use super::target::{Target, Tunnel, bare_host};
use super::wire::Stream;
use crate::gate::{Blocked, Permit};
use crate::run::Source;

/// A client that says nothing for this long waits for a server that speaks first, so not for HTTP.
const MAX_SILENCE: Duration = Duration::from_secs(30);
const TLS_HANDSHAKE: u8 = 0x16;

pub(super) async fn open(client: &Client, mut request: Request<Incoming>) -> Response {
    let port = client.port.clone();
    port.proxy.network.room().await;
    let upgrade = hyper::upgrade::on(&mut request);
    let named = request.uri().authority().cloned().ok_or_else(|| "it names no host".to_owned());
    let root = PathAndQuery::from_static("/");
    let (target, authority) = match named.and_then(|to| Ok((Target::at(&to, true, false, root)?, to))) {
        Ok(both) => both,
        Err(why) => return answers::malformed(&why),
    };
    if client.tunnel.is_some() || request.version() == Version::HTTP_2 {
        let blocked = refuse(&port, &target, "it is a tunnel to another proxy", Some(403));
        return answers::whole(Requester::default().refused(&blocked));
    }
    if port.recorder().is_none()
        && let Some(decision) = port.proxy.gate.admit_tunnel(authority.as_str()).await
    {
        return match decision {
            Ok(permit) => pass_through(&port, &target, &permit, upgrade).await,
            Err(blocked) => {
                port.proxy.network.unsent(&blocked.entry, target.host(), Source::Guard, Some(403));
                answers::whole(Requester::default().refused(&blocked))
            }
        };
    }
    client.port.proxy.tasks.spawn(async move {
        let Ok(stream) = upgrade.await else { return };
        if !intercept(&port, authority, &target, TokioIo::new(stream)).await {
            refuse(&port, &target, "the tunnel holds something other than HTTP, which cannot be judged", None);
        }
    });
    Response::default()
}

/// Serves the tunnel until it closes. Returns false if it turns out not to hold HTTP.
async fn intercept(port: &Arc<Port>, authority: Authority, target: &Target, stream: impl Stream) -> bool {
    let mut stream = BufReader::with_capacity(READ_BYTES, stream);
    let is_tls = match timeout(MAX_SILENCE, stream.fill_buf()).await {
        Ok(Ok([first, ..])) => *first == TLS_HANDSHAKE,
        Ok(_) => return true,
        Err(_) => return false,
    };
    if !is_tls {
        return serve(port, Tunnel { authority, is_tls, server_name: None }, stream).await;
    }
    let handshake = async {
        let hello = LazyConfigAcceptor::new(Acceptor::default(), stream).await?;
        let server_name = hello.client_hello().server_name().map(str::to_owned);
        let host = server_name.clone().unwrap_or_else(|| bare_host(&target.url));
        let config = port.proxy.authority.server_for(&host).map_err(io::Error::other)?;
        io::Result::Ok((hello.into_stream(config).await?, server_name))
    };
    match handshake.await {
        Ok((stream, server_name)) => serve(port, Tunnel { authority, is_tls, server_name }, stream).await,
        Err(error) => match error.get_ref().and_then(|cause| cause.downcast_ref()) {
            Some(rustls::Error::AlertReceived(UnknownCA | BadCertificate | CertificateUnknown)) => {
                port.proxy
                    .writer
                    .warn("a client refused the proxy's certificate; have it trust the run's CA file".into());
                true
            }
            Some(rustls::Error::NoApplicationProtocol | rustls::Error::InvalidMessage(_)) => false,
            _ => true,
        },
    }
}

async fn serve(port: &Arc<Port>, tunnel: Tunnel, stream: impl Stream) -> bool {
    let client = Client::new(port.clone(), Some(tunnel));
    let is_not_http = |error: BoxError| {
        let error = error.downcast_ref::<hyper::Error>();
        error.is_some_and(|error| error.is_incomplete_message() || error.is_parse() && !error.is_parse_too_large())
    };
    !client.clone().serve(stream, None).await.is_err_and(is_not_http) || client.spoke_http.load(Ordering::Relaxed)
}

async fn pass_through(port: &Port, target: &Target, permit: &Permit, upgrade: OnUpgrade) -> Response {
    match port.proxy.upstream.tunnel(target, permit).await {
        Ok(mut origin) => {
            port.proxy.tasks.spawn(async move {
                let mut client = TokioIo::new(upgrade.await.ok()?);
                tokio::io::copy_bidirectional(&mut client, &mut origin).await.ok()
            });
            Response::default()
        }
        Err(failure) => answers::whole(Requester::default().failed(&failure)),
    }
}

fn refuse(port: &Port, target: &Target, reason: &str, status: Option<u16>) -> Blocked {
    let blocked =
        port.proxy.gate.refuse("CONNECT", &format!("tcp://{}:{}", target.host(), target.port()), reason, None);
    port.proxy.network.unsent(&blocked.entry, target.host(), Source::Guard, status);
    blocked
}
