//! Tracks, during a replay, which generated ids (such as UUIDs) are real, meaning that they identify something on the
//! server, and which the page invents afresh in each run.
//!
//! An id is real if it appeared in a response, or if both runs sent it. An invented id can match the invented id at the
//! same position in a recorded request, and then replaces that id in later responses.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;

use bytes::Bytes;

use super::fingerprint::{Id, ids_in};
use crate::model::run::{MARKER, contains_marker};
use crate::store::redact::is_binary;
use crate::system::locked::Locked;

/// What a replay has learnt about ids so far.
#[derive(Default)]
pub(super) struct Ids(Mutex<Known>);

#[derive(Default)]
struct Known {
    /// The real ids, which match only themselves.
    real: HashSet<Id>,
    /// Maps each id that the page invented in the recorded run to its counterpart in this run.
    renamed: HashMap<Id, Id>,
}

impl Ids {
    /// Compares the ids of a recorded request with those of a request in this run, position by position.
    ///
    /// Returns how many pairs are known to match, or `None` if some pair cannot refer to the same thing.
    pub(super) fn count_matches(&self, recorded: &[Id], asked: &[Id]) -> Option<usize> {
        let known = self.0.locked();
        let mut agreeing = 0;
        for (recorded, asked) in recorded.iter().zip(asked) {
            if recorded == asked || known.renamed.get(recorded) == Some(asked) {
                agreeing += 1;
            } else if !known.may_stand_for(asked, recorded) {
                return None;
            }
        }
        Some(agreeing)
    }

    /// Records that a request with the `asked` ids was matched to the one with the `recorded` ids. Equal ids become
    /// real, and different ones become counterparts.
    pub(super) fn pair(&self, recorded: &[Id], asked: &[Id]) {
        let mut known = self.0.locked();
        for (recorded, asked) in recorded.iter().zip(asked) {
            if contains_marker(recorded) || contains_marker(asked) {
                continue;
            }
            if recorded == asked {
                known.real.insert(recorded.clone());
            } else {
                known.renamed.insert(recorded.clone(), asked.clone());
            }
        }
    }

    /// Replaces the invented ids in a recorded response with this run's counterparts, and marks every other id in it as
    /// real.
    pub(super) fn translated(&self, response: Bytes) -> Bytes {
        let found: Vec<_> = ids_in(&response).collect();
        let Known { real, renamed } = &mut *self.0.locked();
        // A binary format may state the length of a field, so an id of another length would break it.
        let must_keep_length = !renamed.is_empty() && is_binary(&response);
        let mut pieces: Vec<&[u8]> = Vec::new();
        let mut copied_to = 0;
        for id in found {
            if let Some(replacement) = renamed.get(id.as_bytes())
                && (!must_keep_length || replacement.len() == id.len())
            {
                pieces.push(&response[copied_to..id.start()]);
                pieces.push(replacement);
                copied_to = id.end();
            } else {
                real.insert(id.as_bytes().into());
            }
        }
        pieces.push(&response[copied_to..]);
        pieces.concat().into()
    }
}

impl Known {
    /// Whether `asked`, from this run's request, can match a different id in the recorded request.
    fn may_stand_for(&self, asked: &Id, recorded: &Id) -> bool {
        let is_asked_real = self.real.contains(asked);
        let is_recorded_real = self.real.contains(recorded);
        // Redaction markers are numbered by secret. Two different ones that both appeared in responses are different
        // secrets.
        if is_asked_real && is_recorded_real && is_numbered_marker(asked) && is_numbered_marker(recorded) {
            return false;
        }
        // Any other marker hides what the id was, so it could have been anything.
        if contains_marker(asked) || contains_marker(recorded) {
            return true;
        }
        !is_asked_real && !is_recorded_real
    }
}

/// Whether `id` has a redaction marker that is followed by the number of its secret.
fn is_numbered_marker(id: &Id) -> bool {
    contains_marker(id) && !id.ends_with(MARKER.as_bytes())
}
