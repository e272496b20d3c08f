//! What is shared by the whole proxy, by the connections to one port, and by the requests on one connection.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use anyhow::Result;
use tokio::sync::watch;

use super::authority::Authority;
use super::replay::Replay;
use super::target::Tunnel;
use super::tasks::Tasks;
use super::upstream::{Trust, Upstream};
use super::wire::SideChannel;
use crate::config::Settings;
use crate::gate::Gate;
use crate::namespace::Namespace;
use crate::record::Recorder;
use crate::record::network::NetworkLog;
use crate::redact::Writer;

pub(crate) struct Proxy {
    pub(super) gate: Arc<Gate>,
    pub(super) writer: Arc<Writer>,
    pub(super) authority: Authority,
    pub(super) upstream: Upstream,
    pub(super) replay: Option<Replay>,
    pub(super) network: NetworkLog,
    pub(super) tasks: Tasks,
    pub(super) requests_seen: AtomicU64,
}

/// Whose requests a listener takes.
pub(crate) enum Role {
    Browser(Arc<Recorder>),
    /// The wrapped command's own, which reach `passthrough` hosts untouched.
    Command,
}

impl Proxy {
    pub(crate) fn new(
        settings: Arc<Settings>,
        gate: Arc<Gate>,
        writer: Arc<Writer>,
        network: NetworkLog,
        replay: Option<Replay>,
        trust: Trust,
    ) -> Result<Arc<Self>> {
        let tasks = Tasks::start()?;
        Ok(Arc::new(Self {
            authority: Authority::new()?,
            network,
            upstream: Upstream::new(settings, trust, writer.clone(), tasks.clone()),
            replay,
            requests_seen: AtomicU64::new(0),
            gate,
            writer,
            tasks,
        }))
    }

    pub(crate) fn ca_pem(&self) -> &str {
        &self.authority.pem
    }

    /// In base64, for Chromium's `--ignore-certificate-errors-spki-list`.
    pub(crate) fn spki_hash(&self) -> &str {
        &self.authority.spki_hash
    }

    /// From now on, a server on loopback is looked for in `namespace` first.
    pub(crate) fn reach_into(&self, namespace: Arc<Namespace>) {
        let _ = self.upstream.isolated.set(namespace);
    }

    pub(crate) fn requests_seen(&self) -> u64 {
        self.requests_seen.load(Ordering::Relaxed)
    }

    /// Ends every open exchange at once, and returns when all their lines are written.
    pub(crate) async fn drain(&self) {
        self.network.end_of_run();
        self.gate.holds.end();
        self.tasks.end().await;
        self.network.flush().await;
    }
}

/// What the connections to one listener share.
pub(super) struct Port {
    pub(super) proxy: Arc<Proxy>,
    pub(super) role: Role,
    pub(super) address: SocketAddr,
    /// Whether the browser context that uses it has been told to.
    pub(super) ignores_certificates: AtomicBool,
    pub(super) probe_path: String,
    pub(super) probed: watch::Sender<Option<bool>>,
}

/// One HTTP connection from a client.
pub(super) struct Client {
    pub(super) port: Arc<Port>,
    pub(super) tunnel: Option<Tunnel>,
    pub(super) side_channel: SideChannel,
    pub(super) spoke_http: AtomicBool,
}

impl Port {
    /// `None` on the command's port, whose requests belong to no step.
    pub(super) fn recorder(&self) -> Option<&Recorder> {
        if let Role::Browser(recorder) = &self.role { Some(recorder) } else { None }
    }

    /// The step that caused a request, or a socket's message, which has just arrived.
    pub(super) async fn step_of(&self, url: &str) -> Option<u32> {
        self.recorder()?.step_of(url).await
    }
}
