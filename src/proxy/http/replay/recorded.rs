//! The state that is shared by all the responses that are replayed from one recorded run.

use super::ids::Ids;
use super::timeline::Timeline;
use crate::store::run::Run;

/// A recorded run, and the progress of its replay.
pub(super) struct Recorded {
    pub(super) run: Run,
    /// Pairs the generated ids in the record with those that the client uses in their place.
    pub(super) ids: Ids,
    /// Keeps replayed responses in their recorded order.
    pub(super) timeline: Timeline,
}
