//! Messages that came and went by themselves in one run, and that the other never showed.

use std::collections::HashSet;

use super::comparison::{Change, ChangeKind, State, StepPair};
use super::logs::Logs;
use super::noise::{Noise, Place};
use super::tree::TEXT;
use super::work::Work;
use crate::run::{Message, MessageKind, Step};

/// A message is compared if it showed for this long. Shorter ones are kept only to stand as the other run's.
const MIN_SHOWN_MS: u64 = 700;
/// How far two runs' timing may drift apart.
const SLACK_MS: u64 = 500;

pub(super) fn compare(work: &mut Work, records: &[Logs; 2], pairs: &mut [StepPair]) {
    // A run with no layouts is from before these were recorded.
    if !records
        .iter()
        .all(|record| record.steps.iter().any(|step| step.after.as_ref().is_some_and(|it| it.layout.is_some())))
    {
        return;
    }
    for (side, kind) in [(0, ChangeKind::Removed), (1, ChangeKind::Added)] {
        let (record, other) = (&records[side], &records[1 - side]);
        let mut known: HashSet<_> = flashes(other).map(|flash| gist(&flash.text, &work.differ.noise)).collect();
        for flash in
            flashes(record).filter(|flash| flash.shown_ms >= Some(MIN_SHOWN_MS) && !awaited_a_request(record, flash))
        {
            let numbers = |pair: &StepPair| [&pair.a, &pair.b].map(|it| it.as_ref().map(|it| it.step));
            let Some(pair) = pairs.iter_mut().find(|pair| flash.step.is_some() && numbers(pair)[side] == flash.step)
            else {
                continue;
            };
            let [Some(own), Some(others)] = [(record, numbers(pair)[side]), (other, numbers(pair)[1 - side])]
                .map(|(record, number)| from(record, number?))
            else {
                continue;
            };
            let came_after = began(flash).saturating_sub(own[0].t);
            let next_action = others.iter().skip(1).position(|step| step.action != "change").map(|at| at + 1);
            let waited =
                next_action.map_or(other.period.end.unsigned_abs(), |at| others[at].t).saturating_sub(others[0].t);
            let gist = gist(&flash.text, &work.differ.noise);
            let nearby = &others[..next_action.map_or(others.len(), |at| at + 1)];
            let is_told = pair
                .dom
                .changes
                .iter()
                .flat_map(|it| [&it.before, &it.after])
                .flatten()
                .any(|text| text.contains(&flash.text));
            if (came_after < SLACK_MS || waited > came_after + SLACK_MS)
                && !is_told
                && !shows(work, other, nearby, &gist)
                && known.insert(gist)
            {
                let text = Some(flash.text.clone());
                let (before, after) = if kind == ChangeKind::Added { (None, text) } else { (text, None) };
                let path =
                    format!("a message that showed for {:.1} s", flash.shown_ms.unwrap_or_default() as f64 / 1000.0);
                pair.details.push(Change::whole(kind, path, before, after));
                pair.state = State::Changed;
            }
        }
    }
}

fn flashes<'a>(record: &'a Logs) -> impl Iterator<Item = &'a Message> {
    record.messages.iter().filter(|message| message.kind == MessageKind::Flash)
}

fn began(flash: &Message) -> u64 {
    flash.t.saturating_sub(flash.shown_ms.unwrap_or_default())
}

/// As "Loading" does, which a quicker server would hardly let show.
fn awaited_a_request(record: &Logs, flash: &Message) -> bool {
    record.exchanges.iter().any(|exchange| {
        let ended = exchange.t.saturating_add(exchange.timings.total_ms as u64);
        exchange.timings.total_ms * 3.0 >= MIN_SHOWN_MS as f64
            && (began(flash)..flash.t.saturating_add(100)).contains(&ended)
            && flash.t < ended.saturating_add(2 * SLACK_MS)
    })
}

/// That step, and the later ones of its tab.
fn from<'a>(record: &'a Logs, number: u32) -> Option<Vec<&'a Step>> {
    let later = &record.steps[record.steps.iter().position(|step| step.step == number)?..];
    Some(later.iter().filter(|step| step.tab == later[0].tab).collect())
}

/// Digits aside, since a count may have moved on.
fn shows(work: &mut Work, record: &Logs, steps: &[&Step], wanted: &str) -> bool {
    let files: HashSet<_> =
        steps.iter().flat_map(|step| [&step.before, &step.after]).flatten().map(|capture| &capture.dom).collect();
    files.into_iter().filter_map(|file| record.run.file(file).ok()).any(|file| {
        let page = work.differ.read(&String::from_utf8_lossy(&file));
        let shown = (0..page.nodes.len()).filter(|&node| page.nodes[node].line.tag == TEXT && page.is_in_view(node));
        gist(
            &shown.filter_map(|node| page.nodes[node].line.text_of("")).collect::<Vec<_>>().join(" "),
            &work.differ.noise,
        )
        .replace(char::is_numeric, "")
        .contains(&wanted.replace(char::is_numeric, ""))
    })
}

/// Its letters and digits, noise aside, since elements split a text in their own way.
fn gist(text: &str, noise: &Noise) -> String {
    noise.scan(text, Place::Shown).without_noise().chars().filter(|it| it.is_alphanumeric()).collect()
}
