//! Chooses the seeds of the pages' random numbers.
//!
//! Runs are comparable because their random numbers repeat. But once a write can reach a server, a repeated id or
//! idempotency key could do harm, so such a run gets a fresh seed.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use crate::config::Settings;
use crate::guard::Guard;
use crate::model::run::Freeze;
use crate::store::redact::Writer;
use crate::store::run::sha256;
use crate::system::locked::Locked;
use crate::system::token;

pub(super) struct Seeds {
    writer: Arc<Writer>,
    guard: Arc<Guard>,
    /// Whether the run's seed never changes, because the user has pinned it or no server is reached.
    is_fixed: bool,
    state: Mutex<State>,
}

struct State {
    run_seed: u64,
    /// Whether `run_seed` was drawn at random for this run.
    is_fresh: bool,
    /// How often each tab seed has been asked for.
    tab_seed_uses: HashMap<u32, u32>,
}

impl Seeds {
    pub(super) fn new(writer: Arc<Writer>, guard: Arc<Guard>, freeze: Option<&Freeze>, settings: &Settings) -> Self {
        let reaches_no_server = settings.replay.is_some() && settings.live.is_empty();
        let state = State {
            run_seed: freeze.map_or(0, |freeze| freeze.seed),
            is_fresh: freeze.is_some_and(|freeze| freeze.seed_is_fresh),
            tab_seed_uses: HashMap::new(),
        };
        Self {
            writer,
            guard,
            is_fixed: settings.seed.is_some() || reaches_no_server,
            state: Mutex::new(state),
        }
    }

    /// The run's seed. It is replaced by a random one as soon as a person who could approve a write request is
    /// watching.
    pub(super) fn current(&self) -> u64 {
        let mut state = self.state.locked();
        let needs_fresh_seed = !state.is_fresh && !self.is_fixed && self.guard.holds.could_approve();
        if needs_fresh_seed && let Ok(seed) = token::seed() {
            state.run_seed = seed;
            state.is_fresh = true;
            self.writer.amend(|manifest| {
                if let Some(freeze) = &mut manifest.freeze {
                    freeze.seed = seed;
                    freeze.seed_is_fresh = true;
                }
            });
        }
        state.run_seed
    }

    /// The seed for a new tab, which is usually `wanted`. If the run's seed is random, writes may reach a server, so a
    /// tab seed is never reused. A retried test would otherwise generate the same ids again.
    pub(super) fn for_tab(&self, wanted: u32) -> u32 {
        let state = &mut *self.state.locked();
        let uses = state.tab_seed_uses.entry(wanted).or_default();
        *uses += 1;
        if state.is_fresh && *uses > 1 {
            seed_from_text(&format!("{wanted} {uses}")).unwrap_or(wanted)
        } else {
            wanted
        }
    }
}

/// A tab seed made of the first 28 bits of the text's hash.
pub(super) fn seed_from_text(text: &str) -> Option<u32> {
    let hash = sha256(text.as_bytes());
    u32::from_str_radix(&hash[..7], 16).ok()
}
