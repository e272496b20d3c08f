//! The settings in force, and what `run.json` and the warnings say of them.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};
use url::Url;

use super::values::{Clock, FailOn, ForeignBrowsers, Timers};
use crate::policy::{HostPattern, Policy, Preset, Rule};

/// `docs/settings.md` describes each of these.
#[derive(Clone, Debug)]
pub(crate) struct Settings {
    /// The project's.
    pub(crate) file: Option<PathBuf>,
    pub(crate) personal_file: Option<PathBuf>,
    /// What was read, but may not be what was meant.
    pub(super) doubts: Vec<String>,
    pub(crate) name: Option<String>,
    pub(crate) run_id: Option<String>,
    pub(crate) policy: Policy,
    pub(crate) wait_approval: Option<Duration>,
    pub(crate) upstream_ca: Vec<PathBuf>,
    pub(crate) insecure_upstream: Vec<HostPattern>,
    pub(crate) upstream_proxy: Option<Url>,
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
    pub(crate) baseline: Option<String>,
    pub(crate) live: Vec<Rule>,
    /// Empty for `none`.
    pub(crate) fail_on: Vec<FailOn>,
    pub(crate) browser: Option<PathBuf>,
    pub(crate) headed: bool,
    pub(crate) profile: Option<PathBuf>,
    /// Of the run that is taken again. No flag or file sets them.
    pub(crate) display_flags: Option<Vec<String>>,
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
    /// For `run.json`: what is set, under the file's keys, without the upstream proxy's credentials.
    pub(crate) fn in_force(&self) -> Value {
        let policy = &self.policy;
        let resolve: Vec<_> = policy.resolve.iter().map(|(name, address)| format!("{name}={address}")).collect();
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
            ("wait_approval", json!(self.wait_approval.map(|wait| wait.as_secs_f64()))),
            ("loopback_only", json!(policy.loopback_only)),
            ("resolve", json!(resolve)),
            ("upstream_ca", self.upstream_ca.iter().map(path).collect()),
            ("insecure_upstream", texts(&self.insecure_upstream)),
            ("upstream_proxy", json!(self.upstream_proxy.as_ref().map(|url| url.origin().ascii_serialization()))),
            ("foreign_browsers", json!(Some(self.foreign_browsers).filter(|it| *it != ForeignBrowsers::default()))),
            ("spare_browsers", json!(self.spare_browsers)),
            ("proxy_env", json!(self.proxy_env)),
            ("isolate", json!(self.isolate)),
            ("passthrough", texts(&self.passthrough)),
            ("clock", json!(self.clock.map(|clock| clock.to_string()))),
            ("timers", json!(self.timers)),
            ("seed", json!(self.seed)),
            ("seed_crypto", json!(self.seed_crypto)),
            ("no_freeze", json!(self.no_freeze)),
            ("replay", json!(self.replay)),
            ("live", texts(&self.live)),
            ("baseline", json!(self.baseline)),
            ("fail_on", if self.fail_on.is_empty() { json!(["none"]) } else { texts(&self.fail_on) }),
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

    /// Settings that are valid, but unlikely to do what was meant.
    pub(crate) fn warnings(&self) -> Vec<String> {
        let policy = &self.policy;
        let has_no_production = policy.production.iter().all(|entry| entry.is_exception);
        let unprotected = "lets writes reach every host, as no production host is named; name yours with --production";
        let warnings = [
            (has_no_production && policy.allow_mutations.is_some(), format!("--allow-mutations {unprotected}")),
            (has_no_production && policy.preset == Preset::Observe, format!("--preset observe {unprotected}")),
            (
                has_no_production && !policy.allow_production.is_empty(),
                "--allow-production does nothing, as no production host is named; use --allow".into(),
            ),
            (
                self.fail_on.contains(&FailOn::Diff) && self.baseline.is_none(),
                "--fail-on diff does nothing without --baseline RUN".into(),
            ),
            (
                self.fail_on.contains(&FailOn::Changed) && self.baseline.is_none(),
                "--fail-on changed does nothing without a baseline, such as --baseline git:main".into(),
            ),
        ];
        let warnings = warnings.into_iter().filter_map(|(applies, warning)| applies.then_some(warning));
        self.doubts.iter().cloned().chain(warnings).collect()
    }
}

pub(super) fn texts(items: &[impl ToString]) -> Value {
    items.iter().map(ToString::to_string).collect()
}
