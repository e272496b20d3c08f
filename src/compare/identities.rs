//! Works out, from the records of one test, which ids of the old run stand for which ids of the new one.
//!
//! An id counts only where it is *given out*: in a page, or in a response that does not merely echo its request. What
//! the page then sends must follow that renaming. So "Delete Ada" is a change if it sends the id that Bob was given.

mod given;
mod numbered;
mod random;

use std::collections::HashSet;

use super::align::{Unordered, hash};
use super::edits::Differ;
use super::logs::Logs;
use super::noise::slots::Key;
use super::noise::{Identities, Noise, Place, Value};
use super::pairing::pair_nodes;
use super::sides::{NEW, OLD};
use super::traffic::{bodies, content, fields};
use super::tree::{Syntax, TEXT, Tree};
use super::{dom, json, tabs};
use crate::model::run::{Exchange, Kind, header};
use crate::store::run::Run;
use given::{Given, Source};

/// At most this many documents that are equal in both runs are searched for ids that did not change.
const MAX_EQUAL_DOCUMENTS: usize = 50;

/// A document that both runs have, which has yet to be read.
struct Document {
    syntax: Syntax,
    bytes: [Vec<u8>; 2],
    source: Source,
}

#[derive(Default)]
struct Survey {
    numbered: numbered::Ballot,
    random: random::Ballot,
    equal_documents: Vec<Document>,
}

/// Files that cannot be read are passed over here. The comparison that follows reports them as gaps.
pub(super) fn between(differ: &mut Differ<'_>, logs: &[Logs; 2]) -> Identities {
    let [old_hosts, new_hosts] = logs.each_ref().map(|logs| &logs.servers.hosts);
    let hosts = Some(old_hosts | new_hosts);
    let mut every_slot = Identities::default();
    every_slot.hosts = hosts.clone();
    every_slot.marks_every_slot = true;
    differ.set_identities(every_slot);

    let mut survey = Survey::default();
    survey.read_pages(differ, logs);
    survey.read_traffic(differ, logs);
    // Only a renamed id needs to be checked against the ids that stayed.
    if survey.numbered.has_renames() {
        for document in std::mem::take(&mut survey.equal_documents) {
            survey.read(differ, &document);
        }
    }
    let mut identities = Identities::default();
    identities.hosts = hosts;
    identities.ports = Some(logs.each_ref().map(|logs| logs.servers.ports.clone()));
    let [old_files, new_files] = logs.each_ref().map(|logs| &logs.servers.built_files);
    identities.built_files = [old_files - new_files, new_files - old_files];
    survey.numbered.conclude(&mut identities);
    survey.random.conclude(logs, &mut identities);
    identities
}

impl Survey {
    fn read_pages(&mut self, differ: &mut Differ<'_>, logs @ [old_logs, new_logs]: &[Logs; 2]) {
        let mut seen = HashSet::new();
        for [old, new] in tabs::paired(logs, &differ.noise) {
            for [a, b] in tabs::aligned(&old, &new, differ.deadline())
                .into_iter()
                .filter_map(|pair| pair.matched())
            {
                let [Some(was), Some(now)] = [&old[a], &new[b]].map(|action| action.with_its_scripts().after) else {
                    continue;
                };
                if seen.insert([was.dom.clone(), now.dom.clone()])
                    && let (Ok(was), Ok(now)) =
                        (old_logs.run.dom_as_drawn(&was.dom), new_logs.run.dom_as_drawn(&now.dom))
                {
                    let source = Source {
                        address: new[b].url.shape(),
                        ..Source::default()
                    };
                    self.add(differ, Syntax::Html, [was, now], source);
                }
            }
        }
    }

    fn read_traffic(&mut self, differ: &mut Differ<'_>, logs: &[Logs; 2]) {
        let [old, new] = [OLD, NEW].map(|side| {
            let mut asked = Vec::from_iter(
                logs[side]
                    .exchanges
                    .iter()
                    .map(|exchange| Asked::of(exchange, logs[side].run, &differ.noise)),
            );
            asked.sort_by_key(|asked| asked.exchange.t);
            asked
        });
        for asked in old.iter().chain(&new) {
            self.random.add_sent(&asked.values, asked.exchange.kind);
        }
        let mut matching = Unordered::new(old, new);
        matching.pair_by(|asked| hash((asked.target, asked.answer_shape)), |_, _| true);
        matching.pair_by(|asked| asked.target, |_, _| true);
        for pair in matching.pairs {
            let source = Source {
                address: pair[OLD].target,
                asked_for: pair.each_ref().map(Asked::ids),
                answers_a_write: pair[OLD].exchange.kind == Kind::Write,
            };
            self.read_redirect(&differ.noise, pair.each_ref().map(|asked| asked.exchange), &source);
            if let [Some(was), Some(now)] = [OLD, NEW].map(|side| answer_to(pair[side].exchange, logs[side].run)) {
                self.add(differ, Syntax::Json, [was, now], source);
            }
        }
    }

    fn read_redirect(&mut self, noise: &Noise, exchanges: [&Exchange; 2], source: &Source) {
        let [Some(was), Some(now)] = exchanges.map(|exchange| header(&exchange.response_headers, "location")) else {
            return;
        };
        let values = [was, now].map(|address| noise.scan(address, Place::Hidden));
        self.vote(&Given {
            values: values.each_ref(),
            key: Key::None,
            name: "location",
            column: 0,
            is_in_script: false,
            source,
        });
    }

    fn add(&mut self, differ: &mut Differ<'_>, syntax: Syntax, bytes: [Vec<u8>; 2], source: Source) {
        let document = Document { syntax, bytes, source };
        if document.bytes[OLD] != document.bytes[NEW] {
            self.read(differ, &document);
        } else if self.equal_documents.len() < MAX_EQUAL_DOCUMENTS {
            self.equal_documents.push(document);
        }
    }

    fn read(&mut self, differ: &mut Differ<'_>, Document { syntax, bytes, source }: &Document) {
        let trees = bytes.each_ref().map(|bytes| match syntax {
            Syntax::Html => Some(differ.read(&String::from_utf8_lossy(bytes))),
            Syntax::Json => tree_of(bytes, &differ.noise),
        });
        let [Some(old), Some(new)] = trees else { return };
        let pairs = pair_nodes(&old, &new, differ.deadline()).pairs;
        for [a, b] in pairs.into_iter().filter_map(|pair| pair.matched()) {
            let line = &new.nodes[b].line;
            let parent = &new.nodes[new.nodes[b].parent].line;
            for (name, now) in line.fields.iter().filter(|(_, value)| !value.is_free_of_noise()) {
                let Some(was) = old.nodes[a].line.field(name) else {
                    continue;
                };
                let control_name = line.text_of("name");
                let (name, key) = match syntax {
                    Syntax::Html => (
                        name.as_str(),
                        dom::key_of(name, &line.tag, line.text_of("type"), control_name),
                    ),
                    Syntax::Json => (member_name(&new, b), Key::Member(member_name(&new, b))),
                };
                // An option's name is that of the `<select>` around it.
                let control = control_name.or(parent.text_of("name"));
                self.vote(&Given {
                    values: [was, now],
                    key,
                    name,
                    column: hash((new.surroundings(b), name, control)),
                    is_in_script: line.tag == TEXT && parent.tag == "script",
                    source,
                });
            }
        }
    }

    fn vote(&mut self, given: &Given<'_>) {
        self.numbered.vote(given);
        self.random.vote(given);
    }
}

/// A request, with the values that it sent.
struct Asked<'a> {
    exchange: &'a Exchange,
    /// A hash of the method, the operation and the address, without the ids.
    target: u64,
    /// Its address, and then the fields of its body.
    values: Vec<Value>,
    /// A hash of the answer without its noise, which tells apart the answers for several records.
    answer_shape: u64,
}

impl<'a> Asked<'a> {
    fn of(exchange: &'a Exchange, run: &Run, noise: &Noise) -> Self {
        let url = noise.scan(&exchange.url, Place::Hidden);
        let target = hash((&exchange.method, &exchange.operation, url.shape()));
        let mut values = vec![url];
        let sent = exchange
            .request_body
            .as_ref()
            .and_then(|body| bodies::stored(run, body));
        if let Some(tree) = sent.and_then(|bytes| tree_of(&bytes, noise)) {
            values.extend(tree.nodes.iter().filter_map(|node| node.line.field("").cloned()));
        }
        let answer = answer_to(exchange, run).and_then(|bytes| tree_of(&bytes, noise));
        let answer_shape = answer.map_or(0, |tree| tree.nodes[0].shape);
        Self {
            exchange,
            target,
            values,
            answer_shape,
        }
    }

    fn ids(&self) -> HashSet<String> {
        self.values
            .iter()
            .flat_map(Value::ids)
            .map(|(_, id)| id.to_owned())
            .collect()
    }
}

fn answer_to(exchange: &Exchange, run: &Run) -> Option<Vec<u8>> {
    let body = exchange
        .response_body
        .as_ref()
        .filter(|_| !content::is_picture_or_font(exchange))?;
    bodies::stored(run, body)
}

fn tree_of(body: &[u8], noise: &Noise) -> Option<Tree> {
    Some(json::tree(&fields::structured(body)?, noise))
}

/// The name of the JSON member that a node is, or that is the array around it.
fn member_name(tree: &Tree, node: usize) -> &str {
    let mut tags = tree.lineage(node).map(|outer| tree.nodes[outer].line.tag.as_str());
    tags.find_map(|tag| tag.strip_prefix('.')).unwrap_or_default()
}
