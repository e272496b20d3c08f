//! Finds the flashes that only one of two runs showed. A *flash* is a message that appears and then disappears by
//! itself, such as a toast.

use std::collections::HashSet;

use super::changes::{Change, State, StepPair};
use super::logs::Logs;
use super::noise::{Noise, Place};
use super::paths::Location;
use super::work::Work;
use crate::model::run::{Message, MessageKind, Step, StepAction};

/// A flash is reported only if it showed for at least this long. A shorter one can still match a flash of the other
/// run.
const MIN_SHOWN_MS: u64 = 700;
/// How far two runs' timing may drift apart.
const SLACK_MS: u64 = 500;
/// The request that a flash was waiting for may be logged as ending up to this long after the flash disappears.
const LOGGING_DELAY_MS: u64 = 100;

/// The interval from one action until the next action in the same tab.
struct Wait<'a> {
    /// The action, the `change` steps that follow it, and the next action if there is one.
    steps: Vec<&'a Step>,
    ms: u64,
}

/// Adds each flash that only one run showed to the `details` of its step pair.
pub(super) fn compare(work: &mut Work, [old, new]: &[Logs; 2], pairs: &mut [StepPair]) {
    if records_flashes(old) && records_flashes(new) {
        add_unshared(work, State::Removed, [old, new], pairs);
        add_unshared(work, State::Added, [new, old], pairs);
    }
}

/// Adds the flashes of `own` that `other` lacks. `state` is `Added` if `own` is the new run, and `Removed` if it is the
/// old.
fn add_unshared(work: &mut Work, state: State, [own, other]: [&Logs; 2], pairs: &mut [StepPair]) {
    // Returns the pair's step numbers: first in `own`, then in `other`.
    let numbers = |pair: &StepPair| {
        let sides = if state == State::Added {
            [&pair.b, &pair.a]
        } else {
            [&pair.a, &pair.b]
        };
        sides.map(|side| side.as_ref().map(|side| side.step))
    };
    let mut known: HashSet<_> = flashes(other)
        .map(|flash| gist(&flash.text, &work.differ.noise))
        .collect();
    for flash in flashes(own) {
        let shown_ms = flash.shown_ms.unwrap_or_default();
        if shown_ms < MIN_SHOWN_MS {
            continue;
        }
        let Some(action) = own.steps.iter().find(|step| Some(step.step) == flash.step) else {
            continue;
        };
        let Some(pair) = pairs.iter_mut().find(|pair| numbers(pair)[0] == flash.step) else {
            continue;
        };
        let Some(other_wait) = numbers(pair)[1].and_then(|number| Wait::after(other, number)) else {
            continue;
        };
        let is_up_to_server = awaited_a_request(own, flash) && !has_shown_another(work, [own, other], &other_wait);
        if is_up_to_server || passed_quickly(other, &other_wait, flash) {
            continue;
        }
        let delay_ms = began(flash).saturating_sub(action.t);
        // If the other run moved on before the flash was due, its absence there proves nothing.
        let other_waited_enough = delay_ms < SLACK_MS || other_wait.ms > delay_ms + SLACK_MS;
        let gist = gist(&flash.text, &work.differ.noise);
        if !other_waited_enough || is_in_dom_changes(flash, pair) || shows(work, other, &other_wait.steps, &gist) {
            continue;
        }
        if known.insert(gist) {
            let seconds = format!("{:.1}", shown_ms as f64 / 1000.0);
            let change = if state == State::Added {
                Change::added
            } else {
                Change::removed
            };
            pair.details
                .push(change(Location::Message { seconds }, flash.text.clone()));
            pair.state = State::Changed;
        }
    }
}

impl<'a> Wait<'a> {
    fn after(logs: &'a Logs, number: u32) -> Option<Self> {
        let index = logs.steps.iter().position(|step| step.step == number)?;
        let action = &logs.steps[index];
        let mut steps = vec![action];
        let mut until = logs.period.end.unsigned_abs();
        for later in logs.steps[index + 1..].iter().filter(|step| step.tab == action.tab) {
            steps.push(later);
            if later.action != StepAction::Change {
                until = later.t;
                break;
            }
        }
        let ms = until.saturating_sub(action.t);
        Some(Self { steps, ms })
    }
}

/// Whether flashes were recorded in these logs. Logs in which no step has an `after` capture cannot be relied on for
/// that.
fn records_flashes(logs: &Logs) -> bool {
    !logs.omits_flashes && logs.steps.iter().any(|step| step.after.is_some())
}

fn flashes<'a>(logs: &'a Logs) -> impl Iterator<Item = &'a Message> {
    logs.messages
        .iter()
        .filter(|message| message.kind == MessageKind::Flash)
}

/// Returns when a flash appeared. Its log entry is written when it disappears.
fn began(flash: &Message) -> u64 {
    flash.t.saturating_sub(flash.shown_ms.unwrap_or_default())
}

/// Whether the flash disappeared when a slow request ended, as a "Loading" message does. Such a flash depends on the
/// server's speed, so it is not reported.
fn awaited_a_request(logs: &Logs, flash: &Message) -> bool {
    let while_shown = began(flash)..flash.t.saturating_add(LOGGING_DELAY_MS);
    logs.exchanges.iter().any(|exchange| {
        // A request is slow if it took at least a third of the time that a flash must show for.
        let is_slow = exchange.timings.total_ms * 3.0 >= MIN_SHOWN_MS as f64;
        let ended = exchange.t.saturating_add(exchange.timings.total_ms as u64);
        let went_soon_after = flash.t < ended.saturating_add(2 * SLACK_MS);
        is_slow && while_shown.contains(&ended) && went_soon_after
    })
}

/// Whether the other run showed a lasting flash in this wait that `own` never did. Both runs then waited, but with
/// different messages.
fn has_shown_another(work: &Work, [own, other]: [&Logs; 2], wait: &Wait) -> bool {
    let noise = &work.differ.noise;
    let step = wait.steps.first().map(|action| action.step);
    let mut lasting = flashes(other).filter(|flash| flash.step == step && flash.shown_ms >= Some(MIN_SHOWN_MS));
    lasting.any(|theirs| flashes(own).all(|ours| gist(&ours.text, noise) != gist(&theirs.text, noise)))
}

/// Whether the other run went through the state that showed the flash, but too quickly to log one.
fn passed_quickly(other: &Logs, wait: &Wait, flash: &Message) -> bool {
    let (Some(outline), Some(action)) = (flash.outline, wait.steps.first()) else {
        return false;
    };
    // Another text of the same length has the same outline, and then is logged itself.
    let has_logged = flashes(other).any(|own| own.step == Some(action.step) && own.outline == Some(outline));
    action.outlines.passed.contains(&outline) && !has_logged
}

/// Whether a capture includes the flash, so that it is already reported as a DOM change.
fn is_in_dom_changes(flash: &Message, pair: &StepPair) -> bool {
    let mut values = pair
        .dom
        .changes
        .iter()
        .flat_map(|change| [&change.before, &change.after])
        .flatten();
    values.any(|value| value.contains(&flash.text))
}

/// Whether any capture of these steps contains the `wanted` gist. Digits are ignored, since a counter may have
/// advanced.
fn shows(work: &mut Work, logs: &Logs, steps: &[&Step], wanted: &str) -> bool {
    let wanted = wanted.replace(char::is_numeric, "");
    let captures = steps.iter().flat_map(|step| step.captures());
    let paths: HashSet<_> = captures.map(|capture| &capture.dom).collect();
    paths
        .into_iter()
        .filter_map(|path| logs.run.file(path).ok())
        .any(|file| {
            let page = work.differ.read(&String::from_utf8_lossy(&file));
            let text = Vec::from_iter(page.texts_in_view(0)).join(" ");
            gist(&text, &work.differ.noise)
                .replace(char::is_numeric, "")
                .contains(&wanted)
        })
}

/// Reduces a text to its letters and digits, without noise. Spaces are dropped, since they depend on how the markup
/// splits the text.
fn gist(text: &str, noise: &Noise) -> String {
    let mut gist = noise.scan(text, Place::Shown).without_noise();
    gist.retain(char::is_alphanumeric);
    gist
}
