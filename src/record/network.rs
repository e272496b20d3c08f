//! Turns exchanges into lines of `network.jsonl`, on a thread of its own.
//!
//! An exchange is queued when its last [`LogEntry`] is dropped, however it ended, so no line is lost.
//! New requests wait while the queue is full, so a slow disk slows traffic.

mod capture;
mod decode;
mod draft;
mod store;

use std::io;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};

use tokio::sync::Notify;

use super::date_check::DateCheck;
use crate::clock::{self, now_ms};
use crate::config::Settings;
use crate::locked::Locked;
use crate::redact::Writer;
use crate::run::{CANCELLED, Decision, Exchange, Headers, JournalEntry, STILL_OPEN, Source, Timings};
pub(crate) use capture::Speaker;
use capture::{Capture, ms_since};
pub(crate) use decode::decoded;
pub(crate) use draft::{Draft, Side, is_event_stream};

const MAX_QUEUED_BYTES: usize = 8 << 20;
const MAX_BATCH: usize = 256;
/// Lines gather for this long, so that a busy proxy does not wake the thread for each.
const GATHERING: Duration = Duration::from_millis(2);

#[derive(Clone)]
pub(crate) struct NetworkLog(Arc<Queue>);

/// An exchange in progress.
#[derive(Clone)]
pub(crate) struct LogEntry(Arc<Open>);

struct Open {
    draft: Mutex<Option<Box<Draft>>>,
    began: Instant,
    queue: Arc<Queue>,
}

struct Queue {
    sender: mpsc::Sender<Box<Draft>>,
    backlog: Arc<Backlog>,
    dates: Arc<DateCheck>,
    started: Instant,
    run_has_ended: AtomicBool,
    max_request_body: u64,
    max_response_body: u64,
}

#[derive(Default)]
struct Backlog {
    bytes: AtomicUsize,
    shrank: Notify,
}

impl NetworkLog {
    pub(crate) fn start(writer: Arc<Writer>, settings: &Settings, dates: DateCheck) -> io::Result<Self> {
        let (network, writing) = Self::unstarted(writer, settings, dates.into());
        std::thread::Builder::new().name("network log".into()).spawn(writing)?;
        Ok(network)
    }

    fn unstarted(writer: Arc<Writer>, settings: &Settings, dates: Arc<DateCheck>) -> (Self, impl FnOnce() + use<>) {
        let (sender, drafts) = mpsc::channel();
        let backlog = Arc::<Backlog>::default();
        let Settings { max_request_body, max_response_body, .. } = *settings;
        let (started, run_has_ended) = (clock::now(), AtomicBool::new(false));
        let queue = Queue {
            sender,
            backlog: backlog.clone(),
            dates: dates.clone(),
            started,
            run_has_ended,
            max_request_body,
            max_response_body,
        };
        (Self(Arc::new(queue)), move || write_lines(&writer, &dates, &drafts, &backlog))
    }

    pub(crate) fn begin(&self, method: &str, url: &str, host: &str, request_headers: Headers) -> LogEntry {
        let line = Exchange {
            t: now_ms(),
            method: method.to_owned(),
            url: url.to_owned(),
            host: host.to_owned(),
            request_headers,
            decision: Decision::Dropped,
            timings: Timings { start_ms: Some(ms_since(self.0.started)), ..Timings::default() },
            ..Exchange::default()
        };
        let draft = Mutex::new(Some(self.0.draft(line)));
        LogEntry(Arc::new(Open { draft, began: clock::now(), queue: self.0.clone() }))
    }

    /// Logs what went nowhere and never became an exchange.
    pub(crate) fn unsent(&self, entry: &JournalEntry, host: &str, source: Source, status: Option<u16>) {
        let line = self.begin(&entry.method, &entry.url, host, Vec::new());
        line.decided(entry);
        line.edit(|draft| (draft.line.source, draft.line.status, draft.is_finished) = (source, status, true));
    }

    /// Logs an exchange that never came to the proxy, such as a cache hit.
    pub(crate) async fn add(&self, line: Exchange, decoded_response: Option<Vec<u8>>) {
        let mut draft = self.0.draft(line);
        if let Some(body) = decoded_response {
            draft.response.is_decoded = true;
            draft.add_to_body(Side::Response, &body, true);
        }
        self.0.push(draft);
        self.room().await;
    }

    pub(super) fn date_check(&self) -> &DateCheck {
        &self.0.dates
    }

    /// Waits while the queue is full.
    pub(crate) async fn room(&self) {
        self.0.backlog.at_most(MAX_QUEUED_BYTES).await;
    }

    /// From here on, an exchange that is cut short was not cancelled by its client.
    pub(crate) fn end_of_run(&self) {
        self.0.run_has_ended.store(true, Ordering::Relaxed);
    }

    pub(crate) async fn flush(&self) {
        self.0.backlog.at_most(0).await;
    }
}

impl LogEntry {
    pub(crate) fn edit<T: Default>(&self, change: impl FnOnce(&mut Draft) -> T) -> T {
        self.0.draft.locked().as_deref_mut().map(change).unwrap_or_default()
    }

    pub(crate) fn decided(&self, entry: &JournalEntry) {
        self.edit(|Draft { line, .. }| {
            (line.kind, line.decision, line.step) = (entry.kind, entry.decision, entry.step.or(line.step));
            line.reason.clone_from(&entry.reason);
            line.rule.clone_from(&entry.rule);
            line.operation.clone_from(&entry.operation);
        });
    }

    pub(crate) fn answered(&self, status: u16, headers: Headers, source: Source) {
        self.edit(|Draft { line, answered, .. }| {
            (line.status, line.response_headers, line.source) = (Some(status), headers, source);
            (line.timings.wait_ms, *answered) = (ms_since(self.0.began), Some(clock::now()));
        });
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        let Some(mut draft) = self.draft.locked().take().filter(|draft| !draft.is_unrecorded) else { return };
        draft.line.timings.total_ms = ms_since(self.began);
        if !draft.is_finished {
            let why = if self.queue.run_has_ended.load(Ordering::Relaxed) { STILL_OPEN } else { CANCELLED };
            draft.line.error.get_or_insert_with(|| why.to_owned());
        }
        self.queue.push(draft);
    }
}

impl Queue {
    fn draft(&self, line: Exchange) -> Box<Draft> {
        let (request, response) = (Capture::new(self.max_request_body), Capture::new(self.max_response_body));
        Box::new(Draft { line, request, response, ..Draft::default() })
    }

    fn push(&self, draft: Box<Draft>) {
        let weight = draft.weight();
        self.backlog.bytes.fetch_add(weight, Ordering::SeqCst);
        if self.sender.send(draft).is_err() {
            self.backlog.shrink(weight);
        }
    }
}

impl Backlog {
    async fn at_most(&self, limit: usize) {
        while self.bytes.load(Ordering::SeqCst) > limit {
            let shrank = self.shrank.notified();
            if self.bytes.load(Ordering::SeqCst) > limit {
                shrank.await;
            }
        }
    }

    fn shrink(&self, bytes: usize) {
        self.bytes.fetch_sub(bytes, Ordering::SeqCst);
        self.shrank.notify_waiters();
    }
}

/// A failed write shows in the writer's `failure`.
fn write_lines(writer: &Writer, dates: &DateCheck, drafts: &mpsc::Receiver<Box<Draft>>, backlog: &Backlog) {
    while let Ok(first) = drafts.recv() {
        let mut lines = Vec::new();
        for draft in [first].into_iter().chain(drafts.try_iter()).take(MAX_BATCH) {
            // Room is made at once, so that no request waits while a large body is redacted.
            backlog.shrink(draft.weight() - 1);
            lines.push(store::finish(writer, dates, *draft));
        }
        let count = lines.len();
        writer.exchanges(lines);
        backlog.shrink(count);
        if count < MAX_BATCH {
            std::thread::sleep(GATHERING);
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;
    use crate::config::Options;
    use crate::redact::Naming;
    use crate::redact::Redactor;
    use crate::run::Manifest;

    #[tokio::test]
    async fn a_stalled_disk_holds_new_requests_back_and_loses_no_line() {
        let runs = tempfile::tempdir().unwrap();
        let writer =
            Writer::create(runs.path(), Naming::Exact("run"), Redactor::default(), Manifest::default()).unwrap();
        let lines = writer.dir().join("network.jsonl");
        let (writer, settings) = (Arc::new(writer), Settings::from_flags(&Options::default()).unwrap());
        let (network, writing) = NetworkLog::unstarted(writer.clone(), &settings, DateCheck::new(writer, None).into());
        let body = vec![0xff; MAX_QUEUED_BYTES / 8];
        for _ in 0..8 {
            assert!(network.room().now_or_never().is_some());
            let entry = network.begin("GET", "http://app.test/", "app.test", Vec::new());
            entry.edit(|draft| draft.add_to_body(Side::Response, &body, true));
        }
        assert!(network.room().now_or_never().is_none());
        std::thread::spawn(writing);
        network.room().await;
        network.flush().await;
        assert_eq!(std::fs::read_to_string(lines).unwrap().lines().count(), 8);
    }
}
