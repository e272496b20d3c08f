//! Every test begins in a blank tab, and all those that emulate the same device look alike. So only the first is
//! captured.

use std::collections::HashMap;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use super::capture::Captured;
use super::page::Page;
use crate::model::run::METRICS;
use crate::system::locked::Locked;

/// A suite uses few devices, so more than this many are not worth remembering.
const MAX_REMEMBERED: usize = 16;

/// The captures of a run's untouched tabs, by what the tab emulated.
#[derive(Default)]
pub(super) struct BlankPages(Mutex<HashMap<String, Arc<Captured>>>);

impl BlankPages {
    /// Says what decides how a tab looks, if it is blank. Without an emulated size that would be its window, which is
    /// not known.
    pub(super) fn key_of(page: &Page) -> Option<String> {
        let emulation = &page.setup.locked().pending.emulation;
        let is_blank = page.address() == "about:blank" && !page.has_run_scripts.load(Ordering::Relaxed);
        let has_size = emulation.contains_key(METRICS);
        (is_blank && has_size).then(|| format!("{emulation:?}"))
    }

    pub(super) fn get(&self, key: &str) -> Option<Arc<Captured>> {
        self.0.locked().get(key).cloned()
    }

    pub(super) fn remember(&self, key: String, captured: Arc<Captured>) {
        let mut captures = self.0.locked();
        if captures.len() < MAX_REMEMBERED {
            captures.insert(key, captured);
        }
    }
}
