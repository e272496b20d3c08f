//! Journals WebRTC and WebTransport attempts. The browser's flags stop them, and the proxy never hears of them.

use url::Url;

use super::page::at_document_start;
use super::tab::Tab;
use crate::browser::cdp::Session;
use crate::browser::cdp::runtime::AddBindingParams;
use crate::gate::{Action, Gate};

/// The function by which a page reports where a peer connection would go.
pub(super) const BINDING: &str = "webwitnessPeer";

/// The protocol has no event for WebRTC, so a script in the page's own world watches for it.
pub(super) fn watch_peers(session: &Session) {
    session.send(AddBindingParams::new(BINDING));
    session.send(at_document_start(format!("(() => {{{}\nwatchPeers('{BINDING}');}})()", include_str!("udp.js"))));
}

pub(super) fn journal(gate: &Gate, protocol: &'static str, address: &str, tab: Option<&Tab>) {
    if let Ok(url) = Url::parse(address) {
        let _ = gate.admit_action(Action::Udp { protocol, url: &url }, tab.and_then(Tab::cause));
    }
}
