//! Merges the user's personal file, the project's file and the flags, in that order. Lists are concatenated, and for a
//! single value the later source wins.

use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};

use super::file::Keys;
use super::layers::{Flag, Layer, Layers, NO_FLAG};
use super::options::Options;
use super::settings::Settings;
use super::values::{self, FailOn};
use super::{locate, names};
use crate::model::policy::{Form, HostPattern, Name, Policy, Production, RuleKind, Scope, SettingSource};

const DEFAULT_UPSTREAM_TIMEOUT: Duration = Duration::from_secs(120);
const DEFAULT_MAX_UPLOAD_FILES: usize = 20;
const DEFAULT_MAX_REQUEST_BODY: u64 = 1 << 20;
const DEFAULT_MAX_RESPONSE_BODY: u64 = 32 << 20;
const DEFAULT_MAX_TABS: usize = 10;

/// One entry of the `resolve` setting.
struct PinnedAddress {
    name: Name,
    address: IpAddr,
    scope: Scope,
}

impl Settings {
    /// Reads the user's personal settings file and the nearest project file at or above the working directory, and
    /// applies the flags on top.
    pub(crate) fn load(flags: &Options) -> Result<Self> {
        let found = locate::all(&working_dir()?);
        let mut files = Vec::new();
        if let Some(path) = &found.person {
            files.push(Layer::read(path, Scope::Person)?);
        }
        if let Some(path) = &found.project {
            files.push(Layer::read(path, Scope::Project)?);
        }
        let layers = Layers {
            files,
            warnings: found.warnings.into(),
        };
        layers.merge(flags)
    }

    /// Makes settings from the flags alone, without reading any file.
    pub(crate) fn from_flags(flags: &Options) -> Result<Self> {
        Layers::default().merge(flags)
    }
}

impl Layers {
    fn merge(self, flags: &Options) -> Result<Settings> {
        let policy = self.policy(flags)?;
        let upload_dirs = self.upload_dirs();
        let redact_env = self.redact_env();
        let isolate = flags.isolate || self.any(|keys| keys.isolate);
        let replayed_data_in_file = self
            .run_reference(|keys| &keys.replay_data)
            .filter(|_| flags.replay.is_none());
        let replayed_data = flags.replay_data.clone().or(replayed_data_in_file);
        Ok(Settings {
            file: self.path_of(Scope::Project),
            personal_file: self.path_of(Scope::Person),
            name: flags.name.clone().or(self.last(|layer| layer.keys.name.clone())),
            run_id: flags.run_id.clone().or(self.last(|layer| layer.keys.run_id.clone())),
            wait_approval: self.value(
                Flag::single("--wait-approval", &flags.wait_approval),
                |keys| &keys.wait_approval,
                values::wait,
            )?,
            approvers: self.approvers(flags)?,
            foreign_browsers: flags
                .foreign_browsers
                .or(self.last(|layer| layer.keys.foreign_browsers))
                .unwrap_or_default(),
            spare_browsers: self.list(NO_FLAG, |keys| &keys.spare_browsers, |text, _| values::phrase(text))?,
            upstream_ca: self.upstream_ca(flags),
            insecure_upstream: self.list(
                Flag::repeated("--insecure-upstream", &flags.insecure_upstream),
                |keys| &keys.insecure_upstream,
                |text, source| self.parse_and_warn(text, source, Form::Host, RuleKind::Allowing),
            )?,
            upstream_proxy: self.value(
                Flag::single("--upstream-proxy", &flags.upstream_proxy),
                |keys| &keys.upstream_proxy,
                values::proxy_url,
            )?,
            inherits_proxy: true,
            upstream_timeout: self
                .value(
                    Flag::single("--upstream-timeout", &flags.upstream_timeout),
                    |keys| &keys.upstream_timeout,
                    values::wait,
                )?
                .unwrap_or(DEFAULT_UPSTREAM_TIMEOUT),
            proxy_env: isolate || flags.proxy_env || self.any(|keys| keys.proxy_env),
            isolate,
            passthrough: self.passthrough(flags, &policy)?,
            clock: self.value(Flag::single("--clock", &flags.clock), |keys| &keys.clock, str::parse)?,
            timers: flags.timers.or(self.last(|layer| layer.keys.timers)),
            seed: flags.seed.or(self.last(|layer| layer.keys.seed)),
            seed_crypto: flags.seed_crypto || self.any(|keys| keys.seed_crypto),
            no_freeze: flags.no_freeze || self.any(|keys| keys.no_freeze),
            replays_only_data: replayed_data.is_some(),
            replay: replayed_data
                .or(flags.replay.clone())
                .or(self.run_reference(|keys| &keys.replay)),
            coverage: flags.coverage || self.any(|keys| keys.coverage),
            reset: self.last(|layer| layer.keys.reset.clone()),
            baseline: flags.baseline.clone().or(self.run_reference(|keys| &keys.baseline)),
            missing_baseline: flags
                .missing_baseline
                .or(self.last(|layer| layer.keys.missing_baseline))
                .unwrap_or_default(),
            live: self.rules(
                Flag::repeated("--live", &flags.live),
                |keys| &keys.live,
                RuleKind::Allowing,
            )?,
            fail_on: self.fail_on(flags)?,
            browser: flags
                .browser
                .clone()
                .or(self.last(|layer| Some(layer.name_or_path(layer.keys.browser.as_ref()?)))),
            headed: flags.headed || self.any(|keys| keys.headed),
            profile: flags
                .profile
                .clone()
                .or(self.last(|layer| Some(layer.path(layer.keys.profile.as_ref()?)))),
            display_flags: None,
            earlier_browser: None,
            confirms: false,
            only_tests: Vec::new(),
            earlier_freeze: None,
            redact_env,
            redact_names: self.all(|layer| layer.keys.redact_names.clone()),
            redact_except: self.all(|layer| layer.keys.redact_except.clone()),
            mask: self.all(|layer| layer.keys.mask.clone()),
            upload_dirs: upload_dirs.unwrap_or(vec![self.project_dir()?, std::env::temp_dir()]),
            max_upload_size: self.value(NO_FLAG, |keys| &keys.max_upload_size, values::size)?,
            max_upload_files: self
                .last(|layer| layer.keys.max_upload_files)
                .unwrap_or(DEFAULT_MAX_UPLOAD_FILES),
            max_request_body: self
                .value(NO_FLAG, |keys| &keys.max_request_body, values::size)?
                .unwrap_or(DEFAULT_MAX_REQUEST_BODY),
            max_response_body: self
                .value(NO_FLAG, |keys| &keys.max_response_body, values::size)?
                .unwrap_or(DEFAULT_MAX_RESPONSE_BODY),
            max_tabs: self
                .last(|layer| layer.keys.max_tabs)
                .map_or(DEFAULT_MAX_TABS, usize::from),
            ignore_selectors: self.all(|layer| layer.keys.ignore_selectors.clone()),
            ignore_patterns: self.untrimmed(NO_FLAG, |keys| &keys.ignore_patterns, |text, _| values::pattern(text))?,
            store: flags.store.clone().or(self.last(|layer| layer.keys.store.clone())),
            policy,
            // This comes last, because reading the settings above adds to the warnings.
            parse_warnings: self.warnings.take(),
        })
    }

    fn path_of(&self, scope: Scope) -> Option<PathBuf> {
        let layer = self.files.iter().find(|layer| layer.scope == scope)?;
        Some(layer.file.path.clone())
    }

    /// Returns the folder of the project's settings file, or the working directory if there is no such file.
    fn project_dir(&self) -> Result<PathBuf> {
        if let Some(file) = self.path_of(Scope::Project)
            && let Some(dir) = file.parent()
        {
            return Ok(dir.to_owned());
        }
        working_dir()
    }

    /// Reads a setting that names a run. A path is resolved against its file, but `git:BRANCH` and a URL are not paths.
    fn run_reference(&self, key: fn(&Keys) -> &Option<String>) -> Option<String> {
        self.last(|layer| {
            let name = key(&layer.keys).as_ref()?;
            if name.starts_with("git:") || name.contains("://") {
                return Some(name.clone());
            }
            Some(layer.name_or_path(name).to_string_lossy().into_owned())
        })
    }

    /// Unlike other lists, `upload_dirs` is not concatenated: the last file that sets it wins.
    fn upload_dirs(&self) -> Option<Vec<PathBuf>> {
        let dirs: Vec<_> = self.last(|layer| {
            let dirs = layer.keys.upload_dirs.as_ref()?;
            Some(dirs.iter().map(|dir| layer.path(dir)).collect())
        })?;
        self.warnings.borrow_mut().extend(names::missing_folders(&dirs));
        Some(dirs)
    }

    fn redact_env(&self) -> Vec<String> {
        let variables = names::variables(self.all(|layer| layer.keys.redact_env.clone()));
        self.warnings.borrow_mut().extend(variables.warnings);
        variables.names
    }

    fn upstream_ca(&self, flags: &Options) -> Vec<PathBuf> {
        let mut files = self.all(|layer| layer.keys.upstream_ca.iter().map(|file| layer.path(file)).collect());
        files.extend_from_slice(&flags.upstream_ca);
        files
    }

    /// The word `none` clears what came before it, so a flag can switch off a file's conditions.
    fn fail_on(&self, flags: &Options) -> Result<Vec<FailOn>> {
        let flag = Flag::repeated("--fail-on", &flags.fail_on);
        let lists = self.list(flag, |keys| &keys.fail_on, |text, _| values::conditions(text))?;
        if lists.is_empty() {
            return Ok(vec![FailOn::Blocked]);
        }
        let mut conditions = Vec::new();
        for condition in lists.into_iter().flatten() {
            match condition {
                Some(condition) => conditions.push(condition),
                None => conditions.clear(),
            }
        }
        conditions.sort();
        conditions.dedup();
        Ok(conditions)
    }

    fn policy(&self, flags: &Options) -> Result<Policy> {
        use RuleKind::{Allowing, Blocking};
        let resolve = self.resolve(flags)?;
        let first_to_ask = self.files.iter().find(|layer| layer.keys.ask_production);
        Ok(Policy {
            preset: flags
                .preset
                .or(self.last(|layer| layer.keys.preset))
                .unwrap_or_default(),
            production: self.production(flags)?,
            drop: self.rules(Flag::repeated("--drop", &flags.drop), |keys| &keys.drop, Blocking)?,
            deny: self.rules(Flag::repeated("--deny", &flags.deny), |keys| &keys.deny, Blocking)?,
            ask: self.rules(Flag::repeated("--ask", &flags.ask), |keys| &keys.ask, Blocking)?,
            allow: self.rules(Flag::repeated("--allow", &flags.allow), |keys| &keys.allow, Allowing)?,
            allow_production: self.rules(
                Flag::repeated("--allow-production", &flags.allow_production),
                |keys| &keys.allow_production,
                Allowing,
            )?,
            allow_mutations: self.allow_mutations(flags),
            ask_production: first_to_ask.map(|layer| layer.scope),
            graphql: self.list(
                Flag::repeated("--graphql", &flags.graphql),
                |keys| &keys.graphql,
                |text, source| self.parse_and_warn(text, source, Form::Target, Allowing),
            )?,
            loopback_only: flags.loopback_only || self.any(|keys| keys.loopback_only),
            resolve,
        })
    }

    fn production(&self, flags: &Options) -> Result<Vec<Production>> {
        let parse = |text: &str, source: &SettingSource| {
            let is_exception = text.starts_with('!');
            let kind = if is_exception {
                RuleKind::Allowing
            } else {
                RuleKind::Blocking
            };
            let entry: Production = self.parse_and_warn(text, source, Form::Host, kind)?;
            Ok(entry.set_in(source))
        };
        self.list(
            Flag::repeated("--production", &flags.production),
            |keys| &keys.production,
            parse,
        )
    }

    /// Returns the name of the flag or file that turns on `allow_mutations`, for messages, or `None` if it is off.
    fn allow_mutations(&self, flags: &Options) -> Option<String> {
        if flags.allow_mutations {
            return Some("--allow-mutations".into());
        }
        let layer = self.files.iter().rfind(|layer| layer.keys.allow_mutations)?;
        Some(format!("allow_mutations in {}", layer.name()))
    }

    /// Reads the `resolve` setting. If several sources give addresses for one name, only those of the source with the
    /// highest precedence are kept.
    fn resolve(&self, flags: &Options) -> Result<Vec<(Name, IpAddr)>> {
        let parse = |text: &str, source: &SettingSource| {
            let (name, address) = values::pinned_address(text)?;
            Ok(PinnedAddress {
                name,
                address,
                scope: source.scope,
            })
        };
        let entries = self.list(Flag::repeated("--resolve", &flags.resolve), |keys| &keys.resolve, parse)?;
        let mut kept = Vec::new();
        for entry in &entries {
            let strongest = entries.iter().rfind(|other| other.name == entry.name);
            if strongest.is_some_and(|strongest| strongest.scope == entry.scope) {
                kept.push((entry.name.clone(), entry.address));
            }
        }
        Ok(kept)
    }

    /// Reads the `passthrough` setting. Traffic to these hosts is not inspected, so it would bypass `deny` rules. A
    /// project's entry is therefore ignored, with a warning, if the user's personal file has a `deny` rule for that
    /// host.
    fn passthrough(&self, flags: &Options, policy: &Policy) -> Result<Vec<HostPattern>> {
        let unless_denied = |text: &str, source: &SettingSource| {
            let hosts = self.parse_and_warn(text, source, Form::Host, RuleKind::Allowing)?;
            let Some(rule) = policy.deny_rule_bypassed_by(&hosts, source.scope) else {
                return Ok(Some(hosts));
            };
            self.warnings.borrow_mut().push(format!(
                "{source}: {hosts} is not passed through, since that would lift {rule} from {}; \
                 name it in that file, or give --passthrough",
                rule.source
            ));
            Ok(None)
        };
        let flag = Flag::repeated("--passthrough", &flags.passthrough);
        let entries = self.list(flag, |keys| &keys.passthrough, unless_denied)?;
        Ok(entries.into_iter().flatten().collect())
    }
}

fn working_dir() -> Result<PathBuf> {
    std::env::current_dir().context("cannot tell the working directory; change to one that exists")
}
