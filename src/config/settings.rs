//! The merged settings, their summary for `run.json`, and the warnings about them.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};
use url::Url;

use super::approver::Approver;
use super::values::{Clock, FailOn, ForeignBrowsers, MissingBaseline, Timers};
use crate::model::policy::{HostPattern, Policy, Preset, Rule};
use crate::model::run::{Freeze, TestName};

/// The settings in force for one command. `docs/settings.md` describes each of them.
#[derive(Clone, Debug)]
pub(crate) struct Settings {
    /// The project's settings file.
    pub(crate) file: Option<PathBuf>,
    /// The user's settings file for all their projects.
    pub(crate) personal_file: Option<PathBuf>,
    /// Warnings about values that were accepted, but may not be what was meant.
    pub(super) parse_warnings: Vec<String>,
    pub(crate) name: Option<String>,
    pub(crate) run_id: Option<String>,
    pub(crate) policy: Policy,
    pub(crate) wait_approval: Option<Duration>,
    /// The programs that answer held requests, from the lowest precedence to the highest.
    pub(crate) approvers: Vec<Approver>,
    pub(crate) upstream_ca: Vec<PathBuf>,
    pub(crate) insecure_upstream: Vec<HostPattern>,
    pub(crate) upstream_proxy: Option<Url>,
    /// Whether to use the upstream proxy that webwitness's own environment variables name. No flag or file sets it.
    pub(crate) inherits_proxy: bool,
    pub(crate) upstream_timeout: Duration,
    pub(crate) foreign_browsers: ForeignBrowsers,
    pub(crate) spare_browsers: Vec<String>,
    pub(crate) proxy_env: bool,
    pub(crate) isolate: bool,
    pub(crate) passthrough: Vec<HostPattern>,
    pub(crate) clock: Option<Clock>,
    pub(crate) timers: Option<Timers>,
    pub(crate) seed: Option<u64>,
    pub(crate) seed_crypto: bool,
    pub(crate) no_freeze: bool,
    pub(crate) replay: Option<String>,
    /// Whether `replay` answers only the requests for data, as under `--replay-data`.
    pub(crate) replays_only_data: bool,
    /// Whether to record which lines of the pages' scripts and style sheets ran.
    pub(crate) coverage: bool,
    /// The shell command that puts the app's data back before a rerun. It is never stored in a run.
    pub(crate) reset: Option<String>,
    pub(crate) baseline: Option<String>,
    pub(crate) missing_baseline: MissingBaseline,
    pub(crate) live: Vec<Rule>,
    /// The conditions that fail the run. The list is empty for `none`.
    pub(crate) fail_on: Vec<FailOn>,
    pub(crate) browser: Option<PathBuf>,
    pub(crate) headed: bool,
    pub(crate) profile: Option<PathBuf>,
    /// In a rerun, the browser's display flags from the original run. No flag or file sets them.
    pub(crate) display_flags: Option<Vec<String>>,
    /// In a rerun, the original run's browser. No flag or file sets it.
    pub(crate) earlier_browser: Option<PathBuf>,
    /// In a rerun, the original run's clock and random seed. No flag or file sets it.
    pub(crate) earlier_freeze: Option<Freeze>,
    /// Whether to run the tests that differ from the baseline once more, as `run --confirm` asks.
    pub(crate) confirms: bool,
    /// In that second run, the only tests to run. No flag or file sets them.
    pub(crate) only_tests: Vec<TestName>,
    pub(crate) redact_env: Vec<String>,
    pub(crate) redact_names: Vec<String>,
    pub(crate) redact_except: Vec<String>,
    pub(crate) mask: Vec<String>,
    pub(crate) upload_dirs: Vec<PathBuf>,
    pub(crate) max_upload_size: Option<u64>,
    pub(crate) max_upload_files: usize,
    pub(crate) max_request_body: u64,
    pub(crate) max_response_body: u64,
    pub(crate) max_tabs: usize,
    pub(crate) ignore_selectors: Vec<String>,
    pub(crate) ignore_patterns: Vec<String>,
    pub(crate) store: Option<String>,
}

impl Settings {
    /// The settings for recording the same command again, only to learn what varies. Such a run has no baseline and no
    /// condition that fails it. If its id is given, `suffix` is added to that.
    pub(crate) fn as_repeat(&self, suffix: &str) -> Self {
        Self {
            run_id: self.run_id.as_ref().map(|id| format!("{id}-{suffix}")),
            baseline: None,
            fail_on: Vec::new(),
            confirms: false,
            ..self.clone()
        }
    }

    /// Returns the settings as JSON for `run.json`, under the keys of `webwitness.toml`. Null, false and empty values
    /// are left out, and so are the upstream proxy's credentials.
    pub(crate) fn in_force(&self) -> Value {
        let policy = &self.policy;
        let resolve: Vec<_> = policy
            .resolve
            .iter()
            .map(|(name, address)| format!("{name}={address}"))
            .collect();
        let path = |path: &PathBuf| path.to_string_lossy().into_owned();
        let all = [
            ("file", json!(self.file.as_ref().map(path))),
            ("personal_file", json!(self.personal_file.as_ref().map(path))),
            ("preset", json!(policy.preset)),
            ("production", texts(&policy.production)),
            ("drop", texts(&policy.drop)),
            ("deny", texts(&policy.deny)),
            ("ask", texts(&policy.ask)),
            ("allow", texts(&policy.allow)),
            ("allow_production", texts(&policy.allow_production)),
            ("allow_mutations", json!(policy.allow_mutations.is_some())),
            ("ask_production", json!(policy.ask_production.is_some())),
            ("graphql", texts(&policy.graphql)),
            (
                "wait_approval",
                json!(self.wait_approval.map(|wait| wait.as_secs_f64())),
            ),
            ("approver", json!(self.approvers.last().map(ToString::to_string))),
            ("loopback_only", json!(policy.loopback_only)),
            ("resolve", json!(resolve)),
            ("upstream_ca", self.upstream_ca.iter().map(path).collect()),
            ("insecure_upstream", texts(&self.insecure_upstream)),
            (
                "upstream_proxy",
                json!(
                    self.upstream_proxy
                        .as_ref()
                        .map(|url| url.origin().ascii_serialization())
                ),
            ),
            (
                "foreign_browsers",
                json!(Some(self.foreign_browsers).filter(|choice| *choice != ForeignBrowsers::default())),
            ),
            ("spare_browsers", json!(self.spare_browsers)),
            ("proxy_env", json!(self.proxy_env)),
            ("isolate", json!(self.isolate)),
            ("passthrough", texts(&self.passthrough)),
            ("clock", json!(self.clock.map(|clock| clock.to_string()))),
            ("timers", json!(self.timers)),
            ("seed", json!(self.seed)),
            ("seed_crypto", json!(self.seed_crypto)),
            ("no_freeze", json!(self.no_freeze)),
            (
                if self.replays_only_data {
                    "replay_data"
                } else {
                    "replay"
                },
                json!(self.replay),
            ),
            ("coverage", json!(self.coverage)),
            ("live", texts(&self.live)),
            ("baseline", json!(self.baseline)),
            (
                "missing_baseline",
                json!(Some(self.missing_baseline).filter(|choice| *choice != MissingBaseline::default())),
            ),
            (
                "fail_on",
                if self.fail_on.is_empty() {
                    json!(["none"])
                } else {
                    texts(&self.fail_on)
                },
            ),
            ("browser", json!(self.browser.as_ref().map(path))),
            ("headed", json!(self.headed)),
            ("profile", json!(self.profile.as_ref().map(path))),
            ("redact_env", json!(self.redact_env)),
            ("redact_names", json!(self.redact_names)),
            ("redact_except", json!(self.redact_except)),
            ("mask", json!(self.mask)),
            ("max_request_body", json!(self.max_request_body)),
            ("max_response_body", json!(self.max_response_body)),
            ("ignore_selectors", json!(self.ignore_selectors)),
            ("ignore_patterns", json!(self.ignore_patterns)),
        ];
        let is_set =
            |value: &Value| !value.is_null() && *value != false && value.as_array().is_none_or(|list| !list.is_empty());
        all.into_iter().filter(|(_, value)| is_set(value)).collect()
    }

    /// Whether a page's write request could reach a server even if nobody is in `webwitness watch` when the run starts.
    pub(crate) fn lets_writes_through(&self) -> bool {
        let is_offline = self.replay.is_some() && self.live.is_empty();
        let may_be_approved = self.wait_approval.is_some() || !self.approvers.is_empty();
        !is_offline && (self.policy.allows_some_write() || may_be_approved)
    }

    /// Returns a warning for each setting that is valid, but unlikely to do what was meant.
    pub(crate) fn warnings(&self) -> Vec<String> {
        let policy = &self.policy;
        let mut warnings = self.parse_warnings.clone();
        let has_no_production = policy.production.iter().all(|entry| entry.is_exception);
        if has_no_production {
            let unprotected =
                "lets writes reach every host, as no production host is named; name yours with --production";
            if policy.allow_mutations.is_some() {
                warnings.push(format!("--allow-mutations {unprotected}"));
            }
            if policy.preset == Preset::Observe {
                warnings.push(format!("--preset observe {unprotected}"));
            }
            if !policy.allow_production.is_empty() {
                warnings.push("--allow-production does nothing, as no production host is named; use --allow".into());
            }
        }
        if self.baseline.is_none() {
            for condition in self.fail_on.iter().filter(|condition| condition.needs_baseline()) {
                warnings.push(format!(
                    "--fail-on {condition} does nothing without --baseline, such as --baseline git:main"
                ));
            }
        }
        warnings
    }
}

/// Converts `items` to a JSON array of strings.
pub(super) fn texts(items: &[impl ToString]) -> Value {
    items.iter().map(ToString::to_string).collect()
}
