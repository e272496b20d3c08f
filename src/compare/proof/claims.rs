//! Lines up the checks of two runs, to say of each claim how it fared before and after.

use anyhow::Result;
use serde::Serialize;

use crate::model::run::{Condition, Expectation, Step, StepAction};
use crate::store::code::is_source;
use crate::store::run::Run;

/// One test of a claim, at one place in the flow.
#[derive(Debug, Serialize)]
pub(crate) struct Claim {
    #[serde(flatten)]
    pub(crate) expectation: Expectation,
    /// It is absent if the first run did not test the claim there before its code was edited.
    pub(crate) before: Option<Attempt>,
    pub(crate) after: Option<Attempt>,
    /// Whether the outcome depends on it. It does not on a claim that the first run took back by testing it again, as it
    /// does with a wait that was too short.
    pub(crate) is_decisive: bool,
    /// Whether it is a wait or a diagnosis, which an agent also uses to look around.
    pub(crate) is_implied: bool,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Attempt {
    pub(crate) step: u32,
    pub(crate) held: bool,
    pub(crate) found: String,
    /// The path of the step's screenshot within its run.
    pub(crate) screenshot: Option<String>,
}

/// A check, and whether the run's code had been edited by then.
struct Tested {
    expectation: Expectation,
    attempt: Attempt,
    follows_an_edit: bool,
    is_implied: bool,
}

impl Claim {
    pub(crate) fn still_fails(&self) -> bool {
        [&self.before, &self.after]
            .iter()
            .all(|attempt| attempt.as_ref().is_some_and(|attempt| !attempt.held))
    }

    pub(crate) fn is_fixed(&self) -> bool {
        self.before.as_ref().is_some_and(|before| !before.held) && self.after.as_ref().is_some_and(|after| after.held)
    }
}

pub(super) fn of([earlier, later]: [&Run; 2]) -> Result<Vec<Claim>> {
    let olds = tested_in(earlier.unnumbered().steps()?);
    let mut news = tested_in(later.unnumbered().steps()?);
    let mut claims = Vec::new();
    for (index, old) in olds.iter().enumerate() {
        let is_alike = |other: &Tested| other.expectation.is_same_as(&old.expectation);
        let after = news
            .iter()
            .position(is_alike)
            .map(|position| news.remove(position).attempt);
        let is_superseded = olds[index + 1..]
            .iter()
            .any(|next| is_alike(next) && next.follows_an_edit == old.follows_an_edit);
        let has_regressed = old.attempt.held && !old.follows_an_edit && after.as_ref().is_some_and(|after| !after.held);
        let claim = Claim {
            expectation: old.expectation.clone(),
            before: (!old.follows_an_edit).then(|| old.attempt.clone()),
            is_decisive: !is_superseded || has_regressed,
            is_implied: old.is_implied,
            after,
        };
        // An agent often repeats its claim after the edit. That adds nothing if the first test of it holds now too.
        let holds = |claim: &Claim| claim.after.as_ref().map(|after| after.held);
        let repeats = |earlier: &Claim| {
            earlier.is_decisive && earlier.expectation.is_same_as(&claim.expectation) && holds(earlier) == holds(&claim)
        };
        if !(old.follows_an_edit && claims.iter().any(repeats)) {
            claims.push(claim);
        }
    }
    for (index, new) in news.iter().enumerate() {
        claims.push(Claim {
            expectation: new.expectation.clone(),
            is_implied: new.is_implied,
            before: None,
            after: Some(new.attempt.clone()),
            is_decisive: !news[index + 1..]
                .iter()
                .any(|next| next.expectation.is_same_as(&new.expectation)),
        });
    }
    // Where the agent said what it claims, a problem that it merely came across is not what it set out to fix.
    if claims.iter().any(|claim| !claim.is_implied) {
        for claim in claims
            .iter_mut()
            .filter(|claim| claim.is_implied && claim.still_fails())
        {
            claim.is_decisive = false;
        }
    }
    Ok(claims)
}

fn tested_in(steps: Vec<Step>) -> Vec<Tested> {
    let mut tested = Vec::new();
    let mut follows_an_edit = false;
    for step in steps {
        follows_an_edit |= step.action == StepAction::Edit && step.files.iter().any(|file| is_source(&file.path));
        if let Some(result) = step.check {
            let attempt = Attempt {
                step: step.step,
                held: result.held,
                found: result.found,
                screenshot: step.after.map(|capture| capture.screenshot),
            };
            // A claim that fails shows a bug in whatever code the run had by then, so it counts as a "before".
            let follows_an_edit = follows_an_edit
                && (result.held
                    || tested
                        .iter()
                        .any(|earlier: &Tested| earlier.expectation.is_same_as(&result.expectation)));
            let is_implied =
                step.action == StepAction::Inspect || matches!(result.expectation.condition, Condition::Wait(_));
            tested.push(Tested {
                is_implied,
                expectation: result.expectation,
                attempt,
                follows_an_edit,
            });
        }
    }
    tested
}
