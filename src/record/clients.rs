//! What the recorder assumes about the internals of particular clients, such as Playwright, with one file for each
//! client.
//!
//! None of this is public API. When an assumption about a script fails, a capture may be taken at the wrong time, or a
//! step may wrongly report a script that a rerun cannot repeat.

mod agent_browser;
pub(super) mod chrome_devtools_mcp;
mod chromedriver;
pub(super) mod playwright;
mod puppeteer;

/// Bundlers such as esbuild leave these in their output. Clients inject their helper libraries as such bundles.
const BUNDLE_MARKERS: &[&str] = &["__commonJS", "__defProp", "module.exports"];

/// Whether a script is a bundled library. It mentions many actions, but only defines them.
pub(super) fn is_bundle(script: &str) -> bool {
    contains_any(script, BUNDLE_MARKERS)
}

/// Whether a script is part of a client's own machinery, and holds none of its user's code.
pub(super) fn is_plumbing(script: &str) -> bool {
    let markers_by_client = [
        playwright::SCRIPT_MARKERS,
        puppeteer::SCRIPT_MARKERS,
        agent_browser::SCRIPT_MARKERS,
    ];
    is_bundle(script) || markers_by_client.iter().any(|markers| contains_any(script, markers))
}

/// Whether a script begins with a client's own code. ChromeDriver wraps its user's scripts in some.
pub(super) fn is_internal_script(script: &str) -> bool {
    is_plumbing(script) || contains_any(script, chromedriver::SCRIPT_MARKERS)
}

fn contains_any(script: &str, markers: &[&str]) -> bool {
    markers.iter().any(|marker| script.contains(marker))
}
