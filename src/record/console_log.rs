//! Writes console messages to `console.jsonl` on a separate thread, so that a page that logs heavily does not delay the
//! client.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};

use tokio::sync::oneshot;

use super::console;
use crate::model::run::{Message, MessageKind};
use crate::record::browser::cdp::Event;
use crate::store::redact::Writer;
use crate::system::clock::now_ms;
use crate::system::contained::contained;

/// Past this backlog, messages are dropped and the loss is recorded as a gap.
const MAX_QUEUED_BYTES: usize = 64 << 20;
/// Roughly the memory that a queued message takes besides its text.
const OVERHEAD_BYTES: usize = 1024;

pub(super) struct ConsoleLog {
    writer: Arc<Writer>,
    sender: mpsc::Sender<Job>,
    queued_bytes: Arc<AtomicUsize>,
    /// Whether messages have been dropped. The run gets only one gap for that.
    has_overflowed: AtomicBool,
}

enum Job {
    Write(Box<Logged>),
    /// Asks for a signal when every earlier job is done.
    Flush(oneshot::Sender<()>),
}

/// A queued console event, with the time, step and tab at which it arrived.
struct Logged {
    event: Event,
    /// When the event came, in milliseconds since the epoch.
    t: u64,
    step: Option<u32>,
    tab: Option<u32>,
    /// How much the event has added to `queued_bytes`.
    bytes: usize,
}

impl ConsoleLog {
    pub(super) fn start(writer: Arc<Writer>) -> Self {
        let (sender, jobs) = mpsc::channel();
        let queued_bytes = Arc::new(AtomicUsize::new(0));
        let log = Self {
            writer: writer.clone(),
            sender,
            queued_bytes: queued_bytes.clone(),
            has_overflowed: AtomicBool::new(false),
        };
        std::thread::spawn(move || run_jobs(jobs, &writer, &queued_bytes));
        log
    }

    /// Queues a console event, or drops it if the queue is full. This never waits.
    pub(super) fn add(&self, event: Event, step: Option<u32>, tab: Option<u32>) {
        if self.queued_bytes.load(Ordering::Relaxed) > MAX_QUEUED_BYTES {
            self.note_overflow(step, tab);
            return;
        }
        let bytes = OVERHEAD_BYTES + console::text_bytes(&event);
        self.queued_bytes.fetch_add(bytes, Ordering::Relaxed);
        let logged = Logged {
            event,
            t: now_ms(),
            step,
            tab,
            bytes,
        };
        let _ = self.sender.send(Job::Write(Box::new(logged)));
    }

    /// Waits until everything that has been queued so far is written.
    pub(super) async fn flush(&self) {
        let (done, written) = oneshot::channel();
        let _ = self.sender.send(Job::Flush(done));
        let _ = written.await;
    }

    fn note_overflow(&self, step: Option<u32>, tab: Option<u32>) {
        let was_noted = self.has_overflowed.swap(true, Ordering::Relaxed);
        if was_noted {
            return;
        }
        let limit = MAX_QUEUED_BYTES >> 20;
        let why = format!("console messages were dropped: over the limit of {limit} MiB were waiting to be written");
        self.writer.message(Message {
            step,
            tab,
            ..Message::ours(MessageKind::Gap, why)
        });
    }
}

fn run_jobs(jobs: mpsc::Receiver<Job>, writer: &Writer, queued_bytes: &AtomicUsize) {
    for job in jobs {
        match job {
            Job::Write(logged) => {
                queued_bytes.fetch_sub(logged.bytes, Ordering::Relaxed);
                write(writer, *logged);
            }
            Job::Flush(done) => {
                let _ = done.send(());
            }
        }
    }
}

/// Writes an event's message. A panic in making the message loses only that message, and is recorded as a gap.
fn write(writer: &Writer, logged: Logged) {
    let Logged {
        event, t, step, tab, ..
    } = logged;
    let message = match contained(|| console::message(event, &writer.redactor)) {
        Ok(Some(message)) => message,
        Ok(None) => return,
        Err(fault) => Message::ours(MessageKind::Gap, format!("a console message is missing: {fault}")),
    };
    writer.message(Message {
        t,
        step,
        tab,
        ..message
    });
}
