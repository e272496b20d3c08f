//! A link holds the upstream settings of one client connection: its connection pool, the certificates that it trusts,
//! and whether it uses an upstream proxy.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::pool::Pool;
use super::trust::Trust;
use crate::proxy::http::wire::Stream;
use crate::system::locked::Locked;

/// How one client connection's requests reach their origins.
pub(in crate::proxy::http) struct Link {
    /// A connection that was diverted, or that only prohibitions apply to, has its own pool. The origin then sees a
    /// close when the program closes its connection. All other links share one pool.
    pub(super) pool: Pool,
    pub(super) trust: Arc<Trust>,
    pub(super) chaining: Chaining,
    /// How long to wait for an origin's response. `None` leaves the timeout to the client.
    pub(super) max_silence: Option<Duration>,
    /// Whether an origin's certificate is accepted without being verified.
    pub(in crate::proxy::http) ignores_certificate: bool,
    /// A connection that was opened before the first request came.
    dialled: Mutex<Option<Box<dyn Stream>>>,
    /// Whether [`Link::begin_with`] has been called.
    is_fixed: bool,
}

/// Says when an upstream proxy is used.
#[derive(Clone, Copy)]
pub(super) enum Chaining {
    /// The environment's proxy is used only for other machines, as in a browser. `--upstream-proxy` takes precedence
    /// over it, and is used for this machine too.
    BeyondThisMachine,
    /// The environment's proxy is used as the program would have used it, had we not replaced `HTTP_PROXY`.
    AsEnvironmentSays,
    /// The origin is always dialled directly.
    Never,
}

impl Link {
    pub(super) fn new(pool: Pool, trust: Arc<Trust>, chaining: Chaining, max_silence: Option<Duration>) -> Self {
        Self {
            pool,
            trust,
            chaining,
            max_silence,
            ignores_certificate: false,
            dialled: Mutex::default(),
            is_fixed: false,
        }
    }

    /// Makes the first request use `origin`, a connection that is already open.
    pub(in crate::proxy::http) fn begin_with(&mut self, origin: Box<dyn Stream>) {
        self.dialled = Mutex::new(Some(origin));
        self.is_fixed = true;
    }

    /// Whether the origin was dialled before the client sent any request. Each request is then forwarded with its
    /// request line unchanged, since that origin may itself be a proxy.
    pub(in crate::proxy::http) fn is_fixed(&self) -> bool {
        self.is_fixed
    }

    /// Takes the connection that [`Link::begin_with`] was given, if no request has used it yet.
    pub(super) fn take_dialled(&self) -> Option<Box<dyn Stream>> {
        self.dialled.locked().take()
    }
}
