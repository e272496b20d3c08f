//! Finds what changed between two runs (recordings of a browser session), or during one step of a run. Each change
//! becomes a typed *finding*, which `present` puts into words.
//!
//! *Noise* is whatever differs between runs of an unchanged app, such as generated ids and timestamps. It is normalised
//! here, so the recorded files stay as they were. Anything that could not be compared is reported as a *gap*, and is
//! never assumed to be equal.

mod accepted;
mod align;
mod attempts;
mod blame;
mod calendars;
mod calibration;
mod caveats;
mod changes;
mod comparison;
mod confirmation;
mod console;
mod details;
mod digest;
mod dom;
mod downloads;
mod edit;
mod edits;
mod finding;
mod flashes;
mod floods;
mod identities;
mod identity;
mod ignores;
mod impact;
mod inert;
mod json;
mod judging;
mod key;
mod kind;
mod layout;
mod layout_change;
mod likeness;
mod logs;
mod masking;
mod new_writes;
mod noise;
mod observations;
mod options;
mod pairing;
mod parts;
mod paths;
mod pixels;
mod proof;
mod quoting;
mod ranking;
mod release_0_1;
mod renamed;
mod request;
mod requests;
mod runs;
mod screenshots;
mod selectors;
mod server_actions;
mod service_workers;
mod sheets;
mod shown;
mod sides;
mod states;
mod steps;
mod summary;
mod tabs;
#[cfg(test)]
mod tests;
mod timing;
mod traffic;
mod tree;
mod unplaced;
mod unshown;
mod variation;
mod words;
mod work;
mod wrappers;

pub(crate) use accepted::{Accepted, Candidate, Description, Scope, Wording};
pub(crate) use calibration::{Calibration, calibrate};
pub(crate) use caveats::{Condition, Gap, GapReason, Note, Warning};
pub(crate) use changes::*;
pub(crate) use comparison::{Comparison, RunName, Verdict};
pub(crate) use confirmation::Confirmation;
pub(crate) use digest::Digest;
pub(crate) use finding::{Finding, Observed, RequestSummary, StepSummary};
pub(crate) use identity::{RequestOutcome, Site, Subject, What};
pub(crate) use impact::Impact;
pub(crate) use kind::FindingKind;
pub(crate) use layout_change::*;
pub(crate) use noise::Excused;
pub(crate) use options::Options;
pub(crate) use paths::{BoxName, Location};
pub(crate) use proof::{Attempt, Claim, Outcome, Proof, Shortfall, UnverifiedLines};
pub(crate) use runs::{
    against, against_twice, compare, compare_as_far_as_taken, compare_step, dom_changes, gaps_in, page_changes,
};
pub(crate) use sheets::embedded_map;
pub(crate) use shown::{ShownText, shown_texts};
pub(crate) use summary::*;
