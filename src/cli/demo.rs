//! `webwitness demo`: records an agent that finds a bug in a built-in shop and fixes it, reruns its steps, and shows
//! the proof.

mod agent;
mod shop;

use std::fs;
use std::future::pending;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::agent::checks::CHECKER;
use crate::agent::rerun::{Finished, Rerun, Secrets};
use crate::compare::Proof;
use crate::config::{Options, Settings};
use crate::present::{self, DiffJson};
use crate::session::command;
use crate::store::run::Run;
use crate::system::terminal::{BOLD, print_json, print_text, printable};
pub(crate) use agent::shop_as_agent;
use shop::{PRICING, PRICING_FILE};

/// The shop's page calls this host by mistake.
const PRODUCTION: &str = "api.shop.test";

/// Runs the demo. `options` carries the `--browser` and `--headed` flags. No settings file is read.
pub(crate) async fn run_demo(mut options: Options, runs_dir: &Path, as_json: bool) -> Result<()> {
    // The shop's file is in a project of its own, so that the user's own is neither changed nor recorded.
    let runs_dir = &std::path::absolute(runs_dir)?;
    if let Some(browser) = options
        .browser
        .as_mut()
        .filter(|browser| browser.components().count() > 1)
    {
        *browser = std::path::absolute(&browser)?;
    }
    let project = tempfile::tempdir().context("cannot make a temporary folder; check TMPDIR")?;
    std::env::set_current_dir(project.path())?;
    fs::write(PRICING_FILE, PRICING)?;
    let shop = shop::open(|| fs::read_to_string(PRICING_FILE).unwrap_or_default()).await?;

    heading(
        "1. An agent tries the checkout. Its order, and a stray call to production, are blocked.\n   \
         It claims what the total should be, sees that fail, and edits pricing.js.",
    );
    let with_bug = record(&shop, settings("demo-bug", &options)?, runs_dir).await?;
    heading("2. `rerun` takes the same steps and the same check again, with no agent.");
    let rerun = Rerun {
        run: with_bug.clone(),
        tests: Vec::new(),
        secrets: Secrets::default(),
    };
    let mut settings = settings("demo-fixed", &options)?;
    rerun.settle(&mut settings)?;
    let mut driver = rerun.driver(settings, runs_dir);
    let Finished {
        run: fixed, comparison, ..
    } = rerun.take(&mut driver, pending()).await?;
    let comparison =
        comparison.context("the demo's steps could not be taken again; `webwitness doctor` checks this machine")?;

    heading("3. The proof, as `webwitness proof` writes it for a pull request:");
    if as_json {
        print_json(&DiffJson::of(&comparison))?;
    } else {
        let runs = [&with_bug, &fixed];
        let mut markdown = Vec::new();
        present::write_proof(&Proof::of(runs, &comparison)?, &comparison, runs, &mut markdown)?;
        print_text(&String::from_utf8(markdown)?)?;
    }
    let run_report = present::default_path(runs_dir, &with_bug)?;
    let diff_report = runs_dir.join(format!("{}.diff.html", fixed.manifest.id));
    present::write_run(&with_bug, None, &run_report)?;
    present::write_diff(&[with_bug], &fixed, comparison, None, &diff_report)?;

    heading("4. Open these in a browser:");
    for (what, path) in [
        ("the first run's report", run_report),
        ("the proof and the diff", diff_report),
    ] {
        writeln!(std::io::stderr(), "   {what:24}{}", printable(&path.to_string_lossy()))?;
    }
    Ok(())
}

/// Serves the shop until the process ends.
pub(crate) async fn serve(is_fixed: bool) -> Result<()> {
    let url = shop::open(move || if is_fixed { shop::fixed(PRICING) } else { PRICING.into() }).await?;
    writeln!(std::io::stdout(), "{url}")?;
    pending().await
}

fn settings(name: &str, options: &Options) -> Result<Settings> {
    Settings::from_flags(&Options {
        name: Some(name.into()),
        production: vec![PRODUCTION.into()],
        fail_on: vec!["none".into()],
        loopback_only: true,
        ..options.clone()
    })
}

async fn record(shop: &str, settings: Settings, runs_dir: &Path) -> Result<Run> {
    let command = [
        std::env::current_exe()?.into(),
        "demo-agent".into(),
        shop.into(),
        PRICING_FILE.into(),
    ];
    // The manifest gets `webwitness` in place of this executable's full path, which would only be noise in the report.
    let shown = ["webwitness", "demo-agent", shop].map(String::from).into();
    let (run, status) = command::record(settings, runs_dir, &command, shown, CHECKER).await?;
    ensure!(
        status == 0,
        "the demo's run did not pass; `webwitness doctor` checks this machine"
    );
    Ok(run)
}

fn heading(words: &str) {
    // A closed stderr must not stop the demo.
    let _ = writeln!(anstream::stderr(), "\n{BOLD}{words}{BOLD:#}");
}
