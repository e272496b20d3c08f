//! `proof`: writes what a reviewer needs to know of a fix, from the record of two runs.

use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};

use crate::cli::commands::global::{Global, fit_to_share};
use crate::compare;
use crate::config::{Options, Settings};
use crate::model::run::StepAction;
use crate::present;
use crate::store::archive;
use crate::store::code::edited_since;
use crate::store::run::{Run, all_runs};
use crate::system::terminal::{print_json, print_text};

#[derive(clap::Args)]
pub(in crate::cli::commands) struct Proof {
    /// The run that shows the bug, or a rerun [default: the latest rerun]
    a: Option<String>,
    /// The run that shows the fix [default: the latest rerun of A]
    b: Option<String>,
}

impl Proof {
    pub(super) fn execute(self, global: &Global) -> Result<ExitCode> {
        let [earlier, later] = self.runs(global)?.map(fit_to_share);
        let runs = [&earlier?, &later?];
        if self.a.is_none() {
            ensure_is_current(runs[1], global)?;
        }
        let options = compare::Options::from_settings(&Settings::load(&Options::default())?)?;
        let comparison = compare::compare_as_far_as_taken(runs[0], runs[1], &options)?;
        let proof = compare::Proof::of(runs, &comparison)?;
        if global.json {
            print_json(&proof)?;
        } else {
            let mut markdown = Vec::new();
            present::write_proof(&proof, &comparison, runs, &mut markdown)?;
            print_text(&String::from_utf8(markdown)?)?;
        }
        Ok(if proof.is_sound() {
            ExitCode::SUCCESS
        } else {
            ExitCode::FAILURE
        })
    }

    fn runs(&self, global: &Global) -> Result<[Run; 2]> {
        let open = |name: &str| archive::open(&global.runs_dir, name);
        let latest_rerun = |is_wanted: &dyn Fn(&str) -> bool| -> Result<Option<Run>> {
            let (runs, _) = all_runs(&global.runs_dir)?;
            Ok(runs
                .into_iter()
                .rfind(|run| run.manifest.rerun_of().is_some_and(is_wanted)))
        };
        let named = match &self.a {
            Some(a) => open(a)?,
            None => latest_rerun(&|_| true)?
                .context("there is no rerun yet; record the bug, fix it, and run `webwitness rerun latest`")?,
        };
        if let Some(b) = &self.b {
            let later = open(b)?;
            ensure!(
                named.dir != later.dir,
                "both names mean the run {}; name two runs",
                later.manifest.id
            );
            return Ok([named, later]);
        }
        let id = &named.manifest.id;
        if let Some(first) = named.manifest.rerun_of() {
            let earlier =
                open(first).with_context(|| format!("cannot find the run that {id} took again; name both runs"))?;
            return Ok([earlier, named]);
        }
        let later = latest_rerun(&|first| first == id)?
            .with_context(|| format!("{id} has no rerun yet; run `webwitness rerun {id}`"))?;
        Ok([named, later])
    }
}

/// A proof that was not asked for by name must be of the work at hand, and not of an earlier task or an earlier edit.
fn ensure_is_current(rerun: &Run, global: &Global) -> Result<()> {
    let id = &rerun.manifest.id;
    let otherwise = format!("`webwitness proof {id}` writes the earlier proof");
    let edited = edited_since(rerun);
    if let Some(path) = edited.first() {
        bail!("{path} has changed since the latest rerun; rerun again. {otherwise}");
    }
    let has_checks = |run: &Run| {
        run.steps()
            .is_ok_and(|steps| steps.iter().any(|step| step.action == StepAction::Check))
    };
    let (runs, _) = all_runs(&global.runs_dir)?;
    if let Some(newer) = runs
        .iter()
        .rev()
        .take_while(|run| run.manifest.id != *id)
        .find(|run| has_checks(run))
    {
        bail!(
            "the claims of {0} have no rerun yet; run `webwitness rerun {0}`. {otherwise}",
            newer.manifest.id
        );
    }
    Ok(())
}
