//! Journals WebRTC and WebTransport attempts. The browser's flags stop them, and the proxy never hears of them.

use serde_json::json;
use url::Url;

use super::Recorder;
use super::targets::Target;
use crate::browser::cdp::Session;
use crate::gate::Action;

/// The function by which a page reports where a peer connection would go.
pub(crate) const BINDING: &str = "webwitnessPeer";

/// The protocol has no event for WebRTC, so a script in the page's own world watches for it.
pub(crate) fn watch_peers(session: &Session) {
    session.notify("Runtime.addBinding", json!({ "name": BINDING }));
    let source = format!("(() => {{{}\nwatchPeers('{BINDING}');}})()", include_str!("udp.js"));
    session.notify("Page.addScriptToEvaluateOnNewDocument", json!({ "source": source, "runImmediately": true }));
}

impl Recorder {
    pub(crate) fn udp_attempted(&self, protocol: &'static str, address: &str, target: &Target) {
        let Ok(url) = Url::parse(address) else { return };
        let step = target.tab.as_ref().and_then(|tab| tab.cause());
        let _ = self.recording.guarded.gate.admit_action(Action::Udp { protocol, url: &url }, step);
    }
}
