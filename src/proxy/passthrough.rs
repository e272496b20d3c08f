//! A `passthrough` host's own port inside `--isolate`, for programs that use no proxy, such as a database's client.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::{Result, anyhow};
use hyper::http::uri::{Authority, PathAndQuery};
use tokio::net::{TcpListener, TcpStream};

use super::state::Proxy;
use super::target::Target;
use crate::accept::next_client;
use crate::run::Source;

impl Proxy {
    /// Treats each connection to `socket` as a CONNECT to `authority`, until the run ends.
    pub(crate) fn pass_through(self: &Arc<Self>, socket: TcpListener, authority: &str) -> Result<()> {
        let (socket, proxy, authority) = (self.tasks.adopt(socket)?, self.clone(), authority.parse::<Authority>()?);
        let target = Target::at(&authority, true, false, PathAndQuery::from_static("/"));
        let target = Arc::new(target.map_err(|why| anyhow!("cannot pass {authority} through: {why}"))?);
        self.tasks.spawn(async move {
            loop {
                let client = next_client(|| socket.accept()).await;
                proxy.tasks.spawn(proxy.clone().carry(client, authority.clone(), target.clone()));
            }
        });
        Ok(())
    }

    async fn carry(self: Arc<Self>, mut client: TcpStream, authority: Authority, target: Arc<Target>) {
        self.requests_seen.fetch_add(1, Ordering::Relaxed);
        match self.gate.admit_tunnel(authority.as_str()).await {
            Some(Ok(permit)) => match self.upstream.tunnel(&target, &permit).await {
                Ok(mut origin) => {
                    let _ = client.set_nodelay(true);
                    let _ = tokio::io::copy_bidirectional(&mut client, &mut origin).await;
                }
                Err(failure) => self.writer.warn(format!("passthrough: {}", failure.cause)),
            },
            Some(Err(blocked)) => self.network.unsent(&blocked.entry, target.host(), Source::Guard, None),
            None => {}
        }
    }
}
