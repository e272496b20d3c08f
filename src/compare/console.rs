//! Finds the console errors and warnings that only one of two runs logged. Their counts and timing are not compared.

use std::collections::{HashMap, HashSet};

use super::caveats::Note;
use super::changes::{ConsoleChange, State};
use super::logs::Logs;
use super::noise::{Noise, Place, Value};
use super::traffic::is_incidental;
use crate::model::run::{Message, MessageKind};

/// How many messages of the same shape (equal once noise is removed) are tried as a message's counterpart.
const MAX_TRIED: usize = 64;

/// A distinct console message, with the step at which it was first logged.
struct Logged {
    step: Option<u32>,
    text: Value,
}

pub(super) fn changed_errors(noise: &mut Noise, logs: &[Logs; 2]) -> Vec<ConsoleChange> {
    unshared(noise, logs, Message::is_error)
}

pub(super) fn new_warnings(noise: &mut Noise, logs: &[Logs; 2]) -> Vec<Note> {
    let is_warning = |message: &Message| message.kind == MessageKind::Console && message.level == "warning";
    let warnings = unshared(noise, logs, is_warning).into_iter();
    let added = warnings.filter(|warning| warning.state == State::Added);
    added.map(|warning| Note::NewConsoleWarning(warning.text)).collect()
}

/// Among the messages that pass `is_wanted`, returns those that only the new run has, then those that only the old run
/// has.
fn unshared(noise: &mut Noise, logs: &[Logs; 2], is_wanted: fn(&Message) -> bool) -> Vec<ConsoleChange> {
    let [old, new] = logs.each_ref().map(|logs| distinct(logs, noise, is_wanted));
    let mut changes = without_counterpart(State::Added, &new, &old, noise);
    changes.extend(without_counterpart(State::Removed, &old, &new, noise));
    changes
}

/// Returns the `messages` that have no match in `others`, ignoring noise. `state` is `Added` if `messages` are from the
/// new run, and `Removed` if they are from the old.
fn without_counterpart(state: State, messages: &[Logged], others: &[Logged], noise: &mut Noise) -> Vec<ConsoleChange> {
    let other_texts: HashSet<_> = others.iter().map(|other| &other.text.text).collect();
    let mut others_by_shape = HashMap::<_, Vec<_>>::new();
    for other in others {
        others_by_shape.entry(other.text.shape()).or_default().push(&other.text);
    }

    let mut changes = Vec::new();
    for Logged { step, text } in messages {
        if other_texts.contains(&text.text) {
            continue;
        }
        let candidates = others_by_shape.get(&text.shape()).into_iter().flatten().take(MAX_TRIED);
        let mut old_and_new = candidates.map(|&other| {
            if state == State::Added {
                [other, text]
            } else {
                [text, other]
            }
        });
        if let Some([was, now]) = old_and_new.find(|[was, now]| noise.alike(was, now)) {
            noise.count_between(was, now, None);
        } else {
            changes.push(ConsoleChange {
                test: None,
                state,
                step: *step,
                text: text.text.clone(),
            });
        }
    }
    changes
}

/// Returns each message that passes `is_wanted` once, without its stack trace, whose line numbers change with every
/// edit. Messages about incidental requests, such as a favicon's, are skipped.
fn distinct(logs: &Logs, noise: &Noise, is_wanted: fn(&Message) -> bool) -> Vec<Logged> {
    let incidental = logs.exchanges.iter().filter(|exchange| is_incidental(exchange));
    let incidental_urls: HashSet<_> = incidental.map(|exchange| exchange.url.as_str()).collect();
    let mut seen = HashSet::new();
    let mut distinct = Vec::new();
    for message in logs.messages.iter().filter(|message| is_wanted(message)) {
        let location = message.location.as_deref().unwrap_or_default();
        let without_line = location.rsplit_once(':').map_or(location, |(url, _)| url);
        if incidental_urls.contains(location) || incidental_urls.contains(without_line) {
            continue;
        }
        let lines = message.text.lines().filter(|line| !line.starts_with("    at "));
        let lines = Vec::from_iter(lines);
        if seen.insert(lines.clone()) {
            distinct.push(Logged {
                step: message.step,
                text: noise.scan(lines.join("\n"), Place::Hidden),
            });
        }
    }
    distinct
}
