//! Attaches clients to a browser, and routes each of the browser's events to the owner of its session: a client or
//! the recorder.

use std::sync::{Arc, Mutex};

use futures_util::StreamExt;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tracing::debug;

use super::filter::Filter;
use super::outbox::{self, Inbox};
use super::ports::Ports;
use super::state::{Client, ClientKind, Relay, Route};
use crate::guard::Guard;
use crate::record::Recorder;
use crate::record::browser::Browser;
use crate::record::browser::cdp::target::{AttachToBrowserTargetParams, AttachToTargetParams, DetachFromTargetParams};
use crate::record::browser::cdp::{CallError, Cdp, Event, Events, RawEvent, Session};
use crate::system::locked::Locked;

impl Relay {
    pub(crate) fn new(browser: Browser, recorder: Arc<Recorder>, ports: Ports, guard: Arc<Guard>) -> Arc<Self> {
        Arc::new(Self {
            browser,
            recorder,
            ports,
            guard,
            routes: Mutex::default(),
        })
    }

    /// Attaches a client to one target, or to the whole browser if `target` is `None`. `worker` is the id of the test
    /// runner's process. The inbox yields the browser's messages for the client.
    pub(crate) async fn connect(
        self: &Arc<Self>,
        target: Option<&str>,
        worker: Option<i32>,
    ) -> Result<(Arc<Client>, Inbox), CallError> {
        self.attach(target, worker, ClientKind::External).await
    }

    /// Attaches a client that runs in this process. Its commands go through the relay as any other client's do, but
    /// the `evaluate` rules do not apply to its scripts. It is detached when its events are dropped.
    pub(crate) async fn connect_own(self: &Arc<Self>) -> Result<(Session, Events), CallError> {
        let (client, mut incoming) = self.attach(None, None, ClientKind::OwnDriver).await?;
        let (cdp, mut outgoing) = Cdp::new();
        let (event_sender, events) = mpsc::unbounded_channel();
        let root = cdp.root();
        tokio::spawn(async move {
            loop {
                tokio::select! {
                    biased;
                    Some(message) = incoming.next() => cdp.receive(&message, |event| event.pass_to(&event_sender)),
                    () = client.ended() => return cdp.close(),
                    () = event_sender.closed() => return cdp.close(),
                    Some(message) = outgoing.recv() => client.send(&message),
                }
            }
        });
        Ok((root, events))
    }

    /// Handles one CDP message from the browser.
    pub(crate) fn receive(&self, message: &str) {
        self.browser.cdp.receive(message, |event| self.route_event(&event));
    }

    /// Ends every client's connection. Call it when the browser has sent its last message.
    pub(crate) fn disconnect_all(&self) {
        self.browser.cdp.close();
        self.routes.locked().clear();
        self.ports.close_all();
    }

    /// Finishes the recorder's outstanding captures, and ends the browser.
    pub(crate) async fn close(&self) {
        self.recorder.finish().await;
        self.browser.close().await;
        self.recorder.browser_ended("the browser was closed");
    }

    fn route_event(&self, raw: &RawEvent<'_>) {
        let client = self.routes.locked().get(raw.session).map(|route| route.client.clone());
        if let Some(client) = client {
            return client.deliver(raw);
        }
        let Some(event) = raw.decode() else { return };
        // The relay attached each client's root session, so its detach event arrives on our session and not the
        // client's.
        if let Event::Detached { session_id } = &event
            && let Some(route) = self.routes.locked().remove(session_id)
        {
            route.client.cut_off.cancel();
        }
        self.recorder.on_event(raw.session, event);
    }

    async fn attach(
        self: &Arc<Self>,
        target: Option<&str>,
        worker: Option<i32>,
        kind: ClientKind,
    ) -> Result<(Arc<Client>, Inbox), CallError> {
        let cdp = &self.browser.cdp;
        let root_session = match target {
            Some(id) => {
                let attach = AttachToTargetParams {
                    target_id: id.to_owned().into(),
                    flatten: Some(true),
                };
                cdp.root().call(attach).await?.session_id
            }
            None => cdp.root().call(AttachToBrowserTargetParams {}).await?.session_id,
        };
        let is_own = kind == ClientKind::OwnDriver;
        debug!(is_own, to = target.unwrap_or("the browser"), "a client has attached");
        let (outbox, inbox) = outbox::channel();
        let client = Arc::new(Client {
            relay: self.clone(),
            root_session: root_session.into(),
            outbox,
            queues: Mutex::default(),
            queue_tasks: TaskTracker::new(),
            cut_off: cdp.closed.child_token(),
            overflowed: CancellationToken::new(),
            kind,
            filter: Filter::new(self.guard.clone(), self.recorder.clone()),
            recorded: Arc::default(),
            worker: worker.map(|pid| [pid].into()),
        });
        let route = Route {
            client: client.clone(),
            target: target.unwrap_or_default().to_owned(),
        };
        self.routes.locked().insert(client.root_session.clone(), route);
        Ok((client, inbox))
    }
}

impl Client {
    /// Resolves when the client is cut off from the browser, or a person has stopped the agent.
    pub(crate) async fn ended(&self) {
        let stopped = self.relay.guard.stopped();
        stopped.run_until_cancelled(self.cut_off.cancelled()).await;
    }

    /// Detaches a client that has left. That disposes of its browser contexts, so their tabs are captured first.
    pub(super) async fn disconnect(&self) {
        debug!("a client has left");
        self.queue_tasks.close();
        self.queue_tasks.wait().await;
        let relay = &self.relay;
        relay.recorder.client_leaves(&self.recorded).await;
        relay
            .routes
            .locked()
            .retain(|_, route| !std::ptr::eq(&*route.client, self));
        relay.browser.cdp.root().send(DetachFromTargetParams {
            session_id: Some(self.root_session.clone().into()),
        });
    }
}
