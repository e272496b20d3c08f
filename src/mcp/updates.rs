//! What has happened since the last reply. It is read from the run's own files, so the agent is told
//! what the record says, redacted as the record is.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;

use super::reply::Reply;
use crate::config::Settings;
use crate::diff::{self, Change, ChangeKind};
use crate::driver::Page;
use crate::gate::Gate;
use crate::run::{self, Decision, Exchange, JournalEntry, Message, MessageKind, Step};
use crate::terminal::{counted, shortened};

/// Of each kind, in one reply.
const MAX_TOLD: usize = 5;
const MAX_LINE: usize = 200;

pub(super) struct Updates {
    pub(super) dir: PathBuf,
    gate: Arc<Gate>,
    diff_options: Arc<diff::Options>,
    steps: Tail<Step>,
    journal: Tail<JournalEntry>,
    exchanges: Tail<Exchange>,
    messages: Tail<Message>,
    /// The tab and address that the agent last heard of.
    place: Option<(u32, String)>,
}

/// Follows a log as it grows.
struct Tail<T> {
    reader: BufReader<File>,
    /// The start of a line that is still being written.
    line: Vec<u8>,
    lines: PhantomData<T>,
}

impl Updates {
    pub(super) fn of(dir: &Path, gate: Arc<Gate>, settings: &Settings) -> Result<Self> {
        Ok(Self {
            steps: Tail::open(dir.join(run::STEPS))?,
            journal: Tail::open(dir.join(run::GUARD))?,
            exchanges: Tail::open(dir.join(run::NETWORK))?,
            messages: Tail::open(dir.join(run::CONSOLE))?,
            diff_options: diff::Options::from_settings(settings)?.into(),
            gate,
            place: None,
            dir: dir.into(),
        })
    }

    /// The steps that an action made, and what they changed.
    pub(super) async fn tell_of_steps(&mut self, page: &Page, reply: &mut Reply) {
        let last = async { page.recorder().ok()?.last_step(&page.tab.target).await }.await;
        let mut steps = self.steps.read();
        steps.retain(|step| !["mark", "inspect"].contains(&step.action.as_str()));
        let place = last.map(|step| (step.tab, step.url));
        let has_moved = place != std::mem::replace(&mut self.place, place.clone());
        for step in &steps[steps.len().saturating_sub(MAX_TOLD)..] {
            let is_arrival = ["navigate", "popup", "tab", "close"].contains(&step.action.as_str());
            let label = if step.action == "navigate" && step.label.contains("://") { "navigate" } else { &step.label };
            reply.quote(format!("step {}: {}", step.step, shortened(label, MAX_LINE / 2).replace('\n', " ")));
            if !is_arrival && !has_moved {
                self.changes(step).await.into_iter().for_each(|line| reply.quote(format!("  {line}")));
            }
            step.gap.iter().for_each(|why| reply.quote(format!("  not recorded: {}", shortened(why, MAX_LINE))));
            step.unsettled
                .iter()
                .for_each(|what| reply.quote(format!("  still waiting for {}", shortened(what, MAX_LINE))));
        }
        if page.tab.is_loading {
            reply.say("The page is still loading; browser_wait waits for it.");
        } else if (has_moved || steps.iter().any(|step| step.action == "navigate"))
            && let Ok(state) = page.state().await
        {
            reply.quote(state.heading());
        }
        if reply.is_empty() {
            reply.say("Done; nothing changed.");
        }
    }

    /// What was blocked or is held, what failed, and what the console complained of.
    pub(super) fn tell_of_trouble(&mut self, reply: &mut Reply) {
        let mut blocked = self.journal.read();
        blocked.retain(|entry| entry.decision == Decision::Blocked);
        // An action that was refused has had its explanation as the call's error.
        blocked.retain(|entry| {
            !(reply.is_error && ["NAVIGATE", "EVALUATE", "INPUT", "UPLOAD"].contains(&entry.method.as_str()))
        });
        let blocking = |entry: &JournalEntry| {
            let rule = entry.rule.as_ref().map(|rule| format!(" (rule {rule})")).unwrap_or_default();
            format!("blocked {} {}: {}{rule}", entry.method, shortened(&entry.url, MAX_LINE), entry.reason)
        };
        tell(reply, blocked.iter().map(blocking), "list_requests");
        if let Some(first) = blocked.first() {
            first.remedy.iter().for_each(|remedy| reply.quote(format!("  for a person to allow it: {remedy}")));
            reply.say("The guard sent nothing of what it blocked. The app is not at fault: do not change it to get round this.");
        }
        let held = self.gate.holds.list();
        tell(
            reply,
            held.iter().map(|held| format!("held {} {}", held.method, shortened(&held.url, MAX_LINE))),
            "`webwitness pending`",
        );
        if !held.is_empty() {
            reply.say("What is held waits for a person to answer in `webwitness watch`.");
        }

        let failure = |exchange: &Exchange| {
            let status = exchange.status.map(|status| status.to_string());
            let why = exchange.error.as_ref().or(status.as_ref())?;
            Some(format!("failed {} {}: {why}", exchange.method, shortened(&exchange.url, MAX_LINE)))
        };
        tell(reply, self.exchanges.read().iter().filter(|it| it.is_http_error()).filter_map(failure), "list_requests");
        let remark = |message: &Message| match message.kind {
            _ if message.is_error() => {
                Some(format!("console error: {}", shortened(message.text.lines().next()?, MAX_LINE)))
            }
            MessageKind::Download | MessageKind::Gap => {
                Some(format!("{}: {}", message.kind, shortened(&message.text, MAX_LINE)))
            }
            _ => None,
        };
        tell(reply, self.messages.read().iter().filter_map(remark), "list_console_errors");
    }

    async fn changes(&self, step: &Step) -> Vec<String> {
        let Some((before, after)) = step.before.as_ref().zip(step.after.as_ref()) else { return Vec::new() };
        let has_redrawn = before.screenshot != after.screenshot;
        let [before, after] = [before, after].map(|capture| self.dir.join(&capture.dom));
        let options = self.diff_options.clone();
        let compare = move || {
            let [before, after] = [before, after].map(std::fs::read_to_string);
            Some(diff::dom_changes(&before.ok()?, &after.ok()?, &options))
        };
        let Ok(Some(changes)) = tokio::task::spawn_blocking(compare).await else { return Vec::new() };
        let mut lines: Vec<_> = changes.changes.iter().take(MAX_TOLD).map(describe).collect();
        match changes.count() - lines.len() {
            0 if ["scroll", "evaluate"].contains(&step.action.as_str()) => {}
            0 if lines.is_empty() => {
                lines.push(if has_redrawn { "only pixels changed" } else { "nothing changed" }.into())
            }
            0 => {}
            more => lines.push(format!("and {}", counted(more, "more change"))),
        }
        lines
    }
}

impl<T: DeserializeOwned> Tail<T> {
    fn open(path: PathBuf) -> Result<Self> {
        let file = File::open(&path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self { reader: BufReader::new(file), line: Vec::new(), lines: PhantomData })
    }

    fn read(&mut self) -> Vec<T> {
        let mut items = Vec::new();
        while self.reader.read_until(b'\n', &mut self.line).is_ok() && self.line.ends_with(b"\n") {
            items.extend(serde_json::from_slice(&self.line).ok());
            self.line.clear();
        }
        items
    }
}

fn describe(change: &Change) -> String {
    let place = change.path.rsplit(" > ").next().unwrap_or_default();
    let [before, after] =
        [&change.before, &change.after].map(|text| text.as_deref().map(|text| shortened(text, MAX_LINE / 2)));
    let side = |text: &Option<String>| text.as_ref().map_or("none".into(), |text| format!("{text:?}"));
    match (change.kind, &change.attribute) {
        (ChangeKind::Added, _) => format!("{place}: added {}", after.unwrap_or_default()),
        (ChangeKind::Removed, _) => format!("{place}: removed {}", before.unwrap_or_default()),
        (_, Some(attribute)) if [&before, &after].iter().all(|text| text.as_ref().is_none_or(String::is_empty)) => {
            format!("{place}: {} {attribute}", if after.is_some() { "gained" } else { "lost" })
        }
        (_, Some(attribute)) => format!("{place} {attribute}: {} → {}", side(&before), side(&after)),
        (_, None) => format!("{place}: {} → {}", side(&before), side(&after)),
    }
}

/// Quotes the first few, with repeats counted.
fn tell(reply: &mut Reply, lines: impl Iterator<Item = String>, source: &str) {
    let (mut told, mut more) = (Vec::<(String, usize)>::new(), 0);
    for line in lines {
        match told.iter().position(|(known, _)| *known == line) {
            Some(index) => told[index].1 += 1,
            None if told.len() < MAX_TOLD => told.push((line, 1)),
            None => more += 1,
        }
    }
    told.into_iter().for_each(|(line, count)| reply.quote(if count > 1 { format!("{count}× {line}") } else { line }));
    if more > 0 {
        reply.quote(format!("and {more} more, which {source} shows"));
    }
}
