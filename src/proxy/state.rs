//! What is shared by the whole proxy, by the connections to one port, and by the requests on one connection.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use anyhow::{Context, Result};
use futures_util::future::BoxFuture;
use tokio::sync::watch;

use super::authority::Authority;
use super::replay::Replay;
use super::target::Tunnel;
use super::tasks::Tasks;
use super::upstream::{Trust, Upstream};
use super::wire::SideChannel;
use crate::config::Settings;
use crate::gate::Gate;
use crate::record::network::NetworkLog;
use crate::redact::Writer;
use crate::run::Exchange;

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
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Browser,
    /// The wrapped command's own, which reach `passthrough` hosts untouched.
    Command,
}

/// What a browser's recorder knows about the requests of that browser.
pub(crate) trait Observer: Send + Sync {
    /// The step that caused a request, or a socket's message, which has just arrived.
    fn step_of<'a>(&'a self, method: &'a str, url: &'a str) -> BoxFuture<'a, Option<u32>>;

    /// Awaited before a response's head is handed over.
    fn turn<'a>(&'a self, method: &'a str, url: &'a str) -> BoxFuture<'a, ()>;

    /// A response of this type is about to be handed over.
    fn answered(&self, _url: &str, _content_type: &str) {}
}

/// For clients that have no steps.
pub(crate) struct Unobserved;

impl Proxy {
    pub(crate) fn new(
        settings: Arc<Settings>,
        gate: Arc<Gate>,
        writer: Arc<Writer>,
        replay: Option<Replay>,
        trust: Trust,
    ) -> Result<Arc<Self>> {
        let tasks = Tasks::start()?;
        Ok(Arc::new(Self {
            authority: Authority::new()?,
            network: NetworkLog::start(writer.clone(), &settings)?,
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

    pub(crate) fn requests_seen(&self) -> u64 {
        self.requests_seen.load(Ordering::Relaxed)
    }

    /// Logs an exchange that never came here, such as a cache hit. Its body is already decoded.
    pub(crate) async fn record(&self, exchange: Exchange, response_body: Option<Vec<u8>>) {
        self.network.add(exchange, response_body).await;
    }

    /// Ends every open exchange at once, and returns when all their lines are written.
    pub(crate) async fn drain(&self) {
        self.network.end_of_run();
        self.gate.holds.end();
        self.tasks.end().await;
        self.network.flush().await;
    }
}

impl Observer for Unobserved {
    fn step_of<'a>(&'a self, _: &'a str, _: &'a str) -> BoxFuture<'a, Option<u32>> {
        Box::pin(async { None })
    }

    fn turn<'a>(&'a self, _: &'a str, _: &'a str) -> BoxFuture<'a, ()> {
        Box::pin(async {})
    }
}

/// What the connections to one listener share.
pub(super) struct Port {
    pub(super) proxy: Arc<Proxy>,
    pub(super) role: Role,
    pub(super) observer: Arc<dyn Observer>,
    pub(super) address: SocketAddr,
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
