//! The recorder's methods for the HTTP proxy. The proxy sees a request's URL, but not which tab sent it.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{sleep, timeout};

use super::{POLL_INTERVAL, Recorder};
use crate::record::tab::Tab;

/// How long to wait for the browser to report a request, which it does at about the time that the proxy gets it.
const REQUEST_EVENT_WAIT: Duration = Duration::from_millis(20);
/// The longest that a response waits for earlier ones.
const MAX_TURN_WAIT: Duration = Duration::from_millis(1500);
const TURN_POLL_INTERVAL: Duration = Duration::from_millis(5);

impl Recorder {
    /// The step that caused a request, or a WebSocket message, which has just reached the proxy.
    pub(crate) async fn step_of(&self, url: &str) -> Option<u32> {
        let last_actions: Vec<u32> = self.targets.tabs().iter().filter_map(|tab| tab.last_action()).collect();
        // Finding the sender takes time, and only matters if several tabs have been acted on.
        if last_actions.len() > 1
            && let Some(sender) = self.tab_requesting(url).await
            && let Some(step) = sender.last_action()
        {
            return Some(step);
        }
        last_actions.into_iter().max()
    }

    /// With `--timers stepped`, delays the response to a script's request until the tab's earlier ones have ended, so
    /// that the page gets them in the same order in every run.
    pub(crate) async fn await_turn(&self, url: &str) {
        let freeze = self.recording.freeze.as_ref();
        if !freeze.is_some_and(|freeze| freeze.stepped_timers) {
            return;
        }
        let Some(tab) = self.tab_requesting(url).await else {
            return;
        };
        let Some(turn) = tab.page.activity.traffic().claim_turn(url) else {
            return;
        };
        let turn_has_come = async {
            while tab.page.activity.traffic().has_request_before(turn) {
                sleep(TURN_POLL_INTERVAL).await;
            }
        };
        let _ = timeout(MAX_TURN_WAIT, turn_has_come).await;
    }

    /// Notes the type of a response that is about to be handed to the browser, in case it becomes a download.
    pub(crate) fn note_response(&self, url: &str, content_type: &str) {
        self.downloads.note_response(url, content_type);
    }

    /// The tab that is requesting `url`. This waits a little for the browser to report the request.
    async fn tab_requesting(&self, url: &str) -> Option<Arc<Tab>> {
        let found = async {
            loop {
                if let Some(tab) = self.latest_tab_to_request(url) {
                    return tab;
                }
                sleep(POLL_INTERVAL).await;
            }
        };
        timeout(REQUEST_EVENT_WAIT, found).await.ok()
    }

    fn latest_tab_to_request(&self, url: &str) -> Option<Arc<Tab>> {
        let senders = self.targets.tabs().into_iter().filter_map(|tab| {
            let began = tab.page.activity.traffic().unanswered_since(url)?;
            Some((began, tab))
        });
        let (_, tab) = senders.max_by_key(|(began, _)| *began)?;
        Some(tab)
    }
}
