//! The manifest, which says what a run was and how it ended.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::code::CoverageExtent;
use super::foreign::{Fate, ForeignBrowser};
use super::reasons::RunFailure;

/// The content of `run.json`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Manifest {
    pub(crate) format: u32,
    pub(crate) id: String,
    pub(crate) command: Vec<String>,
    /// An RFC 3339 time in UTC with milliseconds, so that sorting the strings sorts by time.
    pub(crate) started: String,
    pub(crate) ended: Option<String>,
    /// How many minutes the machine's time zone was ahead of UTC. A local server may have formatted dates in that zone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) utc_offset: Option<i16>,
    pub(crate) status: Status,
    /// Our own exit status.
    pub(crate) exit_code: Option<u8>,
    /// Why the run did not pass.
    pub(crate) failure: Option<RunFailure>,
    pub(crate) git_commit: Option<String>,
    /// Whether tracked files differed from that commit when the run began.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) git_modified: bool,
    pub(crate) versions: Versions,
    /// The flags of the run's first browser that affect how pages look.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) display_flags: Option<Vec<String>>,
    /// The program of the run's first browser.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) browser_program: Option<PathBuf>,
    pub(crate) settings: serde_json::Value,
    /// The `allow` rules that would let the blocked requests to the app's own servers through, in any run.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) proposed_rules: Vec<String>,
    /// How the pages' clock and random numbers were fixed. It is absent under `--no-freeze`, and if the run had no
    /// browser.
    pub(crate) freeze: Option<Freeze>,
    /// Whether the logs include requests that the client itself sent or aborted, and writes by the command's other
    /// processes. It is false in runs from early releases.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) hears_clients: bool,
    /// It is absent unless the run measured which lines ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) coverage: Option<CoverageExtent>,
    /// In a rerun, the step of the first run that could not be taken.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) stopped_at: Option<u32>,
    /// Why a rerun says nothing about the app.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) doubt: Option<String>,
    pub(crate) counts: Counts,
    /// Things that a reviewer should know, such as an origin that was not verified.
    pub(crate) warnings: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) foreign_browsers: Vec<ForeignBrowser>,
    /// The path of the socket that `webwitness watch` connects to. It is set only while the run is in progress.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) control: Option<PathBuf>,
}

impl Manifest {
    pub(crate) fn is_rerun(&self) -> bool {
        self.command.starts_with(&["webwitness".into(), "rerun".into()])
    }

    /// The id of the run that this one took again.
    pub(crate) fn rerun_of(&self) -> Option<&str> {
        self.command.get(2).filter(|_| self.is_rerun()).map(String::as_str)
    }

    /// Yields the browsers that `--foreign-browsers allow` left running unguarded. Every report and export must mention
    /// them.
    pub(crate) fn unguarded(&self) -> impl Iterator<Item = &ForeignBrowser> {
        self.foreign_browsers
            .iter()
            .filter(|browser| browser.fate == Fate::Allowed)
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
    /// Never stored. It is shown for a run that is stored as `running`, but whose process has died.
    Incomplete,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Versions {
    pub(crate) webwitness: String,
    pub(crate) browser: Option<String>,
}

/// How the pages' clock and random numbers were fixed, so that another run can reproduce them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Freeze {
    /// Where the pages' clock starts, in ms since the epoch. It is absent under `--clock real`.
    pub(crate) clock: Option<i64>,
    /// True under `--clock now`. The pages then use the real clock, and `clock` is stored only for replays of this run.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) clock_is_real: bool,
    /// True by default. Each browser context's clock then starts at the real time and stays near it, and `clock` is
    /// where the first one started.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) clock_is_today: bool,
    pub(crate) seed: u64,
    /// Whether the seed was chosen at random. That is done if writes can reach a server, where repeated ids could
    /// collide.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) seed_is_fresh: bool,
    /// Whether the seed also decides the results of `crypto.getRandomValues` and `crypto.randomUUID`.
    pub(crate) seed_crypto: bool,
    /// Whether the run used `--timers stepped`.
    pub(crate) stepped_timers: bool,
}

impl Freeze {
    /// Returns where the pages' clock starts, unless it is the real one.
    pub(crate) fn frozen_at(&self) -> Option<i64> {
        if self.clock_is_real { None } else { self.clock }
    }
}

/// The run's final totals, stored so that listing runs does not have to read their logs.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Counts {
    pub(crate) steps: u64,
    /// Dropped requests are not counted here.
    pub(crate) requests: u64,
    pub(crate) blocked: u64,
    pub(crate) dropped: u64,
    pub(crate) http_errors: u64,
    pub(crate) console_errors: u64,
    /// How many things could not be recorded.
    pub(crate) gaps: u64,
    /// How many requests had no recorded response under `--replay`.
    pub(crate) replay_misses: u64,
}
