//! The recorder's methods that concern the project's code: its edits, and its coverage.

use futures_util::future::join_all;

use super::Recorder;
use crate::record::coverage::Coverage;
use crate::record::step_writer::EditedFiles;
use crate::record::tab::Tab;
use crate::system::locked::Locked;

impl Recorder {
    /// Begins an `edit` step in each tab that is in use outside a test. The first such step takes `files`.
    pub(crate) fn begin_edit(&self, label: &str, files: &mut Option<EditedFiles>) {
        let mut tabs = self.targets.tabs();
        tabs.sort_by_key(|tab| std::cmp::Reverse(tab.last_action()));
        for tab in tabs {
            let is_in_test = self.recording.tests.current(&tab.page.client.locked()).is_some();
            if tab.number().is_some() && !is_in_test && !self.recording.is_paused() {
                tab.begin_edit(label, files.take());
            }
        }
    }

    /// Leaves the debugger and the coverage to a client, if its command asks for them.
    pub(crate) async fn give_way_to(&self, method: &str) {
        if let Some(coverage) = self
            .recording
            .coverage
            .as_ref()
            .filter(|_| Coverage::is_take_over(method))
        {
            coverage.give_way(&self.targets.document_sessions(|_| true)).await;
        }
    }

    /// Reads the counters of tabs that are about to lose their documents.
    pub(super) async fn read_coverage(&self, is_wanted: impl Fn(&Tab) -> bool) {
        let Some(coverage) = &self.recording.coverage else {
            return;
        };
        let can_answer = |tab: &Tab| !tab.page.activity.traffic().is_navigating() && tab.page.dialog.get().is_none();
        let sessions = self.targets.document_sessions(|tab| is_wanted(tab) && can_answer(tab));
        join_all(sessions.iter().map(|session| coverage.read(session))).await;
        if !sessions.is_empty() {
            coverage.fetched().await;
        }
    }
}
