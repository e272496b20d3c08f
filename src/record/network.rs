//! Writes each exchange (an HTTP request and its response) as a line of `network.jsonl`, on a separate thread.
//!
//! An exchange is queued when its last [`LogEntry`] is dropped, however it ended, so no line is lost.
//! New requests wait while the queue is full, so a slow disk slows traffic.

mod capture;
mod decode;
mod draft;
mod queue;
mod store;

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use crate::config::Settings;
use crate::model::run::{Decision, Exchange, ExchangeError, Headers, JournalEntry, Source, Timings};
use crate::store::redact::Writer;
use crate::system::clock::{self, now_ms};
use crate::system::locked::Locked;
pub(crate) use capture::Speaker;
use capture::{BodyCapture, ms_since};
pub(crate) use decode::decoded;
pub(crate) use draft::{Draft, Side, is_event_stream};
use queue::{Consumer, Queue};

/// New requests wait while the queued exchanges take more memory than this.
const MAX_QUEUED_BYTES: usize = 8 << 20;

#[derive(Clone)]
pub(crate) struct NetworkLog(Arc<Shared>);

/// A handle on an exchange in progress.
#[derive(Clone)]
pub(crate) struct LogEntry(Arc<OpenExchange>);

struct Shared {
    queue: Queue,
    /// The start times of exchanges are measured from this moment.
    started: Instant,
    run_has_ended: AtomicBool,
    /// Whether a person has taken control of the browser. See [`NetworkLog::set_private`].
    is_private: AtomicBool,
    max_request_body: u64,
    max_response_body: u64,
}

struct OpenExchange {
    /// The draft is only taken out when the exchange is dropped.
    draft: Mutex<Option<Box<Draft>>>,
    began: Instant,
    log: Arc<Shared>,
}

impl NetworkLog {
    pub(crate) fn start(writer: Arc<Writer>, settings: &Settings) -> io::Result<Self> {
        let (network, consumer) = Self::without_thread(settings);
        let thread = std::thread::Builder::new().name("network log".into());
        thread.spawn(move || consumer.write_lines(&writer))?;
        Ok(network)
    }

    /// Begins an exchange. Its decision is [`Decision::Dropped`] until [`LogEntry::decided`] sets the real one.
    pub(crate) fn begin(&self, method: &str, url: &str, host: &str, request_headers: Headers) -> LogEntry {
        let line = Exchange {
            t: now_ms(),
            method: method.to_owned(),
            url: url.to_owned(),
            host: host.to_owned(),
            request_headers,
            decision: Decision::Dropped,
            timings: Timings {
                start_ms: Some(ms_since(self.0.started)),
                ..Timings::default()
            },
            ..Exchange::default()
        };
        LogEntry(Arc::new(OpenExchange {
            draft: Mutex::new(Some(self.new_draft(line))),
            began: clock::now(),
            log: self.0.clone(),
        }))
    }

    /// Logs a request that was never sent to its origin, from the guard's journal entry for it.
    pub(crate) fn unsent(&self, entry: &JournalEntry, host: &str, source: Source, status: Option<u16>) {
        let log_entry = self.begin(&entry.method, &entry.url, host, Vec::new());
        log_entry.decided(entry);
        log_entry.edit(|draft| {
            draft.line.source = source;
            draft.line.status = status;
            draft.is_finished = true;
        });
    }

    /// Logs an exchange that never came to the proxy, such as a cache hit.
    pub(crate) async fn add(&self, line: Exchange, request: &[u8], decoded_response: Option<Vec<u8>>) {
        let mut draft = self.new_draft(line);
        draft.add_to_body(Side::Request, request, true);
        if let Some(body) = decoded_response {
            draft.response.is_decoded = true;
            draft.add_to_body(Side::Response, &body, true);
        }
        self.0.queue.push(draft);
        self.wait_for_room().await;
    }

    /// Waits while the queue is full.
    pub(crate) async fn wait_for_room(&self) {
        self.0.queue.shrunk_to(MAX_QUEUED_BYTES).await;
    }

    /// Notes that the run is ending. From here on, an unfinished exchange is logged as still open, not as cancelled by
    /// its client.
    pub(crate) fn end_of_run(&self) {
        self.0.run_has_ended.store(true, Ordering::Relaxed);
    }

    /// Set this while a person controls the browser. The bodies of new requests are then not stored, since they may
    /// contain what the person types, in any encoding.
    pub(crate) fn set_private(&self, is_private: bool) {
        self.0.is_private.store(is_private, Ordering::Relaxed);
    }

    /// Waits until every exchange that has ended is written.
    pub(crate) async fn flush(&self) {
        self.0.queue.shrunk_to(0).await;
    }

    /// Makes a log whose lines are not written until the caller runs the returned consumer.
    fn without_thread(settings: &Settings) -> (Self, Consumer) {
        let (queue, consumer) = Queue::new();
        let shared = Shared {
            queue,
            started: clock::now(),
            run_has_ended: AtomicBool::new(false),
            is_private: AtomicBool::new(false),
            max_request_body: settings.max_request_body,
            max_response_body: settings.max_response_body,
        };
        (Self(Arc::new(shared)), consumer)
    }

    fn new_draft(&self, line: Exchange) -> Box<Draft> {
        Box::new(Draft {
            line,
            request: BodyCapture::new(self.0.max_request_body),
            response: BodyCapture::new(self.0.max_response_body),
            is_private: self.0.is_private.load(Ordering::Relaxed),
            ..Draft::default()
        })
    }
}

impl LogEntry {
    /// Reads or changes the exchange's draft, under its lock.
    pub(crate) fn edit<T: Default>(&self, change: impl FnOnce(&mut Draft) -> T) -> T {
        self.0.draft.locked().as_deref_mut().map(change).unwrap_or_default()
    }

    /// Copies the guard's decision into the exchange's line.
    pub(crate) fn decided(&self, entry: &JournalEntry) {
        self.edit(|Draft { line, .. }| {
            line.kind = entry.kind;
            line.decision = entry.decision;
            line.step = entry.step.or(line.step);
            line.sender = entry.sender;
            line.test = entry.test;
            line.reason.clone_from(&entry.reason);
            line.rule.clone_from(&entry.rule);
            line.operation.clone_from(&entry.operation);
        });
    }

    /// Notes that the response's status and headers have arrived.
    pub(crate) fn answered(&self, status: u16, headers: Headers, source: Source) {
        self.edit(|draft| {
            draft.line.status = Some(status);
            draft.line.response_headers = headers;
            draft.line.source = source;
            draft.line.timings.wait_ms = ms_since(self.0.began);
            draft.answered_at = Some(clock::now());
        });
    }
}

impl Drop for OpenExchange {
    fn drop(&mut self) {
        let Some(mut draft) = self.draft.locked().take() else {
            return;
        };
        if draft.is_unrecorded {
            return;
        }
        draft.line.timings.total_ms = ms_since(self.began);
        if !draft.is_finished {
            let why = if self.log.run_has_ended.load(Ordering::Relaxed) {
                ExchangeError::StillOpen
            } else {
                ExchangeError::CancelledByClient
            };
            draft.line.error.get_or_insert(why);
        }
        self.log.queue.push(draft);
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;
    use crate::config::Options;
    use crate::model::run::Manifest;
    use crate::store::redact::{Naming, Redactor};

    #[tokio::test]
    async fn a_stalled_disk_delays_new_requests_and_loses_no_line() {
        let runs = tempfile::tempdir().unwrap();
        let writer = Writer::create(
            runs.path(),
            Naming::Exact("run"),
            Redactor::default(),
            Manifest::default(),
        )
        .unwrap();
        let writer = Arc::new(writer);
        let lines = writer.dir().join("network.jsonl");
        let settings = Settings::from_flags(&Options::default()).unwrap();
        let (network, consumer) = NetworkLog::without_thread(&settings);

        let body = vec![0xff; MAX_QUEUED_BYTES / 8];
        for _ in 0..8 {
            assert!(network.wait_for_room().now_or_never().is_some());
            let entry = network.begin("GET", "http://app.test/", "app.test", Vec::new());
            entry.edit(|draft| draft.add_to_body(Side::Response, &body, true));
        }
        assert!(network.wait_for_room().now_or_never().is_none());

        std::thread::spawn(move || consumer.write_lines(&writer));
        network.wait_for_room().await;
        network.flush().await;
        assert_eq!(std::fs::read_to_string(lines).unwrap().lines().count(), 8);
    }
}
