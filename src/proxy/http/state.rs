//! The proxy's state at three levels: the whole [`Proxy`], each [`Port`] of it, and each [`Client`] connection.

use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use tokio::sync::watch;

use super::authority::Authority;
use super::remote_control::{BrowserCheck, RemoteBrowser};
use super::replay::{Replay, Simulation};
use super::target::Tunnel;
use super::tasks::Tasks;
use super::upstream::{Link, Trust, Upstream};
use super::wire::SideChannel;
use crate::config::Settings;
use crate::guard::Guard;
use crate::guard::namespace::Namespace;
use crate::model::policy::{Party, Scrutiny};
use crate::record::network::NetworkLog;
use crate::record::{Cause, ClientProcess, Recorder};
use crate::store::redact::Writer;

/// The state that all of a run's ports share.
pub(crate) struct Proxy {
    pub(super) guard: Arc<Guard>,
    pub(super) writer: Arc<Writer>,
    /// Issues the certificates that clients are shown. The run's clients are told to trust it.
    pub(super) authority: Authority,
    /// Issues the certificates for an origin whose own certificate is not trusted. No client trusts it.
    pub(super) untrusted_authority: Authority,
    pub(super) upstream: Upstream,
    /// The recorded run that supplies the responses, under `--replay`.
    pub(super) replay: Option<Replay>,
    /// In a rerun, answers the requests that were mocked in the first run.
    pub(super) simulation: OnceLock<Arc<Simulation>>,
    pub(super) network: NetworkLog,
    pub(super) tasks: Tasks,
    /// How many requests and diverted connections have come to the proxy.
    pub(super) requests_seen: AtomicU64,
    /// Decides whether a client may take control of a running browser. If it is not set, any client may.
    browser_check: OnceLock<BrowserCheck>,
}

/// Who sends requests to a port.
pub(crate) enum Role {
    /// The browser that this recorder records.
    Browser(Arc<Recorder>),
    /// A browser's client, such as a test runner, which also sends requests of its own.
    Client(ClientProcess),
    /// Any other process of the wrapped command.
    Command(Scrutiny),
}

/// The state that the connections to one listener share.
pub(super) struct Port {
    pub(super) proxy: Arc<Proxy>,
    pub(super) role: Role,
    pub(super) address: SocketAddr,
    /// Whether the browser context that uses this port has been told to ignore certificate errors.
    pub(super) ignores_certificates: AtomicBool,
    /// A random path that a browser is sent to, to test that it uses the proxy.
    pub(super) probe_path: String,
    /// Whether every request for `probe_path` has come as a proxy request, or `None` until one has come.
    pub(super) probed: watch::Sender<Option<bool>>,
}

/// One HTTP connection from a client.
pub(super) struct Client {
    pub(super) port: Arc<Port>,
    /// The CONNECT tunnel that carries this connection, or `None` if the client connected straight to the port.
    pub(super) tunnel: Option<Tunnel>,
    /// How this connection's requests reach their origins.
    pub(super) link: Link,
    /// Writes the bytes that hyper cannot, such as 1xx responses.
    pub(super) side_channel: SideChannel,
    /// Whether a request has come, even one that could not be parsed.
    pub(super) spoke_http: AtomicBool,
}

impl Proxy {
    pub(crate) fn new(
        settings: Arc<Settings>,
        guard: Arc<Guard>,
        writer: Arc<Writer>,
        network: NetworkLog,
        replay: Option<Replay>,
        trust: Trust,
    ) -> Result<Arc<Self>> {
        let tasks = Tasks::start()?;
        Ok(Arc::new(Self {
            authority: Authority::new("webwitness authority for one run")?,
            untrusted_authority: Authority::new("webwitness, for an origin that is not trusted")?,
            browser_check: OnceLock::new(),
            network,
            upstream: Upstream::new(settings, trust, writer.clone(), tasks.clone()),
            replay,
            simulation: OnceLock::new(),
            requests_seen: AtomicU64::new(0),
            guard,
            writer,
            tasks,
        }))
    }

    /// Returns the certificate of the run's authority, for clients to trust.
    pub(crate) fn ca_pem(&self) -> &str {
        &self.authority.pem
    }

    /// Returns the hash of the key in our certificates, in base64, for Chromium's
    /// `--ignore-certificate-errors-spki-list`.
    pub(crate) fn spki_hash(&self) -> &str {
        &self.authority.spki_hash
    }

    /// From here on, connections to loopback try a server inside `namespace` first.
    pub(crate) fn reach_into(&self, namespace: Arc<Namespace>) {
        let _ = self.upstream.connector.isolated.set(namespace);
    }

    /// From here on, requests that were mocked in an earlier run are answered from that run's record. The first
    /// simulation stays in force, and is returned.
    pub(crate) fn simulate(&self, simulation: Simulation) -> Arc<Simulation> {
        self.simulation.get_or_init(|| Arc::new(simulation)).clone()
    }

    /// From here on, a request that would take control of a browser is sent only if `check` allows it.
    pub(crate) fn check_browsers_with(&self, check: BrowserCheck) {
        let _ = self.browser_check.set(check);
    }

    /// Checks that a client may control `browser`. The error says why it may not.
    pub(super) fn admit_browser(&self, browser: &RemoteBrowser) -> Result<(), String> {
        match self.browser_check.get() {
            Some(check) => check(browser),
            None => Ok(()),
        }
    }

    pub(crate) fn requests_seen(&self) -> u64 {
        self.requests_seen.load(Ordering::Relaxed)
    }

    /// Aborts every open exchange, and returns when they have all been written to the network log.
    pub(crate) async fn drain(&self) {
        self.network.end_of_run();
        self.guard.holds.end();
        self.tasks.end().await;
        self.network.flush().await;
    }
}

impl Role {
    pub(super) fn party(&self) -> Party {
        match self {
            Self::Browser(_) => Party::Browser,
            Self::Client(_) => Party::Client,
            Self::Command(scrutiny) => Party::Command(*scrutiny),
        }
    }
}

impl Port {
    pub(super) fn new(proxy: Arc<Proxy>, role: Role, address: SocketAddr) -> Result<Arc<Self>> {
        let probe_path = format!("/{}", crate::system::token::random()?);
        let probed = watch::Sender::new(None);
        Ok(Arc::new(Self {
            proxy,
            role,
            address,
            ignores_certificates: false.into(),
            probe_path,
            probed,
        }))
    }

    /// Returns the browser's recorder, or `None` if this is not a browser's port.
    pub(super) fn recorder(&self) -> Option<&Recorder> {
        if let Role::Browser(recorder) = &self.role {
            Some(recorder)
        } else {
            None
        }
    }

    pub(super) fn party(&self) -> Party {
        self.role.party()
    }

    /// Finds the step and the test that caused a request, or a socket's message, which has just arrived.
    pub(super) async fn cause_of(&self, method: &str, url: &str) -> Cause {
        match &self.role {
            Role::Browser(recorder) => Cause {
                step: recorder.step_of(url).await,
                ..Cause::default()
            },
            Role::Client(process) => process.sends(method, url),
            Role::Command(_) => Cause::default(),
        }
    }
}
