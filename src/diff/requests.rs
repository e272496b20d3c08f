//! Pairs the requests of two runs. Their order, their step and who answered them depend on timing
//! and on caches, so none of these is compared.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;

use super::align::{Unordered, hash};
use super::comparison::{RequestChange, RequestSide, State};
use super::json;
use super::logs::Logs;
use super::noise::{Place, Value};
use super::traffic::{bodies, headers};
use super::work::Work;
use crate::run::{Body, Decision, Exchange, Kind, Source};
use crate::terminal::counted;

/// A request that is left unanswered for this much longer than the other run's took has hung.
const HANG_MS: f64 = 3000.0;
/// An answer that takes this much longer, and this many times as long, is worth a note.
const SLOWER: (f64, f64) = (1000.0, 3.0);
/// A read is made many times over if it comes this much more often, and in quick succession, unlike a poll.
const FLOOD: (usize, usize) = (10, 4);
const FLOOD_INTERVAL_MS: u64 = 250;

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
    matching.pair_by(
        |it| {
            hash((
                it.target,
                it.outcome(),
                it.shapes,
                it.exchange.has_broken_off(),
                Vec::from_iter(headers::of(it.exchange).into_keys()),
                it.exchange.source == Source::Network,
            ))
        },
        fits,
    );
    matching.pair_by(|it| hash((&it.exchange.url, it.target, it.outcome(), it.shapes)), fits);
    matching.pair_by(|it| hash((it.target, it.outcome(), it.shapes)), fits);
    matching.pair_by(|it| hash((it.target, it.outcome(), it.shapes[0])), fits);
    matching.pair_by(|it| hash((it.target, it.shapes[0])), fits);
    matching.pair_by(|it| it.target, fits);

    let (mut changes, mut paired_reads) = (floods([&old, &new]), HashSet::new());
    let paired_writes: HashSet<_> = matching.pairs.iter().map(|(_, new)| (new.target, new.shapes[0])).collect();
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
                let is_again = request.exchange.kind == Kind::Write
                    && paired_writes.contains(&(request.target, request.shapes[0]));
                changes.push(request.change(state, is_again.then(|| "a repeat of the same write".into())));
            }
        }
    }
    changes.sort_by_key(|change| change.b.as_ref().or(change.a.as_ref()).and_then(|side| side.step));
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
        for (shape, body) in shapes.iter_mut().zip(bodies_of(exchange)) {
            let Some((body, name)) = body.and_then(|body| Some((body, body.sha256.as_deref()?))) else { continue };
            if !known.contains_key(name) {
                let data =
                    if bodies::is_picture_or_font(exchange) { None } else { bodies::read(work, record.run, body)? };
                let data = data.and_then(|bytes| bodies::structured(&bytes));
                known.insert(name, data.map(|data| json::tree(&data, &work.differ.noise).nodes[0].shape));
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
    exchange.decision == Decision::Dropped || is_icon || is_passed_preflight || exchange.is_source_map()
}

fn compare_pair(work: &mut Work, old: &Request, new: &Request) -> Result<Option<RequestChange>> {
    let (exchanges, endings) = ([old.exchange, new.exchange], [old.ending(new), new.ending(old)]);
    let ((old_decision, old_status), (new_decision, new_status)) = (old.outcome(), new.outcome());
    // No status by itself means that the page left, or the run ended, before the answer came.
    let has_new_outcome = old_decision != new_decision
        || old_status.zip(new_status).is_some_and(|(a, b)| a != b)
        || endings[0].is_some() != endings[1].is_some();
    let [was, now] = endings;
    let mut change = RequestChange { a: Some(old.side(was)), ..new.change(State::Changed, now) };
    change.headers = headers::compare(&mut work.differ, exchanges);
    let mut found = bodies::compare_messages(work, exchanges)?.unwrap_or_default();
    for (side, changes) in found.iter_mut().enumerate().filter(|(_, changes)| changes.count() == 0) {
        if let [Some(was), Some(now)] = exchanges.map(|exchange| bodies_of(exchange)[side]) {
            *changes = bodies::compare(work, exchanges, [was, now], side == 1)?;
        }
    }
    [change.request_body, change.response_body] = found;
    let [was, now] = exchanges.map(|exchange| exchange.timings.wait_ms);
    if old.exchange.source == Source::Network
        && old_status.and(new_status).is_some()
        && now > was + SLOWER.0
        && now > was * SLOWER.1
    {
        let Exchange { method, url, .. } = new.exchange;
        work.notes.push(format!(
            "{method} {url} was answered in {:.1} s, and before in {:.1} s",
            now / 1000.0,
            was / 1000.0
        ));
    }
    let count = change.headers.count() + change.request_body.count() + change.response_body.count();
    Ok((has_new_outcome || count > 0).then_some(change))
}

/// The reads that one run made many times over.
fn floods(sides: [&[Request]; 2]) -> Vec<RequestChange> {
    // For each kind of read and each run, the address that was read most.
    let mut reads = BTreeMap::<_, [Vec<&Request>; 2]>::new();
    for (side, requests) in sides.into_iter().enumerate() {
        let mut by_address = BTreeMap::<_, Vec<_>>::new();
        let is_fetched = |Request { exchange, .. }: &&Request| {
            exchange.kind == Kind::Read && exchange.source != Source::Cache && exchange.status != Some(206)
        };
        for request in requests.iter().filter(is_fetched) {
            by_address
                .entry(((request.target, request.shapes[0]), request.url.without_cache_busters()))
                .or_default()
                .push(request);
        }
        for ((kind, _), alike) in by_address {
            let most = &mut reads.entry(kind).or_default()[side];
            if alike.len() > most.len() {
                *most = alike;
            }
        }
    }
    let is_quick = |reads: &[&Request]| {
        let quick = reads.windows(2).filter(|two| two[1].exchange.t - two[0].exchange.t < FLOOD_INTERVAL_MS);
        quick.count() * 2 >= reads.len()
    };
    let floods = |many: &[&Request], few: &[&Request]| {
        many.len() >= (few.len() + FLOOD.0).max(few.len() * FLOOD.1)
            && is_quick(many)
            && (few.len() < 4 || !is_quick(few))
    };
    let change = |[old, new]: [Vec<&Request>; 2]| {
        let times = |reads: &[&Request]| Some(format!("made {}", counted(reads.len(), "time")));
        (floods(&old, &new) || floods(&new, &old)).then_some(())?;
        Some(RequestChange {
            a: Some(old.first()?.side(times(&old))),
            ..new.first()?.change(State::Changed, times(&new))
        })
    };
    reads.into_values().filter_map(change).collect()
}

fn bodies_of(exchange: &Exchange) -> [Option<&Body>; 2] {
    [exchange.request_body.as_ref(), exchange.response_body.as_ref()]
}

/// Joins changes that read the same, as those of a poll do.
fn folded(changes: Vec<RequestChange>) -> Vec<RequestChange> {
    let (mut folded, mut places) = (Vec::<RequestChange>::new(), HashMap::new());
    for change in changes {
        let outcomes =
            [&change.a, &change.b].map(|side| side.as_ref().map(|side| (side.status, side.decision, &side.remark)));
        let bodies = serde_json::json!([change.headers, change.request_body, change.response_body]).to_string();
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

    /// How it went wrong, where its status does not say.
    fn ending(&self, other: &Self) -> Option<String> {
        let has_ended = |it: &Exchange| it.status.is_some() && (it.error.is_none() || it.messages.is_some());
        let (open_ms, needed_ms) = (self.exchange.timings.total_ms, other.exchange.timings.total_ms);
        let has_hung = !has_ended(self.exchange) && has_ended(other.exchange) && open_ms > needed_ms + HANG_MS;
        match self.exchange.status {
            _ if self.exchange.has_broken_off() => Some("broke off".into()),
            None if self.exchange.net_error.is_some() => self.exchange.net_error.clone(),
            None if has_hung => Some(format!("hung for {:.0} s", open_ms / 1000.0)),
            Some(200..206) if has_hung => Some(format!("unfinished after {:.0} s", open_ms / 1000.0)),
            _ => None,
        }
    }

    fn side(&self, remark: Option<String>) -> RequestSide {
        let Exchange { t, step, status, decision, .. } = *self.exchange;
        RequestSide { t, remark, step, status, decision }
    }

    fn change(&self, state: State, remark: Option<String>) -> RequestChange {
        let (Exchange { method, url, operation, .. }, side) = (self.exchange.clone(), Some(self.side(remark)));
        let (a, b) = if state == State::Removed { (side, None) } else { (None, side) };
        let (headers, request_body, response_body) = Default::default();
        let unseen = self.shapes[0].filter(|_| state == State::Added).unwrap_or_default();
        RequestChange {
            test: None,
            state,
            method,
            url,
            operation,
            count: 1,
            a,
            b,
            headers,
            request_body,
            response_body,
            unseen,
        }
    }
}
