//! Makes Playwright launch the stand-in, our fake Chrome executable, by building a browsers folder in which every
//! revision of every browser links to it. Also finds config settings that would select another browser.
//!
//! It assumes the following about Playwright:
//! - A browser is at `NAME-REVISION/PROGRAM` in the browsers folder, as [`REVISIONS`] and [`PROGRAMS`] list them. A
//!   release that looks elsewhere finds no browser, and `preloads/playwright.cjs` says why.
//! - The files in [`MARKER_FILES`] make it treat a browser as installed, with its system libraries checked.
//! - The undocumented variables in [`variables`] move its daemons and its MCP server's profiles.
//! - The script of its command-line daemon is called `cliDaemon.js`.

use std::ffi::OsString;
use std::fs;
use std::io;
use std::ops::Range;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use crate::config::PlaywrightConfig;
use crate::record::browser::playwright_cache;

/// The revisions of each browser that get a folder, since we cannot know which release will run. They span release
/// 1.45 to about two years past 1.66.
const REVISIONS: [(&str, Range<u32>); 4] = [
    ("chromium", 1124..1380),
    ("chromium_headless_shell", 1148..1380),
    ("firefox", 1454..1680),
    ("webkit", 2035..2600),
];
/// The paths at which releases have looked for the executable inside a browser's folder.
const PROGRAMS: &[&str] = if cfg!(target_os = "macos") {
    &[
        "chrome-mac-arm64/Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing",
        "chrome-mac-x64/Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing",
        "chrome-mac/Chromium.app/Contents/MacOS/Chromium",
        "chrome-mac/headless_shell",
        "chrome-headless-shell-mac-arm64/chrome-headless-shell",
        "chrome-headless-shell-mac-x64/chrome-headless-shell",
        "firefox/Nightly.app/Contents/MacOS/firefox",
        "pw_run.sh",
    ]
} else {
    &[
        "chrome-linux64/chrome",
        "chrome-linux-arm64/chrome",
        "chrome-linux/chrome",
        "chrome-linux/headless_shell",
        "chrome-headless-shell-linux64/chrome-headless-shell",
        "chrome-headless-shell-linux-arm64/chrome-headless-shell",
        "firefox/firefox",
        "pw_run.sh",
    ]
};
/// With these, Playwright neither installs a real browser in the folder nor looks for the stand-in's libraries.
const MARKER_FILES: [&str; 2] = ["INSTALLATION_COMPLETE", "DEPENDENCIES_VALIDATED"];
/// The browsers folder's name in the scratch folder.
pub(super) const BROWSERS_FOLDER: &str = "playwright";

/// Builds the browsers folder in `scratch`, and returns the variables that make Playwright use it and keep its daemons
/// and profiles private to this run.
pub(super) fn variables(scratch: &Path, stand_in: &Path) -> io::Result<Vec<(&'static str, OsString)>> {
    let mut variables = vec![
        (
            "PLAYWRIGHT_BROWSERS_PATH",
            make_browsers_folder(scratch, stand_in)?.into(),
        ),
        ("PLAYWRIGHT_SKIP_BROWSER_GC", "1".into()),
        // A daemon that is already running has a browser of its own, so the client must not find it.
        ("PWTEST_DAEMON_SESSION_DIR", scratch.join("daemons").into()),
        ("PWTEST_SOCKETS_DIR", scratch.join("s").into()),
    ];
    // Playwright MCP would otherwise keep one profile for all runs.
    if std::env::var_os("PLAYWRIGHT_MCP_USER_DATA_DIR").is_none() {
        variables.push(("PWMCP_PROFILES_DIR_FOR_TEST", scratch.join("profiles").into()));
    }
    Ok(variables)
}

pub(super) fn is_daemon_script(path: &str) -> bool {
    path.ends_with("/cliDaemon.js")
}

/// Returns a warning for each line of the working directory's Playwright config that names a browser of its own.
pub(crate) fn unguarded_browsers() -> Vec<String> {
    let Some(config) = PlaywrightConfig::read(Path::new(".")) else {
        return Vec::new();
    };
    let warning = |line| {
        format!(
            "{}:{line} sets `executablePath`, and the browser that it names is not guarded; remove it, or set \
             `launchOptions: {{ executablePath: process.env.WEBWITNESS_BROWSER }}`",
            config.file_name
        )
    };
    config.lines_that_name_a_browser().into_iter().map(warning).collect()
}

fn make_browsers_folder(scratch: &Path, stand_in: &Path) -> io::Result<PathBuf> {
    let folder = scratch.join(BROWSERS_FOLDER);
    // This one folder serves as every revision of every browser.
    let any_browser = folder.join("any");
    for program in PROGRAMS {
        let program = any_browser.join(program);
        fs::create_dir_all(program.parent().unwrap_or(&any_browser))?;
        symlink(stand_in, program)?;
    }
    for marker in MARKER_FILES {
        fs::write(any_browser.join(marker), "")?;
    }
    // Hard links to one symbolic link are much cheaper to make than as many symbolic links.
    let link = folder.join("link");
    symlink("any", &link)?;
    for (name, revisions) in REVISIONS {
        for revision in revisions {
            fs::hard_link(&link, folder.join(format!("{name}-{revision}")))?;
        }
    }
    link_installed_ffmpeg(&folder)?;
    Ok(folder)
}

/// Playwright records videos with an ffmpeg from its browsers folder, so the user's installed copies are linked into
/// ours.
fn link_installed_ffmpeg(browsers_folder: &Path) -> io::Result<()> {
    let Some(installed) = playwright_cache().and_then(|cache| cache.read_dir().ok()) else {
        return Ok(());
    };
    for entry in installed.flatten() {
        let name = entry.file_name();
        if name.to_string_lossy().starts_with("ffmpeg") {
            symlink(std::path::absolute(entry.path())?, browsers_folder.join(name))?;
        }
    }
    Ok(())
}
