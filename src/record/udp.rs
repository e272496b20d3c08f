//! Logs WebRTC and WebTransport attempts in the guard's journal. The browser's flags block their UDP traffic, so they
//! never reach the proxy.

use url::Url;

use super::own_script::at_document_start;
use super::tab::Tab;
use crate::guard::{Action, Guard};
use crate::record::browser::cdp::Session;
use crate::record::browser::cdp::runtime::AddBindingParams;

/// The name of the binding through which a page reports where a peer connection would go.
pub(super) const BINDING: &str = "webwitnessPeer";

/// Installs a script in the page's main world that reports WebRTC connections, since CDP has no event for them.
pub(super) fn watch_peers(session: &Session) {
    session.send(AddBindingParams::new(BINDING));
    session.send(at_document_start(format!(
        "(() => {{{}\nwatchPeers('{BINDING}');}})()",
        include_str!("udp.js")
    )));
}

/// Adds an attempt to the guard's journal. The verdict is not needed, since the attempt fails in any case.
pub(super) fn journal(guard: &Guard, protocol: &'static str, address: &str, tab: Option<&Tab>) {
    if let Ok(url) = Url::parse(address) {
        let _ = guard.admit_action(Action::Udp { protocol, url: &url }, tab.and_then(Tab::last_action));
    }
}
