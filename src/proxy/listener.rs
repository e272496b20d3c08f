//! Accepts clients and speaks HTTP with them, on the listening port and inside their tunnels.

use std::convert::Infallible;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::TryFutureExt;
use futures_util::future::BoxFuture;
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper::{Method, Request, StatusCode};
use hyper_util::rt::TokioIo;
use hyper_util::server::conn::auto;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};
use tokio_util::sync::{CancellationToken, DropGuard};
use url::Url;

use super::http::{BoxError, CONNECTION_WINDOW, MAX_HEAD_BYTES, MAX_HEADERS, Response, STREAM_WINDOW};
use super::state::{Client, Port, Proxy, Role};
use super::target::Tunnel;
use super::wire::{SideChannel, Stream, UNREADABLE, Wire};
use super::{answers, exchange, tunnel};
use crate::accept::next_client;
use crate::run::Source;
use crate::token;

const MAX_CONNECTIONS: usize = 2048;
const MAX_STREAMS: u32 = 256;
/// Room for every client and its origin. macOS allows no more, and starts a process with 256.
const WANTED_FILES: u64 = 10_240;

/// Stops accepting when dropped.
pub(crate) struct Listener {
    port: Arc<Port>,
    _accepting: DropGuard,
}

impl Proxy {
    /// On any free port of loopback.
    pub(crate) async fn listen(self: &Arc<Self>, role: Role) -> Result<Listener> {
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.context("cannot listen on loopback")?;
        self.serve(socket, role)
    }

    pub(crate) fn serve(self: &Arc<Self>, socket: TcpListener, role: Role) -> Result<Listener> {
        allow_more_files();
        let socket = self.tasks.adopt(socket)?;
        let address = socket.local_addr()?;
        self.gate.reserve_port(address.port());
        let probe_path = format!("/{}", token::random()?);
        let probed = watch::Sender::new(None);
        let port = Arc::new(Port {
            proxy: self.clone(),
            role,
            address,
            ignores_certificates: false.into(),
            probe_path,
            probed,
        });
        let dropped = CancellationToken::new();
        self.tasks.spawn(dropped.clone().run_until_cancelled_owned(accept(socket, port.clone())));
        Ok(Listener { port, _accepting: dropped.drop_guard() })
    }
}

impl Listener {
    pub(crate) fn address(&self) -> SocketAddr {
        self.port.address
    }

    pub(crate) fn ignore_certificate_errors(&self, are_ignored: bool) {
        self.port.ignores_certificates.store(are_ignored, Ordering::Relaxed);
    }

    /// An address on this port that is never logged or counted.
    pub(crate) fn probe_url(&self) -> String {
        format!("http://{}{}", self.port.address, self.port.probe_path)
    }

    /// Waits for the probe, and says whether it came as a proxy request rather than directly.
    pub(crate) async fn probed(&self) -> bool {
        self.port.probed.subscribe().wait_for(Option::is_some).await.is_ok_and(|proxied| *proxied == Some(true))
    }
}

/// The system may give the port to an app next.
impl Drop for Listener {
    fn drop(&mut self) {
        self.port.proxy.gate.release_port(self.port.address.port());
    }
}

impl Client {
    pub(super) fn new(port: Arc<Port>, tunnel: Option<Tunnel>) -> Arc<Self> {
        Arc::new(Self { port, tunnel, side_channel: SideChannel::default(), spoke_http: AtomicBool::new(false) })
    }

    /// Boxed because a tunnel, opened by a request, serves requests in its turn.
    pub(super) fn serve(
        self: Arc<Self>,
        stream: impl Stream,
        slot: Option<OwnedSemaphorePermit>,
    ) -> BoxFuture<'static, Result<(), BoxError>> {
        let mut server = auto::Builder::new(self.port.proxy.tasks.clone());
        server.http1().preserve_header_case(true).auto_date_header(false);
        server.http1().max_headers(MAX_HEADERS).max_buf_size(MAX_HEAD_BYTES);
        server.http2().auto_date_header(false).max_header_list_size(MAX_HEAD_BYTES as u32);
        server.http2().max_concurrent_streams(MAX_STREAMS);
        server.http2().initial_stream_window_size(STREAM_WINDOW).initial_connection_window_size(CONNECTION_WINDOW);
        // A page that is left cancels all its requests at once.
        server.http2().max_pending_accept_reset_streams(4 * MAX_STREAMS as usize);
        let wire = TokioIo::new(Wire::new(stream, self.side_channel.clone(), slot));
        let client = self.clone();
        let service = service_fn(move |request| self.clone().route(request));
        let serving = server.serve_connection_with_upgrades(wire, service).into_owned();
        Box::pin(
            serving.inspect_err(move |error| error.downcast_ref().into_iter().for_each(|it| client.note_unread(it))),
        )
    }

    /// hyper answers a request that it cannot read, so this is its only trace.
    fn note_unread(&self, error: &hyper::Error) {
        let proxy = &self.port.proxy;
        if error.is_parse_too_large() {
            proxy.writer.warn(format!(
                "a request was refused unread: its head is over {} KiB or {MAX_HEADERS} headers, or its URL over 64 KiB",
                MAX_HEAD_BYTES >> 10
            ));
        } else if let Some((method, target)) = self.side_channel.unread_request().filter(|_| error.is_parse()) {
            self.spoke_http.store(true, Ordering::Relaxed);
            let url = self.tunnel.as_ref().filter(|_| target.starts_with('/')).map(Tunnel::origin).unwrap_or_default()
                + &target;
            let host = Url::parse(&url).ok().and_then(|url| url.host_str().map(str::to_owned)).unwrap_or_default();
            proxy.network.unsent(
                &proxy.gate.refuse(&method, &url, UNREADABLE, None).entry,
                &host,
                Source::Guard,
                Some(400),
            );
        }
    }

    fn route(self: Arc<Self>, request: Request<Incoming>) -> BoxFuture<'static, Result<Response, Infallible>> {
        self.spoke_http.store(true, Ordering::Relaxed);
        self.side_channel.note_read();
        if let Some(response) = self.answer_as_server(&request) {
            return Box::pin(async { Ok(response) });
        }
        self.port.proxy.requests_seen.fetch_add(1, Ordering::Relaxed);
        match *request.method() {
            Method::CONNECT => Box::pin(async move { Ok(tunnel::open(&self, request).await) }),
            _ => Box::pin(async move { Ok(exchange::handle(&self, request).await) }),
        }
    }

    /// Answers the probe, the favicon of its page, and whoever takes this port for a web server.
    fn answer_as_server(&self, request: &Request<Incoming>) -> Option<Response> {
        let (port, uri) = (&self.port, request.uri());
        let is_proxied = uri.authority().is_some();
        if self.tunnel.is_some() {
            None
        } else if uri.path() == port.probe_path {
            port.probed.send_modify(|so_far| *so_far = Some(is_proxied && so_far.unwrap_or(true)));
            Some(answers::text(StatusCode::OK, "webwitness is guarding this browser."))
        } else if !is_proxied {
            let advice = format!("This is webwitness's proxy, not a site. Set http://{} as the proxy.", port.address);
            Some(answers::text(StatusCode::BAD_REQUEST, &advice))
        } else if uri.path() == "/favicon.ico" && uri.authority().is_some_and(|to| *to == *port.address.to_string()) {
            Some(answers::text(StatusCode::NO_CONTENT, ""))
        } else {
            None
        }
    }
}

async fn accept(socket: TcpListener, port: Arc<Port>) {
    let slots = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    loop {
        let stream = next_client(|| socket.accept()).await;
        let _ = stream.set_nodelay(true);
        match slots.clone().try_acquire_owned() {
            Ok(slot) => port.proxy.tasks.spawn(Client::new(port.clone(), None).serve(stream, Some(slot))),
            Err(_) => {
                let complaint =
                    format!("a client was turned away: the proxy takes {MAX_CONNECTIONS} connections at once");
                port.proxy.writer.warn(complaint.clone());
                port.proxy.tasks.spawn(tokio::time::timeout(Duration::from_secs(1), turn_away(stream, complaint)));
            }
        }
    }
}

async fn turn_away(mut stream: TcpStream, complaint: String) -> std::io::Result<u64> {
    let answer = format!("HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\n\r\nwebwitness: {complaint}\n");
    stream.write_all(answer.as_bytes()).await?;
    stream.shutdown().await?;
    // Closing with the request unread would reset the connection and lose the answer.
    tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
}

fn allow_more_files() {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    if current.is_some_and(|current| current < WANTED_FILES) {
        let current = Some(maximum.map_or(WANTED_FILES, |maximum| maximum.min(WANTED_FILES)));
        let _ = setrlimit(Resource::Nofile, Rlimit { current, maximum });
    }
}
