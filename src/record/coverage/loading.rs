//! Chooses the scripts that are worth measuring, and fetches their source maps.

use regex::regex;
use url::{Host, Url};

use crate::compare::embedded_map;
use crate::guard::Guard;
use crate::record::browser::cdp::{self, Session};
use crate::record::own_script::OWN_SCRIPT;

/// A script or a style sheet, as the browser had it.
pub(super) struct Loaded {
    pub(super) url: String,
    pub(super) text: String,
    /// The JSON of its source map.
    pub(super) map: Option<Vec<u8>>,
}

/// Where a script or a style sheet came from.
pub(super) struct Origin {
    pub(super) url: String,
    /// This is empty if it names no source map.
    pub(super) map_address: String,
}

/// Leaves out what clients and we evaluate, packages, and React's stand-ins for components that ran on the server.
pub(super) fn may_be_of_project(url: &str) -> bool {
    url != OWN_SCRIPT && regex!(r"^(https?|file|webpack[\w-]*)://").is_match(url) && !url.contains("node_modules")
}

impl Origin {
    /// A map that is not embedded is fetched only from the local server that had its file, and only if the guard would
    /// let that through. The app must not fail a run, nor be seen elsewhere, by a request that it never made.
    pub(super) async fn source_map(&self, session: &Session, frame: &str, guard: &Guard) -> Option<Vec<u8>> {
        if let Some(json) = embedded_map(&self.map_address) {
            return Some(json);
        }
        let file = Url::parse(&self.url).ok()?;
        let map = file.join(&self.map_address).ok()?;
        let is_its_map = map.origin() == file.origin() && regex!(r"(js|\.css|\.ts)\.map$").is_match(map.path());
        if !is_its_map || !is_local(&map) || !guard.lets_browser_read(&map) {
            return None;
        }
        cdp::load_resource(session, frame, &map).await.ok()
    }
}

fn is_local(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => regex!(r"(^|\.)(localhost|test|local)$").is_match(name),
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_private(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}
