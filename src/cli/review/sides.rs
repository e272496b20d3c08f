//! What `diff` and `accept` share: finding the first side, and choosing what to compare.

use anyhow::{Result, bail};

use crate::baseline::{self, Baseline, Places, Search};
use crate::cli::global::{Global, TestChoice};
use crate::config::{self, Settings};
use crate::diff;
use crate::run::{Moved, Run};

#[derive(clap::Args)]
pub(super) struct Sides {
    #[command(flatten)]
    pub(super) choice: TestChoice,
    /// Look for git:BRANCH in this folder or s3://BUCKET/PREFIX too [default: `store` in webwitness.toml]
    #[arg(long)]
    store: Option<String>,
    /// The app has moved since the first run, as in localhost:3000=localhost:3001
    #[arg(long = "origin", value_name = "FROM=TO")]
    origins: Vec<Moved>,
}

impl Sides {
    pub(super) fn settings(&self) -> Result<Settings> {
        Settings::load(&config::Options { store: self.store.clone(), ..config::Options::default() })
    }

    pub(super) fn options(&self, a: &str, is_raw: bool) -> Result<diff::Options> {
        let mut options = if is_raw { diff::Options::raw() } else { diff::Options::from_settings(&self.settings()?)? };
        (options.tests, options.skips_failed) = (self.choice.patterns.clone(), a.starts_with("git:"));
        Ok(options)
    }

    pub(super) fn baseline(&self, a: &str, b: &Run, global: &Global) -> Result<Baseline> {
        let store = if a.starts_with("git:") { self.settings()?.store } else { None };
        match baseline::find(a, Places { runs_dir: &global.runs_dir, store: store.as_deref() }, Some(&b.manifest.id))? {
            Search::Found(baseline) => Ok(Baseline {
                runs: baseline.runs.into_iter().map(|run| run.moved(&self.origins)).collect::<Result<_>>()?,
                ..baseline
            }),
            Search::NoneYet(why) => bail!(why),
        }
    }
}
