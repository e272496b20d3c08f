//! The scripts that freeze a page or a worker. `docs/freeze.md` describes what they do.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::run::Freeze;

/// The expression for the installed freeze, or `undefined`.
pub(crate) const HANDLE: &str = "globalThis[Symbol.for('webwitness')]";

/// Each file declares one function, and the last one calls the others.
static INSTALL: LazyLock<String> = LazyLock::new(|| {
    let parts = [
        include_str!("freeze/clock.js"),
        include_str!("freeze/requests.js"),
        include_str!("freeze/timers.js"),
        include_str!("freeze/random.js"),
        include_str!("freeze/animations.js"),
        include_str!("freeze/install.js"),
    ];
    parts.concat()
});

/// Where a new document or worker starts from.
#[derive(Serialize)]
pub(crate) struct Start {
    /// Its browser context's clock.
    pub(crate) now: i64,
    /// The real time at which the clock came to stand there.
    pub(crate) since: u64,
    /// Differs for each of the context's actions, and seeds the random numbers.
    pub(crate) step: i64,
    /// These two keep one seed from repeating its numbers in another tab, or after a reload.
    pub(crate) tab: u32,
    pub(crate) document: String,
}

/// A move of the clock.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Move {
    pub(crate) to: i64,
    /// A clock that is there already goes on by whole ones of these. 0 within an action, when it stays.
    pub(crate) unit: i64,
    pub(crate) step: i64,
}

/// What a document tells of its clock as it poses.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Reading {
    pub(crate) clock: Option<i64>,
    /// A date from the real present that the page has handled along with the frozen one.
    pub(crate) compared_with: Option<i64>,
}

/// Runs before a page's own code. A later [`start`] overrides `first`.
pub(crate) fn in_document(freeze: &Freeze, first: Start) -> String {
    format!("({})();{}", installer(freeze), start(first))
}

/// Runs before a worker's own code, and does nothing a second time.
pub(crate) fn in_worker(freeze: &Freeze, start: Start) -> String {
    let (worker, installer) = (include_str!("freeze/worker.js"), installer(freeze));
    format!("(() => {{{worker}\nfreezeOnFirstUse({installer}, {});}})()", json!(start))
}

pub(crate) fn start(start: Start) -> String {
    format!("{HANDLE}?.start({})", json!(start))
}

/// Gives where the clock then stands.
pub(crate) fn moving(movement: Move) -> String {
    format!("{HANDLE}?.move({})", json!(movement))
}

fn installer(freeze: &Freeze) -> String {
    let settings = json!({
        "hasClock": freeze.frozen_at().is_some(),
        "seed": freeze.seed.to_string(),
        "seedCrypto": freeze.seed_crypto,
        "stepped": freeze.stepped_timers,
    });
    format!("() => {{{}\ninstallFreeze({settings});}}", *INSTALL)
}
