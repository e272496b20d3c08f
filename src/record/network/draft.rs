//! What is known of an exchange before its line is written.

use std::time::Instant;

use super::capture::{Capture, Transcript};
use crate::clock;
use crate::run::{Exchange, Headers, header};

#[derive(Default)]
pub(crate) struct Draft {
    pub(crate) line: Exchange,
    /// Whether the exchange came to its proper end.
    pub(crate) is_finished: bool,
    pub(crate) is_unrecorded: bool,
    pub(crate) transcript: Option<Transcript>,
    pub(super) answered: Option<Instant>,
    pub(super) request: Capture,
    pub(super) response: Capture,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Side {
    Request,
    Response,
}

impl Draft {
    pub(crate) fn begin_body(&mut self, side: Side, length: Option<u64>) {
        self.capture(side).expect_length(length);
        if side == Side::Response && is_event_stream(&self.line.response_headers) {
            self.response.time_arrivals(self.answered);
        }
        self.add_to_body(side, &[], false);
    }

    pub(crate) fn add_to_body(&mut self, side: Side, data: &[u8], is_last: bool) {
        let is_whole = self.capture(side).add(data, is_last);
        self.is_finished |= is_whole && side == Side::Response;
    }

    pub(crate) fn uploaded(&self) -> u64 {
        self.request.size
    }

    pub(crate) fn begin_transcript(&mut self) {
        self.transcript = Some(Transcript::new(self.response.cap, self.answered.unwrap_or_else(clock::now)));
        self.is_finished = true;
    }

    fn capture(&mut self, side: Side) -> &mut Capture {
        match side {
            Side::Request => &mut self.request,
            Side::Response => &mut self.response,
        }
    }

    /// Roughly the memory that it holds.
    pub(super) fn weight(&self) -> usize {
        let headers = self.line.request_headers.iter().chain(&self.line.response_headers);
        let head: usize = headers.map(|(name, value)| name.len() + value.len() + 96).sum();
        let messages = self.transcript.as_ref().map_or(0, Transcript::weight);
        size_of::<Self>() + self.line.url.len() + head + self.request.weight() + self.response.weight() + messages
    }
}

pub(crate) fn is_event_stream(headers: &Headers) -> bool {
    header(headers, "content-type").is_some_and(|media_type| media_type.starts_with("text/event-stream"))
}
