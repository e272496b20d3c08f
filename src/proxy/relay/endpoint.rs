//! Serves the CDP relay on a loopback port, with the same WebSocket URLs and `/json` pages as Chrome's DevTools port.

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
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::server::create_response_with_body;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::outbox::Inbox;
use super::state::{Client, Relay};
use crate::guard::Guard;
use crate::record::browser::cdp::browser::GetVersionParams;
use crate::record::browser::cdp::target::GetTargetsParams;
use crate::record::browser::cdp::{TargetInfo, Targets};
use crate::system::listening::next_client;
use crate::system::token;

/// The largest WebSocket message. It is this large because a client may send a whole file in one message.
const MAX_MESSAGE_BYTES: usize = 256 << 20;

/// A DevTools port. It stops accepting connections when it is dropped.
pub(crate) struct Endpoint {
    server: Arc<Server>,
    guard: Arc<Guard>,
    _accepting: AbortOnDropHandle<()>,
}

/// Returns the relay of an endpoint's browser, and starts the browser if necessary.
pub(crate) type Source = Box<dyn Fn() -> BoxFuture<'static, Result<Arc<Relay>>> + Send + Sync>;

/// Says who may use an endpoint.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    /// A client must have been given the whole address, with its token.
    Token,
    /// Any local program may find the address on Chrome's `/json` pages. This is for a client that asked for a port.
    Discoverable,
}

/// The state that all connections to an endpoint share.
struct Server {
    address: SocketAddr,
    /// The path of the browser's WebSocket, which ends in the secret token.
    path: String,
    access: Access,
    source: Source,
    /// This token is cancelled when a person stops the run.
    stopped: CancellationToken,
}

impl Endpoint {
    pub(crate) fn open(listener: TcpListener, access: Access, guard: &Arc<Guard>, source: Source) -> Result<Self> {
        let address = listener.local_addr()?;
        guard.reserve_port(address.port());
        let path = format!("/devtools/browser/{}", token::random()?);
        let server = Arc::new(Server {
            address,
            path,
            access,
            source,
            stopped: guard.stopped(),
        });
        Ok(Self {
            _accepting: AbortOnDropHandle::new(tokio::spawn(server.clone().accept(listener))),
            server,
            guard: guard.clone(),
        })
    }

    pub(crate) fn url(&self) -> String {
        self.server.url()
    }

    /// Returns the text that Chrome would write to `DevToolsActivePort` in its profile.
    pub(crate) fn active_port(&self) -> String {
        format!("{}\n{}", self.server.address.port(), self.server.path)
    }
}

/// Tells the guard that the port is free, since the system may assign it to an app next.
impl Drop for Endpoint {
    fn drop(&mut self) {
        self.guard.release_port(self.server.address.port());
    }
}

impl Server {
    fn url(&self) -> String {
        format!("ws://{}{}", self.address, self.path)
    }

    async fn accept(self: Arc<Self>, listener: TcpListener) {
        loop {
            let stream = next_client(|| listener.accept()).await;
            let _ = stream.set_nodelay(true);
            let server = self.clone();
            let service = service_fn(move |request| {
                let server = server.clone();
                async move {
                    let response = match server.answer(request).await {
                        Ok(response) => response,
                        Err(error) => text_response(StatusCode::BAD_GATEWAY, format!("{error:#}")),
                    };
                    Ok::<_, Infallible>(response)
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
            return Ok(text_response(StatusCode::FORBIDDEN, "a person stopped the run".into()));
        }
        let path = request.uri().path().trim_end_matches('/').to_owned();
        if path == self.path {
            return self.upgrade(request, None).await;
        }
        if self.access == Access::Token || !is_from_local_program(&request) {
            return Ok(text_response(
                StatusCode::FORBIDDEN,
                "use the whole address, with its token".into(),
            ));
        }
        if let Some(target) = path.strip_prefix("/devtools/page/") {
            return self.upgrade(request, Some(target)).await;
        }
        self.discovery_page(&path).await
    }

    /// Serves the `/json` pages, on which clients look for the WebSocket addresses.
    async fn discovery_page(&self, path: &str) -> Result<Response<Full<Bytes>>> {
        let root = (self.source)().await?.browser.cdp.root();
        let listing = match path {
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
                targets
                    .target_infos
                    .iter()
                    .map(|target| self.describe(target))
                    .collect()
            }
            _ => {
                return Ok(text_response(
                    StatusCode::NOT_FOUND,
                    "only /json/version and /json/list are served".into(),
                ));
            }
        };
        Ok(Response::builder()
            .header("Content-Type", "application/json")
            .body(listing.to_string().into())?)
    }

    /// Returns a target's entry in `/json/list`.
    fn describe(&self, target: &TargetInfo) -> Value {
        let id = &target.target_id;
        let socket = format!("ws://{}/devtools/page/{id}", self.address);
        json!({ "id": id, "type": target.r#type, "title": target.title, "url": target.url, "webSocketDebuggerUrl": socket })
    }

    /// Accepts a WebSocket, and connects it to `target`, or to the whole browser if that is `None`.
    async fn upgrade(&self, request: Request<Incoming>, target: Option<&str>) -> Result<Response<Full<Bytes>>> {
        let response = create_response_with_body(&request, Full::default).context("this is a WebSocket address")?;
        // A test runner's worker names its process id in the URL, as in `?worker=1234`.
        let worker = request
            .uri()
            .query()
            .and_then(|query| query.strip_prefix("worker=")?.parse().ok());
        let (client, messages) = (self.source)().await?.connect(target, worker).await?;
        tokio::spawn(async move {
            if let Ok(upgraded) = hyper::upgrade::on(request).await {
                let limit = Some(MAX_MESSAGE_BYTES);
                let config = WebSocketConfig::default().max_message_size(limit).max_frame_size(limit);
                let socket = WebSocketStream::from_raw_socket(TokioIo::new(upgraded), Role::Server, Some(config)).await;
                client
                    .overflowed
                    .run_until_cancelled(carry_messages(socket, &client, messages))
                    .await;
            }
            client.disconnect().await;
        });
        Ok(response)
    }
}

/// Passes messages both ways until the client leaves or is cut off.
async fn carry_messages(
    mut socket: WebSocketStream<TokioIo<hyper::upgrade::Upgraded>>,
    client: &Arc<Client>,
    mut messages: Inbox,
) {
    loop {
        tokio::select! {
            biased;
            Some(message) = messages.next() => if socket.send(Message::text(message)).await.is_err() { return },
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

fn text_response(status: StatusCode, text: String) -> Response<Full<Bytes>> {
    let mut response = Response::new(format!("webwitness: {text}\n").into());
    *response.status_mut() = status;
    response
}

/// Whether the request comes from a local program and not from a web page, which could find this port too. A page's
/// request has an `Origin` header or, after DNS rebinding, a `Host` that is not this machine.
fn is_from_local_program(request: &Request<Incoming>) -> bool {
    let headers = request.headers();
    let host = headers
        .get(HOST)
        .and_then(|host| host.to_str().ok())
        .unwrap_or_default();
    let name = host.split(':').next().unwrap_or_default();
    matches!(name, "127.0.0.1" | "localhost") && !headers.contains_key(ORIGIN)
}
