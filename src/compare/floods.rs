//! Finds floods: read requests that one run repeated many times in quick succession, as a runaway render loop does.
//! Ordinary polling is too slow to count.

use std::collections::BTreeMap;

use super::changes::{Remark, RequestChange, State};
use super::request::Request;
use crate::model::run::Source;

/// A flood has at least this many more reads than the other run.
const MIN_MORE_READS: usize = 10;
/// A flood also has at least this many times as many.
const MIN_FACTOR: usize = 4;
/// Reads that are closer together than this are in quick succession.
const QUICK_MS: u64 = 250;
/// Fewer reads than this never count as a flood, however quick they are.
const MIN_QUICK_READS: usize = 4;

/// Reads are of one kind if they have the same target and sent the same body.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ReadKind {
    target: u64,
    sent: Option<u64>,
}

/// Returns a change for each read that only one run flooded. Both lists must be sorted by start time.
pub(super) fn find(old: &[Request], new: &[Request]) -> Vec<RequestChange> {
    let mut new_reads = most_repeated(new);
    let mut changes = Vec::new();
    for (kind, old) in most_repeated(old) {
        if let Some(new) = new_reads.remove(&kind)
            && (is_flood(&old, &new) || is_flood(&new, &old))
        {
            let [a, b] = [&old, &new].map(|reads| reads[0].side(Some(Remark::Made { times: reads.len() })));
            changes.push(new[0].change(State::Changed, Some(a), Some(b)));
        }
    }
    changes
}

/// For each kind of read, the reads of the address that was fetched most often. No list is empty.
fn most_repeated<'r, 'a>(requests: &'r [Request<'a>]) -> BTreeMap<ReadKind, Vec<&'r Request<'a>>> {
    let mut by_address = BTreeMap::<_, Vec<_>>::new();
    for request in requests {
        let is_fetched_whole = request.exchange.source != Source::Cache && request.exchange.status != Some(206);
        if request.is_read() && is_fetched_whole {
            let kind = ReadKind {
                target: request.target,
                sent: request.sent,
            };
            by_address
                .entry((kind, request.url.without_cache_busters()))
                .or_default()
                .push(request);
        }
    }
    let mut by_kind = BTreeMap::<_, Vec<_>>::new();
    for ((kind, _), reads) in by_address {
        let most = by_kind.entry(kind).or_default();
        if reads.len() > most.len() {
            *most = reads;
        }
    }
    by_kind
}

fn is_flood(many: &[&Request], few: &[&Request]) -> bool {
    let is_far_more = many.len() >= few.len() + MIN_MORE_READS && many.len() >= few.len() * MIN_FACTOR;
    let other_floods_too = few.len() >= MIN_QUICK_READS && are_quick(few);
    is_far_more && are_quick(many) && !other_floods_too
}

/// Whether at least half of the reads came quickly after the one before.
fn are_quick(reads: &[&Request]) -> bool {
    let intervals = reads.windows(2).map(|two| two[1].exchange.t - two[0].exchange.t);
    intervals.filter(|ms| *ms < QUICK_MS).count() * 2 >= reads.len()
}
