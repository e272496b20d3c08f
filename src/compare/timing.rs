//! Compares the states of two steps, and tells a change in the app from a difference in how far each run had got.
//!
//! 1. The states in which the two steps ended are compared.
//! 2. A difference is no change if one run was cut short at a state that the other passed through.
//! 3. That run then *lags*. What it lacks is excused at later steps too, until it has had the time to get there.

use anyhow::Result;

use super::caveats::Warning;
use super::changes::{StepPair, StepSide};
use super::sides::{NEW, OLD};
use super::states::{self, Carried, Compared};
use super::work::Work;
use crate::model::run::{Awaited, Capture, EarlierState, Step};

/// A run that had settled was cut short if it moved on within this time of when the other run's page changed.
const AMPLE_WAIT_MS: u64 = 1000;
/// A page with nothing under way can only be finishing work of its own, so it gets far less.
const AMPLE_IDLE_WAIT_MS: u64 = 100;
/// An earlier state that both runs stayed in for this long is compared too, since a person would have seen it.
const MIN_LASTING_MS: u64 = 700;

/// Compares the steps of one pair of tabs, in order.
#[derive(Default)]
pub(super) struct StepComparer {
    /// The changes that have been reported at earlier steps.
    reported: Carried,
    lag: Option<Lag>,
}

/// The differences that are due to one run being behind the other.
struct Lag {
    side: usize,
    /// These include the reported changes.
    differences: Carried,
    /// By this time the lagging run has had ample time, unless it is still waiting for something.
    ample_at: u64,
}

/// The result of comparing two steps' last states with an allowance for timing.
struct Allowance {
    compared: Compared,
    /// The side that is taken to be behind.
    side: usize,
    ample_at: u64,
}

impl StepComparer {
    /// Returns the pair of the steps' last states. Before it comes a pair of earlier states, if those differ too.
    pub(super) fn compare(&mut self, work: &mut Work, steps: [&Step; 2]) -> Result<Vec<StepPair>> {
        let mut pairs = Vec::new();
        if !work.is_raw() {
            pairs.extend(self.compare_lasting_states(work, steps)?);
        }
        pairs.push(self.compare_last_states(work, steps)?);
        Ok(pairs)
    }

    /// Finds the first of the other side's `candidates` that shows the same page as this side's `state`.
    pub(super) fn find_alike(
        &self,
        work: &mut Work,
        steps: [&Step; 2],
        side: usize,
        state: Option<&Capture>,
        candidates: &[&Capture],
    ) -> Result<Option<usize>> {
        for (index, candidate) in candidates.iter().enumerate() {
            let mut captures = [Some(*candidate); 2];
            captures[side] = state;
            if compare_captures(work, steps, captures, &self.reported)?.is_same() {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    /// Whether one run was behind the other at the last step that was compared.
    pub(super) fn is_lagging(&self) -> bool {
        self.lag.is_some()
    }

    fn compare_last_states(&mut self, work: &mut Work, steps: [&Step; 2]) -> Result<StepPair> {
        let last_states = steps.map(|step| step.after.as_ref());
        // A tab that closed by itself has no last state. The steps of the tab that opened it show what followed.
        if steps.iter().all(|step| step.closed) {
            return Ok(StepPair::same(sides(steps, last_states)));
        }
        let earlier_lag = self.lag.take();
        let plain = compare_captures(work, steps, last_states, &self.reported)?;
        if plain.is_same() || work.is_raw() {
            return plain.keep(work, &mut self.reported);
        }

        // Each allowance can only explain differences away, so the one that leaves the fewest is the truest.
        let allowances = self.allowances(work, steps, &plain, earlier_lag)?;
        let best = allowances.into_iter().min_by_key(|allowance| allowance.compared.size());
        let Some(best) = best.filter(|best| best.compared.size() < plain.size()) else {
            return plain.keep(work, &mut self.reported);
        };
        let mut differences = self.reported.clone();
        plain.add_to(&mut differences);
        self.lag = Some(Lag {
            side: best.side,
            differences,
            ample_at: best.ample_at,
        });
        let behind = steps[best.side];
        work.caveats.warnings.push(Warning::CutShort {
            run: work.runs[best.side].manifest.id.clone(),
            step: behind.step,
        });
        if best.compared.is_same() {
            return Ok(StepPair::same(sides(steps, last_states)));
        }
        best.compared.keep(work, &mut self.reported)
    }

    /// Compares the steps in each way that timing allows. `plain` is the comparison of their last states.
    fn allowances(
        &self,
        work: &mut Work,
        steps: [&Step; 2],
        plain: &Compared,
        lag: Option<Lag>,
    ) -> Result<Vec<Allowance>> {
        let last_states = steps.map(|step| step.after.as_ref());
        let mut allowances = Vec::new();
        for (side, other_side) in [(OLD, NEW), (NEW, OLD)] {
            let [own, other] = [steps[side], steps[other_side]];
            let is_waiting = is_cut_short_while_waiting(own, side);
            let is_mid_motion = plain.only_moves_elements() && may_be_mid_motion(own, other, is_waiting);
            if is_mid_motion || (is_waiting && has_passed_through_outline(other, own, side)) {
                return Ok(vec![Allowance {
                    compared: Compared::default(),
                    side,
                    ample_at: 0,
                }]);
            }
            for (state, left_at) in states_with_ends(other) {
                let ample_at = ample_time(own, other, left_at);
                if is_waiting || has_ended_before(own, ample_at) {
                    let mut captures = last_states;
                    captures[other_side] = Some(&state.capture);
                    let compared = compare_captures(work, steps, captures, &self.reported)?;
                    allowances.push(Allowance {
                        compared,
                        side,
                        ample_at,
                    });
                }
            }
        }
        if let Some(Lag {
            side,
            differences,
            ample_at,
        }) = lag
            && (is_cut_short_while_waiting(steps[side], side) || has_ended_before(steps[side], ample_at))
        {
            let mut compared = compare_captures(work, steps, last_states, &differences)?;
            // A script may lay a page out in another way while part of it has yet to arrive.
            if is_cut_short_while_waiting(steps[side], side) && compared.only_moves_elements() {
                compared = Compared::default();
            }
            allowances.push(Allowance {
                compared,
                side,
                ample_at,
            });
        }
        Ok(allowances)
    }

    /// Compares the first earlier state that lasted in each step, such as one with a toast. They may differ if either
    /// run passed through the other's.
    fn compare_lasting_states(&mut self, work: &mut Work, steps: [&Step; 2]) -> Result<Option<StepPair>> {
        let lasting @ [Some(_), Some(_)] = steps.map(first_lasting_state) else {
            return Ok(None);
        };
        for (side, other) in [(OLD, NEW), (NEW, OLD)] {
            let earlier = steps[other].states.iter().map(|state| &state.capture);
            let passed = Vec::from_iter(earlier.chain(&steps[other].after));
            if self.find_alike(work, steps, side, lasting[side], &passed)?.is_some() {
                return Ok(None);
            }
        }
        let compared = compare_captures(work, steps, lasting, &self.reported)?;
        compared.keep(work, &mut self.reported).map(Some)
    }
}

/// Whether a step ended while its page was waiting for something, in a way that is no fault of the app under review. A
/// page that was given all the time allowed is in its final state, unless it is the baseline's.
pub(super) fn is_cut_short_while_waiting(step: &Step, side: usize) -> bool {
    step.unsettled.is_some() && (side == OLD || !step.stalled)
}

/// Whether `other` went through the state in which `own` ended, going by their outlines.
fn has_passed_through_outline(other: &Step, own: &Step, own_side: usize) -> bool {
    let has_same_wait = own.unsettled.as_ref().map(without_origin) == other.unsettled.as_ref().map(without_origin);
    let [own_last, other_last] = [&own.outlines.last, &other.outlines.last];
    // Every run passes through the loading of a page, though its document may arrive in other pieces.
    if own.unsettled == Some(Awaited::Navigation) {
        return true;
    }
    // Runs of earlier releases have no outlines. A baseline that was cut short must not fail every run after it.
    if own_last.is_empty() {
        return own_side == OLD && !has_same_wait;
    }
    if own_last == other_last {
        // An image, a font or another number can arrive without changing the outline.
        return !has_same_wait && matches!(own.unsettled, Some(Awaited::Download(_)));
    }
    let was_reached = |outline| other.outlines.passed.contains(outline) || other_last.contains(outline);
    own_last.iter().all(was_reached)
}

/// Whether `own` may have ended in the middle of an animation by a script, which `other` followed further.
fn may_be_mid_motion(own: &Step, other: &Step, is_waiting: bool) -> bool {
    let has_other_moved = own
        .outlines
        .last
        .iter()
        .any(|outline| other.outlines.passed.contains(outline));
    let has_left_early =
        !other.states.is_empty() && has_ended_before(own, ample_time(own, other, other.last_state_reached()));
    (is_waiting && has_other_moved) || has_left_early
}

/// The time by which `own` has had ample time to do what `other` did at `other_time`.
fn ample_time(own: &Step, other: &Step, other_time: u64) -> u64 {
    let needed = other_time.saturating_sub(other.t);
    let margin = if own.idle { AMPLE_IDLE_WAIT_MS } else { AMPLE_WAIT_MS };
    own.t.saturating_add(needed).saturating_add(margin)
}

/// Keeps only the last segment of a request's URL, since the port and the ids in it may differ between runs.
fn without_origin(awaited: &Awaited) -> Awaited {
    match awaited {
        Awaited::Download(what) => Awaited::Download(what.rsplit('/').next().unwrap_or_default().into()),
        other => other.clone(),
    }
}

fn has_ended_before(step: &Step, time: u64) -> bool {
    step.ended.is_some_and(|ended| ended <= time)
}

/// Yields each earlier state of a step, with the time at which the page left it.
fn states_with_ends(step: &Step) -> impl Iterator<Item = (&EarlierState, u64)> {
    let later_starts = step.states.iter().skip(1).map(|state| state.t);
    step.states.iter().zip(later_starts.chain([step.last_state_reached()]))
}

fn first_lasting_state(step: &Step) -> Option<&Capture> {
    let has_lasted = |state: &EarlierState, left_at: u64| left_at.saturating_sub(state.t.max(step.t)) >= MIN_LASTING_MS;
    let (state, _) = states_with_ends(step).find(|(state, left_at)| has_lasted(state, *left_at))?;
    Some(&state.capture)
}

fn compare_captures(
    work: &mut Work,
    steps: [&Step; 2],
    captures: [Option<&Capture>; 2],
    earlier: &Carried,
) -> Result<Compared> {
    states::compare(work, sides(steps, captures), steps[NEW].viewport, earlier)
}

fn sides(steps: [&Step; 2], captures: [Option<&Capture>; 2]) -> [StepSide; 2] {
    [OLD, NEW].map(|side| StepSide::new(steps[side], captures[side]))
}
