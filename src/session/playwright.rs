//! Leads Playwright to the stand-in, by a folder in which every browser of every release is that,
//! and finds the settings that would lead it elsewhere.

use std::fs;
use std::io;
use std::ops::Range;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::browser::playwright_cache;

/// Playwright looks for `NAME-REVISION`, and which release will run cannot be known. These span
/// release 1.45 to about two years past 1.66.
const REVISIONS: [(&str, Range<u32>); 4] = [
    ("chromium", 1124..1380),
    ("chromium_headless_shell", 1148..1380),
    ("firefox", 1454..1680),
    ("webkit", 2035..2600),
];
/// Where releases have looked inside such a folder.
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

pub(super) fn browsers_folder(scratch: &Path, stand_in: &Path) -> io::Result<PathBuf> {
    let folder = scratch.join("playwright");
    let any = folder.join("any");
    for program in PROGRAMS.iter().map(|program| any.join(program)) {
        fs::create_dir_all(program.parent().unwrap_or(&any))?;
        symlink(stand_in, program)?;
    }
    // So that Playwright neither installs a real browser here nor looks for the stand-in's libraries.
    for marker in ["INSTALLATION_COMPLETE", "DEPENDENCIES_VALIDATED"] {
        fs::write(any.join(marker), "")?;
    }
    // More names for one link cost a fraction of as many links.
    let link = folder.join("link");
    symlink("any", &link)?;
    for (name, revisions) in REVISIONS {
        for revision in revisions {
            fs::hard_link(&link, folder.join(format!("{name}-{revision}")))?;
        }
    }
    // Videos need the user's own ffmpeg.
    let installed = playwright_cache().into_iter().flat_map(|cache| cache.read_dir()).flatten().flatten();
    for entry in installed.filter(|entry| entry.file_name().to_string_lossy().starts_with("ffmpeg")) {
        symlink(std::path::absolute(entry.path())?, folder.join(entry.file_name()))?;
    }
    Ok(folder)
}

/// A warning for each line of the working directory's Playwright config that names a browser of its own.
pub(crate) fn unguarded_browsers() -> Vec<String> {
    let names = ["ts", "js", "mjs", "cjs", "mts", "cts"].map(|extension| format!("playwright.config.{extension}"));
    let Some((name, config)) = names.iter().find_map(|name| Some((name, fs::read(name).ok()?))) else {
        return Vec::new();
    };
    // Comments and strings are matched too, only so that what is inside them is passed over.
    let tokens = Regex::new(
        r#"(?x) ["']? \b(channel|executablePath|connectOptions) ["']? \s*: (.*)
            | //.* | /\*(?s:.*?)\*/ | "[^"\n]*" | '[^'\n]*' | `[^`]*`"#,
    );
    let config = String::from_utf8_lossy(&config);
    let is_ours = |value: &str| ["WEBWITNESS_", "'chromium'", "\"chromium\""].iter().any(|ours| value.contains(ours));
    let settings = tokens.iter().flat_map(|tokens| tokens.captures_iter(&config));
    settings
        .filter_map(|setting| setting.get(1).filter(|_| !is_ours(&setting[2])))
        .map(|key| {
            format!(
                "{name}:{} sets `{}`, {}",
                config[..key.start()].matches('\n').count() + 1,
                key.as_str(),
                match key.as_str() {
                    "channel" => "and the run's own browser is used in its place; --browser chooses that",
                    _ =>
                        "and the browser that it names is not guarded; remove it, or set \
                        `launchOptions: { executablePath: process.env.WEBWITNESS_BROWSER }`",
                }
            )
        })
        .collect()
}
