//! Configures chrome-devtools-mcp, through files and variables, to use our browser. `preloads/chrome-devtools.cjs` does
//! the part that must happen inside its process.
//!
//! It assumes the following about that client:
//! - It reads its settings from `PLUGIN_DATA`, or else from the user's configuration folder.
//! - Only the settings in [`BROWSER_SETTINGS`] choose its browser.
//! - It uses a separate daemon for each value of `CD4A_INTERNAL_DAEMON_SESSION_ID`.
//! - The daemon's script is `daemon/daemon.js`.
//!
//! If the client starts another browser anyway, the process scan in `foreign` detects it.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Map, Value};

/// The name of the settings file in `PLUGIN_DATA`.
const PLUGIN_SETTINGS_FILE: &str = "cd4a.config.json";
const BROWSER_SETTINGS: [&str; 5] = [
    "executablePath",
    "browserUrl",
    "wsEndpoint",
    "autoConnect",
    "userDataDir",
];

/// Returns the variables that give the client a daemon of its own for this run. If the user's settings select a
/// browser, the client is pointed at a copy with those keys removed.
pub(super) fn variables(scratch: &Path) -> Result<Vec<(&'static str, OsString)>> {
    let session_id = format!("{:x}", std::process::id());
    let mut variables = vec![("CD4A_INTERNAL_DAEMON_SESSION_ID", session_id.into())];

    let mut settings = user_settings().unwrap_or_default();
    if BROWSER_SETTINGS.iter().any(|name| settings.contains_key(*name)) {
        settings.retain(|name, _| !BROWSER_SETTINGS.contains(&name.as_str()));
        let folder = scratch.join("plugin");
        fs::create_dir(&folder)?;
        fs::write(folder.join(PLUGIN_SETTINGS_FILE), serde_json::to_vec(&settings)?)?;
        variables.push(("PLUGIN_DATA", folder.into()));
    }
    Ok(variables)
}

pub(super) fn is_daemon_script(path: &str) -> bool {
    path.contains("chrome-devtools") && path.ends_with("/daemon/daemon.js")
}

/// Reads the settings file that the client would read outside a run.
fn user_settings() -> Option<Map<String, Value>> {
    let plugin_folder = std::env::var_os("PLUGIN_DATA").map(PathBuf::from);
    let config_folder = match std::env::var_os("XDG_CONFIG_HOME") {
        Some(folder) => Some(PathBuf::from(folder)),
        None => std::env::home_dir().map(|home| home.join(".config")),
    };
    let paths = [
        plugin_folder.map(|folder| folder.join(PLUGIN_SETTINGS_FILE)),
        config_folder.map(|folder| folder.join("cd4a/config.json")),
    ];
    let json = paths.into_iter().flatten().find_map(|path| fs::read(path).ok())?;
    serde_json::from_slice(&json).ok()
}
