//! A *side* is one of the two runs that are compared. It indexes each array of two.

pub(super) const OLD: usize = 0;
pub(super) const NEW: usize = 1;
