//! `push` and `pull`, which copy runs to and from a shared store.

use std::io::Write;

use anyhow::Result;
use serde_json::json;

use super::print::print_unpacked;
use crate::cli::commands::global::{Global, fit_to_share};
use crate::store::archive::{self, Store, Unpacked};
use crate::store::run::{Run, all_runs};
use crate::system::terminal::{BOLD, print_json, printable, say};

#[derive(clap::Args)]
pub(in crate::cli::commands) struct Transfer {
    /// Ids, unique prefixes, `latest` or `previous`
    #[arg(value_name = "RUN", default_value = "latest")]
    names: Vec<String>,
    /// Every run that is over
    #[arg(long, conflicts_with = "names")]
    all: bool,
    /// A folder or s3://BUCKET/PREFIX [default: `store` in webwitness.toml]
    #[arg(long)]
    store: Option<String>,
}

impl Transfer {
    pub(super) fn push(self, global: &Global) -> Result<()> {
        let runs = self.runs_to_push(global)?;
        let store = Store::open(self.store.as_deref(), true)?;
        let mut pushed = Vec::new();
        for run in runs {
            let run = fit_to_share(run)?;
            let copied = store.push(&run)?;
            let address = store.name_of(&run.manifest.id);
            if !global.json {
                let verb = if copied { "pushed to" } else { "already in" };
                writeln!(anstream::stdout(), "{verb} {BOLD}{}{BOLD:#}", printable(&address))?;
            }
            pushed.push(json!({ "id": run.manifest.id, "address": address, "copied": copied }));
        }
        if global.json { print_json(&pushed) } else { Ok(()) }
    }

    /// Returns false if any pulled run fails its checksums.
    pub(super) fn pull(self, global: &Global) -> Result<bool> {
        let store = Store::open(self.store.as_deref(), false)?;
        let ids = if self.all {
            store.ids()?
        } else {
            self.names
                .iter()
                .map(|name| store.resolve(name))
                .collect::<Result<_>>()?
        };
        let mut arrivals = Vec::new();
        for id in ids {
            let unpacked = store.pull(&id, &global.runs_dir)?;
            if !global.json {
                print_unpacked(&unpacked)?;
            }
            arrivals.push(unpacked);
        }
        if global.json {
            print_json(&arrivals)?;
        }
        Ok(arrivals.iter().all(Unpacked::is_sound))
    }

    /// Opens the named runs, or under `--all` every run that is over and can be read.
    fn runs_to_push(&self, global: &Global) -> Result<Vec<Run>> {
        if !self.all {
            return self
                .names
                .iter()
                .map(|name| archive::open(&global.runs_dir, name))
                .collect();
        }
        let (mut runs, unreadable) = all_runs(&global.runs_dir)?;
        for error in unreadable {
            say(format_args!("passed over: {}", printable(&format!("{error:#}"))));
        }
        runs.retain(|run| !run.is_live());
        Ok(runs)
    }
}
