//! `list_requests`, `get_request` and `list_console_errors`. A request's id is its line in the network log, from 1.

use std::collections::VecDeque;
use std::path::PathBuf;

use anyhow::{Context, Result};
use regex::regex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::reply::Reply;
use crate::diagnose::SourceMaps;
use crate::driver::Driver;
use crate::run::{Body, Decision, Exchange, Headers, Message, Run, header};
use crate::terminal::{counted, shortened};

const DEFAULT_LISTED: usize = 30;
const MAX_LINE: usize = 400;
const MAX_MESSAGE: usize = 4000;
const PAGE_CHARACTERS: usize = 12_000;
/// An error page may have this much markup and style before its words.
const SEARCHED_BYTES: u64 = 64 << 10;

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

pub(super) fn requests(driver: &Driver, listing: Listing) -> Result<Reply> {
    let line = |(exchange, id): (Exchange, usize)| {
        let Exchange { method, url, decision, reason, status, error, .. } = &exchange;
        let result = match (decision, status) {
            (Decision::Dropped, _) => return None,
            (Decision::Blocked, _) => format!("blocked: {reason}"),
            (_, Some(status)) => format!("{decision}, {status}"),
            (_, None) => format!("{decision}, {}", error.as_deref().unwrap_or("no answer")),
        };
        Some(format!("{}{method} {} {result} (id {id})", in_step(exchange.step), shortened(url, MAX_LINE)))
    };
    let lines = latest_run(driver)?.exchanges()?.flatten().zip(1..).filter_map(line);
    let (latest, mut reply) = listing.of(lines, String::clone, "request");
    latest.into_iter().for_each(|line| reply.quote(line));
    Ok(reply)
}

pub(super) fn request(driver: &Driver, WantedRequest { url, id, offset }: WantedRequest) -> Result<Reply> {
    let run = latest_run(driver)?;
    let is_wanted = |(exchange, number): &(Exchange, usize)| match (id, &url) {
        (Some(id), _) => id == *number,
        (_, Some(part)) => format!("{} {}", exchange.method, exchange.url).contains(part.trim()),
        _ => true,
    };
    // What the browser asks by itself is meant only if nothing else fits.
    let rank = |(it, _): &(Exchange, usize)| (it.method != "OPTIONS" && !it.is_unbidden(), it.t);
    let found = run.exchanges()?.flatten().zip(1..).filter(is_wanted).max_by_key(rank);
    let (exchange, id) =
        found.context("No request that has ended fits. Call list_requests, which gives each one's id.")?;
    let whole = written(&exchange, &run);
    let (total, end) = (whole.chars().count(), offset.saturating_add(PAGE_CHARACTERS));
    let mut reply = Reply::quoting(whole.chars().skip(offset).take(PAGE_CHARACTERS).collect::<String>());
    reply.say(match end < total {
        true => format!("This was cut after {end} of {total} characters. Go on with id: {id}, offset: {end}."),
        false => format!("That is request {id}, to its end."),
    });
    Ok(reply)
}

/// The first words of a response, without markup.
pub(super) fn start_of_response(exchange: &Exchange, run: &Run) -> Option<String> {
    let markup = regex!(r"(?is)<style.*?(</style>|$)|<script.*?(</script>|$)|<[^>]*>");
    let start = run.body_start(exchange.response_body.as_ref()?.sha256.as_deref()?, SEARCHED_BYTES).ok()?;
    let text = String::from_utf8_lossy(&start);
    let is_page = header(&exchange.response_headers, "content-type").is_some_and(|it| it.contains("html"));
    let text = if is_page {
        html_escape::decode_html_entities(&markup.replace_all(&text, " ")).into_owned().into()
    } else {
        text
    };
    let words = Vec::from_iter(text.split_whitespace()).join(" ");
    (!words.is_empty() && !start.contains(&0)).then(|| shortened(&words, MAX_LINE))
}

pub(super) async fn console_errors(driver: &Driver, listing: Listing) -> Result<Reply> {
    let (run, page, mut maps) = (latest_run(driver)?, driver.page().ok(), SourceMaps::default());
    let errors = run.messages()?.flatten().filter(Message::is_error);
    let searched = |it: &Message| {
        format!("{}{} {}", in_step(it.step), it.with_stack(), it.location.as_deref().unwrap_or_default())
    };
    let (latest, mut reply) = listing.of(errors, searched, "console error");
    for message in latest {
        let text = maps.mapped(&message.with_stack(), message.t, &run, page.as_ref()).await;
        let place = message.location.filter(|_| !text.contains("\n    at "));
        let place = place.map(|place| format!(" ({})", shortened(&place, MAX_LINE))).unwrap_or_default();
        reply.quote(format!("{}{}{place}", in_step(message.step), shortened(&text, MAX_MESSAGE)));
    }
    Ok(reply)
}

impl Listing {
    /// The latest of those that fit, and a reply that says how many do.
    fn of<T>(self, items: impl Iterator<Item = T>, text_of: impl Fn(&T) -> String, noun: &str) -> (VecDeque<T>, Reply) {
        let (filter, limit) = (self.filter.unwrap_or_default().to_lowercase(), self.limit.unwrap_or(DEFAULT_LISTED));
        let (mut latest, mut total) = (VecDeque::new(), 0);
        for item in items.filter(|item| text_of(item).to_lowercase().contains(&filter)) {
            latest.push_back(item);
            latest.drain(..latest.len().saturating_sub(limit));
            total += 1;
        }
        let words = match latest.len() {
            shown if shown < total => format!("This was cut to the last {shown} of {}.", counted(total, noun)),
            _ => format!("{}.", counted(total, noun)),
        };
        (latest, Reply::saying(words))
    }
}

fn written(exchange: &Exchange, run: &Run) -> String {
    let headers =
        |headers: &Headers| headers.iter().map(|(name, value)| format!("\n  {name}: {value}")).collect::<String>();
    let body = |body: &Option<Body>| {
        let Some(body) = body.as_ref().filter(|body| body.size > 0 || body.sha256.is_some()) else {
            return String::new();
        };
        let cut = if body.truncated { "\n(only the start was recorded)" } else { "" };
        match run.body(body) {
            Ok(Some(bytes)) if bytes.iter().take(100).any(|byte| *byte == 0) => {
                format!("\n({} bytes, not text)", body.size)
            }
            Ok(Some(bytes)) => format!("\n{}{cut}", String::from_utf8_lossy(&bytes)),
            _ => format!("\n(not recorded: {})", body.omitted.as_deref().unwrap_or("its file cannot be read")),
        }
    };
    let Exchange { method, url, decision, reason, timings, .. } = exchange;
    let outcome = if decision.went_through() { exchange.outcome() } else { format!("{decision}: {reason}") };
    let parts = [
        ("request headers", headers(&exchange.request_headers)),
        ("request body", body(&exchange.request_body)),
        ("response headers", headers(&exchange.response_headers)),
        ("response body", body(&exchange.response_body)),
        ("messages", body(&exchange.messages)),
    ];
    let parts = parts.iter().filter(|(_, text)| !text.is_empty()).map(|(title, text)| format!("\n{title}:{text}"));
    format!(
        "{}{method} {url}\n{outcome}, in {:.0} ms{}",
        in_step(exchange.step),
        timings.total_ms,
        parts.collect::<String>()
    )
}

/// The run being recorded, or else the last one.
fn latest_run(driver: &Driver) -> Result<Run> {
    let dir = driver.run().map(|run| run.writer.dir()).or(driver.sealed.last().map(PathBuf::as_path));
    Run::open(dir.context("Nothing is recorded yet. Call browser_open with a URL.")?)
}

fn in_step(step: Option<u32>) -> String {
    step.map(|step| format!("step {step}: ")).unwrap_or_default()
}
