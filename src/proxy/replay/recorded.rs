//! The run that is replayed.

use super::ids::Ids;
use super::timeline::Timeline;
use crate::locked::Locked;
use crate::run::Run;

/// The recorded run, and how far this one has followed it.
pub(super) struct Recorded {
    pub(super) run: Run,
    pub(super) ids: Ids,
    pub(super) timeline: Timeline,
}
