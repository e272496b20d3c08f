//! Handles one request: asks the guard whether it is allowed, gets a response from the origin or from a recorded run,
//! and logs both.
//!
//! "Only prohibitions apply" means that only production hosts and `deny` rules can block the sender, which is the
//! default for the wrapped command's own requests. A rerun repeats the actions of an earlier run, the "first run".

use std::sync::Arc;
use std::sync::atomic::Ordering;

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::{Body, Incoming};
use hyper::header::{CONTENT_LENGTH, CONTENT_TYPE, EXPECT, PROXY_AUTHORIZATION, TRANSFER_ENCODING, UPGRADE};
use hyper::http::request::Parts;
use hyper::upgrade::OnUpgrade;
use hyper::{Method, Request, StatusCode, Version};
use hyper_util::rt::TokioIo;
use tokio::sync::mpsc;

use super::answers::{self, Answer, Requester};
use super::boxed::{BoxError, Response};
use super::failure::Failure;
use super::headers;
use super::remote_control::{self, RemoteBrowser};
use super::replay::{Replay, ReplayRequest, Reply, Simulation, Treatment};
use super::socket::Socket;
use super::state::{Client, Proxy};
use super::tap::{BodyStart, Tap};
use super::target::Target;
use super::upstream::{Interim, LeasedBody, Outgoing};
use crate::guard::{Access, Blocked, Guard, Permit};
use crate::model::policy::{self, BodyFacts, MAX_CLASSED_BODY, Party};
use crate::model::run::{ExchangeError, JournalEntry, Kind, Source};
use crate::record::Peer;
use crate::record::network::{LogEntry, Side};

/// The most 1xx responses that can wait to be written to the client. Any more are dropped.
const MAX_WAITING_INTERIMS: usize = 16;
/// Why a rerun blocks a write that the first run did not record.
const UNKNOWN_TO_FIRST_RUN: &str =
    "the first run does not have it, and its client might have mocked it; record the flow again to send it";

/// A request that has a log entry, and has yet to be answered.
struct OpenExchange<'a> {
    client: &'a Client,
    proxy: &'a Proxy,
    /// The request's head, with the headers as they are judged and sent on.
    head: Parts,
    target: Target,
    entry: LogEntry,
    /// Yields the client's connection after a WebSocket handshake. It is `None` for any other request.
    upgrade: Option<OnUpgrade>,
}

/// Logs the request as abandoned if it is dropped before the guard has decided, which happens when the client
/// disconnects.
struct AbandonOnDrop<'a> {
    guard: &'a Guard,
    entry: &'a LogEntry,
    /// This is set to `None` once the request has a decision.
    request: Option<policy::Request<'a>>,
}

/// Answers any request but a CONNECT.
pub(super) async fn handle(client: &Client, request: Request<Incoming>) -> Response {
    let proxy = &*client.port.proxy;
    proxy.network.wait_for_room().await;
    let (mut head, body) = request.into_parts();
    let target = match Target::of(&head, client.tunnel.as_ref(), headers::opens_socket(&head)) {
        Ok(target) => target,
        Err(why) => return malformed(client, &head, &why),
    };
    let mut passed_on = headers::of_request(&head, &target, client.port.recorder().is_some());
    // On a fixed link, these credentials are for a proxy of the client's own choice, and not for us.
    if client.link.is_fixed()
        && let Some(credentials) = head.headers.get(PROXY_AUTHORIZATION)
    {
        passed_on.append(PROXY_AUTHORIZATION, credentials.clone());
    }
    head.headers = passed_on;
    let entry = proxy.network.begin(
        head.method.as_str(),
        &target.address,
        target.host(),
        headers::for_log(&head.headers),
    );
    let body = if body.is_end_stream() {
        None
    } else {
        Some(Tap::new(body, entry.clone(), Side::Request))
    };
    let mut upgrade = head.extensions.remove::<OnUpgrade>();
    if !target.is_socket() {
        upgrade = None;
    }
    let exchange = OpenExchange {
        client,
        proxy,
        head,
        target,
        entry,
        upgrade,
    };
    exchange.run(body).await
}

impl<'a> OpenExchange<'a> {
    /// Asks the guard to decide on the request, after reading as much of the body as it needs, and then responds.
    async fn run(mut self, mut body: Option<Tap<Incoming>>) -> Response {
        let party = self.client.port.party();
        // Where only prohibitions apply, a request is left out of the log unless it is a write, is refused, or matches
        // a rule. That is known only after the guard has decided, below.
        self.entry
            .edit(|draft| draft.is_unrecorded = party.meets_only_prohibitions());
        if let Err(why) = self.admit_remote_control(body.as_mut()).await {
            self.entry.edit(|draft| draft.is_unrecorded = true);
            self.discard(body);
            return answers::text(StatusCode::FORBIDDEN, &format!("webwitness: {why}"));
        }
        if let Some(decision) = self.admit_uninspected().await {
            self.entry.edit(|draft| draft.is_unrecorded = decision.is_ok());
            return match decision {
                Ok(permit) => self.forward(&permit, body).await,
                Err(blocked) => self.refuse(&blocked, body),
            };
        }
        let body_start;
        let guard = &self.proxy.guard;
        let body_facts = if body.is_some() {
            BodyFacts::Unread
        } else {
            BodyFacts::Empty
        };
        let mut request = self.facts(body_facts);
        let replay = self.replay_for(&request);
        let connector = &self.proxy.upstream.connector;
        request.dial = replay.is_none() && !connector.is_chained(&self.target, &self.client.link);
        let mut undecided = AbandonOnDrop {
            guard,
            entry: &self.entry,
            request: Some(request),
        };
        let cause = self.client.port.cause_of(request.method, &self.target.address).await;
        request.step = cause.step;
        request.test = cause.test;
        if cause.is_for_a_page {
            request.party = Party::Browser;
        }
        self.entry.edit(|draft| {
            draft.line.step = cause.step;
            draft.line.hook = cause.hook;
        });
        let simulation = self
            .proxy
            .simulation
            .get()
            .filter(|simulation| simulation.may_have_withheld() && !party.meets_only_prohibitions());
        if let Some(body) = &mut body
            && (simulation.is_some() || guard.needs_body(&request))
        {
            let Ok(BodyStart { bytes, is_whole }) = body.read_ahead(MAX_CLASSED_BODY).await else {
                return answers::malformed("its body broke off");
            };
            body_start = bytes;
            request.body = if is_whole {
                BodyFacts::Whole(&body_start)
            } else {
                BodyFacts::Partial(&body_start)
            };
        }
        if let Some(simulation) = simulation
            && let Some(response) = Box::pin(self.simulate(simulation, &request)).await
        {
            undecided.request = None;
            self.discard(body);
            return response;
        }
        let decision = guard.admit(request).await;
        undecided.request = None;
        drop(undecided);
        let is_ordinary_read = decision
            .as_ref()
            .is_ok_and(|permit| permit.entry().kind == Kind::Read && permit.entry().rule.is_none());
        if !is_ordinary_read {
            self.entry.edit(|draft| draft.is_unrecorded = false);
        }
        match (decision, replay) {
            (Err(blocked), _) => self.refuse(&blocked, body),
            (Ok(permit), None) => self.forward(&permit, body).await,
            (Ok(permit), Some(replay)) => Box::pin(self.replay(replay, &permit, body)).await,
        }
    }

    /// Returns the replayed run, unless there is none or `request` should go to the network.
    fn replay_for(&self, request: &policy::Request<'_>) -> Option<&'a Replay> {
        let replay = self.proxy.replay.as_ref()?;
        if self.client.port.party().meets_only_prohibitions() || self.proxy.guard.goes_live(request) {
            return None;
        }
        Some(replay)
    }

    /// Describes the request to the guard.
    fn facts<'r>(&'r self, body: BodyFacts<'r>) -> policy::Request<'r> {
        let request = self.target.facts(self.head.method.as_str(), &self.head.headers, body);
        policy::Request {
            party: self.client.port.party(),
            ..request
        }
    }

    /// If the wrapped command is trying to take control of a running browser, checks that it may. The error says why
    /// not.
    async fn admit_remote_control(&self, body: Option<&mut Tap<Incoming>>) -> Result<(), String> {
        let Self {
            head, target, proxy, ..
        } = self;
        if !matches!(self.client.port.party(), Party::Command(_)) {
            return Ok(());
        }
        let wanted = RemoteBrowser::wanted_by(head.method.as_str(), target, target.path.as_str(), &head.headers);
        let Some(browser) = wanted else { return Ok(()) };
        proxy.admit_browser(&browser)?;
        if let Some(body) = body
            && let Ok(new_session) = body.read_ahead(MAX_CLASSED_BODY).await
            && let Some(attached) = RemoteBrowser::attached_by(&new_session.bytes)
        {
            proxy.admit_browser(&RemoteBrowser {
                client: browser.client,
                ..attached
            })?;
        }
        Ok(())
    }

    /// Decides by host alone on a request that is exempt from inspection. Returns `None` for any other request.
    ///
    /// Requests to a `passthrough` host are exempt even in plain HTTP, for example to a local model server. So are a
    /// WebDriver client's commands to its driver, where only prohibitions apply.
    async fn admit_uninspected(&self) -> Option<Result<Permit, Blocked>> {
        let target = &self.target;
        let party = self.client.port.party();
        if party == Party::Browser || !target.other_hosts.is_empty() {
            return None;
        }
        if party.meets_only_prohibitions()
            && remote_control::is_webdriver_command(target.path.as_str(), &self.head.headers)
        {
            return match self.proxy.screen(target, &self.client.link).await {
                Access::Free(permit) | Access::Watched(permit) => Some(Ok(permit)),
                Access::Closed(_) => None,
            };
        }
        if target.url.scheme() != "http" && !party.meets_only_prohibitions() {
            return None;
        }
        self.proxy
            .guard
            .admit_tunnel(&format!("{}:{}", target.host(), target.port()), party)
            .await
    }

    fn refuse(&self, blocked: &Blocked, body: Option<Tap<Incoming>>) -> Response {
        self.entry.decided(&blocked.entry);
        // Reading the body would tell a client that waits for `100 Continue` to go ahead.
        if self.head.headers.contains_key(EXPECT) {
            drop(body);
        } else {
            self.discard(body);
        }
        self.deliver_own(self.requester().refused(blocked), Source::Guard)
    }

    /// Sends a permitted request to its origin, and passes the response on.
    async fn forward(&mut self, permit: &Permit, body: Option<Tap<Incoming>>) -> Response {
        self.entry.decided(permit.entry());
        let mut response = match self.ask_origin(permit, body).await {
            Ok(response) => response,
            Err(failure) => return self.fail(&failure, Source::Network).await,
        };
        self.entry
            .edit(|draft| draft.line.protocol = Some(protocol_name(response.version()).to_owned()));
        let peer = response.extensions_mut().remove::<Arc<Peer>>();
        if let Some(peer) = peer
            && let Some(recorder) = self.client.port.recorder()
        {
            recorder.origins.reached(&self.target.url, peer);
        }
        if response.status() == StatusCode::SWITCHING_PROTOCOLS {
            return self.switch_to_socket(response).await;
        }
        let keep_alive = headers::about_keep_alive(response.headers());
        *response.headers_mut() = headers::of_response(response.status(), response.headers());
        self.await_turn().await;
        let mut response = self.deliver(response, Source::Network);
        if self.is_http1_from_browser() {
            response.headers_mut().extend(keep_alive);
        }
        response
    }

    /// Passes on an origin's `101 Switching Protocols`, provided that both ends mean to speak WebSocket.
    async fn switch_to_socket(&mut self, mut response: hyper::Response<LeasedBody>) -> Response {
        let is_websocket = headers::has_token(response.headers(), UPGRADE, "websocket");
        let origin = hyper::upgrade::on(&mut response).await;
        let (client, origin) = match (self.upgrade.take(), origin) {
            (Some(client), Ok(origin)) if is_websocket => (client, origin),
            unusable => {
                // Close the origin's connection first, because `fail` may wait for earlier responses.
                drop(unusable);
                let cause = "the origin switched to a protocol other than WebSocket".into();
                let failure = Failure::new("ERR_INVALID_HTTP_RESPONSE", cause);
                return self.fail(&failure, Source::Network).await;
            }
        };
        *response.headers_mut() = headers::of_response(response.status(), response.headers());
        self.proxy
            .tasks
            .spawn(self.socket().carry(client, TokioIo::new(origin)));
        self.deliver(response, Source::Network)
    }

    /// Sends the request, passing on interim responses such as `103 Early Hints`.
    async fn ask_origin(
        &self,
        permit: &Permit,
        body: Option<Tap<Incoming>>,
    ) -> Result<hyper::Response<LeasedBody>, Failure> {
        let (sender, mut interims) = mpsc::channel(MAX_WAITING_INTERIMS);
        let interims_to = (self.head.version == Version::HTTP_11).then_some(sender);
        let Self {
            head,
            target,
            entry,
            client,
            ..
        } = self;
        let link = &client.link;
        let ignores_certificate = link.ignores_certificate || client.port.ignores_certificates.load(Ordering::Relaxed);
        let is_cleartext_http2 = head.version == Version::HTTP_2 && client.tunnel.is_some() && !target.is_tls();
        let outgoing = Outgoing {
            head,
            target,
            permit,
            link,
            entry,
            body,
            ignores_certificate,
            is_cleartext_http2,
            interims_to,
        };
        let mut answer = std::pin::pin!(self.proxy.upstream.send(outgoing));
        let answer = loop {
            tokio::select! {
                biased;
                answer = &mut answer => break answer,
                Some(interim) = interims.recv() => self.pass_on_interim(interim).await,
            }
        };
        while let Ok(interim) = interims.try_recv() {
            self.pass_on_interim(interim).await;
        }
        answer
    }

    async fn pass_on_interim(&self, interim: Interim) {
        let _ = self.client.side_channel.interim(interim.status, &interim.headers).await;
    }

    /// In a rerun, answers from the record a request that the first run mocked, and refuses a write that it might have
    /// mocked. Returns `None` for a request that should go on to the guard.
    async fn simulate(&self, simulation: &Simulation, request: &policy::Request<'_>) -> Option<Response> {
        let guard = &self.proxy.guard;
        let replay_request = ReplayRequest {
            method: self.head.method.to_string(),
            url: self.target.url.clone(),
            operation: None,
            headers: headers::for_log(&self.head.headers),
            body: match request.body {
                BodyFacts::Whole(content) => Some(Bytes::copy_from_slice(content)),
                BodyFacts::Empty => Some(Bytes::new()),
                _ => None,
            },
        };
        let entry = guard.entry_without_decision(
            request,
            "simulated: the first run did not send it, so its answer is from the record",
        );
        // Opening a socket counts as a write: its messages are writes, and a mocked one leaves no line in the log.
        let is_write = entry.kind == Kind::Write || self.target.is_socket();
        let found = match simulation.treat(&replay_request, is_write, &self.proxy.writer.redactor) {
            Treatment::PassOn => return None,
            Treatment::Answer(found) => found,
            Treatment::Refuse => {
                let blocked = guard.refuse_unless_forbidden(request, UNKNOWN_TO_FIRST_RUN)?;
                self.entry.decided(&blocked.entry);
                return Some(self.deliver_own(self.requester().refused(&blocked), Source::Simulated));
            }
        };
        self.entry.decided(&JournalEntry {
            operation: found.exchange().operation.clone(),
            ..entry
        });
        self.entry.edit(|draft| draft.line.source = Source::Simulated);
        let reply = simulation.answer(found, replay_request).await;
        self.await_turn().await;
        Some(match reply {
            Ok(Reply::Response(response)) => self.deliver(response, Source::Simulated),
            Ok(Reply::Failure(failure)) => self.fail(&failure, Source::Simulated).await,
            Ok(Reply::Silence | Reply::Socket(..)) => std::future::pending().await,
            Err(why) => self.fail(&Failure::new("ERR_FAILED", why), Source::Simulated).await,
        })
    }

    /// Answers a permitted request from the replayed run.
    async fn replay(&mut self, replay: &Replay, permit: &Permit, mut body: Option<Tap<Incoming>>) -> Response {
        self.entry.decided(permit.entry());
        self.entry.edit(|draft| draft.line.source = Source::Replay);
        let content = match &mut body {
            Some(body) => match body.read_ahead(MAX_CLASSED_BODY).await {
                Ok(start) if start.is_whole => Some(start.bytes),
                _ => None,
            },
            None => Some(Bytes::new()),
        };
        self.discard(body);
        let replay_request = ReplayRequest {
            method: self.head.method.to_string(),
            url: self.target.url.clone(),
            operation: permit.entry().operation.clone(),
            headers: headers::for_log(&self.head.headers),
            body: content,
        };
        let reply = replay.answer(replay_request, &self.proxy.writer.redactor).await;
        self.await_turn().await;
        match reply {
            Ok(Reply::Response(response)) => self.deliver(response, Source::Replay),
            Ok(Reply::Failure(failure)) => self.fail(&failure, Source::Replay).await,
            // The recorded request never got a response, so this one does not either.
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
                let source = if requester.is_preflight() {
                    Source::Replay
                } else {
                    Source::ReplayMiss
                };
                self.deliver_own(requester.missed(&request, &why), source)
            }
        }
    }

    /// Reports that the origin did not respond. A browser gets a network error, a program that only prohibitions apply
    /// to gets a closed connection, and any other client gets a 502 or a 504 with an explanation.
    async fn fail(&self, failure: &Failure, source: Source) -> Response {
        self.entry
            .edit(|draft| draft.line.error = Some(ExchangeError::Other(failure.cause.clone())));
        self.await_turn().await;
        if self.client.port.party().meets_only_prohibitions() {
            if failure.is_certificate_error() {
                self.proxy.writer.warn(failure.cause.clone());
            }
            return answers::hang_up();
        }
        let Some(recorder) = self.client.port.recorder() else {
            return self.deliver_own(self.requester().failed(failure), source);
        };
        self.entry.edit(|draft| {
            draft.line.net_error = Some(failure.net_error.clone());
            draft.is_finished = true;
        });
        recorder
            .origins
            .failed(&self.target.url, &failure.net_error, &failure.cause);
        answers::network_error()
    }

    /// Delivers an answer that the proxy has made itself.
    fn deliver_own(&self, mut answer: Answer, source: Source) -> Response {
        if self.head.method == Method::HEAD {
            answer.body_mut().clear();
        }
        self.deliver(answer.map(Full::new), source)
    }

    /// Logs a response's head, adapts it to the client's HTTP version, and wraps its body so that it is logged as it is
    /// read.
    fn deliver<B>(&self, mut response: hyper::Response<B>, source: Source) -> Response
    where
        B: Body<Data = Bytes, Error: Into<BoxError>> + Send + Unpin + 'static,
    {
        self.entry
            .answered(response.status().as_u16(), headers::for_log(response.headers()), source);
        if let Some(content_type) = response.headers().get(CONTENT_TYPE)
            && let Ok(content_type) = content_type.to_str()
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
            Tap::new(body, self.entry.clone(), Side::Response)
                .with_trailers_to(side_channel)
                .boxed_unsync()
        })
    }

    fn socket(&self) -> Socket {
        Socket {
            port: self.client.port.clone(),
            target: self.target.clone(),
            headers: self.head.headers.clone(),
            entry: self.entry.clone(),
        }
    }

    fn discard(&self, body: Option<Tap<Incoming>>) {
        if let Some(body) = body {
            body.discard(&self.proxy.tasks);
        }
    }

    /// With `--timers stepped`, waits until the page's earlier requests have finished, so that responses arrive in the
    /// same order in every run.
    async fn await_turn(&self) {
        if let Some(recorder) = self.client.port.recorder() {
            recorder.await_turn(&self.target.address).await;
        }
    }

    fn is_http1_from_browser(&self) -> bool {
        self.client.port.recorder().is_some() && self.head.version == Version::HTTP_11
    }

    fn requester(&self) -> Requester {
        Requester::of(&self.head.method, &self.head.headers)
    }
}

impl Drop for AbandonOnDrop<'_> {
    fn drop(&mut self) {
        if let Some(request) = &self.request {
            self.entry.decided(&self.guard.abandoned(request));
        }
    }
}

/// Blocks a request whose destination is unclear, since the policy cannot be applied to it.
fn malformed(client: &Client, head: &Parts, why: &str) -> Response {
    let proxy = &client.port.proxy;
    let authority = match &client.tunnel {
        Some(tunnel) => Some(&tunnel.authority),
        None => head.uri.authority(),
    };
    let url = match &client.tunnel {
        Some(tunnel) if head.uri.authority().is_none() => format!("{}{}", tunnel.origin(), head.uri),
        _ => head.uri.to_string(),
    };
    let blocked = proxy
        .guard
        .refuse_to(client.port.party(), head.method.as_str(), &url, why, None);
    let host = authority.map(|authority| authority.host()).unwrap_or_default();
    proxy.network.unsent(
        &blocked.entry,
        host,
        Source::Guard,
        Some(StatusCode::FORBIDDEN.as_u16()),
    );
    answers::boxed(Requester::of(&head.method, &head.headers).refused(&blocked))
}

fn protocol_name(version: Version) -> &'static str {
    match version {
        Version::HTTP_2 => "HTTP/2",
        Version::HTTP_11 => "HTTP/1.1",
        _ => "HTTP/1.0",
    }
}
