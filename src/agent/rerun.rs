//! Repeats a recorded run's steps without the original client (such as Playwright or an agent), or exports them as a
//! Playwright test.
//!
//! A run is untrusted input. It supplies the steps, but can never grant a permission, choose which environment variable
//! is read, or provide a file's content.

mod assertions;
mod doubts;
mod outcomes;
mod plan;
mod playwright;
mod reset;
mod secrets;
mod taking;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use serde::{Serialize, Serializer};

use crate::agent::driver::{Driver, Role};
use crate::compare::{self, Comparison, Verdict};
use crate::config::Settings;
use crate::model::run::Status;
use crate::present::DiffJson;
use crate::session::{Ending, OUR_FAILURE};
use crate::store::redact::Writer;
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
    /// If the rerun stopped, this compares the steps before that.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "as_diff_json")]
    pub(crate) so_far: Option<Comparison>,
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

/// What a rerun's record shows, which is worked out before the record is sealed.
#[derive(Default)]
struct Judgement {
    comparison: Option<Comparison>,
    differs: bool,
    doubt: Option<String>,
}

impl Rerun {
    /// Adjusts `settings` to match the recorded run: its restrictions, its frozen clock and randomness, its browser and
    /// its display flags. Any configured baseline is dropped, because a rerun is compared with the recorded run.
    pub(crate) fn settle(&self, settings: &mut Settings) -> Result<()> {
        let manifest = &self.run.manifest;
        settings.baseline = None;
        settings.coverage = true;
        settings.max_tabs = usize::MAX;
        settings.fail_on.retain(|condition| !condition.needs_baseline());
        settings.display_flags.clone_from(&manifest.display_flags);
        settings.earlier_browser.clone_from(&manifest.browser_program);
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

        let taking = async {
            reset::reset_data(&driver.settings).await?;
            taking::take(driver, &self.run, &plan, &self.secrets, options.clone()).await
        };
        let taken = tokio::select! {
            taken = taking => Ok(taken),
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
        let stopped_at = stopped.as_ref().map(|stop| stop.step);
        let is_comparable = matches!(ending, Ending::Exited(_)) || stopped.is_some();
        let review = {
            let (old, warnings) = (self.run.clone(), warnings.clone());
            move |writer: &Writer, status: Status| -> Result<Judgement> {
                if !is_comparable {
                    return Ok(Judgement::default());
                }
                writer.amend(|manifest| manifest.stopped_at = stopped_at);
                let mut new = Run::open(writer.dir())?;
                new.manifest.status = status;
                new.manifest.stopped_at = stopped_at;
                let judgement = judge([&old, &new], &plan, &warnings, &options)?;
                writer.amend(|manifest| manifest.doubt.clone_from(&judgement.doubt));
                Ok(judgement)
            }
        };
        let Some((run, judgement)) = driver.end_run_after_review(ending, review).await? else {
            bail!("it was interrupted before it began")
        };
        let Judgement {
            mut comparison,
            differs,
            doubt,
        } = judgement?;
        let so_far = comparison.take_if(|_| stopped.is_some());
        let own_status = run.manifest.exit_code.unwrap_or(OUR_FAILURE);
        // A status of `OUR_FAILURE` or above means that webwitness failed or got a signal, which takes precedence.
        let exit_code = if own_status >= OUR_FAILURE {
            own_status
        } else if differs {
            DIFFERS
        } else {
            own_status
        };
        Ok(Finished {
            run,
            comparison,
            so_far,
            stopped,
            warnings,
            doubt,
            exit_code,
        })
    }

    /// Whether the steps enter a secret that has not been given.
    pub(crate) fn lacks_secrets(&self) -> bool {
        Plan::of(&self.run, &self.tests).is_ok_and(|plan| !self.secrets.missing(&plan).is_empty())
    }

    /// Plans the steps. If they cannot be repeated on this machine, the error lists every reason.
    fn plan(&self, settings: &Settings) -> Result<Plan> {
        let id = &self.run.manifest.id;
        ensure!(
            self.run.manifest.status != Status::Running,
            "{id} is still being recorded; end it first, as `webwitness stop` does"
        );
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

fn judge([old, new]: [&Run; 2], plan: &Plan, warnings: &[String], options: &compare::Options) -> Result<Judgement> {
    let comparison = compare::compare_as_far_as_taken(old, new, options)?;
    let differs = new.manifest.stopped_at.is_some() || comparison.verdict == Verdict::Different;
    let mut doubt = doubts::about_any_result(plan);
    if doubt.is_none() && differs {
        doubt = doubts::about_a_difference(old, new, warnings)?;
    }
    if doubt.is_none() && !differs && comparison.verdict == Verdict::Inconclusive {
        doubt = Some("part of a run could not be compared".into());
    }
    Ok(Judgement {
        comparison: Some(comparison),
        differs,
        doubt,
    })
}
