//! What has happened since the last reply. It is read from the run's own files, so the agent is told
//! what the record says, redacted as the record is.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use regex::regex;

use super::logs::start_of_response;
use super::reply::Reply;
use crate::clock::now_ms;
use crate::config::Settings;
use crate::diagnose::SourceMaps;
use crate::diff::{self, Change, ChangeKind};
use crate::driver::Page;
use crate::gate::Gate;
use crate::run::{self, Decision, Exchange, JournalEntry, Message, MessageKind, Run, Step, Tail, UNFINISHED};
use crate::terminal::{counted, shortened};

/// Of each kind, in one reply.
const MAX_TOLD: usize = 5;
const MAX_LINE: usize = 200;
const MAX_FRAMES: usize = 3;

pub(super) struct Updates {
    pub(super) dir: PathBuf,
    gate: Arc<Gate>,
    diff_options: Arc<diff::Options>,
    steps: Tail<Step>,
    journal: Tail<JournalEntry>,
    exchanges: Tail<Exchange>,
    messages: Tail<Message>,
    maps: SourceMaps,
    /// The latest messages of pages that the agent has been told.
    said: Vec<String>,
    /// The tab and address that the agent last heard of.
    place: Option<(u32, String)>,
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
            maps: SourceMaps::default(),
            said: Vec::new(),
            place: None,
            dir: dir.into(),
        })
    }

    /// The steps that an action made, and what they changed.
    pub(super) async fn tell_of_steps(&mut self, page: &Page, reply: &mut Reply) {
        let last = async { page.recorder().ok()?.last_step(&page.tab.target).await }.await;
        let mut steps = self.steps.read_until(|step| step.gap.as_deref() == Some(UNFINISHED));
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
        if !page.tab.is_loading {
            let messages = page.new_messages().await;
            messages.iter().for_each(|words| reply.quote(format!("the page says: {words}")));
            self.said.drain(..self.said.len().saturating_sub(MAX_TOLD));
            self.said.extend(messages);
        }
        if reply.is_empty() {
            reply.say("Done; nothing changed.");
        }
    }

    /// What was blocked or is held, what failed, and what the console complained of.
    pub(super) async fn tell_of_trouble(&mut self, page: Option<&Page>, reply: &mut Reply) {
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

        if let Ok(run) = Run::unread(&self.dir) {
            self.tell_of_failures(&run, reply);
            self.tell_of_messages(&run, page, reply).await;
        }
    }

    fn tell_of_failures(&mut self, run: &Run, reply: &mut Reply) {
        let first_id = self.exchanges.count + 1;
        let mut failed =
            Vec::from_iter(self.exchanges.read().into_iter().zip(first_id..).filter(|(it, _)| it.is_http_error()));
        // A rejected save matters more than a missing picture.
        failed.sort_by_key(|(exchange, _)| exchange.kind == run::Kind::Read);
        let failure = |(exchange, _): &(Exchange, usize)| {
            let is_ours = exchange.cause_of_failure().is_some();
            let start = start_of_response(exchange, run).filter(|_| !is_ours).map(|start| format!("\n  {start}"));
            format!(
                "failed {} {}: {}{}",
                exchange.method,
                shortened(&exchange.url, MAX_LINE),
                exchange.outcome(),
                start.unwrap_or_default()
            )
        };
        tell(reply, failed.iter().map(failure), "list_requests");
        failed
            .iter()
            .take(1)
            .for_each(|(_, id)| reply.say(format!("get_request with id: {id} gives the first failed request whole.")));
    }

    async fn tell_of_messages(&mut self, run: &Run, page: Option<&Page>, reply: &mut Reply) {
        let (mut lines, mut errors) = (Vec::new(), Vec::new());
        for message in self.messages.read() {
            let text = shortened(&message.text, MAX_LINE);
            match message.kind {
                _ if message.is_error() => errors.push(("console error", message.with_stack(), message.t)),
                MessageKind::Flash
                    if !self.said.iter().any(|said| squeezed(said).contains(&squeezed(&message.text))) =>
                {
                    lines.push(format!("the page showed for a moment: {text}"));
                }
                MessageKind::Download | MessageKind::Gap => lines.push(format!("{}: {text}", message.kind)),
                _ => {}
            }
        }
        let caught = page.into_iter().flat_map(|page| page.connection.take_caught());
        // Our own scripts have no address.
        errors.extend(
            caught
                .filter(|text| text.contains("http") || !text.contains("\n    at "))
                .map(|text| ("caught by the page", text, now_ms())),
        );
        let mut told = Vec::new();
        for (index, (kind, text, t)) in errors.iter().enumerate() {
            let earlier = errors[..index.min(MAX_TOLD)].iter().position(|(_, known, _)| known == text);
            told.push(match earlier {
                Some(earlier) => String::clone(&told[earlier]),
                None if index < MAX_TOLD => format!("{kind}: {}", brief(&self.maps.mapped(text, *t, run, page).await)),
                None => format!("{kind}: {}", brief(text)),
            });
        }
        tell(reply, told.into_iter().chain(lines), "list_console_errors");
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

/// An error's first line, and the first frames of its stack, the app's own before a library's.
fn brief(error: &str) -> String {
    let mut frames =
        Vec::from_iter(error.lines().skip(1).map(str::trim).filter(|line| line.starts_with("at ")).enumerate());
    frames.sort_by_key(|(_, frame)| frame.contains("node_modules"));
    frames.truncate(MAX_FRAMES);
    frames.sort_unstable();
    let lines = error.lines().take(1).chain(frames.into_iter().map(|(_, frame)| frame));
    Vec::from_iter(lines.map(|line| shortened(line, MAX_LINE))).join("\n  ")
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

/// Markup that is too long gives way to its words.
fn gist(markup: &str) -> String {
    let tag = regex!("<[^>]*(>|…)…?");
    let words = Vec::from_iter(tag.replace_all(markup, " ").split_whitespace()).join(" ");
    let is_cut =
        markup.starts_with('<') && markup.chars().count() > MAX_LINE / 2 && words.contains(char::is_alphanumeric);
    shortened(if is_cut { words.trim_matches(['…', ' ']) } else { markup }, MAX_LINE / 2)
}

fn describe(change: &Change) -> String {
    let place = change.path.rsplit(" > ").next().unwrap_or_default();
    let [before, after] = [&change.before, &change.after].map(|text| text.as_deref().map(gist));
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
