//! In-memory copies of HTTP bodies and WebSocket messages, kept until their request is logged. Both have a size cap.

use std::time::Instant;

use bytes::Bytes;

use crate::system::clock;

/// How much is kept of a body that is over its cap. Such a body cannot be replayed, so its start is enough.
pub(super) const SAMPLE_BYTES: usize = 1 << 20;

/// A copy of a request's or a response's body, made as it streams through the proxy.
#[derive(Default)]
pub(super) struct BodyCapture {
    /// The size of the largest body that is kept whole.
    pub(super) cap: usize,
    /// The body as it was on the wire, or its start.
    pub(super) kept: Vec<u8>,
    /// How many bytes have passed, whether or not they were kept.
    pub(super) size: u64,
    /// Whether the end of the body has been seen.
    pub(super) is_whole: bool,
    /// Whether `kept` is decoded already, so that the `Content-Encoding` does not apply to it.
    pub(super) is_decoded: bool,
    /// When each chunk of a server-sent event stream arrived. It is empty for any other body.
    pub(super) arrivals: Vec<Arrival>,
    /// The moment from which arrivals are timed, if they are.
    timed_from: Option<Instant>,
    expected_length: Option<u64>,
}

/// Says that the first `kept_bytes` of a body had arrived `ms` milliseconds after the response's headers.
pub(super) struct Arrival {
    pub(super) kept_bytes: usize,
    pub(super) ms: f64,
}

/// The messages of a WebSocket, in both directions.
pub(crate) struct Transcript {
    pub(crate) messages: Vec<TranscriptMessage>,
    /// How many bytes of payload have passed, whether or not they were kept.
    pub(crate) size: u64,
    /// Whether a message went over the cap. No later message is kept.
    pub(crate) is_truncated: bool,
    opened: Instant,
    /// The most memory that the messages may take.
    cap: usize,
    memory_size: usize,
}

pub(crate) struct TranscriptMessage {
    /// The milliseconds since the socket or the stream opened.
    pub(crate) ms: f64,
    pub(crate) speaker: Speaker,
    pub(crate) is_text: bool,
    pub(crate) payload: Vec<u8>,
}

/// Who sent a message, and whether it was a close frame or was blocked.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Speaker {
    Origin,
    /// The origin closed the socket with this code, before the client had closed it.
    ClosingOrigin(u16),
    Client,
    /// The client sent the message, and the guard blocked it.
    BlockedClient,
}

impl BodyCapture {
    pub(super) fn new(cap: u64) -> Self {
        Self {
            cap: usize::try_from(cap).unwrap_or(usize::MAX),
            ..Self::default()
        }
    }

    pub(super) fn expect_length(&mut self, length: Option<u64>) {
        self.expected_length = length;
    }

    pub(super) fn time_arrivals(&mut self, from: Option<Instant>) {
        self.timed_from = from;
    }

    pub(super) fn add(&mut self, data: &[u8], is_last: bool) {
        self.size += data.len() as u64;
        let is_over_cap = self.size.max(self.expected_length.unwrap_or(0)) > self.cap as u64;
        let limit = if is_over_cap {
            self.cap.min(SAMPLE_BYTES)
        } else {
            self.cap
        };
        let room = limit.saturating_sub(self.kept.len());
        let newly_kept = &data[..data.len().min(room)];
        self.kept.extend_from_slice(newly_kept);
        if self.kept.len() > limit {
            // Copying frees the memory of the rest, which truncating would not.
            self.kept = self.kept[..limit].to_vec();
        }
        if !newly_kept.is_empty()
            && let Some(start) = self.timed_from
        {
            self.arrivals.push(Arrival {
                kept_bytes: self.kept.len(),
                ms: ms_since(start),
            });
        }
        self.is_whole |= is_last || self.expected_length == Some(self.size);
    }

    /// Whether the body broke off, or was too large to keep.
    pub(super) fn is_truncated(&self) -> bool {
        !self.is_whole || self.size > self.kept.len() as u64
    }

    pub(super) fn memory_size(&self) -> usize {
        self.kept.len() + size_of_val(self.arrivals.as_slice())
    }
}

impl Transcript {
    pub(super) fn new(cap: usize, opened: Instant) -> Self {
        Self {
            messages: Vec::new(),
            size: 0,
            is_truncated: false,
            opened,
            cap,
            memory_size: 0,
        }
    }

    pub(crate) fn add(&mut self, speaker: Speaker, is_text: bool, payload: &Bytes) {
        self.size += payload.len() as u64;
        let size_with_message = self.memory_size + size_of::<TranscriptMessage>() + payload.len();
        self.is_truncated |= size_with_message > self.cap;
        if self.is_truncated {
            return;
        }
        self.memory_size = size_with_message;
        self.messages.push(TranscriptMessage {
            ms: ms_since(self.opened),
            speaker,
            is_text,
            payload: payload.to_vec(),
        });
    }

    pub(super) fn memory_size(&self) -> usize {
        self.memory_size
    }
}

/// The milliseconds since `start`, to the microsecond.
pub(super) fn ms_since(start: Instant) -> f64 {
    clock::since(start).as_micros() as f64 / 1000.0
}
