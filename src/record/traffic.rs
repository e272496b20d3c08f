//! Follows a tab's requests through the browser's `Network` events.
//!
//! This decides which requests a capture should wait for, and finds the requests that never reached the proxy because a
//! cache or a service worker answered them.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use serde_json::{Map, Value};
use url::Url;

use crate::model::run::{Awaited, Exchange, Headers, Kind, Source};
use crate::record::browser::cdp::{self, Event};
use crate::system::clock::{self, now_ms};

/// A request that is unanswered for this long is treated as a long poll, and so are later ones to its endpoint.
const LONG_POLL: Duration = Duration::from_secs(2);
/// How long a document, script, style sheet, font or image is waited for.
const MAX_RESOURCE_WAIT: Duration = Duration::from_secs(4);
/// A response that is silent for this long is treated as a stream, or as one that the page does not read.
const STREAM_SILENCE: Duration = Duration::from_millis(100);
/// A response that is still arriving this long after its headers is treated as a stream.
const STREAM_LENGTH: Duration = Duration::from_secs(1);
/// How long to wait for the document's request after the page has asked to navigate.
const NAVIGATION_LAG: Duration = Duration::from_millis(200);
/// A request that starts within this time of an input, or of the last response from its endpoint, is assumed to be
/// caused by it, and so is not polling.
const CAUSAL_GAP: Duration = Duration::from_millis(100);
/// The most requests or endpoints that are remembered for a tab.
const MAX_TRACKED: usize = 10_000;

#[derive(Default)]
pub(crate) struct Traffic {
    /// The requests that have not ended, by their ids.
    open: HashMap<String, Request>,
    main_frame: String,
    /// The id of the main frame's request for a document, until that document replaces the old one.
    navigation: Option<String>,
    /// The endpoints that have kept a request waiting for over [`LONG_POLL`].
    long_polls: HashSet<String>,
    /// The endpoints (URLs without their queries) that the page polls.
    polled: HashSet<String>,
    /// When each endpoint last answered a script, since the client's last input.
    answered_at: HashMap<String, Instant>,
    last_input: Option<Instant>,
    /// The id of the request that has been waited for in vain since the client's last input.
    given_up: Option<String>,
    /// The page has asked to navigate, and its request is expected before this time.
    navigation_expected_by: Option<Instant>,
    /// Whether the tab is a popup that waits for its debugger, and so has yet to ask for its document.
    is_unstarted: bool,
    /// Whether the present document has opened a WebSocket.
    has_socket: bool,
    event_count: u64,
}

/// A request's place in the order in which a tab's requests began.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Turn(u64);

struct Request {
    /// The request's line in `network.jsonl`, in case the proxy never sees it.
    line: Exchange,
    /// CDP's resource type, such as `Document` or `Fetch`.
    resource_type: String,
    /// CDP's loader id, which identifies the document that the request belongs to.
    loader: String,
    turn: Turn,
    began: Instant,
    /// When the response's headers, or the latest chunk of its body, arrived.
    last_heard: Option<Instant>,
    /// Whether the proxy has matched a response with this request, in [`Traffic::claim_turn`].
    is_turn_claimed: bool,
    /// Whether the page repeats this request by itself, so that it says nothing about settling.
    is_poll: bool,
}

impl Traffic {
    pub(super) fn new(main_frame: String) -> Self {
        Self {
            main_frame,
            ..Self::default()
        }
    }

    /// Handles a `Network` event. A new request is attributed to `step`. If the event ends a request that never reached
    /// the proxy, returns that request's log entry.
    pub(super) fn on_event(&mut self, event: &Event, step: Option<u32>) -> Option<Exchange> {
        match event {
            Event::RequestSent {
                request_id,
                loader_id,
                frame_id,
                r#type: resource_type,
                request,
                redirect_response,
            } => {
                if resource_type == "Document" && *frame_id == self.main_frame {
                    self.navigation = Some(request_id.clone());
                }
                // A redirect keeps its request's id, so an open request with this id has just been answered.
                let redirected = self.open.remove(request_id);
                self.begin(request_id, request, resource_type, loader_id, step);
                let mut redirected = redirected?;
                redirected.note_response(redirect_response);
                return redirected.into_unproxied_exchange();
            }
            Event::SocketCreated { .. } => self.has_socket = true,
            Event::ServedFromCache { request_id } => self.open.get_mut(request_id)?.line.source = Source::Cache,
            Event::ResponseReceived { request_id, response } => self.open.get_mut(request_id)?.note_response(response),
            Event::DataReceived { request_id } => self.open.get_mut(request_id)?.last_heard = Some(clock::now()),
            Event::LoadingFinished { request_id } | Event::LoadingFailed { request_id } => {
                return self.end(request_id)?.into_unproxied_exchange();
            }
            _ => {}
        }
        None
    }

    /// Notes that the page has asked to navigate.
    pub(super) fn expect_navigation(&mut self) {
        self.navigation_expected_by = Some(clock::now() + NAVIGATION_LAG);
    }

    /// Notes that the tab is a popup that waits for its debugger, or that it has been resumed.
    pub(super) fn set_unstarted(&mut self, is_unstarted: bool) {
        self.is_unstarted = is_unstarted;
        self.expect_navigation();
    }

    /// Notes that the main frame has a new document. The browser reports no end for the old document's requests.
    pub(super) fn document_replaced(&mut self, loader: &str) {
        self.open.retain(|_, request| request.loader == loader);
        self.navigation_expected_by = None;
        self.navigation = None;
        self.has_socket = false;
        self.event_count += 1;
        self.note_input();
    }

    /// Notes that the client has acted, so that the requests which follow are not treated as polls.
    pub(super) fn note_input(&mut self) {
        self.last_input = Some(clock::now());
        self.answered_at.clear();
        self.given_up = None;
    }

    /// Whether a server could still send the page something.
    pub(super) fn has_open_connection(&self) -> bool {
        self.has_socket || self.open.values().any(|request| !request.line.is_unbidden())
    }

    /// Whether the main frame has asked for a document, and does not have it yet.
    pub(super) fn is_navigating(&self) -> bool {
        self.navigation.is_some()
    }

    /// Counts the starts and ends of all requests but polls. An unchanged count shows that the network was quiet.
    pub(super) fn event_count(&self) -> u64 {
        self.event_count
    }

    /// Describes the oldest thing that the page is waiting for and that is likely to come soon.
    pub(super) fn awaited(&self) -> Option<Awaited> {
        let awaited = self.open.values().filter(|request| self.is_awaited(request));
        if let Some(oldest) = awaited.min_by_key(|request| request.turn) {
            return Some(oldest.description());
        }
        self.is_about_to_navigate().then_some(Awaited::Navigation)
    }

    /// Whether the page has asked to navigate, and the request for its document has yet to come.
    pub(super) fn is_about_to_navigate(&self) -> bool {
        self.is_unstarted
            || self
                .navigation_expected_by
                .is_some_and(|deadline| clock::now() < deadline)
    }

    /// Describes a request that has turned out to be a long poll since the client's last input, for as long as it is
    /// open. Later ones to its endpoint are not waited for.
    pub(super) fn give_up_on_long_poll(&mut self) -> Option<Awaited> {
        let mut overdue = self.open.iter().filter(|(_, request)| request.is_overdue());
        if let Some((id, request)) = overdue.find(|(_, request)| !self.long_polls.contains(request.endpoint())) {
            self.given_up = Some(id.clone());
            self.remember_long_poll(request.endpoint().to_owned());
        }
        Some(self.open.get(self.given_up.as_ref()?)?.description())
    }

    /// When the latest unanswered request for `url` began.
    pub(super) fn unanswered_since(&self, url: &str) -> Option<Instant> {
        let for_url = self.open.values().filter(|request| request.line.url == url);
        let unanswered = for_url.filter(|request| request.last_heard.is_none());
        unanswered.map(|request| request.began).max()
    }

    /// Matches a response with the oldest request that a script made for `url` and that has no response yet.
    pub(super) fn claim_turn(&mut self, url: &str) -> Option<Turn> {
        let for_url = self.open.values_mut().filter(|request| request.line.url == url);
        let unclaimed = for_url.filter(|request| request.is_from_script() && !request.is_turn_claimed);
        let request = unclaimed.min_by_key(|request| request.turn)?;
        request.is_turn_claimed = true;
        Some(request.turn)
    }

    /// Whether a script still awaits a request that began before this turn.
    pub(super) fn has_request_before(&self, turn: Turn) -> bool {
        let mut earlier = self.open.values().filter(|request| request.turn < turn);
        earlier.any(|request| request.is_from_script() && self.is_awaited(request))
    }

    fn begin(&mut self, id: &str, request: &cdp::Request, resource_type: &str, loader: &str, step: Option<u32>) {
        if !request.url.starts_with("http") || self.open.len() == MAX_TRACKED {
            return;
        }
        if resource_type == "Document" {
            self.navigation_expected_by = None;
        }
        let is_poll = self.detect_poll(endpoint_of(&request.url));
        if !is_poll {
            self.event_count += 1;
        }
        let request = Request {
            line: line_for(request, step),
            resource_type: resource_type.into(),
            loader: loader.into(),
            turn: Turn(self.event_count),
            began: clock::now(),
            last_heard: None,
            is_turn_claimed: false,
            is_poll,
        };
        self.open.insert(id.into(), request);
    }

    /// Whether a new request to this endpoint is a poll. An endpoint is known to be polled once the page has requested
    /// it again after a pause, with no input in between.
    fn detect_poll(&mut self, endpoint: &str) -> bool {
        let is_too_old_to_be_the_cause = |time: &Instant| clock::since(*time) > CAUSAL_GAP;
        if self.answered_at.get(endpoint).is_some_and(is_too_old_to_be_the_cause) {
            self.polled.insert(endpoint.into());
        }
        self.polled.contains(endpoint) && self.last_input.as_ref().is_none_or(is_too_old_to_be_the_cause)
    }

    fn end(&mut self, id: &str) -> Option<Request> {
        self.navigation.take_if(|navigation| navigation == id);
        let request = self.open.remove(id)?;
        if !request.is_poll {
            self.event_count += 1;
        }
        if request.is_from_script() {
            if self.answered_at.len() + self.polled.len() < MAX_TRACKED {
                self.answered_at.insert(request.endpoint().into(), clock::now());
            }
            if clock::since(request.began) > LONG_POLL {
                self.remember_long_poll(request.endpoint().into());
            }
        }
        Some(request)
    }

    /// Whether a capture should wait for this request.
    fn is_awaited(&self, request: &Request) -> bool {
        if request.is_poll || request.line.is_unbidden() {
            return false;
        }
        let age = clock::since(request.began);
        match request.resource_type.as_str() {
            "EventSource" | "WebSocket" | "Ping" | "Media" | "Prefetch" | "CSPViolationReport" => false,
            "Document" | "Script" | "Stylesheet" | "Font" | "Image" => age < MAX_RESOURCE_WAIT,
            _ => match request.last_heard {
                Some(heard) => clock::since(heard) < STREAM_SILENCE && age < request.time_to_response() + STREAM_LENGTH,
                None => age < LONG_POLL && !self.long_polls.contains(request.endpoint()),
            },
        }
    }

    fn remember_long_poll(&mut self, endpoint: String) {
        if self.long_polls.len() < MAX_TRACKED {
            self.long_polls.insert(endpoint);
        }
    }
}

/// Starts the line in `network.jsonl` of a request that may never come to the proxy.
pub(super) fn line_for(request: &cdp::Request, step: Option<u32>) -> Exchange {
    let kind = match request.method.as_str() {
        "GET" | "HEAD" | "OPTIONS" => Kind::Read,
        _ => Kind::Write,
    };
    Exchange {
        t: now_ms(),
        step,
        method: request.method.clone(),
        url: request.url.clone(),
        kind,
        request_headers: headers_from(&request.headers),
        ..Exchange::default()
    }
}

impl Request {
    fn note_response(&mut self, response: &cdp::Response) {
        self.last_heard = Some(clock::now());
        self.line.timings.wait_ms = clock::since(self.began).as_secs_f64() * 1000.0;
        self.line.status = response.status.and_then(|status| status.try_into().ok());
        if response.from_service_worker {
            self.line.source = Source::ServiceWorker;
        } else if response.from_disk_cache || response.from_prefetch_cache {
            self.line.source = Source::Cache;
        }
        if self.line.source != Source::Network {
            self.line.response_headers = headers_from(&response.headers);
        }
    }

    /// The request's finished line, or `None` if the request went to the proxy, which logs it.
    fn into_unproxied_exchange(self) -> Option<Exchange> {
        let reason = match self.line.source {
            Source::Cache => "answered by the browser's cache",
            Source::ServiceWorker => "answered by a service worker",
            _ => return None,
        };
        let mut line = self.line;
        line.host = Url::parse(&line.url).ok()?.host_str()?.to_owned();
        line.reason = reason.into();
        line.timings.total_ms = clock::since(self.began).as_secs_f64() * 1000.0;
        Some(line)
    }

    fn time_to_response(&self) -> Duration {
        Duration::from_secs_f64(self.line.timings.wait_ms / 1000.0)
    }

    fn is_from_script(&self) -> bool {
        matches!(self.resource_type.as_str(), "Fetch" | "XHR")
    }

    /// Whether a script has waited for a response for so long that this must be a long poll.
    fn is_overdue(&self) -> bool {
        self.is_from_script() && self.last_heard.is_none() && clock::since(self.began) >= LONG_POLL
    }

    fn endpoint(&self) -> &str {
        endpoint_of(&self.line.url)
    }

    fn description(&self) -> Awaited {
        Awaited::Download(format!("{} {}", self.line.method, self.endpoint()))
    }
}

/// An address without its query.
fn endpoint_of(url: &str) -> &str {
    url.split('?').next().unwrap_or(url)
}

/// Reads CDP's headers, in which the values of a repeated header are joined by line breaks.
fn headers_from(object: &Map<String, Value>) -> Headers {
    let mut headers = Headers::new();
    for (name, values) in object {
        let Some(values) = values.as_str() else { continue };
        for value in values.split('\n') {
            headers.push((name.clone(), value.to_owned()));
        }
    }
    headers
}
