//! Takes a run's steps again with no client, or writes them as a test.
//!
//! A run may come from anyone. It supplies steps, and never a permission, a variable's name or a file's content.

mod assertions;
mod older;
mod outcomes;
mod plan;
mod playwright;
mod secrets;
mod taking;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use serde::Serialize;

use crate::config::{Clock, FailOn, Settings, Timers};
use crate::diff::{self, Comparison, Verdict};
use crate::driver::{Driver, Role};
use crate::run::{Exchange, Run};
use crate::session::{Ending, OUR_FAILURE};
use crate::terminal::warn;
use plan::Plan;
pub(crate) use playwright::write_playwright;
pub(crate) use secrets::{SecretFlag, Secrets};
pub(crate) use taking::Stop;

const DIFFERS: u8 = 1;

/// What to take again.
pub(crate) struct Rerun {
    pub(crate) run: Run,
    pub(crate) tests: Vec<String>,
    pub(crate) secrets: Secrets,
}

#[derive(Serialize)]
pub(crate) struct Finished {
    #[serde(skip)]
    pub(crate) run: Run,
    /// Absent if it stopped.
    #[serde(flatten)]
    pub(crate) comparison: Option<Comparison>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) stopped: Option<Stop>,
    /// What the client did that was not done again.
    pub(crate) lacks: Vec<String>,
    /// Why the result says nothing about the app.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) doubt: Option<String>,
    pub(crate) exit_code: u8,
}

impl Rerun {
    /// Gives `settings` the run's clock, seed and look, and no baseline but the run.
    pub(crate) fn settle(&self, settings: &mut Settings) {
        let manifest = &self.run.manifest;
        (settings.baseline, settings.max_tabs) = (None, usize::MAX);
        settings.fail_on.retain(|condition| !matches!(condition, FailOn::Diff | FailOn::Changed));
        settings.display_flags.clone_from(&manifest.display_flags);
        settings.no_freeze = manifest.freeze.is_none();
        if let Some(freeze) = &manifest.freeze {
            let is_real = freeze.clock_is_real.then_some(Clock::Now);
            settings.clock = Some(is_real.or(freeze.clock.map(Clock::At)).unwrap_or(Clock::Real));
            settings.timers = Some(if freeze.stepped_timers { Timers::Stepped } else { Timers::Real });
            (settings.seed, settings.seed_crypto) = (Some(freeze.seed), freeze.seed_crypto);
        }
    }

    pub(crate) fn driver(&self, settings: Settings, runs_dir: &Path) -> Driver {
        let command = ["webwitness", "rerun", &self.run.manifest.id].map(String::from).into();
        let mut driver = Driver::new(settings, runs_dir.into(), command);
        driver.role = if self.run.manifest.command == ["webwitness", "mcp"] { Role::Agent } else { Role::StandIn };
        driver
    }

    /// Records a new run with `driver`, which has none open. `interruption` resolves if it must end early.
    pub(crate) async fn take(
        &self,
        driver: &mut Driver,
        interruption: impl Future<Output = Ending>,
    ) -> Result<Finished> {
        let mut options = diff::Options::from_settings(&driver.settings)?;
        options.tests.clone_from(&self.tests);
        let (options, mut plan) = (Arc::new(options), Plan::of(&self.run, &self.tests)?);
        let obstacles =
            [plan.obstacles.clone(), plan.find_files(&driver.settings.upload_dirs), self.secrets.missing(&plan)]
                .concat();
        if !obstacles.is_empty() {
            bail!("{} cannot be taken again:\n  {}", self.run.manifest.id, obstacles.join("\n  "));
        }
        let lacks = plan.lacks(driver.settings.profile.is_some());
        lacks.iter().for_each(|lack| warn(lack));

        let ending = tokio::select! {
            taken = taking::take(driver, &self.run, &plan, &self.secrets, options.clone()) => Ok(taken),
            ending = interruption => Err(ending),
        };
        let (stopped, ending) = match ending {
            Ok(Ok(None)) => (None, Ending::Exited(0)),
            Ok(Ok(Some(stop))) => {
                let why = format!("step {} could not be taken: {}", stop.step, stop.why);
                (Some(stop), Ending::NotStarted { status: DIFFERS, why })
            }
            Ok(Err(error)) if driver.run().is_none() => return Err(error),
            Ok(Err(error)) => (None, Ending::NotStarted { status: OUR_FAILURE, why: format!("{error:#}") }),
            Err(interrupted) => (None, interrupted),
        };
        let is_whole = matches!(ending, Ending::Exited(_));
        let Some(run) = driver.end_run(ending).await? else { bail!("it was interrupted before it began") };
        let (old, new) = (self.run.clone(), run.clone());
        let compare = || tokio::task::spawn_blocking(move || diff::compare(&old, &new, &options));
        let comparison = if is_whole { Some(compare().await??) } else { None };

        let differs = stopped.is_some() || comparison.as_ref().is_some_and(|it| it.verdict == Verdict::Different);
        let doubt = match comparison.as_ref().map(|it| it.verdict) {
            Some(Verdict::Inconclusive) => Some("part of a run could not be compared".into()),
            _ if differs => {
                unreached(&self.run, &run)?.or(lacks.first().map(|_| "it lacked what the warnings above name".into()))
            }
            _ => None,
        };
        let exit_code = match run.manifest.exit_code.unwrap_or(OUR_FAILURE) {
            own @ OUR_FAILURE.. => own,
            _ if doubt.is_some() => OUR_FAILURE,
            _ if differs => DIFFERS,
            own => own,
        };
        Ok(Finished { run, comparison, stopped, lacks, doubt, exit_code })
    }
}

/// A server that answered the first run, and the second never.
fn unreached(old: &Run, new: &Run) -> Result<Option<String>> {
    let server = |exchange: &Exchange| url::Url::parse(&exchange.url).ok().map(|url| url.authority().to_owned());
    let answering = |run: &Run| {
        let answered = run.exchanges()?.flatten().filter(|it| it.net_error.is_none() && it.status.is_some());
        anyhow::Ok(answered.filter_map(|exchange| server(&exchange)).collect::<std::collections::HashSet<_>>())
    };
    let (before, now) = (answering(old)?, answering(new)?);
    let is_lost = |exchange: &Exchange| {
        exchange.net_error.is_some() && server(exchange).is_some_and(|it| before.contains(&it) && !now.contains(&it))
    };
    Ok(new.exchanges()?.flatten().find(is_lost).map(|exchange| {
        let (server, error) = (server(&exchange).unwrap_or_default(), exchange.net_error.unwrap_or_default());
        format!("{server} did not answer ({error}); start it, or if it has moved, add --origin {server}=HOST:PORT")
    }))
}
