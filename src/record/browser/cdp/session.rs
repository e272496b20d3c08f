//! Typed calls on one CDP session. Every call has a deadline.
//!
//! A call is sent at once, not when its future is first polled, so that calls keep the order in which they are written.

use std::sync::Arc;
use std::time::Duration;

use chromiumoxide_types::Command;
use futures_util::future::BoxFuture;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::connection::Cdp;
use super::json::parse;
use super::message::{Answer, Encoded};

const DEFAULT_DEADLINE: Duration = Duration::from_secs(10);

/// A handle for making calls on one CDP session, with a timeout for each call.
#[derive(Clone)]
pub(crate) struct Session {
    cdp: Arc<Cdp>,
    /// CDP's session id, which is empty for the root session.
    pub(crate) id: Arc<str>,
    deadline: Duration,
}

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum CallError {
    #[error("the page did not answer within {} s", .0.as_secs_f32())]
    Late(Duration),
    #[error("the tab or the browser is gone")]
    Gone,
    /// The browser answered with an error, or with something that could not be read.
    #[error("{0}")]
    Refused(String),
}

type PendingAnswer<T> = BoxFuture<'static, Result<T, CallError>>;

impl Cdp {
    /// The session on the browser itself.
    pub(crate) fn root(self: &Arc<Self>) -> Session {
        Session {
            cdp: self.clone(),
            id: "".into(),
            deadline: DEFAULT_DEADLINE,
        }
    }
}

impl Session {
    /// Another session on the same connection, with the default deadline.
    pub(crate) fn sibling(&self, id: &str) -> Self {
        Self {
            cdp: self.cdp.clone(),
            id: id.into(),
            deadline: DEFAULT_DEADLINE,
        }
    }

    /// The same session, with another deadline for its calls.
    pub(crate) fn within(&self, deadline: Duration) -> Self {
        Self {
            deadline,
            ..self.clone()
        }
    }

    /// Makes a call whose answer is small and stable enough to be read into chromiumoxide's own type.
    pub(crate) fn call<C: Command<Response: 'static>>(&self, command: C) -> PendingAnswer<C::Response> {
        self.call_as(command)
    }

    /// Makes a call, and reads its answer into a type of the caller's choice.
    pub(crate) fn call_as<T: DeserializeOwned + 'static>(&self, command: impl Into<Encoded>) -> PendingAnswer<T> {
        let answer = self.call_raw(command.into());
        Box::pin(async move {
            let json = answer.await?;
            parse(&json).map_err(|error| CallError::Refused(format!("the answer is unreadable: {error}")))
        })
    }

    /// Makes a call, and returns the JSON of its result. The deadline runs from this moment.
    pub(crate) fn call_raw(&self, command: Encoded) -> PendingAnswer<String> {
        let (sender, receiver) = oneshot::channel();
        let on_answer = Box::new(move |answer: Answer<'_>| {
            let result = answer.map(|result| result.get().to_owned()).map_err(refusal);
            let _ = sender.send(result);
        });
        let id = self
            .cdp
            .send(&self.id, &command.method, Some(&command.params), Some(on_answer));
        let forget_on_drop = ForgetOnDrop {
            cdp: self.cdp.clone(),
            id,
        };
        let deadline = self.deadline;
        let answer = timeout(deadline, receiver);
        Box::pin(async move {
            let answer = answer.await;
            drop(forget_on_drop);
            match answer {
                Ok(Ok(result)) => result,
                Ok(Err(_abandoned)) => Err(CallError::Gone),
                Err(_elapsed) => Err(CallError::Late(deadline)),
            }
        })
    }

    /// Sends a command whose answer does not matter.
    pub(crate) fn send(&self, command: impl Into<Encoded>) {
        let Encoded { method, params } = command.into();
        self.cdp.send(&self.id, &method, Some(&params), None);
    }
}

/// Removes a call from the connection's pending calls when its future completes or is dropped.
struct ForgetOnDrop {
    cdp: Arc<Cdp>,
    id: u64,
}

impl Drop for ForgetOnDrop {
    fn drop(&mut self) {
        self.cdp.forget(self.id);
    }
}

/// Converts the `error` member of a CDP response.
fn refusal(error: &RawValue) -> CallError {
    match parse::<chromiumoxide_types::Error>(error.get()) {
        Ok(error) => CallError::Refused(error.message),
        Err(_) => CallError::Refused("the browser refused".into()),
    }
}
