//! Compares the files that two runs downloaded, by type and size. Their content is not stored.

use super::changes::{Change, ChangeKind, State, StepPair};
use super::logs::Logs;
use super::paths::Location;
use crate::model::run::{Download, Message};

/// Sizes count as equal within one part in this many, since a compressed file's size varies with a date or an id in it.
const SIZE_TOLERANCE: u64 = 50;

/// Pairs the downloads in order, and adds each difference to the `details` of the step that made it.
pub(super) fn compare(logs: &[Logs; 2], pairs: &mut [StepPair]) {
    let [old, new] = logs
        .each_ref()
        .map(|logs| Vec::from_iter(logs.messages.iter().filter(|message| message.download.is_some())));
    for index in 0..old.len().max(new.len()) {
        let messages = [old.get(index).copied(), new.get(index).copied()];
        let Some(change) = change_between(messages.map(|message| message?.download.as_ref())) else {
            continue;
        };
        // A download that no step made is shown at the last step.
        let position = pairs.iter().position(|pair| has_made(pair, messages));
        if let Some(pair) = pairs.get_mut(position.unwrap_or(pairs.len().saturating_sub(1))) {
            pair.details.push(change);
            if pair.state == State::Same {
                pair.state = State::Changed;
            }
        }
    }
}

fn has_made(pair: &StepPair, [old, new]: [Option<&Message>; 2]) -> bool {
    let (side, message) = if new.is_some() { (&pair.b, new) } else { (&pair.a, old) };
    side.as_ref().map(|side| side.step) == message.and_then(|message| message.step)
}

fn change_between(downloads: [Option<&Download>; 2]) -> Option<Change> {
    let kind = match downloads {
        // A download has no hash if the client left before it ended, and then its size says nothing.
        [Some(was), Some(now)] if was.sha256.is_none() || now.sha256.is_none() || are_alike(was, now) => return None,
        [Some(_), Some(_)] => ChangeKind::Text,
        [Some(_), None] => ChangeKind::Removed,
        [None, _] => ChangeKind::Added,
    };
    let [before, after] = downloads.map(|download| download.map(described));
    Some(Change::whole(kind, Location::Download, before, after))
}

fn are_alike(was: &Download, now: &Download) -> bool {
    was.media_type == now.media_type && was.size.abs_diff(now.size) <= was.size.max(now.size) / SIZE_TOLERANCE
}

/// The size is cut to its first three digits, so that an accepted change still applies when it varies a little.
fn described(download: &Download) -> String {
    let unit = 10_u64.pow(download.size.max(1).ilog10().saturating_sub(2));
    format!("{}, {} bytes", download.media_type, download.size / unit * unit)
}
