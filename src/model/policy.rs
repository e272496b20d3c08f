//! Decides whether a request may be sent. The input is the facts about a request, and the output is a decision with its
//! reason.
//!
//! It does no I/O and reads no clock. `facts` lists every way in which the origin server could interpret a request, and
//! `decide` checks each interpretation against the rules in `lists`.

mod act;
mod action;
mod address_regex;
mod assets;
mod characters;
mod decide;
mod decision;
mod facts;
mod graphql;
mod host;
mod known;
mod links;
mod lists;
mod message;
pub(crate) mod multipart;
mod near_miss;
mod parameters;
mod path;
mod patterns;
mod proposal;
mod request;
mod rpc;
mod rule;
mod runnable;
mod slips;
mod source;
#[cfg(test)]
mod tests;

pub(crate) use assets::is_hot_reload_socket;
pub(crate) use decision::{Decision, Effect, Suggestion};
pub(crate) use facts::{Facts, MESSAGE};
pub(crate) use host::{HostPattern, Name, RuleKind};
pub(crate) use known::is_sign_in_or_payment;
pub(crate) use lists::{Policy, Preset, Production};
pub(crate) use near_miss::SeenRequest;
pub(crate) use proposal::lasting_rules;
pub(crate) use request::{BodyFacts, MAX_CLASSED_BODY, Party, Request, Scrutiny, SendingPage};
pub(crate) use rule::{Rule, closest};
pub(crate) use runnable::DownloadedFile;
pub(crate) use slips::{Form, read};
pub(crate) use source::{Scope, SettingSource};
