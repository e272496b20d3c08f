//! `rerun`.

use std::process::ExitCode;

use anyhow::Result;

use super::global::{Global, TestChoice, block_on, fail};
use crate::archive;
use crate::config::{FOR_THE_COMMAND, Options, Settings};
use crate::rerun::{Rerun, SecretFlag, Secrets};
use crate::run::{Moved, Run};
use crate::session::{Ending, OUR_FAILURE, Signals};
use crate::terminal::{print_json, print_text, printable, say};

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
    pub(super) fn open(&self, global: &Global, name: &str) -> Result<Run> {
        archive::open(&global.runs_dir, name)?.moved(&self.origins)
    }
}

impl Command {
    pub(super) fn execute(self, global: &Global) -> Result<ExitCode> {
        Ok(self.rerun(global).unwrap_or_else(|error| fail(&error, OUR_FAILURE)))
    }

    fn rerun(self, global: &Global) -> Result<ExitCode> {
        let Self::Rerun { run, choice, elsewhere, options } = self;
        let (run, secrets) = (elsewhere.open(global, &run)?, Secrets::from_environment(&elsewhere.secrets)?);
        let (rerun, given) = (Rerun { run, tests: choice.patterns, secrets }, Settings::load(&options)?);
        let mut settings = given.clone();
        rerun.settle(&mut settings);
        // The run's freeze comes before a file's, and a flag before both.
        settings.clock = options.clock.and(given.clock).or(settings.clock);
        (settings.seed, settings.timers) = (options.seed.or(settings.seed), options.timers.or(settings.timers));
        settings.no_freeze |= options.no_freeze;
        settings.seed_crypto |= options.seed_crypto;
        let finished = block_on(async {
            let mut signals = Signals::listen()?;
            let interruption = async {
                let (signal, name) = signals.next().await;
                Ending::Interrupted { status: 128 + signal.as_raw() as u8, signal: name }
            };
            rerun.take(&mut rerun.driver(settings, &global.runs_dir), interruption).await
        })?;
        // A reader that leaves early must not change the status.
        let _ = match (&finished.comparison, &finished.stopped) {
            _ if global.json => print_json(&finished),
            (Some(comparison), _) => print_text(&comparison.to_text()),
            (_, stop) => print_text(
                &stop.iter().flat_map(|stop| stop.lines()).map(|line| printable(&line) + "\n").collect::<String>(),
            ),
        };
        finished.doubt.iter().for_each(|why| say(format_args!("this says nothing about the app: {}", printable(why))));
        Ok(finished.exit_code.into())
    }
}

fn hide_if_for_a_command(flag: clap::Arg) -> clap::Arg {
    let is_hidden =
        flag.get_help_heading() == Some(FOR_THE_COMMAND) || ["baseline", "store"].contains(&flag.get_id().as_str());
    flag.hide(is_hidden)
}
