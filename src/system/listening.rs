//! Accepts clients on a listening socket.

use std::io;
use std::time::Duration;

const RETRY_DELAY: Duration = Duration::from_millis(20);

/// Retries `accept` until it succeeds. It can fail when the process runs out of file descriptors. That is usually
/// temporary, so it must not stop the listener.
pub(crate) async fn next_client<Stream, Peer, F>(accept: impl Fn() -> F) -> Stream
where
    F: Future<Output = io::Result<(Stream, Peer)>>,
{
    loop {
        match accept().await {
            Ok((stream, _)) => return stream,
            Err(_) => tokio::time::sleep(RETRY_DELAY).await,
        }
    }
}
