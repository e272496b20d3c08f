//! The state of a relay and of each client that is connected to it.
//!
//! `router.rs` attaches and detaches clients, `commands.rs` passes their commands to the browser, and `events.rs`
//! passes the browser's events to them.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};

use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::call::Call;
use super::filter::Filter;
use super::outbox::Outbox;
use super::ports::Ports;
use crate::guard::Guard;
use crate::record::browser::Browser;
use crate::record::{Ancestry, ClientState, Recorder};

/// Stands between one browser and all of its clients.
pub(crate) struct Relay {
    pub(crate) browser: Browser,
    pub(crate) recorder: Arc<Recorder>,
    pub(crate) ports: Ports,
    pub(super) guard: Arc<Guard>,
    /// The sessions that belong to clients, by session id. All other sessions are the recorder's.
    pub(super) routes: Mutex<HashMap<String, Route>>,
}

/// One CDP connection to the relay, such as that of a test runner.
pub(crate) struct Client {
    pub(super) relay: Arc<Relay>,
    /// The browser's session for the messages that the client sends without a session id.
    pub(super) root_session: String,
    pub(super) outbox: Outbox,
    /// The commands that wait behind a delayed one, by session id. A session has an entry only during such a delay.
    pub(super) queues: Mutex<HashMap<String, VecDeque<Call>>>,
    /// The tasks that work through `queues`.
    pub(super) queue_tasks: TaskTracker,
    /// This token is cancelled when the browser or the root session has ended, or the outbox is full.
    pub(super) cut_off: CancellationToken,
    /// This token is cancelled when the outbox is full. The transport then abandons any write that is blocked.
    pub(crate) overflowed: CancellationToken,
    pub(super) kind: ClientKind,
    pub(super) filter: Filter,
    /// What the recorder keeps about this client.
    pub(super) recorded: Arc<ClientState>,
    /// The test runner's worker process, if the client has named one.
    pub(super) worker: Option<Ancestry>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ClientKind {
    /// The client is another program.
    External,
    /// The client is webwitness's in-process driver. Its scripts are our own code, so the relay does not check them.
    OwnDriver,
}

/// Says which client a session belongs to, and which target it is attached to.
pub(super) struct Route {
    pub(super) client: Arc<Client>,
    /// The target's id, which is empty for the browser itself.
    pub(super) target: String,
}
