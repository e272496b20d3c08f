//! `webwitness demo`: records a built-in shop with a bug, reruns the same steps after the fix, and shows the diff.

mod agent;
mod shop;

use std::future::pending;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::agent::rerun::{Finished, Rerun, Secrets};
use crate::config::{Options, Settings};
use crate::present::{self, DiffJson};
use crate::session::command;
use crate::store::run::Run;
use crate::system::terminal::{BOLD, print_json, print_text, printable};
pub(crate) use agent::shop_as_agent;
use shop::Shop;

/// The shop's page calls this host by mistake.
const PRODUCTION: &str = "api.shop.test";

/// Runs the demo. `options` carries the `--browser` and `--headed` flags. No settings file is read.
pub(crate) async fn run_demo(options: Options, runs_dir: &Path, as_json: bool) -> Result<()> {
    let shop = Shop::open().await?;
    heading("1. An agent tries the checkout. Its order, and a stray call to production, are blocked.");
    let with_bug = record(&shop, settings("demo-bug", &options)?, runs_dir).await?;
    heading("2. The promo code was taken off twice. With that fixed, `rerun` takes the same steps with no agent.");
    shop.fix();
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

    heading("3. What the fix changed:");
    if as_json {
        print_json(&DiffJson::of(&comparison))?;
    } else {
        print_text(&present::diff_text(&comparison))?;
    }
    let run_report = present::default_path(runs_dir, &with_bug)?;
    let diff_report = runs_dir.join(format!("{}.diff.html", fixed.manifest.id));
    present::write_run(&with_bug, &run_report)?;
    present::write_diff(&[with_bug], &fixed, comparison, &diff_report)?;

    heading("4. Open these in a browser:");
    for (what, path) in [
        ("the first run's report", run_report),
        ("the two side by side", diff_report),
    ] {
        writeln!(std::io::stderr(), "   {what:24}{}", printable(&path.to_string_lossy()))?;
    }
    Ok(())
}

/// Serves the shop until the process ends.
pub(crate) async fn serve(is_fixed: bool) -> Result<()> {
    let shop = Shop::open().await?;
    if is_fixed {
        shop.fix();
    }
    writeln!(std::io::stdout(), "{}", shop.url)?;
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

async fn record(shop: &Shop, settings: Settings, runs_dir: &Path) -> Result<Run> {
    let command = [std::env::current_exe()?.into(), "demo-agent".into(), (&shop.url).into()];
    // The manifest gets `webwitness` in place of this executable's full path, which would only be noise in the report.
    let shown = ["webwitness", "demo-agent", &shop.url].map(String::from).into();
    let (run, status) = command::record(settings, runs_dir, &command, shown).await?;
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
