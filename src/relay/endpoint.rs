//! A DevTools port on loopback, as Chrome would offer it, in front of the relay.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::{Context, Result};
use bytes::Bytes;
use futures_util::future::BoxFuture;
use futures_util::{SinkExt, StreamExt};
use http_body_util::Full;
use hyper::body::Incoming;
use hyper::header::{HOST, ORIGIN};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::server::create_response_with_body;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::router::{Client, Relay};
use crate::accept::next_client;
use crate::browser::cdp::browser::GetVersionParams;
use crate::browser::cdp::target::GetTargetsParams;
use crate::browser::cdp::{TargetInfo, Targets};
use crate::gate::Gate;
use crate::token;

/// A client may send a whole file in one message.
const MAX_MESSAGE_BYTES: usize = 256 << 20;

/// Stops accepting when dropped.
pub(crate) struct Endpoint {
    site: Arc<Site>,
    _accepting: AbortOnDropHandle<()>,
}

/// Gives the browser behind an endpoint, starting it if need be.
pub(crate) type Source = Box<dyn Fn() -> BoxFuture<'static, Result<Arc<Relay>>> + Send + Sync>;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    /// Only for those who were given the address with its token.
    Token,
    /// With Chrome's `/json` pages, for a client that asked for a port.
    Discoverable,
}

struct Site {
    address: SocketAddr,
    path: String,
    access: Access,
    source: Source,
    stopped: CancellationToken,
}

impl Endpoint {
    pub(crate) fn open(listener: TcpListener, access: Access, gate: &Gate, source: Source) -> Result<Self> {
        let address = listener.local_addr()?;
        gate.reserve_port(address.port());
        let path = format!("/devtools/browser/{}", token::random()?);
        let site = Arc::new(Site { address, path, access, source, stopped: gate.stopped() });
        Ok(Self { _accepting: AbortOnDropHandle::new(tokio::spawn(site.clone().accept(listener))), site })
    }

    pub(crate) fn url(&self) -> String {
        self.site.url()
    }

    /// What Chrome writes in its profile's `DevToolsActivePort`.
    pub(crate) fn active_port(&self) -> String {
        format!("{}\n{}", self.site.address.port(), self.site.path)
    }
}

impl Site {
    fn url(&self) -> String {
        format!("ws://{}{}", self.address, self.path)
    }

    async fn accept(self: Arc<Self>, listener: TcpListener) {
        loop {
            let stream = next_client(|| listener.accept()).await;
            let _ = stream.set_nodelay(true);
            let site = self.clone();
            let service = service_fn(move |request| {
                let site = site.clone();
                async move {
                    let answer = site.answer(request).await;
                    Ok::<_, Infallible>(
                        answer.unwrap_or_else(|error| plain(StatusCode::BAD_GATEWAY, format!("{error:#}"))),
                    )
                }
            });
            tokio::spawn(
                http1::Builder::new()
                    .title_case_headers(true)
                    .serve_connection(TokioIo::new(stream), service)
                    .with_upgrades(),
            );
        }
    }

    async fn answer(&self, request: Request<Incoming>) -> Result<Response<Full<Bytes>>> {
        if self.stopped.is_cancelled() {
            return Ok(plain(StatusCode::FORBIDDEN, "a person stopped the run".into()));
        }
        let path = request.uri().path().trim_end_matches('/').to_owned();
        if path == self.path {
            return self.upgrade(request, None).await;
        }
        // A page in some other browser can find this port, but cannot hide that it is a page.
        let host = request.headers().get(HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
        let is_local = ["127.0.0.1", "localhost"].contains(&host.split(':').next().unwrap_or_default());
        if self.access == Access::Token || !is_local || request.headers().contains_key(ORIGIN) {
            return Ok(plain(StatusCode::FORBIDDEN, "use the whole address, with its token".into()));
        }
        if let Some(target) = path.strip_prefix("/devtools/page/") {
            return self.upgrade(request, Some(target)).await;
        }
        let root = (self.source)().await?.browser.cdp.root();
        let listing = match path.as_str() {
            "/json/version" => {
                let version = root.call(GetVersionParams {}).await?;
                json!({
                    "Browser": version.product,
                    "Protocol-Version": version.protocol_version,
                    "User-Agent": version.user_agent,
                    "V8-Version": version.js_version,
                    "WebKit-Version": format!("537.36 ({})", version.revision),
                    "webSocketDebuggerUrl": self.url(),
                })
            }
            "/json" | "/json/list" => {
                let targets: Targets = root.call_as(GetTargetsParams::default()).await?;
                targets.target_infos.iter().map(|target| self.describe(target)).collect()
            }
            _ => return Ok(plain(StatusCode::NOT_FOUND, "only /json/version and /json/list are served".into())),
        };
        Ok(Response::builder().header("Content-Type", "application/json").body(listing.to_string().into())?)
    }

    fn describe(&self, target: &TargetInfo) -> Value {
        let id = &target.target_id;
        let socket = format!("ws://{}/devtools/page/{id}", self.address);
        json!({ "id": id, "type": target.r#type, "title": target.title, "url": target.url, "webSocketDebuggerUrl": socket })
    }

    async fn upgrade(&self, request: Request<Incoming>, target: Option<&str>) -> Result<Response<Full<Bytes>>> {
        let response = create_response_with_body(&request, Full::default).context("this is a WebSocket address")?;
        let worker = request.uri().query().and_then(|query| query.strip_prefix("worker=")?.parse().ok());
        let (client, messages) = (self.source)().await?.connect(target, worker).await?;
        tokio::spawn(async move {
            if let Ok(upgraded) = hyper::upgrade::on(request).await {
                let limit = Some(MAX_MESSAGE_BYTES);
                let config = WebSocketConfig::default().max_message_size(limit).max_frame_size(limit);
                let socket = WebSocketStream::from_raw_socket(TokioIo::new(upgraded), Role::Server, Some(config)).await;
                carry(socket, &client, messages).await;
            }
            client.disconnect().await;
        });
        Ok(response)
    }
}

async fn carry(
    mut socket: WebSocketStream<TokioIo<hyper::upgrade::Upgraded>>,
    client: &Arc<Client>,
    mut messages: mpsc::UnboundedReceiver<String>,
) {
    loop {
        tokio::select! {
            biased;
            Some(message) = messages.recv() => if socket.send(Message::text(message)).await.is_err() { return },
            () = client.ended() => break,
            message = socket.next() => match message {
                Some(Ok(Message::Text(text))) => client.send(&text),
                Some(Ok(_)) => {}
                _ => return,
            },
        }
    }
    let _ = socket.close(None).await;
}

fn plain(status: StatusCode, text: String) -> Response<Full<Bytes>> {
    let mut response = Response::new(format!("webwitness: {text}\n").into());
    *response.status_mut() = status;
    response
}
