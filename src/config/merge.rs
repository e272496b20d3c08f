//! Joins the file and the flags: flags add to the file's lists and override its values.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};

use super::file::{self, FILE_NAME, Keys, Source, Text};
use super::options::Options;
use super::settings::Settings;
use super::values::{self, FailOn};
use crate::policy::{Policy, Rule};
use crate::terminal::shortened;

impl Settings {
    /// From the flags and the nearest settings file at or above the working directory.
    pub(crate) fn load(flags: &Options) -> Result<Self> {
        let here = working_dir()?;
        let Some(path) = file::find(&here) else { return Self::from_flags(flags) };
        merge(flags, Some(&Source::read(&path)?), path.parent().unwrap_or(&here))
    }

    /// Reads no file.
    pub(crate) fn from_flags(flags: &Options) -> Result<Self> {
        merge(flags, None, &working_dir()?)
    }
}

fn merge(flags: &Options, source: Option<&Source>, project: &Path) -> Result<Settings> {
    let no_file = Source::default();
    let keys = source.map(Source::keys).transpose()?.unwrap_or_default();
    let both = Both(source.unwrap_or(&no_file));
    let policy = both.policy(flags, &keys)?;
    let in_project = |path: PathBuf| match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => project.join(path),
    };
    // A bare name is looked up on PATH.
    let program = |path: PathBuf| if path.components().count() > 1 { in_project(path) } else { path };
    // A run is named by id or by path.
    let run =
        |name: String| if name.contains('/') { in_project(name.into()).to_string_lossy().into_owned() } else { name };
    let upload_dirs = keys.upload_dirs.unwrap_or_else(|| vec![project.into(), std::env::temp_dir()]);
    Ok(Settings {
        file: source.map(|source| source.path.clone()),
        name: flags.name.clone().or(keys.name),
        run_id: flags.run_id.clone().or(keys.run_id),
        policy,
        wait_approval: both.value("--wait-approval", &flags.wait_approval, &keys.wait_approval, values::wait)?,
        upstream_ca: keys.upstream_ca.into_iter().map(in_project).chain(flags.upstream_ca.iter().cloned()).collect(),
        insecure_upstream: both.list(
            "--insecure-upstream",
            &flags.insecure_upstream,
            &keys.insecure_upstream,
            str::parse,
        )?,
        upstream_proxy: both.value(
            "--upstream-proxy",
            &flags.upstream_proxy,
            &keys.upstream_proxy,
            values::proxy_url,
        )?,
        upstream_timeout: both
            .value("--upstream-timeout", &flags.upstream_timeout, &keys.upstream_timeout, values::wait)?
            .unwrap_or(std::time::Duration::from_secs(120)),
        proxy_env: flags.proxy_env || keys.proxy_env,
        passthrough: both.list("", &[], &keys.passthrough, str::parse)?,
        clock: both.value("--clock", &flags.clock, &keys.clock, str::parse)?,
        timers: flags.timers.or(keys.timers),
        seed: flags.seed.or(keys.seed),
        seed_crypto: flags.seed_crypto || keys.seed_crypto,
        no_freeze: flags.no_freeze || keys.no_freeze,
        replay: flags.replay.clone().or(keys.replay.map(run)),
        baseline: flags.baseline.clone().or(keys.baseline.map(run)),
        live: both.rules("--live", &flags.live, &keys.live)?,
        fail_on: fail_on(both.list("--fail-on", &flags.fail_on, &keys.fail_on, values::conditions)?),
        browser: flags.browser.clone().or(keys.browser.map(program)),
        headed: flags.headed || keys.headed,
        profile: flags.profile.clone().or(keys.profile.map(in_project)),
        redact_env: keys.redact_env,
        mask: keys.mask,
        upload_dirs: upload_dirs.into_iter().map(in_project).collect(),
        max_request_body: both.value("", &None, &keys.max_request_body, values::size)?.unwrap_or(1 << 20),
        max_response_body: both.value("", &None, &keys.max_response_body, values::size)?.unwrap_or(32 << 20),
        max_tabs: keys.max_tabs.map_or(10, usize::from),
        ignore_selectors: keys.ignore_selectors,
        ignore_patterns: keys
            .ignore_patterns
            .iter()
            .map(|text| both.setting(text, values::pattern))
            .collect::<Result<_>>()?,
        store: keys.store,
    })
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

type Parse<T> = fn(&str) -> Result<T, String>;

/// Parses a flag together with its setting, blaming whichever is wrong.
struct Both<'a>(&'a Source);

impl Both<'_> {
    fn policy(&self, flags: &Options, keys: &Keys) -> Result<Policy> {
        let in_file = keys.allow_mutations.then(|| format!("allow_mutations in {FILE_NAME}"));
        Ok(Policy {
            preset: flags.preset.or(keys.preset).unwrap_or_default(),
            production: self.list("--production", &flags.production, &keys.production, str::parse)?,
            drop: self.rules("--drop", &flags.drop, &keys.drop)?,
            deny: self.rules("--deny", &flags.deny, &keys.deny)?,
            ask: self.rules("--ask", &flags.ask, &keys.ask)?,
            allow: self.rules("--allow", &flags.allow, &keys.allow)?,
            allow_production: self.rules("--allow-production", &flags.allow_production, &keys.allow_production)?,
            allow_mutations: flags.allow_mutations.then(|| "--allow-mutations".into()).or(in_file),
            ask_production: keys.ask_production,
            graphql: self.list("--graphql", &flags.graphql, &keys.graphql, str::parse)?,
            loopback_only: flags.loopback_only || keys.loopback_only,
            resolve: {
                let mut pinned = self.list("--resolve", &flags.resolve, &[], values::pinned_address)?;
                let mut in_file = self.list("", &[], &keys.resolve, values::pinned_address)?;
                in_file.retain(|(name, _)| pinned.iter().all(|(overridden, _)| overridden != name));
                pinned.append(&mut in_file);
                pinned
            },
        })
    }

    fn rules(&self, flag: &str, given: &[String], set: &[Text]) -> Result<Vec<Rule>> {
        let mut rules: Vec<Rule> = self.list(flag, given, set, str::parse)?;
        let lines = set.iter().map(|text| Arc::from(format!("{FILE_NAME}:{}", self.0.line_at(text.0.span().start))));
        for (rule, source) in rules.iter_mut().zip(lines.chain(std::iter::repeat(Arc::from(flag)))) {
            rule.source = source;
        }
        Ok(rules)
    }

    fn list<T>(&self, flag: &str, given: &[String], set: &[Text], parse: Parse<T>) -> Result<Vec<T>> {
        let given = given.iter().map(|text| parse(text.trim()).map_err(|why| anyhow!("{flag} {}: {why}", shown(text))));
        set.iter().map(|text| self.setting(text, |text| parse(text.trim()))).chain(given).collect()
    }

    fn value<T>(&self, flag: &str, given: &Option<String>, set: &Option<Text>, parse: Parse<T>) -> Result<Option<T>> {
        Ok(self.list(flag, given.as_slice(), set.as_slice(), parse)?.pop())
    }

    fn setting<T>(&self, Text(text): &Text, parse: impl Fn(&str) -> Result<T, String>) -> Result<T> {
        parse(text.get_ref())
            .map_err(|why| self.0.error(text.span().start, &format!("{}: {why}", shown(text.get_ref()))))
    }
}

/// A faulty value, without the password that a URL may hold.
fn shown(text: &str) -> String {
    let visible = text.rsplit_once('@').map_or_else(|| text.to_owned(), |(_, rest)| format!("…@{rest}"));
    format!("{:?}", shortened(&visible, 200))
}

fn working_dir() -> Result<PathBuf> {
    std::env::current_dir().context("cannot tell the working directory; change to one that exists")
}
