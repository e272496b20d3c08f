//! Pairs the requests of two runs, and reports those that differ. A request's order, its step and its source (network
//! or cache) depend on timing and caching, so they are not compared.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;

use super::align::{Unordered, hash};
use super::caveats::Note;
use super::changes::{Change, ChangeKind, Changes, Remark, RequestChange, State};
use super::logs::Logs;
use super::noise::{Identities, Noise, Place, Value};
use super::paths::Location;
use super::request::Request;
use super::traffic::{bodies, content, fields, headers, is_incidental, messages};
use super::tree::Tree;
use super::unshown::Unshown;
use super::work::Work;
use super::{details, floods, json, server_actions};
use crate::model::run::{Body, Exchange, Kind, Source};
use crate::store::run::Run;

/// A response gets a note if it takes this much longer than in the old run.
const SLOWER_BY_MS: f64 = 1000.0;
/// It must also take this many times as long.
const SLOWER_BY_FACTOR: f64 = 3.0;

/// What a body that has fields is paired by.
#[derive(Clone)]
struct Shape {
    /// A hash of the body without its noise.
    hash: u64,
    /// The ids of records in the body.
    ids: Rc<[String]>,
}

/// Caches the shape of each body by its SHA-256. A body without fields has no shape.
type KnownShapes<'a> = HashMap<&'a str, Option<Shape>>;

impl Shape {
    fn of(tree: Tree) -> Self {
        let values = tree.nodes.iter().filter_map(|node| node.line.field(""));
        Self {
            hash: tree.nodes[0].shape,
            ids: values.flat_map(Value::ids).map(|(_, id)| id.to_owned()).collect(),
        }
    }
}

/// Returns the requests that differ, in the order of their steps.
pub(super) fn compare(work: &mut Work, [old_logs, new_logs]: &[Logs; 2]) -> Result<Vec<RequestChange>> {
    let mut shapes = KnownShapes::new();
    let mut old = requests(work, old_logs, new_logs, &mut shapes)?;
    let new = requests(work, new_logs, old_logs, &mut shapes)?;
    for id in old.iter_mut().flat_map(|request| &mut request.ids) {
        if let Some(counterpart) = work.differ.noise.identities.counterpart_of(id) {
            *id = counterpart.to_owned();
        }
    }
    let matching = pair_up(&old, &new, &work.differ.noise);

    let mut changes = floods::find(&old, &new);
    let mut paired_reads = HashSet::new();
    let mut paired_writes = HashSet::new();
    for [old, new] in matching.pairs {
        work.differ.noise.count_between(&old.url, &new.url, None);
        for read in [old, new].into_iter().filter(|request| request.is_read()) {
            // A poll's last read may have been cut short, and then it has no status.
            paired_reads.extend([read.repeat_hash(read.status()), read.repeat_hash(None)]);
        }
        paired_writes.insert((new.target, new.sent));
        changes.extend(compare_pair(work, old, new)?);
    }

    for (state, unpaired) in [(State::Removed, matching.old), (State::Added, matching.new)] {
        for (index, request) in unpaired.into_iter().enumerate() {
            let is_repeated_read = request.is_read() && paired_reads.contains(&request.repeat_hash(request.status()));
            if is_repeated_read && !work.is_raw() {
                work.differ.noise.count("repeated read", (state, index));
                continue;
            }
            let is_repeated_write =
                request.exchange.kind == Kind::Write && paired_writes.contains(&(request.target, request.sent));
            let side = Some(request.side(is_repeated_write.then_some(Remark::RepeatedWrite)));
            changes.push(match state {
                State::Removed => request.change(state, side, None),
                _ => RequestChange {
                    unshown: sent_fields(work, new_logs.run, request)?,
                    ..request.change(state, None, side)
                },
            });
        }
    }
    changes.sort_by_key(RequestChange::step);
    Ok(folded(changes))
}

/// The app's own requests that both runs would have logged, in the order in which they began.
fn requests<'a>(
    work: &mut Work,
    logs: &'a Logs,
    other: &Logs,
    shapes: &mut KnownShapes<'a>,
) -> Result<Vec<Request<'a>>> {
    let mut requests = Vec::new();
    for exchange in &logs.exchanges {
        if is_incidental(exchange) || !logs.would_log(exchange) || !other.would_log(exchange) {
            continue;
        }
        let sent = shape_of(work, logs.run, exchange, exchange.request_body.as_ref(), shapes)?;
        let received = shape_of(work, logs.run, exchange, exchange.response_body.as_ref(), shapes)?;
        let noise = &work.differ.noise;
        let url = noise.scan(&exchange.url, Place::Hidden);
        let mut ids = Vec::from_iter(url.ids().map(|(_, id)| id.to_owned()));
        ids.extend(sent.iter().flat_map(|sent| sent.ids.iter().cloned()));
        let operation = exchange
            .operation
            .as_ref()
            .map(|name| noise.scan(name, Place::Hidden).shape());
        let server_action = logs.servers.actions.name_called_by(exchange);
        requests.push(Request {
            exchange,
            target: hash((&exchange.method, operation, url.shape())),
            url,
            ids,
            server_action,
            sent: sent.map(|sent| hash((sent.hash, server_action))),
            received: received.map(|received| received.hash),
        });
    }
    requests.sort_by_key(|request| request.exchange.t);
    Ok(requests)
}

/// The shape of one of an exchange's bodies, if it has fields.
fn shape_of<'a>(
    work: &mut Work,
    run: &Run,
    exchange: &Exchange,
    body: Option<&'a Body>,
    shapes: &mut KnownShapes<'a>,
) -> Result<Option<Shape>> {
    let Some(body @ Body { sha256: Some(name), .. }) = body else {
        return Ok(None);
    };
    if let Some(known) = shapes.get(name.as_str()) {
        return Ok(known.clone());
    }
    let mut shape = None;
    if !content::is_picture_or_font(exchange) {
        shape = tree_of(work, run, body)?.map(Shape::of);
    }
    shapes.insert(name, shape.clone());
    Ok(shape)
}

fn tree_of(work: &mut Work, run: &Run, body: &Body) -> Result<Option<Tree>> {
    let data = bodies::read(work, run, body)?.and_then(|bytes| fields::structured(&bytes));
    Ok(data.map(|data| json::tree(&data, &work.differ.noise)))
}

/// Digests the fields that a new request sent, so that accepting it does not also accept a request with different
/// fields.
fn sent_fields(work: &mut Work, run: &Run, request: &Request) -> Result<Unshown> {
    if request.sent.is_some()
        && let Some(body) = &request.exchange.request_body
        && let Some(tree) = tree_of(work, run, body)?
    {
        return Ok(details::subtree(&tree, 0));
    }
    Ok(Unshown::default())
}

/// Pairs requests in rounds, from the strictest key to the loosest. The last round needs only the same target.
fn pair_up<'r, 'a>(old: &'r [Request<'a>], new: &'r [Request<'a>], noise: &Noise) -> Unordered<&'r Request<'a>> {
    let rounds: [fn(&Request) -> u64; 6] = [
        |request| {
            let exchange = request.exchange;
            let header_names = Vec::from_iter(headers::of(exchange).into_keys());
            let answer = (
                exchange.has_broken_off(),
                header_names,
                exchange.source == Source::Network,
            );
            hash((
                request.target,
                request.outcome(),
                request.sent,
                request.received,
                answer,
            ))
        },
        |request| {
            hash((
                &request.exchange.url,
                request.target,
                request.outcome(),
                request.sent,
                request.received,
            ))
        },
        |request| hash((request.target, request.outcome(), request.sent, request.received)),
        |request| hash((request.target, request.outcome(), request.sent)),
        |request| hash((request.target, request.sent)),
        |request| request.target,
    ];
    let mut matching = Unordered::new(Vec::from_iter(old), Vec::from_iter(new));
    // Requests that differ only in their ids are paired by the record that each is about.
    matching.pair_by(
        |request| {
            hash((
                request.target,
                request.outcome(),
                request.sent,
                request.received,
                &request.ids,
            ))
        },
        |old, new| !old.ids.is_empty() && noise.alike(&old.url, &new.url),
    );
    for key in rounds {
        matching.pair_by(|request| key(request), |old, new| noise.alike(&old.url, &new.url));
    }
    matching
}

fn compare_pair(work: &mut Work, old: &Request, new: &Request) -> Result<Option<RequestChange>> {
    let exchanges = [old.exchange, new.exchange];
    let old_failure = old.failure_remark(new);
    let new_failure = new.failure_remark(old);
    // A missing status alone is no change. It only means that the page navigated, or the run ended, before the
    // response.
    let are_both_answered = old.status().is_some() && new.status().is_some();
    let has_new_outcome = old.exchange.decision != new.exchange.decision
        || (are_both_answered && old.status() != new.status())
        || old_failure.is_some() != new_failure.is_some();

    let mut change = new.change(State::Changed, Some(old.side(old_failure)), Some(new.side(new_failure)));
    change.headers = headers::compare(&mut work.differ, exchanges);
    let messages = messages::compare(work, exchanges)?;
    change.request_body = messages.sent;
    if change.request_body.is_empty() {
        change.request_body = bodies::compare_sent(work, exchanges)?;
    }
    change
        .request_body
        .changes
        .extend(other_record(old, new, &work.differ.noise.identities));
    let swapped_action = server_actions::swap(old.server_action, new.server_action);
    change.request_body.changes.extend(swapped_action);
    change.response_body = messages.received;
    if change.response_body.is_empty() {
        change.response_body = bodies::compare_received(work, exchanges)?;
    }
    if are_both_answered {
        work.caveats.notes.extend(slower_answer(exchanges));
    }
    let has_new_content = change.parts().iter().any(|(_, changes)| !changes.is_empty());
    Ok((has_new_outcome || has_new_content).then_some(change))
}

/// Finds a write that sends the same number in both runs, though the rows were numbered anew and that number is now
/// another row's. Its last id names the record, and any before it may be the version of an API.
fn other_record(old: &Request, new: &Request, identities: &Identities) -> Option<Change> {
    let sent = new
        .ids
        .last()
        .filter(|id| !new.is_read() && identities.is_reassigned(id))?;
    let translated = new.ids.iter().map(|id| identities.counterpart_of(id).unwrap_or(id));
    let has_sent_same_ids = translated.eq(&old.ids);
    let expected = old
        .ids
        .last()
        .filter(|expected| has_sent_same_ids && *expected != sent)?;
    Some(Change::whole(
        ChangeKind::Text,
        Location::Record,
        Some(expected.clone()),
        Some(sent.clone()),
    ))
}

fn slower_answer([old, new]: [&Exchange; 2]) -> Option<Note> {
    let was = old.timings.wait_ms;
    let now = new.timings.wait_ms;
    let is_slower = old.source == Source::Network && now > was + SLOWER_BY_MS && now > was * SLOWER_BY_FACTOR;
    // Times are rounded to a tenth of a second, so that the slow responses of a poll collapse into one note.
    let duration = |ms: f64| Duration::try_from_secs_f64((ms / 100.0).round_ties_even() / 10.0).unwrap_or_default();
    is_slower.then(|| Note::SlowerAnswer {
        method: new.method.clone(),
        url: new.url.clone(),
        was: duration(was),
        now: duration(now),
    })
}

/// Merges changes that would be displayed identically, such as those of a poll, and counts them.
fn folded(changes: Vec<RequestChange>) -> Vec<RequestChange> {
    let mut folded = Vec::<RequestChange>::new();
    let mut indexes = HashMap::<u64, usize>::new();
    for change in changes {
        match indexes.entry(hash_of_shown(&change)) {
            Entry::Occupied(known) => folded[*known.get()].count += 1,
            Entry::Vacant(unknown) => {
                unknown.insert(folded.len());
                folded.push(change);
            }
        }
    }
    folded
}

/// A hash of all that is shown of a change, except for its step.
fn hash_of_shown(change: &RequestChange) -> u64 {
    let outcomes =
        [&change.a, &change.b].map(|side| side.as_ref().map(|side| (side.status, side.decision, &side.remark)));
    let parts = change.parts().map(|(_, Changes { changes, omitted })| {
        let shown = changes.iter().map(|change| {
            (
                change.kind,
                &change.location,
                &change.before,
                &change.after,
                &change.words,
            )
        });
        (Vec::from_iter(shown), omitted)
    });
    hash((&change.method, &change.url, &change.operation, outcomes, parts))
}
