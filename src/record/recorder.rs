//! The recorder of one browser.
//!
//! Its methods are split into files by caller: [`session`] for the run that owns the browser, [`relay`] and [`scripts`] for
//! a client's CDP connection, [`proxy`] for the HTTP proxy, [`driver`] for the built-in client, and [`events`] for the browser's
//! events. This file has the state and the shared methods.

mod code;
pub(super) mod driver;
mod events;
mod proxy;
mod relay;
pub(super) mod scripts;
mod session;
mod tab_events;

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::{sleep, timeout};

use super::downloads::Downloads;
use super::interceptions::Interceptions;
use super::origins::Origins;
use super::recording::Recording;
use super::steps::Command;
use super::tab::Tab;
use super::targets::Targets;
use super::test_log::Ancestry;
use crate::record::browser::cdp::Session;

/// How long a client's command may wait for the recorder to attach to its target.
const ATTACH_WAIT: Duration = Duration::from_millis(500);
/// The pause between two checks for something that the browser is about to report.
const POLL_INTERVAL: Duration = Duration::from_millis(2);

pub(crate) struct Recorder {
    pub(crate) origins: Origins,
    pub(super) targets: Targets,
    pub(super) interceptions: Interceptions,
    recording: Arc<Recording>,
    downloads: Downloads,

    /// The session on the browser itself.
    root: Session,
}

impl Recorder {
    /// `launcher` is the process that asked for the browser.
    pub(crate) fn new(recording: Arc<Recording>, root: Session, launcher: Ancestry) -> Arc<Self> {
        Arc::new(Self {
            origins: Origins::default(),
            targets: Targets::new(recording.clone(), root.clone(), launcher),
            interceptions: Interceptions::new(recording.clone()),
            downloads: Downloads::new(recording.clone(), root.clone()),

            recording,
            root,
        })
    }

    /// Ends the open step of every tab, or else captures what has changed since its last one.
    pub(crate) async fn finish(&self) {
        self.finish_tabs(|_| true).await;
        self.read_coverage(|_| true).await;
    }

    /// The number of the last action's step in the target's tab.
    pub(crate) fn step_in(&self, target: &str) -> Option<u32> {
        self.targets.tab_of(target)?.last_action()
    }

    /// Returns the step number of the last action and the target id of the tab that `webwitness mark` applies to.
    pub(crate) fn current_tab(&self) -> Option<(Option<u32>, String)> {
        let tab = self.tab_of_last_action()?;
        Some((tab.last_action(), tab.page.id.clone()))
    }

    async fn finish_tabs(&self, is_wanted: impl Fn(&Tab) -> bool) {
        let tabs = self.targets.tabs();
        let wanted = tabs.iter().filter(|tab| is_wanted(tab));
        join_all(wanted.map(|tab| tab.delay(Command::Finish))).await;
    }

    /// The target's tab. A client may be notified of a new target first, so this waits a little for the recorder to
    /// attach.
    async fn attached_tab(&self, target: &str) -> Option<Arc<Tab>> {
        let attached = async {
            while self.targets.is_unknown(target) {
                sleep(POLL_INTERVAL).await;
            }
        };
        let _ = timeout(ATTACH_WAIT, attached).await;
        self.targets.tab_of(target)
    }

    /// The tab in which a client acted last. Before any action, that is the newest tab.
    fn tab_of_last_action(&self) -> Option<Arc<Tab>> {
        let tabs = self.targets.tabs();
        tabs.into_iter().max_by_key(|tab| (tab.last_action(), tab.page.ordinal))
    }
}
