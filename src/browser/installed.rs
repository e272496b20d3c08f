//! Finds the browsers that are installed, and takes the first that really starts.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, bail, ensure};

use super::process::DidNotStart;

/// Each as it is named on the PATH, or as an application on macOS.
const CHROMES: [&str; 7] = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "Google Chrome",
    "Chromium",
    "/opt/google/chrome/chrome",
];
const RELATIVES: [&str; 6] =
    ["microsoft-edge", "microsoft-edge-stable", "Microsoft Edge", "brave-browser", "brave", "Brave Browser"];
/// Inside a build that Playwright or Puppeteer has downloaded.
const BUILDS: [&str; 3] = [
    "chrome",
    "Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing",
    "Chromium.app/Contents/MacOS/Chromium",
];
/// These have no window.
const SHELLS: [&str; 2] = ["chrome-headless-shell", "headless_shell"];
const INSTALL: &str = "install one (npx playwright install --with-deps chromium, apt-get install chromium, or \
    brew install --cask google-chrome), or name it with --browser PATH";

pub(crate) struct Candidates {
    /// The best first, and never none.
    programs: Vec<PathBuf>,
    /// All of a run's browsers are the one that started first.
    chosen: OnceLock<PathBuf>,
}

impl Candidates {
    /// The browser that is named, or else those that are installed.
    pub(crate) fn find(named: Option<&Path>) -> Result<Self> {
        let programs = match named {
            Some(path) => vec![which::which(path).ok().with_context(|| {
                format!("the browser {} is not a program; point --browser at Chrome or Chromium", path.display())
            })?],
            None => installed(),
        };
        ensure!(!programs.is_empty(), "no Chrome or Chromium was found; {INSTALL}");
        Ok(Self { programs, chosen: OnceLock::new() })
    }

    /// The one that will be used, if that is known yet.
    pub(crate) fn chosen(&self) -> Option<&Path> {
        let only = self.programs.first().filter(|_| self.programs.len() == 1);
        self.chosen.get().or(only).map(PathBuf::as_path)
    }

    /// Goes on to the next for as long as `attempt` fails with [`DidNotStart`].
    pub(crate) async fn first_that_starts<T, Attempt: Future<Output = Result<T>>>(
        &self,
        attempt: impl Fn(PathBuf) -> Attempt,
    ) -> Result<T> {
        let mut failures = Vec::new();
        for program in self.chosen.get().map_or(&self.programs[..], std::slice::from_ref) {
            match attempt(program.clone()).await {
                Err(error) if error.is::<DidNotStart>() => {
                    tracing::debug!("{error:#}");
                    failures.push(format!("{error:#}"));
                }
                result => return result.inspect(|_| _ = self.chosen.set(program.clone())),
            }
        }
        bail!("{}", failures.join("\n"))
    }
}

/// Where Playwright keeps the browsers that it has downloaded.
pub(crate) fn playwright_cache() -> Option<PathBuf> {
    let usual = std::env::home_dir()?.join(if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" });
    Some(named("PLAYWRIGHT_BROWSERS_PATH").unwrap_or(named("XDG_CACHE_HOME").unwrap_or(usual).join("ms-playwright")))
}

fn installed() -> Vec<PathBuf> {
    let found = [by_name(&CHROMES), downloaded(&BUILDS), by_name(&RELATIVES), downloaded(&SHELLS)];
    let (mut programs, mut seen) = (found.concat(), HashSet::new());
    programs.retain(|program| seen.insert(program.canonicalize().unwrap_or(program.clone())));
    // A snap has a /tmp of its own, so uploads and downloads go astray.
    programs.sort_by_cached_key(|program| is_snap(program));
    programs
}

fn by_name(names: &[&str]) -> Vec<PathBuf> {
    let places = |name: &&str| {
        let folders = ["/".into()].into_iter().chain(std::env::home_dir());
        let application = format!("Applications/{name}.app/Contents/MacOS/{name}");
        [PathBuf::from(name)].into_iter().chain(folders.map(move |folder: PathBuf| folder.join(&application)))
    };
    names.iter().flat_map(places).filter_map(|place| which::which(place).ok()).collect()
}

/// Each tool's newest first.
fn downloaded(programs: &[&str]) -> Vec<PathBuf> {
    let inside = |folder: PathBuf| folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let puppeteers = named("PUPPETEER_CACHE_DIR").or_else(|| Some(std::env::home_dir()?.join(".cache/puppeteer")));
    let caches = playwright_cache().into_iter().chain(puppeteers.into_iter().flat_map(inside));
    let releases = caches.flat_map(|cache| {
        // A link is the stand-in of a run around this one.
        let mut releases = Vec::from_iter(inside(cache).filter(|it| !it.is_symlink() && !version_of(it).is_empty()));
        releases.sort_by_cached_key(|release| std::cmp::Reverse(version_of(release)));
        releases
    });
    let programs = releases.flat_map(inside).flat_map(|build| programs.iter().map(move |program| build.join(program)));
    programs.filter(|program| program.is_file()).collect()
}

fn version_of(release: &Path) -> Vec<u32> {
    let name = release.file_name().unwrap_or_default().to_string_lossy();
    name.split(['-', '.']).filter_map(|part| part.parse().ok()).collect()
}

/// Or Ubuntu's script that leads to one.
fn is_snap(program: &Path) -> bool {
    let is_short = program.metadata().is_ok_and(|file| file.len() < 16 << 10);
    program.starts_with("/snap")
        || is_short && std::fs::read_to_string(program).is_ok_and(|it| it.contains("/snap/bin"))
}

fn named(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}
