//! The DevTools protocol over any transport: numbered calls out, answers and events in.
//!
//! Events are handed over in the order in which they came, before any later answer. Every call of
//! our own has a deadline.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use chromiumoxide_cdp::cdp::browser_protocol::target::EventDetachedFromTarget;
use chromiumoxide_types::{Command, Method, MethodId};
use futures_util::future::BoxFuture;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::events::Event;
use super::json::{parse, raw};
use crate::locked::Locked;

const DEFAULT_DEADLINE: Duration = Duration::from_secs(10);

pub(crate) struct Cdp {
    pub(crate) closed: CancellationToken,
    outgoing: mpsc::UnboundedSender<String>,
    last_id: AtomicU64,
    pending: Mutex<HashMap<u64, (String, OnAnswer)>>,
}

/// A call's `result`, or its `error`.
pub(crate) type Answer<'a> = Result<&'a RawValue, &'a RawValue>;
type Pending<T> = BoxFuture<'static, Result<T, CallError>>;
type OnAnswer = Box<dyn FnOnce(Answer<'_>) + Send>;

pub(crate) struct RawEvent<'a> {
    /// Empty for the root session.
    pub(crate) session: &'a str,
    pub(crate) method: &'a str,
    pub(crate) params: &'a RawValue,
}

/// Each with its session.
pub(crate) type Events = mpsc::UnboundedReceiver<(String, Event)>;

/// A command of any type.
#[derive(Clone)]
pub(crate) struct Encoded {
    pub(crate) method: MethodId,
    pub(crate) params: Box<RawValue>,
}

/// Where calls go, and how long they may take.
#[derive(Clone)]
pub(crate) struct Session {
    cdp: Arc<Cdp>,
    pub(crate) id: Arc<str>,
    deadline: Duration,
}

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum CallError {
    #[error("the page did not answer within {} s", .0.as_secs_f32())]
    Late(Duration),
    #[error("the tab or the browser is gone")]
    Gone,
    #[error("{0}")]
    Refused(String),
}

/// Any message, with what we only pass on left unparsed.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Envelope<'a, Id> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) id: Option<Id>,
    #[serde(borrow, default, skip_serializing_if = "str::is_empty")]
    pub(crate) method: Cow<'a, str>,
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    pub(crate) params: Option<&'a RawValue>,
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    pub(crate) result: Option<&'a RawValue>,
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    pub(crate) error: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) session_id: Option<Cow<'a, str>>,
}

impl Cdp {
    /// The transport sends what the receiver yields, and gives what it gets to [`Self::receive`].
    pub(crate) fn new() -> (Arc<Self>, mpsc::UnboundedReceiver<String>) {
        let (outgoing, receiver) = mpsc::unbounded_channel();
        let closed = CancellationToken::new();
        (Arc::new(Self { closed, outgoing, last_id: AtomicU64::new(0), pending: Mutex::default() }), receiver)
    }

    pub(crate) fn root(self: &Arc<Self>) -> Session {
        Session { cdp: self.clone(), id: "".into(), deadline: DEFAULT_DEADLINE }
    }

    pub(crate) fn receive(&self, message: &str, on_event: impl FnOnce(RawEvent<'_>)) {
        let Ok(envelope) = serde_json::from_str::<Envelope<'_, u64>>(message) else { return };
        if let Some(id) = envelope.id {
            let pending = self.pending.locked().remove(&id);
            if let Some((_, on_answer)) = pending {
                on_answer(envelope.result.ok_or(envelope.error.unwrap_or(RawValue::NULL)));
            }
            return;
        }
        let session = envelope.session_id.as_deref().unwrap_or_default();
        let event = RawEvent { session, method: &envelope.method, params: envelope.params.unwrap_or(RawValue::NULL) };
        let detached = (event.method == EventDetachedFromTarget::IDENTIFIER).then(|| event.decode());
        on_event(event);
        if let Some(Some(Event::Detached { session_id })) = detached {
            // These will never be answered.
            let mut pending = self.pending.locked();
            let orphans: Vec<_> = pending.extract_if(|_, (session, _)| *session == session_id).collect();
            drop(pending);
            drop(orphans);
        }
    }

    /// Fails every call, now and later.
    pub(crate) fn close(&self) {
        self.closed.cancel();
        let orphans = std::mem::take(&mut *self.pending.locked());
        drop(orphans);
    }

    /// Sends a call. `on_answer` is dropped unused if the session ends first.
    pub(crate) fn send(
        &self,
        session: &str,
        method: &str,
        params: Option<&RawValue>,
        on_answer: Option<OnAnswer>,
    ) -> u64 {
        let id = self.last_id.fetch_add(1, Ordering::Relaxed) + 1;
        let mut pending = self.pending.locked();
        if !self.closed.is_cancelled() {
            pending.extend(on_answer.map(|on_answer| (id, (session.to_owned(), on_answer))));
            let session_id = (!session.is_empty()).then_some(session.into());
            let call = Envelope { id: Some(id), method: method.into(), params, session_id, ..Envelope::default() };
            let _ = self.outgoing.send(call.encode());
        }
        id
    }
}

impl Session {
    /// Another session on the same connection.
    pub(crate) fn sibling(&self, id: &str) -> Self {
        Self { cdp: self.cdp.clone(), id: id.into(), deadline: DEFAULT_DEADLINE }
    }

    pub(crate) fn within(&self, deadline: Duration) -> Self {
        Self { deadline, ..self.clone() }
    }

    /// For a command whose answer is small and stable enough for chromiumoxide's own type.
    pub(crate) fn call<C: Command<Response: 'static>>(&self, command: C) -> Pending<C::Response> {
        self.call_as(command)
    }

    pub(crate) fn call_as<T: DeserializeOwned + 'static>(&self, command: impl Into<Encoded>) -> Pending<T> {
        let unreadable = |error| CallError::Refused(format!("the answer is unreadable: {error}"));
        let answer = self.call_raw(command.into());
        Box::pin(async move { parse(&answer.await?).map_err(unreadable) })
    }

    /// Sends at once, not when first polled, so that calls keep the order in which they are written.
    pub(crate) fn call_raw(&self, Encoded { method, params }: Encoded) -> Pending<String> {
        let (sender, receiver) = oneshot::channel();
        let on_answer = move |answer: Answer<'_>| {
            let message =
                |error: &RawValue| parse::<chromiumoxide_types::Error>(error.get()).map(|error| error.message);
            let refused = |error| CallError::Refused(message(error).unwrap_or("the browser refused".into()));
            let _ = sender.send(answer.map(|result| result.get().to_owned()).map_err(refused));
        };
        let id = self.cdp.send(&self.id, &method, Some(&params), Some(Box::new(on_answer)));
        let (call, allowed) = (Outstanding { cdp: self.cdp.clone(), id }, self.deadline);
        let answer = timeout(allowed, receiver);
        Box::pin(async move {
            let answer = answer.await;
            drop(call);
            answer.map_err(|_| CallError::Late(allowed))?.map_err(|_| CallError::Gone)?
        })
    }

    /// Sends a command whose answer does not matter.
    pub(crate) fn send(&self, command: impl Into<Encoded>) {
        let Encoded { method, params } = command.into();
        self.cdp.send(&self.id, &method, Some(&params), None);
    }
}

impl RawEvent<'_> {
    /// `None` for an event that we do not read.
    pub(crate) fn decode(&self) -> Option<Event> {
        Event::decode(self.method, self.params.get())
    }

    pub(crate) fn pass_to(&self, events: &mpsc::UnboundedSender<(String, Event)>) {
        if let Some(event) = self.decode() {
            let _ = events.send((self.session.into(), event));
        }
    }
}

impl<C: Method + Serialize> From<C> for Encoded {
    fn from(command: C) -> Self {
        Self { method: command.identifier(), params: raw(&command) }
    }
}

impl<Id: Serialize> Envelope<'_, Id> {
    pub(crate) fn encode(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }
}

/// Forgets a call that nobody waits for any longer.
struct Outstanding {
    cdp: Arc<Cdp>,
    id: u64,
}

impl Drop for Outstanding {
    fn drop(&mut self) {
        self.cdp.pending.locked().remove(&self.id);
    }
}
