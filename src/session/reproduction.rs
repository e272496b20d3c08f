//! Chooses a run's freeze: the clock, the random seed and the timers that its pages get.
//!
//! A run copies these from an earlier one so that the two can be compared. But if writes can reach a real server, it
//! reuses neither the date nor the seed, because pages would send that server a wrong time or a duplicate random id.

use std::path::Path;

use anyhow::Result;

use crate::config::{Clock, Settings, Timers};
use crate::model::run::Freeze;
use crate::store::archive;
use crate::store::run::Run;
use crate::system::clock::{now_ms, rfc3339};

/// Returns the freeze for a new run, or `None` under `--no-freeze`.
///
/// Whatever the settings leave open is taken from the run that is being repeated, or else from the baseline, or else
/// from the run that is replayed.
pub(super) fn choose_freeze(settings: &Settings, runs_dir: &Path, baseline: Option<&Run>) -> Result<Option<Freeze>> {
    if settings.no_freeze {
        return Ok(None);
    }
    let replayed = replayed_freeze(settings, runs_dir);
    let replayed = replayed.as_ref();
    let baseline = baseline.and_then(|run| run.manifest.freeze.as_ref());
    let earlier = settings.earlier_freeze.as_ref().or(baseline).or(replayed);

    let clock = settings.clock.or(inherited_clock(settings, replayed, earlier));
    let start_time = match clock {
        Some(Clock::At(time)) => Some(time),
        Some(Clock::Real) => None,
        Some(Clock::Now) | None => Some(now_ms().cast_signed()),
    };
    let seed_is_fresh = settings.seed.is_none() && settings.lets_writes_through();
    let seed = match settings.seed {
        Some(seed) => seed,
        None if seed_is_fresh => crate::system::token::seed()?,
        // The replayed run's seed comes first, because the pages must generate the same ids to match its recorded
        // requests.
        None => replayed.or(earlier).map_or(0, |freeze| freeze.seed),
    };
    let stepped_timers = match settings.timers {
        Some(timers) => timers == Timers::Stepped,
        None => earlier.is_some_and(|freeze| freeze.stepped_timers),
    };
    Ok(Some(Freeze {
        clock: start_time,
        clock_is_real: clock == Some(Clock::Now),
        clock_is_today: clock.is_none(),
        seed,
        seed_is_fresh,
        seed_crypto: settings.seed_crypto || earlier.is_some_and(|freeze| freeze.seed_crypto),
        stepped_timers,
    }))
}

/// Says what is frozen, for the line that announces a run.
pub(super) fn describe_freeze(freeze: Option<&Freeze>) -> String {
    let Some(freeze) = freeze else {
        return "nothing is frozen, so runs may differ by chance".into();
    };
    match freeze.frozen_at() {
        Some(_) if freeze.clock_is_today => {
            "the pages' clock is frozen at today (--clock or --no-freeze changes that)".into()
        }
        Some(time) => {
            let time = rfc3339(time).replace(".000Z", "Z");
            format!("the pages' clock is frozen at {time} (--clock now or --no-freeze changes that)")
        }
        None => "the clock is real, but randomness and animations are frozen (--no-freeze changes that)".into(),
    }
}

fn replayed_freeze(settings: &Settings, runs_dir: &Path) -> Option<Freeze> {
    let name = settings.replay.as_ref()?;
    archive::open(runs_dir, name).ok()?.manifest.freeze
}

/// Returns the clock mode to inherit from earlier runs. A fixed date is inherited only from a replayed run.
fn inherited_clock(settings: &Settings, replayed: Option<&Freeze>, earlier: Option<&Freeze>) -> Option<Clock> {
    if let Some(time) = replayed.and_then(|freeze| freeze.clock)
        && !settings.lets_writes_through()
    {
        return Some(Clock::At(time));
    }
    if earlier.is_some_and(|freeze| freeze.clock.is_none()) {
        return Some(Clock::Real);
    }
    let repeated = settings.earlier_freeze.as_ref()?;
    repeated.clock_is_real.then_some(Clock::Now)
}
