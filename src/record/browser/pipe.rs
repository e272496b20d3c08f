//! The framing of CDP over a pipe: each message is followed by a NUL byte.

use std::pin::pin;

use futures_util::{Stream, StreamExt};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};

const READ_BUFFER_BYTES: usize = 64 << 10;
/// The most messages that are joined into one write.
const MAX_BATCH: usize = 64;

/// Reads messages from a pipe.
pub(crate) struct MessageReader<R>(BufReader<R>);

impl<R: AsyncRead + Unpin> MessageReader<R> {
    pub(crate) fn new(source: R) -> Self {
        Self(BufReader::with_capacity(READ_BUFFER_BYTES, source))
    }

    /// Returns `None` when the pipe has closed. A last message that lacks its NUL is dropped.
    pub(crate) async fn next(&mut self) -> Option<String> {
        let mut frame = Vec::new();
        self.0.read_until(0, &mut frame).await.ok()?;
        frame.pop_if(|last| *last == 0)?;
        Some(String::from_utf8_lossy(&frame).into_owned())
    }
}

/// Writes messages to a pipe, until they end or the pipe closes.
pub(crate) async fn write_messages(mut sink: impl AsyncWrite + Unpin, messages: impl Stream<Item = String>) {
    let mut batches = pin!(messages.ready_chunks(MAX_BATCH));
    while let Some(batch) = batches.next().await {
        let frames: String = batch.iter().flat_map(|message| [message, "\0"]).collect();
        if sink.write_all(frames.as_bytes()).await.is_err() {
            return;
        }
    }
}
