//! Forwards a port inside the `--isolate` network namespace to a host in the `passthrough` setting, without inspecting
//! the traffic. This is for programs that ignore proxy settings, such as database clients.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::{Result, anyhow};
use hyper::http::uri::Authority;
use tokio::net::{TcpListener, TcpStream};

use super::state::Proxy;
use super::target::Target;
use crate::model::policy::{Party, Scrutiny};
use crate::model::run::Source;
use crate::system::listening::next_client;

impl Proxy {
    /// Treats each connection to `listener` as a CONNECT to `authority`, until the run ends.
    pub(crate) fn pass_through(self: &Arc<Self>, listener: TcpListener, authority: &str) -> Result<()> {
        let listener = self.tasks.adopt(listener)?;
        let authority: Authority = authority.parse()?;
        let target = Target::of_tunnel(&authority).map_err(|why| anyhow!("cannot pass {authority} through: {why}"))?;
        let target = Arc::new(target);
        // The connection counts as the wrapped command's. The whole policy applies, but only to its host and port.
        let party = Party::Command(Scrutiny::Full);
        let proxy = self.clone();
        self.tasks.spawn(async move {
            loop {
                let client = next_client(|| listener.accept()).await;
                proxy
                    .tasks
                    .spawn(proxy.clone().tunnel_uninspected(client, target.clone(), party));
            }
        });
        Ok(())
    }

    /// Copies bytes both ways between `client` and a `passthrough` host, if the guard agrees. Otherwise it hangs up.
    pub(super) async fn tunnel_uninspected(self: Arc<Self>, mut client: TcpStream, target: Arc<Target>, party: Party) {
        self.requests_seen.fetch_add(1, Ordering::Relaxed);
        let authority = format!("{}:{}", target.host(), target.port());
        let permit = match self.guard.admit_tunnel(&authority, party).await {
            Some(Ok(permit)) => permit,
            Some(Err(blocked)) => return self.network.unsent(&blocked.entry, target.host(), Source::Guard, None),
            // The target is not a `passthrough` host.
            None => return,
        };
        let link = self.upstream.link(party);
        match self.upstream.connector.tunnel(&target, &permit, &link).await {
            Ok(mut origin) => {
                let _ = client.set_nodelay(true);
                let _ = tokio::io::copy_bidirectional(&mut client, &mut origin).await;
            }
            Err(failure) => self.writer.warn(format!("passthrough: {}", failure.cause)),
        }
    }
}
