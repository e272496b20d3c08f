//! The driver in a wrapped command, which reaches its run's browser by a WebSocket.

use std::net::Ipv4Addr;
use std::sync::Arc;

use anyhow::{Context, Result};
use futures_util::{SinkExt, StreamExt};
use tokio::net::TcpStream;
use tokio::sync::mpsc;
use tokio_tungstenite::tungstenite::Message;
use url::Url;

use super::connection::{Connection, Setup};
use crate::browser::cdp::Cdp;

/// `url` is the run's `WEBWITNESS_CDP_URL`.
#[expect(clippy::disallowed_methods, reason = "it dials the run's own relay, and only on loopback")]
pub(crate) async fn connect(url: &Url) -> Result<Arc<Connection>> {
    let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, url.port().unwrap_or_default())).await?;
    stream.set_nodelay(true)?;
    let (socket, _) =
        tokio_tungstenite::client_async(url.as_str(), stream).await.context("the browser did not start")?;
    let ((mut sink, mut source), (cdp, mut outgoing)) = (socket.split(), Cdp::new());
    let (root, (events, received)) = (cdp.root(), mpsc::unbounded_channel());
    tokio::spawn(async move {
        while let Some(message) = outgoing.recv().await
            && sink.send(Message::text(message)).await.is_ok()
        {}
    });
    tokio::spawn(async move {
        while let Some(Ok(Message::Text(message))) = source.next().await {
            cdp.receive(&message, |event| event.pass_to(&events));
        }
        cdp.close();
    });
    let (redactor, masks, refs) = Default::default();
    Connection::open(root, received, Setup { run: None, redactor, masks, max_tabs: usize::MAX, refs }).await
}
