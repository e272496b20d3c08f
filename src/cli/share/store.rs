//! `push` and `pull`.

use std::io::Write;

use anyhow::Result;
use serde_json::json;

use super::print::print_unpacked;
use crate::archive::{self, Store, Unpacked};
use crate::cli::global::Global;
use crate::run::all_runs;
use crate::terminal::{BOLD, print_json, printable, say};

#[derive(clap::Args)]
pub(in crate::cli) struct Transfer {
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
        let (mut runs, unreadable) = match self.all {
            true => all_runs(&global.runs_dir)?,
            false => (
                self.names.iter().map(|name| archive::open(&global.runs_dir, name)).collect::<Result<_>>()?,
                Vec::new(),
            ),
        };
        for error in unreadable {
            say(format_args!("passed over: {}", printable(&format!("{error:#}"))));
        }
        runs.retain(|run| !(self.all && run.is_live()));
        let store = Store::open(self.store.as_deref(), true)?;
        let mut pushed = Vec::new();
        for run in &runs {
            let (copied, address) = (store.push(run)?, store.name_of(&run.manifest.id));
            if !global.json {
                let verb = if copied { "pushed to" } else { "already in" };
                writeln!(anstream::stdout(), "{verb} {BOLD}{}{BOLD:#}", printable(&address))?;
            }
            pushed.push(json!({ "id": run.manifest.id, "address": address, "copied": copied }));
        }
        if global.json { print_json(&pushed) } else { Ok(()) }
    }

    /// Returns whether every run arrived as it was sealed.
    pub(super) fn pull(self, global: &Global) -> Result<bool> {
        let store = Store::open(self.store.as_deref(), false)?;
        let ids = if self.all { store.ids() } else { self.names.iter().map(|name| store.resolve(name)).collect() }?;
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
}
