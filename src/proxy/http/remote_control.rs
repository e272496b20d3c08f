//! Recognises the requests by which a client takes control of a browser that is already running, or of a service that
//! starts one.

use hyper::HeaderMap;
use hyper::header::{UPGRADE, USER_AGENT};
use serde_json::Value;

use super::target::Target;
use crate::model::policy::Name;

/// Decides whether a client may control a browser. The error says why it may not.
pub(crate) type BrowserCheck = Box<dyn Fn(&RemoteBrowser) -> Result<(), String> + Send + Sync>;

/// The address at which a client wants to control a browser.
pub(crate) struct RemoteBrowser {
    pub(crate) host: Option<Name>,
    pub(crate) port: u16,
    /// The client's name and version, from its `User-Agent`.
    pub(crate) client: Option<String>,
}

impl RemoteBrowser {
    /// Returns `None` unless the request opens a DevTools socket, a Playwright server's socket, or a WebDriver session.
    pub(super) fn wanted_by(method: &str, target: &Target, path: &str, headers: &HeaderMap) -> Option<Self> {
        let path = path.split('?').next().unwrap_or_default();
        let opens_session = method == "POST" && path.ends_with("/session") && is_webdriver_command(path, headers);
        if !opens_session && !opens_control_socket(path, headers) {
            return None;
        }
        Some(Self {
            client: client_name(headers),
            ..Self::at(target)
        })
    }

    /// Describes the browser at `target`, for a client whose name is unknown.
    pub(super) fn at(target: &Target) -> Self {
        Self {
            host: Name::of(&target.url),
            port: target.port(),
            client: None,
        }
    }

    /// Returns the `debuggerAddress` in the body of WebDriver's New Session command, which tells the driver to attach
    /// to a running browser.
    pub(super) fn attached_by(new_session: &[u8]) -> Option<Self> {
        let new_session: Value = serde_json::from_slice(new_session).ok()?;
        let capabilities = &new_session["capabilities"];
        let first_matches = capabilities["firstMatch"].as_array().into_iter().flatten();
        let capability_sets = first_matches.chain([&capabilities["alwaysMatch"]]);
        // Each browser has its options under a key of its own, such as `goog:chromeOptions`.
        let mut options = capability_sets
            .filter_map(Value::as_object)
            .flat_map(|set| set.values());
        let address = options.find_map(|options| options["debuggerAddress"].as_str())?;
        let authority = address.parse().ok()?;
        let target = Target::of_tunnel(&authority).ok()?;
        Some(Self::at(&target))
    }
}

/// Whether a request is a WebDriver client's command to its driver, and so not a request to the app.
pub(super) fn is_webdriver_command(path: &str, headers: &HeaderMap) -> bool {
    let is_about_session = path.split(['/', '?']).any(|segment| segment == "session");
    is_about_session && is_sent_by(headers, &["selenium/", "webdriver/"])
}

/// Whether a request opens a WebSocket over which a browser is controlled.
fn opens_control_socket(path: &str, headers: &HeaderMap) -> bool {
    if !headers.contains_key(UPGRADE) {
        return false;
    }
    path.contains("/devtools/browser")
        || path.contains("/devtools/page/")
        || headers.contains_key("x-playwright-browser")
        || is_sent_by(headers, &["Playwright/", "Puppeteer"])
}

/// Whether the `User-Agent` starts with any of `products`.
fn is_sent_by(headers: &HeaderMap, products: &[&str]) -> bool {
    let user_agent = user_agent(headers);
    products.iter().any(|product| user_agent.starts_with(product))
}

/// Returns the `User-Agent` up to its first comment in parentheses.
fn client_name(headers: &HeaderMap) -> Option<String> {
    let name = user_agent(headers).split(" (").next()?;
    if name.is_empty() { None } else { Some(name.to_owned()) }
}

fn user_agent(headers: &HeaderMap) -> &str {
    headers
        .get(USER_AGENT)
        .and_then(|value| value.to_str().ok())
        .unwrap_or_default()
}
