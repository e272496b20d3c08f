//! Pairs the requests of two runs. Their order, their step and who answered them depend on timing
//! and on caches, so none of these is compared.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::align::{Unordered, hash};
use super::comparison::{Changes, RequestChange, RequestSide, State};
use super::json;
use super::logs::Logs;
use super::noise::{Place, Value};
use super::work::Work;
use crate::run::{Body, Decision, Exchange, Kind, Run};

/// A larger JSON body is compared by its hash alone.
const MAX_JSON_BYTES: usize = 8 << 20;

struct Request<'a> {
    exchange: &'a Exchange,
    url: Value,
    /// The method, the operation and the URL, without noise.
    target: u64,
    /// The request's and the response's JSON, without noise.
    shapes: [Option<u64>; 2],
}

pub(super) fn compare(work: &mut Work, [a, b]: &[Logs; 2]) -> Result<Vec<RequestChange>> {
    let mut shapes = HashMap::new();
    let (old, new) = (requests(work, a, &mut shapes)?, requests(work, b, &mut shapes)?);
    let mut matching = Unordered::new(old.iter().collect(), new.iter().collect());
    let noise = &work.differ.noise;
    let fits = |old: &&Request, new: &&Request| noise.alike(&old.url, &new.url);
    matching.pair_by(|it| hash((&it.exchange.url, it.target, it.outcome(), it.shapes)), fits);
    matching.pair_by(|it| hash((it.target, it.outcome(), it.shapes)), fits);
    matching.pair_by(|it| hash((it.target, it.outcome(), it.shapes[0])), fits);
    matching.pair_by(|it| hash((it.target, it.shapes[0])), fits);
    matching.pair_by(|it| it.target, fits);

    let (mut changes, mut paired_reads) = (Vec::new(), HashSet::new());
    for (old, new) in matching.pairs {
        work.differ.noise.count_between(&old.url, &new.url, None);
        paired_reads.extend([old, new].into_iter().flat_map(Request::repeats));
        changes.extend(compare_pair(work, old, new)?);
    }
    for (state, requests) in [(State::Removed, matching.old), (State::Added, matching.new)] {
        for (place, request) in requests.into_iter().enumerate() {
            let noise = &mut work.differ.noise;
            if !noise.options.raw && request.repeats().next().is_some_and(|key| paired_reads.contains(&key)) {
                noise.count("repeated read", (state, place));
            } else {
                changes.push(request.change(state));
            }
        }
    }
    changes.sort_by_key(|change| change.b.or(change.a).and_then(|side| side.step));
    Ok(folded(changes))
}

/// The app's own requests, in the order that they began.
fn requests<'a>(
    work: &mut Work,
    record: &'a Logs,
    known: &mut HashMap<&'a str, Option<u64>>,
) -> Result<Vec<Request<'a>>> {
    let mut requests = Vec::new();
    for exchange in record.exchanges.iter().filter(|exchange| !is_unbidden(exchange)) {
        let mut shapes = [None; 2];
        for (shape, body) in shapes.iter_mut().zip(bodies(exchange)) {
            let Some((body, name)) = body.and_then(|body| Some((body, body.sha256.as_deref()?))) else { continue };
            if !known.contains_key(name) {
                let tree = read_json(work, record.run, body)?.and_then(|json| json::read(&json, &work.differ.noise));
                known.insert(name, tree.map(|tree| tree.nodes[0].shape));
            }
            *shape = known[name];
        }
        let url = work.differ.noise.scan(&exchange.url, Place::Hidden);
        let operation = exchange.operation.as_ref().map(|name| work.differ.noise.scan(name, Place::Hidden).shape());
        requests.push(Request { exchange, target: hash((&exchange.method, operation, url.shape())), url, shapes });
    }
    requests.sort_by_key(|request| request.exchange.t);
    Ok(requests)
}

/// What the browser asks for by itself when it sees fit, and what the guard was told to drop.
pub(super) fn is_unbidden(exchange: &Exchange) -> bool {
    let file = exchange.url.split('?').next().and_then(|address| address.rsplit('/').next()).unwrap_or_default();
    let is_icon = exchange.kind == Kind::Read && file.starts_with("favicon") && file.contains('.');
    let is_passed_preflight = exchange.method == "OPTIONS" && matches!(exchange.status, Some(200..300));
    exchange.decision == Decision::Dropped || is_icon || is_passed_preflight
}

fn compare_pair(work: &mut Work, old: &Request, new: &Request) -> Result<Option<RequestChange>> {
    let mut change = RequestChange { a: Some(old.side()), ..new.change(State::Changed) };
    let ((old_decision, old_status), (new_decision, new_status)) = (old.outcome(), new.outcome());
    // No status means that the page left, or the run ended, before the answer came.
    let has_new_outcome = old_decision != new_decision || old_status.zip(new_status).is_some_and(|(a, b)| a != b);
    let bodies = bodies(old.exchange).into_iter().zip(bodies(new.exchange));
    for (changes, (was, now)) in [&mut change.request_body, &mut change.response_body].into_iter().zip(bodies) {
        if let (Some(was), Some(now)) = (was, now) {
            *changes = compare_bodies(work, [old, new], [was, now])?;
        }
    }
    Ok((has_new_outcome || change.request_body.count() + change.response_body.count() > 0).then_some(change))
}

fn compare_bodies(work: &mut Work, requests: [&Request; 2], [old, new]: [&Body; 2]) -> Result<Changes> {
    let Exchange { method, url, .. } = requests[1].exchange;
    let is_whole = |body: &Body| !body.truncated && body.omitted.is_none();
    if requests.iter().any(|request| request.exchange.error.is_some() || request.exchange.status == Some(304))
        && [old, new].iter().any(|body| !is_whole(body) || body.sha256.is_none())
    {
        return Ok(Changes::default());
    }
    if !is_whole(old) || !is_whole(new) {
        work.gaps.push(format!(
            "a body of {method} {url} was not stored whole; raise max_request_body or max_response_body"
        ));
        return Ok(Changes::default());
    }
    if old.sha256 == new.sha256 {
        return Ok(Changes::default());
    }
    let [a, b] = work.runs;
    let (Some(was), Some(now)) = (read_json(work, a, old)?, read_json(work, b, new)?) else {
        work.gaps
            .push(format!("the bodies of {method} {url} are not the same, but are missing or too large to compare"));
        return Ok(Changes::default());
    };
    if let Some(edits) = work.differ.json(&was, &now) {
        return Ok(edits.fresh);
    }
    if requests.iter().any(|request| request.exchange.error.is_some()) {
        return Ok(Changes::default());
    }
    let [was, now] = [was, now].map(|body| work.differ.noise.scan(String::from_utf8_lossy(&body), Place::Hidden));
    Ok(Changes { changes: Vec::from_iter(work.differ.text("$", &was, &now)), omitted: 0 })
}

/// An empty body has no file.
fn read_json(work: &mut Work, run: &Run, body: &Body) -> Result<Option<Vec<u8>>> {
    let Some(name) = &body.sha256 else { return Ok(Some(Vec::new())) };
    let bytes = work.or_gap(run.body_start(name, MAX_JSON_BYTES as u64 + 1))?;
    Ok(bytes.filter(|bytes| bytes.len() <= MAX_JSON_BYTES))
}

fn bodies(exchange: &Exchange) -> [Option<&Body>; 2] {
    [exchange.request_body.as_ref(), exchange.response_body.as_ref()]
}

/// Joins changes that read the same, as those of a poll do.
fn folded(changes: Vec<RequestChange>) -> Vec<RequestChange> {
    let (mut folded, mut places) = (Vec::<RequestChange>::new(), HashMap::new());
    for change in changes {
        let outcomes = [change.a, change.b].map(|side| side.map(|side| (side.status, side.decision)));
        let bodies = serde_json::json!([change.request_body, change.response_body]).to_string();
        let key = hash((&change.method, &change.url, &change.operation, outcomes, bodies));
        let place = *places.entry(key).or_insert(folded.len());
        match folded.get_mut(place) {
            Some(first) => first.count += 1,
            None => folded.push(change),
        }
    }
    folded
}

impl Request<'_> {
    /// A revalidated or partial answer stands for a whole one.
    fn outcome(&self) -> (Decision, Option<u16>) {
        (
            self.exchange.decision,
            self.exchange.status.map(|status| if matches!(status, 206 | 304) { 200 } else { status }),
        )
    }

    /// For a read, the keys of the requests that would only repeat it: its own, then one cut short.
    fn repeats(&self) -> impl Iterator<Item = u64> {
        let (decision, status) = self.outcome();
        let address = self.url.without_cache_busters();
        let keys = [status, None].map(|status| hash((self.target, &address, self.shapes[0], decision, status)));
        keys.into_iter().filter(|_| self.exchange.kind == Kind::Read)
    }

    fn side(&self) -> RequestSide {
        RequestSide { step: self.exchange.step, status: self.exchange.status, decision: self.exchange.decision }
    }

    fn change(&self, state: State) -> RequestChange {
        let Exchange { method, url, operation, .. } = self.exchange.clone();
        let (a, b) = if state == State::Removed { (Some(self.side()), None) } else { (None, Some(self.side())) };
        let (request_body, response_body) = Default::default();
        RequestChange { state, method, url, operation, count: 1, a, b, request_body, response_body }
    }
}
