//! Defines the command-line flags for the settings. Rules, hosts and times are kept as strings here, so that the same
//! code validates them for flags and for files.

use std::path::PathBuf;

use super::values::{ForeignBrowsers, MissingBaseline, Timers};
use crate::model::policy::Preset;

/// The `--help` heading for the flags that apply only when webwitness wraps a command.
pub(crate) const FOR_THE_COMMAND: &str = "The command";

#[derive(clap::Args, Clone, Debug, Default)]
pub(crate) struct Options {
    /// A suffix for the run's timestamped id
    #[arg(long, help_heading = "The run")]
    pub(crate) name: Option<String>,
    /// The run's whole id; an existing run is never overwritten
    #[arg(long, value_name = "ID", help_heading = "The run")]
    pub(crate) run_id: Option<String>,
    /// What fails the run: blocked (the default), console-error, http-error, diff, changed, broken; or none
    #[arg(long, value_name = "LIST", help_heading = "The run")]
    pub(crate) fail_on: Vec<String>,
    /// Diff against this run at the end, or with git:BRANCH, against the runs of the commit where HEAD left BRANCH
    #[arg(long, value_name = "RUN", help_heading = "The run")]
    pub(crate) baseline: Option<String>,
    /// What happens when --fail-on needs a baseline and there is nothing to compare with [default: fail]
    #[arg(long, value_name = "WHAT", help_heading = "The run")]
    pub(crate) missing_baseline: Option<MissingBaseline>,
    /// Look for a git: baseline in this folder or s3://BUCKET/PREFIX too
    #[arg(long, help_heading = "The run")]
    pub(crate) store: Option<String>,
    /// Record which lines of the pages' scripts and style sheets ran
    #[arg(long, help_heading = "The run")]
    pub(crate) coverage: bool,

    /// Block this host for every method; !HOST is an exception
    #[arg(long, value_name = "HOST", help_heading = "Guard")]
    pub(crate) production: Vec<String>,
    /// Let through what matches, such as 'POST(localhost:3000/api/*)'
    #[arg(long, value_name = "RULE", help_heading = "Guard")]
    pub(crate) allow: Vec<String>,
    /// Hold what matches for a person
    #[arg(long, value_name = "RULE", help_heading = "Guard")]
    pub(crate) ask: Vec<String>,
    /// Block what matches
    #[arg(long, value_name = "RULE", help_heading = "Guard")]
    pub(crate) deny: Vec<String>,
    /// Discard what matches without failing the run, such as analytics
    #[arg(long, value_name = "RULE", help_heading = "Guard")]
    pub(crate) drop: Vec<String>,
    /// Let writes through, but never to production
    #[arg(long, help_heading = "Guard")]
    pub(crate) allow_mutations: bool,
    /// Let what matches reach a production host
    #[arg(long, value_name = "RULE", help_heading = "Guard")]
    pub(crate) allow_production: Vec<String>,
    /// What happens where no rule matches
    #[arg(long, help_heading = "Guard")]
    pub(crate) preset: Option<Preset>,
    /// Class POSTs to this endpoint by their GraphQL operation
    #[arg(long, value_name = "HOST/PATH", help_heading = "Guard")]
    pub(crate) graphql: Vec<String>,
    /// Hold what needs approval this long, even when no one is watching yet
    #[arg(long, value_name = "SECONDS", help_heading = "Guard")]
    pub(crate) wait_approval: Option<String>,
    /// Ask this program about what needs approval: it reads the request as JSON, and exits with 0 to allow it
    #[arg(long, value_name = "COMMAND", help_heading = "Guard")]
    pub(crate) approver: Option<String>,
    /// Refuse every host that is not loopback, before any DNS look-up
    #[arg(long, help_heading = "Guard")]
    pub(crate) loopback_only: bool,

    /// What happens to an automated browser that is not the run's own [default: stop]
    #[arg(long, value_name = "WHAT", help_heading = FOR_THE_COMMAND)]
    pub(crate) foreign_browsers: Option<ForeignBrowsers>,
    /// Judge all of the command's own requests, and not only by production and deny
    #[arg(long, help_heading = FOR_THE_COMMAND)]
    pub(crate) proxy_env: bool,
    /// Give the command a network whose only way out is the guard (Linux)
    #[arg(long, help_heading = FOR_THE_COMMAND)]
    pub(crate) isolate: bool,
    /// Let the command reach this unread, such as its model's API or a database
    #[arg(long, value_name = "HOST[:PORT]", help_heading = FOR_THE_COMMAND)]
    pub(crate) passthrough: Vec<String>,

    /// Use this address for a name, in place of DNS
    #[arg(long, value_name = "NAME=IP", help_heading = "Reaching origins")]
    pub(crate) resolve: Vec<String>,
    /// Also trust the certificates in this PEM file
    #[arg(long, value_name = "FILE", help_heading = "Reaching origins")]
    pub(crate) upstream_ca: Vec<PathBuf>,
    /// Do not verify this host's certificate
    #[arg(long, value_name = "HOST", help_heading = "Reaching origins")]
    pub(crate) insecure_upstream: Vec<String>,
    /// Reach origins through this HTTP proxy
    #[arg(long, value_name = "URL", help_heading = "Reaching origins")]
    pub(crate) upstream_proxy: Option<String>,
    /// Answer 504 when an origin is silent this long [default: 120]
    #[arg(long, value_name = "SECONDS", help_heading = "Reaching origins")]
    pub(crate) upstream_timeout: Option<String>,
    /// Answer from this run's record, not from the network
    #[arg(long, value_name = "RUN", help_heading = "Reaching origins")]
    pub(crate) replay: Option<String>,
    /// Answer all but documents, scripts, styles and other assets from this run's record, and send no write
    #[arg(
        long,
        value_name = "RUN",
        conflicts_with = "replay",
        help_heading = "Reaching origins"
    )]
    pub(crate) replay_data: Option<String>,
    /// Send what matches to the network despite --replay
    #[arg(long, value_name = "RULE", help_heading = "Reaching origins")]
    pub(crate) live: Vec<String>,

    /// Where the pages' clock starts: a date, an RFC 3339 time, now or real [default: frozen at the real time]
    #[arg(long, value_name = "TIME", help_heading = "Reproducibility")]
    pub(crate) clock: Option<String>,
    /// How the pages' timers fire
    #[arg(long, help_heading = "Reproducibility")]
    pub(crate) timers: Option<Timers>,
    /// The seed of Math.random [default: 0, or a fresh one if a write can reach a server]
    #[arg(long, value_name = "N", help_heading = "Reproducibility")]
    pub(crate) seed: Option<u64>,
    /// Seed crypto.getRandomValues and randomUUID too
    #[arg(long, help_heading = "Reproducibility")]
    pub(crate) seed_crypto: bool,
    /// Leave clock, randomness and animations alone
    #[arg(long, help_heading = "Reproducibility")]
    pub(crate) no_freeze: bool,

    /// The Chromium or Chrome executable
    #[arg(long, value_name = "PATH", help_heading = "Browser")]
    pub(crate) browser: Option<PathBuf>,
    /// Show the browser's window
    #[arg(long, help_heading = "Browser")]
    pub(crate) headed: bool,
    /// Keep the browser's profile in this folder, in place of a fresh one
    #[arg(long, value_name = "DIR", help_heading = "Browser")]
    pub(crate) profile: Option<PathBuf>,
}
