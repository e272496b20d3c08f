//! Enforces the policy during a run: decides on each request, asks a person where needed, and logs the decisions in the
//! journal, `guard.jsonl`.
//!
//! No connection to an origin is opened without a [`Permit`]. If a decision has to be journalled, its permit is issued
//! only after the entry is on disk.

mod action;
mod admission;
mod approver;
mod connections;
mod holds;
mod names;
pub(crate) mod namespace;
mod permit;
mod proposal;
mod upload;

pub(crate) use action::Action;
pub(crate) use admission::Guard;
pub(crate) use approver::DENIED;
pub(crate) use connections::{Access, Closure, Connection};
pub(crate) use holds::{Answer, HAND_OVER, Held};
pub(crate) use names::Names;
pub(crate) use permit::{Blocked, Permit, entry_on, journal_entry};
pub(crate) use upload::InlineFile;
