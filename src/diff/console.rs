//! The console errors and warnings that only one of two runs has. How often and when each came is not compared.

use std::collections::{HashMap, HashSet};

use super::comparison::{ConsoleChange, State};
use super::logs::Logs;
use super::noise::{Noise, Place, Value};
use super::requests::is_unbidden;
use crate::run::{Message, MessageKind};

/// How many errors of one shape are tried as an error's counterpart.
const MAX_TRIED: usize = 64;

pub(super) fn compare(noise: &mut Noise, records: &[Logs; 2]) -> Vec<ConsoleChange> {
    unshared(noise, records, Message::is_error)
}

pub(super) fn new_warnings(noise: &mut Noise, records: &[Logs; 2]) -> Vec<String> {
    let warnings =
        unshared(noise, records, |message| message.kind == MessageKind::Console && message.level == "warning");
    warnings
        .into_iter()
        .filter(|it| it.state == State::Added)
        .map(|it| format!("a new console warning: {}", it.text))
        .collect()
}

fn unshared(noise: &mut Noise, records: &[Logs; 2], is_wanted: fn(&Message) -> bool) -> Vec<ConsoleChange> {
    let [old, new] = records.each_ref().map(|record| distinct(record, noise, is_wanted));
    let mut changes = Vec::new();
    for (state, these, others) in [(State::Added, &new, &old), (State::Removed, &old, &new)] {
        let texts: HashSet<_> = others.iter().map(|(_, other)| &other.text).collect();
        let mut by_shape = HashMap::<_, Vec<_>>::new();
        for (_, other) in others {
            by_shape.entry(other.shape()).or_default().push(other);
        }
        for (message, this) in these.iter().filter(|(_, this)| !texts.contains(&this.text)) {
            let candidates = by_shape.get(&this.shape()).into_iter().flatten().take(MAX_TRIED);
            let mut in_order =
                candidates.map(|&other| if state == State::Added { (other, this) } else { (this, other) });
            if let Some((was, now)) = in_order.find(|(was, now)| noise.alike(was, now)) {
                noise.count_between(was, now, None);
            } else {
                changes.push(ConsoleChange { test: None, state, step: message.step, text: this.text.clone() });
            }
        }
    }
    changes
}

/// The first of each, without its stack, whose line numbers move with every edit.
fn distinct<'a>(record: &'a Logs, noise: &Noise, is_wanted: fn(&Message) -> bool) -> Vec<(&'a Message, Value)> {
    let unbidden = record.exchanges.iter().filter(|exchange| is_unbidden(exchange));
    let unbidden: HashSet<_> = unbidden.map(|exchange| exchange.url.as_str()).collect();
    let (mut errors, mut seen) = (Vec::new(), HashSet::new());
    for message in record.messages.iter().filter(|message| is_wanted(message)) {
        let location = message.location.as_deref().unwrap_or_default();
        let without_line = location.rsplit_once(':').map_or(location, |(url, _)| url);
        let is_about_unbidden = unbidden.contains(location) || unbidden.contains(without_line);
        let lines: Vec<_> = message.text.lines().filter(|line| !line.starts_with("    at ")).collect();
        if !is_about_unbidden && seen.insert(lines.clone()) {
            errors.push((message, noise.scan(lines.join("\n"), Place::Hidden)));
        }
    }
    errors
}
