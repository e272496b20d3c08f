//! What is kept in memory of a body or a socket until its exchange ends.

use std::time::Instant;

use bytes::Bytes;

use crate::clock;

/// How much is kept of a body that is over its cap. It cannot be replayed, so its start is enough.
pub(crate) const SAMPLE_BYTES: usize = 1 << 20;

#[derive(Default)]
pub(crate) struct Capture {
    pub(crate) cap: usize,
    pub(crate) kept: Vec<u8>,
    /// Bytes on the wire.
    pub(crate) size: u64,
    pub(crate) is_whole: bool,
    /// Its `Content-Encoding` no longer applies.
    pub(crate) is_decoded: bool,
    /// For an event stream: how much had come after how many milliseconds.
    pub(crate) arrivals: Vec<(usize, f64)>,
    timed_from: Option<Instant>,
    length: Option<u64>,
}

pub(crate) struct Transcript {
    pub(crate) messages: Vec<TranscriptMessage>,
    pub(crate) size: u64,
    pub(crate) is_truncated: bool,
    opened: Instant,
    cap: usize,
    weight: usize,
}

pub(crate) struct TranscriptMessage {
    pub(crate) ms: f64,
    pub(crate) speaker: Speaker,
    pub(crate) is_text: bool,
    pub(crate) payload: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Speaker {
    Origin,
    /// With this code, before the client had closed.
    ClosingOrigin(u16),
    Client,
    BlockedClient,
}

impl Capture {
    pub(crate) fn new(cap: u64) -> Self {
        Self { cap: usize::try_from(cap).unwrap_or(usize::MAX), ..Self::default() }
    }

    pub(crate) fn expect_length(&mut self, length: Option<u64>) {
        self.length = length;
    }

    pub(crate) fn time_arrivals(&mut self, from: Option<Instant>) {
        self.timed_from = from;
    }

    /// Returns whether the body has now passed whole.
    pub(crate) fn add(&mut self, data: &[u8], is_last: bool) -> bool {
        self.size += data.len() as u64;
        let is_over = self.size.max(self.length.unwrap_or(0)) > self.cap as u64;
        let limit = if is_over { self.cap.min(SAMPLE_BYTES) } else { self.cap };
        let wanted = data.len().min(limit.saturating_sub(self.kept.len()));
        self.kept.extend_from_slice(&data[..wanted]);
        if self.kept.len() > limit {
            self.kept = self.kept[..limit].to_vec();
        }
        if let Some(start) = self.timed_from.filter(|_| wanted > 0) {
            self.arrivals.push((self.kept.len(), ms_since(start)));
        }
        self.is_whole |= is_last || self.length == Some(self.size);
        self.is_whole
    }

    pub(crate) fn is_truncated(&self) -> bool {
        !self.is_whole || self.size > self.kept.len() as u64
    }

    pub(crate) fn weight(&self) -> usize {
        self.kept.len() + size_of_val(self.arrivals.as_slice())
    }
}

impl Transcript {
    pub(crate) fn new(cap: usize, opened: Instant) -> Self {
        Self { messages: Vec::new(), size: 0, is_truncated: false, opened, cap, weight: 0 }
    }

    pub(crate) fn add(&mut self, speaker: Speaker, is_text: bool, payload: &Bytes) {
        self.size += payload.len() as u64;
        let weight = self.weight + size_of::<TranscriptMessage>() + payload.len();
        self.is_truncated |= weight > self.cap;
        if !self.is_truncated {
            self.weight = weight;
            let (ms, payload) = (ms_since(self.opened), payload.to_vec());
            self.messages.push(TranscriptMessage { ms, speaker, is_text, payload });
        }
    }

    pub(crate) fn weight(&self) -> usize {
        self.weight
    }
}

pub(crate) fn ms_since(start: Instant) -> f64 {
    clock::since(start).as_micros() as f64 / 1000.0
}
