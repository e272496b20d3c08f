//! What the recorder assumes about how chrome-devtools-mcp launches a browser.

use std::path::Path;

/// Whether this is the profile that chrome-devtools-mcp uses when its user names none, and keeps from run to run.
///
/// Assumes that it keeps that profile under `~/.cache/chrome-devtools-mcp`.
pub(crate) fn is_default_profile(profile: &Path) -> bool {
    profile.to_string_lossy().contains("/.cache/chrome-devtools-mcp")
}
