//! Watches a client's scripts, so that one which changes the page becomes a step.
//!
//! The observer in the script's frame is told just before the script is sent, and again just after. A page runs
//! commands in the order in which they were sent, so what changes between the two is the script's doing. A script that has
//! not been answered by then is awaiting something, and what changes until its answer is its doing too.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::Recorder;
use crate::record::client_scripts::Script;
use crate::record::client_state::ClientState;
use crate::record::page::ExecutionContext;
use crate::record::steps::{Command, CommandId};
use crate::record::tab::{InFlight, Tab};

/// Marks a script as the client's for as long as it lives. Drop it once the script has been sent to the browser.
pub(crate) struct WatchedScript {
    tab: Arc<Tab>,
    observer: ExecutionContext,
    client: Arc<ClientState>,
    /// The script's command, if the tab knows of it.
    command: Option<CommandId>,
}

impl Recorder {
    /// Starts to watch a script that is about to be sent, if it is one that the client's user may have written.
    pub(crate) fn watch_script(
        &self,
        client: &Arc<ClientState>,
        target: &str,
        script: &Script,
        in_flight: Option<&InFlight>,
    ) -> Option<WatchedScript> {
        let (tab, observer) = self.observer_for(target, script)?;
        tab.page.has_run_scripts.store(true, Ordering::Relaxed);
        let begin = format!("webwitnessObserver.scriptBegins({})", script.may_prepare_input());
        let _unawaited = tab.page.evaluate(&observer, &begin);
        Some(WatchedScript {
            tab,
            observer,
            client: client.clone(),
            command: in_flight.map(InFlight::id),
        })
    }

    /// Delays a script that may change the page, until the page's present state has been captured.
    pub(super) async fn delay_script(&self, client: &ClientState, target: &str, script: &Script) -> Option<InFlight> {
        let (tab, _) = self.observer_for(target, script)?;
        // A page that waits for its debugger or for its next document cannot be captured.
        let is_out_of_reach =
            self.targets.client_pauses.is_paused(target) || tab.page.activity.traffic().is_about_to_navigate();
        if is_out_of_reach || client.is_known_to_be_harmless(script.text_hash) {
            return None;
        }
        Some(tab.delay(Command::Script).await)
    }

    /// Finds the observer of the frame in which a script runs. Clients run their own helpers in isolated worlds, and
    /// those are not watched.
    fn observer_for(&self, target: &str, script: &Script) -> Option<(Arc<Tab>, ExecutionContext)> {
        if script.is_clients_own {
            return None;
        }
        let target = self.targets.find(target)?;
        let tab = target.tab?;
        let frame = match script.context {
            Some(id) if !script.writes_document => {
                let world = tab.page.worlds.find(&target.session.id, id)?;
                world.frame
            }
            _ => target.id,
        };
        let observer = tab.page.worlds.observer_of(&frame)?;
        Some((tab, observer))
    }
}

impl Drop for WatchedScript {
    fn drop(&mut self) {
        let ended = self
            .tab
            .page
            .evaluate(&self.observer, "webwitnessObserver.scriptEnds()");
        let Some(command) = self.command else { return };
        let (tab, client) = (self.tab.clone(), self.client.clone());
        tokio::spawn(async move {
            if ended.await.is_ok() && tab.note_script_awaits(command) {
                client.note_script_acted();
            }
        });
    }
}
