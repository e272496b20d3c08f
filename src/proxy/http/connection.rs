//! Serves HTTP on one client connection, on a listening port or inside a tunnel, and routes each request to its
//! handler.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::TryFutureExt;
use futures_util::future::BoxFuture;
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper::{Method, Request, StatusCode};
use hyper_util::rt::TokioIo;
use hyper_util::server::conn::auto;
use tokio::sync::OwnedSemaphorePermit;
use url::Url;

use super::answers::HangUp;
use super::boxed::{BoxError, Response};
use super::limits::{CONNECTION_WINDOW, MAX_HEAD_BYTES, MAX_HEADERS, STREAM_WINDOW};
use super::state::{Client, Port};
use super::target::Tunnel;
use super::tasks::Tasks;
use super::upstream::Link;
use super::wire::{RequestLine, SideChannel, Stream, UNREADABLE, Wire};
use super::{answers, exchange, tunnel};
use crate::model::run::Source;

/// How many requests an HTTP/2 client may have open at a time.
const MAX_STREAMS: u32 = 256;

impl Client {
    pub(super) fn new(port: Arc<Port>, tunnel: Option<Tunnel>, link: Link) -> Arc<Self> {
        Arc::new(Self {
            port,
            tunnel,
            link,
            side_channel: SideChannel::default(),
            spoke_http: AtomicBool::new(false),
        })
    }

    /// Serves requests until the connection closes. `slot` counts the connection against its port's limit.
    ///
    /// The future is boxed because it is recursive: a request opens a tunnel, which serves requests in its turn.
    pub(super) fn serve(
        self: Arc<Self>,
        stream: impl Stream,
        slot: Option<OwnedSemaphorePermit>,
    ) -> BoxFuture<'static, Result<(), BoxError>> {
        let server = http_server(self.port.proxy.tasks.clone());
        let wire = TokioIo::new(Wire::new(stream, self.side_channel.clone(), slot));
        let client = self.clone();
        let service = service_fn(move |request| client.clone().route(request));
        let serving = server.serve_connection_with_upgrades(wire, service).into_owned();
        Box::pin(serving.inspect_err(move |error| {
            if let Some(error) = error.downcast_ref() {
                self.report_unreadable_request(error);
            }
        }))
    }

    fn route(self: Arc<Self>, request: Request<Incoming>) -> BoxFuture<'static, Result<Response, HangUp>> {
        self.spoke_http.store(true, Ordering::Relaxed);
        self.side_channel.note_request_parsed();
        if let Some(response) = self.answer_as_server(&request) {
            return Box::pin(async { Ok(response) });
        }
        self.port.proxy.requests_seen.fetch_add(1, Ordering::Relaxed);
        if request.method() == Method::CONNECT {
            return Box::pin(async move { Ok(tunnel::open(&self, request).await) });
        }
        Box::pin(async move {
            let mut response = exchange::handle(&self, request).await;
            // hyper closes the connection when a service returns an error.
            match response.extensions_mut().remove::<HangUp>() {
                Some(hang_up) => Err(hang_up),
                None => Ok(response),
            }
        })
    }

    /// Handles the requests that are addressed to the proxy itself: the probe that tests whether a browser uses the
    /// proxy, the probe page's favicon, and requests that mistake this port for a web server. Returns `None` for a
    /// request that should be proxied.
    fn answer_as_server(&self, request: &Request<Incoming>) -> Option<Response> {
        if self.tunnel.is_some() {
            return None;
        }
        let port = &self.port;
        let uri = request.uri();
        if uri.path() == port.probe_path {
            // A request to a proxy has an absolute URL, and a request to a server has only a path.
            let is_proxied = uri.authority().is_some();
            port.probed
                .send_modify(|all_proxied| *all_proxied = Some(is_proxied && all_proxied.unwrap_or(true)));
            return Some(answers::text(StatusCode::OK, "webwitness is guarding this browser."));
        }
        let Some(authority) = uri.authority() else {
            let advice = format!(
                "This is webwitness's proxy, not a site. Set http://{} as the proxy.",
                port.address
            );
            return Some(answers::text(StatusCode::BAD_REQUEST, &advice));
        };
        if uri.path() == "/favicon.ico" && *authority == *port.address.to_string() {
            return Some(answers::text(StatusCode::NO_CONTENT, ""));
        }
        None
    }

    /// Logs a request that hyper could not parse. hyper responds to it without calling our service, so the connection's
    /// error is the only trace of it.
    fn report_unreadable_request(&self, error: &hyper::Error) {
        if error.is_parse_too_large() {
            self.port.proxy.writer.warn(format!(
                "a request was refused unread: its head is over {} KiB or {MAX_HEADERS} headers, or its URL over 64 KiB",
                MAX_HEAD_BYTES >> 10
            ));
        } else if error.is_parse()
            && let Some(line) = self.side_channel.unparsed_request()
        {
            self.spoke_http.store(true, Ordering::Relaxed);
            self.log_as_blocked(line);
        }
    }

    fn log_as_blocked(&self, line: RequestLine) {
        let url = match &self.tunnel {
            Some(tunnel) if line.target.starts_with('/') => tunnel.origin() + &line.target,
            _ => line.target,
        };
        let parsed = Url::parse(&url).ok();
        let host = parsed.as_ref().and_then(Url::host_str).unwrap_or_default();
        let proxy = &self.port.proxy;
        let blocked = proxy
            .guard
            .refuse_to(self.port.party(), &line.method, &url, UNREADABLE, None);
        let status = StatusCode::BAD_REQUEST.as_u16();
        proxy.network.unsent(&blocked.entry, host, Source::Guard, Some(status));
    }
}

/// Configures a server for both HTTP/1.1 and HTTP/2, which adds no `Date` header of its own.
fn http_server(tasks: Tasks) -> auto::Builder<Tasks> {
    let mut server = auto::Builder::new(tasks);
    server
        .http1()
        .preserve_header_case(true)
        .auto_date_header(false)
        .max_headers(MAX_HEADERS)
        .max_buf_size(MAX_HEAD_BYTES);
    server
        .http2()
        .auto_date_header(false)
        .max_header_list_size(MAX_HEAD_BYTES as u32)
        .max_concurrent_streams(MAX_STREAMS)
        .initial_stream_window_size(STREAM_WINDOW)
        .initial_connection_window_size(CONNECTION_WINDOW)
        // Leaving a page cancels all its requests at once.
        .max_pending_accept_reset_streams(4 * MAX_STREAMS as usize);
    server
}
