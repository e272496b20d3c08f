//! One request from arrival to answer: the gate first, then the origin or the replayed run.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::{Body, Incoming};
use hyper::header::{CONTENT_LENGTH, CONTENT_TYPE, EXPECT, TRANSFER_ENCODING};
use hyper::http::request::Parts;
use hyper::upgrade::OnUpgrade;
use hyper::{Method, Request, StatusCode, Version};
use hyper_util::rt::TokioIo;
use tokio::sync::mpsc;

use super::answers::{self, Answer, Requester};
use super::failure::Failure;
use super::headers;
use super::http::{BoxError, Response};
use super::replay::{Replay, ReplayRequest, Reply};
use super::socket::Socket;
use super::state::{Client, Proxy};
use super::tap::Tap;
use super::target::Target;
use super::upstream::{Leased, Outgoing};
use crate::gate::{Blocked, Gate, Permit};
use crate::policy::{self, BodyFacts, MAX_CLASSED_BODY};
use crate::record::Peer;
use crate::record::network::{LogEntry, Side};
use crate::run::Source;

const MAX_WAITING_INTERIMS: usize = 16;

struct OpenExchange<'a> {
    client: &'a Client,
    proxy: &'a Proxy,
    /// With its headers as they are judged and sent on.
    head: Parts,
    target: Target,
    entry: LogEntry,
    upgrade: Option<OnUpgrade>,
}

/// Gives a request's line a decision even if its client leaves before the gate has made one.
struct Undecided<'a> {
    gate: &'a Gate,
    entry: &'a LogEntry,
    request: Option<policy::Request<'a>>,
}

pub(super) async fn handle(client: &Client, request: Request<Incoming>) -> Response {
    let proxy = &*client.port.proxy;
    proxy.network.room().await;
    let (mut head, body) = request.into_parts();
    let target = match Target::of(&head, client.tunnel.as_ref(), headers::opens_socket(&head)) {
        Ok(target) => target,
        Err(why) => return malformed(client, &head, &why),
    };
    head.headers = headers::of_request(&head, &target, client.port.recorder().is_some());
    let entry =
        proxy.network.begin(head.method.as_str(), &target.address, target.host(), headers::listed(&head.headers));
    let body = (!body.is_end_stream()).then(|| Tap::new(body, entry.clone(), Side::Request));
    let upgrade = head.extensions.remove::<OnUpgrade>().filter(|_| target.is_socket());
    OpenExchange { client, proxy, head, target, entry, upgrade }.run(body).await
}

impl OpenExchange<'_> {
    async fn run(mut self, mut body: Option<Tap<Incoming>>) -> Response {
        if let Some(decision) = self.admit_untouched().await {
            self.entry.edit(|draft| draft.is_unrecorded = decision.is_ok());
            return match decision {
                Ok(permit) => self.forward(&permit, body).await,
                Err(blocked) => self.refuse(&blocked, body),
            };
        }
        let start;
        let gate = &self.proxy.gate;
        let mut request = self.facts(if body.is_some() { BodyFacts::Unread } else { BodyFacts::Empty });
        let replay = self.proxy.replay.as_ref().filter(|_| !gate.goes_live(&request));
        request.dial = replay.is_none() && !self.proxy.upstream.is_chained(&self.target);
        let mut undecided = Undecided { gate, entry: &self.entry, request: Some(request) };
        request.step = self.client.port.step_of(&self.target.address).await;
        self.entry.edit(|draft| draft.line.step = request.step);
        if let Some(body) = body.as_mut().filter(|_| gate.needs_body(&request)) {
            let Ok((read, is_whole)) = body.read_ahead(MAX_CLASSED_BODY).await else {
                return answers::malformed("its body broke off");
            };
            start = read;
            request.body = if is_whole { BodyFacts::Whole(&start) } else { BodyFacts::Partial(&start) };
        }
        let decision = gate.admit(request).await;
        undecided.request = None;
        drop(undecided);
        match (decision, replay) {
            (Err(blocked), _) => self.refuse(&blocked, body),
            (Ok(permit), None) => self.forward(&permit, body).await,
            (Ok(permit), Some(replay)) => Box::pin(self.replay(replay, &permit, body)).await,
        }
    }

    fn facts<'a>(&'a self, body: BodyFacts<'a>) -> policy::Request<'a> {
        self.target.facts(self.head.method.as_str(), &self.head.headers, body)
    }

    /// A `passthrough` host may be spoken to in plain HTTP, as a local model server is.
    async fn admit_untouched(&self) -> Option<Result<Permit, Blocked>> {
        let target = &self.target;
        if self.client.port.recorder().is_some() || target.url.scheme() != "http" || !target.other_hosts.is_empty() {
            return None;
        }
        self.proxy.gate.admit_tunnel(&format!("{}:{}", target.host(), target.port())).await
    }

    fn refuse(&self, blocked: &Blocked, body: Option<Tap<Incoming>>) -> Response {
        self.entry.decided(&blocked.entry);
        // Reading it would tell a client that waits for `100 Continue` to go ahead.
        self.discard(body.filter(|_| !self.head.headers.contains_key(EXPECT)));
        self.own(self.requester().refused(blocked), Source::Guard)
    }

    async fn forward(&mut self, permit: &Permit, body: Option<Tap<Incoming>>) -> Response {
        self.entry.decided(permit.entry());
        let mut response = match self.ask_origin(permit, body).await {
            Ok(response) => response,
            Err(failure) => return self.fail(&failure, Source::Network).await,
        };
        self.entry.edit(|draft| draft.line.protocol = Some(protocol_name(response.version()).to_owned()));
        let recorder = self.client.port.recorder();
        if let Some((recorder, peer)) = recorder.zip(response.extensions_mut().remove::<Arc<Peer>>()) {
            recorder.origins.reached(&self.target.url, peer);
        }
        if response.status() != StatusCode::SWITCHING_PROTOCOLS {
            let keeping_alive = headers::keeping_alive(response.headers());
            *response.headers_mut() = headers::of_response(response.status(), response.headers());
            self.turn().await;
            let mut response = self.deliver(response, Source::Network);
            response.headers_mut().extend(keeping_alive.into_iter().filter(|_| self.is_browsers_http1()));
            return response;
        }
        let agreed = headers::lists(response.headers(), hyper::header::UPGRADE, "websocket");
        let origin = hyper::upgrade::on(&mut response).await.ok().filter(|_| agreed);
        let Some((origin, client)) = origin.zip(self.upgrade.take()) else {
            let cause = "the origin switched to a protocol other than WebSocket".into();
            return self.fail(&Failure::new("ERR_INVALID_HTTP_RESPONSE", cause), Source::Network).await;
        };
        *response.headers_mut() = headers::of_response(response.status(), response.headers());
        self.proxy.tasks.spawn(self.socket().carry(client, TokioIo::new(origin)));
        self.deliver(response, Source::Network)
    }

    /// Sends the request, passing on interim responses such as `103 Early Hints`.
    async fn ask_origin(
        &self,
        permit: &Permit,
        body: Option<Tap<Incoming>>,
    ) -> Result<hyper::Response<Leased>, Failure> {
        let (sender, mut interims) = mpsc::channel(MAX_WAITING_INTERIMS);
        let interims_to = (self.head.version == Version::HTTP_11).then_some(sender);
        let Self { head, target, entry, client, .. } = self;
        let ignores_certificate = client.port.ignores_certificates.load(Ordering::Relaxed);
        let is_cleartext_http2 = head.version == Version::HTTP_2 && client.tunnel.is_some() && !target.is_tls();
        let outgoing =
            Outgoing { head, target, permit, entry, body, ignores_certificate, is_cleartext_http2, interims_to };
        let mut answer = std::pin::pin!(self.proxy.upstream.send(outgoing));
        let answer = loop {
            tokio::select! {
                biased;
                answer = &mut answer => break answer,
                Some((status, headers)) = interims.recv() => drop(self.client.side_channel.interim(status, &headers).await),
            }
        };
        while let Ok((status, headers)) = interims.try_recv() {
            let _ = self.client.side_channel.interim(status, &headers).await;
        }
        answer
    }

    async fn replay(&mut self, replay: &Replay, permit: &Permit, mut body: Option<Tap<Incoming>>) -> Response {
        self.entry.decided(permit.entry());
        self.entry.edit(|draft| draft.line.source = Source::Replay);
        let content = match &mut body {
            Some(body) => body.read_ahead(MAX_CLASSED_BODY).await.ok().filter(|(_, is_whole)| *is_whole),
            None => Some((Bytes::new(), true)),
        };
        self.discard(body);
        let asked = ReplayRequest {
            method: self.head.method.to_string(),
            url: self.target.url.clone(),
            operation: permit.entry().operation.clone(),
            headers: headers::listed(&self.head.headers),
            body: content.map(|(content, _)| content),
        };
        let reply = replay.answer(asked, &self.proxy.writer.redactor).await;
        self.turn().await;
        match reply {
            Ok(Reply::Response(response)) => self.deliver(response, Source::Replay),
            Ok(Reply::Failure(failure)) => self.fail(&failure, Source::Replay).await,
            Ok(Reply::Silence) => std::future::pending().await,
            Ok(Reply::Socket(response, script)) => {
                if let Some(client) = self.upgrade.take() {
                    self.proxy.tasks.spawn(self.socket().replay(client, script));
                }
                self.deliver(response, Source::Replay)
            }
            Err(why) => {
                let requester = self.requester();
                let request = format!("{} {}", self.head.method, self.target.address);
                // The browser caches preflights, so it does not always send the same ones.
                let source = if requester.is_preflight() { Source::Replay } else { Source::ReplayMiss };
                self.own(requester.missed(&request, &why), source)
            }
        }
    }

    async fn fail(&self, failure: &Failure, source: Source) -> Response {
        self.entry.edit(|draft| draft.line.error = Some(failure.cause.clone()));
        self.turn().await;
        let Some(recorder) = self.client.port.recorder() else {
            return self.own(self.requester().failed(failure), source);
        };
        self.entry.edit(|draft| (draft.line.net_error, draft.is_finished) = (Some(failure.net_error.clone()), true));
        recorder.origins.failed(&self.target.url, &failure.net_error, &failure.cause);
        answers::network_error()
    }

    fn own(&self, answer: Answer, source: Source) -> Response {
        let is_head = self.head.method == Method::HEAD;
        self.deliver(answer.map(|body| Full::new(if is_head { Bytes::new() } else { body })), source)
    }

    fn deliver<B>(&self, mut response: hyper::Response<B>, source: Source) -> Response
    where
        B: Body<Data = Bytes, Error: Into<BoxError>> + Send + Unpin + 'static,
    {
        self.entry.answered(response.status().as_u16(), headers::listed(response.headers()), source);
        if let Some(content_type) = response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok())
            && let Some(recorder) = self.client.port.recorder()
        {
            recorder.note_response(&self.target.address, content_type);
        }
        *response.version_mut() = self.head.version;
        if self.head.version != Version::HTTP_11 && response.headers().contains_key(TRANSFER_ENCODING) {
            *response.headers_mut() = headers::without(response.headers(), &[TRANSFER_ENCODING]);
        }
        let is_chunked = self.head.version == Version::HTTP_11
            && !response.headers().contains_key(CONTENT_LENGTH)
            && response.body().size_hint().exact().is_none();
        let side_channel = is_chunked.then(|| self.client.side_channel.clone());
        response.map(|body| {
            Tap::new(body, self.entry.clone(), Side::Response).with_trailers_to(side_channel).boxed_unsync()
        })
    }

    fn socket(&self) -> Socket {
        let (port, headers) = (self.client.port.clone(), self.head.headers.clone());
        Socket { port, target: self.target.clone(), headers, entry: self.entry.clone() }
    }

    fn discard(&self, body: Option<Tap<Incoming>>) {
        body.into_iter().for_each(|body| body.discard(&self.proxy.tasks));
    }

    async fn turn(&self) {
        if let Some(recorder) = self.client.port.recorder() {
            recorder.await_turn(&self.target.address).await;
        }
    }

    fn is_browsers_http1(&self) -> bool {
        self.client.port.recorder().is_some() && self.head.version == Version::HTTP_11
    }

    fn requester(&self) -> Requester {
        Requester::of(&self.head.method, &self.head.headers)
    }
}

impl Drop for Undecided<'_> {
    fn drop(&mut self) {
        if let Some(request) = &self.request {
            self.entry.decided(&self.gate.abandoned(request));
        }
    }
}

/// Refuses a request that cannot be judged, because where it goes is not clear.
fn malformed(client: &Client, head: &Parts, why: &str) -> Response {
    let proxy = &client.port.proxy;
    let named = client.tunnel.as_ref().map(|tunnel| &tunnel.authority).or(head.uri.authority());
    let url = match &client.tunnel {
        Some(tunnel) if head.uri.authority().is_none() => format!("{}{}", tunnel.origin(), head.uri),
        _ => head.uri.to_string(),
    };
    let blocked = proxy.gate.refuse(head.method.as_str(), &url, why, None);
    let host = named.map(|named| named.host()).unwrap_or_default();
    proxy.network.unsent(&blocked.entry, host, Source::Guard, Some(StatusCode::FORBIDDEN.as_u16()));
    answers::whole(Requester::of(&head.method, &head.headers).refused(&blocked))
}

fn protocol_name(version: Version) -> &'static str {
    match version {
        Version::HTTP_2 => "HTTP/2",
        Version::HTTP_11 => "HTTP/1.1",
        _ => "HTTP/1.0",
    }
}
