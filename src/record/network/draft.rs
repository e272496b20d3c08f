//! The data collected about a request and its response, until they are written to `network.jsonl`.

use std::time::Instant;

use super::capture::{BodyCapture, Transcript};
use crate::model::run::{Exchange, Headers, header};
use crate::system::clock;

/// Roughly the memory that a header takes besides its name and value.
const HEADER_OVERHEAD_BYTES: usize = 96;

#[derive(Default)]
pub(crate) struct Draft {
    /// The exchange's line in `network.jsonl`, as yet without its bodies.
    pub(crate) line: Exchange,
    /// Whether the exchange completed normally.
    pub(crate) is_finished: bool,
    /// Whether the exchange is to be left out of the record.
    pub(crate) is_unrecorded: bool,
    /// The messages of a WebSocket.
    pub(crate) transcript: Option<Transcript>,
    /// Whether the exchange began while a person was in control of the browser.
    pub(super) is_private: bool,
    /// When the response's headers arrived.
    pub(super) answered_at: Option<Instant>,
    pub(super) request: BodyCapture,
    pub(super) response: BodyCapture,
}

/// One of an exchange's two bodies.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Side {
    Request,
    Response,
}

impl Draft {
    /// Notes that a body begins. `length` is its length on the wire, if that is known beforehand.
    pub(crate) fn begin_body(&mut self, side: Side, length: Option<u64>) {
        self.body(side).expect_length(length);
        if side == Side::Response && is_event_stream(&self.line.response_headers) {
            self.response.time_arrivals(self.answered_at);
        }
        // A body whose length is 0 is whole already, and no data will come to say so.
        self.add_to_body(side, &[], false);
    }

    pub(crate) fn add_to_body(&mut self, side: Side, data: &[u8], is_last: bool) {
        if self.is_unrecorded && side == Side::Response {
            return;
        }
        self.body(side).add(data, is_last);
        if side == Side::Response && self.response.is_whole {
            self.is_finished = true;
        }
    }

    /// How many bytes of the request's body have passed so far.
    pub(crate) fn uploaded(&self) -> u64 {
        self.request.size
    }

    /// Notes that the exchange has become a WebSocket, which counts as finished whenever it closes.
    pub(crate) fn begin_transcript(&mut self) {
        let opened = self.answered_at.unwrap_or_else(clock::now);
        self.transcript = Some(Transcript::new(self.response.cap, opened));
        self.is_finished = true;
    }

    /// Estimates the bytes of memory that the draft takes.
    pub(super) fn memory_size(&self) -> usize {
        let headers = self.line.request_headers.iter().chain(&self.line.response_headers);
        let headers: usize = headers
            .map(|(name, value)| name.len() + value.len() + HEADER_OVERHEAD_BYTES)
            .sum();
        let bodies = self.request.memory_size() + self.response.memory_size();
        let messages = self.transcript.as_ref().map_or(0, Transcript::memory_size);
        size_of::<Self>() + self.line.url.len() + headers + bodies + messages
    }

    fn body(&mut self, side: Side) -> &mut BodyCapture {
        match side {
            Side::Request => &mut self.request,
            Side::Response => &mut self.response,
        }
    }
}

/// Whether a response with these headers is a stream of server-sent events, however malformed its parameters are.
pub(crate) fn is_event_stream(headers: &Headers) -> bool {
    let content_type = header(headers, "content-type");
    content_type.is_some_and(|content_type| {
        content_type
            .to_ascii_lowercase()
            .starts_with(mime::TEXT_EVENT_STREAM.essence_str())
    })
}
