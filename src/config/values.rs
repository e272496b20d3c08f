//! Parses the small values of flags and settings, such as times, sizes and lists of conditions.

use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;
use std::time::Duration;

use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;
use url::Url;

use crate::model::policy::{Name, closest};

const MAX_WAIT: Duration = Duration::from_secs(7 * 24 * 3600);

/// Where the pages' clock starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Clock {
    /// The clock starts at this many milliseconds since the epoch.
    At(i64),
    /// Pages use the real clock. The start time is recorded, so that a replay can start its clock there.
    Now,
    /// Pages use the real clock, and no start time is recorded.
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

/// What happens to a run that must not differ from its baseline, and finds nothing to compare with.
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
pub(crate) enum MissingBaseline {
    /// Exit with 125, unless HEAD is on the baseline's branch
    #[default]
    Fail,
    /// Pass, with a warning
    Allow,
}

/// A condition that fails a run even though its command succeeded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum FailOn {
    /// The guard blocked a request.
    Blocked,
    ConsoleError,
    HttpError,
    /// Anything differs from the baseline.
    Diff,
    /// Something that a person could see or feel differs from the baseline.
    Changed,
    /// Something that worked in the baseline has stopped working.
    Broken,
}

impl FailOn {
    pub(crate) fn needs_baseline(self) -> bool {
        matches!(self, Self::Diff | Self::Changed | Self::Broken)
    }
}

/// The words that `fail_on` accepts.
const CONDITIONS: [(&str, Option<FailOn>); 7] = [
    ("blocked", Some(FailOn::Blocked)),
    ("console-error", Some(FailOn::ConsoleError)),
    ("http-error", Some(FailOn::HttpError)),
    ("diff", Some(FailOn::Diff)),
    ("changed", Some(FailOn::Changed)),
    ("broken", Some(FailOn::Broken)),
    ("none", None),
];

/// Parses a comma-separated list of `fail_on` conditions. The word `none` gives `None`.
pub(super) fn conditions(list: &str) -> Result<Vec<Option<FailOn>>, String> {
    list.split(',').map(str::trim).map(condition).collect()
}

fn condition(typed: &str) -> Result<Option<FailOn>, String> {
    let with_hyphens = typed.replace('_', "-");
    if let Some((_, condition)) = CONDITIONS
        .iter()
        .find(|(word, _)| word.eq_ignore_ascii_case(&with_hyphens))
    {
        return Ok(*condition);
    }
    let words = CONDITIONS.map(|(word, _)| word);
    Err(match closest(typed, words) {
        Some(word) => format!("{typed:?} is not a condition; did you mean {word:?}?"),
        None => format!("{typed:?} is not a condition; choose from {}", words.join(", ")),
    })
}

/// Parses `NAME=IP`. The name must be one domain, and not an address or a wildcard.
pub(super) fn pinned_address(text: &str) -> Result<(Name, IpAddr), String> {
    if let Some((name, address)) = text.split_once('=')
        && let Some(Name::Domain(domain)) = Name::parse(name.trim())
        && !domain.contains('*')
        && let Ok(address) = address.trim().trim_matches(['[', ']']).parse()
    {
        return Ok((Name::Domain(domain), address));
    }
    Err("write one name and its address, such as app.test=127.0.0.1".into())
}

/// Parses the URL of an HTTP proxy. The `http://` may be left out.
pub(super) fn proxy_url(text: &str) -> Result<Url, String> {
    let url = if text.contains("://") {
        Url::parse(text)
    } else {
        Url::parse(&format!("http://{text}"))
    };
    url.ok()
        .filter(|url| url.scheme() == "http")
        .ok_or_else(|| "write an HTTP proxy's URL, such as http://proxy.example.com:3128".into())
}

/// Parses a number of seconds, or a duration such as `2m`.
pub(super) fn wait(text: &str) -> Result<Duration, String> {
    let seconds = text
        .parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let wait = seconds
        .or_else(|| humantime::parse_duration(text).ok())
        .filter(|wait| *wait <= MAX_WAIT);
    wait.ok_or_else(|| "write a number of seconds, up to a week's".into())
}

/// Parses a number of bytes, or a size such as `8 MiB`.
pub(super) fn size(text: &str) -> Result<u64, String> {
    text.parse::<bytesize::ByteSize>()
        .map(|size| size.0)
        .map_err(|_| "write a number of bytes, or a size such as \"8 MiB\"".into())
}

/// Checks that `text` is a valid regular expression, and returns it unchanged.
pub(super) fn pattern(text: &str) -> Result<String, String> {
    regex::Regex::new(text)
        .map(|_| text.into())
        .map_err(|error| error.to_string())
}

/// Checks a `spare_browsers` entry, which is searched for in command lines. An entry with no letter or digit would
/// match nearly all of them.
pub(super) fn phrase(text: &str) -> Result<String, String> {
    if !text.chars().any(char::is_alphanumeric) {
        return Err("write part of a command line, such as \"--print-to-pdf\"; there are no wildcards".into());
    }
    Ok(text.into())
}

impl FromStr for Clock {
    type Err = String;

    /// A time with no zone is read as UTC, which is the pages' default time zone.
    fn from_str(text: &str) -> Result<Self, String> {
        if text.eq_ignore_ascii_case("now") {
            return Ok(Self::Now);
        }
        if text.eq_ignore_ascii_case("real") {
            return Ok(Self::Real);
        }
        // The text may leave out the zone, the seconds, or the whole time of day.
        for omitted in ["", "Z", ":00Z", "T00:00:00Z"] {
            if let Ok(time) = OffsetDateTime::parse(&format!("{text}{omitted}"), &Rfc3339) {
                return Ok(Self::At(time.unix_timestamp() * 1000 + i64::from(time.millisecond())));
            }
        }
        Err("write a date such as 2026-07-04, a time such as 2026-07-04T09:30:00Z, now or real".into())
    }
}

impl fmt::Display for Clock {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::At(epoch_ms) => formatter.write_str(&crate::system::clock::rfc3339(*epoch_ms)),
            Self::Now => formatter.write_str("now"),
            Self::Real => formatter.write_str("real"),
        }
    }
}

impl fmt::Display for FailOn {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(
            CONDITIONS
                .iter()
                .find(|(_, condition)| *condition == Some(*self))
                .map_or("", |(word, _)| word),
        )
    }
}
