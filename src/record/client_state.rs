//! What the recorder keeps for each client of a browser, so that clients which share one do not affect each other.

use std::collections::HashSet;

use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::system::clock;
use crate::system::locked::Locked;

/// At most this many scripts are remembered as having left the page alone.
const MAX_KNOWN_SCRIPTS: usize = 4096;

#[derive(Default)]
pub(crate) struct ClientState {
    /// When the client got its last response. It is `None` if the client has sent a command since. The pages' fake
    /// clock treats such a silence as a deliberate wait, such as `waitForTimeout`, and advances by it.
    silent_since: Mutex<Option<Instant>>,
    /// The ids of the browser contexts that the client has created, which end when it leaves.
    pub(super) contexts: Mutex<HashSet<String>>,
    scripts: Mutex<KnownScripts>,
}

/// The hashes of scripts that have run before.
#[derive(Default)]
struct KnownScripts {
    harmless: HashSet<u64>,
    latest: u64,
}

impl ClientState {
    /// Notes that the client has received a response.
    pub(crate) fn begin_silence(&self) {
        *self.silent_since.locked() = Some(clock::now());
    }

    /// Restarts the measurement of a silence, if one is in progress.
    pub(super) fn restart_silence(&self) {
        if let Some(since) = self.silent_since.locked().as_mut() {
            *since = clock::now();
        }
    }

    /// Ends the present silence, if there is one, and returns its length.
    pub(super) fn end_silence(&self) -> Option<Duration> {
        self.silent_since.locked().take().map(clock::since)
    }

    /// Notes that the client is running a script, and says whether that has run before without changing the page.
    /// Clients poll with such scripts, so the page is not captured before each one.
    pub(super) fn is_known_to_be_harmless(&self, hash: u64) -> bool {
        let mut scripts = self.scripts.locked();
        if scripts.harmless.len() == MAX_KNOWN_SCRIPTS {
            scripts.harmless.clear();
        }
        scripts.latest = hash;
        !scripts.harmless.insert(hash)
    }

    /// Notes that the client's latest script has changed the page, or may yet do so.
    pub(super) fn note_script_acted(&self) {
        let KnownScripts { harmless, latest } = &mut *self.scripts.locked();
        harmless.remove(latest);
    }
}
