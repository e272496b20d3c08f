//! Policy, approvals and the journal. Nothing is dialled without a [`Permit`], and none is issued
//! before its decision is on disk.

mod action;
mod admission;
mod holds;
mod names;
mod permit;
mod upload;

pub(crate) use action::Action;
pub(crate) use admission::Gate;
pub(crate) use holds::{Answer, HAND_OVER, HandedTab, Held};
pub(crate) use names::Names;
pub(crate) use permit::{Blocked, Permit, entry_on, journal_entry};
pub(crate) use upload::InlineFile;
