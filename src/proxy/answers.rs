//! The proxy's own responses. A page on any origin may read them, so that an agent learns why its
//! request failed rather than seeing a CORS error.

use askama::filters::{Html, escape};
use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::header::{self, HeaderName, HeaderValue};
use hyper::{HeaderMap, Method, StatusCode};
use percent_encoding::{CONTROLS, utf8_percent_encode};

use super::failure::Failure;
use super::http::Response;
use crate::gate::Blocked;
use crate::run::Decision;
use crate::terminal::shortened;

const BLOCKED: HeaderName = HeaderName::from_static("x-webwitness-blocked");
const ERROR: HeaderName = HeaderName::from_static("x-webwitness-error");
const REPLAY_MISS: HeaderName = HeaderName::from_static("x-webwitness-replay-miss");

pub(super) type Answer = hyper::Response<Bytes>;

/// What about a request shapes our answer to it.
#[derive(Default)]
pub(super) struct Requester {
    origin: Option<HeaderValue>,
    /// The method, and the headers, that a CORS preflight asks leave for.
    preflight: Option<(HeaderValue, Option<HeaderValue>)>,
    wants_page: bool,
}

impl Requester {
    pub(super) fn of(method: &Method, headers: &HeaderMap) -> Self {
        let get = |name| headers.get(name).cloned();
        let origin = get(header::ORIGIN);
        let asked =
            get(header::ACCESS_CONTROL_REQUEST_METHOD).filter(|_| method == Method::OPTIONS && origin.is_some());
        Self {
            preflight: asked.map(|method| (method, get(header::ACCESS_CONTROL_REQUEST_HEADERS))),
            wants_page: get(header::ACCEPT).is_some_and(|accept| accept.as_bytes().starts_with(b"text/html")),
            origin,
        }
    }

    pub(super) fn is_preflight(&self) -> bool {
        self.preflight.is_some()
    }

    pub(super) fn refused(&self, blocked: &Blocked) -> Answer {
        // An error for a dropped beacon would show in the page's console, and could fail the run.
        let is_quiet = blocked.entry.decision == Decision::Dropped && !self.wants_page;
        let status = if is_quiet { StatusCode::NO_CONTENT } else { StatusCode::FORBIDDEN };
        self.or_consent(status, (BLOCKED, &blocked.entry.reason), "Blocked by webwitness", &blocked.explanation())
    }

    pub(super) fn failed(&self, failure: &Failure) -> Answer {
        let text = format!("webwitness got no answer: {}.", failure.cause);
        self.answer(failure.status(), (ERROR, &failure.cause), "The site did not answer", &text)
    }

    pub(super) fn missed(&self, request: &str, why: &str) -> Answer {
        let text = format!(
            "webwitness cannot replay {request}: {why}. Nothing was sent. \
             Record the run again, or let this request reach the network with --live RULE."
        );
        self.or_consent(StatusCode::BAD_GATEWAY, (REPLAY_MISS, why), "Not in the replayed run", &text)
    }

    /// A failed preflight hides its reason from the page. One that passes brings the request itself,
    /// which is judged in its turn.
    fn or_consent(&self, status: StatusCode, mark: (HeaderName, &str), title: &str, text: &str) -> Answer {
        let Some((method, names)) = self.preflight.clone() else { return self.answer(status, mark, title, text) };
        let mut answer = self.answer(StatusCode::NO_CONTENT, mark, title, text);
        let headers = answer.headers_mut();
        headers.insert(header::ACCESS_CONTROL_ALLOW_METHODS, method);
        headers.extend(names.map(|names| (header::ACCESS_CONTROL_ALLOW_HEADERS, names)));
        headers.insert(header::ACCESS_CONTROL_MAX_AGE, HeaderValue::from_static("0"));
        answer
    }

    fn answer(&self, status: StatusCode, (name, why): (HeaderName, &str), title: &str, text: &str) -> Answer {
        let mut answer = match self.wants_page {
            true => typed(status, "text/html; charset=utf-8", page(title, text)),
            false => plain(status, text),
        };
        let headers = answer.headers_mut();
        let why = utf8_percent_encode(&shortened(why, 500), CONTROLS).to_string();
        headers.extend(HeaderValue::try_from(why).map(|why| (name.clone(), why)));
        headers.insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, name.into());
        let origin = self.origin.clone().unwrap_or(HeaderValue::from_static("*"));
        headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
        headers.insert(header::ACCESS_CONTROL_ALLOW_CREDENTIALS, HeaderValue::from_static("true"));
        headers.insert("cross-origin-resource-policy", HeaderValue::from_static("cross-origin"));
        answer
    }
}

/// A response that Chromium rejects, with [`crate::record::STAND_IN_ERROR`]. Were the connection dropped instead, it
/// would send the request again, even a write.
pub(super) fn network_error() -> Response {
    let mut answer = typed(StatusCode::BAD_GATEWAY, "text/plain", String::new());
    for place in ["/here", "/there"] {
        answer.headers_mut().append(header::LOCATION, HeaderValue::from_static(place));
    }
    whole(answer)
}

pub(super) fn malformed(why: &str) -> Response {
    text(StatusCode::BAD_REQUEST, &format!("webwitness did not send this request: {why}."))
}

pub(super) fn text(status: StatusCode, text: &str) -> Response {
    whole(plain(status, text))
}

pub(super) fn whole(answer: Answer) -> Response {
    answer.map(|body| Full::new(body).map_err(Into::into).boxed_unsync())
}

fn plain(status: StatusCode, text: &str) -> Answer {
    typed(status, "text/plain; charset=utf-8", format!("{}\n", text.trim_end()))
}

fn typed(status: StatusCode, media_type: &'static str, body: String) -> Answer {
    let mut answer = Answer::new(if status == StatusCode::NO_CONTENT { Bytes::new() } else { body.into() });
    *answer.status_mut() = status;
    answer.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(media_type));
    answer.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    answer
}

fn page(title: &str, text: &str) -> String {
    let Ok(text) = escape(text, Html);
    include_str!("answer.html").replace("{{ title }}", title).replace("{{ text }}", &text.to_string())
}
