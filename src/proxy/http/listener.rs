//! Opens the proxy's ports, and accepts a bounded number of connections on each.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use anyhow::{Context, Result};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::timeout;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::state::{Client, Port, Proxy, Role};
use crate::system::listening::next_client;

/// The most connections that one port keeps open.
const MAX_CONNECTIONS: usize = 2048;
/// How long a client over that limit has to read the 503 response.
const TURN_AWAY_TIMEOUT: Duration = Duration::from_secs(1);
/// An open-file limit that is enough for every client connection and its origin connection. It is also the most that
/// macOS allows, where the default is 256.
const WANTED_FILES: u64 = 10_240;

/// An open port of the proxy. It stops accepting connections when it is dropped.
pub(crate) struct Listener {
    port: Arc<Port>,
    _accepting: DropGuard,
}

impl Proxy {
    /// Serves the proxy on any free loopback port.
    pub(crate) async fn listen(self: &Arc<Self>, role: Role) -> Result<Listener> {
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))
            .await
            .context("cannot listen on loopback")?;
        self.serve(socket, role)
    }

    /// Serves the proxy on a socket that is already bound.
    pub(crate) fn serve(self: &Arc<Self>, socket: TcpListener, role: Role) -> Result<Listener> {
        raise_open_file_limit();
        let socket = self.tasks.adopt(socket)?;
        let address = socket.local_addr()?;
        self.guard.reserve_port(address.port());
        let port = Port::new(self.clone(), role, address)?;
        let dropped = CancellationToken::new();
        self.tasks
            .spawn(dropped.clone().run_until_cancelled_owned(accept(socket, port.clone())));
        Ok(Listener {
            port,
            _accepting: dropped.drop_guard(),
        })
    }
}

impl Listener {
    pub(crate) fn address(&self) -> SocketAddr {
        self.port.address
    }

    pub(crate) fn ignore_certificate_errors(&self, are_ignored: bool) {
        self.port.ignores_certificates.store(are_ignored, Ordering::Relaxed);
    }

    /// Returns the probe URL. A browser is sent there to test that it uses the proxy. The request is not logged or
    /// counted.
    pub(crate) fn probe_url(&self) -> String {
        format!("http://{}{}", self.port.address, self.port.probe_path)
    }

    /// Waits for the probe, and says whether it came as a proxy request rather than directly.
    pub(crate) async fn probed(&self) -> bool {
        let mut probes = self.port.probed.subscribe();
        let outcome = probes.wait_for(Option::is_some).await;
        outcome.is_ok_and(|all_proxied| *all_proxied == Some(true))
    }
}

/// Tells the guard that the port is free, since the system may assign it to an app next.
impl Drop for Listener {
    fn drop(&mut self) {
        self.port.proxy.guard.release_port(self.port.address.port());
    }
}

async fn accept(socket: TcpListener, port: Arc<Port>) {
    let proxy = &port.proxy;
    let slots = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    loop {
        let stream = next_client(|| socket.accept()).await;
        let _ = stream.set_nodelay(true);
        if let Ok(slot) = slots.clone().try_acquire_owned() {
            let client = Client::new(port.clone(), None, proxy.upstream.link(port.party()));
            proxy.tasks.spawn(client.serve(stream, Some(slot)));
        } else {
            let complaint = format!("a client was turned away: the proxy takes {MAX_CONNECTIONS} connections at once");
            proxy.writer.warn(complaint.clone());
            proxy
                .tasks
                .spawn(timeout(TURN_AWAY_TIMEOUT, turn_away(stream, complaint)));
        }
    }
}

async fn turn_away(mut stream: TcpStream, complaint: String) -> std::io::Result<u64> {
    let answer = format!("HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\n\r\nwebwitness: {complaint}\n");
    stream.write_all(answer.as_bytes()).await?;
    stream.shutdown().await?;
    // Closing with the request unread would reset the connection and lose the answer.
    tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
}

/// Raises this process's limit on open files to [`WANTED_FILES`], or as near to that as is allowed.
fn raise_open_file_limit() {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    if current.is_some_and(|current| current < WANTED_FILES) {
        let current = Some(maximum.map_or(WANTED_FILES, |maximum| maximum.min(WANTED_FILES)));
        let _ = setrlimit(Resource::Nofile, Rlimit { current, maximum });
    }
}
