//! Checks that a run would work here, without recording one or reaching any network.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;

use crate::browser::Candidates;
use crate::config::{Options, Settings};
use crate::namespace::Namespace;
use crate::session::{Browsers, LiveRun, playwright};
use crate::terminal::{BOLD, GREEN, RED, YELLOW, printable};

/// Paragraphs, each a client's name and then what to paste.
const CLIENTS: &str = include_str!("doctor/clients.txt");

#[derive(Serialize)]
pub(crate) struct Report {
    browser: Option<PathBuf>,
    checks: Vec<Check>,
    clients: Vec<Recipe>,
}

#[derive(Serialize)]
struct Check {
    name: &'static str,
    result: CheckResult,
    detail: String,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum CheckResult {
    Ok,
    Warning,
    Failed,
}

#[derive(Serialize)]
struct Recipe {
    name: &'static str,
    paste: &'static str,
}

pub(crate) async fn examine(options: &Options, runs_dir: &Path) -> Report {
    let settings = Settings::load(options);
    let named = settings.as_ref().map_or(&options.browser, |settings| &settings.browser);
    let (browser, probed) = match Candidates::find(named.as_deref()) {
        Ok(candidates) => {
            let only = candidates.chosen().map(Path::to_owned);
            let (started, probed) =
                probe(candidates).await.map_or_else(|why| (None, Err(why)), |(it, words)| (Some(it), Ok(words)));
            (started.or(only).context("none of those that are installed starts"), Some(probed))
        }
        Err(error) => (Err(error), None),
    };

    let mut checks = vec![Check::of("settings", settings.as_ref().map(source_of))];
    checks.extend(settings.iter().flat_map(Settings::warnings).map(|warning| Check::warning("settings", warning)));
    checks.push(Check::of("runs folder", writable(runs_dir)));
    checks.push(Check::of("browser", browser.as_ref().map(|program| program.display().to_string())));
    checks.extend(probed.map(|probed| Check::of("probe", probed)));
    checks.extend(isolation(settings.as_ref().map_or(options.isolate, |settings| settings.isolate)));
    checks.extend(playwright::unguarded_browsers().into_iter().map(|warning| Check::warning("playwright", warning)));

    let recipes = CLIENTS.split("\n\n").filter_map(|paragraph| paragraph.trim_end().split_once('\n'));
    Report { browser: browser.ok(), checks, clients: recipes.map(|(name, paste)| Recipe { name, paste }).collect() }
}

impl Report {
    pub(crate) fn has_failure(&self) -> bool {
        self.checks.iter().any(|check| check.result == CheckResult::Failed)
    }
}

impl Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Check { name, result, detail } in &self.checks {
            let (colour, word) = match result {
                CheckResult::Ok => (GREEN, "ok"),
                CheckResult::Warning => (YELLOW, "warning"),
                CheckResult::Failed => (RED, "failed"),
            };
            let lines: Vec<_> = detail.lines().map(printable).collect();
            writeln!(out, "{colour}{word:9}{colour:#}{name:13}{}", lines.join(&format!("\n{:22}", "")))?;
        }
        for Recipe { name, paste } in &self.clients {
            writeln!(out, "\n{BOLD}{name}{BOLD:#}\n  {}", paste.replace('\n', "\n  "))?;
        }
        Ok(())
    }
}

impl Check {
    fn of(name: &'static str, found: Result<String, impl Display>) -> Self {
        match found {
            Ok(detail) => Self { name, result: CheckResult::Ok, detail },
            Err(error) => Self { name, result: CheckResult::Failed, detail: format!("{error:#}") },
        }
    }

    fn warning(name: &'static str, detail: String) -> Self {
        Self { name, result: CheckResult::Warning, detail }
    }
}

fn source_of(settings: &Settings) -> String {
    let files: Vec<_> =
        settings.file.iter().chain(&settings.personal_file).map(|file| file.to_string_lossy()).collect();
    match files.is_empty() {
        true => "the defaults; `webwitness init` writes a file in which to name your production hosts".into(),
        false => files.join("\n"),
    }
}

/// It is a failure only for those who ask for it.
fn isolation(is_wanted: bool) -> Option<Check> {
    let made = Namespace::create(&[], "").map(|_| "--isolate can make its network namespace".to_owned());
    match made {
        Err(error) if !is_wanted => {
            cfg!(target_os = "linux").then(|| Check::warning("isolation", format!("{error:#}")))
        }
        made => Some(Check::of("isolation", made)),
    }
}

/// A folder that does not exist yet is not made, so its nearest parent is tried.
fn writable(runs_dir: &Path) -> Result<String> {
    let runs_dir = std::path::absolute(runs_dir)?;
    let nearest = runs_dir.ancestors().find(|folder| folder.exists()).unwrap_or(&runs_dir);
    tempfile::tempfile_in(nearest)
        .with_context(|| format!("cannot write to {}; name another folder with --runs-dir", nearest.display()))?;
    Ok(runs_dir.display().to_string())
}

/// Starts the browser as a run would, in a run that is thrown away.
async fn probe(candidates: Candidates) -> Result<(PathBuf, String)> {
    let runs_dir = tempfile::tempdir().context("cannot make a temporary folder; check TMPDIR")?;
    let settings = Settings::from_flags(&Options { loopback_only: true, ..Options::default() })?;
    let run = LiveRun::start(settings, runs_dir.path(), Vec::new(), None).await?;
    let browsers = Browsers::new(run.clone(), candidates, None);
    let launched = browsers.own().await;
    browsers.close().await;
    let mut version = None;
    run.writer.amend(|manifest| version = manifest.versions.browser.clone());
    launched?;
    let words = format!("{} starts, and its traffic goes through the guard", version.unwrap_or_default());
    Ok((browsers.program().await?, words))
}
