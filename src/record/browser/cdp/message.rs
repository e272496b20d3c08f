//! CDP's messages as they are on the wire. Their parameters stay unparsed until they are needed.

use std::borrow::Cow;

use chromiumoxide_types::{Method, MethodId};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokio::sync::mpsc;

use super::events::Event;
use super::json::raw;

/// Any message: a call has an `id` and a `method`, an answer only an `id`, and an event only a `method`.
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

/// A call's `result`, or its `error`.
pub(crate) type Answer<'a> = Result<&'a RawValue, &'a RawValue>;

/// A command of any type, with its parameters serialised.
#[derive(Clone)]
pub(crate) struct Encoded {
    pub(crate) method: MethodId,
    pub(crate) params: Box<RawValue>,
}

/// An event whose parameters have not been parsed.
pub(crate) struct RawEvent<'a> {
    /// The id of the session that the event came on, which is empty for the root session.
    pub(crate) session: &'a str,
    pub(crate) method: &'a str,
    pub(crate) params: &'a RawValue,
}

/// A stream of events, each with the id of the session that it came on.
pub(crate) type Events = mpsc::UnboundedReceiver<(String, Event)>;

impl<Id: Serialize> Envelope<'_, Id> {
    pub(crate) fn encode(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }
}

impl<C: Method + Serialize> From<C> for Encoded {
    fn from(command: C) -> Self {
        Self {
            method: command.identifier(),
            params: raw(&command),
        }
    }
}

impl RawEvent<'_> {
    /// Returns `None` for an event that [`Event`] does not list, or that cannot be parsed.
    pub(crate) fn decode(&self) -> Option<Event> {
        Event::decode(self.method, self.params.get())
    }

    /// Decodes the event, and sends it into a stream of [`Events`].
    pub(crate) fn pass_to(&self, events: &mpsc::UnboundedSender<(String, Event)>) {
        if let Some(event) = self.decode() {
            let _ = events.send((self.session.into(), event));
        }
    }
}
