//! Opens TCP connections. An origin's host, port and addresses come from its `Permit` alone.

#![expect(clippy::disallowed_methods, reason = "this is the dialler")]

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::net::{TcpStream, lookup_host};

use crate::guard::Permit;
use crate::guard::namespace::Namespace;
use crate::proxy::http::failure::Failure;

/// How long to try one address before also trying the next, as Happy Eyeballs (RFC 8305) recommends.
const HEAD_START: Duration = Duration::from_millis(250);

/// An open TCP connection, and the address that answered.
pub(super) struct Dialled {
    pub(super) stream: TcpStream,
    pub(super) address: IpAddr,
}

/// Connects to the origin that `permit` names. Under `--isolate`, a server that the command started inside the
/// `isolated` namespace is preferred to one outside on the same port.
pub(super) async fn origin(permit: &Permit, isolated: Option<&Arc<Namespace>>) -> Result<Dialled, Failure> {
    let addresses = permit
        .addresses()
        .map_err(|why| Failure::new("ERR_NAME_NOT_RESOLVED", why.to_owned()))?;
    let addresses: Vec<_> = addresses
        .iter()
        .map(|address| SocketAddr::new(*address, permit.port()))
        .collect();
    for &address in &addresses {
        if let Some(socket) = isolated.and_then(|namespace| namespace.socket_towards(address))
            && let Ok(stream) = socket.connect(address).await
            && let Ok(dialled) = with_nodelay(stream, address)
        {
            return Ok(dialled);
        }
    }
    first_to_answer(addresses).await.map_err(|error| {
        let authority = permit.authority();
        if error.kind() == io::ErrorKind::ConnectionRefused {
            let cause = format!("connection refused by {authority}; is its server running?");
            Failure::new("ERR_CONNECTION_REFUSED", cause)
        } else {
            let cause = format!("cannot connect to {authority}: {error}");
            Failure::new("ERR_ADDRESS_UNREACHABLE", cause)
        }
    })
}

/// Connects to the user's upstream proxy. This needs no `Permit`, because each request or tunnel through the proxy has
/// its own.
pub(super) async fn upstream_proxy(host: &str, port: u16) -> io::Result<TcpStream> {
    let addresses = lookup_host((host, port)).await?.collect();
    Ok(first_to_answer(addresses).await?.stream)
}

/// Tries the addresses in order, starting the next when one fails or has had its head start. If all fail, the error is
/// the earliest.
async fn first_to_answer(addresses: Vec<SocketAddr>) -> io::Result<Dialled> {
    let mut untried = addresses.into_iter();
    let mut attempts = FuturesUnordered::new();
    let mut first_error = None;
    loop {
        if let Some(address) = untried.next() {
            attempts.push(async move { (TcpStream::connect(address).await, address) });
        }
        tokio::select! {
            attempt = attempts.next() => match attempt {
                Some((Ok(stream), address)) => return with_nodelay(stream, address),
                Some((Err(error), _)) => first_error = first_error.or(Some(error)),
                None => return Err(first_error.unwrap_or_else(|| io::ErrorKind::AddrNotAvailable.into())),
            },
            () = tokio::time::sleep(HEAD_START), if untried.len() > 0 => {}
        }
    }
}

/// Turns Nagle's algorithm off, so that small writes go out at once.
fn with_nodelay(stream: TcpStream, address: SocketAddr) -> io::Result<Dialled> {
    stream.set_nodelay(true)?;
    Ok(Dialled {
        stream,
        address: address.ip(),
    })
}
