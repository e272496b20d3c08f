//! Finds the browsers that are installed, and uses the first that really starts.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, bail, ensure};

use super::start_failure::DidNotStart;

/// The names of Chrome and Chromium, as programs on the PATH or as applications on macOS.
const CHROME_NAMES: [&str; 7] = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "Google Chrome",
    "Chromium",
    "/opt/google/chrome/chrome",
];
/// The names of other browsers that are built on Chromium.
const OTHER_BROWSER_NAMES: [&str; 6] = [
    "microsoft-edge",
    "microsoft-edge-stable",
    "Microsoft Edge",
    "brave-browser",
    "brave",
    "Brave Browser",
];
/// The paths of the full browser inside a build that Playwright or Puppeteer has downloaded.
const DOWNLOADED_BROWSERS: [&str; 3] = [
    "chrome",
    "Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing",
    "Chromium.app/Contents/MacOS/Chromium",
];
/// The paths of the headless shell inside such a build. It cannot open a window, so it is the last choice.
const DOWNLOADED_SHELLS: [&str; 2] = ["chrome-headless-shell", "headless_shell"];
const HOW_TO_INSTALL: &str = "install one (npx playwright install --with-deps chromium, apt-get install chromium, or \
    brew install --cask google-chrome), or name it with --browser PATH";
/// A larger program is not read to see whether it is a script that starts a snap.
const MAX_WRAPPER_BYTES: u64 = 16 << 10;

/// The browsers that a run may use.
pub(crate) struct Candidates {
    /// The programs to try, the best first. There is at least one.
    programs: Vec<PathBuf>,
    /// The first program that started successfully. Later launches that intend no other use it too.
    chosen: OnceLock<PathBuf>,
}

impl Candidates {
    /// Finds the browser that the user has named, or else all those that are installed.
    pub(crate) fn find(named: Option<&Path>) -> Result<Self> {
        let programs = match named {
            Some(path) => vec![named_program(path)?],
            None => installed(),
        };
        ensure!(
            !programs.is_empty(),
            "no Chrome or Chromium was found; {HOW_TO_INSTALL}"
        );
        Ok(Self {
            programs,
            chosen: OnceLock::new(),
        })
    }

    /// Puts a program first, if it is among those that are installed. A run may be a stranger's, so the program that it
    /// names is never started otherwise.
    pub(crate) fn prefer(&mut self, program: &Path) {
        self.programs.sort_by_key(|candidate| candidate != program);
    }

    /// The program that will be used, if that is known yet.
    pub(crate) fn chosen(&self) -> Option<&Path> {
        match self.programs.as_slice() {
            [only] => Some(only),
            _ => self.chosen.get().map(PathBuf::as_path),
        }
    }

    /// Calls `attempt` with one program after another, for as long as it fails with [`DidNotStart`]. The program that
    /// a client `intended` comes first.
    pub(crate) async fn first_that_starts<T, Attempt: Future<Output = Result<T>>>(
        &self,
        intended: Option<PathBuf>,
        attempt: impl Fn(PathBuf) -> Attempt,
    ) -> Result<T> {
        let programs = match self.chosen.get() {
            Some(chosen) => std::slice::from_ref(chosen),
            None => &self.programs,
        };
        let mut failures = Vec::new();
        for program in intended.iter().chain(programs) {
            match attempt(program.clone()).await {
                Ok(started) => {
                    if intended.as_ref() != Some(program) {
                        let _ = self.chosen.set(program.clone());
                    }
                    return Ok(started);
                }
                Err(error) if error.is::<DidNotStart>() => {
                    tracing::debug!("{error:#}");
                    failures.push(format!("{error:#}"));
                }
                Err(error) => return Err(error),
            }
        }
        bail!("{}", failures.join("\n"))
    }
}

/// Whether a program is the build that cannot open a window.
pub(crate) fn is_headless_shell(program: &Path) -> bool {
    DOWNLOADED_SHELLS.iter().any(|name| program.ends_with(name))
}

/// The folder in which Playwright keeps the browsers that it has downloaded.
pub(crate) fn playwright_cache() -> Option<PathBuf> {
    let home = std::env::home_dir()?;
    match path_in_variable("PLAYWRIGHT_BROWSERS_PATH") {
        // With this value, they are inside Playwright's own package.
        Some(folder) if folder == Path::new("0") => {
            let here = std::env::current_dir().ok()?;
            let mut places = here
                .ancestors()
                .map(|outer| outer.join("node_modules/playwright-core/.local-browsers"));
            return places.find(|place| place.exists());
        }
        Some(folder) => return Some(folder),
        None => {}
    }
    let usual_caches = if cfg!(target_os = "macos") {
        "Library/Caches"
    } else {
        ".cache"
    };
    let caches = path_in_variable("XDG_CACHE_HOME").unwrap_or(home.join(usual_caches));
    Some(caches.join("ms-playwright"))
}

/// The folder in which Puppeteer keeps its downloads, with a subfolder for each kind of browser.
fn puppeteer_cache() -> Option<PathBuf> {
    path_in_variable("PUPPETEER_CACHE_DIR").or_else(|| Some(std::env::home_dir()?.join(".cache/puppeteer")))
}

fn named_program(path: &Path) -> Result<PathBuf> {
    let program = which::which(path).ok();
    let path = path.display();
    program.with_context(|| format!("the browser {path} is not a program; point --browser at Chrome or Chromium"))
}

/// Lists the installed browsers without duplicates, the best first.
fn installed() -> Vec<PathBuf> {
    let mut programs = find_by_name(&CHROME_NAMES);
    programs.extend(find_downloaded(&DOWNLOADED_BROWSERS));
    programs.extend(find_by_name(&OTHER_BROWSER_NAMES));
    programs.extend(find_downloaded(&DOWNLOADED_SHELLS));

    let mut seen = HashSet::new();
    programs.retain(|program| seen.insert(program.canonicalize().unwrap_or(program.clone())));
    // Snaps go last, because a snap has a /tmp of its own, so it and the client cannot see each other's uploads and
    // downloads.
    programs.sort_by_cached_key(|program| is_snap(program));
    programs
}

/// Looks for each name on the PATH, and among the system's and the user's macOS applications.
fn find_by_name(names: &[&str]) -> Vec<PathBuf> {
    let mut places = Vec::new();
    for name in names {
        let application = format!("Applications/{name}.app/Contents/MacOS/{name}");
        places.push(PathBuf::from(name));
        places.push(Path::new("/").join(&application));
        if let Some(home) = std::env::home_dir() {
            places.push(home.join(&application));
        }
    }
    places
        .into_iter()
        .filter_map(|place| which::which(place).ok())
        .collect()
}

/// Looks for these paths in Playwright's builds and then in Puppeteer's, each tool's newest release first.
fn find_downloaded(paths_in_build: &[&str]) -> Vec<PathBuf> {
    let mut caches = Vec::from_iter(playwright_cache());
    if let Some(puppeteer_cache) = puppeteer_cache() {
        caches.extend(entries_of(&puppeteer_cache));
    }
    let mut programs = Vec::new();
    for release in caches.iter().flat_map(|cache| releases_in(cache)) {
        for build in entries_of(&release) {
            let places = paths_in_build.iter().map(|path| build.join(path));
            programs.extend(places.filter(|place| place.is_file()));
        }
    }
    programs
}

/// The folders with a version in their names, the newest first.
fn releases_in(cache: &Path) -> Vec<PathBuf> {
    let mut releases = entries_of(cache);
    // Skip symlinks. When this run is nested in another webwitness run, they point to that run's browser shim.
    releases.retain(|release| !release.is_symlink() && !version_of(release).is_empty());
    releases.sort_by_cached_key(|release| Reverse(version_of(release)));
    releases
}

/// The paths in a folder. A folder that cannot be read has none.
fn entries_of(folder: &Path) -> Vec<PathBuf> {
    let Ok(entries) = folder.read_dir() else {
        return Vec::new();
    };
    entries.flatten().map(|entry| entry.path()).collect()
}

/// The numbers in a name such as `chromium-1187` or `linux-140.0.7339.82`.
fn version_of(release: &Path) -> Vec<u32> {
    let name = release.file_name().unwrap_or_default().to_string_lossy();
    name.split(['-', '.']).filter_map(|part| part.parse().ok()).collect()
}

/// Whether a program is a snap, or Ubuntu's wrapper script that starts one.
fn is_snap(program: &Path) -> bool {
    if program.starts_with("/snap") {
        return true;
    }
    let may_be_wrapper = program.metadata().is_ok_and(|file| file.len() < MAX_WRAPPER_BYTES);
    may_be_wrapper && std::fs::read_to_string(program).is_ok_and(|script| script.contains("/snap/bin"))
}

/// The path in an environment variable, unless the variable is unset or empty.
fn path_in_variable(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}
