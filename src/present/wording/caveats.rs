//! Sentences for a comparison's caveats: warnings, notes, and gaps (parts of the runs that could not be compared).

use crate::compare::{Condition, Gap, GapReason, Note, Warning};
use crate::system::terminal::counted;

pub(crate) fn gap(gap: &Gap) -> String {
    match gap {
        Gap::InRecord {
            run,
            step: None,
            reason,
        } => format!("{run}: {}", gap_reason(reason)),
        Gap::InRecord {
            run,
            step: Some(step),
            reason,
        } => format!("{run}, step {step}: {}", gap_reason(reason)),
        Gap::UncheckedTests(count) => format!(
            "the baseline lacks {}, and holds too little of the suite to tell what is new; \
             record every shard of the same command on its branch",
            counted(count, "test")
        ),
        Gap::Unreadable(error) => error.clone(),
        Gap::BodyNotStoredWhole { method, url } => {
            format!("a body of {method} {url} was not stored whole; raise max_request_body or max_response_body")
        }
        Gap::BodiesUnavailable { method, url } => {
            format!("the bodies of {method} {url} are not the same, but are missing or too large to compare")
        }
    }
}

pub(in crate::present) fn warning(warning: &Warning) -> String {
    match warning {
        Warning::BaselineGap(in_baseline) => gap(in_baseline),
        Warning::UnguardedBrowser { run, browser } => format!("in {run}, {browser}"),
        Warning::UnlikeConditions { was, now } => {
            format!(
                "the runs have different {}: {}, and {}",
                condition_name(was),
                condition(was),
                condition(now)
            )
        }
        Warning::CutShort { run, step } => {
            format!("step {step} of {run} was cut short at a state that the other run passed through")
        }
        Warning::OutOfTime => "some pages were too unlike to line up in time, so their changes are coarse".into(),
    }
}

pub(in crate::present) fn note(note: &Note) -> String {
    match note {
        Note::RequestsOutsideSteps(count) => format!("not compared: {} that no step made", counted(count, "request")),
        Note::NoTests { run } => format!("steps were paired by tab, since {run} did not record tests"),
        Note::NoLayouts { runs } => {
            format!(
                "layout and styles were not compared, since {} did not record them",
                runs.join(" and ")
            )
        }
        Note::PageOfOneRun { run, url } => format!("only {run} reached {url}"),
        Note::NewConsoleWarning(text) => format!("a new console warning: {text}"),
        Note::SlowerAnswer { method, url, was, now } => {
            let [was, now] = [was, now].map(|wait| wait.as_secs_f64());
            format!("{method} {url} was answered in {now:.1} s, and before in {was:.1} s")
        }
        Note::OtherRandomNumbers => "the pages drew other random numbers in each run; --seed N pins them".into(),
    }
}

fn gap_reason(reason: &GapReason) -> String {
    match reason {
        GapReason::StillRecording => "the run is still being recorded".into(),
        GapReason::Interrupted => "the run was interrupted".into(),
        GapReason::RecorderDied => "the run is incomplete, as its recorder died".into(),
        GapReason::StepsLost { readable, sealed } => {
            format!("only {readable} of its {} can be read", counted(sealed, "step"))
        }
        GapReason::NoCapture => "there is no capture to compare with".into(),
        GapReason::Recorded(text) => text.clone(),
    }
}

fn condition_name(condition: &Condition) -> &'static str {
    match condition {
        Condition::Browser(_) => "browsers",
        Condition::Viewports(_) => "viewports",
        Condition::Clock { .. } => "kinds of clock",
        Condition::Crypto { .. } => "kinds of crypto",
        Condition::Timers { .. } => "timers",
        Condition::Outcome { .. } => "outcomes",
    }
}

fn condition(condition: &Condition) -> String {
    match condition {
        Condition::Browser(version) => version.clone(),
        Condition::Viewports(sizes) => sizes.join(" "),
        Condition::Clock { is_frozen: true } => "frozen".into(),
        Condition::Clock { is_frozen: false } => "real time".into(),
        Condition::Crypto { is_seeded: true } => "seeded".into(),
        Condition::Timers { are_stepped: true } => "stepped".into(),
        Condition::Crypto { is_seeded: false } | Condition::Timers { are_stepped: false } => "real".into(),
        Condition::Outcome { has_passed: true } => "passed".into(),
        Condition::Outcome { has_passed: false } => "failed".into(),
    }
}
