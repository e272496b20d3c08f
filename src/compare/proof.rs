//! Works out from two runs whether a fix is proved: which claims went from failing to holding, which code differs, and
//! whether that code ran. Nothing that an agent says counts, but for the words of its claims.

mod claims;
mod unverified;

use anyhow::Result;
use serde::Serialize;

use super::changes::{Purpose, RequestChange, State};
use super::comparison::Comparison;
use super::finding::Observed;
use super::impact::Impact;
use super::layout_change::LayoutEffect;
use super::summary::Judgement;
use crate::model::run::{CoverageExtent, Exchange, FileChange, Kind, Status, StepAction};
use crate::store::code::is_source;
use crate::store::run::Run;
pub(crate) use claims::{Attempt, Claim};
pub(crate) use unverified::{Shortfall, UnverifiedLines};

#[derive(Debug, Serialize)]
pub(crate) struct Proof {
    pub(crate) outcome: Outcome,
    pub(crate) claims: Vec<Claim>,
    /// The files that differ between the runs. If none does, these are the uncommitted files that both runs had.
    pub(crate) patch: Vec<FileChange>,
    pub(crate) is_patch_in_both_runs: bool,
    /// The lines of the patch that the later run did not show to work.
    pub(crate) unverified: Vec<UnverifiedLines>,
    /// The same, for uncommitted work that is no part of the patch.
    pub(crate) unverified_earlier_work: Vec<UnverifiedLines>,
    /// Whether more lines may have run than the later run recorded.
    pub(crate) is_coverage_partial: bool,
}

/// The first of these that applies is the outcome.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", content = "detail", rename_all = "snake_case")]
pub(crate) enum Outcome {
    /// The later run says nothing about the app, for this reason.
    Doubtful(String),
    /// The rerun could not take this step of the first run.
    Stopped(u32),
    /// This many claims fail in the later run.
    ClaimsFail(usize),
    /// Part of a run is missing from the record.
    Gaps,
    /// The project's files changed during the later run, so it shows no one version of them.
    EditedMeanwhile,
    /// This many claims of the first run were not tested again.
    NotTakenAgain(usize),
    /// The later run has this many new errors, failed requests or parts that cannot be used.
    Broke(usize),
    /// The server gave other data for the same request, though only the pages' code differs.
    OtherData,
    /// This many changed lines never ran.
    NeverRan(usize),
    NothingChecked,
    /// Claims went from failing to holding, though the code is the same.
    ChangedByItself,
    /// Every claim holds, but none had failed.
    NothingFailedBefore,
    /// This many claims failed before and hold now.
    Proved(usize),
}

impl Proof {
    /// `comparison` is of these two runs.
    pub(crate) fn of(runs @ [_, later]: [&Run; 2], comparison: &Comparison) -> Result<Self> {
        let claims = claims::of(runs)?;
        let mut uncommitted = later.code()?.unwrap_or_default();
        // Outside git every file is listed, for lack of a commit.
        uncommitted.retain(|_| later.manifest.git_commit.is_some());
        let is_patch_in_both_runs = comparison.code.files.is_empty() && !uncommitted.is_empty();
        let patch = if is_patch_in_both_runs {
            std::mem::take(&mut uncommitted)
        } else {
            comparison.code.files.clone()
        };

        let coverage = later.coverage()?;
        let unverified = unverified::in_files(&patch, &coverage);
        let mut unverified_earlier_work = unverified::in_files(&uncommitted, &coverage);
        unverified_earlier_work.retain(|lines| lines.shortfall == Shortfall::NeverRan && !unverified.contains(lines));
        let mut proof = Self {
            outcome: Outcome::NothingChecked,
            claims,
            patch,
            is_patch_in_both_runs,
            unverified,
            unverified_earlier_work,
            is_coverage_partial: later.manifest.coverage == Some(CoverageExtent::Partial),
        };
        proof.outcome = proof.judge(runs, comparison)?;
        Ok(proof)
    }

    /// Whether a reviewer has no reason in the record to doubt the change.
    pub(crate) fn is_sound(&self) -> bool {
        matches!(self.outcome, Outcome::Proved(_) | Outcome::NothingFailedBefore)
    }

    /// Whether a page loaded every changed source file, so that none is the server's.
    fn is_only_in_pages(&self) -> bool {
        let has_source = self.patch.iter().any(|file| is_source(&file.path));
        has_source
            && !self
                .unverified
                .iter()
                .any(|lines| lines.shortfall == Shortfall::FileNotMeasured)
    }

    fn judge(&self, [earlier, later]: [&Run; 2], comparison: &Comparison) -> Result<Outcome> {
        let manifest = &later.manifest;
        if let Some(why) = &manifest.doubt {
            return Ok(Outcome::Doubtful(why.clone()));
        }
        if let Some(step) = manifest.stopped_at {
            return Ok(Outcome::Stopped(step));
        }
        let count = |is_counted: fn(&Claim) -> bool| {
            self.claims
                .iter()
                .filter(|claim| claim.is_decisive && is_counted(claim))
                .count()
        };
        let failing = count(|claim| claim.after.as_ref().is_some_and(|after| !after.held));
        let untested = count(|claim| claim.after.is_none());
        let fixed = count(Claim::is_fixed);
        let was_edited = later
            .steps()?
            .iter()
            .any(|step| step.action == StepAction::Edit && !step.files.is_empty());
        let broken = count_broken(comparison);
        let never_ran = self
            .unverified
            .iter()
            .filter(|lines| lines.shortfall == Shortfall::NeverRan);
        let never_ran = never_ran.map(UnverifiedLines::count).sum();
        Ok(if failing > 0 {
            Outcome::ClaimsFail(failing)
        } else if !comparison.caveats.gaps.is_empty() || !matches!(manifest.status, Status::Passed | Status::Failed) {
            Outcome::Gaps
        } else if was_edited {
            Outcome::EditedMeanwhile
        } else if untested > 0 {
            Outcome::NotTakenAgain(untested)
        } else if broken > 0 {
            Outcome::Broke(broken)
        } else if fixed > 0 && self.is_only_in_pages() && has_other_data(earlier, comparison)? {
            Outcome::OtherData
        } else if never_ran > 0 {
            Outcome::NeverRan(never_ran)
        } else if self.claims.is_empty() {
            Outcome::NothingChecked
        } else if fixed == 0 {
            Outcome::NothingFailedBefore
        } else if comparison.code.is_nothing() {
            Outcome::ChangedByItself
        } else {
            Outcome::Proved(fixed)
        })
    }
}

/// Whether the first run wrote to the server, which then answered the same request differently. Once the later run has
/// sent something else, another answer is to be expected.
fn has_other_data(earlier: &Run, comparison: &Comparison) -> Result<bool> {
    let is_sent_write =
        |exchange: &Exchange| exchange.kind == Kind::Write && exchange.decision.went_through() && !exchange.is_unsent();
    if !earlier.exchanges()?.flatten().any(|exchange| is_sent_write(&exchange)) {
        return Ok(false);
    }
    let mut requests = Vec::from_iter(
        comparison
            .requests
            .iter()
            .filter(|request| request.purpose != Purpose::Code),
    );
    requests.sort_by_key(|request| request.step());
    let is_sent_alike = |request: &&RequestChange| {
        request.purpose != Purpose::Write || (request.state == State::Changed && request.request_body.is_empty())
    };
    Ok(requests
        .into_iter()
        .take_while(is_sent_alike)
        .any(|request| !request.response_body.is_empty()))
}

/// A write whose content changed may be the fix itself, and so may a message that is now hidden. Neither is counted.
fn count_broken(comparison: &Comparison) -> usize {
    let new = comparison
        .summary
        .differences
        .iter()
        .filter(|difference| difference.judgement == Judgement::New);
    let is_broken = |observed: &Observed| match observed {
        Observed::ConsoleError(error) => error.state == State::Added,
        Observed::Request(request) => request.has_begun_to_fail(),
        Observed::Layout(change) => {
            Impact::of(observed) == Impact::Broken && !matches!(change.effect, LayoutEffect::Hidden)
        }
        Observed::Failed { .. } => true,
        _ => false,
    };
    new.filter(|difference| is_broken(&difference.first.finding.observed))
        .count()
}
