//! A run that stays open in the background, for `start`, `exec` and `stop`.
//!
//! It is an ordinary run whose command is the [`keeper`]. The keeper starts each command that `exec` gives it, so those
//! descend from the run as any command's processes do, and are guarded, watched and refused approvals in the same way.

mod caller;
mod keeper;
mod place;
mod protocol;

pub(crate) use caller::{Description, describe, exec, start, stop};
pub(crate) use keeper::keep_open;
pub(crate) use place::Place;
