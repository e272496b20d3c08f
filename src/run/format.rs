//! Format 1 of a run, as `docs/format.md` describes it.
//!
//! Stored runs must open in every later release: add optional fields, never rename or remove one.
//! The writer adds `run` to every line, so the line types do not carry it.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::foreign::{Fate, ForeignBrowser};
use super::geometry::{Rect, Viewport};
use super::input::{Input, Setup};
use super::suite::Outcome;

pub(crate) const FORMAT: u32 = 1;

pub(crate) const MANIFEST: &str = "run.json";
pub(crate) const STEPS: &str = "steps.jsonl";
pub(crate) const NETWORK: &str = "network.jsonl";
pub(crate) const GUARD: &str = "guard.jsonl";
pub(crate) const CONSOLE: &str = "console.jsonl";
pub(crate) const TESTS: &str = "tests.jsonl";
pub(crate) const OUTPUT: &str = "output.jsonl";
pub(crate) const BASELINE: &str = "baseline.json";
pub(crate) const CHECKSUMS: &str = "SHA256SUMS";

/// The `gap` of a step until it is finished.
pub(crate) const UNFINISHED: &str = "the step was still under way";

/// How a run's `failure` begins when its command failed.
pub(crate) const COMMAND_FAILED: &str = "the command exited with";
/// A run's `failure` from the moment when a person stops it.
pub(crate) const STOPPED: &str = "a person stopped it";

/// `run.json`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Manifest {
    pub(crate) format: u32,
    pub(crate) id: String,
    pub(crate) command: Vec<String>,
    /// RFC 3339 in UTC with milliseconds, so that text order is time order.
    pub(crate) started: String,
    pub(crate) ended: Option<String>,
    pub(crate) status: Status,
    /// Our own exit status.
    pub(crate) exit_code: Option<u8>,
    /// Why the run did not pass.
    pub(crate) failure: Option<String>,
    pub(crate) git_commit: Option<String>,
    /// Tracked files differed from that commit when the run began.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) git_modified: bool,
    pub(crate) versions: Versions,
    /// Those of the first browser's flags that change how pages look.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) display_flags: Option<Vec<String>>,
    pub(crate) settings: serde_json::Value,
    /// Absent under `--no-freeze`, and where there is no browser.
    pub(crate) freeze: Option<Freeze>,
    pub(crate) counts: Counts,
    /// Things that a reviewer should know, such as an origin that was not verified.
    pub(crate) warnings: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) foreign_browsers: Vec<ForeignBrowser>,
    /// The approval socket, while the run is live.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) control: Option<PathBuf>,
}

impl Manifest {
    /// The browsers that `--foreign-browsers allow` left running. No report or export leaves them out.
    pub(crate) fn unguarded(&self) -> impl Iterator<Item = &ForeignBrowser> {
        self.foreign_browsers.iter().filter(|browser| browser.fate == Fate::Allowed)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Status {
    #[default]
    Running,
    Passed,
    Failed,
    Interrupted,
    /// Never stored: how a reader shows a `running` run whose recorder is gone.
    Incomplete,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Versions {
    pub(crate) webwitness: String,
    pub(crate) browser: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Freeze {
    /// Where the pages' clock starts, in ms since the epoch. Absent under `--clock real`.
    pub(crate) clock: Option<i64>,
    /// Under `--clock now` it is the real one, and `clock` is for a run that takes after this one.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) clock_is_real: bool,
    pub(crate) seed: u64,
    pub(crate) seed_crypto: bool,
    pub(crate) stepped_timers: bool,
}

impl Freeze {
    /// Where the pages' clock starts, unless it is the real one.
    pub(crate) fn frozen_at(&self) -> Option<i64> {
        self.clock.filter(|_| !self.clock_is_real)
    }
}

/// Totals at sealing, so that a listing need not open the logs.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Counts {
    pub(crate) steps: u64,
    /// Without the dropped ones.
    pub(crate) requests: u64,
    pub(crate) blocked: u64,
    pub(crate) dropped: u64,
    pub(crate) http_errors: u64,
    pub(crate) console_errors: u64,
    pub(crate) gaps: u64,
    pub(crate) replay_misses: u64,
}

/// A line of `steps.jsonl`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Step {
    pub(crate) t: u64,
    /// From 1.
    pub(crate) step: u32,
    pub(crate) test: Option<u32>,
    /// The set-up or tear-down, shared between tests, that took it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) hook: Option<String>,
    pub(crate) action: String,
    /// The whole phrase, such as `click button "Apply"`; for a mark, the user's label.
    pub(crate) label: String,
    /// From 1, in order of opening.
    pub(crate) tab: u32,
    /// The tab's address after the step.
    pub(crate) url: String,
    pub(crate) before: Option<Capture>,
    pub(crate) after: Option<Capture>,
    /// Why `before` or `after` is missing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) gap: Option<String>,
    /// What the page was still waiting for when `after` was taken.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) unsettled: Option<String>,
    /// Of a `change` step, whose `t` is only when it was noticed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) changed_at: Option<u64>,
    /// Where the page's clock stood in `after`, in ms since the epoch.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) clock: Option<i64>,
    /// The acted-on element in the `before` screenshot, in CSS pixels.
    #[serde(rename = "box", skip_serializing_if = "Option::is_none")]
    pub(crate) element_box: Option<Rect>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) viewport: Option<Viewport>,
    /// A diagnostic tool's answer, as plain text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) answer: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) input: Option<Input>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) setup: Option<Setup>,
}

/// Paths relative to the run. An unchanged state points at the earlier file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Capture {
    pub(crate) screenshot: String,
    pub(crate) dom: String,
    /// Absent in a run from before layouts were recorded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) layout: Option<String>,
}

/// A line of `network.jsonl`. `t` is when the request began.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Exchange {
    pub(crate) t: u64,
    pub(crate) step: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) test: Option<u32>,
    pub(crate) method: String,
    pub(crate) url: String,
    pub(crate) host: String,
    pub(crate) status: Option<u16>,
    pub(crate) kind: Kind,
    pub(crate) decision: Decision,
    pub(crate) reason: String,
    pub(crate) rule: Option<String>,
    /// GraphQL operation names or a `Next-Action` id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) operation: Option<String>,
    pub(crate) source: Source,
    /// Such as `HTTP/1.1`, towards the origin.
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
    pub(crate) error: Option<String>,
    /// What a browser got in place of a response, such as `ERR_CONNECTION_REFUSED`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) net_error: Option<String>,
}

/// How an exchange's `error` begins for each way in which it is cut short.
pub(crate) const BROKE_OFF: &str = "the origin broke off its response";
pub(crate) const CANCELLED: &str = "the client cancelled it";
pub(crate) const STILL_OPEN: &str = "still open when the run ended";

/// The `close` of a socket whose origin hung up without a word (RFC 6455, 7.1.5).
pub(crate) const ABNORMAL_CLOSURE: u16 = 1006;

/// How a step's `gap` ends when that is why.
pub(crate) const TAB_CLOSED: &str = "the tab closed";

/// Name and value pairs, in order.
pub(crate) type Headers = Vec<(String, String)>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    #[default]
    Read,
    Write,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Decision {
    #[default]
    Allowed,
    Approved,
    Blocked,
    Dropped,
}

/// Who answered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Source {
    #[default]
    Network,
    Guard,
    Cache,
    ServiceWorker,
    Replay,
    ReplayMiss,
    /// The client's own route or mock.
    Client,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Timings {
    /// When it reached the proxy, since the proxy started. Finer than `t`, so it tells cause from effect.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) start_ms: Option<f64>,
    /// Until the response's head.
    pub(crate) wait_ms: f64,
    pub(crate) total_ms: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Body {
    /// Names `bodies/SHA256.zst`, by the hash of its decoded, redacted content.
    pub(crate) sha256: Option<String>,
    /// Bytes on the wire.
    pub(crate) size: u64,
    /// Only the start is stored.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) truncated: bool,
    /// Why nothing is stored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) omitted: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct SocketMessage {
    /// Since the socket opened.
    pub(crate) ms: f64,
    pub(crate) from_client: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) base64: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) blocked: bool,
    /// The code with which the origin closed the socket; `text` is its reason.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) close: Option<u16>,
}

/// A line of `guard.jsonl`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct JournalEntry {
    pub(crate) t: u64,
    pub(crate) step: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) test: Option<u32>,
    /// An HTTP method, or in capitals what else was attempted, such as `MESSAGE` or `UPLOAD`.
    pub(crate) method: String,
    pub(crate) url: String,
    pub(crate) kind: Kind,
    pub(crate) decision: Decision,
    pub(crate) reason: String,
    pub(crate) rule: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) operation: Option<String>,
    /// The start of a WebSocket's message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) message: Option<String>,
    /// Where the permission came from: a flag, the settings file, the preset or a person.
    pub(crate) permission: Option<String>,
    /// What would let a blocked request through: flags quoted for a shell, or else advice.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) remedy: Option<String>,
    /// A write that only `--preset observe` let through.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) flagged: bool,
}

/// A line of `output.jsonl`: lines that the command printed together.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Printed {
    pub(crate) t: u64,
    pub(crate) step: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) test: Option<u32>,
    pub(crate) stream: Stream,
    pub(crate) text: String,
    /// What the stream had before this was not kept.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) follows_cut: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Stream {
    Stdout,
    Stderr,
    /// The two went to one place.
    #[default]
    Both,
}

/// A line of `console.jsonl`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Message {
    pub(crate) t: u64,
    pub(crate) step: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) test: Option<u32>,
    pub(crate) kind: MessageKind,
    /// `error`, `warning`, `info`, `log` or `debug`.
    pub(crate) level: String,
    pub(crate) text: String,
    pub(crate) tab: Option<u32>,
    /// `URL:LINE` of the script that spoke.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) location: Option<String>,
    /// Of an error whose text has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) stack: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) download: Option<Download>,
    /// How long a flash had been showing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) shown_ms: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum MessageKind {
    #[default]
    Console,
    Exception,
    Dialog,
    Download,
    /// Text that the page showed and took away by itself.
    Flash,
    /// Something that could not be recorded.
    Gap,
    #[serde(other)]
    Note,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Download {
    pub(crate) name: String,
    pub(crate) origin: String,
    #[serde(rename = "type")]
    pub(crate) media_type: String,
    pub(crate) size: u64,
    pub(crate) sha256: Option<String>,
}

impl Decision {
    pub(crate) fn went_through(self) -> bool {
        matches!(self, Self::Allowed | Self::Approved)
    }
}

impl Message {
    /// A line of our own, stamped now.
    pub(crate) fn ours(kind: MessageKind, text: impl Into<String>) -> Self {
        let level = if kind == MessageKind::Gap { "warning" } else { "info" };
        Self { t: crate::clock::now_ms(), kind, level: level.into(), text: text.into(), ..Self::default() }
    }

    pub(crate) fn with_stack(&self) -> String {
        Vec::from_iter([&self.text].into_iter().chain(&self.stack).map(String::as_str)).join("\n")
    }

    pub(crate) fn is_error(&self) -> bool {
        self.level == "error"
    }
}

/// The first value of a header, whatever the case of its name.
pub(crate) fn header<'a>(headers: &'a [(String, String)], name: &str) -> Option<&'a str> {
    let found = headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
    found.map(|(_, value)| value.as_str())
}

/// Shows each of these enums by its stored name.
macro_rules! display_as_stored {
    ($($name:ty),*) => {$(
        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.serialize(formatter)
            }
        }
    )*};
}
display_as_stored!(Outcome, Status, Kind, Decision, Source, MessageKind);
