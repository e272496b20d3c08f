//! Routes messages between one browser and its clients. A client's commands keep their order within each session.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use futures_util::FutureExt;
use serde_json::json;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tracing::debug;

use super::call::Call;
use super::filter::{self, Filter};
use super::ports::Ports;
use super::unwatched;
use crate::browser::cdp::target::{
    AttachToBrowserTargetParams, AttachToTargetParams, CreateBrowserContextReturns, CreateTargetReturns,
    DetachFromTargetParams,
};
use crate::browser::cdp::{self, Answer, CallError, Cdp, Encoded, Envelope, Event, Events, RawEvent, Session};
use crate::browser::{Browser, NO_BYPASS};
use crate::gate::Gate;
use crate::locked::Locked;
use crate::record::{Ancestry, Closing, CommandKind, InFlight, Recorder};
use crate::run::METRICS;

/// A page may be waiting for these, so they never queue behind a capture of it.
const URGENT: [&str; 9] = [
    "Fetch.continue",
    "Fetch.fulfill",
    "Fetch.fail",
    "Fetch.getResponseBody",
    "Page.handleJavaScriptDialog",
    "Page.screencastFrameAck",
    "Runtime.terminateExecution",
    "Debugger.",
    "IO.",
];

pub(crate) struct Relay {
    pub(crate) browser: Browser,
    pub(crate) recorder: Arc<Recorder>,
    pub(crate) ports: Ports,
    gate: Arc<Gate>,
    /// The sessions that belong to clients. All others are the recorder's.
    routes: Mutex<HashMap<String, Route>>,
}

pub(crate) struct Client {
    relay: Arc<Relay>,
    /// Stands for the messages that the client sends without a session.
    root: String,
    outgoing: mpsc::UnboundedSender<String>,
    /// The commands that wait behind a held one, by session.
    queues: Mutex<HashMap<String, VecDeque<Call>>>,
    holds: TaskTracker,
    cut_off: CancellationToken,
    /// Our own driver, whose scripts are not an agent's.
    is_own: bool,
    filter: Filter,
    /// The test runner's process that it says it is.
    worker: Option<Ancestry>,
}

/// Whose a session is, and what it is attached to.
struct Route {
    client: Arc<Client>,
    target: String,
}

type Connected = (Arc<Client>, mpsc::UnboundedReceiver<String>);

impl Relay {
    pub(crate) fn new(browser: Browser, recorder: Arc<Recorder>, ports: Ports, gate: Arc<Gate>) -> Arc<Self> {
        Arc::new(Self { browser, recorder, ports, gate, routes: Mutex::default() })
    }

    /// Attaches a client to the whole browser, or to one target. The receiver yields the browser's messages.
    pub(crate) async fn connect(
        self: &Arc<Self>,
        target: Option<&str>,
        worker: Option<i32>,
    ) -> Result<Connected, CallError> {
        self.attach(target, worker, false).await
    }

    /// A client in this process. Its commands go through the relay as any other's do, but its scripts
    /// are not held to the `evaluate` rules.
    pub(crate) async fn connect_own(self: &Arc<Self>) -> Result<(Session, Events), CallError> {
        let (client, mut incoming) = self.attach(None, None, true).await?;
        let ((cdp, mut outgoing), (events, receiver)) = (Cdp::new(), mpsc::unbounded_channel());
        let root = cdp.root();
        tokio::spawn(async move {
            loop {
                tokio::select! {
                    biased;
                    Some(message) = incoming.recv() => cdp.receive(&message, |event| event.pass_to(&events)),
                    () = client.ended() => return cdp.close(),
                    Some(message) = outgoing.recv() => client.send(&message),
                }
            }
        });
        Ok((root, receiver))
    }

    /// Takes one message from the browser.
    pub(crate) fn receive(&self, message: &str) {
        self.browser.cdp.receive(message, |raw| {
            let client = self.routes.locked().get(raw.session).map(|route| route.client.clone());
            if let Some(client) = client {
                return client.deliver(&raw);
            }
            let Some(event) = raw.decode() else { return };
            if let Event::Detached { session_id } = &event
                && let Some(route) = self.routes.locked().remove(session_id)
            {
                route.client.cut_off.cancel();
            }
            self.recorder.on_event(raw.session, event);
        });
    }

    /// The browser has sent its last message.
    pub(crate) fn disconnect_all(&self) {
        self.browser.cdp.close();
        self.routes.locked().clear();
        self.ports.close_all();
    }

    /// Captures what is outstanding, and ends the browser.
    pub(crate) async fn close(&self) {
        self.recorder.finish(None).await;
        self.browser.close().await;
        self.recorder.browser_ended("the browser was closed");
    }

    async fn attach(
        self: &Arc<Self>,
        target: Option<&str>,
        worker: Option<i32>,
        is_own: bool,
    ) -> Result<Connected, CallError> {
        let cdp = &self.browser.cdp;
        let flat = |id: &str| AttachToTargetParams { target_id: id.to_owned().into(), flatten: Some(true) };
        let root = match target {
            Some(id) => cdp.root().call(flat(id)).await?.session_id,
            None => cdp.root().call(AttachToBrowserTargetParams {}).await?.session_id,
        };
        debug!(is_own, to = target.unwrap_or("the browser"), "a client has attached");
        let (outgoing, receiver) = mpsc::unbounded_channel();
        let client = Arc::new(Client {
            relay: self.clone(),
            root: root.into(),
            outgoing,
            queues: Mutex::default(),
            holds: TaskTracker::new(),
            cut_off: cdp.closed.child_token(),
            is_own,
            filter: Filter::new(self.gate.clone(), self.recorder.clone()),
            worker: worker.map(|pid| [pid].into()),
        });
        let route = Route { client: client.clone(), target: target.unwrap_or_default().to_owned() };
        self.routes.locked().insert(client.root.clone(), route);
        Ok((client, receiver))
    }
}

impl Client {
    /// Takes one message from the client.
    pub(crate) fn send(self: &Arc<Self>, message: &str) {
        let Some(call) = self.read(message) else { return };
        if URGENT.iter().any(|urgent| call.method.starts_with(urgent)) {
            if self.admit(&call, self.filter.check(&call)) {
                self.forward_then(&call, |_| {});
            }
            return;
        }
        self.relay.recorder.client_spoke();
        if let Some(queue) = self.queues.locked().get_mut(&call.session) {
            return queue.push_back(call);
        }
        // Most commands are on their way before anything has to be awaited.
        let (client, session) = (self.clone(), call.session.clone());
        let mut passing = Box::pin(self.clone().pass(call));
        if passing.as_mut().now_or_never().is_none() {
            self.queues.locked().insert(session.clone(), VecDeque::new());
            self.holds.spawn(async move {
                passing.await;
                while let Some(call) = client.next_queued(&session) {
                    client.clone().pass(call).await;
                }
            });
        }
    }

    /// Resolves when the browser is gone, or a person has stopped the agent.
    pub(crate) async fn ended(&self) {
        self.relay.gate.stopped().run_until_cancelled(self.cut_off.cancelled()).await;
    }

    /// Detaching disposes of the client's contexts, so their tabs are captured first.
    pub(super) async fn disconnect(&self) {
        debug!("a client has left");
        self.holds.close();
        self.holds.wait().await;
        self.relay.recorder.finish(None).await;
        self.relay.routes.locked().retain(|_, route| !std::ptr::eq(&*route.client, self));
        self.relay.browser.cdp.root().send(DetachFromTargetParams { session_id: Some(self.root.clone().into()) });
    }

    /// Answers a message that is no call in one of this client's sessions.
    fn read(self: &Arc<Self>, message: &str) -> Option<Call> {
        let Ok(Envelope { id: Some(id), method, params, session_id, .. }) = serde_json::from_str(message) else {
            let error = json!({ "error": { "code": -32700, "message": "the message is not a numbered call" } });
            let _ = self.outgoing.send(error.to_string());
            return None;
        };
        let session = session_id.filter(|id| !id.is_empty()).map_or(self.root.clone(), Into::into);
        let is_ours = |route: &&Route| Arc::ptr_eq(&route.client, self);
        let Some(target) = self.relay.routes.locked().get(&session).filter(is_ours).map(|it| it.target.clone()) else {
            self.refuse(id, &session, -32001, "Session with given id not found.");
            return None;
        };
        let params = params.map(|params| filter::as_checked(&method, params));
        Some(Call { id, session, target, method: method.into(), params })
    }

    fn next_queued(&self, session: &str) -> Option<Call> {
        let mut queues = self.queues.locked();
        let next = queues.get_mut(session)?.pop_front();
        if next.is_none() {
            queues.remove(session);
        }
        next
    }

    /// Past the guard, then past the recorder, then to the browser.
    async fn pass(self: Arc<Self>, call: Call) {
        let Relay { browser, recorder, ports, .. } = &*self.relay;
        // Our own driver asks the gate about these itself, and tells the recorder which are actions.
        if self.is_own && (filter::is_script(&call.method) || call.method == METRICS) {
            if call.method == METRICS {
                recorder.note_setup(&call.target, &call.method, call.text());
            }
            return self.forward(&call, None);
        }
        let checked = match self.is_own && call.method == "DOM.setFileInputFiles" {
            true => self.filter.ask_about_upload(&call).await,
            false => self.filter.check(&call),
        };
        if !self.admit(&call, checked) || !self.admit(&call, self.filter.check_pointer(&call).await) {
            return;
        }
        match call.method.as_str() {
            "Target.createBrowserContext" => return self.create_context(&call).await,
            "Security.setIgnoreCertificateErrors" => {
                let context = recorder.context_of(&call.target).await;
                if context.is_some() || call.target.is_empty() {
                    ports.ignore_certificate_errors(context.as_deref(), call.value()["ignore"] == true);
                }
            }
            _ => {}
        }
        let kind = CommandKind::of(&call.method, call.text());
        match (&self.worker, &kind) {
            (Some(worker), CommandKind::Act(_) | CommandKind::Aim(_)) => recorder.claim(Some(&call.target), worker),
            (Some(worker), _) if call.method == "Target.createTarget" => recorder.claim(None, worker),
            _ => {}
        }
        let in_flight = recorder.hold(&call.target, &call.session, &kind).await;
        recorder.note_setup(&call.target, &call.method, call.text());
        match kind {
            CommandKind::OpenTab(url) => return self.open_tab(&call, &url).await,
            CommandKind::Close(Closing::Context(id)) => return self.dispose_context(&call, &id),
            CommandKind::Resume => {
                self.forward(&call, None);
                return recorder.client_resumed(&call.session);
            }
            CommandKind::Close(Closing::Browser) => browser.is_exit_expected.store(true, Ordering::Relaxed),
            _ => {}
        }
        self.forward(&call, in_flight);
    }

    async fn create_context(&self, call: &Call) {
        let Relay { browser, ports, recorder, .. } = &*self.relay;
        let created = async {
            let (listener, mut params) = (ports.open().await?, call.value());
            params["proxyServer"] = format!("http://{}", listener.address()).into();
            params["proxyBypassList"] = NO_BYPASS.into();
            let command = Encoded { method: call.method.clone().into(), params: cdp::raw(&params) };
            let created: CreateBrowserContextReturns =
                browser.cdp.root().sibling(&call.session).call_as(command).await?;
            recorder.context_made(created.browser_context_id.inner());
            ports.assign(created.browser_context_id.inner().clone(), listener);
            anyhow::Ok(created)
        };
        match created.await {
            Ok(created) => self.answer(call.id, &call.session, Ok(&cdp::raw(&created))),
            Err(error) => self.refuse(call.id, &call.session, -32000, &format!("{error:#}")),
        }
    }

    fn dispose_context(self: &Arc<Self>, call: &Call, context: &str) {
        let (relay, context) = (self.relay.clone(), context.to_owned());
        self.forward_then(call, move |answer| answer.iter().for_each(|_| relay.ports.close(&context)));
    }

    /// A tab opened on an address loads it before it can be frozen, so it opens blank and then navigates.
    async fn open_tab(&self, call: &Call, url: &str) {
        let mut params = call.value();
        params["url"] = "about:blank".into();
        let session = self.relay.browser.cdp.root().sibling(&call.session);
        let blank = Encoded { method: call.method.clone().into(), params: cdp::raw(&params) };
        match session.call_as::<CreateTargetReturns>(blank).await {
            Ok(created) => {
                self.relay.recorder.navigate(created.target_id.as_ref(), url).await;
                self.answer(call.id, &call.session, Ok(&cdp::raw(&created)));
            }
            Err(error) => self.refuse(call.id, &call.session, -32000, &error.to_string()),
        }
    }

    /// Tells the client why a command is blocked. Returns whether it may go on.
    fn admit(&self, call: &Call, checked: Result<(), String>) -> bool {
        let Err(why) = checked else { return true };
        match filter::as_thrown(call, &why) {
            Some(result) => self.answer(call.id, &call.session, Ok(&cdp::raw(&result))),
            None => self.refuse(call.id, &call.session, -32000, &why),
        }
        false
    }

    /// The recorder hears of the answer before the client does.
    fn forward(self: &Arc<Self>, call: &Call, in_flight: Option<InFlight>) {
        let recorder = self.relay.recorder.clone();
        self.forward_then(call, move |_| {
            drop(in_flight);
            recorder.client_answered();
        });
    }

    fn forward_then(self: &Arc<Self>, call: &Call, first: impl FnOnce(Answer<'_>) + Send + 'static) {
        let (client, id, session, method) = (self.clone(), call.id, call.session.clone(), call.method.clone());
        let on_answer = move |answer: Answer<'_>| {
            first(answer);
            let amended =
                answer.ok().and_then(|result| unwatched::amended(&method, result, &client.relay.recorder.origins));
            client.answer(id, &session, amended.as_deref().map_or(answer, Ok));
        };
        self.relay.browser.cdp.send(&call.session, &call.method, call.params.as_deref(), Some(Box::new(on_answer)));
    }

    fn deliver(self: &Arc<Self>, raw: &RawEvent<'_>) {
        if unwatched::is_about_us(raw) {
            return;
        }
        let is_read = ["Target.", "Runtime.executionContext"].iter().any(|prefix| raw.method.starts_with(prefix));
        if let Some(event) = is_read.then(|| raw.decode()).flatten() {
            self.filter.on_event(raw.session, &event);
            match event {
                Event::Attached { session_id, target_info, waiting_for_debugger } => {
                    if waiting_for_debugger {
                        self.relay.recorder.client_paused(&target_info.target_id, &session_id);
                    }
                    let route = Route { client: self.clone(), target: target_info.target_id };
                    self.relay.routes.locked().insert(session_id, route);
                }
                Event::Detached { session_id } => {
                    self.relay.recorder.client_resumed(&session_id);
                    self.relay.routes.locked().remove(&session_id);
                }
                _ => {}
            }
        }
        let amended = self
            .filter
            .amended(raw)
            .or_else(|| unwatched::amended(raw.method, raw.params, &self.relay.recorder.origins));
        let params = Some(amended.as_deref().unwrap_or(raw.params));
        self.emit(raw.session, Envelope { method: raw.method.into(), params, ..Envelope::default() });
    }

    fn refuse(&self, id: i64, session: &str, code: i32, message: &str) {
        self.answer(id, session, Err(&cdp::raw(&json!({ "code": code, "message": message }))));
    }

    fn answer(&self, id: i64, session: &str, answer: Answer<'_>) {
        self.emit(session, Envelope { id: Some(id), result: answer.ok(), error: answer.err(), ..Envelope::default() });
    }

    fn emit(&self, session: &str, message: Envelope<'_, i64>) {
        let session_id = (session != self.root).then_some(session.into());
        let _ = self.outgoing.send(Envelope { session_id, ..message }.encode());
    }
}
