//! Which generated ids name something, and which a page makes up anew in each run.
//!
//! An id is real if an answer brought it, or if both runs sent it. Any other may stand for the one
//! that was recorded in its place, and then replaces that one in later answers.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;

use bytes::Bytes;

use super::fingerprint::{Id, ids_in};
use crate::locked::Locked;
use crate::redact::is_binary;
use crate::run::{MARKER, holds_marker};

#[derive(Default)]
pub(super) struct Ids(Mutex<Known>);

#[derive(Default)]
struct Known {
    real: HashSet<Id>,
    /// From the recorded id to this run's.
    renamed: HashMap<Id, Id>,
}

impl Ids {
    /// How many of them are known to agree, or `None` if one names something else.
    pub(super) fn fit(&self, recorded: &[Id], asked: &[Id]) -> Option<usize> {
        let Known { real, renamed } = &*self.0.locked();
        let fit = |(then, now)| match then == now || renamed.get(then) == Some(now) {
            true => Some(1),
            // The page sends back a marker that an answer gave it, and another was sent then.
            false if real.contains(then) && real.contains(now) && is_numbered(then) && is_numbered(now) => None,
            false => {
                (holds_marker(then) || holds_marker(now) || !real.contains(then) && !real.contains(now)).then_some(0)
            }
        };
        recorded.iter().zip(asked).map(fit).sum()
    }

    /// Notes that a request with the `asked` ids was taken for one with the `recorded`.
    pub(super) fn pair(&self, recorded: &[Id], asked: &[Id]) {
        let mut known = self.0.locked();
        for (then, now) in recorded.iter().zip(asked).filter(|(then, now)| !holds_marker(then) && !holds_marker(now)) {
            if then == now {
                known.real.insert(then.clone());
            } else {
                known.renamed.insert(then.clone(), now.clone());
            }
        }
    }

    /// A recorded answer with this run's ids. The others in it are real from now on.
    pub(super) fn translated(&self, answer: Bytes) -> Bytes {
        let found: Vec<_> = ids_in(&answer).collect();
        let Known { real, renamed } = &mut *self.0.locked();
        let (mut translated, mut done) = (Vec::new(), 0);
        let keeps_length = !renamed.is_empty() && is_binary(&answer);
        for id in found {
            if let Some(now) = renamed.get(id.as_bytes()).filter(|now| !keeps_length || now.len() == id.len()) {
                translated.extend([&answer[done..id.start()], now]);
                done = id.end();
            } else {
                real.insert(id.as_bytes().into());
            }
        }
        translated.push(&answer[done..]);
        translated.concat().into()
    }
}

fn is_numbered(id: &Id) -> bool {
    holds_marker(id) && !id.ends_with(MARKER.as_bytes())
}
