//! A tab's requests, as the browser tells of them: which are worth waiting for, and which never
//! reached the proxy.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;
use std::time::Duration;

use serde_json::Value;
use tokio::time::{Instant, sleep, timeout};
use url::Url;

use super::text;
use crate::clock::now_ms;
use crate::locked::Locked;
use crate::run::{Exchange, Headers, Kind, Source};

/// A request that is unanswered for this long is taken for a long poll, and so are later ones like it.
const LONG_POLL: Duration = Duration::from_secs(2);
/// A script's response that is silent for this long is taken for a stream, or for one that nobody reads.
const STREAM_SILENCE: Duration = Duration::from_millis(100);
const STREAM_LENGTH: Duration = Duration::from_secs(1);
/// From a page's wish to navigate until its request shows.
const NAVIGATION_LAG: Duration = Duration::from_millis(200);
const MAX_TURN_WAIT: Duration = Duration::from_millis(1500);
const MAX_TRACKED: usize = 10_000;

#[derive(Default)]
pub(crate) struct Traffic {
    open: HashMap<String, Request>,
    long_polls: HashSet<String>,
    navigates_by: Option<Instant>,
    /// Counts every start and end, to show that nothing happened between two looks.
    pub(crate) events: u64,
}

struct Request {
    line: Exchange,
    resource: String,
    loader: String,
    order: u64,
    began: Instant,
    last_heard: Option<Instant>,
    has_had_turn: bool,
}

impl Traffic {
    /// Takes a `Network` event. Returns an exchange that has ended without coming to the proxy.
    pub(crate) fn on_event(&mut self, method: &str, event: &Value, step: Option<u32>) -> Option<Exchange> {
        let id = text(&event["requestId"]);
        if method == "Network.requestWillBeSent" {
            let hop = self.open.remove(id).and_then(|mut hop| {
                hop.answered(&event["redirectResponse"]);
                hop.unproxied()
            });
            self.begin(id, event, step);
            return hop;
        }
        let request = self.open.get_mut(id)?;
        match method {
            "Network.requestServedFromCache" => request.line.source = Source::Cache,
            "Network.responseReceived" => request.answered(&event["response"]),
            "Network.dataReceived" => request.last_heard = Some(Instant::now()),
            "Network.loadingFinished" | "Network.loadingFailed" => {
                self.events += 1;
                let request = self.open.remove(id)?;
                if request.is_scripts() && request.began.elapsed() > LONG_POLL {
                    self.remember_long_poll(&request.line.url);
                }
                return request.unproxied();
            }
            _ => {}
        }
        None
    }

    pub(crate) fn expect_navigation(&mut self) {
        self.navigates_by = Some(Instant::now() + NAVIGATION_LAG);
    }

    /// The old document's requests end without a word.
    pub(crate) fn document_replaced(&mut self, loader: &str) {
        self.open.retain(|_, request| request.loader == loader);
        self.navigates_by = None;
        self.events += 1;
    }

    /// What the page is waiting for that is likely to come.
    pub(crate) fn awaited(&self) -> Option<String> {
        let request = self.open.values().filter(|request| self.is_awaited(request)).min_by_key(|request| request.order);
        let is_leaving = self.navigates_by.is_some_and(|deadline| Instant::now() < deadline);
        request.map(Request::phrase).or(is_leaving.then(|| "a navigation".into()))
    }

    /// A request that has only just been given up on. Later ones like it are not waited for.
    pub(crate) fn give_up(&mut self) -> Option<String> {
        let is_new =
            |request: &&Request| request.is_overdue() && !self.long_polls.contains(endpoint(&request.line.url));
        let (url, phrase) =
            self.open.values().find(is_new).map(|request| (request.line.url.clone(), request.phrase()))?;
        self.remember_long_poll(&url);
        Some(phrase)
    }

    /// When the latest unanswered request for `url` began.
    pub(crate) fn began(&self, url: &str) -> Option<Instant> {
        self.open
            .values()
            .filter(|request| request.line.url == url && request.last_heard.is_none())
            .map(|request| request.began)
            .max()
    }

    fn begin(&mut self, id: &str, event: &Value, step: Option<u32>) {
        let (request, resource) = (&event["request"], text(&event["type"]));
        let (method, url) = (text(&request["method"]), text(&request["url"]));
        if !url.starts_with("http") || self.open.len() == MAX_TRACKED {
            return;
        }
        if resource == "Document" {
            self.navigates_by = None;
        }
        self.events += 1;
        let line = Exchange {
            t: now_ms(),
            step,
            method: method.into(),
            url: url.into(),
            kind: if matches!(method, "GET" | "HEAD" | "OPTIONS") { Kind::Read } else { Kind::Write },
            request_headers: headers(&request["headers"]),
            ..Exchange::default()
        };
        let (resource, loader) = (resource.into(), text(&event["loaderId"]).into());
        let (order, began) = (self.events, Instant::now());
        self.open
            .insert(id.into(), Request { line, resource, loader, order, began, last_heard: None, has_had_turn: false });
    }

    fn is_awaited(&self, request: &Request) -> bool {
        let age = request.began.elapsed();
        match (request.resource.as_str(), request.last_heard) {
            ("EventSource" | "WebSocket" | "Ping" | "Media" | "Prefetch" | "CSPViolationReport", _) => false,
            _ if request.line.is_favicon() => false,
            ("Document" | "Script" | "Stylesheet" | "Font" | "Image", _) => age < LONG_POLL * 2,
            (_, Some(heard)) => heard.elapsed() < STREAM_SILENCE && age < request.wait() + STREAM_LENGTH,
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
    fn answered(&mut self, response: &Value) {
        self.last_heard = Some(Instant::now());
        self.line.timings.wait_ms = self.began.elapsed().as_secs_f64() * 1000.0;
        self.line.status = response["status"].as_u64().and_then(|status| status.try_into().ok());
        self.line.source = if response["fromServiceWorker"] == true {
            Source::ServiceWorker
        } else if response["fromDiskCache"] == true || response["fromPrefetchCache"] == true {
            Source::Cache
        } else if self.line.source == Source::Network && text(&response["remoteIPAddress"]).is_empty() {
            Source::Client
        } else {
            self.line.source
        };
        if self.line.source != Source::Network {
            self.line.response_headers = headers(&response["headers"]);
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
        line.timings.total_ms = self.began.elapsed().as_secs_f64() * 1000.0;
        Some(line)
    }

    fn wait(&self) -> Duration {
        Duration::from_secs_f64(self.line.timings.wait_ms / 1000.0)
    }

    fn is_scripts(&self) -> bool {
        matches!(self.resource.as_str(), "Fetch" | "XHR")
    }

    fn is_overdue(&self) -> bool {
        self.is_scripts() && self.last_heard.is_none() && self.began.elapsed() >= LONG_POLL
    }

    fn phrase(&self) -> String {
        format!("{} {}", self.line.method, endpoint(&self.line.url))
    }
}

/// Waits, within a bound, until the scripts' requests that began before this one have ended.
pub(crate) async fn turn(traffic: &Mutex<Traffic>, url: &str) {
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
fn headers(object: &Value) -> Headers {
    let pairs = object.as_object().into_iter().flatten();
    pairs.flat_map(|(name, values)| text(values).split('\n').map(|value| (name.clone(), value.to_owned()))).collect()
}
