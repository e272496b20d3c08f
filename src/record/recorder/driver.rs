//! The recorder's methods for webwitness's built-in client, which drives the browser for the MCP tools and for reruns.
//! That client runs in this process, so it can declare its steps directly and read them back.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::future::join_all;

use super::Recorder;
use crate::model::run::{RecordedAction, Step, StepAction};
use crate::record::browser::cdp::Session;
use crate::record::capture::ShownSecrets;
use crate::record::recording::Pause;
use crate::record::steps::{Command, Gesture, Intent, Notes};
use crate::record::tab::{InFlight, Tab};

/// The tab that a person is using.
pub(crate) struct ShownTab {
    pub(crate) session: Session,
    /// The kind and the message of the dialog that it shows.
    pub(crate) dialog: Option<[String; 2]>,
}

/// Returns the tab that a person is to use at the moment, which may be a popup of their sign-in.
pub(crate) type HandedTab = Arc<dyn Fn() -> Option<ShownTab> + Send + Sync>;

impl Recorder {
    /// Opens a step for an action that cannot be recognised from its CDP commands.
    pub(crate) async fn begin(
        &self,
        target: &str,
        action: StepAction,
        label: String,
        act: Option<RecordedAction>,
    ) -> Option<InFlight> {
        let tab = self.attached_tab(target).await?;
        Some(tab.delay(Command::Act(Gesture::Named { action, label, act })).await)
    }

    /// Ends the step of the target's tab, and those of the popups that it has opened.
    pub(crate) async fn end_step(&self, target: &str) {
        let driver = self.targets.tab_of(target).and_then(|tab| tab.page.driver());
        let has_same_driver = |tab: &Tab| driver.as_ref().is_some_and(|driver| tab.page.is_driven_by(driver));
        self.finish_tabs(|tab| tab.page.id == target || (has_same_driver(tab) && tab.has_open_step()))
            .await;
    }

    /// Captures a tab before a script focuses or scrolls it for an action.
    pub(crate) async fn prepare(&self, target: &str) {
        if let Some(tab) = self.attached_tab(target).await {
            tab.delay(Command::Act(Gesture::Prepare { is_scroll: false })).await;
        }
    }

    /// Waits for a tab to settle, captures it as a step with no action, such as a mark, and returns that step once it
    /// is written.
    pub(crate) async fn note(&self, tab: &str, action: StepAction, label: String, notes: Notes) -> Result<Step> {
        let tab = self.targets.tab_of(tab).context("the tab is closed")?;
        let intent = Intent::plain(action, label).with_notes(notes);
        tab.delay(Command::Note(intent)).await;
        tab.last_step().await.context("the step could not be written")
    }

    /// Returns the last step that has ended in the target's tab, once it is written.
    pub(crate) async fn last_step(&self, target: &str) -> Option<Step> {
        self.targets.tab_of(target)?.last_step().await
    }

    /// Sets the seed of the random numbers in the next tab that opens.
    pub(crate) fn seed_next_tab(&self, seed: Option<u32>) {
        self.targets.set_next_seed(seed);
    }

    /// Stops recording steps for as long as the result lives, so that a person can use the browser.
    pub(crate) fn pause(&self) -> Pause {
        self.recording.pause()
    }

    /// Hands the target's tab to a person. If a newer tab opens, such as a sign-in popup, the result returns that tab
    /// until it closes.
    pub(crate) fn handed_tab(self: &Arc<Self>, target: &str) -> HandedTab {
        let recorder = Arc::downgrade(self);
        let target = target.to_owned();
        let newest_at_hand_over = self.targets.tabs().iter().map(|tab| tab.page.ordinal).max();
        Arc::new(move || {
            let mut tabs = recorder.upgrade()?.targets.tabs();
            tabs.retain(|tab| !tab.page.liveness.has_ended());
            tabs.retain(|tab| tab.page.id == target || Some(tab.page.ordinal) > newest_at_hand_over);
            let newest = tabs.iter().max_by_key(|tab| tab.page.ordinal)?;
            Some(ShownTab {
                session: newest.page.session.clone(),
                dialog: newest.page.dialog.get().map(|dialog| [dialog.kind, dialog.message]),
            })
        })
    }

    /// Masks the fields that were typed in within the last `period` in every later capture.
    pub(crate) async fn conceal_typed(&self, period: Duration) {
        let script = format!("webwitnessObserver.concealTyped({})", period.as_millis());
        let tabs = self.targets.tabs();
        join_all(tabs.iter().map(|tab| tab.page.ask_observers(&script))).await;
    }

    /// Finds where the target's tab shows secrets at the moment.
    pub(crate) async fn shown_secrets(&self, target: &str) -> Result<ShownSecrets> {
        let tab = self.targets.tab_of(target).context("the tab is closed")?;
        ShownSecrets::find(&tab.page, self.recording.writer.redactor.clone()).await
    }

    /// Returns when everything that the pages have logged so far is written to disk.
    pub(crate) async fn console_written(&self) {
        self.recording.console.flush().await;
    }
}
