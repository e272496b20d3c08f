//! Forwards a client's CDP commands to the browser. The guard checks each one first, and the recorder may delay it to
//! capture the page.
//!
//! Commands keep their order within each session, except for the urgent ones that a page may be waiting for.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use futures_util::FutureExt;
use serde_json::Value;

use super::call::Call;
use super::replies::ErrorCode;
use super::state::{Client, ClientKind};
use super::{filter, unwatched};
use crate::model::run::METRICS;
use crate::record::browser::NO_BYPASS;
use crate::record::browser::cdp::target::{CreateBrowserContextReturns, CreateTargetReturns};
use crate::record::browser::cdp::{self, Answer, Encoded, Envelope};
use crate::record::{Closing, CommandKind, InFlight};
use crate::system::locked::Locked;

/// A page may be blocked until one of these commands arrives, so they never queue behind a capture of that page.
const URGENT_PREFIXES: [&str; 9] = [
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

impl Client {
    /// Handles one CDP message from the client.
    pub(crate) fn send(self: &Arc<Self>, message: &str) {
        let Some(call) = self.parse_call(message) else { return };
        if URGENT_PREFIXES.iter().any(|prefix| call.method.starts_with(prefix)) {
            return self.pass_urgent(&call);
        }
        self.relay.recorder.client_spoke(&self.recorded);
        if let Some(queue) = self.queues.locked().get_mut(&call.session) {
            return queue.push_back(call);
        }
        let session = call.session.clone();
        let mut passing = Box::pin(self.clone().pass(call));
        // Most commands reach the browser on the first poll, and need neither a queue nor a task.
        if passing.as_mut().now_or_never().is_some() {
            return;
        }
        self.queues.locked().insert(session.clone(), VecDeque::new());
        let client = self.clone();
        self.queue_tasks.spawn(async move {
            passing.await;
            while let Some(call) = client.next_queued(&session) {
                client.clone().pass(call).await;
            }
        });
    }

    /// Parses a command. If the message is malformed or names a session that is not this client's, this sends the
    /// client an error and returns `None`.
    fn parse_call(self: &Arc<Self>, message: &str) -> Option<Call> {
        let Ok(Envelope {
            id: Some(id),
            method,
            params,
            session_id,
            ..
        }) = serde_json::from_str(message)
        else {
            self.refuse_unparsable();
            return None;
        };
        let session = match session_id {
            Some(session) if !session.is_empty() => session.into_owned(),
            _ => self.root_session.clone(),
        };
        let Some(target) = self.target_of_own_session(&session) else {
            self.refuse(
                id,
                &session,
                ErrorCode::SessionNotFound,
                "Session with given id not found.",
            );
            return None;
        };
        let params = params.map(|params| filter::normalised_params(&method, params));
        Some(Call {
            id,
            session,
            target,
            method: method.into(),
            params,
        })
    }

    /// Returns the id of the session's target, or `None` if the session is unknown or belongs to the recorder or
    /// another client.
    fn target_of_own_session(self: &Arc<Self>, session: &str) -> Option<String> {
        let routes = self.relay.routes.locked();
        let route = routes.get(session)?;
        Arc::ptr_eq(&route.client, self).then(|| route.target.clone())
    }

    /// Takes the next waiting command. An empty queue is removed, so that later commands pass at once.
    fn next_queued(&self, session: &str) -> Option<Call> {
        let mut queues = self.queues.locked();
        let next = queues.get_mut(session)?.pop_front();
        if next.is_none() {
            queues.remove(session);
        }
        next
    }

    /// Checks a command with the guard and sends it on, without waiting for the recorder.
    fn pass_urgent(self: &Arc<Self>, call: &Call) {
        if let Err(why) = self.filter.check(call) {
            return self.report_blocked(call, &why);
        }
        self.relay
            .recorder
            .request_resolved(&call.target, &call.method, call.text());
        self.forward_then(call, |_| {});
    }

    /// Checks a command with the guard, lets the recorder capture what it would change, and sends it on.
    async fn pass(self: Arc<Self>, call: Call) {
        let recorder = &self.relay.recorder;
        // webwitness's in-process driver checks its scripts with the guard itself, and tells the recorder which of its
        // scripts and viewport changes are actions.
        if self.kind == ClientKind::OwnDriver && (filter::is_script(&call.method) || call.method == METRICS) {
            if call.method == METRICS {
                recorder.note_setup(&call.target, &call.method, call.text());
            }
            return self.forward(&call, None);
        }
        if let Err(why) = self.check_with_guard(&call).await {
            return self.report_blocked(&call, &why);
        }
        match call.method.as_str() {
            "Target.createBrowserContext" => return self.create_context(&call).await,
            "Security.setIgnoreCertificateErrors" => self.pass_certificate_setting_to_proxy(&call).await,
            _ => {}
        }
        recorder.give_way_to(&call.method).await;
        let kind = CommandKind::of(&call.method, call.text());
        if !matches!(kind, CommandKind::None | CommandKind::Resume) {
            self.relay.guard.agent_may_go_on().await;
        }
        self.claim_tab_for_worker(&call, &kind);
        let in_flight = recorder.delay(&self.recorded, &call.target, &call.session, &kind).await;
        recorder.note_setup(&call.target, &call.method, call.text());
        match kind {
            CommandKind::OpenTab(url) => self.open_tab(&call, &url).await,
            CommandKind::Close(Closing::Context(id)) => self.dispose_context(&call, &id),
            CommandKind::Close(Closing::Browser) => {
                self.relay.browser.is_exit_expected.store(true, Ordering::Relaxed);
                self.forward(&call, in_flight);
            }
            CommandKind::Script(script) => {
                let watched = recorder.watch_script(&self.recorded, &call.target, &script, in_flight.as_ref());
                self.forward(&call, in_flight);
                drop(watched);
            }
            CommandKind::Resume => {
                self.forward(&call, None);
                recorder.client_resumed(&call.session);
            }
            _ => self.forward(&call, in_flight),
        }
    }

    /// Checks a command against the policy. The error explains why it is blocked.
    async fn check_with_guard(&self, call: &Call) -> Result<(), String> {
        if self.kind == ClientKind::OwnDriver && call.method == "DOM.setFileInputFiles" {
            self.filter.ask_about_upload(call).await?;
        } else {
            self.filter.check(call)?;
        }
        self.filter.check_pointer(call).await
    }

    /// The proxy verifies origins' certificates in the browser's place, so it has to know when to ignore errors.
    async fn pass_certificate_setting_to_proxy(&self, call: &Call) {
        let context = self.relay.recorder.context_of(&call.target).await;
        if context.is_some() || call.target.is_empty() {
            let are_ignored = call.value()["ignore"] == true;
            self.relay
                .ports
                .ignore_certificate_errors(context.as_deref(), are_ignored);
        }
    }

    /// Tells the recorder which of the test runner's workers is acting on a tab, or opening one.
    fn claim_tab_for_worker(&self, call: &Call, kind: &CommandKind) {
        let Some(worker) = &self.worker else { return };
        if kind.is_action() {
            self.relay.recorder.claim(&call.target, worker);
        } else if call.method == "Target.createTarget" {
            let params = call.value();
            self.relay
                .recorder
                .claim_next_tab(params["browserContextId"].as_str(), worker);
        }
    }

    async fn create_context(&self, call: &Call) {
        match self.create_proxied_context(call).await {
            Ok(created) => self.answer(call.id, &call.session, Ok(&cdp::raw(&created))),
            Err(error) => self.refuse(call.id, &call.session, ErrorCode::ServerError, &format!("{error:#}")),
        }
    }

    /// Creates a browser context that sends all of its requests to a proxy port of its own.
    async fn create_proxied_context(&self, call: &Call) -> anyhow::Result<CreateBrowserContextReturns> {
        let relay = &self.relay;
        let listener = relay.ports.open().await?;
        let mut params = call.value();
        params["proxyServer"] = format!("http://{}", listener.address()).into();
        params["proxyBypassList"] = NO_BYPASS.into();
        let session = relay.browser.cdp.root().sibling(&call.session);
        let created: CreateBrowserContextReturns = session.call_as(with_params(call, &params)).await?;
        let context = created.browser_context_id.inner();
        relay.recorder.context_made(&self.recorded, context);
        relay.ports.assign(context.clone(), listener);
        Ok(created)
    }

    /// Closes the context's proxy port once the browser has disposed of the context.
    fn dispose_context(self: &Arc<Self>, call: &Call, context: &str) {
        let relay = self.relay.clone();
        let context = context.to_owned();
        self.forward_then(call, move |answer| {
            if answer.is_ok() {
                relay.ports.close(&context);
            }
        });
    }

    /// Opens a blank tab and then navigates it. A tab that is opened on a URL would load it before the recorder could
    /// freeze its clock.
    async fn open_tab(&self, call: &Call, url: &str) {
        let mut params = call.value();
        params["url"] = "about:blank".into();
        let session = self.relay.browser.cdp.root().sibling(&call.session);
        match session.call_as::<CreateTargetReturns>(with_params(call, &params)).await {
            Ok(created) => {
                self.relay.recorder.navigate(created.target_id.as_ref(), url).await;
                self.answer(call.id, &call.session, Ok(&cdp::raw(&created)));
            }
            Err(error) => self.refuse(call.id, &call.session, ErrorCode::ServerError, &error.to_string()),
        }
    }

    /// Sends a command to the browser. The recorder is notified of the response before the client receives it.
    fn forward(self: &Arc<Self>, call: &Call, in_flight: Option<InFlight>) {
        let recorded = self.recorded.clone();
        self.forward_then(call, move |_| {
            drop(in_flight);
            recorded.begin_silence();
        });
    }

    /// Sends a command to the browser, and calls `before_answering` just before the client gets the answer.
    fn forward_then(self: &Arc<Self>, call: &Call, before_answering: impl FnOnce(Answer<'_>) + Send + 'static) {
        let client = self.clone();
        let id = call.id;
        let session = call.session.clone();
        let method = call.method.clone();
        let on_answer = move |answer: Answer<'_>| {
            before_answering(answer);
            if let Ok(result) = answer
                && let Some(amended) = unwatched::amended(&method, result, &client.relay.recorder.origins)
            {
                client.answer(id, &session, Ok(&amended));
            } else {
                client.answer(id, &session, answer);
            }
        };
        let cdp = &self.relay.browser.cdp;
        cdp.send(
            &call.session,
            &call.method,
            call.params.as_deref(),
            Some(Box::new(on_answer)),
        );
    }
}

/// Returns the same command with other parameters.
fn with_params(call: &Call, params: &Value) -> Encoded {
    Encoded {
        method: call.method.clone().into(),
        params: cdp::raw(params),
    }
}
