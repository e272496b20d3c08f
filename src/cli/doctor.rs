//! Checks that a run would work here, without recording one or reaching any network.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;

use crate::config::{Options, Settings};
use crate::guard::namespace::Namespace;
use crate::record::browser::Candidates;
use crate::session::{Browsers, LiveRun, playwright};
use crate::system::terminal::{BOLD, GREEN, RED, YELLOW, printable};

/// Each paragraph has a client's name on its first line, and then what to paste in order to use that client.
const CLIENTS: &str = include_str!("doctor/clients.txt");

/// All that `doctor` found. It is displayed as text, or serialised for `--json`.
#[derive(Serialize)]
pub(crate) struct Report {
    /// The browser that a run would use.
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

/// The command or setting with which one client is used under webwitness.
#[derive(Serialize)]
struct Recipe {
    name: &'static str,
    paste: &'static str,
}

/// The result of looking for a browser and starting it.
struct BrowserExamination {
    program: Result<PathBuf>,
    /// The check that the browser starts and uses the proxy. There is none if no browser was found.
    probe: Option<Check>,
}

/// A browser that started and used the proxy.
struct WorkingBrowser {
    program: PathBuf,
    version: String,
}

/// Runs every check. A failed check does not stop the others.
pub(crate) async fn examine(options: &Options, runs_dir: &Path) -> Report {
    let settings = Settings::load(options);
    // If the settings cannot be loaded, the flags alone say what to check.
    let named_browser = settings.as_ref().map_or(&options.browser, |settings| &settings.browser);
    let wants_isolation = settings.as_ref().map_or(options.isolate, |settings| settings.isolate);
    let browser = examine_browser(named_browser.as_deref()).await;

    let mut checks = vec![Check::of("settings", settings.as_ref().map(describe_sources))];
    if let Ok(settings) = &settings {
        for warning in settings.warnings() {
            checks.push(Check::warning("settings", warning));
        }
    }
    checks.push(Check::of("runs folder", check_writable(runs_dir)));
    let program = browser.program.as_ref().map(|program| program.display().to_string());
    checks.push(Check::of("browser", program));
    if let Some(probe) = browser.probe {
        checks.push(probe);
    }
    if let Some(isolation) = check_isolation(wants_isolation) {
        checks.push(isolation);
    }
    for warning in playwright::unguarded_browsers() {
        checks.push(Check::warning("playwright", warning));
    }

    Report {
        browser: browser.program.ok(),
        checks,
        clients: recipes(),
    }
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
            // Indent continuation lines past the first two columns, which are 9 and 13 characters wide.
            let detail = lines.join(&format!("\n{:22}", ""));
            writeln!(out, "{colour}{word:9}{colour:#}{name:13}{detail}")?;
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
            Ok(detail) => Self {
                name,
                result: CheckResult::Ok,
                detail,
            },
            Err(error) => Self {
                name,
                result: CheckResult::Failed,
                detail: format!("{error:#}"),
            },
        }
    }

    fn warning(name: &'static str, detail: String) -> Self {
        Self {
            name,
            result: CheckResult::Warning,
            detail,
        }
    }
}

fn recipes() -> Vec<Recipe> {
    CLIENTS
        .split("\n\n")
        .filter_map(|paragraph| paragraph.trim_end().split_once('\n'))
        .map(|(name, paste)| Recipe { name, paste })
        .collect()
}

/// Lists the files that the settings were read from.
fn describe_sources(settings: &Settings) -> String {
    let files = settings.file.iter().chain(&settings.personal_file);
    let names: Vec<_> = files.map(|file| file.to_string_lossy()).collect();
    if names.is_empty() {
        return "the defaults; `webwitness init` writes a file in which to name your production hosts".into();
    }
    names.join("\n")
}

/// Tries to create the network namespace for `--isolate`. If that fails and the user did not ask for isolation, the
/// result is a warning on Linux, and no check at all on other systems.
fn check_isolation(is_wanted: bool) -> Option<Check> {
    let result = Namespace::create(&[], "").map(|_| "--isolate can make its network namespace".to_owned());
    match result {
        Err(error) if !is_wanted => {
            cfg!(target_os = "linux").then(|| Check::warning("isolation", format!("{error:#}")))
        }
        result => Some(Check::of("isolation", result)),
    }
}

/// Returns the folder's absolute path if it can be written to. A missing folder is not made, so its nearest existing
/// parent is tried.
fn check_writable(runs_dir: &Path) -> Result<String> {
    let runs_dir = std::path::absolute(runs_dir)?;
    let nearest = runs_dir.ancestors().find(|folder| folder.exists()).unwrap_or(&runs_dir);
    tempfile::tempfile_in(nearest).with_context(|| {
        format!(
            "cannot write to {}; name another folder with --runs-dir",
            nearest.display()
        )
    })?;
    Ok(runs_dir.display().to_string())
}

async fn examine_browser(named: Option<&Path>) -> BrowserExamination {
    let candidates = match Candidates::find(named) {
        Ok(candidates) => candidates,
        Err(error) => {
            return BrowserExamination {
                program: Err(error),
                probe: None,
            };
        }
    };
    // If there is only one candidate, it can be named even if it fails to start.
    let mut program = candidates.chosen().map(Path::to_owned);
    let detail = match probe(candidates).await {
        Ok(browser) => {
            program = Some(browser.program);
            Ok(format!(
                "{} starts, and its traffic goes through the guard",
                browser.version
            ))
        }
        Err(error) => Err(error),
    };
    BrowserExamination {
        program: program.context("none of those that are installed starts"),
        probe: Some(Check::of("probe", detail)),
    }
}

/// Starts the browser as a run would, in a run that is thrown away.
async fn probe(candidates: Candidates) -> Result<WorkingBrowser> {
    let runs_dir = tempfile::tempdir().context("cannot make a temporary folder; check TMPDIR")?;
    let settings = Settings::from_flags(&Options {
        loopback_only: true,
        ..Options::default()
    })?;
    let run = LiveRun::start(settings, runs_dir.path(), Vec::new(), None).await?;
    let browsers = Browsers::new(run.clone(), candidates, None);
    let launched = browsers.own().await;
    browsers.close().await;
    let mut version = None;
    run.writer.amend(|manifest| version = manifest.versions.browser.clone());
    launched?;
    Ok(WorkingBrowser {
        program: browsers.program().await?,
        version: version.unwrap_or_default(),
    })
}
