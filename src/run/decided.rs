//! The journal's decisions, each with what its request held and what came of it.

use std::collections::{HashMap, HashSet, VecDeque};

use anyhow::Result;
use regex::regex;
use serde::Serialize;

use super::format::{Body, Decision, Exchange, JournalEntry, Kind, Status, header};
use super::reader::Run;
use crate::terminal::shortened;

const MAX_SENT: usize = 300;
const MAX_FORM_BYTES: u64 = 256 << 10;
/// What is let through under these names is no request, and gets no answer.
const UNANSWERED: [&str; 5] = ["MESSAGE", "UPLOAD", "DOWNLOAD", "EVALUATE", "CONNECT"];

#[derive(Debug, Serialize)]
pub(crate) struct Decided {
    #[serde(flatten)]
    pub(crate) entry: JournalEntry,
    /// Its exchange's place in the network log, from 0.
    pub(crate) line: Option<usize>,
    pub(crate) request_body: Option<Body>,
    /// The start of that body, or of its message.
    pub(crate) sent: Option<String>,
    /// Of one that went through.
    pub(crate) outcome: Option<String>,
    pub(crate) failed: bool,
}

impl Decided {
    pub(crate) fn all_of(run: &Run) -> Result<Vec<Self>> {
        let journal: Vec<_> = run.journal()?.collect::<Result<_>>()?;
        let exchanges = exchanges_of(&journal, run)?;
        Ok(journal.into_iter().zip(exchanges).map(|(entry, exchange)| Self::of(entry, exchange, run)).collect())
    }

    /// Equal for those that a reviewer could not tell apart. A read is the same in any step.
    pub(super) fn identity(&self) -> String {
        let JournalEntry { method, url, operation, permission, reason, kind, step, .. } = &self.entry;
        let step = step.filter(|_| *kind == Kind::Write);
        format!(
            "{:?}",
            (method, url, operation, permission, reason, step, &self.request_body, &self.sent, &self.outcome)
        )
    }

    fn of(entry: JournalEntry, exchange: Option<(usize, Exchange)>, run: &Run) -> Self {
        let (line, exchange) = exchange.unzip();
        let is_answered = entry.decision.went_through() && !UNANSWERED.contains(&entry.method.as_str());
        let unknown = if run.manifest.status == Status::Running { "no answer yet" } else { "no answer was recorded" };
        let exchange = exchange.as_ref();
        Self {
            line,
            sent: entry.message.as_deref().map(one_line).or_else(|| sent(exchange?, run)),
            request_body: exchange.and_then(|exchange| exchange.request_body.clone()),
            outcome: is_answered.then(|| exchange.map_or(unknown.into(), Exchange::outcome)),
            failed: exchange.is_some_and(|exchange| exchange.failure().is_some()),
            entry,
        }
    }
}

/// The logs share no id. Like requests are paired in the order in which they began.
fn exchanges_of(journal: &[JournalEntry], run: &Run) -> Result<Vec<Option<(usize, Exchange)>>> {
    let mut paired = vec![None; journal.len()];
    if journal.is_empty() {
        return Ok(paired);
    }
    let addresses: HashSet<_> = journal.iter().map(|entry| entry.url.as_str()).collect();
    let mut unpaired = Vec::new();
    for (line, exchange) in run.exchanges()?.enumerate() {
        let mut exchange = exchange?;
        let is_plain = exchange.kind == Kind::Read && exchange.decision == Decision::Allowed;
        if !is_plain || addresses.contains(exchange.url.as_str()) {
            exchange.request_headers.retain(|(name, _)| name.eq_ignore_ascii_case("content-type"));
            exchange.response_headers.retain(|(name, _)| name.starts_with("x-webwitness"));
            unpaired.push((line, exchange));
        }
    }
    // A secret in an address may have come to be known between the two lines.
    for is_by_address in [true, false] {
        let key =
            |decision: Decision, kind: Kind, step: Option<u32>, method: &str, url: &str, operation: &Option<String>| {
                let place = if is_by_address { format!("{url} {operation:?}") } else { kind.to_string() };
                (decision, step, method.to_owned(), place)
            };
        let began = |exchange: &Exchange| (exchange.t, exchange.timings.start_ms.unwrap_or_default().to_bits());
        unpaired.sort_by_key(|(_, exchange)| began(exchange));
        let mut waiting = HashMap::<_, VecDeque<_>>::new();
        for (line, it) in unpaired {
            let key = key(it.decision, it.kind, it.step, &it.method, &it.url, &it.operation);
            waiting.entry(key).or_default().push_back((line, it));
        }
        for (it, exchange) in journal.iter().zip(&mut paired).filter(|(_, exchange)| exchange.is_none()) {
            let key = key(it.decision, it.kind, it.step, &it.method, &it.url, &it.operation);
            *exchange = waiting.get_mut(&key).and_then(VecDeque::pop_front);
        }
        let is_of_another_address = |it: &Exchange| !addresses.contains(it.url.as_str());
        let is_journalled = |it: &Exchange| it.source != super::format::Source::Client && is_of_another_address(it);
        unpaired = waiting.into_values().flatten().filter(|(_, exchange)| is_journalled(exchange)).collect();
    }
    Ok(paired)
}

fn sent(exchange: &Exchange, run: &Run) -> Option<String> {
    let parts = regex!(r#"(?i)form-data; name="([^"]*)"(?:; filename="([^"]*)")?\r\n(?:.+\r\n)*?\r\n([^\r]*)"#);
    let body = exchange.request_body.as_ref()?;
    let is_form =
        header(&exchange.request_headers, "content-type").is_some_and(|it| it.starts_with("multipart/form-data"));
    let length = if is_form { MAX_FORM_BYTES } else { 8 * MAX_SENT as u64 };
    let start = run.body_start(body.sha256.as_deref()?, length).ok()?;
    let text = String::from_utf8_lossy(&start);
    let field = |part: regex::Captures<'_>| match part.get(2) {
        Some(file) => format!("{}=(the file {})", &part[1], file.as_str()),
        None => format!("{}={}", &part[1], &part[3]),
    };
    Some(match () {
        () if is_form => one_line(&Vec::from_iter(parts.captures_iter(&text).map(field)).join(", ")),
        () if start.contains(&0) => format!("({} bytes, not text)", body.size),
        () => one_line(&text),
    })
}

fn one_line(text: &str) -> String {
    shortened(&Vec::from_iter(text.lines().map(str::trim)).join(" "), MAX_SENT)
}
