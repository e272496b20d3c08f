//! Changes a run's content as it is read, so that it can be compared with another run. The files stay as they are.

use std::borrow::Cow;
use std::sync::Arc;

use crate::model::run::{Moves, contains_marker, without_marker_numbers};

#[derive(Clone, Default)]
pub(super) struct Rewriting {
    /// Whether `REDACTED_3` is read as `REDACTED`.
    pub(super) drops_marker_numbers: bool,
    /// Replaces old origins with new ones, for an app that has changed host or port. Binary content is left alone.
    pub(super) moves: Option<Arc<Moves>>,
}

impl Rewriting {
    pub(super) fn apply<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        let mut bytes = if self.drops_marker_numbers && contains_marker(bytes) {
            without_marker_numbers(bytes)
        } else {
            bytes.into()
        };
        if let Some(moves) = &self.moves
            && str::from_utf8(&bytes).is_ok()
        {
            bytes = moves.apply(&bytes).into_owned().into();
        }
        bytes
    }
}
