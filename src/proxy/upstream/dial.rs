//! Opens TCP connections. An origin's host, port and addresses come from its `Permit` alone.

#![expect(clippy::disallowed_methods, reason = "this is the dialler")]

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::net::{TcpStream, lookup_host};

use crate::gate::Permit;
use crate::namespace::Namespace;
use crate::proxy::failure::Failure;

/// How long an address is tried alone before the next joins it, as RFC 8305 advises.
const HEAD_START: Duration = Duration::from_millis(250);

/// A server that an isolated command has started comes before one outside on the same port.
pub(super) async fn origin(permit: &Permit, isolated: Option<&Arc<Namespace>>) -> Result<(TcpStream, IpAddr), Failure> {
    let addresses = permit.addresses().map_err(|why| Failure::new("ERR_NAME_NOT_RESOLVED", why.to_owned()))?;
    let addresses: Vec<_> = addresses.iter().map(|address| SocketAddr::new(*address, permit.port())).collect();
    for &address in &addresses {
        if let Some(socket) = isolated.and_then(|namespace| namespace.socket_towards(address))
            && let Ok(stream) = socket.connect(address).await
            && stream.set_nodelay(true).is_ok()
        {
            return Ok((stream, address.ip()));
        }
    }
    first_to_answer(addresses).await.map_err(|error| {
        let place = permit.authority();
        match error.kind() {
            io::ErrorKind::ConnectionRefused => {
                Failure::new("ERR_CONNECTION_REFUSED", format!("connection refused by {place}; is its server running?"))
            }
            _ => Failure::new("ERR_ADDRESS_UNREACHABLE", format!("cannot connect to {place}: {error}")),
        }
    })
}

/// For the user's own `--upstream-proxy`, which is then asked only for what a `Permit` names.
pub(super) async fn upstream_proxy(host: &str, port: u16) -> io::Result<TcpStream> {
    Ok(first_to_answer(lookup_host((host, port)).await?.collect()).await?.0)
}

/// If all fail, the error is the first one's.
async fn first_to_answer(addresses: Vec<SocketAddr>) -> io::Result<(TcpStream, IpAddr)> {
    let (mut untried, mut attempts, mut failure) = (addresses.into_iter(), FuturesUnordered::new(), None);
    loop {
        attempts.extend(untried.next().map(|address| async move { (TcpStream::connect(address).await, address) }));
        tokio::select! {
            attempt = attempts.next() => match attempt {
                Some((Ok(stream), address)) => return stream.set_nodelay(true).map(|()| (stream, address.ip())),
                Some((Err(error), _)) => failure = failure.or(Some(error)),
                None => return Err(failure.unwrap_or_else(|| io::ErrorKind::AddrNotAvailable.into())),
            },
            () = tokio::time::sleep(HEAD_START), if untried.len() > 0 => {}
        }
    }
}
