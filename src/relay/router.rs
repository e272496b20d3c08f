//! Lets a client use the browser as if it were alone, while each of its commands is vetted and
//! each of its actions waits, briefly, for the recorder.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::filter::{self, Call, Filter, Rebuff};
use crate::browser::Browser;
use crate::browser::cdp::{self, Answer, CallError, Envelope, Event};
use crate::locked::Locked;
use crate::record::{Closing, CommandKind};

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

pub(crate) struct Client {
    browser: Arc<Browser>,
    /// Stands for the messages that the client sends without a session.
    root: String,
    outgoing: mpsc::UnboundedSender<String>,
    /// The commands that wait behind a held one, by session.
    lanes: Mutex<HashMap<String, VecDeque<Command>>>,
    holds: TaskTracker,
    cut: CancellationToken,
    /// Our own server, whose scripts are not an agent's.
    is_own: bool,
    filter: Filter,
}

/// Whose a session is, and what it is attached to.
pub(crate) struct Route {
    pub(crate) client: Arc<Client>,
    target: String,
}

struct Command {
    id: i64,
    session: String,
    target: String,
    method: String,
    params: Option<Box<RawValue>>,
    kind: CommandKind,
}

impl Client {
    /// Attaches to the whole browser, or to one target. The receiver yields the browser's messages.
    pub(crate) async fn connect(
        browser: &Arc<Browser>,
        target: Option<&str>,
    ) -> Result<(Arc<Self>, mpsc::UnboundedReceiver<String>), CallError> {
        Self::attach(browser, target, false).await
    }

    pub(crate) async fn attach(
        browser: &Arc<Browser>,
        target: Option<&str>,
        is_own: bool,
    ) -> Result<(Arc<Self>, mpsc::UnboundedReceiver<String>), CallError> {
        let attached: Value = match target {
            Some(id) => {
                browser.root().call("Target.attachToTarget", json!({ "targetId": id, "flatten": true })).await?
            }
            None => browser.root().call("Target.attachToBrowserTarget", json!({})).await?,
        };
        let root = attached["sessionId"].as_str().ok_or(CallError::Gone)?.to_owned();
        let (outgoing, receiver) = mpsc::unbounded_channel();
        let (holds, cut) = (TaskTracker::new(), browser.cdp.closed.child_token());
        let (lanes, filter) = Default::default();
        let client = Arc::new(Self { browser: browser.clone(), root, outgoing, lanes, holds, cut, is_own, filter });
        let route = Route { client: client.clone(), target: target.unwrap_or_default().to_owned() };
        browser.routes.locked().insert(client.root.clone(), route);
        Ok((client, receiver))
    }

    /// Takes one message from the client.
    pub(crate) fn send(self: &Arc<Self>, message: &str) {
        let Ok(Envelope { id: Some(id), method, params, session_id, .. }) = serde_json::from_str(message) else {
            let error = json!({ "error": { "code": -32700, "message": "the message is not a numbered call" } });
            let _ = self.outgoing.send(error.to_string());
            return;
        };
        let session = session_id.filter(|id| !id.is_empty()).map_or(self.root.clone(), Into::into);
        let routes = self.browser.routes.locked();
        let target =
            routes.get(&session).filter(|route| Arc::ptr_eq(&route.client, self)).map(|route| route.target.clone());
        drop(routes);
        let Some(target) = target else { return self.refuse(id, &session, -32001, "Session with given id not found.") };
        // Our own client tells the recorder which of these are actions, so nothing need be guessed.
        let is_announced = filter::SCRIPTS.contains(&&*method) || method == "Emulation.setDeviceMetricsOverride";
        let kind = match self.is_own && is_announced {
            true => CommandKind::None,
            false => CommandKind::of(&method, params.map_or("{}", RawValue::get)),
        };
        let params = params.and_then(|params| filter::as_judged(&method, params));
        let command = Command { id, session, target, method: method.into(), params, kind };

        if URGENT.iter().any(|urgent| command.method.starts_with(urgent)) {
            if self.admit(&command) {
                self.forward(&command, ());
            }
            return;
        }
        let mut lanes = self.lanes.locked();
        if let Some(lane) = lanes.get_mut(&command.session) {
            lane.push_back(command);
        } else if self.browser.recorder.must_hold(&command.target, &command.kind)
            || filter::may_point_at_sign_in(&self.browser.recorder, &command.call())
        {
            lanes.insert(command.session.clone(), VecDeque::new());
            self.holds.spawn(self.clone().work_lane(command));
        } else {
            drop(lanes);
            if self.admit(&command) {
                self.forward(&command, self.browser.recorder.pass(&command.target, &command.kind));
            }
        }
    }

    /// Resolves when the browser is gone, or a person has stopped the agent.
    pub(crate) async fn ended(&self) {
        let stopped = self.browser.recorder.recording.guarded.gate.stopped();
        stopped.run_until_cancelled(self.cut.cancelled()).await;
    }

    /// Detaching disposes of the client's contexts, so their tabs are captured first.
    pub(crate) async fn disconnect(&self) {
        self.holds.close();
        self.holds.wait().await;
        self.browser.recorder.finish(None).await;
        self.browser.routes.locked().retain(|_, route| !std::ptr::eq(&*route.client, self));
        self.browser.root().notify("Target.detachFromTarget", json!({ "sessionId": self.root }));
    }

    pub(crate) fn cut_off(&self) {
        self.cut.cancel();
    }

    pub(crate) fn deliver(self: &Arc<Self>, event: &Event<'_>) {
        self.filter.on_event(event);
        let mut amended = None;
        match event.method {
            "Target.attachedToTarget" => {
                let params = event.value();
                let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
                let route = Route { client: self.clone(), target: text(&params["targetInfo"]["targetId"]) };
                self.browser.routes.locked().insert(text(&params["sessionId"]), route);
            }
            "Target.detachedFromTarget" => {
                self.browser.routes.locked().remove(event.value()["sessionId"].as_str().unwrap_or_default());
            }
            "Browser.downloadProgress" | "Page.downloadProgress" => {
                amended = self.browser.recorder.download_as_told_to_clients(event.value()).as_ref().and_then(cdp::raw);
            }
            _ => {}
        }
        let params = Some(amended.as_deref().unwrap_or(event.params));
        self.emit(event.session, Envelope { method: event.method.into(), params, ..Envelope::default() });
    }

    async fn work_lane(self: Arc<Self>, first: Command) {
        let session = first.session.clone();
        let mut next = Some(first);
        while let Some(command) = next {
            if self.admit(&command)
                && self.obey(&command, filter::check_pointer(&self.browser.recorder, &command.call()).await)
            {
                self.hold_and_forward(command).await;
            }
            let mut lanes = self.lanes.locked();
            next = lanes.get_mut(&session).and_then(VecDeque::pop_front);
            if next.is_none() {
                lanes.remove(&session);
            }
        }
    }

    async fn hold_and_forward(self: &Arc<Self>, command: Command) {
        let recorder = &self.browser.recorder;
        if let CommandKind::OpenTab { url } = &command.kind {
            return self.open_tab(&command, url).await;
        }
        let ticket = recorder.hold(&command.target, &command.kind).await;
        if matches!(command.kind, CommandKind::Close(Closing::Browser)) {
            self.browser.is_exit_expected.store(true, Ordering::Relaxed);
        }
        self.forward(&command, ticket);
    }

    /// A tab opened on an address loads it before it can be frozen, so it opens blank and then navigates.
    async fn open_tab(&self, command: &Command, url: &str) {
        let mut params = command.value();
        params["url"] = "about:blank".into();
        match self.browser.root().sibling(&command.session).call::<Value>(&command.method, params).await {
            Ok(created) => {
                self.browser.recorder.navigate(created["targetId"].as_str().unwrap_or_default(), url).await;
                self.answer(command.id, &command.session, Ok(cdp::raw(&created).as_deref().unwrap_or(RawValue::NULL)));
            }
            Err(error) => self.refuse(command.id, &command.session, -32000, &error.to_string()),
        }
    }

    fn admit(&self, command: &Command) -> bool {
        if self.is_own && filter::SCRIPTS.contains(&command.method.as_str()) {
            return true;
        }
        self.obey(command, self.filter.check(&self.browser.recorder, &command.call()))
    }

    /// Tells the client of a refusal. Returns whether the command may go on.
    fn obey(&self, Command { id, session, .. }: &Command, decision: Result<(), Rebuff>) -> bool {
        match decision {
            Ok(()) => return true,
            Err(Rebuff::Error(why)) => self.refuse(*id, session, -32000, &why),
            Err(Rebuff::Thrown(result)) => {
                self.answer(*id, session, Ok(cdp::raw(&result).as_deref().unwrap_or(RawValue::NULL)))
            }
        }
        false
    }

    /// `ticket` is dropped when the answer comes, before the client hears it.
    fn forward(self: &Arc<Self>, command: &Command, ticket: impl Send + 'static) {
        if matches!(command.kind, CommandKind::Resume) {
            self.browser.recorder.resuming(&command.target, &self.browser.root().sibling(&command.session));
        }
        let (client, id, session) = (self.clone(), command.id, command.session.clone());
        let on_answer = move |answer: Answer<'_>| {
            drop(ticket);
            client.answer(id, &session, answer);
        };
        self.browser.cdp.send(&command.session, &command.method, command.params.as_deref(), Some(Box::new(on_answer)));
    }

    fn refuse(&self, id: i64, session: &str, code: i32, message: &str) {
        let error = cdp::raw(&json!({ "code": code, "message": message }));
        self.answer(id, session, Err(error.as_deref().unwrap_or(RawValue::NULL)));
    }

    fn answer(&self, id: i64, session: &str, answer: Answer<'_>) {
        self.emit(session, Envelope { id: Some(id), result: answer.ok(), error: answer.err(), ..Envelope::default() });
    }

    fn emit(&self, session: &str, message: Envelope<'_, i64>) {
        let session_id = (session != self.root).then_some(session.into());
        let _ = self.outgoing.send(Envelope { session_id, ..message }.encode());
    }
}

impl Command {
    fn call(&self) -> Call<'_> {
        let Self { session, target, method, params, .. } = self;
        Call { session, target, method, params: params.as_deref().map_or("{}", RawValue::get) }
    }

    fn value(&self) -> Value {
        let parsed = self.params.as_ref().and_then(|params| cdp::parse(params.get()).ok());
        parsed.filter(Value::is_object).unwrap_or_else(|| json!({}))
    }
}
