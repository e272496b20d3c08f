//! The small values of flags and settings, from text.

use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;
use std::time::Duration;

use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;
use url::Url;

use crate::policy::{Name, closest};

const MAX_WAIT: Duration = Duration::from_secs(7 * 24 * 3600);

/// Where the pages' clock starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Clock {
    /// Milliseconds since the epoch.
    At(i64),
    Now,
    Real,
}

/// How the pages' timers fire.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize, serde::Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Timers {
    /// In real time
    Real,
    /// Only as steps are captured, for identical runs
    Stepped,
}

/// What happens to an automated browser that is not the run's own.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    clap::ValueEnum,
    serde::Serialize,
    serde::Deserialize,
    schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ForeignBrowsers {
    /// End it at once, and fail the run
    #[default]
    Stop,
    /// Leave it running unguarded, with a warning on the run
    Allow,
}

/// What can fail a run whose command passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum FailOn {
    Blocked,
    ConsoleError,
    HttpError,
    Diff,
    Changed,
}

const CONDITIONS: [(&str, Option<FailOn>); 6] = [
    ("blocked", Some(FailOn::Blocked)),
    ("console-error", Some(FailOn::ConsoleError)),
    ("http-error", Some(FailOn::HttpError)),
    ("diff", Some(FailOn::Diff)),
    ("changed", Some(FailOn::Changed)),
    ("none", None),
];

/// A comma list, in which `None` stands for `none`.
pub(super) fn conditions(list: &str) -> Result<Vec<Option<FailOn>>, String> {
    let words = CONDITIONS.map(|(word, _)| word);
    let condition = |typed: &str| {
        let found = CONDITIONS.iter().find(|(word, _)| word.eq_ignore_ascii_case(&typed.replace('_', "-")));
        found.map(|(_, condition)| *condition).ok_or_else(|| match closest(typed, words) {
            Some(word) => format!("{typed:?} is not a condition; did you mean {word:?}?"),
            None => format!("{typed:?} is not a condition; choose from {}", words.join(", ")),
        })
    };
    list.split(',').map(str::trim).map(condition).collect()
}

pub(super) fn pinned_address(text: &str) -> Result<(Name, IpAddr), String> {
    let parsed = text.split_once('=').and_then(|(name, address)| {
        let name =
            Name::parse(name.trim()).filter(|name| matches!(name, Name::Domain(domain) if !domain.contains('*')));
        name.zip(address.trim().trim_matches(['[', ']']).parse().ok())
    });
    parsed.ok_or_else(|| "write one name and its address, such as app.test=127.0.0.1".into())
}

pub(super) fn proxy_url(text: &str) -> Result<Url, String> {
    let url = if text.contains("://") { Url::parse(text) } else { Url::parse(&format!("http://{text}")) };
    url.ok()
        .filter(|url| url.scheme() == "http")
        .ok_or_else(|| "write an HTTP proxy's URL, such as http://proxy.example.com:3128".into())
}

/// Seconds, or a span such as `2m`.
pub(super) fn wait(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let wait = seconds.or_else(|| humantime::parse_duration(text).ok()).filter(|wait| *wait <= MAX_WAIT);
    wait.ok_or_else(|| "write a number of seconds, up to a week's".into())
}

pub(super) fn size(text: &str) -> Result<u64, String> {
    text.parse::<bytesize::ByteSize>()
        .map(|size| size.0)
        .map_err(|_| "write a number of bytes, or a size such as \"8 MiB\"".into())
}

pub(super) fn pattern(text: &str) -> Result<String, String> {
    regex::Regex::new(text).map(|_| text.into()).map_err(|error| error.to_string())
}

impl FromStr for Clock {
    type Err = String;

    /// A time with no zone is in UTC, as the pages are.
    fn from_str(text: &str) -> Result<Self, String> {
        let time = || {
            ["", "Z", ":00Z", "T00:00:00Z"]
                .iter()
                .find_map(|rest| OffsetDateTime::parse(&format!("{text}{rest}"), &Rfc3339).ok())
        };
        match text.to_ascii_lowercase().as_str() {
            "now" => Ok(Self::Now),
            "real" => Ok(Self::Real),
            _ => time().map(|time| Self::At(time.unix_timestamp() * 1000 + i64::from(time.millisecond()))).ok_or_else(
                || "write a date such as 2026-07-04, a time such as 2026-07-04T09:30:00Z, now or real".into(),
            ),
        }
    }
}

impl fmt::Display for Clock {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::At(epoch_ms) => formatter.write_str(&crate::clock::rfc3339(*epoch_ms)),
            Self::Now => formatter.write_str("now"),
            Self::Real => formatter.write_str("real"),
        }
    }
}

impl fmt::Display for FailOn {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .write_str(CONDITIONS.iter().find(|(_, condition)| *condition == Some(*self)).map_or("", |(word, _)| word))
    }
}

/// Text to look for, which would be found everywhere if it were empty.
pub(super) fn phrase(text: &str) -> Result<String, String> {
    let is_telling = text.chars().any(char::is_alphanumeric);
    is_telling
        .then(|| text.into())
        .ok_or("write part of a command line, such as \"--print-to-pdf\"; there are no wildcards".into())
}
