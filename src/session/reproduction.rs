//! The freeze that makes a run comparable with another.

use std::path::Path;

use crate::archive;
use crate::clock::{now_ms, rfc3339};
use crate::config::{Clock, Settings, Timers};
use crate::run::{Freeze, Run};

/// 2026-07-04T00:00:00Z.
const DEFAULT_CLOCK: i64 = 1_783_123_200_000;

/// What the settings leave open is as in the baseline, or else as in the run that is replayed.
pub(super) fn freeze(settings: &Settings, runs_dir: &Path, baseline: Option<&Run>) -> Option<Freeze> {
    let replayed = || archive::open(runs_dir, settings.replay.as_ref()?).ok()?.manifest.freeze;
    let earlier = baseline.and_then(|run| run.manifest.freeze.clone()).or_else(replayed);
    let usual = earlier.unwrap_or(Freeze { clock: Some(DEFAULT_CLOCK), ..Freeze::default() });
    (!settings.no_freeze).then(|| Freeze {
        clock: match settings.clock {
            Some(Clock::At(time)) => Some(time),
            Some(Clock::Now) => Some(now_ms().cast_signed()),
            Some(Clock::Real) => None,
            None => usual.clock,
        },
        clock_is_real: matches!(settings.clock, Some(Clock::Now)),
        seed: settings.seed.unwrap_or(usual.seed),
        seed_crypto: settings.seed_crypto || usual.seed_crypto,
        stepped_timers: settings.timers.map_or(usual.stepped_timers, |timers| timers == Timers::Stepped),
    })
}

pub(super) fn announcement(freeze: Option<&Freeze>) -> String {
    match freeze.map(Freeze::frozen_at) {
        Some(Some(time)) => {
            let time = rfc3339(time).replace(".000Z", "Z");
            format!("the pages' clock is frozen at {time} (--clock now or --no-freeze changes that)")
        }
        Some(None) => "the clock is real, but randomness and animations are frozen (--no-freeze changes that)".into(),
        None => "nothing is frozen, so runs may differ by chance".into(),
    }
}
