//! Reports to the agent what has happened since the last reply: steps, DOM changes, blocked requests and errors.
//!
//! These are read from the run's log files, so the agent sees exactly what was recorded, with the same redaction.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use regex::regex;

use super::logs::start_of_response;
use super::reply::Reply;
use crate::agent::diagnose::SourceMaps;
use crate::agent::driver::Page;
use crate::compare::{self, Change, ChangeKind, Location};
use crate::config::Settings;
use crate::guard::Guard;
use crate::model::run::{self, Decision, Exchange, Gap, JournalEntry, Message, MessageKind, Step, StepAction};
use crate::store::run::{Run, Tail};
use crate::system::clock::now_ms;
use crate::system::terminal::{counted, shortened};

/// How many items of each kind one reply lists.
const MAX_LISTED: usize = 5;
/// The most characters of one text from a page.
const MAX_LINE: usize = 200;
/// How many frames of an error's stack are shown.
const MAX_FRAMES: usize = 3;
/// The guard logs a refused browser action with one of these in place of an HTTP method.
const ACTION_METHODS: [&str; 4] = ["NAVIGATE", "EVALUATE", "INPUT", "UPLOAD"];

/// Tails the logs of one run, so that each entry is reported to the agent once.
pub(super) struct Updates {
    /// The run's folder.
    pub(super) dir: PathBuf,
    guard: Arc<Guard>,
    diff_options: Arc<compare::Options>,
    steps: Tail<Step>,
    journal: Tail<JournalEntry>,
    exchanges: Tail<Exchange>,
    messages: Tail<Message>,
    maps: SourceMaps,
    /// The alerts, toasts and form errors that were reported most recently, kept so as not to repeat them.
    reported_messages: Vec<String>,
    /// The tab and URL at the last report, for detecting that the agent is on another page.
    place: Option<TabAndUrl>,
}

#[derive(PartialEq)]
struct TabAndUrl {
    tab: u32,
    url: String,
}

/// An error that a page logged or caught.
struct PageError {
    /// The prefix of its line, such as `console error`.
    label: &'static str,
    /// Its message and its stack.
    text: String,
    /// When it happened, in ms since the epoch.
    t: u64,
}

/// A line to quote, and how many times it occurred.
struct Repeats {
    line: String,
    count: usize,
}

impl Updates {
    pub(super) fn of(dir: &Path, guard: Arc<Guard>, settings: &Settings) -> Result<Self> {
        Ok(Self {
            steps: Tail::open(dir.join(run::STEPS))?,
            journal: Tail::open(dir.join(run::GUARD))?,
            exchanges: Tail::open(dir.join(run::NETWORK))?,
            messages: Tail::open(dir.join(run::CONSOLE))?,
            diff_options: compare::Options::from_settings(settings)?.into(),
            guard,
            maps: SourceMaps::default(),
            reported_messages: Vec::new(),
            place: None,
            dir: dir.into(),
        })
    }

    /// Reports the steps that an action produced, and what they changed.
    pub(super) async fn report_steps(&mut self, page: &Page, reply: &mut Reply) {
        let last_step = match page.recorder() {
            Ok(recorder) => recorder.last_step(&page.tab.target).await,
            Err(_) => None,
        };
        let mut steps = self.steps.read_until(|step| step.gap == Some(Gap::Unfinished));
        steps.retain(|step| {
            !matches!(
                step.action,
                StepAction::Mark | StepAction::Inspect | StepAction::Check | StepAction::Edit
            )
        });
        let place = last_step.map(|step| TabAndUrl {
            tab: step.tab,
            url: step.url,
        });
        let has_moved = place != self.place;
        self.place = place;

        for step in &steps[steps.len().saturating_sub(MAX_LISTED)..] {
            reply.quote(step_line(step));
            // After a navigation or a tab switch everything has changed, so the page's heading is shown in place of a
            // diff.
            let is_arrival = matches!(
                step.action,
                StepAction::Navigate | StepAction::Popup | StepAction::Tab | StepAction::Close
            );
            if !is_arrival && !has_moved {
                for line in self.changes(step).await {
                    reply.quote(format!("  {line}"));
                }
            }
            if let Some(gap) = &step.gap {
                reply.quote(format!("  not recorded: {}", shortened(&gap.to_string(), MAX_LINE)));
            }
            if let Some(awaited) = &step.unsettled {
                reply.quote(format!(
                    "  still waiting for {}",
                    shortened(&awaited.to_string(), MAX_LINE)
                ));
            }
        }

        if page.tab.is_loading {
            reply.say("The page is still loading; browser_wait waits for it.");
        } else {
            let is_on_new_page = has_moved || steps.iter().any(|step| step.action == StepAction::Navigate);
            if is_on_new_page && let Ok(state) = page.state().await {
                reply.quote(state.heading());
            }
            self.report_page_messages(page, reply).await;
        }
        if reply.is_empty() {
            reply.say("Done; nothing changed.");
        }
    }

    /// Reports blocked, held and failed requests, and console errors.
    pub(super) async fn report_problems(&mut self, page: Option<&Page>, reply: &mut Reply) {
        self.report_blocked(reply);
        let held = self.guard.holds.list();
        let lines = held
            .iter()
            .map(|held| format!("held {} {}", held.method, shortened(&held.url, MAX_LINE)));
        quote_first_few(reply, lines, "`webwitness pending`");
        if !held.is_empty() {
            reply.say("What is held waits for a person to answer in `webwitness watch`.");
        }
        if let Ok(run) = Run::unread(&self.dir) {
            self.report_failed_requests(&run, reply);
            self.report_console(&run, page, reply).await;
        }
    }

    /// Reports the alerts, toasts and form errors that have appeared since the last call.
    async fn report_page_messages(&mut self, page: &Page, reply: &mut Reply) {
        let messages = page.new_messages().await;
        for words in &messages {
            reply.quote(format!("the page says: {words}"));
        }
        self.reported_messages
            .drain(..self.reported_messages.len().saturating_sub(MAX_LISTED));
        self.reported_messages.extend(messages);
    }

    fn report_blocked(&mut self, reply: &mut Reply) {
        let mut blocked = self.journal.read();
        blocked.retain(|entry| entry.decision == Decision::Blocked);
        // A refused action has already been explained in the call's error.
        if reply.is_error {
            blocked.retain(|entry| !ACTION_METHODS.contains(&entry.method.as_str()));
        }
        let Some(first) = blocked.first() else { return };
        quote_first_few(reply, blocked.iter().map(blocked_line), "list_requests");
        if let Some(remedy) = &first.remedy {
            reply.quote(format!("  for a person to allow it: {remedy}"));
        }
        reply.say(
            "The guard sent nothing of what it blocked. The app is not at fault: do not change it to get round this.",
        );
    }

    fn report_failed_requests(&mut self, run: &Run, reply: &mut Reply) {
        // A request's id is the number of its line in the log.
        let ids = self.exchanges.count + 1..;
        let numbered = ids.zip(self.exchanges.read());
        let mut failed = Vec::from_iter(numbered.filter(|(_, exchange)| exchange.is_http_error()));
        // List failed writes first, since a rejected save matters more than a missing image.
        failed.sort_by_key(|(_, exchange)| exchange.kind == run::Kind::Read);
        quote_first_few(
            reply,
            failed.iter().map(|(_, exchange)| failure_line(exchange, run)),
            "list_requests",
        );
        if let Some((id, _)) = failed.first() {
            reply.say(format!(
                "get_request with id: {id} gives the first failed request whole."
            ));
        }
    }

    /// Reports console errors, caught exceptions, downloads, recording gaps, and text that the page showed only
    /// briefly.
    async fn report_console(&mut self, run: &Run, page: Option<&Page>, reply: &mut Reply) {
        let mut errors = Vec::new();
        let mut other_lines = Vec::new();
        for message in self.messages.read() {
            let text = shortened(&message.text, MAX_LINE);
            if message.is_error() {
                errors.push(PageError {
                    label: "console error",
                    text: message.with_stack(),
                    t: message.t,
                });
            } else if message.kind == MessageKind::Flash && !self.was_reported(&message.text) {
                other_lines.push(format!("the page showed for a moment: {text}"));
            } else if matches!(message.kind, MessageKind::Download | MessageKind::Gap) {
                other_lines.push(format!("{}: {text}", message.kind));
            }
        }
        for text in page.into_iter().flat_map(|page| page.connection.take_caught()) {
            // Skip exceptions from our own injected scripts, whose stack frames have no URL.
            let is_ours = text.contains("\n    at ") && !text.contains("http");
            if !is_ours {
                errors.push(PageError {
                    label: "caught by the page",
                    text,
                    t: now_ms(),
                });
            }
        }
        let error_lines = self.error_lines(&errors, run, page).await;
        quote_first_few(reply, error_lines.into_iter().chain(other_lines), "list_console_errors");
    }

    /// Formats each error. Only the first few are resolved through source maps, and a repeat of one of those reuses its
    /// line.
    async fn error_lines(&mut self, errors: &[PageError], run: &Run, page: Option<&Page>) -> Vec<String> {
        let mut lines = Vec::<String>::new();
        for (index, PageError { label, text, t }) in errors.iter().enumerate() {
            let earlier = errors[..index.min(MAX_LISTED)]
                .iter()
                .position(|earlier| earlier.text == *text);
            let line = match earlier {
                Some(earlier) => lines[earlier].clone(),
                None if index < MAX_LISTED => {
                    format!("{label}: {}", brief_error(&self.maps.mapped(text, *t, run, page).await))
                }
                None => format!("{label}: {}", brief_error(text)),
            };
            lines.push(line);
        }
        lines
    }

    /// Whether this text was already reported as an alert, toast or form error. White space is ignored.
    fn was_reported(&self, text: &str) -> bool {
        let squeezed = |text: &str| String::from_iter(text.split_whitespace());
        self.reported_messages
            .iter()
            .any(|reported| squeezed(reported).contains(&squeezed(text)))
    }

    /// A line for each of the first few changes that a step made to the DOM.
    async fn changes(&self, step: &Step) -> Vec<String> {
        let (Some(before), Some(after)) = (&step.before, &step.after) else {
            return Vec::new();
        };
        let paths = [before, after].map(|capture| self.dir.join(&capture.dom));
        let options = self.diff_options.clone();
        let compare = move || {
            let [before, after] = paths.map(std::fs::read_to_string);
            Some(compare::dom_changes(&before.ok()?, &after.ok()?, &options))
        };
        let Ok(Some(changes)) = tokio::task::spawn_blocking(compare).await else {
            return Vec::new();
        };
        let mut lines = Vec::from_iter(changes.changes.iter().take(MAX_LISTED).map(change_line));
        let omitted = changes.count() - lines.len();
        if omitted > 0 {
            lines.push(format!("and {}", counted(omitted, "more change")));
        }
        // Nobody expects a scroll or a script to change the DOM.
        if changes.is_empty() && !matches!(step.action, StepAction::Scroll | StepAction::Evaluate) {
            let has_redrawn = before.screenshot != after.screenshot;
            let words = if has_redrawn {
                "only pixels changed"
            } else {
                "nothing changed"
            };
            lines.push(words.into());
        }
        lines
    }
}

/// Formats a step as `step 3: LABEL`. A navigation's URL is left out, since the page's heading has it.
fn step_line(step: &Step) -> String {
    let has_address = step.action == StepAction::Navigate && step.label.contains("://");
    let label = if has_address { "navigate" } else { &step.label };
    format!(
        "step {}: {}",
        step.step,
        shortened(label, MAX_LINE / 2).replace('\n', " ")
    )
}

fn blocked_line(entry: &JournalEntry) -> String {
    let mut line = format!(
        "blocked {} {}: {}",
        entry.method,
        shortened(&entry.url, MAX_LINE),
        entry.reason
    );
    if let Some(rule) = &entry.rule {
        line += &format!(" (rule {rule})");
    }
    line
}

fn failure_line(exchange: &Exchange, run: &Run) -> String {
    let mut line = format!(
        "failed {} {}: {}",
        exchange.method,
        shortened(&exchange.url, MAX_LINE),
        exchange.outcome()
    );
    // If the server was not reached, the response is the proxy's own and says nothing more.
    if exchange.cause_of_failure().is_none()
        && let Some(start) = start_of_response(exchange, run)
    {
        line += &format!("\n  {start}");
    }
    line
}

/// Returns an error's first line and a few stack frames, in their original order. The app's frames are preferred to
/// those in `node_modules`.
fn brief_error(error: &str) -> String {
    let frames = error
        .lines()
        .skip(1)
        .map(str::trim)
        .filter(|line| line.starts_with("at "));
    let mut numbered = Vec::from_iter(frames.enumerate());
    numbered.sort_by_key(|(_, frame)| frame.contains("node_modules"));
    numbered.truncate(MAX_FRAMES);
    numbered.sort_by_key(|(number, _)| *number);
    let lines = error
        .lines()
        .take(1)
        .chain(numbered.into_iter().map(|(_, frame)| frame));
    Vec::from_iter(lines.map(|line| shortened(line, MAX_LINE))).join("\n  ")
}

/// Shortens a value. Markup that is too long is reduced to its text first.
fn shortened_value(value: &str) -> String {
    let limit = MAX_LINE / 2;
    if value.starts_with('<') && value.chars().count() > limit {
        // The value may already be truncated, so a tag can end with an ellipsis in place of `>`.
        let without_tags = regex!("<[^>]*(>|…)…?").replace_all(value, " ");
        let words = Vec::from_iter(without_tags.split_whitespace()).join(" ");
        if words.contains(char::is_alphanumeric) {
            return shortened(words.trim_matches(['…', ' ']), limit);
        }
    }
    shortened(value, limit)
}

/// A change to the DOM in brief. It names the element without its ancestors.
fn change_line(change: &Change) -> String {
    let element = match &change.location {
        Location::Element(path) => path.last().map(ToString::to_string),
        _ => None,
    };
    let element = element.unwrap_or_default();
    let values = [&change.before, &change.after].map(|value| value.as_deref().map(shortened_value));
    let [before, after] = values.each_ref().map(|value| value.as_deref().unwrap_or_default());
    let [was, now] = values
        .each_ref()
        .map(|value| value.as_ref().map_or("none".into(), |value| format!("{value:?}")));
    match (change.kind, &change.attribute) {
        (ChangeKind::Added, _) => format!("{element}: added {after}"),
        (ChangeKind::Removed, _) => format!("{element}: removed {before}"),
        // An attribute such as `disabled` has no value, and is only there or not.
        (_, Some(attribute)) if before.is_empty() && after.is_empty() => {
            let verb = if change.after.is_some() { "gained" } else { "lost" };
            format!("{element}: {verb} {attribute}")
        }
        (_, Some(attribute)) => format!("{element} {attribute}: {was} → {now}"),
        (_, None) => format!("{element}: {was} → {now}"),
    }
}

/// Quotes the first few lines, with repeats counted. `source` names the tool or command that shows the rest.
fn quote_first_few(reply: &mut Reply, lines: impl Iterator<Item = String>, source: &str) {
    let mut listed = Vec::<Repeats>::new();
    let mut omitted = 0;
    for line in lines {
        if let Some(known) = listed.iter_mut().find(|known| known.line == line) {
            known.count += 1;
        } else if listed.len() < MAX_LISTED {
            listed.push(Repeats { line, count: 1 });
        } else {
            omitted += 1;
        }
    }
    for Repeats { line, count } in listed {
        reply.quote(if count > 1 { format!("{count}× {line}") } else { line });
    }
    if omitted > 0 {
        reply.quote(format!("and {omitted} more, which {source} shows"));
    }
}
