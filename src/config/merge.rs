//! Joins a person's file, the project's and the flags. Each adds to the lists before it, and overrides their values.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};

use super::file::Keys;
use super::layers::{Layer, Layers, NO_FLAG};
use super::options::Options;
use super::settings::Settings;
use super::values::{self, FailOn};
use super::{locate, names};
use crate::policy::{Form, HostPattern, Policy, Production, RuleKind, Scope, Source};

impl Settings {
    /// From the flags, the nearest settings file at or above the working directory, and the person's own.
    pub(crate) fn load(flags: &Options) -> Result<Self> {
        let found = locate::all(&working_dir()?);
        let files = [(found.person, Scope::Person), (found.project, Scope::Project)];
        let layers = files.into_iter().filter_map(|(path, scope)| Some(Layer::read(&path?, scope)));
        Layers { files: layers.collect::<Result<_>>()?, warnings: found.warnings.into() }.merge(flags)
    }

    /// Reads no file.
    pub(crate) fn from_flags(flags: &Options) -> Result<Self> {
        Layers::default().merge(flags)
    }
}

impl Layers {
    fn merge(self, flags: &Options) -> Result<Settings> {
        let policy = self.policy(flags)?;
        let file = |scope| self.files.iter().find(|layer| layer.scope == scope).map(|layer| layer.file.path.clone());
        let project = file(Scope::Project).and_then(|file| Some(file.parent()?.to_owned()));
        let run = |flag: &Option<String>, key: fn(&Keys) -> &Option<String>| {
            let set = |layer: &Layer| match key(&layer.keys).as_ref()? {
                name if name.starts_with("git:") || name.contains("://") => Some(name.clone()),
                name => Some(layer.name_or_path(name).to_string_lossy().into_owned()),
            };
            flag.clone().or(self.last(set))
        };
        let upload_dirs = self.last(|it| Some(it.keys.upload_dirs.as_ref()?.iter().map(|dir| it.path(dir)).collect()));
        upload_dirs.iter().for_each(|dirs: &Vec<_>| self.warnings.borrow_mut().extend(names::missing_folders(dirs)));
        let (redact_env, doubts) = names::variables(self.all(|layer| layer.keys.redact_env.clone()));
        self.warnings.borrow_mut().extend(doubts);
        let isolate = flags.isolate || self.any(|keys| keys.isolate);
        Ok(Settings {
            file: file(Scope::Project),
            personal_file: file(Scope::Person),
            name: flags.name.clone().or(self.last(|layer| layer.keys.name.clone())),
            run_id: flags.run_id.clone().or(self.last(|layer| layer.keys.run_id.clone())),
            wait_approval: self.value("--wait-approval", &flags.wait_approval, |it| &it.wait_approval, values::wait)?,
            foreign_browsers: flags.foreign_browsers.or(self.last(|it| it.keys.foreign_browsers)).unwrap_or_default(),
            spare_browsers: self.list(NO_FLAG, |keys| &keys.spare_browsers, |text, _| values::phrase(text))?,
            upstream_ca: [
                self.all(|it| it.keys.upstream_ca.iter().map(|ca| it.path(ca)).collect()),
                flags.upstream_ca.clone(),
            ]
            .concat(),
            insecure_upstream: self.list(
                ("--insecure-upstream", &flags.insecure_upstream),
                |keys| &keys.insecure_upstream,
                |text, source| self.typed(text, source, Form::Host, RuleKind::Allowing),
            )?,
            upstream_proxy: self.value(
                "--upstream-proxy",
                &flags.upstream_proxy,
                |it| &it.upstream_proxy,
                values::proxy_url,
            )?,
            upstream_timeout: self
                .value("--upstream-timeout", &flags.upstream_timeout, |keys| &keys.upstream_timeout, values::wait)?
                .unwrap_or(Duration::from_secs(120)),
            proxy_env: isolate || flags.proxy_env || self.any(|keys| keys.proxy_env),
            isolate,
            passthrough: self.passthrough(flags, &policy)?,
            clock: self.value("--clock", &flags.clock, |keys| &keys.clock, str::parse)?,
            timers: flags.timers.or(self.last(|layer| layer.keys.timers)),
            seed: flags.seed.or(self.last(|layer| layer.keys.seed)),
            seed_crypto: flags.seed_crypto || self.any(|keys| keys.seed_crypto),
            no_freeze: flags.no_freeze || self.any(|keys| keys.no_freeze),
            replay: run(&flags.replay, |keys| &keys.replay),
            baseline: run(&flags.baseline, |keys| &keys.baseline),
            live: self.rules(("--live", &flags.live), |keys| &keys.live, RuleKind::Allowing)?,
            fail_on: fail_on(self.list(
                ("--fail-on", &flags.fail_on),
                |it| &it.fail_on,
                |it, _| values::conditions(it),
            )?),
            browser: flags
                .browser
                .clone()
                .or(self.last(|layer| Some(layer.name_or_path(layer.keys.browser.as_ref()?)))),
            headed: flags.headed || self.any(|keys| keys.headed),
            profile: flags.profile.clone().or(self.last(|layer| Some(layer.path(layer.keys.profile.as_ref()?)))),
            display_flags: None,
            redact_env,
            redact_names: self.all(|layer| layer.keys.redact_names.clone()),
            redact_except: self.all(|layer| layer.keys.redact_except.clone()),
            mask: self.all(|layer| layer.keys.mask.clone()),
            upload_dirs: upload_dirs.unwrap_or(vec![project.map_or_else(working_dir, Ok)?, std::env::temp_dir()]),
            max_upload_size: self.value("", &None, |keys| &keys.max_upload_size, values::size)?,
            max_upload_files: self.last(|it| it.keys.max_upload_files).unwrap_or(20),
            max_request_body: self.value("", &None, |keys| &keys.max_request_body, values::size)?.unwrap_or(1 << 20),
            max_response_body: self.value("", &None, |keys| &keys.max_response_body, values::size)?.unwrap_or(32 << 20),
            max_tabs: self.last(|layer| layer.keys.max_tabs).map_or(10, usize::from),
            ignore_selectors: self.all(|layer| layer.keys.ignore_selectors.clone()),
            ignore_patterns: self.untrimmed(NO_FLAG, |keys| &keys.ignore_patterns, |text, _| values::pattern(text))?,
            store: flags.store.clone().or(self.last(|layer| layer.keys.store.clone())),
            policy,
            doubts: self.warnings.take(),
        })
    }

    fn policy(&self, flags: &Options) -> Result<Policy> {
        use RuleKind::{Allowing, Blocking};
        let production = |text: &str, source: &Source| {
            let kind = if text.starts_with('!') { Allowing } else { Blocking };
            Ok(self.typed::<Production>(text, source, Form::Host, kind)?.set_in(source))
        };
        let in_file =
            self.last(|layer| layer.keys.allow_mutations.then(|| format!("allow_mutations in {}", layer.name())));
        let mut resolve = self.list(
            ("--resolve", &flags.resolve),
            |keys| &keys.resolve,
            |text, source| Ok((values::pinned_address(text)?, source.scope)),
        )?;
        let strongest = resolve.clone();
        resolve.retain(|((name, _), scope)| {
            strongest.iter().rfind(|((it, _), _)| it == name).is_some_and(|it| it.1 == *scope)
        });
        Ok(Policy {
            preset: flags.preset.or(self.last(|layer| layer.keys.preset)).unwrap_or_default(),
            production: self.list(("--production", &flags.production), |keys| &keys.production, production)?,
            drop: self.rules(("--drop", &flags.drop), |keys| &keys.drop, Blocking)?,
            deny: self.rules(("--deny", &flags.deny), |keys| &keys.deny, Blocking)?,
            ask: self.rules(("--ask", &flags.ask), |keys| &keys.ask, Blocking)?,
            allow: self.rules(("--allow", &flags.allow), |keys| &keys.allow, Allowing)?,
            allow_production: self.rules(
                ("--allow-production", &flags.allow_production),
                |it| &it.allow_production,
                Allowing,
            )?,
            allow_mutations: flags.allow_mutations.then(|| "--allow-mutations".into()).or(in_file),
            ask_production: self.files.iter().find(|layer| layer.keys.ask_production).map(|layer| layer.scope),
            graphql: self.list(
                ("--graphql", &flags.graphql),
                |keys| &keys.graphql,
                |text, source| self.typed(text, source, Form::Target, Allowing),
            )?,
            loopback_only: flags.loopback_only || self.any(|keys| keys.loopback_only),
            resolve: resolve.into_iter().map(|(pinned, _)| pinned).collect(),
        })
    }

    /// What passes unread cannot be held to a rule, so a project cannot pass through what a person denies in part.
    fn passthrough(&self, flags: &Options, policy: &Policy) -> Result<Vec<HostPattern>> {
        let unless_denied = |text: &str, source: &Source| {
            let hosts = self.typed(text, source, Form::Host, RuleKind::Allowing)?;
            let Some(rule) = policy.lifted_by_passing(&hosts, source.scope) else { return Ok(Some(hosts)) };
            self.warnings.borrow_mut().push(format!(
                "{source}: {hosts} is not passed through, since that would lift {rule} from {}; \
                 name it in that file, or give --passthrough",
                rule.source
            ));
            Ok(None)
        };
        Ok(self
            .list(("--passthrough", &flags.passthrough), |keys| &keys.passthrough, unless_denied)?
            .into_iter()
            .flatten()
            .collect())
    }
}

/// `none` clears what came before it, so a flag can switch off the file's conditions.
fn fail_on(lists: Vec<Vec<Option<FailOn>>>) -> Vec<FailOn> {
    if lists.is_empty() {
        return vec![FailOn::Blocked];
    }
    let mut conditions: Vec<_> = lists.into_iter().flatten().rev().map_while(|condition| condition).collect();
    conditions.sort();
    conditions.dedup();
    conditions
}

fn working_dir() -> Result<PathBuf> {
    std::env::current_dir().context("cannot tell the working directory; change to one that exists")
}
