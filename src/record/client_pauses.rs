//! The new targets that a client has been told are paused, and has yet to let run.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::timeout;

use crate::browser::cdp::Session;
use crate::browser::cdp::browser::GetVersionParams;
use crate::browser::cdp::runtime::RunIfWaitingForDebuggerParams;

/// In case the client leaves.
const MAX_PAUSE: Duration = Duration::from_secs(10);

/// Each target with the client's session on it.
#[derive(Default)]
pub(super) struct ClientPauses(watch::Sender<HashSet<(String, String)>>);

impl ClientPauses {
    pub(super) fn begin(&self, target: &str, session: &str) {
        self.0.send_modify(|paused| paused.extend([(target.into(), session.into())]));
    }

    pub(super) fn end(&self, session: &str) {
        self.0.send_modify(|paused| paused.retain(|(_, waiting)| waiting != session));
    }

    /// Lets a target run through our own session, once no client keeps it paused.
    pub(super) async fn resume_after_clients(self: Arc<Self>, root: Session, target: String, ours: Session) {
        // Clients hear of it before any later answer.
        let _ = root.call(GetVersionParams {}).await;
        let mut paused = self.0.subscribe();
        let _ = timeout(MAX_PAUSE, paused.wait_for(|paused| paused.iter().all(|(it, _)| *it != target))).await;
        ours.send(RunIfWaitingForDebuggerParams {});
    }
}
