//! `rerun`: repeats a run's recorded steps in a new run, without the agent or test that first performed them.

use std::process::ExitCode;

use anyhow::Result;

use super::global::{Global, TestChoice, block_on, fail};
use crate::agent::rerun::{Finished, Rerun, SecretFlag, Secrets};
use crate::compare::Proof;
use crate::config::{FOR_THE_COMMAND, Options, Settings};
use crate::model::run::Moved;
use crate::present;
use crate::session::{Ending, OUR_FAILURE, Signals};
use crate::store::archive;
use crate::store::run::{Run, places_from_last};
use crate::system::terminal::{print_json, print_text, printable, say};

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Take a run's steps again with no client, and show what has changed
    ///
    /// Exits with 0 if nothing has, with 1 if something has or a step could not be taken, with 3 if a --fail-on condition
    /// holds, and with 125 if the result says nothing about the app.
    #[command(mut_args = hide_if_for_a_command)]
    Rerun {
        /// An id, a unique prefix, a path, an archive, a stored run, `latest` or `previous`
        run: String,
        #[command(flatten)]
        choice: TestChoice,
        #[command(flatten)]
        elsewhere: Elsewhere,
        #[command(flatten)]
        options: Box<Options>,
    },
}

/// What a run's steps need where they are taken now.
#[derive(clap::Args)]
pub(super) struct Elsewhere {
    /// The app has moved, as in localhost:3000=localhost:3001
    #[arg(long = "origin", value_name = "FROM=TO")]
    pub(super) origins: Vec<Moved>,
    /// What was typed, and redacted, in the field of this name, id or label comes from this variable
    #[arg(long = "secret", value_name = "FIELD=VARIABLE")]
    pub(super) secrets: Vec<SecretFlag>,
}

impl Elsewhere {
    /// Opens a run as if its app had been where `--origin` says.
    pub(super) fn open(&self, global: &Global, name: &str) -> Result<Run> {
        archive::open(&global.runs_dir, name)?.moved(&self.origins)
    }
}

impl Command {
    pub(super) fn execute(self, global: &Global) -> Result<ExitCode> {
        Ok(self.rerun(global).unwrap_or_else(|error| fail(&error, OUR_FAILURE)))
    }

    fn rerun(self, global: &Global) -> Result<ExitCode> {
        let Self::Rerun {
            run,
            choice,
            elsewhere,
            options,
        } = self;
        let rerun = Rerun {
            run: elsewhere.open(global, &first_with_claims(global, &run))?,
            tests: choice.patterns,
            secrets: Secrets::from_environment(&elsewhere.secrets)?,
        };
        let mut settings = Settings::load(&options)?;
        rerun.settle(&mut settings)?;
        // `settle` has applied the recorded run's timers and preset over the settings file's. Flags override both.
        settings.timers = options.timers.or(settings.timers);
        settings.policy.preset = options.preset.unwrap_or(settings.policy.preset);
        let finished = block_on(async {
            let mut signals = Signals::listen()?;
            let interruption = async {
                let (signal, name) = signals.next().await;
                Ending::Interrupted {
                    // By shell convention, death by a signal is reported as 128 plus its number.
                    status: 128 + signal.as_raw() as u8,
                    signal: name,
                }
            };
            let mut driver = rerun.driver(settings, &global.runs_dir);
            rerun.take(&mut driver, interruption).await
        })?;
        // A broken pipe must not change the exit status.
        let _ = print_result(&rerun.run, &finished, global);
        if let Some(why) = &finished.doubt {
            say(format_args!("this says nothing about the app: {}", printable(why)));
        }
        Ok(finished.exit_code.into())
    }
}

/// After a fix that failed, `latest` is that attempt's rerun. A second attempt is still to be set against the run that
/// showed the bug, or its proof would have only a part of the patch.
fn first_with_claims(global: &Global, name: &str) -> String {
    let open = |name: &str| archive::open(&global.runs_dir, name).ok();
    let has_claims = |run: &Run| {
        run.steps()
            .is_ok_and(|steps| steps.iter().any(|step| step.check.is_some()))
    };
    if places_from_last(name) == Some(0)
        && let Some(first) = open(name)
            .and_then(|latest| open(latest.manifest.rerun_of()?))
            .filter(has_claims)
    {
        say(format_args!(
            "the latest run is a rerun, so its first run, {}, is taken again",
            printable(&first.manifest.id)
        ));
        return first.manifest.id;
    }
    name.to_owned()
}

/// Prints why the rerun stopped, if it did, the comparison, and how the claims of the `first` run fare now.
fn print_result(first: &Run, finished: &Finished, global: &Global) -> Result<()> {
    if global.json {
        return print_json(finished);
    }
    let mut text = String::new();
    for line in finished.stopped.iter().flat_map(|stop| stop.lines()) {
        text += &(printable(&line) + "\n");
    }
    if let Some(so_far) = &finished.so_far {
        text += &format!("\nUp to that step:\n{}", present::diff_text(so_far));
    }
    if let Some(comparison) = &finished.comparison {
        text += &present::diff_text(comparison);
    }
    if let Some(comparison) = finished.comparison.as_ref().or(finished.so_far.as_ref()) {
        let proof = Proof::of([first, &finished.run], comparison)?;
        if !proof.claims.is_empty() {
            for line in present::proof_in_brief(&proof, comparison, &finished.run)? {
                text += &format!("\n{}", printable(&line));
            }
            text += "\n`webwitness proof` writes this out for a pull request.\n";
        }
    }
    print_text(&text)
}

/// Hides from the help of `rerun` the flags that mean something only when a command is run.
fn hide_if_for_a_command(flag: clap::Arg) -> clap::Arg {
    let is_hidden = flag.get_help_heading() == Some(FOR_THE_COMMAND)
        || ["baseline", "missing_baseline", "store"].contains(&flag.get_id().as_str());
    flag.hide(is_hidden)
}
