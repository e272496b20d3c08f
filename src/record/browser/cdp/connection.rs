//! A CDP connection over any transport. It numbers the calls that go out, and matches the answers with them.
//!
//! Events and answers are delivered in the order in which they arrived.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use chromiumoxide_cdp::cdp::browser_protocol::target::EventDetachedFromTarget;
use serde_json::value::RawValue;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::events::Event;
use super::message::{Answer, Envelope, RawEvent};
use crate::system::locked::Locked;

pub(crate) struct Cdp {
    /// This is cancelled when the connection has ended.
    pub(crate) closed: CancellationToken,
    outgoing: mpsc::UnboundedSender<String>,
    last_id: AtomicU64,
    /// The calls that are waiting for an answer, by id. A callback passed to [`Self::send`] may itself use the
    /// connection, so release this lock before calling or dropping one.
    pending: Mutex<HashMap<u64, PendingCall>>,
}

type OnAnswer = Box<dyn FnOnce(Answer<'_>) + Send>;

struct PendingCall {
    session: String,
    on_answer: OnAnswer,
}

impl Cdp {
    /// Makes a connection. The caller's transport must send what the returned receiver yields, and pass each incoming
    /// message to [`Self::receive`].
    pub(crate) fn new() -> (Arc<Self>, mpsc::UnboundedReceiver<String>) {
        let (outgoing, receiver) = mpsc::unbounded_channel();
        let cdp = Self {
            closed: CancellationToken::new(),
            outgoing,
            last_id: AtomicU64::new(0),
            pending: Mutex::default(),
        };
        (Arc::new(cdp), receiver)
    }

    /// Sends a call, and returns its id. `on_answer` is dropped unused if the session ends before the answer comes.
    pub(crate) fn send(
        &self,
        session: &str,
        method: &str,
        params: Option<&RawValue>,
        on_answer: Option<OnAnswer>,
    ) -> u64 {
        let id = self.last_id.fetch_add(1, Ordering::Relaxed) + 1;
        // The lock is taken before the check, so that `close` cannot miss this call.
        let mut pending = self.pending.locked();
        if self.closed.is_cancelled() {
            return id;
        }
        if let Some(on_answer) = on_answer {
            pending.insert(
                id,
                PendingCall {
                    session: session.to_owned(),
                    on_answer,
                },
            );
        }
        let call = Envelope {
            id: Some(id),
            method: method.into(),
            params,
            session_id: (!session.is_empty()).then_some(session.into()),
            ..Envelope::default()
        };
        let _ = self.outgoing.send(call.encode());
        id
    }

    /// Dispatches a message from the browser. An answer goes to its call's callback, and an event to `on_event`.
    pub(crate) fn receive(&self, message: &str, on_event: impl FnOnce(RawEvent<'_>)) {
        let Ok(envelope) = serde_json::from_str::<Envelope<'_, u64>>(message) else {
            return;
        };
        if let Some(id) = envelope.id {
            let call = self.pending.locked().remove(&id);
            if let Some(call) = call {
                let answer = envelope.result.ok_or(envelope.error.unwrap_or(RawValue::NULL));
                (call.on_answer)(answer);
            }
            return;
        }

        let event = RawEvent {
            session: envelope.session_id.as_deref().unwrap_or_default(),
            method: &envelope.method,
            params: envelope.params.unwrap_or(RawValue::NULL),
        };
        let ended_session = session_ended_by(&event);
        on_event(event);
        if let Some(session) = ended_session {
            self.abandon_calls_of(&session);
        }
    }

    /// Fails every pending call, and every later one.
    pub(crate) fn close(&self) {
        self.closed.cancel();
        let abandoned = std::mem::take(&mut *self.pending.locked());
        drop(abandoned);
    }

    /// Stops waiting for the answer to a call.
    pub(super) fn forget(&self, id: u64) {
        self.pending.locked().remove(&id);
    }

    /// Fails the pending calls of a session that has ended, which the browser will never answer.
    fn abandon_calls_of(&self, session: &str) {
        let mut pending = self.pending.locked();
        let abandoned: Vec<_> = pending.extract_if(|_, call| call.session == session).collect();
        drop(pending);
        drop(abandoned);
    }
}

fn session_ended_by(event: &RawEvent<'_>) -> Option<String> {
    if event.method != EventDetachedFromTarget::IDENTIFIER {
        return None;
    }
    match event.decode()? {
        Event::Detached { session_id } => Some(session_id),
        _ => None,
    }
}
