//! Repeats a recorded run's steps without the original client (such as Playwright or an agent), or exports them as a
//! Playwright test.
//!
//! A run is untrusted input. It supplies the steps, but can never grant a permission, choose which environment variable
//! is read, or provide a file's content.

mod assertions;
mod outcomes;
mod plan;
mod playwright;
mod secrets;
mod taking;

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use serde::{Serialize, Serializer};

use crate::agent::driver::{Driver, Role};
use crate::compare::{self, Comparison, Verdict};
use crate::config::Settings;
use crate::model::run::Exchange;
use crate::present::DiffJson;
use crate::session::{Ending, OUR_FAILURE};
use crate::store::run::Run;
use crate::system::terminal::warn;
use plan::Plan;
pub(crate) use playwright::write_playwright;
pub(crate) use secrets::{SecretFlag, Secrets};
pub(crate) use taking::Stop;

/// The exit status of a rerun that found a difference, or could not repeat a step.
const DIFFERS: u8 = 1;

/// A request to rerun a recorded run.
pub(crate) struct Rerun {
    pub(crate) run: Run,
    /// If this is not empty, only the tests whose titles contain one of these texts are rerun.
    pub(crate) tests: Vec<String>,
    pub(crate) secrets: Secrets,
}

/// The result of a rerun. Serialised, this is the output of `rerun --json`.
#[derive(Serialize)]
pub(crate) struct Finished {
    /// The new run.
    #[serde(skip)]
    pub(crate) run: Run,
    /// This is absent if the rerun stopped early.
    #[serde(flatten, serialize_with = "as_diff_json")]
    pub(crate) comparison: Option<Comparison>,
    /// The step that could not be repeated.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) stopped: Option<Stop>,
    /// A warning for each thing that the client did and the rerun could not do.
    pub(crate) warnings: Vec<String>,
    /// Why the result is inconclusive, if it is. For example, the app's server was not running.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) doubt: Option<String>,
    pub(crate) exit_code: u8,
}

impl Rerun {
    /// Adjusts `settings` to match the recorded run: its restrictions, its frozen clock and randomness, and its display
    /// flags. Any configured baseline is dropped, because a rerun is compared with the recorded run.
    pub(crate) fn settle(&self, settings: &mut Settings) -> Result<()> {
        let manifest = &self.run.manifest;
        settings.baseline = None;
        settings.max_tabs = usize::MAX;
        settings.fail_on.retain(|condition| !condition.needs_baseline());
        settings.display_flags.clone_from(&manifest.display_flags);
        settings.no_freeze |= manifest.freeze.is_none();
        settings.timers = None;
        settings.earlier_freeze.clone_from(&manifest.freeze);
        settings.inherit_restrictions(&self.run.manifest, self.run.moves().as_deref())
    }

    /// Creates a driver whose [`Role`] matches the client of the recorded run.
    pub(crate) fn driver(&self, settings: Settings, runs_dir: &Path) -> Driver {
        let command = ["webwitness", "rerun", &self.run.manifest.id].map(String::from).into();
        let mut driver = Driver::new(settings, runs_dir.into(), command);
        driver.role = if self.run.manifest.command == ["webwitness", "mcp"] {
            Role::Agent
        } else {
            Role::StandIn
        };
        driver
    }

    /// Repeats the steps as a new run, and compares that with the recorded one. `driver` must have no run open. If
    /// `interruption` resolves, as on Ctrl-C, the rerun ends early.
    pub(crate) async fn take(
        &self,
        driver: &mut Driver,
        interruption: impl Future<Output = Ending>,
    ) -> Result<Finished> {
        let mut options = compare::Options::from_settings(&driver.settings)?;
        options.tests.clone_from(&self.tests);
        let options = Arc::new(options);
        let plan = self.plan(&driver.settings)?;
        let warnings = plan.warnings(driver.settings.profile.is_some());
        for warning in &warnings {
            warn(warning);
        }

        let taken = tokio::select! {
            taken = taking::take(driver, &self.run, &plan, &self.secrets, options.clone()) => Ok(taken),
            ending = interruption => Err(ending),
        };
        let mut stopped = None;
        let ending = match taken {
            Ok(Ok(None)) => Ending::Exited(0),
            Ok(Ok(Some(stop))) => {
                let why = format!("step {} could not be taken: {}", stop.step, stop.why);
                stopped = Some(stop);
                Ending::NotStarted { status: DIFFERS, why }
            }
            Ok(Err(error)) if driver.run().is_none() => return Err(error),
            Ok(Err(error)) => Ending::NotStarted {
                status: OUR_FAILURE,
                why: format!("{error:#}"),
            },
            Err(interrupted) => interrupted,
        };
        let took_every_step = matches!(ending, Ending::Exited(_));
        let Some(run) = driver.end_run(ending).await? else {
            bail!("it was interrupted before it began")
        };
        let mut comparison = None;
        if took_every_step {
            let old = self.run.clone();
            let new = run.clone();
            comparison = Some(tokio::task::spawn_blocking(move || compare::compare(&old, &new, &options)).await??);
        }

        let verdict = comparison.as_ref().map(|comparison| comparison.verdict);
        let differs = stopped.is_some() || verdict == Some(Verdict::Different);
        let doubt = if verdict == Some(Verdict::Inconclusive) {
            Some("part of a run could not be compared".into())
        } else if differs {
            reason_to_doubt_difference(&self.run, &run, &warnings)?
        } else {
            None
        };
        let own_status = run.manifest.exit_code.unwrap_or(OUR_FAILURE);
        // A status of `OUR_FAILURE` or above means that webwitness failed or got a signal, which takes precedence.
        let exit_code = if own_status >= OUR_FAILURE {
            own_status
        } else if doubt.is_some() {
            OUR_FAILURE
        } else if differs {
            DIFFERS
        } else {
            own_status
        };
        Ok(Finished {
            run,
            comparison,
            stopped,
            warnings,
            doubt,
            exit_code,
        })
    }

    /// Plans the steps. If they cannot be repeated on this machine, the error lists every reason.
    fn plan(&self, settings: &Settings) -> Result<Plan> {
        let mut plan = Plan::of(&self.run, &self.tests)?;
        let mut obstacles = plan.obstacles.clone();
        obstacles.extend(plan.find_files(&settings.upload_dirs));
        obstacles.extend(self.secrets.missing(&plan));
        if !obstacles.is_empty() {
            bail!(
                "{} cannot be taken again:\n  {}",
                self.run.manifest.id,
                obstacles.join("\n  ")
            );
        }
        Ok(plan)
    }
}

fn as_diff_json<S: Serializer>(comparison: &Option<Comparison>, serializer: S) -> Result<S::Ok, S::Error> {
    comparison.as_ref().map(DiffJson::of).serialize(serializer)
}

/// Returns a reason why a difference may not be the app's fault: a server that answered in the old run is down, or the
/// rerun could not repeat something that the client did.
fn reason_to_doubt_difference(old: &Run, new: &Run, warnings: &[String]) -> Result<Option<String>> {
    let answered_before = servers_that_answered(old)?;
    let answered_now = servers_that_answered(new)?;
    for exchange in new.exchanges()?.flatten() {
        if let Some(error) = &exchange.net_error
            && !exchange.is_mocked()
            && let Some(server) = server_of(&exchange)
            && answered_before.contains(&server)
            && !answered_now.contains(&server)
        {
            let remedy = format!("start it, or if it has moved, add --origin {server}=HOST:PORT");
            return Ok(Some(format!("{server} did not answer ({error}); {remedy}")));
        }
    }
    if warnings.is_empty() {
        return Ok(None);
    }
    Ok(Some("it lacked what the warnings above name".into()))
}

fn servers_that_answered(run: &Run) -> Result<HashSet<String>> {
    let is_answered =
        |exchange: &Exchange| exchange.net_error.is_none() && exchange.status.is_some() && !exchange.is_mocked();
    let answered = run.exchanges()?.flatten().filter(is_answered);
    Ok(answered.filter_map(|exchange| server_of(&exchange)).collect())
}

/// The host and the port that a request went to.
fn server_of(exchange: &Exchange) -> Option<String> {
    Some(url::Url::parse(&exchange.url).ok()?.authority().to_owned())
}
