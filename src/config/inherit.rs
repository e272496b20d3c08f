//! Carries a recorded run's restrictions, such as its `deny` rules, over to a rerun or an export of it. Its `allow`
//! rules and other permissions are never inherited, since the run may come from an untrusted source.

use std::fmt::Display;
use std::str::FromStr;

use anyhow::{Context, Result, anyhow};
use serde::Deserialize;

use super::settings::Settings;
use crate::model::policy::{Preset, Production, Rule, Scope, SettingSource};
use crate::model::run::{Manifest, Moves};

/// The settings of a recorded run that forbid or hide something.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Restrictions {
    preset: Preset,
    production: Vec<String>,
    drop: Vec<String>,
    deny: Vec<String>,
    ask: Vec<String>,
    loopback_only: bool,
    mask: Vec<String>,
    redact_names: Vec<String>,
}

impl Settings {
    /// Adds the restrictions of `run` to these settings. `moves` maps the app's recorded origins to its present ones,
    /// if they differ. A rule then applies at both the old origin and the new one.
    pub(crate) fn inherit_restrictions(&mut self, run: &Manifest, moves: Option<&Moves>) -> Result<()> {
        let id = &run.id;
        self.add_restrictions(run, moves)
            .with_context(|| format!("cannot keep to the restrictions of {id}; record it again"))
    }

    fn add_restrictions(&mut self, run: &Manifest, moves: Option<&Moves>) -> Result<()> {
        let recorded = Option::<Restrictions>::deserialize(&run.settings)?.unwrap_or_default();
        let source = SettingSource {
            scope: Scope::Run,
            name: format!("the run {}", run.id).into(),
        };
        let policy = &mut self.policy;

        // `moves` is not applied here: the same hosts are production wherever the app under test runs.
        let hosts: Vec<Production> = parse_all(&recorded.production)?;
        add_new(
            &mut policy.production,
            hosts.into_iter().map(|host| host.set_in(&source)),
        );

        let lists = [
            (&mut policy.drop, recorded.drop),
            (&mut policy.deny, recorded.deny),
            (&mut policy.ask, recorded.ask),
        ];
        for (list, mut texts) in lists {
            if let Some(moves) = moves {
                let moved = texts
                    .iter()
                    .map(|rule| moves.in_rule(rule))
                    .collect::<Result<Vec<_>, _>>()?;
                texts.extend(moved);
            }
            let rules: Vec<Rule> = parse_all(&texts)?;
            add_new(list, rules.into_iter().map(|rule| rule.set_in(&source)));
        }
        if recorded.preset == Preset::Strict {
            policy.preset = Preset::Strict;
        }
        policy.loopback_only |= recorded.loopback_only;
        add_new(&mut self.mask, recorded.mask);
        add_new(&mut self.redact_names, recorded.redact_names);
        Ok(())
    }
}

fn parse_all<T: FromStr<Err = String>>(texts: &[String]) -> Result<Vec<T>> {
    texts
        .iter()
        .map(|text| text.parse().map_err(|why| anyhow!("{text:?}: {why}")))
        .collect()
}

/// Appends each of `items` unless an item with the same text is already in `list`.
fn add_new<T: Display>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) {
    for item in items {
        if !list.iter().any(|known| known.to_string() == item.to_string()) {
            list.push(item);
        }
    }
}
