//! Facts about a request in, a decision with its reason out. No I/O.
//!
//! Nothing here reaches into the rest of the crate, so that the benchmark can include it.

mod act;
mod action;
mod characters;
mod decide;
mod decision;
mod facts;
mod graphql;
mod host;
mod known;
mod lists;
mod message;
mod near_miss;
mod parameters;
mod path;
mod patterns;
mod request;
mod rule;
mod runnable;
mod slips;
mod source;
#[cfg(test)]
mod tests;

pub(crate) use decision::{Decision, Effect, Suggestion};
pub(crate) use facts::{Facts, MESSAGE};
pub(crate) use host::{HostPattern, Name, RuleKind};
pub(crate) use known::is_sign_in_or_payment;
pub(crate) use lists::{Policy, Preset, Production};
pub(crate) use near_miss::Seen;
pub(crate) use request::{BodyFacts, MAX_CLASSED_BODY, Request, Sender};
pub(crate) use rule::{Rule, closest};
pub(crate) use runnable::DownloadedFile;
pub(crate) use slips::{Form, read};
pub(crate) use source::{Scope, Source};
