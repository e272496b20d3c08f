//! The queue of exchanges (requests with their responses) that have ended and are waiting to be written.
//!
//! Pushing never waits. The queue counts the memory that its drafts take, so that new requests can wait for room.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use tokio::sync::Notify;

use super::draft::Draft;
use super::store;
use crate::store::redact::Writer;

/// The most lines that are written at once.
const MAX_BATCH: usize = 256;
/// The writer sleeps this long between batches, so that a busy proxy does not wake it for every line.
const GATHERING_TIME: Duration = Duration::from_millis(2);

pub(super) struct Queue {
    sender: mpsc::Sender<Box<Draft>>,
    backlog: Arc<Backlog>,
}

/// The end of the queue that writes the lines.
pub(super) struct Consumer {
    drafts: mpsc::Receiver<Box<Draft>>,
    backlog: Arc<Backlog>,
}

/// The memory that the queued drafts take.
#[derive(Default)]
struct Backlog {
    bytes: AtomicUsize,
    shrank: Notify,
}

impl Queue {
    pub(super) fn new() -> (Self, Consumer) {
        let (sender, drafts) = mpsc::channel();
        let backlog = Arc::new(Backlog::default());
        let consumer = Consumer {
            drafts,
            backlog: backlog.clone(),
        };
        (Self { sender, backlog }, consumer)
    }

    pub(super) fn push(&self, draft: Box<Draft>) {
        let bytes = draft.memory_size();
        self.backlog.bytes.fetch_add(bytes, Ordering::SeqCst);
        if self.sender.send(draft).is_err() {
            self.backlog.shrink(bytes);
        }
    }

    /// Waits until the queued drafts take at most `limit` bytes.
    pub(super) async fn shrunk_to(&self, limit: usize) {
        while self.backlog.exceeds(limit) {
            let shrank = self.backlog.shrank.notified();
            // The backlog may have shrunk just before the notification was asked for.
            if self.backlog.exceeds(limit) {
                shrank.await;
            }
        }
    }
}

impl Consumer {
    /// Writes queued exchanges until the queue is dropped, blocking the thread. A failed write is reported by
    /// `Writer::failure`.
    pub(super) fn write_lines(self, writer: &Writer) {
        while let Ok(first) = self.drafts.recv() {
            let batch = std::iter::once(first).chain(self.drafts.try_iter()).take(MAX_BATCH);
            let mut lines = Vec::new();
            for draft in batch {
                // The draft's bytes are subtracted at once, so that no request waits while a large body is redacted.
                // One byte of each draft stays counted until its line is written, so that an empty backlog means that
                // all is on disk.
                self.backlog.shrink(draft.memory_size() - 1);
                lines.push(store::finish(writer, *draft));
            }
            let count = lines.len();
            writer.exchanges(lines);
            self.backlog.shrink(count);
            if count < MAX_BATCH {
                std::thread::sleep(GATHERING_TIME);
            }
        }
    }
}

impl Backlog {
    fn exceeds(&self, limit: usize) -> bool {
        self.bytes.load(Ordering::SeqCst) > limit
    }

    fn shrink(&self, bytes: usize) {
        self.bytes.fetch_sub(bytes, Ordering::SeqCst);
        self.shrank.notify_waiters();
    }
}
