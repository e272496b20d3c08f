//! Tracks a tab's pending requests, which a capture waits for, and counts the changes that make a capture stale.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard};

use crate::record::traffic::Traffic;
use crate::system::locked::Locked;

pub(crate) struct Activity {
    traffic: Mutex<Traffic>,
    version: AtomicU64,
    is_restless: AtomicBool,
}

impl Activity {
    pub(super) fn new(main_frame: String) -> Self {
        Self {
            traffic: Mutex::new(Traffic::new(main_frame)),
            version: AtomicU64::new(0),
            is_restless: AtomicBool::new(false),
        }
    }

    /// Locks the tab's requests. The event loop needs the same lock, so release it quickly.
    pub(crate) fn traffic(&self) -> MutexGuard<'_, Traffic> {
        self.traffic.locked()
    }

    /// The page's version, which counts the times that the page has changed after a capture.
    pub(crate) fn version(&self) -> u64 {
        self.version.load(Ordering::Relaxed)
    }

    /// Whether the page changed during every attempt at its last capture, as one that is animated by a script does.
    pub(crate) fn is_restless(&self) -> bool {
        self.is_restless.load(Ordering::Relaxed)
    }

    pub(crate) fn set_restless(&self, is_restless: bool) {
        self.is_restless.store(is_restless, Ordering::Relaxed);
    }

    /// Notes that the page has changed, and returns its new version.
    pub(crate) fn note_change(&self) -> u64 {
        self.version.fetch_add(1, Ordering::Relaxed) + 1
    }
}
