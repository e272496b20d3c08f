//! The next client of a listening socket.

use std::io;
use std::time::Duration;

/// `accept` fails when descriptors have run out. They may come free, so the listener must not end.
pub(crate) async fn next_client<Stream, Peer, F>(accept: impl Fn() -> F) -> Stream
where
    F: Future<Output = io::Result<(Stream, Peer)>>,
{
    loop {
        match accept().await {
            Ok((stream, _)) => return stream,
            Err(_) => tokio::time::sleep(Duration::from_millis(20)).await,
        }
    }
}
