//! Queues the messages that wait for a client to read them.
//!
//! A client may stop reading, for example at a breakpoint, while its pages keep sending events. Console messages are
//! dropped first. If the queue still grows too large, the client is disconnected.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::task::{Context, Poll, ready};

use futures_util::Stream;
use tokio::sync::mpsc;

/// Console messages are dropped while more than this is unread.
const MAX_BYTES_WITH_CONSOLE: usize = 32 << 20;
/// A client is cut off when more than this is unread.
const MAX_BYTES: usize = 256 << 20;

/// The end of the queue that the relay writes to.
pub(super) struct Outbox {
    sender: mpsc::UnboundedSender<String>,
    waiting_bytes: Arc<AtomicUsize>,
    has_dropped_console: AtomicBool,
}

/// The end of the queue that the client's transport reads from.
pub(crate) struct Inbox {
    receiver: mpsc::UnboundedReceiver<String>,
    waiting_bytes: Arc<AtomicUsize>,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub(super) enum Overflow {
    #[error("a client missed console messages: it had left over the limit of {} MiB unread", MAX_BYTES_WITH_CONSOLE >> 20)]
    ConsoleDropped,
    #[error("a client was cut off: it had left over the limit of {} MiB unread", MAX_BYTES >> 20)]
    Full,
}

pub(super) fn channel() -> (Outbox, Inbox) {
    let (sender, receiver) = mpsc::unbounded_channel();
    let waiting_bytes = Arc::<AtomicUsize>::default();
    let inbox = Inbox {
        receiver,
        waiting_bytes: waiting_bytes.clone(),
    };
    let outbox = Outbox {
        sender,
        waiting_bytes,
        has_dropped_console: AtomicBool::new(false),
    };
    (outbox, inbox)
}

impl Outbox {
    /// Queues a message. `method` is the event's name, and is empty for an answer.
    ///
    /// Only the first dropped console message returns an error, so that the loss is reported once.
    pub(super) fn send(&self, method: &str, message: String) -> Result<(), Overflow> {
        let waiting = self.waiting_bytes.load(Ordering::Relaxed);
        if waiting > MAX_BYTES {
            return Err(Overflow::Full);
        }
        if waiting > MAX_BYTES_WITH_CONSOLE && matches!(method, "Runtime.consoleAPICalled" | "Log.entryAdded") {
            let is_first = !self.has_dropped_console.swap(true, Ordering::Relaxed);
            return if is_first {
                Err(Overflow::ConsoleDropped)
            } else {
                Ok(())
            };
        }
        let bytes = message.len();
        self.waiting_bytes.fetch_add(bytes, Ordering::Relaxed);
        if self.sender.send(message).is_err() {
            self.waiting_bytes.fetch_sub(bytes, Ordering::Relaxed);
        }
        Ok(())
    }
}

impl Stream for Inbox {
    type Item = String;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<String>> {
        let message = ready!(self.receiver.poll_recv(context));
        if let Some(message) = &message {
            self.waiting_bytes.fetch_sub(message.len(), Ordering::Relaxed);
        }
        Poll::Ready(message)
    }
}
