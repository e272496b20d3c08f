//! The flags that `diff` and `accept` share. They compare two sides: `a`, the baseline, and `b`, the later run.

use anyhow::{Result, bail};

use crate::cli::commands::global::{Global, TestChoice};
use crate::compare;
use crate::config::{self, Settings};
use crate::model::run::Moved;
use crate::store::baseline::{self, Baseline, Places, Search};
use crate::store::run::Run;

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
        Settings::load(&config::Options {
            store: self.store.clone(),
            ..config::Options::default()
        })
    }

    /// Builds the comparison options from the settings.
    pub(super) fn options(&self) -> Result<compare::Options> {
        let options = compare::Options::from_settings(&self.settings()?)?;
        Ok(self.with_choice_of_tests(options))
    }

    /// Like [`Self::options`], but for `--raw`, which reads no settings.
    pub(super) fn raw_options(&self) -> compare::Options {
        self.with_choice_of_tests(compare::Options::raw())
    }

    /// The options by which `--raw` learns what would have been excused.
    pub(super) fn options_without_settings(&self) -> compare::Options {
        self.with_choice_of_tests(compare::Options::default())
    }

    /// Finds the runs that `a` names and applies `--origin` to them.
    pub(super) fn baseline(&self, a: &str, b: &Run, global: &Global) -> Result<Baseline> {
        let store = if a.starts_with("git:") {
            self.settings()?.store
        } else {
            None
        };
        let places = Places {
            runs_dir: &global.runs_dir,
            store: store.as_deref(),
        };
        let baseline = match baseline::find(a, places, Some(&b.manifest.id))? {
            Search::Found(baseline) => baseline.reach_back(b, places)?,
            Search::NoneYet(why) => bail!(why),
        };
        let runs = baseline
            .runs
            .into_iter()
            .map(|run| run.moved(&self.origins))
            .collect::<Result<_>>()?;
        Ok(Baseline { runs, ..baseline })
    }

    /// The flags that `accept` needs to find the same changes, each with a space before it.
    pub(super) fn as_flags(&self) -> String {
        let origins = self.origins.iter().map(|moved| ("--origin", moved.to_string()));
        let flags = origins.chain(self.store.clone().map(|store| ("--store", store)));
        flags
            .map(|(flag, value)| format!(" {flag} {}", shlex::try_quote(&value).unwrap_or_default()))
            .collect()
    }

    fn with_choice_of_tests(&self, mut options: compare::Options) -> compare::Options {
        options.tests.clone_from(&self.choice.patterns);
        options
    }
}
