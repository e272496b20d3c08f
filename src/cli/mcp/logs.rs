//! The tools `list_requests`, `get_request` and `list_console_errors`, which read the run's own logs.
//!
//! A request's id is its line number in the network log, counting from 1. The doc comments on the arguments' fields
//! are the descriptions that an agent reads.

use std::collections::VecDeque;
use std::path::PathBuf;

use anyhow::{Context, Result};
use regex::regex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::reply::Reply;
use crate::agent::diagnose::SourceMaps;
use crate::agent::driver::Driver;
use crate::model::run::{Body, Decision, Exchange, Headers, Message, Source, header};
use crate::store::run::Run;
use crate::system::terminal::{counted, shortened};

/// How many entries are listed if the agent gives no limit.
const DEFAULT_LISTED: usize = 30;
/// An address or an excerpt is shortened to this many characters.
const MAX_LINE: usize = 400;
/// A console error with its stack is shortened to this many characters.
const MAX_MESSAGE: usize = 4000;
/// The most characters of a request's description that one `get_request` call returns.
const PAGE_CHARACTERS: usize = 12_000;
/// How much of a response is read for an excerpt. An error page may have this much markup and CSS before its text.
const SEARCHED_BYTES: u64 = 64 << 10;
/// A body counts as binary if there is a zero byte among this many at its start.
const SNIFFED_BYTES: usize = 100;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Listing {
    /// Only lines with this text, such as blocked, POST or /api/
    filter: Option<String>,
    /// Of the latest; 30 unless given
    limit: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct WantedRequest {
    /// Part of its address; the latest match is taken
    url: Option<String>,
    id: Option<usize>,
    /// Where a cut answer ended
    #[serde(default)]
    offset: usize,
}

/// The last entries of a log that pass a [`Listing`]'s filter.
struct Latest<T> {
    entries: VecDeque<T>,
    /// How many entries passed the filter, including those that the limit left out.
    total: usize,
}

/// Lists the latest requests, except those that were dropped.
pub(super) fn requests(driver: &Driver, listing: Listing) -> Result<Reply> {
    let exchanges = latest_run(driver)?.exchanges()?.flatten();
    let lines = exchanges
        .zip(1..)
        .filter(|(exchange, _)| exchange.decision != Decision::Dropped)
        .map(|(exchange, id)| request_line(&exchange, id));
    let latest = listing.select(lines, String::clone);
    let mut reply = Reply::saying(latest.summary("request"));
    for line in latest.entries {
        reply.quote(line);
    }
    Ok(reply)
}

/// Describes one request in full. A long description is paged with `offset`.
pub(super) fn request(driver: &Driver, wanted: WantedRequest) -> Result<Reply> {
    let run = latest_run(driver)?;
    // Take the latest match, but prefer the app's own requests to preflights, favicons and source maps.
    let is_apps_own = |exchange: &Exchange| exchange.method != "OPTIONS" && !exchange.is_unbidden();
    let (exchange, id) = run
        .exchanges()?
        .flatten()
        .zip(1..)
        .filter(|(exchange, id)| wanted.matches(exchange, *id))
        .max_by_key(|(exchange, _)| (is_apps_own(exchange), exchange.t))
        .context("No request that has ended fits. Call list_requests, which gives each one's id.")?;

    let description = describe_exchange(&exchange, &run);
    let part: String = description.chars().skip(wanted.offset).take(PAGE_CHARACTERS).collect();
    let total = description.chars().count();
    let end = wanted.offset.saturating_add(PAGE_CHARACTERS);
    let mut reply = Reply::quoting(part);
    if end < total {
        reply.say(format!(
            "This was cut after {end} of {total} characters. Go on with id: {id}, offset: {end}."
        ));
    } else {
        reply.say(format!("That is request {id}, to its end."));
    }
    Ok(reply)
}

/// Returns an excerpt from the start of a response, without markup, or `None` if its body is missing, blank or binary.
pub(super) fn start_of_response(exchange: &Exchange, run: &Run) -> Option<String> {
    let hash = exchange.response_body.as_ref()?.sha256.as_deref()?;
    let start = run.body_start(hash, SEARCHED_BYTES).ok()?;
    if start.contains(&0) {
        return None;
    }
    let mut text = String::from_utf8_lossy(&start);
    let content_type = header(&exchange.response_headers, "content-type");
    if content_type.is_some_and(|content_type| content_type.contains("html")) {
        text = without_markup(&text).into();
    }
    let words: Vec<_> = text.split_whitespace().collect();
    if words.is_empty() {
        return None;
    }
    Some(shortened(&words.join(" "), MAX_LINE))
}

/// Lists the latest console errors, with their stacks mapped to the original sources.
pub(super) async fn console_errors(driver: &Driver, listing: Listing) -> Result<Reply> {
    let run = latest_run(driver)?;
    let page = driver.page().ok();
    let errors = run.messages()?.flatten().filter(Message::is_error);
    let latest = listing.select(errors, |message| {
        let location = message.location.as_deref().unwrap_or_default();
        format!("{}{} {location}", step_prefix(message.step), message.with_stack())
    });

    let mut reply = Reply::saying(latest.summary("console error"));
    let mut maps = SourceMaps::default();
    for message in latest.entries {
        let text = maps.mapped(&message.with_stack(), message.t, &run, page.as_ref()).await;
        let mut line = format!("{}{}", step_prefix(message.step), shortened(&text, MAX_MESSAGE));
        let has_stack = text.contains("\n    at ");
        if !has_stack && let Some(location) = &message.location {
            line += &format!(" ({})", shortened(location, MAX_LINE));
        }
        reply.quote(line);
    }
    Ok(reply)
}

impl Listing {
    /// Keeps the last entries whose `text_of` contains the filter, ignoring case.
    fn select<T>(self, entries: impl Iterator<Item = T>, text_of: impl Fn(&T) -> String) -> Latest<T> {
        let filter = self.filter.unwrap_or_default().to_lowercase();
        let limit = self.limit.unwrap_or(DEFAULT_LISTED);
        let mut latest = Latest {
            entries: VecDeque::new(),
            total: 0,
        };
        for entry in entries.filter(|entry| text_of(entry).to_lowercase().contains(&filter)) {
            latest.total += 1;
            latest.entries.push_back(entry);
            if latest.entries.len() > limit {
                latest.entries.pop_front();
            }
        }
        latest
    }
}

impl<T> Latest<T> {
    /// Says how many entries there are, and how many of them are shown. `noun` names one entry.
    fn summary(&self, noun: &str) -> String {
        let shown = self.entries.len();
        let total = counted(self.total, noun);
        if shown < self.total {
            format!("This was cut to the last {shown} of {total}.")
        } else {
            format!("{total}.")
        }
    }
}

impl WantedRequest {
    /// An id takes precedence over an address. With neither, every request matches.
    fn matches(&self, exchange: &Exchange, id: usize) -> bool {
        if let Some(wanted_id) = self.id {
            return wanted_id == id;
        }
        let Some(part) = &self.url else { return true };
        format!("{} {}", exchange.method, exchange.url).contains(part.trim())
    }
}

/// Describes a request in one line, with the guard's decision and the result.
fn request_line(exchange: &Exchange, id: usize) -> String {
    let decision = exchange.decision;
    let result = if decision == Decision::Blocked {
        format!("blocked: {}", exchange.reason)
    } else if exchange.source == Source::Simulated {
        exchange.outcome()
    } else if let Some(status) = exchange.status {
        format!("{decision}, {status}")
    } else if let Some(error) = &exchange.error {
        format!("{decision}, {error}")
    } else {
        format!("{decision}, no answer")
    };
    let url = shortened(&exchange.url, MAX_LINE);
    format!(
        "{}{} {url} {result} (id {id})",
        step_prefix(exchange.step),
        exchange.method
    )
}

/// Describes a request with its outcome, and with a section for each of its headers and bodies that is not empty.
fn describe_exchange(exchange: &Exchange, run: &Run) -> String {
    let outcome = if exchange.decision.went_through() {
        exchange.outcome()
    } else {
        format!("{}: {}", exchange.decision, exchange.reason)
    };
    let mut description = format!(
        "{}{} {}\n{outcome}, in {:.0} ms",
        step_prefix(exchange.step),
        exchange.method,
        exchange.url,
        exchange.timings.total_ms
    );
    let sections = [
        ("request headers", describe_headers(&exchange.request_headers)),
        ("request body", describe_body(exchange.request_body.as_ref(), run)),
        ("response headers", describe_headers(&exchange.response_headers)),
        ("response body", describe_body(exchange.response_body.as_ref(), run)),
        ("messages", describe_body(exchange.messages.as_ref(), run)),
    ];
    for (title, text) in sections {
        if !text.is_empty() {
            description += &format!("\n{title}:{text}");
        }
    }
    description
}

/// Writes each header on a new, indented line.
fn describe_headers(headers: &Headers) -> String {
    headers
        .iter()
        .map(|(name, value)| format!("\n  {name}: {value}"))
        .collect()
}

/// Writes a body on a new line, or why it cannot be shown. Writes nothing if there was no body.
fn describe_body(body: Option<&Body>, run: &Run) -> String {
    let Some(body) = body.filter(|body| body.size > 0 || body.sha256.is_some()) else {
        return String::new();
    };
    let Ok(Some(bytes)) = run.body(body) else {
        let why = body.omitted.as_deref().unwrap_or("its file cannot be read");
        return format!("\n(not recorded: {why})");
    };
    if bytes.iter().take(SNIFFED_BYTES).any(|byte| *byte == 0) {
        return format!("\n({} bytes, not text)", body.size);
    }
    let mut text = format!("\n{}", String::from_utf8_lossy(&bytes));
    if body.truncated {
        text += "\n(only the start was recorded)";
    }
    text
}

/// Reduces HTML to its text. The HTML may end in the middle of a style or a script.
fn without_markup(html: &str) -> String {
    let markup = regex!(r"(?is)<style.*?(</style>|$)|<script.*?(</script>|$)|<[^>]*>");
    html_escape::decode_html_entities(&markup.replace_all(html, " ")).into_owned()
}

/// Opens the run that is being recorded, or else the last one that ended.
fn latest_run(driver: &Driver) -> Result<Run> {
    let dir = driver
        .run()
        .map(|run| run.writer.dir())
        .or(driver.sealed.last().map(PathBuf::as_path));
    Run::open(dir.context("Nothing is recorded yet. Call browser_open with a URL.")?)
}

/// Returns a prefix such as `step 3: `, or an empty string for an entry that belongs to no step.
fn step_prefix(step: Option<u32>) -> String {
    step.map(|step| format!("step {step}: ")).unwrap_or_default()
}
