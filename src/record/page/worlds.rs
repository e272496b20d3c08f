//! A tab's JavaScript execution contexts: each frame's main world, the isolated world of the recorder's observer
//! script, and the tab's workers. The isolated worlds of clients are not tracked.

use std::sync::Mutex;

use crate::record::browser::cdp::Session;
use crate::record::browser::cdp::runtime::ExecutionContextId;
use crate::system::locked::Locked;

/// A tab's execution contexts, oldest first.
#[derive(Default)]
pub(crate) struct ScriptWorlds(Mutex<Vec<ExecutionContext>>);

#[derive(Clone)]
pub(crate) struct ExecutionContext {
    /// The recorder's session on the target that has this context.
    pub(crate) session: Session,
    /// Identifies the context within its session. Another process may use the same number.
    pub(crate) id: ExecutionContextId,
    /// Identifies the context across processes and navigations.
    pub(crate) unique_id: String,
    /// The id of the context's frame. It is empty for a worker.
    pub(crate) frame: String,
    /// Whether this is the isolated world that the recorder's observer runs in.
    pub(crate) is_observer: bool,
}

impl ScriptWorlds {
    pub(crate) fn add(&self, context: ExecutionContext) {
        self.0.locked().push(context);
    }

    pub(crate) fn remove(&self, session: &str, unique_id: &str) {
        let mut contexts = self.0.locked();
        contexts.retain(|context| !(context.is_in_session(session) && context.unique_id == unique_id));
    }

    pub(crate) fn remove_all_in(&self, session: &str) {
        self.0.locked().retain(|context| !context.is_in_session(session));
    }

    pub(super) fn matching(&self, is_wanted: impl Fn(&ExecutionContext) -> bool) -> Vec<ExecutionContext> {
        let contexts = self.0.locked();
        contexts.iter().filter(|context| is_wanted(context)).cloned().collect()
    }

    /// The newest context that has this id in this session.
    pub(crate) fn find(&self, session: &str, id: ExecutionContextId) -> Option<ExecutionContext> {
        self.matching(|context| context.is_in_session(session) && context.id == id)
            .pop()
    }

    /// The observer's newest context in a frame.
    pub(crate) fn observer_of(&self, frame: &str) -> Option<ExecutionContext> {
        self.matching(|context| context.is_observer && context.frame == frame)
            .pop()
    }
}

impl ExecutionContext {
    pub(crate) fn is_in_session(&self, session: &str) -> bool {
        *self.session.id == *session
    }
}
