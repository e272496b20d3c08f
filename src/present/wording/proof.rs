//! The sentences of a proof, and of the code that differs between two runs.

use crate::compare::{Attempt, Claim, Outcome, Proof, Shortfall, UnverifiedLines};
use crate::model::run::{ChangeToFile, Condition, Diagnostic, Expectation, FileChange, Omitted};
use crate::store::code::{CodeDifference, UnknownCode, is_style_sheet};
use crate::system::terminal::counted;

const MAX_NAMED_FILES: usize = 8;
const MAX_RANGES: usize = 8;
const COMMIT_DIGITS: usize = 12;

/// It has no text from a run.
pub(crate) fn headline(proof: &Proof) -> String {
    let fixed = proof
        .claims
        .iter()
        .filter(|claim| claim.is_decisive && claim.is_fixed())
        .count();
    let verb = |count: usize, one: &'static str, several: &'static str| if count == 1 { one } else { several };
    let turned = |count: usize| {
        format!(
            "{} failed before, and {} now",
            counted(count, "claim"),
            verb(count, "holds", "hold")
        )
    };
    let in_part = |what: String| {
        if fixed > 0 {
            format!("Not fully verified: {}, but {what}", turned(fixed))
        } else {
            format!("Not verified: {what}")
        }
    };
    match proof.outcome {
        Outcome::Doubtful(_) => "Not verified: the rerun says nothing about the app".into(),
        Outcome::Stopped(step) => format!("Not verified: the rerun stopped at step {step}"),
        Outcome::ClaimsFail(count) => format!(
            "Not fixed: {} {} now",
            counted(count, "claim"),
            verb(count, "fails", "fail")
        ),
        Outcome::Gaps => "Not verified: part of a run was not recorded".into(),
        Outcome::EditedMeanwhile => "Not verified: the code was edited during the second run, so rerun it".into(),
        Outcome::NotTakenAgain(count) => {
            format!("Not verified: the second run did not test {}", counted(count, "claim"))
        }
        Outcome::Broke(count) => in_part(format!("the second run has {}", counted(count, "new fault"))),
        Outcome::OtherData => {
            in_part("the server's data was not the same, so rerun with --replay-data or `reset`".into())
        }
        Outcome::NeverRan(count) => in_part(format!("{} never ran", counted(count, "changed line"))),
        Outcome::NothingChecked => "Not verified: no claim was checked".into(),
        Outcome::ChangedByItself => in_part("no code differs between the runs".into()),
        Outcome::NothingFailedBefore => "No fix is shown: every claim holds, but none was seen to fail before".into(),
        Outcome::Proved(count) => format!("Fixed: {}{}", turned(count), reservations(proof)),
    }
}

/// Says what a reader of a success's first line alone would otherwise miss.
fn reservations(proof: &Proof) -> String {
    let lines_with = |shortfall| {
        proof
            .unverified
            .iter()
            .filter(move |lines| lines.shortfall == shortfall)
    };
    let aside = proof
        .claims
        .iter()
        .filter(|claim| claim.is_implied && claim.still_fails())
        .count();
    let counts = [
        ("waits or diagnoses that still fail", aside),
        (
            "changed files that were not measured",
            lines_with(Shortfall::FileNotMeasured).count(),
        ),
        (
            "changed lines that ran only in part",
            lines_with(Shortfall::BranchNotTaken).map(UnverifiedLines::count).sum(),
        ),
    ];
    counts
        .iter()
        .filter(|(_, count)| *count > 0)
        .map(|(what, count)| format!("; {what}: {count}"))
        .collect()
}

/// Says what was tested, since the claim's own words could say anything.
pub(crate) fn test(expectation: &Expectation) -> String {
    let subject = expectation.selector.as_deref().unwrap_or("the page");
    match &expectation.condition {
        Condition::Text(text) => format!("{subject} shows \"{text}\""),
        Condition::Count(count) => format!("{subject} matches {}", counted(count, "visible element")),
        Condition::Visible(true) => format!("{subject} is visible"),
        Condition::Visible(false) => format!("{subject} is not visible"),
        Condition::NoProblems(diagnostic) => format!("{subject} has no {} problems", kind_of(diagnostic)),
        Condition::Wait(_) => "a wait".into(),
        Condition::Unknown(_) => "a test of a later release".into(),
    }
}

fn kind_of(diagnostic: &Diagnostic) -> &'static str {
    match diagnostic {
        Diagnostic::Layout => "layout",
        Diagnostic::Stacking => "stacking",
        Diagnostic::Accessibility => "accessibility",
        Diagnostic::FlexGrid => "flex or grid",
        Diagnostic::Responsive(_) => "responsive",
    }
}

/// Says how a claim fared, as in `failed before, holds now`.
pub(crate) fn course(claim: &Claim) -> String {
    let held = |attempt: &Option<Attempt>| attempt.as_ref().map(|attempt| attempt.held);
    let before = match held(&claim.before) {
        Some(true) => "held before",
        Some(false) => "failed before",
        None => "not checked before",
    };
    let now = match held(&claim.after) {
        Some(true) => "holds now",
        Some(false) if held(&claim.before) == Some(false) => "still fails",
        Some(false) => "fails now",
        None => "not checked again",
    };
    let aside = if claim.is_decisive {
        ""
    } else if claim.is_implied && claim.still_fails() {
        " (a wait or a diagnosis, and no claim of the fix)"
    } else {
        " (checked again later)"
    };
    format!("{before}, {now}{aside}")
}

/// Returns the place, such as `src/cart.js:4-6`, and what is wrong with it.
pub(crate) fn unverified(lines: &UnverifiedLines) -> (String, &'static str) {
    let range = |[first, last]: &[u32; 2]| {
        if first == last {
            first.to_string()
        } else {
            format!("{first}-{last}")
        }
    };
    let mut ranges = Vec::from_iter(lines.lines.iter().take(MAX_RANGES).map(range));
    if lines.lines.len() > MAX_RANGES {
        ranges.push("…".into());
    }
    let place = if ranges.is_empty() {
        lines.path.clone()
    } else {
        format!("{}:{}", lines.path, ranges.join(", "))
    };
    let why = match lines.shortfall {
        Shortfall::NeverRan if is_style_sheet(&lines.path) => "never ran: the rule applied to no element",
        Shortfall::NeverRan => "never ran",
        Shortfall::BranchNotTaken => "ran only in part",
        Shortfall::LinesNotMeasured => "could not be measured: it is markup, or the browser had another version of it",
        Shortfall::FileNotMeasured => {
            "could not be measured: it runs on the server, or no page loaded it as a script or a style sheet"
        }
        Shortfall::NoPatch => "could not be measured, since its patch is not known",
    };
    (place, why)
}

/// Sums a change up, as in `+3 −1` or `new, binary, 12.0 KiB`.
pub(crate) fn file_summary(file: &FileChange) -> String {
    let mut parts = Vec::new();
    match file.change {
        ChangeToFile::Added => parts.push("new".into()),
        ChangeToFile::Removed => parts.push("removed".into()),
        ChangeToFile::Modified => {}
    }
    parts.extend(file.lines.map(|[added, removed]| format!("+{added} −{removed}")));
    match file.omitted {
        Some(Omitted::Secret) => parts.push("secrets, not shown".into()),
        Some(Omitted::Binary) => parts.push("binary".into()),
        Some(Omitted::Large) => parts.push("too large to show".into()),
        Some(Omitted::Unknown) | None => {}
    }
    parts.extend(file.size.map(|size| bytesize::ByteSize(size).to_string()));
    if parts.is_empty() {
        "changed".into()
    } else {
        parts.join(", ")
    }
}

/// Says on one line what code differs. Returns `None` if nothing at all is known.
pub(crate) fn code_difference(code: &CodeDifference) -> Option<String> {
    let mut parts = Vec::new();
    if let Some([earlier, later]) = &code.commits {
        parts.push(format!("commit {earlier:.COMMIT_DIGITS$} → {later:.COMMIT_DIGITS$}"));
    }
    if !code.files.is_empty() {
        let named = code
            .files
            .iter()
            .take(MAX_NAMED_FILES)
            .map(|file| format!("{} ({})", file.path, file_summary(file)));
        let mut list = Vec::from_iter(named).join(", ");
        if code.files.len() > MAX_NAMED_FILES {
            list += &format!(" and {} more", code.files.len() - MAX_NAMED_FILES);
        }
        parts.push(list);
    }
    match code.unknown {
        Some(UnknownCode::NotRecorded) if parts.is_empty() => return None,
        Some(UnknownCode::NotRecorded) => parts.push("one run's uncommitted work is not known".into()),
        Some(UnknownCode::CommitsElsewhere) => {
            parts.push("the files of those commits are not in this repository".into())
        }
        None if code.files.is_empty() => parts.push("no file differs".into()),
        None => {}
    }
    Some(parts.join("; "))
}
