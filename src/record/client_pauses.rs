//! Tracks the new CDP targets that are waiting for a debugger, and that a client has attached to but not yet resumed.
//!
//! The recorder must not resume such a target, since the client may still be setting it up.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::timeout;

use crate::record::browser::cdp::Session;
use crate::record::browser::cdp::browser::GetVersionParams;
use crate::record::browser::cdp::runtime::RunIfWaitingForDebuggerParams;

/// How long a client may keep a target paused. The client may have gone away.
const MAX_PAUSE: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct ClientPauses(watch::Sender<HashSet<PausedTarget>>);

#[derive(PartialEq, Eq, Hash)]
struct PausedTarget {
    target: String,
    /// The client's session on the target.
    session: String,
}

impl ClientPauses {
    pub(super) fn begin(&self, target: &str, session: &str) {
        self.0.send_modify(|pauses| {
            pauses.insert(PausedTarget {
                target: target.into(),
                session: session.into(),
            });
        });
    }

    pub(super) fn end(&self, session: &str) {
        self.0
            .send_modify(|pauses| pauses.retain(|paused| paused.session != session));
    }

    pub(super) fn is_paused(&self, target: &str) -> bool {
        self.0.borrow().iter().any(|paused| paused.target == target)
    }

    /// Resumes a target through the recorder's own session, once every client has resumed it or [`MAX_PAUSE`] has
    /// passed.
    pub(super) async fn resume_after_clients(self: Arc<Self>, root: Session, target: String, own_session: Session) {
        // The browser announces the target to every client before it answers a later command, so after this round
        // trip all their pauses are known.
        let _ = root.call(GetVersionParams {}).await;
        let mut pauses = self.0.subscribe();
        let resumed = pauses.wait_for(|pauses| pauses.iter().all(|paused| paused.target != target));
        let _ = timeout(MAX_PAUSE, resumed).await;
        own_session.send(RunIfWaitingForDebuggerParams {});
    }
}
