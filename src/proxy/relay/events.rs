//! Forwards the browser's CDP events to a client, and uses them to track the client's sessions, execution contexts and
//! paused requests.

use std::sync::Arc;

use super::state::{Client, Route};
use super::unwatched;
use crate::record::browser::cdp::{Envelope, Event, RawEvent};
use crate::system::locked::Locked;

/// Only events that start with one of these are decoded. The relay has nothing to learn from the others.
const TRACKED_PREFIXES: [&str; 3] = ["Target.", "Runtime.executionContext", "Fetch.requestPaused"];

impl Client {
    /// Forwards one event from a session that belongs to this client.
    pub(super) fn deliver(self: &Arc<Self>, raw: &RawEvent<'_>) {
        if unwatched::is_about_own_script(raw) {
            return;
        }
        if TRACKED_PREFIXES.iter().any(|prefix| raw.method.starts_with(prefix))
            && let Some(event) = raw.decode()
        {
            self.filter.on_event(raw.session, &event);
            self.track(raw.session, event);
        }
        let origins = &self.relay.recorder.origins;
        let amended = self
            .filter
            .cancel_refused_download(raw)
            .or_else(|| unwatched::amended(raw.method, raw.params, origins));
        let message = Envelope {
            method: raw.method.into(),
            params: Some(amended.as_deref().unwrap_or(raw.params)),
            ..Envelope::default()
        };
        self.emit(raw.session, message);
    }

    /// Updates the session routes, and tells the recorder about targets and requests that are paused for this client.
    fn track(self: &Arc<Self>, session: &str, event: Event) {
        let recorder = &self.relay.recorder;
        let routes = &self.relay.routes;
        match event {
            Event::Attached {
                session_id,
                target_info,
                waiting_for_debugger,
            } => {
                if waiting_for_debugger {
                    recorder.client_paused(&target_info.target_id, &session_id);
                }
                let route = Route {
                    client: self.clone(),
                    target: target_info.target_id,
                };
                routes.locked().insert(session_id, route);
            }
            Event::Detached { session_id } => {
                recorder.client_resumed(&session_id);
                routes.locked().remove(&session_id);
            }
            Event::RequestPaused {
                request_id,
                request,
                response_status_code,
                response_error_reason,
            } => {
                let target = routes.locked().get(session).map(|route| route.target.clone());
                let is_sent = response_status_code.is_some() || response_error_reason.is_some();
                recorder.request_paused(&target.unwrap_or_default(), request_id, &request, is_sent);
            }
            _ => {}
        }
    }
}
