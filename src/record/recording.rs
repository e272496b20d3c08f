//! What the recorders of all a run's browsers share.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

use tokio_util::task::TaskTracker;

use super::network::NetworkLog;
use super::step_log::StepLog;
use super::test_log::TestLog;
use crate::gate::Gate;
use crate::redact::Writer;
use crate::run::{Freeze, Unrecorded};

pub(crate) struct Recording {
    pub(super) writer: Arc<Writer>,
    pub(super) gate: Arc<Gate>,
    pub(super) network: NetworkLog,
    pub(super) steps: StepLog,
    pub(crate) tests: TestLog,
    /// What clients have set up in no tab, since the last step.
    pub(super) unrecorded: Mutex<BTreeSet<Unrecorded>>,
    pub(super) freeze: Option<Freeze>,
    /// Selectors of what screenshots must not show.
    pub(super) masks: Vec<String>,
    /// What is still on its way to the disk.
    pub(super) writes: TaskTracker,
    pauses: AtomicU32,
}

/// While it lives a person has the browser, and what is done there makes no step.
pub(crate) struct Pause(Arc<Recording>);

impl Recording {
    pub(crate) fn new(
        writer: Arc<Writer>,
        gate: Arc<Gate>,
        network: NetworkLog,
        freeze: Option<Freeze>,
        masks: Vec<String>,
    ) -> Arc<Self> {
        let (steps, tests, writes) = (StepLog::new(writer.clone()), TestLog::new(writer.clone()), TaskTracker::new());
        writes.close();
        Arc::new(Self {
            writer,
            gate,
            network,
            steps,
            tests,
            freeze,
            masks,
            writes,
            unrecorded: Mutex::default(),
            pauses: AtomicU32::new(0),
        })
    }

    /// Resolves when every step that has ended is on disk.
    pub(crate) async fn written(&self) {
        self.writes.wait().await;
    }

    pub(super) fn pause(self: &Arc<Self>) -> Pause {
        self.pauses.fetch_add(1, Ordering::Relaxed);
        Pause(self.clone())
    }

    pub(super) fn is_paused(&self) -> bool {
        self.pauses.load(Ordering::Relaxed) > 0
    }
}

impl Drop for Pause {
    fn drop(&mut self) {
        self.0.pauses.fetch_sub(1, Ordering::Relaxed);
    }
}
