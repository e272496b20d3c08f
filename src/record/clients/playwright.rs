//! What the recorder assumes about Playwright's private scripts and undocumented behaviour.

use regex::regex;

use crate::model::run::Exchange;

/// Assumes that Playwright's globals and bindings have names that begin with `__pw` or `__playwright`, and that its
/// scripts reach its helper library through a parameter named `injected`. `waitForFunction` awaits the `result` of a
/// handle, and what the page does meanwhile is not its doing.
pub(super) const SCRIPT_MARKERS: &[&str] = &["__pw", "__playwright", "injected.", "(h) => h.result"];

/// Whether a script restyles the page for a screenshot of Playwright's, or undoes that.
///
/// Assumes that both scripts mention the global in which Playwright keeps its clean-up function.
pub(crate) fn is_screenshot_script(script: &str) -> bool {
    script.contains("__pwCleanupScreenshot")
}

/// Whether a script calls one of the helpers by which Playwright acts on an element without sending input events.
///
/// Assumes that the methods of Playwright's injected library have these names.
pub(crate) fn calls_action_helper(script: &str) -> bool {
    regex!(r"\.(fill|focusNode|blurNode|selectText|selectOptions|setInputFiles)\(").is_match(script)
}

/// Whether a script installs Playwright's mock of `WebSocket`.
///
/// Assumes that `routeWebSocket` works inside the page, with an init script that names this binding.
pub(crate) fn mocks_web_sockets(script: &str) -> bool {
    script.contains("__pwWebSocketBinding")
}

/// Whether Playwright aborts this request by itself, whatever its user's routes say.
///
/// Assumes that it aborts the browser's own request for a favicon whenever any route is set. A request for a source map
/// does not come from the app either, and is treated alike.
pub(crate) fn always_aborts(request: &Exchange) -> bool {
    request.is_unbidden()
}
