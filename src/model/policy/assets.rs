//! Tells the requests for an app's code from those for its data.

use regex::regex;

use super::request::Request;

/// The path of a development server's hot-reload connection has one of these as a whole segment.
const HOT_RELOAD_SEGMENTS: [&str; 8] = [
    "hmr",
    "webpack-hmr",
    "turbopack-hmr",
    "__webpack_hmr",
    "sockjs-node",
    "__vitest_api__",
    "__vitest_browser_api__",
    "livereload",
];

/// Whether a socket with this path and subprotocol belongs to a development server, and not to the app.
pub(crate) fn is_hot_reload_socket(path: &str, protocol: &str) -> bool {
    protocol.starts_with("vite-") || path.split('/').any(|segment| HOT_RELOAD_SEGMENTS.contains(&segment))
}

impl Request<'_> {
    /// Whether it only reads a document, a script, a style sheet or another asset.
    pub(crate) fn asks_for_code(&self) -> bool {
        let header = |name: &str| self.headers.get(name).and_then(|value| value.to_str().ok());
        let path = self.url.path();
        if !matches!(self.method, "GET" | "HEAD") {
            return false;
        }
        let is_loaded_by_browser = match header("sec-fetch-dest") {
            Some(destination) => !matches!(destination, "empty" | "websocket"),
            // Browsers send that header only to a secure origin or to loopback.
            None => header("accept").is_some_and(|types| regex!("^(text/html|text/css|image/)").is_match(types)),
        };
        // A router may fetch its next page as HTML or as React's server components, and a loader may fetch code.
        let is_fetched_page = header("rsc").or(header("hx-request")).is_some()
            || header("accept").is_some_and(|types| types.starts_with("text/html"));
        let is_asset = regex!(
            r"(?i)\.([cm]?[jt]sx?|vue|svelte|s?css|wasm|map|woff2?|[ot]tf|svg|hot-update\.json)$|^/(@|_next/(static|development)/|__nextjs)"
        );
        is_loaded_by_browser
            || is_fetched_page
            || is_asset.is_match(path)
            || is_hot_reload_socket(path, header("sec-websocket-protocol").unwrap_or_default())
    }
}
