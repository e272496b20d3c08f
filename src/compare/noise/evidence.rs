//! Gathers the recorded clock readings and random numbers of two runs, which can prove that a difference is noise.

use super::clocks::{Clocks, RunClocks};
use super::dates::Dates;
use super::drawn::Drawn;
use super::drift::Drift;
use super::times::Period;
use crate::model::run::{Freeze, Manifest, Step};
use crate::store::run::StepClock;

/// The recorded facts that can explain why a time, a date or an id differs between two runs.
#[derive(Default)]
pub(in crate::compare) struct Evidence {
    /// How far the pages' clocks drifted apart from step to step.
    pub(super) drift: Drift,
    /// Recognises dates that differ only as the clocks do.
    pub(in crate::compare) dates: Dates,
    /// Recognises ids that the pages generated from their random numbers.
    pub(in crate::compare) drawn: Drawn,
}

impl Evidence {
    /// Takes each run's manifest, the time when it was recorded, and its steps. The old run comes first.
    pub(in crate::compare) fn between(runs: [(&Manifest, Period, &[Step]); 2]) -> Self {
        let runs = runs.map(|(manifest, period, steps)| RunClocks {
            period,
            machine_offset_minutes: manifest.utc_offset.unwrap_or_default(),
            frozen_at: manifest.freeze.as_ref().and_then(Freeze::frozen_at),
            step_clock: StepClock::of(manifest),
            steps,
        });
        let drift = Drift::between(&runs);
        let clocks = Clocks::between(&runs, drift.readings());
        let drawn = Drawn::between(runs.map(|run| run.steps), clocks.pages.as_ref());
        let dates = Dates::of(clocks);
        Self { drift, dates, drawn }
    }
}
