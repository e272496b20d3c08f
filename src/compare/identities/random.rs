//! Limits the renaming of UUIDs and long tokens. Their form suggests that they are new in each run, and the records can
//! show that they are not.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use aho_corasick::AhoCorasick;

use super::given::Given;
use crate::compare::logs::Logs;
use crate::compare::noise::{Form, Identities, Opposites, Value};
use crate::compare::traffic::{bodies, content};
use crate::model::run::{Kind, Step};

#[derive(Default)]
pub(super) struct Ballot {
    /// How often each value of the old run was given out where the new run gave out another.
    given: BTreeMap<[String; 2], usize>,
    /// The values that differ in the source of an inline script.
    in_inline_code: BTreeSet<String>,
    /// The values in either run's requests.
    sent: BTreeSet<String>,
    /// The values in either run's writes, each with its form.
    written: BTreeMap<String, Form>,
}

impl Ballot {
    pub(super) fn vote(&mut self, given: &Given<'_>) {
        let [old, new] = given.values;
        for Opposites {
            form,
            was,
            now,
            preceding,
        } in old.opposites(new)
        {
            if !form.is_random() || was == now || given.source.echoes(was, now) {
                continue;
            }
            let pair = [was, now].map(str::to_owned);
            if given.is_in_script && !ends_in_json_key(preceding) {
                self.in_inline_code.extend(pair);
            } else {
                *self.given.entry(pair).or_default() += 1;
            }
        }
    }

    pub(super) fn add_sent(&mut self, values: &[Value], kind: Kind) {
        for (form, id) in values.iter().flat_map(Value::ids).filter(|(form, _)| form.is_random()) {
            self.sent.insert(id.to_owned());
            if kind == Kind::Write {
                self.written.insert(id.to_owned(), form);
            }
        }
    }

    pub(super) fn conclude(&self, logs: &[Logs; 2], identities: &mut Identities) {
        let given = BTreeSet::from_iter(self.given.keys().flatten());
        let all = BTreeSet::from_iter(given.iter().copied().chain(&self.sent).chain(&self.in_inline_code));
        let all = Vec::from_iter(all);
        let [in_old, in_new] = logs.each_ref().map(|logs| found_in(&all, pages_and_traffic(logs)));
        identities
            .fixed
            .extend(in_old.intersection(&in_new).map(|id| id.to_string()));

        // A write may send an id that is written in the app's code, such as that of a price.
        let ungiven = Vec::from_iter(self.written.keys().filter(|id| !given.contains(id)));
        let [in_old_code, in_new_code] = logs.each_ref().map(|logs| found_in(&ungiven, scripts(logs)));
        for &id in &ungiven {
            // A server often writes a new UUID for each visit into the page's script.
            let is_in_inline_code = self.in_inline_code.contains(id) && self.written[id] != Form::Uuid;
            if is_in_inline_code || in_old_code.contains(id) || in_new_code.contains(id) {
                identities.fixed.insert(id.clone());
            }
        }

        identities.given_out.extend(self.given.keys().cloned());
        let mut ranked = Vec::from_iter(&self.given);
        ranked.sort_by_key(|(_, votes)| Reverse(**votes));
        // An element's id may be new each time that it is drawn, so only the values that were sent back are bound.
        for ([was, now], _) in ranked {
            if self.sent.contains(was) || self.sent.contains(now) {
                identities.bind(was, now);
            }
        }
    }
}

/// Whether what follows this part of a script is a JSON value, and so data from the server and not code. A framework may
/// have put that JSON in a string.
fn ends_in_json_key(script: &str) -> bool {
    [r#"":""#, r#"": ""#, r#"\":\""#]
        .iter()
        .any(|key_end| script.ends_with(key_end))
}

/// Returns those of `values` that occur in one of the documents. No document is read if there are no values.
fn found_in<'v>(values: &[&'v String], documents: impl Iterator<Item = Vec<u8>>) -> HashSet<&'v String> {
    let mut found = HashSet::new();
    if !values.is_empty()
        && let Ok(finder) = AhoCorasick::new(values)
    {
        for document in documents {
            found.extend(finder.find_overlapping_iter(&document).map(|hit| values[hit.pattern()]));
        }
    }
    found
}

fn pages_and_traffic<'l>(logs: &'l Logs) -> impl Iterator<Item = Vec<u8>> + 'l {
    let dom_files = BTreeSet::from_iter(logs.steps.iter().flat_map(Step::captures).map(|capture| &capture.dom));
    let pages = dom_files.into_iter().filter_map(|path| logs.run.file(path).ok());
    let addresses = logs.exchanges.iter().map(|exchange| exchange.url.clone().into_bytes());
    let with_data = logs
        .exchanges
        .iter()
        .filter(|exchange| !content::is_picture_or_font(exchange));
    let bodies = with_data.flat_map(|exchange| exchange.request_body.iter().chain(&exchange.response_body));
    pages
        .chain(addresses)
        .chain(bodies.filter_map(|body| bodies::stored(logs.run, body)))
}

fn scripts<'l>(logs: &'l Logs) -> impl Iterator<Item = Vec<u8>> + 'l {
    let hashes = BTreeSet::from_iter(
        logs.exchanges
            .iter()
            .filter_map(|exchange| logs.servers.scripts.get(&exchange.url)),
    );
    hashes
        .into_iter()
        .filter_map(|hash| logs.run.body_start(hash, bodies::MAX_BYTES as u64).ok())
}
