//! Finds the Chromium or Chrome that is installed.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

const NAMES: [&str; 7] = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/opt/google/chrome/chrome",
];
/// The browser that is named, or else the one that is installed.
pub(crate) fn find(named: Option<&Path>) -> Result<PathBuf> {
    match named {
        Some(path) => which::which(path).ok().with_context(|| {
            format!("the browser {} is not a program; point --browser at Chrome or Chromium", path.display())
        }),
        None => NAMES.iter().find_map(|name| which::which(name).ok()).or_else(playwrights_chromium).context(
            "no Chrome or Chromium was found; install one (apt-get install chromium, or \
             brew install --cask google-chrome), or name it with --browser PATH",
        ),
    }
}

/// Where Playwright keeps the browsers that it has downloaded.
pub(crate) fn playwright_cache() -> Option<PathBuf> {
    let named = |name| std::env::var_os(name).map(PathBuf::from);
    let usual = std::env::home_dir()?.join(if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" });
    Some(named("PLAYWRIGHT_BROWSERS_PATH").unwrap_or(named("XDG_CACHE_HOME").unwrap_or(usual).join("ms-playwright")))
}

fn playwrights_chromium() -> Option<PathBuf> {
    let inside = |folder: PathBuf| folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let programs = ["chrome", "Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing"];
    let builds = inside(playwright_cache()?).filter(|release| !release.is_symlink()).flat_map(inside);
    builds.flat_map(|build| programs.map(|program| build.join(program))).filter(|program| program.is_file()).max()
}
