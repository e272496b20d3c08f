//! The DevTools protocol over a pipe, in messages that each end in NUL.

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::mpsc;

/// Messages that each end in NUL.
pub(crate) struct Frames<R>(BufReader<R>);

impl<R: AsyncRead + Unpin> Frames<R> {
    pub(crate) fn new(source: R) -> Self {
        Self(BufReader::with_capacity(64 << 10, source))
    }

    pub(crate) async fn next(&mut self) -> Option<String> {
        let mut frame = Vec::new();
        self.0.read_until(0, &mut frame).await.ok()?;
        frame.pop_if(|last| *last == 0)?;
        Some(String::from_utf8_lossy(&frame).into_owned())
    }
}

pub(crate) async fn write_frames(mut sink: impl AsyncWrite + Unpin, mut messages: mpsc::UnboundedReceiver<String>) {
    let mut batch = Vec::new();
    while messages.recv_many(&mut batch, 64).await > 0 {
        let frames: String = batch.iter().flat_map(|message| [message, "\0"]).collect();
        batch.clear();
        if sink.write_all(frames.as_bytes()).await.is_err() {
            return;
        }
    }
}
