//! Builds the scripts of the *freeze*, which takes control of the clock, random numbers and animations of a page or a
//! worker, so that two runs match. `docs/freeze.md` describes the behaviour.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::model::run::Freeze;

/// A JavaScript expression for the object that controls the freeze. It is `undefined` where no freeze is installed.
pub(crate) const HANDLE: &str = "globalThis[Symbol.for('webwitness')]";

/// The name of the CDP binding through which a document reports the dates and random numbers that it has used.
pub(crate) const BINDING: &str = "webwitnessDerived";

/// The source of the freeze. Each file declares one function, and `installFreeze` in the last file calls the others.
static INSTALL: LazyLock<String> = LazyLock::new(|| {
    let parts = [
        include_str!("freeze/clock.js"),
        include_str!("freeze/requests.js"),
        include_str!("freeze/timers.js"),
        include_str!("freeze/derived.js"),
        include_str!("freeze/random.js"),
        include_str!("freeze/animations.js"),
        include_str!("freeze/install.js"),
    ];
    parts.concat()
});

/// The seed of a run's random numbers. It is serialised as a string, since a JavaScript number cannot represent every
/// seed.
#[derive(Clone, Copy, Serialize)]
#[serde(into = "String")]
pub(crate) struct Seed(u64);

impl From<u64> for Seed {
    fn from(seed: u64) -> Self {
        Self(seed)
    }
}

impl From<Seed> for String {
    fn from(seed: Seed) -> Self {
        seed.0.to_string()
    }
}

/// The initial clock and random state of a new document or worker.
#[derive(Serialize)]
pub(crate) struct Start {
    /// The time on the browser context's clock, in milliseconds since the epoch.
    pub(crate) now: i64,
    /// The real time at which the clock was set to `now`, in milliseconds since the epoch.
    pub(crate) since: u64,
    /// A number that differs for each of the context's actions, and seeds the random numbers.
    pub(crate) step: i64,
    pub(crate) seed: Seed,
    /// The tab's own seed, which keeps two tabs from getting the same numbers.
    pub(crate) tab: u32,
    /// A name for the document or worker, which keeps a reload from repeating the numbers.
    pub(crate) document: String,
}

/// An instruction to advance a page's clock.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Move {
    /// The time to move to, in milliseconds since the epoch.
    pub(crate) to: i64,
    /// If the page's clock has already reached `to`, it advances to `to` plus a multiple of this many milliseconds. It
    /// is 0 in the middle of an action, and such a clock then stays where it is.
    pub(crate) unit: i64,
    /// The new value of [`Start::step`].
    pub(crate) step: i64,
    pub(crate) seed: Seed,
}

/// A document's clock and time zone, read when its animations are pinned for a capture.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Reading {
    /// The frozen time, if the document has a frozen clock.
    pub(crate) clock: Option<i64>,
    /// How many minutes the document's time zone is ahead of UTC.
    pub(crate) utc_offset: i16,
    /// Whether nothing is under way that could change the page, such as a timer or an animation.
    pub(crate) is_idle: bool,
}

/// The script that freezes a document. It must run before the document's own code. A [`start_script`] that runs after
/// it overrides `first`.
pub(crate) fn document_script(freeze: &Freeze, first: Start) -> String {
    format!("({})();{}", installer(freeze), start_script(first))
}

/// The script that freezes a worker. It must run before the worker's own code, and does nothing a second time.
pub(crate) fn worker_script(freeze: &Freeze, start: Start) -> String {
    let worker = include_str!("freeze/worker.js");
    let installer = installer(freeze);
    format!(
        "(() => {{{worker}\nfreezeOnFirstUse({installer}, {});}})()",
        json!(start)
    )
}

/// The script that tells a new document's freeze where to start.
pub(crate) fn start_script(start: Start) -> String {
    format!("{HANDLE}?.start({})", json!(start))
}

/// The script that moves the clock. It evaluates to the clock's new time.
pub(crate) fn move_script(movement: Move) -> String {
    format!("{HANDLE}?.move({})", json!(movement))
}

/// The source of a function that installs the freeze with these settings.
fn installer(freeze: &Freeze) -> String {
    let settings = json!({
        "hasClock": freeze.frozen_at().is_some(),
        "isToday": freeze.clock_is_today,
        "binding": BINDING,
        "seedCrypto": freeze.seed_crypto,
        "stepped": freeze.stepped_timers,
    });
    format!("() => {{{}\ninstallFreeze({settings});}}", *INSTALL)
}
