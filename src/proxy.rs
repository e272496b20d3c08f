//! The intercepting proxy: listening, TLS, exchanges and WebSockets.
//!
//! Every request passes the gate, and only a `Permit` opens a connection. What answers is the
//! network or a replayed run. Each exchange ends as one line of `network.jsonl`.

mod answers;
mod authority;
mod exchange;
mod headers;
mod listener;
mod replay;
mod socket;
mod tap;
mod target;
mod tasks;
mod tunnel;
mod upstream;
mod wire;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::Result;
use bytes::Bytes;
use futures_util::future::BoxFuture;
use http_body_util::combinators::UnsyncBoxBody;

use crate::config::Settings;
use crate::gate::Gate;
use crate::record::network::NetworkLog;
use crate::redact::writer::Writer;
use crate::run::Exchange;
use authority::Authority;
pub(crate) use listener::Listener;
pub(crate) use replay::Replay;
use tasks::Tasks;
pub(crate) use upstream::Trust;
use upstream::Upstream;

/// For the head of a request or a response. Chromium takes no larger one.
const MAX_HEAD_BYTES: usize = 256 << 10;
const MAX_HEADERS: usize = 1000;
/// How much an HTTP/2 peer may send ahead on one stream. The connection's window is many times
/// that, so that a few stalled streams do not stop the rest.
const STREAM_WINDOW: u32 = 2 << 20;
const CONNECTION_WINDOW: u32 = 64 << 20;
/// Several TLS records are read with one system call.
const READ_BYTES: usize = 64 << 10;

type BoxError = Box<dyn std::error::Error + Send + Sync>;
type Response = hyper::Response<UnsyncBoxBody<Bytes, BoxError>>;

pub(crate) struct Proxy {
    gate: Arc<Gate>,
    log: Arc<Writer>,
    authority: Authority,
    upstream: Upstream,
    replay: Option<Replay>,
    network: NetworkLog,
    tasks: Tasks,
    requests_seen: AtomicU64,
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
        log: Arc<Writer>,
        replay: Option<Replay>,
        trust: Trust,
    ) -> Result<Arc<Self>> {
        let tasks = Tasks::start()?;
        Ok(Arc::new(Self {
            authority: Authority::new()?,
            network: NetworkLog::start(log.clone(), &settings)?,
            upstream: Upstream::new(settings, trust, log.clone(), tasks.clone()),
            replay,
            requests_seen: AtomicU64::new(0),
            gate,
            log,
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
        self.gate.end_holds();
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

#[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds with no more than a C compiler")]
fn cryptography() -> Arc<rustls::crypto::CryptoProvider> {
    use rustls::crypto::ring::{default_provider, kx_group};
    // The default starts with P-384, which makes a handshake many times slower.
    let kx_groups = vec![kx_group::X25519, kx_group::SECP256R1, kx_group::SECP384R1];
    Arc::new(rustls::crypto::CryptoProvider { kx_groups, ..default_provider() })
}
