//! Builds the responses that the proxy sends itself, such as the 403 for a blocked request. Their CORS headers let any
//! origin read them, so that an agent sees why its request failed rather than a CORS error.

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::header::{self, HeaderName, HeaderValue};
use hyper::{HeaderMap, Method, StatusCode};
use mime::Mime;
use percent_encoding::{CONTROLS, utf8_percent_encode};

use super::boxed::Response;
use super::failure::Failure;
use crate::guard::Blocked;
use crate::model::run::Decision;
use crate::system::terminal::shortened;

/// Says why the guard blocked a request.
const BLOCKED: HeaderName = HeaderName::from_static("x-webwitness-blocked");
/// Says why the origin gave no answer.
const ERROR: HeaderName = HeaderName::from_static("x-webwitness-error");
/// Carries Chromium's name for the failure in [`ERROR`], such as `ERR_CONNECTION_REFUSED`.
const NET_ERROR: HeaderName = HeaderName::from_static("x-webwitness-net-error");
/// Says why the replayed run has no answer to a request.
const REPLAY_MISS: HeaderName = HeaderName::from_static("x-webwitness-replay-miss");

/// A reason is shortened to this length before it goes into one of those headers.
const MAX_REASON_LENGTH: usize = 500;

/// A response whose whole body is in memory.
pub(super) type Answer = hyper::Response<Bytes>;

/// A response extension that means "close the connection instead of sending this response".
#[derive(Clone, Debug, thiserror::Error)]
#[error("the origin gave no answer")]
pub(super) struct HangUp;

/// The request headers that determine the format and the CORS headers of the proxy's own response.
#[derive(Default)]
pub(super) struct Requester {
    origin: Option<HeaderValue>,
    preflight: Option<Preflight>,
    /// Whether the request asks for HTML first, as a navigation does.
    wants_page: bool,
}

/// The method and the headers that a CORS preflight asks to use.
struct Preflight {
    method: HeaderValue,
    header_names: Option<HeaderValue>,
}

/// Why the proxy is responding in place of the origin.
struct Explanation<'a> {
    /// The header that marks the answer as ours, and whose value is `reason`.
    header: HeaderName,
    reason: &'a str,
    /// The heading, if the answer is a page.
    title: &'a str,
    /// The text of the body.
    text: &'a str,
}

impl Requester {
    pub(super) fn of(method: &Method, headers: &HeaderMap) -> Self {
        Self {
            origin: headers.get(header::ORIGIN).cloned(),
            preflight: Preflight::of(method, headers),
            wants_page: first_accepted_type(headers).is_some_and(|accepted| accepted.essence_str() == mime::TEXT_HTML),
        }
    }

    pub(super) fn is_preflight(&self) -> bool {
        self.preflight.is_some()
    }

    /// Answers a request that the guard has blocked or dropped.
    pub(super) fn refused(&self, blocked: &Blocked) -> Answer {
        // An error for a dropped beacon would show in the page's console, and could fail the run.
        let is_quiet = blocked.entry.decision == Decision::Dropped && !self.wants_page;
        let status = if is_quiet {
            StatusCode::NO_CONTENT
        } else {
            StatusCode::FORBIDDEN
        };
        let explanation = Explanation {
            header: BLOCKED,
            reason: &blocked.entry.reason,
            title: "Blocked by webwitness",
            text: &blocked.explanation(),
        };
        self.explain_or_pass_preflight(status, explanation)
    }

    /// Answers a request to which the origin gave no answer.
    pub(super) fn failed(&self, failure: &Failure) -> Answer {
        let explanation = Explanation {
            header: ERROR,
            reason: &failure.cause,
            title: "The site did not answer",
            text: &format!("webwitness got no answer: {}.", failure.cause),
        };
        let mut answer = self.explain(failure.status(), explanation);
        if let Ok(name) = HeaderValue::try_from(&failure.net_error) {
            answer.headers_mut().insert(NET_ERROR, name);
        }
        answer
    }

    /// Answers a request that the replayed run does not have. `request` is its method and URL.
    pub(super) fn missed(&self, request: &str, why: &str) -> Answer {
        let text = format!(
            "webwitness cannot replay {request}: {why}. Nothing was sent. \
             Record the run again, or let this request reach the network with --live RULE."
        );
        let explanation = Explanation {
            header: REPLAY_MISS,
            reason: why,
            title: "Not in the replayed run",
            text: &text,
        };
        self.explain_or_pass_preflight(StatusCode::BAD_GATEWAY, explanation)
    }

    /// Responds with `status`, except that a CORS preflight always succeeds. The browser would hide the reason for a
    /// failed preflight from the page. After a successful one it sends the real request, which the guard checks too.
    fn explain_or_pass_preflight(&self, status: StatusCode, explanation: Explanation<'_>) -> Answer {
        let Some(preflight) = &self.preflight else {
            return self.explain(status, explanation);
        };
        let mut answer = self.explain(StatusCode::NO_CONTENT, explanation);
        let headers = answer.headers_mut();
        headers.insert(header::ACCESS_CONTROL_ALLOW_METHODS, preflight.method.clone());
        if let Some(names) = &preflight.header_names {
            headers.insert(header::ACCESS_CONTROL_ALLOW_HEADERS, names.clone());
        }
        headers.insert(header::ACCESS_CONTROL_MAX_AGE, HeaderValue::from_static("0"));
        answer
    }

    /// Makes an answer whose body and reason the requesting page is allowed to read.
    fn explain(&self, status: StatusCode, explanation: Explanation<'_>) -> Answer {
        let mut answer = if self.wants_page {
            with_body(
                status,
                "text/html; charset=utf-8",
                page(explanation.title, explanation.text),
            )
        } else {
            plain_text(status, explanation.text)
        };
        let headers = answer.headers_mut();
        let reason = shortened(explanation.reason, MAX_REASON_LENGTH);
        if let Ok(reason) = HeaderValue::try_from(utf8_percent_encode(&reason, CONTROLS).to_string()) {
            headers.insert(explanation.header.clone(), reason);
        }
        headers.insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, explanation.header.into());
        let origin = self.origin.clone().unwrap_or(HeaderValue::from_static("*"));
        headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
        headers.insert(
            header::ACCESS_CONTROL_ALLOW_CREDENTIALS,
            HeaderValue::from_static("true"),
        );
        headers.insert("cross-origin-resource-policy", HeaderValue::from_static("cross-origin"));
        answer
    }
}

impl Preflight {
    fn of(method: &Method, headers: &HeaderMap) -> Option<Self> {
        if method != Method::OPTIONS || !headers.contains_key(header::ORIGIN) {
            return None;
        }
        Some(Self {
            method: headers.get(header::ACCESS_CONTROL_REQUEST_METHOD)?.clone(),
            header_names: headers.get(header::ACCESS_CONTROL_REQUEST_HEADERS).cloned(),
        })
    }
}

/// Makes a response that Chromium rejects with [`crate::record::STAND_IN_ERROR`], because it has two different
/// `Location` headers. If the connection were dropped instead, Chromium would send the request again, even a write.
pub(super) fn network_error() -> Response {
    let mut answer = with_body(StatusCode::BAD_GATEWAY, "text/plain", String::new());
    for place in ["/here", "/there"] {
        answer
            .headers_mut()
            .append(header::LOCATION, HeaderValue::from_static(place));
    }
    boxed(answer)
}

/// Returns a placeholder that makes the server close the connection without responding. It is for a client that does
/// not know about the proxy, and would think that any status came from the origin.
pub(super) fn hang_up() -> Response {
    let mut response = Response::default();
    response.extensions_mut().insert(HangUp);
    response
}

/// Answers a request that cannot be sent on as it is.
pub(super) fn malformed(why: &str) -> Response {
    text(
        StatusCode::BAD_REQUEST,
        &format!("webwitness did not send this request: {why}."),
    )
}

pub(super) fn text(status: StatusCode, text: &str) -> Response {
    boxed(plain_text(status, text))
}

pub(super) fn boxed(answer: Answer) -> Response {
    answer.map(|body| Full::new(body).map_err(Into::into).boxed_unsync())
}

fn plain_text(status: StatusCode, text: &str) -> Answer {
    with_body(status, "text/plain; charset=utf-8", format!("{}\n", text.trim_end()))
}

fn with_body(status: StatusCode, content_type: &'static str, body: String) -> Answer {
    let body = if status == StatusCode::NO_CONTENT {
        Bytes::new()
    } else {
        body.into()
    };
    let mut answer = Answer::new(body);
    *answer.status_mut() = status;
    let headers = answer.headers_mut();
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    answer
}

/// Returns the first media type in `Accept`, or `None` if that is missing or malformed.
fn first_accepted_type(headers: &HeaderMap) -> Option<Mime> {
    let accept = headers.get(header::ACCEPT)?.to_str().ok()?;
    accept.split([',', ';']).next()?.trim().parse().ok()
}

/// Makes the HTML page that a person sees in the browser.
fn page(title: &str, text: &str) -> String {
    include_str!("answer.html")
        .replace("{{ title }}", title)
        .replace("{{ text }}", &html_escape::encode_quoted_attribute(text))
}
