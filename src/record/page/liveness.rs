//! Whether a tab can still be captured. A crashed tab may be reloaded, but closing is final.

use std::sync::OnceLock;

use tokio::sync::watch;

use crate::model::run::CaptureFailure;

#[derive(Default)]
pub(crate) struct Liveness {
    end: OnceLock<CaptureFailure>,
    has_crashed: watch::Sender<bool>,
}

impl Liveness {
    /// Notes that the tab or its browser is gone. The first reason is the one that is kept.
    pub(crate) fn end(&self, why: CaptureFailure) {
        let _ = self.end.set(why);
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.end.get().is_some()
    }

    pub(crate) fn why_ended(&self) -> Option<&CaptureFailure> {
        self.end.get()
    }

    pub(crate) fn note_crash(&self) {
        self.has_crashed.send_replace(true);
    }

    pub(crate) fn note_recovery(&self) {
        self.has_crashed.send_replace(false);
    }

    /// Resolves when the tab crashes, or at once if it has crashed and not been reloaded.
    pub(crate) async fn crashed(&self) {
        let mut crashes = self.has_crashed.subscribe();
        let _ = crashes.wait_for(|has_crashed| *has_crashed).await;
    }
}
