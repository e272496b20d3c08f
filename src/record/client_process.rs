//! Attributes a request to a step and a test when the client process sends it directly, as Playwright's `page.request`
//! does.

use std::sync::Arc;

use super::recorder::Recorder;
use super::tab::Tab;
use super::test_log::{Ancestry, TestLog};
use crate::model::run::Exchange;
use crate::system::locked::Locked;

/// A process that drives a browser, and also sends requests of its own through the proxy.
pub(crate) struct ClientProcess {
    pub(crate) ancestry: Ancestry,
    pub(crate) run: Arc<dyn RunView>,
}

/// A live view of a run's tests and browsers.
pub(crate) trait RunView: Send + Sync {
    fn tests(&self) -> &TestLog;
    fn recorders(&self) -> Vec<Arc<Recorder>>;
}

/// The step and the test that a request belongs to.
#[derive(Default)]
pub(crate) struct Cause {
    pub(crate) step: Option<u32>,
    /// The test is only set for a client's request. A browser's request belongs to the test of its step.
    pub(crate) test: Option<u32>,
    /// The shared set-up or tear-down that the client is in. A request that has a step takes that step's instead.
    pub(crate) hook: Option<String>,
    /// Whether the client is sending the request on behalf of a page, as Playwright's `route.fetch()` does.
    pub(crate) is_for_a_page: bool,
}

impl ClientProcess {
    /// Notes that the client is sending this request, and returns what caused it.
    pub(crate) fn sends(&self, method: &str, url: &str) -> Cause {
        let (test, hook) = self.run.tests().current(&self.ancestry).unzip();
        if let Some(paused) = self.take_over_paused_request(method, url) {
            return Cause {
                step: paused.step,
                test,
                hook: None,
                is_for_a_page: true,
            };
        }
        let tabs = self.driven_tabs();
        let in_this_test = tabs.iter().filter(|tab| tab.test() == test);
        let step = in_this_test.filter_map(|tab| tab.last_action()).max();
        Cause {
            step,
            test,
            hook: hook.flatten().filter(|_| step.is_none()),
            is_for_a_page: false,
        }
    }

    /// Finds the intercepted request that the client is sending on the page's behalf, if any, and marks it as sent.
    fn take_over_paused_request(&self, method: &str, url: &str) -> Option<Exchange> {
        let recorders = self.run.recorders();
        recorders
            .iter()
            .find_map(|recorder| recorder.interceptions.hand_to_client(method, url))
    }

    /// The tabs that this process drives, or else those of its nearest ancestor that drives any. If no such process
    /// does, this returns all the tabs.
    fn driven_tabs(&self) -> Vec<Arc<Tab>> {
        let recorders = self.run.recorders();
        let all_tabs: Vec<_> = recorders.iter().flat_map(|recorder| recorder.targets.tabs()).collect();
        for pid in self.ancestry.iter() {
            let driven = all_tabs.iter().filter(|tab| tab.page.client.locked().contains(pid));
            let driven: Vec<_> = driven.cloned().collect();
            if !driven.is_empty() {
                return driven;
            }
        }
        all_tabs
    }
}
