//! A request with its response, as the network log stores it.

use serde::{Deserialize, Serialize};

use super::reasons::ExchangeError;

/// A line of `network.jsonl`. `t` is when the request began.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Exchange {
    pub(crate) t: u64,
    pub(crate) step: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) test: Option<u32>,
    /// The shared set-up or tear-down, such as `beforeAll`, in which a client sent a request that has no step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) hook: Option<String>,
    #[serde(skip_serializing_if = "Sender::is_browser")]
    pub(crate) sender: Sender,
    pub(crate) method: String,
    pub(crate) url: String,
    pub(crate) host: String,
    pub(crate) status: Option<u16>,
    pub(crate) kind: Kind,
    pub(crate) decision: Decision,
    /// Why the guard made that decision.
    pub(crate) reason: String,
    /// The rule that decided it, if any.
    pub(crate) rule: Option<String>,
    /// GraphQL operation names or a `Next-Action` id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) operation: Option<String>,
    pub(crate) source: Source,
    /// The HTTP version used with the origin server, such as `HTTP/1.1`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) protocol: Option<String>,
    pub(crate) request_headers: Headers,
    pub(crate) response_headers: Headers,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) response_trailers: Headers,
    pub(crate) timings: Timings,
    pub(crate) request_body: Option<Body>,
    pub(crate) response_body: Option<Body>,
    /// A WebSocket's traffic: a body with a [`SocketMessage`] on each line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) messages: Option<Body>,
    /// Why the exchange did not end normally.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) error: Option<ExchangeError>,
    /// What a browser got in place of a response, such as `ERR_CONNECTION_REFUSED`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) net_error: Option<String>,
}

/// The close code of a socket whose origin hung up without a close frame (RFC 6455, 7.1.5).
pub(crate) const ABNORMAL_CLOSURE: u16 = 1006;

/// Name and value pairs, in order.
pub(crate) type Headers = Vec<(String, String)>;

/// How the guard classified a request: a write is one that may change something on the server.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    #[default]
    Read,
    Write,
}

/// What the guard did with a request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Decision {
    #[default]
    Allowed,
    /// A person let it through.
    Approved,
    Blocked,
    /// It was discarded as noise, such as analytics, and does not count as blocked.
    Dropped,
}

/// Who sent a request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Sender {
    #[default]
    Browser,
    /// The program that drives the browser, as with Playwright's `page.request`.
    Client,
    /// Another process of the wrapped command, such as a dev server or curl. Only its writes and blocked requests are
    /// logged.
    Command,
    /// A program outside the browser whose requests are subject to the whole policy, as with `--proxy-env`.
    Proxy,
}

/// Who answered a request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Source {
    #[default]
    Network,
    /// The guard stopped the request and answered it.
    Guard,
    Cache,
    ServiceWorker,
    /// The response came from an earlier run's record, under `--replay`.
    Replay,
    /// The replayed run had no answer to it.
    ReplayMiss,
    /// The client's own route or mock.
    Client,
    /// The original run never sent this request, for example because it was mocked. The rerun did not send it either,
    /// and answered it from the recording.
    Simulated,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Timings {
    /// When the request reached the proxy, in ms since the proxy started. It is more precise than `t`, so it can order
    /// requests that began within the same millisecond.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) start_ms: Option<f64>,
    /// How long the response headers took to arrive.
    pub(crate) wait_ms: f64,
    pub(crate) total_ms: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Body {
    /// The hash of the decoded, redacted content, which is stored as `bodies/SHA256.zst`.
    pub(crate) sha256: Option<String>,
    /// How many bytes it had on the wire.
    pub(crate) size: u64,
    /// Whether only the start is stored.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) truncated: bool,
    /// Why nothing is stored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) omitted: Option<String>,
}

/// One message of a WebSocket or an event stream.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct SocketMessage {
    /// When it was sent, counted from the opening of the socket.
    pub(crate) ms: f64,
    pub(crate) from_client: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) text: Option<String>,
    /// The payload of a binary message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) base64: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) blocked: bool,
    /// The code with which the origin closed the socket; `text` is its reason.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) close: Option<u16>,
}

impl Decision {
    pub(crate) fn went_through(self) -> bool {
        matches!(self, Self::Allowed | Self::Approved)
    }
}

impl Sender {
    pub(crate) fn is_browser(&self) -> bool {
        *self == Self::Browser
    }

    /// Returns the label that request listings show for this sender, if it needs one.
    pub(crate) fn mark(self) -> Option<&'static str> {
        match self {
            Self::Browser | Self::Proxy => None,
            Self::Client => Some("the client's"),
            Self::Command => Some("the command's"),
        }
    }
}

/// Returns the first value of a header, whatever the case of its name.
pub(crate) fn header<'a>(headers: &'a [(String, String)], name: &str) -> Option<&'a str> {
    let found = headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
    found.map(|(_, value)| value.as_str())
}
