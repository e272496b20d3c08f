//! Tracks the requests that a client intercepts with CDP's `Fetch` domain, as Playwright's `route` does, and logs each
//! one that the client fulfils or aborts itself.
//!
//! Such a request never reaches the proxy, so its log entry is built from the client's CDP messages.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use url::Url;

use super::clients::playwright;
use super::recording::Recording;
use super::traffic::line_for;
use crate::model::run::{Exchange, ExchangeError, Source};
use crate::record::browser::cdp::{self, Request, fetch, tolerant};
use crate::system::clock;
use crate::system::locked::Locked;

/// A client may leave a request paused for ever. Past this many, the oldest is forgotten.
const MAX_PAUSED: usize = 10_000;

pub(super) struct Interceptions {
    recording: Arc<Recording>,
    /// The paused requests, by the ids that the `Fetch` domain gives them.
    paused: Mutex<HashMap<String, Paused>>,
}

/// What a client's command did to a paused request.
#[derive(PartialEq)]
pub(super) enum Resolution {
    /// The request went on unchanged, or has been logged as mocked or aborted.
    Recorded,
    /// The request reached the network, and the client changed it or its response. The record does not show how.
    Rewritten,
}

struct Paused {
    /// The request's line in `network.jsonl`, in case it never reaches the proxy.
    line: Exchange,
    body: Vec<u8>,
    began: Instant,
    /// Whether the request has reached the network: it was paused at its response, or the client has sent it on the
    /// page's behalf.
    is_sent: bool,
}

tolerant! {
    Fulfilment = fetch::FulfillRequestParams {
        request_id: String, response_code: u16, response_headers: Vec<Header>, body: String,
    }
    Header = fetch::HeaderEntry { name: String, value: String }
    Abort = fetch::FailRequestParams { request_id: String, error_reason: String }
    Continuation = fetch::ContinueRequestParams {
        request_id: String, url: Option<String>, method: Option<String>, post_data: Option<String>,
    }
}

impl Interceptions {
    pub(super) fn new(recording: Arc<Recording>) -> Self {
        Self {
            recording,
            paused: Mutex::default(),
        }
    }

    /// Notes a request that the browser has paused. `is_sent` says that it is paused at its response.
    pub(super) fn pause(&self, id: String, request: &Request, step: Option<u32>, is_sent: bool) {
        let line = line_for(request, step);
        let body = body_of(request);
        let mut paused = self.paused.locked();
        if paused.len() == MAX_PAUSED {
            forget_oldest(&mut paused);
        }
        paused.insert(
            id,
            Paused {
                line,
                body,
                began: clock::now(),
                is_sent,
            },
        );
    }

    /// Handles a client's command that fulfils, fails or continues a paused request. Returns `None` for any other
    /// command.
    pub(super) fn resolve(&self, method: &str, params: &str) -> Option<Resolution> {
        match method {
            "Fetch.fulfillRequest" => {
                let fulfilment: Fulfilment = cdp::parse(params).ok()?;
                let paused = self.take(&fulfilment.request_id)?;
                if paused.is_sent {
                    return Some(Resolution::Rewritten);
                }
                self.log_mock(paused, fulfilment);
            }
            "Fetch.failRequest" => {
                let abort: Abort = cdp::parse(params).ok()?;
                let paused = self.take(&abort.request_id)?;
                if paused.is_sent {
                    return Some(Resolution::Rewritten);
                }
                self.log_abort(paused, &abort.error_reason);
            }
            "Fetch.continueRequest" | "Fetch.continueResponse" => {
                let changes: Continuation = cdp::parse(params).ok()?;
                self.take(&changes.request_id)?;
                if changes.url.is_some() || changes.method.is_some() || changes.post_data.is_some() {
                    return Some(Resolution::Rewritten);
                }
            }
            _ => return None,
        }
        Some(Resolution::Recorded)
    }

    /// Finds the paused request that the client is sending on the page's behalf, as `route.fetch()` does, and marks it
    /// as sent. The proxy will log it, so it gets no line here. Returns the line that it would have had.
    pub(super) fn hand_to_client(&self, method: &str, url: &str) -> Option<Exchange> {
        let mut paused = self.paused.locked();
        let candidates = paused
            .values_mut()
            .filter(|request| !request.is_sent && request.line.url == url);
        // The client may have changed the method, so an equal method is only preferred. Then the oldest wins.
        let request = candidates.min_by_key(|request| (request.line.method != method, request.began))?;
        request.is_sent = true;
        Some(request.line.clone())
    }

    fn take(&self, id: &str) -> Option<Paused> {
        self.paused.locked().remove(id)
    }

    fn log_mock(&self, mut paused: Paused, answer: Fulfilment) {
        paused.line.reason = "answered by the client's own mock".into();
        paused.line.status = Some(answer.response_code);
        paused.line.response_headers = answer
            .response_headers
            .into_iter()
            .map(|header| (header.name, header.value))
            .collect();
        self.log(paused, BASE64_STANDARD.decode(answer.body).ok());
    }

    fn log_abort(&self, mut paused: Paused, reason: &str) {
        if playwright::always_aborts(&paused.line) {
            return;
        }
        paused.line.reason = "aborted by the client".into();
        paused.line.error = Some(ExchangeError::Other("the client aborted it".into()));
        paused.line.net_error = Some(net_error_for(reason));
        self.log(paused, None);
    }

    fn log(&self, paused: Paused, response_body: Option<Vec<u8>>) {
        let Paused {
            mut line, body, began, ..
        } = paused;
        let Ok(url) = Url::parse(&line.url) else { return };
        let Some(host) = url.host_str() else { return };
        let took_ms = clock::since(began).as_secs_f64() * 1000.0;
        line.host = host.into();
        line.source = Source::Client;
        line.timings.wait_ms = took_ms;
        line.timings.total_ms = took_ms;
        let network = self.recording.network.clone();
        self.recording
            .writes
            .spawn(async move { network.add(line, &body, response_body).await });
    }
}

fn body_of(request: &Request) -> Vec<u8> {
    let mut body = Vec::new();
    for entry in &request.post_data_entries {
        if let Ok(bytes) = BASE64_STANDARD.decode(&entry.bytes) {
            body.extend(bytes);
        }
    }
    body
}

fn forget_oldest(paused: &mut HashMap<String, Paused>) {
    let oldest = paused.iter().min_by_key(|(_, request)| request.began);
    if let Some(id) = oldest.map(|(id, _)| id.clone()) {
        paused.remove(&id);
    }
}

/// Turns CDP's name of an error, such as `ConnectionRefused`, into Chromium's, such as `ERR_CONNECTION_REFUSED`.
fn net_error_for(reason: &str) -> String {
    let mut name = String::from("ERR");
    for letter in reason.chars().filter(char::is_ascii_alphabetic) {
        if letter.is_ascii_uppercase() {
            name.push('_');
        }
        name.push(letter.to_ascii_uppercase());
    }
    name
}
