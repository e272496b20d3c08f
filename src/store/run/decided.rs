//! Joins each entry of the journal, the log of the guard's decisions, with its exchange (request and response) in the
//! network log.

use std::collections::{HashMap, HashSet, VecDeque};

use anyhow::Result;
use serde::Serialize;

use super::reader::Run;
use crate::model::policy::multipart;
use crate::model::run::{Body, Decision, Exchange, JournalEntry, Kind, Status, header};
use crate::system::terminal::shortened;

/// The summary of a body or a message is truncated to this many characters.
const MAX_SUMMARY_CHARS: usize = 300;
/// This much of a multipart body is read, since fields may follow a large file.
const MAX_FORM_BYTES: u64 = 256 << 10;
/// A journal entry with one of these methods is not an ordinary HTTP request, so no response is expected.
const METHODS_WITHOUT_RESPONSE: [&str; 5] = ["MESSAGE", "UPLOAD", "DOWNLOAD", "EVALUATE", "CONNECT"];

/// An entry of the journal, with the facts from its exchange.
#[derive(Debug, Serialize)]
pub(crate) struct Decided {
    #[serde(flatten)]
    pub(crate) entry: JournalEntry,
    /// The index of its exchange in the network log, from 0.
    pub(crate) line: Option<usize>,
    pub(crate) request_body: Option<Body>,
    /// The start of the request's body, or of the socket's message, on one line.
    pub(crate) sent: Option<String>,
    /// A description of the response or the error, if the guard let the request through.
    pub(crate) outcome: Option<String>,
    pub(crate) failed: bool,
}

impl Decided {
    pub(crate) fn all_of(run: &Run) -> Result<Vec<Self>> {
        let journal: Vec<_> = run.journal()?.collect::<Result<_>>()?;
        let exchanges = exchanges_of(&journal, run)?;
        let pairs = journal.into_iter().zip(exchanges);
        Ok(pairs.map(|(entry, logged)| Self::of(entry, logged, run)).collect())
    }

    /// Returns a key that is equal for decisions that are shown as repeats of one another. The step counts only for
    /// writes.
    pub(super) fn identity(&self) -> String {
        let entry = &self.entry;
        let step = if entry.kind == Kind::Write { entry.step } else { None };
        let request = (
            &entry.method,
            &entry.url,
            &entry.operation,
            &self.request_body,
            &self.sent,
        );
        let result = (&entry.permission, &entry.reason, &self.outcome);
        format!("{step:?} {request:?} {result:?}")
    }

    fn of(entry: JournalEntry, logged: Option<LoggedExchange>, run: &Run) -> Self {
        let exchange = logged.as_ref().map(|logged| &logged.exchange);
        let expects_answer =
            entry.decision.went_through() && !METHODS_WITHOUT_RESPONSE.contains(&entry.method.as_str());
        let outcome = || match exchange {
            Some(exchange) => exchange.outcome(),
            None if run.manifest.status == Status::Running => "no answer yet".into(),
            None => "no answer was recorded".into(),
        };
        let sent = match &entry.message {
            Some(message) => Some(one_line(message)),
            None => exchange.and_then(|exchange| summary_of_body(exchange, run)),
        };
        Self {
            line: logged.as_ref().map(|logged| logged.line),
            sent,
            request_body: exchange.and_then(|exchange| exchange.request_body.clone()),
            outcome: expects_answer.then(outcome),
            failed: exchange.is_some_and(|exchange| exchange.failure().is_some()),
            entry,
        }
    }
}

#[derive(Clone)]
struct LoggedExchange {
    /// Its index in the network log.
    line: usize,
    exchange: Exchange,
}

/// How closely a journal entry and an exchange must agree in order to be paired.
#[derive(Clone, Copy)]
enum Pairing {
    ByAddress,
    /// The URLs may differ, because a secret in the URL may have been learnt, and so redacted, between the two lines.
    ByKind,
}

#[derive(PartialEq, Eq, Hash)]
struct PairingKey {
    decision: Decision,
    step: Option<u32>,
    method: String,
    /// The URL and the operation for `ByAddress`, or the kind of request for `ByKind`.
    target: String,
}

impl Pairing {
    fn key_of_entry(self, entry: &JournalEntry) -> PairingKey {
        PairingKey {
            decision: entry.decision,
            step: entry.step,
            method: entry.method.clone(),
            target: self.target(&entry.url, entry.operation.as_deref(), entry.kind),
        }
    }

    fn key_of_exchange(self, exchange: &Exchange) -> PairingKey {
        PairingKey {
            decision: exchange.decision,
            step: exchange.step,
            method: exchange.method.clone(),
            target: self.target(&exchange.url, exchange.operation.as_deref(), exchange.kind),
        }
    }

    fn target(self, url: &str, operation: Option<&str>, kind: Kind) -> String {
        match self {
            Self::ByAddress => format!("{url} {operation:?}"),
            Self::ByKind => kind.to_string(),
        }
    }
}

/// Finds the exchange of each entry. The two logs share no id, so matching requests are paired in the order in which
/// they began.
fn exchanges_of(journal: &[JournalEntry], run: &Run) -> Result<Vec<Option<LoggedExchange>>> {
    let mut paired = vec![None; journal.len()];
    if journal.is_empty() {
        return Ok(paired);
    }
    let addresses: HashSet<_> = journal.iter().map(|entry| entry.url.as_str()).collect();
    let mut unpaired = candidates(run, &addresses)?;
    for pairing in [Pairing::ByAddress, Pairing::ByKind] {
        unpaired.sort_by_key(|LoggedExchange { exchange, .. }| {
            // Floats that are not negative are in the same order as their bits.
            (exchange.t, exchange.timings.start_ms.unwrap_or_default().to_bits())
        });
        let mut queues = HashMap::<_, VecDeque<_>>::new();
        for logged in unpaired {
            queues
                .entry(pairing.key_of_exchange(&logged.exchange))
                .or_default()
                .push_back(logged);
        }
        for (entry, slot) in journal.iter().zip(&mut paired) {
            if slot.is_none()
                && let Some(queue) = queues.get_mut(&pairing.key_of_entry(entry))
            {
                *slot = queue.pop_front();
            }
        }
        // The second round is only for URLs that redaction made different. So it skips mocked requests, which have no
        // entry, and URLs that do appear in the journal.
        unpaired = queues.into_values().flatten().collect();
        unpaired.retain(|logged| !logged.exchange.is_mocked() && !addresses.contains(logged.exchange.url.as_str()));
    }
    Ok(paired)
}

/// Reads the exchanges that could have an entry in the journal. To save memory, they keep only the headers needed here.
fn candidates(run: &Run, addresses: &HashSet<&str>) -> Result<Vec<LoggedExchange>> {
    let mut candidates = Vec::new();
    for (line, exchange) in run.exchanges()?.enumerate() {
        let mut exchange = exchange?;
        let is_allowed_read = exchange.kind == Kind::Read && exchange.decision == Decision::Allowed;
        if is_allowed_read && !addresses.contains(exchange.url.as_str()) {
            continue;
        }
        exchange
            .request_headers
            .retain(|(name, _)| name.eq_ignore_ascii_case("content-type"));
        exchange
            .response_headers
            .retain(|(name, _)| name.starts_with("x-webwitness"));
        candidates.push(LoggedExchange { line, exchange });
    }
    Ok(candidates)
}

fn summary_of_body(exchange: &Exchange, run: &Run) -> Option<String> {
    let body = exchange.request_body.as_ref()?;
    let hash = body.sha256.as_deref()?;
    let content_type = header(&exchange.request_headers, "content-type").unwrap_or_default();
    if content_type.starts_with(mime::MULTIPART_FORM_DATA.essence_str()) {
        return Some(summary_of_form(&run.body_start(hash, MAX_FORM_BYTES).ok()?));
    }
    // A character may take several bytes, and indentation is dropped, so more is read than is shown.
    let start = run.body_start(hash, 8 * MAX_SUMMARY_CHARS as u64).ok()?;
    if start.contains(&0) {
        return Some(format!("({} bytes, not text)", body.size));
    }
    Some(one_line(&String::from_utf8_lossy(&start)))
}

/// Lists each field of a multipart form with the first line of its value, or with the name of its file.
fn summary_of_form(body: &[u8]) -> String {
    let mut fields = Vec::new();
    for part in multipart::parts(body).unwrap_or_default() {
        let Some(name) = part.name() else { continue };
        if let Some(file) = part.file_name() {
            fields.push(format!("{name}=(the file {file})"));
        } else {
            let value = String::from_utf8_lossy(part.content_bytes());
            let first_line = value.split('\r').next().unwrap_or_default();
            fields.push(format!("{name}={first_line}"));
        }
    }
    one_line(&fields.join(", "))
}

fn one_line(text: &str) -> String {
    let lines: Vec<_> = text.lines().map(str::trim).collect();
    shortened(&lines.join(" "), MAX_SUMMARY_CHARS)
}
