//! Writes CDP responses, errors and events to a client, in the same format as Chrome.

use serde_json::json;

use super::call::Call;
use super::filter;
use super::outbox::Overflow;
use super::state::Client;
use crate::record::browser::cdp::{self, Answer, Envelope};

/// The JSON-RPC error codes that Chrome uses.
#[derive(Clone, Copy)]
pub(super) enum ErrorCode {
    ParseError = -32700,
    ServerError = -32000,
    SessionNotFound = -32001,
}

impl Client {
    /// Tells the client why the guard has blocked its command.
    pub(super) fn report_blocked(&self, call: &Call, why: &str) {
        match filter::as_thrown(call, why) {
            Some(result) => self.answer(call.id, &call.session, Ok(&cdp::raw(&result))),
            None => self.refuse(call.id, &call.session, ErrorCode::ServerError, why),
        }
    }

    /// Answers the call that has this `id` with an error.
    pub(super) fn refuse(&self, id: i64, session: &str, code: ErrorCode, message: &str) {
        let error = json!({ "code": code as i32, "message": message });
        self.answer(id, session, Err(&cdp::raw(&error)));
    }

    /// Answers a message that is not JSON, or has no id.
    pub(super) fn refuse_unparsable(&self) {
        let code = ErrorCode::ParseError as i32;
        let error = json!({ "error": { "code": code, "message": "the message is not a numbered call" } });
        let _ = self.outbox.send("", error.to_string());
    }

    pub(super) fn answer(&self, id: i64, session: &str, answer: Answer<'_>) {
        let message = Envelope {
            id: Some(id),
            result: answer.ok(),
            error: answer.err(),
            ..Envelope::default()
        };
        self.emit(session, message);
    }

    /// Queues a message for the client. An overflow is noted in the record, and a full queue disconnects the client.
    pub(super) fn emit(&self, session: &str, message: Envelope<'_, i64>) {
        // The client sees its root session as the connection itself, so those messages carry no session id.
        let session_id = (session != self.root_session).then_some(session.into());
        let message = Envelope { session_id, ..message };
        let Err(overflow) = self.outbox.send(&message.method, message.encode()) else {
            return;
        };
        if !self.cut_off.is_cancelled() {
            self.relay.recorder.note_gap(overflow.to_string());
        }
        if overflow == Overflow::Full {
            self.cut_off.cancel();
            self.overflowed.cancel();
        }
    }
}
