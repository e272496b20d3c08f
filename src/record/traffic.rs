//! A tab's requests, as the browser tells of them: which are worth waiting for, and which never
//! reached the proxy.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde_json::{Map, Value};
use tokio::time::{sleep, timeout};
use url::Url;

use crate::browser::cdp::{self, Event};
use crate::clock::{self, now_ms};
use crate::locked::Locked;
use crate::run::{Exchange, Headers, Kind, Source};

/// A request that is unanswered for this long is taken for a long poll, and so are later ones like it.
const LONG_POLL: Duration = Duration::from_secs(2);
/// A script's response that is silent for this long is taken for a stream, or for one that nobody reads.
const STREAM_SILENCE: Duration = Duration::from_millis(100);
const STREAM_LENGTH: Duration = Duration::from_secs(1);
/// From a page's wish to navigate until its request shows.
const NAVIGATION_LAG: Duration = Duration::from_millis(200);
/// A request that follows an input, or the last answer from its endpoint, sooner than this is caused by that.
const CAUSAL_GAP: Duration = Duration::from_millis(100);
const MAX_TURN_WAIT: Duration = Duration::from_millis(1500);
const MAX_TRACKED: usize = 10_000;

#[derive(Default)]
pub(super) struct Traffic {
    open: HashMap<String, Request>,
    main_frame: String,
    /// The main frame's request that has no answer yet.
    navigation: Option<String>,
    long_polls: HashSet<String>,
    /// The endpoints that the page asks again by itself.
    polls: HashSet<String>,
    /// When each endpoint last answered, since the client's last input.
    answered: HashMap<String, Instant>,
    last_input: Option<Instant>,
    navigates_by: Option<Instant>,
    /// Counts every start and end but those of polls, to show that nothing happened between two looks.
    pub(super) events: u64,
}

struct Request {
    line: Exchange,
    resource: String,
    loader: String,
    order: u64,
    began: Instant,
    last_heard: Option<Instant>,
    has_had_turn: bool,
    is_poll: bool,
}

impl Traffic {
    pub(super) fn of(main_frame: String) -> Self {
        Self { main_frame, ..Self::default() }
    }

    /// Takes a `Network` event. Returns an exchange that has ended without coming to the proxy.
    pub(super) fn on_event(&mut self, event: &Event, step: Option<u32>) -> Option<Exchange> {
        match event {
            Event::RequestSent { request_id, loader_id, frame_id, r#type: resource, request, redirect_response } => {
                if resource == "Document" && *frame_id == self.main_frame {
                    self.navigation = Some(request_id.clone());
                }
                let hop = self.open.remove(request_id);
                self.begin(request_id, request, resource, loader_id, step);
                let mut hop = hop?;
                hop.answered(redirect_response);
                return hop.unproxied();
            }
            Event::ServedFromCache { request_id } => self.open.get_mut(request_id)?.line.source = Source::Cache,
            Event::ResponseReceived { request_id, response } => self.open.get_mut(request_id)?.answered(response),
            Event::DataReceived { request_id } => self.open.get_mut(request_id)?.last_heard = Some(clock::now()),
            Event::LoadingFinished { request_id } | Event::LoadingFailed { request_id } => {
                self.navigation.take_if(|id| id == request_id);
                let request = self.open.remove(request_id)?;
                self.events += u64::from(!request.is_poll);
                if request.is_scripts() && self.answered.len() + self.polls.len() < MAX_TRACKED {
                    self.answered.insert(endpoint(&request.line.url).into(), clock::now());
                }
                if request.is_scripts() && clock::since(request.began) > LONG_POLL {
                    self.remember_long_poll(&request.line.url);
                }
                return request.unproxied();
            }
            _ => {}
        }
        None
    }

    pub(super) fn expect_navigation(&mut self) {
        self.navigates_by = Some(clock::now() + NAVIGATION_LAG);
    }

    /// The old document's requests end without a word.
    pub(super) fn document_replaced(&mut self, loader: &str) {
        self.open.retain(|_, request| request.loader == loader);
        (self.navigates_by, self.navigation) = (None, None);
        self.events += 1;
        self.note_input();
    }

    pub(super) fn note_input(&mut self) {
        self.last_input = Some(clock::now());
        self.answered.clear();
    }

    pub(super) fn is_leaving(&self) -> bool {
        self.navigation.is_some()
    }

    /// What the page is waiting for that is likely to come.
    pub(super) fn awaited(&self) -> Option<String> {
        let request = self.open.values().filter(|request| self.is_awaited(request)).min_by_key(|request| request.order);
        let is_leaving = self.navigates_by.is_some_and(|deadline| clock::now() < deadline);
        request.map(Request::phrase).or(is_leaving.then(|| "a navigation".into()))
    }

    /// A request that has only just been given up on. Later ones like it are not waited for.
    pub(super) fn give_up(&mut self) -> Option<String> {
        let is_new =
            |request: &&Request| request.is_overdue() && !self.long_polls.contains(endpoint(&request.line.url));
        let (url, phrase) =
            self.open.values().find(is_new).map(|request| (request.line.url.clone(), request.phrase()))?;
        self.remember_long_poll(&url);
        Some(phrase)
    }

    /// When the latest unanswered request for `url` began.
    pub(super) fn began(&self, url: &str) -> Option<Instant> {
        self.open
            .values()
            .filter(|request| request.line.url == url && request.last_heard.is_none())
            .map(|request| request.began)
            .max()
    }

    fn begin(&mut self, id: &str, request: &cdp::Request, resource: &str, loader: &str, step: Option<u32>) {
        let (method, url) = (request.method.as_str(), request.url.as_str());
        if !url.starts_with("http") || self.open.len() == MAX_TRACKED {
            return;
        }
        if resource == "Document" {
            self.navigates_by = None;
        }
        let is_past = |time: &Instant| clock::since(*time) > CAUSAL_GAP;
        if self.answered.get(endpoint(url)).is_some_and(is_past) {
            self.polls.insert(endpoint(url).into());
        }
        let is_poll = self.polls.contains(endpoint(url)) && self.last_input.as_ref().is_none_or(is_past);
        self.events += u64::from(!is_poll);
        let line = Exchange {
            t: now_ms(),
            step,
            method: method.into(),
            url: url.into(),
            kind: if matches!(method, "GET" | "HEAD" | "OPTIONS") { Kind::Read } else { Kind::Write },
            request_headers: headers(&request.headers),
            ..Exchange::default()
        };
        let (resource, loader) = (resource.into(), loader.into());
        let (order, began) = (self.events, clock::now());
        self.open.insert(
            id.into(),
            Request { line, resource, loader, order, began, last_heard: None, has_had_turn: false, is_poll },
        );
    }

    fn is_awaited(&self, request: &Request) -> bool {
        let age = clock::since(request.began);
        match (request.resource.as_str(), request.last_heard) {
            ("EventSource" | "WebSocket" | "Ping" | "Media" | "Prefetch" | "CSPViolationReport", _) => false,
            _ if request.is_poll || request.line.is_unbidden() => false,
            ("Document" | "Script" | "Stylesheet" | "Font" | "Image", _) => age < LONG_POLL * 2,
            (_, Some(heard)) => clock::since(heard) < STREAM_SILENCE && age < request.wait() + STREAM_LENGTH,
            (_, None) => age < LONG_POLL && !self.long_polls.contains(endpoint(&request.line.url)),
        }
    }

    fn remember_long_poll(&mut self, url: &str) {
        if self.long_polls.len() < MAX_TRACKED {
            self.long_polls.insert(endpoint(url).into());
        }
    }
}

impl Request {
    fn answered(&mut self, response: &cdp::Response) {
        self.last_heard = Some(clock::now());
        self.line.timings.wait_ms = clock::since(self.began).as_secs_f64() * 1000.0;
        self.line.status = response.status.and_then(|status| status.try_into().ok());
        self.line.source = if response.from_service_worker {
            Source::ServiceWorker
        } else if response.from_disk_cache || response.from_prefetch_cache {
            Source::Cache
        } else if self.line.source == Source::Network && response.remote_ip_address.is_empty() {
            Source::Client
        } else {
            self.line.source
        };
        if self.line.source != Source::Network {
            self.line.response_headers = headers(&response.headers);
        }
    }

    fn unproxied(self) -> Option<Exchange> {
        let reason = match self.line.source {
            Source::Cache => "answered by the browser's cache",
            Source::ServiceWorker => "answered by a service worker",
            Source::Client => "answered by the client's own mock",
            _ => return None,
        };
        let host = Url::parse(&self.line.url).ok()?.host_str()?.to_owned();
        let mut line = Exchange { host, reason: reason.into(), ..self.line };
        line.timings.total_ms = clock::since(self.began).as_secs_f64() * 1000.0;
        Some(line)
    }

    fn wait(&self) -> Duration {
        Duration::from_secs_f64(self.line.timings.wait_ms / 1000.0)
    }

    fn is_scripts(&self) -> bool {
        matches!(self.resource.as_str(), "Fetch" | "XHR")
    }

    fn is_overdue(&self) -> bool {
        self.is_scripts() && self.last_heard.is_none() && clock::since(self.began) >= LONG_POLL
    }

    fn phrase(&self) -> String {
        format!("{} {}", self.line.method, endpoint(&self.line.url))
    }
}

/// Waits, within a bound, until the scripts' requests that began before this one have ended.
pub(super) async fn turn(traffic: &Mutex<Traffic>, url: &str) {
    let order = {
        let mut traffic = traffic.locked();
        let alike = traffic.open.values_mut().filter(|request| request.line.url == url && !request.has_had_turn);
        let Some(request) = alike.filter(|request| request.is_scripts()).min_by_key(|request| request.order) else {
            return;
        };
        request.has_had_turn = true;
        request.order
    };
    let is_behind = || {
        let traffic = traffic.locked();
        traffic.open.values().any(|other| other.order < order && other.is_scripts() && traffic.is_awaited(other))
    };
    let _ = timeout(MAX_TURN_WAIT, async {
        while is_behind() {
            sleep(Duration::from_millis(5)).await;
        }
    })
    .await;
}

fn endpoint(url: &str) -> &str {
    url.split('?').next().unwrap_or(url)
}

/// CDP joins the values of a repeated header with line breaks.
fn headers(object: &Map<String, Value>) -> Headers {
    let pairs = object.iter().filter_map(|(name, values)| Some((name, values.as_str()?)));
    pairs.flat_map(|(name, values)| values.split('\n').map(|value| (name.clone(), value.to_owned()))).collect()
}
