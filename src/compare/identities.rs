//! Works out, from the records of one test, which ids of the old run stand for which ids of the new one.
//!
//! An id counts only where it is *given out*: in a page, or in a response that does not merely echo its request. What
//! the page then sends must follow that renaming. So "Delete Ada" is a change if it sends the id that Bob was given.

mod numbered;
mod random;

use std::collections::HashSet;

use super::align::{Unordered, hash};
use super::edits::Differ;
use super::logs::Logs;
use super::noise::slots::Key;
use super::noise::{Identities, Noise, Place, Value};
use super::pairing::pair_nodes;
use super::traffic::{bodies, fields};
use super::tree::{Syntax, TEXT, Tree};
use super::{dom, json, tabs};
use crate::model::run::{Body, Exchange, Kind, header};
use crate::store::run::Run;

/// At most this many documents that are equal in both runs are searched for ids that did not change.
const MAX_EQUAL_DOCUMENTS: usize = 50;

/// A value of the old run and its counterpart in the new one, in something that a server or a page gave out.
struct Sighting<'a> {
    values: [&'a Value; 2],
    key: Key<'a>,
    /// The attribute, the JSON member or the header. It is empty for a text.
    name: &'a str,
    /// A hash that the same field of each row of a list has in common.
    column: u64,
    is_in_script: bool,
    source: &'a Source,
}

/// The page or the response that has a sighting.
#[derive(Default)]
struct Source {
    /// A hash of its address without the ids.
    address: u64,
    /// The ids in the old request and in the new one, which a response may echo.
    asked_for: [HashSet<String>; 2],
    /// Whether it is the answer to a write, which may have made a record.
    answers_a_write: bool,
}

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
    let mut every_slot = Identities::default();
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
        let [old, new] = [0, 1].map(|side| {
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
                address: pair[0].target,
                asked_for: pair.each_ref().map(Asked::ids),
                answers_a_write: pair[0].exchange.kind == Kind::Write,
            };
            self.read_redirect(&differ.noise, pair.each_ref().map(|asked| asked.exchange), &source);
            if let [Some(was), Some(now)] = pair.map(|asked| asked.answer) {
                self.add(differ, Syntax::Json, [was, now], source);
            }
        }
    }

    fn read_redirect(&mut self, noise: &Noise, exchanges: [&Exchange; 2], source: &Source) {
        let [Some(was), Some(now)] = exchanges.map(|exchange| header(&exchange.response_headers, "location")) else {
            return;
        };
        let values = [was, now].map(|address| noise.scan(address, Place::Hidden));
        self.vote(&Sighting {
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
        if document.bytes[0] != document.bytes[1] {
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
                self.vote(&Sighting {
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

    fn vote(&mut self, sighting: &Sighting<'_>) {
        self.numbered.vote(sighting);
        self.random.vote(sighting);
    }
}

impl Source {
    fn echoes(&self, was: &str, now: &str) -> bool {
        let [old, new] = &self.asked_for;
        old.contains(was) && new.contains(now)
    }
}

/// A request, with the values that it sent and the body that it got.
struct Asked<'a> {
    exchange: &'a Exchange,
    /// A hash of the method, the operation and the address, without the ids.
    target: u64,
    /// Its address, and then the fields of its body.
    values: Vec<Value>,
    answer: Option<Vec<u8>>,
    /// A hash of the answer without its noise, which tells apart the answers for several records.
    answer_shape: u64,
}

impl<'a> Asked<'a> {
    fn of(exchange: &'a Exchange, run: &Run, noise: &Noise) -> Self {
        let read = |body: &Option<Body>| bodies::stored(run, body.as_ref()?);
        let url = noise.scan(&exchange.url, Place::Hidden);
        let target = hash((&exchange.method, &exchange.operation, url.shape()));
        let mut values = vec![url];
        if let Some(tree) = read(&exchange.request_body).and_then(|bytes| tree_of(&bytes, noise)) {
            values.extend(tree.nodes.iter().filter_map(|node| node.line.field("").cloned()));
        }
        let answer = if bodies::is_picture_or_font(exchange) {
            None
        } else {
            read(&exchange.response_body)
        };
        let answer_shape = answer
            .as_ref()
            .and_then(|bytes| tree_of(bytes, noise))
            .map_or(0, |tree| tree.nodes[0].shape);
        Self {
            exchange,
            target,
            values,
            answer,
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

fn tree_of(body: &[u8], noise: &Noise) -> Option<Tree> {
    Some(json::tree(&fields::structured(body)?, noise))
}

/// The name of the JSON member that a node is, or that is the array around it.
fn member_name(tree: &Tree, node: usize) -> &str {
    let mut tags = tree.lineage(node).map(|outer| tree.nodes[outer].line.tag.as_str());
    tags.find_map(|tag| tag.strip_prefix('.')).unwrap_or_default()
}
